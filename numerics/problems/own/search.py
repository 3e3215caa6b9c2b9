"""Find the stationary points of a landscape in machine numbers: from a start, or from the best of many."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import astuple, dataclass, field, replace
from fractions import Fraction
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from derivations.errors import NotDerivable
from numerics.engine.arithmetic import Array, Mpf, Precision, Unresolved, multiprecision, to_fraction
from numerics.engine.newton import Diverged, Local, newton
from numerics.engine.problem import Located, Problem
from numerics.engine.refine import negative_curvatures
from numerics.problems.own.landscape import HELD, Landscape

Kind = Literal["maximum", "minimum", "saddle"]

_SENSES = {"maximum": 1, "minimum": -1, "saddle": 0}
_ASIDE = 6  # the largest coordinate of a run that seeks a second solution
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


class Attempt(NamedTuple):
    """A variable has reached the end of its range, or infinity, at the coordinate `edge`."""

    machine: tuple[Precision, ...]
    level: int
    edge: float
    most_steps: int


class _Known(Exception):
    """A run has come to a point that was found before."""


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
    found = whole.evaluate(
        values, whole.parameters, Precision(multiprecision("arb", 2 * digits), digits), hessian=True
    )
    if any(max(map(abs, [found.gradient[k], *found.hessian[k]])) < 10.0 ** (-places / 2) for k in inwards):
        raise Unresolved("the functional is flat here")
    if all(abs(found.gradient[place]) < 10.0 ** (4 - places) for place in inwards):
        return _kind(negative_curvatures(found.hessian, digits), len(values)), True
    falling = morse_index + sum(found.gradient[place] * way < 0 for place, way in inwards.items())
    return None if (kind := _kind(falling, len(values))) == "saddle" else (kind, False)


@dataclass
class Search:
    """`values` are all that it has seen, and `causes` say why runs failed."""

    whole: Landscape
    attempt: Attempt
    found: list[Candidate] = field(default_factory=list)
    values: list[float] = field(default_factory=list)
    causes: list[str] = field(default_factory=list)
    _parts: dict[frozenset[object], Landscape] = field(default_factory=dict)

    def _problem(self, part: Landscape, sense: int = 0) -> Problem:
        problem = part.problem({1: len(part.names), -1: 0, 0: None}[sense], bool(sense))
        return replace(problem, machine=self.attempt.machine)

    def run(self, part: Landscape, seed: Array, sense: int) -> None:
        """Climb (`sense` 1), descend (−1), or go to the nearest stationary point (0). At an end, hold the variable there."""
        if not seed.size or np.isinf(seed).any():
            return self._hold(part, seed, sense) if seed.size else self._keep(part, Located(seed))
        problem, trail, (_, level, edge, most_steps) = self._problem(part, sense), [seed], self.attempt
        far = _ASIDE if any(map(self.is_global, self.found)) else edge

        def beyond(limit: float) -> Array:
            return trail[-1] * (np.abs(trail[-1]) > np.maximum(limit, np.abs(seed) + 2))

        def expand(coordinates: Array) -> Local:
            trail.append(coordinates)
            known = (c.at.coordinates for c in self.found if c.landscape is part)
            if any(np.abs(coordinates - other).max() < 0.02 for other in known):
                raise _Known
            if self._towards_an_end(part, beyond(edge)) or np.count_nonzero(beyond(far)) > len(
                self._towards_an_end(part, beyond(far))
            ):
                raise Diverged
            here = problem.expand(part.parameters, level, coordinates)
            self.values.append(float(here.value))
            return here

        try:
            self._keep(part, Located(newton(expand, seed, problem.policy({}, most_steps)).coordinates, level))
        except _Known:
            pass
        except (Diverged, Unresolved):
            if self._towards_an_end(part, trail[-1] * (np.abs(trail[-1]) > edge / 2)):
                self._hold(part, trail[-1], sense)
            elif (growth := np.abs(trail[-1]) - np.abs(seed)).max() > 3:
                self.causes.append(f"{part.names[growth.argmax()]} grows without bound")
            else:
                self.causes.append("Newton's method does not converge")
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
        with suppress(NotDerivable):  # at an end, the formula may have no meaning
            self.run(smaller, np.delete(coordinates, place), sense)
        self.causes[causes:] = [f"{variable} runs to {end}, where {cause}" for cause in self.causes[causes:]]

    def _keep(self, part: Landscape, at: Located) -> None:
        problem, size = self._problem(part), at.coordinates.size
        try:
            point, levels = problem.point(at), range(at.level, at.level + 2)
            first, second = (problem.evaluate(point, part.parameters, levels, h) for h in (False, True))
            held = {v.name: first.observables[HELD + v.name] for v in part.held}
            named = dict(zip(part.names, point, strict=True)) | held
            falling = negative_curvatures(second.hessian, 16, flat=1e-10)
            new = Candidate(part, at, named, first.value, falling, _kind(falling, size))
            if any(map(new.coincides, self.found)):
                return
            if size and not self._leads_back(new):
                raise Unresolved("the functional is flat here")
            ends = at_the_ends(self.whole, part, named, falling, _SURVEY_PLACES) if held else (new.kind, True)
        except Unresolved as error:
            self.causes.append(str(error))
            return
        if ends:
            self.found.append(Candidate(part, at, named, first.value, falling, *ends))
        else:
            self.causes.append("the slope does not vanish")

    def _leads_back(self, found: Candidate) -> bool:
        """After a small push. Along a line of stationary points, rounding noise passes for a curvature, but does not."""
        part, (root, level) = found.landscape, astuple(found.at)
        problem = self._problem(part, _SENSES[_kind(found.morse_index, root.size)])
        with suppress(Diverged, Unresolved):
            pushed = root + 1e-3 * np.cos(np.arange(root.size))
            again = newton(partial(problem.expand, part.parameters, level), pushed, problem.policy({}, 8))
            return bool(np.abs(again.coordinates - root).max() < 1e-4)
        return False

    def near(self, seed: Array) -> None:
        for sense in (0, 1, -1):
            self.run(self.whole, seed, sense)
            if any(not c.landscape.held and np.abs(c.at.coordinates - seed).max() < 1 for c in self.found):
                return
        # Newton's method has no value to guide it to a saddle, and may need another way in.
        for offset in _places(len(seed), 6 * len(seed)):
            if not any(not c.landscape.held or c.level for c in self.found):
                self.run(self.whole, seed + offset, 0)

    def survey(self) -> None:
        """Climb from the highest of many places, descend from the lowest, and seek saddles where Newton's step is shortest."""
        whole, level, size, seen = self.whole, self.attempt.level, len(self.whole.names), list[Local]()
        if not size:
            return self.run(whole, np.zeros(0), 0)
        for place in _places(size, 12 * size // (1 + level)):
            try:
                seen.append(self._problem(whole).expand(whole.parameters, level, place))
            except Unresolved as error:
                self.causes += [str(error)] * (not seen or "flat" in str(error))
        self.values += [float(here.value) for here in seen]
        flattest = sorted(seen, key=lambda here: np.nan_to_num(here.size, nan=np.inf))
        # The side on which the best values lie nearer the middle is the likelier to have an extremum, and goes first.
        best = {sense: sorted(seen[1:], key=lambda here: -sense * here.value)[:2] for sense in (1, -1)}
        for sense in sorted(
            best, key=lambda sense: sum(abs(here.value - seen[0].value) for here in best[sense])
        ):
            for here in [*seen[:1], *best[sense]]:
                self.run(whole, here.coordinates, sense)
        for here in flattest[: 2 * size + 2]:
            self.run(whole, here.coordinates, 0)
        return None

    def is_global(self, candidate: Candidate) -> bool:
        """Whether it is an extremum that no value seen exceeds."""
        sense, value = _SENSES[candidate.kind], float(candidate.value)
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
        yield ((0.5 + k * strides) % 1 - 0.5) * (4 if k % 4 else 7)
