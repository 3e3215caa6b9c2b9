"""Finite temperature: the RS solution, its stability, and the 1RSB solution where there is one."""

from __future__ import annotations

import math
from contextlib import suppress
from fractions import Fraction

import numpy as np
import sympy as sp
from scipy.optimize import minimize_scalar

from derivations.replica import finite_temperature, stability
from numerics.engine import refine, search
from numerics.engine.arithmetic import EXCLUSIVE, Mpf, Unresolved, context, exclusive, to_mpf
from numerics.engine.chart import Chart, logistic
from numerics.engine.refine import Solution
from numerics.engine.search import Located, Problem
from numerics.engine.system import Parameters, system
from numerics.errors import InputError, NoSolution
from numerics.problems.binary import OVERLAPS
from numerics.problems.ground_state import solve as ground_state
from numerics.problems.ground_state import solver
from numerics.records import Status

_OVERLAP = Chart(1, lambda odds: [logistic(odds)])
_FLOAT_BETA = 150  # beyond this, powers of exp(−β) leave the range of float64
CLOSEST_TO_LINE = 1e-3  # in the replicon


def _clusters(odds: sp.Expr, ratio: sp.Expr, block: sp.Expr) -> tuple[sp.Expr, ...]:
    """(q₀, q₁, x). The stiff combination 1 − q₁ + x(q₁ − q₀) plays the part of the RS 1 − q₀."""
    within, between = (logistic(-odds) * logistic(side * ratio) for side in (-1, 1))
    return 1 - within - between / sp.exp(block), 1 - within, sp.exp(block)


_CLUSTERS = Chart(3, _clusters)


def _symmetric_problem(weights: str, engine: str, replicon: bool = False) -> Problem:
    functional = (stability.symmetric_with_replicon if replicon else finite_temperature.symmetric)(weights)
    return Problem(system(functional), OVERLAPS if weights == "binary" else _OVERLAP, 1, engine)


def _locate_symmetric(weights: str, target: Parameters, engine: str) -> Located:
    """From α = β = 1: move α and κ while it is warm, then cool."""
    problem = _symmetric_problem(weights, engine)
    origin = {"alpha": Fraction(1), "beta": Fraction(1), "kappa": Fraction(0)}
    start = search.from_seeds(problem, origin, [(-2, -2)[: len(problem.system.names)]])
    warm = min(float(target["beta"]), 1 / math.sqrt(1 + float(target["alpha"])))
    return search.travel(problem, start, origin, {**target, "beta": Fraction(warm)}, {"beta": target["beta"]})


def symmetric(weights: str, parameters: Parameters, digits: int, engine: str) -> Solution:
    located = _locate_symmetric(weights, parameters, engine)
    return refine.refine(_symmetric_problem(weights, engine), parameters, located, digits)


def replicon(
    weights: str, point: dict[str, Mpf], parameters: Parameters, engine: str, digits: int = 5
) -> Mpf:
    """At an RS solution. Positive where RS is stable."""
    equations = _symmetric_problem(weights, engine, replicon=True).system
    return refine.observable(
        equations, "replicon", [point[name] for name in equations.names], parameters, digits, engine
    )


@exclusive
def instability_line(weights: str, beta: Fraction, kappa: Fraction, digits: int, engine: str) -> Mpf:
    """The smallest α, on a doubling scale, at which the replicon changes sign: by secants, then bracketed."""
    mp = context(digits + 12)

    def at(alpha: Mpf, precision: int) -> Mpf:
        parameters = {"alpha": alpha, "beta": beta, "kappa": kappa}
        point = symmetric(weights, parameters, precision + 5, engine).point
        return mp.mpf(replicon(weights, point, parameters, engine, precision))

    high = mp.mpf(1) / 32
    while at(high, 3) > 0:
        if (high := 2 * high) > 1e12:
            raise NoSolution("RS is stable at this temperature for every α up to 1e12")
    rough = mp.findroot(
        lambda alpha: at(alpha, 6), (high / 2, high), solver="anderson", tol=1e-5, verify=False
    )
    root = mp.findroot(
        lambda alpha: at(alpha, digits + 6),
        (rough, rough * (1 + 1e-5)),
        tol=mp.mpf(10) ** -(digits + 5),
        verify=False,
    )
    below, above = (at(root * (1 + side * mp.mpf(10) ** -(digits + 2)), digits + 6) for side in (-1, 1))
    if not below > 0 > above:
        raise NoSolution(f"the de Almeida–Thouless point did not settle to {digits} digits")
    return root


def _gain(problem: Problem, parameters: Parameters, odds: float, ratio: float) -> float:
    """How fast the free energy rises as x falls below 1, over δ², with clusters of overlap q₁ in the RS state."""
    outer, inner, block = problem.point(Located(np.array([odds, ratio, 0.0])))
    slope, given = system(finite_temperature.block_size_alone()), {**parameters, "q0": outer, "q1": inner}
    for rung in range(len(search.GUARDS)):
        with suppress(Unresolved):
            return float(
                -slope.evaluate([block], given, problem.precision(rung)).gradient[0] / (inner - outer) ** 2
            )
    raise NoSolution("the 1RSB free energy could not be evaluated")


