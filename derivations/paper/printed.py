"""The paper's formulas are kept in LaTeX, and read as a reader's are. These macros stand for what it prints more than once."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache

import sympy as sp

from derivations.paper import notation
from derivations.reading import matrices
from derivations.reading.facts import Known
from derivations.reading.functions import Remainder
from derivations.reading.macros import Macro, tokens_of
from derivations.reading.names import Name
from derivations.reading.parsing import parse
from derivations.reading.relations import Reading, Relation
from derivations.reading.tidying import tidied
from derivations.reading.usage import usage_of

COUNTS = Known(seen=frozenset(map(Name, "rdm")))

# An argument is Q̂, which the main text sets to 1, or else a field and a susceptibility.
_MACROS = r"""
\def\E{\mathbb{E}}
\def\I{\mathcal{I}}
\def\Q{\mathbf{Q}}
\def\Qhat{\hat{\mathbf{Q}}}
\def\prior{\int dP_w(\{w^a\}) \exp(\frac12 \mathbf{w}^\top \Qhat \mathbf{w})}
\def\constraint{\E_y \E_{z \sim \mathcal{N}(0, \Q)} \prod_{a=1}^r \I(y | z^a)}
\def\potential{-\frac12 \operatorname{Tr} \Q \Qhat + \log \prior + \alpha \log \constraint}
\def\weightRS#1{\int dP_w(w) \exp(\frac{#1 - \hat q_0}{2} w^2 + \xi_0 \sqrt{\hat q_0} w)}
\def\sampleRS{\E_u \I(y | \sqrt{q_0} \xi_0 + \sqrt{Q - q_0} u)}
\def\tiltRSB#1{\exp(\frac{#1 - \hat q_1}{2} w^2 + (\sqrt{\hat q_0} \xi_0 + \sqrt{\hat q_1 - \hat q_0} \xi_1) w)}
\def\weightRSB#1{\E_{\xi_1} [\int dP_w(w) \tiltRSB{#1}]^x}
\def\sampleRSB{\E_{\xi_1} [\E_u \I(y | \sqrt{q_0} \xi_0 + \sqrt{q_1 - q_0} \xi_1 + \sqrt{Q - q_1} u)]^x}
\def\wRS#1{\E_{\xi_0} \log \weightRS{#1}}
\def\wRSB#1{\frac1x \E_{\xi_0} \log \weightRSB{#1}}
\def\outRS{\E_y \E_{\xi_0} \log \sampleRS}
\def\outRSB{\frac1x \E_y \E_{\xi_0} \log \sampleRSB}
\def\freeRS#1{-\frac12 Q \cdot #1 + \frac12 q_0 \hat q_0 + \wRS{#1} + \alpha \outRS}
\def\traceRSB#1{\frac12 (q_1 \hat q_1 - Q \cdot #1) + \frac{x}{2} (q_0 \hat q_0 - q_1 \hat q_1)}
\def\freeRSB#1{\traceRSB{#1} + \wRSB{#1} + \alpha \outRSB}
\def\extrRS{\operatorname{extr}_{q_0, \hat q_0}}
\def\extrRSB{\operatorname{extr}_{q_0, q_1, \hat q_0, \hat q_1, x}}
\def\gap{(1 - q_1 + x (q_1 - q_0))}
\def\envelope#1#2{\min_z [V(y | z) + \frac{(z - (#1))^2}{2 #2}]}
"""


@cache
def _macros() -> dict[str, Macro]:
    macros: dict[str, Macro] = {}
    list(tokens_of(_MACROS, macros))
    return macros


def line_of(reading: Reading) -> sp.Basic:
    """Its one side, with the paper's own habits of notation."""
    line = reading.sides[0].replace(Remainder, lambda *_: sp.S.Zero)
    # The paper writes w̃ for the replicas of one weight.
    line = line.xreplace(
        {
            s: sp.Symbol(name.stem, real=True)
            for s, name in reading.scope.named.items()
            if name.marks == (r"\tilde",) and isinstance(s, sp.Symbol)
        }
    )
    return (
        matrices.settled(reading.scope, line) if matrices.is_matrix(line) and reading.scope.blocks else line
    )


def read(latex: str, expected: Iterable[sp.Symbol]) -> sp.Expr:
    """In the `expected` symbols, which are those of the derived form."""
    side = parse(tidied(list(tokens_of(latex, dict(_macros())))))
    return notation.translate(line_of(Relation((side,), "=", 1, COUNTS, usage_of([side])).read()), expected)
