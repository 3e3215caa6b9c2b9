"""Rules that turn the average over Gaussian data into one over the fields."""

from __future__ import annotations

import sympy as sp

from derivations.algebra.matrices import quadratic_exponent
from derivations.checks import routes
from derivations.errors import NotDerivable
from derivations.objects.averages import CorrelatedAverage, DualAverage, GaussianAverage
from derivations.objects.nodes import require_unused, rewrite, the_only
from derivations.objects.sums import gathered, separated
from derivations.step import rule
from derivations.symbols import a, b, constraint, indexed, r, z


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


def _field(total: sp.Sum, integrand: sp.Expr) -> sp.Expr:
    """The sum with its normalisation: the one that every use of it has, or else 1/√d."""
    size, products = total.limits[0][2], (part for part in integrand.atoms(sp.Mul) if total in part.args)
    uses = {part.as_independent(sp.Sum, sp.Indexed, sp.Function, as_Add=False)[0] for part in products}
    scale = uses.pop() if len(uses) == 1 else sp.S.One
    if not scale.has(*size.free_symbols):
        return total / sp.sqrt(size) if integrand.xreplace({total: sp.S.One}).has(size) else total
    return total * scale.as_independent(*size.free_symbols, as_Add=False)[1]


def _over_fields(node: GaussianAverage, planted: sp.Symbol | None) -> sp.Expr:
    sums = [
        total for total in node.integrand.atoms(sp.Sum) if total.has(node.label) and a not in total.variables
    ]
    own, others = sp.sift(sums, lambda total: total.has(a), binary=True)
    outside, bound = separated(node.integrand.xreplace({total: sp.Dummy() for total in others}), node.label)
    if len(own) != 1 or len(others) != bool(planted) or gathered(sp.Mul(*bound), sp.Tuple(a, 1, r)) is None:
        teacher = ", and one with no replica index" if planted else ". For a teacher's, use planted_replica"
        raise NotDerivable(
            f"expected a product over a = 1, …, r, with one field that is linear in {node.label}{teacher}"
        )
    require_unused(node, z, b)
    field, mean, names = _field(own[0], node.integrand), sp.S.Zero, {}
    covariance = _covariance(field, field.xreplace({a: b}), node)
    if planted:
        require_unused(node, planted)
        teacher = _field(others[0], node.integrand)
        norm, row = _covariance(teacher, teacher, node), _covariance(field, teacher, node)
        covariance, mean = covariance - row * row.xreplace({a: b}) / norm, row * planted / sp.sqrt(norm)
        names[others[0]] = sp.sqrt(norm) * planted * others[0] / teacher
    integrand = node.integrand.xreplace(names | {own[0]: (mean + indexed(z, a)) * own[0] / field})
    if integrand.has(node.label):
        raise NotDerivable(f"the product depends on {node.label} through more than its fields")
    outside, bound = separated(integrand, z)
    product = gathered(sp.Mul(*bound), sp.Tuple(a, 1, r))
    average = outside * CorrelatedAverage(product, indexed(z, a), [(a, 1, r)], sp.Lambda((a, b), covariance))
    return GaussianAverage(average, planted) if planted else average


def _is_data(node: sp.Basic) -> bool:
    """The innermost Gaussian family, around a product."""
    if not (isinstance(node, GaussianAverage) and node.ranges and node.integrand.has(sp.Product, sp.exp)):
        return False
    return not any(inner.ranges for inner in node.integrand.atoms(GaussianAverage))


@rule("Average over the fields in place of the data", routes.for_any_function, reads=[r])
def gaussian_fields(expr: sp.Expr) -> sp.Expr:
    """The r fields are linear in Gaussian data, so they are Gaussian, and their covariance is all that counts."""
    wanted = "Gaussian average of a product over replicas"
    return rewrite(expr, lambda node: _over_fields(node, None) if _is_data(node) else None, wanted)


@rule("Average over the teacher's field, and over the others given it", routes.for_any_function, reads=[r])
def planted_replica(expr: sp.Expr, gaussian: sp.Symbol) -> sp.Expr:
    """As `gaussian_fields`, with a teacher's field √ρ·`gaussian` as one more row M of the overlap matrix.

    Given it, the field of replica a has the mean M_a·`gaussian`/√ρ, and the covariance is Q_ab − M_a M_b/ρ.
    """
    wanted = "Gaussian average of a product over replicas"
    return rewrite(expr, lambda node: _over_fields(node, gaussian) if _is_data(node) else None, wanted)


@rule("Transform back from u to the fields", routes.identity)
def inverse_fourier(expr: sp.Expr) -> sp.Expr:
    """exp(−½ uᵀCu) is the average of exp(iu·z) over z ~ N(0, C), and each ∫du Î e^{iuz} is I."""

    def fields(node: sp.Basic) -> sp.Expr | None:
        if not (isinstance(node, DualAverage) and (exponent := quadratic_exponent(node))):
            return None
        coefficient, form = exponent
        product = sp.Product(constraint(node.args[3], indexed(z, a)), *node.ranges)
        return CorrelatedAverage(product, indexed(z, a), node.ranges, -2 * coefficient * form.args[0])

    return rewrite(expr, fields, "Fourier integral of a Gaussian")
