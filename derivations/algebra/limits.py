"""The limits r → 0, β → ∞ and χ → ∞."""

from __future__ import annotations

import sympy as sp

from derivations.algebra.calculus import derivative
from derivations.algebra.elementary import with_factored_bases
from derivations.algebra.leading import Growth
from derivations.checks import asymptotics, large_limits, routes
from derivations.checks.equality import equal
from derivations.errors import NotDerivable
from derivations.objects.averages import Average, GaussianAverage, LabelAverage, split_off_constants
from derivations.objects.covariance import Covariance
from derivations.objects.nodes import (
    Det,
    Minimum,
    Moreau,
    QuadraticForm,
    Tr,
    TraceOf,
    collected,
    linear_terms,
    rewrite,
)
from derivations.step import rule
from derivations.symbols import beta, r, z


@rule("Differentiate in r at r = 0", routes.small_r, "continuation", reads=[r])
def replica_limit(expr: sp.Expr) -> sp.Expr:
    """The coefficient of r in an expression that vanishes at r = 0, with r taken to be real."""
    counted = any(average.ranges.has(r) for average in expr.atoms(Average))
    if counted or any(sp.Tuple(*total.limits).has(r) for total in expr.atoms(sp.Sum, sp.Product)):
        raise NotDerivable("a sum or product over replicas cannot be continued in r")
    if expr.has(Tr, TraceOf, Det, QuadraticForm):
        raise NotDerivable("a matrix of size r cannot be continued in r: open its trace or determinant first")
    for power in expr.atoms(sp.Pow):
        if power.exp.has(r) and _may_vanish(power.base):
            raise NotDerivable(f"the base of {power} may be zero or negative, so it has no expansion in r")
    value, slope = expr.subs(r, 0), derivative(expr, r).subs(r, 0)
    if sp.Tuple(value, slope).has(sp.nan, sp.zoo) or slope.is_infinite or slope.has(sp.Subs, sp.DiracDelta):
        raise NotDerivable("as it is written, the expression has no finite slope at r = 0")
    if sp.expand(value) != 0 and not (verdict := equal(value, sp.S.Zero)):
        unknown = f"it is not known whether the expression vanishes at r = 0: {verdict.method}"
        raise NotDerivable(
            unknown
            if verdict.outcome == "undecided"
            else "the expression does not vanish at r = 0"
            + "; try sum_over_labels first" * expr.has(LabelAverage)
        )
    return collected(linear_terms(split_off_constants(slope).replace(_is_odd, lambda _: sp.S.Zero)))


def _is_odd(node: sp.Basic) -> bool:
    """Of a bounded function, such as the sign of a teacher's field."""
    bounded = isinstance(node, GaussianAverage) and isinstance(node.integrand, sp.sign | sp.tanh | sp.erf)
    return bounded and node.integrand.subs(node.variable, -node.variable) == -node.integrand


def _may_vanish(base: sp.Expr) -> bool:
    """On a whole interval, as a step does."""
    if isinstance(base, sp.Piecewise):
        return any(_may_vanish(case.expr) for case in base.args)
    if base.is_Mul:
        return any(_may_vanish(factor) for factor in base.args if not factor.is_number)
    if base.is_Add:
        return not base.is_positive and any(
            term.has(sp.sign, sp.Heaviside) and not term.has(Average) for term in base.args
        )
    return not base.is_positive and (
        base.is_number or isinstance(base, sp.Heaviside | sp.sign | sp.Max | sp.Min)
    )


def _least_exponent(average: GaussianAverage) -> sp.Expr | None:
    """min F, for exp(−βF) with a quadratic term of its own, of the Gaussian itself or of the Gaussian over √β."""
    w = average.variable
    for scale, own in ((1, 0), (sp.sqrt(beta), w**2 / 2)) if isinstance(average.integrand, sp.exp) else ():
        function = sp.Add(*linear_terms(sp.expand_mul(-average.integrand.exp.subs(w, scale * w) / beta)))
        if (
            not function.has(beta)
            and function.coeff(w, 2) != 0
            and function.coeff(w, 1) != 0
            and not function.is_polynomial(w)
        ):
            return Minimum(function + own, w).as_envelope()
    return None


@rule(
    "Keep the peak of the innermost integral (Laplace's method)",
    asymptotics.large_beta,
    "limit",
    reads=[beta],
)
def laplace_method(expr: sp.Expr, gaussian: sp.Symbol) -> sp.Expr:
    """E_u exp(−βV(h + s u)) → exp(−β min_z [V(z) + (z − h)²/2χ]) at large β, where χ = βs² stays finite.

    It also takes exp(−βF(w)) for a weight whose F has a quadratic term. A Gaussian prior of variance 1 then counts as flat.
    """

    def peak(node: sp.Basic) -> sp.Expr | None:
        if not (isinstance(node, GaussianAverage) and node.variable == gaussian):
            return None
        if (least := _least_exponent(node)) is not None:
            return sp.exp(-beta * least)
        cost = -node.integrand.exp / beta if isinstance(node.integrand, sp.exp) else sp.S.Zero
        variable = sp.Dummy(z.name, real=True) if z in node.free_symbols or cost.has(z) else z
        sums = [term for term in cost.atoms(sp.Add) if any(t.has(gaussian) and t.is_Mul for t in term.args)]
        field = min(sums, key=sp.count_ops, default=gaussian)
        mean, spread = field.subs(gaussian, 0), field.diff(gaussian)
        cost, susceptibility = cost.xreplace({field: variable}), sp.cancel(beta * spread**2)
        # Through a covariance, β stays in it until `tangent` takes the limit.
        held = susceptibility
        if susceptibility.has(Covariance):
            held = tangent(susceptibility := beta * spread**2, beta)
        if cost == 0 or cost.has(gaussian, beta) or held.has(gaussian, beta):
            raise NotDerivable(
                f"the integrand is not exp(−βV) of a field whose spread in {gaussian} is O(β^(−1/2))"
            )
        return sp.exp(-beta * Moreau(cost, variable, mean, susceptibility))

    return split_off_constants(
        rewrite(expr, peak, f"Gaussian average over {gaussian}; for a prior, use gaussian_prior first")
    )


