"""Open Max, Min, Abs, sign, Heaviside and nested conditions into one formula for each interval."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from itertools import combinations, pairwise

import sympy as sp
from sympy.core.relational import Relational

from derivations.checks import routes
from derivations.errors import NotDerivable
from derivations.objects.cases import Case, ascending, inside, piecewise, sign
from derivations.step import rule

MOST_PIECES = 9
SWITCHES = (sp.Max, sp.Min, sp.Abs, sp.sign, sp.Heaviside, Relational)


def gaps(switch: sp.Basic) -> list[sp.Expr]:
    """The switch can flip only where one of these vanishes."""
    if isinstance(switch, sp.Max | sp.Min | Relational):
        return [first - second for first, second in combinations(switch.args, 2)]
    return [switch.args[0]]


def chosen(switch: sp.Basic, sign_of: Callable[[sp.Expr], int]) -> sp.Basic:
    """What the switch gives where its gaps have these signs."""
    if isinstance(switch, sp.Max | sp.Min):
        best, wanted = switch.args[0], 1 if isinstance(switch, sp.Max) else -1
        for rival in switch.args[1:]:
            best = rival if sign_of(rival - best) == wanted else best
        return best
    side = sign_of(gaps(switch)[0])
    if isinstance(switch, Relational):
        return switch.func(side, 0)
    return side * switch.args[0] if isinstance(switch, sp.Abs) else switch.func(side, *switch.args[1:])


def _sign_at(variable: sp.Symbol, place: sp.Expr, gap: sp.Expr) -> int:
    return sign(gap.subs(variable, place))


def _zeros(gap: sp.Expr, variable: sp.Symbol) -> list[sp.Expr]:
    if not gap.is_polynomial(variable):
        raise NotDerivable(f"a condition, {gap} = 0, is not polynomial in {variable}")
    found: list[sp.Expr] = []
    for factor in sp.Mul.make_args(sp.factor(gap)):
        polynomial = sp.Poly(factor.as_base_exp()[0] if factor.has(variable) else 1, variable)
        if polynomial.degree() > 2:
            if polynomial.domain not in (sp.ZZ, sp.QQ) or polynomial.count_roots():
                raise NotDerivable(f"the zeros of {polynomial.as_expr()} need more than square roots")
        elif polynomial.degree() == 1 or (polynomial.degree() == 2 and sign(polynomial.discriminant()) >= 0):
            found += map(sp.expand, sp.roots(polynomial))
    return found


def _split(piece: Case, variable: sp.Symbol) -> Iterator[Case]:
    lower, upper, formula = piece
    switch = next((node for node in sp.postorder_traversal(formula) if isinstance(node, SWITCHES)), None)
    if switch is None:
        yield piece
        return
    cuts = [zero for gap in gaps(switch) for zero in _zeros(gap, variable) if piece.surrounds(zero)]
    for start, stop in pairwise([lower, *ascending(cuts), upper]):
        opened = formula.xreplace({switch: chosen(switch, partial(_sign_at, variable, inside(start, stop)))})
        yield from _split(Case(start, stop, opened), variable)


@lru_cache(maxsize=64)
def pieces(expr: sp.Expr, variable: sp.Symbol, most: int | None = MOST_PIECES) -> tuple[Case, ...]:
    """The longest intervals on which `expr` is one formula. What it does at single points is ignored."""
    found: list[Case] = []
    for piece in _split(Case(-sp.oo, sp.oo, expr), variable):
        if piece.formula.has(sp.nan, sp.zoo, sp.oo, -sp.oo, sp.I):
            raise NotDerivable(f"it is not a real number for every {variable}")
        if found and sp.expand(found[-1].formula - piece.formula) == 0:
            piece = found.pop()._replace(upper=piece.upper)
        found.append(piece)
        if most and len(found) > most:
            raise NotDerivable(f"it has more than {most} pieces")
    return tuple(found)


def is_quadratic(expr: sp.Expr, variable: sp.Symbol) -> bool:
    """On every piece."""
    return all(piece.is_quadratic(variable) for piece in pieces(expr, variable))


@rule("Write it piece by piece", routes.identity)
def by_pieces(expr: sp.Expr, variable: sp.Symbol) -> sp.Expr:
    """One formula for each interval of `variable`, in place of Max, Min, Abs, sign, Heaviside and nested conditions."""
    if any(condition.has(variable) for condition in expr.atoms(sp.Eq, sp.Ne)):
        raise NotDerivable("it has a value of its own at a single point")
    if any(switch.free_symbols - expr.free_symbols for switch in expr.atoms(*SWITCHES)):
        raise NotDerivable("a condition in it depends on the variable of an average")
    return piecewise(list(pieces(expr, variable)), variable)
