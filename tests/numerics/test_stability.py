import math
import random
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

import plain
import pytest
import sympy as sp
from scipy.optimize import brentq
from scipy.special import ndtr
from solving import setup, solution

from derivations import rules
from derivations.algebra.envelope import kinks
from derivations.losses import STEP, Cost
from derivations.model import Ansatz
from derivations.replica.ground_stability import innermost
from derivations.replica.zero_temperature import generic_energy
from derivations.symbols import alpha, chi, kappa, z
from numerics import InputError, NoSolution, capacity, finite_temperature, ground_state
from numerics.problems import replicons
from numerics.problems.optimality import split_gain, trial

HINGE = Cost(sp.Piecewise((kappa - z, z < kappa), (0, True)))


def replicon(weights, at, level=0):
    return replicons.thermal(setup(weights), at, level)


def innermost_replicon(steps, cost):
    return innermost(generic_energy(steps), cost, Ansatz(steps))


def frozen_state(ratio, margin=0):
    q, field, cold = ground_state(ratio, weights="binary", kappa=margin).order_parameters.values()
    return {"alpha": Fraction(ratio), "kappa": Fraction(margin), "q0": q, "q0_hat": field, "beta": cold}


@pytest.mark.slow
@pytest.mark.parametrize("weights", ["spherical", "binary"])
@pytest.mark.parametrize(("steps", "level"), [(0, 0), (1, 0), (1, 1)])
def test_replicon_against_the_recursion_on_a_grid(weights, steps, level):
    overlaps, conjugates, sizes = [0.3, 0.6][: steps + 1], [0.8, 1.9][: steps + 1], [0.45][:steps]
    at = {"alpha": 3.0, "beta": 2.5, "kappa": 0.4, "x": 0.45}
    for k in range(steps + 1):
        at |= {f"q{k}": overlaps[k], f"q{k}_hat": conjugates[k]}
    response = 1 - overlaps[-1] + (level < steps) * 0.45 * (overlaps[-1] - overlaps[0])
    prior = response**2 if weights == "spherical" else plain.curvature(plain.sites(conjugates, sizes), level)
    expected = 1 - 3 * prior * plain.curvature(plain.samples(2.5, 0.4, overlaps, sizes), level)
    assert abs(replicon(weights, at, level) - expected) < 1e-6


def test_the_step_cost_has_a_kink_and_a_convex_cost_has_none():
    assert kinks(STEP.expr) == {kappa - sp.sqrt(2 * chi): -sp.sqrt(2 / chi)}
    assert innermost_replicon(0, STEP).expr == innermost_replicon(1, STEP).expr == -sp.oo
    assert not kinks(HINGE.expr) and HINGE.is_convex and not STEP.is_convex
    # A sample stays on the margin while the force that holds it is below the hinge's slope.
    value = innermost_replicon(0, HINGE).expr.subs({alpha: 3, chi: 0.7, kappa: 0.2}).evalf()
    assert abs(value - (1 - 3 * (ndtr(0.2) - ndtr(0.2 - 0.7)))) < 1e-12


@pytest.mark.slow
def test_the_check_tells_a_kink_from_none():
    rough, smooth = innermost_replicon(0, STEP), innermost_replicon(0, HINGE).previous
    assert rough.check() and smooth.check() and innermost_replicon(1, STEP).check()
    for step, wrong in ((rough, smooth.expr), (rough, sp.oo), (smooth, -sp.oo)):
        assert replace(step, expr=wrong).check().outcome == "false"


def test_the_replicon_diverges_at_the_rate_that_the_kink_sets():
    susceptibility = float(ground_state(4, "rs").order_parameters["chi"])
    rate = (
        4
        * susceptibility**2
        * (2 / susceptibility) ** 1.5
        / 6
        * math.exp(-susceptibility)
        / math.sqrt(2 * math.pi)
    )
    at = {"alpha": 4.0, "beta": 1000.0, "kappa": 0.0, **finite_temperature(4, 1000).order_parameters}
    assert abs(replicon("spherical", at) / (-rate * 1000) - 1) < 0.02


