"""The large-α limit and the Gaussian field."""

from dataclasses import replace

import pytest
import sympy as sp
from planting import corruptions

from derivations import rules
from derivations.checks import routes
from derivations.checks.equality import equal
from derivations.models import continuous, gaussian_field, growth, large_alpha
from derivations.models.gaussian_field import q
from derivations.objects.covariance import Covariance
from derivations.paper.ledger import LEDGER
from derivations.symbols import alpha, beta, chi, q1, scaled_sizes, x


@pytest.mark.slow
def test_two_steps_hold():
    """From `insert` on, whose check spans each side calculation from end to end."""
    for end in (gaussian_field.spherical_maximum(2), gaussian_field.ising_nest(2)):
        start = [step.rule for step in end.steps].index(rules.insert)
        for step in end.steps[start:]:
            assert step.check(), (step, step.check())


def test_the_covariance():
    assert large_alpha.covariance().expr == 2 * sp.asin(q) / sp.pi
    # The antiderivative starts at zero, and so does the average that it stands for.
    assert large_alpha.sign_correlation().steps[0].expr.subs(q, 0) == 0
    assert large_alpha.for_perceptron(gaussian_field.potential().expr).has(large_alpha.gaussian_term().expr)


@pytest.mark.slow
def test_a_gap_below_one_leaves_no_trace_for_ising_spins():
    cold = {q1: 1 - chi / beta, x: scaled_sizes(1)[0] / beta}
    gapped = routes.unaveraged(gaussian_field.ising(1).expr.subs(cold))
    assert gaussian_field.aligned.route(gapped, gaussian_field.ising_nest(1).expr, beta)


@pytest.mark.slow
@pytest.mark.parametrize("steps", range(4))
def test_the_continuous_functional_holds_every_number_of_steps(steps):
    functional = gaussian_field.spherical_maximum(0).then(continuous.as_profile).expr
    (density,) = (integral.function for integral in functional.atoms(sp.Integral))
    assert continuous.on_steps(functional, steps)
    for wrong in corruptions(density).values():
        assert continuous.on_steps(functional.xreplace({density: wrong}), steps).outcome == "false"


def test_the_closed_forms():
    root = sp.sqrt(2)
    assert continuous.matching_point() == 1 / root
    assert sp.expand(continuous.constant().expr * sp.sqrt(sp.pi)) == root + sp.pi / 2 + sp.log(1 + root)
    assert equal(growth.symmetric_prefactor().expr, sp.sqrt(2 / sp.pi) * sp.cbrt(3 * sp.sqrt(2 * sp.pi)))
    assert growth.one_step_law() == 2 / sp.sqrt(sp.pi) * sp.root(sp.log(alpha), 4)


def test_only_the_matching_point_is_optimal():
    assert all(continuous.optimality().values())
    early, late = (continuous.optimality(sp.Rational(n, 5)) for n in (3, 4))
    assert not early["φ is concave above q₀"] and not early["G = 0 at q₀"]
    assert not late["G > 0 below q₀"] and not late["G = 0 at q₀"]


@pytest.mark.parametrize("steps", range(4))
def test_finitely_many_steps_diverge(steps):
    """At χ > 0 through ξ′(1), and without that term as χ → 0."""
    functional = gaussian_field.spherical_maximum(steps).expr
    assert functional.coeff(Covariance(1, 1)) == chi / 2
    assert large_alpha.for_perceptron(Covariance(1, 1)).is_infinite
    values = {
        symbol: sp.Rational(k + 1, 10) for k, symbol in enumerate(sp.ordered(functional.free_symbols - {chi}))
    }
    rest = large_alpha.for_perceptron(functional.subs(Covariance(1, 1), 0)).subs(values)
    assert sp.limit(rest, chi, 0) == sp.oo


@pytest.mark.slow
def test_the_matched_functional_is_the_limit_of_the_whole_one():
    matched = growth.cut_off(1).expr
    assert growth.matches_one_step(matched)
    for term in matched.args:
        assert growth.matches_one_step(matched + term / 100).outcome == "false"


@pytest.mark.slow
def test_the_erratum():
    record = LEDGER["30"]
    equation, conclusion = record.findings
    assert record.check and equation.printed
    assert conclusion.printed.outcome == "false" and conclusion.corrected
    assert replace(record, erratum="").check.outcome == "false"
