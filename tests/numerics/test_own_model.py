"""Own costs, activations and weights, against closed forms, the paper's models, and a plain solver."""

from functools import partial

import mpmath
import numpy as np
import plain_own
import pytest
import sympy as sp
from scipy.special import expit

from derivations.losses import STEP
from derivations.model import RS, Discrete
from derivations.replica import finite_temperature as warm
from numerics import InputError, NoSolution, Notice, capacity, finite_temperature, ground_state
from numerics.engine.arithmetic import FLOAT64, multiprecision
from numerics.engine.system import System

RAMP = "Min(1, Max(0, kappa - z))"
WAVE = "Piecewise((1, z < -1), (1 - (z + 1)**2/2, z < 0), ((z - 1)**2/2, z < 1), (0, True))"
PLAIN = {
    "hinge": lambda z: np.maximum(0, 1 - z),
    "ramp": lambda z: np.clip(1 - z, 0, 1),
    "logistic": lambda z: np.logaddexp(0, 1 - z),
    "wave": lambda z: np.select([z < -1, z < 0, z < 1], [1, 1 - (z + 1) ** 2 / 2, (z - 1) ** 2 / 2], 0),
    "bump": lambda z: np.maximum(0, 1 - z**2),
    "step": lambda z: 1.0 * (z < 0),
    "inside": lambda z: 1.0 * (abs(z) < 1),
    "outside": lambda z: 1.0 * (abs(z) > 1),
}


@pytest.fixture(autouse=True)
def _precise():
    with mpmath.workdps(70):
        yield


def floats(record):
    return {name: float(value) for name, value in record.order_parameters.items()}


def gardner(kappa):
    kappa = mpmath.mpf(kappa)
    return 1 / ((1 + kappa**2) * mpmath.ncdf(kappa) + kappa * mpmath.npdf(kappa))


def test_hinge_matches_the_independent_value():
    record = ground_state(3, cost="hinge", kappa=1, digits=30).to_dict()
    assert record["energy"] == "1.72172041023408650389673659524"
    assert (record["ansatz"], record["status"], record["rademacher"]) == ("rs", "stable", None)


@pytest.mark.parametrize(
    ("alpha", "kappa", "engine"), [(3, "0.5", "arb"), (2.001, "0", "arb"), (40, "-1", "mpmath")]
)
def test_squared_hinge_has_its_closed_form(alpha, kappa, engine):
    found = ground_state(alpha, "rs", cost="squared-hinge", kappa=kappa, digits=50, engine=engine)
    exact = (mpmath.sqrt(mpmath.mpf(str(alpha)) / gardner(kappa)) - 1) ** 2 / 2
    assert abs(found.energy / exact - 1) < 1e-49
    assert found.status == ("bound" if kappa == "-1" else "stable")


def test_square_and_linear_costs_have_their_closed_forms():
    # The least eigenvalue of a Wishart matrix, and Hebb's rule.
    assert ground_state(9, cost="square").energy == 2
    assert ground_state(9, cost="-z").energy == -3
    assert ground_state(9, "1rsb", cost="square").order_parameters == {"chi": 0.5}


def test_up_to_the_capacity_every_sample_has_the_least_cost():
    assert ground_state(2, cost="hinge").energy == 0
    assert ground_state("0.5", cost="Max(0, 1 - z) + 3").energy == 1.5
    assert abs(capacity(cost="Max(0, 1 - z) + 3").capacity / gardner(1) - 1) < 1e-14
    assert capacity(cost="square", weights="binary").capacity == 0
    with pytest.raises(InputError, match="least cost"):
        capacity(cost="logistic")


@pytest.mark.parametrize(
    ("solve", "own", "paper"),
    [
        (partial(ground_state, 4), {"cost": "Heaviside(-z)"}, {}),
        (partial(ground_state, 13), {"cost": "Heaviside(kappa - z)", "kappa": -1}, {"kappa": -1}),
        (partial(ground_state, 4), {"activation": "-sign(z)"}, {}),
        (partial(ground_state, 2), {"weights": "-1,1"}, {"weights": "binary"}),
        (partial(finite_temperature, 3, 4), {"cost": "Heaviside(-z)"}, {}),
        (capacity, {"cost": "hinge", "kappa": -1}, {"kappa": -1}),
        (capacity, {"weights": "-1,1", "kappa": "0.5"}, {"weights": "binary", "kappa": "0.5"}),
        (
            partial(ground_state, 3, "rs", spectrum=[1, 2, 30]),
            {"cost": "Heaviside(kappa - z)", "kappa": 1},
            {"kappa": 1},
        ),
    ],
)
def test_the_papers_models_written_as_own_ones_give_the_same_record(solve, own, paper):
    ours, theirs = (solve(**options).to_dict() for options in (own, paper))
    for record in (ours, theirs):
        for name in ("cost", "activation", "weights"):
            record.pop(name, None)
    assert ours == theirs


