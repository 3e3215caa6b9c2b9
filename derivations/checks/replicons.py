"""The routes by which the conditions of stability are checked."""

from __future__ import annotations

import math
from collections.abc import Sequence

import sympy as sp

from derivations.checks import extrema, integrals
from derivations.checks.arithmetic import Accuracy, TooCostly
from derivations.checks.comparison import Values, decide
from derivations.checks.equality import identical
from derivations.checks.evaluator import Evaluator, Point, evaluators
from derivations.checks.survey import Survey
from derivations.checks.verdict import Verdict
from derivations.objects.averages import GaussianAverage
from derivations.objects.nodes import Moreau, outermost
from derivations.symbols import (
    Omega,
    alpha,
    block_sizes,
    conjugate_overlap,
    delta,
    delta_hat,
    h,
    overlap,
    q0,
)


def determinant(before: sp.Expr, after: sp.Expr, coupling: sp.Expr = alpha) -> Verdict:
    """The curvature of a quadratic from its values at unit splittings. Each average is taken for a number."""
    names = {
        part: sp.Symbol(f"A{k}") for k, part in enumerate([coupling, *outermost(before, GaussianAverage)])
    }
    quadratic = sp.Lambda((delta, delta_hat), before.xreplace(names))
    own, conjugate = quadratic(1, 0) + quadratic(-1, 0), quadratic(0, 1) + quadratic(0, -1)
    mixed = (quadratic(1, 1) + quadratic(-1, -1) - own - conjugate) / 2
    whole = own * conjugate - mixed**2 if before.has(delta_hat) else own
    ratio = whole / whole.xreplace({names[coupling]: 0})
    return identical(ratio, after.xreplace(names), "the determinant of second differences")


def differences(before: sp.Expr, after: sp.Expr, steps: int = 0, level: int = 0) -> Verdict:
    """Finite differences in the new block size, at three small splittings: the remainder must be of third order."""
    left, right = evaluators(before, after)
    survey = Survey(right, fixed={delta: 1e-3, delta_hat: 5e-4}, most=3 if steps else 8)

    def sides(point: Point, accuracy: Accuracy) -> Values:
        def gap(size: float) -> complex:
            finer = dict(point)
            for family, step in ((overlap, size), (conjugate_overlap, size / 2)):
                values = [point.get(family(k), 0) for k in range(steps + 1)]
                values.insert(level + 1, values[level] + step)
                finer |= {family(k): value for k, value in enumerate(values)}
            sizes = [point[block] for block in block_sizes(steps)]

            def along(block: float) -> complex:
                blocks = zip(block_sizes(steps + 1), [*sizes[:level], block, *sizes[level:]], strict=True)
                return left(finer | dict(blocks), accuracy)

            series = right({**point, delta: size, delta_hat: size / 2}, accuracy)
            at = accuracy.number([*sizes, 1.0][level])
            return (extrema.slope(along, at, at * accuracy.step(1e-2)) - series) / size**2

        small, middle, large = (gap(accuracy.step(size)) for size in (1e-3, 2e-3, 4e-3))
        return 1 + (8 * small - 6 * middle + large) / 3, 1

    method = "finite differences in the block size at shrinking splittings"
    return decide(sides, survey, method, 5, absolute=True)


def _field_law(
    fields: Sequence[float], envelope: Sequence[float], point: Point, chi: sp.Symbol
) -> list[float]:
    """The weight of each field on a grid: Gaussian at RS, and at 1RSB tilted within each cluster."""
    shared, tilt = (point.get(q0, 0.0), point[Omega] * point[chi]) if Omega in point else (0.0, 0.0)
    law = [0.0] * len(fields)
    for node, weight in integrals.hermite(18 if shared else 1):
        cluster = [
            math.exp(-((field - math.sqrt(shared) * node) ** 2) / (2 * (1 - shared)) - tilt * value)
            for field, value in zip(fields, envelope, strict=True)
        ]
        share = weight / sum(cluster)
        law = [so_far + share * mass for so_far, mass in zip(law, cluster, strict=True)]
    return law


def second_differences(before: sp.Expr, after: sp.Expr) -> Verdict:
    """Minimise by brute force on a grid of fields, and average the squared second differences of the minimum.

    Across a kink the average grows as the inverse of the grid's step.
    """
    cost, variable, _, susceptibility = outermost(before, Moreau)[0].args
    minimum = Evaluator(Moreau(cost, variable, h, susceptibility))

    def loads(point: Point, per_unit: int, *strides: int) -> list[float]:
        point = {symbol: float(value) for symbol, value in point.items()}
        fields = [k / per_unit for k in range(-6 * per_unit, 6 * per_unit + 1)]
        envelope = [minimum({**point, h: field}).real for field in fields]
        law = _field_law(fields, envelope, point, susceptibility)
        means = (
            sum(mass * (low - 2 * middle + high) ** 2 for mass, low, middle, high in rows)
            * (per_unit / stride) ** 4
            for stride in strides
            for rows in [zip(law[stride:], envelope, envelope[stride:], envelope[2 * stride :], strict=False)]
        )
        return [point[alpha] * point[susceptibility] ** 2 * mean for mean in means]

    method = "second differences of a brute-force minimum"
    survey = Survey(symbols=before.free_symbols, most=3)
    if after.is_infinite:
        fine, middle, coarse = loads(survey.point({}) or {}, 100, 1, 4, 16)
        diverges = after == -sp.oo and fine - middle > 1.5 * abs(middle - coarse) + 1e-3 * fine
        return Verdict("true" if diverges else "false", f"{method}, which must grow as the grid shrinks")
    right = Evaluator(after)

    def sides(point: Point, accuracy: Accuracy) -> Values:
        if accuracy.digits or accuracy.places:
            raise TooCostly("the grid is for double precision and fixed rules")
        fine, coarse = loads(point, 50 * 2**accuracy.level, 1, 2)
        return 2 * fine - coarse, 1 - right(point, accuracy)

    return decide(sides, survey, method, 2, absolute=True)
