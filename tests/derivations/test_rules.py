"""The rules on expressions other than the paper's."""

import mpmath
import pytest
import sympy as sp
from sympy.stats import Expectation, Normal

from derivations import (
    GaussianAverage,
    GaussianMass,
    H,
    Line,
    Minimum,
    NotDerivable,
    PriorAverage,
    ground_state_functional,
    rules,
)
from derivations.losses import Cost
from derivations.objects.averages import LabelAverage
from derivations.objects.nodes import Moreau
from derivations.symbols import a, beta, chi, d, h, i, kappa, q0, r, u, w, x, xi0, y, z

t = sp.Symbol("t", positive=True)
gap = kappa - z


def test_average_binds_its_variable():
    average = GaussianAverage(sp.cos(t * xi0), xi0)
    assert average.free_symbols == {t}
    assert average.subs(xi0, 1) == average
    assert average.subs(t, 0) == 1
    with pytest.raises(NotDerivable, match="capture"):
        average.subs(t, xi0)


def test_prior_keeps_its_mass():
    assert PriorAverage(t, w) != t


def test_public_nodes_work_with_plain_sympy():
    assert abs(GaussianAverage(sp.cos(xi0), xi0).evalf(20) - sp.exp(-sp.S.Half)) < 1e-19
    mass = sp.lambdify(t, GaussianMass(-t, t) + 2 * H(t), "mpmath")
    assert abs(mass(mpmath.mpf(1)) - 1) < 1e-15
    assert abs(sp.lambdify(t, H(t))(0.0) - 0.5) < 1e-15
    assert r"\mathbb{E}" in sp.latex(GaussianAverage(sp.cos(xi0), xi0))


@pytest.mark.parametrize(
    "integrand",
    [
        xi0**6,
        sp.exp(t * xi0),
        (1 + xi0**3) * sp.exp(-t * (xi0**2 + 2 * xi0)),
        sp.Piecewise((xi0**2 * sp.exp(t * xi0), xi0 < kappa), (xi0, xi0 < kappa + t), (3, True)),
        sp.Piecewise((1, kappa - t * xi0 > 0), (0, True)),
        sp.Max(0, kappa - xi0) ** 2,
    ],
    ids=str,
)
def test_closed_form_matches_quadrature(integrand):
    step = Line("I", GaussianAverage(integrand, xi0)).then(rules.integrate_gaussian, xi0)
    assert not step.expr.has(xi0)
    assert step.check()


@pytest.mark.parametrize(
    "cost",
    [
        sp.Max(0, gap),
        sp.Max(0, gap) ** 2 / 2,
        gap**2 / 2,
        sp.Abs(gap),
        sp.Piecewise((3, z > kappa), (0, True)),
    ],
    ids=str,
)
def test_envelope_matches_brute_force(cost):
    step = Line("M", Moreau(cost, z, 3 * h, chi)).then(rules.minimise_by_cases)
    assert not step.expr.has(z)
    assert step.check()


def test_stein_and_linearity():
    line = Line("F", GaussianAverage(t * xi0 * sp.sin(xi0 + h) + 2, xi0)).then(rules.linearity)
    step = line.then(rules.stein, xi0)
    assert step.expr == t * GaussianAverage(sp.cos(xi0 + h), xi0) + 2
    assert line.check() and step.check()


def test_hubbard_stratonovich_on_a_readers_sum():
    n, s = sp.Symbol("n", integer=True), sp.IndexedBase("s")
    step = Line("W", sp.exp(t * sp.Sum(s[a], (a, 1, n)) ** 2 / 9)).then(rules.hubbard_stratonovich, xi0)
    assert isinstance(step.expr, GaussianAverage)
    assert step.check()


