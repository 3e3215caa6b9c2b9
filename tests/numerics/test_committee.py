"""The committee machine's learning curve, against routes that share no formula with the solver."""

from fractions import Fraction
from itertools import pairwise, product

import mpmath
import numpy as np
import pytest
from scipy.integrate import quad
from scipy.optimize import brentq, minimize_scalar
from scipy.special import erfc, ndtr, xlogy

from numerics import teacher
from numerics.errors import InputError, NoSolution
from numerics.io.definitions import COMMITTEE_BRANCHES
from numerics.io.definitions import COMMITTEE_DIGITS as MOST_DIGITS
from numerics.problems import committee
from numerics.problems.committee import thresholds
from numerics.problems.committee_fields import fields

slow = pytest.mark.slow


def solve(alpha, hidden, branch, digits):
    return teacher(alpha, hidden=hidden, branch=branch, digits=digits)


def eigenvalues(solution, hidden):
    diagonal, off_diagonal = map(float, solution.order_parameters.values())
    return diagonal - off_diagonal, diagonal + (hidden - 1) * off_diagonal


@pytest.mark.slow
def test_two_units_match_an_earlier_independent_program():
    # Model-written, run once, and good to one unit in the last place.
    found = solve(Fraction(3), 2, None, 8)
    assert found.branch == "specialised" and isinstance(found.overlap, mpmath.mpf)
    assert found.overlap == found.order_parameters["q_diagonal"] == pytest.approx(0.6529157, abs=1e-7)
    assert found.order_parameters["q_off_diagonal"] == pytest.approx(0.1614617, abs=1e-7)
    assert thresholds(2, 8) == {"specialisation": pytest.approx(2.05, abs=5e-3)}


def test_one_unit_is_the_perceptron():
    # The overlaps that sphinxteam/tramp gives at α = 1 and 2.
    for alpha, overlap in ((1, 0.486263637016), (2, 0.728298173971)):
        assert fields(1, False).saddle(0, overlap, 24)[2] == pytest.approx(alpha, rel=1e-11)
        angles = np.arccos([overlap, np.sqrt(overlap)])
        assert fields(1, False).errors(0, overlap, 24) == pytest.approx(angles / np.pi, rel=1e-11)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("hidden", "alpha", "branch"),
    [(2, 1, None), (2, 4, None), (3, 30, "unspecialised"), (3, 12, "specialised")],
)
def test_errors_match_a_simulation_of_the_definition(hidden, alpha, branch):
    found, random = solve(Fraction(alpha), hidden, branch, 5), np.random.default_rng(33)
    across, along = eigenvalues(found, hidden)

    def draw(across, along, *shape):
        unit = random.standard_normal((*shape, hidden))
        mean = unit.mean(axis=-1, keepdims=True)
        return np.sqrt(across) * (unit - mean) + np.sqrt(along) * mean

    z = draw(across, along, 30000, 1) + draw(1 - across, 1 - along, 30000, 202)
    labels = np.sign(np.sign(z).sum(axis=-1))
    teacher, students = labels[:, :1], labels[:, 1:]
    majority = np.argmax([(students == label).sum(axis=1) for label in (-1, 0, 1)], axis=0) - 1
    assert (teacher != students).mean() == pytest.approx(float(found.gibbs_error), abs=0.006)
    assert (teacher[:, 0] != majority).mean() == pytest.approx(float(found.bayes_error), abs=0.009)


def chances(h, across, along):
    """P_+, P_0 and P_−, by a Hubbard–Stratonovich field with an imaginary coefficient."""
    hidden = len(h)
    u = np.arange(0, 8 * np.sqrt((1 - across) / (1 - along)), 0.4)
    weights = 0.8 * np.exp(-(u**2) / 2) / np.sqrt(2 * np.pi) * np.where(u, 1, 0.5)
    shifted = h[..., None] + 1j * np.sqrt((along - across) / hidden) * u
    up = erfc(-shifted / np.sqrt(2 * (1 - across))) / 2
    found = np.zeros((3, *h.shape[1:]))
    for signs in product((1, -1), repeat=hidden):
        factors = [p if sign > 0 else 1 - p for sign, p in zip(signs, up, strict=True)]
        found[1 - np.sign(sum(signs))] += np.prod(factors, axis=0).real @ weights
    return found.clip(0, 1)


def grid(step):
    nodes = np.arange(-round(7.2 / step), round(7.2 / step) + 1) * step
    return nodes, step * np.exp(-(nodes**2) / 2) / np.sqrt(2 * np.pi)


