"""The covariance ξ(q) of a Gaussian field, and the matrix entries that it is applied to."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import sympy as sp


class Covariance(sp.Function):
    """Covariance(q, n) is the n-th derivative of a generic ξ(q): a power series with no negative coefficient."""

    nargs = 2
    _letter = r"\xi"

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        return self.func(self.args[0], self.args[1] + 1)

    def _eval_is_real(self) -> bool:
        return True

    def _eval_is_positive(self) -> bool | None:
        return self.args[0].is_positive or None

    @staticmethod
    def given_by(function: sp.Lambda) -> Callable[[sp.Expr, int], sp.Expr]:
        """The replacement for `Covariance` when ξ is this function."""
        return partial(Covariance._value, function)

    @staticmethod
    def _value(function: sp.Lambda, at: sp.Expr, order: int) -> sp.Expr:
        (variable,) = function.variables
        return function.expr.diff(variable, order).xreplace({variable: at})

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        primes = "'" * int(self.args[1])
        text = f"{self._letter}{primes}({printer._print(self.args[0])})"
        return f"{text}^{{{exp}}}" if exp else text


class Kernel(Covariance):
    """Kernel(q, n) is the n-th derivative of the Δ(q) of a generic hidden unit. It rises from 0 to 1, as q does."""

    _letter = r"\Delta"

    @classmethod
    def eval(cls, at: sp.Expr, order: sp.Expr) -> sp.Expr | None:
        return at if order == 0 and at in (0, 1) else None


class NumericalKernel(Kernel):
    """One that needs a quadrature. A subclass has its averages for 0 < q < 1, and those of Δ′(1) and Δ″(1)."""

    inside: sp.Lambda
    at_one: list[sp.Expr]


class Entry(sp.Expr):
    """Entry(M, a, b) is M_ab, for a replica matrix or a Parisi matrix."""

    is_commutative = True

    def _latex(self, printer: Any) -> str:
        matrix, row, column = self.args
        name = getattr(printer, "_matrix", printer._print)(matrix)
        name = name if matrix.is_Symbol and "_" not in name else f"({name})"
        return f"{name}_{{{printer._print(row)} {printer._print(column)}}}"