@pytest.mark.parametrize(
    ("rule", "expr", "arguments"),
    [
        (rules.hubbard_stratonovich, sp.exp(t), [xi0]),
        (rules.hubbard_stratonovich, sp.exp((xi0 + t) ** 2), [xi0]),
        (rules.integrate_gaussian, GaussianAverage(sp.sin(xi0), xi0), [xi0]),
        (rules.integrate_gaussian, GaussianAverage(sp.exp(xi0**2), xi0), [xi0]),
        (rules.integrate_gaussian, GaussianAverage(sp.exp(-(xi0**4)), xi0), [xi0]),
        (rules.minimise_by_cases, Moreau(z**4, z, h, chi), []),
        (rules.replica_limit, 1 + r, []),
        (rules.take_limit, sp.log(beta), [beta]),
        (rules.take_limit, beta * t, [beta]),
        (rules.take_limit, beta * (sp.exp(1 / beta) - 1), [beta]),
        (rules.take_limit, beta * sp.log(1 + 1 / beta), [beta]),
        (rules.laplace_method, GaussianAverage(sp.exp(-beta * (u + h) ** 4), u), [u]),
        (rules.absorb_label, LabelAverage(GaussianAverage(sp.cos(y * xi0 + y + 1), xi0), y), []),
        (
            rules.factorise,
            GaussianAverage(
                sp.Product(a * sp.IndexedBase(u)[a], (a, 1, r)), sp.IndexedBase(u)[a], [(a, 1, r)]
            ),
            [a],
        ),
    ],
)
def test_a_rule_that_does_not_apply_refuses(rule, expr, arguments):
    with pytest.raises(NotDerivable):
        rule(expr, *arguments)


W, X_, n = sp.IndexedBase("w"), sp.IndexedBase("X"), sp.Symbol("n")
REPLICAS, SITES = (a, 1, r), (i, 1, d)
M = sp.MatrixSymbol("M", r, r)
FIELD = sp.Sum(X_[i] * W[i, a], SITES) / sp.sqrt(d)


def blocks(count, size):
    return sp.KroneckerProduct(sp.Identity(count), sp.OneMatrix(size, size))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rule", "expr", "arguments", "expected"),
    [
        (rules.take_limit, sp.log(H(sp.sqrt(beta))) / beta, [beta], -sp.S.Half),
        (rules.take_limit, sp.log(sp.exp(-n) + sp.exp(-2 * n)) / n, [n], -1),
        (rules.take_limit, beta * H(beta) * sp.exp(beta**2 / 2), [beta], 1 / sp.sqrt(2 * sp.pi)),
        (rules.take_limit, sp.log(beta) / (1 + sp.log(beta)), [beta], 1),
        (
            rules.differentiate,
            GaussianAverage(sp.Piecewise((1, xi0 < h), (0, True)), xi0),
            [h],
            -H(h).diff(h),
        ),
        (rules.substitute, h - kappa, [{h: kappa, kappa: h}], kappa - h),
        (rules.multiply, h, [1 / 2], h / 2),
        (
            rules.differentiate,
            sp.Integral(sp.exp(-(n**2) / 2) * sp.Piecewise((1, n < h), (0, True)), (n, -sp.oo, sp.oo)),
            [h],
            sp.exp(-(h**2) / 2),
        ),
        (rules.integrate_gaussian, GaussianAverage(sp.cosh(h * xi0), xi0), [xi0], sp.exp(h**2 / 2)),
        (rules.trace_by_eigenvalues, sp.Trace(blocks(r / x, x) * sp.OneMatrix(r, r)), [], r * x),
        (rules.hubbard_stratonovich, sp.exp(h**2 / 2), [xi0], GaussianAverage(sp.exp(h * xi0), xi0)),
        (rules.expand_logarithms, sp.log(h**2), [], 2 * sp.log(abs(h))),
        (rules.replica_limit, (1 + n) ** sp.Symbol("r") - 1, [], sp.log(1 + n)),
        (
            rules.integrate_gaussian,
            sp.Integral(sp.exp(-(n**2) / 2) * n**2, (n, -sp.oo, sp.oo)),
            [n],
            sp.sqrt(2 * sp.pi),
        ),
        (
            rules.integrate_gaussian,
            Expectation(Normal("n", h, 2) ** 2),
            [sp.Symbol("n", real=True)],
            h**2 + 4,
        ),
        (rules.determinant, sp.Determinant(sp.Identity(r) + t * sp.OneMatrix(r, r)), [], 1 + r * t),
        (rules.eliminate, sp.log(sp.Determinant(M)) - t * sp.Trace(M), [M], -r * sp.log(t) - r),
    ],
    ids=str,
)
def test_a_rule_on_what_a_reader_brings(rule, expr, arguments, expected):
    step = Line("F", expr).then(rule, *arguments)
    assert sp.simplify(step.expr - expected) == 0 and not step.expr.has(sp.Float)
    assert step.check().outcome != "false"


