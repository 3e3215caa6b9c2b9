"""Machine numbers, which search for a saddle point. They work on whole arrays of nodes at once."""

from __future__ import annotations

import math
from fractions import Fraction
from typing import Any

import numpy as np
from mpmath import libmp

from numerics.engine.arithmetic.base import Arithmetic, Array, Integrand, Mpf, Number, Unresolved, context

_SHORT = 1000  # entries of an array


def _erfc(values: Array) -> Array:
    return np.fromiter(map(math.erfc, values.ravel().tolist()), float).reshape(values.shape)


class Float64(Arithmetic):
    pi = np.float64(np.pi)
    exp, log, sqrt = np.exp, np.log, np.sqrt
    asin, sin, cos = np.arcsin, np.sin, np.cos

    def number(self, value: Fraction | Mpf) -> Number:
        return np.float64(value)

    def array(self, values: Any) -> Array:
        return np.asarray(values, dtype=float)

    def each(self, name: str, values: Array) -> Array:
        return getattr(np, name)(values)

    def tabulate(self, function: Integrand, nodes: Array) -> Array:
        return np.stack(np.broadcast_arrays(nodes, *function(nodes))[1:], axis=-1)

    def result(self, value: Number) -> Mpf:
        if not math.isfinite(value):
            raise Unresolved("a value left the range of float64")
        return context(30).mpf(float(value))

    def tail(self, t: Number) -> Number:
        scaled = np.asarray(t) * math.sqrt(0.5)
        if scaled.size > _SHORT:
            from scipy.special import erfc  # importing it takes longer than a whole search on short arrays

            return erfc(scaled) / 2
        return _erfc(scaled) / 2

    def dawson(self, x: Number) -> Number:
        from scipy.special import dawsn

        return dawsn(np.asarray(x, dtype=float))

    def mass(self, lower: Number, upper: Number) -> Number:
        return self.tail(np.maximum(lower, -upper)) - self.tail(np.maximum(upper, -lower))

    def weighted_sums(self, function: Integrand, nodes: Array, weights: Array) -> Array:
        return weights @ self.tabulate(function, nodes)

    def magnitudes(self, values: Array) -> Array:
        return np.log10(np.abs(values)).astype(float)


class LongDouble(Float64):
    """On x86 the exponents reach 11 000, so Gaussian tails underflow four times further out."""

    pi = 4 * np.arctan(np.longdouble(1))

    def number(self, value: Fraction | Mpf) -> Number:
        high = float(value)
        return np.longdouble(high) + float(value - (Fraction(high) if isinstance(value, Fraction) else high))

    def result(self, value: Number) -> Mpf:
        if not math.isfinite(value):
            raise Unresolved("a value left the range of float64")
        numerator, power_of_two = value.as_integer_ratio()
        return context(30).make_mpf(libmp.from_man_exp(numerator, 1 - power_of_two.bit_length()))

    def tail(self, t: Number) -> Number:
        size = np.abs(t)
        near = np.asarray(size, dtype=float) / math.sqrt(2)
        if near.size > _SHORT or not np.all(near < 25):
            from scipy.special import erfcx

            scaled = erfcx(near)
        else:
            scaled = _erfc(near) * np.exp(near.astype(np.longdouble) ** 2)
        small = np.exp(-size * size / 2) * scaled / 2
        return np.where(t > 0, small, 1 - small)[()]


FLOAT64, LONG_DOUBLE = Float64(16), LongDouble(19)
