"""The stages of the calculations that the chapters go through, for a reader who repeats or varies one.

In each module here, the names in its `__all__` are public. A function with no lines among its arguments returns the line
or step that it names, with all the steps that lead to it.
"""

from derivations.algebra import cascade, elementary, envelope
from derivations.algebra.calculus import stationary_point
from derivations.checks import enumeration
from derivations.checks.spectra import haar_integral
from derivations.learning import counting, errors, hebb, linear
from derivations.models import (
    committee,
    continuous,
    frozen_field,
    gaussian_field,
    growth,
    large_alpha,
    large_margin,
    multipliers,
    rotational,
    spectra,
    teacher,
)
from derivations.objects import votes
from derivations.replica import (
    action,
    capacity,
    continuum,
    finite_temperature,
    free_energy,
    ground_stability,
    loss,
    optimality,
    stability,
    tree,
    zero_temperature,
)

__all__ = [
    "action",
    "capacity",
    "cascade",
    "committee",
    "continuous",
    "continuum",
    "counting",
    "elementary",
    "enumeration",
    "envelope",
    "errors",
    "finite_temperature",
    "free_energy",
    "frozen_field",
    "gaussian_field",
    "ground_stability",
    "growth",
    "haar_integral",
    "hebb",
    "large_alpha",
    "large_margin",
    "linear",
    "loss",
    "multipliers",
    "optimality",
    "rotational",
    "spectra",
    "stability",
    "stationary_point",
    "teacher",
    "tree",
    "votes",
    "zero_temperature",
]
