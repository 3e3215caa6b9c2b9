"""Counting labellings: Cover's formula, Sauer's bound and the capacity, eqs. (12) and (17)."""

from functools import cache

import sympy as sp

from derivations.symbols import alpha, d, m

k = sp.Symbol("k", integer=True)
alpha_vc = sp.Symbol("alpha_VC", positive=True)


@cache
def cover_recursion(samples: int, dimension: int) -> int:
    """The labellings of points in general position that a hyperplane through the origin can make.

    A new point splits exactly those labellings that a hyperplane through it can make: a problem in one dimension less.
    """
    if dimension == 0 or samples == 1:
        return 2 if dimension else 0
    return cover_recursion(samples - 1, dimension) + cover_recursion(samples - 1, dimension - 1)


def cover_share() -> sp.Expr:
    """The share of all 2^m labellings. The recursion is Pascal's, so each of its paths is a choice of k steps."""
    return cover_recursion(1, 1) * sp.Sum(sp.binomial(m - 1, k), (k, 0, d - 1)) / 2**m


def sauer_share() -> sp.Expr:
    """Cited: a class of VC dimension α_VC·d makes at most this share of the labellings."""
    return sp.Sum(sp.binomial(m, k), (k, 0, alpha_vc * d)) / 2**m


def threshold(share: sp.Expr) -> sp.Expr:
    """A share is a binomial distribution function. At large d it drops from 1 to 0 where the mean passes the limit."""
    (total,) = share.atoms(sp.Sum)
    trials, tilt = total.function.args[0], sp.Dummy()
    mean = (((1 + tilt) / 2) ** trials).diff(tilt).subs(tilt, 1)
    (ratio,) = sp.solve(sp.limit((mean - total.limits[0][2]).subs(m, alpha * d) / d, d, sp.oo), alpha)
    return ratio
