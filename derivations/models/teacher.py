"""Teacher and student, eqs. (31) and (32): the Bayes-optimal free entropy, the errors, and their limits.

The teacher is drawn from the student's prior and fits every label, so it is one more replica. The free entropy is
then the slope of the replicated potential at r = 1, where random labels have it at r = 0.
"""

from __future__ import annotations

from functools import cache

import sympy as sp

from derivations import rules
from derivations.algebra import elementary
from derivations.checks import asymptotics, routes
from derivations.checks import teacher as checks
from derivations.errors import NotDerivable
from derivations.functional import Functional
from derivations.learning.errors import error_rate
from derivations.losses import STEP
from derivations.model import BINARY
from derivations.objects.averages import GaussianAverage, LabelAverage, split_off_constants
from derivations.objects.cases import sign
from derivations.objects.nodes import collected, linear_terms, rewrite
from derivations.objects.tails import H
from derivations.replica import free_energy
from derivations.step import Line, Step, rule
from derivations.symbols import Q, alpha, constraint, kappa, q0, q0_hat, r, u, v, xi0, y, z

__all__ = [
    "asymptote",
    "error_definition",
    "free_entropy",
    "hard_constraint",
    "large_alpha_functional",
    "orthants",
    "replicated",
    "rescale",
    "spinodal_functional",
    "sum_labels",
    "teacher_limit",
    "transition_functional",
]

ENTROPY = "s"
gap = sp.Symbol("c", positive=True)  # α²(1 − q₀), which stays finite at large α


@rule("Sum over the label instead of averaging", checks.summed_labels, "definition")
def sum_labels(expr: sp.Expr) -> sp.Expr:
    """The teacher's own constraint chooses the label, so the two values no longer carry ½ each."""
    return rewrite(expr, lambda node: 2 * node if isinstance(node, LabelAverage) else None, "label average")


@rule("Differentiate in r at r = 1", checks.slope_at_one, "continuation")
def teacher_limit(expr: sp.Expr) -> sp.Expr:
    """The coefficient of r − 1, the number of students, with r taken to be real."""
    if expr.has(sp.Sum, sp.Product):
        raise NotDerivable("a sum or product over replicas cannot be continued in r")
    return collected(linear_terms(split_off_constants(expr.diff(r).subs(r, 1))))


def _alignment(factor: sp.Expr, gaussian: sp.Symbol) -> sp.Expr | None:
    """H(aξ) is the chance that a unit Gaussian is positive, given ξ. This is the correlation of the two."""
    if factor == sp.Heaviside(gaussian):
        return sp.S.One
    slope = factor.args[0] / gaussian if isinstance(factor, H) else gaussian
    return None if slope.has(gaussian) else -sign(slope) * sp.sqrt(sp.cancel(slope**2 / (1 + slope**2)))


def _orthant(term: sp.Expr, gaussian: sp.Symbol) -> sp.Expr | None:
    constant, product = term.as_independent(gaussian, as_Add=False)
    correlations = []
    for factor in sp.Mul.make_args(product) if product != 1 else ():
        base, power = factor.as_base_exp()
        if power not in (1, 2) or (correlation := _alignment(base, gaussian)) is None:
            return None
        correlations += [correlation] * int(power)
    if len(correlations) != 2:
        return constant / 2 ** len(correlations) if len(correlations) < 2 else None
    cosine = sp.Mul(*correlations)
    angle = sp.acos(cosine) if sign(cosine) > 0 else sp.pi - sp.acos(-cosine)
    return constant * (sp.pi - angle) / (2 * sp.pi)


@rule("Measure the wedge in which the Gaussians are positive", routes.identity)
def orthants(expr: sp.Expr) -> sp.Expr:
    """One centred Gaussian is positive with chance ½, and two at an angle θ with chance (π − θ)/2π."""

    def measured(node: sp.Basic) -> sp.Expr | None:
        if not isinstance(node, GaussianAverage):
            return None
        chances = [_orthant(term, node.variable) for term in sp.Add.make_args(sp.expand(node.integrand))]
        return None if None in chances else sp.expand(sp.Add(*chances))

    return rewrite(expr, measured, "average of at most two Gaussian tails")


@rule("Absorb the hyperbolic cosine into a shift of the Gaussian", routes.identity)
def tilt(expr: sp.Expr) -> sp.Expr:
    """E[cosh(aξ) f(ξ)] → exp(a²/2) E f(ξ + a), for an even f."""

    def shifted(node: sp.Basic) -> sp.Expr | None:
        if not isinstance(node, GaussianAverage):
            return None
        xi = node.variable
        for factor in sp.Mul.make_args(node.integrand):
            if isinstance(factor, sp.cosh) and not (shift := factor.args[0] / xi).has(xi):
                rest = node.integrand / factor
                if rest.subs(xi, -xi) != rest:
                    raise NotDerivable(f"{rest} is not even in {xi}")
                moved = sp.expand_mul(rest.subs(xi, xi + shift))
                return sp.exp(shift**2 / 2) * node.of(moved)
        return None

    return rewrite(expr, shifted, "average of a hyperbolic cosine times a function")


@rule("Rescale the Gaussian", routes.identity)
def rescale(expr: sp.Expr, width: sp.Expr) -> sp.Expr:
    """E f(ξ) → σ E[exp((1 − σ²)ξ²/2) f(σξ)], in the averages that hold H."""

    def stretched(node: sp.Basic) -> sp.Expr | None:
        if not (isinstance(node, GaussianAverage) and node.has(H)):
            return None
        xi = node.variable
        return width * node.of(sp.exp((1 - width**2) * xi**2 / 2) * node.integrand.subs(xi, width * xi))

    return rewrite(expr, stretched, "Gaussian average of H")


