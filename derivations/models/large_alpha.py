"""As α → ∞ at β ∝ 1/√α, the perceptron becomes a Gaussian field whose covariance is a function of the overlap."""

from __future__ import annotations

from functools import cache

import sympy as sp

from derivations import rules
from derivations.algebra import elementary
from derivations.algebra.overlaps import samples
from derivations.checks import large_limits, routes
from derivations.checks.verdict import Verdict, all_of
from derivations.errors import NotDerivable
from derivations.learning.errors import error_rate
from derivations.losses import STEP, definition
from derivations.models.gaussian_field import q
from derivations.objects.averages import CorrelatedAverage, GaussianAverage, LabelAverage
from derivations.objects.cases import cases
from derivations.objects.covariance import Covariance, Entry
from derivations.objects.nodes import rewrite, the_only
from derivations.replica import action
from derivations.step import Line, Step, rule
from derivations.symbols import a, alpha, b, beta, constraint, d, indexed, kappa, r, xi0, xi1, y, z

__all__ = [
    "centred_factor",
    "choose_factor",
    "pair_by_pair",
    "sample_term",
    "second_cumulant",
    "sign_correlation",
]


def _sign(field: sp.Expr) -> sp.Expr:
    return sp.Piecewise((-1, field < 0), (1, True))


@cache
def sign_correlation() -> Step:
    """ξ(q), the mean product of the signs of two unit Gaussians with correlation q. It vanishes at q = 0."""
    product = _sign(xi0) * GaussianAverage(_sign(q * xi0 + sp.sqrt(1 - q**2) * xi1), xi1)
    return (
        Line(r"\xi(q)", GaussianAverage(product, xi0), origin="definition")
        .then(rules.integrate_gaussian, xi1)
        .then(rules.differentiate, q, name=r"\xi'(q)")
        .then(rules.integrate_gaussian, xi0)
        .then(elementary.gather_roots, q)
        .then(elementary.integrate_from_zero, q, name=r"\xi(q)")
    )


def perceptron_beta() -> sp.Expr:
    """The perceptron's inverse temperature when the field's is β. The field is d√α times the correlation with the labels."""
    return beta * d * sp.sqrt(alpha) / samples() / (error_rate(0) - error_rate(1))


def _on_both_labels(before: sp.Expr, after: sp.Expr) -> Verdict:
    return all_of(routes.identity(before.subs(z, label * z), after.subs(y, label)) for label in (1, -1))


@rule("Write the step through the sign of the field", _on_both_labels)
def through_the_sign(expr: sp.Expr) -> sp.Expr:
    """A cost v(yz) that is constant on either side of zero is linear in y sign z."""
    below, above = (case.formula for case in cases(expr, z))
    return (above + below) / 2 + (above - below) / 2 * y * sp.sign(z)


@cache
def cost() -> Step:
    """The step cost with no margin."""
    line = definition(STEP).then(rules.substitute, {kappa: 0})
    return line.then(through_the_sign, name=r"V(y \mid z)")


def centred_factor() -> dict[sp.FunctionClass, sp.Lambda]:
    """I for the number of errors, counted from its mean m/2."""
    return {
        constraint: sp.Lambda((y, z), sp.exp(-perceptron_beta() * (cost().expr - cost().expr.subs(y, 0))))
    }


def _written_out(before: sp.Expr, after: sp.Expr, functions: dict[sp.FunctionClass, sp.Lambda]) -> Verdict:
    return routes.identity(
        before, after, functions=functions, how="the previous line evaluated with this factor"
    )


@rule("Choose the weight of a sample", _written_out, "definition")
def choose_factor(expr: sp.Expr, functions: dict[sp.FunctionClass, sp.Lambda]) -> sp.Expr:
    """A substitution under a product over replicas."""
    return rules.substitute(expr, functions)


@rule("Expand in 1/√α: only the second cumulant survives", large_limits.many_samples, "limit")
def second_cumulant(expr: sp.Expr) -> sp.Expr:
    """α log E Π_a exp(f_a/√α) → ½ E (Σ_a f_a)², for an f that is odd in the field."""
    average = the_only(expr, CorrelatedAverage)
    product, small, total = average.integrand, sp.Dummy(positive=True), sp.Dummy()
    if not (isinstance(product, sp.Product) and isinstance(product.function, sp.exp)):
        raise NotDerivable("the integrand is not a product of exponentials")
    size, odd = (sp.sqrt(alpha) * product.function.exp).as_independent(average.label, as_Add=False)
    if size.has(alpha) or odd.xreplace({average.variable: -average.variable}) != -odd:
        raise NotDerivable("the exponent is not odd in the field and of order 1/√α")
    # An odd moment vanishes, and the even ones are the same for both labels. The limit is the term in α^(−1).
    even = 1 + (small * size.subs(y, 1) * total) ** 2 / 2
    outer = expr.xreplace({the_only(expr, LabelAverage): even}).subs(alpha, small**-2)
    limit = (small**2 * outer).diff(small, 2).subs(small, 0) / 2
    return limit.coeff(total, 2) * average.of(sp.Sum(odd, *product.limits) ** 2)


@rule("Average each pair of replicas", large_limits.two_fields)
def pair_by_pair(expr: sp.Expr, correlation: Line) -> sp.Expr:
    """E (Σ_a sign z_a)² → Σ_ab ξ(Q_ab), for fields of unit variance: on the sphere, or with weights ±1."""

    def pairs(node: sp.Basic) -> sp.Expr | None:
        square = sp.Sum(sp.sign(indexed(z, a)), (a, 1, r)) ** 2
        if not (isinstance(node, CorrelatedAverage) and node.integrand == square):
            return None
        return sp.Sum(correlation.expr.xreplace({q: Entry(node.covariance, a, b)}), (b, 1, r), (a, 1, r))

    return rewrite(expr, pairs, "average of a squared sum of signs")


def sample_term() -> Line:
    """All that depends on α in the replicated potential."""
    line = action.potential()
    return line.part(r"\alpha\log\Psi_\mathrm{out}^{(r)}", line.expr.as_independent(alpha, as_Add=True)[1])


@cache
def gaussian_term() -> Step:
    """Its limit. The maximum of the field, per dimension, is √α·R."""
    return (
        sample_term()
        .then(choose_factor, centred_factor(), uses=[cost()])
        .then(second_cumulant)
        .then(pair_by_pair, sign_correlation())
    )


def _as_a_gaussian_field(before: sp.Expr, after: sp.Expr) -> Verdict:
    pairs = the_only(before, sp.Sum)
    summed = sp.Sum(after.xreplace({q: the_only(pairs, Entry)}), *pairs.limits)
    return routes.identity(before, beta**2 * summed / 2)


@rule("Read off the covariance", _as_a_gaussian_field, "definition")
def read_covariance(expr: sp.Expr) -> sp.Expr:
    """A Gaussian field has the term ½β² Σ_ab ξ(Q_ab) in its place."""
    pairs = the_only(expr, sp.Sum)
    return 2 * expr / pairs / beta**2 * pairs.function.xreplace({the_only(pairs, Entry): q})


@cache
def covariance() -> Step:
    """ξ(q) of the Gaussian field that the perceptron becomes."""
    return gaussian_term().then(read_covariance, name=r"\xi(q)")


def for_perceptron(expr: sp.Expr) -> sp.Expr:
    """With that ξ."""
    return rules.substitute(expr, {Covariance: Covariance.given_by(sp.Lambda(q, covariance().expr))})
