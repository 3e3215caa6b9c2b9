"""The α at which the ground-state energy of the spherical perceptron is 1."""

from __future__ import annotations

from derivations.model import Model
from numerics.engine import refine
from numerics.engine.arithmetic import Mpf, to_fraction
from numerics.errors import Status
from numerics.problems.solve import solve
from numerics.problems.task import Setup, Task

_BRACKET = (6, 8)


def threshold(ansatz: str, digits: int) -> tuple[Mpf, Status]:
    """With the status of the ground state there."""
    statuses = []

    def shortfall(alpha: Mpf, places: int) -> Mpf:
        _, solution, status = solve(Task(Setup(Model()), "energy", ansatz, places, to_fraction(alpha)))
        statuses.append(status)
        return 1 - alpha.context.mpf(solution.value)

    root = refine.sign_change(shortfall, _BRACKET, digits, "the injectivity threshold", spare=0.7, guard=2)
    return root, statuses[-1]
