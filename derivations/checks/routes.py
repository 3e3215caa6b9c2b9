"""The routes by which a step is checked. Each takes the lines before and after it, and the rule's arguments."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import sympy as sp

from derivations.checks import branches, extrema, samples
from derivations.checks.arithmetic import Accuracy
from derivations.checks.comparison import Values, decide
from derivations.checks.equality import identical
from derivations.checks.evaluator import Evaluator, Point, evaluators, setting_for
from derivations.checks.explicit import Sizes
from derivations.checks.parts import differing_parts
from derivations.checks.survey import Survey
from derivations.checks.verdict import Verdict, all_of
from derivations.objects.averages import Cascade, CorrelatedAverage, GaussianAverage, PriorAverage
from derivations.objects.measures import Lebesgue
from derivations.objects.nodes import Extremum, linear_terms
from derivations.objects.parisi import ParisiMatrix
from derivations.objects.tails import density
from derivations.symbols import a, b, r


def identity(before: sp.Expr, after: sp.Expr, *_: Any, **choices: Any) -> Verdict:
    """The comparison that a reader's line gets, with no algebra tried first."""
    return identical(before, after, **choices)


def for_any_function(before: sp.Expr, after: sp.Expr, *_: Any, **choices: Any) -> Verdict:
    """For a rule that only moves Gaussians about. Where they are many, polynomials stand in for the functions of them."""
    old = [(before, after), *differing_parts(before, after)][-1][0]
    spans = [span for average in old.atoms(GaussianAverage) for span in average.ranges]
    many = old.has(CorrelatedAverage) or any(
        span[2].is_Symbol and span[2] != r for span in spans if span[0] not in (a, b)
    )
    if many and (simpler := samples.with_polynomials(before, after)) != [before, after]:
        how = "quadrature, with a polynomial for each function of the Gaussians,"
        if verdict := identity(*simpler, **choices | {"how": how}):
            return verdict
    return identity(before, after, **choices)


def unaveraged(expr: sp.Expr, keep: sp.Symbol | None = None) -> sp.Expr:
    """A rule that rewrites an integrand holds at each value of the Gaussians, so they can be sampled."""
    return expr.replace(
        lambda node: (
            isinstance(node, Cascade) or (isinstance(node, GaussianAverage) and node.variable != keep)
        ),
        lambda node: node.args[0],
    )


def pointwise(before: sp.Expr, after: sp.Expr) -> Verdict:
    """Search for each minimum on a grid."""
    return identity(unaveraged(before), unaveraged(after), how="brute-force minimisation")


def innermost(before: sp.Expr, after: sp.Expr) -> Verdict:
    """The average over the private Gaussian, at sample values of the others."""
    private = (
        next(
            (node.variable for node in side.atoms(GaussianAverage) if not node.variable.name[-1].isdigit()),
            None,
        )
        for side in (before, after)
    )
    return identity(*map(unaveraged, (before, after), private), how="quadrature of the inner average")


def inside_and_whole(
    compare: Callable[[sp.Expr, sp.Expr, int], Verdict], before: sp.Expr, after: sp.Expr
) -> Verdict:
    """The integrands across the domain, then the wholes at a few points. `compare` takes the most points to use."""
    inside = unaveraged(before), unaveraged(after)
    if inside == (before, after):
        return compare(before, after, 24)
    # The integrands first: a wrong line may be too rough for quadrature to convict it.
    return all_of(compare(*arguments) for arguments in ((*inside, 24), (before, after, 1)))


def substitution(before: sp.Expr, after: sp.Expr, definitions: Mapping[Any, Any]) -> Verdict:
    """Evaluate the old line with the defined symbols and functions set to their values."""
    functions = {name: body for name, body in definitions.items() if isinstance(name, type)}
    bodies = {name: sp.S(body) for name, body in definitions.items() if name not in functions}
    if not all(name.is_Symbol for name in bodies) or samples.sizes(before, after) != [{}]:
        return identity(
            before.xreplace(bodies), after, functions=functions | _others(functions, before, after)
        )
    setting = setting_for(before, after)
    defined = setting_for(before, after, functions=functions | _others(functions, before, after))
    values = {name: Evaluator(body, setting, reference=True) for name, body in bodies.items()}

    def compare(old: sp.Expr, new: sp.Expr, most: int) -> Verdict:
        left, right = Evaluator(old, defined, reference=True), Evaluator(new, setting)
        used = {name: value for name, value in values.items() if name in left.symbols}

        def sides(point: Point, accuracy: Accuracy) -> Values:
            given = {name: value(point, accuracy) for name, value in used.items()}
            return left({**point, **given}, accuracy), right(point, accuracy)

        given = {name: value.expr for name, value in used.items()}
        survey = Survey(left, right, given=given, symbols=given.values(), most=most)
        return decide(sides, survey, "the previous line evaluated with these values")

    return inside_and_whole(compare, before, after)


