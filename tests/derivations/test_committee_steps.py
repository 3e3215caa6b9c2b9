"""What is particular to the committee machine."""

import pytest
import sympy as sp

from derivations import NotDerivable
from derivations.models import committee
from derivations.objects.votes import q_d, q_s


def test_a_tie_is_a_label_of_its_own():
    assert [committee.labels(hidden) for hidden in (1, 2, 3)] == [[1, -1], [1, 0, -1], [1, -1]]


@pytest.mark.parametrize("hidden", [1, 2, 3])
def test_the_probabilities_add_up_to_one(hidden):
    assert sum(chance for _, chance in committee.channel(hidden)) == 1


@pytest.mark.parametrize("hidden", [2, 3])
def test_the_field_density_is_that_of_the_explicit_covariance(hidden):
    point = {q_d: sp.Rational(1, 5), q_s: sp.Rational(2, 3)}
    covariance = committee.overlaps(hidden).as_explicit().subs(point)
    h = sp.Matrix([sp.Rational(1, 2), -1, sp.Rational(1, 3)][:hidden])
    expected = sp.exp(-h.dot(covariance.inv() * h) / 2) / sp.sqrt((2 * sp.pi * covariance).det())
    point |= zip(committee.votes.fields(hidden), h, strict=True)
    assert sp.simplify(committee.field_density(hidden, True).subs(point) / expected) == 1


def test_five_units_are_refused():
    with pytest.raises(NotDerivable, match="more than three"):
        committee.label_probability(5, 1)
