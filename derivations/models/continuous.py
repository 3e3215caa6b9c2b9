"""The sphere with infinitely many steps, and the constant C of eq. (30).

The unknown is the profile φ(q) = χ + ∫_q^1 y. It is positive, falling and concave, as y is positive and rising.
"""

from __future__ import annotations

from functools import cache
from itertools import pairwise

import sympy as sp

from derivations import rules
from derivations.algebra import elementary
from derivations.checks import routes
from derivations.checks.verdict import Verdict, all_of
from derivations.errors import NotDerivable
from derivations.functional import Functional, stationary
from derivations.models import gaussian_field, large_alpha
from derivations.models.gaussian_field import q
from derivations.objects.covariance import Covariance
from derivations.objects.nodes import the_only
from derivations.step import Step, rule
from derivations.symbols import chi, overlap, q0, scaled_sizes

__all__ = [
    "as_profile",
    "best_profile",
    "constant",
    "flat_below",
    "gradient",
    "matching_point",
    "minimise_profile",
    "on_steps",
    "optimality",
]

phi, phi0, t = sp.symbols("phi phi0 t", positive=True)  # φ(q), φ(0), and a variable of integration


def _parts(expr: sp.Expr) -> tuple[sp.Expr, sp.Integral]:
    """The terms outside the integral, and the integral."""
    return expr - the_only(expr, sp.Integral), the_only(expr, sp.Integral)


def on_steps(expr: sp.Expr, steps: int) -> Verdict:
    """Does a profile with this many straight falling pieces give the functional that was derived for k steps?"""
    edges, (boundary, integral) = [sp.S.Zero, *map(overlap, range(steps)), sp.S.One], _parts(expr)
    pieces = list(zip([0, *scaled_sizes(steps)], pairwise(edges), strict=True))
    total, height = sp.S.Zero, chi
    for slope, (lower, upper) in reversed(pieces):
        total += sp.Integral(integral.function.subs(phi, height + slope * (upper - q)), (q, lower, upper))
        height += slope * (upper - lower)
    derived = gaussian_field.spherical_maximum(steps).expr
    return routes.identity(total + boundary.subs(phi0, height), derived, how="quadrature of the profile")


def _on_few_steps(before: sp.Expr, after: sp.Expr) -> Verdict:
    constant = routes.identity(before, after.xreplace({phi: chi, phi0: chi}), how="quadrature of the profile")
    return all_of(on_steps(after, steps) if steps else constant for steps in range(3))


@rule("Let the profile vary with q", _on_few_steps, "ansatz")
def as_profile(expr: sp.Expr) -> sp.Expr:
    """At RS the profile is the constant χ. Write ξ′(1) as ξ′(0) + ∫ξ″, and 1 as ∫dq, and put φ(q) for χ."""
    rest, slope = sp.expand(expr).as_independent(Covariance, as_Add=True)
    weight = slope / Covariance(1, 1)
    if weight.has(Covariance):
        raise NotDerivable("the functional is not linear in ξ′(1)")
    density = (weight * Covariance(q, 2) + rest).subs(chi, phi)
    return weight.subs(chi, phi0) * Covariance(0, 1) + sp.Integral(density, (q, 0, 1))


def _split_at_q0(before: sp.Expr, after: sp.Expr) -> Verdict:
    boundary, integral = _parts(before)
    below = sp.Integral(integral.function.subs(phi, phi0), (q, 0, q0))
    return routes.identity(boundary + below + sp.Integral(integral.function, (q, q0, 1)), after)


@rule("Hold the profile flat up to q₀", _split_at_q0, "ansatz")
def flat_below(expr: sp.Expr) -> sp.Expr:
    """The density is linear in ξ″, which may be averaged over the flat part."""
    (boundary, integral), mean = _parts(expr), (Covariance(q0, 1) - Covariance(0, 1)) / q0
    flat = sp.expand(boundary + q0 * integral.function.subs({Covariance(q, 2): mean, phi: phi0}))
    return flat + sp.Integral(integral.function, (q, q0, 1))


def _least_in_each_part(before: sp.Expr, after: sp.Expr) -> Verdict:
    (flat, free), (least, integral) = _parts(before), _parts(after)
    if free.limits != integral.limits:
        return Verdict("false", "the integral has other limits")
    return all_of(
        [routes.stationary(flat, least, phi0), routes.stationary(free.function, integral.function, phi)]
    )


