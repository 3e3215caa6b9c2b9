"""From errors to the Rademacher complexity, eqs. (11) to (16)."""

import sympy as sp

from derivations.algebra.overlaps import samples
from derivations.symbols import d, m

__all__ = ["correlation", "energy_per_dimension", "error_rate", "rademacher_complexity"]

correlation = sp.Symbol("R", real=True)  # the mean of y·f(x) over the samples


def error_rate(product: sp.Expr = correlation) -> sp.Expr:
    """For y and f in {−1, 1}, 1[y ≠ f] is the line in yf through its two values. Being linear, it can be averaged."""
    return sp.interpolate({1: 0, -1: 1}, correlation).subs(correlation, product)


def energy_per_dimension(product: sp.Expr = correlation) -> sp.Expr:
    """The number of errors over d, at this mean product of label and answer."""
    return (m * error_rate(product) / d).subs(m, samples())


def rademacher_complexity(energy: sp.Expr) -> sp.Expr:
    """The best correlation with random labels, given the fewest errors per dimension."""
    slope = energy_per_dimension().diff(correlation)
    return -energy_per_dimension(sp.S.Zero) / slope + energy / slope
