"""Cut the real line into the intervals on which a piecewise expression is one formula."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cmp_to_key
from itertools import pairwise
from typing import NamedTuple

import sympy as sp
from sympy.core.relational import Relational

from derivations.errors import NotDerivable
from derivations.objects.ranges import sign_throughout

_SINGULAR = (
    sp.tan,
    sp.cot,
    sp.sec,
    sp.csc,
    sp.coth,
    sp.csch,
    sp.acot,
    sp.atan2,
    sp.floor,
    sp.ceiling,
    sp.frac,
    sp.Mod,
)


class Case(NamedTuple):
    lower: sp.Expr
    upper: sp.Expr
    formula: sp.Expr

    def surrounds(self, point: sp.Expr) -> bool:
        return (self.lower.is_infinite or sign(point - self.lower) > 0) and (
            self.upper.is_infinite or sign(self.upper - point) > 0
        )

    def is_quadratic(self, variable: sp.Symbol) -> bool:
        return bool(self.formula.is_polynomial(variable) and sp.degree(self.formula, variable) <= 2)


def _is_root(power: sp.Pow) -> bool:
    return bool(power.exp.is_Rational and power.exp.q == 2)


def with_real_roots(expr: sp.Expr) -> sp.Expr:
    """With a positive symbol for each root such as √(1 − q)."""
    powers = [p for p in expr.atoms(sp.Pow) if _is_root(p) and (p.base.is_Add or p.base.is_positive is None)]
    return expr.xreplace({power: sp.Dummy(positive=True) ** power.exp.p for power in powers})


def sign(expr: sp.Expr) -> int:
    """The sign that the symbols' assumptions and ranges force. A root is taken to be real."""
    real = with_real_roots(expr)
    for form in (lambda value: value, sp.expand, sp.factor):
        value = form(real)
        for answer, holds in (
            (0, value.is_zero),
            (1, value.is_extended_positive),
            (-1, value.is_extended_negative),
        ):
            if holds:
                return answer
    if len(expr.free_symbols) == 1 and (variable := next(iter(expr.free_symbols))).is_positive:
        if found := sign_throughout(expr, variable):
            return found
    elif expr.is_number and expr.equals(0):
        return 0
    raise NotDerivable(f"the order of the cases depends on the sign of {expr}")


def ascending(edges: Iterable[sp.Expr]) -> list[sp.Expr]:
    """The distinct edges, in order."""

    def compare(left: sp.Expr, right: sp.Expr) -> int:
        return sign(left - right)

    edges = sorted(dict.fromkeys(edges), key=cmp_to_key(compare))
    return edges[:1] + [right for left, right in pairwise(edges) if sign(right - left)]


def inside(lower: sp.Expr, upper: sp.Expr) -> sp.Expr:
    """A point between two edges."""
    if lower.is_infinite:
        return sp.S.Zero if upper.is_infinite else upper - 1
    return lower + 1 if upper.is_infinite else (lower + upper) / 2


def singularities(expr: sp.Expr, variable: sp.Symbol) -> list[sp.Expr]:
    """The parts that have a pole, a jump with no condition, or a logarithmic singularity in the variable."""

    def vanishes(base: sp.Expr) -> bool:
        base = base.args[0] if isinstance(base, sp.Abs) else base.as_base_exp()[0]
        return bool(base.has(variable) and base.is_polynomial(variable) and sp.degree(base, variable) % 2)

    found = [*expr.atoms(*_SINGULAR), *(f for f in expr.atoms(sp.log) if vanishes(f.args[0]))]
    found += [power for power in expr.atoms(sp.Pow) if power.exp.is_negative and vanishes(power.base)]
    for angle in expr.atoms(sp.atan):
        below = (power.base for power in angle.atoms(sp.Pow) if power.exp.is_negative)
        found += [angle] * any(base.has(variable) and not base.is_positive for base in below)
    return [part for part in found if variable in part.free_symbols]


def moving_edges(integrand: sp.Expr, variable: sp.Symbol, symbol: sp.Symbol) -> list[sp.Basic]:
    """The conditions and singularities of an integrand whose place depends on the symbol."""
    parts = [*integrand.atoms(Relational, sp.Heaviside, sp.sign)]
    parts += singularities(integrand, variable) if integrand.has(sp.Abs, sp.atan, *_SINGULAR) else []
    known = integrand.free_symbols if parts else set()
    return [part for part in parts if part.has(symbol) and part.has(variable) and part.free_symbols <= known]


def with_conditions(expr: sp.Expr) -> sp.Expr:
    """With a `Piecewise` for each Max, Min, Abs, sign and Heaviside. Their arguments are taken to be real."""
    if not expr.has(sp.Max, sp.Min, sp.Abs, sp.Heaviside, sp.sign):
        return expr
    signs = expr.replace(sp.sign, lambda t: sp.Piecewise((1, t > 0), (-1, True)))
    return signs.replace(sp.Abs, lambda t: sp.Piecewise((t, t > 0), (-t, True))).rewrite(sp.Piecewise)


def cases(expr: sp.Expr, variable: sp.Symbol) -> list[Case]:
    """The cases of an expression whose conditions are inequalities linear in `variable`."""
    expr = with_conditions(expr)
    roots, holds_above, scale = {}, {}, None
    for condition in sorted(expr.atoms(Relational), key=sp.default_sort_key):
        if not condition.has(variable) or isinstance(condition, sp.Eq | sp.Ne):
            continue
        if not condition.free_symbols <= expr.free_symbols:
            raise NotDerivable(f"the condition {condition} also depends on the variable of an inner average")
        gap = condition.gts - condition.lts
        slope = gap.diff(variable)
        if slope.has(variable):
            raise NotDerivable(f"the condition {condition} is not linear in {variable}")
        direction = sign(slope)
        # The roots are ordered in units of one slope, so that the rest of a shared field cancels.
        scale = scale or direction * slope
        roots[condition] = (-direction * gap.subs(variable, 0)) * (scale / (direction * slope))
        holds_above[condition] = direction > 0
    # A single point carries no weight.
    points = {c: sp.S(isinstance(c, sp.Ne)) for c in expr.atoms(sp.Eq, sp.Ne) if c.has(variable)}
    edges = ascending(roots.values())
    ranks = {
        c: edges.index(root) if root in edges else [sign(edge - root) for edge in edges].index(0)
        for c, root in roots.items()
    }
    found = []
    for passed, (lower, upper) in enumerate(pairwise([-sp.oo, *(edge / scale for edge in edges), sp.oo])):
        truths = {c: sp.S((rank < passed) == holds_above[c]) for c, rank in ranks.items()}
        found.append(Case(lower, upper, expr.xreplace(truths | points)))
        if found[-1].formula.has(sp.nan):
            raise NotDerivable(f"the expression is not defined for {variable} from {lower} to {upper}")
    return found


def piecewise(found: list[Case], field: sp.Expr) -> sp.Expr:
    """The inverse of `cases`, with the conditions on `field`."""
    # With a sum on both sides of a condition, SymPy can swap them back and forth for ever.
    gaps = [(case.formula, field - case.upper) for case in found[:-1]]
    branches = [(formula, sp.Lt(gap, 0, evaluate=gap.is_number)) for formula, gap in gaps]
    return sp.Piecewise(*branches, (found[-1].formula, True))
