"""Quadrature of several integrands that decay like a unit Gaussian: by the trapezoid rule, or on adaptive panels."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import flint
import numpy as np

from numerics.engine.arithmetic import EXCLUSIVE, Arithmetic, Array, Integrand, Unresolved, context

Feature = tuple[float, float]  # (position, width) of a place where an integrand turns over
Panel = tuple[float, float]  # (centre, half-width)

_MOST_PANELS = 300
_NODES_PER_DIGIT = 30  # beyond this, panels that adapt are cheaper


@lru_cache(maxsize=64)
def legendre_rule(arithmetic: Arithmetic, digits: int) -> tuple[Array, Array]:
    """Nodes on (−1, 1), and five rows of weights: for the integral, and for four Legendre coefficients."""
    mp, order = context(arithmetic.digits + 5), 2 * math.ceil(4 + 0.32 * digits)
    degrees = (0, order // 2 - 1, order // 2, order - 2, order - 1)
    nodes, weights = [], []
    with EXCLUSIVE, flint.ctx.workprec(mp.prec):
        for index in range(order // 2):
            node, weight = flint.arb.legendre_p_root(order, index, weight=True)
            balls = (node, *(weight * node.mid().legendre_p(k) for k in degrees))
            node, *row = (mp.mpf(tuple(map(int, ball.mid().man_exp()))) for ball in balls)
            nodes += [node, -node]
            weights += [[entry * side**k for entry, k in zip(row, degrees, strict=True)] for side in (1, -1)]
    return arithmetic.array(nodes), arithmetic.array(weights).T


def reach(digits: float) -> float:
    """Beyond this a unit Gaussian is negligible."""
    return math.sqrt(2 * math.log(10) * (digits + 4))


def around(features: Sequence[Feature], coarse: Sequence[Panel]) -> list[Panel]:
    """Panels small enough near each feature that their nodes cannot miss it."""
    pending, panels = list(coarse), []
    while pending:
        centre, half = pending.pop()
        if any(half > 6 * width + 2 * max(0, abs(centre - at) - half) for at, width in features):
            pending += halves_of(centre, half)
        else:
            panels.append((centre, half))
    return panels


def halves_of(centre: float, half: float) -> list[Panel]:
    if half < 2.0**-42:  # the panels' ends are float64, and must stay exact
        raise Unresolved("an integrand is too sharp to resolve")
    return [(centre - half / 2, half / 2), (centre + half / 2, half / 2)]


def errors(sizes: Array) -> Array:
    """log10 of each panel's error. The rule is exact to degree 2n: carry the decay from n/2 to n on to there."""
    middle, last = sizes[:, 1:3].max(axis=1), sizes[:, 3:].max(axis=1)
    return last + 2 * np.fmin(last - middle, 0)


@dataclass
class Pace:
    """The digits that a trapezoid step of one feature's width gave last time. It only chooses the next grid."""

    digits: float = 2.2


def integrate(
    arithmetic: Arithmetic,
    function: Integrand,
    features: Sequence[Feature],
    digits: int,
    pace: Pace | None = None,
) -> Array:
    """Each component over the real line, aiming at `digits` digits of its absolute integral.

    The error estimate only shapes the grid. Digits are vouched for in `refine`, by comparing two grids.
    """
    uniform = _trapezoid(arithmetic, function, features, digits, pace or Pace())
    return _adaptive(arithmetic, function, features, digits) if uniform is None else uniform


