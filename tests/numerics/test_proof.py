"""The parts of a proof, each on cases with a known answer, and on cases that it must refuse."""

from fractions import Fraction

import pytest
import sympy as sp
from flint import acb, arb, ctx

from derivations.objects.tails import GaussianMass, H, density
from numerics.engine.compile.gateway import straight
from numerics.proof import quadrature
from numerics.proof.analytic import Analytic
from numerics.proof.balls import Balls, Unproved, around_zero, ends
from numerics.proof.krawczyk import negative_eigenvalues, offsets_of_zero
from numerics.proof.quadrature import integrate
from numerics.proof.tails import Tail

x = sp.Symbol("x", real=True)
R = sp.Rational


@pytest.fixture(autouse=True)
def precision():
    with ctx.workprec(250):
        yield


def code(expr, order=0):
    return straight([expr], [x], [(x,) * k for k in range(order + 1)])


def test_what_is_assumed_of_arb():
    undefined, third = 1 / arb(0, 1), arb(1) / 3
    for function in (arb.exp, arb.log, arb.sqrt, arb.asin, arb.erfc, lambda v: 0 * v, lambda v: 1 / v):
        assert not function(undefined).is_finite()
    assert not any(v.is_finite() for v in (arb(0, 1).sqrt(), arb(1, 1).log(), arb(1, 0.1).asin()))
    for on_the_cut in (acb(-1, arb(0, 0.1)), acb(arb(1, 1), arb(0, 1))):
        assert not on_the_cut.log(analytic=True).is_finite()
        assert not on_the_cut.sqrt(analytic=True).is_finite()
    with ctx.workprec(20):
        lower, upper, symmetric = third.lower(), third.upper(), around_zero(third)
    assert lower.is_exact() and upper.is_exact() and lower < third < upper
    assert symmetric.contains(third) and symmetric.contains(-third)
    assert not symmetric.contains_interior(symmetric)
    assert ends(third)[0] < Fraction(1, 3) < ends(third)[1]


def lorentzian(width):
    return (arb.pi() / 2).sqrt() / width * (width * width / 2).exp() * (width / arb(2).sqrt()).erfc()


AVERAGES = [
    (x**4, lambda: arb(3)),
    (sp.cosh(3 * x), lambda: arb(4.5).exp()),
    (sp.exp(20 * x), lambda: arb(200).exp()),  # all its weight lies far out
    (sp.exp(3 * x**2 / 8), lambda: arb(2)),
    (sp.log(H(x)), lambda: arb(-1)),  # H(ξ) is uniform
    (sp.sqrt(H(x)), lambda: arb(2) / 3),
    (H(1000 * x - 300), lambda: (-300 / arb(2 * 1000001).sqrt()).erfc() / 2),
    (GaussianMass(x - 1, x + 1), lambda: arb(0.5).erf()),
    (1 / (x**2 + R(1, 10**8)), lambda: lorentzian(arb(1) / 10**4)),  # poles close to the axis
]


@pytest.mark.parametrize("digits", [2, 40])
@pytest.mark.parametrize(("integrand", "exact"), AVERAGES, ids=[str(case[0]) for case in AVERAGES])
def test_known_averages(integrand, exact, digits):
    (found,) = integrate(code(density(x) * integrand), digits)
    assert found.contains(exact())
    assert found.rad() < abs(exact()) * arb(10) ** (3 - digits)


def test_a_spike_between_the_nodes_is_found():
    (found,) = integrate(code(density(x) + 10**5 * density(10**5 * (x - R(1, 7)))), 10)
    assert found.contains(2) and found.rad() < 1e-7


def test_a_bump_in_the_tail_is_found():
    (found,) = integrate(code(density(x) + density(x - 60)), 10)
    assert found.contains(2) and found.rad() < 1e-7


def test_a_ball_of_parameters_gives_every_value():
    function = straight([density(x) * sp.exp(x * (slope := sp.Symbol("slope")))], [slope, x])
    (found,) = integrate(lambda ops, xi: function(ops, arb(1, 1e-3), xi), 20)
    assert all(found.contains((arb(end) * end / 2).exp()) for end in (0.9991, 1.0009))


@pytest.mark.parametrize("order", [2, 4, 12])
def test_the_error_bound_of_a_rule_is_right_and_nearly_attained(order):
    # The first Chebyshev polynomial that the rule misses is at most (3ᵏ + 3⁻ᵏ)/2 on the ellipse.
    (nodes, weights), k = quadrature._rule(order, 250), 2 * order
    rule = sum(weight * node.chebyshev_t(k) for node, weight in zip(nodes, weights.entries(), strict=True))
    error, bound = abs(rule - arb(2) / (1 - k * k)), quadrature._error(order) * (3**k + arb(3) ** -k) / 2
    assert bound / 3 < error < bound


@pytest.mark.parametrize(
    ("integrand", "reason"),
    [
        (density(x) / (sp.cosh(x - R(1, 7)) - 1), "singular"),
        (density(x) / (x**2 + R(1, 10**40)), "singular"),
        (density(x) * sp.sqrt(sp.cosh(x) - 1), "singular"),
        (1 / (1 + x**2), "tail"),
        (1 / sp.cosh(x), "tail"),
        (density(x) * sp.exp(x**2 / 2), "tail"),
        (density(x) * sp.exp(x**4 / 10**9), "tail"),
        (density(x) / (x - 1000), "tail"),
        (density(x) * sp.log(1 - sp.exp(x - 1000)), "tail"),
    ],
    ids=str,
)
def test_integrals_that_are_refused(integrand, reason):
    with pytest.raises(Unproved, match=reason):
        integrate(code(integrand), 10)


