"""Binary weights at large α: the frozen solution of the Gaussian field, and the tests of its stability."""

from __future__ import annotations

from functools import cache

import sympy as sp

from derivations import rules
from derivations.functional import Functional, stationary
from derivations.models import gaussian_field, large_alpha
from derivations.objects.covariance import Covariance
from derivations.replica import stability
from derivations.step import Step
from derivations.symbols import alpha, beta, q0, q0_hat, x

__all__ = ["replicon", "slope_above"]


@cache
def replicon() -> Step:
    """1 − β²ξ″(q₀) E (∂²_h log cosh h)², from the curvature of the slope at x = 1 in the splitting of the overlaps."""
    split = gaussian_field.ising_with_conjugates(1).then(stability.small_splitting, name="W")
    conjugate = gaussian_field.conjugate(0, 0)
    line = split.then(stability.curvature, Covariance(q0, 2), name=r"\lambda")
    return line.then(rules.substitute, {q0_hat: conjugate.expr}, uses=[conjugate])


@cache
def constant_functional() -> Functional:
    """Zero entropy is stationarity in β. The value is the limit of √α·R, and `b_star` that of √α·β*."""
    observables = {
        "q0_hat": gaussian_field.conjugate(0, 0).expr,
        "b_star": sp.sqrt(alpha) * large_alpha.perceptron_beta(),
        "replicon": replicon().expr,
    }
    line = gaussian_field.with_covariance(gaussian_field.ising(0), large_alpha.covariance())
    return stationary(line, (q0, beta), **{k: large_alpha.for_perceptron(v) for k, v in observables.items()})


@cache
def slope_above() -> Step:
    """The change per unit ε when ε is added to y(s) on (q₁, 1), for q₁ above the frozen q₀.

    That is one step with β + ε for β, and x = β/(β + ε). The frozen solution is stationary in β, so only x counts.
    """
    slope = gaussian_field.ising(1).then(rules.differentiate, x, name=rf"\partial_x {gaussian_field.PARISI}")
    return slope.then(rules.substitute, {x: 1}).then(rules.multiply, -1 / beta, name="D")


@cache
def slope_below() -> Step:
    """The same on (q₀, 1), for q₀ below the frozen overlap q₁. Now x = ε/(β + ε), and the slope at 0 is half of (xP)″."""
    line = gaussian_field.ising(1).then(rules.multiply, x, name=rf"x{gaussian_field.PARISI}")
    for order in ("", "^2"):
        line = line.then(rules.differentiate, x, name=rf"\partial_x{order} (x{gaussian_field.PARISI})")
    return line.then(rules.substitute, {x: 0}).then(rules.multiply, 1 / (2 * beta), name="D")
