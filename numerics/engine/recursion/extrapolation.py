"""The limit of infinitely many steps, from values that approach it as k⁻⁴."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Mapping

import numpy as np

from numerics.engine.refine import Estimate, good_enough

_ORDER = 4  # a broken line misses a smooth curve by k⁻², and a stationary value feels the square of that


def by_series(values: Mapping[int, float]) -> float:
    """Fit the last four values with the powers 4, 5 and 6 of 1/(k + 1)."""
    steps = np.array(sorted(values)[-4:])
    powers = ((steps[-1] + 1) / (steps[:, None] + 1)) ** np.array([0, _ORDER, _ORDER + 1, _ORDER + 2])
    last = values[steps[-1]]
    return last + np.linalg.solve(powers, [values[k] - last for k in steps])[0]


def by_shift(values: Mapping[int, float]) -> float:
    """Fit the last three values with a/(k + c)⁴. NaN if no c fits."""
    from scipy.optimize import brentq  # slow to import

    steps = np.array(sorted(values)[-3:])
    gains = np.diff([values[k] for k in steps])

    def mismatch(shift: float) -> float:
        drops = np.diff((steps + shift) ** -float(_ORDER))
        return drops[0] / drops[1] - gains[0] / gains[1]

    if mismatch(-1.5) * mismatch(30) > 0:
        return math.nan
    before, last = (steps[1:] + brentq(mismatch, -1.5, 30)) ** -float(_ORDER)
    return values[steps[-1]] + gains[1] * last / (before - last)


def limit(values: Mapping[int, float]) -> tuple[float, float]:
    """The series' limit, and how far the other fit and the series without the last value lie from it."""
    if len(values) < 5:
        return math.nan, math.inf
    best = by_series(values)
    rivals = by_shift(values), by_series({k: values[k] for k in sorted(values)[:-1]})
    error = float(np.max(np.abs(np.subtract(rivals, best))))
    return best, math.inf if math.isnan(error) else error


def settled(
    ladder: Iterable[tuple[int, float]], digits: int, observed: Callable[[float], dict[str, float]]
) -> tuple[float, float]:
    """Take steps until the limit and its error give the digits."""

    def estimates() -> Iterator[Estimate]:
        values: dict[int, float] = {}
        for steps, reached in ladder:
            values[steps] = reached
            value, error = limit(values)
            yield Estimate(
                value, error + 1e-14 * max(1, abs(value))
            )  # rounding noise, as the fits amplify it

    return next(good_enough(estimates(), digits, observed, "the extrapolation to infinitely many steps"))[:2]
