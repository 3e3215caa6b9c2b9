"""Every functional hangs on marked lines by steps that pass their checks, and every check fails on a planted error."""

import re
from dataclasses import replace

import pytest
import sympy as sp
from planting import corruptions

from derivations import GaussianAverage, Line, formulate, ground_state_functional, rules
from derivations.checks.verdict import Verdict, all_of
from derivations.learning import hebb, linear
from derivations.losses import STEP, Activation, Cost, definition
from derivations.model import BINARY, RS, Ansatz, Discrete, Model, Rotational, Sphere
from derivations.models import (
    committee,
    continuous,
    fixed_spectrum,
    frozen_field,
    gaussian_field,
    growth,
    large_margin,
    rotational,
    spectra,
    teacher,
)
from derivations.replica import (
    action,
    capacity,
    finite_temperature,
    free_energy,
    ground_stability,
    optimality,
    stability,
)
from derivations.replica.zero_temperature import at_least_cost
from derivations.step import Step
from derivations.symbols import h, kappa, q0, q0_hat, q1, q1_hat, x, xi0, z

TALL, WIDE = {"alpha": 3, "chi": 1}, {"alpha": 0.5, "chi": 3}
TERNARY = Discrete((-1, 0, 1))
RAMP, BUMP = Model(loss=Cost(sp.Min(1, sp.Max(0, 1 - z)))), Model(loss=Cost(sp.Max(0, 1 - z**2)))
LOGISTIC, THRESHOLD = Model(loss=Cost(sp.log(1 + sp.exp(1 - z)))), Model(loss=Activation(sp.sign(3 * z - 1)))


def solved():
    """A functional of each kind that a solver takes."""
    for prior in (Sphere(), BINARY):
        for quantity in ("energy", "free_energy", "capacity"):
            yield formulate(Model(prior), "rs", quantity)
            yield formulate(Model(prior, data=Rotational()), "rs", quantity).at(TALL)
        yield from (formulate(Model(prior), "1rsb", quantity) for quantity in ("energy", "free_energy"))
        yield formulate(Model(prior), "rs", "entropy")
        yield from (stability.replicon(prior, STEP, *kind, False) for kind in ((0, 0), (1, 0), (1, 1)))
    yield stability.replicon(Sphere(), STEP, 0, 0, True)
    yield from (formulate(Model(data=data), "1rsb", "capacity") for data in (Model().data, Rotational()))
    yield formulate(Model(data=Rotational()), "1rsb").at(WIDE)
    yield from (capacity.contacts(STEP, Ansatz(steps)) for steps in (0, 1))
    yield from (optimality.trial_step(BINARY, STEP, above)[0] for above in (True, False))
    yield from finite_temperature.halves(TERNARY, STEP, False)
    yield from (formulate(RAMP).at(at) for at in (TALL, WIDE))
    yield from (
        formulate(model, "rs", quantity).at(TALL)
        for model in (BUMP, LOGISTIC)
        for quantity in ("energy", "free_energy")
    )
    yield from (formulate(BUMP, "rs", "capacity"), formulate(THRESHOLD), at_least_cost(Cost(1 + z**2)))
    yield from (
        ground_stability.replicon(Model(loss=Cost(sp.Max(0, kappa - z))).loss, RS),
        fixed_spectrum.replicon(BUMP.loss).at(TALL),
    )
    yield from (large_margin.capacity_below_one(), large_margin.edge_energy(), large_margin.edge_threshold())
    yield from large_margin.orthogonal_rows()
    yield from (
        continuous.constant_functional(),
        frozen_field.constant_functional(),
        growth.cut_off_functional(1),
    )


def ends():
    yield from (functional.derivation for functional in solved())
    students = (
        teacher.large_alpha_functional(),
        teacher.transition_functional(),
        teacher.spinodal_functional(),
    )
    for functional in (
        *map(ground_state_functional, ("rs", "1rsb")),
        teacher.functional("spherical"),
        *students,
    ):
        yield from functional.derivatives
    yield from map(teacher.asymptote, ("gibbs", "bayes"))
    yield committee.wide_committee().potential
    yield from (step for hidden in (1, 2, 3) for step in committee.committee(hidden).derivatives.values())
    yield from (frozen_field.replicon(), frozen_field.slope_above(), frozen_field.slope_below())
    yield from (
        derive(k)
        for derive in (gaussian_field.spherical_maximum, gaussian_field.ising_maximum)
        for k in (0, 1)
    )
    yield from map(
        spectra.haar_function, (spectra.MARCHENKO_PASTUR, spectra.ORTHOGONAL_COLUMNS, spectra.ORTHOGONAL_ROWS)
    )
    yield from map(rotational.reduction, (0, 1))
    yield from (
        action.field_correlation().then(rules.second_moment),
        definition(Cost(sp.Min(abs(z - 1), z**2, 2))),
    )


