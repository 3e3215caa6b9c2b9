"""A form that a person proposes for a line, with names for its pieces."""

from __future__ import annotations

from collections.abc import Mapping
from functools import lru_cache

import sympy as sp

from derivations.checks.equality import equal
from derivations.checks.verdict import Verdict
from derivations.errors import NotDerivable
from derivations.objects.adoption import expression
from derivations.step import rule

_Names = Mapping[sp.Expr, sp.Expr]
_equal = lru_cache(maxsize=32)(equal)


def _compared(before: sp.Expr, after: sp.Expr, _: sp.Expr, names: _Names | None = None) -> Verdict:
    meanings: dict[sp.Expr, sp.Expr] = {}
    for name, meaning in reversed(list((names or {}).items())):
        meanings[name] = expression(meaning).xreplace(meanings)
    return _equal(after.xreplace(meanings), before.xreplace(meanings))


@rule("Write it another way", _compared)
def write_as(expr: sp.Expr, form: sp.Expr, names: _Names | None = None) -> sp.Expr:
    """Your own `form` of the line, which is taken only if the two are found equal.

    `names` says what its new symbols stand for, and a meaning may use the names after it. Under an average over ξ, a piece that
    depends on ξ is named as a function, such as Z(ξ).
    """
    if not (verdict := _compared(expr, expression(form), form, names)):
        raise NotDerivable(f"that form is not known to equal the line ({verdict})")
    return expression(form)