@rule("Take the limit", asymptotics.power_series, "limit")
def leading_coefficient(expr: sp.Expr, large: sp.Symbol) -> sp.Expr:
    """The limit of large·f, where f vanishes like 1/large, by l'Hôpital's rule."""
    small = sp.Dummy(positive=True)
    vanishing = (expr / large).subs(large, 1 / small)
    if vanishing.subs(small, 0) != 0:
        raise NotDerivable(f"the expression diverges with {large}")
    slope = vanishing.diff(small).replace(lambda node: node.is_Pow, lambda p: sp.factor(p.base) ** p.exp)
    return sp.factor_terms(slope).subs(small, 0)


@rule("Impose the other equation with a Lagrange multiplier", checks.multiplier, "definition")
def constrain(expr: sp.Expr, condition: Line, variable: sp.Symbol) -> sp.Expr:
    """f → f − λg, with the λ that makes it stationary in `variable` where g = 0."""
    return expr - expr.diff(variable) / condition.expr.diff(variable) * condition.expr


def replicated(weights: str) -> Line:
    """The replica-symmetric potential at real r, as random labels left it just before r → 0."""
    end = free_energy.spherical_free_energy(0) if weights == "spherical" else free_energy.free_energy(0)
    line = next(step.previous for step in end.steps if step.rule is rules.replica_limit)
    if weights == "spherical":
        return line
    return free_energy.with_values(line.then(rules.substitute, {Q: 1}), BINARY)


def hard_constraint() -> dict[sp.FunctionClass, sp.Lambda]:
    """A weight vector counts only if it makes no error."""
    return {v: sp.Lambda(z, sp.piecewise_fold(1 - STEP.expr.subs(kappa, 0)))}


@cache
def free_entropy(weights: str) -> Step:
    """The function whose extremum is E log Z / d, where Z is the mass of the students that fit every label."""
    line = (
        replicated(weights)
        .then(rules.substitute, {constraint: sp.Lambda((y, z), v(y * z))})
        .then(sum_labels)
        .then(rules.absorb_label)
        .then(rules.substitute, hard_constraint())
        .then(rules.integrate_gaussian, u)
        .then(teacher_limit, name=ENTROPY)
        .then(orthants)
    )
    # After the rescaling the integrand stays smooth as q₀ → 1.
    return (line if weights == "spherical" else line.then(tilt)).then(rescale, sp.sqrt(1 - q0))


def vote() -> sp.Expr:
    """The mean output of the replicas, the teacher among them, on a new sample whose shared field is √q₀ ξ₀."""
    field = sp.sqrt(q0) * xi0 + sp.sqrt(1 - q0) * u
    return GaussianAverage(sp.Piecewise((1, field > 0), (-1, True)), u)


def error_definition(student: str) -> Line:
    """The "gibbs" student is one more replica. The "bayes" student follows the majority, which is the sign of ξ₀."""
    answer = {"gibbs": vote(), "bayes": 2 * sp.Heaviside(xi0) - 1}[student]
    return Line(
        rf"\epsilon_\mathrm{{{student.title()}}}",
        GaussianAverage(error_rate(vote() * answer), xi0),
        origin="definition",
    )


@cache
def error(student: str) -> Step:
    """The chance of misclassifying a new sample, eq. (4), in terms of the overlap."""
    return error_definition(student).then(rules.integrate_gaussian, u).then(orthants)


@cache
def spherical_overlap() -> sp.Expr:
    """q₀ in terms of q̂₀, from Q̂ = I − Q⁻¹ at r = 1."""
    conjugate = -free_energy.overlaps(0, diagonal=1).inverse().entries[0].subs(r, 1)
    (solution,) = sp.solve(conjugate - q0_hat, q0)
    return solution


@cache
def functional(weights: str) -> Functional:
    """The free entropy. On the sphere its variable is q̂₀, whose digits fix those of both q₀ and 1 − q₀."""
    if weights == "binary":
        return Functional(free_entropy(weights), (q0, q0_hat), (alpha,))
    change = {1 - q0: sp.cancel(1 - spherical_overlap()), q0: spherical_overlap()}
    return Functional(free_entropy(weights).then(rules.substitute, change), (q0_hat,), (alpha,))


SCALING = {q0: 1 - gap / alpha**2}


@cache
def asymptote(student: str) -> Step:
    """The limit of α × error, in terms of c."""
    scaled = error(student).then(rules.substitute, SCALING)
    product = scaled.then(rules.multiply, alpha, name=rf"\alpha\,{scaled.name}")
    return product.then(leading_coefficient, alpha)


@cache
def large_alpha_functional() -> Functional:
    """On the sphere, the limit of s + log α. Its maximum fixes c."""
    shifted = free_entropy("spherical").then(elementary.add, sp.log(alpha), name=rf"{ENTROPY} + \log\alpha")
    limit = shifted.then(rules.substitute, SCALING).then(rules.take_limit, alpha)
    observables = {f"{student}_asymptote": asymptote(student).expr for student in ("gibbs", "bayes")}
    return Functional(limit, (gap,), (), observables)


@cache
def transition_functional() -> Functional:
    """For binary weights, the α at which the entropy is that of the teacher alone: zero."""
    return Functional(
        free_entropy("binary").then(rules.solve_linear, alpha, name=r"\alpha_\mathrm{t}"), (q0, q0_hat), ()
    )


@cache
def spinodal_functional() -> Functional:
    """For binary weights, the largest α at which both saddle-point equations hold with q₀ < 1."""
    in_overlap, in_conjugate = functional("binary").derivatives
    along = in_overlap.then(rules.solve_linear, alpha, name=r"\alpha")
    return Functional(along.then(constrain, in_conjugate, q0, name=r"\alpha_\mathrm{sp}"), (q0, q0_hat), ())
