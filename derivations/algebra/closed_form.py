"""Gaussian averages of piecewise polynomial × exp(quadratic), in closed form."""

from __future__ import annotations

import math

import sympy as sp

from derivations.checks import routes
from derivations.checks.domain import Domain
from derivations.errors import NotDerivable
from derivations.objects.averages import GaussianAverage
from derivations.objects.cases import Case, cases, sign, with_real_roots
from derivations.objects.nodes import linear_terms, rewrite
from derivations.objects.tails import GaussianMass, TruncatedMoment, density
from derivations.step import rule


def _taylor(polynomial: sp.Expr, variable: sp.Symbol, at: sp.Expr) -> list[sp.Expr]:
    """The coefficients around `at`, found without expanding brackets."""
    if not polynomial.is_polynomial(variable):
        raise NotDerivable(f"{polynomial} is not a polynomial in {variable}")
    coefficients: list[sp.Expr] = []
    while polynomial != 0:
        coefficients.append(polynomial.subs(variable, at) / sp.factorial(len(coefficients)))
        polynomial = polynomial.diff(variable)
    return coefficients


def _tidy(expr: sp.Expr) -> sp.Expr:
    """Put over one denominator and factor, leaving sums of bare roots such as κ − √q ξ unexpanded."""
    radicals = {power.base for power in expr.atoms(sp.Pow) if not power.exp.is_Integer}
    whole = [
        term for term in expr.atoms(sp.Add) if term in radicals or not any(t.has(sp.Add) for t in term.args)
    ]
    names = {term: sp.Dummy() for term in whole}
    return sp.factor(expr.xreplace(names)).xreplace({name: term for term, name in names.items()})


def _truncated_moments(coefficients: list[sp.Expr], lower: sp.Expr, upper: sp.Expr) -> sp.Expr:
    """∫ Σ c_n t^n Dt. By parts, t^n leaves (n − 1) t^(n−2) and a boundary term."""
    coefficients, boundary = [*coefficients], {lower: sp.S.Zero, upper: sp.S.Zero}
    while (power := len(coefficients) - 1) > 0:
        top = coefficients.pop()
        if power > 1:
            coefficients[power - 2] += (power - 1) * top
        for end, side in ((lower, 1), (upper, -1)):
            boundary[end] += 0 if end.is_infinite else side * top * end ** (power - 1)
    edges = (sp.factor(weight) * density(end) for end, weight in boundary.items() if weight != 0)
    return sp.Add(sp.factor(coefficients[0]) * GaussianMass(lower, upper), *edges)


def _curves_upwards(exponent: sp.Expr, variable: sp.Symbol) -> bool:
    """As on a concave piece of a cost."""
    curvature = sp.factor(with_real_roots(exponent).diff(variable, 2))
    try:
        return math.prod(map(sign, sp.Mul.make_args(curvature))) > 0
    except NotDerivable:
        return False


def _integral(term: sp.Expr, variable: sp.Symbol, case: Case) -> sp.Expr:
    """Complete the square, which leaves a shifted and narrowed Gaussian."""
    exponentials = [factor for factor in sp.Mul.make_args(term) if isinstance(factor, sp.exp)]
    whole = sp.Add(*(factor.exp for factor in exponentials))
    exponent = _taylor(whole, variable, 0)
    if len(exponent) > 3:
        raise NotDerivable(f"the exponent of {term} is not quadratic in {variable}")
    constant, linear, square = (*exponent, 0, 0, 0)[:3]
    polynomial = sp.Mul(*(factor for factor in sp.Mul.make_args(term) if factor not in exponentials))
    if not (case.lower.is_infinite or case.upper.is_infinite) and _curves_upwards(whole, variable):
        bands = (
            c * TruncatedMoment(power, sp.factor(square), _tidy(sp.S(linear)), *case[:2])
            for power, c in enumerate(_taylor(polynomial, variable, 0))
        )
        return sp.exp(_tidy(sp.S(constant))) * sp.Add(*bands)
    stiffness = sp.S(1 - 2 * square)
    if stiffness == 0 or Domain(stiffness.free_symbols).is_positive(-stiffness):
        raise NotDerivable(f"{term} grows as fast as the density of {variable} falls, or faster")
    centre, width = linear / stiffness, 1 / sp.sqrt(stiffness)
    coefficients = [c * width**power for power, c in enumerate(_taylor(polynomial, variable, centre))]
    # (end − centre)/width, written through the exponent's slope at the end, which is often simple.
    lower, upper = (
        end if end.is_infinite else (end - sp.factor(whole.diff(variable).subs(variable, end))) * width
        for end in case[:2]
    )
    height = sp.exp(_tidy(constant + linear * centre / 2))
    return height * width * _truncated_moments(coefficients, lower, upper)


def piece_of_average(case: Case, variable: sp.Symbol) -> sp.Expr:
    """The integral of one case against the density."""
    hyperbolic = (f for f in case.formula.atoms(sp.cosh, sp.sinh) if f.has(variable))
    formula = case.formula.xreplace({f: f.rewrite(sp.exp) for f in hyperbolic})
    return sp.Add(*(_integral(term, variable, case) for term in linear_terms(formula) if term != 0))


@rule("Do the Gaussian integral, piece by piece", routes.identity)
def integrate_gaussian(expr: sp.Expr, gaussian: sp.Symbol) -> sp.Expr:
    """Open the average over `gaussian`, whose integrand is piecewise polynomial × exp(quadratic)."""

    def opened(node: sp.Basic) -> sp.Expr | None:
        if not (isinstance(node, GaussianAverage) and node.variable == gaussian):
            return None
        return sp.Add(*(piece_of_average(case, gaussian) for case in cases(node.integrand, gaussian)))

    return sp.Add(*linear_terms(rewrite(expr, opened, f"average over {gaussian}")))
