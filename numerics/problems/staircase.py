"""k-RSB saddle points: optimise a Parisi functional over step functions y(q), each k seeded from a smaller one."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import sympy as sp

from derivations.functional import AnyFunctional, Functional
from derivations.model import Ansatz
from derivations.step import Line
from numerics.engine import refine
from numerics.engine.arithmetic import (
    DOUBLE,
    FLOAT64,
    Array,
    Mpf,
    Precision,
    Unresolved,
    context,
    multiprecision,
)
from numerics.engine.chart import logistic
from numerics.engine.compile.gateway import straight
from numerics.engine.newton import Diverged, Ridge, Root, Slope, newton
from numerics.engine.recursion import extrapolation
from numerics.engine.recursion.system import RecursiveSystem
from numerics.engine.refine import Solution
from numerics.engine.system import Evaluation, Parameters
from numerics.errors import NoSolution
from numerics.problems.staircase_seeds import CENTRE, around_one_step, with_more_steps
from numerics.progress import progress

TO_THE_LIMIT = (2, 3, 4, 6, 8, 12, 16, 24, 32)
_MOST_PASSES = 8
_BESIDE_CENTRE = 5.5  # the coordinate of a small q₀


@dataclass(frozen=True)
class Functionals:
    """Functionals by their ansatz, in the variables (χ, y₁, …, q₀, …).

    There need be no χ. `sense` is 1 for a maximum and −1 for a minimum. `centrings` are as for a `Setup`.
    A ladder ends early if its last step would gain less than `faintest`.
    """

    functional: Callable[[Ansatz], AnyFunctional]
    sense: int = 1
    centrings: tuple[bool, ...] = (False,)
    faintest: float = 0


@lru_cache(maxsize=64)
def _chart(steps: int, size: int, centred: bool) -> Callable[..., list[Any]]:
    """Code for (χ, y₁, …, 1 − q₀, …), since 1 − q can be far smaller than the rounding error of q.

    If q₀ is held at zero, its coordinate takes the place of 1 − q₀, and moves nothing else.
    """
    coordinates = sp.symbols(f"c:{size}", real=True)
    widths = [1 if centred and not k else logistic(odds) for k, odds in enumerate(coordinates[:steps])]
    corners = [*zip(widths, map(sp.exp, coordinates[steps : 2 * steps]), strict=True), (0, 0)]
    slopes = [(high - low) / (wide - narrow) for (wide, high), (narrow, low) in pairwise(corners)]
    tails = [coordinates[0], *widths[1:]] if centred else widths
    return straight([*map(sp.exp, coordinates[2 * steps :]), *slopes, *tails], coordinates)


@lru_cache(maxsize=64)
def _system(functional: Functional, ansatz: Ansatz, sense: int) -> RecursiveSystem:
    """To be maximised over the coordinates. One that moves nothing is tied to its place."""
    tails, free = sp.symbols(f"tail:{ansatz.steps}", positive=True), ansatz.steps - ansatz.centred
    flipped = {q: 1 - tail for q, tail in zip(functional.variables[-free:], tails[-free:], strict=True)}
    tie = int(ansatz.centred) * (tails[0] - int(CENTRE)) ** 2 / 2
    rewritten = Functional(
        Line(functional.derivation.name, sense * functional.expr.xreplace(flipped) - tie),
        (*functional.variables[:-free], *tails),
        functional.parameters,
        {name: expr.xreplace(flipped) for name, expr in functional.observables.items()},
    )
    return RecursiveSystem(rewritten, _chart(ansatz.steps, len(rewritten.variables), ansatz.centred))


@dataclass(frozen=True)
class KStepProblem:
    """One member of a functionals, to be climbed in float64."""

    functionals: Functionals
    ansatz: Ansatz
    levels = 1
    has_multipliers = False

    def evaluate(
        self, coordinates: Array, parameters: Parameters, precision: Precision, hessian: bool = False
    ) -> Evaluation:
        form = self.functionals.functional(self.ansatz).at({"chi": math.exp(coordinates[-1])})
        return _system(form, self.ansatz, self.functionals.sense).evaluate(
            list(coordinates), parameters, precision, hessian
        )

    def variables(self, coordinates: Array, ops: Any = FLOAT64) -> list[Any]:
        return _chart(self.ansatz.steps, len(coordinates), self.ansatz.centred)(ops, *ops.array(coordinates))

    def expand(self, parameters: Parameters, level: int, coordinates: Array) -> Slope:
        found = self.evaluate(coordinates, parameters, DOUBLE, True)
        return Slope.of(
            coordinates, found.value, np.array(found.gradient, float), np.array(found.hessian, float)
        )

    def policy(self, parameters: Parameters, most_steps: int = 0) -> Ridge:
        return Ridge(4e-15 * max(1, float(parameters.get("alpha", 100))))


class Optimum(NamedTuple):
    """An optimum as float64 sees it."""

    problem: KStepProblem
    parameters: Parameters
    root: Root

    @property
    def value(self) -> Mpf:
        """Times the functionals's sense."""
        return self.root.last.value


