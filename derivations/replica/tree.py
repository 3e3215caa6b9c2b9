"""The wide tree committee: K hidden units g on disjoint shares of the weights, and K → ∞.

Its output is K^(−1/2) Σ_k ±g(z_k), with half the signs negative. The mean of g cancels, so g is taken to have mean 0
and variance 1 on a unit Gaussian.
"""

from __future__ import annotations

from functools import cache

import sympy as sp

from derivations.checks import large_limits
from derivations.objects.averages import CorrelatedAverage, DualAverage
from derivations.objects.covariance import Entry, Kernel
from derivations.objects.nodes import rewrite
from derivations.objects.votes import K
from derivations.replica import action
from derivations.step import Step, rule
from derivations.symbols import a, b, constraint, hidden_unit, indexed, u, y, z

__all__ = ["potential"]


@rule(
    "Share the weights among K hidden units, all with the same overlaps", large_limits.linear_units, "ansatz"
)
def hidden_layer(expr: sp.Expr) -> sp.Expr:
    """With I in Fourier form, the independent units give one factor each. The volume is that of K spheres of dimension d/K."""

    def network(node: sp.Basic) -> sp.Expr | None:
        if not isinstance(node, CorrelatedAverage):
            return None
        phase = sp.Sum(indexed(u, a) * hidden_unit(node.variable), *node.ranges) / sp.sqrt(K)
        units = (node.of(sp.exp(side * sp.I * phase)) ** (K / 2) for side in (1, -1))
        return DualAverage(sp.Mul(*units), indexed(u, a), node.ranges, y)

    return rewrite(expr, network, "average over the fields")


@rule("Take the limit of many hidden units", large_limits.many_units, "limit")
def many_units(expr: sp.Expr) -> sp.Expr:
    """Only the second cumulant of a unit is left. So the outputs are Gaussian, with the covariance Δ(Q_ab) = E g(z^a) g(z^b)."""

    def outputs(node: sp.Basic) -> sp.Expr | None:
        if not isinstance(node, DualAverage):
            return None
        (matrix,) = {unit.covariance for unit in node.atoms(CorrelatedAverage)}
        product = sp.Product(constraint(y, indexed(z, a)), *node.ranges)
        covariance = sp.Lambda((a, b), Kernel(Entry(matrix, a, b), 0))
        return CorrelatedAverage(product, indexed(z, a), node.ranges, covariance)

    return rewrite(expr, outputs, "Fourier integral over the outputs")


@cache
def potential() -> Step:
    """Φ^(r)(Q) on the sphere, for any hidden unit and any cost."""
    return action.spherical_potential().then(hidden_layer).then(many_units)
