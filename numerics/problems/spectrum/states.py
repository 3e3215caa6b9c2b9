"""Where the ground state and the RS state at finite temperature lie."""

from __future__ import annotations

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache, partial

import numpy as np

from derivations.model import RS, Ansatz
from numerics.engine import refine
from numerics.engine.arithmetic import Mpf, context, to_mpf
from numerics.engine.continuation import Path, branches, towards, track
from numerics.engine.problem import Located
from numerics.engine.refine import Solution
from numerics.engine.system import Parameters
from numerics.errors import NoSolution, RefusedPoint
from numerics.problems import hints
from numerics.problems.spectrum import large_margin, paths
from numerics.problems.spectrum.paths import NARROW, State, spectrum_of
from numerics.problems.task import Setup, beyond, with_ends

SLIVER = "1e-3"  # above the RS capacity
_OVERLAP = 1.1  # in log(α − capacity): twice as far from its fold as a maximum was seen to lose
_LEAST = Fraction("1.01")  # α, where the solution ends at 1
_STEEP = 30  # how many times faster than α falls, χ or β* must grow for the solution to be about to end


def _without_margin(setup: Setup) -> Setup:
    return replace(setup, model=replace(setup.model, margin=0))


def _followed(setup: Setup, ansatz: Ansatz, alpha: Fraction, capacity: Mpf) -> State:
    """From orthogonal data: the spectrum spreads, the margin moves, and α comes down to its target."""
    # The capacity falls as κ grows, so this α is well above it for every margin on the way.
    clear = max(Fraction(4), Fraction(float(2 * capacity)))
    if not setup.has_known_seeds:
        return paths.from_independent(setup, "energy", ansatz, clear).to("alpha", alpha, capacity)
    lowest, kappa = spectrum_of(setup).ends[0], setup.margin
    deep = ansatz.steps and kappa < hints.DEEP_MARGIN * math.sqrt(lowest)
    # There, and at κ > 0, the functional has narrow valleys, which the chart straightens. Elsewhere q₀ can get
    # tiny, and the chart's curvature would drown its equation in the errors of the others.
    state = paths.from_known_seed(_without_margin(setup), "energy", ansatz.steps, bool(deep or kappa > 0))
    clear = (
        max(clear, alpha) if deep else clear
    )  # so as to stay on the branch from large α, wherever it exists
    return (
        state.to("alpha", clear).to_margin(kappa, 2 * math.sqrt(lowest / clear)).to("alpha", alpha, capacity)
    )


@lru_cache(maxsize=8)
def descended(setup: Setup, steps: int, alpha: Fraction, bound: Fraction) -> State:
    """With no capacity to steer by but a lower `bound`: down to α, or to where the solution is about to end."""
    state, legs = paths.from_independent(setup, "energy", Ansatz(steps), Fraction(4)), list[State]()

    def is_ending(parameters: Parameters, at: Located) -> bool:
        if not legs or parameters["alpha"] != legs[-1].parameters["alpha"]:
            legs.append(State(state.problem, parameters, at))
        (_, far, before), (_, near, last) = legs[-2:][0], legs[-1]
        fall = math.log(far["alpha"] / near["alpha"])
        return bool(fall > 0 and last.coordinates[0] - before.coordinates[0] > _STEEP * fall)

    path = towards(state.parameters, {"alpha": alpha}, {"alpha": bound})
    try:
        at = track(state.problem, path, state.at, is_ending)
    except NoSolution:
        # Where a sample can jump to the least cost, the solution ends at a finite χ, with no warning.
        if len(legs) < 2 or not setup.model.loss.is_made_of_steps:
            raise
        return legs[-1]
    return legs[-1] if legs and is_ending(*legs[-1][1:]) else State(state.problem, path.at(0), at)


def _located(setup: Setup, ansatz: Ansatz, alpha: Fraction, capacity: Mpf) -> State:
    spectrum = spectrum_of(setup)
    if (
        len(spectrum.values) == 1
        and not setup.is_discrete
        and (large_margin.is_orthogonal(setup) or not setup.has_known_seeds)
    ):
        capacity = max(capacity, context(40).one)
    if capacity == 1 and alpha < _LEAST and not (setup.has_known_seeds or setup.is_discrete):
        raise RefusedPoint(f"alpha must be at least {float(_LEAST)} for this cost with this spectrum")
    follow = partial(_followed, ansatz=ansatz, alpha=alpha, capacity=capacity)
    crosses = setup.has_known_seeds and not setup.is_discrete and setup.margin >= 1 and alpha < 2
    return _by_a_wider(setup, follow) if crosses else follow(setup)


