"""Nested averages as a recursion on functions of one field, and the derivatives of one level of it."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

import sympy as sp

from derivations.checks import routes
from derivations.errors import NotDerivable
from derivations.objects.averages import Cascade, GaussianAverage, Smoothed
from derivations.objects.nodes import Folded, require_unused, rewrite
from derivations.step import rule
from derivations.symbols import h, noise

__all__ = ["exponent", "level_derivative", "variance"]


@rule("Write the nested averages as a recursion", routes.identity)
def as_recursion(expr: sp.Expr, variances: Sequence[sp.Expr], exponents: Sequence[sp.Expr]) -> sp.Expr:
    """E log E(E(… S)^(y₂/y₃))^(y₁/y₂) → y₁ × a `Cascade` that ends in (log S)/y_k.

    The k averages are over ξ₀, ξ₁, …, and S must see them through h = Σ √Δ_i ξ_i alone.
    """

    variances, exponents = sp.Tuple(*variances), sp.Tuple(*exponents)

    def folded(node: sp.Basic) -> sp.Expr | None:
        if not (isinstance(node, GaussianAverage) and isinstance(node.integrand, sp.log)):
            return None
        if node.variable != noise(0) or not 0 < len(exponents) == len(variances):
            raise NotDerivable(
                f"the nest must start with {noise(0)}, and have a variance and an exponent for each level"
            )
        require_unused(node, h)
        inside = node.integrand.args[0]
        for level in range(1, len(exponents)):
            if not (isinstance(inside, GaussianAverage) and inside.variable == noise(level)):
                raise NotDerivable(f"level {level} of the nest is not an average over {noise(level)}")
            inside, power = inside.integrand.as_base_exp()
            if power != exponents[level - 1] / exponents[level]:
                raise NotDerivable(f"level {level} of the nest has the power {power}")
        last = sp.log(_through_the_field(inside, variances)) / exponents[-1]
        return exponents[0] * Cascade(last, h, sp.Tuple(*variances), sp.Tuple(*exponents[:-1]))

    return rewrite(expr, folded, "average of a logarithm")


def _through_the_field(expr: sp.Expr, variances: Sequence[sp.Expr]) -> sp.Expr:
    first, *others = (sp.sqrt(variance) * noise(level) for level, variance in enumerate(variances))
    result = expr.xreplace({noise(0): (h - sp.Add(*others)) / first.coeff(noise(0))})
    result = result.replace(lambda node: node.is_Add and node.has(h), lambda node: sp.expand_mul(node, False))
    if result.has(*map(noise, range(len(variances)))):
        raise NotDerivable("the innermost function depends on more than one field")
    return result


class Tilted(Folded):
    """Tilted(g) is ⟨g⟩ = E[g exp(yf)]/E[exp(yf)], the average that one level of a cascade induces."""


exponent, variance = sp.symbols("y Delta", positive=True)
# The inner function less the level's own value, and two directions in which it may vary.
excess, first_change, second_change = sp.symbols("g T U", real=True)
first_size, second_size = sp.symbols("s t", real=True)


def hermite(order: int) -> sp.Expr:
    """He_n(ξ), kept as a name."""
    return sp.Symbol(f"He{order}", real=True) if order else sp.S.One


@cache
def level_derivative(*variables: sp.Symbol) -> sp.Expr:
    """A derivative of F = (1/y) log E exp(y f(h + √Δ ξ)), in tilted averages.

    The variables are y, Δ, h, and s and t, which move f to f + sT + tU. The result holds g = f − F and not f.
    """
    value, mean = sp.symbols("F mean", real=True)
    inner = value + excess + first_size * first_change + second_size * second_change
    level = sp.log(Smoothed(sp.exp(exponent * inner), h, mean, sp.sqrt(variance), 0)) / exponent
    for variable in variables:
        level = level.diff(mean if variable == h else variable)

    def tilted(function: sp.Expr, *rest: sp.Expr) -> sp.Expr:
        terms = sp.Add.make_args(sp.expand(function / sp.exp(exponent * inner)))
        parts = (term.as_independent(excess, first_change, second_change, as_Add=False) for term in terms)
        moments = ((factor, monomial * hermite(rest[-1])) for factor, monomial in parts)
        # The tilt's own average is exp(yF).
        return sp.exp(exponent * value) * sp.Add(*(c * (Tilted(g) if g != 1 else 1) for c, g in moments))

    return sp.factor(sp.expand(level.replace(Smoothed, tilted)).subs({first_size: 0, second_size: 0}))
