"""Parisi's condition for an RS state: no step of symmetry breaking, at any overlap, may pay."""

from __future__ import annotations

from functools import lru_cache

import sympy as sp

from derivations import rules
from derivations.checks import routes
from derivations.functional import Functional, stationary
from derivations.losses import Loss
from derivations.model import Ansatz, Prior
from derivations.objects.averages import GaussianAverage
from derivations.objects.nodes import linear_terms, the_only
from derivations.replica.finite_temperature import free_energy, nested
from derivations.replica.loss import as_convolution
from derivations.step import Step, rule
from derivations.symbols import q0, q0_hat, q1, q1_hat, x, xi0, xi1

__all__ = ["slope"]


@rule("Take the slope at x = 0", routes.slope_at(x, 0.0, 1e-2, 6), "limit")
def small_blocks(expr: sp.Expr) -> sp.Expr:
    """(1/x) log E Z^x generates the cumulants of log Z, so its slope is half their variance."""
    total = sp.S.Zero
    for term in linear_terms(expr):
        if not term.has(GaussianAverage):
            total += term.diff(x).subs(x, 0)
            continue
        outer = the_only(term, GaussianAverage)
        inner = the_only(outer.integrand, GaussianAverage)
        logarithm = sp.log(inner.integrand.subs(x, 1))
        total += x * term / outer * outer.of(inner.of(logarithm**2) - inner.of(logarithm) ** 2) / 2
    return total


@lru_cache(maxsize=32)
def slope(prior: Prior, loss: Loss, above: bool) -> Step:
    """∂Φ/∂x where the 1RSB free energy is the RS one: at x = 1 with RS overlap q₀, or at x = 0 with RS overlap q₁."""
    if not above:
        return nested(prior, loss, 1).then(small_blocks, name="W").then(as_convolution, xi0, xi1)
    line = free_energy(prior, loss, Ansatz(1)).then(rules.differentiate, x, name="W")
    return line.then(rules.substitute, {x: 1})


@rule("Gather the averages", routes.identity)
def gather_averages(expr: sp.Expr) -> sp.Expr:
    """a E f + b E g → E[af + bg]. A quadrature cannot settle on an integrand that vanishes but for rounding."""
    rest, averages = sp.Add(*linear_terms(expr)).as_independent(GaussianAverage, as_Add=True)
    parts = (term.as_independent(GaussianAverage, as_Add=False) for term in sp.Add.make_args(averages))
    return rest + GaussianAverage(sp.Add(*(factor * average.integrand for factor, average in parts)), xi0)


@lru_cache(maxsize=32)
def trial_step(prior: Prior, loss: Loss, above: bool) -> tuple[Functional, Functional]:
    """For discrete weights: the new overlap at which the slope is stationary in its conjugate, and the slope."""
    line, (new, conjugate) = slope(prior, loss, above), (q1, q1_hat) if above else (q0, q0_hat)
    overlap = (
        line.then(rules.differentiate, conjugate)
        .then(gather_averages)
        .then(rules.solve_linear, new, name=new.name)
    )
    return stationary(overlap), stationary(line)


@lru_cache(maxsize=32)
def in_block_size(prior: Prior, loss: Loss) -> Functional:
    """The 1RSB free energy at given overlaps. Its slope at x = 1 tells whether clusters of that size lower the entropy."""
    return stationary(free_energy(prior, loss, Ansatz(1)), [x])