@pytest.mark.parametrize("margin", ["-1", "0", "1/2"])
def test_the_rs_replicon_at_capacity_has_the_sign_of_the_margin(margin):
    found = solution(setup(kappa=margin), "capacity", "rs")
    # As χ → ∞ any cost with this margin has the envelope of a soft wall.
    wall = innermost_replicon(0, Cost(sp.Piecewise(((kappa - z) ** 2 / 2, z < kappa), (0, True))))
    value = rules.take_limit(wall.expr, chi).subs({alpha: found.value, kappa: sp.Rational(margin)}).evalf()
    assert abs(value - replicons.contacts(setup(kappa=margin), found)) < 1e-12
    assert sp.sign(round(value, 12)) == sp.sign(sp.Rational(margin))
    assert capacity("rs", kappa=margin).status == ("bound" if margin == "-1" else "stable")


@pytest.mark.parametrize(
    ("ratio", "keywords", "expected"),
    [
        (4, {}, ("1rsb", "bound")),
        (4, {"kappa": 1, "ansatz": "rs"}, ("rs", "bound")),
        (4, {"spectrum": "orthogonal"}, ("1rsb", "bound")),
        (1, {"spectrum": "orthogonal", "kappa": -1}, ("1rsb", "undetermined")),
        ("1e-30", {"kappa": -1}, ("rs", "stable")),
        ("4.5", {"kappa": "-0.5"}, ("1rsb", "bound")),
        ("4.770098882619", {"kappa": "-0.5", "ansatz": "rs"}, ("rs", "bound")),
        (80, {"kappa": -2, "ansatz": "rs"}, ("rs", "bound")),
        (80, {"kappa": -2}, ("1rsb", "stable")),
        (120, {"kappa": -2}, ("1rsb", "bound")),
        ("0.5", {"weights": "binary"}, ("frozen", "stable")),
        (2, {"weights": "binary"}, ("frozen", "stable")),
        ("1e12", {"weights": "binary"}, ("frozen", "stable")),
        ("0.25", {"weights": "binary", "kappa": 2}, ("frozen", "bound")),
    ],
)
def test_ground_state_status(ratio, keywords, expected):
    state = ground_state(ratio, digits=3, **keywords)
    assert (state.ansatz, state.status) == expected


def test_capacity_status():
    assert [capacity(kappa=margin, digits=3).status for margin in (-2, "-0.01", 0)] == [
        "bound",
        "bound",
        "stable",
    ]
    assert {capacity(weights="binary", kappa=margin).status for margin in (-2, 0, 3)} == {"stable"}


def test_the_line_in_the_satisfiable_phase():
    """Against the RS equation and the replicon of a hard constraint, solved for α on a grid."""
    unit = plain.FIELDS[abs(plain.FIELDS) < 8]
    law = plain.STEP * math.e ** (-(unit**2) / 2) / math.sqrt(2 * math.pi)

    def both(q):
        t = (-1 - math.sqrt(q) * unit) / math.sqrt(1 - q)
        hazard = math.e ** (-(t**2) / 2) / math.sqrt(2 * math.pi) / ndtr(-t)
        return q / (1 - q) / (law @ hazard**2), 1 / (law @ (hazard * (hazard - t)) ** 2)

    line = both(brentq(lambda q: both(q)[0] - both(q)[1], 0.3, 0.85))[0]
    assert [ground_state(line * k, "rs", kappa=-1).status for k in (0.9999, 1.0001)] == ["stable", "bound"]


