"""Teacher and student: outside values, a second route, the edges of the range, and bad input."""

import json
import math
import subprocess
import sys
from decimal import Decimal
from fractions import Fraction

import mpmath
import numpy as np
import pytest

from numerics.api.teaching import teacher, teacher_thresholds
from numerics.errors import InputError

mp = mpmath.MPContext()
mp.dps = 70


def size(text):
    return len(Decimal(text).as_tuple().digits)


@pytest.mark.parametrize(
    ("alpha", "weights", "overlap"),
    [
        # Computed apart from the project, from hand-derived formulas at two resolutions.
        (1, "spherical", "0.4862636370161164885365502"),
        (1, "binary", "0.5607147370947459351136004"),
        # From a run of sphinxteam/tramp.
        (1, "spherical", "0.486263637016"),
        (2, "spherical", "0.728298173971"),
    ],
)
@pytest.mark.parametrize("engine", ["arb", pytest.param("mpmath", marks=pytest.mark.slow)])
def test_reference_overlaps(alpha, weights, overlap, engine):
    assert (
        teacher(alpha, weights=weights, digits=size(overlap), engine=engine).to_dict()["overlap"] == overlap
    )


@pytest.mark.parametrize(
    ("weights", "name", "value"),
    [
        # Computed apart from the project: the first at two resolutions, the others in one run each.
        ("binary", "transition", "1.24468398985069027909205815744"),
        ("binary", "spinodal", "1.492632"),
        ("spherical", "gibbs_asymptote", "0.624658"),
        ("spherical", "bayes_asymptote", "0.441700"),
        # Barbier et al., arXiv:1708.03395, quoted second-hand.
        ("binary", "spinodal", "1.493"),
    ],
)
def test_reference_thresholds(weights, name, value):
    assert teacher_thresholds(weights=weights, digits=size(value)).to_dict()["values"][name] == value


def average(function, mp):
    """The trapezoid rule, which converges geometrically on these integrands."""
    step, reach = mp.mpf(3) / mp.dps, int(mp.sqrt(5 * mp.dps) * mp.dps / 3)
    return step * mp.fsum(mp.npdf(k * step) * function(k * step) for k in range(-reach, reach + 1))


def conjugate(alpha, q, rest, mp):
    """The textbook equation for q̂, typed in. `rest` is 1 − q."""
    mills = average(lambda t: mp.exp(-q * t * t / 2) / mp.ncdf(mp.sqrt(q) * t), mp)
    return alpha * mills / (mp.pi * mp.sqrt(rest))


def magnetisation(q_hat, mp):
    return average(lambda t: mp.tanh(q_hat + mp.sqrt(q_hat) * t), mp)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("alpha", "weights"),
    [
        ("1e-6", "spherical"),
        ("3", "spherical"),
        ("1e6", "spherical"),
        ("1e-6", "binary"),
        ("1.4", "binary"),
        ("1.49263181823", "binary"),
    ],
)
def test_fifty_digits_solve_the_textbook_equations(alpha, weights):
    found = teacher(alpha, weights=weights, branch="imperfect", digits=50)
    q, q_hat = map(mp.mpf, found.order_parameters.values())
    rest = 1 / (1 + q_hat) if weights == "spherical" else 1 - q
    pairs = [
        (q, q_hat * rest if weights == "spherical" else magnetisation(q_hat, mp)),
        (q_hat, conjugate(mp.mpf(alpha), q, rest, mp)),
        (found.gibbs_error, 2 * mp.asin(mp.sqrt(rest / 2)) / mp.pi),
        (found.bayes_error, mp.asin(mp.sqrt(rest)) / mp.pi),
    ]
    assert all(abs(mp.mpf(ours) / theirs - 1) < 2e-49 for ours, theirs in pairs)


@pytest.mark.slow
def test_the_spinodal_is_the_largest_alpha_on_the_textbook_curve():
    low = mpmath.MPContext()
    low.dps = 35

    def alpha(q_hat):
        q = magnetisation(q_hat, low)
        return q_hat / conjugate(1, q, 1 - q, low)

    top, step = low.mpf(3.25), low.mpf(1e-7)
    for _ in range(4):
        left, middle, right = (alpha(top + k * step) for k in (-1, 0, 1))
        top -= step * (right - left) / (2 * (left - 2 * middle + right))
    assert abs(teacher_thresholds(weights="binary", digits=25).values["spinodal"] - middle) < 1e-24


def test_the_errors_are_misclassification_rates():
    """The teacher and 101 students, at mutual overlap q, on 40 000 new samples."""
    found, random = teacher(2), np.random.default_rng(0)
    q = float(found.overlap)
    fields = math.sqrt(q) * random.normal(size=40_000) + math.sqrt(1 - q) * random.normal(size=(102, 40_000))
    label, students = np.sign(fields[0]), np.sign(fields[1:])
    assert np.mean(students != label) == pytest.approx(float(found.gibbs_error), abs=0.008)
    assert np.mean(np.sign(students.sum(axis=0)) != label) == pytest.approx(
        float(found.bayes_error), abs=0.008
    )


