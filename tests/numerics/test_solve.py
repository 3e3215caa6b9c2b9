"""`solve` on functionals that are typed in: against reference values, our own solvers, and plain mpmath."""

import json
import pickle
import warnings

import mpmath
import pytest
import sympy as sp
import sympy.stats

from derivations import (
    BINARY,
    Cost,
    Functional,
    H,
    LabelAverage,
    Minimum,
    Model,
    Moreau,
    PriorAverage,
    Within,
    formulate,
)
from derivations import GaussianAverage as E
from derivations.symbols import chi, q0, q1, x
from derivations.symbols import z as stability
from numerics import InputError, NoSolution, Notice, finite_temperature, ground_state, solve

alpha, beta, h, J, m, p, q, t, u, z = sp.symbols("alpha beta h J m p q t u z")
y = sp.Symbol("y", positive=True)

RS = -beta * (1 - q) ** 2 / 4 - E(sp.log(2 * sp.cosh(beta * (sp.sqrt(q) * z + h))), z) / beta
FIELD = sp.sqrt(q0) * z + sp.sqrt(q1 - q0) * u + h
ONE_STEP = -beta * (1 - 2 * q1 + (1 - x) * q1**2 + x * q0**2) / 4 - E(
    sp.log(E((2 * sp.cosh(beta * FIELD)) ** x, u)), z
) / (beta * x)
GLASS = Functional(RS, [q], observables={"m": E(sp.tanh(beta * (sp.sqrt(q) * z + h)), z)})
FERROMAGNET = Functional(J * m**2 / 2 + RS.subs(h, J * m), [q, m])
P_SPIN = p * chi / 2 + y * (1 - q0**p) / 2 + sp.log(1 + y * (1 - q0) / chi) / y + q0 / (chi + y * (1 - q0))


def test_sherrington_kirkpatrick_at_rs():
    found = solve(GLASS, {"beta": 0.8, "h": 0.5}, digits=30)
    assert (found.kind, str(found.value)) == ("maximum", "-1.15793970600469851637607274372")
    with mpmath.workdps(35):
        width = mpmath.sqrt(found.order_parameters["q"])
        mean = mpmath.quad(
            lambda s: mpmath.npdf(s) * mpmath.tanh((width * s + 0.5) * 4 / 5), [-14, -4, 0, 4, 14]
        )
        assert abs(found.m - mean) < 1e-29


@pytest.mark.slow
@pytest.mark.parametrize("start", [None, {"q0": 0.3, "q1": 0.8, "x": 0.3}])
def test_sherrington_kirkpatrick_at_one_step(start):
    found = solve(Functional(ONE_STEP, [q0, q1, x]), {"beta": 3, "h": 0}, start, digits=10)
    assert (found.kind, str(found.value)) == ("maximum", "-0.7719850065")


@pytest.mark.slow
def test_a_kink_in_the_inner_average():
    inner = E(sp.exp(y * abs(FIELD.subs({q1: 1, h: 0}))), u)
    found = solve(Functional(y * (q0**2 - 1) / 4 + E(sp.log(inner), z) / y, [y, q0]), digits=6)
    assert (found.kind, str(found.value)) == ("minimum", "0.765259")


@pytest.mark.slow
@pytest.mark.parametrize(("order", "value"), [(3, "1.171674779"), (4, "1.26860968945080902799710894789")])
def test_a_solution_at_the_end_of_a_range(order, value):
    found = solve(Functional(P_SPIN / 2, [chi, y, q0]), {"p": order}, digits=len(value) - 1)
    assert (str(found.value), found.at_an_end, found.order_parameters["q0"]) == (value, ("q0",), 0)


@pytest.mark.slow
def test_a_tiny_overlap_is_not_taken_for_zero():
    assert solve(GLASS, {"beta": 0.8, "h": 0}).at_an_end == ("q",)
    found = solve(GLASS, {"beta": 0.8, "h": 1e-8})
    assert not found.at_an_end
    assert abs(found.order_parameters["q"] / (0.64e-16 / 0.36) - 1) < 1e-13


def test_a_tiny_observable_keeps_its_digits():
    found = solve(Functional((q - 20) ** 2 + 1, [q], observables={"tail": H(q), "none": q - 20}))
    assert found.none == 0 and abs(found.tail / mpmath.ncdf(-20) - 1) < 1e-14


