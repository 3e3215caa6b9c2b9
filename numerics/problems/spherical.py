"""Where the saddle points of the spherical perceptron lie: seeds, and paths that lead from them."""

from __future__ import annotations

from fractions import Fraction

from derivations import ground_state_functional
from derivations.replica.saddle_point import capacity_functional
from numerics.engine import refine, search
from numerics.engine.arithmetic import Mpf, context, to_mpf
from numerics.engine.refine import Solution
from numerics.engine.search import Problem
from numerics.engine.system import Parameters, system

# At this multiple of the capacity the 1RSB maximum stands well clear of RS, for every margin.
_ANCHOR = 4


def gardner_capacity(kappa: Fraction, digits: int, engine: str) -> Mpf:
    return refine.evaluate(system(capacity_functional(0)), [], {"kappa": kappa}, digits, engine).value


def one_step_capacity(kappa: Fraction, digits: int, engine: str) -> Solution:
    """For κ < 0. It merges with Gardner's as κ → 0, so it is followed from κ = −1 in log |κ|."""
    problem = Problem(system(capacity_functional(1)), ("positive", "unit"), 0, engine)
    mp = context(digits + 30)

    def path(distance: float) -> Parameters:
        return {"kappa": to_mpf(kappa, mp.dps) * mp.exp(distance) if distance else kappa}

    length = -float(mp.ln(to_mpf(-kappa, mp.dps)))
    located = search.follow(problem, path, length, search.from_seeds(problem, path(length), [(2, 1)]))
    return refine.refine(problem, path(0), located, digits)


def ground_state(ansatz: str, alpha: Fraction, kappa: Fraction, floor: Mpf, digits: int, engine: str) -> Solution:
    """The maximum at an α above `floor`, a capacity. It is followed from the anchor in log(α − floor)."""
    mp = floor.context
    excess = to_mpf(alpha, mp.dps) - floor
    length = float(mp.ln((_ANCHOR - 1) * floor / excess))

    def path(distance: float) -> Parameters:
        return {"alpha": floor + excess * mp.exp(distance) if distance else alpha, "kappa": kappa}

    problem = symmetric = Problem(system(ground_state_functional("rs")), ("positive",), 1, engine)
    start = rs_start = search.from_seeds(symmetric, path(length), [(0,)])
    if ansatz == "1rsb":
        problem = Problem(system(ground_state_functional(ansatz)), ("positive", "positive", "unit"), 3, engine)
        # Breaking the symmetry lowers χ and keeps Ωχ of order one.
        seeds = [(rs_start.coordinates[0] - drop, 1 + drop - rs_start.coordinates[0], 1) for drop in (1.5, 3, 0.5)]
        start = search.from_seeds(problem, path(length), seeds)
    return refine.refine(problem, path(0), search.follow(problem, path, length, start), digits)
