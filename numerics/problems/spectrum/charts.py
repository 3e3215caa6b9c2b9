"""Search coordinates for rotationally invariant data.

The functionals have poles where 1 + χg/max(α, 1) or Λ + gλ vanishes, and their saddle points come close to both: to
the first for nearly orthogonal data, and to the second when the weights gather on an extreme eigenvalue λ. These
coordinates put the poles at infinity.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from functools import cache, partial

import numpy as np
import sympy as sp

from derivations.algebra.overlaps import samples
from derivations.model import Ansatz
from derivations.symbols import alpha, d, kappa
from numerics.engine.arithmetic import Array, Mpf, Precision
from numerics.engine.chart import Chart, logistic
from numerics.engine.quadrature.spectrum import Eigenvalues
from numerics.engine.system import Parameters
from numerics.errors import NoSolution
from numerics.problems.task import Setup

Variables = Callable[..., list[sp.Expr]]  # of max(α, 1) and the coordinates

CENTRED = "independent data have q0 = 0 at large alpha, and that is not followed to a spectrum"

_LOWEST, _HIGHEST = sp.symbols("lowest highest", positive=True)  # eigenvalues


def _resolvent(height: sp.Expr, chi: sp.Expr, clearance: sp.Expr, response: sp.Expr) -> list[sp.Expr]:
    """(Λ, g). `clearance` is the mean logarithm of χ(Λ + gλ) at the two ends of the spectrum."""
    g = sp.exp(response) - height / (1 + height * sp.exp(response))
    centre = sp.sqrt((g * (_HIGHEST - _LOWEST) / 2) ** 2 + sp.exp(2 * clearance))
    return [(centre - g * (_HIGHEST + _LOWEST) / 2) / chi, g / chi]


def symmetric(
    height: sp.Expr, total: sp.Expr, variance: sp.Expr, clearance: sp.Expr, response: sp.Expr, shared: sp.Expr
) -> list[sp.Expr]:
    """(χ, q₀, Λ, g, g₀), each multiplier in units of what it is conjugate to."""
    chi = sp.exp(total)
    return [chi, sp.exp(variance), *_resolvent(height, chi, clearance, response), -sp.exp(shared) / chi**2]


def one_step(
    height: sp.Expr, total: sp.Expr, ratio: sp.Expr, odds: sp.Expr, inner: sp.Expr, *rest: sp.Expr
) -> list[sp.Expr]:
    """(χ, Ω, q₀, Δ, Λ, g, g₀, g₁). The outer eigenvalues play the part of the RS parameters."""
    outer_chi, variance, shift, outer_response, shared = symmetric(height, total, *rest)
    chi, within = outer_chi * logistic(-ratio), variance * logistic(-odds)
    omega, gap = sp.exp(ratio) / within, sp.exp(inner) / chi
    return [
        chi,
        omega,
        variance * logistic(odds),
        within,
        shift,
        outer_response + gap,
        shared,
        -gap / (omega * chi),
    ]


def centred_step(
    height: sp.Expr, total: sp.Expr, ratio: sp.Expr, inner: sp.Expr, variance: sp.Expr, *rest: sp.Expr
) -> list[sp.Expr]:
    """`one_step` with q₀ = g₀ = 0."""
    chi, omega, _, within, shift, response, _, split = one_step(
        height, total, ratio, -sp.oo, inner, variance, *rest, 0
    )
    return [chi, omega, within, shift, response, split]


def crowded(
    height: sp.Expr,
    offset: sp.Expr,
    ratio: sp.Expr,
    odds: sp.Expr,
    inner: sp.Expr,
    variance: sp.Expr,
    *rest: sp.Expr,
) -> list[sp.Expr]:
    """`one_step` for orthogonal data near α = 1, where Ω grows without bound and the outer χ is within 1/Ω of κ²/2."""
    total = sp.log(kappa**2 / 2) + offset * sp.exp(variance - ratio) * logistic(-odds)
    return one_step(height, total, ratio, odds, inner, variance, *rest)


def frozen(height: sp.Expr, *coordinates: sp.Expr) -> list[sp.Expr]:
    """(β, q̂_w, χ̂_u, q̂_u, χ̂_w, Λ_x, Λ₀, G, G₀). Λ_x + χ̂_w is the inverse thermal variance of a weight."""
    cold, field, thermal, frozen, inverse, overlap, clearance, response, shared = coordinates
    chi = sp.exp(thermal)
    shift, g = _resolvent(height, chi, clearance, response)
    return [
        sp.exp(cold),
        sp.exp(field),
        chi,
        sp.exp(frozen),
        sp.exp(inverse) - shift,
        shift,
        sp.exp(field) - sp.exp(overlap),
        g,
        -sp.exp(shared) / chi**2,
    ]


def _warm(height: sp.Expr, *coordinates: sp.Expr) -> list[sp.Expr]:
    """`frozen` without β."""
    return frozen(height, 0, *coordinates)[1:]


def _at_capacity(
    variables: Variables, tall: bool, ratio: sp.Expr, multiplier: sp.Expr, *rest: sp.Expr
) -> list[sp.Expr]:
    """α and its multiplier take the place of the first variable, which has gone to infinity."""
    if variables is frozen:
        return [sp.exp(ratio), sp.exp(multiplier), *_warm(_aspect(sp.exp(ratio)) if tall else 1, *rest)]
    # With χ scaled to one, the outer χ is 1 + ΩΔ.
    first = 0 if variables is symmetric else sp.log(1 + sp.exp(rest[0]))
    return [1 + sp.exp(ratio), -sp.exp(multiplier), *variables(_aspect(1 + sp.exp(ratio)), first, *rest)[1:]]


def _aspect(at: sp.Expr) -> sp.Expr:
    """m/d at this α."""
    return (samples() / d).subs(alpha, at)


class _EitherShape(Chart):
    """One chart from α = 1 on and one below, which agree there. α is a parameter, or e to the first coordinate."""

    def __init__(self, of_shape: Callable[[bool], Chart]) -> None:
        self._tall, self._wide = of_shape(True), of_shape(False)
        self.size, self.curved = self._tall.size, self._tall.curved

    def expand(
        self, coordinates: Array, precision: Precision, parameters: Parameters
    ) -> tuple[Array, Array, Array]:
        tall = parameters["alpha"] >= 1 if "alpha" in parameters else coordinates[0] >= 0
        return (self._tall if tall else self._wide).expand(coordinates, precision, parameters)


def _with_alpha_given(size: int, variables: Variables, curved: bool) -> Chart:
    given = (_LOWEST, _HIGHEST, alpha, kappa)
    return _EitherShape(
        lambda tall: Chart(size, partial(variables, _aspect(alpha) if tall else 1), given, curved)
    )


@cache
def chart(quantity: str, discrete: bool, ansatz: Ansatz, curved: bool) -> Chart:
    """On the sphere, a capacity must be above 1."""
    variables: Callable[..., list[sp.Expr]]
    size, variables = (
        (6, centred_step) if ansatz.centred else (8, one_step) if ansatz.steps else (5, symmetric)
    )
    if discrete:
        size, variables = (8, _warm) if quantity == "free_energy" else (9, frozen)
    if quantity != "capacity":
        return _with_alpha_given(size, variables, curved)

    def of_shape(tall: bool) -> Chart:
        return Chart(size + 1, partial(_at_capacity, variables, tall), (_LOWEST, _HIGHEST), curved)

    return _EitherShape(of_shape) if discrete else of_shape(True)


def like_independent(alpha: float) -> Eigenvalues:
    """A few eigenvalues with the first moments that independent entries have at a large α: Gauss's rule for a semicircle."""
    angles = np.pi * np.arange(1, 7) / 7
    return Eigenvalues(1 + 2 * np.cos(angles) / math.sqrt(alpha), 2 * np.sin(angles) ** 2 / 7)


