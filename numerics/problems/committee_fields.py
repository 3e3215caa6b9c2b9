"""Evaluate the committee machine's derived averages over its mean fields, in float64.

The integrands do not change when the units are permuted or all the fields change sign, so the grid covers only
ordered fields on one side. Its axes are the gaps between neighbours and the pivot, the field that casts the
deciding vote. A label is in doubt only while the pivot is small, however close to 1 the overlap is.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
import sympy as sp

from derivations.models import committee as derived
from derivations.objects import votes
from derivations.objects.votes import FieldAverage, q_d, q_s, rho, variance
from derivations.symbols import alpha
from numerics.engine.arithmetic import Array, Unresolved
from numerics.engine.compile.vectorised import Nodes, Values, Vectorised, graded, legendre

_REACH = 8.5  # standard deviations; what lies beyond is below float64's rounding
_FLOOR = 1e-15  # a probability is a sum of terms of order one, so below this it is rounding noise
_BLOCK = 6000  # values in one array, so that the temporaries stay in the cache


class _Quantities:
    """Expressions that hold averages over the fields."""

    def __init__(self, exprs: Sequence[sp.Expr]) -> None:
        whole = sp.Tuple(*exprs)
        averages = list(sp.ordered(whole.atoms(FieldAverage)))
        self.names = sp.symbols(f"average:{len(averages)}")
        self.integrands = Vectorised([average.args[0] for average in averages])
        self.outer = Vectorised(whole.xreplace(dict(zip(averages, self.names, strict=True))))


class Fields:
    """One committee, on the line q_d = 0 or off it. `order` is the number of nodes on an axis."""

    def __init__(self, hidden: int, specialised: bool) -> None:
        self._hidden, self._specialised = hidden, specialised
        model = derived.committee(hidden)
        loads = [derived.load(model.derivatives[q].expr) for q in ((q_d, q_s) if specialised else (q_s,))]
        potential = model.potential.expr
        self._saddle = _Quantities([potential.subs(alpha, 0), potential.diff(alpha), *loads])
        self._errors = _Quantities(list(model.errors.values()))
        self._law = Vectorised([derived.uncertainty(hidden)[symbol] for symbol in (variance, rho)])
        self._density = Vectorised([derived.field_density(hidden, specialised)])

    def saddle(self, across: float, along: float, order: int) -> Array:
        """The prior term, the label term, and the α at which each saddle-point equation holds."""
        return self._evaluate(self._saddle, across, along, order)

    def errors(self, across: float, along: float, order: int) -> Array:
        """The Gibbs and Bayes error rates."""
        return self._evaluate(self._errors, across, along, order)

    def _evaluate(self, quantities: _Quantities, across: float, along: float, order: int) -> Array:
        if not (0 < along < 1 and (0 < across < 1 or not self._specialised)):
            raise Unresolved("an overlap is outside (0, 1)")
        point = {q_d: np.float64(across), q_s: np.float64(along)}
        point |= zip((variance, rho), self._law(point), strict=True)
        order *= 1 if self._specialised else 2  # a line is cheap, and comes closest to a singular covariance
        path, saddle = self._path(point[rho], order), quantities is self._saddle
        fields, weights = self._grid(point, path, order, split=not saddle)
        totals, block = np.zeros(len(quantities.names)), _BLOCK // len(path[0])
        for start in range(0, len(weights), block):
            here = self._chances(point, fields[:, start : start + block], path, slopes=saddle)
            weight = weights[start : start + block] * self._density(here)[0]
            totals += [weight @ integrand for integrand in quantities.integrands(here)]
        return np.array(
            quantities.outer(point | dict(zip(quantities.names, totals, strict=True))), dtype=float
        )

    def _path(self, end: float, order: int) -> Nodes:
        """From correlation 0 to `end`, evenly in the logarithm of the covariance's smallest eigenvalue."""
        if not (others := self._hidden - 1):  # one unit has no correlation, and no integral
            return np.zeros(1), np.zeros(1)
        length = np.log1p(others * end)
        nodes, weights = legendre(0.0, length, math.ceil(order * (0.1 + math.sqrt(abs(length)) / 6)))
        return np.expm1(nodes) / others, weights * np.exp(nodes) / others

    def _chances(self, point: Values, fields: Array, path: Nodes, slopes: bool) -> dict[sp.Symbol, Any]:
        names, code = _channel(self._hidden, slopes)
        here = {**point, **dict(zip(votes.fields(self._hidden), fields, strict=True))}
        for name, value in zip(names, code(here, path), strict=True):
            here[name] = np.maximum(value, _FLOOR) if name.is_positive else value
        return here

    def _grid(self, point: Values, path: Nodes, order: int, split: bool) -> Nodes:
        """With `split`, a panel ends where the likeliest label changes, since the Bayes error has a kink there."""
        hidden, noise = self._hidden, math.sqrt(point[variance])
        offsets, weights = np.zeros((1, 1)), np.array([2.0])
        for _ in range(hidden - 1):
            gaps, gap_weights = np.zeros(1), np.ones(1)
            if self._specialised:
                spread = math.sqrt(2 * point[q_d])
                gaps, gap_weights = graded(0.0, _REACH * spread, 2 * min(noise, spread), order)
                gap_weights = gap_weights * (len(offsets) + 1)  # K! orderings in all
            top = np.add.outer(offsets[-1], gaps).ravel()
            offsets = np.vstack([np.repeat(offsets, len(gaps), axis=1), top])
            weights = np.outer(weights, gap_weights).ravel()
        offsets = offsets - offsets[(hidden - 1) // 2]
        signal = math.sqrt(1 - point[variance])
        reach = np.full(len(weights), _REACH * min(noise, signal))
        # With ties, the two sides meet where the fields sum to zero; without, where the label changes.
        bottom = -reach if hidden % 2 else np.maximum(-offsets.mean(axis=0), -reach)
        middle = self._boundary(point, path, offsets, bottom, reach) if split else 0 * reach
        ends = [middle, reach] if hidden % 2 else [bottom, middle, reach]
        width = 2 * min(math.sqrt((1 - point[q_s]) / hidden), signal)
        pivots, pivot_weights = graded(np.transpose(ends[:-1]), np.transpose(ends[1:]), width, order)
        fields = offsets[:, :, None, None] + pivots
        return fields.reshape(hidden, -1), (weights[:, None, None] * pivot_weights).ravel()

    def _boundary(self, point: Values, path: Nodes, offsets: Array, lower: Array, upper: Array) -> Array:
        """The pivot above which +1 is the likeliest label. Found by bisection, to rounding error."""
        first, second = map(votes.probability, derived.labels(self._hidden)[:2])
        for _ in range(46):
            middle = (lower + upper) / 2
            here = self._chances(point, offsets + middle, path, slopes=False)
            above = here[first] > here[second]
            lower, upper = np.where(above, lower, middle), np.where(above, middle, upper)
        return (lower + upper) / 2


@cache
def _channel(hidden: int, slopes: bool) -> tuple[list[sp.Symbol], Vectorised]:
    exprs = {}
    for label, chance in derived.channel(hidden):
        exprs[votes.probability(label)] = chance
        for unit, field in enumerate(votes.fields(hidden) if slopes else ()):
            exprs[votes.slope(label, unit)] = chance.diff(field)
    return list(exprs), Vectorised(list(exprs.values()))


@cache
def fields(hidden: int, specialised: bool) -> Fields:
    return Fields(hidden, specialised)
