"""Routes for the large-α limit and for the Gaussian fields that it leads to."""

from __future__ import annotations

from typing import Any

import sympy as sp

from derivations.checks import routes, samples
from derivations.checks.asymptotics import at_huge, extrapolating
from derivations.checks.equality import identical
from derivations.checks.evaluator import evaluators
from derivations.checks.explicit import write_out
from derivations.checks.verdict import Verdict, all_of
from derivations.objects.averages import CorrelatedAverage, GaussianAverage
from derivations.objects.nodes import overlap_matrix, the_only
from derivations.objects.votes import K
from derivations.symbols import alpha, hidden_unit, noise, r, z


def _correlations(replicas: int) -> sp.Matrix:
    """Overlaps with a unit diagonal, all different and of both signs."""
    return sp.Matrix(
        replicas, replicas, lambda a, b: 1 if a == b else sp.Rational((-1) ** (a + b + 1) * 3, 4 + a + b)
    )


def many_samples(before: sp.Expr, after: sp.Expr) -> Verdict:
    """Quadrature for one, two and three replicas at growing α, extrapolated in 1/α."""
    alphas = (100, 200, 400, 800)

    def at(replicas: int) -> Verdict:
        sizes = {r: replicas, overlap_matrix: _correlations(replicas)}
        sides = evaluators(before, after, sizes=sizes)
        return extrapolating(sides, lambda size: {alpha: size}, alphas, "quadrature at r = 1, 2, 3 and α", 7)

    return all_of(map(at, (1, 2, 3)))


def linear_units(before: sp.Expr, after: sp.Expr) -> Verdict:
    """Any number of linear units make a perceptron."""
    functions = samples.stand_ins(before, after) | {hidden_unit: sp.Lambda(z, z)}
    how = "quadrature for linear units, which must give the previous line,"
    options = [{r: replicas} for replicas in (1, 2)]
    return identical(
        before,
        after,
        how,
        lambda sizes: {overlap_matrix: _correlations(sizes[r])},
        options,
        functions=functions,
    )


def many_units(before: sp.Expr, after: sp.Expr) -> Verdict:
    """Quadrature for one and two replicas at growing K, extrapolated in 1/K."""

    def at(replicas: int) -> Verdict:
        sides = evaluators(before, after, sizes={r: replicas, overlap_matrix: _correlations(replicas)})
        widths = (400, 800, 1600, 3200, 6400)
        return extrapolating(sides, lambda size: {K: size}, widths, "quadrature at r = 1, 2 and K", 7)

    return all_of(map(at, (1, 2)))


def two_fields(before: sp.Expr, after: sp.Expr, *_: Any) -> Verdict:
    """Two replicas, written with independent Gaussians so that quadrature can cut at each jump."""
    sizes = {r: 2, overlap_matrix: _correlations(2)}
    average = the_only(before, CorrelatedAverage)
    integrand, fields, _ = write_out(average, sizes).args
    mixed = _correlations(2).cholesky() * sp.Matrix([noise(0), noise(1)])
    inner = GaussianAverage(integrand.xreplace(dict(zip(fields, mixed, strict=True))), noise(1))
    explicit = before.xreplace({average: GaussianAverage(inner, noise(0))})
    return routes.identity(explicit, write_out(after, sizes), how="quadrature at r = 2")


def huge(before: sp.Expr, after: sp.Expr, large: sp.Symbol) -> Verdict:
    """For a limit that is slow, or that cancels too many digits for double precision. Gaussians are sampled."""
    return at_huge(evaluators(*map(routes.unaveraged, (before, after))), large, 60, "both sides", 9)


def antiderivative(before: sp.Expr, after: sp.Expr, variable: sp.Symbol) -> Verdict:
    """Quadrature from zero."""
    inner = sp.Dummy(real=True)
    return routes.identity(
        sp.Integral(before.subs(variable, inner), (inner, 0, variable)), after, how="quadrature"
    )
