"""Rules that couple and decouple replicas."""

from __future__ import annotations

import sympy as sp

from derivations.checks import routes
from derivations.errors import NotDerivable
from derivations.objects.averages import (
    Average,
    CorrelatedAverage,
    GaussianAverage,
    PriorAverage,
    Range,
    label_of,
    nest,
    peel,
)
from derivations.objects.nodes import QuadraticForm, require_unused, rewrite
from derivations.objects.parisi import ParisiMatrix
from derivations.objects.sums import gathered, nested, separated, terms
from derivations.step import rule
from derivations.symbols import a, indexed, noise, r, replica_indices, u


def summed(term: sp.Expr, ranges: list[Range]) -> sp.Expr:
    """The sum over ranges that are listed outermost first."""
    return sp.Sum(term, *reversed(ranges)) if ranges else term


def _addresses(matrix: ParisiMatrix) -> list[Range]:
    """The ranges of a replica's block at each level, and of its place in the last block."""
    indices, sizes = replica_indices(matrix.steps), matrix.sizes
    return [(index, 1, sizes[level] / sizes[level + 1]) for level, index in enumerate(indices)]


@rule("Write the power as a product over replicas", routes.identity, reads=[r])
def replicate(expr: sp.Expr) -> sp.Expr:
    """(E_w f(w))^r → E_{w^1…w^r} Π_a f(w^a)."""

    def copies(node: sp.Basic) -> sp.Expr | None:
        if not (node.is_Pow and node.exp == r and isinstance(node.base, Average)):
            return None
        average = node.base
        require_unused(average, a)
        if average.args[3:] or any(
            inner.label == average.label for inner in average.integrand.atoms(Average)
        ):
            raise NotDerivable(
                f"only independent variables, each with a name of its own, are replicated: {average.variable}"
            )
        members = {found for found in average.atoms(sp.Indexed) if found.base.label == average.label}
        copy = {found: indexed(average.label, *found.indices, a) for found in members}
        copy = copy or {average.label: indexed(average.label, a)}
        if average.variable not in copy:
            raise NotDerivable(f"{average.label} names both one variable and a family")
        product = sp.Product(average.integrand.xreplace(copy), (a, 1, r))
        return average.func(product, copy[average.variable], [*average.ranges, (a, 1, r)])

    return rewrite(expr, copies, "average to the power r")


@rule("Exchange the order of the averages", routes.for_any_function)
def reorder(expr: sp.Expr, *order: sp.Symbol) -> sp.Expr:
    """Put directly nested averages in the order given, outermost first."""

    order = tuple(map(label_of, order))

    def exchange(node: sp.Basic) -> sp.Expr | None:
        chain, integrand = nested(node)
        if not chain or {average.label for average in chain} != set(order):
            return None
        if len(chain) != len(order) or any(sp.Tuple(*average.args[2:]).has(*order) for average in chain):
            raise NotDerivable(f"the averages over {order} are not independent, or one is named twice")
        return nest(sorted(chain, key=lambda average: order.index(average.label)), integrand)

    return rewrite(expr, exchange, f"nest of averages over exactly {order}")


