"""Rules that turn the average over the data into an extremum over overlap matrices."""

from __future__ import annotations

import sympy as sp

from derivations.checks import asymptotics, routes
from derivations.errors import NotDerivable
from derivations.objects.averages import CorrelatedAverage, DualAverage, GaussianAverage, nest, peel
from derivations.objects.nodes import (
    OverlapIntegral,
    QuadraticForm,
    Tr,
    conjugate_matrix,
    dual_conjugate_matrix,
    dual_matrix,
    overlap_matrix,
    require_unused,
    rewrite,
    the_only,
)
from derivations.step import rule
from derivations.symbols import a, alpha, b, constraint, d, indexed, m, r, u, w, z


def _loading(field: sp.Expr, average: GaussianAverage) -> sp.Expr:
    """∂field/∂X_i, for a field that is a sum over the family X_i and linear in it."""
    total = the_only(field, sp.Sum)
    spans = [tuple(span)[1:] for span in (*total.limits[::-1], *average.ranges)]
    if spans != 2 * spans[len(total.limits) :] or total.free_symbols & set(average.indices):
        raise NotDerivable(f"{field} does not sum over the whole family {average.variable}, once")
    summand = total.function.xreplace(dict(zip(total.variables[::-1], average.indices, strict=True)))
    loading = (field / total * summand) / average.variable
    if loading.has(average.label) or (field / total).free_symbols & set(average.indices):
        raise NotDerivable(f"{field} is not linear in {average.label}")
    return loading


def _covariance(first: sp.Expr, second: sp.Expr, average: GaussianAverage) -> sp.Expr:
    """Stein's lemma, E[X_i F] = E[∂F/∂X_i], applied to the product of two linear fields."""
    product = _loading(first, average) * _loading(second, average)
    constant, summand = product.as_independent(*average.indices, as_Add=False)
    return constant * sp.Sum(summand, *average.ranges[::-1])


@rule("Average the product of two fields by Stein's lemma", routes.identity)
def second_moment(expr: sp.Expr) -> sp.Expr:
    """E_X (Σ_i X_i u_i)(Σ_j X_j v_j) → Σ_i u_i v_i."""

    def contract(node: sp.Basic) -> sp.Expr | None:
        if not (isinstance(node, GaussianAverage) and node.ranges):
            return None
        constant, fields = node.integrand.as_independent(node.label, as_Add=False)
        pair = [fields.base] * 2 if fields.is_Pow and fields.exp == 2 else sp.Mul.make_args(fields)
        return constant * _covariance(pair[0], pair[1], node) if len(pair) == 2 else None

    return rewrite(expr, contract, "Gaussian average of two linear fields")


@rule("Average over the fields in place of the data", routes.identity, reads=[r])
def gaussian_fields(expr: sp.Expr) -> sp.Expr:
    """The r fields are linear in Gaussian data, so they are Gaussian, and their covariance is all that counts."""

    def change_variables(node: sp.Basic) -> sp.Expr | None:
        if not (isinstance(node, GaussianAverage) and isinstance(node.integrand, sp.Product)):
            return None
        sums = [total for total in node.integrand.atoms(sp.Sum) if total.has(node.label)]
        if node.integrand.limits != ((a, 1, r),) or len(sums) != 1 or not node.ranges:
            raise NotDerivable(
                f"expected a product over a = 1, …, r, with one field that is linear in {node.label}"
            )
        require_unused(node, z, b)
        # The field is the sum, with its normalisation if every use of it has the same.
        uses = {
            part.as_independent(node.label, as_Add=False)
            for part in node.integrand.atoms(sp.Mul)
            if sums[0] in part.args
        }
        scale = next(iter(uses))[0].as_independent(sp.Indexed, as_Add=False)[0] if len(uses) == 1 else 1
        field = sums[0] * (scale if sp.S(scale).has(*sums[0].limits[0][2].free_symbols) else 1)
        covariance = sp.Lambda((a, b), _covariance(field, field.xreplace({a: b}), node))
        integrand = node.integrand.xreplace({sums[0]: indexed(z, a) * sums[0] / field})
        if integrand.has(node.label):
            raise NotDerivable(f"the product depends on {node.label} through more than its fields")
        return CorrelatedAverage(integrand, indexed(z, a), [(a, 1, r)], covariance)

    return rewrite(expr, change_variables, "Gaussian average of a product over replicas")


