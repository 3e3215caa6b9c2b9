"""The ground state with at most one step, or frozen: the least cost up to the capacity, and a saddle point beyond."""

from __future__ import annotations

import warnings
from contextlib import suppress
from fractions import Fraction
from functools import cache

from derivations.errors import NotDerivable
from derivations.replica.zero_temperature import at_least_cost
from numerics.engine import refine
from numerics.engine.arithmetic import Mpf
from numerics.engine.refine import Solution
from numerics.errors import InputError, NoSolution, Notice, RefusedPoint, Status
from numerics.io.definitions import NEGATIVE_ENTROPY
from numerics.problems import capacity, discrete, discrete_clusters, replicons, sphere, status
from numerics.problems.spectrum import large_margin
from numerics.problems.spectrum import states as spectral
from numerics.problems.task import Outcome, Setup, Task, status_of

_MARGINAL = 25  # decimal places to which a replicon must vanish, for RS to be marginally stable


def least_cost(setup: Setup, alpha: Fraction, digits: int) -> Solution:
    """Every sample has it."""
    if not setup.model.loss.least:
        return Solution(0, {"rademacher": 1})
    return refine.closed_form(at_least_cost(setup.model.loss), {"alpha": alpha}, digits, setup.engine)


def below_capacity(task: Task) -> Outcome:
    setup, steps = task.setup, int(task.ansatz != "rs" and not task.setup.is_discrete)
    symmetric, stable = status.of_solutions(setup, steps, task.alpha)
    ansatz = "frozen" if setup.is_discrete else "rs" if symmetric or not steps else "1rsb"
    return Outcome(ansatz, least_cost(setup, task.alpha, task.digits), status_of(stable))


def frozen(setup: Setup, alpha: Fraction, digits: int, sliver: str) -> Solution | None:
    """For discrete weights. None up to the capacity."""
    if capacity.is_infinite(setup) or (edge := capacity.capacity_below(setup, 0, alpha, sliver)) is None:
        return None
    if setup.model.loss.is_linear:
        raise NotDerivable("it is linear, so discrete weights never freeze; give a finite beta")
    if setup.spectrum:
        return spectral.symmetric(setup, alpha, edge, digits)
    # A solution with q₀ = 0 at the capacity is easy to find near it, but one followed from further up would end on it.
    return discrete.solve(
        setup, "energy", setup.given(alpha=alpha), digits, None if edge.point.get("q0") == 0 else edge.value
    )


def _discrete(task: Task) -> Outcome:
    setup, alpha = task.setup, task.alpha
    if capacity.is_infinite(setup):
        return Outcome("frozen", least_cost(setup, alpha, task.digits), "stable")
    if task.ansatz == "rs" and capacity.capacity_below(setup, 0, alpha, task.sliver):
        raise InputError(NEGATIVE_ENTROPY)
    if (
        found := frozen(setup, alpha, max(task.digits, 15 if task.ansatz == "2rsb" else 8), task.sliver)
    ) is None:
        return below_capacity(task)
    if task.ansatz == "2rsb":
        found = discrete_clusters.two_step(setup, alpha, found, task.digits) or found
    return Outcome("2rsb" if "x" in found.point else "frozen", found, status.thermal(setup, found.values))


def _symmetric(setup: Setup, alpha: Fraction, digits: int, sliver: str) -> Solution | None:
    """On the sphere. None up to the RS capacity."""
    edge = capacity.capacity_below(setup, 0, alpha, sliver)
    return edge and (spectral if setup.spectrum else sphere).symmetric(setup, alpha, edge, digits)


def _symmetric_status(setup: Setup, alpha: Fraction, found: Solution, sliver: str) -> Status:
    """By the replicon. With a spectrum, only a convex problem is known to be stable: one whose minimum is on the ball."""
    if setup.spectrum and setup.model.loss.is_convex and found.values["Lambda"] > 0:
        return "stable"
    if abs(eigenvalue := replicons.ground_state(setup, found)) < 1e-4:
        precise = _symmetric(setup, alpha, _MARGINAL + 5, sliver) or found
        eigenvalue = replicons.ground_state(setup, precise, _MARGINAL + 2) + 10.0**-_MARGINAL
    return "bound" if eigenvalue < 0 else "undetermined" if setup.spectrum else "stable"


def _spherical(task: Task) -> Outcome:
    setup, alpha, loss = task.setup, task.alpha, task.setup.model.loss
    sliver = task.sliver if task.ansatz == "rs" else spectral.SLIVER if setup.spectrum else Task.sliver

    @cache
    def symmetric() -> Outcome | None:
        found = _symmetric(setup, alpha, max(task.digits, 8), sliver)
        return Outcome("rs", found, _symmetric_status(setup, alpha, found, sliver)) if found else None

    @cache
    def rival(digits: int) -> Mpf:
        with suppress(RefusedPoint):  # just above its own capacity, RS is no rival
            if (found := _symmetric(setup, alpha, digits, sliver)) and not large_margin.is_at_the_edge(found):
                return found.value
        return least_cost(setup, alpha, digits).value

    # A cost whose minimiser jumps at every χ leaves RS no chance.
    state = None if task.ansatz != "rs" and loss.jumps(loss.ranges[0]) else symmetric()
    stable = bool(state and state.status != "bound")
    # Where it is locally stable, RS can still lose to a finite step. A survey of that is slow for a smooth cost.
    doubted = not (loss.is_smooth or (loss.is_convex and (task.ansatz == "rs" or setup.spectrum)))
    if (task.ansatz == "rs" and not (stable and doubted and not setup.spectrum)) or (stable and not doubted):
        return state or below_capacity(task)
    if (
        edge := capacity.capacity_below(setup, int(not stable), alpha, sliver if stable else task.sliver)
    ) is None:
        return below_capacity(task)
    family = spectral if setup.spectrum else sphere
    if found := family.one_step(setup, alpha, edge, rival, not stable, task.digits):
        if state and task.ansatz == "rs":
            return state._replace(status="bound")
        # A positive innermost replicon would leave the outer one to be tested.
        unstable = (
            replicons.jumps(setup, found.point["chi"])
            if setup.spectrum
            else replicons.ground_state(setup, found) < 0
        )
        return Outcome("1rsb", found, "bound" if unstable else "undetermined")
    if state and stable:
        return state
    failure = "no 1RSB maximum could be told from RS, which is unstable"
    if task.ansatz:
        raise NoSolution(failure)
    warnings.warn(f"{failure}; this is RS", Notice, stacklevel=2)
    return symmetric() or Outcome("rs", least_cost(setup, alpha, task.digits), "bound")


def solve(task: Task) -> Outcome:
    if task.setup.is_discrete:
        return _discrete(task)
    if exact := large_margin.orthogonal_rows(task.setup, task.alpha, task.digits):
        return Outcome("1rsb", exact, "stable")
    return _spherical(task)
