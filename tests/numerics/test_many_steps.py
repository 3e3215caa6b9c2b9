"""Two or more steps of symmetry breaking, and infinitely many."""

import json
import pickle
from decimal import Decimal
from fractions import Fraction
from itertools import pairwise

import mpmath
import numpy as np
import pytest
import reference_values as reference
import sympy as sp
from solving import setup, solution

from derivations import Functional, GaussianAverage, Line, ground_state_functional
from derivations.checks.arithmetic import Accuracy
from derivations.checks.evaluator import Evaluator
from derivations.objects.averages import Cascade, Smoothed
from derivations.symbols import h, xi0
from numerics import InputError, NoSolution, capacity, curve, ground_state
from numerics.engine.arithmetic import DOUBLE, Precision
from numerics.engine.recursion import cascade, extrapolation
from numerics.engine.recursion.system import RecursiveSystem
from numerics.engine.refine import Solution
from numerics.engine.system import System
from numerics.problems import replicons, staircase

MODEL = {"alpha": Fraction(3), "kappa": Fraction(1, 2)}


def evaluated(steps, point, precision=DOUBLE, hessian=False):
    return RecursiveSystem(ground_state_functional(f"{steps}rsb")).evaluate(point, MODEL, precision, hessian)


@pytest.mark.slow
def test_the_sweeps_agree_with_nested_quadrature_of_sympys_derivatives():
    functional, point = ground_state_functional("2rsb"), [0.4, 0.7, 1.5, 0.2, 0.45]
    at = dict(zip([*functional.variables, *functional.parameters], [*point, 3.0, 0.5], strict=True))
    found = evaluated(2, point)
    for expr, value in zip(
        [functional.expr, *functional.equations], [found.value, *found.gradient], strict=True
    ):
        assert Evaluator(expr)(at, Accuracy(nodes=50)) == pytest.approx(float(value), rel=1e-9)


def test_the_hessian_is_the_derivative_of_the_gradient():
    point = np.array([0.1, 0.02, 5, 900, 0.6, 0.85, 0.999])
    hessian = np.array(evaluated(3, point, hessian=True).hessian, dtype=float)
    for row, step in zip(hessian, np.diag(1e-4 * np.minimum(point, abs(1 - point))), strict=True):
        above, below = (np.array(evaluated(3, point + side * step).gradient, dtype=float) for side in (1, -1))
        assert (above - below) / (2 * step.sum()) == pytest.approx(row, rel=1e-5, abs=1e-8 * abs(row).max())


@pytest.mark.slow
@pytest.mark.parametrize("level", range(5))
def test_equal_exponents_leave_one_step_fewer(level):
    ys, qs = [1, 2, 4, 9, 30], [0.3, 0.6, 0.8, 0.9, 0.97]
    split = [0.1, *ys[: level + 1], *ys[level:], *qs[: level + 1], qs[level] + 0.02, *qs[level + 1 :]]
    assert float(evaluated(6, split).value) == pytest.approx(
        float(evaluated(5, [0.1, *ys, *qs]).value), abs=1e-14
    )


def test_the_work_is_linear_in_the_number_of_steps(monkeypatch):
    entries, block = [], cascade.Level._block

    def counted(*arguments):
        found = block(*arguments)
        entries[-1] += found.tilted.size
        return found

    monkeypatch.setattr(cascade.Level, "_block", counted)
    for steps in (3, 5, 7):
        entries.append(0)
        evaluated(steps, [0.01, *np.arange(1.0, steps + 1), *(1 - 0.5 * 0.3 ** np.arange(steps))])
    assert entries[2] - entries[1] < 1.5 * (entries[1] - entries[0])


@pytest.mark.slow
def test_the_engines_agree():
    point = [0.1, 2, 9, 0.6, 0.9]
    rough, arb, pure = (
        evaluated(2, point, precision)
        for precision in (DOUBLE, Precision.of("arb", 16, 2), Precision.of("mpmath", 16, 2))
    )
    for one, other, tolerance in ((rough, arb, 1e-14), (arb, pure, 1e-30)):
        for a, b in zip([one.value, *one.gradient], [other.value, *other.gradient], strict=True):
            assert abs(a - b) < tolerance


