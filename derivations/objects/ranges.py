"""A variable that is confined to a range, and the exact zeros of an algebraic function of it."""

from __future__ import annotations

from functools import cache
from typing import Any

import sympy as sp

from derivations.errors import NotDerivable

_TINY = sp.Rational(1, 10**60)


class Within(sp.Symbol):
    """Within(name, lower, upper) prints as the plain symbol. Signs are decided, and steps checked, in its range."""

    __slots__ = ("lower", "upper")

    def __new__(cls, name: str, lower: sp.Expr, upper: sp.Expr, whole: bool = False) -> Any:
        lower, upper = sp.S(lower), sp.S(upper)
        sign = "positive" if lower.is_nonnegative else "negative" if upper.is_nonpositive else "real"
        symbol = sp.Symbol.__xnew__(cls, name, **dict.fromkeys([sign, *["integer"] * whole], True))
        symbol.lower, symbol.upper = lower, upper
        return symbol

    def __getnewargs_ex__(self) -> tuple[tuple[Any, ...], dict[str, Any]]:
        return (self.name, self.lower, self.upper, bool(self.is_integer)), {}

    def _hashable_content(self) -> tuple[Any, ...]:
        return (*super()._hashable_content(), self.lower, self.upper)


class Spin(sp.Symbol):
    """A symbol, or the name of a family, that takes the values ±1."""

    __slots__ = ()


def range_of(variable: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    return (variable.lower, variable.upper) if isinstance(variable, Within) else (sp.S.Zero, sp.oo)


def nearby(number: sp.Expr) -> sp.Expr:
    """A rational that is much closer to an algebraic number than any other number that matters."""
    return number if number.is_Rational or number.is_infinite else sp.Rational(number.evalf(100))


def just_above(number: sp.Expr) -> sp.Expr:
    return nearby(number) + _TINY


def _without_roots(expr: sp.Expr, variable: sp.Symbol) -> sp.Poly:
    """A polynomial that vanishes wherever `expr` does, by eliminating one square root at a time, outermost first."""
    expr = sp.numer(sp.together(expr))
    while bases := {power.base for power in expr.atoms(sp.Pow) if power.exp.is_Rational and power.exp.q == 2}:
        base, root = max(bases, key=lambda base: (sp.count_ops(base), sp.default_sort_key(base))), sp.Dummy()
        powers = (power for power in expr.atoms(sp.Pow) if power.base == base and power.exp.q == 2)
        named = sp.Poly(sp.numer(sp.together(expr.xreplace({p: root**p.exp.p for p in powers}))), root)
        even, odd = (
            sp.Add(*(c * base ** (n // 2) for (n,), c in named.terms() if n % 2 == parity))
            for parity in (0, 1)
        )
        # A conjugate that vanishes identically would hide every zero.
        product = sp.expand(sp.numer(sp.together(even**2 - odd**2 * base)))
        expr = product if product != 0 else sp.expand(even)
    if expr.free_symbols - {variable} or expr.has(sp.Function, sp.NumberSymbol) or expr == 0:
        raise NotDerivable(f"the order of the cases depends on the sign of {expr}")
    return sp.Poly(expr, variable)


@cache
def first_zero(expr: sp.Expr, variable: sp.Symbol, lower: sp.Expr, upper: sp.Expr) -> sp.Expr:
    """The least value between the two at which `expr`, made of fractions and square roots, vanishes; else `upper`."""
    for zero in dict.fromkeys(sp.real_roots(_without_roots(expr, variable))):
        if just_above(lower) < nearby(zero) < nearby(upper) - _TINY:
            # The other zeros belong to the other signs of the roots. Just below, no denominator vanishes.
            value = expr.evalf(30, subs={variable: nearby(zero) - _TINY}, maxn=400)
            if abs(value) < sp.Rational(1, 10**20):
                return zero
    return upper


def sign_throughout(expr: sp.Expr, variable: sp.Symbol) -> int | None:
    """The sign of a continuous `expr` over the whole range of `variable`, if it has one."""
    lower, upper = range_of(variable)
    if first_zero(expr, variable, lower, upper) != upper:
        return None
    inside = nearby(lower) + min(1, (nearby(upper) - nearby(lower)) / 2)
    value = expr.evalf(30, subs={variable: inside}, maxn=400)
    return int(sp.sign(value)) if value.is_comparable else None
