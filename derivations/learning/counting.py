"""Counting labellings: Cover's formula, Sauer's bound and the capacity, eqs. (12) and (17)."""

from decimal import MAX_EMAX, MIN_EMIN, ROUND_CEILING, Context, Decimal, localcontext
from fractions import Fraction
from functools import cache

import sympy as sp

from derivations.symbols import alpha, d, m

__all__ = ["cover_recursion", "cover_share", "sauer_share", "threshold"]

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


def cover_count(samples: int, dimension: int) -> int:
    """`cover_share` of the labellings, as a number. Points that are not in general position have no more."""
    count = (cover_share() * 2**m).subs({m: samples, d: min(dimension, samples)})
    return int(
        count.replace(sp.Sum, lambda term, limits: sp.Add(*(term.subs(k, j) for j in range(limits[2] + 1))))
    )


def union_bound(patterns: int, samples: int) -> Fraction:
    """An upper bound on the empirical Rademacher complexity of any class that gives so many patterns of answers.

    One pattern makes at most j errors on random labels with the binomial probability F(j), so the best of them does
    with probability at most min(1, patterns·F(j)). Summing over j bounds its mean agreement with the labels.

    An answer may also be 0, for a tie. The bound is the least over t of t + patterns·E(S − t)₊, where S is one
    pattern's agreement; that is convex in S, and so can only grow when a tie is broken.

    >>> union_bound(2, 3)
    Fraction(1, 2)
    """
    # Only positive numbers are added, multiplied and divided by exact ones, so rounding up keeps the bound.
    with localcontext(Context(30, ROUND_CEILING, MIN_EMIN, MAX_EMAX)):
        term, chance, total = +Decimal(patterns), Decimal(0), Decimal(0)
        for _ in range(samples):
            term /= 2
        for errors in range(samples + 1):
            if (chance := chance + term) >= 1:
                break
            total += chance
            term = term * (samples - errors) / (errors + 1)
        # The mean of the fewest errors is at least `errors` − `total`. A negligible total may have a vast exponent.
        return 1 - 2 * (errors - Fraction(total and max(total, Decimal("1e-30")))) / samples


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