def best(problem: KStepProblem, parameters: Parameters, seeds: Sequence[Array], tries: int = 1) -> Optimum:
    """The best optimum with distinct steps from the first few seeds. The others serve if those all fail."""
    steps, found = problem.ansatz.steps, list[Root]()
    for attempt, seed in enumerate(seeds):
        if found and attempt >= tries:
            break
        with suppress(Diverged, Unresolved):
            policy = replace(problem.policy(parameters), known=[root.coordinates for root in found])
            seed = np.r_[CENTRE, seed[1:]] if problem.ansatz.centred else seed
            root = newton(partial(problem.expand, parameters, 0), seed, policy)
            rising = np.all(np.diff(problem.variables(root.coordinates)[-2 * steps : -steps]) > 0)
            found += [root] * bool(rising and root.coordinates is root.last.coordinates)
    if not found:
        raise NoSolution(f"no solution with {steps} distinct steps was found")
    optimum = Optimum(problem, parameters, max(found, key=lambda root: root.last.value))
    if problem.ansatz.centred and _gains_off_centre(optimum):
        raise NoSolution(
            f"the solution with {steps} steps and q0 = 0 is unstable, but none was found beside it"
        )
    return optimum


def _gains_off_centre(optimum: Optimum) -> bool:
    """Whether the value improves as q₀ leaves zero, with the other variables held."""
    (problem, parameters, root), steps = optimum, optimum.problem.ansatz.steps
    beside, slope = root.coordinates.copy(), problem.variables(root.coordinates)[-2 * steps]
    beside[0], beside[steps] = (
        _BESIDE_CENTRE,
        np.log(np.exp(beside[steps]) - slope / (1 + math.exp(_BESIDE_CENTRE))),
    )
    return bool(
        KStepProblem(problem.functionals, Ansatz(steps)).evaluate(beside, parameters, DOUBLE).value
        > optimum.value
    )


def ladder(
    functionals: Functionals, parameters: Parameters, one_step: Sequence[Mpf], steps: int | None
) -> Iterator[Optimum]:
    """The optima on the way from the 1RSB (y, 1 − q₀, χ) to this many steps. None stands for infinitely many."""
    optimum, centred, counts = None, one_step[1] == 1, range(2, steps + 1) if steps else TO_THE_LIMIT
    for fewer, more in progress(list(pairwise([1, *counts])), "steps"):
        seeds = (
            with_more_steps(optimum.root.coordinates, more)
            if optimum
            else [*around_one_step(*map(float, one_step))]
        )
        climb = partial(
            best, parameters=parameters, seeds=seeds, tries=min(more, 3) if more == fewer + 1 else 1
        )
        try:
            better = climb(KStepProblem(functionals, Ansatz(more, centred)))
        except NoSolution:
            if (centred := not centred) not in functionals.centrings:
                raise
            better = climb(KStepProblem(functionals, Ansatz(more, centred)))
        if optimum and better.value <= optimum.value:
            raise NoSolution(f"the search with {more} steps did not improve on {fewer}")
        # The gain from one more step falls as the fifth power of their number.
        least = functionals.faintest * ((steps + 0.6) / (more + 0.6)) ** 5 if steps and more < steps else 0
        if optimum and better.value - optimum.value < least:
            raise NoSolution(
                f"the last of {steps} steps would gain less than the search can see",
                advice=f"use full, or {more}rsb",
            )
        yield (optimum := better)


