"""The capacity: the α up to which every sample can have the least cost."""

from __future__ import annotations

from dataclasses import replace
from functools import lru_cache

import sympy as sp

from derivations import rules
from derivations.algebra.minima import nearest_minimum
from derivations.checks import routes
from derivations.checks.verdict import Verdict
from derivations.errors import NotDerivable
from derivations.functional import Functional, stationary
from derivations.losses import Loss
from derivations.model import RS, Ansatz, Prior
from derivations.objects.averages import GaussianAverage
from derivations.objects.covariance import Kernel
from derivations.objects.nodes import rewrite
from derivations.replica import finite_temperature
from derivations.replica.loss import integrated, with_loss
from derivations.replica.zero_temperature import as_levels, energy_of, order_parameters, with_kernel
from derivations.step import Line, Step, rule
from derivations.symbols import alpha, chi, noise, scaled_sizes
from derivations.units import Tree

__all__ = ["contacts", "source"]

CAPACITY = r"\alpha_c"
source = sp.Symbol("source", real=True)


@lru_cache(maxsize=64)
def hard_wall(generic: Line, loss: Loss, steps: int) -> Step:
    """χe as χ → ∞ at fixed Ω = y/χ, with the cost measured from its least value."""
    if loss.least is None:
        raise NotDerivable("a capacity needs a least cost, and it has none that is known exactly")
    line = with_loss(generic, replace(loss, expr=loss.expr - loss.least))
    if steps > 1:
        ratios = zip(scaled_sizes(steps), scaled_sizes(steps, "Omega"), strict=True)
        line = line.then(rules.substitute, {size: ratio * chi for size, ratio in ratios})
    return line.then(rules.multiply, chi, name=r"\chi e").then(nearest_minimum)


def _opened(wall: Line, ansatz: Ansatz) -> Line:
    line = integrated(as_levels(wall, ansatz, "Omega"), noise(ansatz.steps))
    return line.then(rules.take_limit, chi) if line.expr.has(chi) else line


@lru_cache(maxsize=64)
def storing(generic: Line, loss: Loss, ansatz: Ansatz) -> Step:
    """The α at which χe vanishes."""
    return _opened(hard_wall(generic, loss, ansatz.steps), ansatz).then(
        rules.solve_linear, alpha, name=CAPACITY
    )


@lru_cache(maxsize=64)
def spherical(loss: Loss, ansatz: Ansatz, tree: Tree | None = None) -> Functional:
    """Its minimum is the capacity."""
    line = storing(energy_of(tree, ansatz.steps), loss, ansatz)
    return stationary(with_kernel(line, tree), order_parameters(ansatz, "Omega"))


@lru_cache(maxsize=64)
def discrete(prior: Prior, loss: Loss, ansatz: Ansatz) -> Functional:
    """The α at which the entropy of the solutions vanishes. The cost must be 0 or 1."""
    entropy = finite_temperature.entropy(prior, loss, ansatz)
    return stationary(entropy.derivation.then(rules.solve_linear, alpha, name=CAPACITY), entropy.variables)


def _charged(before: sp.Expr, after: sp.Expr) -> Verdict:
    """Charge by the curvature of each envelope, and not by its cases. Half a squared distance has the Laplacian 1."""
    gaussians = [average.variable for average in before.atoms(GaussianAverage)]
    charged = {
        wall: wall + source * sum(wall.diff(xi, 2) for xi in gaussians) for wall in before.atoms(sp.Piecewise)
    }
    return routes.pointwise(source - before.xreplace(charged), after)


@rule("Charge each sample that is pushed on to the wall", _charged, "definition")
def charge_contacts(expr: sp.Expr) -> sp.Expr:
    """source − χe, where a field outside the minima costs `source` more. Its slope at 0 is 1 − αP for a share P of them."""

    def charged(node: sp.Basic) -> sp.Expr | None:
        if not isinstance(node, sp.Piecewise):
            return None
        return sp.Piecewise(*((value + source if value != 0 else value, holds) for value, holds in node.args))

    return source - rewrite(expr, charged, "wall")


@lru_cache(maxsize=64)
def contacts(loss: Loss, ansatz: Ansatz = RS, tree: Tree | None = None) -> Functional:
    """Its slope in `source`, at 0, is the innermost replicon at the capacity, if the minima are one whole interval."""
    wall = hard_wall(energy_of(tree, ansatz.steps), loss, ansatz.steps)
    line = with_kernel(_opened(wall.then(charge_contacts, name=r"\Lambda"), ansatz), tree)
    return stationary(line, (source, *order_parameters(ansatz, "Omega")))


@lru_cache(maxsize=64)
def tree_replicon(tree: Tree, symmetric: bool) -> Functional:
    """At the capacity, from the slope s of `contacts`. With steps it lacks a negative term, and is an upper bound.

    The chain rule through Δ multiplies the share on the wall by Δ′(1), and adds a term in Δ″(1).
    """
    slope, curvature = Kernel(1, 1), Kernel(1, 2) if symmetric else 0
    value = 1 - slope * (1 - sp.Symbol("s", real=True)) - curvature / slope
    return stationary(with_kernel(Line(r"\lambda", value, origin="postulated"), tree))
