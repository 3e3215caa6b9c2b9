"""The best order-parameter function on one mesh: Newton's method, with y kept rising."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from numerics.engine.arithmetic import Array, Unresolved
from numerics.engine.newton import Expansion, Local, Policy, newton
from numerics.engine.parisi.flow import Equation, Flow, Grid, flow_of
from numerics.engine.parisi.profile import Piece, Profile
from numerics.engine.parisi.quadratic import maximum
from numerics.engine.parisi.terms import field_term, volume_term

_LONGEST_MOVE = 0.4  # of a joint, in log(1 − q)
_OF_THE_WORK = 0.02  # measured: about twice the share in the jamming regime
_MOST_IDLE = 8  # steps in a row that do not halve what is left to gain


@dataclass(frozen=True)
class Objective:
    """What is maximised: the volume term plus `weight` times the field term, or with no weight, that at which the sum vanishes.

    `fixed_chi` holds χ at its value. With `finite_chi`, χ is known to have a positive limit, which is wanted.
    """

    equation: Equation
    weight: float | None
    fixed_chi: bool = False
    finite_chi: bool = False


@dataclass
class Point(Local):
    """Its coordinates are χ, the falls from each coefficient of y to the next, and 1 − q at each joint.

    `gain` is what Newton's step promises. Like every error, it is a share of the `volume` term, and so of `unit` in the value.
    """

    objective: Objective = None  # type: ignore[assignment]
    flow: Flow = None  # type: ignore[assignment]
    weight: float = 0.0
    unit: float = 0.0
    volume: float = 0.0
    noise: float = 0.0
    gain: float = 0.0

    @property
    def profile(self) -> Profile:
        return self.flow.profile

    @cached_property
    def pull(self) -> Array:
        """The derivative in φ(q), at each time but the first. Where y is free it vanishes: that is marginal stability."""
        flow = self.flow
        return flow.equation.volume(flow.phi[1:])[1] + self.weight * flow.mean(flow.equation.growth)

    @cached_property
    def shortfall(self) -> Array:
        """What a free y would gain on this one at those times, per unit of log(1 − q)."""
        flow = self.flow
        stiffness = flow.equation.volume(flow.phi[1:])[2] + self.weight * flow.mean(flow.equation.stiffness)
        return flow.tails[1:] * self.pull**2 / np.abs(2 * stiffness * self.volume)

    @property
    def end_loss(self) -> float:
        """What is lost because y turns constant near q = 1.

        At a negative margin φ can seem to settle on a finite χ, and only further in fall to 0. We postulate that this
        gains at most a measured share of (1 − q) times κ ∂e/∂κ, the work that the margin does.
        """
        flow = self.flow
        work = flow.equation.mean * self.weight * flow.force
        return max(2 * self.shortfall[0], -_OF_THE_WORK * work * flow.tails[0] / self.volume)

    @property
    def loss(self) -> float:
        """All that is estimated to be left, in the rising pieces and beyond the constant end."""
        flow = self.flow
        rising = np.repeat([piece.degree > 0 for piece in self.profile.pieces], np.diff([0, *flow.joints]))
        return self.gain + self.end_loss + (np.diff(flow.places) * rising) @ self.shortfall

    def moved(self, share: float) -> Profile:
        """A piece whose ends move is fitted again on stretched knots, so that y stays as it was in between."""
        old, (chi, *rest) = self.profile, self.coordinates + share * self.step
        count = len(old.coefficients)
        new = old.having(chi, np.cumsum(np.maximum(rest[:count], 0)[::-1])[::-1])
        ends, pieces = np.r_[old.depth, np.log(rest[count:])], []
        for piece, lower, upper in zip(new.pieces, ends, ends[1:], strict=False):
            knots = np.interp(piece.knots, piece.knots[[0, -1]], [lower, upper])
            pieces.append(Piece.fitted(knots, piece.degree, piece))
        return replace(new, pieces=tuple(pieces)).rising()


def point_at(objective: Objective, profile: Profile, grid: Grid, like: Flow | None = None) -> Point:
    solved = flow_of(objective.equation, profile, grid, like)
    volume, field = volume_term(solved), field_term(solved)
    solved.lighten()
    weight = objective.weight or -volume.value / field.value
    value, gradient, hessian, drift = (
        volume.value + weight * field.value,
        volume.gradient + weight * field.gradient,
        volume.hessian + weight * field.hessian,
        volume.drift + weight * field.drift,
    )
    if not objective.weight:
        # Both terms are inverse to the scale of χ and y. The extra curvature holds that scale.
        hessian -= np.outer(volume.gradient, volume.gradient) / abs(volume.value)
    heights, tails = profile.coefficients, np.exp(profile.joints)
    falls, count = heights - np.r_[heights[1:], 0], len(heights)
    jumps = falls[np.cumsum([len(piece.coefficients) for piece in profile.pieces])]
    change = np.diag(np.r_[np.ones(1 + count), jumps])
    change[1 : 1 + count, 1 : 1 + count] = np.triu(np.ones((count, count)))
    slope, curvature = gradient @ change, -change.T @ hessian @ change
    curvature[1 + count :, 1 + count :] -= np.diag(jumps * drift)
    if not np.isfinite(curvature).all():
        raise Unresolved("Parisi's equation left the range of float64")
    # A joint keeps clear of its neighbours and of q = 0. One with no jump has no place of its own.
    widths = np.diff([profile.depth, *profile.joints, np.inf])
    down, up = (np.minimum(part / 3, _LONGEST_MOVE) * (jumps > 0) for part in (widths[:-1], widths[1:]))
    room = profile.chi * (not objective.fixed_chi)
    lower = np.r_[-0.7 * room, -falls[:-1], -0.7 * falls[-1], tails * np.expm1(-down)]
    upper = np.r_[3 * room, 3 * heights, np.minimum(tails * np.expm1(up), (1 - tails) * 0.8)]
    step, gain = maximum(curvature, slope, lower, upper)
    size = abs(volume.value)
    value, size = (value, size) if objective.weight else (weight, -weight)
    coordinates = np.r_[profile.chi, falls, tails]
    return Point(
        coordinates,
        step,
        value,
        True,
        objective,
        solved,
        weight,
        size,
        abs(volume.value),
        1e-15 * (1 + abs(weight * field.value / volume.value)),
        gain / abs(volume.value),
    )


@dataclass
class Ascent(Policy):
    """Steps that raise the value, until what is left to gain is far below the `tolerance`, or below what the mesh loses."""

    tolerance: float
    most_steps: int = 100
    _share: float = 1.0
    _gain: float = np.inf
    _idle: int = 0

    @property
    def is_stuck(self) -> bool:
        return self._share < 0.02 or self._idle > _MOST_IDLE

    def root(self, here: Local) -> Array | None:
        assert isinstance(here, Point)
        # Once the gain no longer falls fast, it is the error of the grid.
        enough = self.tolerance / (100 if here.gain < self._gain / 4 else 1)
        self._idle = 0 if here.gain < self._gain / 2 else self._idle + 1
        self._gain = min(self._gain, here.gain)
        return here.coordinates if self.is_stuck or here.gain < max(enough, here.shortfall[0] / 10) else None

    def advance(self, here: Local, expand: Expansion) -> Local:
        assert isinstance(here, Point)
        try:
            there = expand(here.moved(self._share))  # type: ignore[arg-type]
            assert isinstance(there, Point)
            rise = (there.value - here.value) / here.unit
            if rise > 0 or (rise > -10 * (self.tolerance + here.noise) and there.gain < here.gain):
                self._share = min(1, 2 * self._share)
                return there
        except Unresolved:
            pass
        self._share /= 3
        return here


def climb(objective: Objective, start: Profile, grid: Grid, policy: Ascent) -> Point:
    last: list[Flow] = []

    def expand(profile: Any) -> Point:
        point = point_at(objective, profile, grid, *last)
        last[:] = [point.flow]
        return point

    top = newton(expand, start, policy).last  # type: ignore[arg-type]
    assert isinstance(top, Point)
    return top
