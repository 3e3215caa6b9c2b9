"""Where each function of a cascade is tabulated. The panels are chosen in float64; more digits take more nodes on them."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from numerics.engine.arithmetic import FLOAT64, Array, Unresolved
from numerics.engine.quadrature.line import reach
from numerics.engine.recursion.level import DOUBLE_DIGITS, PANEL, Level, nodes_on, panel_rule

Function = Callable[[Array], Array]
_FLAT = 1e-13  # a function that changes by less than this has reached its plateau
_MOST_PANELS = 8000


@dataclass(frozen=True)
class _Range:
    """The field lies between `lower` and `upper`, but for Gaussian tails of width `spread`."""

    lower: float
    upper: float
    spread: float
    digits: int

    def clipped(self, ends: Array) -> Array:
        tail = reach(self.digits) * self.spread
        return np.clip(ends, self.lower - tail, self.upper + tail)

    def tolerance(self, lower: Array, upper: Array) -> Array:
        """log10 of the error allowed on each panel. A narrow or remote one weighs little."""
        distance = np.maximum(0, np.maximum(self.lower - upper, lower - self.upper)) / self.spread
        remote = distance**2 / (2 * math.log(10)) * DOUBLE_DIGITS / self.digits
        return remote - DOUBLE_DIGITS - np.log10(np.minimum(upper - lower, 1)) / 2


def plan(
    innermost: Function,
    features: tuple[float, float, float],
    variances: Sequence[float],
    exponents: Sequence[float],
    digits: int,
) -> list[Array]:
    """The panel edges for the function that each level averages, outermost first.

    `features` are the places of the first and last sharp bend of the innermost function, and their width.
    """
    *anchors, smooth = features
    drift = float(np.dot(variances, exponents))
    field, span = _survey(innermost, anchors, smooth, math.sqrt(sum(variances)), drift, digits)
    function, meshes = innermost, []
    for spread, power in reversed(list(zip(variances, exponents, strict=True))):
        width = math.sqrt(spread)
        step = PANEL * width * smooth / math.hypot(width, smooth)  # the width of a product of Gaussians
        edges, values = _trimmed(*_resolved(function, span, step, width, power, field))
        # What looks flat in float64 is a Gaussian tail, which more digits must follow further.
        margin = smooth * (reach(digits) - reach(9))
        beyond = np.linspace(0, margin, 1 + math.ceil(margin / step))[1:]
        meshes.append(np.r_[edges[0] - beyond[::-1], edges, edges[-1] + beyond])
        function = Level(FLOAT64, DOUBLE_DIGITS, edges, values.ravel(), spread, power).values
        # A high function outweighs the kernel from further away.
        rises = power * (values.max() - values[[0, -1], [0, -1]])
        span = field.clipped(edges[[0, -1]] + np.array([-width, width]) * np.sqrt(2 * rises + reach(9) ** 2))
        smooth = math.hypot(smooth, width)
    return meshes[::-1]


def _survey(
    function: Function, anchors: Sequence[float], smooth: float, spread: float, drift: float, digits: int
) -> tuple[_Range, Array]:
    """Where the field goes, and the part of that in which the function is not flat."""
    ends, span = [min(0.0, *anchors), max(0.0, *anchors)], []
    distances = smooth * 1.3 ** np.arange(math.ceil(math.log(40 * max(spread / smooth, 1), 1.3)))
    for place, (side, anchor) in enumerate(zip((-1, 1), anchors, strict=True)):
        values = function(anchor + side * distances)
        # The tilt drives the field up any slope that goes on for ever.
        ends[place] += side * drift * max(0, (values[-1] - values[-2]) / (distances[-1] - distances[-2]))
        (moving,) = np.nonzero(~(np.abs(values - values[-1]) < _FLAT))
        span.append(anchor + side * distances[min(moving.max(initial=0) + 1, len(distances) - 1)])
    field = _Range(ends[0], ends[1], spread, digits)
    return field, field.clipped(np.array(span))


def _resolved(
    function: Function, span: Array, step: float, width: float, power: float, field: _Range
) -> tuple[Array, Array]:
    """Panel edges on which exp(y f) times the kernel is resolved, and a row of f for each panel."""
    if not 0 < (count := (span[1] - span[0]) / step) < _MOST_PANELS:
        raise Unresolved("a level of the recursion is too narrow to tabulate")
    offsets, rule = panel_rule(FLOAT64, DOUBLE_DIGITS)
    cuts = np.linspace(span[0], span[1], 1 + math.ceil(count))
    lower, upper = cuts[:-1], cuts[1:]
    starts: list[float] = []
    rows: list[Array] = []
    while len(lower):
        values = function(nodes_on(FLOAT64, lower, upper, DOUBLE_DIGITS)[0]).reshape(len(lower), -1)
        if len(starts) + len(lower) > _MOST_PANELS or not np.all(np.isfinite(values)):
            raise Unresolved("a level of the recursion cannot be resolved")
        # A linear term only moves the kernel's peak.
        bent = values - np.outer(values[:, -1] - values[:, 0], offsets / (2 * offsets[-1]))
        kernel = np.exp(-(np.outer((upper - lower) / (2 * width), offsets) ** 2) / 2)
        shape = np.expm1(power * (bent - bent.max(axis=1, keepdims=True))) / power * kernel
        rough = _rough(np.log10(np.abs(shape @ rule.T) + 1e-300), field.tolerance(lower, upper), field.digits)
        starts += list(lower[~rough])
        rows += list(values[~rough])
        halves = np.stack([lower, (lower + upper) / 2, upper], axis=1)[rough]
        lower, upper = halves[:, :2].ravel(), halves[:, 1:].ravel()
    order = np.argsort(starts)
    return np.r_[np.array(starts)[order], span[1]], np.array(rows)[order]


def _rough(sizes: Array, tolerance: Array, digits: int) -> Array:
    """Carry the decay of the Legendre coefficients on to where the rule for `digits` stops being exact."""
    middle, last = sizes[:, 1:3].max(axis=1), sizes[:, 3:].max(axis=1)
    scale = digits / DOUBLE_DIGITS
    error = last + (4 * scale - 2) * np.fmin(last - middle, 0)
    # Coefficients at the level of rounding noise say nothing about their decay.
    return (error > (tolerance - 1) * scale) & (last > tolerance + 1)


def _trimmed(edges: Array, values: Array) -> tuple[Array, Array]:
    """Without the flat panels at either end."""
    first, last = (
        int(np.argmax(np.abs(rows - rows[0, 0]).max(axis=1) > _FLAT)) for rows in (values, values[::-1, ::-1])
    )
    return edges[first : len(edges) - last], values[first : len(values) - last]
