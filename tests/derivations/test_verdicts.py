"""A verdict covers the whole domain, and says no more than was found."""

import random

import pytest
import sympy as sp
from sympy.stats import Expectation, Normal, Probability

from derivations import GaussianAverage, H, LabelAverage, Line, Minimum, PriorAverage, check_line, rules
from derivations.checks.equality import equal
from derivations.objects.nodes import Extremum
from derivations.paper.ledger import LEDGER
from derivations.replica.free_energy import spherical_free_energy
from derivations.step import Step
from derivations.symbols import (
    Q,
    Q_hat,
    a,
    alpha,
    b,
    beta,
    chi,
    constraint,
    d,
    h,
    i,
    kappa,
    q0,
    q0_hat,
    q1,
    q1_hat,
    r,
    u,
    w,
    x,
    xi0,
    y,
    z,
)

E, W, R, t = GaussianAverage, sp.IndexedBase("w"), sp.Rational, sp.Symbol("t")
EDGE = kappa - sp.sqrt(2 * chi)


def eq49(diagonal=Q_hat, conjugate=q0_hat):
    return (r * Q * diagonal + r * (r - 1) * q0 * conjugate) / 2


def eq50(sign=1):
    squares, total = sp.Sum(W[a] ** 2, (a, 1, r)), sp.Sum(W[a], (a, 1, r))
    return PriorAverage(
        sp.exp((Q_hat - sign * q0_hat) / 2 * squares) * sp.exp(q0_hat / 2 * total**2), W[a], (a, 1, r)
    )


def eq54(weight=w, conjugate=q0_hat):
    return E(
        sp.log(PriorAverage(sp.exp((Q_hat - conjugate) / 2 * w**2 + sp.sqrt(q0_hat) * xi0 * weight), w)), xi0
    )


def eq58(numerator=q0):
    return r / 2 * (sp.log(1 - q0) + numerator / (1 - q0))


def eq72(tail):
    pulled = sp.Integral(
        sp.exp(-(t**2) / 2) / sp.sqrt(2 * sp.pi) * (t - kappa) ** 2 / (2 * chi), (t, EDGE, kappa)
    )
    return alpha * (tail + pulled) - 1 / (2 * chi)


def eq72_by_cost(average):
    return alpha * average - 1 / (2 * chi)


def envelope(field):
    return sp.Piecewise((0, field > kappa), ((field - kappa) ** 2 / (2 * chi), field > EDGE), (1, True))


