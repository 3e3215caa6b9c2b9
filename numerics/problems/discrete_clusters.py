"""Where the 1RSB solution of discrete weights lies when it is not frozen: q₁ is below the norm, as at large margins."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from derivations.model import Ansatz, Discrete
from numerics.engine import refine
from numerics.engine.arithmetic import Array, Mpf, Precision, Unresolved
from numerics.engine.continuation import BOLD, towards, track
from numerics.engine.newton import Local, Policy, TrustRegion
from numerics.engine.problem import Located, Problem, locate
from numerics.engine.refine import Solution
from numerics.engine.system import Evaluation, Parameters, System
from numerics.errors import InputError, NoSolution
from numerics.problems import discrete, replicons
from numerics.problems.optimality import best_step
from numerics.problems.task import Setup, beyond

_MOST_DIGITS = 20
_STRIDE = 0.12
_NEARLY_FROZEN = 5e-3  # in the entropy
_COLDEST = 10  # times the β at which RS freezes


class _HeldBlock(System):
    """The equation for x gives way to x = `held`."""

    def __init__(self, free: System) -> None:
        self._free, self.functional, self.names = free, free.functional, free.names

    def evaluate(
        self, point: Sequence[Mpf], parameters: Parameters, precision: Precision, hessian: bool = False
    ) -> Evaluation:
        found, block = self._free.evaluate(point, parameters, precision, hessian), self.names.index("x")
        found.gradient[block] = parameters["held"] - point[block]
        for k, row in enumerate(found.hessian):
            row[block] = found.hessian[block][k] = -int(k == block)
        return found


@dataclass(frozen=True)
class _InBlockSize:
    """The free energy as a function of x alone, with the others solved for: near x = 1 it is too flat to move all at once."""

    free: Problem
    levels = 1
    has_multipliers = False

    def expand(self, parameters: Parameters, level: int, coordinates: Array) -> Local:
        block = self.free.system.names.index("x")
        held = {**parameters, "held": math.exp(logarithm := coordinates[block])}
        try:
            at = locate(
                replace(self.free, system=_HeldBlock(self.free.system)),
                held,
                [coordinates] * bool(logarithm < 0),
            )
        except NoSolution:
            raise Unresolved("there is no saddle point at this block size") from None
        # Newton's step now goes along the curve of solutions, and downhill if the curvature is the wrong way round.
        local = self.free.expand(parameters, at.level, at.coordinates)
        step = local.step if local.proper else -local.step
        # Near x = 1 moves are short, as a step that jumps exists only there.
        share = min(1, -0.9 * logarithm / abs(step[block]))
        return Local(at.coordinates, share * step, local.value, local.proper and share == 1)

    def policy(self, parameters: Parameters, most_steps: int) -> Policy:
        return TrustRegion(1, most_steps, tolerance=2e-3, radius=_STRIDE)


def _located(setup: Setup, problem: Problem, parameters: Parameters) -> Located | None:
    """The solution to a few digits, from the best step at x = 1."""
    state = discrete.solve(setup, "free_energy", parameters, 10).values
    eigenvalue = float(replicons.thermal(setup, state))
    step = best_step(setup, state, eigenvalue)
    if step is None or step.gain < 1e-7:
        replicons.require_distance_from_line(eigenvalue)
    if step is None:
        if eigenvalue < 0:
            raise NoSolution("RS is unstable here, but no step of symmetry breaking was found to gain")
        return None
    if not state["q0"]:
        raise NoSolution(
            "a step gains on the solution with q0 = 0, but there is no search for clusters around it"
        )
    assert isinstance(prior := setup.model.prior, Discrete)
    low, high = float(prior.squares[0]), float(prior.squares[-1])
    norm, field = float(state.get("Q", low)), float(state["q0_hat"])
    own = (
        [math.log((norm - low) / (high - norm)), math.asinh(high * (state["Q_hat"] - field))]
        if "Q" in state
        else []
    )
    outer, inner = float(state["q0"]) / norm, float(step.overlap) / norm
    block = 1 - min(0.3 * float(step.gain) / (inner - outer) ** 3, 0.03)
    seed = outer / (1 - outer), (inner - outer) / (1 - inner), block, field * norm, step.conjugate / field - 1
    return locate(_InBlockSize(problem), parameters, [[*own, *np.log(seed)]], levels=[0])


def _cooled(problem: Problem, at: Located, here: Parameters, beta: Fraction, frozen: Mpf) -> Located | None:
    """None if the free energy drops below the `frozen` one on the way: its entropy is then negative, and it keeps falling."""
    leads: list[float] = []

    def has_dropped(parameters: Parameters, at: Located) -> bool:
        value = problem.evaluate(problem.point(at), parameters, range(problem.levels)).value
        leads.append(float((value - frozen) * float(parameters["beta"])))
        return bool(value < frozen - 1e-10 * abs(frozen))

    has_dropped(here, at)
    # The loss is quadratic in the change of β, so a small lead is soon gone.
    stride = BOLD._replace(first_leg=min(max(3 * math.sqrt(abs(leads[0])), 1e-4), _STRIDE), shortest_leg=1e-5)
    leads.clear()
    at = track(_InBlockSize(problem), towards(here, {"beta": beta}), at, has_dropped, stride=stride)
    return None if leads and leads[-1] < -1e-10 * abs(frozen) * float(here["beta"]) else at


def _confirmed(problem: Problem, parameters: Parameters, seed: Sequence[float], digits: int) -> Solution:
    if digits > _MOST_DIGITS:
        raise InputError(
            f"digits must be at most {_MOST_DIGITS} here, where 1RSB is not frozen; got {digits}"
        )
    solution = refine.refine(problem, parameters, locate(problem, parameters, [seed], 8), max(digits, 12))
    if solution.point["x"] >= 1:
        raise NoSolution("the 1RSB search ended on a block size above 1")
    return solution


def one_step(setup: Setup, parameters: Parameters, frozen: Solution | None, digits: int) -> Solution | None:
    """None where it does not exist, or lies below `frozen`: the ground state, if it is reached at this β.

    The search starts at the temperature of freezing. If RS is optimal there, nothing improves on it further down.
    """
    problem = discrete.problem_of(setup, "free_energy", Ansatz(1))
    here = {**parameters, "beta": frozen.point["beta"]} if frozen else parameters
    try:
        at = _located(setup, problem, here)
    except InputError:
        # Too close to the line to be found, the solution is also too close to RS to lead for long.
        if frozen and parameters["beta"] > 1.01 * float(here["beta"]):
            return None
        raise
    if at and frozen:
        at = _cooled(problem, at, here, parameters["beta"], frozen.value)
    if at is None:
        return None
    seed = list(at.coordinates)
    solution = beyond(
        lambda known: _confirmed(problem, parameters, seed, known),
        lambda known: (frozen or discrete.solve(setup, "free_energy", parameters, known)).value,
        digits,
    )
    if solution is None and not frozen:
        raise NoSolution("the 1RSB search ended on a point that does not improve on RS")
    return solution


def two_step(setup: Setup, alpha: Fraction, frozen: Solution, digits: int) -> Solution | None:
    """The 1RSB solution at the β where its own entropy vanishes. None if `frozen` cannot be improved on."""
    parameters, cold = setup.given(alpha=alpha), frozen.point["beta"]
    warm = discrete.problem_of(setup, "free_energy", Ansatz(1))
    here: Parameters = {**parameters, "beta": cold}
    if (at := _located(setup, warm, here)) is None:
        return None
    # Newton's method finds the zero of the entropy only from close by.
    while warm.evaluate(warm.point(at), here, range(warm.levels)).observables["entropy"] > _NEARLY_FROZEN:
        path = towards(here, {"beta": here["beta"] * (1 + _STRIDE / 2)})
        at, here = track(_InBlockSize(warm), path, at), path.at(0)
        if here["beta"] > _COLDEST * cold:
            raise NoSolution("the entropy of the 1RSB solution does not vanish")
    problem = discrete.problem_of(setup, "energy", Ansatz(1))
    solution = _confirmed(problem, parameters, [*at.coordinates, math.log(here["beta"])], digits)
    if solution.value <= frozen.value:
        raise NoSolution("the two-step search ended on a point that does not improve on the frozen one")
    return solution