@pytest.mark.slow
@pytest.mark.parametrize("steps, energy", reference.MANY_STEPS_AT_4)
def test_reference_energies(steps, energy):
    found = ground_state(4, f"{steps}rsb", digits=10)
    assert abs(found.energy - mpmath.mpf(energy)) < 1.5e-10
    assert found.status == "bound"
    q, y = (found.order_parameters[name] for name in "qy")
    assert len(q) == len(y) == steps and all(a < b for values in (q + [1], y) for a, b in pairwise(values))


@pytest.mark.slow
@pytest.mark.parametrize("alpha, steps, scaled", reference.MANY_STEPS_SCALED)
def test_reference_complexities(alpha, steps, scaled):
    found = ground_state(alpha, f"{steps}rsb", digits=10)
    assert float(found.rademacher) * float(alpha) ** 0.5 == pytest.approx(scaled, abs=6e-7)


@pytest.mark.parametrize("alpha, kappa", [(4, 0), (1000, "-1/2")])
@pytest.mark.slow
def test_two_steps_to_25_digits_by_another_quadrature(alpha, kappa):
    found, functional = ground_state(alpha, "2rsb", kappa=kappa, digits=25), ground_state_functional("2rsb")

    def convolved(function, _, variances, exponents):
        inner = Smoothed(
            sp.exp(exponents[0] * function), h, sp.sqrt(variances[0]) * xi0, sp.sqrt(variances[1]), 0
        )
        return GaussianAverage(sp.log(inner), xi0) / exponents[0]

    line = Line("e", functional.expr.replace(Cascade, convolved))
    system = System(Functional(line, functional.variables, functional.parameters))
    known = found.order_parameters
    other = system.evaluate(
        [known["chi"], *known["y"], *known["q"]],
        {"alpha": found.alpha, "kappa": found.kappa},
        Precision.of("arb", 26, 4),
    )
    assert abs(other.value / found.energy - 1) < 1e-24
    assert max(map(abs, other.gradient)) < 1e-15 * found.energy


@pytest.mark.slow
def test_the_digits_shown_of_each_order_parameter_are_right():
    rough, fine = (
        ground_state(1e6, "3rsb", digits=digits).to_dict()["order_parameters"] for digits in (10, 20)
    )
    pairs = [(rough["chi"], fine["chi"]), *zip(rough["q"] + rough["y"], fine["q"] + fine["y"], strict=True)]
    for shown, better in ((Decimal(a), Decimal(b)) for a, b in pairs):
        assert 5 <= len(shown.as_tuple().digits) < len(better.as_tuple().digits)
        assert abs(shown - better) <= Decimal(1).scaleb(shown.as_tuple().exponent)


@pytest.mark.slow
@pytest.mark.parametrize("alpha, kappa", [("1e8", 0), ("2.02", 0), (14, -1), ("1e6", 3)])
def test_twelve_steps_improve_on_eight(alpha, kappa):
    eight, twelve = (ground_state(alpha, f"{steps}rsb", kappa=kappa, digits=10).energy for steps in (8, 12))
    one = ground_state(alpha, "1rsb", kappa=kappa).energy
    assert 0 < twelve - eight < (eight - one) / 50


@pytest.mark.slow
@pytest.mark.parametrize("kappa, published", reference.STOJNIC_TWO_STEP)
def test_capacity(kappa, published):
    one, two, three = (capacity(ansatz, kappa=kappa, digits=10) for ansatz in ("1rsb", "2rsb", "3rsb"))
    assert one.capacity > two.capacity > three.capacity
    assert float(two.capacity) == pytest.approx(published, rel=1e-3)
    assert two.status == three.status == "bound"


@pytest.mark.slow
def test_the_full_capacity_lies_just_below_that_of_four_steps():
    full, four, three = (capacity(a, kappa="-0.5", digits=6).capacity for a in ("full", "4rsb", "3rsb"))
    assert 0 < four - full < three - four


def test_the_contact_replicon_reduces_to_that_of_one_step():
    one = solution(setup(kappa=-1), "capacity", "1rsb")
    split = {"Omega": [one.point["Omega"]] * 2, "q": [one.point["q0"], 0.9]}
    two = replicons.contacts(setup(kappa=-1), Solution(one.value, point=split))
    assert float(two) == pytest.approx(float(replicons.contacts(setup(kappa=-1), one)), abs=1e-4)


