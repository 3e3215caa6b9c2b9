"""The law of the stabilities in a ground state of the sphere with the step cost, from the forward equation.

At q = 1 a sample's field h becomes its stability, unless it lies just below the margin: then it is pushed on to it.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from scipy.interpolate import make_interp_spline

from derivations.replica.continuum import contacts, force, pushed
from derivations.symbols import alpha as alpha_symbol
from derivations.symbols import chi as chi_symbol
from derivations.symbols import kappa as kappa_symbol
from numerics.engine.arithmetic import FLOAT64, Array, Unresolved
from numerics.engine.compile.gateway import straight
from numerics.engine.parisi.flow import Flow, Grid, flow_of
from numerics.engine.parisi.levels import LEVELS
from numerics.engine.parisi.nodes import Bend
from numerics.engine.parisi.profile import Piece, Profile
from numerics.engine.refine import Solution
from numerics.errors import NoSolution
from numerics.io.rounding import rounded
from numerics.problems import continuum

PLACES = 4  # of the density
_VANISHING = 1e-7  # the y that stands for RS
_BEYOND = 22  # in log(1 − q): so far past the last step, the field no longer moves
_FAR = 5.0  # of a unit Gaussian


class Law(NamedTuple):
    """The shares of errors and of samples on the margin, the gap between them, and the density of the rest at each z."""

    errors: float
    on_margin: float
    gap: float
    z: Array
    density: Array


@cache
def _compiled(formula: Any, *arguments: Any) -> Callable[..., float]:
    code = straight([formula], arguments)
    return lambda *values: float(code(FLOAT64, *values)[0])


def _gap(chi: float) -> float:
    return _compiled(pushed().upper - pushed().lower, chi_symbol)(chi)


def _flat(lower: float, upper: float, y: float) -> Piece:
    return Piece(np.linspace(lower, upper, 2 + int(1.5 * (upper - lower))), 0, np.array([y]))


def _staircase(point: dict[str, Any]) -> Profile:
    """Of RS or any number of steps. The last one is a piece too, so that the field is followed through it."""
    chi = float(point["chi"])
    overlaps = np.atleast_1d(point.get("q", point.get("q0", 0.5)))
    heights = np.array(point.get("y", [chi * point.get("Omega", _VANISHING / chi)]), float)
    edges = np.log(np.array(1 - overlaps, float))[::-1]
    pieces = map(_flat, np.r_[edges[0] - _BEYOND, edges], edges, heights[::-1])
    return Profile(chi, heights[-1], tuple(pieces))


def _flow(profile: Profile, margin: float, grid: Grid) -> Flow:
    equation = replace(continuum.perceptron("energy"), mean=-margin)
    # Where φ falls fast, the kink leaves the errors behind, and their law has an edge that f does not show.
    places = np.linspace(profile.depth, profile.joints[-1], 200)
    phis = profile.chi + profile.integral(places)
    left = phis[np.argmax(profile(places) * np.exp(places / 2) * np.sqrt(2 / phis) < 5)]

    def bends(phi: Array, entropy: Array) -> list[Bend]:
        return [
            *equation.bends(phi, entropy),
            *[Bend(0 * phi - _gap(left))] * bool(left > 1.2 * profile.chi),
        ]

    return flow_of(replace(equation, bends=bends), profile, grid)


def _law(flow: Flow, margin: float, z: Array) -> Law:
    fields, weights, gap = flow.h[:, 0], flow.laws[0][0], _gap(flow.profile.chi)
    counts = np.arange(len(fields))
    mass, place = (make_interp_spline(counts, values, 7) for values in (weights, fields))
    wanted = np.r_[-gap, 0, z - margin]
    at = np.array(np.interp(wanted, fields, counts))
    for _ in range(3):
        at -= (place(at) - wanted) / place(at, 1)
    inside = (-gap < z - margin) & (z < margin)
    density = np.where(inside, 0, mass(at[2:]) / place(at[2:], 1))
    return Law(float(mass.integrate(0, at[0])), float(mass.integrate(*at[:2])), gap, z, density)


def _places(margin: float, gap: float) -> Array:
    """Round stabilities, which crowd at both ends of the gap."""
    near = np.outer([1e-4, 1e-3, 1e-2], [1, 2, 3, 5, 7]).ravel()
    edges = [edge + side * near for edge in (margin - gap, margin) for side in (-1, 1)]
    even = np.arange(-_FAR, _FAR + 0.01, 0.05)
    z = np.unique(np.round(np.concatenate([even, *edges]), 5))
    return z[np.abs(z[:, None] - [margin - gap, margin]).min(axis=1) > 5e-5] + 0.0


def _profiles(solution: Solution) -> list[Profile]:
    """Two that differ by what is not known of them. The first staircase has only the digits that its search confirmed."""
    if solution.optima:
        return [top.moved(1) for top in solution.optima]
    if min(np.hstack([PLACES, *solution.known.values()])) < 2:
        raise NoSolution("the order parameters did not settle", advice="use an ansatz with fewer steps")
    shorter = {
        name: np.vectorize(rounded, "O")(value, solution.known[name]) if name in solution.known else value
        for name, value in solution.point.items()
    }
    return [_staircase(shorter), _staircase(solution.point)]


def laws(solution: Solution, alpha: Fraction, margin: Fraction) -> tuple[Law, Law]:
    """On two discretisations, the finer one last."""
    kappa, profiles = float(margin), _profiles(solution)
    try:
        flows = [
            _flow(profile, kappa, level.grid) for profile, level in zip(profiles, LEVELS[3:], strict=False)
        ]
    except Unresolved:
        raise NoSolution("the law of the field could not be followed to q = 1") from None
    z = _places(kappa, _gap(flows[1].profile.chi))
    coarse, fine = (_law(flow, kappa, z) for flow in flows)
    if not solution.optima:
        return coarse, fine
    if solution.point.get("chi") != 0 and solution.known.get("chi", 0) < PLACES:
        raise NoSolution("chi did not settle, and with it the gap", advice="use an ansatz with a few steps")

    def limit(law: Law, flow: Flow) -> Law:
        """The constant end distorts the gap, and the share in it. The sum rule for the contacts gives that share."""
        chi = float(solution.point["chi"])
        share = _compiled(contacts().expr, alpha_symbol, kappa_symbol, chi_symbol, force)
        return law._replace(gap=_gap(chi), on_margin=share(float(alpha), kappa, chi, flow.force))

    return limit(coarse, flows[0]), limit(fine, flows[1])