def _precisions(digits: int, engine: str, guard: int) -> Iterator[Precision]:
    if digits + guard <= 15:
        yield from (DOUBLE, Precision(FLOAT64, 19))
    for extra in range(_MOST_PASSES):
        yield Precision.of(engine, max(digits, 14), guard + 3 * extra)


def confirmed(optimum: Optimum, digits: int, engine: str) -> Solution:
    """Two passes on different grids must agree in everything reported, and the second must leave no more to gain.

    The value is known to many more digits than the point, so the value decides when to stop.
    """
    (problem, parameters, root), mp = optimum, context(2 * digits + 40)
    assert isinstance(top := root.last, Slope)
    found = (
        problem.evaluate(root.coordinates, parameters, DOUBLE)
        if problem.functionals.sense > 0
        else Evaluation(top.value, {}, [], [])
    )
    # The complexity is a small difference of larger numbers, and so is an energy just above the capacity.
    smallest = min(1, *(abs(value) for value in (found.value, *found.observables.values())))
    at, step, gains = np.array([mp.mpf(coordinate) for coordinate in root.coordinates]), 0 * top.step, mp.one

    def values_on(precision: Precision) -> list[Mpf]:
        nonlocal at, step, gains, found
        found = problem.evaluate(at + step, parameters, precision)
        gradient = np.array(found.gradient, dtype=float)
        at, step = at + step, top.axes @ (gradient @ top.axes / top.curvatures)
        gains += (
            abs(step @ gradient / found.value) / smallest
        )  # it moves between two passes by what is left to gain
        return [found.value, *found.observables.values(), gains]

    refine.agreed(
        values_on, _precisions(digits + 2, engine, math.ceil(-math.log10(smallest) - 0.8)), digits, spare=2
    )
    # The coordinates are logarithms, and a slope is a ratio of their differences.
    known, steps = (
        min(digits, math.floor(-math.log10(100 * np.abs(step).max() + 1e-99))),
        problem.ansatz.steps,
    )
    variables = problem.variables(at + step, multiprecision("mpmath", digits + 40))
    slopes, tails = (
        variables[-2 * steps : -steps],
        [1] * problem.ansatz.centred + variables[-steps + problem.ansatz.centred :],
    )
    name = (
        problem.functionals.functional(problem.ansatz)
        .variables[len(variables) - 2 * steps]
        .name.rstrip("0123456789")
    )
    point = dict(zip(["chi"], variables[: -2 * steps], strict=False)) | {
        "q": [1 - tail for tail in tails],
        name: slopes,
    }
    # Each leading nine of an overlap is one more known digit.
    digits_of = {"chi": known, "q": [known + int(-math.log10(tail)) for tail in tails], name: [known] * steps}
    return Solution(problem.functionals.sense * found.value, found.observables, point, known=digits_of)


def solution(
    optima: Iterator[Optimum],
    steps: int | None,
    digits: int,
    engine: str,
    observed: Callable[[float], dict[str, float]] = lambda _: {},
) -> Solution:
    """From a ladder: its last optimum confirmed, or its limit. `observed` gives the observables of that limit."""
    if steps:
        return confirmed(list(optima)[-1], digits, engine)
    values = ((top.problem.ansatz.steps, top.problem.functionals.sense * float(top.value)) for top in optima)
    value, error = map(context(30).mpf, extrapolation.settled(values, digits, observed))
    return Solution(
        value, {name: context(30).mpf(part) for name, part in observed(float(value)).items()}, error=error
    )
