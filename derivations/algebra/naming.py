"""A form that a person proposes for a line, with names for its pieces."""

from __future__ import annotations

from collections.abc import Mapping

import sympy as sp

from derivations.checks.equality import equal
from derivations.checks.verdict import Verdict
from derivations.objects.adoption import expression
from derivations.step import rule

_Names = Mapping[sp.Expr, sp.Expr]


def _compared(before: sp.Expr, after: sp.Expr, _: sp.Expr, names: _Names | None = None) -> Verdict:
    meanings: dict[sp.Expr, sp.Expr] = {}
    for name, meaning in reversed(list((names or {}).items())):
        meanings[name] = expression(meaning).xreplace(meanings)
    return equal(after.xreplace(meanings), before.xreplace(meanings))


@rule("Write it another way", _compared)
def write_as(expr: sp.Expr, form: sp.Expr, names: _Names | None = None) -> sp.Expr:
    """Your own `form` of the line, taken as you wrote it. The step's check compares the two, and shows where they differ.

    `names` says what its new symbols stand for, and a meaning may use the names after it. Under an average over ξ, a piece that
    depends on ξ is named as a function, such as Z(ξ).
    """
    return expression(form)
