"""The capacity of any setup, and on which side of it an α lies."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache

import sympy as sp

from derivations.errors import NotDerivable
from derivations.formulation import formulate
from derivations.losses import STEP, Cost, is_least_at_zero
from derivations.model import RS, Discrete, Model
from derivations.objects.tails import H
from derivations.symbols import kappa, z
from numerics.engine.arithmetic import Mpf, context, to_mpf
from numerics.engine.refine import Solution
from numerics.errors import InputError, InSliver, NoSolution, RefusedPoint
from numerics.io.rounding import decimal
from numerics.problems import discrete, replicons, sphere
from numerics.problems.spectrum import capacity as spectral
from numerics.problems.task import Outcome, Setup, Task, status_of

_ROOMY = 6  # times the smallest weight: the half-width of a window whose capacity can still be computed
_NEAR = 0.3  # the share above the RS capacity within which a search for 1RSB starts from its own


def exists(setup: Setup) -> bool:
    """The sphere can meet equations, but finitely many configurations need room."""
    loss = setup.model.loss
    return loss.has_room if setup.is_discrete else loss.least is not None


def is_infinite(setup: Setup) -> bool:
    """Whether the weights can all be zero, and the fields near zero, of either sign, have the least cost."""
    model = setup.model
    return (
        isinstance(model.prior, Discrete)
        and 0 in model.prior.values
        and is_least_at_zero(model.loss, model.margin)
    )


def is_convex(setup: Setup) -> bool:
    """Whether the weights on the sphere that give every sample the least cost form a convex set."""
    return (
        not (setup.is_discrete or setup.model.tree)
        and setup.model.constraints.loss == STEP
        and setup.constraints.margin >= 0
    )


@lru_cache(maxsize=64)
def holds_at_rs(setup: Setup) -> bool:
    """On the sphere, whether RS is stable at its capacity. With a spectrum, it is taken to be as for independent data."""
    loss = setup.model.constraints.loss
    if setup.model.tree:
        return _tree_holds_at_rs(setup)
    if loss == STEP:
        return is_convex(setup)  # the replicon has the sign of κ
    if not loss.has_room:
        return all(len(places) == 1 for places in loss.places)  # at most d equations can be met
    return bool(replicons.contacts(setup, sphere.symmetric_capacity(setup.independent, 35)) > -1e-30)


def _tree_holds_at_rs(setup: Setup) -> bool:
    """Its replicon must be positive, and a finite step must gain nothing."""
    if replicons.contacts(setup, sphere.symmetric_capacity(setup), 6) < 0:
        return False
    return sphere.surveyed_capacity(setup, 10, 1) is None


@lru_cache(maxsize=64)
def solution(setup: Setup, steps: int, digits: int = 15) -> Solution:
    """At RS or 1RSB on the sphere, where only 1RSB has order parameters. For discrete weights the frozen one, with no steps."""
    if setup != setup.constraints:
        return solution(setup.constraints, steps, digits)
    if steps and holds_at_rs(setup):
        return solution(setup, 0, digits)
    if setup.spectrum:
        return spectral.solve(setup, steps, digits)
    if setup.is_discrete:
        return discrete.solve(setup, "capacity", setup.given(), digits)
    if not steps:
        return sphere.symmetric_capacity(setup, digits)
    # Only a replicon that is finite can be small.
    return sphere.one_step_capacity(
        setup, digits, all(len(places) == 1 for places in setup.model.loss.places)
    )


def _at_least(setup: Setup) -> Mpf | None:
    """For discrete weights whose small fields have the least cost, the capacity of a stricter model that is easier.

    The smallest weights then store most, and the others only add to that. If even they hardly ever miss the
    least cost, the capacity is too large to compute, and a narrower window takes the place of the cost.
    """
    stricter = model = setup.model.constraints
    if not (
        isinstance(model.prior, Discrete)
        and not setup.spectrum
        and is_least_at_zero(model.loss, model.margin)
    ):
        return None
    size = sp.sqrt(model.prior.squares[0])
    if {-size, size} <= {*model.prior.values}:
        stricter = replace(model, prior=Discrete((-size, size)))
    width, places = _ROOMY * size, sp.Tuple(*model.loss.places).subs(kappa, model.margin)
    if all(any(lower <= -width and width <= upper for lower, upper in each) for each in places):
        stricter = replace(stricter, loss=Cost(sp.Piecewise((0, abs(z) < width), (1, True))))
    with suppress(NoSolution):
        return None if stricter == model else solution(replace(setup, model=stricter), 0).value
    return None


def _is_gardners(model: Model, alpha: Fraction) -> bool:
    """Whether α is exactly the RS capacity of the sphere."""
    exact = formulate(model, RS, "capacity").at({}).expr.subs(kappa, model.constraints.margin)
    reflected = exact.replace(H, lambda t: 1 - H(-t) if t.is_negative else H(t))
    return bool(sp.expand(1 / reflected) == 1 / sp.Rational(alpha))


def _compared(setup: Setup, steps: int, alpha: Fraction) -> tuple[Mpf, Solution]:
    """(α/capacity − 1, the capacity), with enough digits that the sign is certain."""
    for digits in (15, 50):
        found = solution(setup, steps, digits)
        excess = to_mpf(alpha, digits + 20) / found.value - 1
        if abs(excess) > 10.0 ** (3 - digits):
            return excess, found
        if not (setup.spectrum or setup.is_discrete or found.point) and _is_gardners(setup.model, alpha):
            return 0 * excess, found
    raise RefusedPoint(f"alpha equals the capacity to {digits - 3} digits; it must lie further from it")


@lru_cache(maxsize=1)
def cover() -> Fraction:
    """The capacity of the sphere at κ = 0, for any spectrum."""
    return Fraction(str(formulate(Model(), RS, "capacity").at({}).expr.subs(kappa, 0).evalf(60)))


def surely_stores(setup: Setup, alpha: Fraction) -> bool:
    """Whether α is known to be at most the capacity of every ansatz: on the sphere, a negative margin only relaxes."""
    if setup.is_discrete:
        return bool(to_mpf(alpha, 30) < 0.99 * (_at_least(setup) or 0))
    is_perceptron = setup.model.constraints.loss == STEP and not setup.model.tree
    return is_perceptron and setup.constraints.margin <= 0 and alpha <= cover()


def capacity_below(setup: Setup, steps: int, alpha: Fraction, sliver: str) -> Solution | None:
    """A capacity that α exceeds, to continue from: 0 if the loss has none. None if α is at most that of this ansatz.

    For 1RSB it is that of RS, which is the cheaper and no lower, unless α is near. An α in the sliver is refused.
    """
    if not exists(setup):
        return Solution(context(40).zero)
    if surely_stores(setup, alpha):
        return None
    if setup.spectrum:
        if spectral.stores(setup.constraints, steps, alpha):
            return None
        if (bound := spectral.lower_bound(setup, alpha, cover())) is not None:
            return Solution(to_mpf(bound, 40))
    excess, found = _compared(setup, 0, alpha)
    near = float(sliver) if setup.has_known_seeds or setup.spectrum else _NEAR
    if steps and excess < near and not holds_at_rs(setup):
        try:
            excess, found = _compared(setup, 1, alpha)
        except NoSolution:
            if setup.has_known_seeds or setup.spectrum:
                raise
            return found  # a maximum may be found without it
    require_clear(found.value, excess, "frozen" if setup.is_discrete else "1rsb" if steps else "rs", sliver)
    return found if excess > 0 else None


def require_clear(
    capacity: Mpf, excess: Mpf, ansatz: str, sliver: str, digits: int = 15, doubt: float = 0
) -> None:
    """Refuse an α just above the capacity, where the maximum is too flat to find, or within `doubt` below it."""
    if -doubt < excess < float(sliver) * (1 - 1e-9):
        raise InSliver(
            f"alpha must be at most the {ansatz} capacity {decimal(capacity, digits)}, "
            f"or exceed it by a share of at least {sliver}"
        )


def require_finite(setup: Setup) -> None:
    if is_infinite(setup):
        raise InputError("weights of zero give every sample the least cost, so the capacity is infinite")
    if setup.model.loss.least is None:
        raise NotDerivable("a capacity needs a least cost, and it has none that is known exactly")


def solve(task: Task) -> Outcome:
    """With at most one step."""
    setup = task.setup
    require_finite(setup)
    if not exists(setup):
        return Outcome("frozen", Solution(0), "stable")
    if setup.is_discrete:
        return _of_discrete(setup, task.digits)
    holds = holds_at_rs(setup)
    steps = int(task.ansatz == "1rsb" or not (task.ansatz or holds))
    found = solution(setup, steps, task.digits)
    if holds or not steps:
        stable = (
            holds if is_convex(setup) or not setup.spectrum or setup.model.constraints.loss == STEP else None
        )
        return Outcome("1rsb" if steps else "rs", found, status_of(stable))
    # A positive innermost replicon would leave the outer one to be tested.
    return Outcome(
        "1rsb",
        found,
        "bound" if not setup.spectrum and replicons.contacts(setup, found) < 0 else "undetermined",
    )


def _of_discrete(setup: Setup, digits: int) -> Outcome:
    try:
        found = solution(setup, 0, digits)
    except NoSolution:
        if (least := _at_least(setup)) is None:
            raise
        raise NoSolution(
            f"the capacity exceeds {decimal(0.99 * least, 3)}, but is too large or the larger weights too rare to compute it",
            advice="ask for the energy, which is the least cost up to there",
        ) from None
    stable = (
        None if setup.spectrum else replicons.locally_stable(setup, {**found.values, "alpha": found.value})
    )
    return Outcome("frozen", found, status_of(stable))