def tensor_averages(hidden, across, along, step=0.2):
    """The potential without its α, its coefficient of α, and the Gibbs error, on a plain tensor grid."""
    nodes, weights = grid(step)
    index = np.indices([len(nodes)] * hidden).reshape(hidden, -1)
    index, counts = np.unique(np.sort(index, axis=0), axis=1, return_counts=True)
    unit, weight = nodes[index], weights[index].prod(axis=0) * counts
    h = np.sqrt(across) * (unit - unit.mean(axis=0)) + np.sqrt(along) * unit.mean(axis=0)
    p, overlap = chances(h, across, along), across * np.eye(hidden) + (along - across) / hidden
    prior = (np.trace(overlap) + np.linalg.slogdet(np.eye(hidden) - overlap)[1]) / 2
    return np.array([prior, xlogy(p, p).sum(axis=0) @ weight, (1 - (p**2).sum(axis=0)) @ weight])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("hidden", "alpha", "branch"),
    [(2, 3, None), (2, 3, "unspecialised"), pytest.param(3, 12, None, marks=slow)],
)
def test_the_point_is_stationary_by_another_quadrature(hidden, alpha, branch):
    found = solve(Fraction(alpha), hidden, branch, 8)
    point = np.array(eigenvalues(found, hidden))
    assert tensor_averages(hidden, *point)[2] == pytest.approx(float(found.gibbs_error), abs=1e-8)
    for move in 1e-5 * np.eye(2)[0 if point[0] else 1 :]:
        prior, label, _ = tensor_averages(hidden, *(point + move)) - tensor_averages(hidden, *(point - move))
        assert -prior / label == pytest.approx(alpha, rel=1e-7)


@pytest.mark.parametrize(("hidden", "alpha"), [(2, 3), pytest.param(3, 12, marks=slow)])
def test_the_bayes_error_by_another_quadrature(hidden, alpha):
    found = solve(Fraction(alpha), hidden, None, 8)
    across, along = eigenvalues(found, hidden)
    basis = np.linalg.eigh(np.ones((hidden, hidden)))[1][:, :-1] * np.sqrt(across)
    (nodes, weights), total = grid(0.25), 0.0
    t, t_weights = np.polynomial.legendre.leggauss(40)
    for index in map(list, product(range(len(nodes)), repeat=hidden - 1)):
        if (weight := weights[index].prod()) < 1e-13:
            continue

        def at(u, offsets=basis @ nodes[index]):
            return chances(offsets[:, None] + np.sqrt(along / hidden) * np.atleast_1d(u), across, along)

        edge = brentq(lambda u: at(u)[0, 0] - at(u)[1:, 0].max(), 0 if hidden == 2 else -9, 9)
        for lower, upper in [(edge, 8), (0, edge)][: 4 - hidden]:
            u = lower + (upper - lower) * (t + 1) / 2
            wrong = (1 - at(u).max(axis=0)) * np.exp(-(u**2) / 2) / np.sqrt(2 * np.pi)
            total += weight * (upper - lower) * wrong @ t_weights
    assert total == pytest.approx(float(found.bayes_error), abs=1e-8)


@slow
def test_the_branches_of_three_units_cross_at_the_transition_by_another_quadrature():
    alpha = Fraction(str(float(thresholds(3, 8)["specialisation"])))
    points = (eigenvalues(solve(alpha, 3, branch, 8), 3) for branch in COMMITTEE_BRANCHES)
    prior, label, _ = np.subtract(*(tensor_averages(3, *point, step=0.16) for point in points))
    assert -prior / label == pytest.approx(float(alpha), abs=1e-6)


def wide(q):
    """The α/K at which q is stationary, the two terms of the potential, and γ, by adaptive quadrature."""
    gamma = 2 / np.pi * (np.arcsin(q) + 1 - q)
    ratio = (1 - gamma) / gamma

    def average(function):
        total = quad(lambda t: function(t) * np.exp(-ratio * t * t / 2), -12, 12, epsabs=0, epsrel=1e-13)[0]
        return total * np.sqrt(ratio / (2 * np.pi))

    label = 2 * average(lambda t: xlogy(ndtr(t), ndtr(t)))
    slope = average(lambda t: np.exp(-t * t) / ndtr(t)) / (2 * np.pi * (1 - gamma))
    alpha = q and q / (2 * (1 - q)) / (slope * 2 / np.pi * (1 / np.sqrt((1 - q) * (1 + q)) - 1))
    return alpha, (q + np.log1p(-q)) / 2, label, gamma


def test_many_units_by_another_quadrature():
    turn = minimize_scalar(lambda q: wide(q)[0], bounds=(0.5, 0.95), options={"xatol": 1e-8})
    crossing = brentq(lambda q: wide(q)[1] + wide(q)[0] * (wide(q)[2] - wide(0)[2]), turn.x, 0.99, xtol=1e-14)
    expected = {"spinodal": turn.fun, "specialisation": wide(crossing)[0]}
    assert {name: float(value) for name, value in thresholds("inf", 9).items()} == pytest.approx(
        expected, abs=1e-8
    )
    for alpha in (1, 8, 50):
        q = brentq(lambda q, at=alpha: wide(q)[0] - at, turn.x, 1 - 1e-7, xtol=1e-16) if alpha > 1 else 0
        found, gamma = solve(Fraction(alpha), "inf", None, 9), wide(q)[3]
        values = [float(value) for value in (found.overlap, found.gibbs_error, found.bayes_error)]
        assert values == pytest.approx([q, *np.arccos([gamma, np.sqrt(gamma)]) / np.pi], rel=4e-9)


