import random
import threading
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from fractions import Fraction
from functools import partial

import flint
import mpmath
import pytest
import sympy as sp
from reference_values import GARDNER_CAPACITY_AT_HALF, GASP, SPHERICAL, STOJNIC_ONE_STEP, digits_of
from solving import setup, solution

import numerics
from derivations import ParisiMatrix, rules, symbols
from derivations.model import Ansatz
from numerics import InputError, NoSolution, ground_state, saddle_point_equations
from numerics.engine.problem import locate
from numerics.problems import sphere


def energy(*arguments, **keywords):
    return Fraction(ground_state(*arguments, **keywords).to_dict()["energy"])


def capacity(ansatz, kappa):
    return float(solution(setup(kappa=kappa), "capacity", ansatz).value)


@pytest.mark.parametrize(("ansatz", "alpha", "kappa", "expected"), SPHERICAL)
def test_reference_values(ansatz, alpha, kappa, expected):
    assert (
        ground_state(alpha, ansatz, kappa=kappa, digits=digits_of(expected)).to_dict()["energy"] == expected
    )


@pytest.mark.parametrize(("alpha", "expected"), GASP)
def test_other_peoples_code(alpha, expected):
    assert abs(ground_state(alpha, "rs").energy - expected) < 1e-6


def test_rademacher_complexity_is_one_minus_twice_the_error_rate():
    record = ground_state("1e12", digits=30).to_dict()
    # Six digits cancel here, and all thirty must still be right.
    longer = 1 - 2 * energy("1e12", digits=45) / 10**12
    assert abs(Fraction(record["rademacher"]) / longer - 1) < 1e-29
    assert ground_state(4, kappa="0.1").rademacher is None


def test_one_step_against_nested_quadrature_from_the_definition():
    """Nothing derived is used: the minimum over z is a comparison of two candidates."""
    from scipy.integrate import quad

    fp = mpmath.fp
    result = ground_state(7, kappa="-0.3", digits=12)
    chi, omega, q0 = map(float, result.order_parameters.values())
    kappa, spread = -0.3, (1 - q0) ** 0.5

    def inner(mean):
        def integrand(h):
            return fp.npdf(h, mean, spread) * fp.exp(
                -omega * chi * min(1, max(0, kappa - h) ** 2 / (2 * chi))
            )

        return quad(integrand, -12, 12, points=[kappa - (2 * chi) ** 0.5, kappa, mean], epsabs=1e-14)[0]

    outer = quad(lambda t: fp.npdf(t) * fp.log(inner(q0**0.5 * t)), -8, 8, epsabs=1e-12)[0]
    stiffness = 1 + omega * (1 - q0)
    direct = -(fp.log(stiffness) / 2 + 7 * outer) / (omega * chi) - q0 / (2 * chi * stiffness)
    assert abs(direct - result.energy) < 1e-9


def _doubled_multiplicity(spectrum):
    def altered(matrix):
        (first, once), *rest = spectrum(matrix)
        return tuple((value, 2 * count) for value, count in ((first, once), *rest))

    return altered


def _shifted_edges(function):
    return lambda expr: function(expr).subs(symbols.kappa, symbols.kappa + sp.Rational(1, 5))


@pytest.mark.slow
@pytest.mark.parametrize("ansatz", ["rs", "1rsb"])
@pytest.mark.parametrize("what", ["determinant", "envelope"])
def test_altering_a_rule_changes_the_number(rederive, ansatz, what):
    expected = next(Fraction(row[3]) for row in SPHERICAL if row[:3] == (ansatz, "10", "0"))
    if what == "determinant":
        rederive.setattr(ParisiMatrix, "spectrum", _doubled_multiplicity(ParisiMatrix.spectrum))
    else:
        rederive.setattr(
            rules.minimise_by_cases, "function", _shifted_edges(rules.minimise_by_cases.function)
        )
    assert abs(energy(10, ansatz) - expected) > 0.1


@pytest.mark.slow
def test_energy_is_exactly_zero_up_to_each_capacity():
    for ansatz in ("rs", "1rsb"):
        result = ground_state(2, ansatz)
        assert (result.energy, result.rademacher, result.order_parameters) == (0, 1, {})
    gardner = Fraction(GARDNER_CAPACITY_AT_HALF)
    assert energy(gardner - Fraction(1, 10**29), kappa="1/2") == 0
    assert energy(gardner * Fraction("1.001"), kappa="1/2") > 0
    for kappa, published in STOJNIC_ONE_STEP:
        assert energy(published * 0.998, "1rsb", kappa=kappa) == 0
        assert (
            energy(published * 1.002, "1rsb", kappa=kappa) > 0 == energy(published * 1.002, "rs", kappa=kappa)
        )


def test_default_ansatz():
    assert (ground_state(1).ansatz, ground_state(1).status) == ("rs", "stable")
    assert ground_state(4).ansatz == "1rsb"
    assert ground_state(4, "rs").status == "bound"


def test_too_close_to_capacity_is_refused():
    with pytest.raises(InputError, match="capacity 2.0"):
        ground_state("2.000001")


@pytest.mark.slow
@pytest.mark.parametrize("kappa", [-2, -0.3, -1e-6, 0, 3])
@pytest.mark.parametrize("end", ["capacity", "1e12"])
def test_corners_of_the_range(kappa, end):
    alpha = capacity("1rsb", kappa) * 1.001 if end == "capacity" else end
    assert energy(alpha, "1rsb", kappa=kappa) > energy(alpha, "rs", kappa=kappa) >= 0


