"""Rotationally invariant data with F opened, so that its multipliers become order parameters, and the limit (38).

F has two branches. G = 1/Λ_y passes smoothly through zero where they meet, and replaces Λ_y.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache, lru_cache

import sympy as sp

from derivations import rules
from derivations.algebra.matrices import as_scalars
from derivations.checks import routes
from derivations.checks.explicit import Sizes
from derivations.checks.verdict import Verdict
from derivations.model import Discrete
from derivations.models import rotational, spectra
from derivations.models.rotational import chi_u_hat, chi_w_hat, parisi, q_u_hat, q_w_hat, v_u_hat
from derivations.objects.averages import Average
from derivations.objects.nodes import (
    Haar,
    ReplicaMatrix,
    TraceOf,
    conjugate_matrix,
    dual_conjugate_matrix,
    dual_matrix,
    overlap_matrix,
)
from derivations.objects.parisi import ParisiMatrix
from derivations.replica.free_energy import decoupled_constraint, decoupled_prior, per_replica, with_values
from derivations.replica.loss import boltzmann_factor
from derivations.replica.zero_temperature import ENERGY
from derivations.step import Line, Step, rule
from derivations.symbols import Lambda_x, Lambda_y, Omega, beta, chi, q0, r, u, x

__all__ = [
    "G",
    "generic_energy",
    "opened",
    "scaling",
    "spherical_free_energy",
    "spherical_potential",
    "without_conjugate",
]

response_matrix, multiplier_matrix = ReplicaMatrix("Gmatrix"), ReplicaMatrix("Lmatrix")
c = sp.Symbol("c", positive=True)
G, G0, G1, g, g0, g1, Lambda, Lambda0, q_hat = sp.symbols("G G0 G1 g g0 g1 Lambda Lambda0 q_hat", real=True)
Delta = sp.Symbol("Delta", positive=True)

# The name of an eigenvalue of each matrix.
EIGENVALUES = {
    overlap_matrix: spectra.first,
    dual_matrix: spectra.second,
    conjugate_matrix: q_hat,
    dual_conjugate_matrix: c,
    multiplier_matrix: Lambda_x,
    response_matrix: G,
}
SPHERICAL_VARIABLES: tuple[sp.Symbol, ...] = (chi_u_hat, q_u_hat, Lambda_x, G, G0)
DISCRETE_VARIABLES: tuple[sp.Symbol, ...] = (q_w_hat, chi_u_hat, q_u_hat, chi_w_hat, Lambda_x, Lambda0, G, G0)


def _multiples_of_one(sizes: Sizes) -> dict[sp.Symbol, sp.Matrix]:
    return {matrix: value * sp.eye(sizes[r]) for matrix, value in EIGENVALUES.items()}


def _is_its_trace(before: sp.Expr, after: sp.Expr) -> Verdict:
    return routes.identity(before, r * after, explicit=_multiples_of_one, how="multiples of the identity")


@rule("Write the terms for one eigenvalue of each matrix", _is_its_trace, "ansatz")
def per_eigenvalue(expr: sp.Expr) -> sp.Expr:
    """Matrices that commute share their eigenvectors, so these terms are the trace of one function."""
    return as_scalars(expr).xreplace(EIGENVALUES | {r: 1})


def _holds_its_trace(before: sp.Expr, after: sp.Expr, function: Line, *_: sp.Symbol) -> Verdict:
    rest, traced = after.as_independent(TraceOf, as_Add=True)
    kept = routes.identity(before - function.first.expr, rest)
    return kept and _is_its_trace(traced, function.expr)


@rule("Put the trace of that function back", _holds_its_trace, "definition")
def as_trace(expr: sp.Expr, function: Line, *matrices: sp.Symbol) -> sp.Expr:
    """In place of the terms that it came from. The eigenvalues that are left belong to these matrices."""
    arguments = tuple(EIGENVALUES[matrix] for matrix in matrices)
    return expr - function.first.expr + TraceOf(sp.Lambda(arguments, function.expr), *matrices)


def opened(potential: Line) -> Step:
    """The terms that hold no integral, for one eigenvalue, with F written out and its extremum still to take."""
    terms = potential.part("h", potential.expr.as_independent(Average, as_Add=True)[0]).then(per_eigenvalue)
    integrand = sp.Lambda(spectra.ARGUMENTS, spectra.definition().expr.args[0])
    return terms.then(rules.substitute, {Haar: Haar.given_by(integrand)}, uses=[spectra.definition()])


@cache
def without_conjugate() -> Step:
    """The potential on the sphere, with Q̂ eliminated as for i.i.d. data."""
    gaussian = rotational.potential().then(rules.gaussian_prior).then(rules.gaussian_determinant)
    return gaussian.then(rules.eliminate, conjugate_matrix)


@cache
def spherical_potential() -> Step:
    """With y extremised, the function is linear in x. As Tr Q = r, Λ_x is then one number, and x may be set to 1."""
    function = (
        opened(without_conjugate())
        .then(rules.extremise, spectra.second)
        .then(rules.substitute, {spectra.first: 1, Lambda_y: 1 / G})
        .then(rules.separate_logarithms)
    )
    return without_conjugate().then(as_trace, function, response_matrix, dual_conjugate_matrix)


def _ansatz(steps: int, *matrices: sp.Symbol) -> Mapping[sp.Symbol, ParisiMatrix]:
    known = rotational.ansatz(steps) | {
        multiplier_matrix: parisi(steps, multiplier_matrix, Lambda0, 0, Lambda_x),
        response_matrix: parisi(steps, response_matrix, G0, G1, G),
    }
    return {matrix: known[matrix] for matrix in matrices}


@cache
def spherical_free_energy(steps: int) -> Step:
    """At RS or 1RSB, for any cost and spectrum."""
    line = spherical_potential().then(
        rules.impose_ansatz, _ansatz(steps, response_matrix, dual_conjugate_matrix)
    )
    whole = line.then(rules.insert, decoupled_constraint(line, steps, ())).then(rules.trace_by_eigenvalues)
    return per_replica(whole, None, None)


@lru_cache(maxsize=16)
def discrete_free_energy(prior: Discrete) -> Line:
    """At RS, for any cost and spectrum."""
    function = (
        opened(rotational.potential())
        .then(rules.extremise, *spectra.ARGUMENTS)
        .then(rules.substitute, {Lambda_y: 1 / G})
        .then(rules.separate_logarithms)
    )
    matrices = (conjugate_matrix, dual_conjugate_matrix, multiplier_matrix, response_matrix)
    line = (
        rotational.potential()
        .then(as_trace, function, *matrices)
        .then(rules.impose_ansatz, _ansatz(0, *matrices))
    )
    whole = line.then(rules.insert, decoupled_prior(line, 0, ()), decoupled_constraint(line, 0, ()))
    return with_values(per_replica(whole.then(rules.trace_by_eigenvalues), None, None), prior)


def scaling(steps: int) -> dict[sp.Symbol, sp.Expr]:
    """Thermal variances shrink as 1/β, so their conjugates grow as β; those of frozen variances grow as β²."""
    shared = {chi_u_hat: chi / beta, q_u_hat: q0, Lambda_x: beta * Lambda, G: beta * g, G0: beta**2 * g0}
    return shared | ({v_u_hat: Delta, G1: beta**2 * g1, x: Omega * chi / beta} if steps else {})


def order_parameters(steps: int) -> tuple[sp.Symbol, ...]:
    """Those of the spherical ground state beside χ."""
    return (Omega, q0, Delta, Lambda, g, g0, g1) if steps else (q0, Lambda, g, g0)


@cache
def generic_energy(steps: int) -> Step:
    """The function whose extremum is the spherical ground-state energy, for any cost and spectrum."""
    return (
        spherical_free_energy(steps)
        .then(rules.substitute, boltzmann_factor() | scaling(steps))
        .then(rules.laplace_method, u)
        .then(rules.take_limit, beta, equation=38, name=ENERGY)
    )
