"""An inner Gaussian average as a convolution: the integrand is tabulated once, and serves every outer node."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from numerics.engine.arithmetic import Arithmetic, Array, Integrand, Number, Unresolved
from numerics.engine.quadrature.line import Feature, around, errors, halves_of, legendre_rule, reach

_MOST_PIECES = 200  # of one tile


class Convolution:
    """`convolution(mean)[n][name]` is E[He_n(ξ) f(mean + width·ξ)] for the component of f with this name.

    The line is tiled at the scale of the kernel, and a tile is tabulated when a mean first comes near it.
    The first component sets the scale of the others: by its local size if it is positive, or else by its largest.
    If it is `wary`, f may cancel in its tails, as 1 − tanh² does. An error that rounding would make at zero then passes.
    """

    def __init__(
        self,
        arithmetic: Arithmetic,
        function: Integrand,
        names: Sequence[str],
        width: Number,
        orders: int,
        features: Sequence[Feature],
        digits: int,
        wary: bool = False,
    ) -> None:
        self._ops, self._function, self._names, self._width = arithmetic, function, names, width
        self._orders, self._features, self._digits = orders, features, digits
        spread = float(arithmetic.result(width))
        # Probes out to twice the kernel's own reach also cover an f that grows exponentially.
        span = max(16.0, 2 * spread * reach(digits))
        first = arithmetic.tabulate(function, arithmetic.array(np.linspace(-span, span, 9)))[:, 0]
        probes = arithmetic.magnitudes(first)
        self._floor = (
            probes.max() if any(value < 0 or (wary and value == 0) for value in first) else -math.inf
        )
        probes = np.maximum(probes, self._floor)
        if not (spread > 1e-9 and np.all(np.isfinite(probes))):
            raise Unresolved("the inner average is singular here")
        self._noise = probes[4] - arithmetic.digits + 3 if wary else -math.inf
        self._half = 2.0 ** math.floor(math.log2(2.5 * spread))
        # Where f is tiny, its larger values far away can outweigh the kernel's decay.
        self._reach = spread * reach(digits + np.ptp(probes)) + self._half
        self._tiles: dict[int, tuple[Array, Array]] = {}
        self._last: tuple[Any, Any] = (None, None)

    def _tile(self, index: int) -> tuple[Array, Array]:
        """Nodes, and the components there times the quadrature weights."""
        if index in self._tiles:
            return self._tiles[index]
        ops = self._ops
        offsets, rule = legendre_rule(ops, self._digits)
        pending = around(self._features, [((2 * index + 1) * self._half, self._half)])
        nodes: list[Array] = []
        values: list[Array] = []
        while pending:
            if len(nodes) + len(pending) > _MOST_PIECES:
                raise Unresolved("rounding noise keeps the inner quadrature from converging")
            panel = pending.pop()
            centre, half = ops.array(panel)
            table = ops.tabulate(self._function, offsets * half + centre)
            sizes = ops.magnitudes(ops.product(rule, table))
            if not np.all(sizes < math.inf):
                raise Unresolved("an inner integrand is not finite")
            # A narrow panel weighs little, and needs fewer digits.
            scale = np.maximum(sizes.max(axis=0), max(sizes[0, 0], self._floor))
            allowed = scale - self._digits + math.log10(self._half / panel[1])
            if (errors(sizes[None])[0] > np.maximum(allowed, self._noise)).any():
                pending += halves_of(*panel)
            else:
                nodes.append(offsets * half + centre)
                values.append(table * (rule[0] * (half / (self._width * ops.sqrt(2 * ops.pi))))[:, None])
        self._tiles[index] = np.concatenate(nodes), np.concatenate(values)
        return self._tiles[index]

    def __call__(self, mean: Number) -> list[dict[str, Number]]:
        if mean is not self._last[0]:
            self._last = mean, self._moments(mean)
        return self._last[1]

    def _moments(self, mean: Number) -> list[dict[str, Number]]:
        means = np.ravel(mean)
        places = means.astype(float)
        first, last = (
            np.floor((places + side * self._reach) / (2 * self._half)).astype(int) for side in (-1, 1)
        )
        totals = np.zeros((len(means), self._orders, len(self._names)), dtype=means.dtype)
        for index in sorted({k for span in set(zip(first, last + 1, strict=True)) for k in range(*span)}):
            near = (first <= index) & (index <= last)
            nodes, values = self._tile(int(index))
            units = (nodes - means[near, None]) * (1 / self._width)
            rows = [self._ops.each("exp", units * units / -2)]
            for n in range(1, self._orders):
                rows.append(units * rows[-1] - (n - 1) * rows[-2] if n > 1 else units * rows[0])
            kernel = np.stack(rows, axis=1).reshape(-1, len(nodes))
            totals[near] += self._ops.product(kernel, values).reshape(-1, *totals.shape[1:])
        moments = np.moveaxis(totals, 0, -1).reshape(*totals.shape[1:], *np.shape(mean))
        return [dict(zip(self._names, row, strict=True)) for row in moments]
