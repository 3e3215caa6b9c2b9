"""∫ Dt tⁿ exp(a t² + b t) over an interval, for a of either sign: by the Gaussian mass, or by Dawson's integral."""

from __future__ import annotations

from typing import Any

import numpy as np


def truncated_moment(ops: Any, power: int, square: Any, linear: Any, lower: Any, upper: Any) -> Any:
    """`square` is one number. Where it is close to ½ the terms cancel, and the caller has to notice."""
    stiffness, tiny = 1 - 2 * square, 10.0 ** (3 - ops.digits)
    low, high = (ops.exp(t * (linear - stiffness * t / 2)) / ops.sqrt(2 * ops.pi) for t in (lower, upper))
    # tᵏ times the integrand's exponential, between the ends.
    ends = []
    for _ in range(power + 2):
        ends.append(high - low)
        low, high = low * lower, high * upper

    if abs(float(stiffness)) < tiny:
        if np.all(np.abs(np.asarray(linear, dtype=float)) < tiny):
            return ends[power + 1] / (power + 1)
        moment = ends[0] / linear
        for k in range(1, power + 1):
            moment = (ends[k] - k * moment) / linear
        return moment

    root = ops.sqrt(abs(stiffness))
    first, last = ((stiffness * t - linear) / root for t in (lower, upper))
    if float(stiffness) > 0:
        moment = ops.exp(linear * linear / (2 * stiffness)) * ops.mass(first, last) / root
    else:
        start, stop = (
            ops.exp(t * (linear - stiffness * t / 2)) * ops.dawson(x / ops.sqrt(ops.rational(2, 1)))
            for t, x in ((lower, first), (upper, last))
        )
        moment = (start - stop) / (root * ops.sqrt(ops.pi))
    before = 0
    for k in range(power):
        before, moment = moment, (linear * moment + k * before - ends[k]) / stiffness
    return moment
