"""A Gaussian average inside another, by the trapezoid rule. Its integrand must be smooth, and peak near zero."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from numerics.engine.arithmetic import Arithmetic, Array, Number, Unresolved
from numerics.engine.quadrature.line import reach

_MOST_HALVINGS = 6


class Nested:
    """`nested(outer)[k]` averages component k of `function(*shared(outer), inner)`. It is `wary` as a `Convolution` is."""

    def __init__(
        self,
        arithmetic: Arithmetic,
        shared: Callable[[Number], Sequence[Number]],
        function: Callable[..., Sequence[Number]],
        digits: int,
        wary: bool = False,
    ) -> None:
        self._ops, self._shared, self._function, self._digits = arithmetic, shared, function, digits
        # Three times the step that a bare Gaussian needs. As it depends on the digits, no two passes share a grid.
        self._step = 3 * math.pi * math.sqrt(2 / (math.log(10) * (digits + 8)))
        self._levels: list[tuple[Array, Array]] = []
        self._last: tuple[Any, Any] = (None, None)
        self._noise = 0.0
        if wary:
            zero, *places = arithmetic.array([0.0, -1.0, 0.5])
            central = np.array([function(*shared(zero), t) for t in places]).astype(float)
            self._noise = np.abs(central).max() * 10.0 ** max(3 - arithmetic.digits, -digits, -300)

    def __call__(self, outer: Number) -> Sequence[Number]:
        if outer is not self._last[0]:
            self._last = outer, self._averages(self._shared(outer))
        return self._last[1]

    def _level(self, halvings: int) -> tuple[Array, Array]:
        """The nodes that this halving adds, and their weights."""
        if halvings == len(self._levels):
            ops, step = self._ops, self._step / 2**halvings
            count = math.ceil(reach(self._digits) / step)
            (exact,) = ops.array([step])
            nodes = ops.array([float(k) for k in range(-count, count + 1) if k % 2 or not halvings]) * exact
            self._levels.append((nodes, ops.each("exp", nodes * nodes / -2) * (exact / ops.sqrt(2 * ops.pi))))
        return self._levels[halvings]

    def _sums(self, shared: Sequence[Number], halvings: int) -> Array:
        nodes, weights = self._level(halvings)
        if nodes.dtype == object:
            table = self._ops.tabulate(lambda node: self._function(*shared, node), nodes)
            return self._ops.product(weights[None], table)[0]
        columns = self._function(*(np.asarray(value)[..., None] for value in shared), nodes)
        return np.array(np.broadcast_arrays(nodes, *columns)[1:]) @ weights

    def _averages(self, shared: Sequence[Number]) -> Array:
        total = self._sums(shared, 0)
        for halvings in range(1, _MOST_HALVINGS + 1):
            coarse, total = total, total / 2 + self._sums(shared, halvings)
            gaps, sizes = (np.abs(part.astype(float)).max(axis=0) for part in (coarse - total, total))
            # Halving the step doubles the digits, at least.
            if halvings > 1 and np.all(gaps <= sizes * 10 ** (-0.55 * self._digits - 1) + self._noise):
                return total
        raise Unresolved("an inner integrand is too sharp to resolve")