def test_a_survey_says_what_else_it_found():
    with pytest.warns(Notice, match="one of 3"):
        found = solve(FERROMAGNET, {"beta": 2, "J": 1.5})
    assert found.kind == "saddle" and found.order_parameters["m"] > 0.7
    (other,) = (other for other in found.others if other["kind"] == "maximum")
    glass = solve(FERROMAGNET, {"beta": 2, "J": 1.5}, other["start"])
    assert glass.order_parameters["m"] == 0 and glass.value == solve(GLASS, {"beta": 2, "h": 0}).value
    assert json.loads(json.dumps(found.to_dict()))["others"] == list(found.others)
    assert pickle.loads(pickle.dumps(found)) == found


@pytest.mark.slow
@pytest.mark.parametrize(
    ("envelope", "options"),
    [
        (Minimum(u**2 / 2 + sp.Max(0, 1 - z - sp.sqrt(chi) * u), u), {"cost": "hinge", "kappa": 1}),
        (Minimum((u - z) ** 2 / (2 * chi) + sp.log(1 + sp.exp(h - u)), u), {"cost": "logistic", "kappa": 1}),
        (Moreau(sp.Heaviside(h - u), u, z, chi), {"kappa": 1}),
        (Moreau(sp.Min(1, sp.Max(0, h - u)), u, z, chi), {"cost": "Min(1, Max(0, 1 - z))"}),
    ],
)
@pytest.mark.parametrize("load", [0.7, 3])
def test_minima_give_our_own_energies(envelope, options, load):
    functional = Functional(-1 / (2 * chi) + alpha * E(envelope, z), [chi])
    found = solve(functional, {"alpha": load, "h": 1} if envelope.has(h) else {"alpha": load})
    assert found.value == ground_state(load, "rs", **options).energy


@pytest.mark.slow
@pytest.mark.parametrize("ansatz", ["rs", "1rsb", "2rsb"])
def test_our_own_functionals(ansatz):
    found, ours = (
        solve(formulate(Model(), ansatz), {"alpha": 4, "kappa": 0}, digits=12),
        ground_state(4, ansatz, digits=12),
    )
    assert (found.value, found.rademacher) == (ours.energy, ours.rademacher)


@pytest.mark.slow
def test_our_own_saddle_and_piecewise_functional():
    found = solve(formulate(Model(prior=BINARY), "rs", "free_energy"), {"alpha": 0.5, "kappa": 0, "beta": 2})
    assert (found.kind, found.entropy) == ("saddle", finite_temperature(0.5, 2, weights="binary").entropy)
    ramp = Model(loss=Cost(sp.Min(1, sp.Max(0, -stability))))
    found = solve(
        formulate(ramp),
        {"alpha": 3, **dict.fromkeys(map(str, formulate(ramp).at({"chi": 1}).parameters[1:]), 0)},
    )
    assert found.value == ground_state(3, "rs", cost="Min(1, Max(0, -z))").energy


def normal(function, *cuts):
    return mpmath.quad(lambda s: mpmath.npdf(s) * function(s), sorted([-12, -3, 0, 3, 12, *cuts]))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("expr", "plain"),
    [
        (E(sp.tanh(sp.Max(0, z - t)), z), lambda a: normal(lambda s: mpmath.tanh(max(0, s - a)), a)),
        (
            E(sp.cos(z) * abs(z**2 - t), z),
            lambda a: normal(lambda s: mpmath.cos(s) * abs(s * s - a), *(k * a**0.5 for k in (-1, 1))),
        ),
        (E(abs(1 - abs(z + t)), z), lambda a: normal(lambda s: abs(1 - abs(s + a)), -a, 1 - a, -1 - a)),
        (
            E(sp.erf(t * z + 1) * sp.atan(z), z),
            lambda a: normal(lambda s: mpmath.erf(a * s + 1) * mpmath.atan(s)),
        ),
        (
            E(sp.log(1 + sp.exp(-(10**4) * (z - t) ** 2)), z),
            lambda a: normal(
                lambda s: mpmath.log1p(mpmath.exp(-(10**4) * (s - a) ** 2)),
                *(a + k / mpmath.mpf(50) for k in range(-5, 6)),
            ),
        ),
        (
            sp.Integral(sp.log(1 + z**2), (z, -1, t)),
            lambda a: mpmath.quad(lambda s: mpmath.log1p(s * s), [-1, 0, a]),
        ),
        (
            sp.Integral(sp.exp(-(z**2) / 2) * sp.tanh(z + t), (z, -sp.oo, sp.oo)),
            lambda a: normal(lambda s: mpmath.tanh(s + a)) / mpmath.npdf(0),
        ),
        (
            sp.stats.Expectation(sp.tanh(sp.stats.Normal("n", t, 2))),
            lambda a: normal(lambda s: mpmath.tanh(2 * s + a), -1, 1),
        ),
        (
            E(E(1 - sp.tanh(z + t * u) ** 2, u), z),
            lambda a: normal(lambda s: mpmath.sech(mpmath.sqrt(1 + a * a) * s) ** 2, -1, 1),
        ),
        (
            E(E(sp.tanh(abs(z + t * u)), u), z),
            lambda a: normal(lambda s: mpmath.tanh(abs(mpmath.sqrt(1 + a * a) * s)), -1, 1),
        ),
        (sp.Sum(sp.sin(u * t) / u, (u, 1, 4)), lambda a: sum(mpmath.sin(k * a) / k for k in range(1, 5))),
    ],
)
def test_values_and_slopes_against_plain_quadrature(expr, plain):
    found = solve(Functional((t - 1) ** 2 * 2 + expr, [t]), start={"t": 1})
    with mpmath.workdps(22):
        at, step = +found.order_parameters["t"], mpmath.mpf("1e-7")
        whole = lambda a: 2 * (a - 1) ** 2 + plain(a)  # noqa: E731
        assert abs(found.value / whole(at) - 1) < 1e-14
        assert abs(whole(at + step) - whole(at - step)) / step < 1e-9


