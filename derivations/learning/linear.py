"""The linear model, eqs. (7) to (9)."""

from functools import cache

import sympy as sp

from derivations import rules
from derivations.checks import asymptotics, learning, routes
from derivations.checks.verdict import Verdict
from derivations.objects.averages import GaussianAverage
from derivations.objects.nodes import Minimum, rewrite, the_only
from derivations.step import Line, Step, rule
from derivations.symbols import X, alpha, d, i, indexed, m, mu, y

__all__ = [
    "Gamma",
    "angle",
    "complexity",
    "component_variance",
    "correlation",
    "large_dimension",
    "maximise",
    "radial_average",
]

Gamma = sp.Symbol("Gamma", positive=True)
angle = sp.Symbol("phi", real=True)
norm_w, norm_Xy = (
    sp.Symbol(r"{\lVert w\rVert}", positive=True),
    sp.Symbol(r"{\lVert Xy\rVert}", positive=True),
)
g = sp.Symbol("g", real=True)


def _scan(before: sp.Expr, after: sp.Expr, variable: sp.Symbol) -> Verdict:
    return routes.identity(-Minimum(-before, variable), after, how="a search over the angle")


@rule("Maximise over the angle", _scan)
def maximise(expr: sp.Expr, variable: sp.Symbol) -> sp.Expr:
    """For a positive constant times a periodic function."""
    constant, shape = expr.as_independent(variable, as_Add=False)
    return constant * sp.maximum(shape, variable, sp.Interval(0, 2 * sp.pi))


@rule("Integrate over the radius", learning.mean_norm)
def radial_average(expr: sp.Expr) -> sp.Expr:
    """A function of Σ g_i² needs only the law of the radius, which is proportional to ρ^(n−1) exp(−ρ²/2)."""

    def radial(node: sp.Basic) -> sp.Expr | None:
        if not isinstance(node, GaussianAverage):
            return None
        radius, count = sp.Dummy(positive=True), node.ranges[0][2]
        weight = radius ** (count - 1) * sp.exp(-(radius**2) / 2)
        function = node.integrand.xreplace({the_only(node.integrand, sp.Sum): radius**2})
        mean, mass = (sp.integrate(sp.powsimp(f * weight), (radius, 0, sp.oo)) for f in (function, 1))
        return sp.powsimp(mean / mass)

    return rewrite(expr, radial, "Gaussian average")


@rule("Take the limit", asymptotics.power_series, "limit")
def large_dimension(expr: sp.Expr, variable: sp.Symbol) -> sp.Expr:
    return sp.limit(expr, variable, sp.oo)


def correlation() -> Line:
    """(1/m) Σ_μ y_μ w·x_μ/√d is a scalar product of w with Xy = Σ_μ y_μ x_μ."""
    return Line(
        r"\tfrac1m \textstyle\sum_\mu y_\mu f_w(x_\mu)", norm_w * norm_Xy * sp.cos(angle) / (m * sp.sqrt(d))
    )


@cache
def best_correlation() -> Step:
    return correlation().then(maximise, angle, equation=8, name=r"\max_w")


@cache
def component_variance() -> Step:
    """The variance of one component of Xy."""
    component = sp.Sum(indexed(X, mu) * indexed(y, mu), (mu, 1, m))
    square = GaussianAverage(component**2, indexed(X, mu), [(mu, 1, m)])
    return Line(r"\mathbb{E}\,(Xy)_i^2", square).then(rules.second_moment)


def complexity() -> Line:
    """Eq. (8), with Xy written as its standard deviation times d unit Gaussians."""
    variance = component_variance().expr.xreplace({indexed(y, mu) ** 2: 1}).doit()
    length = GaussianAverage(sp.sqrt(sp.Sum(indexed(g, i) ** 2, (i, 1, d))), indexed(g, i), [(i, 1, d)])
    return Line(
        "R", best_correlation().expr.subs({norm_w: Gamma * sp.sqrt(d), norm_Xy: sp.sqrt(variance) * length})
    )


@cache
def exact_complexity() -> Step:
    return complexity().then(radial_average)


@cache
def limit() -> Step:
    return exact_complexity().then(rules.substitute, {m: alpha * d}).then(large_dimension, d, equation=9)
