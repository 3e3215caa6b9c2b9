"""Routes for the steps that start from a Hamiltonian, where a full quadrature would have too many dimensions."""

from __future__ import annotations

import random
from collections import Counter
from dataclasses import replace
from functools import partial
from typing import Any

import sympy as sp

from derivations.checks import routes, samples
from derivations.checks.arithmetic import Accuracy
from derivations.checks.comparison import Values, decide
from derivations.checks.equality import identical
from derivations.checks.evaluator import Point, evaluators
from derivations.checks.explicit import Sizes, each, members, write_out
from derivations.checks.integrals import Integrator
from derivations.checks.parts import differing_parts
from derivations.checks.survey import Survey
from derivations.checks.verdict import Verdict, all_of
from derivations.objects.averages import Average, CorrelatedAverage, GaussianAverage, label_of
from derivations.objects.nodes import OrderIntegral, OverlapIntegral, outermost
from derivations.symbols import alpha, m, r

_INTEGRALS = (OverlapIntegral, OrderIntegral)
_MOST_COUPLINGS = 20


def _laws(expr: sp.Expr) -> set[tuple[Any, ...]]:
    return {(type(average), *average.args[1:]) for average in expr.atoms(Average)}


def _integrand(expr: sp.Expr, *labels: sp.Symbol) -> sp.Expr:
    """Without the averages over these."""
    return expr.replace(
        lambda node: isinstance(node, Average) and node.label in labels, lambda node: node.args[0]
    )


def _around(expr: sp.Expr, node: sp.Expr) -> tuple[sp.Expr, list[sp.Symbol]]:
    """With the averages removed that `node` starts with, factors in front of them allowed; and their variables."""
    labels, inner = [], node
    while isinstance(inner, Average) and not isinstance(inner, CorrelatedAverage):
        labels.append(inner.label)
        inner = inner.integrand.as_independent(Average, as_Add=False)[1]
    return _integrand(expr, *labels), labels


def _small(*exprs: sp.Expr) -> list[dict[sp.Symbol, int]]:
    """Sizes with one and with two replicas."""
    counts = {
        name for option in samples.sizes(*exprs) for name in option if name != r and not name.is_integer
    }
    counts |= {name for option in samples.sizes(*exprs) for name in option if name.is_positive and name != r}
    return [{**dict.fromkeys(counts, 4 - replicas), r: replicas} for replicas in (2, 1)]


def _named(verdict: Verdict, how: str) -> Verdict:
    return replace(verdict, method=f"{how}: {verdict.method}")


def one_by_one(before: sp.Expr, after: sp.Expr, couplings: sp.Symbol) -> Verdict:
    """F is a product over the couplings, so E F is F times the average of F's ratio in each, wherever the others stand."""
    *_, (old, new) = (
        pair for pair in differing_parts(before, after) if label_of(couplings) not in pair[0].free_symbols
    )
    family = next(node for node in old.atoms(GaussianAverage) if node.label == label_of(couplings))
    if _laws(old) - _laws(new) != {(GaussianAverage, *family.args[1:])} or _laws(new) - _laws(old):
        return routes.identity(before, after)
    function, labels = _around(old, family)

    def at(sizes: Sizes) -> Verdict:
        # The most sites with few couplings, but at least one.
        grown = (
            {**sizes, **dict.fromkeys(family.ranges.free_symbols & set(sizes) - {r}, n)} for n in range(2, 9)
        )
        options = [option for option in grown if members(family, option)][:2]
        sizes = options[-1] if len(members(family, options[-1])) <= _MOST_COUPLINGS else options[0]
        left, right = evaluators(function, _integrand(new, *labels), sizes=sizes)

        def sides(point: Point, accuracy: Accuracy) -> Values:
            def ratio(member: sp.Symbol, value: Any) -> Any:
                return left({**point, member: value}, accuracy) / base

            total = base = left(point, accuracy)
            for member in members(family, sizes):
                total *= Integrator(accuracy, 50).gaussian(partial(ratio, member))
            return total, right(point, accuracy)

        where = ", ".join(f"{name} = {size}" for name, size in sorted(sizes.items(), key=str))
        return decide(
            sides, Survey(left, right, most=4), f"quadrature over each coupling at {where}", 9, sizes
        )

    return all_of(map(at, _small(old, new)))


def ordered_sites(total: sp.Sum) -> list[sp.Symbol]:
    """The indices i < j < … of a sum, if their limits say so in either of the two usual ways."""
    limits = {index: ends for index, *ends in total.limits}
    pairs = [(k, upper + 1) for k, (lower, upper) in limits.items() if upper + 1 in limits and lower == 1]
    pairs += [(lower - 1, k) for k, (lower, _) in limits.items() if lower - 1 in limits]
    above, sites = dict(pairs), list({below for below, _ in pairs} - {top for _, top in pairs})
    while sites and sites[-1] in above:
        sites.append(above[sites[-1]])
    free = [limits[k] for k in sites if not sp.Tuple(*limits[k]).has(*sites)]
    tops = {upper for k in sites if not (upper := limits[k][1]).has(*sites)}
    return (
        sites
        if len(sites) == len(pairs) + 1 and len(free) == len(tops) == 1 and free[0][0] == 1 and r not in tops
        else []
    )


