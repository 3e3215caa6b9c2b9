"""The de Almeida–Thouless condition: does an infinitesimal step of symmetry breaking change the free energy?"""

from __future__ import annotations

from functools import cache

import sympy as sp

from derivations import rules
from derivations.algebra.averages import GaussianAverage
from derivations.algebra.nodes import linear_terms, the_only
from derivations.checks import integrals, routes
from derivations.checks.evaluator import Evaluator, Point
from derivations.checks.verdict import Verdict
from derivations.model import BINARY
from derivations.replica.finite_temperature import for_step_cost, step_free_energy, symmetric
from derivations.replica.free_energy import free_energy
from derivations.replica.saddle_point import Functional
from derivations.step import Step, rule
from derivations.symbols import Q, Q_hat, alpha, q0, q0_hat, q1, q1_hat, x, xi0, xi1

delta, delta_hat = sp.symbols("delta delta_hat", positive=True)
_SPLIT = {q1: q0 + delta, q1_hat: q0_hat + delta_hat}
Z = sp.symbols("Z0:3", positive=True)  # a function of the field, and its first two derivatives


@cache
def cluster_entropy() -> tuple[sp.Expr, sp.Expr]:
    """The coefficients of δ and δ² in ∂_x (1/x) log E Z^x at x = 1, as a variance δ moves out of Z into ξ.

    Z obeys the heat equation, so it becomes Σ δ^(n/2) He_n(ξ) Z_n/n!, whose mean stays Z_0.
    """
    root = sp.Dummy()
    change = sum(root**n * sp.hermite_prob(n, xi1) * Z[n] / (sp.factorial(n) * Z[0]) for n in (1, 2))
    series = sp.series((1 + root) * sp.log(1 + root), root, 0, 5).removeO().subs(root, change)
    averaged = (GaussianAverage(sp.expand(series).coeff(root, power), xi1) for power in (2, 4))
    first, second = (sp.factor(sp.expand(rules.integrate_gaussian(term, xi1))) for term in averaged)
    return first, second


def _differences(before: sp.Expr, after: sp.Expr) -> Verdict:
    """Finite differences in x, at three small splittings: the remainder must be of third order."""
    left, right = (Evaluator(side, routes.setting_for(before, after)) for side in (before, after))

    def sides(point: Point, order: int) -> tuple[complex, complex]:
        def remainder(size: float) -> tuple[complex, complex]:
            at = {
                **point,
                delta: size,
                delta_hat: size / 2,
                q1: point[q0] + size,
                q1_hat: point.get(q0_hat, 0) + size / 2,
            }
            return integrals.slope(lambda block: left({**at, x: block}, order), 1.0, 1e-2) / size**2, right(
                at, order
            ) / size**2

        (slope, series), *larger = map(remainder, (2e-3, 4e-3, 8e-3))
        gaps = [slope - series, *(exact - approximate for exact, approximate in larger)]
        return 1 + (8 * gaps[0] - 6 * gaps[1] + gaps[2]) / 3, 1

    return routes.decide(
        sides, routes.points_for(right), "finite differences in x at shrinking splittings", 5
    )


@rule("Expand the slope at x = 1 in the splitting of the overlaps", _differences, "limit")
def small_splitting(expr: sp.Expr) -> sp.Expr:
    """∂Φ/∂x at x = 1, to second order in δ = q₁ − q₀ and its conjugate."""
    total, size, merged = sp.S.Zero, sp.Dummy(), {q1: q0, q1_hat: q0_hat}
    for term in linear_terms(expr):
        if not term.has(GaussianAverage):
            slope = (
                term.diff(x).subs(x, 1).subs(_SPLIT).subs({delta: size * delta, delta_hat: size * delta_hat})
            )
            total += sum(slope.diff(size, n).subs(size, 0) / sp.factorial(n) for n in range(3))
            continue
        outer = the_only(term, GaussianAverage)
        partition = the_only(outer.integrand, GaussianAverage).integrand.subs(x, 1).subs(merged)
        variance, splitting = (q0_hat, delta_hat) if partition.has(q0_hat) else (q0, delta)
        derivatives = {Z[n]: partition.diff(xi0, n) / sp.sqrt(variance) ** n for n in range(3)}
        for power, coefficient in enumerate(cluster_entropy(), 1):
            total += (
                x
                * term
                / outer
                * splitting**power
                * outer.of(sp.factor_terms(coefficient.xreplace(derivatives)))
            )
    return total


@cache
def splitting(weights: str) -> Step:
    if weights == "spherical":
        return step_free_energy(weights, 1).then(small_splitting, name="W")
    binary = (
        free_energy(1).then(rules.substitute, {Q: 1, Q_hat: 0}).then(rules.discrete_prior, BINARY)
    )  # Q̂ cancels
    return for_step_cost(binary).then(small_splitting, name="W")


def replicon(expansion: sp.Expr) -> sp.Expr:
    """The determinant of the curvature in the splittings, relative to its value with no samples. RS needs it positive."""
    variables = [variable for variable in (delta, delta_hat) if expansion.has(variable)]
    names = {average: sp.Dummy() for average in expansion.atoms(GaussianAverage)}
    determinant = sp.hessian(expansion.xreplace(names), variables).det()
    slope = sp.factor(determinant.diff(alpha) / determinant.subs(alpha, 0))
    return 1 + alpha * slope.xreplace({name: average for average, name in names.items()})


@cache
def symmetric_with_replicon(weights: str) -> Functional:
    plain = symmetric(weights)
    observables = {**plain.observables, "replicon": replicon(splitting(weights).expr)}
    return Functional(plain.derivation, plain.variables, plain.parameters, observables)
