"""Each search against a plain one that shares nothing with it."""

import math
from fractions import Fraction
from itertools import combinations, product

import numpy as np
import pytest
from scipy.optimize import linprog, minimize

from numerics import InputError, NoSolution
from numerics.experiments import cells, conflicts, convex, enumeration
from numerics.experiments.costs import Cost
from numerics.experiments.instances import Ensemble, singular_values
from numerics.experiments.searches import Experiment
from numerics.io.definitions import define

PLAIN_COSTS = {
    "step": lambda z, kappa: 1.0 * (z < kappa),
    "hinge": lambda z, kappa: np.maximum(0, kappa - z),
    "squared-hinge": lambda z, kappa: np.maximum(0, kappa - z) ** 2 / 2,
    "square": lambda z, kappa: (kappa - z) ** 2 / 2,
    "logistic": lambda z, kappa: np.log(1 + np.exp(kappa - z)),
    "Min(1, Max(0, kappa - z))": lambda z, kappa: np.clip(kappa - z, 0, 1),
    "Piecewise((2, z < -1), (z**2, (z < 0) | (z > 2)), (0, True))": lambda z, _: np.where(
        z < -1, 2, z**2 * ((z < 0) | (z > 2))
    ),
}
PLAIN_ACTIVATIONS = {"window": lambda h: np.abs(h) < 1, "2*Heaviside(z - 1/2) - 1": lambda h: h > 0.5}


def all_fields(matrix, values):
    return np.array(list(product(values, repeat=matrix.shape[1]))) @ matrix.T


def enumerated(matrix, labels, **model):
    definition = define(**model)
    values = np.array(definition.values, float)
    return enumeration.lowest(matrix * labels[:, None], labels, values, Cost(definition))


def draw(m, d, seed):
    ensemble = Ensemble(m, d, seed)
    return ensemble.matrix(0), ensemble.labels(0)


@pytest.mark.parametrize("cost", PLAIN_COSTS)
@pytest.mark.parametrize(
    ("values", "d", "kappa"),
    [((-1, 1), 13, 0), ((-1, 0, 1), 8, 0.3), ((-1, 0.5, 2, 3), 6, -0.2), ((0, 1), 3, 1)],
)
def test_enumeration_of_costs(cost, values, d, kappa):
    matrix, labels = draw(3 * d, d, d)
    plain = PLAIN_COSTS[cost](all_fields(matrix, values) * labels / math.sqrt(d), kappa).sum(1).min()
    assert enumerated(matrix, labels, weights=values, cost=cost, kappa=kappa) == pytest.approx(
        plain, rel=1e-10
    )


@pytest.mark.parametrize("activation", PLAIN_ACTIVATIONS)
@pytest.mark.parametrize(("m", "d"), [(20, 5), (40, 12), (300, 12)])
def test_enumeration_of_activations(activation, m, d):
    matrix, labels = draw(m, d, 1)
    plus = PLAIN_ACTIVATIONS[activation](all_fields(matrix, (-1, 1)) / math.sqrt(d))
    assert (
        enumerated(matrix, labels, weights="binary", activation=activation)
        == (plus != (labels > 0)).sum(1).min()
    )


@pytest.mark.parametrize("values", [(-1, 1), (-1, 0, 1), (0, 1), (1, 2)])
@pytest.mark.parametrize("d", [4, 10])
def test_a_zero_field_is_half_an_error(values, d, monkeypatch):
    """In tenths, which doubles do not add exactly. Small tables make the ranked search use all three of its parts."""
    monkeypatch.setattr(enumeration, "_TABLE", 27)
    random = np.random.default_rng(d)
    whole, labels = random.integers(-3, 4, (30, d)), random.choice([-1.0, 1.0], 30)
    whole[0], whole[1] = 0, whole[2]
    plain = ((1 - labels * np.sign(all_fields(whole, values))) / 2).sum(1).min()
    assert enumerated(whole / 10, labels, weights=values) == plain
    assert enumerated(whole / 10, labels, weights=values, cost="Heaviside(-z)") == plain
    assert (
        enumeration._by_ranks(whole / 10 * labels[:, None], np.zeros(30), np.array(values, float))[0] == plain
    )


def test_a_planted_vector_is_found_among_2_to_the_24():
    matrix, _ = draw(200, 24, 0)
    labels = np.sign(matrix @ np.random.default_rng(0).choice([-1, 1], 24))
    labels[:3] *= -1
    assert enumerated(matrix, labels, weights="binary") == 3


@pytest.mark.parametrize(
    "model",
    [
        {"cost": "log(z)"},
        {"cost": "Piecewise((1, z < 0))"},
        {"activation": "z"},
        {"activation": "Heaviside(z)"},
    ],
)
def test_a_formula_must_have_a_value_everywhere(model):
    with pytest.raises(InputError, match="at every z"):
        Cost(define(**model))


