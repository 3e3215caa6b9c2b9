"""Find a saddle point to a few digits: damped Newton from a seed, then continuation in the parameters.

The search runs in float64, and takes more digits only where float64 cannot tell the saddle from rounding noise.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from numerics.engine.arithmetic import Array, Mpf, Unresolved, context
from numerics.engine.gateway import DOUBLE, Precision
from numerics.engine.system import Parameters, System
from numerics.errors import NoSolution

# A positive variable is searched by its logarithm, and one in (0, 1) by its logit.
Domain = Literal["positive", "unit", "real"]

GUARDS = (0, 10, 25, 60)  # digits lost to cancellation that each rung allows for; the first rung is float64
_MOST_LEGS = 120


@dataclass(frozen=True)
class Problem:
    """Which stationary point is wanted: one whose Hessian has `falling` negative eigenvalues."""

    system: System
    domains: tuple[Domain, ...]
    falling: int
    engine: str

    @property
    def sense(self) -> int:
        """1 at a maximum, −1 at a minimum, 0 at a true saddle."""
        return {len(self.domains): 1, 0: -1}.get(self.falling, 0)

    def point(self, coordinates: Array) -> list[Mpf]:
        return [value for value, _, _ in self.chart(coordinates)]

    def chart(self, coordinates: Array) -> list[tuple[Mpf, Mpf, Mpf]]:
        """Each variable, with its first and second derivative in its coordinate."""
        mp, charts = context(100), []
        for domain, coordinate in zip(self.domains, map(float, coordinates), strict=True):
            if domain == "real":
                charts.append((mp.mpf(coordinate), mp.one, mp.zero))
                continue
            odds = mp.exp(coordinate)
            share = odds / (1 + odds)
            spread = share / (1 + odds)
            charts.append((odds, odds, odds) if domain == "positive" else (share, spread, spread * (1 - 2 * share)))
        return charts


@dataclass(frozen=True)
class Located:
    """A saddle point to about eight digits, and the rung of precision that it took to see it."""

    coordinates: Array
    rung: int = 0


def curvatures(hessian: Array) -> tuple[Array, Array]:
    """Eigenvalues and directions after scaling to a unit diagonal, so that weak directions are not lost."""
    scale = 1 / np.sqrt(np.abs(np.diag(hessian)))
    scaled = hessian * np.outer(scale, scale)
    if not np.all(np.isfinite(scaled)):
        raise Unresolved("the functional is flat here")
    values, vectors = np.linalg.eigh(scaled)
    return values, vectors * scale[:, None]


class _Local:
    """The functional to second order around a point, in the search coordinates."""

    def __init__(self, problem: Problem, parameters: Parameters, at: Located) -> None:
        if np.abs(at.coordinates).max() > 200:
            raise Unresolved("the search ran away")
        precision = Precision.of(problem.engine, 8, GUARDS[at.rung]) if at.rung else DOUBLE
        point, first, second = zip(*problem.chart(at.coordinates), strict=True)
        found = problem.system.evaluate(point, parameters, precision, hessian=True)
        slopes, stretch = np.array(found.gradient, dtype=float), np.array(first, dtype=float)
        self.value, self.gradient = found.value, slopes * stretch
        with np.errstate(all="ignore"):
            hessian = np.array(found.hessian, dtype=float) * np.outer(stretch, stretch)
            values, vectors = curvatures(hessian + np.diag(slopes * np.array(second, dtype=float)))
            self.proper = np.sum(values < 0) == problem.falling
            # Away from an extremum, turn the wrong curvatures over so that the step still improves the value.
            values = -problem.sense * np.abs(values) if problem.sense else values
            self._inverse = (vectors / values) @ vectors.T
        if not np.all(np.isfinite(self._inverse)):
            raise Unresolved("the functional is flat here")

    def step(self, gradient: Array) -> Array:
        return -self._inverse @ gradient


def newton(problem: Problem, parameters: Parameters, start: Located, attempts: int) -> tuple[Located, int]:
    """The saddle point near `start`, and the evaluations that it took. Raises `Unresolved` otherwise."""
    at, here, radius = start, _Local(problem, parameters, start), 1.0
    for attempt in range(1, attempts + 1):
        step = here.step(here.gradient)
        size = np.abs(step).max()
        if here.proper and size < 1e-5:
            return replace(at, coordinates=at.coordinates + step), attempt
        trial = replace(at, coordinates=at.coordinates + step * (radius / max(size, radius)))
        try:
            there = _Local(problem, parameters, trial)
            closer = np.abs(here.step(there.gradient)).max() < size
            trusted = not problem.sense or (here.proper and size < 0.3)
            better = problem.sense * (there.value - here.value) > 0 or (trusted and closer)
        except Unresolved:
            better = False
        if better:
            at, here, radius = trial, there, min(2 * radius, 2.0)
        elif (radius := min(radius, size) / 4) < 1e-4:
            break
    raise Unresolved("Newton's method did not converge")


def from_seeds(problem: Problem, parameters: Parameters, seeds: Iterable[Sequence[float]]) -> Located:
    """The saddle point reached from the first seed that leads to one."""
    starts = [np.array(seed, dtype=float) for seed in seeds]
    for rung in range(2):
        for start in starts:
            try:
                return newton(problem, parameters, Located(start, rung), 40)[0]
            except Unresolved:
                continue
    raise NoSolution("no saddle point was found from any seed")


def follow(problem: Problem, path: Callable[[float], Parameters], length: float, start: Located) -> Located:
    """Carry the saddle point at `path(length)` to `path(0)`, in legs that grow while they are easy."""
    at, position, leg, failures = start, length, 0.5, 0
    velocity = np.zeros_like(start.coordinates)
    for _ in range(_MOST_LEGS):
        if position == 0:
            return at
        move = -position if abs(position) <= 1.2 * leg else -leg * np.sign(position)
        guess = replace(at, coordinates=at.coordinates + move * velocity)
        try:
            # After repeated failures the branch may have ended: allow the longer climb to the next.
            found, effort = newton(problem, path(position + move), guess, 10 if failures < 4 else 40)
        except Unresolved:
            failures, leg = failures + 1, abs(move) / 2
            if failures > 3 * len(GUARDS):
                break
            if failures % 3 == 2:
                at = replace(at, rung=min(at.rung + 1, len(GUARDS) - 1))
            continue
        velocity = (found.coordinates - at.coordinates) / move
        at, position, failures = found, position + move, 0
        leg = abs(move) * (2 if effort <= 4 else 1)
    raise NoSolution("the saddle point was lost on the way to these parameters")
