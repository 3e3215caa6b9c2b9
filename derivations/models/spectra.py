"""The function F(x, y) of eq. (79) in closed form, for the spectra that have one."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

import sympy as sp

from derivations.algebra.overlaps import samples
from derivations.checks import spectra as second_routes
from derivations.errors import NotDerivable
from derivations.objects.averages import SpectralAverage
from derivations.objects.nodes import Extremum, rewrite, the_only
from derivations.step import Line, Step, rule
from derivations.symbols import Lambda_x, Lambda_y, alpha, d, eigenvalue

__all__ = [
    "ARGUMENTS",
    "MARCHENKO_PASTUR",
    "ORTHOGONAL_COLUMNS",
    "ORTHOGONAL_ROWS",
    "definition",
    "first",
    "haar_function",
    "second",
    "solve_haar",
    "stationarity",
]

ARGUMENTS = first, second = sp.Symbol("{x}", positive=True), sp.Symbol("{y}", real=True)
zeta, t = sp.symbols("zeta t", real=True)


@dataclass(frozen=True)
class Spectrum:
    """A law of eigenvalues, by the relation between ζ and t = ⟨λ/(λ + ζ)⟩: `relation` vanishes."""

    name: str
    relation: sp.Expr


def _point_mass(name: str, position: sp.Expr, share: sp.Expr) -> Spectrum:
    """All eigenvalues that are not zero are equal."""
    return Spectrum(name, share * position / (position + zeta) - t)


# Cited: the quadratic equation of Marchenko and Pastur for the Stieltjes transform, at mean eigenvalue α.
MARCHENKO_PASTUR = Spectrum("Marchenko–Pastur", (1 - t) * (alpha - t) - zeta * t)
ORTHOGONAL_COLUMNS = _point_mass("orthogonal, α ≥ 1", alpha, sp.S.One)
ORTHOGONAL_ROWS = _point_mass("orthogonal, α ≤ 1", sp.S.One, alpha)


@cache
def definition() -> Line:
    """F(x, y), eq. (79), which defines rotationally invariant data.

    Cited through the paper, from Kabashima, J. Phys. Conf. Ser. 95 (2008): the large-d limit of a Haar integral.
    """
    aspect = samples() / d
    integrand = (
        -SpectralAverage(sp.log(Lambda_x * Lambda_y + eigenvalue), eigenvalue)
        - (aspect - 1) * sp.log(Lambda_y)
        + Lambda_x * first
        + aspect * Lambda_y * second
        - sp.log(first)
        - aspect * sp.log(second)
        - (1 + aspect)
    ) / 2
    return Line("F(x, y)", Extremum(integrand, Lambda_x, Lambda_y), 79, origin="cited")


def stationarity(integrand: sp.Expr) -> dict[sp.Symbol, sp.Expr]:
    """Λ_x and Λ_y at the extremum, in terms of t."""
    average = the_only(integrand, SpectralAverage)
    equations = []
    for multiplier in (Lambda_x, Lambda_y):
        # Λ∂/∂Λ of the logarithm is ζ/(λ + ζ), whose average is 1 − t.
        share = sp.cancel(1 - multiplier * average.integrand.diff(multiplier))
        if share != eigenvalue / (Lambda_x * Lambda_y + eigenvalue):
            raise NotDerivable("the spectrum does not enter through log(Λ_xΛ_y + λ)")
        equations.append(
            integrand.diff(multiplier).xreplace({average.diff(multiplier): (1 - t) / multiplier})
        )
    return sp.solve(equations, [Lambda_x, Lambda_y], dict=True)[0]


def product_at(integrand: sp.Expr, spectrum: Spectrum) -> sp.Expr:
    """The product xy as a function of t."""
    (position,) = sp.solve(spectrum.relation, zeta)
    return sp.factor(first * second * (Lambda_x * Lambda_y).subs(stationarity(integrand)) / position)


@rule("Solve for the multipliers and integrate along the extremum", second_routes.haar_extremum)
def solve_haar(expr: sp.Expr, spectrum: Spectrum) -> sp.Expr:
    """At the extremum x ∂F/∂x is the explicit derivative alone. Integrate it from xy = 0, where F = 0."""

    def closed(node: sp.Basic) -> sp.Expr | None:
        if not isinstance(node, Extremum):
            return None
        integrand, product = node.args[0], sp.Dummy(positive=True)
        slope = sp.cancel((first * integrand.diff(first)).subs(stationarity(integrand)))
        curve = product_at(integrand, spectrum)
        primitive = sp.integrate(sp.apart(sp.cancel(slope * curve.diff(t) / curve), t), t)
        # Each logarithm is divided by its value at t = 0.
        primitive = primitive.replace(sp.log, lambda argument: sp.log(argument / argument.subs(t, 0)))
        (branch,) = (root for root in sp.solve(curve - product, t) if root.subs(product, 0) == 0)
        value = (primitive - primitive.subs(t, 0)).subs(t, branch).subs(product, first * second)
        return sp.factor_terms(
            value.replace(sp.log, lambda argument: sp.log(sp.together(sp.expand(argument))))
        )

    return rewrite(expr, closed, "extremum")


@cache
def haar_function(spectrum: Spectrum) -> Step:
    """F on the branch that starts at xy = 0."""
    return definition().then(solve_haar, spectrum)
