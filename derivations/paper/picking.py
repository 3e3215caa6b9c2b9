"""Ways to pick, out of a derived line, the piece that the paper prints."""

from __future__ import annotations

from functools import cache

import sympy as sp

from derivations.objects.averages import LabelAverage, PriorAverage
from derivations.objects.nodes import linear_terms
from derivations.step import Line, Step
from derivations.symbols import alpha, beta, w

NORMALISED = "its Gaussian prior is normalised, so that it lacks the paper's 2π"


def terms_with(expr: sp.Expr, *kinds: type | sp.Basic) -> sp.Expr:
    return sp.Add(*(term for term in linear_terms(expr) if term.has(*kinds)))


def derived_psi_w(free_energy: Line) -> sp.Expr:
    return -beta * terms_with(free_energy.expr, PriorAverage)


def derived_psi_out(free_energy: Line) -> sp.Expr:
    return -beta / alpha * terms_with(free_energy.expr, LabelAverage)


def step_at(line: Line, equation: int, first: bool = False) -> Step:
    """The step on the way to `line` that gives this equation."""
    return [step for step in line.steps if step.equation == equation][0 if first else -1]


@cache
def lebesgue() -> sp.Expr:
    """The paper's Gaussian prior is not normalised: this is the logarithm of its mass."""
    return sp.log(sp.integrate(sp.exp(-(w**2) / 2), (w, -sp.oo, sp.oo)) ** 2) / 2
