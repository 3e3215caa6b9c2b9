"""The teacher-student steps pass their checks, and the checks fail on planted errors."""

from dataclasses import replace

import pytest
import sympy as sp
from planting import corruptions

from derivations import GaussianAverage, H, NotDerivable, rules
from derivations.checks.routes import identity
from derivations.replica import free_energy, teacher
from derivations.symbols import alpha, q0, r, xi0


def new_steps():
    ends = [
        *teacher.functional("spherical").derivatives,
        teacher.asymptote("gibbs"),
        teacher.asymptote("bayes"),
    ]
    for functional in (
        teacher.large_alpha_functional,
        teacher.transition_functional,
        teacher.spinodal_functional,
    ):
        ends += functional().derivatives
    shared = {*free_energy.free_energy(0).steps, *free_energy.spherical_free_energy(0).steps}
    return list(dict.fromkeys(step for end in ends for step in end.steps if step not in shared))


STEPS = new_steps()


def label(step):
    return step.rule.__name__


@pytest.mark.parametrize("step", STEPS, ids=label)
def test_step_holds(step):
    assert step.after != step.before
    assert step.check(), step.check()


@pytest.mark.parametrize("step", STEPS, ids=label)
def test_planted_error_is_caught(step):
    planted = corruptions(step.after)
    if step.rule is rules.take_limit:
        # Raising the power in exp(ξ²/2) makes the average diverge, which leaves no value to compare. Lower it.
        planted["exponent"] = step.after.xreplace({xi0**2: xi0})
    for kind, wrong in planted.items():
        verdict = replace(step, expr=wrong).check()
        assert verdict.outcome == "false", (kind, wrong, verdict)


def test_the_errors_are_angles():
    assert teacher.error("gibbs").expr == sp.acos(q0) / sp.pi
    assert teacher.error("bayes").expr == sp.acos(sp.sqrt(q0)) / sp.pi


@pytest.mark.parametrize(("weights", "mass"), [("spherical", 1), ("binary", 2)])
def test_the_teacher_alone_has_the_mass_of_the_prior(weights, mass):
    (slope,) = (step for step in teacher.free_entropy(weights).steps if step.rule is teacher.teacher_limit)
    assert identity(1 + slope.before.subs(r, 1), 1 + sp.log(mass))


@pytest.mark.parametrize(
    ("rule", "expr", "arguments"),
    [
        (teacher.orthants, GaussianAverage(H(xi0 + 1), xi0), ()),
        (teacher.orthants, GaussianAverage(H(xi0) ** 2 * H(2 * xi0), xi0), ()),
        (teacher.tilt, GaussianAverage(sp.cosh(xi0) * H(xi0), xi0), ()),
        (teacher.sum_labels, q0, ()),
        (teacher.leading_coefficient, alpha + 1, (alpha,)),
    ],
)
def test_a_rule_refuses_what_it_cannot_do(rule, expr, arguments):
    with pytest.raises(NotDerivable):
        rule(expr, *arguments)
