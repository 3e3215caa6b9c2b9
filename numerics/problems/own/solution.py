"""Choose among the stationary points of a landscape, and take the one chosen to its digits."""

from __future__ import annotations

import math
from collections import Counter
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from numerics.engine import refine
from numerics.engine.arithmetic import DOUBLE, LONG, Array, Mpf, Unresolved, exclusive
from numerics.engine.refine import VALUE, Solution
from numerics.errors import NoSolution
from numerics.problems.own.landscape import HELD, Landscape
from numerics.problems.own.search import Attempt, Candidate, Search, at_the_ends

ZERO = 20  # a number that vanishes to so many places beyond the digits asked for is given as 0
_SMALL = 1e-6
_ATTEMPTS = (Attempt((DOUBLE,), 0, 11, 40), Attempt((DOUBLE, LONG), 0, 25, 80), Attempt((), 1, 60, 120))


class Found(NamedTuple):
    """`others` are the other stationary points of a survey. It is `clear` if none of them rivals the one chosen."""

    solution: Solution
    chosen: Candidate
    others: list[Candidate]
    clear: bool


def _numbers(solution: Solution) -> dict[str, Mpf]:
    return {VALUE: solution.value, **solution.observables, **solution.values}


def _confirmed(candidate: Candidate, digits: int, places: int, spare: int) -> Solution:
    """What may be zero has no significant digits, so it is taken to `places` decimal places before it is judged."""
    part, at = candidate.landscape, candidate.at
    problem, given = part.problem(candidate.morse_index), part.parameters
    rough = problem.evaluate(problem.point(at), given, range(at.level, at.level + 2))
    first = {VALUE: rough.value, **rough.observables, **{name: candidate.point[name] for name in part.names}}
    small = {name for name, value in first.items() if abs(value) < _SMALL}
    wanted = places if small - {HELD + variable.name for variable in part.held} else digits + spare
    while True:
        found = _numbers(refine.refine(replace(problem, auxiliary=frozenset(small)), given, at, wanted))
        # One that both precisions agree on is merely tiny.
        tiny = {name for name in small if abs(found[name] - first[name]) < abs(found[name]) / 100}
        sizes = [-math.log10(abs(found[name])) for name in small - tiny if abs(found[name]) > 10.0**-places]
        if not tiny and wanted >= (needed := digits + math.ceil(max(sizes, default=0))):
            break
        small, wanted = small - tiny, wanted if tiny else needed
    found |= {name: 0 for name in small if abs(found[name]) <= 10.0**-places}
    point = {name: found[name if name in part.names else HELD + name] for name in candidate.point}
    observables = {name: found[name] for name in rough.observables if not name.startswith(HELD)}
    return Solution(found[VALUE], observables, point)


def _with_digits(whole: Landscape, candidate: Candidate, digits: int) -> Solution:
    # A tiny parameter can make a result tiny.
    sizes = [abs(value) for value in whole.parameters.values() if isinstance(value, Fraction) and value]
    least = min([Fraction(1), *sizes])
    places = digits + ZERO + 2 * max(0, len(str(least.denominator // least.numerator)) - 4)
    part = candidate.landscape
    solution = _confirmed(candidate, digits, places, places - digits if part.held else 0)
    if part.held:
        try:
            ends = at_the_ends(whole, part, solution.point, candidate.morse_index, places)
        except Unresolved:
            ends = None
        if ends is None or ends[0] != candidate.kind:
            raise NoSolution(
                f"{', '.join(map(str, part.held))} is close to the end of its range, but not on it"
            )
    return replace(solution, point={name: solution.point[name] for name in whole.names})


def _nearest(search: Search, start: Array) -> list[Candidate]:
    def distance(candidate: Candidate) -> tuple[bool, float]:
        if candidate.landscape.held:
            return not np.isinf(start).any(), 0 if candidate.level else 1
        return bool(np.isinf(start).any()), float(np.linalg.norm(candidate.at.coordinates - start))

    return sorted((c for c in search.found if c.level or search.is_global(c)), key=distance)[:1]


def _likeliest(causes: list[str]) -> str:
    """The one that says most about the functional, and among such the commonest."""
    for words in (("flat", "runs to"), ("flat",), ("without bound",), ()):
        if found := [cause for cause in causes if all(word in cause for word in words)]:
            return Counter(found).most_common(1)[0][0].removesuffix(" here")
    return "the slope vanishes nowhere"


@exclusive
def solve(whole: Landscape, start: Array | None, digits: int) -> Found:
    """`start` is in coordinates. An attempt that finds nothing is followed by one that goes closer to the ends."""
    failure = None
    for attempt in _ATTEMPTS:
        search = Search(whole, attempt)
        if start is not None:
            search.near(start)
        elif failure and whole.is_nested:
            break  # a second survey would take minutes
        else:
            search.survey()
        if ranked := search.ranked() if start is None else _nearest(search, start):
            chosen, *others = ranked
            rivals = [other for other in others if abs(other.value - chosen.value) > 1e-8]
            try:
                return Found(
                    _with_digits(whole, chosen, digits),
                    chosen,
                    others,
                    search.is_global(chosen) or not rivals,
                )
            except NoSolution as error:
                failure = failure or error
        elif not failure:
            where = "in a survey" if start is None else "from this start"
            failure = NoSolution(
                f"no isolated stationary point was found {where}: {_likeliest(search.causes)}"
            )
    assert failure
    raise failure