@pytest.mark.parametrize(
    ("rule", "expr", "arguments", "reason"),
    [
        (rules.take_limit, sp.log(H(beta)) / beta, [beta], "diverges"),
        (rules.take_limit, 1 / (beta * sp.log(1 + 1 / beta)), [beta], "vanishes"),
        (
            rules.take_limit,
            GaussianAverage(1 + sp.exp(beta * xi0 - beta**2 / 2), xi0),
            [beta],
            "not understood",
        ),
        (
            rules.take_limit,
            GaussianAverage(1 / (xi0**2 + 1 / beta), xi0) / sp.sqrt(beta),
            [beta],
            "not understood",
        ),
        (rules.take_limit, 1 / (beta * GaussianAverage(xi0 + 1 / beta, xi0)), [beta], "vanishes"),
        (rules.replica_limit, sp.log(GaussianAverage(sp.Heaviside(xi0) ** r, xi0)), [], "may be zero"),
        (rules.replica_limit, sp.Trace(M) - sp.Trace(M**2), [], "matrix"),
        (
            rules.factorise,
            GaussianAverage(sp.Product(W[a] * W[1], REPLICAS), W[a], REPLICAS),
            [a],
            "independent",
        ),
        (rules.substitute, sp.Sum(h * a, REPLICAS), [{h: a}], "capture"),
        (rules.extremise, sp.sin(h) + h, [h], "exactly one"),
        (rules.extremise, sp.log(chi) + chi * (1 - q0), [chi], "exactly one"),
        (rules.minimise_by_cases, Minimum(sp.sign(z) ** 2 + (z - h) ** 2, z), [], "value of its own"),
        (rules.minimise_by_cases, Minimum(sp.Heaviside(z, -1) + (z - h) ** 2, z), [], "value of its own"),
        (rules.trace, sp.Trace(sp.MatrixSymbol("J", r, r)), [], "no trace of Parisi"),
        (rules.trace, sp.Trace(blocks(2, 3) + blocks(3, 2)), [], "not known to lie inside"),
        (rules.differentiate, sp.Sum(W[a] ** 2, REPLICAS), [W], "one number"),
        (rules.differentiate, GaussianAverage(sp.atan(1 / (xi0 - h)), xi0), [h], "not known"),
        (rules.differentiate, PriorAverage(sp.Piecewise((1, w > h), (0, True)), w), [h], "not known"),
        (rules.stein, GaussianAverage(xi0 * sp.acot(xi0), xi0), [xi0], "smooth"),
        (rules.substitute, GaussianAverage(xi0**2, xi0) + xi0**2, [{xi0**2: h}], "capture"),
        (rules.integrate_gaussian, GaussianAverage(sp.exp(xi0**2 / (2 * q0)), xi0), [xi0], "grows"),
        (rules.replica_limit, sp.log(GaussianAverage((1 + sp.sign(xi0)) ** r, xi0)), [], "may be zero"),
        (rules.extremise, h + 2 * sp.sqrt(h), [h], "exactly one"),
        (rules.eliminate, sp.Trace(M) ** 2 - sp.Trace(M), [M], "not a multiple"),
        (rules.discrete_prior, PriorAverage(sp.exp(w), w), [[1, 1, -1]], "different"),
        (
            rules.minimise_smoothly,
            Minimum(sp.Piecewise((z**2, z > 0), (z**2 + 1, True)) + (z - h) ** 2, z),
            [],
            "smooth",
        ),
        (
            rules.integrate_gaussian,
            GaussianAverage(GaussianAverage(sp.Heaviside(xi0 + u), u), xi0),
            [xi0],
            "inner",
        ),
        (
            rules.second_moment,
            GaussianAverage(sp.Sum(X_[i], (i, 2, d)) ** 2, X_[i], SITES),
            [],
            "whole family",
        ),
    ],
    ids=str,
)
def test_a_refusal_names_its_reason(rule, expr, arguments, reason):
    with pytest.raises(NotDerivable, match=reason):
        rule(expr, *arguments)


