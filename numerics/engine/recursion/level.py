"""One level of a cascade, F(h) = (1/y) log E exp(y f(h + √Δ ξ)), for an f that is known at quadrature nodes."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

import numpy as np
import sympy as sp

from derivations.algebra.cascade import Tilted, exponent, level_derivative, variance
from numerics.engine.arithmetic import Arithmetic, Array, Number
from numerics.engine.compile.gateway import straight
from numerics.engine.quadrature.line import legendre_rule, reach

DOUBLE_DIGITS = 15
PANEL = 7.0  # kernel widths that one panel may span
_ROWS = 48  # fields that are worked on together


@lru_cache(maxsize=16)
def panel_rule(ops: Arithmetic, digits: int) -> tuple[Array, Array]:
    """`legendre_rule` in ascending order, with 1.6 nodes for each digit."""
    nodes, weights = legendre_rule(ops, math.ceil(2.5 * (digits - 5)))
    order = np.argsort(nodes.astype(float))
    return nodes[order], weights[:, order]


def nodes_on(ops: Arithmetic, lower: Array, upper: Array, digits: int) -> tuple[Array, Array]:
    """Nodes and weights for the panels with these ends."""
    offsets, rule = panel_rule(ops, digits)
    lower, upper = ops.array(lower)[:, None], ops.array(upper)[:, None]
    half = (upper - lower) / 2
    return (lower + half + half * offsets).ravel(), (half * rule[0]).ravel()


@cache
def formula(*variables: sp.Symbol) -> Callable[[Any, Mapping[str, Any]], Any]:
    """The level's derivative in these variables, from y, Δ and the tilted averages by name, such as "He2*g"."""
    expr = level_derivative(*variables)
    names = {average: sp.Dummy() for average in expr.atoms(Tilted)}
    code = straight([expr.xreplace(names)], [exponent, variance, *names.values()])
    keys = ["y", "Delta", *(str(average.args[0]) for average in names)]
    return lambda ops, known: code(ops, *(known[key] for key in keys))[0]


@dataclass(frozen=True)
class Block:
    """The level at some fields, its `rows`. Only the nodes in `columns` matter to them."""

    rows: slice
    columns: slice
    values: Array
    tilted: Array  # the weight of each node in a tilted average
    lift: Array  # the same less the plain Gaussian weight, where that is the more accurate for He_n
    squares: Array  # ξ²


class Level:
    """`inner` holds f at the nodes of the panels between `edges`. Beyond them f stays constant."""

    def __init__(
        self, ops: Arithmetic, digits: int, edges: Array, inner: Array, spread: Number, power: Number
    ) -> None:
        self.ops, self.spread, self.power = ops, spread, power
        self._digits, self._edges, self._inner = digits, edges, inner
        self._width = math.sqrt(float(spread))

    def at(self, fields: Array) -> tuple[Array, list[Block]]:
        """For ascending fields: where in `inner` each column takes its value from, and the blocks."""
        places, edges, step = fields.astype(float), self._edges, PANEL * self._width
        gaps = (max(0.0, edges[0] - places[0]), max(0.0, places[-1] - edges[-1]))
        before, after = (math.ceil((gap + reach(self._digits) * self._width) / step) for gap in gaps)
        padded = np.r_[
            edges[0] - step * np.arange(before, 0, -1), edges, edges[-1] + step * np.arange(1, after + 1)
        ]
        nodes, weights = nodes_on(self.ops, padded[:-1], padded[1:], self._digits)
        order = len(nodes) // (len(padded) - 1)
        sources = np.clip(np.arange(len(nodes)) - before * order, 0, len(self._inner) - 1)
        inner = self._inner[sources]
        heights = float(self.power) * inner.astype(float)
        blocks = [
            self._block(rows, columns, fields[rows], nodes[columns], weights[columns], inner[columns])
            for rows, columns in self._bands(places, nodes.astype(float), heights)
        ]
        return sources, blocks

    def values(self, fields: Array) -> Array:
        return np.concatenate([block.values for block in self.at(fields)[1]])

    def _bands(self, places: Array, nodes: Array, heights: Array) -> Iterator[tuple[slice, slice]]:
        """The tilt moves the peak away from the field. It moves monotonically, so a block's ends bound it."""
        stride, starts = 4, np.arange(0, len(places), _ROWS)
        ends = np.minimum(starts + _ROWS, len(places))
        for start, end in zip(starts, ends, strict=True):
            gaps = (nodes[::stride] - places[[start, end - 1], None]) / self._width
            scores = heights[::stride] - gaps * gaps / 2
            lowest = scores.max(axis=1, keepdims=True) - reach(self._digits) ** 2 / 2
            (alive,) = np.nonzero((scores > lowest).any(axis=0))
            yield slice(start, end), slice(max(0, stride * (alive[0] - 1)), stride * (alive[-1] + 1))

    def _block(
        self, rows: slice, columns: slice, fields: Array, nodes: Array, weights: Array, inner: Array
    ) -> Block:
        ops, power = self.ops, self.power
        gaps = nodes - fields[:, None]
        squares = gaps * gaps * (1 / self.spread)
        middle = inner[len(inner) // 2]
        heights = (inner - middle) * power
        if np.abs(heights.astype(float)).max() < 1:
            # The logarithm is about to be divided by a small y, so it must be right relatively.
            kernel = ops.each("exp", squares / -2) * weights
            lift = kernel * ops.each("expm1", heights)
            mass, gain = kernel.sum(axis=1), lift.sum(axis=1)
            share = (1 / (mass + gain))[:, None]
            values = ops.each("log1p", gain / mass) / power + middle
            return Block(rows, columns, values, (kernel + lift) * share, lift * share, squares)
        scores = heights - squares / 2
        peaks = scores.max(axis=1)
        tilted = ops.each("exp", scores - peaks[:, None]) * weights
        mass = tilted.sum(axis=1)
        tilted = tilted * (1 / mass)[:, None]
        values = (ops.each("log", mass / ops.sqrt(2 * ops.pi * self.spread)) + peaks) / power + middle
        return Block(rows, columns, values, tilted, tilted, squares)
