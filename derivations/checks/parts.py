"""The parts in which two expressions differ. Where those are equal, so are the wholes."""

from __future__ import annotations

from collections.abc import Iterator

import sympy as sp

from derivations.objects.averages import Average
from derivations.objects.nodes import (
    Binder,
    Extremum,
    QuadraticForm,
    SlopeAtZero,
    linear_terms,
)

Pair = tuple[sp.Expr, sp.Expr]


def without_shared_terms(left: sp.Expr, right: sp.Expr) -> Pair:
    ours, theirs = (sp.Add.make_args(sp.Add(*linear_terms(side))) for side in (left, right))
    if not set(ours) & set(theirs):
        return left, right
    return sp.Add(*(t for t in ours if t not in theirs)), sp.Add(*(t for t in theirs if t not in ours))


def _factored(expr: sp.Expr) -> list[sp.Expr]:
    """The factors that all its terms share, and the rest."""
    terms = [sp.Mul.make_args(term) for term in sp.Add.make_args(expr)]
    shared = [factor for factor in terms[0] if all(factor in term for term in terms)]
    return [*shared, sp.Add(*(sp.Mul(*(f for f in term if f not in shared)) for term in terms))]


def _without_shared_factors(left: sp.Expr, right: sp.Expr) -> Pair:
    ours, theirs = _factored(left), _factored(right)
    if not set(ours) & set(theirs) - {sp.S.One}:
        return left, right
    return sp.Mul(*(f for f in ours if f not in theirs)), sp.Mul(*(f for f in theirs if f not in ours))


def _inside(left: sp.Expr, right: sp.Expr, counted: bool) -> Pair | None:
    """The one argument in which two like nodes differ."""
    if left.func != right.func or len(left.args) != len(right.args) or left.is_Add or left.is_Mul:
        return None
    single = isinstance(left, Average) and left.variable.is_Symbol and right.variable.is_Symbol
    if single and not right.has(left.variable):
        right = right.xreplace({right.variable: left.variable})
    places = [k for k, pair in enumerate(zip(left.args, right.args, strict=True)) if pair[0] != pair[1]]
    if isinstance(left, sp.Sum | sp.Product | Extremum | QuadraticForm | SlopeAtZero):
        opens = counted and places == [0]
    elif isinstance(left, Binder | sp.Integral):
        opens = places == [0]
    else:
        opens = len(places) == 1 and (left.is_Pow or left.is_Function) and not isinstance(left, sp.Piecewise)
    pair = (left.args[places[0]], right.args[places[0]]) if opens else None
    return pair if pair and all(isinstance(part, sp.Expr) for part in pair) else None


def differing_parts(left: sp.Expr, right: sp.Expr, counted: bool = False) -> Iterator[Pair]:
    """Ever smaller pairs, the wholes first. With `counted` it enters sums and products, and leaves their indices free."""
    pair: Pair | None = (left, right)
    while pair is not None and pair[0] != pair[1]:
        yield pair
        smaller = without_shared_terms(*pair)
        smaller = _without_shared_factors(*pair) if smaller == pair else smaller
        pair = _inside(*pair, counted) if smaller == pair else smaller