@pytest.mark.slow
@pytest.mark.parametrize(
    "seed", [*range(4), *(pytest.param(k, marks=pytest.mark.slow) for k in range(4, 60))]
)
def test_properties_at_random_points(seed):
    draw = random.Random(seed)
    kappa = round(draw.uniform(-2, 2.99), 3)
    alpha = min(9e11, capacity("rs", kappa) * (1 + 10 ** draw.uniform(-3, draw.choice([1, 12]))))
    found = {}
    for ansatz in ("rs", "1rsb"):
        short, long = (ground_state(alpha, ansatz, kappa=kappa, digits=n).to_dict() for n in (20, 40))
        for name, rough in [("energy", short["energy"]), *short["order_parameters"].items()]:
            fine = long["order_parameters"].get(name, long["energy"])
            unit = Fraction(10) ** Decimal(rough).as_tuple().exponent
            assert abs(Fraction(rough) - Fraction(fine)) <= unit * Fraction("0.51")
        found[ansatz] = Fraction(long["energy"])
        assert energy(alpha * 1.01, ansatz, kappa=kappa) > found[ansatz]
        assert energy(alpha, ansatz, kappa=kappa + 0.01) > found[ansatz]
    assert found["1rsb"] > found["rs"]


@pytest.mark.slow
@pytest.mark.parametrize(("alpha", "wide"), [("2.0837", True), ("2.0840", False)])
def test_the_higher_of_two_maxima_is_reported(alpha, wide):
    from numerics.engine.refine import refine

    problem = sphere.problem_of(setup(), "energy", Ansatz(1))
    parameters = {"alpha": Fraction(alpha), "kappa": Fraction("-0.025")}
    seeds = [(2.08, -2.1, 5), (2.08, 0.1, 6.4)]
    low, high = (refine(problem, parameters, locate(problem, parameters, [s]), 15) for s in seeds)
    assert high.point["Omega"] > 10 * low.point["Omega"]
    assert (high.value > low.value) == wide
    assert abs(ground_state(alpha, kappa="-0.025").energy / max(low.value, high.value) - 1) < 1e-14


def test_collapse_onto_rs_is_an_error(rederive):
    follow = sphere._followed
    rederive.setattr(sphere, "_followed", lambda setup, steps, *rest: follow(setup, 0, *rest))
    with pytest.raises(NoSolution, match="could be told from RS"):
        ground_state(4, "1rsb")


@pytest.mark.slow
def test_a_quadrature_that_does_not_converge_is_an_error(monkeypatch):
    from numerics.engine.compile import gateway

    exact = gateway.integrate

    def biased(arithmetic, function, features, digits, pace):
        return exact(arithmetic, function, features, digits, pace) * (1 + arithmetic.rational(digits, 10**20))

    monkeypatch.setattr(gateway, "integrate", biased)
    monkeypatch.setattr("numerics.engine.refine._MOST_PASSES", 7)
    with pytest.raises(NoSolution, match="did not settle"):
        ground_state(4, digits=25)


@pytest.mark.slow
def test_most_digits():
    assert ground_state(4, "rs", digits=1000).to_dict()["energy"].startswith(SPHERICAL[1][3][:-1])
    hundred = ground_state(4, digits=100)
    assert max(map(abs, saddle_point_equations(4, digits=3).residuals(**hundred.order_parameters))) < 1e-98


@pytest.mark.parametrize(("ansatz", "digits"), [("rs", 200), ("1rsb", 30)])
def test_engines_agree(ansatz, digits):
    arb, pure = (ground_state(30, ansatz, kappa=-1, digits=digits, engine=e) for e in ("arb", "mpmath"))
    assert arb == pure


def test_callers_precision_is_neither_read_nor_changed():
    expected = {digits: ground_state(5, digits=digits) for digits in (8, 25, 40)}
    found = {}
    with mpmath.workdps(5), flint.ctx.workprec(17):
        threads = [
            threading.Thread(target=lambda n=n: found.update({n: ground_state(5, digits=n)}))
            for n in expected
        ]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        assert (mpmath.mp.dps, flint.ctx.prec) == (5, 17)
    assert found == expected


@pytest.mark.slow
def test_different_solvers_at_once():
    calls = [
        partial(ground_state, 5, "2rsb", digits=12),
        partial(ground_state, 6, "rs", digits=60, certify=True),
        partial(ground_state, 7, "rs", digits=25, engine="mpmath"),
        partial(numerics.capacity, weights="binary", kappa="0.3", digits=40),
        partial(numerics.teacher, 2, digits=20, certify=True),
    ]
    with mpmath.workdps(7), flint.ctx.workprec(19), ThreadPoolExecutor(len(calls)) as pool:
        found = list(pool.map(lambda call: call().to_dict(), calls))
        assert (mpmath.mp.dps, flint.ctx.prec) == (7, 19)
    for record, call in zip(found, calls, strict=True):
        alone = call().to_dict()
        for name in ("energy", "capacity", "overlap", "lower", "upper"):
            assert record.get(name) == alone.get(name)


@pytest.mark.parametrize("ansatz", ["rs", "1rsb"])
@pytest.mark.parametrize(
    "alpha, kappa", [("2.0003", 0), (4, 0), ("13.2", -1), ("0.1003", 3), ("1e5", 1), ("1e11", 0)]
)
def test_digits_from_machine_numbers_are_those_from_arb(alpha, kappa, ansatz):
    quick, precise = (ground_state(alpha, ansatz, kappa=kappa, digits=digits) for digits in (10, 25))
    pairs = [(quick.energy, precise.energy)] + [
        (v, precise.order_parameters[n]) for n, v in quick.order_parameters.items()
    ]
    assert [short.text for short, _ in pairs] == [long.shortened(10) if long else "0" for _, long in pairs]
