"""What ≃ claims: under which limit, and to which order."""

from __future__ import annotations

from contextlib import suppress
from typing import NamedTuple

import sympy as sp

from derivations.checks.parts import Pair, without_shared_terms
from derivations.errors import NotDerivable
from derivations.notation.text import plain_text
from derivations.objects.nodes import linear_terms
from derivations.reading import calculus, series
from derivations.reading.errors import Unknown
from derivations.reading.functions import Remainder
from derivations.reading.relations import Reading
from derivations.reading.scope import free_in

GUESSED_LIMIT = "no limit is stated, and that of no replicas was assumed"


NO_LIMIT = r"no limit is stated: write it under the sign, as in \underset{x \to 0}{\simeq}"


class Claim(NamedTuple):
    """`pair` must agree, at huge values of `large` if there is one. If only `weaker` does, there is no verdict."""

    pair: Pair
    sense: str = ""  # in which the relation holds, if not exactly
    large: sp.Symbol | None = None
    weaker: Pair | None = None


def _limit_of(reading: Reading, both: sp.Tuple) -> tuple[sp.Symbol, sp.Expr] | None:
    """The one that is stated; else that in which O(…) is small; else that of no replicas."""
    scope, free = reading.scope, free_in(both)
    stated = dict(calculus.approach(scope, *limit) for limit in scope.known.limits)
    if found := [(symbol, near) for symbol, near in stated.items() if symbol in free]:
        if len(found) > 1:
            raise Unknown("it is meant under several limits at once; write it in one variable")
        return found[0]
    orders = sp.Tuple(*(term.args[0] for term in both.atoms(Remainder)))
    if len(free_in(orders)) == 1:
        (symbol,) = free_in(orders)
        base, power = orders[0].as_independent(symbol, as_Add=False)[1].as_base_exp()
        if base.is_Add and base.diff(symbol).is_Number and power.is_positive:  # as in O((1 − q)²)
            return symbol, sp.expand(symbol + (series.small - base) / base.diff(symbol))
        return symbol, 1 / series.small if orders[0].as_coeff_exponent(symbol)[1] < 0 else series.small
    replicas = sorted((s for s in free if s.name in ("n", "r")), key=str)
    scope.doubts += [GUESSED_LIMIT] * any(s.name in ("N", "d") for s in free)
    return (replicas[0], series.small) if replicas else None


def approximation(reading: Reading, left: sp.Expr, right: sp.Expr) -> Claim:
    """The sides must agree in every order that is written, and O(ε³) says that there is no other below the third."""
    limit = _limit_of(reading, sp.Tuple(left, right))
    exact = [side.replace(Remainder, lambda *_: sp.S.Zero) for side in (left, right)]
    if limit is None:
        reading.scope.doubts.insert(0, NO_LIMIT)
        return Claim((exact[0], exact[1]))
    symbol, near = limit
    target, back = (
        near.subs(series.small, 0),
        sp.solve(near - (free := sp.Dummy()), series.small, check=False)[0].subs(free, symbol),
    )
    where = f"as {plain_text(symbol)} → {plain_text(sp.oo * sp.sign(near * series.small) if target == sp.zoo else target)}"
    first, second = (side.xreplace({symbol: near}) for side in exact)
    try:
        weak, strong = _orders(first, second, (right - exact[1]).xreplace({symbol: near}))
        expansions = [series.expansion(side, strong) for side in (first, second)]
    except NotDerivable:
        return _by_ratio(first, second, where, reading)
    pair, weaker = (
        tuple(found.up_to(order).xreplace({series.small: back}) for found in expansions)
        for order in (strong, weak)
    )
    return Claim(
        pair, f"{where}, to order {plain_text(back**strong)}", None, weaker if weak < strong else None
    )


def _orders(left: sp.Expr, right: sp.Expr, remainder: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    """The highest that the right side writes out, and the same or else the first in which it moves."""
    marks = [mark for mark in remainder.atoms(Remainder) if mark.args[0] != 0]
    if marks:
        size = remainder.replace(Remainder, lambda size, *_: size)
        order = series.expansion(size).lowest
        below = (
            k
            for side in (left, right)
            for k in series.expansion(side, order).terms
            if k < order or len(marks[0].args) == 2
        )
        return (max(below, default=order - 1),) * 2
    own = without_shared_terms(sp.expand_mul(left, deep=False), sp.expand_mul(right, deep=False))[1]
    terms = [
        part
        for term in linear_terms(own if own.has(series.small) else right)
        for part in _multiplied_out(term)
    ]
    weak = max((series.expansion(term).lowest for term in terms if term != 0), default=sp.S.Zero)
    if weak.is_infinite:
        raise NotDerivable("a term vanishes")
    moving = (
        [k for k in series.expansion(right, weak + 2).trimmed().terms if k > weak]
        if len(series.expansion(right, weak).terms) < 2 and weak == 0
        else []
    )
    return weak, min(moving, default=weak)


def _multiplied_out(term: sp.Expr) -> list[sp.Expr]:
    brackets = [factor for factor in sp.Mul.make_args(term) if factor.is_Add and factor.has(series.small)]
    return (
        [part for inner in brackets[0].args for part in _multiplied_out(inner * term / brackets[0])]
        if brackets
        else [term]
    )


def _by_ratio(left: sp.Expr, right: sp.Expr, where: str, reading: Reading) -> Claim:
    """With no expansion in powers, what the right side leaves out must be small beside its smallest term."""
    large = series.large
    left, right = (side.replace(sp.erf, lambda t: 1 - sp.erfc(t)) for side in (left, right))
    terms = [part for term in linear_terms(right) for part in _multiplied_out(term)]
    place = {**{s: sp.Rational(3, 7) for s in free_in(right)}, series.small: sp.Rational(1, 10**6)}
    smallest = min(
        terms, key=lambda term: size if (size := abs(term.xreplace(place).evalf(5))).is_Number else sp.S.Zero
    )
    if isinstance(right, sp.exp) and _diverges(right.exp):
        left, right, smallest, where = sp.log(left), right.exp, right.exp, f"{where}, in the exponent"
    pair = (left, right) if smallest == 0 else (1 + (left - right) / smallest, sp.S.One)
    first, second = (side.xreplace({series.small: 1 / large}) for side in pair)
    return Claim((first, second), where, large)


def _diverges(expr: sp.Expr) -> bool:
    with suppress(NotDerivable):
        return bool(series.expansion(expr, sp.S.Zero).lowest < 0)
    return False
