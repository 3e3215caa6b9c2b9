"""The ground-state energy and the Rademacher complexity."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction

from derivations.replica.saddle_point import capacity_functional
from derivations.symbols import kappa as margin
from numerics import inputs
from numerics.engine.arithmetic import EXCLUSIVE, Mpf, to_mpf
from numerics.engine.refine import Solution
from numerics.errors import InputError, NoSolution
from numerics.problems import spherical
from numerics.records import decimal

# How close above its capacity each ansatz is solved, as a share of the capacity.
CLOSEST = {"rs": "1e-12", "1rsb": "1e-4"}


def _excess(alpha: Fraction, capacity: Callable[[int], Mpf], most_digits: int) -> tuple[Mpf, Mpf]:
    """(α/capacity − 1, capacity), with enough digits that the sign is certain."""
    digits = inputs.DEFAULT_DIGITS
    while True:
        value = capacity(digits)
        excess = to_mpf(alpha, value.context.dps) / value - 1
        if abs(excess) > value.context.mpf(10) ** (3 - digits):
            return excess, value
        if digits >= most_digits:
            raise InputError(
                f"alpha equals the capacity to {most_digits - 3} digits; it must lie further from it"
            )
        digits = min(3 * digits, most_digits)


def _floor(ansatz: str, alpha: Fraction, kappa: Fraction, engine: str) -> Mpf | None:
    """A capacity below α to continue from, or None if α is at most the ansatz's own capacity."""
    # A negative margin only relaxes the constraints, so the capacity at κ = 0 bounds its own from below.
    if kappa <= 0 and alpha <= capacity_functional(0).expr.subs(margin, 0):
        return None
    closest = float(CLOSEST[ansatz])
    excess, capacity = _excess(
        alpha, lambda n: spherical.gardner_capacity(kappa, n + 15, engine), 2 * inputs.LONGEST
    )
    if ansatz == "1rsb" and kappa < 0 and excess < closest:
        excess, capacity = _excess(alpha, lambda n: spherical.one_step_capacity(kappa, n, engine).value, 45)
    if 0 < excess < closest * (1 - 1e-9):
        raise InputError(
            f"alpha must be at most the {ansatz} capacity {decimal(capacity, 15)}, "
            f"or exceed it by a share of at least {CLOSEST[ansatz]}"
        )
    return capacity if excess > 0 else None


def solve(ansatz: str, alpha: Fraction, kappa: Fraction, digits: int, engine: str) -> Solution | None:
    """None below capacity."""
    with EXCLUSIVE:
        floor = _floor(ansatz, alpha, kappa, engine)
        if floor is None:
            return None
        # 1RSB can lie a mere 1e-9 above RS, and has to be told from it however few digits are wanted.
        solution = spherical.ground_state(ansatz, alpha, kappa, floor, max(digits, 15), engine)
        if ansatz == "1rsb":
            _require_above_rs(solution, alpha, kappa, engine)
        return solution


def _require_above_rs(solution: Solution, alpha: Fraction, kappa: Fraction, engine: str) -> None:
    capacity = spherical.gardner_capacity(kappa, 30, engine)
    if to_mpf(alpha, 30) < capacity * (1 + 1e-12):
        symmetric = 0
    else:
        symmetric = spherical.ground_state("rs", alpha, kappa, capacity, 15, engine).value
    if solution.value - symmetric <= 1e-14 * symmetric:
        raise NoSolution("the 1RSB search ended on a point that is RS in disguise")
