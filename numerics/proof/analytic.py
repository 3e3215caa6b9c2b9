"""Functions of ξ that are analytic on a complex rectangle about a piece of the real axis."""

from __future__ import annotations

from typing import Any

from flint import acb, arb, arb_poly

from numerics.proof.balls import Ball, Unproved, around_zero, finite

_ZERO = arb_poly([])


def _scaled_tail(x: Ball) -> Ball:
    """R(x) = exp(x²/2)·H(x)."""
    return (x * x / 2).exp() * (x / arb(2).sqrt()).erfc() / 2


class Analytic:
    """exp(e)·f, where f is analytic on the rectangle, real on the axis, and lies in the complex ball `factor`.

    The `exponent` e is a real polynomial in the `offset` of ξ from the centre. It is held apart so that Gaussians
    cancel exactly in a quotient, and since they wind round zero on rectangles where their logarithm is harmless.
    `polynomial` is the function itself, if it is one. An operation that cannot keep all this true raises `Unproved`.
    """

    __slots__ = ("exponent", "factor", "offset", "polynomial")

    def __init__(self, offset: Any, factor: Any, exponent: Any = _ZERO, polynomial: Any = None) -> None:
        self.offset, self.factor = offset, finite(factor)
        self.exponent, self.polynomial = exponent, polynomial

    @classmethod
    def variable(cls, centre: Ball, width: Ball, height: Ball) -> Analytic:
        """ξ itself, within these distances of a real centre."""
        offset = acb(around_zero(width), around_zero(height))
        return cls(offset, centre + offset, polynomial=arb_poly([centre, 1]))

    def _exactly(self, polynomial: Any) -> Analytic:
        return Analytic(self.offset, polynomial(self.offset), polynomial=polynomial)

    def alike(self, value: Any) -> Analytic:
        """A constant too, as a function on this rectangle."""
        return value if isinstance(value, Analytic) else self._exactly(arb_poly([value]))

    def largest(self) -> Ball:
        """At least the absolute value, on the whole rectangle."""
        return finite(self.factor.abs_upper() * self.exponent(self.offset).real.upper().exp()).upper()

    def hull(self) -> Analytic:
        """It also holds every mean of the functions that this holds, since its exponent is exact and a ball is convex."""
        middle = arb_poly([coefficient.mid() for coefficient in self.exponent.coeffs()])
        return Analytic(self.offset, self.factor * (self.exponent - middle)(self.offset).exp(), middle)

    def mid(self) -> Ball:
        return self._argument()[0].mid()

    def _argument(self) -> Any:
        if self.polynomial is None:
            raise Unproved("exp and H are only bounded for polynomial arguments")
        return self.polynomial

    def _weight(self) -> Ball:
        """Roughly log |value| at the centre. Any answer would be sound."""
        return (self.factor.abs_upper().log() + self.exponent[0]).mid()

    def __add__(self, other: Any) -> Analytic:
        other = self.alike(other)
        if self.polynomial is not None and other.polynomial is not None:
            return self._exactly(self.polynomial + other.polynomial)
        large, small = (other, self) if other._weight() > self._weight() else (self, other)
        ratio = (small.exponent - large.exponent)(self.offset).exp()
        return Analytic(self.offset, large.factor + small.factor * ratio, large.exponent)

    def __mul__(self, other: Any) -> Analytic:
        other = self.alike(other)
        if self.polynomial is not None and other.polynomial is not None:
            return self._exactly(self.polynomial * other.polynomial)
        return Analytic(self.offset, self.factor * other.factor, self.exponent + other.exponent)

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> Analytic:
        return self * -1

    def __rtruediv__(self, numerator: int) -> Analytic:
        if self.factor.contains(0):
            raise Unproved("an integrand may have a pole")
        return Analytic(self.offset, numerator / self.factor, -self.exponent)

    def exp(self) -> Analytic:
        return Analytic(self.offset, acb(1), self._argument())

    def log(self) -> Analytic:
        """The factor keeps off the cut, so it is positive on the axis, and this continues the real logarithm."""
        return Analytic(self.offset, self.factor.log(analytic=True) + self.exponent(self.offset))

    def sqrt(self) -> Analytic:
        return Analytic(self.offset, self.factor.sqrt(analytic=True), self.exponent * arb(0.5))

    def tail(self) -> Analytic:
        """H(z) = exp(−z²/2)·R(z), with R(z) = ∫₀^∞ exp(−zt) Dt.

        Where |z − c| ≤ r, |exp(−zt) − exp(−ct)| ≤ exp(−ct)·(exp(rt) − 1), so |R(z) − R(c)| ≤ R(c − r) − R(c).
        """
        z, centre = self._argument(), self.mid()
        if centre < 0:
            return 1 + -(-self).tail()
        middle, radius = _scaled_tail(centre), (self.factor - centre).abs_upper()
        error = around_zero(_scaled_tail((centre - radius).lower()) - middle)
        return Analytic(self.offset, acb(middle + error, error), z * z * arb(-0.5))