@rule("Minimise over the profile", _least_in_each_part)
def minimise_profile(expr: sp.Expr) -> sp.Expr:
    """The Euler–Lagrange equation holds no derivative of φ, so it is solved point by point."""
    flat, free = _parts(expr)
    return elementary.minimise(flat, phi0) + sp.Integral(
        elementary.minimise(free.function, phi), *free.limits
    )


@cache
def flat_then_free() -> Step:
    """The functional of a profile that is flat up to q₀, for any ξ."""
    return gaussian_field.spherical_maximum(0).then(as_profile).then(flat_below)


@cache
def best_profile() -> tuple[sp.Expr, sp.Expr]:
    """For the perceptron: the best height of the flat part, and the best φ(q) beyond it."""
    flat, free = _parts(flat_then_free().expr)
    height, profile = (
        elementary.positive_stationary_point(part, name)[name]
        for part, name in ((flat, phi0), (free.function, phi))
    )
    return large_alpha.for_perceptron(height), large_alpha.for_perceptron(profile)


@cache
def matching_point() -> sp.Expr:
    """Where the two parts of that profile meet."""
    height, profile = best_profile()
    roots = sp.solve(sp.together((height / profile.subs(q, q0)) ** 2 - 1), q0)
    if len(roots) != 1:
        raise NotDerivable("the two parts of the profile do not meet at exactly one point")
    return roots[0]


@cache
def constant() -> Step:
    """C in closed form. In t⁴ = 1/q² − 1 the integrand is rational."""
    least = flat_then_free().then(minimise_profile, name="C")
    return (
        gaussian_field.with_covariance(least, large_alpha.covariance())
        .then(rules.substitute, {q0: matching_point()})
        .then(elementary.change_variable, 1 / sp.sqrt(1 + t**4), t)
        .then(elementary.integrate_rational)
    )


@cache
def constant_functional() -> Functional:
    """Nothing is left to vary."""
    return stationary(constant(), q0=matching_point())


def gradient(height: sp.Expr, at: sp.Expr) -> sp.Expr:
    """G(q) = ξ′(q) − ∫_0^q dq/φ² on the flat part. Adding δy to y adds ½ ∫ G δy to the functional."""
    flat, _ = _parts(flat_then_free().expr)
    return large_alpha.for_perceptron(2 * flat.diff(phi0).subs({phi0: height, q0: at}))


def _on_side(expr: sp.Expr, edge: sp.Expr, above: bool) -> sp.Expr:
    """In a positive p that sweeps (edge, 1) or (0, edge), and factored, so that a sign shows for all of it at once."""
    p = sp.Dummy(positive=True)
    in_tangent = sp.factor(elementary.with_factored_bases(expr.subs(q, t / sp.sqrt(1 + t**2))))
    tangent = edge / sp.sqrt(1 - edge**2) * (1 + p if above else 1 / (1 + p))
    return sp.factor(elementary.with_factored_bases(in_tangent.subs(t, tangent)))


@cache
def optimality(edge: sp.Expr | None = None) -> dict[str, bool]:
    """The conditions for the profile that is flat up to `edge` and free beyond, each decided by exact algebra.

    The functional is convex, so together they make it the minimum. False means not shown.
    """
    edge = matching_point() if edge is None else edge
    free = best_profile()[1]
    height = free.subs(q, edge)
    below = gradient(height, q)
    # The logarithmic derivative keeps the fourth roots out.
    rate = sp.cancel((free**4).diff(q) / free**4 / 4)
    rise = 2 * large_alpha.for_perceptron(_parts(flat_then_free().expr)[1].function.diff(phi)).subs(phi, free)
    return {
        "φ falls above q₀": bool(_on_side(rate, edge, True).is_negative),
        "φ is concave above q₀": bool(_on_side(rate.diff(q) + rate**2, edge, True).is_negative),
        "G > 0 below q₀": bool(_on_side(below, edge, False).is_positive),
        "G = 0 at q₀": sp.simplify(below.subs(q, edge)) == 0,
        "G is constant above q₀": _on_side(rise, edge, True) == 0,
    }