def _by_a_wider(setup: Setup, follow: Callable[[Setup], State]) -> State:
    """A narrow spectrum has a sharp kink at α = 1. A wider one crosses it easily, and has a lower capacity."""
    if not 0 < (spectrum := spectrum_of(setup)).width < NARROW:
        return follow(setup)
    state = follow(replace(setup, spectrum=spectrum.to_the_power(NARROW / spectrum.width)))

    def at(position: float) -> Parameters:
        return {**state.parameters, **with_ends(spectrum.to_the_power(math.exp(position)))}

    return state.along(Path(at, math.log(NARROW / spectrum.width)))


def symmetric(setup: Setup, alpha: Fraction, capacity: Solution, digits: int) -> Solution:
    """RS on the sphere, or frozen, above `capacity`."""
    edge = capacity.value
    if large_margin.is_orthogonal(setup) and to_mpf(alpha, 60) <= (
        edge := large_margin.edge_threshold(setup, alpha)
    ):
        return large_margin.at_the_edge(setup, alpha, digits)
    return refine.refine(*_located(setup, RS, alpha, edge), digits)


def _highest(setup: Setup, alpha: Fraction, capacity: Mpf, digits: int) -> Solution:
    """At κ < 0, just before the branch from large α folds, one with a smaller q₀ is higher."""
    if large_margin.is_orthogonal(setup):
        capacity = context(40).one
        if setup.margin > 1 and alpha < large_margin.CROWDED:
            large_margin.require_room(alpha)
            return large_margin.crowded(
                setup, _followed(setup, Ansatz(1), large_margin.CROWDED, capacity), alpha, digits
            )
    try:
        problem, target, at = _located(setup, Ansatz(1), alpha, capacity)
    except NoSolution:
        if not setup.model.is_even:
            raise
        return _centred(setup, alpha, capacity, digits)
    _, ratio, odds, _, variance, *_ = at.coordinates
    deep = setup.margin < hints.DEEP_MARGIN * math.exp(variance / 2) and odds > -1
    maxima = [at]
    if setup.has_known_seeds and setup.margin < 0 and (ratio < hints.WEAK_BREAKING or deep):
        maxima = branches(problem, towards(target, {"alpha": alpha}, {"alpha": capacity}), at, [-_OVERLAP])
    return max((refine.refine(problem, target, at, digits) for at in maxima), key=lambda found: found.value)


def _centred(setup: Setup, alpha: Fraction, capacity: Mpf, digits: int) -> Solution:
    """With q₀ = 0. That is the maximum only if, with the other variables solved for, the energy curves downwards in q₀."""
    found, free = (
        refine.refine(*_located(setup, Ansatz(1, True), alpha, capacity), digits),
        paths.problem_of(setup, "energy", Ansatz(1)),
    )
    beside = {**found.values, "q0": Fraction(1, 10**10), "g0": Fraction(0)}
    hessian = free.evaluate([beside[name] for name in free.system.names], beside, [2], hessian=True).hessian
    place = free.system.names.index("q0")
    if np.linalg.inv(np.array(hessian, float))[place, place] > 0:
        raise NoSolution("the 1RSB solution at q0 = 0 is unstable, but the one beside it was not found")
    return replace(found, point={**found.point, "q0": 0})


def one_step(
    setup: Setup, alpha: Fraction, capacity: Solution, rival: Callable[[int], Mpf], needed: bool, digits: int
) -> Solution | None:
    """As `sphere.one_step`. Unless it is `needed`, a branch that is lost on the way has merged with RS."""
    with suppress(*(() if needed else (NoSolution,))):
        return beyond(lambda known: _highest(setup, alpha, capacity.value, known), rival, digits)
    return None


def thermal(setup: Setup, parameters: Parameters, digits: int) -> Solution:
    """The RS saddle point at (α, β). It starts from independent data at large α and small β, and follows the spectrum, α and β."""
    alpha, beta = parameters["alpha"], parameters["beta"]

    def follow(setup: Setup) -> State:
        state = paths.from_independent(setup, "free_energy", RS, Fraction(0), min(beta, Fraction(1, 4)))
        return state.to("alpha", alpha).to("beta", beta)

    return refine.refine(*(_by_a_wider(setup, follow) if alpha < 2 else follow(setup)), digits)
