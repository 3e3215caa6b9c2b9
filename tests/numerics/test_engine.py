import pickle
from fractions import Fraction
from functools import partial

import mpmath
import numpy as np
import pytest
import sympy as sp

from derivations import Functional, GaussianAverage, GaussianMass, H, Line, ground_state_functional
from derivations.symbols import alpha, xi0
from numerics import (
    InputError,
    NoSolution,
    capacity,
    finite_temperature,
    ground_state,
    instability,
    saddle_point_equations,
    teacher,
)
from numerics.engine import refine
from numerics.engine.arithmetic import DOUBLE, Precision, Unresolved, context
from numerics.engine.chart import Chart
from numerics.engine.compile.gateway import Compiled
from numerics.engine.compile.program import Program
from numerics.engine.continuation import Path, branches, track
from numerics.engine.problem import Located, Problem
from numerics.engine.system import system

s, t = sp.symbols("s t", real=True)
PRECISIONS = [DOUBLE, Precision.of("arb", 15, 3), Precision.of("arb", 100, 3), Precision.of("mpmath", 30, 3)]


def evaluate(expr, precision, **values):
    program = Program()
    symbols = [sp.Symbol(name, real=True) for name in values]
    return Compiled(program, [program.add(expr)], symbols)(list(map(Fraction, values.values())), precision)[0]


def close(found, expected, digits):
    return abs(context(130).mpf(found) / context(130).mpf(sp.N(expected, 130)._mpf_) - 1) < 10.0**-digits


@pytest.mark.parametrize("precision", PRECISIONS, ids=lambda precision: str(precision.digits))
class TestEveryArithmetic:
    def test_literals_keep_full_precision(self, precision):
        expr = t / 3 + sp.sqrt(2) / sp.pi + sp.E + 1 / t**2 + t ** sp.Rational(1, 3)
        assert close(evaluate(expr, precision, t=7), expr.subs(t, 7), precision.digits)

    @pytest.mark.parametrize("side", [1, -1])
    def test_mass_in_a_far_tail(self, precision, side):
        ends = sorted((20 * side, 21 * side))
        found = evaluate(GaussianMass(s, t), precision, s=ends[0], t=ends[1])
        assert close(found, (H(20) - H(21)).rewrite(sp.erfc), precision.digits)

    @pytest.mark.parametrize("steepness", [1, 10**5])
    def test_average_of_a_tail(self, precision, steepness):
        found = evaluate(GaussianAverage(H(s * (xi0 - t)), xi0), precision, s=steepness, t="0.3")
        expected = H(-sp.Rational(3, 10) * steepness / sp.sqrt(1 + steepness**2))
        assert close(found, expected, precision.digits - 1)

    def test_average_of_a_narrow_window(self, precision):
        window = GaussianMass(10**4 * (xi0 - t), 10**4 * (xi0 - t) + 1)
        low, high = ((k - 3000) / sp.sqrt(1 + 10**8) for k in (0, 1))
        expected = (H(low) - H(high)).rewrite(sp.erfc)
        assert close(
            evaluate(GaussianAverage(window, xi0), precision, t="0.3"), expected, precision.digits - 1
        )

    @pytest.mark.parametrize("expr", [sp.log(t - 2), sp.sqrt(t - 2), 1 / (t - 1)], ids=str)
    def test_outside_the_domain_raises(self, precision, expr):
        with pytest.raises(Unresolved):
            evaluate(expr, precision, t=1)


def test_unknown_functions_are_refused():
    with pytest.raises(NotImplementedError, match="DiracDelta"):
        evaluate(sp.DiracDelta(t), DOUBLE, t=1)


def test_hessian_matches_differences_of_the_equations():
    one_step, precision = system(ground_state_functional("1rsb")), Precision.of("arb", 30, 5)
    parameters = {"alpha": Fraction(5), "kappa": Fraction(1, 3)}
    point, step = [Fraction(1, 5), Fraction(9), Fraction(7, 10)], Fraction(1, 10**12)
    hessian = one_step.evaluate(point, parameters, precision, hessian=True).hessian
    for k in range(3):
        moved = ([value + side * step * (n == k) for n, value in enumerate(point)] for side in (1, -1))
        above, below = (one_step.evaluate(at, parameters, precision).gradient for at in moved)
        for n in range(3):
            assert abs((above[n] - below[n]) * 10**12 / 2 / hessian[n][k] - 1) < 1e-18