@pytest.mark.slow
@pytest.mark.parametrize("conjugate", [0.7, 5.0])
def test_gain_against_finite_differences(conjugate):
    state = frozen_state(2)
    step = trial(setup("binary"), state, conjugate)
    q, field, cold = (float(state[name]) for name in ("q0", "q0_hat", "beta"))
    end, side = (1, -1) if conjugate > field else (0, 1)

    def slope(new):
        overlaps, conjugates = sorted([q, float(step.overlap)]), sorted([field, new])
        low, high = (plain.free_energy(2, cold, 0, overlaps, [end + k], conjugates) for k in (-1e-3, 1e-3))
        return side * cold * (high - low) / 2e-3

    assert step.gain < 0 and abs(slope(conjugate) - step.gain) < 1e-6
    assert abs(slope(conjugate + 0.01) - slope(conjugate - 0.01)) < 1e-6


def test_gain_in_float64_holds_at_large_alpha():
    state = frozen_state(10**8)
    rough, fine = (trial(setup("binary"), state, 4.0, digits).gain for digits in (None, 10))
    assert fine < 0 and abs(rough - fine) < 1e-6


def test_a_finite_step_can_gain_where_the_replicon_is_positive():
    assert replicon("binary", frozen_state(19, 3)) > 0
    assert [ground_state(ratio, weights="binary", kappa=3).status for ratio in (19, 22)] == [
        "bound",
        "stable",
    ]


@pytest.mark.parametrize("ratio", ["0.8331", "1e8"])
def test_the_frozen_solution_is_optimal_at_zero_margin(ratio):
    state = frozen_state(ratio)
    assert 0.45 < replicon("binary", state) < 0.53
    shares = (0.02, 0.3, 0.6, 0.9, 1.1, 1.5, 2, 4, 10)
    assert all(trial(setup("binary"), state, share * float(state["q0_hat"])).gain < 0 for share in shares)


THREE_CUTS = {"activation": "sign(z*(z**2-1))", "digits": 8}


@pytest.mark.slow
def test_rs_is_not_stable_beyond_the_capacity_with_a_step():
    assert ground_state(6, "1rsb", **THREE_CUTS).to_dict()["energy"] == "0.18185315"
    edge = float(capacity("1rsb", **THREE_CUTS).capacity)
    found = [ground_state(ratio, "rs", **THREE_CUTS) for ratio in (0.9999 * edge, 1.0001 * edge, 6)]
    assert [(state.energy, state.status) for state in found] == [(0, "stable"), (0, "bound"), (0, "bound")]


@pytest.mark.slow
def test_a_thermal_energy_below_the_ground_state_is_not_stable():
    few, many = (finite_temperature(ratio, 1000, **THREE_CUTS) for ratio in (2, 6))
    assert many.energy < 0.18 and (few.status, many.status) == ("stable", "bound")


@pytest.mark.slow
@pytest.mark.parametrize("beta", ["1.92", "1.95"])
def test_the_sphere_can_split_where_its_replicon_is_positive(beta):
    rs, broken = (finite_temperature(100, beta, ansatz, kappa=3, digits=12) for ansatz in ("rs", "1rsb"))
    at = {"alpha": 100, "beta": Fraction(beta), "kappa": 3, **rs.order_parameters}
    assert replicon("spherical", at) > 0 and (broken.free_energy > rs.free_energy) == (beta == "1.95")
    own = finite_temperature(100, Fraction(beta) / 2, cost="2*Heaviside(kappa - z)", kappa=3)
    assert rs.status == own.status == ("bound" if beta == "1.95" else "stable")


@pytest.mark.slow
@pytest.mark.parametrize(("ratio", "expected"), [(19, "bound"), (22, "stable")])
def test_binary_weights_of_another_size_lose_to_the_same_finite_step(ratio, expected):
    assert ground_state(ratio, weights="-0.5,0.5", kappa="1.5", digits=3).status == expected


