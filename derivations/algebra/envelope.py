"""The Moreau envelope of a piecewise-quadratic cost, by cases.

The minimiser of V(z) + (z − h)²/2χ rests either inside a piece of V or on a corner, and moves right as h does. At small
χ it visits every such site. As χ grows the penalty flattens, so sites drop out and none returns.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import sympy as sp
from sympy.core.relational import Relational

from derivations import symbols
from derivations.algebra.pieces import is_quadratic
from derivations.checks import routes
from derivations.checks.verdict import Verdict
from derivations.errors import NotDerivable
from derivations.objects.cases import Case, cases, piecewise, sign
from derivations.objects.nodes import Minimum, Moreau, rewrite
from derivations.objects.ranges import Within, first_zero, just_above, nearby, range_of
from derivations.step import rule

__all__ = ["envelope_cases", "kinks"]

FIELD, _CHI = sp.Dummy("h", real=True), sp.Dummy("chi", positive=True)


class Regime(NamedTuple):
    """For χ between `lower` and `upper`, the envelope has these cases."""

    lower: sp.Expr
    upper: sp.Expr
    cases: list[Case]


class _Site(NamedTuple):
    value: sp.Expr  # of the objective, with the minimiser here
    lifetime: sp.Expr  # the χ beyond which a concave piece has no minimum inside


def require_tame_tails(found: Sequence[Case], z: sp.Symbol) -> None:
    if any(sign(sp.expand(tail.formula.diff(z, 2))) < 0 for tail in (found[0], found[-1])):
        raise NotDerivable(f"it falls like -{z}**2, so that at large chi its envelope is minus infinity")


def _zeros(gap: sp.Expr, z: sp.Symbol) -> list[sp.Expr]:
    slope = gap.diff(z)
    return sp.solve(gap, z) if slope.has(z) else [] if slope == 0 else [sp.expand(-gap.subs(z, 0) / slope)]


def _require_no_lone_value(cost: sp.Expr, z: sp.Symbol, found: Sequence[Case]) -> None:
    """The cases leave out single points, and one that lies below both its sides can hold the minimum."""
    for switch in cost.atoms(sp.sign, sp.Heaviside, Relational):
        gap = switch.lhs - switch.rhs if isinstance(switch, Relational) else switch.args[0]
        for edge in _zeros(gap, z):
            sides = [case for case in found if edge in case[:2] or case.surrounds(edge)]
            drops = [sp.expand(case.formula.subs(z, edge) - cost.subs(z, edge)) for case in sides]
            if drops and all(drop != 0 and not drop.is_negative for drop in drops):
                raise NotDerivable(
                    f"the cost has a value of its own at {z} = {edge}, which may be its minimum"
                )


def _quadratic_pieces(cost: sp.Expr, z: sp.Symbol) -> list[Case]:
    found = cases(cost, z)
    _require_no_lone_value(cost, z, found)
    for piece in found:
        if not piece.is_quadratic(z):
            raise NotDerivable(f"the piece {piece.formula} of the cost is not quadratic")
    require_tame_tails(found, z)
    return found


def _sites(cost: sp.Expr, z: sp.Symbol) -> list[_Site]:
    """From left to right. A corner holds the minimiser for a while if the cost jumps there, or its slope rises."""
    penalty, sites, before = (z - FIELD) ** 2 / (2 * _CHI), [], None
    for lower, _, formula in _quadratic_pieces(cost, z):
        if before is not None:
            change = sp.expand(formula - before)
            if change == 0:
                continue
            jump = sign(change.subs(z, lower))
            if jump or sign(change.diff(z).subs(z, lower)) > 0:
                corner = (before if jump > 0 else formula) + penalty
                sites.append(_Site(sp.factor(corner.subs(z, lower)), sp.oo))
        gradient, curvature = (formula + penalty).diff(z), sp.expand(formula.diff(z, 2))
        value = sp.factor((formula + penalty).subs(z, -gradient.subs(z, 0) / gradient.diff(z)))
        sites.append(_Site(value, -1 / curvature if sign(curvature) < 0 else sp.oo))
        before = formula
    return sites


def _root(square: sp.Expr, susceptibility: sp.Expr) -> sp.Expr:
    """The positive square root, factor by factor, with the signs that the factors have at this χ."""
    factors = (factor.as_base_exp() for factor in sp.Mul.make_args(sp.factor(square)))
    return sp.Mul(*((sign(base.subs(_CHI, susceptibility)) * base) ** (power / 2) for base, power in factors))


def _handover(left: sp.Expr, right: sp.Expr, susceptibility: sp.Expr) -> sp.Expr:
    """The field at which the left site stops being the lower. Their difference is quadratic, and rises there."""
    square, linear, constant = (
        sp.cancel(sp.expand((left - right).diff(FIELD, n).subs(FIELD, 0) / sp.factorial(n)))
        for n in (2, 1, 0)
    )
    if square == 0:
        return _in_parts(-constant / linear)
    centre = sp.cancel(-linear / (2 * square))
    spread = sp.cancel(sp.expand(centre**2 - constant / square))
    if sp.expand(sp.numer(spread)) == 0:
        return _in_parts(centre)
    return _in_parts(centre) + sign(square.subs(_CHI, susceptibility)) * _root(spread, susceptibility)


def _in_parts(fraction: sp.Expr) -> sp.Expr:
    """Multiplied out, so that the margin stands alone and cancels from the width of a case."""
    return sp.expand(sp.cancel(fraction))


@lru_cache(maxsize=64)
def regimes(cost: sp.Expr, z: sp.Symbol) -> list[Regime]:
    """All the ranges of χ, from zero up."""
    sites, found, start = _sites(cost, z), [], sp.S.Zero
    while start != sp.oo:
        handovers = [_handover(left.value, right.value, just_above(start)) for left, right in pairwise(sites)]
        edges = pairwise([-sp.oo, *handovers, sp.oo])
        spans = [Case(*ends, site.value) for ends, site in zip(edges, sites, strict=True)]
        # A width is known to be positive only while its neighbours last.
        horizon = min((site.lifetime for site in sites), key=nearby)
        ends = [
            _closes(span, start, horizon) or site.lifetime for span, site in zip(spans, sites, strict=True)
        ]
        stop = min(ends, key=nearby)
        found.append(Regime(start, stop, spans))
        sites = [site for site, end in zip(sites, ends, strict=True) if nearby(end) > just_above(stop)]
        start = stop
    return found


def _closes(span: Case, start: sp.Expr, horizon: sp.Expr) -> sp.Expr | None:
    """The χ at which a case shrinks to nothing, if it does up to the horizon."""
    if span.lower.is_infinite or span.upper.is_infinite or (width := span.upper - span.lower).is_positive:
        return None
    beyond = horizon + sp.Rational(1, 10**30)
    zero = first_zero(width, _CHI, start, beyond)
    return None if zero == beyond else zero


def written_at(regime: Regime, h: sp.Expr, chi: sp.Expr) -> list[Case]:
    return [Case(*(part.xreplace({FIELD: h, _CHI: chi}) for part in case)) for case in regime.cases]


def envelope_cases(cost: sp.Expr, z: sp.Symbol, h: sp.Expr, chi: sp.Expr) -> list[Case]:
    """min_z [cost + (z − h)²/2χ] as a function of h. If the cases depend on χ, it must be confined to one regime."""
    lower, upper = (chi, chi) if chi.is_number else range_of(chi)
    for regime in regimes(cost, z):
        if nearby(regime.lower) <= nearby(lower) and nearby(upper) <= nearby(regime.upper):
            return written_at(regime, h, chi)
    ends = ", ".join(str(regime.upper) for regime in regimes(cost, z) if regime.upper.is_finite)
    raise NotDerivable(f"the cases of the minimum change at {chi} = {ends}: confine it to one range first")


@lru_cache(maxsize=64)
def kinks(cost: sp.Expr, susceptibility: sp.Expr = symbols.chi) -> dict[sp.Expr, sp.Expr]:
    """The fields at which the slope of the cost's envelope jumps, and the jumps. A convex cost has none."""
    found = envelope_cases(cost, symbols.z, FIELD, susceptibility) if is_quadratic(cost, symbols.z) else []
    jumps = {
        left.upper: sp.expand((right.formula - left.formula).diff(FIELD).xreplace({FIELD: left.upper}))
        for left, right in pairwise(found)
    }
    return {field: jump for field, jump in jumps.items() if sp.expand(sp.numer(sp.together(jump))) != 0}


