"""The routes by which a limit is checked: evaluate at growing values of the large parameter."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import sympy as sp

from derivations.checks import samples
from derivations.checks.arithmetic import Accuracy
from derivations.checks.comparison import Values, decide
from derivations.checks.evaluator import Evaluator, Point, evaluators, setting_for
from derivations.checks.explicit import write_out
from derivations.checks.routes import unaveraged
from derivations.checks.survey import Survey
from derivations.checks.verdict import Verdict, all_of
from derivations.objects.averages import DualAverage, GaussianAverage, LabelAverage
from derivations.objects.nodes import (
    Extremum,
    Haar,
    Minimum,
    Moreau,
    OverlapIntegral,
    ReplicaMatrix,
    Tr,
    TraceOf,
    the_only,
)
from derivations.symbols import alpha, beta, chi, constraint, d, m, r, y, z


def extrapolated(parameters: Sequence[Any], values: Sequence[Any]) -> Any:
    """The value at infinity of the polynomial in 1/parameter through the data."""
    total = 0
    for ours, value in zip(parameters, values, strict=True):
        for other in parameters:
            value = value * ours / (ours - other) if other != ours else value
        total += value
    return total


def growing(parameters: Sequence[float], accuracy: Accuracy) -> list[Any]:
    """They grow as the accuracy does, so that an extrapolation that has not converged shows it by moving."""
    growth = (1.3 if accuracy.digits is None else 10) ** accuracy.level
    return [accuracy.number(growth) * parameter for parameter in parameters]


def at_huge(sides: Sequence[Evaluator], large: sp.Symbol, power: int, subject: str, digits: int) -> Verdict:
    """Both sides with the variable at this power of ten, and at far higher ones as the accuracy grows."""

    def values(point: Point, accuracy: Accuracy) -> Values:
        exponent = power + (2 * accuracy.level if accuracy.digits is None else accuracy.digits // 3)
        if power > 16:  # terms may cancel to a high power of the variable
            accuracy = accuracy._replace(digits=5 * exponent, jitter=accuracy.jitter and 5 * exponent - 10)
        at = {**point, large: accuracy.number(10.0**exponent)}
        return sides[0](at, accuracy), sides[1](at, accuracy)

    method = f"{subject} at {sp.pretty(large, use_unicode=True)} = 1e{power} or more"
    return decide(values, Survey(*sides, fixed={large: 10.0**power}), method, digits, absolute=True)


def limit(before: sp.Expr, after: sp.Expr, variable: sp.Symbol, *_: Any) -> Verdict:
    """Both sides at a huge value of the variable."""
    # Polynomial terms that cancel would take with them the digits of the rest.
    powers, rest = sp.sift(sp.Add.make_args(before), lambda t: t.is_rational_function() is True, binary=True)
    before = sp.Add(*map(sp.expand, powers), *rest)
    return at_huge(evaluators(before, after), variable, 11, "both sides", 7)


def hard_constraint(before: sp.Expr, after: sp.Expr) -> Verdict:
    """Brute-force minimisation at a huge χ."""
    sides = evaluators(1 + unaveraged(before), 1 + unaveraged(after))
    return at_huge(sides, chi, 8, "brute-force minimisation", 5)


def extrapolating(
    sides: Sequence[Evaluator], at: Callable[[Any], Point], sizes: Sequence[float], method: str, digits: int
) -> Verdict:
    """The gap between the sides at `at(size)` for growing sizes, extrapolated in 1/size."""
    left, right = sides

    def values(point: Point, accuracy: Accuracy) -> Values:
        grown = growing(sizes, accuracy)
        gaps = [left({**point, **at(n)}, accuracy) - right({**point, **at(n)}, accuracy) for n in grown]
        reference = right({**point, **at(accuracy.number(sizes[-1]))}, accuracy)
        return reference + extrapolated(grown, gaps), reference

    method = f"{method} = {sizes[0]} to {sizes[-1]}, extrapolated"
    return decide(values, Survey(left, right, fixed=at(sizes[-1])), method, digits, absolute=True)


def _by_the_highest_point(before: sp.Expr, after: sp.Expr, weight: sp.Symbol) -> Verdict:
    """For a weight's integral, whose logarithm also holds log β, so that it cannot be extrapolated."""

    def peak(average: GaussianAverage) -> sp.Expr:
        exponent = weight**2 / 2 - average.integrand.exp
        scaled = exponent.subs(weight, sp.sqrt(beta) * weight) if exponent.has(sp.sqrt(beta)) else exponent
        return sp.exp(-beta * Minimum(scaled / beta, weight))

    peaks = before.replace(lambda node: isinstance(node, GaussianAverage) and node.variable == weight, peak)
    old, new = (side.exp if isinstance(side, sp.exp) else side for side in (peaks, after))
    old, new = (
        sp.expand_log(side, force=True) / (beta if not before.has(sp.log) else 1) for side in (old, new)
    )
    return at_huge(evaluators(old, new), beta, 9, "a search for the highest point of the integrand", 6)