def test_the_gain_on_the_sphere_against_finite_differences():
    def free_energy(x):
        (out, *_), (law, *_) = plain.samples(2, 1, [0.4, 0.7], [x])
        sphere = (1 - 1 / x) * math.log(0.3) + math.log(0.3 + 0.3 * x) / x + 0.4 / (0.3 + 0.3 * x)
        return -(sphere / 2 + 3 * out @ law) / 2

    low, high = free_energy(1 - 1e-3), free_energy(1 + 1e-3)
    gain = split_gain(setup(), {"alpha": 3, "beta": 2, "kappa": 1, "q0": Fraction(2, 5)}, False, 0)
    assert abs(gain * 0.3**2 + (high - low) / 2e-3) < 1e-6


@pytest.mark.slow
def test_rs_is_not_stable_between_two_capacities_that_nearly_meet():
    rs, broken = (
        Fraction(capacity(a, kappa="-1e-5", digits=25).to_dict()["capacity"]) for a in ("rs", "1rsb")
    )
    assert broken < rs and ground_state((rs + broken) / 2, "rs", kappa="-1e-5").status == "undetermined"


def drawn_model(rng):
    """Its options, and its ansätze at zero temperature and at finite β."""
    a, b = round(rng.uniform(0.3, 1.5), 1), round(rng.uniform(-0.5, 0.5), 1)
    margin = round(rng.uniform(-2, 3), 1)
    activation = rng.choice([f"sign((z - {b})*(z**2 - {a}))", f"sign({a} - Abs(z - {b}))", f"sign(z - {a})"])
    cost = rng.choice(
        [f"Max(0, Abs(z - {b}) - {a})", f"Min({a}, Max(0, {b} - z))", f"Heaviside({a} - Abs(z))"]
    )
    steps = ("rs", "1rsb")
    return rng.choice(
        [
            ({"kappa": margin}, (*steps, "2rsb"), steps),
            ({"kappa": margin, "weights": "binary"}, ("frozen", "2rsb"), steps),
            ({"kappa": margin / 3, "spectrum": [1, 2, rng.randint(3, 30)]}, steps, ()),
            ({"activation": activation, "labels": rng.choice(["random", "plus"])}, steps, ["rs"]),
            ({"activation": f"sign(z*(z**2 - {1 + b / 2}))"}, steps, ["rs"]),  # these split while q₀ is small
            ({"cost": cost}, steps, ["rs"]),
            ({"weights": rng.choice(["ternary", "-1,2", "-2,-1,1,2"]), "kappa": a}, ["frozen"], ["rs"]),
        ]
    )


def offered(function, ansatze, *arguments, **options):
    records = []
    for ansatz in ansatze:
        with suppress(InputError, NoSolution):
            records.append(function(*arguments, ansatz, **options, digits=8))
    return records


def assert_no_better(records, name, best):
    for record in records:
        assert record.status != "stable" or abs(getattr(record, name) - best) <= 1e-7 * abs(best), record


@pytest.mark.slow
@pytest.mark.parametrize(
    "seed", [pytest.param(k, marks=() if k == 4 else pytest.mark.slow) for k in range(14)]
)
def test_no_ansatz_improves_on_a_stable_record(seed):
    rng = random.Random(seed)
    model, cold, warm = drawn_model(rng)
    edges = offered(capacity, cold[:2], **model)
    lowest, highest = (float(extreme(edge.capacity for edge in edges)) for extreme in (min, max))
    assert_no_better(edges, "capacity", lowest)
    for ratio in (min(1.03 * lowest, 0.98 * highest), highest * rng.uniform(1.1, 5)):
        ratio = round(min(ratio, 100), 3)
        states = offered(ground_state, cold, ratio, **model)
        ground = max(state.energy for state in states)
        assert_no_better(states, "energy", ground)
        for beta in (round(rng.uniform(1, 6), 2), 30) if warm else ():
            heated = offered(finite_temperature, warm, ratio, beta, **model)
            assert_no_better(heated, "free_energy", max(state.free_energy for state in heated))
            assert all(state.energy >= ground * (1 - 1e-7) for state in heated if state.status == "stable")
