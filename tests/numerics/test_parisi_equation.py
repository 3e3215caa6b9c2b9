"""Full RSB from Parisi's equation: against the steps, published values, and its own conditions."""

import json
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction

import mpmath
import numpy as np
import pytest
import reference_values as reference
import sympy as sp
from solving import setup

from derivations import Line
from derivations.replica import continuum as derived
from derivations.symbols import h
from numerics import (
    InputError,
    NoSolution,
    capacity,
    constant,
    curve,
    field_maximum,
    ground_state,
    injectivity,
    stabilities,
)
from numerics.engine.parisi import levels, readout
from numerics.engine.parisi.flow import Flow
from numerics.engine.parisi.optimum import Objective, point_at
from numerics.engine.parisi.profile import Piece, Profile
from numerics.engine.parisi.terms import field_term, volume_term
from numerics.engine.recursion import extrapolation
from numerics.engine.refine import Solution
from numerics.problems import continuum, many_steps
from numerics.problems.stabilities import laws
from numerics.problems.task import Task

slow = pytest.mark.slow


def objective(alpha, kappa):
    return Objective(replace(continuum.perceptron("energy"), mean=-kappa), -alpha)


def staircase(state):
    """Its last step is the constant end."""
    chi, (*qs, last_q), (*ys, last_y) = (
        np.array(state.order_parameters[name], float) for name in ("chi", "q", "y")
    )
    edges = np.log(1 - np.array([last_q, *qs[::-1]]))
    pieces = [Piece(np.linspace(*edges[k : k + 2], 5), 0, np.array([y])) for k, y in enumerate(ys[::-1])]
    return Profile(float(chi), last_y, tuple(pieces))


@pytest.mark.slow
def test_every_step_is_checked():
    drifts = [derived.drift(Line("g", g)) for g in (derived.slope, derived.curvature, h * derived.slope)]
    earlier = set(derived.volume().first.whole.steps)
    for line in (
        derived.forward(),
        derived.marginality(),
        derived.stiffness(),
        derived.contacts(),
        derived.drift(derived.balance()),
        *drifts,
    ):
        assert all(step.check() for step in set(line.steps) - earlier)
    y, slope, curvature = derived.height, derived.slope, derived.curvature
    assert [line.expr for line in drifts] == [0, -y * curvature**2, y * slope**2 + curvature]


@pytest.mark.slow
@pytest.mark.parametrize("alpha, kappa", [(4, 0), (14, -1), (3, 1)])
def test_on_a_staircase_it_is_the_recursion(alpha, kappa):
    state = ground_state(alpha, "3rsb", kappa=kappa, digits=14)
    point = point_at(objective(alpha, kappa), staircase(state), levels.LEVELS[3].grid)
    assert point.value == pytest.approx(float(state.energy), rel=1e-12)
    assert point.gain < 1e-12


@pytest.mark.parametrize("term", [field_term, volume_term])
def test_its_derivatives_are_those_of_its_value(term):
    profile = levels.from_one_step(0.2, 4, 0.25)
    start = np.r_[profile.chi, profile.coefficients]
    direction = start * np.linspace(1, -0.5, len(start))

    def at(size):
        chi, *heights = start + size * direction
        return term(Flow(objective(4, 0.5).equation, profile.having(chi, heights), levels.LEVELS[3].grid))

    here, above, below, own = at(0), at(1e-4), at(-1e-4), slice(len(start))
    assert here.gradient[own] @ direction == pytest.approx((above.value - below.value) / 2e-4, rel=1e-7)
    assert here.hessian[:, own] @ direction == pytest.approx(
        (above.gradient - below.gradient) / 2e-4, rel=1e-5
    )