def by_vertices(rows):
    """In general position, each cell has an edge on which d − 1 stabilities vanish, and those can be made right."""
    m, d = rows.shape
    edges = np.linalg.svd(rows[np.array(list(combinations(range(m), d - 1)))])[2][:, -1]
    stabilities = edges @ rows.T
    return min((stabilities < -1e-9).sum(1).min(), (stabilities > 1e-9).sum(1).min())


def by_linear_programs(rows):
    """For any data: drop ever more samples, until the others can all have a stability of 1."""
    zeros, rows = (~rows.any(1)).sum(), rows[rows.any(1)]
    for errors in range(len(rows)):
        for kept in combinations(rows, len(rows) - errors):
            if linprog(
                np.zeros(rows.shape[1]), -np.array(kept), -np.ones(len(kept)), bounds=(None, None)
            ).success:
                return errors + zeros / 2
    raise AssertionError


def both_searches(matrix, labels):
    return cells.fewest_errors(matrix, labels[None])[0], conflicts.fewest_errors(
        matrix * labels[:, None], 1e6
    )[0]


@pytest.mark.parametrize(("m", "d"), [(15, 2), (24, 3), (20, 4), (17, 5), (15, 6)])
def test_the_sphere_against_its_vertices(m, d):
    for seed in range(4):
        matrix, labels = draw(m, d, seed)
        assert both_searches(matrix, labels) == (by_vertices(matrix * labels[:, None]),) * 2


def degenerate(seed, m):
    """Small whole numbers, with zero, repeated and dependent rows, and often a rank below d."""
    random = np.random.default_rng(seed)
    rank = random.integers(2, 5)
    matrix = random.integers(-1, 2, (m, rank)) @ random.integers(-2, 3, (rank, random.integers(rank, 6)))
    matrix[0, 0] += not matrix.any()
    return matrix.astype(float), random.choice([-1.0, 1.0], m)


@pytest.mark.parametrize("seeds", [range(8), pytest.param(range(8, 200), marks=pytest.mark.slow)])
def test_the_sphere_with_degenerate_data(seeds):
    for seed in seeds:
        matrix, labels = degenerate(seed, 8)
        assert both_searches(matrix / 10, labels) == (by_linear_programs(matrix * labels[:, None]),) * 2


@pytest.mark.parametrize("seeds", [[*range(20), 522], pytest.param(range(20, 1000), marks=pytest.mark.slow)])
def test_the_two_searches_agree_whatever_the_scales(seeds):
    for seed in seeds:
        matrix, labels = degenerate(seed, 22)
        random = np.random.default_rng(seed)
        scaled = matrix * 10 ** random.uniform(-4, 4, matrix.shape[1]) * 10 ** random.uniform(-4, 4, (22, 1))
        assert len({*both_searches(matrix, labels), *both_searches(scaled, labels)}) == 1


def test_covers_count():
    m, d = 9, 4
    matrix, labellings = draw(m, d, 0)[0], np.array(list(product((-1.0, 1.0), repeat=m)))
    count = 2 * sum(math.comb(m - 1, k) for k in range(d))
    assert (cells.fewest_errors(matrix, labellings) == 0).sum() == count
    assert sum(conflicts.separable(matrix * labels[:, None]) for labels in labellings) == count


def test_a_thin_cell_is_found():
    """A mixed-integer program with a fixed margin would miss it."""
    matrix = np.array([[1, 1e-7, 0], [-1, 1e-7, 0], [0, 1, 1], [0, 1, -1], [0.5, 1, 0.3]])
    rotation = np.linalg.qr(draw(3, 3, 0)[0])[0]
    assert both_searches(matrix @ rotation, np.ones(5)) == (0, 0)
    matrix[:2, 1] *= -1
    assert both_searches(matrix @ rotation, np.ones(5)) == (1, 1)


def test_a_search_that_runs_on_is_stopped():
    with pytest.raises(NoSolution, match="anneal"):
        conflicts.fewest_errors(Ensemble(60, 12, 0).instance(0)[0], 1000)


@pytest.mark.parametrize("name", convex.NAMES)
@pytest.mark.parametrize("kappa", [-0.5, 0, 0.5, 2])
def test_convex_costs_on_a_circle(name, kappa):
    angles = np.linspace(0, 2 * np.pi, 20_001)
    for m in (1, 3, 12):
        rows = draw(m, 2, m)[0]
        scan = PLAIN_COSTS[name](rows @ [np.cos(angles), np.sin(angles)], kappa).sum(0).min()
        value, exact = convex.lowest(rows, name, kappa)
        assert value >= scan - 1e-3
        assert not exact or value <= scan + 1e-8 * value