def _trapezoid(
    arithmetic: Arithmetic, function: Integrand, features: Sequence[Feature], digits: int, pace: Pace
) -> Array | None:
    """The rule in t, with ξ = centre + scale·sinh t, which is finest at the sharpest features. None if it is dear.

    Its error falls as exp(−c/step), so the rules of twice and four times the step tell how large it is.
    """
    end = reach(digits)
    near = [(at, width) for at, width in features if abs(at) < end]
    width = min([1, *(width for _, width in near)])
    sharp = [at for at, other in near if other < min(1, 2 * width)] or [0.0]
    centre, scale = (max(sharp) + min(sharp)) / 2, max(3 * width, max(sharp) - min(sharp))
    spacing = pace.digits * width / ((digits + 2) * scale)
    first, last = (
        4 * side * math.ceil(math.asinh((end - side * centre) / scale) / (4 * spacing)) for side in (-1, 1)
    )
    if last - first > _NODES_PER_DIGIT * digits:
        pace.digits = min(1.05 * pace.digits, Pace.digits)  # so that it is tried again some time
        return None
    step, middle, radius = arithmetic.array([spacing, centre, scale / 2])

    def weighted(places: Array) -> Array:
        rising = arithmetic.each("exp", places * step)
        falling = 1 / rising
        table = arithmetic.tabulate(function, (rising - falling) * radius + middle)
        return table * ((rising + falling) * radius)[:, None]

    table = weighted(np.arange(first, last + 1))
    sizes = arithmetic.magnitudes(table[[*range(0, last - first, 8), -1]])
    size = sizes.max(axis=0)
    if not (np.all(sizes < math.inf) and np.all(sizes[[0, -1]] <= size - digits)):
        return None
    sums = [table[::4].sum(axis=0) * (4 * step)]
    sums.append(sums[-1] / 2 + table[2::4].sum(axis=0) * (2 * step))
    between = table[1::2]
    while True:
        sums.append(sums[-1] / 2 + between.sum(axis=0) * step)
        coarse, fine = arithmetic.magnitudes(np.array([sums[-3] - sums[-2], sums[-2] - sums[-1]]))
        if not np.all(fine < math.inf):
            return None
        error = fine + np.fmin(np.fmax(fine - size, 2 * (fine - coarse)), 0)
        reached = float(np.min(size - error, initial=3 * digits, where=fine > -math.inf))
        pace.digits = min(max(0.9 * reached * spacing * scale / width, 0.5), Pace.digits)
        if reached >= digits:
            return sums[-1]
        first, last, step, spacing = 2 * first, 2 * last, step / 2, spacing / 2
        if last - first > _NODES_PER_DIGIT * digits or 2 * reached < digits:
            return None
        between = weighted(np.arange(first + 1, last, 2))


def _adaptive(arithmetic: Arithmetic, function: Integrand, features: Sequence[Feature], digits: int) -> Array:
    nodes, weights = legendre_rule(arithmetic, digits)
    half = math.ceil(reach(digits)) / 8
    pending = around(features, [((2 * k + 1) * half, half) for k in range(-4, 4)])
    kept: list[Array] = []
    scale = np.array(-math.inf)
    ends = [-8 * half, 8 * half]
    while pending:
        if len(kept) + len(pending) > _MOST_PANELS:
            raise Unresolved("rounding noise keeps the quadrature from converging")
        centres, halves = arithmetic.array(pending).T
        sums = arithmetic.weighted_sums(function, centres[:, None] + halves[:, None] * nodes, weights)
        sums = sums * halves[:, None, None]
        sizes = arithmetic.magnitudes(sums)
        if not np.all(sizes < math.inf):
            raise Unresolved("an integrand is not finite")
        scale = np.maximum(scale, sizes.max(axis=(0, 1)))
        rough = (errors(sizes) > scale - digits).any(axis=1)
        kept += list(sums[~rough, 0])
        pending = [
            half for panel, split in zip(pending, rough, strict=True) if split for half in halves_of(*panel)
        ]
        if not pending:
            # An integrand can grow fast enough to outlive its Gaussian weight.
            alive = (
                arithmetic.magnitudes(arithmetic.tabulate(function, arithmetic.array(ends))) > scale - digits
            ).any(axis=1)
            pending = around(
                features, [(end + math.copysign(half, end), half) for end in np.compress(alive, ends)]
            )
            ends = [end + math.copysign(2 * half, end) * go for end, go in zip(ends, alive, strict=True)]
    return np.sum(kept, axis=0)
