"""Solve z + χv′(z) = h for a convex v, in any arithmetic: Newton's method, kept inside a bracket."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from numerics.engine.arithmetic import Arithmetic, Number, Unresolved

_MOST_DOUBLINGS, _MOST_STEPS = 40, 200


def _choose(condition: Any, first: Number, second: Number) -> Number:
    if isinstance(condition, np.ndarray):
        return np.where(condition, first, second)
    return first if condition else second


def _all(condition: Any) -> bool:
    return bool(condition.all() if isinstance(condition, np.ndarray) else condition)


def proximal(
    slopes: Callable[..., list[Number]], ops: Arithmetic, field: Number, susceptibility: Number
) -> Number:
    """`slopes(ops, z)` gives v′ and v″. `field` is a number, or in machine precision an array."""
    field, susceptibility = ops.sharp(field), ops.sharp(susceptibility)

    def excess(z: Number) -> tuple[Number, Number]:
        slope, curvature = slopes(ops, z)
        return ops.sharp(z + susceptibility * slope - field), ops.sharp(1 + susceptibility * curvature)

    # The solution lies downhill of the field.
    near, downhill = field, _choose(excess(field)[0] > 0, -1, 1)
    far = field + downhill
    for _ in range(_MOST_DOUBLINGS):
        if _all(passed := excess(far)[0] * downhill >= 0):
            break
        near, far = _choose(passed, near, far), _choose(passed, far, 2 * far - field)
    else:
        raise Unresolved("the proximal point is out of reach")

    z, last, close = (near + far) / 2, abs(far - near), ops.rational(1, 10 ** (ops.digits // 2))
    for _ in range(_MOST_STEPS):
        value, rate = excess(z)
        step = ops.sharp(value / rate)
        if _all(settled := abs(step) < close * (1 + abs(z))):
            # Each step doubles the digits, less those that the curvature takes.
            value, rate = excess(z := ops.sharp(z - step))
            return ops.sharp(z - value / rate)
        short = value * downhill < 0
        near, far = _choose(short, z, near), _choose(short, far, z)
        # Far up an exponential, Newton's steps do not shrink.
        trusted = settled | (((z - step - near) * (far - z + step) >= 0) & (2 * abs(step) <= last))
        moved = ops.sharp(_choose(trusted, z - step, (near + far) / 2))
        z, last = moved, _choose(trusted, abs(step), abs(far - near))
    raise Unresolved("the proximal point did not settle")
