"""The public checks of a reader's own lines."""

from __future__ import annotations

from typing import Any

from derivations.paper.reader import Comparison, compared
from derivations.reading.findings import SECONDS, Review


def check(*lines: Any, paper: bool = False, seconds: float = SECONDS) -> Review:
    r"""Check a derivation. Each line is LaTeX or SymPy: a relation, or a formula that should equal the line before it.

    A line may also be a comment `% assume: …`, or a whole text with displays. With `paper`, a relation with a number
    is compared with that equation of the paper. One that takes more than `seconds` is undecided.

    >>> [found.outcome for found in check(r"\int Dz\, e^{h z}", "e^{h^2/2}", r"\cosh(h^2/2) + \sinh(h^2)")]
    ['equal', 'different']
    >>> check(r"\int Dz\, (h + \sqrt{q} z)^2 = h^2 + 2q")[0].mend
    'holds with 1 for 2 in 2q'
    """
    from derivations.paper.against import document  # no solver should wait for the reader
    from derivations.reading.lines import of_lines

    if not isinstance(seconds, int | float) or not 0 < seconds <= 3600:
        raise ValueError("seconds must be a number above 0, and at most 3600")
    found = document(of_lines(lines), paper, seconds)
    if not len(review := Review._of(found)):
        raise ValueError("there is nothing to check: give a relation, or two lines")
    return review


def check_line(line: Any, equation: int | str) -> Comparison:
    r"""Is `line` the right-hand side of this equation, as derived? Any of the equation's lines will do.

    It may be LaTeX, a SymPy expression, equation or matrix, or a `Line`. Symbols are matched by name, whatever their
    assumptions, and range over the paper's domain. An extremum is understood.

    >>> check_line(r"\frac{r}{2} (Q \hat Q + (r - 1) q_0 \hat q_0)", 49)
    equal: the difference cancels symbolically
    >>> import sympy as sp
    >>> r, Q, Qh, q, qh = sp.symbols("r Q Q_hat q0 q0_hat")
    >>> check_line(r * (Q * Qh + r * q * qh) / 2, 49).difference
    q0*q0_hat*r/2
    """
    from derivations.paper import against, ledger

    record = ledger.find(equation)
    return against.of_latex(line, record) if isinstance(line, str) else compared(line, record)
