import json
import math
import random
from fractions import Fraction

import numpy as np
import pytest
import reference_values as known
from scipy.optimize import minimize
from solving import setup, solution

from derivations.checks.spectra import marchenko_pastur
from numerics import InputError, capacity, ground_state
from numerics.engine.quadrature.spectrum import Eigenvalues
from numerics.problems.spectrum import states

slow = pytest.mark.slow


def independent_entries(alpha):
    """The shape of the non-zero part of the Marchenko–Pastur law, to double precision."""
    nodes, weights = zip(*marchenko_pastur(alpha, 200)[1:], strict=True)
    return Eigenvalues(
        [Fraction(node / max(alpha, 1)) for node in nodes], [Fraction(w / min(alpha, 1)) for w in weights]
    )


@pytest.mark.slow
def test_reference_values():
    orthogonal = {"spectrum": "orthogonal", "kappa": "1/2"}
    assert ground_state(3, "rs", **orthogonal).to_dict()["energy"] == known.ORTHOGONAL_RS_ENERGY_AT_3_HALF
    assert capacity(**orthogonal).to_dict()["capacity"] == known.ORTHOGONAL_CAPACITY_AT_HALF
    assert (
        capacity(weights="binary", spectrum="orthogonal", digits=6).to_dict()["capacity"]
        == known.ORTHOGONAL_BINARY_CAPACITY
    )


@pytest.mark.slow
@pytest.mark.parametrize("ansatz", ["rs", "1rsb", "frozen"])
@pytest.mark.parametrize(
    ("alpha", "kappa"),
    [(10, "1"), (14, "-0.5"), pytest.param(0.7, "1.5", marks=slow), pytest.param(10000, "1", marks=slow)],
)
def test_marchenko_pastur_gives_the_iid_ground_state(ansatz, alpha, kappa):
    weights = "binary" if ansatz == "frozen" else "spherical"
    general = solution(setup(weights, kappa, independent_entries(alpha)), "energy", ansatz, alpha)
    assert abs(general.value / ground_state(alpha, ansatz, weights=weights, kappa=kappa).energy - 1) < 1e-12


@pytest.mark.slow
@pytest.mark.parametrize(("ansatz", "kappa"), [("rs", "1"), ("1rsb", "-1"), ("frozen", "0.5")])
def test_marchenko_pastur_gives_the_iid_capacity(ansatz, kappa):
    weights = "binary" if ansatz == "frozen" else "spherical"
    expected = capacity(ansatz, weights=weights, kappa=kappa).capacity
    general = solution(setup(weights, kappa, independent_entries(float(expected))), "capacity", ansatz)
    assert abs(general.value / expected - 1) < 1e-12


@pytest.mark.slow
@pytest.mark.parametrize(("ansatz", "row"), [("rs", 2), ("1rsb", 5)])
def test_the_sphere_ignores_the_spectrum_only_at_zero_margin(ansatz, row):
    wide = ["0.01", 1, 30]
    assert ground_state(10, ansatz, spectrum=wide, digits=30).to_dict()["energy"] == known.SPHERICAL[row][3]
    assert (
        abs(
            ground_state(10, ansatz, spectrum=wide, kappa=1).energy - ground_state(10, ansatz, kappa=1).energy
        )
        > 0.1
    )
    assert ground_state(2, ansatz, spectrum=wide).energy == 0


def test_orthonormal_samples_beyond_margin_one():
    assert capacity(kappa=2, spectrum="orthogonal").capacity == 0.25
    assert [ground_state(a, kappa=2, spectrum="orthogonal").energy for a in ("1/4", "3/4")] == [0, 0.5]
    # The replica capacity joins the elementary one.
    assert 0 < capacity(kappa="0.99", spectrum="orthogonal").capacity - 1 < 1e-3
    gaps = [capacity(kappa=k, spectrum="orthogonal", digits=25).capacity - 1 for k in ("0.999", "0.999999")]
    assert 1e-6 < gaps[0] < 1e-4 and 1e-12 < gaps[1] < 1e-10
    assert capacity(kappa=1, spectrum="orthogonal").capacity == 1


def test_a_rational_capacity_is_compared_exactly():
    kappa = Fraction(12347, 10007)
    assert ground_state(1 / kappa**2, kappa=kappa, spectrum="orthogonal").energy == 0
    above = ground_state(1 / kappa**2 + Fraction(1, 10**60), kappa=kappa, spectrum="orthogonal")
    assert abs(above.energy * 10**60 - 1) < 1e-14  # each sample beyond the capacity is an error


