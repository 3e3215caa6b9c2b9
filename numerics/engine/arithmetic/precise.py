"""Numbers of any precision, which give the digits: mpmath's, and Arb's."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from functools import lru_cache

import flint
import numpy as np

from numerics.engine.arithmetic.base import (
    Arithmetic,
    Array,
    Integrand,
    Mpf,
    Number,
    Unresolved,
    context,
    to_mpf,
)
from numerics.engine.arithmetic.tails import Tails


class Mpmath(Arithmetic):
    def __init__(self, digits: int) -> None:
        super().__init__(digits)
        self._mp = mp = context(digits)
        self.pi, self.exp, self._root_half = +mp.pi, mp.exp, mp.sqrt(0.5)
        self.expm1, self.log1p, self.erfi = mp.expm1, mp.log1p, mp.erfi
        self.log, self.sqrt = self._real(mp.ln), self._real(mp.sqrt)
        self.asin, self.sin, self.cos = self._real(mp.asin, -1, 1), mp.sin, mp.cos

    @staticmethod
    def _real(
        function: Callable[[Number], Number], lowest: float = 0, highest: float = math.inf
    ) -> Callable[[Number], Number]:
        def checked(value: Number) -> Number:
            if value < lowest or value > highest:
                raise Unresolved("the expression is not real here")
            return function(value)

        return checked

    def number(self, value: Fraction | Mpf) -> Number:
        return to_mpf(value, self.digits)

    def result(self, value: Number) -> Mpf:
        if not self._mp.isfinite(value):
            raise Unresolved("a value is not finite")
        return self._mp.mpf(value)

    def tail(self, t: Number) -> Number:
        return self._mp.erfc(t * self._root_half) / 2

    def weighted_sums(self, function: Integrand, nodes: Array, weights: Array) -> Array:
        panels = (list(zip(*map(function, row), strict=True)) for row in nodes)
        return np.array([[[self._mp.fdot(row, c) for c in panel] for row in weights] for panel in panels])

    def magnitudes(self, values: Array) -> Array:
        return np.vectorize(lambda value: float(self._mp.mag(value)) * math.log10(2), otypes=[float])(values)


class Arb(Arithmetic):
    """Arb as fast floating point: a result is the midpoint of its ball."""

    exp, log, sqrt = staticmethod(flint.arb.exp), staticmethod(flint.arb.log), staticmethod(flint.arb.sqrt)
    expm1, log1p = staticmethod(flint.arb.expm1), staticmethod(flint.arb.log1p)
    asin, erfi = staticmethod(flint.arb.asin), staticmethod(flint.arb.erfi)
    sin, cos = staticmethod(flint.arb.sin), staticmethod(flint.arb.cos)

    def __init__(self, digits: int) -> None:
        super().__init__(digits)
        with self.active():
            self.pi, self._tails = flint.arb.pi(), Tails(digits)

    @contextmanager
    def active(self) -> Iterator[None]:
        with super().active(), flint.ctx.workprec(context(self.digits).prec):
            yield

    def number(self, value: Fraction | Mpf) -> Number:
        if isinstance(value, Fraction):
            return flint.arb(flint.fmpq(value.numerator, value.denominator))
        return flint.arb(value)

    def result(self, value: Number) -> Mpf:
        value = flint.arb(value)
        if not value.is_finite():
            raise Unresolved("a ball grew without bound")
        return context(self.digits).mpf(tuple(map(int, value.mid().man_exp())))

    def sharp(self, value: Number) -> Number:
        return value.mid()

    def tail(self, t: Number) -> Number:
        return self._tails(t)

    def weighted_sums(self, function: Integrand, nodes: Array, weights: Array) -> Array:
        rule = flint.arb_mat(weights.tolist())
        return np.array([(rule * flint.arb_mat([function(t) for t in row])).tolist() for row in nodes])

    def product(self, left: Array, right: Array) -> Array:
        return np.array((flint.arb_mat(left.tolist()) * flint.arb_mat(right.tolist())).tolist())

    def magnitudes(self, values: Array) -> Array:
        def magnitude(value: Number) -> float:
            if not value.is_finite():
                return math.nan
            mantissa, exponent = value.mid().man_exp()
            return (mantissa.bit_length() + int(exponent)) * math.log10(2) if mantissa else -math.inf

        return np.vectorize(magnitude, otypes=[float])(values)


@lru_cache(maxsize=64)
def multiprecision(engine: str, digits: int) -> Arithmetic:
    return {"arb": Arb, "mpmath": Mpmath}[engine](digits)
