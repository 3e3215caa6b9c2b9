"""The spherical ground state, eqs. (70) to (74), for any loss and any number of steps."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, lru_cache
from itertools import pairwise

import sympy as sp

from derivations import rules
from derivations.algebra.limits import tangent
from derivations.algebra.overlaps import samples
from derivations.errors import NotDerivable
from derivations.functional import AnyFunctional, Functional, PiecewiseFunctional, stationary
from derivations.losses import STEP, Loss
from derivations.model import Ansatz
from derivations.objects.covariance import Kernel
from derivations.objects.ranges import Within, range_of
from derivations.replica import tree as trees
from derivations.replica.free_energy import numbered, spherical_free_energy
from derivations.replica.loss import (
    as_convolution,
    boltzmann_factor,
    centred,
    complexity,
    free,
    integrated,
    with_loss,
)
from derivations.step import Line, Step
from derivations.symbols import Omega, beta, block_sizes, chi, d, m, noise, overlap, scaled_sizes, u, xi0, xi1
from derivations.units import Tree

__all__ = ["generic_energy", "scaling", "tree_energy", "variances"]

ENERGY = "e"


def scaling(steps: int) -> dict[sp.Symbol, sp.Expr]:
    """What is held as β → ∞: χ = β(1 − q) for the innermost overlap, and y = βx. The paper writes y = Ωχ."""
    scaled = (Omega * chi,) if steps == 1 else scaled_sizes(steps)
    sizes = {size: held / beta for size, held in zip(block_sizes(steps), scaled, strict=True)}
    return {overlap(steps): 1 - chi / beta} | sizes


def order_parameters(ansatz: Ansatz, letter: str = "y") -> tuple[sp.Symbol, ...]:
    """Those beside χ: Ω and q₀ at one step, and with more y₁, …, q₀, …."""
    sizes = (Omega,) if ansatz.steps == 1 else scaled_sizes(ansatz.steps, letter)
    return free((*sizes, *map(overlap, range(ansatz.steps))), ansatz)


def variances(steps: int) -> tuple[sp.Expr, ...]:
    """Of the fields that ξ₀, …, ξ_{k−1} add."""
    return tuple(inner - outer for outer, inner in pairwise([0, *map(overlap, range(steps))]))


@cache
def generic_energy(steps: int) -> Step:
    """The function whose extremum is the spherical ground-state energy with this many steps, for any cost."""
    return (
        spherical_free_energy(steps)
        .then(rules.substitute, boltzmann_factor() | scaling(steps))
        .then(rules.laplace_method, u, equation=numbered(steps, 70, 73))
        .then(rules.take_limit, beta, equation=numbered(steps, 71, 74), name=ENERGY)
    )


@cache
def tree_energy(steps: int) -> Step:
    """The same for the wide tree committee, with any hidden unit."""
    scaled = spherical_free_energy(steps, trees.potential()).then(
        rules.substitute, boltzmann_factor() | scaling(steps)
    )
    return scaled.then(rules.laplace_method, u).then(tangent, beta, name=ENERGY)


def energy_of(tree: Tree | None, steps: int) -> Step:
    return tree_energy(steps) if tree else generic_energy(steps)


def with_kernel(line: Line, tree: Tree | None) -> Line:
    return line.then(rules.substitute, {Kernel: tree.values}, uses=[tree.kernel]) if tree else line


def as_levels(line: Line, ansatz: Ansatz, letter: str = "y") -> Line:
    """Beyond one step, with the nested averages as a recursion."""
    if ansatz.steps > 1:
        through = {q: Kernel(q, 0) for q in map(overlap, range(ansatz.steps)) if line.expr.has(Kernel)}
        spreads = tuple(variance.xreplace(through) for variance in variances(ansatz.steps))
        line = line.then(rules.as_recursion, spreads, scaled_sizes(ansatz.steps, letter))
    return centred(line, ansatz)


@lru_cache(maxsize=128)
def for_loss(generic: Line, loss: Loss, ansatz: Ansatz) -> Line:
    """With the loss put in, and the minimum still to do. The inner average of a smooth cost becomes a convolution."""
    if loss.is_smooth and ansatz.steps > 1:
        raise NotDerivable("with two or more steps the innermost average needs a closed form")
    convolved = loss.is_smooth and ansatz.steps and not ansatz.centred
    return as_levels(
        with_loss(generic.then(as_convolution, xi0, xi1) if convolved else generic, loss), ansatz
    )


def confined(line: Line, susceptibility: sp.Symbol) -> Line:
    return line.then(rules.confine, susceptibility) if isinstance(susceptibility, Within) else line


@lru_cache(maxsize=128)
def opened(generic: Line, loss: Loss, ansatz: Ansatz, susceptibility: sp.Symbol = chi) -> Line:
    """With the minimum done for χ in one of `loss.ranges`, and the innermost integral if it has a closed form."""
    line = for_loss(generic, loss, ansatz)
    if loss.is_smooth:
        return line.then(rules.minimise_smoothly)
    line = confined(line, susceptibility).then(rules.minimise_by_cases)
    if loss == STEP and generic is generic_energy(0):
        return line.then(rules.integrate_gaussian, xi0, equation=72)
    return integrated(line, noise(ansatz.steps))


def by_ranges(
    loss: Loss, form: Callable[[sp.Symbol], AnyFunctional], variables: tuple[sp.Symbol, ...] = ()
) -> AnyFunctional:
    """`form` of whichever range holds χ. Across the end of a range, an energy and its slope are continuous."""
    if len(loss.ranges) == 1:
        return form(chi)
    ends = tuple(range_of(confinement)[1] for confinement in loss.ranges[:-1])
    return PiecewiseFunctional(chi.name, ends, cache(lambda k: form(loss.ranges[k])), variables)


@lru_cache(maxsize=128)
def energy(loss: Loss, ansatz: Ansatz, tree: Tree | None = None) -> AnyFunctional:
    """Its maximum is the ground-state energy."""

    def form(susceptibility: sp.Symbol) -> AnyFunctional:
        line = with_kernel(opened(energy_of(tree, ansatz.steps), loss, ansatz, susceptibility), tree)
        return stationary(line, (susceptibility, *order_parameters(ansatz)), **complexity(loss, line))

    return by_ranges(loss, form, (chi, *order_parameters(ansatz)))


@lru_cache(maxsize=16)
def at_least_cost(loss: Loss) -> Functional:
    """The energy up to the capacity, where every sample has the least cost."""
    return stationary(
        Line(ENERGY, m / d * loss.least, origin="definition").then(rules.substitute, {m: samples()})
    )