def orthogonal_rs_on_a_grid(alpha, kappa):
    """The RS energy with its multipliers eliminated by hand, maximised by brute force."""

    def negated(point):
        width, reach = abs(point[0]), kappa + point[1] * abs(point[0])
        noise = np.linspace(-8, 8, 8001)
        cost = np.minimum(1, (np.maximum(kappa - width * noise, 0) / reach) ** 2)
        rest = 2 * width * (alpha * (alpha - 1)) ** 0.5 - alpha * (1 + width**2)
        return -(alpha * np.average(cost, weights=np.exp(-(noise**2) / 2)) + rest / reach**2)

    starts = [(width, offset) for width in (0.01, 0.4) for offset in (-1, 1)]
    return -min(minimize(negated, start, method="Nelder-Mead", tol=1e-9).fun for start in starts)


@pytest.mark.parametrize(
    ("alpha", "kappa", "at_the_edge"),
    [
        ("1.1", "2", True),
        ("1.677", "2", True),
        ("1.7", "2", False),
        ("1.05", "1.1", True),
        ("1.1", "1.05", False),
    ],
)
def test_orthogonal_rs_has_its_maximum_at_the_edge_or_inside(alpha, kappa, at_the_edge):
    found = ground_state(alpha, "rs", kappa=kappa, spectrum="orthogonal")
    assert (found.order_parameters["q0"] == 0) == at_the_edge
    assert abs(found.energy - orthogonal_rs_on_a_grid(float(alpha), float(kappa))) < 1e-6


@pytest.mark.slow
@pytest.mark.parametrize("alpha", ["1.2", "1.05", pytest.param("1.03", marks=slow)])
def test_orthogonal_one_step_nears_the_edge_as_a_first_moment_predicts(alpha):
    """The best of e^(mS) choices of satisfied samples misses the span of the data by e^(−mS/(m − d))."""
    one_step, symmetric = (
        ground_state(alpha, ansatz, kappa=2, spectrum="orthogonal", digits=25).energy
        for ansatz in ("1rsb", "rs")
    )
    ratio, entropy = float(alpha), -0.25 * math.log(0.25) - 0.75 * math.log(0.75)
    assert abs(math.log(one_step - symmetric) + 2 * ratio * entropy / (ratio - 1)) < 6


def test_orthogonal_one_step_is_refused_just_above_one():
    with pytest.raises(InputError, match="at least 1.02"):
        ground_state("1.01", "1rsb", kappa=2, spectrum="orthogonal")


@pytest.mark.parametrize(
    ("alpha", "ansatz"), [("0.7", "rs"), (1, "rs"), ("1.3", "rs"), pytest.param("1.15", "1rsb", marks=slow)]
)
def test_nearly_orthogonal_data_are_near_orthogonal_data(alpha, ansatz):
    near, exact = (
        ground_state(alpha, ansatz, kappa=2, spectrum=s).energy for s in ([1, "1.000001"], "orthogonal")
    )
    assert 0 < abs(near - exact) < 1e-6


def test_the_capacity_of_a_narrow_spectrum_is_that_of_the_pseudo_inverse():
    """All but a share e^(−κ²/2q₀) of the samples sit on the margin, so the squared norm is m κ² E[1/λ]."""
    found = capacity(kappa=2, spectrum=["0.99", "1.01"], digits=30).to_dict()["capacity"]
    assert Fraction(found) == Fraction(99 * 101, 4 * 10**4)


@pytest.mark.parametrize("kappa", ["0.6", "3"])
def test_marchenko_pastur_gives_the_iid_capacity_below_one(kappa):
    expected = capacity(kappa=kappa).capacity
    model = setup("spherical", kappa, independent_entries(float(expected)))
    assert abs(solution(model, "capacity", "rs").value / expected - 1) < 1e-11


def autoregressive(size, correlation):
    lags = np.abs(np.subtract.outer(np.arange(size), np.arange(size)))
    return np.linalg.eigvalsh(correlation**lags)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("spectrum", "ansatz", "alpha", "kappa"),
    [
        (np.exp(0.8 * np.random.default_rng(0).normal(size=30)), "1rsb", 10000, "-1.1"),
        ([1, 1, 1, 10**4], "1rsb", 10000, 3),
        (autoregressive(100, 0.998), "rs", 100, "-0.05"),
        (np.arange(1, 101) ** -2.2, "frozen", "1.33", 1),
        pytest.param(np.arange(1, 101) ** -1.2, "1rsb", 10000, "-0.8", marks=slow),
        pytest.param(autoregressive(30, 0.99), "frozen", 287, "-0.2", marks=slow),
    ],
)
def test_wide_spectra_satisfy_the_bounds_of_their_extreme_eigenvalues(spectrum, ansatz, alpha, kappa):
    """No field is larger than with the highest eigenvalue alone, or smaller than with the lowest."""
    given = {"kappa": kappa, "spectrum": spectrum, "weights": "binary" if ansatz == "frozen" else "spherical"}
    found = ground_state(alpha, ansatz, **given).energy
    extreme = (max if float(kappa) > 0 else min)(spectrum) / np.mean(spectrum)
    best_margin = float(kappa) / extreme**0.5
    lower = (
        ground_state(alpha, "rs", kappa=best_margin, spectrum="orthogonal").energy if best_margin > -2 else 0
    )
    assert lower < found < float(alpha) * math.erfc(-float(kappa) / 2**0.5) / 2


