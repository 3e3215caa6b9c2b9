"""Carry a saddle point along a path in the parameters. Each leg is predicted from the last few, and corrected by Newton's method."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np

from numerics.engine.arithmetic import Array, Unresolved, context, to_mpf
from numerics.engine.newton import Contraction, Diverged, Local, Policy, newton
from numerics.engine.problem import Located, Problem, Searchable
from numerics.engine.system import Parameters
from numerics.errors import NoSolution

_Trail = list[tuple[float, Array]]  # positions, and the coordinates there
_Expansion = Callable[[float, int, Array], Local]  # at a position, a level of precision and coordinates

_MOST_LEGS, _MOST_FOLDS = 300, 3
_WIDEST_FOLD, _LONGEST_LEAD = 5.0, 30.0  # in the position, and in the coordinate that leads round it
_NUDGE = 1e-4  # of the position, for a slope along the path
_NOISE = 1e-5  # in the coordinates, beyond which more digits are taken


class Path(NamedTuple):
    """The parameters at each position. A path starts at position `length`, which has either sign, and ends at 0."""

    at: Callable[[float], Parameters]
    length: float


def towards(origin: Parameters, goal: Parameters, singular: Mapping[str, Any] | None = None) -> Path:
    """The straight path on which the parameters in `goal` change.

    Each moves in the logarithm of its distance from its `singular` value, which is 0 unless it is given.
    κ has none unless it is given, and then moves evenly.
    """
    mp, target = context(60), {**origin, **goal}
    poles = {name: 0 for name in goal if name != "kappa"} | dict(singular or {})
    poles, ends = ({name: to_mpf(value, 60) for name, value in each.items()} for each in (poles, goal))
    starts = {name: to_mpf(origin[name], 60) for name in goal}
    gaps = {
        name: mp.ln((starts[name] - poles[name]) / (end - poles[name]))
        if name in poles
        else starts[name] - end
        for name, end in ends.items()
    }
    longest = max(gaps.values(), key=abs)

    def at(position: float) -> Parameters:
        moved = dict(target)
        for name, gap in gaps.items() if position else ():
            shift = position * (gap / longest if longest else 1)
            moved[name] = (
                poles[name] + (ends[name] - poles[name]) * mp.exp(shift)
                if name in poles
                else ends[name] + shift
            )
        return moved

    return Path(at, float(longest))


class Stride(NamedTuple):
    """How a path is walked. After Newton's method took n iterations, the leg grows by `growth[n]`, or by the last."""

    first_leg: float
    shortest_leg: float
    memory: int  # the points that a prediction rests on
    growth: tuple[float, ...]


# With a Morse index to hold on to, Newton's method finds its way from afar. With multipliers it must start close.
BOLD = Stride(0.5, 1e-3, 2, (2, 2, 2, 2, 2, 2, 1))
CAUTIOUS = Stride(0.05, 1e-5, 4, (2.5, 2.5, 2.5, 1.7, 1.2, 0.8))
_LEAP = 12  # iterations, beyond which Newton's method has gone to another branch


def _close_by() -> Contraction:
    return Contraction(10 * _NOISE, 0.7)


def _polished(expand: Callable[[int, Array], Local], at: Located, noise: float) -> Located | None:
    """A saddle point that has been found, as this level sees it; or None if rounding moves it by more than `noise`."""
    with suppress(Diverged, Unresolved):
        root = newton(partial(expand, at.level), at.coordinates, Contraction(noise, 100 * _NOISE, 0.2, 0.2))
        return Located(root.coordinates, at.level)
    return None


def _extrapolated(trail: _Trail, position: float) -> Array:
    """The polynomial through the trail."""
    shares = [math.prod((position - b) / (a - b) for b, _ in trail if b != a) for a, _ in trail]
    return np.array(shares) @ np.array([coordinates for _, coordinates in trail])


