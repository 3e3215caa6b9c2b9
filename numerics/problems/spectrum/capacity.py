"""The capacity with a spectrum."""

from __future__ import annotations

import math
from dataclasses import replace
from fractions import Fraction

from derivations.losses import STEP
from derivations.model import Ansatz
from numerics.engine import refine
from numerics.engine.arithmetic import to_mpf
from numerics.engine.continuation import branches, towards, track
from numerics.engine.problem import Located, locate
from numerics.engine.refine import Solution
from numerics.engine.system import Parameters
from numerics.errors import InputError, NoSolution, RefusedPoint
from numerics.problems import hints
from numerics.problems.spectrum import large_margin, paths, states
from numerics.problems.spectrum.paths import State, spectrum_of
from numerics.problems.task import Setup

_OVERLAP = 0.4  # in log |κ|: how far from its fold a minimum may lose to the other


def _has_route(setup: Setup) -> bool:
    """Whether a path in the margin leads to its capacity from a known seed."""
    return (
        replace(setup, model=replace(setup.model.constraints, margin=0)).has_known_seeds
        and setup.model.constraints.loss == STEP
    )


def _start(setup: Setup, steps: int) -> State:
    return paths.from_known_seed(replace(setup, model=replace(setup.model, margin=0)), "capacity", steps)


def _up_to(most: float, setup: Setup, steps: int) -> State | None:
    """None if the capacity exceeds `most`. It only grows as the margin falls, so the search can stop there."""
    (problem, origin, start), kappa = _start(setup, steps), setup.margin

    def is_beyond(_: Parameters, at: Located) -> bool:
        return bool(math.exp(at.coordinates[0]) + (not setup.is_discrete) > most)

    # 1RSB merges with RS at κ = 0. For the others, the margin matters once it reaches the narrowest fields.
    path = towards(
        origin,
        {"kappa": kappa},
        {"kappa": 0 if steps else -math.copysign(math.sqrt(origin["lowest"]), kappa)},
    )
    at = track(problem, path, start, is_beyond if kappa < origin["kappa"] else None)
    return None if is_beyond(origin, at) else State(problem, path.at(0), at)


def stores(setup: Setup, steps: int, alpha: Fraction) -> bool:
    """Whether α is known to be at most the capacity, without the capacity's digits."""
    if large_margin.is_orthogonal(setup):
        return large_margin.stores(setup, alpha)
    # The RS capacity is the cheaper, and no lower than the 1RSB one.
    return (
        _has_route(setup)
        and setup.margin < 0
        and all(not _up_to(1.01 * float(alpha), setup, k) for k in range(steps + 1))
    )


def _fewest(setup: Setup) -> Fraction:
    """An α below which no branch is followed."""
    return Fraction(0 if setup.is_discrete else 1)


def lower_bound(setup: Setup, alpha: Fraction, cover: Fraction) -> Fraction | None:
    """An α below this one that serves as well as the capacity, if α is known to be above the capacity."""
    if _has_route(setup):
        # A margin lowers Cover's capacity, and 2^d weight vectors cannot fit more than d random labels.
        bound = cover / 2 if setup.is_discrete else cover
        return bound if setup.constraints.margin >= 0 and alpha > 1.1 * bound else None
    if not setup.model.loss.has_room:
        return _fewest(setup)  # at most d equations can be met
    above = (
        alpha > 1.01 * _fewest(setup)
        and states.descended(setup, 0, alpha, _fewest(setup)).parameters["alpha"] == alpha
    )
    return _fewest(setup) if above else None


def _refined(state: State, digits: int) -> Solution:
    found = refine.refine(*state, digits)
    return replace(found, point={name: value for name, value in found.point.items() if name != "alpha"})


def _convex(setup: Setup, digits: int) -> Solution:
    """Of the step cost on the sphere at κ > 0."""
    spectrum, kappa = spectrum_of(setup), setup.margin
    below = large_margin.capacity_below_one(spectrum, digits + 2, setup.engine)
    if abs(below.value / to_mpf(kappa**2, 60) - 1) < 1e-3:
        below = large_margin.capacity_below_one(spectrum, max(digits + 2, 40), setup.engine)
    square = to_mpf(kappa**2, digits + 50)
    if below.value <= square:
        return Solution(below.value / square, {}, {name: q0 * square for name, q0 in below.point.items()})
    unit = below.value.context.sqrt(below.value)  # the margin at which the capacity is 1
    halfway = _start(setup, 0).to_margin(min(kappa, Fraction(float(unit / 2))), math.sqrt(spectrum.ends[0]))
    return _refined(halfway.to("kappa", kappa, unit), digits)


def _where_the_energy_ends(setup: Setup, steps: int, digits: int) -> Solution:
    """With no route: close to the capacity, the ground state has nearly its coordinates."""
    fewest = _fewest(setup)
    if not setup.model.loss.has_room:
        raise InputError("spectrum must be iid for the capacity of a cost that is least at single points")
    _, parameters, at = states.descended(setup, steps, last := fewest + Fraction(1, 100), fewest)
    if parameters["alpha"] == last:
        raise NoSolution(f"the capacity is below {float(last)}, where the ground state is not followed")
    problem, first = (
        paths.problem_of(setup, "capacity", Ansatz(steps)),
        math.log(parameters["alpha"] - float(fewest)),
    )
    seeds = [[first, first + shift, *at.coordinates[1:]] for shift in (1, 0, 2)]
    return _refined(State(problem, setup.given(), locate(problem, setup.given(), seeds)), digits)


def solve(setup: Setup, steps: int, digits: int) -> Solution:
    """`setup` has the cost of its constraints."""
    if not _has_route(setup):
        return _where_the_energy_ends(setup, steps, digits)
    if setup.margin > 0 and not setup.is_discrete:
        return _convex(setup, digits)
    largest = "1e15" if steps or setup.is_discrete else "1e30"
    if (state := _up_to(float(largest), setup, steps)) is None:
        raise RefusedPoint(f"kappa is too low for this spectrum: the capacity exceeds {largest}")
    problem, target, at = state
    minima = [at]
    if steps and at.coordinates[2] < hints.WEAK_BREAKING:
        # A few eigenvalues far below the rest give two minima. That with the larger q₀ folds as κ falls.
        path = towards(target, {"kappa": setup.margin}, {"kappa": 0})
        minima = branches(problem, path, at, (-_OVERLAP, _OVERLAP) if at.coordinates[3] > 1 else (-_OVERLAP,))
    return min((_refined(State(problem, target, at), digits) for at in minima), key=lambda found: found.value)
