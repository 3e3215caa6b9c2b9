import json
import math
import random
from fractions import Fraction

import mpmath
import numpy as np
import pytest
import sympy as sp
from reference_values import CONSTANTS, P_SPIN, SCALED_COMPLEXITY_AT_1E8, digits_of

from derivations.model import BINARY, Sphere
from derivations.models import continuous, large_alpha
from derivations.models.gaussian_field import q
from derivations.objects.covariance import Covariance
from derivations.symbols import q0
from numerics import InputError, NoSolution, constant, ground_state
from numerics.engine.arithmetic import Unresolved, context, multiprecision
from numerics.problems import constants, gaussian_field

PERCEPTRON = sp.Lambda(q, large_alpha.covariance().expr)


mp = context(120)


@pytest.mark.slow
@pytest.mark.parametrize("engine", ["arb", "mpmath"])
@pytest.mark.parametrize(("weights", "expected"), CONSTANTS)
def test_reference_values(weights, expected, engine):
    record = constant(weights=weights, digits=digits_of(expected), engine=engine).to_dict()
    assert (record["constant"], record["status"]) == (expected, "stable")


def test_ten_thousand_digits():
    wide = context(10020)
    expected = (wide.sqrt(2) + wide.pi / 2 + wide.asinh(1)) / wide.sqrt(wide.pi)
    found = constant(digits=10000)
    assert len(found.to_dict()["constant"]) == 10001
    assert abs(expected - found.constant) < wide.mpf("0.51e-9999")
    assert abs(wide.sqrt(0.5) - found.order_parameters["q0"]) < wide.mpf("0.51e-10000")


@pytest.mark.parametrize("digits", [60, pytest.param(120, marks=pytest.mark.slow)])
def test_binary_constant_against_the_trapezoid_rule(digits):
    """Nothing derived is used: the overlap is E tanh², and the entropy vanishes."""
    found, wide = constant("1RSB", weights="binary", digits=digits), context(digits + 10)
    overlap, conjugate, b_star = map(wide.mpf, found.order_parameters.values())
    step, beta = wide.mpf(2.5) / digits, b_star / 2
    nodes = [k * step for k in range(-int(digits**1.5), int(digits**1.5))]

    def mean(function):
        return step * wide.fsum(wide.npdf(t) * function(wide.sqrt(conjugate) * t) for t in nodes)

    slope = 2 / wide.pi / wide.sqrt(1 - overlap**2)
    thermal = beta / 2 * (1 - 2 / wide.pi * wide.asin(overlap) - slope * (1 - overlap))
    value = thermal + mean(lambda h: wide.ln(2 * wide.cosh(h))) / beta
    energy = beta * (1 - 2 / wide.pi * wide.asin(overlap))
    gaps = [mean(lambda h: wide.tanh(h) ** 2) - overlap, beta**2 * slope - conjugate, value - energy]
    assert max(map(abs, [*gaps, value - found.constant])) < wide.mpf(10) ** (2 - digits)


def test_binary_constant_is_the_limit_of_the_frozen_curve():
    limit, far = constant(weights="binary"), ground_state("1e12", weights="binary")
    assert abs(far.rademacher * 1e6 - limit.constant) < 1e-11
    assert abs(far.order_parameters["beta_star"] * 1e6 - limit.order_parameters["b_star"]) < 1e-10


def test_command(run):
    status, out, err = run("constant", "--digits", "8", "--json")
    assert (status, err) == (0, "")
    assert json.loads(out) == {
        "format": 1,
        "quantity": "constant",
        "weights": "spherical",
        "cost": "step",
        "spectrum": "iid",
        "ansatz": "full",
        "constant": "2.1813733",
        "order_parameters": {"q0": "0.70710678"},
        "status": "stable",
        "digits": 8,
    }


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("--ansatz rs", "no finite constant: sqrt(alpha) R grows like alpha^(1/6); use full"),
        ("--ansatz 1RSB", "no finite constant: sqrt(alpha) R grows like (log alpha)^(1/4); use full"),
        ("--ansatz 2rsb", "2-fold"),
        ("--ansatz 16rsb", "16-fold"),
        ("--ansatz frozen", "one of full"),
        ("--ansatz rs --weights binary", "no finite constant"),
        ("--ansatz full --weights binary", "one of frozen, 1rsb"),
        ("--weights ternary", "spherical, binary"),
        ("--digits 100001", "from 1 to 100000"),
        ("--digits 501 --weights binary", "from 1 to 500"),
        ("--engine fast", "arb, mpmath"),
    ],
)
def test_refusals(run, arguments, words):
    status, out, err = run("constant", *arguments.split())
    assert (status, out, err.count("\n")) == (2, "", 1) and words in err


@pytest.mark.parametrize("ansatz", [1, ["full"], ""])
def test_an_ansatz_that_is_no_name(ansatz):
    with pytest.raises(InputError, match="ansatz must be"):
        constant(ansatz)


@pytest.mark.parametrize("engine", ["arb", "mpmath"])
def test_asin_is_real_or_unresolved(engine):
    ops = multiprecision(engine, 30)
    with ops.active():
        assert abs(6 * ops.result(ops.asin(ops.rational(-1, 2))) + mp.pi) < 1e-28
        with pytest.raises(Unresolved):
            ops.result(ops.asin(ops.rational(3, 2)))


@pytest.mark.parametrize(("weights", "power", "steps", "expected"), P_SPIN)
def test_published_p_spin_values(weights, power, steps, expected):
    found = gaussian_field.maximum(
        sp.Lambda(q, q**power / 2), BINARY if weights == "binary" else Sphere(), steps
    )
    assert mpmath.nstr(found.value, digits_of(expected)) == expected


