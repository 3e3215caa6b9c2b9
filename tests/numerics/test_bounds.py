"""The bracket, the generalization bound and the training error of a user's data, against enumeration."""

import json
import math
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from scipy.optimize import linprog
from sklearn import datasets
from sklearn.linear_model import LogisticRegression

from derivations.learning.counting import cover_count, cover_recursion, union_bound
from numerics import InputError, NoSolution, Notice, simulate
from numerics.api import simulation
from numerics.experiments import cells, conflicts, enumeration
from numerics.experiments.instances import Ensemble
from numerics.experiments.searches import Experiment
from numerics.io.definitions import define

pytestmark = pytest.mark.filterwarnings("ignore::numerics.Notice")

ACTIVATIONS = {
    "sign": np.sign,
    "window": lambda z: np.sign(1 - abs(z)),
    "sign(z - 1/2)": lambda z: np.sign(z - 0.5),
}


@pytest.fixture(autouse=True)
def no_predictions(monkeypatch):
    monkeypatch.setattr(simulation, "_prediction", lambda *_, **__: None)


def every(values, size):
    return np.array(list(product(values, repeat=size)), float)


def complexity(answers):
    """Eq. (2), over all labellings."""
    return (every((-1, 1), answers.shape[1]) @ np.unique(answers, axis=0).T).max(1).mean() / answers.shape[1]


def degenerate(seed, m, d):
    """Small whole numbers give ties. There are also repeated, opposite and zero rows, and dependent columns."""
    matrix = np.random.default_rng(seed).integers(-2, 3, (m, d)).astype(float)
    matrix[0, 0] = 1
    matrix[1], matrix[2] = matrix[0] * (seed % 3 - 1), matrix[3]
    matrix[:, -1] = matrix[:, :-1].sum(1) if seed % 2 and d > 1 else matrix[:, -1]
    return matrix


def cell_answers(matrix):
    """Those that a linear program can realise."""
    kept = matrix.any(1)
    signs = np.unique(every((-1, 1), len(matrix)) * kept, axis=0)
    cost, margins = np.zeros(matrix.shape[1]), -np.ones(kept.sum())
    return signs[
        [linprog(cost, -(matrix * row[:, None])[kept], margins, bounds=(None, None)).success for row in signs]
    ]


def share_wrong(record, matrix, labels, activation="sign"):
    fields = matrix @ record.fitted_weights / math.sqrt(np.mean(matrix**2) * matrix.shape[1])
    return np.mean(1 - labels * ACTIVATIONS[activation](fields.round(13))) / 2


def test_covers_count_is_its_recursion():
    assert all(cover_count(m, d) == cover_recursion(m, d) for m in range(1, 8) for d in range(1, 10))
    assert cover_count(300, 150) == 2**299


@pytest.mark.parametrize(
    ("patterns", "m"), [(1, 1), (1, 6), (2, 9), (37, 12), (2**12, 12), (5**20, 12), (3**61, 400)]
)
def test_the_union_bound_is_its_binomial_sum_rounded_up(patterns, m):
    tails = np.cumsum([Fraction(math.comb(m, k), 2**m) for k in range(m)])
    exact = 1 - 2 * sum(max(1 - patterns * tail, Fraction(0)) for tail in tails) / m
    assert 0 <= union_bound(patterns, m) - exact < 1e-24
    assert exact <= math.sqrt(2 * math.log(patterns) / m)  # Massart's lemma


def test_the_union_bound_holds_for_any_patterns_with_ties():
    random = np.random.default_rng(0)
    for m, count in product(range(1, 8), (1, 2, 3, 5, 9)):
        for _ in range(20):
            assert complexity(random.choice([-1, -1, 0, 1, 1], (count, m))) <= union_bound(count, m) + 1e-15


@pytest.mark.parametrize(("seed", "d"), [(0, 1), (1, 2), (2, 2), (3, 3), (4, 3), (5, 9)])
def test_the_bracket_on_the_sphere(seed, d):
    matrix = degenerate(seed, 7, d)
    record = simulate(data=matrix, samples=200, delta=1e-4)
    assert record.rademacher_lower <= complexity(cell_answers(matrix)) <= record.rademacher_upper


