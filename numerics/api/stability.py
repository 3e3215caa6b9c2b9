"""The tests of replica stability behind a record's `status`, as numbers."""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING, Any

from numerics.api.asymptote import Constant
from numerics.api.records import Capacity, GroundState, ThermalState
from numerics.errors import InputError
from numerics.io import inputs
from numerics.io.definitions import define
from numerics.io.inputs import Real
from numerics.io.rounding import Mpf, Rounded

if TYPE_CHECKING:
    from numerics.engine.refine import Solution
    from numerics.problems.task import Setup, Task

_MOST_PLACES = 20
_SPARE = 3  # digits of the order parameters, beyond the places of what is computed from them


@lru_cache(maxsize=16)
def _solution(task: Task) -> Solution:
    from numerics.problems.solve import solve

    return solve(task).solution


def _solved_again(record: Any, digits: int) -> tuple[Setup, Solution]:
    """The setup of a record, and its solution to these digits."""
    from numerics.api.models import model_of
    from numerics.problems.task import Setup, Task

    if not isinstance(record, GroundState | ThermalState | Capacity) or getattr(record, "tree", None):
        raise InputError(f"record must be a result of a perceptron; got {inputs.shown(record)}")
    if record.spectrum != "iid" or record.ansatz not in ("rs", "1rsb", "frozen"):
        raise InputError("record must have independent data, and the ansatz rs, 1rsb or frozen")
    options = record.weights, record.cost, record.activation or "sign", record.labels or "random"
    setup = Setup(model_of(define(*options, record.kappa)))
    quantity = "free_energy" if isinstance(record, ThermalState) else record.quantity
    given = {name: getattr(record, name) for name in ("alpha", "beta") if hasattr(record, name)}
    solution = _solution(Task(setup, quantity, record.ansatz, digits, **given))  # type: ignore[arg-type]
    if not solution.point and not isinstance(record, Capacity):
        raise InputError("record must lie above the capacity")
    return setup, solution


def replicon(
    record: GroundState | ThermalState | Capacity | Constant, level: int | None = None, *, places: int = 6
) -> Mpf:
    """The replicon of an RS, 1RSB or frozen result on independent data, to so many decimal `places`.

    The result is locally stable if none is negative. A 1RSB state at finite β has the levels 0 and 1. Any other result
    offers its innermost one, which is the default. It is −∞ where the minimiser of the cost's envelope jumps.

    >>> from numerics import capacity
    >>> round(float(replicon(capacity("rs", kappa=1))), 4)
    0.5629
    """
    from numerics.engine.arithmetic import context
    from numerics.problems import constants, replicons

    places = inputs.count("places", places, _MOST_PLACES)
    digits = places + 3 * _SPARE
    if isinstance(record, Constant) and record.weights == "binary" and not level:
        value = constants.frozen(digits, "arb").observables["replicon"]
    else:
        setup, solution = _solved_again(record, digits)
        at = {**solution.values, **({"alpha": solution.value} if isinstance(record, Capacity) else {})}
        warm, innermost = setup.is_discrete or isinstance(record, ThermalState), int(record.ansatz == "1rsb")
        innermost = int("q1" in at) if warm else innermost
        if level not in (None, innermost, 0 if warm else None):
            raise InputError(
                f"level must be {'0 or ' * (warm and innermost)}{innermost}; got {inputs.shown(level)}"
            )
        if warm:
            value = replicons.thermal(setup, at, innermost if level is None else level, places + 1)
        elif isinstance(record, Capacity):
            value = replicons.contacts(setup, solution, places + 1)
        else:
            value = replicons.ground_state(setup, solution, places + 1)
    scaled = context(digits + 20).mpf(value) * 10**places
    return (
        Rounded(f"{int(scaled.context.nint(scaled))}e-{places}") if scaled.context.isfinite(scaled) else value
    )


def step_gain(record: GroundState, conjugate: Real) -> tuple[float, float]:
    """Parisi's condition for a frozen state: the overlap q whose conjugate is given, and what a step there would gain.

    The gain is the rate at which βΦ rises with the new step. The state is optimal if it is positive for no q.
    """
    from numerics.problems import optimality

    if getattr(record, "ansatz", None) != "frozen" or not isinstance(record, GroundState):
        raise InputError("record must be a frozen ground state")
    setup, solution = _solved_again(record, inputs.DEFAULT_DIGITS)
    trial = optimality.trial(setup, solution.values, float(inputs.positive("conjugate", conjugate, "1e6")))
    return float(trial.overlap), float(trial.gain)
