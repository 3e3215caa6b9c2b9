"""Second routes for the rules of the teacher-student calculation."""

from __future__ import annotations

from typing import Any

import sympy as sp

from derivations.checks.arithmetic import Accuracy
from derivations.checks.comparison import Values, decide
from derivations.checks.evaluator import Point, evaluators
from derivations.checks.routes import identity, slope_at, slope_of
from derivations.checks.survey import Survey
from derivations.checks.verdict import Verdict
from derivations.objects.averages import LabelAverage
from derivations.symbols import r

slope_at_one = slope_at(r, 1.0, 5e-4, 8)


def summed_labels(before: sp.Expr, after: sp.Expr) -> Verdict:
    """Add up the terms for y = 1 and y = −1."""
    written = before.replace(LabelAverage, lambda term, y, *_: term.subs(y, 1) + term.subs(y, -1))
    return identity(written, after, how="the two labels written out")


def multiplier(before: sp.Expr, after: sp.Expr, condition: Any, variable: sp.Symbol) -> Verdict:
    """The multiplier as a ratio of finite differences."""
    free, bound, right = evaluators(before, condition.expr, after)
    survey = Survey(free, bound, right)

    def sides(point: Point, accuracy: Accuracy) -> Values:
        step = 5e-4 * survey.domain.room(variable, point)
        ratio = slope_of(free, variable, point, accuracy, step) / slope_of(
            bound, variable, point, accuracy, step
        )
        return free(point, accuracy) - ratio * bound(point, accuracy), right(point, accuracy)

    return decide(sides, survey, "the multiplier by finite differences", 7)