def large_beta(before: sp.Expr, after: sp.Expr, gaussian: sp.Symbol) -> Verdict:
    """Laplace's method gives an exponent, so an average that stands under no logarithm is compared by its own."""
    sides = [unaveraged(side, gaussian) for side in (before, after)]
    if any(envelope.bound == (gaussian,) for envelope in after.atoms(Moreau)):
        return _by_the_highest_point(sides[0], sides[1], gaussian)
    if not any(logarithm.has(gaussian) for logarithm in before.atoms(sp.log)):
        sides = [sp.log(side) / beta for side in sides]
    betas = (50, 75, 100, 150, 250, 400)
    return extrapolating(evaluators(*sides), lambda size: {beta: size}, betas, "quadrature at β", 7)


def large_d(before: sp.Expr, after: sp.Expr) -> Verdict:
    """The exact finite-d sum for one replica with weights in {0, 1}, against a numerical extremum."""
    if before.has(DualAverage):
        return _orthogonal_annealed(after)
    dimensions = (8, 16, 24, 32, 40, 48)
    setting = setting_for(before, sizes={r: 1})
    exponent = Evaluator(Extremum(after, *the_only(before, OverlapIntegral).bound), setting)

    @cache
    def exact(dimension: int) -> Evaluator:
        return Evaluator(write_out(before, {r: 1, d: dimension, m: alpha * dimension}), setting)

    def sides(point: Point, accuracy: Accuracy) -> Values:
        grown = [dimension + 4 * accuracy.level for dimension in dimensions]
        logs = [accuracy.context.log(exact(dimension)(point, accuracy)) / dimension for dimension in grown]
        return extrapolated(grown, logs), exponent(point, accuracy)

    return decide(sides, Survey(exponent, most=6), "exact sums at r = 1 and d = 8 to 48, extrapolated", 7)


def _orthogonal_annealed(potential: sp.Expr) -> Verdict:
    """One replica of Gaussian weights under a square orthogonal X, where the fields are i.i.d. Gaussians.

    So log E Z / d is log E_y E_z I at every d. It is a sharp test: F, both traces and both signs must conspire.
    """
    first, second = sp.symbols("first second")
    root = sp.sqrt(1 - 4 * first * second)
    functions = samples.stand_ins(potential) | {
        Haar: Haar.given_by(sp.Lambda((first, second), (root - 1 - sp.log((1 + root) / 2)) / 2))
    }
    setting = setting_for(potential, sizes={r: 1}, prior=None, functions=functions)
    # Tr f at r = 1 is f itself.
    scalar = potential.replace(TraceOf, lambda f, *matrices: f(*(Tr(matrix) for matrix in matrices)))
    exponent = Evaluator(Extremum(scalar, *sorted(potential.atoms(ReplicaMatrix), key=str)), setting)
    exact = Evaluator(sp.log(LabelAverage(GaussianAverage(constraint(y, z), z), y)), setting)
    return decide(
        lambda point, accuracy: (exact(point, accuracy), exponent(point, accuracy)),
        Survey(exponent, fixed={alpha: 1.0}),
        "the exact first moment for a square orthogonal matrix",
        7,
    )


def power_series(before: sp.Expr, after: sp.Expr, variable: sp.Symbol) -> Verdict:
    """For an expression that approaches its limit in powers of 1/variable."""
    sizes = (40, 60, 90, 130, 200, 300)
    return extrapolating(
        evaluators(before, after), lambda size: {variable: size}, sizes, f"values at {variable}", 9
    )


def large_alpha(before: sp.Expr, after: sp.Expr) -> Verdict:
    """The same limit at large α, and the same term in α^(−1/2)."""
    at_infinity = before.xreplace({alpha: alpha**4})
    scaled = evaluators(*(sp.sqrt(alpha) * (side - at_infinity) for side in (before, after)))
    return all_of([limit(before, after, alpha), at_huge(scaled, alpha, 6, "the correction to the limit", 5)])
