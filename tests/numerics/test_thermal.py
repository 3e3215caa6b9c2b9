import json
import math

import numpy as np
import plain
import pytest
from reference_values import BINARY, BINARY_INSTABILITY_AT_ZERO_TEMPERATURE, RS_FREE_ENERGY_AT_1_2
from scipy.special import ndtr

from numerics import InputError, finite_temperature, ground_state, instability

slow = pytest.mark.slow


def test_reference_value(run):
    record = json.loads(run("energy", "--alpha", 1, "--beta", 2, "--digits", 30, "--json")[1])
    assert (record["free_energy"], record["ansatz"], record["status"]) == (
        RS_FREE_ENERGY_AT_1_2,
        "rs",
        "stable",
    )
    assert record["rademacher"] is None and float(record["entropy"]) < 0


def test_measures():
    assert abs(finite_temperature("1e-6", 1).free_energy) < 1e-6
    assert abs(finite_temperature("1e-6", 1, weights="binary").entropy - math.log(2)) < 1e-6


@pytest.mark.parametrize("weights", ["spherical", "binary"])
def test_entropy_is_the_slope_of_the_free_energy(weights):
    warm, state, cold = (
        finite_temperature(3, 2 + k * 1e-5, weights=weights, kappa="0.3") for k in (-1, 0, 1)
    )
    assert abs(4 * (cold.free_energy - warm.free_energy) / 2e-5 - state.entropy) < 1e-8
    assert abs(state.energy - state.entropy / 2 - state.free_energy) < 1e-14


@pytest.mark.parametrize("weights", ["spherical", "binary"])
@pytest.mark.parametrize(
    ("alpha", "beta"), [("0.1", "0.01"), (100, "0.01"), ("0.1", 1000), pytest.param(100, 1000, marks=slow)]
)
def test_corners(weights, alpha, beta):
    state = finite_temperature(alpha, beta, weights=weights)
    assert 0 < state.energy < float(alpha) / 2


@pytest.mark.slow
def test_one_step_against_a_plain_double_sum():
    state = finite_temperature(4, 5, "1rsb", kappa="0.5", digits=12)
    nodes, weights = np.polynomial.hermite_e.hermegauss(240)
    weights = weights / weights.sum()

    def free_energy(q0, q1, x):
        field = math.sqrt(q0) * nodes[:, None] + math.sqrt(q1 - q0) * nodes
        partition = math.exp(-5) + (1 - math.exp(-5)) * ndtr((field - 0.5) / math.sqrt(1 - q1))
        outer = 1 - q1 + x * (q1 - q0)
        entropy = ((x - 1) * math.log(1 - q1) + math.log(outer)) / (2 * x) + q0 / (2 * outer)
        return -(entropy + 4 / x * weights @ np.log(partition**x @ weights)) / 5

    point = np.array([float(value) for value in state.order_parameters.values()])
    assert state.solution == "1rsb" and abs(free_energy(*point) - state.free_energy) < 1e-9
    assert all(
        free_energy(*(point + side * move)) < free_energy(*point)
        for move in 1e-3 * np.eye(3)
        for side in (1, -1)
    )


@pytest.mark.slow
def test_one_step_appears_at_the_instability():
    line = float(instability(5, digits=5).alpha)
    before, after = (finite_temperature(line * k, 5, "1rsb", digits=12) for k in (0.98, 1.05))
    assert (before.solution, before.status) == ("rs", "stable")
    assert before.free_energy == finite_temperature(line * 0.98, 5, digits=12).free_energy
    symmetric = finite_temperature(line * 1.05, 5, digits=12)
    assert (after.solution, symmetric.status) == ("1rsb", "bound")
    assert after.status == "bound"
    assert 0 < after.free_energy - symmetric.free_energy < 1e-4


@slow
def test_symmetry_is_restored_on_cooling_just_below_capacity():
    assert [finite_temperature("1.8", beta, "1rsb", digits=12).solution for beta in (3, 25, 400)] == [
        "rs",
        "1rsb",
        "rs",
    ]


