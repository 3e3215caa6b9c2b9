"""Which search a model gets, how long it should take, and what is refused.

The times are fits to measurements on one core of the machine on the speed page, good to a factor of about three.
The search among conflicts is the exception: its rare hard instances take most of the time.
"""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from statistics import NormalDist, fmean
from typing import NamedTuple, TypeAlias

import numpy as np

from numerics.errors import InputError, NoSolution
from numerics.experiments import annealing, cells, conflicts, convex, enumeration
from numerics.experiments.costs import TIE, Array, Cost
from numerics.experiments.instances import Ensemble
from numerics.io.definitions import Definition

MOST_SECONDS = 600
_STEP_SECONDS = 8e-6  # of the search among conflicts
_RESTARTS = 4  # of the annealing, for labels that are given
_STACKED = 50_000  # stabilities that are annealed at a time

# For each instance: the lowest total cost found, and whether it is established as the minimum.
Outcomes: TypeAlias = Iterator[tuple[float, bool]]
# The best weights found for the given rows and labels. On the sphere they have any length.
Fit: TypeAlias = Callable[[Array, Array], Array]


class Search(NamedTuple):
    name: str
    seconds: Callable[[int], float]  # for so many instances
    run: Callable[[int], Outcomes]
    fit: Fit | None = None  # every search has one, if its cost counts errors


def _exp(logarithm: float) -> float:
    return math.exp(min(logarithm, 200))


def _log_binomial(n: float, k: float) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)


def _conflict_steps(m: int, d: int) -> float:
    """On average, for data in general position. The tree's depth is the number of errors, guessed by a crude fit."""

    def steps(luck: float) -> float:
        load = max(m + luck * math.sqrt(2 * d), 2 * d)
        rate = (1 - math.sqrt(4.6 / (load / d + 2.6))) / 2 * 1.12 * (1 - 2 * d / load) ** 0.2
        errors = 0.5 + load * rate * (1 + 0.5 / math.sqrt(d))
        depth = max(errors - 1, 0)
        branches = _exp(_log_binomial(depth + min(d + errors - 2, 2 * d), depth)) if depth else 1
        return branches + conflicts.steps_per_test(m, d) * (1 + errors**3)

    return fmean(steps(NormalDist().inv_cdf((index + 0.5) / 20)) for index in range(20))


def _by_signs(most_right: Callable[[Array], Array]) -> Fit:
    """From a search for the samples that can be right together, to weights that get them right."""

    def fit(rows: Array, _: Array) -> Array:
        rows = rows[rows.any(1)]
        weights = conflicts.separating(rows)
        if weights is None:
            weights = conflicts.separating(rows[most_right(cells.rounded_out(rows))])
        if weights is None:
            raise NoSolution("the samples are too nearly degenerate to give weights")
        return weights

    return fit


