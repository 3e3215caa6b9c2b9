"""From errors to the Rademacher complexity, eqs. (11) to (15)."""

import sympy as sp

from derivations.symbols import alpha, d, m

correlation = sp.Symbol("R", real=True)  # the mean of y·f(x) over the samples


def errors() -> sp.Expr:
    """The number of errors. For y and f in {−1, 1}, 1[y ≠ f] is the line in yf through its two values."""
    return m * sp.interpolate({1: 0, -1: 1}, correlation)


def rademacher_complexity(energy: sp.Expr) -> sp.Expr:
    """The best correlation with random labels, given the fewest errors per dimension."""
    per_dimension = sp.expand(errors().subs(m, alpha * d) / d)
    return sp.expand(
        -per_dimension.subs(correlation, 0) / per_dimension.diff(correlation)
    ) + energy / per_dimension.diff(correlation)
