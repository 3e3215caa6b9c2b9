"""Everyday rules: substitution, linearity, Stein's lemma, differentiation."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import sympy as sp

from derivations.checks import routes
from derivations.checks.domain import Domain
from derivations.checks.equality import equal
from derivations.checks.verdict import Verdict
from derivations.errors import NotDerivable
from derivations.objects.adoption import expression
from derivations.objects.averages import Average, GaussianAverage, LabelAverage, PriorAverage, Smoothed
from derivations.objects.cases import moving_edges, singularities
from derivations.objects.nodes import (
    Binder,
    Folded,
    Minimum,
    Moreau,
    ReplicaMatrix,
    collected,
    linear_terms,
    rewrite,
)
from derivations.objects.plain import exact
from derivations.step import Line, rule


@rule("Substitute", routes.substitution, "definition", literal=True)
def substitute(expr: sp.Expr, definitions: Mapping[Any, Any]) -> sp.Expr:
    """Give generic functions a `sympy.Lambda`, and then symbols their values, all at once."""
    definitions = dict(definitions)
    values = {
        name: exact(expression(body)) for name, body in definitions.items() if not isinstance(name, type)
    }
    for name, body in definitions.items():
        if isinstance(name, type):
            _require_no_capture(expr, name, getattr(body, "free_symbols", set()))
            expr = expr.replace(name, body)
    for name, body in values.items():
        _require_no_capture(expr, name, body.free_symbols)
    if _are_plain(expr, values):
        return expr.xreplace(values)  # one pass, where `subs` rebuilds a nest of averages for each symbol
    clash = any(body.has(*(other for other in values if other != name)) for name, body in values.items())
    return expr.subs(list(values.items()), simultaneous=clash)


def _are_plain(expr: sp.Expr, names: Iterable[Any]) -> bool:
    """Whether they are symbols that stand for a value wherever they occur."""
    if not all(isinstance(name, sp.Symbol) for name in names):
        return False
    binders = (
        Binder,
        sp.Sum,
        sp.Product,
        sp.Integral,
        sp.Derivative,
        sp.Subs,
        sp.Limit,
        sp.Lambda,
        sp.Indexed,
    )
    return all(
        isinstance(node, Binder) and set(node.bound).isdisjoint(names) for node in expr.atoms(*binders)
    )


def _require_no_capture(expr: sp.Expr, name: Any, brought: set[sp.Symbol]) -> None:
    brought = brought | (set() if isinstance(name, type | sp.Symbol | sp.Indexed) else name.free_symbols)
    for node in expr.atoms(Binder, sp.Sum, sp.Product, sp.Integral) if brought else ():
        bound = set(node.bound if isinstance(node, Binder) else node.variables)
        if bound & brought and name not in bound and node.args[0].has(name):
            raise NotDerivable(
                f"substituting for {name} would capture the bound {(bound & brought).pop()}: rename it first"
            )


@rule("Put the pieces together", routes.identity, literal=True)
def insert(expr: sp.Expr, *parts: Line) -> sp.Expr:
    """Replace the start of each side calculation by its result."""
    for part in parts:
        if not expr.has(part.first.expr):
            raise NotDerivable(f"the expression does not hold the start of {part.first.name}")
    return sp.Add(*linear_terms(expr.xreplace({part.first.expr: part.expr for part in parts})))


def _scaled(before: sp.Expr, after: sp.Expr, factor: sp.Expr) -> Verdict:
    return routes.identity(factor * before, after)


@rule("Multiply", _scaled, "definition", literal=True)
def multiply(expr: sp.Expr, factor: sp.Expr) -> sp.Expr:
    """Multiply every term by `factor`."""
    return sp.Add(*(exact(expression(factor)) * term for term in linear_terms(expr)))


@rule("Use the linearity of the average", routes.identity)
def linearity(expr: sp.Expr) -> sp.Expr:
    """E[a f + b g] → a E[f] + b E[g], in every average."""

    def spread(average: Average) -> sp.Expr:
        parts = (
            term.as_independent(*average.bound, as_Add=False) for term in linear_terms(average.integrand)
        )
        return sp.Add(*(constant * average.of(rest) for constant, rest in parts))

    return expr.replace(lambda node: isinstance(node, Average), spread)


@rule("Integrate by parts (Stein's lemma)", routes.identity)
def stein(expr: sp.Expr, gaussian: sp.Symbol) -> sp.Expr:
    """E[ξ f(ξ)] → E[f′(ξ)], for a smooth f."""

    def by_parts(node: sp.Basic) -> sp.Expr | None:
        if not (isinstance(node, GaussianAverage) and node.variable == gaussian):
            return None
        power = node.integrand.as_powers_dict()[gaussian]
        if not (sp.S(power).is_Integer and power > 0):
            return None
        function = node.integrand / gaussian
        if any(
            jump.has(gaussian) for jump in function.atoms(sp.Piecewise, sp.sign, sp.Heaviside, sp.DiracDelta)
        ):
            raise NotDerivable("Stein's lemma would miss the jumps of a piecewise integrand")
        if found := singularities(function, gaussian):
            raise NotDerivable(f"Stein's lemma needs a smooth integrand, and {found[0]} is not")
        return node.of(derivative(function, gaussian))

    return rewrite(expr, by_parts, f"average of {gaussian} times a function")


@rule("Absorb the label into the Gaussians", routes.identity)
def absorb_label(expr: sp.Expr) -> sp.Expr:
    """For y = ±1 and a cost of yz alone, z → yz and ξ → yξ remove y: each label gives the same average."""

    def drop(node: sp.Basic) -> sp.Expr | None:
        if not isinstance(node, LabelAverage):
            return None
        averages = node.atoms(GaussianAverage)
        if node.ranges or any(average.ranges or average.label in node.free_symbols for average in averages):
            raise NotDerivable(
                "the label can be absorbed into single Gaussians only, each with a name of its own"
            )
        flips = {average.label: -average.label for average in node.atoms(GaussianAverage)}
        flips |= {field: -field for average in node.atoms(Smoothed) for field in average.bound}

        def flipped(part: sp.Basic) -> sp.Basic:
            if isinstance(part, GaussianAverage):
                return part.of(flipped(part.integrand))
            if isinstance(part, Smoothed) and part.args[4] == 0:
                return Smoothed(flipped(part.args[0]), part.args[1], -flipped(part.args[2]), *part.args[3:])
            if isinstance(part, Minimum):
                return Minimum(flipped(part.args[0]).xreplace({v: -v for v in part.bound}), *part.bound)
            if isinstance(part, Moreau):
                cost, variable, field, susceptibility = part.args
                return Moreau(cost.xreplace({variable: -variable}), variable, -flipped(field), susceptibility)
            return part.func(*map(flipped, part.args)) if part.args else flips.get(part, part)

        plus, minus = (node.integrand.subs(node.variable, sign) for sign in (1, -1))
        if flipped(minus) != plus and sp.expand(flipped(minus)) != sp.expand(plus):
            raise NotDerivable(
                "reversing every Gaussian does not turn the average for one label into that for the other"
            )
        return plus

    return rewrite(expr, drop, "average over the label")


def _on_labels(before: sp.Expr, after: sp.Expr, labels: Sequence[int]) -> Verdict:
    return routes.identity(before, after, labels=[(float(label), 1 / len(labels)) for label in labels])


@rule("Average over the label", _on_labels, "definition")
def sum_over_labels(expr: sp.Expr, labels: Sequence[int]) -> sp.Expr:
    """The label takes these values, equally often."""

    def summed(node: sp.Basic) -> sp.Expr | None:
        if not isinstance(node, LabelAverage):
            return None
        if node.ranges or not labels:
            raise NotDerivable("the sum needs a single label, and at least one value for it")
        return sp.Add(*(node.integrand.subs(node.variable, label) for label in labels)) / len(labels)

    return sp.Add(*linear_terms(rewrite(expr, summed, "average over the label")))


@rule("Differentiate", routes.derivative)
def differentiate(expr: sp.Expr, variable: sp.Symbol) -> sp.Expr:
    """The derivative, taken under the averages."""
    return derivative(expr, variable)


def derivative(expr: sp.Expr, variable: sp.Symbol) -> sp.Expr:
    """As `diff`, but it refuses where that would be wrong or unfinished."""
    family = any(member.base.label == variable for member in expr.atoms(sp.Indexed))
    if family or not isinstance(variable, sp.Symbol | sp.Indexed) or isinstance(variable, ReplicaMatrix):
        raise NotDerivable(f"a derivative is taken in one number, and {variable} is not one")
    for integral in expr.atoms(sp.Integral):
        if any(moving_edges(integral.function, bound, variable) for bound in integral.variables):
            raise NotDerivable(f"a jump inside {integral} moves with {variable}")
    result = expr.diff(variable)
    for left in result.atoms(sp.Derivative):
        if isinstance(left.expr, Folded):
            raise NotDerivable(f"the derivative of {left.expr} is not known")
    return result


@rule("Set to zero and solve", routes.root)
def solve_linear(expr: sp.Expr, variable: sp.Symbol) -> sp.Expr:
    """The value of `variable` at which an expression linear in it vanishes."""
    constant, linear = sp.Add(*linear_terms(expr)).as_independent(variable, as_Add=True)
    slope = sp.Add(*(term / variable for term in sp.Add.make_args(linear)))
    if slope.has(variable) and linear.is_polynomial(variable):
        constant, slope = constant + linear.subs(variable, 0), sp.expand(linear.diff(variable))
    if slope == 0 or slope.has(variable):
        raise NotDerivable(f"the expression is not linear in {variable}")
    return -constant / slope


def _is_spurious(solution: Mapping[sp.Symbol, sp.Expr], slope: sp.Expr) -> bool:
    """Complex, of the wrong sign, at a pole, or a zero of the slope with another sign on a root."""
    if any(
        value.is_real is False
        or (name.is_positive and (value == 0 or Domain(value.free_symbols).is_positive(-value)))
        for name, value in solution.items()
    ):
        return True
    left = slope.xreplace(solution)
    return left.has(sp.nan, sp.zoo) or (
        not slope.is_rational_function(*solution) and not equal(left, sp.S.Zero)
    )


def _away_from_poles(
    gradient: list[sp.Expr], variables: Sequence[sp.Symbol]
) -> list[dict[sp.Symbol, sp.Expr]]:
    """The one zero of a rational system, if it has just one. Where a pole meets a zero, `sympy.solve` lists false ones."""
    numerators, denominators = zip(*(sp.fraction(sp.together(part)) for part in gradient), strict=True)
    inverse = sp.Dummy()
    basis = sp.groebner([*numerators, 1 - inverse * sp.lcm(denominators)], inverse, *variables, field=True)
    if not all(polynomial.is_linear for polynomial in basis.polys):
        return []
    found = sp.solve([part for part in basis.exprs if not part.has(inverse)], variables, dict=True)
    return [{name: sp.factor(value) for name, value in solution.items()} for solution in found]


def stationary_point(expr: sp.Expr, *variables: sp.Symbol) -> dict[sp.Symbol, sp.Expr]:
    """The value of each variable at the only point that is stationary in them all."""
    terms = sp.Add(*linear_terms(expr)).as_independent(*variables, as_Add=True)[1]
    gradient = [terms.diff(variable) for variable in variables]
    # SymPy lists only some zeros of a periodic or piecewise function, or of one that needs Lambert's W.
    plain = all(
        isinstance(f, sp.exp | sp.log)
        for f in sp.Tuple(*gradient).atoms(sp.Function, Binder)
        if f.has(*variables)
    )
    is_rational = all(part.is_rational_function() for part in gradient)
    try:
        solutions = _away_from_poles(gradient, variables) if is_rational and len(variables) > 2 else []
        solutions = solutions or (
            sp.solve(gradient, variables, dict=True, check=False) if plain and variables else []
        )
    except NotImplementedError:
        solutions = []
    solutions = [found for found in solutions if not any(_is_spurious(found, part) for part in gradient)]
    if len(solutions) > 1 and is_rational:
        solutions = _away_from_poles(gradient, variables) or solutions
    if (
        len(solutions) != 1
        or set(solutions[0]) != set(variables)
        or sp.Tuple(*solutions[0].values()).has(sp.LambertW)
    ):
        raise NotDerivable(f"there is not exactly one stationary point in {variables}")
    return solutions[0]


@rule("Extremise", routes.stationary)
def extremise(expr: sp.Expr, *variables: sp.Symbol) -> sp.Expr:
    """The value at the only point that is stationary in the variables."""
    rest, terms = sp.Add(*linear_terms(expr)).as_independent(*variables, as_Add=True)
    value = terms.xreplace(stationary_point(expr, *variables))
    if value.has(sp.I) and not terms.has(sp.I):
        raise NotDerivable("the expression is not real at its stationary point")
    return tidied(rest + value)


def tidied(expr: sp.Expr) -> sp.Expr:
    algebraic, rest = collected(linear_terms(expr)).as_independent(sp.Function, Average, as_Add=True)
    cancelled = sp.cancel(algebraic)
    return min(sp.expand(cancelled), sp.factor(cancelled), algebraic, key=sp.count_ops) + rest


def _shortest(fraction: sp.Expr) -> sp.Expr:
    """Of its usual forms, among them its partial fractions in each symbol."""
    if not fraction.is_rational_function():
        return fraction
    parts = (sp.Add.make_args(sp.apart(fraction, symbol)) for symbol in sp.ordered(fraction.free_symbols))
    split = [sp.Add(*map(sp.factor, terms)) for terms in parts]
    best, domain = (
        min(fraction, sp.factor(fraction), sp.expand(fraction), *split, key=sp.count_ops),
        Domain(fraction.free_symbols),
    )

    def upright(factor: sp.Expr) -> sp.Expr:
        base, power = factor.as_base_exp()
        return (
            sp.Mul(*[-1] * (power % 2), (-base) ** power, evaluate=False)
            if base.is_Add and domain.is_positive(-base)
            else factor
        )

    products = (sp.Mul.make_args(term) for term in sp.Add.make_args(best))
    return sp.Add(*(sp.Mul(*map(upright, factors)) for factors in products))


@rule("Tidy up", routes.identity)
def tidy(expr: sp.Expr) -> sp.Expr:
    """Gather the algebraic terms, and shorten them and what stands under each logarithm and root."""
    inside = expr.replace(sp.log, lambda argument: sp.log(_shortest(argument)))
    inside = inside.replace(
        sp.Pow, lambda base, power: (base if power.is_Integer else _shortest(base)) ** power
    )
    algebraic, rest = collected(linear_terms(inside)).as_independent(sp.Function, Binder, as_Add=True)
    return _shortest(algebraic) + rest


def _on_values(
    before: sp.Expr, after: sp.Expr, values: Sequence[sp.Expr], masses: Sequence[sp.Expr] | None = None
) -> Verdict:
    law = zip(map(float, values), map(float, masses or [1] * len(values)), strict=True)
    return routes.identity(before, after, prior=list(law))


@rule("Sum over the values of a weight", _on_values, "definition")
def discrete_prior(
    expr: sp.Expr, values: Sequence[sp.Expr], masses: Sequence[sp.Expr] | None = None
) -> sp.Expr:
    """Each of the `values` counts once, or with its mass. Opposite values pair up into a hyperbolic cosine."""
    values = [exact(expression(value)) for value in values]
    if not values or len(set(values)) < len(values) or not all(value.is_comparable for value in values):
        raise NotDerivable(f"the values of a weight must be different real numbers; got {values}")
    masses = [exact(expression(mass)) for mass in masses or [1] * len(values)]
    if len(masses) != len(values) or not all(mass.is_comparable and mass > 0 for mass in masses):
        raise NotDerivable(f"each value needs one positive mass; got {masses}")
    law = dict(zip(values, masses, strict=True))

    def summed(node: sp.Basic) -> sp.Expr | None:
        if not isinstance(node, PriorAverage) or node.ranges:
            return None
        if not isinstance(node.integrand, sp.exp):
            return sp.Add(*(law[value] * node.integrand.subs(node.variable, value) for value in values))
        terms = []
        for value, mass in law.items():
            exponent, mirrored = (node.integrand.exp.subs(node.variable, sign * value) for sign in (1, -1))
            if value == 0 or law.get(-value) != mass:
                terms.append(mass * sp.exp(exponent))
            elif value > 0:
                terms.append(
                    2 * mass * sp.exp((exponent + mirrored) / 2) * sp.cosh((exponent - mirrored) / 2)
                )
        return sp.Add(*terms)

    return rewrite(expr, summed, "average over one weight")