@pytest.mark.slow
def test_the_edges_of_the_range():
    limits, far = teacher_thresholds(digits=20).values, teacher("1e12", digits=20)
    assert abs(mp.mpf(far.gibbs_error) * 10**12 - limits["gibbs_asymptote"]) < 1e-19
    assert abs(mp.mpf(far.bayes_error) * 10**12 - limits["bayes_asymptote"]) < 1e-19
    for weights in ("spherical", "binary"):
        assert abs(mp.pi * teacher("1e-30", weights=weights).overlap / 2e-30 - 1) < 1e-14


@pytest.mark.slow
@pytest.mark.parametrize("weights", ["spherical", "binary"])
def test_few_digits_are_the_first_of_many(weights):
    alphas = [*np.geomspace(1e-29, 1e12, 24), *np.linspace(0.02, 1.4926, 16)]
    for alpha in (alpha for alpha in alphas if weights == "spherical" or alpha < 1.4926001):
        many, *others = (teacher(alpha, weights=weights, branch="imperfect", digits=n) for n in (50, 1, 15))
        for few in others:
            pairs = zip(
                *((r.gibbs_error, r.bayes_error, *r.order_parameters.values()) for r in (few, many)),
                strict=True,
            )
            assert all(
                abs(mp.mpf(short) - long) <= 0.51 * mp.mpf(10) ** (mp.floor(mp.log10(long)) + 1 - few.digits)
                for short, long in pairs
            ), (alpha, few.digits)


def binary_threshold(name):
    return Fraction(teacher_thresholds(weights="binary", digits=50).to_dict()["values"][name])


def test_the_dominant_branch_changes_at_the_transition():
    transition, hair = binary_threshold("transition"), Fraction(1, 10**40)
    below, above = (teacher(transition + shift, weights="binary") for shift in (-hair, hair))
    assert (below.branch, above.branch) == ("imperfect", "perfect")
    assert (above.overlap, above.gibbs_error, above.bayes_error) == (1, 0, 0)
    assert teacher(transition + hair, weights="binary", branch="imperfect").overlap == below.overlap
    assert teacher(1, weights="binary", branch="perfect").overlap == 1


@pytest.mark.slow
def test_the_imperfect_branch_ends_as_a_square_root():
    spinodal = binary_threshold("spinodal")
    far, near, nearest = (
        mp.mpf(teacher(spinodal - Fraction(gap), weights="binary", branch="imperfect", digits=30).overlap)
        for gap in ("1e-12", "1e-16", "1e-45")
    )
    assert far < near < nearest
    assert abs((nearest - far) / (nearest - near) - 100) < 1e-3
    with pytest.raises(InputError, match="spinodal"):
        teacher(spinodal + Fraction("1e-45"), weights="binary", branch="imperfect")


def test_the_record():
    record = json.loads(json.dumps(teacher(0.5, hidden="1", digits=3, engine="mpmath").to_dict()))
    assert record == teacher("1/2", digits=3).to_dict()
    assert list(record)[1:] == (
        ["quantity", "alpha", "weights", "hidden", "overlap", "gibbs_error", "bayes_error"]
        + ["order_parameters", "branch", "digits"]
    )
    assert (record["quantity"], record["hidden"], record["branch"]) == ("teacher", 1, "imperfect")


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        *(("alpha", {"alpha": alpha}) for alpha in (0, -1, "1e13", "1e-31", math.nan, "many", None)),
        *(("hidden", {"hidden": hidden}) for hidden in (0, 4, 2.5, True, -math.inf, "two")),
        *(("digits", {"digits": digits}) for digits in (0, 51, 1.5)),
        ("alpha", {"alpha": 101, "hidden": 2}),
        ("alpha", {"alpha": 51, "hidden": math.inf}),
        ("weights", {"weights": "ternary"}),
        ("weights", {"weights": "binary", "hidden": "inf"}),
        ("branch", {"branch": "perfect"}),
        ("branch", {"branch": "specialised", "weights": "binary"}),
        ("branch", {"branch": "imperfect", "hidden": 3}),
        ("branch", {"branch": "imperfect", "weights": "binary", "alpha": 2}),
        ("engine", {"engine": "float"}),
    ],
)
def test_bad_input_is_refused_in_one_line(name, arguments):
    with pytest.raises(InputError, match=rf"\A{name} must [^\n]*\Z"):
        teacher(**{"alpha": 1, **arguments})


def test_importing_is_light():
    code = "import sys, numerics.api.teaching; assert not {'sympy', 'numpy'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
