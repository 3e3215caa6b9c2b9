"""Gaussian integrals that need no quadrature, or a cheaper one."""

from __future__ import annotations

from contextlib import suppress

import sympy as sp
from sympy.core.function import AppliedUndef

from derivations import rules
from derivations.checks import branches
from derivations.checks.domain import Domain
from derivations.checks.parts import Pair
from derivations.errors import NotDerivable
from derivations.objects.averages import GaussianAverage
from derivations.objects.measures import Lebesgue
from derivations.objects.nodes import linear_terms
from derivations.objects.tails import density
from derivations.reading import sizes
from derivations.reading.scope import free_in


def as_averages(expr: sp.Basic) -> sp.Basic:
    """An integral against a Gaussian weight becomes an average, which takes a tenth of the nodes."""

    def averaged(node: sp.Integral) -> sp.Expr:
        *inner, (variable, *ends) = node.limits
        body = averaged(sp.Integral(node.function, *inner)) if inner else node.function
        powers = [factor for factor in sp.Mul.make_args(body) if isinstance(factor, sp.exp)]
        terms = [term for power in powers for term in linear_terms(power.exp)]
        weight = sp.Add(
            *(term for term in terms if 0 < branches.degree(term, variable) <= 2 and not term.has(sp.I))
        )
        stiffness = -weight.diff(variable, 2)
        if (
            ends != [-sp.oo, sp.oo]
            or stiffness.has(sp.Indexed)
            or not Domain(free_in(stiffness)).is_positive(stiffness)
        ):
            return sp.Integral(body, node.limits[-1])
        centre = sp.cancel(weight.diff(variable).subs(variable, 0) / stiffness)
        rest = body / sp.Mul(*powers) * sp.exp(sp.Add(*terms) - weight)
        height = sp.exp(weight.subs(variable, centre)) * sp.sqrt(2 * sp.pi / stiffness)
        return height * GaussianAverage(rest.subs(variable, centre + variable / sp.sqrt(stiffness)), variable)

    return sp.S(expr).replace(lambda node: isinstance(node, sp.Integral), averaged)


def _multivariate(node: sp.Integral) -> sp.Expr | None:
    """That of the exponential of a real quadratic form, all at once: one variable at a time, the fractions swell."""
    constant, weight = node.function.as_independent(*node.variables, as_Add=False)
    if not all(isinstance(f, sp.exp) for f in sp.Mul.make_args(weight)) or any(
        ends != [-sp.oo, sp.oo] for _, *ends in node.limits
    ):
        return None
    exponent, origin = (
        sp.Add(*(factor.exp for factor in sp.Mul.make_args(weight))),
        dict.fromkeys(node.variables, sp.S.Zero),
    )
    stiffness = -sp.hessian(exponent, node.variables)
    if stiffness.has(sp.I, *node.variables) or (determinant := stiffness.det("berkowitz")) == 0:
        return None
    source = sp.Matrix([exponent.diff(variable).xreplace(origin) for variable in node.variables])
    height = exponent.xreplace(origin) + (
        (source.T * stiffness.adjugate("berkowitz") * source)[0] / (2 * determinant) if any(source) else 0
    )
    return constant * sp.exp(height) * sp.sqrt((2 * sp.pi) ** len(origin) / determinant)


def gaussians_done(expr: sp.Basic) -> sp.Basic:
    """With each Gaussian integral over the whole line in closed form."""

    def closed(node: sp.Expr) -> sp.Expr:
        if isinstance(node, sp.Integral) and len(node.limits) > 1:
            if (found := _multivariate(node)) is not None:
                return found
            return (
                closed(sp.Integral(inner, node.limits[-1]))
                if not (inner := closed(sp.Integral(node.function, *node.limits[:-1]))).has(sp.Integral)
                else node
            )
        variable = node.variable if isinstance(node, GaussianAverage) else node.variables[0]
        if node.has(*branches.SWITCHES) or (
            isinstance(node, sp.Integral) and node.limits[0][1:] != (-sp.oo, sp.oo)
        ):
            return node
        average = (
            node
            if isinstance(node, GaussianAverage)
            else GaussianAverage(
                sp.Add(*(term / density(variable) for term in linear_terms(node.function))), variable
            )
        )
        with suppress(NotDerivable):
            return rules.integrate_gaussian.function(average, variable) if average.has(variable) else average
        return node

    return expr.replace(lambda node: isinstance(node, GaussianAverage | sp.Integral), closed)


def shortcuts(pair: Pair) -> list[sp.Basic]:
    """Quadrature comes first, as the more direct, unless it is nested deeply or oscillates."""
    both = sp.Tuple(*pair)
    if not both.has(GaussianAverage, sp.Integral, Lebesgue):
        return [sp.S]
    is_hard = not both.has(AppliedUndef) and (both.has(Lebesgue, sp.I) or sizes.nodes(both) > 2000)
    is_hard = is_hard or any(
        average.ranges and isinstance(average.integrand, sp.exp) for average in both.atoms(GaussianAverage)
    )
    return [gaussians_done, as_averages] if is_hard else [as_averages, gaussians_done]
