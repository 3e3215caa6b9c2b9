"""A saddle point to look for, and the search for it from a seed.

A search runs in machine numbers, and takes more digits only where they cannot tell the saddle from rounding noise.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Protocol

import numpy as np

from numerics.engine.arithmetic import DOUBLE, LONG, Array, Mpf, Precision, Unresolved
from numerics.engine.chart import Chart
from numerics.engine.newton import Diverged, Local, Policy, TrustRegion, newton
from numerics.engine.system import Evaluation, Parameters, System
from numerics.errors import NoSolution

# The digits lost to cancellation that each level of precision allows for. Level 0 is machine numbers.
GUARDS = (0, 10, 25, 60, 100)


@dataclass(frozen=True)
class Located:
    """A saddle point to about eight digits, and the level of precision that it took to see it."""

    coordinates: Array
    level: int = 0

    def coincides(self, other: Located) -> bool:
        return bool(np.abs(self.coordinates - other.coordinates).max() < 1e-3)


class Searchable(Protocol):
    """What a search or a continuation needs. `levels` is the number of levels of precision that it may use."""

    @property
    def levels(self) -> int: ...
    @property
    def has_multipliers(self) -> bool: ...
    def expand(self, parameters: Parameters, level: int, coordinates: Array) -> Local: ...
    def policy(self, parameters: Parameters, most_steps: int) -> Policy: ...


@dataclass(frozen=True)
class Problem:
    """The stationary point of `system` whose Hessian has `morse_index` negative eigenvalues, sought in `chart`."""

    system: System
    chart: Chart
    morse_index: int | None  # None where multipliers make it meaningless
    engine: str
    auxiliary: frozenset[str] = (
        frozenset()
    )  # what may vanish, and is right absolutely; variables are not reported
    machine: tuple[Precision, ...] = (DOUBLE, LONG)  # tried in turn: in long double, tails underflow later
    levels: int = len(GUARDS)

    @property
    def has_multipliers(self) -> bool:
        return self.morse_index is None

    @property
    def sense(self) -> int:
        """1 at a maximum, −1 at a minimum, 0 at a true saddle."""
        return 1 if self.morse_index == len(self.system.names) else -1 if self.morse_index == 0 else 0

    def precision(self, level: int) -> Precision:
        return Precision.of(self.engine, 8, GUARDS[level]) if level else self.machine[0]

    def point(self, at: Located, parameters: Parameters | None = None) -> list[Mpf]:
        """The variables."""
        return list(self.chart.expand(at.coordinates, self.precision(max(at.level, 1)), parameters or {})[0])

    def named(self, at: Located, parameters: Parameters | None = None) -> dict[str, Mpf]:
        return dict(zip(self.system.names, self.point(at, parameters), strict=True))

    def evaluate(
        self,
        point: Sequence[Mpf],
        parameters: Parameters,
        levels: Iterable[int] = (0,),
        hessian: bool = False,
    ) -> Evaluation:
        """At the first of these levels that can."""
        *first, last = (p for level in levels for p in ([self.precision(level)] if level else self.machine))
        for precision in first:
            with suppress(Unresolved):
                return self.system.evaluate(point, parameters, precision, hessian)
        return self.system.evaluate(point, parameters, last, hessian)

    def expand(self, parameters: Parameters, level: int, coordinates: Array) -> Local:
        return _Quadratic(self, parameters, level, coordinates)

    def policy(self, parameters: Parameters, most_steps: int) -> Policy:
        return TrustRegion(self.sense, most_steps)


class _Quadratic(Local):
    """A functional to second order around a point, in the chart's coordinates."""

    def __init__(self, problem: Problem, parameters: Parameters, level: int, coordinates: Array) -> None:
        if np.abs(coordinates).max() > 200:
            raise Diverged
        point, self._first, second = problem.chart.expand(coordinates, problem.precision(level), parameters)
        found = problem.evaluate(list(point), parameters, [level], hessian=True)
        self._slopes, curvatures = (
            np.array(part, self._first.dtype) for part in (found.gradient, found.hessian)
        )
        # With no value to climb and no valley to follow, the chart's curves only add roots at infinity.
        self._curved = problem.chart.curved and bool(problem.sense or problem.morse_index is None)
        with np.errstate(all="ignore"):
            hessian = self._first.T @ curvatures @ self._first + (
                second @ self._slopes if self._curved else 0
            )
            self._inverse, proper = _inverse(hessian.astype(float), problem)
        super().__init__(coordinates, self.step_from(self), found.value, proper)

    def step_from(self, other: Local) -> Array:
        assert isinstance(other, _Quadratic)
        with np.errstate(all="ignore"):
            return -self._inverse @ (other._slopes @ (other if self._curved else self)._first).astype(float)


def _inverse(hessian: Array, problem: Problem) -> tuple[Array, bool]:
    """And whether the Hessian has the Morse index wanted."""
    if problem.morse_index is None:
        try:
            return np.linalg.inv(hessian), True
        except np.linalg.LinAlgError:
            raise Unresolved("the functional is flat here") from None
    # Scaled to a unit diagonal, weak directions are not lost beside stiff ones.
    scale = 1 / np.sqrt(np.abs(np.diag(hessian)))
    if not np.all(np.isfinite(scaled := hessian * np.outer(scale, scale))):
        raise Unresolved("the functional is flat here")
    values, vectors = np.linalg.eigh(scaled)
    proper = bool(np.sum(values < 0) == problem.morse_index)
    # Away from an extremum, turn the wrong curvatures over so that the step still improves the value.
    values = -problem.sense * np.abs(values) if problem.sense else values
    return (vectors / values) @ vectors.T * np.outer(scale, scale), proper


def locate(
    problem: Searchable,
    parameters: Parameters,
    seeds: Iterable[Sequence[float] | Array],
    most_steps: int = 40,
    levels: Iterable[int] = (0, 1),
) -> Located:
    """The saddle point reached from the first seed that leads to one, at the first level that sees it."""
    starts = [np.array(seed, dtype=float) for seed in seeds]
    for level in levels:
        for start in starts:
            with suppress(Diverged, Unresolved):
                root = newton(
                    partial(problem.expand, parameters, level), start, problem.policy(parameters, most_steps)
                )
                return Located(root.coordinates, level)
    raise NoSolution("the search found no saddle point")


def levels_beyond(lost: float) -> list[int]:
    """Those that allow for this many digits lost to cancellation."""
    return [level for level, guard in enumerate(GUARDS) if guard >= lost]