def test_twelve_digits_with_the_order_parameters():
    rough, fine = (ground_state(4, "full", digits=digits) for digits in (6, 12))
    assert abs(fine.energy - 0.31055700558) < 1e-11 and fine.error_estimate < 1e-12 / 3
    assert rough.status == fine.status == "stable"
    shown, better = (state.to_dict()["order_parameters"] for state in (rough, fine))
    heights = dict(zip(better["q"][1:], better["y"][1:], strict=True))
    pairs = [(shown[name], better[name]) for name in ("chi", "q0")] + [(shown["y"][0], better["y"][0])]
    pairs += [(y, heights[q]) for q, y in zip(shown["q"][1:], shown["y"][1:], strict=True)]
    assert len(pairs) > 12 and shown["q"][0] == shown["q0"]
    for one, other in ((Decimal(a), Decimal(b)) for a, b in pairs):
        assert len(one.as_tuple().digits) >= 4
        assert abs(one - other) <= Decimal(1).scaleb(max(one.as_tuple().exponent, other.as_tuple().exponent))
    # From a separate ladder of up to twenty steps.
    assert (round(float(shown["chi"]), 3), round(float(shown["q0"]), 4)) == (0.090, 0.7375)


def test_a_profile_that_is_no_optimum_is_not_marginal():
    seed = levels.from_one_step(0.16, 4.5, 0.22)
    assert not readout.is_marginal(point_at(objective(4, 0), seed, levels.LEVELS[2].grid))


@slow
@pytest.mark.parametrize("alpha, kappa", [(10, 0), (2, "1/2"), (14, -1), (100, 3)])
def test_the_steps_agree_within_their_own_error(alpha, kappa):
    tops = many_steps.ladder(Task(setup(kappa=kappa), "energy", "full", 6), Fraction(alpha))
    values = ((top.problem.ansatz.steps, float(top.value)) for top in tops)
    limit, error = extrapolation.settled(values, 6, lambda _: {})
    assert abs(ground_state(alpha, "full", kappa=kappa, digits=10).energy - limit) < error + 1e-8


@slow
def test_the_sherrington_kirkpatrick_ground_state():
    q = sp.Symbol("q")
    assert (
        abs(field_maximum(sp.Lambda(q, q**2 / 2), "full", weights="binary") - float(reference.SK_FULL))
        < 1e-12
    )
    with pytest.raises(InputError, match="from 1 to 12"):
        field_maximum(sp.Lambda(q, q**2 / 2), "full", weights="binary", digits=15)
    with pytest.raises(InputError, match="Sherrington"):
        field_maximum(sp.Lambda(q, q**2 / 2 + q**3), "full", weights="binary")


@slow
@pytest.mark.parametrize(
    "alpha, kappa", [("2.002", 0), ("0.1001021", 3), ("4.7013", "-0.5"), ("1e8", 0), ("1e8", -2)]
)
def test_the_ends_of_the_range(alpha, kappa):
    full, one = (ground_state(alpha, ansatz, kappa=kappa, digits=6) for ansatz in ("full", "1rsb"))
    assert full.status == "stable" and one.energy <= full.energy
    if (alpha, kappa) == ("1e8", 0):  # the constant has a closed form, and the tables give the next term
        assert full.rademacher * 1e4 == pytest.approx(float(constant().constant) - 0.848e-4, abs=1e-5)


@pytest.mark.slow
def test_a_flat_part():
    state = ground_state(100, "full", kappa=3)
    q, y = (np.array(state.order_parameters[name], float) for name in "qy")
    level = np.flatnonzero(y == y[0])
    assert state.status == "stable" and len(level) > 5 and q[level[-1] + 1] == pytest.approx(0.7145, abs=1e-3)


@slow
def test_the_capacity_at_the_faintest_margin():
    """Nearer to 0, the 1RSB capacity stands in for it, to within a share of 1e-5."""
    full, two, one = (capacity(a, kappa="-0.05", digits=10).capacity for a in ("full", "2rsb", "1rsb"))
    assert one * (1 - 3e-6) < full < two < one
    assert ground_state("2.03", "full", kappa="-0.01").energy == 0


def test_the_sliver_gives_the_bound_that_there_is():
    for alpha, asked, ansatz in (
        ("2.001", "full", "1rsb"),
        ("2.0001", "3rsb", "rs"),
        ("2.0001", "1rsb", "rs"),
    ):
        with pytest.raises(InputError, match=f"at least (\\S+), which ansatz {ansatz} gives") as refusal:
            ground_state(alpha, asked)
        bound = float(str(refusal.value).split("at least ")[-1].split(",")[0])
        assert 0 <= 1 - bound / ground_state(alpha, ansatz).energy < 1e-5


