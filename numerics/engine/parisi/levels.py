"""Ever finer discretisations, each of which starts from the optimum of the one before."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from numerics.engine.arithmetic import Unresolved
from numerics.engine.newton import Diverged
from numerics.engine.parisi.flow import Grid
from numerics.engine.parisi.mesh import Losses, Mesh, remeshed, with_flats
from numerics.engine.parisi.optimum import Ascent, Objective, Point, climb, point_at
from numerics.engine.parisi.profile import Piece, Profile

_MOST_ROUNDS = 20
_OF_CHI = 2e-3  # the most that the constant end may add to φ, on a fine level


class Level(NamedTuple):
    grid: Grid
    mesh: Mesh


# With fewer stages than the degree plus three, the search finds ripples in y that gain from the error of a step.
LEVELS = (
    Level(Grid(0.35, 5, 4, 1.5, 1e-4), Mesh(1, 1.0, 1e-5)),
    Level(Grid(0.27, 6, 6, 1.5, 1e-4), Mesh(3, 0.42, 2e-10)),
    Level(Grid(0.22, 8, 6, 1.3, 1e-5), Mesh(3, 0.32, 1e-11)),
    Level(Grid(0.14, 8, 7, 1.3, 1e-7), Mesh(4, 0.45, 2e-14)),
    Level(Grid(0.115, 8, 7, 1.0, 1e-7), Mesh(4, 0.33, 1e-15)),
    Level(Grid(0.1, 9, 8, 1.0, 1e-7), Mesh(5, 0.28, 2e-16)),
)
_FINE = 3  # from this level on, the mesh is no finer than the digits need


def from_one_step(chi: float, y: float, tail: float) -> Profile:
    """A y that rises through that of 1RSB."""
    knots = np.log(tail) + np.linspace(-3, 0, 4)
    return Profile(
        chi, 1.3 * y, (Piece.fitted(knots, 2, lambda places: y * np.exp(0.1 * (knots[-2] - places))),)
    )


def _optimum(objective: Objective, level: Level, profile: Profile, losses: Losses | None) -> Point:
    """It deepens and refines the mesh, and sets flat stretches apart, until the losses are within the tolerance.

    It ends sooner if the error of the grid stops the climb, or passes for a loss that no mesh removes.
    """
    (grid, mesh), worst = level, list[float]()
    for _ in range(_MOST_ROUNDS):
        ascent = Ascent(mesh.tolerance)
        top = climb(objective, remeshed(profile, mesh, losses), grid, ascent)
        profile, losses = top.profile, Losses.of(top)
        worst.append(max(losses.end, losses.amounts.max() * (mesh.degree > 1)))
        if ascent.is_stuck or worst[-1] <= mesh.tolerance or min(worst[-3:]) > min(worst):
            break
        if mesh.degree > 1:
            profile = with_flats(profile, losses, mesh.tolerance)
    return top


def optima(objective: Objective, seed: Profile, allowed: Callable[[float], float]) -> Iterator[Point]:
    """`allowed` is the error that a value may have. A level is left out if it is too coarse to see what the seed has to gain."""
    losses, top = None, point_at(objective, seed, LEVELS[2].grid)
    coarsest = max(top.gain / 10, LEVELS[_FINE].mesh.tolerance)
    for number, (grid, mesh) in enumerate(LEVELS):
        if mesh.tolerance > coarsest:
            continue
        if number >= _FINE and losses:
            enough = (
                min(allowed(top.value) / top.unit, LEVELS[_FINE - 1].mesh.tolerance)
                / 25
                / 4 ** (number - _FINE)
            )
            mesh = mesh._replace(tolerance=max(mesh.tolerance, enough))
            if objective.finite_chi:
                share = seed.last * math.exp(seed.depth) / seed.chi * 3 ** (number - _FINE)
                losses = losses._replace(least_shift=np.clip(2 * math.log(share / _OF_CHI), 2, 6))
        with suppress(Diverged, Unresolved):
            top = _optimum(objective, Level(grid, mesh), seed, losses)
            # The next one has to end deeper, so that the two share no error.
            seed, losses = (
                top.profile,
                Losses.of(top)._replace(least_shift=2.5 if objective.finite_chi else 1.0),
            )
            yield top
