"""Full RSB from Parisi's equation: the sphere with the step cost, and the Sherrington–Kirkpatrick model."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from derivations.replica import continuum
from derivations.replica.continuum import Parts, curvature, height, phi, slope, thickness
from derivations.symbols import chi
from numerics.engine import refine
from numerics.engine.arithmetic import FLOAT64, Array, Unresolved, to_mpf
from numerics.engine.compile.gateway import straight
from numerics.engine.parisi import levels, readout
from numerics.engine.parisi.flow import Equation
from numerics.engine.parisi.nodes import Bend
from numerics.engine.parisi.optimum import Objective, Point, point_at
from numerics.engine.parisi.profile import Profile
from numerics.engine.recursion.cascade import innermost
from numerics.engine.refine import Solution
from numerics.errors import FEWER_DIGITS, NoSolution

_DIGITS_OF_POINT, _MOST_POLISHING = 4, 5
_LAST_FOR_POINT = levels.LEVELS[
    4
].grid.spacing  # up to this grid, one more is taken for the order parameters alone


class Limit(NamedTuple):
    """A solution, and whether it passes the test of marginal stability."""

    solution: Solution
    is_marginal: bool


def equation(parts: Parts, bends: Callable[..., Sequence[Bend]]) -> Equation:
    orders = [(), (slope,), (curvature,), (height,), (slope, slope), (slope, height)]
    rate = straight([continuum.rate().expr], [slope, curvature, height], orders)
    integrand = straight([parts.volume.expr], [phi], [(), (phi,), (phi, phi)])
    growth = straight([continuum.growth().expr], [curvature])
    end = innermost(parts.last, [chi, height], [thickness])
    return Equation(
        lambda *values: rate(FLOAT64, *values),
        lambda values: growth(FLOAT64, values)[0],
        lambda fields, tail, *varying: end.table(FLOAT64, [*varying, tail], fields, 2),
        lambda values: np.broadcast_arrays(*integrand(FLOAT64, values), values)[:3],
        bends,
    )


def _wall(values: Array, _: Array) -> list[Bend]:
    return [Bend(0 * values)]


def _wall_and_kink(values: Array, entropy: Array) -> list[Bend]:
    """Beyond the kink, it is cheaper to give a sample up than to push it on to the wall."""
    return [Bend(0 * values), Bend(-np.sqrt(2 * values) * np.exp(-entropy / 4), np.sqrt(2 / values))]


@cache
def perceptron(quantity: str) -> Equation:
    """With the field measured from the margin."""
    return equation(continuum.perceptron(quantity), _wall_and_kink if quantity == "energy" else _wall)


def _solution(
    value: float, error: float, observables: dict[str, float], found: readout.Confirmed
) -> Solution:
    def exact(number: Any) -> Any:
        return list(map(exact, number)) if isinstance(number, list) else to_mpf(number, 30)

    observables, point = (
        {name: exact(part) for name, part in each.items()} for each in (observables, found.point)
    )
    return Solution(exact(value), observables, point, known=found.known, error=exact(error))


def _is_marginal(objective: Objective, top: Point) -> bool:
    """The climb ends when the value is reached. Where that hardly depends on y, the replicon needs a few more steps."""
    with suppress(Unresolved):
        for _ in range(_MOST_POLISHING):
            if readout.is_marginal(top):
                return True
            top = point_at(objective, top.moved(1), top.flow.grid, top.flow)
    return False


# The matrices are small, and threads only get in each other's way.
@threadpool_limits.wrap(limits=1)  # type: ignore[untyped-decorator]
def _limit(
    objective: Objective,
    seed: Profile,
    digits: int,
    read: Callable[[Profile, Profile, int], readout.Confirmed],
    observed: Callable[[float], dict[str, float]] = lambda _: {},
) -> Limit:
    """From the first two optima in a row that agree. The value is a positive one."""

    def allowed(value: float) -> float:
        return refine.allowed_error(abs(value), digits, observed)

    optima = levels.optima(objective, seed, allowed)
    limit = None
    for coarse, fine in pairwise(optima):
        value = abs(fine.value)
        error = max(abs(fine.value - coarse.value), fine.unit * (fine.noise / 4 + fine.loss))
        if error >= allowed(value):
            continue
        profiles, is_extra = (coarse.moved(1), fine.moved(1)), bool(limit)
        found = read(*profiles, min(digits, _DIGITS_OF_POINT))
        solution = replace(_solution(value, error, observed(value), found), profiles=profiles)
        limit = Limit(solution, _is_marginal(objective, fine))
        has_chi = found.point.get("chi") == 0 or found.known.get("chi", 0) >= _DIGITS_OF_POINT
        is_last = is_extra or fine.flow.grid.spacing <= _LAST_FOR_POINT or digits < _DIGITS_OF_POINT
        if is_last or (has_chi and found.has_y):
            break
    if not limit:
        raise NoSolution(f"Parisi's equation did not settle to {digits} digits", advice=FEWER_DIGITS)
    return limit


def _jammed(found: readout.Confirmed) -> readout.Confirmed:
    """At a negative margin, marginal stability and the sum rule for the contacts leave only χ = 0."""
    point, known = ({name: part for name, part in each.items() if name != "chi"} for each in found[:2])
    return readout.Confirmed({"chi": 0.0, **point}, {"chi": 1, **known}, found.has_y)


def ground_state(
    alpha: Fraction,
    margin: Fraction,
    one_step: Mapping[str, float],
    digits: int,
    observed: Callable[[float], dict[str, float]],
) -> Limit:
    """From the order parameters of a 1RSB solution near by."""

    def read(coarse: Profile, fine: Profile, least: int) -> readout.Confirmed:
        found = readout.order_parameters(coarse, fine, least)
        return _jammed(found) if margin < 0 else found

    objective = Objective(
        replace(perceptron("energy"), mean=-float(margin)), -float(alpha), finite_chi=margin >= 0
    )
    foot = float(one_step["chi"])
    seed = levels.from_one_step(foot, foot * float(one_step["Omega"]), float(1 - one_step["q0"]))
    return _limit(objective, seed, digits, read, observed)


def _normalised(profile: Profile) -> Profile:
    """With φ = 1 below the least overlap."""
    total = profile.chi + profile.integral(profile.joints[-1:])[0]
    return profile.having(profile.chi / total, profile.coefficients / total)


def capacity(margin: Fraction, one_step: Mapping[str, float], digits: int) -> Limit:
    """At a negative margin. There χ and y have no scale, and that of φ is set to 1."""

    def read(coarse: Profile, fine: Profile, least: int) -> readout.Confirmed:
        return _jammed(readout.order_parameters(_normalised(coarse), _normalised(fine), least))

    objective = Objective(replace(perceptron("capacity"), mean=-float(margin)), None)
    seed = _normalised(levels.from_one_step(1, float(one_step["Omega"]), float(1 - one_step["q0"])))
    return _limit(objective, seed, digits, read)


def spin_glass(parts: Parts, one_step: Mapping[str, float], digits: int) -> Limit:
    """Its field term starts from |h|, which has no χ."""
    objective = Objective(equation(parts, lambda values, _: [Bend(0 * values, 2)]), -1, fixed_chi=True)
    seed = levels.from_one_step(0, float(one_step["y1"]), float(1 - one_step["q0"]))
    return _limit(objective, seed, digits, lambda *_: readout.Confirmed({"chi": 0}, {"chi": 1}, True))
