"""The maximum of a quadratic form in a box."""

from __future__ import annotations

import numpy as np

from numerics.engine.arithmetic import Array


def _within_bounds(curvature: Array, slope: Array, lower: Array, upper: Array) -> Array:
    """By active sets."""
    x, held = 0 * slope, (lower >= 0) | (upper <= 0)
    for _ in range(6 * len(x)):
        free, goal = np.flatnonzero(~held), x.copy()
        goal[free] += np.linalg.solve(curvature[np.ix_(free, free)], (slope - curvature @ x)[free])
        if (outside := (goal < lower) | (goal > upper)).any():
            walls = np.clip(goal, lower, upper)
            shares = np.where(outside, (walls - x) / np.where(outside, goal - x, 1), np.inf)
            x = np.clip(x + shares.min() * (goal - x), lower, upper)
            x[shares.argmin()], held[shares.argmin()] = walls[shares.argmin()], True
            continue
        x, pull = goal, slope - curvature @ goal
        inwards = np.where(held & (lower < upper), np.where(x <= lower, pull, -pull), 0)
        if inwards.max() <= 0:
            break
        held[inwards.argmax()] = False
    return x


def maximum(curvature: Array, slope: Array, lower: Array, upper: Array) -> tuple[Array, float]:
    """The place and height of that of slope·x − x·curvature·x/2, in a box that holds 0. A wrong curvature is turned over."""
    scale = 1 / np.sqrt(np.abs(np.diag(curvature)) + 1e-300)
    sizes, axes = np.linalg.eigh(curvature * np.outer(scale, scale))
    concave = (axes * (np.abs(sizes) + 1e-14)) @ axes.T
    x = _within_bounds(concave, slope * scale, lower / scale, upper / scale)
    return x * scale, slope * scale @ x - x @ concave @ x / 2