NORMAL, FIRST, SECOND = Normal("xi", 0, 1), sp.Idx("a"), sp.Idx("b")
SAME = sp.KroneckerDelta(FIRST, SECOND)
BLOCKS = sp.KroneckerProduct(sp.Identity(r / x), sp.OneMatrix(x, x))
RIGHT = {
    "the tail as H": (72, eq72(H(-EDGE))),
    "the tail as a probability": (72, eq72(Probability(NORMAL < EDGE))),
    "an expectation": (72, eq72_by_cost(Expectation(envelope(NORMAL)))),
    "Min and Max": (72, eq72_by_cost(E(sp.Min(1, sp.Max(0, kappa - xi0) ** 2 / (2 * chi)), xi0))),
    "a variable named like a size": (72, eq72_by_cost(E(envelope(sp.Symbol("x")), sp.Symbol("x")))),
    "the minimum with a step": (
        72,
        eq72_by_cost(
            LabelAverage(E(Minimum(sp.Heaviside(kappa - y * z) + (z - xi0) ** 2 / (2 * chi), z), xi0), y)
        ),
    ),
    "indices the other way round": (42, sp.Sum(W[a, i] * W[b, i], (i, 1, d)) / d),
    "Idx": (
        49,
        sp.Sum((q0 + (Q - q0) * SAME) * (q0_hat + (Q_hat - q0_hat) * SAME), (FIRST, 1, r), (SECOND, 1, r))
        / 2,
    ),
    "one range": (50, eq50()),
    "a switch that never flips": (58, eq58(sp.Min(q0, 1) * abs(1 - q0) / (1 - q0))),
    "a root that keeps its sign": (58, eq58(1 - sp.sqrt(q0**2 - 2 * q0 + 1))),
    "the integral itself": (56, 1 / sp.sqrt(sp.Determinant(sp.Identity(r) - sp.MatrixSymbol("Q_hat", r, r)))),
    "Kronecker": (60, q0 * sp.OneMatrix(r, r) + (q1 - q0) * BLOCKS + (Q - q1) * sp.Identity(r)),
    "a matrix at RS": (48, q0_hat * sp.OneMatrix(r, r) + (Q_hat - q0_hat) * sp.Identity(r)),
    "a line": (58, Line("D", eq58())),
}
WRONG = {
    "a capped overlap": (58, eq58(sp.Min(q0, sp.S.Half))),
    "a root of a square": (49, eq49(-sp.sqrt(Q_hat**2))),
    "a conjugate that is negative": (49, eq49(conjugate=abs(q0_hat))),
    "a folded tail": (72, eq72(sp.erfc(abs(EDGE) / sp.sqrt(2)) / 2)),
    "a capped margin": (72, eq72(H(sp.sqrt(2 * chi) - sp.Max(kappa, -1)))),
    "a narrow window": (
        58,
        eq58(q0 + sp.Piecewise((1, q0**2 - R(7, 5) * q0 + R(48999999, 10**8) < 0), (0, True))),
    ),
    "a small ball": (72, eq72(H(-EDGE) + sp.Heaviside(R(1, 10**4) - (kappa - 2) ** 2 - (chi - 3) ** 2))),
    "a narrow bump": (54, eq54() + sp.exp(-(10**6) * (Q_hat - 3) ** 2)),
    "roots of two negative factors": (49, eq49(Q_hat * sp.sqrt(50 - Q_hat) * sp.sqrt(1 / (50 - Q_hat)))),
    "a narrow peak under the average": (
        72,
        eq72_by_cost(E(envelope(xi0) + sp.exp(-5000 * (xi0 - 2) ** 2), xi0)),
    ),
    "a block of the matrix": (60, q0 * sp.OneMatrix(r, r) + q1 * BLOCKS + (Q - q1) * sp.Identity(r)),
    "the printed Kronecker product": (60, sp.KroneckerProduct(sp.Identity(x), sp.OneMatrix(x, x))),
}
OPEN = {
    "an unknown function": (58, sp.Function("r")(2 * eq58() / r) / 2, "no stand-in for r"),
    "a unit norm": (55, LEDGER["55"].built[0].printed.subs(Q, 1), "Q = 1"),
    "the book's step": (
        58,
        next(s for s in spherical_free_energy(0).steps if s.equation == 58),
        "convention",
    ),
    "a weight that the stand-in lacks": (54, eq54(sp.Min(w, 5)), "a few values"),
    "a branch where nothing is real": (54, eq54(conjugate=abs(q0_hat)), "not real"),
    "a tail with no weight": (72, eq72_by_cost(E(envelope(xi0) + sp.Heaviside(xi0 - 45), xi0)), "no weight"),
    "a size that is not tried": (49, sp.Sum(2 * eq49() / r, (a, 1, r)) / 2 + sp.Max(0, r - 7), "a few sizes"),
    "a single point": (72, eq72(H(-EDGE) + sp.KroneckerDelta(kappa, 0)), "only there"),
    "a staircase": (58, eq58(q0 + sp.floor(q0 + R(1, 10**9))), "floor"),
    "a switch out of reach": (49, eq49(sp.Min(Q_hat, 10**30)), "nor ruled out"),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", RIGHT)
def test_a_right_line_is_equal(name):
    equation, line = RIGHT[name]
    answer = check_line(line, equation)
    assert answer.outcome == "equal", answer
    if answer.scope == "numerical":
        assert answer.points > 1 and f"{answer.points} points with {answer.domain}" in answer.method


@pytest.mark.parametrize("name", WRONG)
def test_a_line_that_is_wrong_somewhere_is_different(name):
    equation, line = WRONG[name]
    answer = check_line(line, equation)
    assert answer.outcome == "different" and answer.point and answer.values[0] != answer.values[1], answer


@pytest.mark.parametrize("name", OPEN)
def test_what_is_not_understood_is_undecided(name):
    equation, line, reason = OPEN[name]
    answer = check_line(line, equation)
    assert answer.outcome == "undecided" and reason in answer.method, answer


def test_the_witness_can_be_recomputed():
    line = eq72(sp.erfc(abs(EDGE) / sp.sqrt(2)) / 2)
    answer = check_line(line, 72)
    point = {symbol: answer.point[symbol.name] for symbol in (alpha, kappa, chi)}
    assert answer.values == pytest.approx(
        [float(side.subs(point)) for side in (line, eq72(H(-EDGE)))], rel=1e-9
    )


def test_a_difference_is_small_and_named():
    assert repr(check_line(eq58(1), 58)).startswith("different, by r/2\n")
    squares = q0_hat * sp.Sum(W[a] ** 2, (a, 1, r)) / 2
    assert str(check_line(eq50(-1), 50).parts) == str((squares, -squares))
    assert "erratum" in check_line(LEDGER["59"].built[0].printed, 59).note
    assert not check_line(eq58(1), 58).note


@pytest.mark.parametrize(
    ("line", "reference"),
    [
        (sp.exp(beta**2) * (1 - sp.erf(beta)), sp.exp(beta**2) * sp.erfc(beta)),
        (E((sp.exp(xi0 / 10**12) - 1) * 10**12 * xi0, xi0), sp.exp(R(1, 2 * 10**24))),
        (E(sp.exp(40 * xi0 - 800), xi0), sp.S.One),
        (E(sp.exp(-1000 - xi0**2), xi0) ** R(1, 1000), sp.exp(-1) / 3 ** R(1, 2000)),
        (E(sp.cos(30 * xi0), xi0) * sp.exp(450), sp.S.One),
        (
            E(sp.exp(xi0**2 / 2) / (1 + xi0**2) ** R(11, 20), xi0),
            sp.gamma(R(1, 20)) / sp.gamma(R(11, 20)) / sp.sqrt(2),
        ),
    ],
    ids=str,
)
def test_rounding_and_quadrature_make_no_witness(line, reference):
    assert equal(line, reference).outcome != "false"


def test_a_small_quantity_is_not_zero():
    assert equal(E(sp.exp(-(xi0**2) - 40), xi0), sp.S.Zero).outcome == "false"
    assert equal(E(sp.sin(h * xi0), xi0), sp.S.Zero)


# The values that a symbol takes in the paper, as (least, greatest) for a corruption to start at.
SPANS = {
    q0: (0.001, 0.999),
    q1: (0.001, 0.999),
    x: (0.01, 0.99),
    kappa: (-3, 3),
    Q_hat: (-9, 9),
    Q: (0.05, 9),
}
SPANS |= {q0_hat: (0.01, 5), q1_hat: (0.01, 5), chi: (0.01, 20), alpha: (0.01, 100), beta: (0.02, 50)}


def partly_wrong(formula, draw):
    """The formula with one symbol changed on one side of a threshold, in a window, or in a corner of the domain."""
    present = sorted(formula.free_symbols & set(SPANS), key=str)
    symbol, other = draw.choice(present), draw.choice(present)
    start, second = (R(str(round(draw.uniform(*SPANS[s]), 3))) for s in (symbol, other))
    gap, width = symbol - start, R(1, 10 ** draw.randint(2, 6))
    changed = draw.choice(
        [
            sp.Min(symbol, start),
            sp.Max(symbol, start),
            start + abs(gap),
            start - sp.sqrt(sp.expand(gap**2)),
            symbol * (1 - sp.Heaviside(gap) / 3),
            sp.Piecewise((symbol * R(9, 10), abs(gap) < width), (symbol, True)),
            sp.Piecewise((symbol * R(9, 10), (gap > 0) & (gap < width)), (symbol, True)),
            symbol * (1 - sp.exp(-((gap / width) ** 2)) / 5),
            symbol * (1 - sp.Heaviside(gap) * sp.Heaviside(other - second) / 3),
        ]
    )
    return formula.xreplace({symbol: changed})


EQUATIONS = ("49", "54", "55", "58", "59", "61", "67", "68", "69", "71", "72", "A6")


@pytest.mark.slow
@pytest.mark.parametrize(
    "seed", [*range(36), *(pytest.param(k, marks=pytest.mark.slow) for k in range(36, 240))]
)
def test_a_line_that_is_wrong_on_part_of_its_domain_never_passes(seed):
    equation = EQUATIONS[seed % len(EQUATIONS)]
    claim = LEDGER[equation].built[0]
    right = (claim.printed if claim.corrected is None else claim.corrected).replace(Extremum, lambda f, *_: f)
    right = right.subs(claim.given)
    wrong = partly_wrong(right, random.Random(seed))
    assert wrong != right and check_line(wrong, equation).outcome != "equal", wrong


@pytest.mark.parametrize("width", [sp.Rational(1, 10**k) for k in (2, 5, 9)])
@pytest.mark.parametrize("start", [sp.Rational(k, 100) for k in (127, 301, 555, 813, 997)])
def test_a_window_as_wide_as_the_last_digit_of_a_round_number_is_seen(start, width):
    window = sp.Piecewise((2, (alpha > start) & (alpha < start + width)), (1, True))
    assert check_line(2 * H(-window / sp.sqrt(alpha)) - 1, "A6").outcome == "different"


@pytest.mark.parametrize("seed", range(24))
def test_a_step_that_is_wrong_on_part_of_its_domain_never_passes(seed):
    field = sp.sqrt(q0) * xi0 + sp.sqrt(1 - q0) * u
    step = [
        lambda: Line("I", E(sp.Piecewise((sp.exp(-beta), field < kappa), (1, True)), u)).then(
            rules.integrate_gaussian, u
        ),
        lambda: Line("F", eq58() * alpha + H(kappa * chi)).then(rules.differentiate, chi),
        lambda: Line("F", sp.log(1 + r * q0 + r**2) * alpha).then(rules.replica_limit),
        lambda: Line("F", (kappa * beta + 1) / (beta * chi + q0)).then(rules.take_limit, beta),
        lambda: Line("F", kappa * sp.log(1 + Q) + q0).then(rules.substitute, {Q: chi * alpha}),
        lambda: Line("F", alpha * chi * (1 - q0) - kappa).then(rules.solve_linear, alpha),
    ][seed % 6]()
    wrong = partly_wrong(step.expr, random.Random(seed))
    assert step.check()
    assert not Step(
        step.name, wrong, previous=step.previous, rule=step.rule, arguments=step.arguments
    ).check(), wrong


def eq55(noise):
    sample = E(constraint(y, sp.sqrt(q0) * xi0 + sp.sqrt(Q - q0) * noise, beta), u)
    return LabelAverage(E(sp.log(sample), xi0), y)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("equation", "line", "outcome"),
    [
        (55, eq55(-u), "equal"),
        (55, eq55(sp.sign(u)), "different"),
        (55, eq55((u**2 - 1) / sp.sqrt(2)), "different"),
        (51, eq55(sp.sign(u)).replace(sp.log, lambda sample: sample**r), "different"),
        (58, sp.Sum(eq58() / r, (a, 1, r)), "equal"),
        (
            58,
            sp.log(sp.Determinant((1 - q0) * sp.Identity(r) + q0 * sp.MatrixSymbol("J", r, r))) / 2,
            "equal",
        ),
        (72, eq72(H(sp.sqrt(2 * chi) - sp.Min(kappa, 10))), "different"),
    ],
)
def test_a_verdict_does_not_rest_on_what_is_easy_to_evaluate(equation, line, outcome):
    assert check_line(line, equation).outcome == outcome


@pytest.mark.slow
@pytest.mark.parametrize("cap", [12, 15, 50, 1000])
def test_a_branch_with_no_visible_effect_does_not_pass(cap):
    assert not check_line(eq72(H(sp.sqrt(2 * chi) - sp.Min(kappa, cap))), 72)
