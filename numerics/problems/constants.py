"""The constant C for each kind of weights, and whether its solution passes the optimality conditions."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from functools import cache

import numpy as np
import sympy as sp

from derivations.models import continuous, frozen_field, large_alpha
from derivations.objects.averages import GaussianAverage
from derivations.objects.nodes import outermost
from derivations.symbols import beta, q0, q1, xi0, xi1
from numerics.engine import refine
from numerics.engine.arithmetic import Array, exclusive
from numerics.engine.compile.vectorised import Values, Vectorised
from numerics.engine.problem import Problem, locate
from numerics.engine.refine import Solution
from numerics.engine.system import system
from numerics.errors import FEWER_DIGITS, NoSolution, advising
from numerics.problems.charts import OVERLAP_AND_POSITIVE

# Where the optimality condition is tested. Closer to 1, cosh leaves the range of float64.
SCAN = (*np.linspace(0, 0.98, 50), 0.99, 0.999, 0.9999)


@exclusive
def spherical(digits: int, engine: str) -> tuple[Solution, bool]:
    found = refine.closed_form(continuous.constant_functional(), {}, digits, engine)
    return replace(found, point=found.observables), all(continuous.optimality().values())


@exclusive
@advising(FEWER_DIGITS)
def frozen(digits: int, engine: str) -> Solution:
    """In the Gaussian field's own β, with the replicon among the observables."""
    problem = Problem(system(frozen_field.constant_functional()), OVERLAP_AND_POSITIVE, 0, engine)
    return refine.refine(problem, {}, locate(problem, {}, [(0, 0)]), digits)


def binary(digits: int, engine: str) -> tuple[Solution, bool]:
    found = frozen(digits, engine)
    point = {"q0": found.point["q0"], **{name: found.observables[name] for name in ("q0_hat", "b_star")}}
    return replace(found, point=point), found.observables["replicon"] > 0 and _passes_scan()


@cache
def _passes_scan() -> bool:
    return min(parisi_slopes(SCAN)) > 0


@cache
def _compiled(expr: sp.Expr) -> tuple[Vectorised, dict[GaussianAverage, sp.Symbol]]:
    names = {node: sp.Symbol(f"average{k}") for k, node in enumerate(outermost(expr, GaussianAverage))}
    return Vectorised([expr.xreplace(names)]), names


def _on_grid(expr: sp.Expr, values: Values) -> Array:
    """Nested averages by the trapezoid rule. In `values` each Gaussian holds its nodes, along an axis of its own."""
    function, names = _compiled(expr)
    averages = {}
    for average, name in names.items():
        nodes = values[average.variable]
        weights = np.exp(-(nodes**2) / 2)
        terms = _on_grid(average.integrand, values) * weights / weights.sum()
        averages[name] = terms.sum(axis=int(np.argmax(nodes.shape)), keepdims=True)
    return function({**values, **averages})[0]


@exclusive
def parisi_slopes(overlaps: Iterable[float], at: tuple[float, float] | None = None) -> list[float]:
    """For each q up to 0.9999, what adding ε to y(s) on (q, 1) adds to the functional, per unit ε, to within 1e-10.

    The frozen solution is the minimum if none is negative. `at` is a (q₀, β) to test in its place.
    """
    edge, cold = at or map(float, frozen(15, "arb").point.values())
    below, above = (
        large_alpha.for_perceptron(line.expr)
        for line in (frozen_field.slope_below(), frozen_field.slope_above())
    )

    def slope(q: float, step: float) -> float:
        # The weight cosh h moves the inner Gaussian by the spread of h, which also sets the finest scale.
        spread = 1 + cold / (1 - max(q, edge) ** 2) ** 0.25
        outer, inner = np.arange(-9, 9, step / 2), np.arange(-9 - spread, 9 + spread, step / spread)
        values = {q0: min(q, edge), q1: max(q, edge), beta: cold, xi0: outer[:, None], xi1: inner[None, :]}
        return _on_grid(below if q < edge else above, values).item()

    slopes = [(slope(q, 0.3), slope(q, 0.37)) for q in overlaps]
    if not all(abs(fine - coarse) < 1e-10 for fine, coarse in slopes):
        raise NoSolution(
            "the optimality condition did not settle on its grid", advice="use overlaps up to 0.9999"
        )
    return [fine for fine, _ in slopes]