def test_mixed_solver_refuses():
    with pytest.raises(NoSolution):
        gaussian_field.maximum(sp.Lambda(q, q**3 / 2), Sphere(), 2)  # one step is exact
    with pytest.raises(InputError, match="finite"):
        gaussian_field.maximum(PERCEPTRON, Sphere(), 1)


@pytest.mark.slow
def test_steps_descend_to_the_continuous_solution():
    """For ξ(λq) the slope at 1 is finite, and the matching point moves to 1/(λ√2)."""
    share = sp.Rational(999, 1000)
    smooth = sp.Lambda(q, PERCEPTRON(share * q))
    least = (
        continuous.flat_then_free()
        .then(continuous.minimise_profile)
        .expr.replace(Covariance, Covariance.given_by(smooth))
    )
    limit = float(least.subs(q0, continuous.matching_point() / share).evalf(12))
    gaps = [gaussian_field.maximum(smooth, Sphere(), steps, 10).value - limit for steps in range(1, 5)]
    assert gaps == sorted(gaps, reverse=True) and 0 < gaps[-1] < 1e-4


def test_frozen_solution_is_optimal_and_a_warmer_one_is_not():
    found = constants.frozen(15, "arb")
    edge, beta = map(float, found.point.values())
    assert min(constants.parisi_slopes(constants.SCAN)) > 0
    assert abs(constants.parisi_slopes([edge])[0]) < 1e-12
    assert min(constants.parisi_slopes(constants.SCAN, at=(edge - 0.1, beta))) < -1e-4
    # On both sides of q₀ the slope is a parabola, whose curvature is the replicon times ξ″/2.
    curvature = float(found.observables["replicon"]) * edge / math.pi / (1 - edge**2) ** 1.5
    for slope in constants.parisi_slopes([edge - 1e-3, edge + 1e-3]):
        assert abs(slope / (curvature * 1e-6 / 2) - 1) < 5e-3


@pytest.mark.parametrize("overlap", [0.1, 0.9])
def test_parisi_slope_against_the_magnetisation(overlap):
    """D(q) is ½ ∫ ξ″(s) (s − E m_s²) ds from q₀ to q, with m_s the mean spin at level s."""
    edge, beta = map(float, constants.frozen(15, "arb").point.values())
    nodes = np.linspace(-12, 12, 241)
    weights = np.exp(-(nodes**2) / 2) / np.exp(-(nodes**2) / 2).sum()

    def integrand(s):
        low, high = (beta**2 * 2 / np.pi / np.sqrt(1 - level**2) for level in sorted((s, edge)))
        h = np.sqrt(low) * nodes[:, None] + np.sqrt(high - low) * nodes
        above = (np.cosh(h) * np.tanh(h) ** 2) @ weights / (np.cosh(h) @ weights)
        squared = weights @ (above if s > edge else (np.tanh(h) @ weights) ** 2)
        return s / np.pi / (1 - s**2) ** 1.5 * (s - squared)

    assert abs(mpmath.fp.quad(integrand, [edge, overlap]) - constants.parisi_slopes([overlap])[0]) < 1e-9


def test_a_failed_condition_changes_the_status(rederive):
    rederive.setattr(constants, "parisi_slopes", lambda overlaps: [1.0, -1.0])
    rederive.setattr(continuous, "optimality", lambda: {"concave": False})
    assert {constant(weights=weights).status for weights in ("spherical", "binary")} == {"undetermined"}


def test_rs_law():
    found = ground_state("1e99", "rs", digits=70).rademacher
    assert abs(mp.mpf(found) * 10**33 / mp.cbrt(12 / mp.pi) - 1) < 1e-64


@pytest.mark.slow
@pytest.mark.parametrize("exponent", [30, pytest.param(100, marks=pytest.mark.slow)])
def test_one_step_follows_the_matched_functional(exponent):
    """The two share no average and no search, and differ by a term of order 1/√α."""
    whole = mp.mpf(ground_state(10**exponent, digits=18 if exponent < 60 else 30).rademacher) * 10 ** (
        exponent // 2
    )
    assert abs(whole - gaussian_field.cut_off(1, exponent * mp.ln(10), 30).value) < max(
        1e-28, 10 ** (-exponent / 2)
    )
    assert whole > 1.5 * constant().constant


def test_one_step_law():
    assert abs(gaussian_field.cut_off(1, Fraction(10**12)).value / (2000 / mp.sqrt(mp.pi)) - 1) < 1e-10


@pytest.mark.parametrize("steps", SCALED_COMPLEXITY_AT_1E8)
def test_more_steps_at_large_alpha(steps):
    assert abs(gaussian_field.cut_off(steps, 8 * mp.ln(10)).value - SCALED_COMPLEXITY_AT_1E8[steps]) < 3e-5


@pytest.mark.parametrize("seed", [0, *(pytest.param(k, marks=pytest.mark.slow) for k in range(1, 3))])
def test_far_points_at_any_margin(seed):
    draw = random.Random(seed)
    kappa, exponent = round(draw.uniform(-2, 3), 3), draw.randint(13, 100 if seed else 30)
    digits = exponent // 2 + 5
    broken, symmetric = (
        ground_state(10**exponent, a, kappa=kappa, digits=digits).energy for a in ("1rsb", "rs")
    )
    assert symmetric < broken
    # Almost every sample is left to chance: the gain over that is of order √α.
    assert 0 < (10**exponent * mp.ncdf(mp.mpf(str(kappa))) - broken) / mp.sqrt(10**exponent) < 3


def test_the_limits_on_alpha():
    for keywords, limit in (
        ({"alpha": "1.1e100"}, "1e100"),
        ({"alpha": "2e12", "weights": "binary"}, "1e12"),
    ):
        with pytest.raises(InputError, match=f"at most {limit};"):
            ground_state(**keywords)
