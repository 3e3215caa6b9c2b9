"""What is known for the paper's two perceptrons: seeds, routes from them, and what scans have shown.

Any other model starts with a survey. A hint saves time and reaches further in α, but never decides a digit.
"""

from __future__ import annotations

import math
from fractions import Fraction
from typing import NamedTuple

from numerics.engine.arithmetic import Array
from numerics.engine.system import Parameters

FAR = 10**12  # beyond this α the spherical maximum is predicted from its scaling laws, and not followed
# RS at finite β was seen to lose to a finite step only where its replicon is below half of these.
NEAR_THE_LINE_BINARY, NEAR_THE_LINE_SPHERE = 0.15, 0.3
# With no error, 1RSB on the sphere was found stable only at κ < −1.3.
STABLE_CLUSTERS_BELOW = -1


class Route(NamedTuple):
    """From a seed at the parameters `origin`, through `stops` that each name those that change."""

    seed: tuple[float, ...]
    origin: Parameters
    stops: tuple[Parameters, ...] = ()


# The 1RSB capacity of the sphere merges with Gardner's as κ → 0, so it is followed from here in log |κ|.
SPHERICAL_CAPACITY = Route((1.4, 0.7), {"kappa": Fraction(-1)})


def one_step_seeds(total: float) -> list[tuple[float, ...]]:
    """On the sphere at four times the capacity, given the coordinate of RS."""
    return [(total, ratio, 1.3) for ratio in (2, 4, 0)]


def rival_seeds(total: float, excess: float, kappa: float) -> list[tuple[float, ...]]:
    """Just above capacity, at a small negative margin, the spherical 1RSB functional can have two maxima.

    One continues the solution at κ = 0, and one the solution at the 1RSB capacity. They cross near
    |κ|³ = excess/60, on a line that ends at κ ≈ −0.05; the window below surrounds it widely.
    """
    if not (-0.15 < kappa < 0 and excess < min(0.02, 1000 * abs(kappa) ** 3)):
        return []
    return [(total, -3, -0.8 * math.log(excess) - 1), (total, 0.7, -2 * math.log(-kappa) - 0.5)]


def rescaled(coordinates: Array, alpha: Fraction) -> list[float]:
    """Carry a spherical maximum at `FAR` to a larger α, by the laws that `derivations.models.growth` finds.

    At RS χ falls as α^(−2/3). At 1RSB, with L = log Ω(1 − q₀), 1 − q₀ goes as 1/L, Ωχ as L^(3/4)/√α, and χ as L^(−3/2)/α.
    """
    growth = math.log(alpha / FAR)
    if len(coordinates) == 1:
        return [coordinates[0] - 2 * growth / 3]
    total, ratio, odds = coordinates
    slow = math.log(1 + growth / (2 * ratio))
    return [total - growth / 2 - slow / 4, ratio + growth / 2 + 5 * slow / 4, odds + slow]


def binary_route(quantity: str, target: Parameters) -> Route:
    """To the RS or frozen solution. That of the ground state ends well above the capacity, at the target's margin."""
    zero, one, margin = Fraction(0), Fraction(1), {"kappa": target["kappa"]}
    if quantity == "capacity":
        return Route((0.3, 0.9), {"kappa": zero}, (margin,))
    if quantity == "free_energy":
        warm = Fraction(min(float(target["beta"]), 1 / math.sqrt(1 + float(target["alpha"]))))
        stops = {**margin, "alpha": target["alpha"], "beta": warm}, {"beta": target["beta"]}
        return Route((-2, -2), {"alpha": one, "beta": one, "kappa": zero}, stops)
    # At this α, 2^d times the chance that all samples are right drops to one.
    annealed = Fraction(-math.log(2) / math.log(math.erfc(float(target["kappa"]) / math.sqrt(2)) / 2))
    if quantity == "entropy":
        stops = {**margin, "alpha": annealed / 4}, {"alpha": target["alpha"]}
        return Route((-1.6, -1.4), {"alpha": one / 4, "kappa": zero}, stops)
    return Route((0.1, 0.7, 1.15), {"alpha": 2 * one, "kappa": zero}, ({**margin, "alpha": 2 * annealed},))


# For orthogonal data at α = 4 and κ = 0, by quantity, discrete weights and steps. The 1RSB capacity is at κ = −1.
ORTHOGONAL_SEEDS = {
    ("energy", False, 0): (0.5, 0.3, 0.3, 0.6, 0.6),
    ("energy", False, 1): (0.4, 1.8, 1.2, 0.1, 0.3, 0.3, 0.6, 0.3),
    ("energy", True, 0): (0.6, 0.8, -0.6, -0.6, 0.8, 0.9, 0.1, 0.2, -0.5),
    ("capacity", False, 0): (0, 0.7, 0.7, 0.7, 0.8, 1.4),
    ("capacity", False, 1): (2.17, 4.3, 1.7, 1, -0.1, 0.4, 0.3, 1.2, 0.2),
    ("capacity", True, 0): (-0.06, 0, 1.8, -0.35, -0.4, 1.2, 2, 0.9, 0.6, 1.3),
}
# With a spectrum, 1RSB was seen to have two solutions only where log ΩΔ is below the first of these, or where κ
# over the width of the fields is below the second.
WEAK_BREAKING, DEEP_MARGIN = 0.3, -2.2
