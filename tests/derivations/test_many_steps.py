"""The k-step functionals, and the derivatives of one level of their recursion."""

import math
from dataclasses import replace

import pytest
import sympy as sp

from derivations import GaussianAverage, NotDerivable, ground_state_functional, rules, show
from derivations.algebra import cascade
from derivations.checks import extrema, integrals
from derivations.checks.routes import identity
from derivations.objects.averages import Cascade
from derivations.replica import free_energy, zero_temperature
from derivations.symbols import (
    Omega,
    block_sizes,
    chi,
    conjugate_overlap,
    h,
    noise,
    overlap,
    q0,
    scaled_sizes,
    xi0,
    xi1,
)


def without_level(expr, steps, level, sizes, fewer_sizes):
    """Let q_level meet the overlap before it, and number what is left afresh."""
    names = dict(zip(sizes[: level - 1] + sizes[level:], fewer_sizes, strict=True))
    for family in (overlap, conjugate_overlap, noise):
        merged = level if family is not noise else level + 1
        names |= {family(old): family(old - 1) for old in range(merged, steps + 1)}
    expr = expr.subs(
        {overlap(level): overlap(level - 1), conjugate_overlap(level): conjugate_overlap(level - 1)}
    )
    return expr.xreplace(names), sizes[level - 1]


def plain(expr):
    """(Sᵃ)ᵇ = Sᵃᵇ and log Sᵃ = a log S, for an average S of something positive."""
    expr = expr.replace(lambda e: e.is_Pow and e.base.is_Pow, lambda e: e.base.base ** (e.base.exp * e.exp))
    expr = expr.replace(
        lambda e: isinstance(e, sp.log) and e.args[0].is_Pow, lambda e: e.args[0].exp * sp.log(e.args[0].base)
    )
    return sp.Add(*(sp.cancel(c) * atom for atom, c in by_logarithm(expr).items()))


def by_logarithm(expr):
    from derivations.objects.averages import Average, split_off_constants
    from derivations.objects.nodes import linear_terms

    groups = {}
    for term in linear_terms(split_off_constants(expr)):
        coefficient, atom = term.as_independent(sp.log, Average, as_Add=False)
        groups[atom] = groups.get(atom, 0) + coefficient
    return groups


@pytest.mark.parametrize("derive", [free_energy.free_energy, free_energy.spherical_free_energy])
@pytest.mark.parametrize("steps, level", [(2, 1), (2, 2), (3, 2), (4, 1), (4, 3), (4, 4)])
def test_two_overlaps_that_meet_leave_one_step_fewer(derive, steps, level):
    merged, idle = without_level(derive(steps).expr, steps, level, block_sizes(steps), block_sizes(steps - 1))
    if idle in block_sizes(steps - 1):
        # Its name is about to be reused.
        fresh = sp.Dummy(positive=True)
        sizes = tuple(fresh if size == idle else size for size in block_sizes(steps))
        merged, _ = without_level(
            derive(steps).expr.subs(idle, fresh), steps, level, sizes, block_sizes(steps - 1)
        )
    assert plain(merged - derive(steps - 1).expr) == 0
    assert plain(merged - derive(steps - 1).expr.subs(q0, q0 / 2)) != 0


@pytest.mark.slow
@pytest.mark.parametrize("merge", ["equal overlaps", "equal exponents"])
def test_two_steps_reduce_to_one_at_zero_temperature(merge):
    y1, y2 = scaled_sizes(2)
    two = ground_state_functional("2rsb").expr.subs(y2, Omega * chi)
    merged = two.subs(overlap(1), q0) if merge == "equal overlaps" else two.subs(y1, Omega * chi)
    one = ground_state_functional("1rsb").expr
    assert identity(merged, one)
    assert not identity(two, one)


def test_any_number_of_steps_gives_a_recursion_of_that_depth():
    functional = ground_state_functional("7rsb")
    (node,) = functional.expr.atoms(Cascade)
    assert (len(node.args[2]), len(node.args[3]), len(functional.variables)) == (7, 6, 15)
    assert functional.expr.free_symbols == {*functional.variables, *functional.parameters}
    assert r"\cdots" in show(functional.expr).latex


@pytest.mark.slow
@pytest.mark.parametrize("back", [3, 2, 1])
def test_a_planted_error_in_the_recursion_is_caught(back):
    step = ground_state_functional("2rsb").derivation.steps[-back]
    (node,) = step.after.atoms(Cascade)
    function, field, variances, exponents = node.args
    wrongs = [Cascade(2 * function, field, variances, exponents)]
    if step.rule is rules.as_recursion:
        wrongs.append(Cascade(function, field, variances, sp.Tuple(scaled_sizes(2)[1])))
    for wrong in wrongs:
        assert replace(step, expr=step.after.xreplace({node: wrong})).check().outcome == "false"


def test_a_nest_of_another_shape_is_refused():
    y1, y2 = scaled_sizes(2)
    variances = zero_temperature.variances(2)

    def nest(inside, power):
        return GaussianAverage(sp.log(GaussianAverage(inside**power, xi1)), xi0)

    field = sp.sqrt(variances[0]) * xi0 + sp.sqrt(variances[1]) * xi1
    assert rules.as_recursion(nest(sp.cosh(field), y1 / y2), variances, (y1, y2)).has(Cascade)
    for wrong in (nest(sp.cosh(field), y2 / y1), nest(sp.cosh(field + xi1), y1 / y2)):
        with pytest.raises(NotDerivable):
            rules.as_recursion(wrong, variances, (y1, y2))


Y, DELTA, S, T = cascade.exponent, cascade.variance, cascade.first_size, cascade.second_size
AT = {Y: 0.8, DELTA: 0.5, h: 0.3, S: 0.0, T: 0.0}


def level(at):
    def inner(unit):
        field = at[h] + math.sqrt(at[DELTA]) * unit
        return math.exp(at[Y] * (math.sin(field) + at[S] * math.cos(2 * field) + at[T] * field))

    return math.log(integrals.weighted(inner, integrals.hermite(60))) / at[Y]


def difference(function, variable):
    return lambda at: extrema.slope(lambda value: function({**at, variable: value}), at[variable])


@pytest.mark.parametrize(
    "variables",
    [(Y,), (DELTA,), (S,), (h,), (h, h), (Y, Y), (DELTA, Y), (DELTA, DELTA), (S, Y), (S, DELTA), (S, T)],
    ids=str,
)
def test_the_derivatives_of_a_level_against_finite_differences(variables):
    field = AT[h] + math.sqrt(AT[DELTA]) * xi0
    meaning = {cascade.excess: sp.sin(field) - level(AT), cascade.first_change: sp.cos(2 * field)}
    meaning |= {cascade.second_change: field} | {
        cascade.hermite(n): sp.hermite_prob(n, xi0) for n in (1, 2, 4)
    }

    def tilted(monomial):
        integrand = sp.lambdify(xi0, (monomial * sp.exp(AT[Y] * cascade.excess)).xreplace(meaning))
        return sp.Float(integrals.weighted(integrand, integrals.hermite(60)))

    numerical = level
    for variable in variables:
        numerical = difference(numerical, variable)
    derived = cascade.level_derivative(*variables).replace(cascade.Tilted, tilted).subs(AT)
    assert float(derived) == pytest.approx(numerical(AT), rel=1e-7)
