"""Spherical weights on rotationally invariant data, and the zero-temperature limit (38).

F has two branches, so it is opened: its multipliers become order parameters, and G = 1/Λ_y, which passes
smoothly through zero where the branches meet, replaces Λ_y.
"""

from __future__ import annotations

from functools import cache

import sympy as sp

from derivations import rules
from derivations.algebra.averages import LabelAverage
from derivations.algebra.matrices import as_scalars
from derivations.algebra.nodes import (
    Haar,
    ReplicaMatrix,
    TraceOf,
    conjugate_matrix,
    dual_conjugate_matrix,
    dual_matrix,
    overlap_matrix,
)
from derivations.model import Cost, haar_integrand
from derivations.replica import rotational, spectra
from derivations.replica.action import POTENTIAL
from derivations.replica.free_energy import decoupled_constraint, per_replica
from derivations.replica.rotational import chi_u_hat, parisi, q_u_hat, v_u_hat
from derivations.replica.zero_temperature import ENERGY, boltzmann_factor, opened
from derivations.step import Line, Step
from derivations.symbols import Lambda_x, Lambda_y, Omega, beta, chi, q0, r, u, x

response_matrix = ReplicaMatrix("Gmatrix")
c, G = sp.Symbol("c", positive=True), sp.Symbol("G", real=True)  # eigenvalues of Q̂_u and of G
G0, G1, g, g0, g1, Lambda = sp.symbols("G0 G1 g g0 g1 Lambda", real=True)
Delta = sp.Symbol("Delta", positive=True)


@cache
def without_conjugate() -> Step:
    """The potential on the sphere, with Q̂ eliminated as for i.i.d. data."""
    gaussian = rotational.potential().then(rules.gaussian_prior).then(rules.gaussian_determinant)
    return gaussian.then(rules.eliminate, conjugate_matrix)


def per_eigenvalue() -> Line:
    """All the terms but the constraint are the trace of this function."""
    matrices, _ = without_conjugate().expr.as_independent(LabelAverage, as_Add=True)
    names = {overlap_matrix: spectra.first, dual_matrix: spectra.second, dual_conjugate_matrix: c, r: 1}
    return Line("h", as_scalars(matrices).xreplace(names))


def haar_opened() -> dict[type, object]:
    return {Haar: Haar.given_by(sp.Lambda(spectra.ARGUMENTS, haar_integrand(*spectra.ARGUMENTS)))}


@cache
def reduced() -> Step:
    """The same with y extremised. It is linear in x, and Tr Q = r: so Λ_x is one number, and x may be set to 1."""
    return (
        per_eigenvalue()
        .then(rules.substitute, haar_opened())
        .then(rules.extremise, spectra.second)
        .then(rules.substitute, {spectra.first: 1, Lambda_y: 1 / G})
        .then(rules.separate_logarithms)
    )


def potential() -> Line:
    _, constraint = without_conjugate().expr.as_independent(LabelAverage, as_Add=True)
    trace = TraceOf(sp.Lambda((G, c), reduced().expr), response_matrix, dual_conjugate_matrix)
    return Line(POTENTIAL, trace + constraint)


def ansatz(steps: int) -> dict[sp.Symbol, object]:
    return {
        response_matrix: parisi(steps, response_matrix, G0, G1, G),
        dual_conjugate_matrix: rotational.ansatz(steps)[dual_conjugate_matrix],
    }


@cache
def free_energy(steps: int) -> Step:
    line = potential().then(rules.impose_ansatz, ansatz(steps))
    whole = line.then(rules.insert, decoupled_constraint(line, steps, ())).then(rules.trace_by_eigenvalues)
    return per_replica(whole, None, None)


def scaling(steps: int) -> dict[sp.Symbol, sp.Expr]:
    """Thermal variances shrink as 1/β, so their conjugates grow as β; those of frozen variances grow as β²."""
    shared = {chi_u_hat: chi / beta, q_u_hat: q0, Lambda_x: beta * Lambda, G: beta * g, G0: beta**2 * g0}
    return shared | ({v_u_hat: Delta, G1: beta**2 * g1, x: Omega * chi / beta} if steps else {})


def order_parameters(steps: int) -> tuple[sp.Symbol, ...]:
    return (chi, Omega, q0, Delta, Lambda, g, g0, g1) if steps else (chi, q0, Lambda, g, g0)


@cache
def generic_energy(steps: int) -> Step:
    """The function whose extremum is the ground-state energy, for any cost and spectrum."""
    return (
        free_energy(steps)
        .then(rules.substitute, boltzmann_factor() | scaling(steps))
        .then(rules.laplace_method, u)
        .then(rules.take_limit, beta, equation=38, name=ENERGY)
    )


@cache
def energy(steps: int, cost: Cost) -> Step:
    return opened(generic_energy(steps), steps, cost)