def _others(functions: Mapping[Any, Any], *lines: sp.Expr) -> dict[Any, Any]:
    """The stand-ins that go in after these definitions, which may mention another generic function."""
    return {name: body for name, body in samples.stand_ins(*lines).items() if name not in functions}


def ansatz(before: sp.Expr, after: sp.Expr, given: Mapping[sp.Symbol, Any]) -> Verdict:
    """Evaluate the general line on matrices and vectors filled in entry by entry."""
    matrices = {name: value for name, value in given.items() if isinstance(value, ParisiMatrix)}
    before = before.xreplace(
        {v: given[v.base.label] for v in before.atoms(sp.Indexed) if v.base.label in given}
    )

    def explicit(sizes: Sizes) -> dict[sp.Symbol, sp.Matrix]:
        return {
            name: sp.Matrix(matrix.xreplace(dict(sizes)).as_explicit())
            for name, matrix in matrices.items()
            if matrix.sizes.free_symbols <= set(sizes)
        }

    return for_any_function(before, after, explicit=explicit, how="the previous line on explicit matrices")


def gaussian_prior(before: sp.Expr, after: sp.Expr, variance: sp.Expr = sp.S.One) -> Verdict:
    """Evaluate the generic prior on the nodes of a Gaussian. One of another variance is an integral over its density."""
    if after.has(PriorAverage):
        return Verdict("false", "a generic prior is left")
    if variance == 1:
        return identity(before, after, prior=None)

    def with_density(average: PriorAverage) -> sp.Expr:
        weight, width = average.variable, sp.sqrt(variance)
        return Lebesgue(average.integrand * _densities(average, width), weight, average.ranges, -sp.oo, sp.oo)

    return identity(before.replace(lambda node: isinstance(node, PriorAverage), with_density), after)


def _densities(average: PriorAverage, width: sp.Expr) -> sp.Expr:
    one = density(average.variable / width) / width
    return sp.Product(one, *average.ranges[::-1]) if average.ranges else one


def stationary(before: sp.Expr, after: sp.Expr, *variables: sp.Symbol) -> Verdict:
    """Find the extremum numerically, over every entry of a matrix."""
    rest, terms = sp.Add(*linear_terms(before)).as_independent(*variables, as_Add=True)
    return identity(rest + Extremum(terms, *variables), after, how="a numerical extremum")


def slope_of(side: Evaluator, variable: sp.Symbol, point: Point, accuracy: Accuracy, step: float) -> Any:
    """By finite differences, whose step shrinks as the accuracy grows."""
    return extrema.slope(
        lambda at: side({**point, variable: at}, accuracy), point[variable], accuracy.step(step)
    )


def derivative(before: sp.Expr, after: sp.Expr, variable: sp.Symbol) -> Verdict:
    """Finite differences, of the integrands and of the whole."""

    def compare(old: sp.Expr, new: sp.Expr, most: int) -> Verdict:
        left, right = evaluators(old, new)
        survey = Survey(left, right, symbols=[variable], most=most)

        def sides(point: Point, accuracy: Accuracy) -> Values:
            step = 2e-4 * survey.domain.room(variable, point)
            return slope_of(left, variable, point, accuracy, step), right(point, accuracy)

        return decide(sides, survey, "finite differences", 7, absolute=True)

    if before.has(*branches.SWITCHES):  # a jump that moves is missing from the derivative of an integrand
        return compare(before, after, 24)
    return inside_and_whole(compare, before, after)


def root(before: sp.Expr, after: sp.Expr, variable: sp.Symbol) -> Verdict:
    """Put the solution back. The line there is what is left of its value at zero."""
    left, right = evaluators(before, after)

    def sides(point: Point, accuracy: Accuracy) -> Values:
        at_zero, at_root = (left({**point, variable: at}, accuracy) for at in (0.0, right(point, accuracy)))
        return at_zero - at_root, at_zero

    survey = Survey(left, right, fixed={variable: 1.0})
    return decide(sides, survey, "the solution makes the previous line vanish")


def slope_at(variable: sp.Symbol, place: float, step: float, digits: int) -> Callable[..., Verdict]:
    """The route for a derivative at one value of a variable, which is continued to real values around it."""

    def route(before: sp.Expr, after: sp.Expr) -> Verdict:
        left, right = evaluators(before, after)

        def sides(point: Point, accuracy: Accuracy) -> Values:
            return slope_of(left, variable, point, accuracy, step), right(point, accuracy)

        method = f"finite differences in real {variable} around {place:g}"
        return decide(sides, Survey(left, right, fixed={variable: place}), method, digits, absolute=True)

    return route


small_r = slope_at(r, 0.0, 1e-3, 8)
