"""Rotationally invariant data, eqs. (75) to (89). Only the Haar integral is cited."""

from __future__ import annotations

from functools import cache

import sympy as sp

from derivations import rules
from derivations.models import spectra
from derivations.objects.averages import DualAverage, LabelAverage, PriorAverage
from derivations.objects.nodes import (
    Haar,
    TraceOf,
    conjugate_matrix,
    dual_conjugate_matrix,
    dual_matrix,
    overlap_matrix,
)
from derivations.objects.parisi import ParisiMatrix
from derivations.replica import free_energy as iid
from derivations.replica.action import POTENTIAL
from derivations.replica.free_energy import decoupled_constraint, decoupled_prior, numbered, per_replica
from derivations.step import Line, Step
from derivations.symbols import a, b, block_sizes, d, i, indexed, m, mu, r, u, w, y

__all__ = ["ansatz", "dual_matrix", "free_energy", "moment", "potential", "reduction", "renaming", "unhatted"]

# For each matrix: the coefficients of J_r, of the blocks and of I_r.
q_w, v_w, chi_w = WEIGHTS = sp.symbols("q_w v_w chi_w", positive=True)
q_u, v_u, chi_u = DUALS = sp.symbols("q_u v_u chi_u", real=True)
q_w_hat, v_w_hat, chi_w_hat = sp.symbols("q_w_hat v_w_hat chi_w_hat", real=True)
q_u_hat, v_u_hat, chi_u_hat = sp.symbols("q_u_hat v_u_hat chi_u_hat", real=True)


def parisi(steps: int, name: sp.Symbol, shared: sp.Expr, block: sp.Expr, private: sp.Expr) -> ParisiMatrix:
    return ParisiMatrix([r, *block_sizes(steps), 1], [shared, *[block] * steps, private], name.name)


def ansatz(steps: int) -> dict[sp.Symbol, ParisiMatrix]:
    """The four matrices at RS or 1RSB, with the paper's signs."""
    coefficients = {
        overlap_matrix: (q_w, v_w, chi_w),
        conjugate_matrix: (q_w_hat, v_w_hat, -chi_w_hat),
        dual_matrix: (-q_u, -v_u, chi_u),
        dual_conjugate_matrix: (q_u_hat, v_u_hat, chi_u_hat),
    }
    return {name: parisi(steps, name, *three) for name, three in coefficients.items()}


def moment() -> Line:
    """E Z^r with each I in Fourier form, after the cited average of exp(i Σ_a uᵀXw) over the rotations."""

    def overlap(label: sp.Symbol, index: sp.Symbol, count: sp.Symbol) -> sp.Lambda:
        return sp.Lambda(
            (a, b), sp.Sum(indexed(label, index, a) * indexed(label, index, b), (index, 1, count)) / count
        )

    function = sp.Lambda(spectra.ARGUMENTS, Haar(*spectra.ARGUMENTS, 0, 0))
    weight = sp.exp(d * TraceOf(function, overlap(w, i, d), overlap(u, mu, m)))
    over_duals = DualAverage(weight, indexed(u, mu, a), [(mu, 1, m), (a, 1, r)], indexed(y, mu))
    over_labels = LabelAverage(over_duals, indexed(y, mu), [(mu, 1, m)])
    return Line(
        r"\mathbb{E}\,\mathcal{Z}^r",
        PriorAverage(over_labels, indexed(w, i, a), [(i, 1, d), (a, 1, r)]),
        origin="cited",
    )


@cache
def potential() -> Step:
    """Φ^(r) as a function of the four matrices."""
    return (
        moment()
        .then(rules.introduce_overlaps, w)
        .then(rules.factorise, i)
        .then(rules.introduce_overlaps, u)
        .then(rules.factorise, mu)
        .then(rules.saddle_point_method, name=POTENTIAL)
        .then(rules.inverse_fourier)
    )


@cache
def free_energy(steps: int) -> Step:
    """The function whose extremum is the free energy, for any prior, cost and spectrum."""
    line = potential().then(rules.impose_ansatz, ansatz(steps))
    whole = line.then(
        rules.insert, decoupled_prior(line, steps, (77, 85)), decoupled_constraint(line, steps, (78, 86))
    )
    opened = whole.then(rules.trace).then(rules.trace_by_eigenvalues, equation=numbered(steps, 76, 84))
    return per_replica(opened, None, numbered(steps, 75, 83))


def renaming(steps: int) -> dict[sp.Symbol, sp.Expr]:
    """Eqs. (80) and (87): the conjugate matrices, in the names of the i.i.d. calculation."""
    pairs = (
        (ansatz(steps)[conjugate_matrix], iid.conjugate_overlaps(steps)),
        (ansatz(steps)[dual_conjugate_matrix], iid.overlaps(steps)),
    )
    names = {}
    for ours, theirs in pairs:
        for coefficient, value in zip(ours.coefficients, theirs.coefficients, strict=True):
            sign, symbol = coefficient.as_coeff_Mul()
            names[symbol] = value / sign
    return names


def unhatted(steps: int) -> tuple[sp.Symbol, ...]:
    """The order parameters of the overlap matrices, as against those of their conjugates."""
    return tuple(symbol for symbol in (*WEIGHTS, *DUALS) if steps or symbol not in (v_w, v_u))


@cache
def reduction(steps: int) -> Step:
    """With the Marchenko–Pastur F, the free energy is that of i.i.d. data."""
    function = Haar.given_by(
        sp.Lambda(spectra.ARGUMENTS, spectra.haar_function(spectra.MARCHENKO_PASTUR).expr)
    )
    renamed = free_energy(steps).then(
        rules.substitute, {Haar: function} | renaming(steps), equation=numbered(steps, 80, 87)
    )
    return renamed.then(rules.extremise, *unhatted(steps), equation=numbered(steps, 82, 89))
