"""Second routes for the function F(x, y)."""

from __future__ import annotations

import math
from typing import Any

import sympy as sp
from mpmath import MPContext

from derivations.checks import integrals
from derivations.checks.asymptotics import extrapolated
from derivations.checks.evaluator import Evaluator, Point, Setting
from derivations.checks.routes import decide
from derivations.checks.verdict import Verdict, all_of
from derivations.symbols import alpha


def marchenko_pastur(ratio: float, count: int = 60) -> integrals.Nodes:
    """Nodes and weights of the density itself, in the angle that makes it smooth and periodic."""
    angles = (math.pi * (k + 0.5) / count for k in range(count))
    bulk = ((1 + ratio + 2 * math.sqrt(ratio) * math.cos(angle), math.sin(angle) ** 2) for angle in angles)
    return [(0.0, max(0, 1 - ratio)), *((value, 2 * ratio * sine / (count * value)) for value, sine in bulk)]


def _laws(name: str) -> list[tuple[float, integrals.Nodes]]:
    if name.startswith("Marchenko"):
        return [(ratio, marchenko_pastur(ratio)) for ratio in (0.4, 1.7)]
    return [(1.7, [(1.7, 1.0)])] if "≥" in name else [(0.4, [(0.0, 0.6), (1.0, 0.4)])]


def _at(expr: sp.Expr, ratio: float, first: float = 0.3, second: float = 0.4) -> Point:
    return {alpha: ratio} | {s: {"{x}": first, "{y}": second}[s.name] for s in expr.free_symbols - {alpha}}


def _extremum(expr: sp.Expr, nodes: integrals.Nodes, point: Point) -> float:
    """Over the two multipliers, from their values for no data: 1/x and 1/y."""
    integrand, *multipliers = expr.args
    function = Evaluator(integrand, Setting(spectrum=nodes))
    start = [1 / value for symbol, value in sorted(point.items(), key=str) if symbol != alpha]
    return integrals.stationary_value(
        lambda *at: function({**point, **dict(zip(multipliers, at, strict=True))}, 0), start
    )


def haar_extremum(before: sp.Expr, after: sp.Expr, spectrum: Any) -> Verdict:
    """Integrate over the eigenvalue density, and find the extremum numerically."""
    closed = Evaluator(after, Setting())
    return all_of(
        decide(
            lambda point, order, nodes=nodes: (_extremum(before, nodes, point), closed(point, order)),  # type: ignore[misc]
            [_at(before, ratio)],
            "a numerical extremum over the eigenvalue density",
        )
        for ratio, nodes in _laws(spectrum.name)
    )


def haar_integral(formula: sp.Expr) -> Verdict:
    """With XᵀX = αI, Xw is uniform on a sphere in m dimensions, and E exp(iuᵀXw) is a Bessel function."""
    context, ratio, dimensions = MPContext(), 2, (20, 30, 40, 60, 80, 120)
    coefficient, extremum = formula.as_coeff_Mul()
    point = _at(formula, ratio)

    def sides(point: Point, _: int) -> tuple[complex, complex]:
        product = math.prod(value for symbol, value in point.items() if symbol != alpha)
        logs = [
            float(context.log(context.hyp0f1(ratio * n / 2, -((ratio * n) ** 2) * product / 4))) / n
            for n in dimensions
        ]
        return extrapolated(dimensions, logs), float(coefficient) * _extremum(extremum, [(ratio, 1.0)], point)

    return decide(
        sides, [point], "the exact Haar integral for orthogonal columns at d = 20 to 120, extrapolated", 7
    )
