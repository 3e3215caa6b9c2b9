"""The sums and integrals that a reader's line may hold, beyond the averages of our own calculation."""

from __future__ import annotations

import sympy as sp

from derivations.objects.averages import Average
from derivations.objects.nodes import linear_terms


class FiniteSum(Average):
    """FiniteSum(f, v, ranges, ((value, mass), …)) sums over the values of v, such as a spin's."""

    normalised = False


class GenericAverage(Average):
    """GenericAverage(f, v, ranges, name) averages over a law of which only the name is known."""


class Lebesgue(Average):
    """Lebesgue(f, v[a], ranges, lower, upper) integrates over each member of a family."""

    normalised = False


def integral(integrand: sp.Expr, variable: sp.Expr, lower: sp.Expr, upper: sp.Expr) -> sp.Expr:
    """With a δ function integrated out, and a plane wave turned into one. No quadrature could do either."""
    whole_line = (lower, upper) == (-sp.oo, sp.oo)
    if not (integrand.has(sp.DiracDelta) or (whole_line and integrand.has(sp.I))):
        return sp.Integral(integrand, (variable, lower, upper))
    terms = linear_terms(integrand)
    found = [_at_a_delta(term, variable, lower, upper) for term in terms]
    if whole_line:
        found = [
            _wave(term, variable) if new is None else new for term, new in zip(terms, found, strict=True)
        ]
    rest = sp.Add(*(term for term, new in zip(terms, found, strict=True) if new is None))
    return sp.Add(*filter(None, found)) + (sp.Integral(rest, (variable, lower, upper)) if rest != 0 else 0)


def _at_a_delta(term: sp.Expr, variable: sp.Expr, lower: sp.Expr, upper: sp.Expr) -> sp.Expr | None:
    for factor in sp.Mul.make_args(term):
        if not (isinstance(factor, sp.DiracDelta) and len(factor.args) == 1):
            continue
        if (slope := factor.args[0].diff(variable)) != 0 and not slope.has(variable):
            zero = -factor.args[0].subs(variable, 0) / slope
            inside = sp.Mul(
                *(sp.Heaviside(gap) for gap in (zero - lower, upper - zero) if not gap.is_infinite)
            )
            return inside * (term / factor).subs(variable, zero) / abs(slope)
    return None


def _wave(term: sp.Expr, variable: sp.Expr) -> sp.Expr | None:
    constant, wave = term.as_independent(variable, as_Add=False)
    if not all(isinstance(factor, sp.exp) for factor in sp.Mul.make_args(wave)):
        return None
    phase = sp.Add(*(factor.exp for factor in sp.Mul.make_args(wave)))
    frequency = sp.expand(phase.diff(variable) / sp.I)
    if frequency.has(variable, sp.I):
        return None
    return 2 * sp.pi * constant * sp.exp(phase.subs(variable, 0)) * sp.DiracDelta(frequency)
