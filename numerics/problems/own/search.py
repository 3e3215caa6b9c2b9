"""Find the stationary points of a landscape in machine numbers: from a start, or from the best of many."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Literal

import numpy as np

from numerics.engine.arithmetic import Array, Mpf, Precision, Unresolved, to_fraction
from numerics.engine.newton import Diverged, Local, newton
from numerics.engine.problem import Located
from numerics.engine.refine import negative_curvatures
from numerics.problems.own.landscape import HELD, Landscape

Kind = Literal["maximum", "minimum", "saddle"]

_EDGE, _FAR = 11, 60  # coordinates: within 2e-5 of an end, and beyond any solution
_MOST_STEPS = 40
_SURVEY_PLACES = 10


@dataclass(frozen=True)
class Candidate:
    """A stationary point. `morse_index` counts the falling directions among the variables that are not held.

    One that is not `level` is an extremum at the end of a range, where the slope does not vanish.
    """

    landscape: Landscape
    at: Located
    point: dict[str, Mpf]  # held variables too
    value: Mpf
    morse_index: int
    kind: Kind
    level: bool = True

    def coincides(self, other: Candidate) -> bool:
        return self.landscape.held == other.landscape.held and (
            not self.at.coordinates.size or self.at.coincides(other.at)
        )


class _Stop(Exception):
    """A run has come to a known point, or close to the end of a range."""


def _kind(falling: int, size: int) -> Kind:
    return "minimum" if not falling else "maximum" if falling == size else "saddle"


def at_the_ends(
    whole: Landscape, part: Landscape, point: dict[str, Mpf], morse_index: int, places: int
) -> tuple[Kind, bool] | None:
    """The kind of a point with held variables, and whether it is level, from just inside. None if it is no solution."""
    inside, inwards = {name: to_fraction(value) for name, value in point.items()}, {}
    exact = {symbol: inside[symbol.name] for symbol in whole.variables}
    for place, variable in enumerate(whole.variables):
        if variable in part.held:
            gaps = [abs(end.subs(exact) - exact[variable]) for end in whole.bounds.ranges[place]]
            inwards[place] = 1 if gaps[0] <= gaps[1] else -1
            inside[variable.name] += Fraction(inwards[place] * len(inwards), 10**places)
    # The slope in q of an average over √q ξ cancels half the places, and the curvature three times as many.
    values, digits = [inside[name] for name in whole.names], 3 * places // 2 + 8
    found = whole.evaluate(values, whole.parameters, Precision.of("arb", digits, 2), hessian=True)
    if all(abs(found.gradient[place]) < 10.0 ** (4 - places) for place in inwards):
        return _kind(negative_curvatures(found.hessian, digits), len(values)), True
    falling = morse_index + sum(found.gradient[place] * way < 0 for place, way in inwards.items())
    return None if (kind := _kind(falling, len(values))) == "saddle" else (kind, False)


@dataclass
class Search:
    """`values` are all that it has seen, and `causes` say why runs failed."""

    whole: Landscape
    found: list[Candidate] = field(default_factory=list)
    values: list[float] = field(default_factory=list)
    causes: list[str] = field(default_factory=list)
    _parts: dict[frozenset[object], Landscape] = field(default_factory=dict)

    def run(self, part: Landscape, seed: Array, sense: int, level: int = 0, edge: float = _EDGE) -> None:
        """Climb (`sense` 1), descend (−1), or go to the nearest stationary point (0). At an end, hold the variable there."""
        if not seed.size or np.isinf(seed).any():
            return self._hold(part, seed, sense) if seed.size else self._keep(part, Located(seed))
        problem = part.problem({1: len(seed), -1: 0, 0: None}[sense], bool(sense))
        trail, reach = [seed], [max(edge, abs(c) + 2) for c in seed]

        def expand(coordinates: Array) -> Local:
            trail.append(coordinates)
            known = (c.at.coordinates for c in self.found if c.landscape is part)
            if any(np.abs(coordinates - other).max() < 0.02 for other in known):
                raise _Stop("known")
            if self._towards_an_end(part, coordinates * (np.abs(coordinates) > reach)):
                raise _Stop("end")
            if np.abs(coordinates).max() > _FAR:
                raise Diverged
            here = problem.expand(part.parameters, level, coordinates)
            self.values.append(float(here.value))
            return here

        try:
            steps = _MOST_STEPS * (1 if edge == _EDGE else 3)
            self._keep(part, Located(newton(expand, seed, problem.policy({}, steps)).coordinates, level))
        except _Stop as stop:
            if stop.args == ("end",):
                self._hold(part, trail[-1], sense)
        except (Diverged, Unresolved) as error:
            if self._towards_an_end(part, trail[-1] * (np.abs(trail[-1]) > _EDGE / 2)):
                self._hold(part, trail[-1], sense)
            elif np.abs(trail[-1]).max() > _EDGE:
                self.causes.append(f"{part.names[np.abs(trail[-1]).argmax()]} grows without bound")
            else:
                self.causes.append(str(error) or "Newton's method does not converge")
        return None

    @staticmethod
    def _towards_an_end(part: Landscape, coordinates: Array) -> list[int]:
        """The places whose coordinates point to a finite end, the largest first."""
        places = (int(k) for k in np.argsort(-np.abs(coordinates)) if coordinates[k])
        return [k for k in places if not part.bounds.end_towards(k, coordinates[k]).is_infinite]

    def _hold(self, part: Landscape, coordinates: Array, sense: int) -> None:
        place = self._towards_an_end(part, coordinates)[0]
        variable, end = part.variables[place], part.bounds.end_towards(place, coordinates[place])
        smaller = part.holding(variable, end)
        smaller = self._parts.setdefault(frozenset(smaller.held.items()), smaller)
        causes = len(self.causes)
        self.run(smaller, np.delete(coordinates, place), sense)
        self.causes[causes:] = [f"{variable} runs to {end}, where {cause}" for cause in self.causes[causes:]]

    def _keep(self, part: Landscape, at: Located) -> None:
        problem, size = part.problem(None), at.coordinates.size
        try:
            point, levels = problem.point(at), range(at.level, at.level + 2)
            first, second = (problem.evaluate(point, part.parameters, levels, h) for h in (False, True))
            held = {v.name: first.observables[HELD + v.name] for v in part.held}
            named = dict(zip(part.names, point, strict=True)) | held
            falling = negative_curvatures(second.hessian, 16, flat=1e-10)
            new = Candidate(part, at, named, first.value, falling, _kind(falling, size))
            if any(map(new.coincides, self.found)):
                return
            ends = at_the_ends(self.whole, part, named, falling, _SURVEY_PLACES) if held else (new.kind, True)
        except Unresolved as error:
            self.causes.append(str(error))
            return
        if ends:
            self.found.append(Candidate(part, at, named, first.value, falling, *ends))
        else:
            self.causes.append("the slope does not vanish")

    def near(self, seed: Array, level: int, edge: float = _EDGE) -> None:
        for sense in (0, 1, -1):
            self.run(self.whole, seed, sense, level, edge)

    def survey(self, level: int, edge: float = _EDGE) -> None:
        """Climb from the highest of many places, descend from the lowest, and seek saddles where Newton's step is shortest."""
        size, problem, seen = len(self.whole.names), self.whole.problem(None), []
        if not size:
            return self.run(self.whole, np.zeros(0), 0)
        for place in _places(size, 12 * size // (1 + level)):
            try:
                seen.append(problem.expand(self.whole.parameters, level, place))
            except (Diverged, Unresolved) as error:
                self.causes += [str(error)] * (not seen)
        self.values += [float(here.value) for here in seen]
        for sense in (1, -1):
            for here in [*seen[:1], *sorted(seen[1:], key=lambda here: -sense * here.value)[:2]]:
                self.run(self.whole, here.coordinates, sense, level, edge)
        for here in sorted(seen, key=lambda here: np.nan_to_num(here.size, nan=np.inf))[: 2 * size + 2]:
            self.run(self.whole, here.coordinates, 0, level, edge)
        return None

    def is_global(self, candidate: Candidate) -> bool:
        """Whether it is an extremum that no value seen exceeds."""
        sense, value = {"maximum": 1, "minimum": -1, "saddle": 0}[candidate.kind], float(candidate.value)
        return bool(sense) and all(sense * (other - value) < 1e-8 * (1 + abs(value)) for other in self.values)

    def ranked(self) -> list[Candidate]:
        """The likeliest solution first. A symmetry makes zeros stationary, so a point without them comes before one with."""

        def rank(candidate: Candidate) -> tuple[float, ...]:
            free = [float(candidate.point[name]) for name in candidate.landscape.names]
            better = round(float(candidate.value), 8) * (-1 if candidate.kind == "maximum" else 1)
            zeros, kind = sum(abs(value) < 1e-9 for value in free), candidate.kind
            first = [other.kind for other in self.found].index(kind)
            return (
                not self.is_global(candidate),
                zeros,
                kind == "saddle",
                first,
                better,
                sum(v < 0 for v in free),
            )

        return sorted((c for c in self.found if c.level or self.is_global(c)), key=rank)


def _places(size: int, count: int) -> Iterator[Array]:
    """Evenly spread over a cube, by the multiples of irrational numbers. The first is near its centre."""
    root = 2.0
    for _ in range(40):
        root = (1 + root) ** (1 / (size + 1))
    strides = root ** -np.arange(1.0, size + 1)
    yield strides / 4
    for k in range(1, count):
        yield ((0.5 + k * strides) % 1 - 0.5) * (4 if k % 3 else 8)
