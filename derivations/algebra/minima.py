"""Where a cost is least. Up to the capacity, and at it, nothing else about the cost matters."""

from __future__ import annotations

from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import sympy as sp

from derivations.algebra.pieces import is_quadratic, pieces
from derivations.algebra.proximal import centres
from derivations.checks import asymptotics
from derivations.errors import NotDerivable
from derivations.objects.averages import split_off_constants
from derivations.objects.cases import Case, piecewise, sign
from derivations.objects.nodes import Moreau, rewrite
from derivations.step import rule

Interval = tuple[sp.Expr, sp.Expr]


class Minima(NamedTuple):
    value: sp.Expr
    places: tuple[Interval, ...]  # ascending; a single point has equal ends


def _candidates(piece: Case, z: sp.Symbol) -> list[tuple[sp.Expr, Interval]]:
    lower, upper, formula = piece
    if not sp.expand(formula).has(z):
        return [(sp.expand(formula), (lower, upper))]
    points = [lower, upper]
    if sign(curvature := sp.expand(formula.diff(z, 2))) > 0:
        bottom = sp.expand(-formula.diff(z).subs(z, 0) / curvature)
        if piece.surrounds(bottom):
            points.insert(1, bottom)
    leading = sp.LT(sp.expand(formula), z)
    return [(sp.expand((leading if at.is_infinite else formula).subs(z, at)), (at, at)) for at in points]


@lru_cache(maxsize=64)
def minima(cost: sp.Expr, z: sp.Symbol) -> Minima | None:
    """None if the cost has no least value, or is smooth and reaches it where we cannot say exactly."""
    if not is_quadratic(cost, z):
        flat = [at for at in centres(cost, z) if sp.expand(cost.diff(z).subs(z, at)) == 0]
        return Minima(cost.subs(z, flat[0]), ((flat[0], flat[0]),)) if flat else None
    candidates = [found for piece in pieces(cost, z) for found in _candidates(piece, z) if found[0] != sp.oo]
    if any(value.is_infinite for value, _ in candidates):
        return None
    least = candidates[0][0]
    for value, _ in candidates:
        least = value if sign(value - least) < 0 else least
    places: list[Interval] = []
    for lower, upper in (place for value, place in candidates if sign(value - least) == 0):
        if places and sign(lower - places[-1][1]) == 0:
            lower = places.pop()[0]
        places.append((lower, upper))
    return Minima(least, tuple(places))


def _around(places: tuple[Interval, ...], z: sp.Symbol, outside: sp.Lambda) -> list[Case]:
    """Zero on the places, and elsewhere `outside` of the way to the nearest."""
    middles = [(left[1] + right[0]) / 2 for left, right in pairwise(places)]
    found = []
    for (lower, upper), (start, stop) in zip(places, pairwise([-sp.oo, *middles, sp.oo]), strict=True):
        spans = [(start, lower, lower - z), (lower, upper, None), (upper, stop, z - upper)]
        found += [Case(a, b, sp.S.Zero if way is None else outside(way)) for a, b, way in spans if a != b]
    return found


def outside_minima(cost: sp.Expr, z: sp.Symbol) -> sp.Expr:
    """0 where the cost is least, and 1 elsewhere."""
    return piecewise(list(pieces(piecewise(_around(places_of(cost, z), z, sp.Lambda(z, 1)), z), z)), z)


def squared_distance(cost: sp.Expr, z: sp.Symbol, field: sp.Expr | None = None) -> sp.Expr:
    """Half the square of the way from z, or from `field`, to the nearest minimum of the cost."""
    field = z if field is None else field
    found = _around(places_of(cost, z), z, sp.Lambda(z, z**2 / 2))
    return piecewise([case._replace(formula=case.formula.xreplace({z: field})) for case in found], field)


def places_of(cost: sp.Expr, z: sp.Symbol) -> tuple[Interval, ...]:
    if (found := minima(cost, z)) is None:
        raise NotDerivable("the cost has no minimum that is known exactly")
    return found.places


@rule("Keep only the minima of the cost", asymptotics.hard_constraint, "limit")
def nearest_minimum(expr: sp.Expr) -> sp.Expr:
    """As χ → ∞ the minimiser goes to the nearest zero of the cost, and the envelope is that distance squared over 2χ."""

    def hardened(node: sp.Basic) -> sp.Expr | None:
        if not isinstance(node, Moreau):
            return None
        cost, z, field, chi = node.args
        return squared_distance(cost, z, field) / chi

    return split_off_constants(rewrite(expr, hardened, "Moreau envelope"))
