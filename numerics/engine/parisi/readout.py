"""What two optima on different discretisations confirm of the order parameters, and whether one is marginally stable."""

from __future__ import annotations

import math
from contextlib import suppress
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from numerics.engine.arithmetic import Array, Unresolved
from numerics.engine.parisi.mesh import DISTORTED
from numerics.engine.parisi.optimum import Point, point_at
from numerics.engine.parisi.profile import Profile
from numerics.io.rounding import digits_above

_MOST_DIGITS, _MOST_POLISHING = 5, 5
_MARGINAL = 0.01  # in the replicon, which is of order 1 or infinite where an ansatz is unstable
# The values of 1 − q at which y is given, as far as they lie within a factor `_RANGE` of the largest.
_TAILS = [Fraction(k, 20) for k in range(19, 1, -1)]
_TAILS += [Fraction(k, 10**power) for power in range(2, 16) for k in (7, 5, 3, 2, 1)]
_RANGE = 1e-5


class Confirmed(NamedTuple):
    """Order parameters by name, and the digits of each."""

    point: dict[str, Any]
    known: dict[str, Any]
    has_y: bool = False  # to the digits asked for, at the least overlap and well beyond the last jump


def _digits(value: float, error: float) -> int:
    return min(_MOST_DIGITS, digits_above(value, error)) if value > 0 else 0


def _digits_of_overlap(tail: float, other: float) -> int:
    """Each leading nine is one more."""
    sure = _digits(tail, abs(tail - other))
    return sure and sure - math.floor(math.log10(tail)) + math.floor(math.log10(1 - tail))


def _limit_of_chi(profile: Profile) -> float:
    """The constant end distorts χ. Beyond that stretch, φ is a series in √(1 − q)."""
    places = np.linspace(profile.depth + DISTORTED, min(profile.depth + 7, profile.joints[0]), 30)
    roots = np.exp((places - places[-1]) / 2)
    return np.polynomial.polynomial.polyfit(roots, profile.chi + profile.integral(places), 4)[0]


def _rows(profile: Profile, tails: list[Fraction]) -> Array:
    """1 − q and y, just above each joint and then at these tails."""
    places = np.log(np.array(tails, float))
    heights = [piece.coefficients[-1] for piece in profile.pieces]
    return np.array([np.r_[np.exp(profile.joints), np.exp(places)], np.r_[heights, profile(places)]])


def order_parameters(coarse: Profile, fine: Profile, digits: int) -> Confirmed:
    """χ, the least overlap, and y at each jump and at round overlaps. A round one is left out if y has fewer than `digits` digits."""
    tail, other = (math.exp(profile.joints[-1]) for profile in (fine, coarse))
    # What the series misses falls slowly with the depth.
    chi, doubt = _limit_of_chi(fine), max(1, 3 / (coarse.depth - fine.depth))
    point: dict[str, Any] = {"chi": chi, "q0": 1 - tail}
    known: dict[str, Any] = {
        "chi": _digits(chi, doubt * abs(chi - _limit_of_chi(coarse))),
        "q0": _digits_of_overlap(tail, other),
    }
    names = [name for name in point if known[name] > 1]
    point, known = ({name: each[name] for name in names} for each in (point, known))
    if len(coarse.pieces) != len(fine.pieces):
        return Confirmed(point, known)
    least = max(_RANGE * tail, math.exp(coarse.depth + DISTORTED))
    tails, rows = [t for t in _TAILS if least < t < min(tail, other)], []
    (places, heights), rough = _rows(fine, tails), _rows(coarse, tails)
    order = np.argsort(-places)
    # Two errors can cancel at one place, but hardly at its neighbours too.
    errors = np.pad(np.abs(rough[1] / heights - 1)[order], 1)
    errors = np.maximum(errors[1:-1], np.maximum(errors[:-2], errors[2:]) / 3)
    for row, error in zip(order, errors, strict=True):
        if (exact := row - len(fine.pieces)) >= 0:
            overlap, figures = 1 - tails[exact], len(f"{float(1 - tails[exact]):.15f}".strip("0."))
        else:
            overlap = 1 - places[row]
            figures = _digits_of_overlap(places[row], rough[0, row])
        sure = _digits(heights[row], error * heights[row])
        if sure >= digits if exact >= 0 else min(sure, figures) > 1:
            rows.append((overlap, heights[row], figures, sure))
    if not rows:
        return Confirmed(point, known)
    point["q"], point["y"], known["q"], known["y"] = map(list, zip(*rows, strict=True))
    starts = point["q"][0] == 1 - places.max() and known["y"][0] >= digits
    return Confirmed(point, known, starts and sum(q > 1 - places[0] for q in point["q"]) > 4)


def replicons(top: Point) -> Array:
    """At each time but the first."""
    return top.pull / top.flow.equation.volume(top.flow.phi[1:])[1]


def is_marginal(top: Point) -> bool:
    """Whether the replicon vanishes wherever y rises, and no further step would gain where it is flat."""
    flow = top.flow
    tails, values, places = flow.tails[1:], replicons(top), flow.places[1:]
    for piece, lower, upper in zip(top.profile.pieces, [0, *flow.joints], flow.joints, strict=False):
        inside = np.arange(lower, upper)
        if piece.degree:
            if np.abs(values[inside] * (places[inside] > top.profile.depth + DISTORTED)).max() > _MARGINAL:
                return False
            continue
        # The loss from a step is the second integral of the pull, from the end at which it vanishes.
        spans, pull = np.diff(flow.tails)[inside], top.pull[inside]
        losses = np.array([((t - tails[inside]).clip(0) * spans) @ pull for t in tails[inside]])
        if losses.min() < -0.2 * losses.max():
            return False
    return True


def ends_marginal(top: Point) -> bool:
    """A climb ends when the value is reached. Where that hardly depends on y, the replicon needs a few more steps."""
    with suppress(Unresolved):
        for _ in range(_MOST_POLISHING):
            if is_marginal(top):
                return True
            top = point_at(top.objective, top.moved(1), top.flow.grid, top.flow)
    return False
