"""Float64 arrays with an exponent of their own, for generated code that meets exp(−y) at y in the thousands."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import erfcx, ndtr

from numerics.engine.arithmetic import FLOAT64, Array, Number
from numerics.engine.arithmetic.moments import truncated_moment


@dataclass(frozen=True)
class Scaled:
    """mantissa·exp(scale). A plain number or array stands for itself."""

    mantissa: Number
    scale: Number

    __array_ufunc__ = None  # so that an array on the left defers to us

    def __add__(self, other: Number) -> Scaled:
        other = other if isinstance(other, Scaled) else Scaled(other, 0.0)
        scale = np.maximum(self.scale, other.scale)
        return Scaled(sum(part.mantissa * np.exp(part.scale - scale) for part in (self, other)), scale)

    def __mul__(self, other: Number) -> Scaled:
        if isinstance(other, Scaled):
            return Scaled(self.mantissa * other.mantissa, self.scale + other.scale)
        return Scaled(self.mantissa * other, self.scale)

    def __sub__(self, other: Number) -> Scaled:
        return self + other * -1

    def __rsub__(self, other: Number) -> Scaled:
        return self * -1 + other

    def __truediv__(self, other: Number) -> Scaled:
        return self * (1 / other)

    def __rtruediv__(self, other: Number) -> Scaled:
        return Scaled(other / self.mantissa, -self.scale)

    __radd__, __rmul__ = __add__, __mul__


def plain(number: Number) -> Array:
    return number.mantissa * np.exp(number.scale) if isinstance(number, Scaled) else number


class ScaledFloats:
    """The `Operations` for them."""

    pi, digits = math.pi, FLOAT64.digits
    dawson, moment = FLOAT64.dawson, truncated_moment

    def rational(self, numerator: int, denominator: int) -> float:
        return numerator / denominator

    def sqrt(self, number: Number) -> Array:
        return np.sqrt(plain(number))

    def asin(self, number: Number) -> Array:
        return np.arcsin(plain(number))

    def applied(self, function: Callable[..., Number], number: Number, order: int) -> Number:
        return FLOAT64.applied(function, plain(number), order)

    def exp(self, number: Number) -> Scaled:
        return Scaled(1.0, plain(number))

    def log(self, number: Number) -> Array:
        return np.log(number.mantissa) + number.scale if isinstance(number, Scaled) else np.log(number)

    def tail(self, number: Number) -> Scaled:
        t = plain(number)
        far = np.where(t > 1, t, 0.0)
        return Scaled(np.where(t > 1, erfcx(far / math.sqrt(2)) / 2, ndtr(-t)), -far * far / 2)

    def mass(self, lower: Number, upper: Number) -> Scaled:
        lower, upper = plain(lower), plain(upper)
        return self.tail(np.maximum(lower, -upper)) - self.tail(np.maximum(upper, -lower))
