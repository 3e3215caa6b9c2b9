"""How precisely a functional is evaluated."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from numerics.engine.arithmetic.base import Arithmetic
from numerics.engine.arithmetic.machine import FLOAT64, LONG_DOUBLE
from numerics.engine.arithmetic.precise import multiprecision


@dataclass(frozen=True)
class Precision:
    """The numbers to compute with, and the digits that the quadrature aims at."""

    arithmetic: Arithmetic
    digits: int

    @classmethod
    def of(cls, engine: str, digits: int, guard: int) -> Precision:
        """The quadrature gets `guard` digits for cancellation after it, and the arithmetic as many again."""
        return cls(multiprecision(engine, 10 * ((digits + 2 * guard) // 10 + 2)), digits + guard)


DOUBLE = Precision(FLOAT64, 11)
LONG = Precision(LONG_DOUBLE, 13)
# Two passes that share no grid and no rounding error. On some platforms long double is only double.
CONFIRMING = (
    (Precision(FLOAT64, 14), Precision(LONG_DOUBLE, 16)) if np.finfo(np.longdouble).eps < 1e-18 else ()
)
