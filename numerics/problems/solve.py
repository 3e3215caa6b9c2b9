"""The one way in: from a task to the family that solves it."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from decimal import ROUND_FLOOR

from numerics.engine.arithmetic import exclusive, to_fraction
from numerics.errors import FEWER_DIGITS, InSliver, NoSolution, RefusedPoint, advising
from numerics.io.definitions import ONE_STEP_SLIVER
from numerics.io.rounding import bound
from numerics.problems import capacity, ground_state, thermal
from numerics.problems.task import Outcome, Task


def _has_many_steps(task: Task) -> bool:
    return not task.setup.is_discrete and task.ansatz not in (None, "rs", "1rsb")


def _what_to_try(task: Task) -> str:
    """If the search fails."""
    setup, symmetric = task.setup, "ansatz rs, which gives a bound"
    if _has_many_steps(task):
        return "use an ansatz with fewer steps, such as 1rsb"
    if task.ansatz == "2rsb":
        return "use ansatz frozen, which gives a lower bound"
    if task.quantity == "free_energy":
        return f"use {symmetric}" if task.ansatz == "1rsb" else "try a smaller beta or alpha"
    unknown = setup.is_discrete and not setup.has_known_seeds
    options = [symmetric] * (task.ansatz != "rs" and not setup.is_discrete)
    if task.quantity == "energy":
        options += (
            ["a smaller alpha", "a finite beta"] if unknown else ["an alpha further above the capacity"]
        )
    options += ["weights of fewer sizes"] * (unknown and task.quantity == "capacity")
    options += ["a kappa nearer to 0"] * bool(setup.has_known_seeds and setup.margin)
    options += ["spectrum iid"] * bool(setup.spectrum and not setup.has_known_seeds)
    return f"try {', or '.join(options)}" if options else FEWER_DIGITS


def _dispatched(task: Task) -> Outcome:
    if task.quantity == "free_energy":
        return thermal.solve(task)
    if _has_many_steps(task):
        from numerics.problems import many_steps  # SciPy is slow to import

        return (many_steps.ground_state if task.quantity == "energy" else many_steps.capacity_of)(task)
    return (ground_state if task.quantity == "energy" else capacity).solve(task)


def _lower_bound(task: Task) -> str:
    """Words for the best one that fewer steps give on the sphere, in the sliver above a capacity."""
    for ansatz, sliver in (("1rsb", ONE_STEP_SLIVER), ("rs", Task.sliver))[not _has_many_steps(task) :]:
        with suppress(RefusedPoint, NoSolution):
            energy = _dispatched(replace(task, ansatz=ansatz, digits=10, sliver=sliver)).solution.value
            return f"; here the energy is at least {bound(to_fraction(energy), 6, ROUND_FLOOR)}, which ansatz {ansatz} gives"
    return ""


@exclusive
def solve(task: Task) -> Outcome:
    """Raises `NoSolution` if the digits cannot be reached, and `NotDerivable` if the model has no such quantity."""
    with advising(_what_to_try(task)):
        try:
            return _dispatched(task)
        except InSliver as error:
            is_bounded = task.quantity == "energy" and task.ansatz != "rs" and task.setup.has_known_seeds
            if is_bounded and not (task.setup.is_discrete or task.setup.spectrum):
                raise InSliver(f"{error}{_lower_bound(task)}") from None
            raise