FUNCTIONS = [
    H(2 * x - 1),
    H(x / 10 - 2),
    1 / H(x),
    sp.log(H(3 * x)),
    sp.log(sp.cosh(2 * x + 1)),
    sp.sqrt(1 + sp.exp(x)),
    (x**3 - 40 * x) * sp.exp(x - x**2 / 3),
    1 / (1 - sp.exp(-(x**2) / 10)),
    sp.log(H(-x) + H(x + 1) / 50 + sp.exp(-(x**2) / 4) * GaussianMass(-x - 2, -x)),
]


@pytest.mark.parametrize("end", [-6, 6])
@pytest.mark.parametrize("expr", FUNCTIONS, ids=str)
def test_tail_bounds_hold_at_points(expr, end):
    function = code(expr, 2)
    bounds = function(Balls(), Tail.beyond(end))
    for t in (0, 0.125, 1, 5, 30):
        with ctx.workprec(10000):  # log H is tiny on one side
            values = function(Balls(), arb(end + t if end > 0 else end - t))
        for tail, value in zip(bounds, values, strict=True):
            above, below = (c and (c[0] + c[1] * t + c[2] * t * t).exp() for c in (tail.above, tail.below))
            assert abs(value) <= above * (1 + arb(1e-50))  # a bound may be attained
            assert below is None or value >= below * (1 - arb(1e-50))


@pytest.mark.parametrize("slope", [-9, 0, 5])
def test_the_integral_of_a_tail_bound(slope):
    expected = acb.integral(lambda t, _: (1 + slope * t - t * t / 2).exp(), 0, 40).real
    assert abs(Tail((arb(1), arb(slope), arb(-0.5))).integral() / expected - 1) < 1e-50


class Complex(Balls):
    """Plain complex numbers, with Arb's own erfc."""

    def tail(self, value):
        return (value / arb(2).sqrt()).erfc() / 2

    def mass(self, lower, upper):
        return self.tail(lower) - self.tail(upper)


@pytest.mark.parametrize("centre", [-4, 0.75, 3])
@pytest.mark.parametrize("expr", FUNCTIONS, ids=str)
def test_rectangles_hold_the_values_on_their_edges(expr, centre):
    function, half = code(expr, 2), 1 / 32
    bounds = function(Balls(), Analytic.variable(arb(centre), arb(half), arb(half)))
    for offset in (acb(a * half, b * half) for a in (-1, 0, 1) for b in (-1, 0, 1)):
        for bound, value in zip(bounds, function(Complex(), centre + offset), strict=True):
            assert (bound.factor * bound.exponent(offset).exp()).overlaps(value)
            assert not abs(value) > bound.largest()


@pytest.mark.parametrize(
    "expr", [1 / (1 + x**2), sp.log(sp.cosh(x)), sp.log(H(x)), sp.sqrt(4 + x**2)], ids=str
)
def test_a_rectangle_with_a_singularity_is_refused(expr):
    with pytest.raises(Unproved):
        code(expr)(Balls(), Analytic.variable(arb(0), arb(2), arb(3)))


@pytest.mark.parametrize("function", [sp.log, sp.sqrt])
def test_a_rectangle_on_a_cut_is_refused(function):
    with pytest.raises(Unproved):
        code(function(x))(Balls(), Analytic.variable(arb(-2), arb(1), arb(1)))


def circle_meets_diagonal(u, v, radius):
    spread = [arb(0, radius)] * 2
    residuals = [arb(u) * u + arb(v) * v - 4, arb(u) - v]
    return offsets_of_zero(residuals, [[2 * (u + spread[0]), 2 * (v + spread[1])], [arb(1), arb(-1)]], spread)


def test_krawczyk_encloses_a_simple_zero():
    for start, offset in zip((1.414, 1.415), circle_meets_diagonal(1.414, 1.415, 0.01), strict=True):
        assert (start + offset).contains(arb(2).sqrt()) and offset.rad() < 1e-3


@pytest.mark.parametrize(
    "box", [(1.43, 1.43, 0.01), (0.1, 0.1, 3), (0, 0, 3)], ids=["none", "two", "singular"]
)
def test_krawczyk_refuses_a_box_without_exactly_one_zero(box):
    with pytest.raises(Unproved):
        circle_meets_diagonal(*box)


@pytest.mark.parametrize("centre", [0, 1e-12, 0.9e-6])
def test_krawczyk_refuses_a_double_zero(centre):
    spread = arb(0, 1e-6)
    with pytest.raises(Unproved):
        offsets_of_zero([arb(centre) * centre], [[2 * (centre + spread)]], [spread])


def test_signature():
    assert negative_eigenvalues([[1, 2], [2, 1]]) == 1
    assert negative_eigenvalues([[-2, 1, 0], [1, -2, 1], [0, 1, -2]]) == 3
    assert negative_eigenvalues([[2, 1], [1, 2]]) == 0
    with pytest.raises(Unproved):
        negative_eigenvalues([[1, 1], [1, arb(1, 1e-9)]])