@pytest.mark.slow
@pytest.mark.parametrize("ansatz", ["rs", "1rsb"])
def test_zero_margin_with_a_condition_number_of_a_million(ansatz):
    wide = ground_state(10000, ansatz, spectrum=np.arange(1, 101) ** -3.0, digits=25).to_dict()
    assert wide["energy"] == ground_state(10000, ansatz, digits=25).to_dict()["energy"]


def test_a_capacity_beyond_reach_is_refused_and_the_energy_is_still_zero():
    given = {"kappa": -2, "spectrum": [1, 1000]}
    with pytest.raises(InputError, match="exceeds 1e30"):
        capacity("rs", **given)
    assert ground_state(10000, "1rsb", **given).energy == 0


def test_a_file_as_a_spreadsheet_saves_it(run, tmp_path):
    path = tmp_path / "spectrum.csv"
    path.write_bytes("\ufeffEigenwerte\r\n0,5\r\n\r\n1,5\r\n0\r\n".encode())
    with pytest.warns(UserWarning, match="zero"):
        expected = ground_state(5, "rs", kappa=1, spectrum=path)
    status, out, _ = run("energy", "--alpha", 5, "--ansatz", "rs", "--kappa", 1, "--spectrum", path, "--json")
    assert status == 0 and json.loads(out) == expected.to_dict()
    assert expected.energy == ground_state(5, "rs", kappa=1, spectrum=[10, 30]).energy


def test_ten_thousand_eigenvalues_approach_their_law():
    draw = random.Random(0)
    sample = [1 + (k + draw.random()) / 5000 for k in range(10**4)]
    coarse = [1 + Fraction(2 * k + 1, 100) for k in range(100)]
    many, few = (ground_state(10, "rs", kappa=1, spectrum=values).energy for values in (sample, coarse))
    assert 0 < abs(many - few) < 1e-4


def test_range():
    with pytest.raises(InputError, match="alpha.*1e4"):
        ground_state(10001, spectrum="orthogonal")


MANUAL = {"spectrum": [1, 2, 30], "digits": 10}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kappa", "ratios"),
    [
        ("-0.8", (800, 900, 1000)),
        pytest.param("-0.8", (1600, 1640, 1680), marks=slow),
        pytest.param("-0.9", (1400, 5700, 10000), marks=slow),
        pytest.param("-1", (4300, 7000, 9700), marks=slow),
    ],
)
def test_the_energy_rises_smoothly_where_the_branch_from_large_alpha_folds(kappa, ratios):
    low, middle, high = energies = [ground_state(a, kappa=kappa, **MANUAL).energy for a in ratios]
    assert 0 < middle - low < high - middle  # each sample adds more than the one before
    assert all(
        e > ground_state(a, "rs", kappa=kappa, **MANUAL).energy for a, e in zip(ratios, energies, strict=True)
    )


@pytest.mark.slow
def test_far_down_in_the_margin_marchenko_pastur_gives_the_maximum_that_a_survey_finds():
    """An own model has no multipliers, and is searched on a grid."""
    surveyed, model = (
        ground_state(9000, cost="Heaviside(-2.9 - z)"),
        setup("spherical", "-2.9", independent_entries(9000)),
    )
    followed = solution(model, "energy", "1rsb", 9000)
    assert abs(followed.value / surveyed.energy - 1) < 1e-12


RARE = {"spectrum": [3, *[100] * 999], "kappa": "-0.416", "digits": 10}


@pytest.mark.slow
def test_the_higher_of_two_maxima_is_given(monkeypatch):
    best = ground_state(80, **RARE)
    monkeypatch.setattr(states, "branches", lambda problem, path, at, reaches: [at])
    first = ground_state(80, **RARE)
    assert best.energy > first.energy and best.order_parameters["q0"] < first.order_parameters["q0"] / 2


@slow
def test_the_capacity_is_followed_round_a_fold():
    wide = {
        "spectrum": np.exp(0.8 * np.random.default_rng(1).normal(size=10000)),
        "kappa": "-0.5",
        "digits": 8,
    }
    edge = float(capacity(**wide).capacity)
    assert 0.99 < edge / capacity("rs", **wide).capacity < 1
    # The energy, which comes by another path, points to it.
    shares = (1.011, 1.02, 1.03)
    parabola = np.polyfit([float(ground_state(edge * share, **wide).energy) for share in shares], shares, 2)
    assert abs(parabola[-1] - 1) < 0.003