@pytest.mark.parametrize("activation", ACTIVATIONS)
@pytest.mark.parametrize("values", [(-1, 1), (-1, 0, 1), (0, 1), (1, 2, 5)])
def test_the_bracket_for_a_finite_set(values, activation):
    for seed, d in enumerate((1, 2, 2, 3, 4)):
        matrix = degenerate(seed, 10, d)
        fields = every(values, d) @ matrix.T / math.sqrt(np.mean(matrix**2) * d)
        record = simulate(data=matrix, weights=values, activation=activation, delta=1e-4)
        answers = ACTIVATIONS[activation](fields.round(13))
        assert record.rademacher_lower <= complexity(answers) <= record.rademacher_upper + 1e-15
        # The gap's bound covers every scale that the data might have had.
        scaled = np.vstack([ACTIVATIONS[activation](fields * size) for size in np.geomspace(0.03, 30, 40)])
        assert record.generalization_bound >= complexity(scaled) + 3 * math.sqrt(math.log(2e4) / 20)


def test_the_window_on_the_sphere():
    random = np.random.default_rng(1)
    matrix, weights = random.standard_normal((12, 2)), random.standard_normal((20_000, 2)) * 2
    record = simulate(data=matrix, activation="window", samples=2)
    assert complexity(ACTIVATIONS["window"](weights @ matrix.T)) <= record.rademacher_upper < 1


def test_jumps_that_cannot_be_counted_give_no_bound():
    with pytest.warns(Notice, match="no generalization bound"):
        record = simulate(
            data=degenerate(0, 9, 2), target=[0, 1, 1] * 3, weights="binary", activation="sign(exp(z) - 2)"
        )
    assert record.generalization_bound is record.test_error_bound is None
    assert record.rademacher_upper < 1 and record.training_error < 1


def test_in_one_dimension_the_upper_bound_is_exact_and_rounded_up():
    for m in range(3, 30, 2):
        exact = Fraction(sum(math.comb(m, k) * abs(m - 2 * k) for k in range(m + 1)), m * 2**m)
        assert 0 <= Fraction(simulate(data=np.arange(1, m + 1)).to_dict()["rademacher_upper"]) - exact <= 1e-6


def test_the_rank_is_proved():
    narrow = np.random.default_rng(0).integers(-99, 99, (30, 2)) / 10
    plain, wide = simulate(data=narrow), np.c_[narrow, narrow.sum(1).round(1), np.zeros(30)]
    assert simulate(data=wide).rademacher_upper == plain.rademacher_upper
    wide[:, 2] += np.random.default_rng(1).standard_normal(30) * 1e-13
    with pytest.warns(Notice, match="rank 2 only to rounding"):
        record = simulate(data=wide, samples=1000)
    assert record.rank == 2 and record.rademacher_upper > plain.rademacher_upper
    assert record.generalization_bound > record.rademacher_upper + 3 * math.sqrt(math.log(40) / 60) - 1e-5


def test_annealing_does_not_lower_the_generalization_bound():
    matrix = Ensemble(60, 3, 0).matrix(0)
    annealed, exact = simulate(data=matrix, method="anneal", samples=2), simulate(data=matrix, samples=500)
    counted = union_bound(cover_recursion(60, 3), 60) + 3 * math.sqrt(math.log(40) / 120)
    assert 0 <= annealed.generalization_bound - counted < 1e-6
    assert exact.generalization_bound < annealed.generalization_bound


@pytest.mark.parametrize("seed", range(12))
def test_the_exact_searches_give_weights_that_attain_their_errors(seed):
    random = np.random.default_rng(seed)
    matrix = degenerate(seed, 14, 2 + seed % 4) if seed < 8 else random.standard_normal((20, seed - 6))
    labels = random.choice([-1.0, 1.0], len(matrix))
    (fewest,) = cells.fewest_errors(matrix, labels[None])
    matrix = matrix * 100.0 ** np.arange(matrix.shape[1])
    experiment = Experiment.of(define(), Ensemble(*matrix.shape, 0, data=matrix))
    for search in experiment.exact():
        errors, weights = experiment.train(search, labels)
        assert errors == fewest == np.sum(1 - labels * np.sign(matrix @ weights)) / 2