@pytest.mark.slow
def test_public_callables_evaluate_the_public_expressions():
    equations = saddle_point_equations(5, "1rsb", kappa="1/3", digits=20)
    point = {"chi": "0.2", "Omega": 9, "q0": "7/10"}
    values = {name: float(Fraction(value)) for name, value in (point | equations.parameters).items()}
    functional = equations.functional
    found = [equations.value(**point), *equations.residuals(*point.values())]
    for expr, value in zip([functional.expr, *functional.equations], found, strict=True):
        plain = expr.rewrite(sp.Integral).xreplace({sp.oo: 9, -sp.oo: -9})
        function = sp.lambdify([*functional.variables, *functional.parameters], plain, "mpmath")
        assert abs(function(**values) / value - 1) < 1e-9


@pytest.mark.parametrize("point", [(1, 1), (1, 1, 1), (-1, 1, 0.5), (1, "x", 0.5), (1, mpmath.nan, 0.5)])
def test_bad_order_parameters_are_refused(point):
    with pytest.raises(InputError):
        saddle_point_equations(4).value(*point)


def s_curve():
    """Stationary where t³ − t = s: one root for |s| > 0.385, and three in between."""
    functional = Functional(Line("F", t**4 / 4 - t**2 / 2 - s * t), (t,), (s,))
    return Problem(system(functional), Chart(1, lambda c: [c]), None, "arb")


@pytest.mark.parametrize(("start", "goal"), [(2, -1), (-2, 0.4), (2, -0.38), (2, -0.39)])
def test_a_track_keeps_to_its_branch_and_goes_round_a_fold(start, goal):
    found = track(
        s_curve(),
        Path(lambda left: {"s": Fraction(goal + left)}, 3 * start - goal),
        Located(np.array([1.0 * start])),
    )
    roots = [root.real for root in np.roots([1, 0, -1, -goal]) if not root.imag]
    assert found.coordinates[0] == pytest.approx(min(roots, key=lambda root: abs(root - start)), abs=1e-6)


@pytest.mark.parametrize(("reach", "roots"), [(-1, [1, -1]), (-0.3, [1]), (1, [1])])
def test_a_trip_past_a_fold_finds_the_other_branch(reach, roots):
    found = branches(
        s_curve(), Path(lambda left: {"s": Fraction(left)}, 0), Located(np.array([1.0])), [reach]
    )
    assert [at.coordinates[0] for at in found] == pytest.approx(roots, abs=1e-6)


def test_a_branch_that_only_turns_back_is_lost_and_says_where():
    functional = Functional(Line("F", t**3 / 3 - (alpha - 2) * t), (t,), (alpha,))
    problem = Problem(system(functional), Chart(1, lambda c: [c]), None, "arb")
    with pytest.raises(NoSolution, match="lost at alpha 2$"):
        track(problem, Path(lambda left: {"alpha": Fraction(1 + left)}, 2), Located(np.array([1.0])))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("request_", "advice"),
    [
        (partial(ground_state, "4.01", kappa="0.37"), "ansatz rs"),
        (partial(ground_state, "4.01", "rs", spectrum=[1, 3], kappa="0.37"), "kappa nearer to 0"),
        (partial(ground_state, "4.01", "3rsb"), "fewer steps"),
        (partial(ground_state, "4.01", weights="binary"), "further above the capacity"),
        (partial(ground_state, "4.01", cost="hinge"), "ansatz rs"),
        (partial(capacity, kappa="-0.37"), "ansatz rs"),
        (partial(capacity, "2rsb", kappa="-0.37"), "fewer steps"),
        (partial(capacity, weights="-2,3"), "fewer sizes"),
        (partial(finite_temperature, 3, 2), "smaller beta"),
        (partial(finite_temperature, 3, 2, "1rsb"), "ansatz rs"),
        (partial(finite_temperature, 3, 2, cost="hinge"), "smaller beta"),
        (partial(instability, 2), "beta nearer"),
        (partial(teacher, 2), "move alpha"),
    ],
)
def test_a_solver_that_gives_up_says_why_and_what_to_try(monkeypatch, request_, advice):
    monkeypatch.setattr(refine, "_MOST_PASSES", 0)
    with pytest.raises(NoSolution) as caught:
        request_()
    cause, remedy = str(pickle.loads(pickle.dumps(caught.value))).split("; ")
    assert "did not settle" in cause and "fewer digits" in remedy and advice in remedy
