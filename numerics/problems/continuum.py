"""Full RSB from Parisi's equation: the sphere with the step cost, and the Sherrington–Kirkpatrick model."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache
from itertools import islice, pairwise, starmap
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from derivations.replica import continuum
from derivations.replica.continuum import Parts, curvature, height, phi, slope, thickness
from derivations.symbols import chi
from numerics.engine import refine
from numerics.engine.arithmetic import FLOAT64, Array, to_mpf
from numerics.engine.compile.gateway import straight
from numerics.engine.parisi import levels, readout
from numerics.engine.parisi.flow import Equation
from numerics.engine.parisi.nodes import Bend
from numerics.engine.parisi.optimum import Objective, Point
from numerics.engine.parisi.profile import Profile
from numerics.engine.recursion.cascade import innermost
from numerics.engine.refine import Solution
from numerics.errors import Status
from numerics.problems.task import status_of

_DIGITS_OF_POINT = 4
_LAST_FOR_POINT = 4  # the finest level that is taken for the order parameters alone


def equation(parts: Parts, bends: Callable[..., Sequence[Bend]]) -> Equation:
    orders = [(), (slope,), (curvature,), (height,), (slope, slope), (slope, height)]
    rate = straight([continuum.rate().expr], [slope, curvature, height], orders)
    integrand = straight([parts.volume.expr], [phi], [(), (phi,), (phi, phi)])
    growth = straight([continuum.growth().expr], [curvature])
    stiffness = straight([continuum.stiffness().expr], [curvature])
    end = innermost(parts.last, [chi, height], [thickness])
    return Equation(
        lambda *values: rate(FLOAT64, *values),
        lambda values: growth(FLOAT64, values)[0],
        lambda values: stiffness(FLOAT64, values)[0],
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


def _solution(estimate: refine.Estimate, observables: dict[str, float], found: readout.Confirmed) -> Solution:
    def exact(number: Any) -> Any:
        return list(map(exact, number)) if isinstance(number, list) else to_mpf(number, 30)

    observables, point = (
        {name: exact(part) for name, part in each.items()} for each in (observables, found.point)
    )
    return Solution(
        exact(estimate.value),
        observables,
        point,
        known=found.known,
        error=exact(estimate.error),
        optima=estimate.source,
    )


def status(solution: Solution) -> Status:
    """By marginal stability."""
    with threadpool_limits(1):
        return status_of(readout.ends_marginal(solution.optima[-1]) or None)


def _estimate(coarse: Point, fine: Point) -> refine.Estimate:
    error = max(abs(fine.value - coarse.value), fine.unit * (fine.noise / 4 + fine.loss))
    return refine.Estimate(abs(fine.value), error, (coarse, fine))


# The matrices are small, and threads only get in each other's way.
@threadpool_limits.wrap(limits=1)  # type: ignore[untyped-decorator]
def _limit(
    objective: Objective,
    seed: Profile,
    digits: int,
    read: Callable[[Profile, Profile, int], readout.Confirmed],
    observed: Callable[[float], dict[str, float]] = lambda _: {},
) -> Solution:
    """From the first two optima in a row that agree. The value is a positive one."""

    def allowed(value: float) -> float:
        return refine.allowed_error(abs(value), digits, observed)

    estimates = starmap(_estimate, pairwise(levels.optima(objective, seed, allowed)))
    # If that pair leaves the order parameters short of their digits, the next one is taken too.
    for estimate in islice(refine.good_enough(estimates, digits, observed, "Parisi's equation"), 2):
        coarse, fine = estimate.source
        found = read(coarse.moved(1), fine.moved(1), min(digits, _DIGITS_OF_POINT))
        has_chi = found.point.get("chi") == 0 or found.known.get("chi", 0) >= _DIGITS_OF_POINT
        is_last = fine.flow.grid.spacing <= levels.LEVELS[_LAST_FOR_POINT].grid.spacing
        if is_last or digits < _DIGITS_OF_POINT or (has_chi and found.has_y):
            break
    return _solution(estimate, observed(estimate.value), found)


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
) -> Solution:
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


def capacity(margin: Fraction, one_step: Mapping[str, float], digits: int) -> Solution:
    """At a negative margin. There χ and y have no scale, and that of φ is set to 1."""

    def read(coarse: Profile, fine: Profile, least: int) -> readout.Confirmed:
        return _jammed(readout.order_parameters(_normalised(coarse), _normalised(fine), least))

    objective = Objective(replace(perceptron("capacity"), mean=-float(margin)), None)
    seed = _normalised(levels.from_one_step(1, float(one_step["Omega"]), float(1 - one_step["q0"])))
    return _limit(objective, seed, digits, read)


def spin_glass(parts: Parts, one_step: Mapping[str, float], digits: int) -> Solution:
    """Its field term starts from |h|, which has no χ."""
    objective = Objective(equation(parts, lambda values, _: [Bend(0 * values, 2)]), -1, fixed_chi=True)
    seed = levels.from_one_step(0, float(one_step["y1"]), float(1 - one_step["q0"]))
    return _limit(objective, seed, digits, lambda *_: readout.Confirmed({"chi": 0}, {"chi": 1}, True))
