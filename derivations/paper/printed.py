"""Pieces that the paper prints more than once, and ways to pick the matching piece out of a derived line."""

from __future__ import annotations

from functools import cache

import sympy as sp

from derivations.objects.averages import CorrelatedAverage, GaussianAverage, LabelAverage, PriorAverage
from derivations.objects.nodes import Minimum, QuadraticForm, conjugate_matrix, linear_terms, overlap_matrix
from derivations.step import Line, Step
from derivations.symbols import (
    Q,
    Q_hat,
    V,
    a,
    alpha,
    beta,
    chi,
    constraint,
    indexed,
    q0,
    q0_hat,
    q1,
    q1_hat,
    r,
    u,
    w,
    x,
    xi0,
    xi1,
    y,
    z,
)

E = GaussianAverage
half = sp.S.Half
REPLICAS = (a, 1, r)
NORMALISED = "its Gaussian prior is normalised, so that it lacks the paper's 2π"


def replicated_prior() -> sp.Expr:
    return PriorAverage(
        sp.exp(QuadraticForm(conjugate_matrix, indexed(w, a), REPLICAS) / 2), indexed(w, a), [REPLICAS]
    )


def replicated_constraint(covariance: sp.Basic = overlap_matrix) -> sp.Expr:
    product = sp.Product(constraint(y, indexed(z, a)), REPLICAS)
    return LabelAverage(CorrelatedAverage(product, indexed(z, a), [REPLICAS], covariance), y)


def rs_weight(diagonal: sp.Expr = Q_hat) -> sp.Expr:
    return PriorAverage(sp.exp((diagonal - q0_hat) / 2 * w**2 + xi0 * sp.sqrt(q0_hat) * w), w)


def rs_sample() -> sp.Expr:
    return E(constraint(y, sp.sqrt(q0) * xi0 + sp.sqrt(Q - q0) * u), u)


def one_step_exponential(diagonal: sp.Expr = Q_hat) -> sp.Expr:
    field = sp.sqrt(q0_hat) * xi0 + sp.sqrt(q1_hat - q0_hat) * xi1
    return sp.exp((diagonal - q1_hat) / 2 * w**2 + field * w)


def one_step_weight(diagonal: sp.Expr = Q_hat) -> sp.Expr:
    return E(PriorAverage(one_step_exponential(diagonal), w) ** x, xi1)


def one_step_sample() -> sp.Expr:
    return E(E(constraint(y, sp.sqrt(q0) * xi0 + sp.sqrt(q1 - q0) * xi1 + sp.sqrt(Q - q1) * u), u) ** x, xi1)


def psi_w(steps: int, diagonal: sp.Expr = Q_hat) -> sp.Expr:
    return E(sp.log(one_step_weight(diagonal)), xi0) / x if steps else E(sp.log(rs_weight(diagonal)), xi0)


def psi_out(steps: int) -> sp.Expr:
    return LabelAverage(E(sp.log(one_step_sample() if steps else rs_sample()), xi0), y) / (x if steps else 1)


def envelope(field: sp.Expr, susceptibility: sp.Expr = chi) -> sp.Expr:
    return Minimum(V(y, z) + (z - field) ** 2 / (2 * susceptibility), z)


def terms_with(expr: sp.Expr, *kinds: type | sp.Basic) -> sp.Expr:
    return sp.Add(*(term for term in linear_terms(expr) if term.has(*kinds)))


def derived_psi_w(free_energy: Line) -> sp.Expr:
    return -beta * terms_with(free_energy.expr, PriorAverage)


def derived_psi_out(free_energy: Line) -> sp.Expr:
    return -beta / alpha * terms_with(free_energy.expr, LabelAverage)


def step_at(line: Line, equation: int, first: bool = False) -> Step:
    """The step on the way to `line` that gives this equation."""
    return [step for step in line.steps if step.equation == equation][0 if first else -1]


@cache
def lebesgue() -> sp.Expr:
    """The paper's Gaussian prior is not normalised: this is the logarithm of its mass."""
    return sp.log(sp.integrate(sp.exp(-(w**2) / 2), (w, -sp.oo, sp.oo)) ** 2) / 2
