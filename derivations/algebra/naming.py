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

_Names = Mapping[sp.Symbol, sp.Expr]
_equal = lru_cache(maxsize=32)(equal)


def _compared(before: sp.Expr, after: sp.Expr, _: sp.Expr, names: _Names | None = None) -> Verdict:
    for name, meaning in (names or {}).items():
        before, after = (side.xreplace({name: expression(meaning)}) for side in (before, after))
    return _equal(after, before)


@rule("Write it another way", _compared)
def write_as(expr: sp.Expr, form: sp.Expr, names: _Names | None = None) -> sp.Expr:
    """Your own `form` of the line, which is taken only if the two are found equal.

    `names` says what its new symbols stand for. They are put in one after the other, under the averages too.
    """
    if not (verdict := _compared(expr, expression(form), form, names)):
        raise NotDerivable(f"that form is not known to equal the line ({verdict})")
    return expression(form)
