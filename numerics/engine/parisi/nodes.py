"""Where the nodes in h stand at each time, and how a Gaussian weighs them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from numerics.engine.arithmetic import Array
from numerics.engine.parisi.stencils import differences

_REACH = 9.0  # of a unit Gaussian
_SHARPEST = 50.0  # the Péclet number of a shock
_WHILE = 1.0  # in log(1 − q)


class Bend(NamedTuple):
    """Where the slope of f turns, at each time: by `jump`, or else only its curvature changes."""

    centre: Array
    jump: Array | float = 0.0


def _around(centres: Array, widths: Array, mean: float, spacing: float) -> Array:
    """A column for each time. They are evenly spaced in a sum of asinh((h − centre)/width)."""
    # The bulk of a unit Gaussian counts as two wide bends.
    centres, widths = (
        np.r_[part, np.full((2, part.shape[1]), bulk)] for part, bulk in ((centres, mean), (widths, 4))
    )
    end = np.hypot(_REACH, 1.3 * np.linalg.norm(centres - mean, axis=0))

    def count(h: Array) -> Array:
        return np.arcsinh((h[:, None] - centres) / widths).sum(axis=1)

    lower, upper = count(mean + np.array([-end, end]))
    size = 2 * int((upper - lower).max() / spacing / 2) + 1
    wanted = lower + (upper - lower) * np.linspace(0, 1, size)[:, None]
    spread = np.arcsinh(4 * end.max() / widths[:, None]) * np.linspace(-1, 1, 80)[:, None]
    trials = np.sort((centres[:, None] + widths[:, None] * np.sinh(spread)).reshape(-1, len(lower)), axis=0)
    h = np.array([np.interp(*row) for row in zip(wanted.T, count(trials).T, trials.T, strict=True)]).T
    for _ in range(3):
        h -= (count(h) - wanted) / (1 / np.hypot(h[:, None] - centres, widths)).sum(axis=1)
    return h


def placed(
    bends: Sequence[Bend], mean: float, places: Array, y: Array, spacing: float
) -> tuple[Array, Array]:
    """The nodes, and a viscosity at each. `places` are log(1 − q)."""
    spread = np.exp(places / 2)
    centres = np.array([bend.centre + 0 * spread for bend in bends])
    # A kink steepens into a shock, whose width is that of the Gaussian over its Péclet number.
    peclets = np.array([y * spread * bend.jump for bend in bends])
    # The field leaves a very sharp shock behind. A while later a viscosity may blur it, where no grid could follow it.
    before = np.array([np.interp(places + _WHILE, places, row, right=0) for row in peclets])
    excess = (np.minimum(peclets, before) / _SHARPEST) ** 2
    sharpness = np.hypot(1, peclets) / (1 + excess)
    # Every node feels a change of width, and the steps can follow only a very smooth one.
    h = _around(centres, 2 * spread / (sharpness.max(axis=1, keepdims=True) / 1.5).clip(1), mean, spacing)
    near = np.exp(-(((h[:, None] - centres) * sharpness / (12 * spread)) ** 2))
    return h, ((excess - 0.3).clip(0) / 2 * near).sum(axis=1)


def gaussian_weights(h: Array, variance: float, reach: int) -> Array:
    """By the trapezoid rule, or if the Gaussian is too narrow for the nodes, by interpolation to Hermite's."""
    metric = differences(len(h), reach).of(h[:, None])[0, :, 0]
    if variance > (2 * metric[np.abs(h).argmin()]) ** 2:
        weights = np.exp(-h * h / (2 * variance)) * metric
        return weights / weights.sum()
    weights, (units, masses) = 0 * h, np.polynomial.hermite_e.hermegauss(4 * reach)
    for place, mass in zip(units * np.sqrt(max(variance, 0)), masses / masses.sum(), strict=True):
        near = np.arange(-reach, reach + 1) + np.abs(h - place).argmin()
        others = 1 - np.eye(len(near))
        ratios = (place - h[near]) / (h[near, None] - h[near] + np.eye(len(near)))
        weights[near] += mass * (ratios * others + np.eye(len(near))).prod(axis=1)
    return weights