@pytest.mark.parametrize(
    ("values", "d", "activation", "method"),
    [
        ((-1, 1), 13, "sign", "exact"),
        ((-1, 0, 1), 8, "window", "exact"),
        ((0, 1, 3), 8, "sign", "exact"),
        ((-1, 2), 11, "sign(z - 1/2)", "exact"),
        ((-1, 1), 5, "sign", "anneal"),
    ],
)
def test_the_training_error_for_a_finite_set(values, d, activation, method, monkeypatch):
    monkeypatch.setattr(enumeration, "_TABLE", 27)  # so that the ranked search uses all three of its parts
    matrix, labels = degenerate(d, 40, d), np.random.default_rng(d).choice([-1, 1], 40)
    record = simulate(
        data=matrix, target=labels, weights=values, activation=activation, method=method, samples=2
    )
    fields = every(values, d) @ matrix.T / math.sqrt(np.mean(matrix**2) * d)
    least = np.mean(1 - labels * ACTIVATIONS[activation](fields.round(13)), 1).min() / 2
    assert set(record.fitted_weights) <= set(values)
    assert record.training_error == pytest.approx(least) == share_wrong(record, matrix, labels, activation)


@pytest.mark.slow
def test_the_training_error_of_an_activation_on_the_sphere():
    matrix = Ensemble(40, 3, 0).matrix(0)
    labels = ACTIVATIONS["window"](matrix[:, 0] / np.sqrt(np.mean(matrix**2)))
    record = simulate(data=matrix, target=labels, activation="window", samples=2)
    assert record.training_error == share_wrong(record, matrix, labels, "window") == 0


@pytest.mark.slow
def test_real_data_from_the_command_line(run, tmp_path):
    frame = datasets.load_breast_cancer(as_frame=True).frame
    frame.to_csv(tmp_path / "x.csv")
    matrix, labels = frame.to_numpy()[:, :-1], 2 * frame["target"].to_numpy() - 1
    command = ("simulate", "--data", tmp_path / "x.csv", "--target", "target", "--samples", 2)
    with pytest.warns(Notice, match="used method anneal"):
        record = simulate(data=frame, target="target", columns=frame.columns[:10], samples=2)
    standard = matrix[:, :10] / matrix[:, :10].std(0)
    rival = LogisticRegression(C=1e6, fit_intercept=False, solver="newton-cholesky").fit(standard, labels)
    assert record.training_error == pytest.approx(share_wrong(record, matrix[:, :10], labels), abs=1e-7)
    assert record.training_error < 0.75 * (1 - rival.score(standard, labels))
    assert 0 <= record.test_error_bound - record.generalization_bound - record.training_error + 1e-6 < 3e-6
    shown = json.loads(run(*command, "--json")[1])
    assert (shown["columns"], shown["classes"]) == (list(frame.columns[:-1]), ["0", "1"])
    assert (shown["method"], shown["training_error"]) == ("anneal", "0")
    assert (labels * (matrix @ np.array(shown["fitted_weights"], float)) > 0).all()
    assert run(*command, "--method", "exact")[0] == 2


def test_an_exact_search_that_fails_is_replaced_only_by_default(monkeypatch):
    def fail(*_):
        raise NoSolution("too hard")

    monkeypatch.setattr(conflicts, "fewest_errors", fail)
    matrix = Ensemble(20, 10, 0).matrix(0)
    with pytest.warns(Notice, match="used method anneal"):
        assert simulate(data=matrix, samples=2).search == "annealing"
    with pytest.raises(NoSolution):
        simulate(data=matrix, samples=2, method="exact")


def test_a_target_needs_a_count_of_errors():
    with pytest.raises(InputError, match="target needs a count of errors"):
        simulate(data=np.eye(2), target=[0, 1], cost="hinge")