def _common_factor_out(expr: sp.Expr) -> sp.Expr:
    """χ + Ωχ(1 − q) → χ(1 + Ω(1 − q)), in logarithms and denominators."""

    def factored(total: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
        shared = set.intersection(*(set(sp.Mul.make_args(term)) for term in total.args))
        common = sp.Mul(*(factor for factor in shared if factor.is_Symbol and factor.is_positive))
        return common, sp.Add(*(term / common for term in total.args))

    logs = {f: sp.Add(*map(sp.log, factored(f.args[0]))) for f in expr.atoms(sp.log) if f.args[0].is_Add}
    below = {
        f: sp.Mul(*factored(f.base)) ** f.exp for f in expr.atoms(sp.Pow) if f.base.is_Add and f.exp == -1
    }
    return expr.xreplace(logs | below)


def _with_powers_opened(expr: sp.Expr, terms: list[sp.Expr]) -> sp.Expr:
    """β(1 − (1 − χ/β)ᵖ) has a limit, which its terms show only when they are multiplied out."""
    rest = [term for term in linear_terms(expr) if term not in terms]
    opened = sp.expand(sp.Add(*terms))
    return expr if opened == sp.Add(*terms) else sp.Add(*rest, opened)


@rule("Take the limit", asymptotics.limit, "limit")
def take_limit(expr: sp.Expr, large: sp.Symbol) -> sp.Expr:
    """The limit large → ∞, term by term and under the averages. It refuses where leading terms cancel."""
    if not large.is_positive:
        return take_limit.function(
            expr.xreplace({large: (positive := sp.Dummy(large.name, positive=True))}), positive
        )
    growth, kept, diverging = Growth(large), [], []
    for term in linear_terms(expr):
        law = growth.law(term)
        order = growth.order(law)
        diverging += [(term, law)] * bool(order > 0)
        kept += linear_terms(_common_factor_out(law.coefficient)) if order == 0 else []
    powers = (
        term
        for term, _ in diverging
        if term.is_rational_function(large) and not term.has(sp.Function, Average)
    )
    if diverging and (opened := _with_powers_opened(expr, list(powers))) != expr:
        return take_limit.function(opened, large)
    if len(diverging) > 1 and growth.law(sp.Add(*(term for term, _ in diverging))).coefficient == 0:
        raise NotDerivable(f"the terms that grow with {large.name} cancel, and what they leave is not known")
    for term, law in diverging:
        if law.coefficient == 0:
            raise NotDerivable(f"the leading terms of {term} cancel, and what they leave is not known")
        raise NotDerivable(f"the term {term} diverges with {large.name}")
    limit = collected(kept)
    if not limit.has(large):
        return limit
    logarithm = sp.Dummy(f"log({large.name})", positive=True)
    return take_limit.function(sp.expand_log(limit.subs(large, sp.exp(logarithm))), logarithm)


@rule("Expand around overlap 1, and take the limit", large_limits.huge, "limit")
def tangent(expr: sp.Expr, large: sp.Symbol) -> sp.Expr:
    """ξ(1 − ε) → ξ(1) − εξ′(1), where ε vanishes as `large` grows. It needs a finite ξ′(1)."""

    def line(node: sp.Basic) -> sp.Expr | None:
        if not (isinstance(node, Covariance) and node.has(large)):
            return None
        at, order = node.args
        return node.func(1, order) + (at - 1) * node.func(1, order + 1)

    linear = rewrite(expr, line, f"covariance that depends on {large}")
    return take_limit(_multiplied_out(linear), large)


def _multiplied_out(expr: sp.Expr) -> sp.Expr:
    """The terms in ξ alone, expanded so that their leading orders cancel."""
    terms = linear_terms(expr)
    return sp.Add(
        *(
            term if term.has(sp.log, sp.Piecewise) or not term.has(Covariance) else sp.expand(term)
            for term in terms
        )
    )


@rule("Keep the larger of the two exponentials", large_limits.huge, "limit")
def aligned(expr: sp.Expr, large: sp.Symbol) -> sp.Expr:
    """2 cosh(βh) → exp(β|h|), in a power or a logarithm: each spin follows its field."""

    def size(function: sp.cosh) -> sp.Expr:
        terms = sp.Add.make_args(function.args[0])
        field = sp.Add(*(with_factored_bases(term) / large for term in terms))
        return large * sp.Piecewise((-field, field < 0), (field, True))

    def larger(node: sp.Basic) -> sp.Expr | None:
        if isinstance(node, sp.log) and isinstance(node.args[0], sp.cosh):
            return size(node.args[0]) - sp.log(2)
        if node.is_Pow and isinstance(node.base / 2, sp.cosh):
            return sp.exp(node.exp * size(node.base / 2))
        return None

    return _multiplied_out(rewrite(expr, larger, "power or logarithm of a hyperbolic cosine"))
