"""The replicons: does an infinitesimal further step of symmetry breaking, at some level, change the free energy?"""

from __future__ import annotations

from functools import cache, lru_cache

import sympy as sp

from derivations.checks import replicons
from derivations.errors import NotDerivable
from derivations.functional import Functional, stationary
from derivations.losses import Loss
from derivations.model import RS, Discrete, Prior
from derivations.objects.averages import GaussianAverage
from derivations.objects.nodes import linear_terms, outermost
from derivations.replica.finite_temperature import at_the_peak, free_energy, nested, without_errors
from derivations.replica.loss import as_convolution
from derivations.step import Step, rule
from derivations.symbols import (
    alpha,
    block_sizes,
    conjugate_overlap,
    delta,
    delta_hat,
    noise,
    overlap,
    q0,
    q0_hat,
    xi0,
    xi1,
)

__all__ = ["cluster_entropy", "curvature", "delta", "small_splitting", "splitting"]

Z = sp.symbols("Z0:3", positive=True)  # a function of the field, and its first two derivatives


@cache
def cluster_entropy() -> tuple[sp.Expr, sp.Expr]:
    """The coefficients of δ and δ² in ∂_x (1/x) log E Z^x at x = 1, as a variance δ moves out of Z into ξ.

    Z obeys the heat equation, so it becomes Σ δ^(n/2) He_n(ξ) Z_n/n!, whose mean stays Z_0.
    """
    root, ratios = sp.Dummy(), {n: sp.Dummy() for n in (1, 2)}
    change = sp.Poly(
        sum(root**n * sp.hermite_prob(n, xi1) * ratio / sp.factorial(n) for n, ratio in ratios.items()),
        root,
        xi1,
    )
    function = (1 + root) * sp.log(1 + root)
    series: sp.Poly = sum(
        change**n * (function.diff(root, n).subs(root, 0) / sp.factorial(n)) for n in range(1, 5)
    )
    # Odd moments of a unit Gaussian vanish, and the even ones are double factorials.
    first, second = (
        sp.factor(sum(c * sp.factorial2(k - 1) for (n, k), c in series.terms() if n == power and k % 2 == 0))
        for power in (2, 4)
    )
    named = {ratio: Z[n] / Z[0] for n, ratio in ratios.items()}
    return first.xreplace(named), second.xreplace(named)


def _merging(steps: int, level: int) -> dict[sp.Symbol, sp.Expr]:
    """What each symbol of an ansatz with one more step becomes when the two parts of this level are one again."""
    sizes = [*block_sizes(steps), sp.S.One]
    merged = {size: sizes[k - (k > level)] for k, size in enumerate(block_sizes(steps + 1))}
    for family, first in ((overlap, level), (conjugate_overlap, level), (noise, level + 1)):
        merged |= {family(k + 1): family(k) for k in range(first, steps + 1)}
    return merged


@rule("Expand the slope in the new block size, for a small splitting", replicons.differences, "limit")
def small_splitting(expr: sp.Expr, steps: int = 0, level: int = 0) -> sp.Expr:
    """`expr` has one step more than `steps`, which splits the overlap at `level` into q and q + δ.

    With the new block size at its upper end, the step changes nothing. This is the slope there, to second order
    in δ and its conjugate.
    """
    if not 0 <= level <= steps:
        raise NotDerivable(f"an ansatz with {steps} steps has no level {level}")
    merged, block, size = _merging(steps, level), block_sizes(steps + 1)[level], sp.Dummy()
    split = merged | {
        overlap(level + 1): overlap(level) + size * delta,
        conjugate_overlap(level + 1): conjugate_overlap(level) + size * delta_hat,
    }
    total, change = sp.S.Zero, sp.Function("change")(*map(noise, range(level + 1)))
    for term in linear_terms(expr):
        if not term.has(GaussianAverage):
            slope = term.diff(block).xreplace(split)
            total += sum(slope.diff(size, n).xreplace({size: 0}) / sp.factorial(n) for n in range(3))
            continue
        (new,) = (node for node in term.atoms(GaussianAverage) if node.variable == noise(level + 1))
        partition = new.integrand.xreplace(merged)
        # The outer levels pass a small change on as an average over the tilted law of the field.
        perturbed = term.xreplace(merged | {new: partition * (1 + size * change / merged[block])})
        response = perturbed.diff(size).xreplace({size: 0})
        variance, splitting = (q0_hat, delta_hat) if partition.has(q0_hat) else (q0, delta)
        derivatives = {Z[0]: partition}
        for n in (1, 2):
            derivatives[Z[n]] = derivatives[Z[n - 1]].diff(xi0) / sp.sqrt(variance)
        for power, coefficient in enumerate(cluster_entropy(), 1):
            total += splitting**power * response.xreplace({change: coefficient.xreplace(derivatives)})
    return total


def splitting(prior: Prior, loss: Loss, steps: int = 0, level: int = 0, cold: bool = False) -> Step:
    """Of the free energy or, if `cold`, of the entropy of the weights that make no error."""
    finer = nested(prior, loss, steps + 1)
    return (without_errors(finer) if cold else finer).then(small_splitting, steps, level, name="W")


@rule("Take the determinant of the curvature", replicons.determinant, "definition")
def curvature(expr: sp.Expr, coupling: sp.Expr = alpha) -> sp.Expr:
    """The replicon: that determinant in the splittings, relative to its value where `coupling` is 0. It must be positive."""
    variables = [variable for variable in (delta, delta_hat) if expr.has(variable)]
    names = {part: sp.Dummy() for part in (coupling, *outermost(expr, GaussianAverage))}
    masked, strength = expr.xreplace(names), names[coupling]
    hessian = sp.Matrix([[masked.diff(row).diff(column) for column in variables] for row in variables])
    determinant = hessian.det(method="laplace")
    slope = sp.factor(determinant.diff(strength) / determinant.subs(strength, 0))
    return 1 + coupling * slope.xreplace({name: part for part, name in names.items()})


@lru_cache(maxsize=64)
def replicon(prior: Prior, loss: Loss, steps: int, level: int, cold: bool) -> Functional:
    """That of one level, as a function of the order parameters of an RS or 1RSB solution."""
    line = at_the_peak(splitting(prior, loss, steps, level, cold).then(curvature, name=rf"\lambda_{level}"))
    if steps:
        return stationary(line.then(as_convolution, xi0, xi1))
    if not isinstance(prior, Discrete):
        return stationary(line)
    # A weight's variance is a narrow peak, which a quadrature finds by the step that its mean makes there.
    symmetric = without_errors(nested(prior, loss, 0)) if cold else free_energy(prior, loss, RS)
    return stationary(line, guide=symmetric.expr.diff(q0_hat))
