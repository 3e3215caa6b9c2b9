"""Enclosures of what a solver reported. A solution names its functional and the kind of its stationary point."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache

import sympy as sp

from derivations.models import teacher as steps
from derivations.objects.ranges import range_of
from derivations.symbols import q0
from numerics.engine.arithmetic import exclusive, to_fraction
from numerics.engine.refine import Solution
from numerics.errors import NoSolution
from numerics.io.rounding import SPARE_DIGITS
from numerics.problems import capacity
from numerics.problems.solve import solve
from numerics.problems.task import Setup, Task
from numerics.proof.balls import Unproved, ends
from numerics.proof.stationary import enclose

Enclosures = dict[str, tuple[Fraction, Fraction]]  # by name; the stationary value is "value"

_COMPARED = (15, 60)  # the digits of a threshold, to tell on which side of it α lies


def first_digits(digits: int, alpha: Fraction) -> int:
    """What a proof first asks of the engine."""
    return _box_digits(digits, _guards(alpha)[0])


def _guards(alpha: Fraction) -> list[int]:
    """The guard digits of each attempt. Terms cancel more and more as α moves away from 1."""
    decades = abs(math.log10(alpha.numerator) - math.log10(alpha.denominator))
    return [growth * (12 + round(decades)) for growth in (1, 2, 4)]


def _box_digits(digits: int, guard: int) -> int:
    """On a wider box, balls overestimate the Hessian too much."""
    return max(digits, guard + 8)


def _exact(found: Solution) -> Enclosures:
    """Of its whole numbers, which no solver computed."""
    values = {"value": found.value, **found.observables, **found.point}
    return {
        name: (Fraction(value), Fraction(value)) for name, value in values.items() if isinstance(value, int)
    }


def _prove(
    locate: Callable[[int], Solution], digits: int, alpha: Fraction = Fraction(1), **reported: sp.Expr
) -> Enclosures:
    """`locate(digits)` is the engine's guess. Nothing in the proof trusts its numbers.

    `reported` adds to the value, the variables and the observables that the first guess reports, or takes their place.
    """
    locate = lru_cache(locate)
    first = locate(first_digits(digits, alpha))
    for guard in _guards(alpha):
        found = locate(box := _box_digits(digits, guard))
        if not found.source:
            return _exact(found)
        functional, morse_index = found.source.functional, found.source.morse_index or 0
        point, parameters = (
            {symbol.name: to_fraction(found.values[symbol.name]) for symbol in symbols}
            for symbols in (functional.variables, functional.parameters)
        )
        shown = {
            name: expr
            for name, expr in functional.observables.items()
            if first.observables.get(name) is not None
        }
        wanted = {"value": functional.expr, **shown, **{v.name: v for v in functional.variables}, **reported}
        try:
            _require_within_ranges(functional.variables, point, box)
            balls = enclose(functional, wanted, parameters, point, morse_index, box, guard)
        except Unproved as error:
            reason = str(error)
            continue
        proved = {name: ends(value) for name, value in balls.items()}
        if all((high - low) * 10 ** (digits + SPARE_DIGITS) <= abs(low) for low, high in proved.values()):
            return _exact(found) | proved
        reason = "the enclosure stayed too wide"
    raise NoSolution(f"could not certify {digits} digits: {reason}")


def _require_within_ranges(
    variables: tuple[sp.Symbol, ...], point: Mapping[str, Fraction], digits: int
) -> None:
    """A formula that holds for a range of χ must hold on the whole box."""
    for variable in (variable for variable in variables if variable.is_positive):
        (lower, upper), centre = range_of(variable), sp.Rational(point[variable.name])
        if not (
            lower < centre * (1 - sp.Rational(2, 10**digits))
            and centre * (1 + sp.Rational(2, 10**digits)) < upper
        ):
            raise Unproved(f"{variable} lies where the formula changes")


@lru_cache(maxsize=16)
def _capacity(setup: Setup, steps: int, digits: int) -> tuple[Fraction, Fraction]:
    return _prove(lambda known: capacity.solution(setup, steps, known), digits)["value"]


@exclusive
def of_task(task: Task, found: Solution, digits: int) -> Enclosures:
    """Enclosures at the only stationary point in a small box, whose Morse index is proved. Global optimality is not."""
    # With the least cost, what is to be proved is that α is at most the capacity.
    if task.quantity == "energy" and not found.point and not capacity.is_infinite(task.setup):
        steps = int(task.ansatz == "1rsb")
        if not any(task.alpha <= _capacity(task.setup, steps, known)[0] for known in _COMPARED):
            raise NoSolution("could not certify that alpha is at most the capacity")

    def locate(known: int) -> Solution:
        return found if known <= task.digits else solve(replace(task, digits=known)).solution

    return _prove(locate, digits, task.alpha or Fraction(1))


@lru_cache(maxsize=2)
def _transition(digits: int) -> tuple[Fraction, Fraction]:
    from numerics.problems.teacher import threshold

    return _prove(lambda known: threshold("transition", known, "arb"), digits)["value"]


@exclusive
def student(weights: str, alpha: Fraction, branch: str | None, digits: int) -> Enclosures:
    """With no `branch`, it is also proved on which side of the binary transition α lies."""
    from numerics.problems import teacher

    if weights == "binary" and not branch:
        sides = ((alpha < low) - (alpha > high) for low, high in map(_transition, _COMPARED))
        if not (side := next(filter(None, sides), 0)):
            raise NoSolution("could not certify on which side of the transition alpha lies")
        branch = "imperfect" if side > 0 else "perfect"
    overlap = q0 if weights == "binary" else steps.spherical_overlap()
    errors = {
        f"{name}_error": steps.error(name).expr.rewrite(sp.asin).xreplace({q0: overlap})
        for name in ("gibbs", "bayes")
    }
    return _prove(
        lambda known: teacher.solve(weights, alpha, branch, known, "arb")[1],
        digits,
        alpha,
        value=overlap,
        q0=overlap,
        **errors,
    )


@exclusive
def constant(weights: str, digits: int) -> Enclosures:
    from numerics.problems import constants

    def locate(known: int) -> Solution:
        found = (
            constants.frozen(known, "arb") if weights == "binary" else constants.spherical(known, "arb")[0]
        )
        return replace(found, observables=found.observables | {"replicon": None})

    return _prove(locate, digits)
