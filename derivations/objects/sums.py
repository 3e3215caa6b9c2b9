"""Sums and products with symbolic ranges, taken apart into their terms and factors."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import sympy as sp

from derivations.objects.averages import Average


class Term(NamedTuple):
    """A summand under its sums. As in SymPy, the `limits` are listed innermost first."""

    summand: sp.Expr
    limits: tuple[sp.Tuple, ...] = ()

    @property
    def expr(self) -> sp.Expr:
        """With the constant factors in front."""
        if not self.limits:
            return self.summand
        constant, rest = self.summand.as_independent(*(limit[0] for limit in self.limits), as_Add=False)
        return constant * sp.Sum(rest, *self.limits)

    def without(self, span: Sequence[sp.Expr]) -> Term | None:
        """Its part for one value of the span's index, if one of its sums runs through that span under any name."""
        for limit in self.limits:
            others = tuple(other for other in self.limits if other != limit)
            free = limit[0] == span[0] or not sp.Tuple(self.summand, *others).has(span[0])
            if tuple(limit[1:]) == tuple(span[1:]) and free and not sp.Tuple(*others).has(limit[0]):
                return Term(self.summand.xreplace({limit[0]: span[0]}), others)
        return None


def terms(expr: sp.Expr) -> list[Term]:
    """With the brackets opened that hold a sum or a member of a family. A power of a sum stays whole."""
    if isinstance(expr, sp.Sum):
        return [Term(summand, (*limits, *expr.limits)) for summand, limits in terms(expr.function)]
    if expr.is_Add:
        return [term for part in expr.args for term in terms(part)]
    factors = sp.Mul.make_args(expr)
    for factor in factors:
        rest = sp.Mul(*(other for other in factors if other is not factor))
        if factor.is_Add and factor.has(sp.Sum, sp.Indexed):
            return [term for part in factor.args for term in terms(rest * part)]
        if isinstance(factor, sp.Sum) and not rest.has(sp.Sum, *factor.variables):
            return terms(sp.Sum(rest * factor.function, *factor.limits))
    return [Term(expr)]


def exponent_of(factor: sp.Expr) -> sp.Expr | None:
    """The logarithm of an exponential, or of a product of them."""
    if isinstance(factor, sp.exp):
        return factor.exp
    if isinstance(factor, sp.Product):
        return None if (inner := exponent_of(factor.function)) is None else sp.Sum(inner, *factor.limits)
    parts = [exponent_of(part) for part in factor.args] if factor.is_Mul else [None]
    return None if None in parts else sp.Add(*parts)


def factors(expr: sp.Expr) -> list[sp.Expr]:
    """As small as they come: one for each term of an exponent."""
    if isinstance(expr, sp.Product):
        return [sp.Product(factor, *expr.limits) for factor in factors(expr.function)]
    if isinstance(expr, sp.exp):
        return [sp.exp(term.expr) for term in terms(expr.exp)]
    return [factor for part in expr.args for factor in factors(part)] if expr.is_Mul else [expr]


def merged(parts: Iterable[sp.Expr]) -> sp.Expr:
    """Their product, with one exponential for several."""
    exponentials, rest = sp.sift(parts, lambda part: exponent_of(part) is not None, binary=True)
    if len(exponentials) > 1:
        exponent = sp.Add(*map(exponent_of, exponentials))
        exponentials = [sp.exp(sp.Add(*(term.expr for term in terms(exponent))))]
    return sp.Mul(*exponentials, *rest)


def separated(expr: sp.Expr, *labels: sp.Symbol) -> tuple[sp.Expr, list[sp.Expr]]:
    """The product of the factors that hold none of these, and the other factors."""
    free, rest = sp.sift(sp.Mul.make_args(expr), lambda part: not part.has(*labels), binary=True)
    more, bound = sp.sift(
        factors(sp.Mul(*rest)) if rest else [], lambda part: not part.has(*labels), binary=True
    )
    return sp.Mul(*free) * merged(more), bound if more else rest


def _for_one(factor: sp.Expr, span: sp.Tuple) -> sp.Expr | None:
    if isinstance(factor, sp.Product):
        if one := Term(factor.function, factor.limits).without(span):
            return sp.Product(one.summand, *one.limits) if one.limits else one.summand
        inner = gathered(factor.function, span)
        return None if inner is None else sp.Product(inner.function, *inner.limits[:-1], *factor.limits)
    ones = [term.without(span) for term in terms(factor.exp)] if isinstance(factor, sp.exp) else [None]
    return None if None in ones else sp.exp(sp.Add(*(one.expr for one in ones if one)))


def gathered(expr: sp.Expr, span: sp.Tuple) -> sp.Expr | None:
    """As one product over this span, if each factor is such a product, or the exponential of such a sum."""
    ones = [_for_one(factor, span) for factor in sp.Mul.make_args(expr)]
    return None if None in ones else sp.Product(merged(ones), span)


def nested(expr: sp.Expr) -> tuple[list[Average], sp.Expr]:
    """As `peel`, but it also enters an average that has a factor in front, which goes in with it."""
    chain = []
    while isinstance(expr, Average):
        chain.append(expr)
        factor, inner = expr.integrand.as_independent(Average, as_Add=False)
        enters = isinstance(inner, Average) and inner.label not in factor.free_symbols
        expr = inner.of(factor * inner.integrand) if enters else expr.integrand
    return chain, expr