@pytest.mark.slow
def test_energy_between_the_capacities():
    assert capacity("2rsb", kappa="0.5").capacity == capacity("rs", kappa="0.5").capacity
    assert ground_state("12.28", "2rsb", kappa=-1).energy == 0 == ground_state(2, "full").energy
    near, further = (ground_state(alpha, "2rsb", kappa=-1, digits=8).energy for alpha in ("12.30", "12.31"))
    assert ground_state("12.31", "1rsb", kappa=-1).energy == 0 < near < further


@pytest.mark.slow
def test_full_rsb():
    found = ground_state(4, "full")
    assert (found.to_dict()["energy"], found.digits, found.status) == (reference.FULL_RSB_AT_4, 6, "stable")
    assert 0 < found.error_estimate < 1e-7
    assert pickle.loads(pickle.dumps(found)).to_dict() == found.to_dict()


@pytest.mark.slow
@pytest.mark.parametrize("alpha", ["2.05", "1e4"])
def test_full_rsb_lies_just_beyond_twelve_steps(alpha):
    full, many, fewer = (
        ground_state(alpha, a, digits=d) for a, d in (("full", 6), ("12rsb", 10), ("8rsb", 10))
    )
    unit = 10 ** mpmath.floor(mpmath.log10(full.rademacher) - 5)
    assert -unit < many.rademacher - full.rademacher < (fewer.rademacher - many.rademacher) / 2 + unit


def test_the_extrapolation_knows_when_it_is_wrong():
    steps = (4, 6, 8, 12, 16)
    value, error = extrapolation.limit({k: 1 - (k + 0.6) ** -4 + (k + 1) ** -7 for k in steps})
    assert abs(value - 1) < error < 1e-6
    value, error = extrapolation.limit({k: 1 - k**-2.0 for k in steps})
    assert error > 1e-4
    assert extrapolation.limit(dict.fromkeys(steps[:4], 1.0))[1] == float("inf")


@pytest.mark.slow
def test_digits_that_the_extrapolation_cannot_reach_are_an_error(monkeypatch):
    monkeypatch.setattr(staircase, "TO_THE_LIMIT", (2, 3, 4, 6, 8))
    with pytest.raises(NoSolution, match="did not settle to 8 digits"):
        ground_state(100, "full", tree="erf", digits=8)


def test_command_and_curve(run):
    code, out, _ = run("energy", "--alpha", 4, "--ansatz", "3RSB", "--digits", 8, "--json")
    record = json.loads(out)
    assert (code, record["ansatz"], record["energy"]) == (0, "3rsb", "0.31051648")
    assert list(record["order_parameters"]) == ["chi", "q", "y"] and "error_estimate" not in record
    assert [point.to_dict()["energy"] for point in curve([1, 4], ansatz="2rsb", digits=6)] == [
        "0",
        "0.310406",
    ]


@pytest.mark.parametrize(
    "function, arguments, message",
    [
        (ground_state, {"alpha": "2e8", "ansatz": "2rsb"}, "at most 1e8"),
        (ground_state, {"alpha": "2e8", "ansatz": "full"}, "at most 1e8"),
        (ground_state, {"alpha": 4, "ansatz": "17rsb"}, "2rsb to 16rsb, full"),
        (ground_state, {"alpha": 4, "ansatz": "full", "digits": 13}, "from 1 to 12"),
        (ground_state, {"alpha": "2.001", "ansatz": "3rsb"}, "at least 1e-3"),
        (ground_state, {"alpha": 4, "ansatz": "2rsb", "spectrum": "orthogonal"}, "rs, 1rsb for spherical"),
        (ground_state, {"alpha": 4, "ansatz": "3rsb", "weights": "binary"}, "frozen, 2rsb for binary"),
        (capacity, {"ansatz": "2rsb", "kappa": "-0.01"}, "use 1rsb"),
    ],
)
def test_limits(function, arguments, message):
    with pytest.raises(InputError, match=message):
        function(**arguments)


def test_binary_weights_take_a_further_step_only_where_frozen_is_unstable():
    frozen, same = (ground_state(2, ansatz, weights="binary", digits=10) for ansatz in ("frozen", "2rsb"))
    assert (same.ansatz, same.energy, same.status) == ("2rsb", frozen.energy, "stable")
