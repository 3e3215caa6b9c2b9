"""Fit a formula to the page: break it between terms, and name what is still too long."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, count

import sympy as sp

from derivations.notation.latex import is_negative, latex, ordered_terms, unsigned
from derivations.notation.width import width
from derivations.objects.nodes import Binder

PAGE = 35.0  # em
_LETTERS = "ABCKLMNPSUWY"


@dataclass(frozen=True)
class Formula:
    """Displayed mathematics, for Jupyter."""

    latex: str
    text: str

    def __repr__(self) -> str:
        return self.text

    def _repr_markdown_(self) -> str:
        return f"$$\n{self.latex}\n$$"


def show(expr: sp.Basic, name: str = "", *, headings: Sequence[str] = ()) -> Formula:
    """Typeset `name = expr` to fit a page. `name` is LaTeX. With `headings`, also LaTeX, `expr` is the rows of a table."""
    formula = _table(headings, sp.Matrix(expr).tolist()) if headings else display(name, expr)
    return Formula(formula, f"<Formula: {name}>" if name else "<Formula>")


def _table(headings: Sequence[str], rows: list[list[sp.Expr]]) -> str:
    body = r" \\[6pt] ".join(" & ".join(rf"\displaystyle {latex(cell)}" for cell in row) for row in rows)
    return rf"\begin{{array}}{{{'c' * len(headings)}}} {' & '.join(headings)} \\ \hline {body} \end{{array}}"


def display(name: str, expr: sp.Basic, relation: str = "=") -> str:
    return joined(aligned_rows(name, expr, relation))


def joined(rows: list[str]) -> str:
    if len(rows) == 1:
        return rows[0].replace("&", "", 1)
    return "\\begin{aligned}\n" + " \\\\\n".join(rows) + "\n\\end{aligned}"


def aligned_rows(name: str, expr: sp.Basic, relation: str = "=", punctuated: bool = False) -> list[str]:
    """The rows of an `aligned` environment."""
    expr = sp.sympify(expr, strict=True)
    if not isinstance(expr, sp.Expr) or expr.is_Matrix:
        return [f"{name} &{relation if name else ''} {latex(expr)}"]
    room = PAGE - max(width(name), 1.0) - 1.4
    taken = {symbol.name for symbol in expr.atoms(sp.Symbol)} | {name}
    names = (letter + suffix for suffix in chain([""], map(str, count(1))) for letter in _LETTERS)
    letters = (sp.Dummy(letter) for letter in names if letter not in taken)
    rows: list[str] = []
    named: dict[sp.Expr, sp.Dummy] = {}
    pending = [(f"{name} &{relation if name else ''}", expr)]
    for head, body in pending:
        known = len(named)
        terms = [_shortened(term, room - 1.3, named, letters) for term in ordered_terms(body)]
        rows += _broken(head, terms, room)
        pending += [(f"{latex(letter)} &=", part) for part, letter in list(named.items())[known:]]
        rows[-1] += ("." if body is pending[-1][1] else ",") if punctuated else ""
    return rows


def _broken(head: str, terms: list[sp.Expr], room: float) -> list[str]:
    texts = [("- " if is_negative(term) else "+ ") + latex(unsigned(term)) for term in terms]
    rows = [texts[0].removeprefix("+ ")]
    for text in texts[1:]:
        if width(rows[-1] + text) + (len(rows) > 1) <= room:
            rows[-1] += f" {text}"
        else:
            rows.append(text)
    return [f"{head} {rows[0]}", *(rf"&\quad {row}" for row in rows[1:])]


def _shortened(
    term: sp.Expr, room: float, named: dict[sp.Expr, sp.Dummy], letters: Iterator[sp.Dummy]
) -> sp.Expr:
    """Give names to parts of the term until it fits."""
    while width(latex(term)) > room:
        parts = {part: width(latex(part)) for part in _parts(term)}
        if not parts:
            break
        # Best is a part that is worth its name wherever it recurs, and that can itself be broken or fits.
        part = max(parts, key=lambda part: _merit(part, parts[part], term, room, named))
        if part not in named:
            named[part] = next(letters)
        term = _replaced(term, part, named[part])
    return term


def _parts(term: sp.Expr) -> list[sp.Expr]:
    kinds = (sp.Add, sp.Piecewise, Binder, sp.Function)
    inside = (node for node in sp.preorder_traversal(term) if node != term and isinstance(node, kinds))
    return [node for node in dict.fromkeys(inside) if isinstance(node, sp.Expr) and width(latex(node)) > 4]


def _merit(part: sp.Expr, size: float, term: sp.Expr, room: float, named: dict[sp.Expr, sp.Dummy]) -> float:
    natural = part.is_Add or isinstance(part, sp.Piecewise)
    saved = size * sum(node == part for node in sp.preorder_traversal(term))
    return saved * (1.0 if natural else 0.15 if size < room - 2 else 0.01) * (1.5 if part in named else 1.0)


def _replaced(expr: sp.Basic, part: sp.Expr, letter: sp.Dummy) -> sp.Basic:
    """`xreplace` that keeps an average whose variable has gone into the name."""
    if expr == part:
        return letter
    if not expr.has(part):
        return expr
    arguments = [_replaced(argument, part, letter) for argument in expr.args]
    return sp.Expr.__new__(type(expr), *arguments) if isinstance(expr, Binder) else expr.func(*arguments)
