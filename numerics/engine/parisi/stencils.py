"""The weights of the discrete derivatives: differences along the field, and collocation along the overlap."""

from __future__ import annotations

from fractions import Fraction
from functools import cache
from math import comb, factorial
from typing import NamedTuple

import numpy as np

from numerics.engine.arithmetic import Array


class Differences(NamedTuple):
    """A row for each node, over its neighbours on both sides. `rough` is 1 on a sawtooth, and as small as the others' errors."""

    first: Array
    second: Array
    rough: Array

    def of(self, values: Array) -> Array:
        """All three, along the first axis of a table."""
        reach = self.first.shape[1] // 2
        padded = np.concatenate([values[:reach], values, values[:reach]])
        windows = np.lib.stride_tricks.sliding_window_view(padded, 2 * reach + 1, axis=0)
        # Less the value in the middle, a constant leaves no rounding error.
        return ((windows - values[..., None]) @ np.stack(self, axis=-1)).transpose(2, 0, 1)


@cache
def _central(reach: int) -> list[list[Fraction]]:
    sides = {
        k: Fraction((-1) ** (k + 1) * factorial(reach) ** 2, factorial(reach - k) * factorial(reach + k))
        for k in range(1, reach + 1)
    }
    places = range(-reach, reach + 1)
    first = [sides[abs(k)] / k if k else Fraction(0) for k in places]
    second = [2 * sides[abs(k)] / k**2 if k else -4 * sum(c / n**2 for n, c in sides.items()) for k in places]
    return [first, second, [Fraction((-1) ** abs(k) * comb(2 * reach, reach + k), 4**reach) for k in places]]  # type: ignore[list-item]


@cache
def differences(size: int, reach: int) -> Differences:
    """Central, of order twice `reach`. Towards the ends, where the field has no weight, they narrow."""
    rows = np.zeros((3, size, 2 * reach + 1))
    for own in range(1, reach + 1):
        weights = np.array(_central(own), float)
        nodes = slice(own, size - own) if own == reach else [own, size - 1 - own]
        rows[:, nodes, reach - own : reach + own + 1] = weights[:, None]
    rows[0, 0, reach : reach + 2] = rows[0, -1, reach - 1 : reach + 1] = -1, 1
    return Differences(*rows)


@cache
def slope_matrix(size: int, reach: int) -> Array:
    """`first` in full, for many columns at once."""
    matrix = np.zeros((size, size + 2 * reach))
    for k, column in enumerate(differences(size, reach).first.T):
        matrix[np.arange(size), np.arange(size) + k] = column
    return matrix[:, reach:-reach].copy()


class Radau(NamedTuple):
    """Collocation on (0, 1]. `slopes` takes values at 0 and the `nodes` to derivatives at the nodes, and `sums` goes back."""

    nodes: Array
    slopes: Array
    sums: Array


@cache
def radau(stages: int) -> Radau:
    """It is of order 2·stages − 1, and damps what is too quick for it."""
    roots = np.polynomial.legendre.legroots([0] * (stages - 1) + [-1, 1])
    nodes = np.r_[0, (roots[:-1] + 1) / 2, 1]
    gaps = nodes[:, None] - nodes + np.eye(stages + 1)
    products = gaps.prod(axis=1)
    slopes = products[:, None] / products / gaps
    slopes -= np.diag(slopes.sum(axis=1))
    return Radau(nodes[1:], slopes[1:], np.linalg.inv(slopes[1:, 1:]))
