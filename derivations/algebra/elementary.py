"""Rules for formulas with no average left: limits, minima and integrals that SymPy does in closed form."""

from __future__ import annotations

import sympy as sp

from derivations.checks import large_limits, routes
from derivations.errors import NotDerivable
from derivations.objects.nodes import rewrite
from derivations.objects.tails import GaussianMass, H
from derivations.step import rule

__all__ = ["integrate_rational", "minimise"]


def with_factored_bases(expr: sp.Expr) -> sp.Expr:
    """Factor what stands under each root, so that its positive factors come out."""
    return expr.replace(sp.Pow, lambda base, power: (base if power.is_Integer else sp.factor(base)) ** power)


@rule("Add a term", lambda before, after, term: routes.identity(before + term, after), "definition")
def add(expr: sp.Expr, term: sp.Expr) -> sp.Expr:
    """To both sides."""
    return expr + term


@rule("Multiply out", routes.identity)
def multiply_out(expr: sp.Expr) -> sp.Expr:
    """Open every bracket."""
    return sp.expand(expr)


@rule("Gather the roots", routes.identity)
def gather_roots(expr: sp.Expr, variable: sp.Symbol) -> sp.Expr:
    """Write a positive expression whose square is rational as its value at zero, times the roots of two polynomials."""
    parts = sp.fraction(sp.cancel(expr**2))
    over, under = (sp.sqrt(sp.expand(part / part.subs(variable, 0))) for part in parts)
    return expr.subs(variable, 0) * over / under


@rule("Take the limit, in which the leading terms cancel", large_limits.huge, "limit")
def slow_limit(expr: sp.Expr, large: sp.Symbol) -> sp.Expr:
    """The limit large → ∞, by SymPy's series."""
    small = sp.Dummy(positive=True)
    opened = expr.rewrite(sp.erfc).rewrite(sp.erf) if expr.has(H, GaussianMass) else expr
    limit = sp.limit(opened.subs(large, 1 / small), small, 0)
    if limit.has(sp.oo, -sp.oo, sp.zoo, sp.nan, sp.Limit):
        raise NotDerivable(f"the expression has no finite limit in {large}")
    return sp.expand(limit)


def positive_stationary_point(expr: sp.Expr, *variables: sp.Symbol) -> dict[sp.Symbol, sp.Expr]:
    """The variables must be declared positive."""
    solutions = sp.solve([expr.diff(variable) for variable in variables], variables, dict=True)
    solutions = [found for found in solutions if all(found.get(v, sp.S.Zero).is_positive for v in variables)]
    if len(solutions) != 1:
        raise NotDerivable(f"there is not exactly one positive stationary point in {variables}")
    return solutions[0]


@rule("Minimise", routes.stationary)
def minimise(expr: sp.Expr, *variables: sp.Symbol) -> sp.Expr:
    """The value at the only positive stationary point."""
    return sp.simplify(expr.xreplace(positive_stationary_point(expr, *variables)))


@rule("Integrate from zero", large_limits.antiderivative, "definition")
def integrate_from_zero(expr: sp.Expr, variable: sp.Symbol) -> sp.Expr:
    """The antiderivative that vanishes at zero."""
    primitive = sp.integrate(expr, variable)
    return primitive - primitive.subs(variable, 0)


@rule("Change the variable of integration", routes.identity)
def change_variable(expr: sp.Expr, old: sp.Expr, new: sp.Symbol) -> sp.Expr:
    """Put `old`, a monotonic function of `new` ≥ 0, for the variable of integration."""

    def changed(node: sp.Basic) -> sp.Expr | None:
        if not isinstance(node, sp.Integral):
            return None
        ((variable, *ends),) = node.limits
        integrand = sp.factor(with_factored_bases(node.function.subs(variable, old)) * old.diff(new))
        real = sp.Dummy(nonnegative=True)
        (lower,), (upper,) = (sp.solve(old.subs(new, real) - end, real) for end in ends)
        return sp.Integral(
            *((integrand, (new, lower, upper)) if lower < upper else (-integrand, (new, upper, lower)))
        )

    return rewrite(expr, changed, "integral")


@rule("Integrate by partial fractions", routes.identity)
def integrate_rational(expr: sp.Expr) -> sp.Expr:
    """Do each integral of a rational function, and gather its logarithms into one."""

    def value(node: sp.Basic) -> sp.Expr | None:
        if not isinstance(node, sp.Integral):
            return None
        constant, function = node.function.as_independent(*node.variables, as_Add=False)
        rest, logs = sp.expand(sp.integrate(function, *node.limits)).as_independent(sp.log, as_Add=True)
        factor, logs = sp.factor_terms(logs).as_independent(sp.log, as_Add=False)
        root = sp.sqrtdenest(sp.sqrt(sp.expand(sp.radsimp(sp.exp(logs)))))
        return constant * (rest + 2 * factor * sp.log(root))

    return sp.expand(rewrite(expr, value, "integral"))