@pytest.mark.slow
def test_binary_instability_at_low_temperature():
    assert (
        instability(100, weights="binary", digits=7).to_dict()["alpha"]
        == BINARY_INSTABILITY_AT_ZERO_TEMPERATURE
    )


@pytest.mark.slow
def test_binary_weights_freeze():
    warm, cold = (finite_temperature(2, beta, "1rsb", weights="binary", digits=30) for beta in (2, 1000))
    assert (warm.solution, cold.solution, cold.entropy) == ("rs", "frozen", 0) and warm.entropy > 0
    assert cold.to_dict()["free_energy"] == BINARY[0][1]
    assert abs(cold.order_parameters["x"] - 2.685385e-3) < 1e-9
    assert finite_temperature(2, 3, weights="binary").status == "bound"


@pytest.mark.slow
def test_an_unstable_frozen_state_is_not_passed_off():
    state = finite_temperature(2, 100, "1rsb", weights="binary", kappa=3)
    ground = ground_state(2, weights="binary", kappa=3)
    assert (state.solution, state.status, ground.status) == ("frozen", "bound", "bound")
    assert state.free_energy == ground.energy


@pytest.mark.slow
def test_binary_one_step_against_a_plain_double_sum():
    """Past β*, where it still leads the frozen solution although its entropy is negative."""
    state = finite_temperature(2, 6, "1rsb", weights="binary", kappa=3, digits=12)
    ground = ground_state(2, weights="binary", kappa=3)
    assert (state.solution, state.status) == ("1rsb", "bound") and state.entropy < 0
    assert ground.order_parameters["beta_star"] < 6 and state.free_energy > ground.energy
    point = np.array([float(value) for value in state.order_parameters.values()])
    assert abs(plain.free_energy(2, 6, 3, point[:2], point[2:3], point[3:]) - state.free_energy) < 1e-10
    for move in 1e-4 * np.eye(5):
        above, below = (
            plain.free_energy(2, 6, 3, p[:2], p[2:3], p[3:]) for p in (point + move, point - move)
        )
        assert abs(above - below) / 2e-4 < 1e-8


def test_binary_one_step_refuses_many_digits_unless_frozen():
    with pytest.raises(InputError, match="^digits must be at most 20"):
        finite_temperature(2, 5, "1rsb", weights="binary", kappa=3, digits=21)


@slow
def test_binary_one_step_can_be_stable_and_appear_with_a_jump():
    symmetric, state = (
        finite_temperature(19, "2.8", ansatz, weights="binary", kappa=3, digits=12)
        for ansatz in ("rs", "1rsb")
    )
    assert (symmetric.status, state.solution, state.status) == ("bound", "1rsb", "stable")
    assert state.free_energy > symmetric.free_energy and state.entropy > 0
    assert state.order_parameters["q1"] - state.order_parameters["q0"] > 0.3


@pytest.mark.parametrize("ansatz", ["rs", pytest.param("1rsb", marks=slow)])
def test_free_energy_tends_to_the_ground_state(ansatz):
    ground = ground_state(4, ansatz).energy
    gaps = [finite_temperature(4, beta, ansatz, digits=12).free_energy - ground for beta in (10, 100, 1000)]
    assert all(0 < gap < 2 * math.log(beta) / beta for gap, beta in zip(gaps, (10, 100, 1000), strict=True))


@pytest.mark.parametrize(
    ("name", "keywords"),
    [
        ("beta", {"beta": 0}),
        ("beta", {"beta": 1001}),
        ("alpha", {"alpha": 101}),
        ("alpha", {"spectrum": "orthogonal"}),
    ],
)
def test_out_of_range(name, keywords):
    with pytest.raises(InputError, match=f"^{name}"):
        finite_temperature(**{"alpha": 1, "beta": 1} | keywords)