@rule("Fix the overlaps with a δ function in Fourier form", routes.identity, reads=[r])
def introduce_overlaps(expr: sp.Expr, label: sp.Symbol = w) -> sp.Expr:
    """Insert 1 = ∫dQ dQ̂ exp(±n/2 Tr Q̂(C − Q)), where C is the overlap of the n-vectors `label`; put Q for C.

    The sign is a convention: plus for the weights, minus for the Fourier variables u.
    """
    matrix, conjugate, sign = (
        (dual_matrix, dual_conjugate_matrix, -1) if label == u else (overlap_matrix, conjugate_matrix, 1)
    )

    def constrain(node: sp.Basic) -> sp.Expr | None:
        chain, _ = peel(node)
        labels = [average.label for average in chain]
        if label not in labels:
            return None
        *_, inner = chain = chain[: labels.index(label) + 1]
        member = inner.variable
        overlaps = [found for found in inner.atoms(sp.Lambda) if found.has(member)]
        total = the_only(overlaps[0].expr, sp.Sum) if len(overlaps) == 1 else None
        if total is None or total.function != member * member.xreplace({a: b}):
            raise NotDerivable(f"the integrand does not depend on {label} through its overlaps")
        if inner.integrand.xreplace({overlaps[0]: matrix}).has(*(average.label for average in chain)):
            raise NotDerivable(f"the integrand depends on {label} through more than its overlaps")
        require_unused(node, matrix, conjugate)
        count = total.limits[0][2]
        site = sign * count * overlaps[0].expr / total * QuadraticForm(conjugate, member, (a, 1, r)) / 2
        source = nest(chain, sp.Product(sp.exp(site), *total.limits))
        fixed = inner.integrand.xreplace({overlaps[0]: matrix})
        kernel = sp.exp(-sign * count * Tr(matrix, conjugate) / 2)
        return OverlapIntegral(kernel * source * fixed, matrix, conjugate, count)

    return rewrite(expr, constrain, f"average over {label}")


@rule("Transform back from u to the fields", routes.identity)
def inverse_fourier(expr: sp.Expr) -> sp.Expr:
    """exp(−½ uᵀCu) is the average of exp(iu·z) over z ~ N(0, C), and each ∫du Î e^{iuz} is I."""

    def fields(node: sp.Basic) -> sp.Expr | None:
        if not (isinstance(node, DualAverage) and isinstance(node.integrand, sp.exp)):
            return None
        coefficient, form = node.integrand.exp.as_independent(QuadraticForm, as_Add=False)
        if (
            not isinstance(form, QuadraticForm)
            or form.args[1] != node.variable
            or coefficient.has(node.label)
        ):
            return None
        product = sp.Product(constraint(node.args[3], indexed(z, a)), *node.ranges)
        return CorrelatedAverage(product, indexed(z, a), node.ranges, -2 * coefficient * form.args[0])

    return rewrite(expr, fields, "Fourier integral of a Gaussian")


def samples() -> sp.Expr:
    """The number of samples as d → ∞. This is the definition of α, and every model takes it from here."""
    return alpha * d


@rule("Keep the exponent as d → ∞ with m = αd", asymptotics.large_d, "limit", reads=[d, m, alpha])
def saddle_point_method(expr: sp.Expr) -> sp.Expr:
    """∫dQ dQ̂ exp(dΦ) → Φ. The integral is exp(d extr Φ) to leading order."""

    def logarithm(factor: sp.Expr) -> sp.Expr:
        if isinstance(factor, OverlapIntegral):
            return sp.Add(*map(logarithm, sp.Mul.make_args(factor.args[0])))
        base, power = factor.as_base_exp()
        return power.subs(m, samples()) / d * sp.log(base)

    if not isinstance(expr, OverlapIntegral) or (exponent := logarithm(expr)).has(d):
        raise NotDerivable("the expression is not an integral over overlaps of an exponential in d")
    return exponent