ENDS = list(ends())
# The chapters also show these, which no solver needs.
SHOWN = [
    linear.best_correlation(),
    linear.limit(),
    hebb.crosstalk_variance(),
    hebb.bound().then(hebb.first_correction),
]
SHOWN += [growth.symmetric_prefactor(), growth.one_step_prefactor()]
LINES = [line for end in (*ENDS, *SHOWN) for line in end.ancestry if isinstance(line, Step)]
# Models share their first steps, and some derive the same line twice.
STEPS = list({(line.rule, line.before, line.after): line for line in LINES}.values())
FIRST_USES = list({step.rule: step for step in reversed(STEPS)}.values())


def label(step):
    return step.rule.__name__


def test_every_chain_starts_from_lines_that_say_what_they_are():
    starts = {line for end in ENDS for line in end.ancestry if not isinstance(line, Step)}
    assert {line.origin for line in starts} == {"definition", "cited", "postulated"}
    # A line that is edited by hand starts a chain that says nothing.
    edited = Line("e", 2 * formulate(Model()).expr).then(rules.multiply, 2)
    assert [line.origin for line in edited.ancestry if not isinstance(line, Step)] == [None]


def test_a_side_calculation_rests_on_the_line_that_it_is_a_part_of():
    weights, _ = finite_temperature.halves(TERNARY, STEP, False)
    assert not weights.derivation.steps and action.potential() in weights.derivation.ancestry


@pytest.mark.slow
@pytest.mark.parametrize("step", STEPS, ids=label)
def test_step_holds(step):
    assert step.after == step.rule(step.before, *step.arguments)
    assert step.after != step.before
    assert step.check(), step.check()


@pytest.mark.slow
@pytest.mark.parametrize(
    "step",
    [step if step in FIRST_USES else pytest.param(step, marks=pytest.mark.slow) for step in STEPS],
    ids=label,
)
def test_planted_error_is_caught(step):
    planted = corruptions(step.after)
    if step.rule is rules.take_limit and step.after.has(sp.exp(xi0**2 / 2)):
        # Raising the power in exp(ξ²/2) makes the average diverge, which leaves no value to compare. Lower it.
        planted["exponent"] = step.after.xreplace({xi0**2: xi0})
    if step.rule in (optimality.gather_averages, rules.solve_linear) and step.after.has(
        sp.log(2 * sp.cosh(h)) ** 2
    ):
        # The mean of any power of that logarithm depends on q̂₁ alone, so changing it leaves this slope in q̂₀ right.
        planted["exponent"] = step.after.xreplace({1 / sp.sqrt(q0_hat): 1 / q0_hat})
    assert len(planted) >= 2
    for kind, wrong in planted.items():
        verdict = replace(step, expr=wrong).check()
        if (
            kind == "exponent"
            and verdict.outcome == "undecided"
            and re.search("diverges|does not settle", verdict.method)
        ):
            # The raised power has left the integral no value to compare. Lower it.
            verdict = replace(step, expr=corruptions(step.after, shift=-1)[kind]).check()
        assert verdict.outcome == "false", (kind, wrong, verdict)


def test_the_papers_equations_are_all_reached():
    assert {step.equation for step in LINES} >= {
        41,
        42,
        44,
        45,
        46,
        *range(48, 54),
        *range(56, 66),
        *range(67, 75),
    }


def test_undecided_is_not_a_pass():
    unknown = sp.Function("f")
    verdict = Line("F", GaussianAverage(xi0 * unknown(xi0), xi0)).then(rules.stein, xi0).check()
    assert verdict.outcome == "undecided" and not verdict
    assert not all_of([Verdict("true", ""), verdict])
    assert not all_of([])


@pytest.mark.parametrize("derive", [free_energy.free_energy, free_energy.spherical_free_energy])
@pytest.mark.parametrize("merge", [{q1: q0, q1_hat: q0_hat}, {x: 1}], ids=["equal overlaps", "blocks of one"])
def test_one_step_reduces_to_rs(derive, merge):
    from derivations.checks.routes import identity

    merged = derive(1).expr.subs(merge)
    if derive is free_energy.free_energy and x in merge:
        # With blocks of one, q1 and its conjugate no longer appear in the matrices.
        merged = merged.subs(q1_hat, q0_hat + sp.Rational(1, 10))
    assert identity(merged, derive(0).expr)