class _Walk(NamedTuple):
    expand: _Expansion
    corrector: Callable[[float, bool], Policy]  # for a position, and whether the last leg failed
    stride: Stride
    until: Callable[[float, Located], bool]
    least_level: Callable[[Array], int]
    levels: int

    def from_(self, position: float, at: Located) -> tuple[Located, _Trail]:
        """Towards position 0, up to the first point that satisfies `until`, or else as far as the legs get."""
        leg, unresolved, failed, trail = self.stride.first_leg, 0, False, [(position, at.coordinates)]
        for _ in range(_MOST_LEGS):
            if position == 0 or self.until(position, at) or leg < self.stride.shortest_leg:
                break
            goal = 0.0 if abs(position) <= 1.2 * leg else position - math.copysign(leg, position)
            guess = _extrapolated(trail[-self.stride.memory :], goal)
            level, leg = max(at.level, self.least_level(guess)), abs(goal - position)
            try:
                root = newton(partial(self.expand, goal, level), guess, self.corrector(goal, failed))
            except (Diverged, Unresolved) as error:
                unresolved, failed = unresolved + isinstance(error, Unresolved), True
                if polished := _polished(partial(self.expand, position), at, _NOISE):
                    at, trail[-1] = polished, (position, polished.coordinates)
                if noisy := (unresolved > 1 or not polished) and at.level + 1 < self.levels:
                    at, unresolved = Located(at.coordinates, at.level + 1), 0
                leg /= 1.5 if noisy else 2.5
                continue
            at, position, failed = Located(root.coordinates, level), goal, False
            leg *= self.stride.growth[min(root.effort, len(self.stride.growth) - 1)]
            trail = [*trail * (root.effort <= _LEAP), (position, at.coordinates)]
            if level > self.least_level(at.coordinates) and root.effort > 1:
                cheaper = Located(at.coordinates, level - 1)
                at = cheaper if _polished(partial(self.expand, position), cheaper, _NOISE / 10) else at
        return at, trail

    def has_folded(self, at: Located, trail: _Trail) -> bool:
        """Whether a fold can be what cut a walk short. On the last level it is noise."""
        return len(trail) > 1 and trail[-1][0] != 0 and at.level + 1 < self.levels

    def round_the_fold(self, trail: _Trail, level: int) -> tuple[float, Located] | None:
        """A position beyond the end of the trail, and the saddle point there, if the branch turns back and then on again.

        The position becomes one more coordinate. The one that moved most leads, until it turns back in its turn.
        """
        fold, points = trail[-1][0], [np.append(coordinates, position) for position, coordinates in trail]

        def expand(lead: int, end: float, left: float, level: int, coordinates: Array) -> Local:
            # Both steps take one Hessian, which may be nearly singular.
            here, beside = (
                self.expand(coordinates[-1] + nudge, level, coordinates[:-1]) for nudge in (0, _NUDGE)
            )
            step, rate = np.append(here.step, 0), np.append((here.step_from(beside) - here.step) / _NUDGE, 1)
            if not rate[lead]:
                raise Diverged
            return Local(
                coordinates, step + rate * (end + left - coordinates[lead] - step[lead]) / rate[lead]
            )

        def ahead(at: Located) -> float:
            return float(fold - at.coordinates[-1]) * math.copysign(1, fold)

        def is_over(_: float, at: Located) -> bool:
            return not -_WIDEST_FOLD < ahead(at) < 10 * _NUDGE

        at = Located(points[-1], level)
        for _ in range(_MOST_FOLDS):
            last = points[-1]
            lead = int(np.abs(last - points[-4:][0]).argmax())
            # The last legs may have slipped to the far side of the fold, so an earlier one shows the way.
            before = next((point for point in points[::-1] if abs(point[lead] - last[lead]) > 0.3), points[0])
            span = math.copysign(_LONGEST_LEAD, before[lead] - last[lead])
            at, trail = self._replace(expand=partial(expand, lead, last[lead] - span), until=is_over).from_(
                span, at
            )
            if is_over(0, at) or not self.has_folded(at, trail):
                break
            points = [point for _, point in trail]
        return (
            (at.coordinates[-1], Located(at.coordinates[:-1], at.level)) if ahead(at) >= 10 * _NUDGE else None
        )


def track(
    problem: Searchable,
    path: Path,
    start: Located,
    until: Callable[[Parameters, Located], bool] | None = None,
    least_level: Callable[[Array], int] = lambda _: 0,
    stride: Stride | None = None,
) -> Located:
    """From the saddle point at the start of the path to that at its end, or to the first that satisfies `until`.

    Where two branches overlap, it keeps to the one that it is on for as long as that lasts. Where that ends, an extremum
    climbs on to the next, and a saddle point with multipliers is followed round the fold.
    Noise is noticed, but the error of the quadrature can be smooth. Where it matters, `least_level` must say so.
    """
    parameters, cautious, position = lru_cache(maxsize=2)(path.at), problem.has_multipliers, path.length
    walk = _Walk(
        lambda position, level, coordinates: problem.expand(parameters(position), level, coordinates),
        lambda goal, failed: (
            _close_by() if cautious else problem.policy(parameters(goal), 40 if failed else _LEAP)
        ),
        stride or (CAUTIOUS if cautious else BOLD),
        lambda position, at: bool(until and until(parameters(position), at)),
        least_level,
        problem.levels,
    )
    for _ in range(_MOST_FOLDS):
        at, trail = walk.from_(position, start)
        if trail[-1][0] == 0 or walk.until(trail[-1][0], at):
            return at
        if not (beyond := cautious and walk.has_folded(at, trail) and walk.round_the_fold(trail, at.level)):
            break
        position, start = beyond
    reached = path.at(trail[-1][0])
    place = ", ".join(
        f"{name} {float(reached[name]):.4g}" for name in ("alpha", "beta", "kappa") if name in reached
    )
    raise NoSolution(f"the solution, followed from easier parameters, was lost at {place or 'the start'}")


def travel(problem: Problem, start: Located, origin: Parameters, *stops: Parameters) -> Located:
    """Track it from stop to stop. Each names the parameters that change."""
    for stop in stops:
        start, origin = track(problem, towards(origin, stop), start), {**origin, **stop}
    return start


def branches(problem: Problem, path: Path, at: Located, reaches: Sequence[float]) -> list[Located]:
    """The saddle point `at`, of the path's end, and any other that is met on returning from a trip to each of these positions.

    A trip ends on another branch if this one folds on the way.
    """
    found = [at]
    for reach in reaches:
        there = track(problem, Path(lambda left, end=reach: path.at(end + left), -reach), at)  # type: ignore[misc]
        back = track(problem, Path(path.at, reach), there)
        found += [] if any(map(back.coincides, found)) else [back]
    return found