@pytest.mark.slow
@pytest.mark.parametrize(
    ("alpha", "ansatz", "options", "costs"),
    [
        (4, "rs", {"cost": RAMP, "kappa": 1}, ["ramp"]),  # χ < 2
        ("0.6", "rs", {"cost": RAMP, "kappa": 1}, ["ramp"]),  # χ > 2
        (4, "1rsb", {"cost": RAMP, "kappa": 1}, ["ramp"]),
        (3, "rs", {"cost": "logistic", "kappa": 1}, ["logistic"]),
        pytest.param(5, "1rsb", {"cost": "Max(0, 1 - z**2)"}, ["bump"], marks=pytest.mark.slow),
        pytest.param(5, "1rsb", {"cost": WAVE}, ["wave"], marks=pytest.mark.slow),
        pytest.param(6, "1rsb", {"activation": "window"}, ["inside", "outside"], marks=pytest.mark.slow),
        pytest.param(
            8, "1rsb", {"activation": "window", "labels": "plus"}, ["outside"], marks=pytest.mark.slow
        ),
    ],
)
def test_the_ground_state_is_a_maximum_of_the_plain_functional(alpha, ansatz, options, costs):
    found = ground_state(alpha, ansatz, **options)
    plain, point = partial(plain_own.energy, [PLAIN[name] for name in costs], float(alpha)), floats(found)
    assert plain(**point) == pytest.approx(float(found.energy), abs=5e-5)
    for name, value in point.items():
        assert all(plain(**point | {name: value * share}) < plain(**point) for share in (0.9, 1.1))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("beta", "options", "costs"),
    [
        (3, {"cost": "hinge", "kappa": 1}, ["hinge"]),
        (3, {"cost": "logistic", "kappa": 1}, ["logistic"]),
        (3, {"cost": WAVE}, ["wave"]),  # a concave piece, steeper than the Gaussian
        (5, {"activation": "window"}, ["inside", "outside"]),
    ],
)
def test_the_free_energy_is_the_plain_one(beta, options, costs):
    found = finite_temperature(3, beta, digits=8, **options)
    plain = partial(plain_own.spherical_free_energy, [PLAIN[name] for name in costs], 3)
    value, (overlap,) = plain_own.stationary(partial(plain, beta), [0.6])
    assert (value, overlap) == pytest.approx((float(found.free_energy), floats(found)["q0"]), abs=2e-5)
    slope = ((beta + 1e-4) * plain(beta + 1e-4, overlap) - (beta - 1e-4) * plain(beta - 1e-4, overlap)) / 2e-4
    assert slope == pytest.approx(float(found.energy), abs=2e-5)


@pytest.mark.slow
def test_a_smooth_cost_cools_to_its_ground_state():
    cold, ground = finite_temperature(3, 1000, cost="logistic"), ground_state(3, cost="logistic")
    # Equipartition: each of the d directions holds an energy of 1/2β.
    assert 1000 * (cold.energy - ground.energy) == pytest.approx(0.5, abs=0.01)
    assert 1000 * (1 - cold.order_parameters["q0"]) / ground.order_parameters["chi"] == pytest.approx(
        1, abs=0.01
    )


@pytest.mark.slow
def test_a_smooth_cost_can_break_the_symmetry():
    found, symmetric = (ground_state(4, ansatz, cost="z**4", digits=8) for ansatz in (None, "rs"))
    assert (found.ansatz, symmetric.status) == ("1rsb", "bound") and found.energy > symmetric.energy
    assert plain_own.energy([lambda z: z**4], 4, **floats(found)) == pytest.approx(
        float(found.energy), abs=5e-5
    )


def test_an_even_model_leaves_zero_overlap_only_when_it_must():
    warm, cold = (
        finite_temperature(3, beta, activation="window", labels="plus", digits=8) for beta in (1, 5)
    )
    inside = mpmath.erf(1 / mpmath.sqrt(2))
    assert warm.order_parameters == {"q0": 0} and cold.order_parameters["q0"] > 0.4
    assert abs(warm.free_energy + 3 * mpmath.log(inside + (1 - inside) / mpmath.e)) < 1e-7


