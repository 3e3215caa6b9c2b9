"""Where the saddle points lie for rotationally invariant data.

Each is found for orthogonal data at κ = 0, and then followed as the spectrum spreads and the margin moves.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, partial

import sympy as sp

from derivations import Functional
from derivations.replica import spectral_models as models
from numerics.engine import refine, search
from numerics.engine.arithmetic import Mpf, context
from numerics.engine.atoms import Atoms
from numerics.engine.chart import Chart, logistic, soft_exp
from numerics.engine.gateway import Precision
from numerics.engine.refine import Solution
from numerics.engine.search import Located, Problem
from numerics.engine.system import Evaluation, Parameters, System, system
from numerics.errors import NoSolution

_MULTIPLIERS = frozenset(
    {"multiplier", "Lambda", "g", "g0", "g1", "Lambda_x", "Lambda0", "G", "G0", "chi_w_hat"}
)


class _EitherShape(System):
    """The data matrix is tall above α = 1 and wide below. The two functionals meet there with a kink."""

    def __init__(self, functional: Callable[[bool], Functional]) -> None:
        self._of_shape, self.functional = functional, functional(True)
        self.names = [variable.name for variable in self.functional.variables]

    def evaluate(
        self, point: Sequence[Mpf], parameters: Parameters, precision: Precision, hessian: bool = False
    ) -> Evaluation:
        ratio = point[0] if self.names[0] == "alpha" else parameters["alpha"]
        return system(self._of_shape(bool(ratio >= 1))).evaluate(point, parameters, precision, hessian)


def _symmetric(
    total: sp.Expr, variance: sp.Expr, shift: sp.Expr, response: sp.Expr, shared: sp.Expr
) -> list[sp.Expr]:
    """(χ, q₀, Λ, g, g₀), each multiplier in units of what it is conjugate to."""
    chi = sp.exp(total)
    return [chi, sp.exp(variance), sp.sinh(shift) / chi, sp.sinh(response) / chi, sp.sinh(shared) / chi**2]


def _one_step(total: sp.Expr, ratio: sp.Expr, odds: sp.Expr, inner: sp.Expr, *rest: sp.Expr) -> list[sp.Expr]:
    """(χ, Ω, q₀, Δ, Λ, g, g₀, g₁). The outer eigenvalues play the part of the RS parameters."""
    outer_chi, variance, shift, outer_response, shared = _symmetric(total, *rest)
    chi, within = outer_chi * logistic(-ratio), variance * logistic(-odds)
    omega, response = sp.exp(ratio) / within, sp.sinh(inner) / chi
    return [
        chi,
        omega,
        variance * logistic(odds),
        within,
        shift,
        response,
        shared,
        (outer_response - response) / (omega * chi),
    ]


def _binary(*coordinates: sp.Expr) -> list[sp.Expr]:
    """(β, q̂_w, χ̂_u, q̂_u, χ̂_w, Λ_x, Λ₀, G, G₀), the multipliers in units of the thermal variance χ̂_u."""
    cold, field, thermal, frozen, *multipliers = coordinates
    scaled = (
        sp.sinh(c) * sp.exp(-power * thermal) for c, power in zip(multipliers, (1, 1, 2, 1, 2), strict=True)
    )
    return [soft_exp(cold), *map(sp.exp, (field, thermal, frozen)), *scaled]


def _at_capacity(variables: Callable[..., list[sp.Expr]]) -> Callable[..., list[sp.Expr]]:
    """α and its multiplier take the place of the first variable, which has gone to infinity."""

    def chart(ratio: sp.Expr, multiplier: sp.Expr, *rest: sp.Expr) -> list[sp.Expr]:
        # With χ scaled to one, the outer χ is 1 + ΩΔ.
        first = sp.log(1 + sp.exp(rest[0])) if variables is _one_step else 0
        return [
            sp.exp(ratio),
            -sp.exp(multiplier) * (-1 if variables is _binary else 1),
            *variables(first, *rest)[1:],
        ]

    return chart


@dataclass(frozen=True)
class _Recipe:
    functional: Callable[[bool], Functional]
    variables: Callable[..., list[sp.Expr]]
    seed: tuple[float, ...]


_ENERGIES = {
    "rs": _Recipe(partial(models.spherical_energy, 0), _symmetric, (0.2, 0, 0, 1.1, -1.3)),
    "1rsb": _Recipe(partial(models.spherical_energy, 1), _one_step, (0.2, 1.8, 1.2, 1.1, 0, 0, 1.1, -1.1)),
    "frozen": _Recipe(models.binary_energy, _binary, (0.5, 0.8, -0.8, -0.6, 0.8, 0, 0, 1.1, -0.7)),
}
_CAPACITIES = {
    "rs": _Recipe(partial(models.spherical_capacity, 0), _at_capacity(_symmetric), (0.7, 1.4, 0, 0, 1.4, -2)),
    "1rsb": _Recipe(
        partial(models.spherical_capacity, 1),
        _at_capacity(_one_step),
        (2.3, 3.3, 1.6, 0.8, 1.1, 0.4, -1.4, 1.9, -1),
    ),
    "frozen": _Recipe(
        models.binary_capacity, _at_capacity(_binary), (0, 0, 0.9, -0.8, -0.6, 0.9, 0, 0, 1.5, -1)
    ),
}
_ANCHOR = Fraction(4)


@cache
def _problem(recipe: _Recipe, engine: str) -> Problem:
    return Problem(
        _EitherShape(recipe.functional), Chart(len(recipe.seed), recipe.variables), None, engine, _MULTIPLIERS
    )


def _spread_out(problem: Problem, recipe: _Recipe, origin: Parameters, spectrum: Atoms) -> Located:
    orthogonal = {**origin, "spread": Fraction(0), "spectrum": Atoms([Fraction(1)], [Fraction(1)])}
    start = search.from_seeds(problem, orthogonal, [recipe.seed])
    if len(spectrum.values) == 1:
        return start
    # The smallest eigenvalue matters most, so it is what moves at a steady logarithmic pace.
    mp = context(30)
    smallest = mp.mpf(float(min(spectrum.values)))

    def path(distance: float) -> Parameters:
        spread = (1 - smallest * mp.exp(distance)) / (1 - smallest) if distance else Fraction(1)
        return {**origin, "spread": spread, "spectrum": spectrum}

    return search.follow(problem, path, float(-mp.ln(smallest)), start)


def _all_on_the_margin(spectrum: Atoms, ansatz: str, kappa: Fraction) -> bool:
    return len(spectrum.values) == 1 and ansatz != "frozen" and kappa >= 1


def _exactly(functional: Functional, parameters: Parameters, digits: int, engine: str) -> Solution:
    return Solution(refine.evaluate(system(functional), [], parameters, digits, engine).value, {}, {})


def capacity(spectrum: Atoms, ansatz: str, kappa: Fraction, digits: int, engine: str) -> Solution:
    if _all_on_the_margin(spectrum, ansatz, kappa):
        return _exactly(models.orthogonal_rows()[0], {"kappa": kappa}, digits, engine)
    ansatz = "rs" if ansatz == "1rsb" and kappa >= 0 else ansatz
    recipe = _CAPACITIES[ansatz]
    problem, target = _problem(recipe, engine), {"kappa": kappa, "spread": Fraction(1), "spectrum": spectrum}
    if ansatz != "1rsb":
        origin = {**target, "kappa": Fraction(0)}
        located = search.travel(
            problem, _spread_out(problem, recipe, origin, spectrum), origin, {"kappa": kappa}
        )
    else:
        # This one exists only at κ < 0, and is followed in log |κ|.
        mp = context(30)

        def path(distance: float) -> Parameters:
            return {**target, "kappa": float(kappa) * mp.exp(distance)} if distance else target

        length = float(-mp.ln(-float(kappa)))
        located = search.follow(problem, path, length, _spread_out(problem, recipe, path(length), spectrum))
    found = refine.refine(problem, target, located, digits)
    return Solution(found.value, {}, {name: value for name, value in found.point.items() if name != "alpha"})


def ground_state(
    spectrum: Atoms, ansatz: str, alpha: Fraction, kappa: Fraction, floor: Mpf, digits: int, engine: str
) -> Solution:
    recipe = _ENERGIES[ansatz]
    problem, target = (
        _problem(recipe, engine),
        {"alpha": alpha, "kappa": kappa, "spread": Fraction(1), "spectrum": spectrum},
    )
    if _all_on_the_margin(spectrum, ansatz, kappa):
        if alpha <= 1:
            return _exactly(models.orthogonal_rows()[1], target, digits, engine)
        floor = floor.context.one
    origin = {**target, "alpha": _ANCHOR, "kappa": Fraction(0)}
    # The logarithm of the capacity is convex in κ, so a straight path between two points above it stays above it.
    start = search.travel(
        problem, _spread_out(problem, recipe, origin, spectrum), origin, {"alpha": 3 * floor, "kappa": kappa}
    )
    try:
        located = search.approach(problem, start, 3 * floor, target, floor)
    except NoSolution:
        if not _all_on_the_margin(spectrum, ansatz, kappa):
            raise
        raise NoSolution(
            "for orthogonal data at this margin, the saddle point ends (q0 reaches 0) at a larger alpha"
        ) from None
    return refine.refine(problem, target, located, digits)