@dataclass(frozen=True)
class Experiment:
    ensemble: Ensemble
    cost: Cost
    values: Array | None  # of a weight; None on the sphere

    @classmethod
    def of(cls, definition: Definition, ensemble: Ensemble) -> Experiment:
        # In one dimension the sphere is two points.
        values = definition.values or ((-1, 1) if ensemble.d == 1 else None)
        return cls(ensemble, Cost(definition), None if values is None else np.array(values, float))

    def _instances(self, count: int) -> Iterator[tuple[Array, Array]]:
        return map(self.ensemble.instance, range(count))

    def _each(self, name: str, seconds: float, solve: Callable[[Array, Array], tuple[float, bool]]) -> Search:
        return Search(name, lambda n: n * seconds, lambda n: (solve(*one) for one in self._instances(n)))

    def _enumeration(self, values: Array) -> Search:
        m, d = self.ensemble.m, self.ensemble.d
        vectors = _exp(d * math.log(len(values)))
        if enumeration.is_ranked(m, d, len(values), self.cost):
            passes = 2 if self.cost.name == "window" else 0.5 if self.cost.signs_only else 1
            seconds = m * (vectors * passes * 2.5e-10 + min(vectors, 2**24) ** 0.5 * 4e-7 + 2e-5)
        else:
            seconds = m * vectors * self.cost.effort * 2.5e-9 + 2e-4
        return self._each(
            "enumeration", seconds, lambda rows, y: (enumeration.lowest(rows, y, values, self.cost), True)
        )._replace(fit=lambda rows, y: enumeration.ground_state(rows, y, values, self.cost)[1])

    def _cells(self, rank: int) -> Search:
        ensemble, m = self.ensemble, self.ensemble.m
        planes = _exp(_log_binomial(m, max(rank - 2, 0)))
        geometry, draw = planes * (1e-7 * m + 1e-7 * rank**2) + 5e-4, planes * m * 4e-9 + 2e-5
        together = 1 if ensemble.data is None else max(1, min(256, 10**7 // m))

        def run(count: int) -> Outcomes:
            for start in range(0, count, together):
                labels = np.array([ensemble.labels(k) for k in range(start, min(count, start + together))])
                yield from ((errors, True) for errors in cells.fewest_errors(ensemble.matrix(start), labels))

        return Search(
            "cells", lambda n: math.ceil(n / together) * geometry + n * draw, run, _by_signs(cells.most_right)
        )

    def _conflicts(self, rank: int) -> Search:
        m = self.ensemble.m
        seconds = _STEP_SECONDS * _conflict_steps(m, rank) + 5e-4

        def allowance(count: int) -> float:
            # The estimate is for typical data. Others may be far harder, and must not run for ever.
            return min(max(20 * count * seconds, 60), 3 * MOST_SECONDS) / _STEP_SECONDS

        def run(count: int) -> Outcomes:
            steps = allowance(count)
            for rows, _ in self._instances(count):
                errors, steps = conflicts.fewest_errors(rows, steps)
                yield errors, True

        fit = _by_signs(lambda rows: conflicts.most_right(rows, allowance(1))[0])
        return Search("conflicts", lambda n: n * seconds, run, fit)

    def _convex(self, name: str) -> Search:
        m, d = self.ensemble.m, self.ensemble.d
        steps = {"hinge": 100, "square": 10}.get(name, 15)
        seconds = steps * (3e-4 + m * (d * 5e-9 + 1e-7) + (m + d) * d * d * 4e-11)
        return self._each("convex", seconds, lambda rows, _: convex.lowest(rows, name, self.cost.kappa))

    def exact(self) -> list[Search]:
        if self.values is not None:
            return [self._enumeration(self.values)]
        if self.cost.signs_only:
            return [self._cells(self.ensemble.rank), self._conflicts(self.ensemble.rank)]
        return [self._convex(self.cost.name)] if self.cost.name in convex.NAMES else []

    def annealing(self) -> Search:
        m, d, cost, values = self.ensemble.m, self.ensemble.d, self.cost, self.values
        random = self.ensemble.generator(2)
        if values is None:
            seconds = annealing.STEPS * (1e-4 + annealing.WALKERS * m * (cost.effort * 5e-9 + d * 3e-10))
            if cost.signs_only:
                tests = annealing.FINISHERS * (annealing.PATIENCE + d / 8)
                seconds += tests * conflicts.steps_per_test(m, min(m, d)) * _STEP_SECONDS
            return self._each(
                "annealing", seconds, lambda rows, y: (annealing.on_sphere(rows, y, cost, random), False)
            )._replace(fit=self._annealed_fit)
        together = max(1, min(_STACKED // m, 10**7 // (m * d)))

        def run(count: int) -> Outcomes:
            instances = self._instances(count)
            while stack := list(islice(instances, together)):
                rows, labels = map(np.array, zip(*stack, strict=True))
                yield from (
                    (best, False) for best in annealing.on_values(rows, labels, values, cost, random)[0]
                )

        def duration(n: int) -> float:
            return annealing.SWEEPS * d * cost.effort * (math.ceil(n / together) * 1.2e-5 + n * m * 3.5e-9)

        return Search("annealing", duration, run, self._annealed_fit)

    def _annealed_fit(self, rows: Array, labels: Array) -> Array:
        cost, random = self.cost, self.ensemble.generator(3)
        if self.values is not None:
            stack = np.array([rows] * _RESTARTS), np.array([labels] * _RESTARTS)
            costs, weights = annealing.on_values(*stack, self.values, cost, random)
            return weights[costs.argmin()]
        if not cost.signs_only:
            walks = [annealing.walk(rows, labels, cost, random) for _ in range(_RESTARTS)]
            return min(walks, key=lambda walk: walk[0])[1]

        def most_right(even: Array) -> Array:
            return max((annealing.most_right(even, cost, random) for _ in range(_RESTARTS)), key=len)

        return _by_signs(most_right)(rows, labels)

    def train(self, search: Search, labels: Array) -> tuple[float, Array]:
        """The errors of the best weights found for the data with these labels, and those weights, in few digits."""
        assert search.fit is not None
        rows = self.ensemble.matrix(0) * labels[:, None]
        weights, root = search.fit(rows, labels), math.sqrt(self.ensemble.d)
        if self.values is None:
            weights = weights * root / np.linalg.norm(weights)

        def errors(w: Array) -> float:
            near = TIE * np.maximum(np.abs(rows) @ np.abs(w) / root, 1e-290)
            return float(self.cost.total(rows @ w / root, labels, near))

        shortened = [np.array([float(f"{w:.{digits}g}") for w in weights]) for digits in (6, 10)]
        best = min([*shortened, weights], key=errors) if self.values is None else weights
        return errors(best), best

    def _seconds(self, search: Search, count: int) -> float:
        """With the time to draw the instances."""
        m, d = self.ensemble.m, self.ensemble.d
        rotation = 0 if self.ensemble.eigenvalues is None else min(m, d) * 4e-10
        return search.seconds(count) + count * (1e-4 + m * d * (2e-8 + rotation))

    def _most(self, searches: list[Search], count: int) -> int:
        """The largest number of instances, up to `count`, that one of the searches gets through in time."""
        return bisect_left(
            range(1, count + 1), True, key=lambda n: all(self._seconds(s, n) > MOST_SECONDS for s in searches)
        )

    def search(self, method: str, count: int) -> Search:
        """The quickest one, or an `InputError` that says what would work instead."""
        searches = self.exact() if method == "exact" else [self.annealing()]
        if not searches:
            raise InputError(
                "on the sphere, method exact covers the step cost at kappa 0, and the costs "
                f"{', '.join(convex.NAMES)}; use method anneal for a bound"
            )
        quickest = min(searches, key=lambda search: self._seconds(search, count))
        if (seconds := self._seconds(quickest, count)) <= MOST_SECONDS:
            return quickest
        most, annealed = self._most(searches, count), self._most([self.annealing()], count)
        advice = [f"at most {most} samples"] * (most > 1)
        if method == "exact" and annealed > 1:
            advice.append(
                "method anneal" + f" with at most {annealed} samples" * (annealed < count) + " for a bound"
            )
        smaller = "a smaller dimension or alpha" if self.ensemble.data is None else "fewer rows or columns"
        if method == "exact" and annealed < 2:
            smaller += " (it is too large for method anneal too)"
        raise InputError(
            f"method {method} would take {_duration(seconds)} for {count} samples of size "
            f"{self.ensemble.m} x {self.ensemble.d}, and the limit is {MOST_SECONDS // 60} minutes; "
            f"use {', or '.join([*advice, smaller])}"
        )


def _duration(seconds: float) -> str:
    for unit, length, most in (("minutes", 60, 120), ("hours", 3600, 48), ("days", 86400, 730)):
        if seconds < most * length:
            return f"about {math.ceil(seconds / length)} {unit}"
    return "years"