@pytest.mark.parametrize("width", ["1", "0.3"])
def test_the_symmetric_binary_perceptron_has_the_annealed_capacity(width):
    found = capacity(weights="binary", activation=f"sign({width} - Abs(z))", labels="plus", digits=40)
    assert abs(found.capacity + 1 / mpmath.log(mpmath.erf(mpmath.mpf(width) / mpmath.sqrt(2)), 2)) < 1e-38
    assert (found.order_parameters, found.status) == ({"q0": 0, "q0_hat": 0}, "stable")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("values", "options", "cost", "start"),
    [
        ((-1, 0, 1), {}, "step", (3, 0.6, 4, 0.4, 7)),
        pytest.param((0, 1), {}, "step", (2, 0.35, 5, 0.24, 7), marks=pytest.mark.slow),
        pytest.param((-1, 2), {"cost": RAMP, "kappa": 1}, "ramp", None, marks=pytest.mark.slow),
    ],
)
def test_the_frozen_state_is_the_plain_one(values, options, cost, start):
    found = ground_state(3, weights=values, **options)
    *rest, beta = floats(found).values()
    plain = partial(plain_own.discrete_free_energy, values, [PLAIN[cost]], 3)
    value, point = plain_own.stationary(plain, start or 0.98 * np.array([beta, *rest]))
    assert value == pytest.approx(float(found.energy), abs=1e-5)
    assert point == pytest.approx([beta, *rest], rel=2e-3)


@pytest.mark.slow
def test_at_no_margin_only_the_ratios_of_the_weights_matter():
    small, large = (capacity(weights=values) for values in ("ternary", "-30,0,30"))
    assert small.capacity == large.capacity > capacity(weights="binary").capacity
    assert abs(large.order_parameters["Q"] / small.order_parameters["Q"] - 900) < 1e-10


@pytest.mark.slow
@pytest.mark.parametrize(
    ("size", "options"), [(100, {"activation": "window", "labels": "plus"}), (10, {"kappa": -1})]
)
def test_weights_too_large_to_use_leave_the_binary_capacity(size, options):
    wide = capacity(weights=(-size, -1, 1, size), **options)
    assert abs(wide.capacity / capacity(weights="binary", **options).capacity - 1) < 1e-13


@pytest.mark.parametrize("alpha", ["1.81588", "2"])
def test_the_symmetric_binary_perceptron_freezes_at_the_annealed_energy(alpha):
    found = ground_state(alpha, weights="binary", activation="window", labels="plus")
    errors, inside = found.energy / mpmath.mpf(alpha), mpmath.erf(1 / mpmath.sqrt(2))
    # 2^d times the chance of so few errors is one.
    rate = errors * mpmath.log(errors / (1 - inside)) + (1 - errors) * mpmath.log((1 - errors) / inside)
    assert abs(mpmath.mpf(alpha) * rate - mpmath.log(2)) < 1e-14


TWO_SIZES = [-1, -0.1, 0.1, 1]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("values", "kappa"),
    [
        (TWO_SIZES, "-0.2"),
        ([-0.01, 0.01], -2),
        pytest.param(TWO_SIZES, -2, marks=pytest.mark.slow),
        pytest.param([0.1, 1], -2, marks=pytest.mark.slow),
        pytest.param([-100, -0.01, 0.01, 100], "-0.02", marks=pytest.mark.slow),
    ],
)
def test_small_weights_store_every_sample_at_a_negative_margin(values, kappa):
    assert ground_state(6, weights=values, kappa=kappa).energy == 0


@pytest.mark.slow
@pytest.mark.parametrize("values", [TWO_SIZES, pytest.param([-10, -0.1, 0.1, 10], marks=pytest.mark.slow)])
def test_rare_large_weights_leave_the_results_of_the_small_ones(values):
    own, binary = {"weights": values, "kappa": "-0.2"}, {"weights": "binary", "kappa": -2}
    assert abs(capacity(**own).capacity / capacity(**binary).capacity - 1) < 1e-14
    assert abs(ground_state(40, **own).energy / ground_state(40, **binary).energy - 1) < 1e-14


def test_factoring_out_one_size_changes_nothing():
    assert warm.around_one_size(warm.frozen(Discrete((-2, 1, 2)), STEP, RS), sp.S.One).derivation.check()


@pytest.mark.slow
@pytest.mark.parametrize("weights", ["spherical", pytest.param("binary", marks=pytest.mark.slow)])
def test_a_tiny_overlap_is_found_in_a_few_evaluations(monkeypatch, weights):
    precise, evaluate = [], System.evaluate

    def counted(self, point, parameters, precision, hessian=False):
        precise.append(precision.arithmetic.digits > 20)
        return evaluate(self, point, parameters, precision, hessian)

    monkeypatch.setattr(System, "evaluate", counted)
    found = finite_temperature("1e-6", "0.01", cost="logistic", weights=weights, digits=8)
    # To first order in α, q₀ is α times the square of the mean stability of one sample.
    moments = [
        mpmath.quad(
            lambda z, n=n: z**n * mpmath.npdf(z) * (1 + mpmath.exp(-z)) ** mpmath.mpf("-0.01"), [-15, 0, 15]
        )
        for n in (0, 1)
    ]
    assert abs(found.order_parameters["q0"] / (moments[1] / moments[0]) ** 2 * 10**6 - 1) < 1e-7
    assert sum(precise) < 12


