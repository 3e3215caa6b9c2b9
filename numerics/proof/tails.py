"""Bounds on a function of ξ over a whole half-line, where ξ = ±(T + t) and t ≥ 0."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import zip_longest
from math import factorial
from typing import Any, TypeAlias

from flint import arb

from numerics.proof.balls import Ball, Unproved, finite

# Exact (c₀, c₁, c₂), for exp(c₀ + c₁t + c₂t²). As t ≥ 0, it grows with each coefficient.
Bound: TypeAlias = tuple[Ball, ...]

_TINY = -(10**6)  # 2 to this power stands in for zero, which has no logarithm


def _padded(coefficients: Iterable[Any]) -> list[Ball]:
    given = [finite(arb(c)) for c in coefficients]
    return given + [arb(0)] * (3 - len(given))


def _up(coefficients: Iterable[Any]) -> Bound:
    return tuple(c.upper() for c in _padded(coefficients))


def _down(coefficients: Iterable[Any]) -> Bound:
    return tuple(c.lower() for c in _padded(coefficients))


def _sum(first: Sequence[Ball], second: Sequence[Ball]) -> list[Ball]:
    return [a + b for a, b in zip_longest(first, second, fillvalue=0)]


def _above_polynomial(coefficients: Sequence[Ball]) -> Bound:
    """From tᵏ ≤ k!·exp(t)."""
    size = sum((c.abs_upper() * factorial(k) for k, c in enumerate(coefficients)), arb(2) ** _TINY)
    return _up([size.log(), int(len(coefficients) > 1)])


def _gaussian(start: Ball, slope: Ball) -> list[Ball]:
    """−(start + slope·t)²/2."""
    return [-start * start / 2, -start * slope, -slope * slope / 2]


class Tail:
    """A function v(t) with |v| ≤ `above`. Where they are not None, also:

    v ≥ `below`, and so v > 0; v is the `polynomial` with these coefficients; |v − 1| ≤ `from_one`.
    """

    __slots__ = ("above", "below", "from_one", "polynomial")

    def __init__(
        self,
        above: Bound,
        below: Bound | None = None,
        polynomial: Sequence[Ball] | None = None,
        from_one: Bound | None = None,
    ) -> None:
        self.above, self.below, self.polynomial, self.from_one = above, below, polynomial, from_one

    @classmethod
    def exactly(cls, coefficients: Sequence[Ball]) -> Tail:
        positive = coefficients[0] > 0 and all(c >= 0 for c in coefficients)
        below = _down([coefficients[0].lower().log()]) if positive else None
        return cls(_above_polynomial([finite(c) for c in coefficients]), below, coefficients)

    @classmethod
    def beyond(cls, end: int) -> Tail:
        """ξ itself, from a non-zero `end` away from the origin."""
        return cls.exactly([arb(end), arb(1 if end > 0 else -1)])

    @classmethod
    def of(cls, value: Any) -> Tail:
        return value if isinstance(value, Tail) else cls.exactly([arb(value)])

    def integral(self) -> Ball:
        """At least the integral of |v| over the half-line."""
        if self.polynomial and all(c.is_zero() for c in self.polynomial):
            return arb(0)
        constant, slope, curvature = self.above
        if not curvature < 0:
            raise Unproved("an integrand is not known to decay like a Gaussian")
        root = (-curvature).sqrt()
        peak = slope / (2 * root)
        return finite((constant + peak * peak).exp() * (-peak).erfc() * arb.pi().sqrt() / (2 * root)).upper()

    def hull(self) -> Tail:
        """It also holds every mean of the functions that this holds."""
        return Tail(self.above, self.below)

    def mid(self) -> Ball:
        return self._coefficients(1)[0].mid()

    def _coefficients(self, degree: int) -> list[Ball]:
        if self.polynomial is None or len(self.polynomial) > degree + 1:
            raise Unproved("an argument grows in a way that has no bound here")
        return _padded(self.polynomial)[: degree + 1]

    def _positive(self) -> Bound:
        if self.below is None:
            raise Unproved("a value is not known to stay positive in the tail")
        return self.below

    def _below_with(self, other: Tail) -> Bound | None:
        """A lower bound on the sum, if the other term is positive too, or at most half of this one."""
        if self.below is None or other.below is not None:
            return self.below
        half = _down(_sum(self.below, [-arb(2).log()]))
        return half if all(a <= b for a, b in zip(other.above, half, strict=True)) else None

    def __add__(self, other: Any) -> Tail:
        other = Tail.of(other)
        if self.polynomial and other.polynomial:
            return Tail.exactly(_sum(self.polynomial, other.polynomial))
        larger = [max(pair) for pair in zip(self.above, other.above, strict=True)]
        floors = [bound for bound in (self._below_with(other), other._below_with(self)) if bound]
        return Tail(_up(_sum(larger, [arb(2).log()])), max(floors, default=None))

    def __mul__(self, other: Any) -> Tail:
        other = Tail.of(other)
        if self.polynomial and other.polynomial:
            product: list[Ball] = []
            for k, c in enumerate(self.polynomial):
                product = _sum(product, [arb(0)] * k + [c * d for d in other.polynomial])
            return Tail.exactly(product)
        below = _down(_sum(self.below, other.below)) if self.below and other.below else None
        return Tail(_up(_sum(self.above, other.above)), below)

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> Tail:
        return self * -1

    def __rtruediv__(self, numerator: int) -> Tail:
        return Tail(_up(-c for c in self._positive()), _down(-c for c in self.above)) * numerator

    def exp(self) -> Tail:
        exponent = self._coefficients(2)
        return Tail(_up(exponent), _down(exponent))

    def sqrt(self) -> Tail:
        return Tail(_up(c / 2 for c in self.above), _down(c / 2 for c in self._positive()))

    def log(self) -> Tail:
        below = self._positive()
        if self.from_one:  # |log v| ≤ |v − 1|/min(v, 1)
            return Tail(_up(_sum(self.from_one, [-min(c, arb(0)) for c in below])))
        sizes = [max(a.abs_upper(), b.abs_upper()) for a, b in zip(self.above, below, strict=True)]
        return Tail(_above_polynomial(sizes))

    def tail(self) -> Tail:
        """H falls, and for x ≥ 0 it lies between φ(x)/(1 + x) and exp(−x²/2)."""
        start, slope = self._coefficients(1)
        a, b = max(start.upper(), arb(0)), max(slope.upper(), arb(0))
        # 1 + a + bt ≤ (1 + a)·exp(bt/(1 + a))
        below = _down(_sum(_gaussian(a, b), [-((1 + a) * (2 * arb.pi()).sqrt()).log(), -b / (1 + a)]))
        if start >= 0 and slope >= 0:
            return Tail(_up(_gaussian(start, slope)), below)
        rising = start <= 0 and slope <= 0
        return Tail(_up([0]), below, from_one=_up(_gaussian(start, slope)) if rising else None)