@rule("Factorise over independent copies", routes.for_any_function)
def factorise(expr: sp.Expr, index: sp.Symbol) -> sp.Expr:
    """E_{v^1…v^n} Π_k f(v^k) → (E_v f(v))^n, for the product over `index`."""

    def power(node: sp.Basic) -> sp.Expr | None:
        chain, inside = peel(node)
        bound = [symbol for average in chain for symbol in average.bound]
        constant, product = inside.as_independent(*bound, as_Add=False) if chain else (1, inside)
        spans = [span for span in chain[0].ranges if span[0] == index] if chain else []
        if spans and not (isinstance(product, sp.Product) and index in product.variables):
            constant, dependent = separated(inside, *(average.label for average in chain))
            product = gathered(sp.Mul(*dependent), spans[0])
        if not (chain and isinstance(product, sp.Product) and index in product.variables):
            return None
        if any(index not in average.indices or isinstance(average, CorrelatedAverage) for average in chain):
            return None
        (span,) = (limit for limit in product.limits if limit[0] == index)
        others = [limit for limit in product.limits if limit != span]
        labels = {average.label for average in chain}
        single = {
            member: indexed(member.base.label, *(k for k in member.indices if k != index))
            for member in node.atoms(sp.Indexed)
            if member.base.label in labels
        }
        places = {average.label: average.variable.indices.index(index) for average in chain}
        strays = (member for member in single if member.indices[places[member.base.label] :][:1] != (index,))
        if next(strays, None) is not None or sp.Tuple(
            *others, *(k for average in chain for k in average.ranges if k != span)
        ).has(index):
            raise NotDerivable(f"the factors of the product over {index} are not independent")
        factor = (sp.Product(product.function, *others) if others else product.function).xreplace(single)
        if index in factor.free_symbols or any(span not in average.ranges for average in chain):
            raise NotDerivable(f"the factors of the product over {index} are not identically distributed")
        for average in reversed(chain):
            ranges, law = (
                [k for k in average.ranges if k != span],
                sp.Tuple(*average.args[3:]).xreplace(single),
            )
            factor = average.func(factor, single[average.variable], ranges, *law)
        return constant * factor ** (span[2] - span[1] + 1)

    return rewrite(expr, power, f"average of a product over {index}")


@rule("Write the quadratic form block by block", routes.identity)
def sum_over_blocks(expr: sp.Expr) -> sp.Expr:
    """wᵀ B_i w is the sum, over the blocks of B_i, of the square of the block's total."""

    def blocks(node: sp.Basic) -> sp.Expr | None:
        forms = node.atoms(QuadraticForm) if isinstance(node, PriorAverage | GaussianAverage) else set()
        if len(forms) != 1:
            return None
        (form,) = forms
        matrix = form.args[0]
        if not isinstance(matrix, ParisiMatrix) or form.args[1] != node.variable:
            return None
        ranges = _addresses(matrix)
        others = node.integrand.xreplace({form: sp.Dummy()})
        require_unused(others, *(index for index, _, _ in ranges[:-1]))
        member = indexed(node.label, *(index for index, _, _ in ranges))
        # A sum or product over single replicas runs over their addresses just as well.
        totals = {
            total: total.func(total.function.xreplace({node.variable: member}), *reversed(ranges))
            for total in others.atoms(sp.Sum, sp.Product)
            if total.limits == (form.args[2],)
            and not total.function.xreplace({node.variable: sp.S.One}).has(*node.indices)
        }
        if node.ranges != (form.args[2],) or (
            others.xreplace(dict.fromkeys(totals, sp.S.One)).has(node.label)
            and [tuple(span) for span in node.ranges] != ranges
        ):
            raise NotDerivable(
                f"{node.label} also stands outside the quadratic form, where it has no block index"
            )
        squares = (
            coefficient * summed(summed(member, ranges[level:]) ** 2, ranges[:level])
            for level, coefficient in enumerate(matrix.coefficients)
        )
        return node.func(node.integrand.xreplace(totals | {form: sp.Add(*squares)}), member, ranges)

    return rewrite(expr, blocks, "average of a quadratic form in a Parisi matrix")


def _terms(exponent: sp.Expr) -> list[sp.Expr]:
    """With the brackets opened that hold sums."""
    terms = []
    for term in sp.Add.make_args(exponent):
        bracket = next((f for f in sp.Mul.make_args(term) if f.is_Add and f.has(sp.Sum)), None)
        terms += (
            [term] if bracket is None else [t for part in bracket.args for t in _terms(term / bracket * part)]
        )
    return terms


def _square_in(term: sp.Expr) -> tuple[sp.Expr, sp.Expr, list[Range]] | None:
    """Read a term as c Σ_ranges S², where S is a sum."""
    for factor in sorted(sp.Mul.make_args(term), key=lambda factor: not factor.has(sp.Sum, sp.Add)):
        inside, ranges = (
            (factor.function, factor.limits[::-1]) if isinstance(factor, sp.Sum) else (factor, [])
        )
        if inside.is_Pow and inside.exp == 2:
            return term / factor, inside.base, list(ranges)
    return None