def _within(variable: sp.Symbol, *ends: sp.Expr) -> dict[sp.Symbol, Within]:
    if isinstance(variable, Within) and not ends:
        return {sp.Symbol(variable.name, positive=True): variable}
    if len(ends) != 2 or not all(sp.S(end).is_comparable for end in ends) or not 0 <= ends[0] < ends[1]:
        raise NotDerivable(f"the range of {variable} needs two rising numbers, from 0 up; got {ends}")
    return {variable: Within(variable.name, *ends)}


def _confined(before: sp.Expr, after: sp.Expr, variable: sp.Symbol, *ends: sp.Expr) -> Verdict:
    return routes.substitution(before, after, _within(variable, *ends))


@rule("Confine a variable to one range", _confined, "definition")
def confine(expr: sp.Expr, variable: sp.Symbol, *ends: sp.Expr) -> sp.Expr:
    """`confine(expr, chi, 0, 2)` holds a positive symbol between two numbers. Later steps are checked in that range."""
    return expr.xreplace(_within(variable, *ends))


def opening_minima(expr: sp.Expr, opened: Callable[[Moreau], sp.Expr]) -> sp.Expr:
    """With `opened` of each envelope, and of each `Minimum` that can be read as one."""

    def value(node: sp.Basic) -> sp.Expr | None:
        if not isinstance(node, Moreau | Minimum):
            return None
        constant, envelope = (
            node.as_envelope().as_independent(Moreau, as_Add=True) if isinstance(node, Minimum) else (0, node)
        )
        if envelope.args[0].has(Moreau, Minimum) or sign(envelope.args[3]) <= 0:
            raise NotDerivable(
                f"the quadratic part of {node} does not rise, or its cost holds another minimum"
            )
        return constant + opened(envelope)

    return rewrite(expr, value, "minimum")


@rule("Minimise over z, case by case", routes.pointwise, reads=[symbols.chi])
def minimise_by_cases(expr: sp.Expr) -> sp.Expr:
    """Open each minimum of a piecewise-quadratic cost, convex or not, plus a quadratic such as (z − h)²/2χ."""

    def opened(envelope: Moreau) -> sp.Expr:
        cost, z, field, susceptibility = envelope.args
        return piecewise(envelope_cases(cost, z, field, susceptibility), field)

    return opening_minima(expr, opened)