def over_the_ball(rows, name, kappa):
    """The hinge has a variable for each sample, which makes it smooth."""
    m, d = rows.shape
    limits = [{"type": "ineq", "fun": lambda x: 1 - x[:d] @ x[:d]}]
    if name == "hinge":
        limits.append({"type": "ineq", "fun": lambda x: np.r_[x[d:], x[d:] - kappa + rows @ x[:d]]})
    found = minimize(
        lambda x: x[d:].sum() if name == "hinge" else PLAIN_COSTS[name](rows @ x, kappa).sum(),
        np.zeros(d + m * (name == "hinge")),
        constraints=limits,
        options={"ftol": 1e-13, "maxiter": 500},
    )
    return found.fun, np.linalg.norm(found.x[:d])


@pytest.mark.parametrize("name", ["hinge", "squared-hinge", "logistic"])
def test_exact_only_where_the_minimum_over_the_ball_is_on_the_sphere(name):
    verdicts = set()
    for m, kappa in ((8, 2), (12, 1.5), (60, 0.2)):
        rows = draw(m, 5, m)[0]
        (value, exact), (least, norm) = convex.lowest(rows, name, kappa), over_the_ball(rows, name, kappa)
        assert exact == (norm > 1 - 1e-6)
        assert value == pytest.approx(least, rel=1e-6) if exact else value > least
        verdicts.add(exact)
    assert verdicts == {True, False}


@pytest.mark.parametrize("name", convex.NAMES)
def test_a_direction_that_the_data_do_not_see_turns_the_sphere_into_the_ball(name):
    rows = draw(60, 4, 0)[0]
    least, norm = over_the_ball(rows, name, 0.5)
    wider = np.c_[rows, np.zeros(60)] @ np.linalg.qr(draw(5, 5, 1)[0])[0]
    assert norm < 0.9 and convex.lowest(wider, name, 0.5) == (pytest.approx(least, rel=1e-6), True)


@pytest.mark.parametrize("name", ["hinge", "squared-hinge"])
def test_a_cost_that_vanishes_only_on_a_boundary_is_zero(name):
    rows = draw(30, 3, 0)[0]
    assert convex.lowest(np.c_[rows, rows[:, 0]], name, 0) == (0, True)
    assert convex.lowest(draw(10, 40, 0)[0], name, 1) == (0, True)


def test_the_square_cost_at_zero_margin_is_the_least_eigenvalue():
    rows = draw(90, 30, 0)[0]
    assert convex.lowest(rows, "square", 0) == (pytest.approx(np.linalg.eigvalsh(rows.T @ rows)[0] / 2), True)
    assert convex.lowest(rows[:10], "square", 0.3) == (0, True)


@pytest.mark.parametrize(("m", "d"), [(12, 6), (6, 12)])
def test_instances_have_the_spectrum(m, d):
    matrix = Ensemble(m, d, 0, eigenvalues=[Fraction(7), Fraction(1), Fraction(4)]).matrix(0)
    squares = np.linalg.svd(matrix, compute_uv=False) ** 2
    assert squares == pytest.approx(np.array([7, 7, 4, 4, 1, 1]) * m * d / 24)


def test_a_long_spectrum_keeps_its_tail():
    assert singular_values([Fraction(1)] * 99 + [Fraction(101)], 2, 2) ** 2 == pytest.approx([1, 3])


def test_rotations_favour_no_sign():
    ensemble = Ensemble(3, 2, 0, eigenvalues=[Fraction(1), Fraction(9)])
    assert np.abs(np.mean([ensemble.matrix(k) for k in range(400)], 0)).max() < 4 / math.sqrt(400)


@pytest.mark.parametrize(
    ("model", "excess"),
    [
        ({"weights": "binary"}, 0),
        ({"weights": "ternary", "activation": "window"}, 0),
        pytest.param({"weights": "-1,0,2", "cost": "hinge", "kappa": 1}, 1e-9, marks=pytest.mark.slow),
        ({}, 0),
        pytest.param({"cost": "hinge", "kappa": 2}, 0.01, marks=pytest.mark.slow),
    ],
)
def test_annealing_reaches_small_ground_states_and_never_passes_them(model, excess):
    experiment = Experiment.of(define(**model), Ensemble(24, 6, 0))
    exact, bounds = (np.array(list(experiment.search(method, 2).run(2))) for method in ("exact", "anneal"))
    assert exact[:, 1].all() and not bounds[:, 1].any()
    assert (exact[:, 0] - 1e-9 <= bounds[:, 0]).all() and (bounds[:, 0] <= exact[:, 0] + excess).all()
