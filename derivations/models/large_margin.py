"""The step cost on the sphere with a spectrum, at margins so large that nearly every satisfied sample sits on them."""

from __future__ import annotations

from functools import cache

import sympy as sp

from derivations import rules
from derivations.algebra.overlaps import samples
from derivations.checks import routes
from derivations.checks.verdict import Verdict
from derivations.functional import Functional, stationary
from derivations.losses import STEP
from derivations.model import RS
from derivations.models import multipliers
from derivations.models.fixed_spectrum import fix_shape, hard_wall, where_it_vanishes
from derivations.models.multipliers import Lambda, g, g0
from derivations.objects.averages import SpectralAverage
from derivations.objects.nodes import linear_terms
from derivations.replica.capacity import CAPACITY
from derivations.replica.zero_temperature import opened
from derivations.step import Line, Step, rule
from derivations.symbols import alpha, chi, d, eigenvalue, kappa, m, q0

__all__ = ["edge_energy"]

ridge, offset = sp.symbols("ridge offset", real=True)
sigma, slack, reach = sp.symbols("sigma slack b", positive=True)
positive_margin = sp.Symbol("kappa_+", positive=True)
_SQUARES, _REACH = {chi: reach**2 / 2, q0: sigma**2}, {reach: positive_margin + offset * sigma}


@rule("Expand in partial fractions of the eigenvalue", routes.identity)
def partial_fractions(expr: sp.Expr) -> sp.Expr:
    """In every average over the spectrum."""
    return expr.replace(SpectralAverage, lambda f, *_: SpectralAverage(sp.apart(f, eigenvalue), eigenvalue))


@rule("Cancel common factors", routes.identity)
def cancel_fractions(expr: sp.Expr) -> sp.Expr:
    """Among the terms that hold no special function. An average counts as a number."""
    rational, rest = sp.Add(*linear_terms(expr)).as_independent(sp.Function, as_Add=True)
    return sp.expand(sp.cancel(rational), deep=False) + rest


@cache
def capacity_below_one() -> Functional:
    """The RS capacity where it is at most 1.

    With a narrow spectrum almost every sample sits on the margin, and g is exponentially large. So it is eliminated
    in favour of the ridge Λ/g, in which the functional is regular at zero.
    """
    line = (
        hard_wall(STEP, RS)
        .then(fix_shape, False)
        .then(rules.substitute, {Lambda: ridge * g})
        .then(partial_fractions)
        .then(rules.linearity)
        .then(rules.extremise, g, g0)
        .then(cancel_fractions)
        .then(rules.solve_linear, alpha, name=CAPACITY)
    )
    return stationary(line, (q0, ridge))


@cache
def orthogonal_rows() -> tuple[Functional, Functional]:
    """(capacity, ground state) for orthonormal samples that number at most d, by an argument with no replicas.

    Each field is then a coordinate of w, and a sample is best satisfied with its field at κ. So the squared norm d
    satisfies d/κ² samples. The replica saddle point lies at infinity here.
    """
    energy = Line("e", m / d - 1 / kappa**2, origin="postulated").then(rules.substitute, {m: samples()})
    return stationary(energy.then(rules.solve_linear, alpha, name=CAPACITY)), stationary(energy)


def _with_one_eigenvalue(before: sp.Expr, after: sp.Expr) -> Verdict:
    return routes.identity(before, after, spectrum=((1.0, 1.0),))


@rule("Take orthogonal data", _with_one_eigenvalue, "definition")
def orthogonal(expr: sp.Expr) -> sp.Expr:
    """Every eigenvalue of the shape is 1."""
    return expr.replace(SpectralAverage, lambda f, *_: f.subs(eigenvalue, 1))


@cache
def near_the_edge() -> Step:
    """The RS energy for orthogonal data above α = 1, in the variables that stay finite as q₀ = σ² → 0.

    The field below which a sample is given up lies `offset` σ below zero, and 1 + χg/α is `slack` σ.
    """
    return (
        opened(multipliers.generic_energy(0), STEP, RS, chi)
        .then(fix_shape, True)
        .then(orthogonal)
        .then(rules.extremise, Lambda, g0)
        .then(rules.substitute, {g: samples() / d * (slack * sigma - 1) / chi})
        .then(rules.substitute, _SQUARES)
        .then(rules.substitute, _REACH | {kappa: positive_margin})
        .then(cancel_fractions)
    )


def _at_the_edge(line: Line) -> Step:
    large = sp.Symbol("N", positive=True)
    limit = line.then(rules.substitute, {sigma: 1 / large}).then(rules.take_limit, large)
    return limit.then(rules.substitute, {positive_margin: kappa})


@cache
def edge_energy() -> Functional:
    """The RS energy at q₀ = 0, with its order parameters."""
    limit = _at_the_edge(near_the_edge()).then(rules.substitute, {offset: 0})  # any offset gives the same
    at_the_edge = {sigma: 0, positive_margin: kappa}
    return stationary(
        limit, **{v.name: value.subs(_REACH).subs(at_the_edge) for v, value in _SQUARES.items()}
    )


@cache
def edge_threshold() -> Functional:
    """The α below which the energy falls as σ leaves zero, so that its maximum is at the edge."""
    slope = near_the_edge().then(rules.differentiate, sigma, name=r"\partial_\sigma e")
    return where_it_vanishes(_at_the_edge(slope), (offset, slack))
