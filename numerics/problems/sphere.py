"""Where the ground state and the capacity of the sphere lie, at RS and 1RSB, for independent data."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache, partial
from itertools import chain

import numpy as np

from derivations.formulation import Quantity, formulate
from derivations.model import RS, Ansatz
from numerics.engine import refine, survey
from numerics.engine.arithmetic import Mpf, Unresolved, context, to_mpf
from numerics.engine.continuation import towards, track
from numerics.engine.problem import Located, Problem, levels_beyond, locate
from numerics.engine.refine import Solution
from numerics.engine.system import Parameters
from numerics.errors import NoSolution
from numerics.problems import charts, hints
from numerics.problems.task import Setup, beyond

Candidates = Iterator[tuple[Problem, Located]]

# The logarithms of Ω(1 − q₀) and of q₀/(1 − q₀) that are surveyed.
_RATIOS, _ODDS = np.arange(-3, 9, 1.5), np.arange(-6, 9, 1.5)
_NEAR_CENTRE = Fraction(1, 10**12)
_REMEMBERED = 8


def problem_of(setup: Setup, quantity: Quantity, ansatz: Ansatz) -> Problem:
    """The capacity is a minimum, and the others are maxima."""
    chart = charts.SPHERE[quantity, ansatz]
    return setup.problem(ansatz, quantity, chart, 0 if quantity == "capacity" else chart.size)


@lru_cache(maxsize=64)
def symmetric_capacity(setup: Setup, digits: int = 15) -> Solution:
    """Gardner's, or 0 if the cost has no least value."""
    if setup.model.loss.least is None:
        return Solution(context(40).zero)
    functional = formulate(setup.model, RS, "capacity")
    return refine.closed_form(functional, setup.constraints.given(), digits + 10, setup.engine)


def one_step_capacity(setup: Setup, digits: int, shallow: bool) -> Solution:
    """Where RS is unstable. A `shallow` minimum may be lost in machine numbers."""
    target = setup.given()
    if setup.has_known_seeds:
        problem, (seed, origin, _) = problem_of(setup, "capacity", Ansatz(1)), hints.SPHERICAL_CAPACITY
        located = track(problem, towards(origin, target, {"kappa": 0}), locate(problem, origin, [seed]))
        return refine.refine(problem, target, located, digits)
    for levels in (1, 3) if shallow else (1,):
        if best := surveyed_capacity(setup, digits, levels):
            return best
    raise NoSolution("RS is unstable at the capacity, but no 1RSB minimum was found")


def surveyed_capacity(setup: Setup, digits: int, levels: int) -> Solution | None:
    """The least 1RSB minimum below RS, if a survey finds one."""
    found = _surveyed(setup, "capacity", setup.given(), [], levels)
    return _best(
        setup, "capacity", setup.given(), found, lambda n: symmetric_capacity(setup, n).value, digits
    )


def _surveyed(
    setup: Setup, quantity: Quantity, parameters: Parameters, first: list[float], levels: int
) -> Candidates:
    """The 1RSB extrema near the best points of a grid, on which the `first` coordinates are held."""
    # A convolution is slow where its kernel is narrow.
    axes = (_RATIOS[1:6:2], _ODDS[2:7:2]) if first and setup.model.loss.is_smooth else (_RATIOS, _ODDS)
    for centred in setup.centrings:
        problem, grid = problem_of(setup, quantity, Ansatz(1, centred)), [[c] for c in first]
        yield from (
            (problem, at) for at in survey.extrema(problem, parameters, [*grid, *axes[: 2 - centred]], levels)
        )


def _best(
    setup: Setup,
    quantity: Quantity,
    parameters: Parameters,
    found: Candidates,
    rival: Callable[[int], Mpf],
    digits: int,
) -> Solution | None:
    """The 1RSB extremum of a survey that improves most on RS, if any does."""
    free, solutions = problem_of(setup, quantity, Ansatz(1)), []
    for problem, at in list(found):
        with suppress(NoSolution, Unresolved):
            # In machine precision a point on the way to RS can pass for an extremum.
            value = problem.evaluate(problem.point(at), parameters, range(at.level + 3)[1:]).value
            if free.sense * (value - rival(10)) > 0:
                solutions.append(
                    beyond(partial(refine.refine, problem, parameters, at), rival, digits, sense=free.sense)
                )
    best = max(filter(None, solutions), key=lambda solution: free.sense * solution.value, default=None)
    if best is None or "q0" in best.point:
        return best
    # q₀ = 0 is always stationary. It is the extremum only if the functional worsens as q₀ leaves it.
    beside = refine.evaluate(free.system, [*best.point.values(), _NEAR_CENTRE], parameters, 3, setup.engine)
    if free.sense * beside.gradient[-1] > 0:
        raise NoSolution(
            "the 1RSB solution at q0 = 0 is unstable, but by too little to find the one beside it"
        )
    return replace(best, point={**best.point, "q0": 0})


def _anchor(capacity: Mpf) -> Mpf:
    """An α at which a maximum is easy to see."""
    return 4 * (capacity or capacity + 1)


