"""Where the RS and frozen solutions of discrete weights lie, for independent data."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np
import sympy as sp

from derivations.formulation import Quantity
from derivations.model import Ansatz, Discrete
from derivations.replica import finite_temperature
from numerics.engine import refine
from numerics.engine.arithmetic import Mpf, Unresolved, to_mpf
from numerics.engine.chart import soft_exp
from numerics.engine.continuation import towards, track, travel
from numerics.engine.newton import Diverged
from numerics.engine.problem import Located, Problem, locate
from numerics.engine.refine import Solution
from numerics.engine.system import Parameters, system
from numerics.errors import NoSolution
from numerics.problems import charts, hints, replicons
from numerics.problems.discrete_survey import Start, Survey
from numerics.problems.task import Setup

_COLDEST = 25  # log β
_HIDDEN = -15  # log q̂₀Q

_Route = tuple[
    list[Start], Parameters, tuple[Parameters, ...]
]  # starts, their parameters, and the stops from there


def problem_of(
    setup: Setup, quantity: Quantity, ansatz: Ansatz, square: sp.Rational | None = None
) -> Problem:
    """`square` is that of nearly all the weights, if they share one."""
    prior = setup.model.prior
    assert isinstance(prior, Discrete)
    # For the step cost, β* grows like a logarithm towards the capacity.
    cold = (
        None if quantity != "energy" else soft_exp if setup.has_known_seeds and not ansatz.steps else sp.exp
    )
    chart = charts.discrete(prior, ansatz, cold, square)
    # One of each pair of conjugates falls, and so do x and β.
    problem = setup.problem(ansatz, quantity, chart, (chart.size + 1 + ansatz.steps) // 2)
    if square:
        return replace(
            problem, system=system(finite_temperature.around_one_size(problem.system.functional, square))
        )
    return problem


def _routes(setup: Setup, quantity: Quantity, target: Parameters, capacity: Mpf | None) -> Iterator[_Route]:
    """A survey is made at the target unless it is close to the capacity, and failing that where it is warmer."""
    if setup.has_known_seeds:
        seed, origin, stops = hints.binary_route(quantity, target)
        yield [Start(list(seed), False)], origin, stops
        return
    origins = [target]
    if capacity is not None and to_mpf(target["alpha"], 30) < 1.3 * capacity:
        origins = [{**target, "alpha": 1.3 * capacity}]
    elif "beta" in target:
        origins += [{**target, "beta": target["beta"] / 10**k} for k in (1, 2, 4)]
    for origin in origins:
        stops = ({"beta": target["beta"]},) if "beta" in target else ()
        yield Survey(setup, quantity, origin).starts(), origin, stops


def solve(
    setup: Setup, quantity: Quantity, target: Parameters, digits: int, capacity: Mpf | None = None
) -> Solution:
    """At RS, or frozen. For a ground state, `capacity` is given if the search is to keep away from it."""
    failure = NoSolution("no saddle point was found")
    for route in _routes(setup, quantity, target, capacity):
        try:
            return _dominant(setup, quantity, route, target, capacity, digits)
        except NoSolution as error:
            failure = error
    raise failure


def _dominant(
    setup: Setup, quantity: Quantity, route: _Route, target: Parameters, capacity: Mpf | None, digits: int
) -> Solution:
    """Each saddle point at the start of the route is followed to the target, and the one with most weight is kept."""
    (starts, origin, stops), solutions = route, []
    for start in starts:
        problem = problem_of(setup, quantity, Ansatz(0, start.centred), start.size)
        try:
            if not start.coordinates:
                solutions.append(refine.closed_form(problem.system.functional, target, digits, setup.engine))
                continue
            at = travel(problem, _located(setup, quantity, problem, start, origin), origin, *stops)
            if capacity is not None:
                path = towards(
                    {**target, **(origin, *stops)[-1]}, {"alpha": target["alpha"]}, {"alpha": capacity}
                )
                at = track(problem, path, at)
            solutions.append(refine.refine(problem, target, at, digits))
        except NoSolution:
            if not solutions:  # a rival that the survey ranked lower may fail, but not the favourite
                raise
    if not solutions:
        raise NoSolution("no saddle point was found")
    best = (max if quantity in ("entropy", "capacity") else min)(
        solutions, key=lambda solution: solution.value
    )
    if "q0" in best.point:
        return best
    norm = {name: best.point[name] for name in ("Q", "Q_hat") if name in best.point}
    best = replace(best, point=norm | {"q0": 0, "q0_hat": 0} | best.point)
    if replicons.thermal(setup, {"alpha": best.value, **best.values}) < 0:
        raise NoSolution("the solution at q0 = 0 is unstable, but the one beside it was not found")
    return best


def _located(setup: Setup, quantity: Quantity, problem: Problem, start: Start, origin: Parameters) -> Located:
    seed = start.coordinates
    if quantity in ("free_energy", "entropy") and not start.centred and seed[-1] < _HIDDEN:
        seed = _with_small_overlap(problem, seed, origin)
    try:
        return locate(problem, origin, [seed], levels=range(3 if start.size else 2))
    except NoSolution:
        if start.size is not None:
            raise NoSolution(
                "nearly all the weights have one size, and the others are too rare to resolve",
                advice="leave the others out" if start.size else "",
            ) from None
        if quantity != "energy" or len(seed) == 1:
            raise
    warm = problem_of(setup, "free_energy", Ansatz(0, start.centred))
    return locate(problem, origin, [_at_zero_entropy(warm, seed, origin)])


def _at_zero_entropy(problem: Problem, seed: list[float], origin: Parameters) -> list[float]:
    """A better seed for a frozen state, from the RS solutions on either side of it.

    At a low temperature the functional hardly changes along the RS branch, so the survey cannot place β on it.
    """
    from scipy.optimize import brentq  # slow to import

    here = {**origin, "beta": math.exp(seed[-1])}
    at = locate(problem, here, [seed[:-1]])

    def entropy(cold: float) -> float:
        nonlocal at, here
        at, here = travel(problem, at, here, {"beta": math.exp(cold)}), {**origin, "beta": math.exp(cold)}
        return float(problem.evaluate(problem.point(at), here, range(3)).observables["entropy"])

    start = seed[-1]
    step = math.copysign(0.5, entropy(start))
    while entropy(start + step) * step > 0:
        if abs(start := start + step) > _COLDEST:
            raise NoSolution("the entropy stays positive as far as the RS solution could be cooled")
    entropy(cold := brentq(entropy, start, start + step, xtol=1e-5))  # which leaves `at` on the branch there
    return [*at.coordinates, cold]


def _with_small_overlap(problem: Problem, seed: list[float], origin: Parameters) -> list[float]:
    """A better seed where q₀ is so small that rounding hides it from the survey.

    The equations of q₀ and q̂₀ are linear there. So one step in them goes all the way, and not one in their logarithms.
    """
    with suppress(Diverged, Unresolved):
        step = problem.expand(origin, 0, np.array(seed)).step
        if step[-2:].min() > -1:
            return list(seed + np.append(step[:-2], np.log1p(step[-2:])))
    return seed