def leading_order(before: sp.Expr, after: sp.Expr) -> Verdict:
    """With weights that alternate along 2n sites, a sum over p sites is a polynomial in n. Differences give its top term."""

    def value(member: sp.Indexed) -> sp.Expr:
        return sp.Integer(random.Random(str(member)).randint(1, 99))

    def leading(total: sp.Sum) -> sp.Expr:
        sites = [index for index, _, last in total.limits if last != r]
        sizes = sp.Tuple(*total.limits).free_symbols - {r, *total.variables}
        top, p = sp.S.Zero, len(sites)
        for n in range(p + 1):
            places = each(total.limits[::-1], {r: 2, **dict.fromkeys(sizes, 2 * n)})
            kinds = Counter(tuple(at[k] % 2 for k in total.variables) for at in places)
            for kind, count in kinds.items():
                term = total.function.xreplace(dict(zip(total.variables, map(sp.S, kind), strict=True)))
                term = term.xreplace({member: value(member) for member in term.atoms(sp.Indexed)})
                top += (-1) ** (p - n) * sp.binomial(p, n) * count * term
        return top

    totals = [
        {total for total in side.atoms(sp.Sum) if not other.has(total)}
        for side, other in ((before, after), (after, before))
    ]
    sums = {total: leading(total) for total in set.union(*totals)}
    old, new = (side.xreplace(sums) for side in (before, after))
    method = "the top terms of the exact sums, for alternating weights at r = 2"
    return _named(identical(old, new), method)


def _carried_out(
    function: sp.Expr, integral: OverlapIntegral | OrderIntegral, sizes: Sizes
) -> sp.Expr | None:
    """The integral over the conjugates is a δ, if they enter the exponent linearly. None if not."""
    variables, conjugates = members(integral, sizes, 0), members(integral, sizes, 1)
    factors = sp.Mul.make_args(written := write_out(function, sizes))
    if any(factor.has(*conjugates) and not isinstance(factor, sp.exp) for factor in factors):
        return None
    exponent = sp.Add(*(factor.exp for factor in factors if isinstance(factor, sp.exp)))
    slopes = [exponent.diff(conjugate) for conjugate in conjugates]
    found = None if sp.Tuple(*slopes).has(*conjugates) else sp.solve(slopes, variables, dict=True)
    if not found or set(found[0]) != set(variables):
        return None
    return written.xreplace(dict.fromkeys(conjugates, sp.S.Zero)).xreplace(found[0])


def delta_function(before: sp.Expr, after: sp.Expr, *_: Any) -> Verdict:
    """Carry out the new δ function, at each value of the weights."""
    (new,) = (
        node
        for node in after.atoms(*_INTEGRALS)
        if not any(node.bound == o.bound for o in before.atoms(*_INTEGRALS))
    )
    if _laws(before) and {law[:3] for law in _laws(before)} != {law[:3] for law in _laws(after)}:
        return Verdict("undecided", "the averages are not the same on both sides")
    labels = [
        average.label
        for average in before.atoms(Average)
        if any(span[2] == new.sites for span in average.ranges)
    ]

    def bare(expr: sp.Expr) -> sp.Expr:
        return _integrand(expr, *labels).replace(
            lambda node: isinstance(node, _INTEGRALS), lambda node: node.args[0]
        )

    old, function = map(bare, samples.with_polynomials(before, after, kinds=(CorrelatedAverage,)))

    def at(sizes: Sizes) -> Verdict:
        if (result := _carried_out(function, new, sizes)) is None:
            return Verdict("false", "the conjugates do not make a δ function that fixes each order parameter")
        return identical(write_out(old, sizes), result)

    options = _small(before, after)
    where = ", ".join(f"({sizes[new.sites]}, {sizes[r]})" for sizes in options)
    return _named(all_of(map(at, options)), f"with the δ function carried out at ({new.sites}, r) = {where}")


def mean_of_sums(before: sp.Expr, after: sp.Expr, family: sp.Symbol) -> Verdict:
    """Quadrature of each sum that has gone, over the family."""
    law = next(node for node in before.atoms(GaussianAverage) if node.label == label_of(family))
    other = sp.Dummy(real=True)
    gone = {
        total: law.of(total).xreplace({law.label: other})
        for total in before.atoms(sp.Sum)
        if not after.has(total)
    }

    def at(sizes: Sizes) -> Verdict:
        means = {total: sp.nsimplify(write_out(mean, sizes).evalf(30)) for total, mean in gone.items()}
        return identical(
            *(
                write_out(_integrand(side, *labels), sizes)
                for side in samples.with_polynomials(before.xreplace(means), after)
            )
        )

    labels = [
        average.label for average in before.atoms(Average) if not isinstance(average, CorrelatedAverage)
    ]
    return _named(all_of(map(at, _small(before, after))), "with each sum averaged by quadrature")


def per_dimension(before: sp.Expr, after: sp.Expr) -> Verdict:
    """The logarithm of the integrand at two dimensions. Each average stands as a positive number."""
    function = before.replace(lambda node: isinstance(node, _INTEGRALS), lambda node: node.args[0])
    averages = outermost(sp.Tuple(function, after), Average)
    names = {average: sp.Symbol(f"A{k}", positive=True) for k, average in enumerate(averages)}
    size, exponent = before.sites, after.xreplace(names)
    logarithm = sp.log(function.xreplace(names)).xreplace({m: alpha * size}) / size
    how = "the logarithm of the integrand, per dimension,"
    return all_of(identical(logarithm.xreplace({size: sp.S(n)}), exponent, how) for n in (2, 3))
