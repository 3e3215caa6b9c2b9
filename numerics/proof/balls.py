"""Real balls, and the operations that generated code calls on them."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any, TypeAlias

from flint import arb, fmpq

from numerics.engine.arithmetic.moments import truncated_moment

Ball: TypeAlias = Any  # an `arb`
# `function(ops, ξ)`: generated code, which runs on every kind of number that has its operations.
Integrand: TypeAlias = Callable[[Any, Any], Sequence[Any]]

_SLICES = 64  # of the interval of a truncated moment


class Unproved(ArithmeticError):
    """An inequality that the proof needs could not be shown. It may still be true."""


def finite(value: Any) -> Any:
    if not value.is_finite():
        raise Unproved("a ball grew without bound")
    return value


def ball(value: Fraction) -> Ball:
    return arb(fmpq(value.numerator, value.denominator))


def around_zero(size: Ball) -> Ball:
    """Holds every number whose absolute value is at most one in `size`."""
    return arb(0, finite(size).abs_upper())


def ends(value: Ball) -> tuple[Fraction, Fraction]:
    """Exactly, whatever the precision."""
    middle, radius = (
        int(mantissa) * Fraction(2) ** int(exponent)
        for mantissa, exponent in (finite(value).mid().man_exp(), value.rad().man_exp())
    )
    return middle - radius, middle + radius


class Balls:
    """The `Operations` for Arb's precision at the time that it is made. Numbers that vary with ξ bring their own methods."""

    digits = 16  # `truncated_moment` approximates only where its stiffness is lost in these

    def __init__(self) -> None:
        self.pi: Ball = arb.pi()
        self._root_half: Ball = arb(0.5).sqrt()

    def rational(self, numerator: int, denominator: int) -> Ball:
        return arb(numerator) / denominator

    def exp(self, value: Any) -> Any:
        return value.exp()

    def log(self, value: Any) -> Any:
        return value.log()

    def sqrt(self, value: Any) -> Any:
        return value.sqrt()

    def asin(self, value: Ball) -> Ball:
        return value.asin()

    def tail(self, value: Any) -> Any:
        return (value * self._root_half).erfc() / 2 if isinstance(value, arb) else value.tail()

    def mass(self, lower: Any, upper: Any) -> Any:
        # Both forms are exact. The one in the further tail cancels less.
        if (lower + upper).mid() < 0:
            lower, upper = -upper, -lower
        return self.tail(lower) + -self.tail(upper)

    def dawson(self, value: Ball) -> Ball:
        return self.pi.sqrt() / 2 * (-value * value).exp() * value.erfi()

    def moment(self, power: int, square: Ball, linear: Any, lower: Any, upper: Any) -> Any:
        """In closed form on numbers. For a function of ξ, each slice of the interval lies in the hull of its integrand."""
        if all(isinstance(part, arb) for part in (linear, lower, upper)):
            if not abs(1 - 2 * square) > 1e-9:
                raise Unproved("a truncated moment has no curvature")
            return truncated_moment(self, power, square, linear, lower, upper)
        width = upper + -lower
        slices = (lower + width * arb((k + 0.5) / _SLICES, 0.5 / _SLICES) for k in range(_SLICES))
        first, *rest = (
            math.prod([t] * power, start=(t * (t * (square - 0.5) + linear)).exp()) * width for t in slices
        )
        return sum((term.hull() for term in rest), first.hull()) * (1 / (_SLICES * (2 * self.pi).sqrt()))
