"""What is particular to the teacher's calculation."""

import pytest
import sympy as sp

from derivations import GaussianAverage, H, NotDerivable
from derivations.checks.routes import identity
from derivations.models import teacher
from derivations.symbols import alpha, q0, r, xi0


def test_the_errors_are_angles():
    assert teacher.error("gibbs").expr == sp.acos(q0) / sp.pi
    assert teacher.error("bayes").expr == sp.acos(sp.sqrt(q0)) / sp.pi


@pytest.mark.parametrize(("weights", "mass"), [("spherical", 1), ("binary", 2)])
def test_the_teacher_alone_has_the_mass_of_the_prior(weights, mass):
    (slope,) = (step for step in teacher.free_entropy(weights).steps if step.rule is teacher.teacher_limit)
    assert identity(1 + slope.before.subs(r, 1), 1 + sp.log(mass))


@pytest.mark.parametrize(
    ("rule", "expr", "arguments"),
    [
        (teacher.orthants, GaussianAverage(H(xi0 + 1), xi0), ()),
        (teacher.orthants, GaussianAverage(H(xi0) ** 2 * H(2 * xi0), xi0), ()),
        (teacher.tilt, GaussianAverage(sp.cosh(xi0) * H(xi0), xi0), ()),
        (teacher.sum_labels, q0, ()),
        (teacher.leading_coefficient, alpha + 1, (alpha,)),
    ],
)
def test_a_rule_refuses_what_it_cannot_do(rule, expr, arguments):
    with pytest.raises(NotDerivable):
        rule(expr, *arguments)
