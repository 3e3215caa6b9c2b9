"""Routes for the steps that start from a Hamiltonian, where a full quadrature would have too many dimensions."""

from __future__ import annotations

import random
from functools import partial
from typing import Any

import sympy as sp

from derivations.checks import routes, samples
from derivations.checks.arithmetic import Accuracy
from derivations.checks.comparison import Values, decide
from derivations.checks.equality import identical
from derivations.checks.evaluator import Point, evaluators
from derivations.checks.explicit import Sizes, members, write_out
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
    """With weights that rise linearly along the sites, each sum is a polynomial in their number, which SymPy finds."""
    *_, (old, new) = (
        pair
        for pair in differing_parts(before, after)
        if sp.Tuple(*pair).has(sp.Sum) and not isinstance(pair[0], sp.Indexed)
    )
    ordered = [total for total in old.atoms(sp.Sum) if ordered_sites(total)]
    (size,) = {
        end for total in ordered for k, _, end in total.limits if k in ordered_sites(total) and end.is_Symbol
    }

    def ramp(member: sp.Indexed) -> sp.Expr:
        draw = random.Random(str((member.base, [k for k in member.indices if k.is_Integer])))
        return (
            draw.randint(1, 9)
            + draw.randint(1, 9) * sum(k for k in member.indices if not k.is_Integer) / size
        )

    def summed(total: sp.Sum) -> sp.Expr:
        *sites, last = total.limits
        if last[2] == r:
            inner = sp.Sum(total.function, *sites) if sites else total.function
            return sum(
                inner.subs(last[0], k).replace(lambda n: isinstance(n, sp.Sum), summed) for k in (1, 2)
            )
        result = total.function.replace(sp.Indexed, lambda *parts: ramp(sp.Indexed(*parts)))
        for limit in total.limits:
            result = sp.summation(sp.expand(result), limit)
        return result

    first, second = (
        side.xreplace({total: summed(total) for total in outermost(side, sp.Sum)}) for side in (old, new)
    )
    ratio = sp.limit(sp.cancel(first / second), size, sp.oo)
    method = f"the exact sums for a ramp of weights at r = 2, as {size} → ∞"
    return Verdict(
        "true" if ratio == 1 else "false", method if ratio == 1 else f"{method}, have the ratio {ratio}"
    )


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
        return identical(
            write_out(old, sizes),
            result,
            f"the δ function carried out at {new.sites} = {sizes[new.sites]}, r = {sizes[r]}",
        )

    return all_of(map(at, _small(before, after)))


def per_dimension(before: sp.Expr, after: sp.Expr) -> Verdict:
    """The logarithm of the integrand at two dimensions. Each average stands as a positive number."""
    function = before.replace(lambda node: isinstance(node, _INTEGRALS), lambda node: node.args[0])
    averages = outermost(sp.Tuple(function, after), Average)
    names = {average: sp.Symbol(f"A{k}", positive=True) for k, average in enumerate(averages)}
    size, exponent = before.sites, after.xreplace(names)
    logarithm = sp.log(function.xreplace(names)).xreplace({m: alpha * size}) / size
    how = "the logarithm of the integrand, per dimension,"
    return all_of(identical(logarithm.xreplace({size: sp.S(n)}), exponent, how) for n in (2, 3))