@pytest.mark.slow
def test_averages_nested_three_deep():
    s = sp.Symbol("s")
    nest = E(E(E(sp.cos(z + u + t * s + 1), s) ** 2, u) ** 2, z)
    found = solve(Functional((t - 1) ** 2 + nest, [t]), start={"t": 1}, digits=8)
    at = found.order_parameters["t"]
    exact = mpmath.exp(-2 * at**2) * normal(lambda a: (1 + mpmath.exp(-2) * mpmath.cos(2 * a + 2)) ** 2 / 4)
    assert abs(found.value - (at - 1) ** 2 - exact) < 1e-7


def test_ranges_and_names_are_the_readers():
    odd = sp.Symbol("__import__('os')"), Within(r"\hat q", -2, -1), sp.Symbol("t0")
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        found = solve(
            Functional((odd[0] - odd[2]) ** 2 + sp.cos(4 * odd[1]) * -1, odd[:2]), {"t0": 3}, digits=10
        )
    assert list(map(str, found.order_parameters.values())) == ["3.0", "-1.570796327"]


@pytest.mark.parametrize(
    ("part", "named"),
    [
        (sp.gamma(q), "gamma"),
        (sp.Function("G")(q), r"G\(q\).*substitute"),
        (PriorAverage(sp.exp(q * z), z), "discrete_prior"),
        (LabelAverage(sp.exp(q * z), z), "sum_over_labels"),
        (E(abs(sp.sin(z) - q), z), "kink where .*sin"),
        (E(Minimum(sp.cos(3 * u) + (u - z - q) ** 2, u), z), "cos.*convex"),
        (E(Minimum(sp.cosh(u - z - q), u), z), "quadratic"),
        (sp.Sum(q**u, (u, 1, sp.oo)), "Sum"),
    ],
)
def test_a_part_that_cannot_be_handled_is_named(part, named):
    with pytest.raises(InputError, match=named) as refusal:
        solve(Functional(q**2 + part, [q]))
    assert "\n" not in str(refusal.value)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((RS, {}), "must be a Functional"),
        ((GLASS, {"beta": 1}), "value for h"),
        ((GLASS, {"beta": 1, "h": 0, "b": 1}), "may hold beta, h"),
        ((GLASS, {"beta": "hot", "h": 0}), "beta must be a number"),
        ((GLASS, {"beta": 1, "h": 0}, {"q": -1}), "q from 0"),
        ((GLASS, {"beta": 1, "h": 0}, [0.5]), "must map names"),
        ((GLASS, {"beta": 1, "h": 0}, None, 0), "digits"),
        ((Functional(y * q**2, [q]), {"y": -1}), "as it was declared"),
        ((Functional(q**2, [q, m]),), "its variable m"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(InputError, match=message):
        solve(*arguments)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("functional", "cause"),
    [(Functional(sp.exp(q), [q]), "without bound"), (Functional((q + m - 1) ** 2, [q, m]), "flat")],
)
def test_no_isolated_point(functional, cause):
    with pytest.raises(NoSolution, match=cause):
        solve(functional)


@pytest.mark.slow
def test_one_step_where_rs_is_stable_gives_the_cause():
    with pytest.raises(NoSolution, match="q1 runs to q0"):
        solve(Functional(ONE_STEP, [q0, q1, x]), {"beta": 0.5, "h": 0.3})
