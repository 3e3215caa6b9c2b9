"""Lines written from scratch in plain SymPy, as a reader with the paper open would."""

import pytest
import sympy as sp

from derivations import GaussianAverage, LabelAverage, Minimum, PriorAverage, check_line
from derivations.replica.free_energy import free_energy

r, x, q0, q1, Q, alpha, beta, chi, kappa = sp.symbols("r x q_0 q_1 Q α beta χ kappa")
Qh, q0h, q1h = sp.symbols("Qhat qhat0 hat_q1")
a, k, t, s, w, y, z = sp.symbols("a k t s w y z")
W, V, P_w = sp.IndexedBase("w"), sp.Function("V"), sp.Function("P_w")
LINE = (-sp.oo, sp.oo)


def gaussian(f, variable):
    return sp.Integral(f * sp.exp(-(variable**2) / 2) / sp.sqrt(2 * sp.pi), (variable, *LINE))


def eq49(c):
    return 0.5 * r * Q * Qh + c * r * (r - 1) * q0 * q0h / 2


def eq50_middle(c):
    total, squares = (sp.Sum(W[a] ** n, (a, 1, r)) for n in (1, 2))
    return gaussian(
        PriorAverage(sp.exp((Qh - q0h) / 2 * squares + c * sp.sqrt(q0h) * t * total), W[a], [(a, 1, r)]), t
    )


def eq50_last(c):
    return gaussian(
        sp.Integral(P_w(w) * sp.exp((Qh - c * q0h) * w**2 / 2 + t * sp.sqrt(q0h) * w), (w, *LINE)) ** r, t
    )


def eq62_first(c):
    blocks = sp.Sum(sp.Sum(W[a], (a, (k - 1) * x + 1, k * x)) ** 2, (k, 1, r / x))
    exponent = (
        (Qh - q1h) * sp.Sum(W[a] ** 2, (a, 1, r))
        + c * (q1h - q0h) * blocks
        + q0h * sp.Sum(W[a], (a, 1, r)) ** 2
    )
    return PriorAverage(sp.exp(exponent / 2), W[a], [(a, 1, r)])


def eq62_last(c):
    site = PriorAverage(sp.exp((Qh - q1h) / 2 * w**2 + (sp.sqrt(q0h) * t + sp.sqrt(q1h - q0h) * s) * w), w)
    return gaussian(gaussian(site**x, s) ** (c * r / x), t)


def eq56(c):
    return -sp.log(sp.Determinant((sp.Identity(r) - c * sp.MatrixSymbol("Q_hat", r, r)) / (2 * sp.pi))) / 2


def eq67(c):
    outer = 1 - q1 + x * q1 - x * q0
    return (1 + c * r * q0 / outer) * (1 - q1) ** r * (outer / (1 - q1)) ** (r / x)


def eq70_second(c):
    normal = sp.exp(-((z - sp.sqrt(q0) * t) ** 2) / (2 * (Q - q0))) / sp.sqrt(2 * c * sp.pi * (Q - q0))
    return LabelAverage(gaussian(sp.log(sp.Integral(normal * sp.exp(-beta * V(y, z)), (z, *LINE))), t), y)


def eq70_last(c):
    return -beta * LabelAverage(GaussianAverage(Minimum(V(y, z) + c * (z - t) ** 2 / (2 * chi), z), t), y)


def eq72(c):
    cost = sp.Piecewise(
        (0, t > kappa), (c * (t - kappa) ** 2 / (2 * chi), t > kappa - sp.sqrt(2 * chi)), (1, True)
    )
    return sp.Eq(sp.Symbol("e"), alpha * gaussian(cost, t) - 1 / (2 * chi))


def eq76(c):
    F, (chi_w, chi_u, q_w, q_u) = sp.Function("F"), sp.symbols("chi_w chi_u q_w q_u")
    return F(chi_w, chi_u) + q_w * F(chi_w, chi_u).diff(chi_w) - c * q_u * F(chi_w, chi_u).diff(chi_u)


@pytest.mark.slow
@pytest.mark.parametrize(
    "line", [value for name, value in vars().copy().items() if name[:2] == "eq"], ids=lambda f: f.__name__
)
def test_right_and_wrong(line):
    number = int(line.__name__[2:4])
    assert check_line(line(1), number).outcome == "equal"
    answer = check_line(line(2), number)
    assert answer.outcome == "different" and answer.point
    assert abs(answer.values[0] - answer.values[1]) > 1e-6


@pytest.mark.slow
@pytest.mark.parametrize(("steps", "equation"), [(0, 50), (1, 62)])
def test_every_intermediate_line_of_the_book(steps, equation):
    lines = [line for line in free_energy(steps).lines if line.name == r"\Psi_w^{(r)}"]
    assert len(lines) >= 6
    assert all(check_line(line.expr, equation) for line in lines)


def test_a_tiny_slip_in_an_algebraic_line_is_seen():
    assert check_line(eq67(1 + sp.Rational(1, 10**25)), 67).outcome == "different"


@pytest.mark.parametrize(
    ("line", "equation", "reason"),
    [
        (eq49(sp.Symbol("typo")), 49, "unknown symbol typo"),
        (sp.Function("g")(q0), 49, "no stand-in for g"),
        (q0, 48, "no derived form"),
        (q0**10**6, 49, "limits"),
    ],
)
def test_undecided_says_why(line, equation, reason):
    answer = check_line(line, equation)
    assert answer.outcome == "undecided" and not answer and reason in answer.method


def test_text_is_never_run():
    assert "was not read" in check_line("__import__('os').abort()", 49).method
    with pytest.raises(TypeError, match="SymPy expression"):
        check_line(["r"], 49)
