import json
from fractions import Fraction

import plain
import pytest
from reference_values import (
    BINARY,
    BINARY_CAPACITY,
    BINARY_CAPACITY_AT_MARGIN,
    BINARY_CONSTANT,
    GARDNER_CAPACITY_AT_HALF,
    STOJNIC_ONE_STEP,
)
from solving import setup, solution

from numerics import InputError, capacity, finite_temperature, ground_state


@pytest.mark.parametrize(("alpha", "expected"), BINARY)
def test_frozen_energies(alpha, expected):
    assert ground_state(alpha, weights="binary", digits=30).to_dict()["energy"] == expected


def test_capacities(run):
    assert capacity(weights="binary", digits=30).to_dict()["capacity"] == BINARY_CAPACITY
    kappa, expected = BINARY_CAPACITY_AT_MARGIN
    assert capacity(weights="binary", kappa=kappa, digits=20).to_dict()["capacity"] == expected
    assert (
        json.loads(run("capacity", "--kappa", "1/2", "--digits", 30, "--json")[1])["capacity"]
        == GARDNER_CAPACITY_AT_HALF
    )
    assert capacity().capacity == capacity("1rsb").capacity == 2


@pytest.mark.parametrize(("kappa", "published"), STOJNIC_ONE_STEP)
def test_one_step_capacity(kappa, published):
    found = capacity(kappa=kappa)
    assert found.ansatz == "1rsb" and abs(found.capacity / published - 1) < 1e-3
    assert found.capacity < capacity("rs", kappa=kappa).capacity


def test_entropy_vanishes_at_the_freezing_temperature():
    frozen = ground_state(3, weights="binary", kappa="-0.4", digits=25)
    state = finite_temperature(
        3, frozen.order_parameters["beta_star"], weights="binary", kappa="-0.4", digits=10
    )
    assert abs(state.entropy) < 1e-23 and abs(state.energy / frozen.energy - 1) < 1e-9


def test_large_alpha_to_fifty_digits():
    short, long = (ground_state("1e12", weights="binary", digits=n).to_dict()["rademacher"] for n in (50, 60))
    assert abs(Fraction(short) / Fraction(long) - 1) < 1e-49
    assert abs(float(short) * 1e6 - BINARY_CONSTANT) < 1e-9


@pytest.mark.parametrize("kappa", [-2, 0, pytest.param(3, marks=pytest.mark.slow)])
def test_energy_leaves_zero_at_the_capacity(kappa):
    edge = float(capacity(weights="binary", kappa=kappa).capacity)
    energies = [
        ground_state(edge * k, weights="binary", kappa=kappa).energy for k in (1 - 1e-9, 1 + 1e-9, 1.001, 1e9)
    ]
    assert 0 == energies[0] < energies[1] < 1e-8 * edge and energies[1] < energies[2] < energies[3]


def test_ansatz_names():
    assert ground_state(2, "1rsb", weights="binary") == ground_state(2, weights="binary")
    assert ground_state("0.5", "rs", weights="binary").energy == 0
    with pytest.raises(InputError, match="negative entropy.*use frozen"):
        ground_state(2, "rs", weights="binary")
    with pytest.raises(InputError, match="rs, 1rsb, 2rsb to 16rsb, full for spherical"):
        ground_state(3, "frozen")


@pytest.mark.parametrize("alpha", ["0.5", "2"])
def test_no_second_step_at_zero_margin(alpha):
    assert "q1" not in ground_state(alpha, "2rsb", weights="binary", digits=12).order_parameters


@pytest.mark.slow
def test_second_step_at_a_large_margin():
    found = solution(setup("binary", 3), "energy", "2rsb", 10, digits=12)
    *point, beta = map(float, found.point.values())
    warm, peak, cold = (
        plain.free_energy(10, beta + step, 3, point[:2], point[2:3], point[3:]) for step in (-1e-4, 0, 1e-4)
    )
    assert abs(peak - found.value) < 1e-10 and abs(cold - warm) / 2e-4 < 1e-8
    assert found.value > ground_state(10, weights="binary", kappa=3).energy + 1e-4
