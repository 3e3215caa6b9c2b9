"""The mixed p-spin model: a Gaussian field with any covariance ξ, under any number of steps.

Each functional is log Z per dimension over β, and is to be minimised. At zero temperature it is the field's maximum.
"""

from __future__ import annotations

from functools import cache
from itertools import pairwise

import sympy as sp

from derivations import rules
from derivations.algebra import elementary
from derivations.algebra.limits import aligned, tangent
from derivations.algebra.matrices import count_entries
from derivations.functional import Functional, stationary
from derivations.model import BINARY, Ansatz, Prior
from derivations.objects.averages import PriorAverage
from derivations.objects.covariance import Covariance, Entry
from derivations.objects.nodes import conjugate_matrix, overlap_matrix, the_only
from derivations.replica import action, free_energy
from derivations.replica.loss import centred, free
from derivations.step import Line, Step
from derivations.symbols import (
    a,
    b,
    beta,
    block_sizes,
    chi,
    conjugate_overlap,
    d,
    i,
    indexed,
    noise,
    overlap,
    r,
    scaled_sizes,
    w,
)

__all__ = [
    "count_entries",
    "ising",
    "ising_maximum",
    "q",
    "spherical",
    "spherical_maximum",
    "with_covariance",
]

PARISI = r"\mathcal{P}"
q = sp.Symbol("q", positive=True)


def moment() -> Line:
    """E Z^r for a Gaussian field with the covariance d·ξ(w·w′/d), which is all that defines it."""
    overlaps = sp.Lambda((a, b), sp.Sum(indexed(w, i, a) * indexed(w, i, b), (i, 1, d)) / d)
    variance = d * sp.Sum(Covariance(Entry(overlaps, a, b), 0), (b, 1, r), (a, 1, r))
    average = PriorAverage(sp.exp(beta**2 * variance / 2), indexed(w, i, a), [(i, 1, d), (a, 1, r)])
    return Line(r"\mathbb{E}\,\mathcal{Z}^r", average, origin="definition")


@cache
def potential() -> Step:
    """Φ^(r), for any prior."""
    factorised = moment().then(rules.introduce_overlaps).then(rules.factorise, i)
    return factorised.then(rules.saddle_point_method, name=action.POTENTIAL)


def field_term(line: Line) -> Step:
    return line.part("S", the_only(line.expr, sp.Sum)).then(count_entries)


def _per_replica(line: Line) -> Step:
    slope = line.then(rules.replica_limit, name=r"\partial_r \Phi^{(r)}\big|_0")
    return slope.then(rules.multiply, 1 / beta, name=PARISI)


@cache
def _spherical_potential() -> Step:
    gaussian = potential().then(rules.gaussian_prior).then(rules.gaussian_determinant)
    return gaussian.then(rules.eliminate, conjugate_matrix)


@cache
def spherical(steps: int) -> Step:
    """Crisanti and Sommers' functional at finite temperature."""
    line = _spherical_potential().then(rules.impose_ansatz, {overlap_matrix: free_energy.overlaps(steps, 1)})
    trace = free_energy.trace_term(line).then(rules.trace)
    determinant = free_energy.determinant_term(line).then(rules.determinant)
    whole = line.then(rules.insert, trace, determinant, field_term(line))
    return _per_replica(whole.then(rules.expand_logarithms))


@cache
def ising_with_conjugates(steps: int) -> Line:
    """For weights ±1, in the overlaps and their conjugates."""
    matrices = {
        overlap_matrix: free_energy.overlaps(steps, 1),
        conjugate_matrix: free_energy.conjugate_overlaps(steps),
    }
    line = potential().then(rules.impose_ansatz, matrices)
    trace = free_energy.trace_term(line).then(rules.trace)
    whole = line.then(rules.insert, trace, free_energy.decoupled_prior(line, steps, ()), field_term(line))
    return free_energy.with_values(_per_replica(whole), BINARY)


@cache
def conjugate(steps: int, level: int) -> Step:
    """q̂_i, from stationarity in q_i."""
    slope = ising_with_conjugates(steps).then(rules.differentiate, overlap(level), name=rf"\partial {PARISI}")
    if slope.expr != sp.expand(slope.expr):
        slope = slope.then(elementary.multiply_out)
    return slope.then(rules.solve_linear, conjugate_overlap(level), name=rf"\hat q_{level}")


@cache
def ising(steps: int) -> Step:
    """Parisi's functional at finite temperature."""
    conjugates = [conjugate(steps, level) for level in range(steps + 1)]
    values = {conjugate_overlap(level): sp.factor(line.expr) for level, line in enumerate(conjugates)}
    return ising_with_conjugates(steps).then(rules.substitute, values, uses=conjugates)


def _cold_blocks(steps: int) -> dict[sp.Symbol, sp.Expr]:
    return {size: slope / beta for size, slope in zip(block_sizes(steps), scaled_sizes(steps), strict=True)}


@cache
def spherical_maximum(steps: int) -> Step:
    """At zero temperature, in χ = β(1 − q_k), the other overlaps and the y_i."""
    scaled = spherical(steps).then(rules.substitute, {overlap(steps): 1 - chi / beta} | _cold_blocks(steps))
    return scaled.then(tangent, beta)


@cache
def ising_nest(steps: int) -> Step:
    """At zero temperature, as nested averages. Here q_k = 1: a gap of order 1/β would leave no trace."""
    scaled = ising(steps).then(rules.substitute, {overlap(steps): 1} | _cold_blocks(steps))
    line = scaled.then(aligned, beta)
    return line.then(rules.take_limit, beta) if line.expr.has(beta) else line


@cache
def ising_maximum(steps: int) -> Step:
    """The same with the innermost average done."""
    return ising_nest(steps).then(rules.integrate_gaussian, noise(steps))


def with_covariance(line: Line, covariance: Line) -> Step:
    """With the ξ(q) that `covariance` gives."""
    function = Covariance.given_by(sp.Lambda(q, covariance.expr))
    return line.then(rules.substitute, {Covariance: function}, uses=[covariance])


@cache
def maximum(covariance: sp.Lambda, prior: Prior, steps: int) -> Functional:
    """Its minimum is the maximum of the field, on the sphere or for weights ±1. ξ′(1) must be finite.

    The variables are χ on the sphere, then y₁ … y_k, then q₀ … q_{k−1}. A ξ that starts at third order or above has its
    minimum at the edge q₀ = 0, and q₀ is then no variable.
    """
    xi, given = Covariance.given_by(covariance), Line(r"\xi(q)", covariance(q), origin="definition")
    overlaps, exponents = tuple(map(overlap, range(steps))), scaled_sizes(steps)
    if prior == BINARY and steps > 1:
        # The field on a spin has the variance ξ′(q) at the overlap q.
        variances = tuple(inner - outer for outer, inner in pairwise([0, *(xi(at, 1) for at in overlaps)]))
        nest = with_covariance(ising_nest(steps), given).then(rules.as_recursion, variances, exponents)
        return stationary(nest.then(rules.integrate_gaussian, noise(steps)), (*exponents, *overlaps))
    line = with_covariance((ising_maximum if prior == BINARY else spherical_maximum)(steps), given)
    ansatz = Ansatz(steps, steps > 0 and all(xi(sp.S.Zero, order) == 0 for order in (1, 2)))
    return stationary(
        centred(line, ansatz), free((*[chi] * (prior != BINARY), *exponents, *overlaps), ansatz)
    )
