"""The law of the eigenvalues of XᵀX, as the engine averages over it."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from numpy.polynomial import chebyshev

from numerics.engine.arithmetic import FLOAT64, LONG_DOUBLE, Arithmetic, Array, Integrand, Mpf

_NODES = chebyshev.chebpts1(12)


class Eigenvalues:
    """Values with weights that add up to one.

    In long double, which vouches for no digit, crowded values give way to a few interpolation nodes.
    """

    def __init__(
        self, values: Sequence[Fraction | Mpf] | Array, weights: Sequence[Fraction | Mpf] | Array
    ) -> None:
        self.values, self.weights = values, weights
        self._converted: dict[Arithmetic, tuple[Array, Array]] = {}

    @classmethod
    def shape_of(cls, eigenvalues: Iterable[Fraction]) -> Eigenvalues:
        """Equally weighted, and rescaled to mean one."""
        counts = Counter(eigenvalues)
        size = counts.total()
        mean = sum(value * count for value, count in counts.items()) / size
        return cls([value / mean for value in counts], [Fraction(count, size) for count in counts.values()])

    @cached_property
    def floats(self) -> tuple[Array, Array]:
        return FLOAT64.array(self.values), FLOAT64.array(self.weights)

    @cached_property
    def _binned(self) -> Eigenvalues:
        values, weights = self.floats
        low, high = values.min(), values.max()
        if low == high:
            return Eigenvalues([low], [weights.sum()])
        # The integrands have poles just outside the spectrum, so the bins shrink towards both ends.
        with np.errstate(all="ignore"):
            odds = np.log((values - low) / (high - values))
        bins = np.floor(np.nan_to_num(odds, posinf=1e3, neginf=-1e3))
        parts = []
        for start in np.unique(bins):
            inside = bins == start
            if inside.sum() <= len(_NODES) or abs(start) == 1e3:
                parts.append((values[inside], weights[inside]))
                continue
            moments = weights[inside] @ chebyshev.chebvander(2 * (odds[inside] - start) - 1, len(_NODES) - 1)
            shares = np.linalg.solve(chebyshev.chebvander(_NODES, len(_NODES) - 1).T, moments)
            parts.append((low + (high - low) / (1 + np.exp(-start - (_NODES + 1) / 2)), shares))
        return Eigenvalues(*(np.concatenate(column) for column in zip(*parts, strict=True)))

    @cached_property
    def ends(self) -> tuple[Any, Any]:
        return min(self.values), max(self.values)

    @property
    def width(self) -> float:
        """The logarithm of the condition number."""
        return math.log1p(self.ends[1] / self.ends[0] - 1)

    def to_the_power(self, power: float) -> Eigenvalues:
        """With mean one again."""
        values, weights = self.floats
        return self if power == 1 else Eigenvalues(values**power / (weights @ values**power), weights)

    def times(self, other: Eigenvalues) -> Eigenvalues:
        """The law of the product."""
        return Eigenvalues(
            *(np.outer(ours, theirs).ravel() for ours, theirs in zip(self.floats, other.floats, strict=True))
        )

    def average(self, arithmetic: Arithmetic, function: Integrand) -> Array:
        return (self._binned if arithmetic is LONG_DOUBLE and len(self.values) > 300 else self)._sum(
            arithmetic, function
        )

    def _sum(self, arithmetic: Arithmetic, function: Integrand) -> Array:
        if arithmetic not in self._converted:
            self._converted[arithmetic] = arithmetic.array(self.values), arithmetic.array([self.weights])
        values, weights = self._converted[arithmetic]
        return arithmetic.product(weights, arithmetic.tabulate(function, values))[0]
