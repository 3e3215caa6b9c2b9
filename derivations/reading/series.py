"""Expansions in powers of a small variable, taken under the averages."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

import sympy as sp

from derivations.checks import branches
from derivations.checks.equality import equal
from derivations.errors import NotDerivable
from derivations.objects.averages import Average, split_off_constants
from derivations.objects.nodes import Folded

small, large = sp.Dummy("epsilon", positive=True), sp.Dummy("L", positive=True)
_DEPTHS = (2, 3, 5, 8, 12)


class Series(NamedTuple):
    """Σ c_k εᵏ over rational k, right below the power `order`. A coefficient may hold log ε."""

    terms: dict[sp.Expr, sp.Expr]
    order: sp.Expr = sp.oo

    @property
    def lowest(self) -> sp.Expr:
        return min(self.terms, default=self.order)

    def up_to(self, power: sp.Expr) -> sp.Expr:
        return sp.Add(*(c * small**k for k, c in self.terms.items() if k <= power))

    def plus(self, other: Series) -> Series:
        powers = {*self.terms, *other.terms}
        return _cut(
            {k: self.terms.get(k, 0) + other.terms.get(k, 0) for k in powers}, min(self.order, other.order)
        )

    def times(self, other: Series, depth: int) -> Series:
        if not (self.terms or self.order.is_finite) or not (other.terms or other.order.is_finite):
            return Series({})
        order = min(
            self.order + other.lowest, other.order + self.lowest, self.lowest + other.lowest + 2 * depth
        )
        terms: dict[sp.Expr, sp.Expr] = {}
        for j, ours in self.terms.items():
            for k, theirs in other.terms.items():
                terms[j + k] = terms.get(j + k, 0) + ours * theirs
        return _cut(terms, order)

    def trimmed(self) -> Series:
        """Without leading coefficients that only look as if they were not zero."""
        terms = dict(self.terms)
        while terms and _vanishes(terms[min(terms)]):
            del terms[min(terms)]
        return Series(terms, self.order)


def _cut(terms: dict[sp.Expr, sp.Expr], order: sp.Expr) -> Series:
    return Series({sp.S(k): sp.S(c) for k, c in terms.items() if k < order and c != 0}, sp.S(order))


def _vanishes(coefficient: sp.Expr) -> bool:
    if coefficient.is_Mul or coefficient.is_Pow:
        return any(
            _vanishes(f.as_base_exp()[0])
            for f in sp.Mul.make_args(coefficient)
            if f.as_base_exp()[1].is_positive and f.as_base_exp()[0] != coefficient
        )
    if not (coefficient.is_Add or isinstance(coefficient, Average | sp.log)):
        return False
    coefficient = coefficient.xreplace({sp.log(small): sp.Dummy(real=True)})
    verdict = equal(1 + coefficient, sp.S.One)
    return bool(verdict) and (verdict.scope == "exact" or coefficient.has(Average, sp.Function))


def _composed(derivatives: Iterator[sp.Expr], change: Series, depth: int) -> Series:
    """Taylor's series of a function with these derivatives, for an argument that moves by `change`."""
    change = _cut(change.terms, min(change.order, depth))
    total, power = Series({}, change.order), Series({sp.S.Zero: sp.S.One})
    for k in count():
        if power.lowest >= change.order:
            return total
        if (value := next(derivatives)).has(sp.nan, sp.zoo, sp.oo, -sp.oo, sp.DiracDelta):
            raise NotDerivable("a function is singular there")
        total = total.plus(power.times(Series({sp.S.Zero: value / sp.factorial(k)}), depth))
        power = power.times(change, depth)
        power = _cut(power.terms, min(power.order, change.order))
    raise AssertionError


def _leading(series: Series) -> tuple[sp.Expr, sp.Expr, Series]:
    """(c, k, u) with series = c εᵏ (1 + u)."""
    series = series.trimmed()
    if not series.terms:
        raise _TooShallow
    k = series.lowest
    lead = series.terms[k]
    if lead.has(small):
        raise NotDerivable("a logarithm leads")
    return lead, k, _cut({j - k: c / lead for j, c in series.terms.items() if j != k}, series.order - k)