def spherical_seed(independent: list[float], variance: float, alpha: float, response: float) -> list[float]:
    """From the coordinates for independent data and the log of the field's variance. `alpha` is that of `like_independent`."""
    total, *step = independent
    inner = [-math.log1p(math.exp(-step[0]))] if step else []
    shared = [variance] if not step else [-math.log1p(math.exp(-odds)) for odds in step[1:]]
    clearance = math.log(max(1 - (2 * math.sinh(response)) ** 2 / alpha, 0.1))
    return [total, *step, *inner, variance, clearance, response, *shared]


def discrete_seed(setup: Setup, point: Mapping[str, Mpf], response: float) -> list[float]:
    """The same from the RS or frozen order parameters."""
    if not point["q0"]:
        raise NoSolution(CENTRED)
    norm = point.get("Q") or float(setup.model.prior.squares[0])  # type: ignore[union-attr]
    field, thermal, frozen = (math.log(value) for value in (point["q0_hat"], norm - point["q0"], point["q0"]))
    cold = [math.log(point["beta"])] if "beta" in point else []
    return [*cold, field, thermal, frozen, -thermal, frozen - 2 * thermal, 0.0, response, field + 2 * thermal]


CROWDED = _with_alpha_given(8, crowded, True)
CAPACITY_BELOW_ONE = Chart(
    2, lambda variance, ridge: [sp.exp(variance), _LOWEST * (sp.exp(ridge) - 1)], (_LOWEST,)
)
EDGE = Chart(
    4,
    lambda ratio, multiplier, offset, slack: [1 + sp.exp(ratio), -sp.exp(multiplier), offset, sp.exp(slack)],
)
