"""The Gaussian tail in Arb, several times faster than `erfc`: a Taylor polynomial around the nearest grid point."""

from __future__ import annotations

import math
from typing import Any

import flint

_GRID = 8  # points in each unit
_FAR = 40  # beyond this, Arb's asymptotic series is as quick
_MOST_DIGITS = 250  # beyond this, the polynomials cost more to make than they save


class Tails:
    """To be made and called at one precision. Only the midpoint of a result means anything."""

    def __init__(self, digits: int) -> None:
        self._digits, self._root_half = digits, flint.arb(0.5).sqrt()
        self._one_below = -math.sqrt(2 * math.log(10) * (digits + 2))
        self._polynomials: dict[int, tuple[Any, Any]] = {}

    def __call__(self, t: Any) -> Any:
        place = float(t)
        if place < self._one_below:
            return flint.arb(1)
        if not (place < _FAR and self._digits <= _MOST_DIGITS):
            return (t * self._root_half).erfc() / 2
        index = round(place * _GRID)
        centre, polynomial = self._polynomials.get(index) or self._expanded(index)
        return polynomial(t - centre)

    def _expanded(self, index: int) -> tuple[Any, Any]:
        """H″ = −tH′ gives each coefficient from the two before it."""
        centre = flint.arb(index) / _GRID
        terms = [
            (centre * self._root_half).erfc() / 2,
            -(-centre * centre / 2).exp() / (2 * flint.arb.pi()).sqrt(),
        ]
        # The same recurrence without its signs bounds the terms, relative to the first.
        reach, size = 0.5 / _GRID, abs(index) / _GRID
        before, last = 1.0, (size + 1) * reach
        while before + last > 10.0**-self._digits:
            n = len(terms)
            terms.append(-(centre * (n - 1) * terms[-1] + (n - 2) * terms[-2]) / (n * (n - 1)))
            before, last = last, (size * last + reach * before) * reach / n
        self._polynomials[index] = centre, flint.arb_poly(terms)
        return self._polynomials[index]