def _locate_clusters(problem: Problem, parameters: Parameters) -> Located | None:
    """Symmetry breaks where lowering x from 1 pays: at small q₁ − q₀ if RS is unstable, or else at a finite one."""
    rs = symmetric("spherical", parameters, 10, problem.engine)
    eigenvalue = float(replicon("spherical", rs.point, parameters, problem.engine))
    # Cooling a solution is cheaper than a search in the cold. But RS can turn stable again on the way.
    if parameters["beta"] > _FLOAT_BETA and eigenvalue < -0.5:
        warmer = {**parameters, "beta": Fraction(_FLOAT_BETA * 2, 3)}
        with suppress(InputError):
            if (start := _locate_clusters(problem, warmer)) is not None:
                return search.travel(problem, start, warmer, {"beta": parameters["beta"]})
    odds = math.log(rs.point["q0"] / (1 - rs.point["q0"]))
    ratios = np.arange(-3.0, 8.0)
    gains = [_gain(problem, parameters, odds, ratio) for ratio in ratios]
    best = int(np.argmax(gains))
    ratio, gain = ratios[best], gains[best]
    if 0 < best < len(ratios) - 1 and gain < 0:
        peak = minimize_scalar(
            lambda at: -_gain(problem, parameters, odds, at), bounds=(ratio - 1, ratio + 1), method="bounded"
        )
        ratio, gain = peak.x, -peak.fun
    if best == 0 or gain <= 0:
        if eigenvalue >= 0:
            return None
        if eigenvalue > -CLOSEST_TO_LINE:
            raise InputError(
                "alpha and beta lie too close past the de Almeida–Thouless line to tell 1RSB from RS"
            )
        ratio = math.log(min(-eigenvalue / 4, 1.0))
    # q₀ falls as x does, and must stay positive.
    between = (1 - float(rs.point["q0"])) / (1 + math.exp(-ratio))
    lowest = between / (between + float(rs.point["q0"]) / 2)
    return search.from_seeds(
        problem, parameters, [(odds, ratio, math.log(max(lowest, x))) for x in (0.5, 0.9)], 80
    )


def one_step(parameters: Parameters, digits: int, engine: str) -> Solution | None:
    """On the sphere. None where there is no solution but RS."""
    problem = Problem(system(finite_temperature.one_step_sphere()), _CLUSTERS, 3, engine)
    if (located := _locate_clusters(problem, parameters)) is None:
        return None
    solution = refine.refine(problem, parameters, located, max(digits, 12))
    if (
        solution.point["x"] >= 1
        or to_mpf(solution.value, 30) <= symmetric("spherical", parameters, 20, engine).value
    ):
        raise NoSolution("the 1RSB search ended on a point that does not improve on RS")
    return solution


def _frozen(parameters: Parameters, digits: int, engine: str) -> Solution | None:
    """Below the temperature of zero entropy, binary weights stay in their ground states: q₁ = 1 and x = β*/β."""
    model = solver("binary", None)
    found = ground_state(model, "frozen", parameters["alpha"], parameters["kappa"], digits, engine)
    if found is None:
        return None
    block = found.point["beta"] / to_mpf(parameters["beta"], digits + 10)
    point = {"q0": found.point["q0"], "q0_hat": found.point["q0_hat"] / block**2, "q1": 1, "x": block}
    return Solution(found.value, {"energy": found.value, "entropy": 0}, point) if block < 1 else None


def solve(
    weights: str, ansatz: str, alpha: Fraction, beta: Fraction, kappa: Fraction, digits: int, engine: str
) -> tuple[str, Solution, Status]:
    """The kind of solution that the ansatz has here, the solution, and whether it is stable."""
    parameters = {"alpha": alpha, "beta": beta, "kappa": kappa}
    with EXCLUSIVE:
        broken = None
        if ansatz == "1rsb":
            broken = (_frozen if weights == "binary" else one_step)(parameters, digits, engine)
        if broken and weights == "spherical":
            return "1rsb", broken, "undetermined"
        # A frozen state is the RS one at β*, and must be stable there.
        at = {**parameters, "beta": broken.point["x"] * to_mpf(beta, digits + 10)} if broken else parameters
        solution = symmetric(weights, at, max(digits, 10), engine)
        stable = replicon(weights, solution.point, at, engine) > 0
        if ansatz == "1rsb" and not stable:
            raise NoSolution(
                "RS turns unstable here before it freezes; that 1RSB solution is not offered for binary weights"
            )
        if broken:
            return "frozen", broken, "undetermined"
        possible = weights == "spherical" or solution.observables["entropy"] >= 0
        return "rs", solution, "stable" if stable and possible else "bound"
