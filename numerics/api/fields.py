"""Gaussian fields: the mixed p-spin models, and the one that the perceptron becomes at large α."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from numerics.errors import InputError
from numerics.io import inputs
from numerics.io.inputs import DEFAULT_DIGITS, Real
from numerics.io.rounding import Mpf, rounded

if TYPE_CHECKING:
    import sympy as sp

_ANSATZES = ("rs", "1rsb", "2rsb", "3rsb", "4rsb")
_MOST_DIGITS, _MOST_IN_FULL = 30, 12


def field_maximum(
    covariance: sp.Lambda, ansatz: str = "1rsb", *, weights: str = "spherical", digits: int | None = None
) -> Mpf:
    """The maximum, per dimension, of a Gaussian field with the covariance d·ξ(q), at up to four steps.

    `covariance` is ξ, with a finite slope at 1. `weights` is "spherical" or "binary". Raises `NoSolution` where fewer
    steps are already exact. The Sherrington–Kirkpatrick model, below, also takes "full". There are 15 `digits` unless
    you ask for others, and at most 12 at "full".

    >>> import sympy as sp
    >>> q = sp.Symbol("q")
    >>> print(field_maximum(sp.Lambda(q, q**2 / 2), weights="binary", digits=5))
    0.76526
    """
    ansatz = inputs.choice("ansatz", ansatz, (*_ANSATZES, "full"))
    steps = None if ansatz == "full" else _ANSATZES.index(ansatz)
    binary = inputs.choice("weights", weights, ("spherical", "binary")) == "binary"
    most = _MOST_DIGITS if ansatz != "full" else _MOST_IN_FULL
    digits = inputs.count("digits", min(DEFAULT_DIGITS, most) if digits is None else digits, most)

    import sympy as sp

    from derivations.model import BINARY, Sphere
    from numerics.problems import gaussian_field

    if (
        not (isinstance(covariance, sp.Lambda) and covariance.nargs == sp.FiniteSet(1))
        or covariance.free_symbols
    ):
        raise InputError(
            f"covariance must be a sympy.Lambda of the overlap alone; got {inputs.shown(covariance)}"
        )
    return rounded(
        gaussian_field.maximum(covariance, BINARY if binary else Sphere(), steps, digits).value, digits
    )


def matched_complexity(log_alpha: Real, ansatz: str = "1rsb", *, digits: int = DEFAULT_DIGITS) -> Mpf:
    """√α·R on the sphere with one to four steps, up to terms that vanish as α → ∞. `log_alpha` is from 2 to 10¹²."""
    steps = _ANSATZES.index(inputs.choice("ansatz", ansatz, _ANSATZES[1:]))
    logarithm, digits = (
        inputs.exact("log_alpha", log_alpha, 2, "1e12"),
        inputs.count("digits", digits, _MOST_DIGITS),
    )

    from numerics.problems import gaussian_field

    return rounded(gaussian_field.cut_off(steps, logarithm, digits).value, digits)


def frozen_slopes(overlaps: Iterable[Real]) -> list[float]:
    """Parisi's condition for the binary `constant`, to within 1e-10, at each overlap from 0 to 0.9999.

    It is the rate at which the functional changes with a further step there. The frozen solution is optimal if none is negative.
    """
    checked = [float(inputs.exact("overlaps", overlap, 0, "0.9999")) for overlap in overlaps]

    from numerics.problems import constants

    return constants.parisi_slopes(checked)
