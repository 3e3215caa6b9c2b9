"""The kinds of number that generated code runs on."""

from numerics.engine.arithmetic.base import (
    EXCLUSIVE,
    Arithmetic,
    Array,
    Integrand,
    Mpf,
    Number,
    Operations,
    Unresolved,
    context,
    exclusive,
    to_mpf,
)
from numerics.engine.arithmetic.machine import FLOAT64, LONG_DOUBLE
from numerics.engine.arithmetic.precise import multiprecision
from numerics.engine.arithmetic.precision import CONFIRMING, DOUBLE, LONG, Precision
from numerics.io.numbers import to_fraction

__all__ = [
    "Arithmetic",
    "Array",
    "CONFIRMING",
    "DOUBLE",
    "EXCLUSIVE",
    "FLOAT64",
    "Integrand",
    "LONG",
    "LONG_DOUBLE",
    "Mpf",
    "Number",
    "Operations",
    "Precision",
    "Unresolved",
    "context",
    "exclusive",
    "multiprecision",
    "to_fraction",
    "to_mpf",
]
