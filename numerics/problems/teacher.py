"""The Bayes-optimal perceptron: its saddle points, its thresholds, and which side of them an α lies on."""

from __future__ import annotations

import math
from fractions import Fraction
from functools import lru_cache, partial

import numpy as np
import sympy as sp

from derivations.models import teacher
from derivations.symbols import q0, q0_hat
from numerics.engine import refine
from numerics.engine.arithmetic import EXCLUSIVE, Array, Mpf, Precision, context, to_mpf
from numerics.engine.continuation import towards, track
from numerics.engine.newton import Contraction, Local, newton
from numerics.engine.problem import Problem, levels_beyond, locate
from numerics.engine.refine import SPARE, Solution, Source
from numerics.engine.system import system
from numerics.errors import FEWER_DIGITS, NoSolution, RefusedPoint, advising
from numerics.io.rounding import decimal
from numerics.problems.charts import OVERLAP_AND_POSITIVE, POSITIVE

_CHARTS = {"spherical": POSITIVE, "binary": OVERLAP_AND_POSITIVE}

# The functional of each binary threshold, and its Morse index.
_THRESHOLDS = {"transition": (teacher.transition_functional, 1), "spinodal": (teacher.spinodal_functional, 1)}
_NEAR_FOLD = Fraction(1, 1000)  # closer than this to the spinodal, the float64 search may change branch


@lru_cache(maxsize=32)
@advising(FEWER_DIGITS)
def threshold(name: str, digits: int, engine: str) -> Solution:
    """The "transition" or the "spinodal" of binary weights, with the order parameters there."""
    functional, morse_index = _THRESHOLDS[name]
    problem = Problem(system(functional()), OVERLAP_AND_POSITIVE, morse_index, engine)
    return refine.refine(problem, {}, locate(problem, {}, [(1, 0.5), (2, 1)]), digits)


def thresholds(weights: str, digits: int, engine: str) -> dict[str, Mpf]:
    """Those two or, on the sphere, the limits of α × error."""
    if weights == "binary":
        return {name: threshold(name, digits, engine).value for name in _THRESHOLDS}
    problem = Problem(system(teacher.large_alpha_functional()), POSITIVE, 1, engine)
    return refine.refine(problem, {}, locate(problem, {}, [(0,)]), digits).observables


def distance_below(name: str, alpha: Fraction, engine: str) -> Mpf:
    """The threshold minus α, to three digits at least, however many digits of the threshold that takes."""
    for digits in (10, 30, 70, 150):
        distance = to_mpf(threshold(name, digits, engine).value, 2 * digits) - to_mpf(alpha, 2 * digits)
        if abs(distance) > 10.0 ** (3 - digits):
            return distance
    raise NoSolution(
        f"alpha is too close to the {name} to tell on which side it lies", advice="move it further away"
    )


def _followed(weights: str, alpha: Fraction, digits: int, engine: str) -> dict[str, Mpf]:
    """Follow the saddle point from α = 1, in log α."""
    problem, origin = (
        Problem(system(teacher.functional(weights)), _CHARTS[weights], 1, engine),
        {"alpha": Fraction(1)},
    )
    # At small α the Hessian is a sum of terms larger than itself by α^(−3/2), and the search must see through them.
    level = levels_beyond(-1.5 * math.log10(alpha) - 4)[0]
    start = locate(problem, origin, [[0] * len(problem.system.names)])
    located = track(problem, towards(origin, {"alpha": alpha}), start, least_level=lambda _: level)
    return refine.refine(problem, {"alpha": alpha}, located, digits).point


def _beside_fold(alpha: Fraction, distance: Mpf, digits: int, engine: str) -> dict[str, Mpf]:
    """Just below the spinodal, where the unstable branch is only √distance away.

    That square root gives the start. Machine numbers cannot hold it, so Newton's method runs at full precision.
    """
    lost = math.ceil(-math.log10(distance))
    target, equations = max(digits, lost) + SPARE, system(teacher.functional("binary"))
    mp = context(target + lost + 60)
    fold = threshold("spinodal", lost + 10, engine)
    outer = _followed("binary", Fraction(float(fold.value)) - _NEAR_FOLD, 8, engine)
    share = mp.sqrt(distance / float(_NEAR_FOLD))
    point = np.array([mp.mpf(at) + share * (outer[name] - at) for name, at in fold.point.items()])

    def expand(precision: Precision, at: Array) -> Local:
        found = equations.evaluate(list(at), {"alpha": alpha}, precision, hessian=True)
        if mp.det(found.hessian) >= 0:
            raise NoSolution("the search crossed to the unstable branch, this close to the spinodal")
        return Local(at, -np.array(list(mp.lu_solve(found.hessian, found.gradient))))

    def root_at(guard: int) -> list[Mpf]:
        policy = Contraction(mp.mpf(10) ** -target, share, most_steps=20)
        point[:] = newton(partial(expand, Precision.of(engine, target, guard)), point, policy).coordinates
        return list(point)

    return dict(
        zip(equations.names, refine.agreed(root_at, range(lost + 5, lost + 25, 4), digits), strict=True)
    )


def _rational(value: Mpf) -> sp.Rational:
    return sp.Integer(int(value.man)) * sp.Integer(2) ** int(value.exp)


def _value(expr: sp.Expr, digits: int, overlap: sp.Rational) -> Mpf:
    """An expression in q₀, with the digits of 1 − q₀ as guard."""
    working = digits + 10 + math.ceil(-math.log10(1 - overlap))
    return context(working).mpf(expr.xreplace({q0: sp.Float(overlap, working)}).evalf(working)._mpf_)


@advising("move alpha a little")
def imperfect(weights: str, alpha: Fraction, digits: int, engine: str) -> Solution | None:
    """The overlap and the errors on the branch with q₀ < 1, or None beyond its end."""
    distance = math.inf
    if weights == "binary" and distance_below("transition", alpha, engine) < 0:
        distance = distance_below("spinodal", alpha, engine)
    if distance < 0:
        return None
    if distance < float(_NEAR_FOLD):
        point = _beside_fold(alpha, distance, digits, engine)
    else:
        point = _followed(weights, alpha, digits, engine)
    # The engine has no arccos, so SymPy evaluates the errors, at an exact q₀ that loses nothing in 1 − q₀.
    with EXCLUSIVE:
        if weights == "binary":
            overlap = _rational(point["q0"])
        else:
            overlap = teacher.spherical_overlap().subs(q0_hat, _rational(point["q0_hat"]))
        errors = {
            f"{name}_error": _value(teacher.error(name).expr, digits, overlap) for name in ("gibbs", "bayes")
        }
        shown = {"q0": _value(q0, digits, overlap), "q0_hat": point["q0_hat"]}
        return Solution(shown["q0"], errors, shown, Source(teacher.functional(weights), {"alpha": alpha}, 1))


def solve(
    weights: str, alpha: Fraction, branch: str | None, digits: int, engine: str
) -> tuple[str, Solution]:
    """On this branch, or on the one that dominates."""
    if branch == "imperfect" or (
        not branch and (weights == "spherical" or distance_below("transition", alpha, engine) > 0)
    ):
        if found := imperfect(weights, alpha, digits, engine):
            return "imperfect", found
        end = decimal(threshold("spinodal", 10, engine).value, 10)
        raise RefusedPoint(f"branch must be perfect above the spinodal, alpha ≈ {end}; got 'imperfect'")
    # The student is the teacher. That fits the labels at every α.
    return "perfect", Solution(1, {"gibbs_error": 0, "bayes_error": 0}, {"q0": 1})
