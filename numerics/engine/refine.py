"""Take a located saddle point to the digits asked for, and vouch for them, or raise."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any, NamedTuple, TypeVar

import numpy as np

from derivations.functional import AnyFunctional, Functional
from numerics.engine.arithmetic import CONFIRMING, DOUBLE, LONG, Mpf, Precision, Unresolved, context
from numerics.engine.chart import Chart
from numerics.engine.newton import Diverged
from numerics.engine.problem import GUARDS, Located, Problem
from numerics.engine.system import Evaluation, Parameters, System, system
from numerics.errors import FEWER_DIGITS, NoSolution

SPARE = 3  # digits confirmed beyond those shown, so that rounding is right to well within one unit
VALUE = "the value"  # its name among `Problem.auxiliary`
_MOST_PASSES = 24
_USUAL_DIGITS = 6  # of a limit of infinitely many steps
_LARGEST_GUARD = 320

Grid = TypeVar("Grid")


class Source(NamedTuple):
    """What a solution is a stationary point of, and of which kind. A proof starts from this."""

    functional: Functional
    values: Parameters  # of the parameters, and of every variable
    morse_index: int | None


@dataclass(frozen=True)
class Solution:
    """A stationary value, with the observables and order parameters there.

    `known` has the digits of each order parameter where they are fewer than the value's. Full RSB has an `error`, and
    from Parisi's equation the `optima` on its two discretisations.
    """

    value: Mpf
    observables: dict[str, Mpf] = field(default_factory=dict)
    point: dict[str, Any] = field(default_factory=dict)
    source: Source | None = None
    known: dict[str, Any] = field(default_factory=dict)
    error: Mpf | None = None
    optima: tuple[Any, ...] = ()

    @property
    def values(self) -> Parameters:
        """The parameters and the whole point, multipliers included."""
        return {**(self.source.values if self.source else {}), **self.point}


def _agreement(first: Sequence[Mpf], second: Sequence[Mpf], floors: Sequence[int] = ()) -> float:
    """The fewest significant digits in which two lists agree. A value counts as at least its floor."""
    mp, triples = context(30), zip(first, second, floors or [0] * len(first), strict=True)
    gaps = [abs(p - q) / max(abs(p), abs(q), floor) for p, q, floor in triples if p != q]
    return float(-mp.log10(max(gaps))) if gaps else math.inf


def _reported(found: Evaluation) -> list[Mpf]:
    return [found.value, *found.observables.values()]


def _scaled(hessian: list[list[Mpf]], digits: int) -> tuple[Any, list[Mpf]]:
    """The Hessian with a unit diagonal, and the scale of each variable that makes it so."""
    mp = context(digits)
    scale = [1 / mp.sqrt(abs(row[k]) or max(map(abs, row))) for k, row in enumerate(hessian)]
    rows = zip(scale, hessian, strict=True)
    return [[a * entry * b for entry, b in zip(row, scale, strict=True)] for a, row in rows], scale


def _newton_point(point: list[Mpf], gradient: list[Mpf], hessian: list[list[Mpf]], digits: int) -> list[Mpf]:
    mp, (matrix, scale) = context(max(digits, 20)), _scaled(hessian, digits)
    slopes = [s * slope for s, slope in zip(scale, gradient, strict=True)]
    step = (
        mp.lu_solve(mp.matrix(matrix), slopes)
        if digits >= 20
        else np.linalg.solve(np.array(matrix, float), np.array(slopes, float)).tolist()
    )
    return [mp.mpf(value) - s * move for value, s, move in zip(point, scale, step, strict=True)]


def refine(problem: Problem, parameters: Parameters, located: Located, digits: int) -> Solution:
    """Newton's method at doubling precision.

    It stops when two passes at full precision, on different grids and with different guard digits, agree in
    everything reported, and the second no longer moves the point. Up to ten digits, two in machine numbers are tried first.
    """
    system, target = problem.system, digits + SPARE
    point, guard = problem.point(located, parameters), max(2, GUARDS[located.level])
    known, hessian_known = 8.0, 0.0  # right digits of the point, and of the point that the Hessian is from
    hessian: list[list[Mpf]] = []
    if not located.level and target <= 2 * known + SPARE:
        # For a few digits more, the Hessian in float64 is enough.
        with suppress(Unresolved):
            hessian, hessian_known = system.evaluate(point, parameters, DOUBLE, hessian=True).hessian, known
    quick = list(CONFIRMING if hessian and problem.machine == (DOUBLE, LONG) and target <= 13 else ())
    previous: list[Mpf] | None = None
    for _ in range(_MOST_PASSES):
        working = min(target, math.ceil(2.2 * known))
        precision = quick.pop(0) if quick else Precision.of(problem.engine, working, guard)
        is_quick = precision in CONFIRMING
        fresh = not hessian_known or known + hessian_known < min(target, 1.5 * known)
        try:
            found = system.evaluate(point, parameters, precision, hessian=fresh)
            hessian = found.hessian or hessian
            if fresh and working == target:
                found = system.evaluate(point, parameters, precision)
            moved = (
                _newton_point(point, found.gradient, hessian, precision.arithmetic.digits) if point else []
            )
        except (Unresolved, ZeroDivisionError, np.linalg.LinAlgError):
            quick = []
            if not is_quick and (guard := 2 * guard + 5) > _LARGEST_GUARD:
                break
            continue
        settled = min(
            _agreement(point, moved, [name in problem.auxiliary for name in system.names]), working + guard
        )
        if is_quick and settled < (known - 2 if quick else target):
            # Too many digits cancel for machine numbers.
            quick, previous = [], None
            continue
        if settled < 3:
            break
        hessian_known = min(settled, working) if fresh else hessian_known
        if working == target:
            floors = [name in problem.auxiliary for name in (VALUE, *found.observables)]
            if previous and min(settled, _agreement(previous, _reported(found), floors)) >= target:
                _require_signature(problem, hessian, precision.arithmetic.digits)
                named = dict(zip(system.names, moved, strict=True))
                form = system.functional and system.functional.at({**parameters, **named})
                shown = {name: value for name, value in named.items() if name not in problem.auxiliary}
                return Solution(
                    found.value,
                    found.observables,
                    shown,
                    Source(form, {**parameters, **named}, problem.morse_index),
                )
            guard += 4 * (not is_quick)  # enough to change the order of the quadrature rule
            if settled < min(known, target) - 3:
                # The step is longer than Newton's method promised: the last grid or the Hessian is too coarse.
                guard, hessian_known = guard + max(2, guard // 2), 0.0
            previous = _reported(found)
        point, known = moved, min(settled + hessian_known, working + 2)
    raise NoSolution(f"the saddle point did not settle to {digits} digits", advice=FEWER_DIGITS)


def negative_curvatures(hessian: list[list[Mpf]], digits: int, flat: float = 0) -> int:
    """The Morse index. Raises `Unresolved` if a scaled eigenvalue is within `flat` of zero."""
    if all(map(any, hessian)):
        mp, matrix = context(digits), _scaled(hessian, digits)[0]
        rough = np.array(matrix, float).reshape(len(matrix), len(matrix)).clip(-1e100, 1e100)
        curvatures = np.linalg.eigvalsh(rough).tolist()
        if any(abs(value) < 1e-9 * np.abs(rough).max() for value in curvatures):
            curvatures = mp.eigsy(mp.matrix(matrix), eigvals_only=True)
        if all(abs(value) > flat for value in curvatures):
            return sum(value < 0 for value in curvatures)
    raise Unresolved("the functional is flat here")


def _require_signature(problem: Problem, hessian: list[list[Mpf]], digits: int) -> None:
    if problem.morse_index is not None and negative_curvatures(hessian, digits) != problem.morse_index:
        raise NoSolution("the search ended on a saddle point that is not the physical one")


class _InChart(System):
    """A functional of the coordinates of a curved chart. The order parameters become observables."""

    def __init__(self, problem: Problem) -> None:
        self._problem, self.functional = problem, None
        self.names = [f"c{k}" for k in range(len(problem.system.names))]

    def evaluate(
        self, point: Sequence[Mpf], parameters: Parameters, precision: Precision, hessian: bool = False
    ) -> Evaluation:
        problem = self._problem
        variables, first, second = problem.chart.expand(np.array(point), precision, parameters)
        found = problem.system.evaluate(list(variables), parameters, precision, hessian)
        slopes = np.array(found.gradient)
        curvatures = (
            list(map(list, first.T @ np.array(found.hessian) @ first + second @ slopes)) if hessian else []
        )
        named = zip(problem.system.names, variables, strict=True)
        shown = {name: value for name, value in named if name not in problem.auxiliary}
        return Evaluation(found.value, shown, list(slopes @ first), curvatures)


def refine_in_chart(problem: Problem, parameters: Parameters, located: Located, digits: int) -> Solution:
    """As `refine`, for a valley that is too narrow for straight steps in the variables. It gives no observables."""
    charted = _InChart(problem)
    identity = Chart(len(charted.names), lambda *coordinates: coordinates, curved=False)
    flat = replace(problem, system=charted, chart=identity, auxiliary=frozenset(charted.names))
    found = refine(flat, parameters, located, digits)
    return Solution(found.value, {}, found.observables)


def agreed(
    values_on: Callable[[Grid], list[Mpf]],
    grids: Iterable[Grid],
    digits: int,
    spare: int = SPARE,
    floor: int = 0,
) -> list[Mpf]:
    """The values on the first grid that confirms the one before. With `floor`, small ones need only be right absolutely."""
    previous = None
    for grid in grids:
        with suppress(Diverged, Unresolved):
            values = values_on(grid)
            if previous and _agreement(previous, values, [floor] * len(values)) >= digits + spare:
                return values
            previous = values
    raise NoSolution(f"the value did not settle to {digits} digits at this point", advice=FEWER_DIGITS)


def allowed_error(value: float, digits: int, observed: Callable[[float], dict[str, float]]) -> float:
    """That which moves the value, and what is `observed` with it, by no more than a third of a unit in the last place.

    Next to a tie it is less, up to what the usual digits need, so that fewer digits round as those do.
    """
    step = 1e-6 * value
    reported, moved = (np.array([at, *observed(at).values()]) for at in (value, value + step))
    units = 10.0 ** (np.floor(np.log10(np.abs(reported))) + 1 - digits)
    shares = np.clip(np.abs(reported / units % 1 - 0.5), 10.0 ** min(0, digits - _USUAL_DIGITS) / 3, 1 / 3)
    return float(np.min(shares * units * np.abs(step / (moved - reported))))


class Estimate(NamedTuple):
    """A limit in float64, and what it was found from."""

    value: float
    error: float
    source: Any = None


def good_enough(
    estimates: Iterable[Estimate], digits: int, observed: Callable[[float], dict[str, float]], name: str
) -> Iterator[Estimate]:
    """Those whose error is allowed. Raises if none is."""
    found = False
    for estimate in estimates:
        if math.isfinite(estimate.error) and estimate.error < allowed_error(estimate.value, digits, observed):
            found = True
            yield estimate
    if not found:
        raise NoSolution(f"{name} did not settle to {digits} digits", advice=FEWER_DIGITS)


def sign_change(
    at: Callable[[Mpf, int], Mpf],
    ends: tuple[Mpf, Mpf],
    digits: int,
    name: str,
    spare: float = 2,
    guard: int = 6,
) -> Mpf:
    """Where `at(x, places)` turns negative between the ends: by secants, and then bracketed to `spare` more digits."""
    mp = context(digits + 12)
    rough = mp.findroot(
        lambda x: at(x, 6), tuple(map(mp.mpf, ends)), solver="anderson", tol=1e-5, verify=False
    )
    tolerance = mp.mpf(10) ** -(digits + guard - 1)
    root = mp.findroot(
        lambda x: at(x, digits + guard), (rough, rough * (1 + 1e-5)), tol=tolerance, verify=False
    )
    below, above = (
        at(root * (1 + side * mp.mpf(10) ** -(digits + spare)), digits + guard) for side in (-1, 1)
    )
    if not below > 0 > above:
        raise NoSolution(f"{name} did not settle to {digits} digits", advice=FEWER_DIGITS)
    return root


def _precisions(digits: int, engine: str) -> Iterator[Precision]:
    guard = 5
    while guard <= _LARGEST_GUARD + digits:
        yield Precision.of(engine, digits + SPARE, guard)
        guard = 2 * guard + 5


def evaluate(
    system: System, point: Sequence[Fraction], parameters: Parameters, digits: int, engine: str
) -> Evaluation:
    """The functional and its equations at a given point."""

    def values_at(precision: Precision) -> list[Mpf]:
        found = system.evaluate(point, parameters, precision)
        return [found.value, *found.gradient]

    value, *gradient = agreed(values_at, _precisions(digits, engine), digits)
    return Evaluation(value, {}, gradient, [])


def closed_form(functional: AnyFunctional, parameters: Parameters, digits: int, engine: str) -> Solution:
    """A functional that has no variables, and its observables."""
    form = functional.at(parameters)
    value, *rest = agreed(
        lambda precision: _reported(system(form).evaluate([], parameters, precision)),
        _precisions(digits, engine),
        digits,
    )
    return Solution(value, dict(zip(form.observables, rest, strict=True)), {}, Source(form, parameters, 0))


def to_places(value_at: Callable[[Precision], Mpf], places: int, engine: str) -> Mpf:
    """A value of order one, to so many decimal places."""
    return agreed(lambda precision: [value_at(precision)], _precisions(places, engine), places, floor=1)[0]
