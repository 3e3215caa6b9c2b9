"""The rules on expressions other than the paper's."""

import mpmath
import pytest
import sympy as sp

from derivations import GaussianAverage, GaussianMass, H, Line, NotDerivable, PriorAverage, rules
from derivations.algebra.averages import LabelAverage
from derivations.algebra.nodes import Moreau
from derivations.symbols import a, beta, chi, h, kappa, r, u, w, xi0, y, z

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
