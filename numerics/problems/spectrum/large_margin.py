"""The step cost on the sphere at margins so large that nearly every satisfied sample sits on them."""

from __future__ import annotations

import math
from bisect import bisect
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache

import numpy as np

from derivations.losses import STEP
from derivations.model import Ansatz
from derivations.models import large_margin as derived
from derivations.symbols import kappa
from numerics.engine import refine
from numerics.engine.arithmetic import Array, Mpf, context
from numerics.engine.continuation import Path, track
from numerics.engine.problem import GUARDS, Located, locate
from numerics.engine.quadrature.spectrum import Eigenvalues
from numerics.engine.refine import Solution
from numerics.engine.system import Parameters
from numerics.errors import RefusedPoint
from numerics.problems.spectrum import charts
from numerics.problems.spectrum.paths import NARROW, State, problem_of, with_multipliers
from numerics.problems.task import Setup, with_ends

CROWDED, _MOST_CROWDED = Fraction(13, 10), "1.02"  # α


def is_orthogonal(setup: Setup) -> bool:
    """Whether it is the step cost on the sphere, with orthogonal data and κ ≥ 1."""
    single = bool(setup.spectrum and len(setup.spectrum.values) == 1)
    return single and setup.model.loss == STEP and not setup.is_discrete and setup.margin >= 1


def stores(setup: Setup, alpha: Fraction) -> bool:
    """For such a setup, whether α is at most the capacity."""
    return bool(alpha <= derived.orthogonal_rows()[0].expr.subs(kappa, setup.margin))


def orthogonal_rows(setup: Setup, alpha: Fraction, digits: int) -> Solution | None:
    """The exact energy of such a setup between its capacity and m = d, and None elsewhere."""
    if (
        not is_orthogonal(setup)
        or stores(setup, alpha)
        or not stores(replace(setup, model=replace(setup.model, margin=1)), alpha)
    ):
        return None
    return refine.closed_form(derived.orthogonal_rows()[1], setup.given(alpha=alpha), digits, setup.engine)


def edge_threshold(setup: Setup, alpha: Fraction) -> Mpf:
    """For such a setup, the α below which RS has q₀ = 0; or 1, where α is known to be above it."""
    if setup.margin == 1 or alpha >= 2:
        return context(40).one
    problem, origin = (
        with_multipliers(derived.edge_threshold(), charts.EDGE, setup.engine),
        {"kappa": Fraction(2)},
    )
    state = State(problem, origin, locate(problem, origin, [(-0.4, 1.6, -0.7, 0.5)])).to(
        "kappa", setup.margin, Fraction(1)
    )
    return refine.refine(*state, 30).value


def at_the_edge(setup: Setup, alpha: Fraction, digits: int) -> Solution:
    found = refine.closed_form(derived.edge_energy(), setup.given(alpha=alpha), digits, setup.engine)
    return Solution(found.value, {}, found.observables, found.source)


def is_at_the_edge(symmetric: Solution) -> bool:
    """RS then has no stationary point."""
    return symmetric.point.get("q0") == 0


def require_room(alpha: Fraction) -> None:
    if alpha < Fraction(_MOST_CROWDED):
        raise RefusedPoint(
            f"for orthogonal data at kappa > 1, ansatz 1rsb needs alpha at most 1 or at least {_MOST_CROWDED}; use rs"
        )


def crowded(setup: Setup, start: State, alpha: Fraction, digits: int) -> Solution:
    """1RSB for orthogonal data as α → 1, from that at `CROWDED`. The logarithm of Ω grows as 1/(α − 1), and so does the path."""
    total, *rest = start.at.coordinates
    offset = (total - math.log(setup.margin**2 / 2)) * float(
        start.problem.point(start.at, start.parameters)[1]
    )
    problem = replace(problem_of(setup, "energy", Ansatz(1)), chart=charts.CROWDED)

    def at(position: float) -> Parameters:
        return setup.given(alpha=1 + 1 / (1 / (alpha - 1) - Fraction(position)))

    def least_level(coordinates: Array) -> int:
        lost = -coordinates[4] / math.log(
            10
        )  # the order parameters move the energy only by about their variance
        return min(bisect(GUARDS, lost) if lost > 6 else 0, len(GUARDS) - 1)

    path = Path(at, float(1 / (alpha - 1) - 1 / (CROWDED - 1)))
    located = track(
        problem, path, Located(np.array([offset, *rest]), start.at.level), least_level=least_level
    )
    return refine.refine_in_chart(problem, at(0), located, digits)


@lru_cache(maxsize=8)
def capacity_below_one(spectrum: Eigenvalues, digits: int, engine: str) -> Solution:
    """At κ = 1. The shortest weights that fit m ≤ d samples scale with the margin, so α_c κ² and q₀/κ² are fixed."""
    if len(spectrum.values) == 1:
        return refine.closed_form(derived.orthogonal_rows()[0], {"kappa": Fraction(1)}, digits, engine)
    problem = with_multipliers(derived.capacity_below_one(), charts.CAPACITY_BELOW_ONE, engine)

    def at(position: float) -> Parameters:
        return {**with_ends(spectrum.to_the_power(math.exp(-position))), "kappa": Fraction(1)}

    # For a narrow spectrum, q₀ is close to its variance.
    length = max(0, math.log(spectrum.width / NARROW))
    narrow = at(length)["spectrum"]
    variance = sum(w * (value - 1) ** 2 for value, w in zip(narrow.values, narrow.weights, strict=True))
    start = locate(problem, at(length), [(math.log(variance), 0)], levels=range(problem.levels))
    return refine.refine(problem, at(0), track(problem, Path(at, length), start), digits)