@rule("Hubbard–Stratonovich", routes.identity)
def hubbard_stratonovich(expr: sp.Expr, gaussian: sp.Symbol) -> sp.Expr:
    """exp(c S²) → E_ξ exp(√(2c) ξ S), for the widest squared sum S in each exponent that has one.

    A sum of such squares, one for each block, takes one Gaussian for each block.
    """
    if not isinstance(gaussian, sp.Symbol):
        raise NotDerivable(f"the new Gaussian must be a symbol, and not {gaussian}")
    if expr.has(gaussian):
        raise NotDerivable(f"{gaussian} already stands in the expression: choose a new symbol")

    # Where replicas are coupled, other squares are left alone; that of a single number counts only where there is no sum.
    powers = expr.atoms(sp.exp)
    squared = [found[1] for power in powers for term in _terms(power.exp) if (found := _square_in(term))]
    plain = () if any(power.has(sp.Sum) for power in powers) else sp.Expr
    wanted = next((kind for kind in (sp.Sum, sp.Add) if any(isinstance(s, kind) for s in squared)), plain)

    def linearise(node: sp.Basic) -> sp.Expr | None:
        if not isinstance(node, sp.exp):
            return None
        parts = _terms(node.exp)
        squares = [(term, *found) for term in parts if (found := _square_in(term))]
        squares = [square for square in squares if isinstance(square[2], wanted)]
        if not squares:
            return None
        term, coefficient, total, ranges = min(squares, key=lambda square: len(square[3]))
        field = indexed(gaussian, *(index for index, _, _ in ranges))
        linear = sp.sqrt(2 * coefficient) * summed(field * total, ranges)
        return GaussianAverage(sp.exp(sp.Add(*parts) - term + linear), field, ranges)

    return rewrite(expr, linearise, "squared sum in an exponent")


@rule("Write the exponential of a sum as a product", routes.identity)
def exponent_to_product(expr: sp.Expr, index: sp.Symbol | None = None) -> sp.Expr:
    """exp(Σ_a f_a + Σ_a g_a) → Π_a exp(f_a + g_a). Given an `index`, the terms that have no sum over it stay in front."""

    def product(node: sp.Basic) -> sp.Expr | None:
        if not isinstance(node, sp.exp):
            return None
        found = terms(node.exp)
        if index is not None:
            spans = [limit for term in found for limit in term.limits if limit[0] == index]
            own, rest = sp.sift(found, lambda term: bool(spans and term.without(spans[0])), binary=True)
            exponents = (sp.exp(sp.Add(*(term.expr for term in part))) for part in (rest, own))
            return next(exponents) * gathered(next(exponents), spans[0]) if own else None
        summands, limits = zip(*found, strict=True)
        if len(set(limits)) != 1 or not limits[0] or any(summand.has(sp.Sum) for summand in summands):
            return None
        return sp.Product(sp.exp(sp.Add(*summands)), *limits[0])

    return rewrite(expr, product, "exponent that is a single sum over replicas")


@rule("Split the fields into independent Gaussians", routes.for_any_function)
def split_gaussian(expr: sp.Expr) -> sp.Expr:
    """A Gaussian vector of covariance Σ c_i B_i is Σ √c_i ξ_i, with one unit ξ_i for each block of B_i."""

    def split(node: sp.Basic) -> sp.Expr | None:
        if not (isinstance(node, CorrelatedAverage) and isinstance(node.covariance, ParisiMatrix)):
            return None
        matrix, product = node.covariance, node.integrand
        if not isinstance(product, sp.Product) or product.limits != tuple(node.ranges):
            return None
        ranges = _addresses(matrix)
        labels = [*map(noise, range(len(ranges))), u]
        factor = product.function.xreplace({node.variable: sp.Dummy()})
        require_unused(factor, node.label, *labels, *node.indices, *(index for index, _, _ in ranges))
        require_unused(matrix, *labels)
        units = [indexed(label, *(k for k, _, _ in ranges[:level])) for level, label in enumerate(labels)]
        field = sp.Add(*(sp.sqrt(c) * unit for c, unit in zip(matrix.coefficients, units, strict=True)))
        result = sp.Product(product.function.xreplace({node.variable: field}), *reversed(ranges))
        for level, unit in reversed(list(enumerate(units))):
            result = GaussianAverage(result, unit, ranges[:level])
        return result

    return rewrite(expr, split, "product averaged over a Gaussian with a Parisi covariance")