@pytest.mark.slow
def test_sparse_weights_freeze_where_rs_is_unstable():
    found = ground_state(3, weights="ternary", cost="square", kappa="0.2", digits=15)
    norm, norm_hat, overlap, field, beta = floats(found).values()
    noise = np.linspace(0, 8, 10**6)
    used = expit((norm_hat - field) / 2 + np.sqrt(field) * noise)  # the chance that a weight is not zero
    variance = used * (1 - used)
    mean, square = (
        2 * np.mean(variance**k * np.exp(-(noise**2) / 2)) * 8 / np.sqrt(2 * np.pi) for k in (1, 2)
    )
    assert mean == pytest.approx(norm - overlap, rel=1e-3)
    assert 3 * (beta / (1 + beta * mean)) ** 2 * square > 2
    assert found.status == "bound" and found.energy < 3 * 0.2**2 / 2


@pytest.mark.slow
@pytest.mark.parametrize("options", [{"activation": "window"}, {"cost": RAMP, "kappa": 1}])
def test_another_value_can_only_lower_the_energy(options):
    fewer, more = (ground_state(1.5, weights=values, **options) for values in ("-0.5,10", "-0.5,1,10"))
    assert 0 < more.energy < fewer.energy


@pytest.mark.slow
def test_weights_too_rare_to_resolve_are_refused():
    with pytest.raises(NoSolution, match="too rare"):
        ground_state(100, weights="ternary", cost="square", kappa=1)


@pytest.mark.parametrize(("alpha", "kappa"), [("0.5", 1), ("0.1", 3)])
def test_the_square_cost_is_solved_at_its_capacity(alpha, kappa):
    assert ground_state(alpha, cost="square", kappa=kappa).energy == 0


@pytest.mark.slow
def test_discrete_weights_start_from_their_counting_entropy():
    hot = finite_temperature("1e-6", 1, weights="-2,0,1", digits=8)
    assert (
        abs(hot.entropy - mpmath.log(3)) < 1e-6 and abs(hot.order_parameters["Q"] - mpmath.mpf(5) / 3) < 1e-5
    )


def test_weights_of_zero_can_be_a_ground_state():
    assert ground_state(50, weights="ternary", kappa=-1).energy == 0
    with pytest.raises(InputError, match="infinite"):
        capacity(weights="ternary", cost="hinge")


def test_orthogonal_least_squares_is_exact():
    # With XᵀX = αI the quadratic term is constant, and the linear one is Hebb's rule.
    found = ground_state(3, cost="square", kappa=1, spectrum="orthogonal", digits=30)
    assert abs(found.energy - (3 - mpmath.sqrt(3))) < 1e-29


@pytest.mark.slow
def test_where_no_step_is_found_the_default_says_so():
    two_points = partial(ground_state, "0.7", cost="Min(z**2, (z - 1)**2)")
    with pytest.warns(Notice, match="this is RS"):
        assert two_points().status == "bound"
    with pytest.raises(NoSolution, match="try ansatz rs"):
        two_points("1rsb")


@pytest.mark.parametrize("engine", ["float64", "arb", "mpmath"])
@pytest.mark.parametrize(("square", "linear"), [(-1, 0.75), (0.5, 0.75), (0.5, 0), (3, -2), (3, 0)])
def test_a_truncated_moment_is_its_integral(engine, square, linear):
    ops = FLOAT64 if engine == "float64" else multiprecision(engine, 40)
    for power in range(4):
        exact = mpmath.quad(
            lambda t, n=power: t**n * mpmath.exp(square * t**2 + linear * t) * mpmath.npdf(t), [-0.5, 2]
        )
        with ops.active():
            found = ops.result(ops.moment(power, *ops.array([float(square), float(linear), -0.5, 2.0])))
        assert abs(found / exact - 1) < 10.0 ** (4 - ops.digits)


@pytest.mark.slow
def test_an_activation_with_a_spectrum_stores_up_to_its_capacity_however_often_it_is_asked():
    model = {"activation": "sign(Abs(z - 0.2) - 0.4)", "labels": "plus", "spectrum": "orthogonal"}
    edge = float(capacity("rs", **model, digits=6).capacity)
    below, above, further, again = (
        ground_state(f"{edge * share:.6f}", "rs", **model, digits=6).energy
        for share in (0.99, 1.01, 1.02, 1.02)
    )
    # The energy leaves zero linearly, at the capacity that its own functional gives.
    assert below == 0 and float(further / above) == pytest.approx(2, rel=0.01) and again == further
