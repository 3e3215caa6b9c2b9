"""Rules that turn the average over the data into an extremum over overlap matrices."""

from __future__ import annotations

import sympy as sp

from derivations.algebra.averages import CorrelatedAverage, GaussianAverage, PriorAverage
from derivations.algebra.nodes import (
    OverlapIntegral,
    QuadraticForm,
    Tr,
    conjugate_matrix,
    outermost,
    overlap_matrix,
    rewrite,
    the_only,
)
from derivations.checks import routes
from derivations.errors import NotDerivable
from derivations.step import rule
from derivations.symbols import a, alpha, b, d, indexed, m, r, z


def _loading(field: sp.Expr, average: GaussianAverage) -> sp.Expr:
    """∂field/∂X_i, for a field that is a sum over the family X_i and linear in it."""
    total = the_only(field, sp.Sum)
    summand = total.function.xreplace({total.variables[0]: average.indices[0]})
    loading = (field / total * summand) / average.variable
    if loading.has(average.label):
        raise NotDerivable(f"{field} is not linear in {average.label}")
    return loading


def _covariance(first: sp.Expr, second: sp.Expr, average: GaussianAverage) -> sp.Expr:
    """Stein's lemma, E[X_i F] = E[∂F/∂X_i], applied to the product of two linear fields."""
    product = _loading(first, average) * _loading(second, average)
    constant, summand = product.as_independent(*average.indices)
    return constant * sp.Sum(summand, *average.ranges)


@rule("Average the product of two fields by Stein's lemma", routes.identity)
def second_moment(expr: sp.Expr) -> sp.Expr:
    """E_X (Σ_i X_i u_i)(Σ_j X_j v_j) → Σ_i u_i v_i."""

    def contract(node: sp.Basic) -> sp.Expr | None:
        if not (isinstance(node, GaussianAverage) and len(node.ranges) == 1):
            return None
        constant, fields = node.integrand.as_independent(node.label)
        if not (fields.is_Mul and len(fields.args) == 2):
            return None
        return constant * _covariance(fields.args[0], fields.args[1], node)

    return rewrite(expr, contract, "Gaussian average of two linear fields")


@rule("Average over the fields in place of the data", routes.identity)
def gaussian_fields(expr: sp.Expr) -> sp.Expr:
    """The r fields are linear in Gaussian data, so they are Gaussian, and their covariance is all that counts."""

    def change_variables(node: sp.Basic) -> sp.Expr | None:
        if not (isinstance(node, GaussianAverage) and isinstance(node.integrand, sp.Product)):
            return None
        (field,) = (argument for argument in node.integrand.function.args if argument.has(node.label))
        covariance = sp.Lambda((a, b), _covariance(field, field.xreplace({a: b}), node))
        integrand = node.integrand.xreplace({field: indexed(z, a)})
        return CorrelatedAverage(integrand, indexed(z, a), [(a, 1, r)], covariance)

    return rewrite(expr, change_variables, "Gaussian average of a product over replicas")


@rule("Fix the overlaps with a δ function in Fourier form", routes.identity)
def introduce_overlaps(expr: sp.Expr) -> sp.Expr:
    """Insert 1 = ∫dQ dQ̂ exp(d/2 Tr Q̂(C − Q)), where C is the covariance of the fields, and put Q for C."""
    prior = the_only(expr, PriorAverage)
    covariance = the_only(prior, CorrelatedAverage).covariance
    total = the_only(covariance.expr, sp.Sum)
    if total.function != prior.variable * prior.variable.xreplace({a: b}):
        raise NotDerivable("the covariance of the fields is not an overlap of the weights")
    sites = d * covariance.expr / total * QuadraticForm(conjugate_matrix, prior.variable, (a, 1, r)) / 2
    source = prior.of(sp.Product(sp.exp(sites), *total.limits))
    fixed = prior.integrand.xreplace({covariance: overlap_matrix})
    integrand = sp.exp(-d * Tr(overlap_matrix, conjugate_matrix) / 2) * source * fixed
    return expr.xreplace({prior: OverlapIntegral(integrand, overlap_matrix, conjugate_matrix)})


@rule("Keep the exponent as d → ∞ with m = αd", routes.large_d, "limit")
def saddle_point_method(expr: sp.Expr) -> sp.Expr:
    """∫dQ dQ̂ exp(dΦ) → Φ. The integral is exp(d extr Φ) to leading order."""
    if outermost(expr, OverlapIntegral) != [expr]:
        raise NotDerivable("the expression is not an integral over overlaps")
    factors = (factor.as_base_exp() for factor in sp.Mul.make_args(expr.args[0]))
    exponent = sp.Add(*(power.subs(m, alpha * d) / d * sp.log(base) for base, power in factors))
    if exponent.has(d):
        raise NotDerivable("the integrand is not exponential in d")
    return exponent