class _TooShallow(Exception):
    pass


def _of(expr: sp.Expr, depth: int) -> Series:
    if not expr.has(small):
        return _cut({sp.S.Zero: expr}, sp.oo)
    if expr == small:
        return Series({sp.S.One: sp.S.One})
    if expr.is_Add or expr.is_Mul:
        total, *others = (_of(part, depth) for part in expr.args)
        for other in others:
            total = total.plus(other) if expr.is_Add else total.times(other, depth)
        return total
    if expr.is_Pow:
        return _of_power(expr, depth)
    if isinstance(expr, sp.log):
        lead, k, change = _leading(_of(expr.args[0], depth))
        slopes = (
            -((-1) ** n) * sp.factorial(n - 1) if n else sp.log(lead) + k * sp.log(small) for n in count()
        )
        return _composed(slopes, change, depth)
    if isinstance(expr, Average | sp.Integral | sp.Sum) and not sp.Tuple(*expr.args[1:]).has(small):
        inner = _of(expr.args[0], depth)
        return _cut(
            {k: split_off_constants(expr.func(c, *expr.args[1:])) for k, c in inner.terms.items()},
            inner.order,
        )
    if (
        isinstance(expr, sp.Sum | sp.Product)
        and (closed := expr.doit(deep=False)) != expr
        and not closed.has(type(expr))
    ):
        return _of(closed, depth)
    return _of_function(expr, depth)


def _of_power(power: sp.Pow, depth: int) -> Series:
    base, exponent = power.args
    if exponent.has(small):
        return _of_function(sp.exp(exponent * sp.log(base), evaluate=False), depth)
    inner = _of(base, depth)
    if exponent.is_Integer and 0 < exponent < 20:
        total = inner
        for _ in range(exponent - 1):
            total = total.times(inner, depth)
        return total
    lead, k, change = _leading(inner)
    if k and not exponent.is_Rational:
        raise NotDerivable("a power is not a number")
    slopes = (sp.Mul(*(exponent - j for j in range(n))) for n in count())
    return _composed(slopes, change, depth).times(Series({k * exponent: lead**exponent}), depth)


def _of_function(call: sp.Expr, depth: int) -> Series:
    moving = [k for k, argument in enumerate(call.args) if argument.has(small)]
    if (
        len(moving) != 1
        or not call.is_Function
        or isinstance(call, (*branches.SWITCHES, *branches.STAIRCASES, sp.Piecewise, Folded))
    ):
        raise NotDerivable("it has no expansion that is known")
    inner, at = _of(call.args[moving[0]], depth), sp.Dummy(real=True)
    inner = inner.trimmed() if inner.lowest < 0 else inner
    if inner.order <= 0:
        raise _TooShallow
    centre = inner.terms.get(sp.S.Zero, sp.S.Zero)
    if inner.lowest < 0 or centre.has(small):
        raise NotDerivable("the argument of a function diverges")
    function = call.func(*(at if k in moving else argument for k, argument in enumerate(call.args)))
    return _composed(
        (function.diff(at, n).subs(at, centre) for n in count()),
        _cut({k: c for k, c in inner.terms.items() if k}, inner.order),
        depth,
    )


def expansion(expr: sp.Expr, power: sp.Expr | None = None) -> Series:
    """In `small`, right up to this power, or else up to its first term. Raises `NotDerivable` if there is none."""
    for depth in _DEPTHS:
        try:
            series = _of(expr, depth)
        except _TooShallow:
            continue
        series = series.trimmed() if power is None else series
        if series.order > power if power is not None else series.terms or series.order.is_infinite:
            return series
    raise NotDerivable("too many orders cancel")


def nearing(target: sp.Expr, from_below: bool = False) -> sp.Expr:
    """The value of a variable that tends to the target as `small` vanishes."""
    return sp.sign(target) / small if target.is_infinite else target + (-small if from_below else small)
