"""How √α·R grows on the sphere under an ansatz with finitely many steps."""

from __future__ import annotations

from functools import cache

import sympy as sp

from derivations import rules
from derivations.algebra import elementary
from derivations.checks.asymptotics import extrapolating
from derivations.checks.evaluator import evaluators
from derivations.checks.verdict import Verdict
from derivations.functional import Functional, stationary
from derivations.losses import STEP
from derivations.model import Ansatz
from derivations.models import gaussian_field, large_alpha
from derivations.objects.covariance import Covariance
from derivations.replica import zero_temperature
from derivations.step import Line, Step
from derivations.symbols import Omega, alpha, beta, chi, kappa, overlap, q0, scaled_sizes

__all__ = [
    "cut_off",
    "matches_one_step",
    "one_step_law",
    "one_step_limit",
    "symmetric_limit",
    "symmetric_prefactor",
]

c, s, t, L = sp.symbols("c s t L", positive=True)
SCALED = r"\sqrt\alpha\,R"


def complexity(steps: int) -> Line:
    """R at no margin, as a function of the order parameters."""
    energy = zero_temperature.energy(STEP, Ansatz(steps)).at({})
    return Line("R", energy.observables["rademacher"].subs(kappa, 0), origin="definition")


@cache
def symmetric_limit() -> Step:
    """At RS the two terms that depend on χ balance when χ is of order α^(−2/3)."""
    third = alpha ** sp.Rational(1, 3)
    return (
        complexity(0)
        .then(rules.substitute, {chi: c**2 / third**2})
        .then(rules.multiply, third, name=r"\alpha^{1/3} R")
        .then(elementary.slow_limit, alpha)
    )


@cache
def symmetric_prefactor() -> Step:
    """The limit of α^(1/3)·R at RS."""
    return symmetric_limit().then(elementary.minimise, c)


def field_units() -> dict[sp.Symbol, sp.Expr]:
    """The perceptron's χ and Ω in terms of the Gaussian field's χ and y₁. The two differ in their unit of energy."""
    ratio = large_alpha.perceptron_beta() / beta
    return {chi: ratio * chi, Omega: scaled_sizes(1)[0] / chi}


@cache
def cut_off(steps: int) -> Line:
    """√α·R with k steps, up to terms that vanish as α → ∞. It is matched together from two derivations.

    The Gaussian field gains χξ′(1)/2 by relaxing within a state, which is infinite for the perceptron. In its place
    stands what the samples gain at RS, by the few that lie within √(2χ) of the boundary and are put right.
    """
    field = gaussian_field.spherical_maximum(steps).expr.subs(Covariance(1, 1), 0)
    gain = symmetric_limit().expr.coeff(c) * sp.sqrt(alpha * field_units()[chi])
    return Line(SCALED, large_alpha.for_perceptron(field) + gain, origin="postulated")


@cache
def cut_off_functional(steps: int) -> Functional:
    """In c = √α·χ and L = log α, so that α may have more digits than a computer could hold."""
    line = cut_off(steps).then(rules.substitute, {chi: c * sp.exp(-L / 2), alpha: sp.exp(L)})
    return stationary(
        line.then(rules.expand_logarithms), (c, *scaled_sizes(steps), *map(overlap, range(steps)))
    )


def matches_one_step(formula: sp.Expr) -> Verdict:
    """Is `formula` the limit of the whole 1RSB functional, on the scale χ ∝ 1/√α where its maximum lies?"""
    roots = (200, 300, 500, 800, 1300)
    whole = sp.sqrt(alpha) * complexity(1).expr.subs(field_units(), simultaneous=True)
    sides = evaluators(*(side.subs(chi, c / sp.sqrt(alpha)) for side in (whole, formula)))
    return extrapolating(sides, lambda root: {alpha: root**2}, roots, "the whole 1RSB functional at √α", 6)


@cache
def one_step_limit() -> Step:
    """With L = log α, the terms balance when 1 − q₀ is of order 1/L and y₁ of order L^(3/4)."""
    slope = s * L ** sp.Rational(3, 4)
    scaling = {
        chi: 1 / (slope**2 * sp.exp(L / 2)),
        q0: 1 - t**2 / L,
        scaled_sizes(1)[0]: slope,
        alpha: sp.exp(L),
    }
    scaled = Line(r"L^{-1/4}\sqrt\alpha\,R", cut_off(1).expr.subs(scaling) / L ** sp.Rational(1, 4))
    return scaled.then(elementary.slow_limit, L)


@cache
def one_step_prefactor() -> Step:
    """The limit of √α·R/(log α)^(1/4) at 1RSB."""
    return one_step_limit().then(elementary.minimise, s, t)


def one_step_law() -> sp.Expr:
    """The leading term of √α·R at 1RSB, as α → ∞."""
    return one_step_prefactor().expr * sp.log(alpha) ** sp.Rational(1, 4)