def test_two_units_specialise_continuously():
    start = Fraction(float(thresholds(2, 8)["specialisation"]))
    below, above, further = (solve(start + Fraction(k, 10**5), 2, None, 8) for k in (-1, 1, 2))
    assert (below.branch, above.branch) == COMMITTEE_BRANCHES
    assert eigenvalues(below, 2)[0] == 0 < eigenvalues(above, 2)[0] < 1e-5
    assert eigenvalues(further, 2)[0] == pytest.approx(2 * eigenvalues(above, 2)[0], rel=0.01)
    assert 0 < below.gibbs_error - above.gibbs_error < 1e-5


@pytest.mark.parametrize("hidden", ["inf", pytest.param(3, marks=slow)])
def test_branches_coexist_around_a_first_order_transition(hidden):
    found, nudge = thresholds(hidden, 8), Fraction(1, 10**6)
    spinodal, transition = (Fraction(float(found[name])) for name in ("spinodal", "specialisation"))
    below, above = (solve(transition + side * nudge, hidden, None, 8) for side in (-1, 1))
    assert (below.branch, above.branch) == COMMITTEE_BRANCHES
    assert below.gibbs_error - above.gibbs_error > 0.04
    assert solve(spinodal + nudge, hidden, "specialised", 8).gibbs_error > above.gibbs_error
    with pytest.raises(InputError, match="specialised branch starts"):
        solve(spinodal - nudge, hidden, "specialised", 8)


@pytest.mark.slow
def test_three_units_jump():
    # This solver's own values, which the slow tests confirm by another quadrature.
    assert {name: float(value) for name, value in thresholds(3, 4).items()} == {
        "specialisation": 11.33,
        "spinodal": 10.92,
    }
    assert solve(Fraction(11), 3, None, 4).branch == "unspecialised"
    assert solve(Fraction(11), 3, "specialised", 4).overlap > 0.7


@pytest.mark.parametrize(("hidden", "gibbs"), [(2, 5 / 8), (3, 1 / 2)])
def test_with_no_data_the_student_guesses(hidden, gibbs):
    found = solve(Fraction(1, 10**6), hidden, None, 8)
    assert 0 < gibbs - found.gibbs_error < 1e-6 and 0 < found.overlap < 1e-6


@pytest.mark.slow
@pytest.mark.parametrize(("hidden", "alpha"), [(2, 100), (3, 150), ("inf", 50)])
def test_the_error_falls_as_units_over_alpha(hidden, alpha):
    found = solve(Fraction(alpha), hidden, None, 8)
    assert found.gibbs_error / found.bayes_error == pytest.approx(np.sqrt(2), rel=2e-3)
    # The perceptron has α × error → 0.624658. Few units cost that much each, and many units twice as much.
    assert alpha * found.gibbs_error == pytest.approx(0.624658 * (2 if hidden == "inf" else hidden), rel=0.01)


@slow
@pytest.mark.parametrize("hidden", MOST_DIGITS)
def test_the_whole_range_is_reached_and_the_errors_fall(hidden):
    top = 50 * (1 if hidden == "inf" else hidden)
    alphas = [Fraction(f"{alpha:.3g}") for alpha in np.geomspace(0.01, top, 24)]
    curve = [solve(alpha, hidden, None, MOST_DIGITS[hidden]) for alpha in alphas]
    assert all(point.bayes_error < point.gibbs_error for point in curve)
    assert all(later.gibbs_error <= point.gibbs_error for point, later in pairwise(curve))


@pytest.mark.parametrize(
    ("arguments", "name"),
    [
        ((0, 2, None, 8), "alpha"),
        ((101, 2, None, 8), "alpha"),
        ((1, 4, None, 8), "hidden"),
        ((1, [2], None, 8), "hidden"),
        ((1, 2, "other", 8), "branch"),
        ((1, 2, "specialised", 8), "branch"),
        ((1, 2, None, 9), "digits"),
    ],
)
def test_bad_input_is_refused_in_one_line(arguments, name):
    with pytest.raises(InputError, match=rf"^{name} must [^\n]*$"):
        solve(*arguments)


def test_grids_that_disagree_give_no_digits(monkeypatch):
    monkeypatch.setattr(committee, "_ORDERS", (12, 18))
    with pytest.raises(NoSolution, match="did not settle"):
        solve(Fraction(100), 2, "unspecialised", 8)


def test_the_callers_precision_does_not_matter():
    with mpmath.workdps(3):
        found = solve(Fraction(3), 2, None, 8)
        assert mpmath.mp.dps == 3
    assert found == solve(Fraction(3), 2, None, 8)
