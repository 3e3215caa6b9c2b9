"""The free energy under an ansatz with any number of steps, eqs. (48) to (69)."""

from functools import cache, lru_cache

import sympy as sp

from derivations import rules
from derivations.model import Discrete, Prior
from derivations.objects.averages import LabelAverage, PriorAverage
from derivations.objects.nodes import Det, Tr, conjugate_matrix, overlap_matrix, the_only
from derivations.objects.parisi import ParisiMatrix
from derivations.replica.action import potential, spherical_potential
from derivations.step import Line, Step
from derivations.symbols import (
    Q,
    Q_hat,
    beta,
    block_sizes,
    conjugate_overlap,
    noise,
    overlap,
    r,
    replica_indices,
    w,
)

__all__ = [
    "overlap_matrix",
    "conjugate_matrix",
    "conjugate_overlaps",
    "constraint_term",
    "decoupled_constraint",
    "determinant_term",
    "free_energy",
    "overlaps",
    "prior_term",
    "spherical_free_energy",
    "trace_term",
    "with_prior",
]

FREE_ENERGY = r"\Phi"


def numbered(steps: int, *equations: int | None) -> int | None:
    """The paper's number for a line, given those at RS and 1RSB. It has none for more steps."""
    return equations[steps] if steps < len(equations) else None


def overlaps(steps: int, diagonal: sp.Expr = Q) -> ParisiMatrix:
    """The Parisi matrix of overlaps with this many steps."""
    entries = [*map(overlap, range(steps + 1)), diagonal]
    return ParisiMatrix.from_entries([r, *block_sizes(steps)], entries, overlap_matrix.name)


def conjugate_overlaps(steps: int) -> ParisiMatrix:
    """The Parisi matrix of their conjugates."""
    entries = [*map(conjugate_overlap, range(steps + 1)), Q_hat]
    return ParisiMatrix.from_entries([r, *block_sizes(steps)], entries, conjugate_matrix.name)


def trace_term(line: Line) -> Line:
    """The trace in a potential."""
    trace = the_only(line.expr, Tr)
    return line.part("T", trace)


def prior_term(line: Line) -> Line:
    """The part of a potential that averages over the weights."""
    return line.part(r"\Psi_w^{(r)}", the_only(line.expr, PriorAverage))


def constraint_term(line: Line) -> Line:
    """The part of a potential that averages over a sample."""
    return line.part(r"\Psi_\mathrm{out}^{(r)}", the_only(line.expr, LabelAverage))


def determinant_term(line: Line) -> Line:
    """The determinant in a spherical potential."""
    return line.part("D", the_only(line.expr, Det))


def _factorised(line: Line, steps: int, equation: int | None) -> Step:
    *blocks, replica = replica_indices(steps)
    for index in blocks:
        line = line.then(rules.factorise, index)
    return line.then(rules.factorise, replica, equation=equation)


def decoupled_prior(line: Line, steps: int, paper: tuple[int, ...] = (50, 62)) -> Step:
    """The prior term, with one Gaussian for each level and the replicas factorised."""
    gaussians = [noise(level) for level in range(steps + 1)]
    line = prior_term(line).then(rules.sum_over_blocks, equation=numbered(steps, *paper))
    for gaussian in gaussians:
        line = line.then(rules.hubbard_stratonovich, gaussian)
    line = line.then(rules.reorder, *gaussians, w).then(rules.exponent_to_product)
    return _factorised(line, steps, numbered(steps, *paper))


def decoupled_constraint(line: Line, steps: int, paper: tuple[int, ...] = (51, 63)) -> Step:
    """The constraint term, with one Gaussian for each level and the replicas factorised."""
    equation = numbered(steps, *paper)
    return _factorised(constraint_term(line).then(rules.split_gaussian, equation=equation), steps, equation)


def per_replica(line: Line, first_order: int | None, result: int | None) -> Step:
    """The free energy: the slope of a potential at r = 0, over −β."""
    slope = line.then(rules.replica_limit, equation=first_order, name=r"\partial_r \Phi^{(r)}\big|_0")
    return slope.then(rules.multiply, -1 / beta, equation=result, name=FREE_ENERGY)


@cache
def free_energy(steps: int) -> Step:
    """The function whose extremum is the free energy, for any prior and any cost."""
    matrices = {overlap_matrix: overlaps(steps), conjugate_matrix: conjugate_overlaps(steps)}
    line = potential().then(rules.impose_ansatz, matrices, equation=numbered(steps, 48, 60))
    trace = trace_term(line).then(rules.trace, equation=numbered(steps, 49, 61))
    whole = line.then(rules.insert, trace, decoupled_prior(line, steps), decoupled_constraint(line, steps))
    return per_replica(whole, numbered(steps, 52, 64), numbered(steps, 53, 65))


@cache
def spherical_free_energy(steps: int, potential: Step | None = None) -> Step:
    """The same on the sphere with its uniform probability measure, for any cost. A `potential` replaces the perceptron's."""

    def number(*equations: int | None) -> int | None:
        return None if potential else numbered(steps, *equations)

    matrices = {overlap_matrix: overlaps(steps, diagonal=1)}
    line = (potential or spherical_potential()).then(rules.impose_ansatz, matrices, equation=number(48, 60))
    trace = trace_term(line).then(rules.trace)
    determinant = determinant_term(line).then(rules.determinant, equation=numbered(steps, None, 67))
    samples = decoupled_constraint(line, steps, () if potential else (51, 63))
    logarithms = line.then(rules.insert, trace, determinant, samples).then(rules.expand_logarithms)
    return per_replica(logarithms, number(58, 68), number(59, 69))


def with_values(line: Line, prior: Discrete) -> Line:
    """With the sum over a discrete weight done. Where all the weights have one size, its factor leaves the logarithm."""
    summed = prior.average(line)
    return summed.then(rules.separate_logarithms) if len(prior.squares) == 1 else summed


@lru_cache(maxsize=64)
def with_prior(prior: Prior, steps: int) -> Line:
    """The same for these weights, and any cost. Where they all have one size, Q is its square and Q̂ cancels."""
    if not isinstance(prior, Discrete):
        return spherical_free_energy(steps)
    line = free_energy(steps)
    return with_values(
        line.then(rules.substitute, {Q: prior.squares[0]}) if len(prior.squares) == 1 else line, prior
    )
