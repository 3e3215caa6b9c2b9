"""Second routes for the rules of the teacher-student calculation."""

from __future__ import annotations

from typing import Any

import sympy as sp

from derivations.algebra.averages import LabelAverage
from derivations.checks import integrals
from derivations.checks.evaluator import Evaluator, Point
from derivations.checks.routes import decide, identity, points_for, setting_for
from derivations.checks.verdict import Verdict
from derivations.symbols import r


def _slope(side: Evaluator, point: Point, order: int, variable: sp.Symbol) -> complex:
    return integrals.slope(lambda value: side({**point, variable: value}, order), point[variable], 5e-4)


def summed_labels(before: sp.Expr, after: sp.Expr) -> Verdict:
    """Add up the terms for y = 1 and y = −1."""
    written = before.replace(LabelAverage, lambda term, y, *_: term.subs(y, 1) + term.subs(y, -1))
    return identity(written, after, how="the two labels written out")


def slope_at_one(before: sp.Expr, after: sp.Expr) -> Verdict:
    """Finite differences in real r."""
    left, right = (Evaluator(side, setting_for(before, after)) for side in (before, after))

    def sides(point: Point, order: int) -> tuple[complex, complex]:
        return _slope(left, {**point, r: 1.0}, order, r), right(point, order)

    return decide(sides, points_for(left, right), "finite differences in real r around 1", 8)


def multiplier(before: sp.Expr, after: sp.Expr, condition: Any, variable: sp.Symbol) -> Verdict:
    """The multiplier as a ratio of finite differences."""
    free, bound, right = (Evaluator(side, setting_for(before)) for side in (before, condition.expr, after))

    def sides(point: Point, order: int) -> tuple[complex, complex]:
        ratio = _slope(free, point, order, variable) / _slope(bound, point, order, variable)
        return free(point, order) - ratio * bound(point, order), right(point, order)

    return decide(sides, points_for(free, bound, right), "the multiplier by finite differences", 7)