def test_the_slope_of_an_expression_that_vanishes_by_symmetry():
    step = Line("F", sp.log(2 * GaussianAverage(H(xi0) * sp.cosh(xi0) ** r, xi0))).then(rules.replica_limit)
    assert step.check()


def test_a_minimum_is_confined_and_opened_with_public_names():
    ramp = Minimum(sp.Min(1, sp.Max(0, gap)) + (z - h) ** 2 / (2 * chi), z)
    step = Line("M", ramp).then(rules.confine, chi, 0, 2).then(rules.minimise_by_cases)
    assert not step.expr.has(z) and step.check()


def test_the_average_over_the_data_in_plain_sympy():
    product = sp.Product(1 + FIELD + FIELD**2, REPLICAS)
    step = Line("Z", GaussianAverage(product, X_[i], SITES)).then(rules.gaussian_fields)
    assert not step.expr.has(X_) and step.check()


@pytest.mark.slow
def test_values_that_plain_sympy_gets_wrong():
    peak = GaussianAverage(sp.exp(-5000 * (xi0 - 5) ** 2), xi0)
    step = Line("I", peak).then(rules.integrate_gaussian, xi0)
    assert step.check() and abs(peak.evalf() / step.expr - 1) < 1e-14
    heavy = GaussianAverage(sp.exp(xi0**2 / 2) / (1 + xi0**2) ** sp.Rational(11, 20), xi0)
    for average in (
        heavy,
        *(GaussianAverage(f, xi0) for f in (xi0 * sp.exp(xi0**2), 1 / xi0, sp.exp(xi0**3 / 100))),
    ):
        assert isinstance(average.evalf(), GaussianAverage)
    assert GaussianAverage(xi0 * sp.cos(xi0), xi0).evalf() == GaussianAverage(xi0**2 - 1, xi0).evalf() == 0
    assert abs(sp.im(H(sp.I)).evalf() + mpmath.erfi(mpmath.sqrt(0.5)) / 2) < 1e-14
    assert sp.limit(H(1 / sp.sqrt(1 - q0)), q0, 1, "-") == 0


@pytest.mark.slow
def test_nested_averages_have_values():
    nested = GaussianAverage(GaussianAverage(sp.cos(xi0 + u), u) ** 2, xi0)
    assert abs(nested.evalf() - (sp.exp(-1) + sp.exp(-3)) / 2) < 1e-15
    functional = ground_state_functional("1rsb")
    energy = sp.lambdify((*functional.variables, *functional.parameters), functional.expr)
    assert abs(energy(0.1624293330723, 27.596543359288, 0.775502109108, 4, 0) - 0.30947159160522052) < 1e-12


def test_a_cost_has_exact_numbers():
    assert Cost(1 / 2 * z**2 + 1 / 3).expr == z**2 / 2 + sp.Rational(1, 3)
