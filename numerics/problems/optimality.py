"""Parisi's condition for an RS state at finite temperature: what one more step would gain, at each overlap."""

from __future__ import annotations

import math
from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from derivations.replica import optimality
from numerics.engine.arithmetic import DOUBLE, FLOAT64, LONG_DOUBLE, Mpf, Precision, Unresolved, to_mpf
from numerics.engine.problem import GUARDS
from numerics.engine.system import Parameters, system
from numerics.errors import NoSolution
from numerics.problems import hints
from numerics.problems.replicons import CLOSEST_TO_LINE
from numerics.problems.task import Setup

_DOUBLES = (Precision(FLOAT64, 13), Precision(FLOAT64, 10))  # at large α, rounding leaves only the second
_COARSE = (DOUBLE, Precision(FLOAT64, 7), Precision(LONG_DOUBLE, 8), Precision(LONG_DOUBLE, 6))
_NOISE = 1e-9  # in a gain


class Trial(NamedTuple):
    overlap: Mpf
    conjugate: float
    gain: Mpf


def trial(setup: Setup, at: Parameters, conjugate: float, digits: int | None = None) -> Trial:
    """For discrete weights, a step to the overlap with this conjugate, from the parameters and RS solution in `at`.

    The gain is the rate at which βΦ rises as x leaves 1, for an overlap above the RS one, or leaves 0 for one
    below. The RS state is optimal if no gain is positive. Without `digits` the work is done in float64 if it can be.
    """
    above = bool(conjugate > at["q0_hat"])
    new, old = ("q1", "q0") if above else ("q0", "q1")
    given = {**at, old: at["q0"], f"{old}_hat": at["q0_hat"], f"{new}_hat": conjugate}
    stationary, slope = map(system, optimality.trial_step(setup.model.prior, setup.model.loss, above))
    for precision in (*(() if digits else _DOUBLES), Precision.of(setup.engine, digits or 8, 5)):
        with suppress(Unresolved):
            overlap = stationary.evaluate([], given, precision).value
            rate = slope.evaluate([], {**given, new: overlap}, precision).value * float(at["beta"])
            return Trial(overlap, conjugate, -rate if above else rate)
    raise NoSolution("the 1RSB free energy could not be evaluated")


def _top(gain: Callable[[float], float], low: float, high: float, tolerance: float) -> tuple[float, float]:
    from scipy.optimize import minimize_scalar  # slow to import, and most states do without it

    peak = minimize_scalar(lambda at: -gain(at), bounds=(low, high), options={"xatol": tolerance})
    return peak.x, -peak.fun


def best_step(setup: Setup, state: Parameters, eigenvalue: float) -> Trial | None:
    """For discrete weights, the step that gains most, if any does: a small one if the replicon is negative, or a finite one."""
    conjugate, norm = float(state["q0_hat"]), float(state.get("Q", setup.model.prior.squares[0]))  # type: ignore[union-attr]

    def at(gap: float) -> Trial:
        return trial(setup, state, conjugate + math.exp(gap) / norm)

    # Beyond the last of these the step is the frozen one, which the entropy decides; but unstable RS must gain somewhere.
    gaps = list(np.arange(math.log(min(max(abs(eigenvalue) / 30, 1e-4), 0.1)), 2, 0.7))
    gains = [at(gap).gain for gap in gaps]
    while eigenvalue < 0 < gains[-1] - gains[-2] and gaps[-1] < 4:
        gaps.append(gaps[-1] + 0.7)
        gains.append(at(gaps[-1]).gain)
    peaks = (k for k in range(1, len(gaps) - 1) if gains[k - 1] < gains[k] > gains[k + 1])
    tops = (_top(lambda gap: float(at(gap).gain), gaps[k - 1], gaps[k + 1], 0.01)[0] for k in peaks)
    best = max(map(at, tops), key=lambda top: top.gain, default=None)
    return best if best and best.gain > (0 if eigenvalue < -CLOSEST_TO_LINE else _NOISE) else None


def split_gain(setup: Setup, at: Parameters, precise: bool, ratio: float) -> float:
    """On the sphere, how fast the free energy of the RS state in `at` rises as x falls below 1, over (q₁ − q₀)².

    `ratio` is log (q₁ − q₀)/(1 − q₁). Unless it is to be `precise`, only machine numbers are tried.
    """
    slope, outer = system(optimality.in_block_size(setup.model.prior, setup.model.loss)), to_mpf(at["q0"], 40)
    inner = 1 - (1 - outer) / (1 + math.exp(ratio))
    for precision in (
        (DOUBLE, *(Precision.of(setup.engine, 8, guard) for guard in GUARDS[1:])) if precise else _COARSE
    ):
        with suppress(Unresolved):
            found = slope.evaluate([Fraction(1)], {**at, "q1": inner}, precision)
            return float(-found.gradient[0] / (inner - outer) ** 2)
    raise NoSolution("the 1RSB free energy could not be evaluated")


def is_far_from_splitting(setup: Setup, eigenvalue: float) -> bool:
    """By the RS replicon alone. With another cost that is not convex, the sphere can split however large that is."""
    return eigenvalue > hints.NEAR_THE_LINE_SPHERE and (setup.has_known_seeds or setup.model.loss.is_convex)


def best_split(setup: Setup, at: Parameters, precise: bool) -> float | None:
    """The `ratio` of the finite step that gains most, if any does."""
    ratios = np.arange(-3.0, 8.0)
    gains = [split_gain(setup, at, precise, ratio) for ratio in ratios]
    best = int(np.argmax(gains))
    ratio, most = ratios[best], gains[best]
    if 0 < best < len(ratios) - 1 and most < 0:
        ratio, most = _top(lambda ratio: split_gain(setup, at, precise, ratio), ratio - 1, ratio + 1, 1e-5)
    return float(ratio) if best and most > 0 else None
