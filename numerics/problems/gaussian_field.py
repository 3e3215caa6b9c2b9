"""The maximum of a Gaussian field whose covariance is given as a `sympy.Lambda`: the mixed p-spin model."""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import cache
from itertools import accumulate

import sympy as sp

from derivations.functional import Functional
from derivations.model import BINARY, Prior
from derivations.models import gaussian_field, growth
from derivations.objects.covariance import Covariance
from derivations.replica.continuum import spin_glass
from numerics.engine import refine
from numerics.engine.arithmetic import Mpf, exclusive
from numerics.engine.chart import Chart, logistic
from numerics.engine.continuation import towards, track
from numerics.engine.problem import Problem, locate
from numerics.engine.refine import Solution
from numerics.engine.system import system
from numerics.errors import InputError, advising
from numerics.problems import staircase

_EASY_LOGARITHM = 5  # at this log α the seeds find up to four steps


@cache
def _chart(overlaps: int, slopes: int, others: int) -> Chart:
    """Each overlap takes a share of what is left below 1, and each y exceeds the one before."""

    def variables(*coordinates: sp.Expr) -> Sequence[sp.Expr]:
        gaps = accumulate((logistic(-odds) for odds in coordinates[:overlaps]), sp.Mul)
        positive = [sp.exp(coordinate) for coordinate in coordinates[overlaps:]]
        return [*positive[slopes:], *accumulate(positive[:slopes]), *(1 - gap for gap in gaps)]

    return Chart(overlaps + slopes + others, variables)


def _problem(functional: Functional, steps: int, engine: str) -> tuple[Problem, int, int]:
    """The problem, its number of overlaps, and its number of variables before the slopes."""
    overlaps = sum(variable.name.startswith("q") for variable in functional.variables)
    others = len(functional.variables) - overlaps - steps
    return Problem(system(functional), _chart(overlaps, steps, others), 0, engine), overlaps, others


def _spin_glass(covariance: sp.Lambda, digits: int, engine: str) -> Solution:
    from numerics.problems import continuum  # SciPy's banded solver is slow to import

    if sp.expand(covariance(gaussian_field.q).diff()) != gaussian_field.q:
        raise InputError(
            "ansatz full is offered for the Sherrington–Kirkpatrick model, whose covariance is q**2/2"
        )
    parts = spin_glass(gaussian_field.maximum(covariance, BINARY, 1).derivation)
    return continuum.spin_glass(parts, maximum(covariance, BINARY, 1, 10, engine).point, digits)


@exclusive
@advising("use fewer steps")
def maximum(
    covariance: sp.Lambda, prior: Prior, steps: int | None, digits: int = 15, engine: str = "arb"
) -> Solution:
    """The maximum per dimension on the sphere or for weights ±1, by a strict local minimum of the k-step functional.

    For weights ±1 and ξ = q²/2, None stands for full RSB. Raises `NoSolution` if there is no such minimum, as when
    fewer steps are already exact.
    """
    if prior == BINARY and steps is None:
        return _spin_glass(covariance, digits, engine)
    if prior == BINARY and steps not in (0, 1):
        start = maximum(covariance, prior, 1, 10, engine).point
        functionals = staircase.Functionals(
            lambda ansatz: gaussian_field.maximum(covariance, prior, ansatz.steps), sense=-1
        )
        return staircase.solution(
            staircase.ladder(functionals, {}, (start["y1"], 1 - start["q0"]), steps), steps, digits, engine
        )
    if steps is None:
        raise InputError("ansatz full is offered for binary weights")
    stiffness = Covariance.given_by(covariance)(sp.S.One, 1)
    if not stiffness.is_positive:
        raise InputError("the covariance must have a finite, positive slope at 1")
    functional = gaussian_field.maximum(covariance, prior, steps)
    if not functional.variables:
        return refine.closed_form(functional, {}, digits, engine)
    problem, overlaps, others = _problem(functional, steps, engine)
    unit = -math.log(stiffness) / 2  # y and χ are inverse energies
    seeds = [
        [odds] * overlaps + [unit + size] * steps + [unit - 1] * others for odds in (0, -1) for size in (0, 1)
    ]
    return refine.refine(problem, {}, locate(problem, {}, seeds, 100), digits)


@exclusive
@advising("use fewer steps")
def cut_off(steps: int, log_alpha: Fraction | Mpf, digits: int = 15, engine: str = "arb") -> Solution:
    """√α·R on the sphere with k steps, up to terms that vanish as α → ∞."""
    problem, _, _ = _problem(growth.cut_off_functional(steps), steps, engine)
    origin, seed = (
        {"L": _EASY_LOGARITHM},
        [1.0] * steps + [1 + level / 2 for level in range(steps)] + [-3.0 - steps],
    )
    located = track(problem, towards(origin, {"L": log_alpha}), locate(problem, origin, [seed], 100))
    return refine.refine(problem, {"L": log_alpha}, located, digits)
