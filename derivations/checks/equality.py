"""Are two formulas the same? Exactly if algebra can show it, else by evaluation."""

from __future__ import annotations

import sympy as sp

from derivations.algebra.averages import split_off_constants
from derivations.algebra.nodes import Folded, Haar, Moreau
from derivations.checks import routes, samples
from derivations.checks.verdict import Verdict, all_of
from derivations.symbols import r

_NEEDS_QUADRATURE = (Folded, Haar, sp.Sum, sp.Product, sp.Integral, sp.Indexed, sp.core.function.AppliedUndef)
_MOST_OPERATIONS = 600


def _cancels(difference: sp.Expr) -> bool:
    if sp.count_ops(difference) > _MOST_OPERATIONS or any(
        abs(p.exp) > 20 for p in difference.atoms(sp.Pow) if p.exp.is_Number
    ):
        return False
    opened = difference.replace(lambda node: isinstance(node, Moreau), Moreau.unfold)
    # What is not rational becomes a name, after its own arguments have been expanded.
    names: dict[sp.Expr, sp.Dummy] = {}

    def masked(node: sp.Expr) -> sp.Expr:
        if node.is_Add or node.is_Mul or (node.is_Pow and node.exp.is_Integer):
            return node.func(*map(masked, node.args))
        return node if node.is_Symbol or node.is_Rational else names.setdefault(sp.expand(node), sp.Dummy())

    return sp.cancel(sp.together(masked(split_off_constants(opened)))) == 0


def _to_forty_digits(left: sp.Expr, right: sp.Expr) -> Verdict:
    method = "both sides evaluated at 6 points, to 40 digits"
    for draw in range(6):
        point = samples.point(left.free_symbols | right.free_symbols, draw)
        exact = {symbol: sp.Rational(str(value)) for symbol, value in point.items()}
        values = [side.xreplace(exact).evalf(60) for side in (left, right)]
        if not all(value.is_number and value.is_finite for value in values):
            return Verdict("undecided", "a side has no finite value")
        if abs(values[0] - values[1]) > 1e-40 * max(*map(abs, values), 1e-10):
            return routes.different(method, point, complex(values[0]), complex(values[1]))
    return Verdict("true", method)


def equal(left: sp.Expr, right: sp.Expr) -> Verdict:
    if left == right or _cancels(left - right):
        return Verdict("true", "the difference cancels symbolically", "exact")
    if not sp.Tuple(left, right).has(*_NEEDS_QUADRATURE):
        return _to_forty_digits(left, right)
    return routes.identity(left, right)


def equal_to_first_order(left: sp.Expr, right: sp.Expr) -> Verdict:
    """In r, at r = 0."""
    if sp.Tuple(left, right).has(sp.Sum, sp.Product):
        return equal(left, right)
    pairs = ((side.diff(r, order).subs(r, 0) for side in (left, right)) for order in (0, 1))
    verdict = all_of(equal(*pair) for pair in pairs)
    return Verdict(
        verdict.outcome,
        f"to first order in r, {verdict.method}",
        verdict.scope,
        verdict.point,
        verdict.values,
    )
