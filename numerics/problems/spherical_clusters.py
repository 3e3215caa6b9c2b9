"""Where the 1RSB solution of the sphere lies at finite temperature."""

from __future__ import annotations

import math
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

from derivations.model import Ansatz
from numerics.engine import refine
from numerics.engine.continuation import travel
from numerics.engine.problem import Located, Problem, locate
from numerics.engine.refine import Solution
from numerics.engine.system import Parameters
from numerics.errors import InputError, NoSolution
from numerics.problems import replicons, sphere, warm_sphere
from numerics.problems.optimality import best_split, is_far_from_splitting
from numerics.problems.task import Setup, beyond

_FLOAT_BETA = 150  # beyond this, powers of exp(−β) leave the range of float64


def _logit(share: float) -> float:
    return math.log(share / (1 - share))


def located(setup: Setup, parameters: Parameters) -> tuple[Problem, Located] | None:
    """Symmetry breaks where lowering x from 1 pays: at small q₁ − q₀ if RS is unstable, or else at a finite one."""
    state = warm_sphere.symmetric(setup, "free_energy", parameters, 15).values
    eigenvalue = float(replicons.thermal(setup, state))
    if is_far_from_splitting(setup, eigenvalue):
        return None
    # Cooling a solution is cheaper than a search in the cold. But RS can turn stable again on the way.
    if parameters["beta"] > _FLOAT_BETA and eigenvalue < -0.5:
        warmer = {**parameters, "beta": Fraction(_FLOAT_BETA * 2, 3)}
        with suppress(InputError):
            if found := located(setup, warmer):
                return found[0], travel(*found, warmer, {"beta": parameters["beta"]})
    if (ratio := best_split(setup, state, True)) is None:
        if eigenvalue >= 0:
            return None
        replicons.require_distance_from_line(eigenvalue)
        ratio = math.log(min(-eigenvalue / 4, 1.0))
    overlap = float(state["q0"])
    between = (1 - overlap) / (1 + math.exp(-ratio))
    seeds = []
    if setup.model.is_even:
        problem, inner = sphere.problem_of(setup, "free_energy", Ansatz(1, True)), overlap + between
        with suppress(NoSolution):
            at = locate(problem, parameters, [(_logit(inner), math.log(x)) for x in (0.5, 0.9)], 80, [0])
            if replicons.thermal(setup, {**parameters, **problem.named(at)}) >= 0:
                return problem, at
            inner, block = map(float, problem.point(at))
            spread = 0.97 * inner * block  # with a small q₀ in its place
            seeds.append((_logit(inner - spread), math.log(spread / (1 - inner)), math.log(block)))
        overlap = overlap or between / 10
    # q₀ falls as x does, and must stay positive.
    lowest = between / (between + overlap / 2)
    seeds += [(_logit(overlap), ratio, math.log(max(lowest, x))) for x in (0.5, 0.9)]
    problem = sphere.problem_of(setup, "free_energy", Ansatz(1))
    return problem, locate(problem, parameters, seeds, 80)


def one_step(setup: Setup, parameters: Parameters, digits: int) -> Solution | None:
    """None where there is no solution but RS."""
    if (found := located(setup, parameters)) is None:
        return None
    solution = beyond(
        lambda known: refine.refine(found[0], parameters, found[1], known),
        lambda known: warm_sphere.symmetric(setup, "free_energy", parameters, known).value,
        digits,
    )
    if solution is None or solution.point["x"] >= 1:
        raise NoSolution("the 1RSB search ended on a point that does not improve on RS")
    return replace(solution, point={"q0": 0} | solution.point)
