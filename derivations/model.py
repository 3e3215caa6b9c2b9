"""What defines a model. Every other formula is derived from these."""

from dataclasses import dataclass

import sympy as sp

from derivations.symbols import kappa, z


@dataclass(frozen=True)
class Cost:
    """The cost of one sample, as an expression in its stability `z` and the margin `kappa`."""

    name: str
    expr: sp.Expr


STEP = Cost("step", sp.Piecewise((1, z < kappa), (0, True)))
