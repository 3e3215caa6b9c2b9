"""A `Cascade` and its derivatives, at a cost linear in the number of levels.

One sweep outwards tabulates each level. One sweep inwards carries the law of the field, which weighs every
level's own derivatives into the gradient. The Hessian takes a third sweep, with a column for each parameter.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import combinations_with_replacement, product
from typing import Any

import numpy as np
import sympy as sp

from derivations.algebra import cascade as derived
from derivations.objects.tails import GaussianMass, H, TruncatedMoment
from derivations.symbols import h
from numerics.engine.arithmetic import FLOAT64, Arithmetic, Array, Number, Precision, Unresolved
from numerics.engine.arithmetic.scaled import ScaledFloats, plain
from numerics.engine.compile.gateway import straight
from numerics.engine.recursion.level import DOUBLE_DIGITS, Block, Level, formula, nodes_on
from numerics.engine.recursion.mesh import plan

_OWN = (derived.variance, derived.exponent)  # the parameters of a level


class Innermost:
    """A function of h and of `symbols`, with its derivatives in the first `varying` of them."""

    def __init__(self, expr: sp.Expr, symbols: tuple[sp.Symbol, ...], varying: int) -> None:
        self._expr, self._symbols, self.varying = expr, symbols, varying
        self.pairs = list(combinations_with_replacement(range(varying), 2))
        self._code: dict[int, Any] = {}

    def table(self, ops: Arithmetic, values: Sequence[Number], fields: Array, order: int) -> Array:
        """A row for each field: the value, then the slopes, then the curvatures in `pairs`, up to `order`."""
        if order not in self._code:
            varying = self._symbols[: self.varying]
            wanted = [(), *((s,) for s in varying), *((varying[i], varying[j]) for i, j in self.pairs)]
            self._code[order] = straight(
                [self._expr], [*self._symbols, h], [w for w in wanted if len(w) <= order]
            )
        code = self._code[order]
        if ops is FLOAT64:
            return ops.tabulate(lambda at: list(map(plain, code(ScaledFloats(), *values, at))), fields)
        return ops.tabulate(lambda at: code(ops, *values, at), fields)

    @cached_property
    def _edges(self) -> Any:
        tails = sp.ordered(self._expr.atoms(H, GaussianMass, TruncatedMoment) or self._expr.atoms(sp.cosh))
        edges = [edge for tail in tails for edge in tail.args[-2:]] or [h]
        return straight([part for edge in edges for part in (edge.subs(h, 0), edge.diff(h))], self._symbols)

    def features(self, values: Sequence[float]) -> tuple[float, float, float]:
        """The first and the last field at which an H turns over sharply, and the width of the sharpest turn."""
        intercepts, slopes = np.reshape(self._edges(FLOAT64, *values), (-1, 2)).T
        if not np.all(np.isfinite([intercepts, slopes])) or not slopes.any():
            raise Unresolved("the innermost function is singular here")
        sharp = np.abs(slopes) > np.abs(slopes).max() / 2
        places = -intercepts[sharp] / slopes[sharp]
        return places.min(), places.max(), 1 / np.abs(slopes).max()


@lru_cache(maxsize=16)
def _shared(expr: sp.Expr, symbols: tuple[sp.Symbol, ...], varying: int) -> Innermost:
    return Innermost(expr, symbols, varying)


def innermost(expr: sp.Expr, varying: Sequence[sp.Symbol], fixed: Sequence[sp.Symbol]) -> Innermost:
    """Renamed, it is the same for any number of steps, and is compiled once."""
    names = {s: sp.Symbol(f"p{k}", **s.assumptions0) for k, s in enumerate([*varying, *fixed])}
    return _shared(expr.xreplace(names), tuple(names.values()), len(varying))


@dataclass(frozen=True)
class _Stage:
    """A level at the nodes of the next one out."""

    level: Level
    inner: Array  # f at each column
    sources: Array  # the node that each column is, or continues
    blocks: list[Block]

    def moments(self, block: Block, second: bool) -> dict[str, Any]:
        """The tilted averages that the derivatives in Δ and y need, and the weights for ⟨gT⟩ and ⟨He₂T⟩."""
        excess, hermite = self.inner[block.columns] - block.values[:, None], block.squares - 1
        weighted = block.tilted * excess
        sums = {"g": weighted, "He2": block.lift * hermite}
        known = {"y": self.level.power, "Delta": self.level.spread}
        if second:
            fourth = block.squares * (block.squares - 6) + 3
            sums |= {"g**2": weighted * excess, "He2*g": weighted * hermite, "He4": block.lift * fourth}
            known |= {"T*g": weighted, "He2*T": block.tilted * hermite}
        return known | {name: terms.sum(axis=1)[:, None] for name, terms in sums.items()}

    def carried(self, law: Array) -> Array:
        """The law of the field at the inner nodes, given that at the outer ones."""
        columns = self.inner * 0
        for block in self.blocks:
            columns[block.columns] += law[block.rows] @ block.tilted
        return np.add.reduceat(columns, np.flatnonzero(np.diff(self.sources, prepend=-1)))


def evaluate(
    function: Innermost,
    values: Sequence[Number],
    variances: Sequence[Number],
    exponents: Sequence[Number],
    precision: Precision,
    second: bool,
) -> tuple[Number, Array, Array | None]:
    """The value, gradient and Hessian, in the function's varying symbols and then (Δ₀, Δ₁, y₁, Δ₂, y₂, …).

    With as many exponents as variances there is no Δ₀: the outermost field is zero.
    """
    ops, digits = precision.arithmetic, max(precision.digits, DOUBLE_DIGITS)
    # The outermost average is a level in the limit y → 0.
    averaged = len(variances) - len(exponents)
    exponents = [*[ops.rational(1, 10 ** min(2 * ops.digits, 300))] * averaged, *exponents]
    rough = [float(value) for value in values]
    meshes = plan(
        lambda fields: function.table(FLOAT64, rough, fields, 0)[:, 0],
        function.features(rough),
        [float(variance) for variance in variances],
        [float(exponent) for exponent in exponents],
        digits,
    )
    fields = [ops.array([0]), *(nodes_on(ops, edges[:-1], edges[1:], digits)[0] for edges in meshes)]
    table = function.table(ops, values, fields[-1], 1 + second)
    inner, stages = table[:, 0], list[_Stage]()
    for depth in reversed(range(len(meshes))):
        level = Level(ops, digits, meshes[depth], inner, variances[depth], exponents[depth])
        sources, blocks = level.at(fields[depth])
        stages.insert(0, _Stage(level, inner[sources], sources, blocks))
        inner = np.concatenate([block.values for block in blocks])
    laws = [ops.array([1])]
    for stage in stages:
        laws.append(stage.carried(laws[-1]))
    gradient, hessian = _derivatives(ops, function, table, stages, laws, second)
    kept = np.arange(len(gradient)) != (function.varying + 1 if averaged else -1)  # all but y₀
    return inner[0], gradient[kept], hessian[np.ix_(kept, kept)] if second else None


def _derivatives(
    ops: Arithmetic, function: Innermost, table: Array, stages: list[_Stage], laws: list[Array], second: bool
) -> tuple[Array, Array]:
    first, size = function.varying, function.varying + 2 * len(stages)
    gradient, hessian = ops.array(np.zeros(size)), ops.array(np.zeros((size, size) if second else 0))
    means = laws[-1] @ table[:, 1:]
    gradient[:first] = means[:first]
    if second:
        for (i, j), mean in zip(function.pairs, means[first:], strict=True):
            hessian[i, j] = hessian[j, i] = mean
        # How the function at each node moves with each parameter.
        changes = np.c_[table[:, 1 : 1 + first], ops.array(np.zeros((len(table), size - first)))]
    for depth, stage in reversed(list(enumerate(stages))):
        own = slice(first + 2 * depth, first + 2 * depth + 2)
        outer = []
        for block in stage.blocks:
            known, law = stage.moments(block, second), laws[depth][block.rows]
            slopes = np.concatenate([formula(variable)(ops, known) for variable in _OWN], axis=1)
            gradient[own] += law @ slopes
            if second:
                inner = changes[stage.sources[block.columns]]
                known |= {name: ops.product(known[name], inner) for name in ("T*g", "He2*T")}
                known["T"] = ops.product(block.tilted, inner)
                _add_own_curvature(ops, hessian, own, known, law)
                outer.append((known["T"], slopes))
        if second:
            mean, slopes = (np.concatenate(part) for part in zip(*outer, strict=True))
            hessian += _mixed_curvature(ops, stage, changes, laws[depth + 1], mean, laws[depth])
            changes = formula(derived.first_size)(ops, {"y": 0, "Delta": 0, "T": mean})
            changes[:, own] = slopes
    return gradient, hessian


def _add_own_curvature(
    ops: Arithmetic, hessian: Array, own: slice, known: dict[str, Any], law: Array
) -> None:
    places = dict(zip(_OWN, range(own.start, own.stop), strict=True))
    for one, other in product(_OWN, repeat=2):
        hessian[places[one], places[other]] += (law @ formula(*sp.ordered([one, other]))(ops, known))[0]
    for variable, place in places.items():
        row = law @ formula(derived.first_size, variable)(ops, known)
        hessian[place] += row
        hessian[:, place] += row


def _mixed_curvature(
    ops: Arithmetic, stage: _Stage, changes: Array, inner_law: Array, mean: Array, law: Array
) -> Array:
    """From two changes of the inner function. It is linear in ⟨TU⟩ and ⟨T⟩⟨U⟩, so those are averaged first."""
    joint, separate = (ops.product(t.T * weights, t) for t, weights in ((changes, inner_law), (mean, law)))
    known = {"y": stage.level.power, "Delta": stage.level.spread, "T*U": joint, "T": separate, "U": 1}
    return formula(derived.first_size, derived.second_size)(ops, known)
