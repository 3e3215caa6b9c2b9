"""The one numerical comparison, which every check of a step, of the paper or of a reader's line ends in."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

import sympy as sp

from derivations.checks.arithmetic import Accuracy, Budget, NotReal, TooCostly, is_finite
from derivations.checks.cells import Signs, remoteness
from derivations.checks.domain import Coordinates
from derivations.checks.evaluator import Point
from derivations.checks.explicit import Sizes
from derivations.checks.survey import Survey
from derivations.checks.verdict import Verdict, located

Values = tuple[Any, Any]
Sides = Callable[[Point, Accuracy], Values]

_FIXED = (Accuracy(), Accuracy(1, 18), Accuracy(2, 26, jitter=15))
_COARSE = Accuracy(2, 9, jitter=15)
_ADAPTIVE = (Accuracy(1, 18, places=10), Accuracy(2, 26, places=11, jitter=15))
_PRECISE = (Accuracy(1, 18, places=11, digits=60), Accuracy(2, 26, places=12, digits=120, jitter=110))
_BUDGET, _ADAPTIVE_BUDGET, _LEAST_BUDGET, _DEEP_NEST = 2e9, 8e7, 3e6, 1e7
# By the cost of the first point: how many more to spread, and how far out in the domain's coordinates.
_SPREADS = ((3e4, 23, 4), (2e5, 11, 4), (2e6, 4, 2.5), (float("inf"), 2, 1.2))
_RETREATS = 5


class _Outcome(NamedTuple):
    kind: Literal["agree", "differ", "outside", "unresolved", "imprecise", "costly", "persists"]
    point: Point | None = None
    values: Values = (0, 0)
    reason: str = ""


@dataclass
class _Judge:
    """Compares two sides at one point at a time."""

    sides: Sides
    digits: int
    absolute: bool
    real: bool = True
    mild: bool = True  # at the centre, where an approximate route is at its best
    work: float = 0  # operations so far
    too_costly: set[tuple[Accuracy, float]] = field(
        default_factory=set
    )  # adaptive rungs, and the budgets they broke

    def _values(self, point: Point, accuracy: Accuracy, limit: float) -> Values:
        lifted = {symbol: accuracy.number(value) for symbol, value in point.items()}
        budget = Budget(0 if (accuracy, limit) in self.too_costly else limit)
        try:
            values = self.sides(lifted, accuracy._replace(real=self.real, budget=budget))
        except TooCostly:
            self.too_costly |= {(accuracy, limit)} if accuracy.places and self.digits < 13 else set()
            raise
        finally:
            self.work += budget.spent
        if accuracy.digits and not any(map(is_finite, values)):
            raise NotReal("neither side is finite")
        if not all(map(is_finite, values)):
            raise FloatingPointError("a side is not finite")
        return values

    def _agree(self, point: Point, accuracy: Accuracy, values: Values) -> bool:
        gap, tolerance = abs(values[0] - values[1]), 10.0**-self.digits
        if gap <= tolerance * max(map(abs, values)):
            return True
        if gap > tolerance / 1000:
            return False
        # Both sides are near zero. They may be what is left of far larger terms, or be small in their own right.
        return self.absolute or gap <= _drift(
            self._values(point, accuracy._replace(jitter=self.digits + 2), _BUDGET), values
        )

    def _climb(self, point: Point, ladder: Iterable[Accuracy], budget: float) -> _Outcome:
        """Refine until the sides agree, or stand still far apart."""
        seen: list[Values] = []
        start = self.work
        try:
            for accuracy in ladder:
                seen.append(self._values(point, accuracy, budget))
                if self._agree(point, accuracy, seen[-1]):
                    return _Outcome("agree", point)
                if accuracy == _FIXED[0] and self.work - start > _DEEP_NEST:
                    # The finer rules may be out of reach, and are not needed if a coarser one gives the same.
                    coarse = self._values(point, _COARSE, budget)
                    if _drift(coarse, seen[0]) < 1e-6 * abs(seen[0][0] - seen[0][1]):
                        seen.append(coarse)
                        break
            if not _settled(seen):
                kind: Literal["persists", "unresolved"] = "persists" if self._persists(seen) else "unresolved"
                return _Outcome(kind, point, seen[0], "the evaluation did not settle")
            if accuracy.digits is None and self._is_rounding(point, seen[-1]):
                return _Outcome("imprecise", point, reason="rounding hides the values")
            # The last rung is jittered, which would show where a side is exactly zero.
            return _Outcome("differ", point, seen[0 if self.digits > 12 else -1])
        except NotReal:
            return _Outcome("outside", point, reason="the formula is not real")
        except TooCostly as error:
            return _Outcome("costly", point, reason=str(error))
        except (ArithmeticError, TypeError, ValueError) as error:
            return _Outcome("imprecise", point, reason=(str(error) or type(error).__name__).splitlines()[0])

    def _persists(self, seen: list[Values]) -> bool:
        """A wrong term can grow as a step shrinks or a parameter grows, while the error of the route would fall."""
        first, *later = (left - right for left, right in seen)
        gross = abs(first) > 10.0 ** (1 - self.digits) * max(*map(abs, seen[0]), 1e-3)
        return self.absolute and self.mild and gross and all((gap / first).real > 0.9 for gap in later)

    def _is_rounding(self, point: Point, values: Values) -> bool:
        """Whether more digits move the sides, under one coarse rule."""
        try:
            precise, double = (
                self._values(point, Accuracy(2, 3, digits=n), _ADAPTIVE_BUDGET / 4) for n in (30, None)
            )
        except TooCostly:
            return False  # the jitter of the last rung is then the only test of rounding
        gap = abs(values[0] - values[1])
        underflows = (
            abs(exact) > 2 * abs(rough) + gap / 1e25 for rough, exact in zip(double, precise, strict=True)
        )
        return bool(_drift(double, precise) > gap / 50 or any(underflows))

    def at(self, point: Point | None, budget: float) -> _Outcome:
        """By fixed rules, then adaptively, then with more digits, each where the last has left a doubt."""
        if point is None:
            return _Outcome("unresolved", reason="the point is too close to an end")
        if self.digits > 12:
            return self._climb(point, _PRECISE, budget)
        outcome, budget = self._climb(point, _FIXED, budget), min(budget, _ADAPTIVE_BUDGET)
        if outcome.kind in ("differ", "unresolved"):
            # Where it is cheap, a rule of another family has to confirm the gap.
            second = self._climb(point, _ADAPTIVE, _LEAST_BUDGET if outcome.kind == "differ" else budget)
            if second.kind == "costly" or (outcome.kind, second.kind) == ("differ", "imprecise"):
                return outcome
            outcome = second
        if outcome.kind in ("imprecise", "unresolved", "persists"):
            precise = self._climb(point, _PRECISE, budget)
            outcome = outcome if precise.kind == "costly" else precise
        return outcome._replace(kind="differ") if outcome.kind == "persists" else outcome

    def first(self, points: Iterable[Point | None], budget: float) -> _Outcome:
        """The outcome at the first of these points that has one."""
        failures = []
        for point in points:
            if (outcome := self.at(point, budget)).kind in ("agree", "differ"):
                return outcome
            failures.append(outcome)
        return min(failures, key=lambda failure: failure.kind == "outside")


def _drift(first: Values, second: Values) -> Any:
    return abs(first[0] - second[0]) + abs(first[1] - second[1])


def _settled(seen: list[Values]) -> bool:
    """Whether the gap stands still from rung to rung."""
    gap, size = abs(seen[-1][0] - seen[-1][1]), max(map(abs, seen[-1]))

    def within(share: float, first: Values, second: Values) -> bool:
        # Sides that share a hard integral share its error, which is no part of the gap.
        apart = abs((first[0] - first[1]) - (second[0] - second[1]))
        return bool(apart < share * gap and _drift(first, second) < share * max(gap, size))

    # A rule that misses a far peak gives a value that is nothing beside the other side, and grows with each rung.
    grows = any(abs(new) > max(10 * abs(old), 1e-6) for old, new in zip(seen[0], seen[-1], strict=True))
    return within(0.01, *seen[-2:]) and within(0.1, *seen[:2]) and not grows


def _retreating(survey: Survey, place: Coordinates) -> Iterator[Point | None]:
    for _ in range(_RETREATS):
        yield survey.point(place)
        place = survey.towards_centre(place, place)


def _in_cells(
    judge: _Judge, survey: Survey, centre: _Outcome, budget: float
) -> Iterator[tuple[_Outcome, bool]]:
    """Each branch of the formulas must agree in one of its cells, unless it lies outside the domain."""
    agreed: list[Signs] = []
    failed = []
    for signs in survey.cells.found:
        places = survey.places_in(signs)
        settled = survey.branch(signs) in map(survey.branch, agreed)
        points = (survey.point(place, signs) for place in places[: 1 if settled else None])
        central = centre.point == survey.point(places[0]) and centre.kind == "agree"
        outcome = centre if central else judge.first(points, budget if settled else 10 * budget)
        if outcome.kind in ("agree", "differ"):
            agreed.append(signs)
            yield from [(outcome, True)] * (not central)
        elif 0 not in signs:
            # Far out, a crossing may be an effect of rounding.
            failed.append((outcome, signs, outcome.kind == "outside" or remoteness(places[0]) > 64))
    for outcome, signs, excused in failed:
        if excused:  # unless a switch that only one side has was seen nowhere else in this position
            seen = {pair for other in agreed for pair in enumerate(other)}
            yield (
                outcome,
                any(sign and (k, sign) not in seen for k, sign in enumerate(survey.own_branch(signs))),
            )
        else:
            yield (
                outcome,
                any(survey.branch(signs)) and survey.branch(signs) not in map(survey.branch, agreed),
            )


def _outcomes(judge: _Judge, survey: Survey) -> Iterator[tuple[_Outcome, bool]]:
    """Each outcome, and whether the verdict needs it to be an agreement."""
    centre = judge.first(map(survey.point, survey.centres), _BUDGET)
    if centre.kind == "outside":  # it is complex by nature
        judge.real = False
        centre = judge.first(map(survey.point, survey.centres), _BUDGET)
    yield centre, True
    judge.mild = False
    cost = judge.work
    budget = min(max(10 * cost, _LEAST_BUDGET), _BUDGET) if centre.kind == "agree" else _LEAST_BUDGET

    yield from _in_cells(judge, survey, centre, budget)

    count, reach = next(
        (min(count, survey.most - 1), reach) for most, count, reach in _SPREADS if cost < most
    )
    lost = 0
    for place in survey.spread(count, reach):
        outcome = judge.first(_retreating(survey, place), budget)
        lost += outcome.kind != "agree"
        yield outcome, 2 * lost > count
    for point in survey.special(count, reach):
        yield judge.at(point, budget), False


def decide(
    sides: Sides,
    survey: Survey,
    method: str,
    digits: int = 9,
    sizes: Sizes | None = None,
    absolute: bool = False,
) -> Verdict:
    """True if the sides agree throughout the survey; false only if a gap survives every refinement.

    A route that only approximates a side, by finite differences or a huge parameter, is `absolute`: values below a
    thousandth are compared as if they were that.
    """
    method = f"{method}, to {digits} digits"
    points, doubt = 0, None
    try:
        for outcome, needed in _outcomes(_Judge(sides, digits, absolute), survey):
            if outcome.kind == "differ":
                return different(method, {**(sizes or {}), **(outcome.point or {})}, *outcome.values)
            if outcome.kind == "agree":
                points += 1
            elif needed and not doubt:
                where = located(_named(outcome.point or {}))
                doubt = f"the sides could not be compared{where and ' at '}{where}: {outcome.reason}"
    except NotImplementedError as error:
        doubt = f"a side could not be evaluated ({error})"
    if doubt := doubt or next(survey.blind_spots(), None):
        return Verdict("undecided", doubt)
    return Verdict("true", method)._covering(points, survey.description())


def _named(point: Point) -> dict[str, float]:
    return {str(name): float(value) for name, value in point.items() if not isinstance(value, sp.MatrixBase)}


def different(method: str, point: Point, left: Any, right: Any) -> Verdict:
    values = (complex(side) for side in (left, right))
    plain = tuple(side.real if abs(side.imag) <= 1e-9 * abs(side) else side for side in values)
    return replace(Verdict("false", method, point=_named(point)), values=plain)  # type: ignore[arg-type]