@lru_cache(maxsize=8)
def _trail(setup: Setup, steps: int, capacity: Mpf) -> tuple[Problem, dict[Mpf, Located]]:
    """Places to start from, by α: the anchor, then the latest points found. They never decide a digit."""
    problem, anchor = problem_of(setup, "energy", RS), setup.given(alpha=_anchor(capacity))
    start = locate(problem, anchor, [(0,)], 100)
    if steps:
        problem = problem_of(setup, "energy", Ansatz(1))
        start = locate(problem, anchor, hints.one_step_seeds(start.coordinates[0]))
    return problem, {anchor["alpha"]: start}


def _followed(setup: Setup, steps: int, alpha: Fraction | Mpf, capacity: Mpf) -> tuple[Problem, Located]:
    """The maximum that continues the anchor's, in log(α − capacity). With a step, the setup must have known seeds."""
    (problem, trail), near = _trail(setup, steps, capacity), to_mpf(min(alpha, hints.FAR), 60)
    origin, start = min(
        trail.items(), key=lambda known: abs(math.log((known[0] - capacity) / (near - capacity)))
    )
    path = towards(
        setup.given(alpha=origin), {"alpha": min(alpha, Fraction(hints.FAR), key=float)}, {"alpha": capacity}
    )
    at = track(problem, path, start)
    if (not at.level or alpha > hints.FAR) and near > 1.02 * capacity:
        trail[near] = at
        if len(trail) > _REMEMBERED:
            del trail[list(trail)[1]]  # the oldest but the anchor
    if alpha > hints.FAR:
        # The energy is of order α, and the part that depends on the order parameters of order √α.
        guess, levels = hints.rescaled(at.coordinates, alpha), levels_beyond(math.log10(alpha) / 2)
        at = locate(problem, setup.given(alpha=alpha), [guess], 20, levels)
    return problem, at


def locate_symmetric(setup: Setup, alpha: Fraction | Mpf) -> tuple[Problem, Located]:
    """Above the RS capacity. The energy is concave in 1/χ, so its maximum is unique."""
    return _followed(setup, 0, alpha, symmetric_capacity(setup).value)


def symmetric(setup: Setup, alpha: Fraction, capacity: Solution, digits: int) -> Solution:
    problem, at = _followed(setup, 0, alpha, capacity.value)
    return refine.refine(problem, setup.given(alpha=alpha), at, digits)


def maxima(setup: Setup, alpha: Fraction | Mpf, levels: int = 1) -> Candidates:
    """Of 1RSB, by a survey above the RS capacity. The stiff coordinate is held at that of RS."""
    total = locate_symmetric(setup, alpha)[1].coordinates[0]
    return _surveyed(setup, "energy", setup.given(alpha=alpha), [total], levels)


def _from_known_seeds(setup: Setup, alpha: Fraction, capacity: Mpf, digits: int) -> Solution:
    (problem, at), target = _followed(setup, 1, alpha, capacity), setup.given(alpha=alpha)
    found, excess = [at], float(to_mpf(alpha, 30) / capacity - 1)
    for seed in hints.rival_seeds(at.coordinates[0], excess, float(setup.margin)):
        rival = locate(problem, target, [seed])
        found += [] if any(map(rival.coincides, found)) else [rival]
    return max(
        (refine.refine(problem, target, at, digits) for at in found), key=lambda solution: solution.value
    )


def one_step(
    setup: Setup, alpha: Fraction, capacity: Solution, rival: Callable[[int], Mpf], needed: bool, digits: int
) -> Solution | None:
    """The highest 1RSB maximum above `rival`, the RS energy. `capacity` is the 1RSB one if it is near, or else that of RS.

    If a maximum is `needed`, as where RS is unstable, the search goes on: from a larger α, and with more digits.
    """
    if setup.has_known_seeds:
        # At large α the two energies differ by a share of order α^(−1/3).
        first = max(10, 6 + math.ceil(math.log10(alpha) / 3))
        return beyond(partial(_from_known_seeds, setup, alpha, capacity.value), rival, digits, first)
    target, gardner = setup.given(alpha=alpha), symmetric_capacity(setup).value
    clear = to_mpf(alpha, 30) > 1.001 * gardner

    def from_the_capacity() -> Candidates:
        if capacity.point:
            omega, overlap = map(float, capacity.point.values())
            seed = [
                *locate_symmetric(setup, _anchor(gardner))[1].coordinates,
                math.log(omega * (1 - overlap)),
            ]
            seed += [math.log(overlap / (1 - overlap))] if overlap else []
            if at := survey.climb(
                problem := problem_of(setup, "energy", Ansatz(1, not overlap)), target, seed, 2
            ):
                yield problem, at

    def from_above() -> Candidates:
        origin = max(_anchor(gardner), 2 * to_mpf(alpha, 30))
        for problem, at in maxima(setup, origin):
            if to_mpf(alpha, 30) > 1.0009 * capacity.value:
                with suppress(NoSolution):
                    path = towards(setup.given(alpha=origin), {"alpha": alpha}, {"alpha": capacity.value})
                    yield problem, track(problem, path, at)
            elif near := survey.climb(
                problem, target, at.coordinates, 1
            ):  # it is not known where the branch ends
                yield problem, near

    searches: list[Candidates] = [chain(from_the_capacity(), maxima(setup, alpha) if clear else from_above())]
    searches += [from_above(), maxima(setup, alpha, 2)] if needed and clear else []
    return next(
        filter(None, (_best(setup, "energy", target, found, rival, digits) for found in searches)), None
    )
