"""Hebb's rule, and the lower bound of Appendix A."""

from functools import cache

import sympy as sp

from derivations import rules
from derivations.checks import asymptotics, routes
from derivations.objects.averages import GaussianAverage
from derivations.objects.nodes import rewrite
from derivations.step import Line, Step, rule
from derivations.symbols import X, alpha, d, i, indexed, m, nu, xi0, z

__all__ = ["bound", "correlation", "crosstalk_moment", "first_correction", "signal", "unit_variances"]

SITES, OTHERS = (i, 1, d), (nu, 1, m - 1)


@rule("Use that each coordinate has unit variance", routes.identity)
def unit_variances(expr: sp.Expr) -> sp.Expr:
    """E Σ c g_i² → Σ c."""

    def counted(node: sp.Basic) -> sp.Expr | None:
        if not isinstance(node, GaussianAverage):
            return None
        return node.integrand.xreplace({node.variable**2: 1}).doit()

    return rewrite(expr, counted, "Gaussian average")


@rule("Expand at large α", asymptotics.large_alpha, "limit")
def first_correction(expr: sp.Expr) -> sp.Expr:
    """Up to the term in α^(−1/2)."""
    small = sp.Dummy(positive=True)
    scaled = expr.subs(alpha, small**-2)
    return sp.expand(scaled.subs(small, 0) + scaled.diff(small).subs(small, 0) / sp.sqrt(alpha))


def _over_sample(expr: sp.Expr) -> sp.Expr:
    return GaussianAverage(expr, indexed(z, i), [SITES])


def signal() -> Line:
    """The sample's own term in its stability. z = y x is a unit Gaussian vector, whatever the label."""
    return Line(r"\mathbb{E}\,\text{signal}", _over_sample(sp.Sum(indexed(z, i) ** 2, SITES) / d))


def crosstalk_moment(power: int) -> Line:
    """The terms of the other m − 1 samples, whose coordinates times labels are the X_νi."""
    crosstalk = sp.Sum(indexed(X, nu, i) * indexed(z, i), SITES, OTHERS) / d
    name = r"\mathbb{E}\,\theta" + (f"^{power}" if power > 1 else "")
    return Line(name, _over_sample(GaussianAverage(crosstalk**power, indexed(X, nu, i), [OTHERS, SITES])))


@cache
def crosstalk_variance() -> Step:
    return crosstalk_moment(2).then(rules.second_moment).then(unit_variances)


def _outcome(name: str, right: int, wrong: int) -> Line:
    """At large d the signal is its mean and, by the central limit theorem, the crosstalk is Gaussian."""
    variance = sp.limit(crosstalk_variance().expr.subs(m, alpha * d), d, sp.oo)
    stability = unit_variances(signal().expr) + sp.sqrt(variance) * xi0
    return Line(name, GaussianAverage(sp.Piecewise((right, stability > 0), (wrong, True)), xi0))


def chance_right() -> Line:
    return _outcome(r"\mathbb{P}[\theta \geq -1]", 1, 0)


def correlation() -> Line:
    """The mean product of a label and the answer of Hebb's rule."""
    return _outcome(r"R_\mathrm{Hebb}", 1, -1)


@cache
def bound() -> Step:
    """Hebb's lower bound on R, in closed form."""
    return correlation().then(rules.integrate_gaussian, xi0)
