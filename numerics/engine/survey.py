"""Look for saddle points with no seed: evaluate on a coarse grid, and start Newton's method from the best places."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from itertools import product

import numpy as np

from numerics.engine.arithmetic import Array, Unresolved
from numerics.engine.newton import Diverged, newton
from numerics.engine.problem import Located, Problem
from numerics.engine.system import Parameters

Floats = Sequence[float] | Array
Sample = tuple[float, float]  # (value, place)

_STARTS, _MOST_STEPS = 3, 60


def extrema(
    problem: Problem, parameters: Parameters, axes: Sequence[Floats], levels: int = 1, first: int = 0
) -> list[Located]:
    """The maxima, or minima, that lie near the best points of the grid. There may be none.

    No search starts before point number `first` of an axis.
    """
    scores = np.full([len(axis) for axis in axes], -math.inf)
    places = dict(zip(np.ndindex(scores.shape), map(np.array, product(*axes)), strict=True))
    for index, place in places.items():
        with suppress(Unresolved):
            point = list(problem.chart.expand(place, problem.precision(0), parameters)[0])
            scores[index] = problem.sense * problem.evaluate(point, parameters, range(levels)).value

    def stands_out(index: tuple[int, ...]) -> bool:
        around = tuple(slice(max(k - 1, 0), k + 2) for k in index)
        return bool(min(index) >= first and -math.inf < scores[index] >= scores[around].max())

    found: list[Located] = []
    for index in sorted(filter(stands_out, places), key=scores.__getitem__, reverse=True)[:_STARTS]:
        at = climb(problem, parameters, places[index], levels)
        if at and not any(map(at.coincides, found)):
            found.append(at)
    return found


def climb(problem: Problem, parameters: Parameters, seed: Floats, levels: int) -> Located | None:
    """As `locate`, but it takes more digits only against noise, and gives None where it finds nothing."""
    for level in range(levels):
        try:
            expand, policy = (
                partial(problem.expand, parameters, level),
                problem.policy(parameters, _MOST_STEPS),
            )
            return Located(newton(expand, np.array(seed, dtype=float), policy).coordinates, level)
        except Unresolved:
            continue
        except Diverged:
            break
    return None


def dips(
    function: Callable[[float], float], grid: Floats, reach: float, walled: bool = False
) -> list[Sample]:
    """The local minima of a function, lowest first, to about a three-hundredth of the grid's step.

    The grid grows at an end that is lowest, up to ±`reach`. The function is infinite where it is unknown.
    If it is `walled`, so that it must rise again at either end, the grid grows wherever it still falls.
    """
    step, known = grid[1] - grid[0], {place: function(place) for place in grid}
    while abs(best := min(known, key=known.__getitem__)) < reach and best in (min(known), max(known)):
        if known[best] == math.inf:
            return []
        beyond = best + (step if best == max(known) else -step)
        known[beyond] = function(beyond)
    for side in (-1, 1) if walled else ():
        *_, inner, end = sorted(known)[::side]
        while abs(end) < reach and known[end] < known[inner]:
            inner, end = end, end + side * step
            known[end] = function(end)
    rows = [(known[place], place) for place in sorted(known)]
    found = [min(rows)] if min(rows) in (rows[0], rows[-1]) else []
    for left, middle, right in zip(rows, rows[1:], rows[2:], strict=False):
        if middle < min(left, right) and middle[0] < math.inf:
            found.append(_narrowed(function, left, middle, right, step / 300))
    return sorted(found)


def _narrowed(
    function: Callable[[float], float], left: Sample, middle: Sample, right: Sample, enough: float
) -> Sample:
    """Parabolas through three points of which the middle one is lowest."""
    for _ in range(8):
        (low, a), (value, b), (high, c) = left, middle, right
        if math.inf in (low, high):
            place = (b + (a if low == math.inf else c)) / 2
        elif bend := (b - a) * (high - value) + (c - b) * (low - value):
            place = b + ((c - b) ** 2 * (low - value) - (b - a) ** 2 * (high - value)) / (2 * bend)
        else:
            break
        if abs(place - b) < enough:
            break
        new = function(place), place
        if new[0] < value:
            left, middle, right = (left, new, middle) if place < b else (middle, new, right)
        else:
            left, right = (new, right) if place < b else (left, new)
    return middle