@slow
def test_steps_near_the_capacity():
    three, five, full = (ground_state("2.002", a, digits=8).energy for a in ("3rsb", "5rsb", "full"))
    assert three < five < full
    with pytest.raises(NoSolution, match="gain less than the search can see; use full"):
        ground_state("0.1001021", "16rsb", kappa=3)


@slow
def test_a_curve_through_the_capacity_is_saved_and_resumed(tmp_path):
    options = {"ansatz": "full", "out": tmp_path / "curve.csv"}
    first = curve([1, 2, "2.01", "2.03", 3], **options)
    again = curve([4], resume=True, **options)
    assert not first.failures and [point.to_dict() for point in again[:5]] == [
        point.to_dict() for point in first
    ]


@pytest.mark.slow
@pytest.mark.parametrize(
    "alpha, ansatz, kappa",
    [
        (4, "rs", 0),
        (30, "1rsb", -1),
        pytest.param(3, "4rsb", 1, marks=slow),
        pytest.param(2, "full", "1/2", marks=slow),
        pytest.param(14, "full", -1, marks=slow),
    ],
)
def test_the_sum_rules_of_the_stabilities(alpha, ansatz, kappa):
    law, energy = (
        stabilities(alpha, ansatz, kappa=kappa),
        ground_state(alpha, ansatz, kappa=kappa, digits=6).energy,
    )
    z, density = np.array([law.z, law.density], float)
    # At a negative margin, full RSB has a density that diverges just above it.
    assert np.trapezoid(density, z) + law.on_margin == pytest.approx(1, abs=3e-3 if law.gap == 0 else 1e-3)
    assert float(law.errors) == pytest.approx(float(energy) / alpha, rel=6e-4)
    assert np.trapezoid(density * (z < law.kappa), z) == pytest.approx(float(law.errors), rel=0.01)
    assert not density[(float(law.kappa) - float(law.gap) + 1e-3 < z) & (z < law.kappa)].any()


@pytest.mark.slow
def test_a_staircase_with_few_known_digits_gives_two_laws():
    point = {
        "chi": mpmath.mpf("0.1249"),
        "q": [*map(mpmath.mpf, ("0.76", "0.94"))],
        "y": [*map(mpmath.mpf, ("3.1", "7.3"))],
    }

    def laws_with(digits):
        known = {"chi": digits, "q": [digits] * 2, "y": [digits] * 2}
        return laws(Solution(1, point=point, known=known), Fraction(4), Fraction(0))

    (rough, fine), (sure, same) = laws_with(2), laws_with(8)
    assert abs(rough.gap - fine.gap) > 1e-3 and sure.gap == pytest.approx(same.gap, rel=1e-8)
    with pytest.raises(NoSolution, match="order parameters did not settle"):
        laws_with(1)


@pytest.mark.slow
def test_at_rs_the_stabilities_are_gaussian(run):
    code, out, _ = run("stabilities", "--alpha", 3, "--kappa", "0.5", "--ansatz", "rs", "--json")
    law = json.loads(out)
    z, density = np.array([law["z"], law["density"]], float)
    outside = (z > 0.5) | (z < 0.5 - float(law["gap"]))
    clear = np.abs(z - 0.5 + float(law["gap"])) > 1e-3  # the gap has three decimal places
    assert (
        code == 0 and np.abs(density - outside * np.exp(-z * z / 2) / np.sqrt(2 * np.pi))[clear].max() < 1e-4
    )
    assert "on_margin" in run("stabilities", "--alpha", 3, "--ansatz", "rs")[1]


@pytest.mark.parametrize(
    "arguments, message",
    [({"alpha": 1}, "must exceed the full capacity"), ({"alpha": 4, "ansatz": "frozen"}, "ansatz must be")],
)
def test_stabilities_are_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        stabilities(**arguments)


def test_the_injectivity_threshold():
    threshold = injectivity("1rsb", digits=12).alpha
    assert abs(ground_state(threshold, "1rsb").energy - 1) < 3e-12
    with pytest.raises(InputError, match="from 1 to 10"):
        injectivity(digits=11)
