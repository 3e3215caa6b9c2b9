"""Where the RS solution of the sphere lies: at finite temperature, or among the weights of least cost."""

from __future__ import annotations

import math
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

import numpy as np

from derivations.formulation import Quantity, formulate
from derivations.model import RS, Ansatz
from numerics.engine import refine, survey
from numerics.engine.arithmetic import Unresolved
from numerics.engine.problem import Problem
from numerics.engine.refine import Solution
from numerics.engine.system import Parameters
from numerics.errors import NoSolution
from numerics.problems import charts, replicons
from numerics.problems.task import Setup

_ODDS = np.arange(-9, 16, 1.5)
_SMALL = Fraction(1, 100)


def _first_odds(problem: Problem, parameters: Parameters) -> float:
    """Where q₀ is small it is proportional to α: the slope of the samples balances that of the weights, which is linear.

    From further up, Newton's method would take two steps for each factor of e.
    """
    with suppress(Unresolved):
        weights, both = (
            problem.evaluate([_SMALL], {**parameters, "alpha": Fraction(n)}).gradient[0] for n in (0, 1)
        )
        if 0 < (overlap := float(parameters["alpha"]) * float(_SMALL * (1 - both / weights))) < _SMALL:
            return math.log(overlap)
    return 0.0


def symmetric(setup: Setup, quantity: Quantity, parameters: Parameters, digits: int) -> Solution:
    """The highest free energy, or the lowest entropy, over q₀."""
    problem, solutions = setup.problem(RS, quantity, charts.OVERLAP, int(quantity == "free_energy")), []
    if setup.model.is_even and replicons.thermal(setup, parameters) >= 0:
        centre = refine.closed_form(
            formulate(setup.model, Ansatz(0, True), quantity), parameters, digits, setup.engine
        )
        solutions.append(replace(centre, point={"q0": 0}))
    # One start serves a convex cost, and the step cost. Next to a stable q₀ = 0, all is flat.
    axis = (
        [_first_odds(problem, parameters)] if setup.model.loss.is_smooth or setup.has_known_seeds else _ODDS
    )
    found = survey.extrema(problem, parameters, [axis], 3, len(solutions))
    solutions += [refine.refine(problem, parameters, at, digits) for at in found]
    if not solutions:
        raise NoSolution("no RS saddle point was found")
    return max(solutions, key=lambda solution: problem.sense * solution.value)
