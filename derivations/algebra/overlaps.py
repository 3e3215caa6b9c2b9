"""Rules that make sums over the sites variables of their own, and end in an extremum over them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import sympy as sp

from derivations.checks import asymptotics, disorder, routes
from derivations.checks.verdict import Verdict
from derivations.errors import NotDerivable
from derivations.objects.averages import Average, DualAverage, label_of, nest
from derivations.objects.covariance import Covariance, Entry
from derivations.objects.nodes import (
    OrderIntegral,
    OverlapIntegral,
    QuadraticForm,
    Tr,
    conjugate_matrix,
    dual_conjugate_matrix,
    dual_matrix,
    overlap_matrix,
    require_unused,
    rewrite,
)
from derivations.objects.sums import Term, exponent_of, gathered, nested, separated, terms
from derivations.step import rule
from derivations.symbols import a, alpha, b, constraint, d, indexed, m, r, u, w

_INTEGRALS = (OverlapIntegral, OrderIntegral)


def _sites(average: Average) -> sp.Tuple:
    spans = [span for span in average.ranges if span[2] != r]
    if len(spans) != 1:
        raise NotDerivable(f"{average.variable} must have one index that runs over the sites")
    return spans[0]


def _with_site_sums(expr: sp.Expr, span: sp.Tuple, value: Callable[[sp.Expr], sp.Expr | None]) -> sp.Expr:
    """With `value` of its summand for each sum over the sites that has one."""

    def known(term: Term) -> sp.Expr | None:
        if (one := term.without(span)) is None:
            return None
        constant, summand = one.summand.as_independent(span[0], as_Add=False)
        return None if (new := value(summand)) is None else Term(constant * new, one.limits).expr

    def converted(total: sp.Sum) -> sp.Expr:
        if (whole := known(Term(total.function, total.limits))) is not None:
            return whole
        found = list(map(known, terms(total)))
        kept = (term.expr if new is None else new for term, new in zip(terms(total), found, strict=True))
        return (
            sp.Add(*kept) if any(new is not None for new in found) or total.function.has(span[2]) else total
        )

    return expr.replace(lambda node: isinstance(node, sp.Sum), converted)


def _with_source(chain: list[Average], integrand: sp.Expr, source: sp.Expr) -> sp.Expr:
    """The averages of integrand · Π_i exp(source). What they leave alone comes out, and what is local joins the product."""
    span, labels = _sites(chain[-1]), [average.label for average in chain]
    free, bound = separated(integrand, *labels)
    inside = sp.Mul(sp.Product(sp.exp(source), span), *bound)
    return free * nest(chain, gathered(inside, span) or inside)


def _is_the_papers(expr: sp.Expr) -> bool:
    """Whether it depends on the overlaps alone, through a generic function. Exact sums on a lattice then check it."""
    local = any(total.has(sp.Indexed) for total in expr.atoms(sp.Sum))
    return expr.has(constraint, Covariance, DualAverage) and not (local or expr.has(OrderIntegral))


def _delta(before: sp.Expr, after: sp.Expr, *_: Any) -> Verdict:
    paper = _is_the_papers(after) or after.has(DualAverage)
    return (routes.identity if paper else disorder.delta_function)(before, after)


@rule("Fix the overlaps with a δ function in Fourier form", _delta, reads=[r])
def introduce_overlaps(expr: sp.Expr, label: sp.Symbol = w) -> sp.Expr:
    """Insert 1 = ∫dQ dQ̂ exp(±n/2 Tr Q̂(C − Q)), where C is the overlap of the n-vectors `label`; put Q for C.

    The integrand may be any function of the overlaps, and may hold the vectors in other ways too.
    The sign is a convention: plus for the weights, minus for the Fourier variables u.
    """
    matrix, conjugate, sign = (
        (dual_matrix, dual_conjugate_matrix, -1) if label == u else (overlap_matrix, conjugate_matrix, 1)
    )

    def constrain(node: sp.Basic) -> sp.Expr | None:
        chain, _ = nested(node)
        names = [average.label.name for average in chain]
        if label.name not in names:
            return None
        *_, inner = chain = chain[: names.index(label.name) + 1]
        member, span = inner.variable, _sites(inner)
        if (a, 1, r) not in inner.ranges:
            raise NotDerivable(f"{member} has no replica index a = 1, …, r: replicate first")
        require_unused(node, matrix, conjugate)
        pair = sp.Sum(member * member.xreplace({a: b}), span)
        given = [f.expr / pair for f in inner.atoms(sp.Lambda) if not (f.expr / pair).has(sp.Sum)]
        norm = given[0] if len(given) == 1 and given[0].has(*sp.Tuple(d, m, span[2])) else 1 / span[2]

        def overlap(summand: sp.Expr) -> sp.Expr | None:
            pair = [summand.base] * 2 if summand.is_Pow and summand.exp == 2 else sp.Mul.make_args(summand)
            if len(pair) != 2 or not all(isinstance(part, sp.Indexed) for part in pair):
                return None
            indices = [part.indices[member.indices.index(a) - len(member.indices)] for part in pair]
            fits = all(part == member.xreplace({a: k}) for part, k in zip(pair, indices, strict=True))
            return Entry(matrix, *sp.ordered(indices)) / norm if fits else None

        fixed, whole = _with_site_sums(inner.integrand, span, overlap), sp.Lambda((a, b), Entry(matrix, a, b))
        if not fixed.has(matrix):
            raise NotDerivable(
                f"the integrand holds no overlap of {label}. If it has a sum over pairs of sites, factor that first"
            )
        site = sign * span[2] * norm * QuadraticForm(conjugate, member, (a, 1, r)) / 2
        kernel = sp.exp(-sign * span[2] * Tr(matrix, conjugate) / 2)
        function = kernel * _with_source(chain, fixed.xreplace({whole: matrix}), site)
        return OverlapIntegral(function, matrix, conjugate, span[2])

    return rewrite(expr, constrain, f"average over {label}")


@rule("Fix an order parameter with a δ function in Fourier form", disorder.delta_function, reads=[r])
def introduce_order_parameter(expr: sp.Expr, name: sp.Symbol, summand: sp.Expr) -> sp.Expr:
    """Make M = (1/d) Σ_i summand a variable, with a conjugate whose name ends in `_hat`.

    For a magnetisation the summand is w[i, a], and for the overlap with a teacher t[i]·w[i, a]. M is then a vector M[a].
    """
    name = label_of(name)
    if not isinstance(name, sp.Symbol) or name.name in ("d", "m", "r"):
        raise NotDerivable(f"an order parameter needs a symbol of its own, other than d, m and r; got {name}")
    labels, ranges = {member.base.label for member in summand.atoms(sp.Indexed)}, [(a, 1, r)] * summand.has(a)
    hat = sp.Symbol(f"{name.name}_hat", real=True)
    variable, conjugate = (indexed(symbol, *[a] * len(ranges)) for symbol in (name, hat))
    require_unused(expr, name, hat)

    def own(found: sp.Expr) -> sp.Expr | None:
        indices = [a, *{k for member in found.atoms(sp.Indexed) for k in member.indices}]
        ratios = ((k, sp.cancel(found / summand.xreplace({a: k}))) for k in indices)
        return next(
            (ratio * variable.xreplace({a: k}) for k, ratio in ratios if not ratio.has(*labels)), None
        )

    def constrain(node: sp.Basic) -> sp.Expr | None:
        chain, _ = nested(node)
        if not labels or not labels <= {average.label for average in chain}:
            return None
        span = _sites(next(average for average in chain if average.label in labels))
        while span not in chain[-1].ranges:
            chain.pop()
        fixed = _with_site_sums(chain[-1].integrand, span, lambda f: (v := own(f)) and span[2] * v)
        if not fixed.has(name):
            raise NotDerivable(f"the integrand holds no sum of {summand} over {span[0]}")
        kernel, source = (Term(conjugate * part, tuple(ranges)).expr for part in (variable, summand))
        function = sp.exp(-span[2] * kernel) * _with_source(chain, fixed, source)
        return OrderIntegral(function, variable, conjugate, span[2])

    return rewrite(expr, constrain, f"nest of averages over {', '.join(sorted(map(str, labels)))}")


def samples() -> sp.Expr:
    """The number of samples as d → ∞. This is the definition of α, and every model takes it from here."""
    return alpha * d


def _large_d(before: sp.Expr, after: sp.Expr) -> Verdict:
    paper = _is_the_papers(before) or before.has(DualAverage)
    return (asymptotics.large_d if paper else disorder.per_dimension)(before, after)


@rule("Keep the exponent as d → ∞ with m = αd", _large_d, "limit", reads=[d, m, alpha])
def saddle_point_method(expr: sp.Expr) -> sp.Expr:
    """∫dQ dQ̂ exp(dΦ) → Φ, over all the order parameters. The integral is exp(d extr Φ) to leading order."""
    if not isinstance(expr, _INTEGRALS):
        raise NotDerivable("the expression is not an integral over order parameters")
    size = d if expr.sites == m else expr.sites

    def logarithm(factor: sp.Expr) -> sp.Expr:
        if isinstance(factor, _INTEGRALS):
            return sp.Add(*map(logarithm, sp.Mul.make_args(factor.args[0])))
        base, power = (sp.exp(exponent) if (exponent := exponent_of(factor)) else factor).as_base_exp()
        parts = (
            part.xreplace({m: samples().xreplace({d: size})}) / size
            for part in (Term(sp.factor_terms(summand), limits).expr for summand, limits in terms(power))
        )
        if (found := sp.Add(*parts) * sp.log(base)).has(size):
            raise NotDerivable(
                f"the factor {factor} is not exponential in {size}: factorise over the sites first"
            )
        return found

    return logarithm(expr)
