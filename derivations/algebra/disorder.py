"""Rules for couplings: the average over them, and the sums over sites that it leaves."""

from __future__ import annotations

from itertools import combinations_with_replacement, pairwise

import sympy as sp

from derivations.algebra.closed_form import integrate_gaussian
from derivations.checks import disorder, routes
from derivations.errors import NotDerivable
from derivations.objects.averages import GaussianAverage, label_of, nest
from derivations.objects.nodes import rewrite
from derivations.objects.sums import Term, exponent_of, merged, nested, separated, terms
from derivations.step import rule
from derivations.symbols import a, b, i, r


def _loading(term: Term, family: GaussianAverage) -> Term:
    """What multiplies one member of the family in this term."""
    members = [m for m in term.summand.atoms(sp.Indexed) if m.base.label == family.label] or [family.label]
    names = dict(
        zip(getattr(members[0], "indices", ()), getattr(family.variable, "indices", ()), strict=False)
    )
    loading = term.summand / members[0]
    if loading.has(family.label):
        raise NotDerivable(f"{term.expr} is not linear in {family.label}")
    own = {limit.xreplace(names) for limit in term.limits if limit[0] in names}
    others = tuple(limit for limit in term.limits if limit[0] not in names)
    captured = sp.Tuple(loading, *others).has(*(set(names.values()) - set(names)))
    if own != set(family.ranges) or sp.Tuple(*others).has(*names) or captured:
        raise NotDerivable(
            f"{term.expr} does not sum once over each {family.variable}, in the ranges of its average"
        )
    return Term(loading.xreplace(names), others)


def _primed(term: Term, beside: Term) -> Term:
    """With other names for the indices that the two sums share."""
    taken = sp.Tuple(*term, *beside)
    shared = {limit[0] for limit in term.limits} & {limit[0] for limit in beside.limits}
    names = {k: b if k == a and not taken.has(b) else sp.Symbol(f"{k}'", integer=True) for k in shared}
    return Term(term.summand.xreplace(names), tuple(limit.xreplace(names) for limit in term.limits))


@rule("Average over the Gaussian disorder", disorder.one_by_one)
def average_disorder(expr: sp.Expr, couplings: sp.Symbol) -> sp.Expr:
    """E exp(Σ_k J_k A_k) → exp(½ Σ_k A_k²), for the unit Gaussians `couplings`. It passes through inner averages."""

    def averaged(node: sp.Basic) -> sp.Expr | None:
        if not (isinstance(node, GaussianAverage) and node.label == label_of(couplings)):
            return None
        (_, *inner), integrand = nested(node)
        free, bound = separated(integrand, node.label)
        exponent = exponent_of(sp.Mul(*bound))
        if exponent is None or any(sp.Tuple(*average.args[2:]).has(node.label) for average in inner):
            raise NotDerivable(
                f"{node.label} stands outside an exponent. If that is under a power, replicate first"
            )
        variance = []
        loadings = [_loading(term, node) for term in terms(exponent)]
        for first, second in combinations_with_replacement(loadings, 2):
            weight, second = sp.S.Half if first is second else 1, _primed(second, first)
            limits = (*node.ranges[::-1], *second.limits, *first.limits)
            variance.append(sp.exp(Term(weight * first.summand * second.summand, limits).expr))
        return nest(inner, merged([*sp.Mul.make_args(free), *variance]))

    return rewrite(expr, averaged, f"Gaussian average over {couplings}")


def _over_sites(limit: sp.Tuple) -> bool:
    return bool(limit[1] == 1 and limit[2].is_Symbol and limit[2] != r)


@rule("Let the sites run freely, to leading order", disorder.leading_order, "limit")
def unorder_sites(expr: sp.Expr) -> sp.Expr:
    """Σ_{i<j} → ½ Σ_{ij}, or 1/p! for p sites, where the summand is symmetric. Equal sites add a share of order 1/d."""

    def freed(node: sp.Basic) -> sp.Expr | None:
        if not isinstance(node, sp.Sum) or not (sites := disorder.ordered_sites(node)):
            return None
        (size,) = {limit[2] for limit in node.limits if limit[0] in sites and not limit[2].has(*sites)}
        if any(node.function.xreplace({k: n, n: k}) != node.function for k, n in pairwise(sites)):
            raise NotDerivable(f"the summand of {node} is not symmetric in its sites")
        limits = ((k, 1, size) if k in sites else (k, *ends) for k, *ends in node.limits)
        return sp.Sum(node.function, *limits) / sp.factorial(len(sites))

    return rewrite(expr, freed, "sum over sites in rising order")


@rule("Sum over each site on its own", routes.identity)
def sum_over_sites(expr: sp.Expr) -> sp.Expr:
    """Σ_ij f_i g_j → (Σ_i f_i)(Σ_i g_i), for any number of sites."""

    def product(term: Term) -> sp.Expr:
        sites, others = sp.sift(term.limits, _over_sites, binary=True)
        indices, rest, totals = [limit[0] for limit in sites], term.summand, []
        for index, _, size in sites:
            rest, own = rest.as_independent(index, as_Add=False)
            if len(own.free_symbols & set(indices)) > 1 or sp.Tuple(*others).has(index):
                raise NotDerivable(f"the summand {term.summand} is not a product of one factor for each site")
            name = index if index != i and own.has(i) else i
            totals.append(sp.Sum(own.xreplace({index: name}), (name, 1, size)))
        return Term(rest * sp.Mul(*totals), tuple(others)).expr

    def factored(node: sp.Basic) -> sp.Expr | None:
        several = isinstance(node, sp.Sum) and sum(map(_over_sites, node.limits)) > 1
        return sp.Add(*map(product, terms(node))) if several else None

    return rewrite(expr, factored, "sum over two or more sites that each run freely")


@rule("Put the mean for each sum over the disorder alone", disorder.mean_of_sums, "limit")
def self_average(expr: sp.Expr, family: sp.Symbol) -> sp.Expr:
    """Σ_i f(t_i) → d·E f, by the law of large numbers: a Gaussian teacher has the squared norm d."""
    laws = [node for node in expr.atoms(GaussianAverage) if node.label == label_of(family) and node.ranges]

    def mean(node: sp.Basic) -> sp.Expr | None:
        if not (laws and isinstance(node, sp.Sum) and node.limits == tuple(laws[0].ranges)):
            return None
        function = node.function.xreplace({laws[0].variable: (t := sp.Dummy(real=True))})
        (_, first, last), *others = node.limits
        return (
            None
            if others or function.free_symbols != {t}
            else (last - first + 1) * integrate_gaussian(GaussianAverage(function, t), t)
        )

    return rewrite(expr, mean, f"sum over the sites of a function of the Gaussians {family} alone")
