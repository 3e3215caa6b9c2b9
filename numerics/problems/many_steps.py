"""The ground state and the capacity of the sphere with two or more steps of symmetry breaking, and with infinitely many."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache, partial

from derivations.formulation import Quantity, formulate
from derivations.learning.errors import rademacher_complexity
from derivations.symbols import alpha as alpha_symbol
from derivations.symbols import h
from numerics.engine.arithmetic import FLOAT64, Mpf, to_mpf
from numerics.engine.compile.gateway import straight
from numerics.engine.continuation import Stride, towards, track
from numerics.engine.problem import Located
from numerics.engine.refine import Solution
from numerics.errors import NoSolution, RefusedPoint, Status
from numerics.io.definitions import ONE_STEP_SLIVER
from numerics.problems import capacity, replicons, staircase
from numerics.problems import ground_state as one_step
from numerics.problems.staircase import Functionals, Optimum
from numerics.problems.task import Outcome, Setup, Task

# Closer to κ = 0, the gain from a step at the capacity drowns in the rounding noise of the search.
_LEAST_NEGATIVE = Fraction(-1, 20)
_CLEAR = 1.05  # of the 1RSB capacity: from here up, every ansatz has a solution to start from
_FAINTEST = 5e-16  # the least gain from a step that shows in float64, as measured with the step cost
_DESCENT = Stride(0.4, 0.02, 2, (1,))


def _steps(task: Task) -> int | None:
    return None if task.ansatz == "full" else int(str(task.ansatz).removesuffix("rsb"))


@lru_cache(maxsize=16)
def functionals_of(setup: Setup, quantity: Quantity) -> Functionals:
    return Functionals(
        partial(formulate, setup.model, quantity=quantity),
        1 if quantity == "energy" else -1,
        setup.centrings,
        _FAINTEST * setup.has_known_seeds,
    )


def _is_continuous(setup: Setup, steps: int | None) -> bool:
    """Whether Parisi's equation is solved. Its nodes follow the bends of the step cost; any other model extrapolates its steps."""
    return not steps and setup.has_known_seeds


def _status(setup: Setup, steps: int | None, found: Solution, is_unstable: Callable[[], bool]) -> Status:
    """Finitely many steps are a bound if their innermost replicon is negative. An extrapolation of them has no test."""
    if _is_continuous(setup, steps):
        from numerics.problems import continuum

        return continuum.status(found)
    return "stable" if not steps else "bound" if is_unstable() else "undetermined"


@lru_cache(maxsize=8)
def _capacity(setup: Setup, steps: int | None, digits: int) -> Solution:
    """The k-RSB capacity, seeded from 1RSB. RS must be unstable."""
    if _is_faint(setup):
        raise RefusedPoint(
            f"kappa must be at most {float(_LEAST_NEGATIVE)}, or at least 0, for the capacity with this ansatz; use 1rsb"
        )
    start = capacity.solution(setup, 1, 10).point
    if _is_continuous(setup, steps):
        from numerics.problems import continuum  # SciPy's banded solver is slow to import

        return continuum.capacity(setup.margin, start, digits)
    optima = staircase.ladder(
        functionals_of(setup, "capacity"), setup.given(), (start["Omega"], 1 - start["q0"]), steps
    )
    return staircase.solution(optima, steps, digits, setup.engine)


def _is_faint(setup: Setup) -> bool:
    return setup.has_known_seeds and setup.margin > _LEAST_NEGATIVE


def capacity_of(task: Task) -> Outcome:
    setup = task.setup.constraints
    capacity.require_finite(setup)
    if capacity.holds_at_rs(setup):
        return Outcome("rs", capacity.solution(setup, 0, task.digits), "stable")
    found = _capacity(setup, steps := _steps(task), task.digits)
    return Outcome(
        str(task.ansatz), found, _status(setup, steps, found, lambda: replicons.contacts(setup, found) < 0)
    )


def _first_step(task: Task, alpha: Fraction) -> Outcome:
    return one_step.solve(replace(task, ansatz="1rsb", alpha=alpha, digits=10, sliver=ONE_STEP_SLIVER))


def ladder(task: Task, alpha: Fraction) -> Iterator[Optimum]:
    """The maxima on the way to the task's number of steps, at an α above the 1RSB capacity."""
    point = _first_step(task, alpha).solution.point
    if "Omega" not in point:
        raise NoSolution("there is no 1RSB solution to start from")
    start = point["Omega"] * point["chi"], 1 - point["q0"], point["chi"]
    return staircase.ladder(
        functionals_of(task.setup, "energy"), task.setup.given(alpha=alpha), start, _steps(task)
    )


def _descended(optimum: Optimum, alpha: Fraction, edge: Mpf) -> Optimum:
    """Follow a maximum down in log(α − capacity)."""
    path = towards(optimum.parameters, {"alpha": alpha}, {"alpha": edge})
    at = track(optimum.problem, path, Located(optimum.root.coordinates), stride=_DESCENT)
    return staircase.best(optimum.problem, path.at(0), [at.coordinates])


def _edge(task: Task) -> tuple[Mpf, Fraction] | None:
    """A capacity below α, and the α at which to climb the ladder. None up to the capacity of this ansatz."""
    setup, alpha, steps = task.setup.constraints, task.alpha, _steps(task)
    if capacity.surely_stores(setup, alpha):
        return None
    if not capacity.exists(setup) or capacity.holds_at_rs(setup):
        if found := capacity.capacity_below(setup, 0, alpha, "0"):
            capacity.require_clear(
                found.value,
                found.value and to_mpf(alpha, 40) / found.value - 1,
                str(task.ansatz),
                task.sliver,
            )
        return (found.value, alpha) if found else None
    edge = capacity.solution(
        setup, 0 if alpha > _CLEAR * float(capacity.solution(setup, 0).value) else 1
    ).value
    if alpha >= (clear := Fraction(_CLEAR * float(edge))):
        return edge, alpha
    if _is_continuous(task.setup, steps) and alpha >= (1 + float(task.sliver)) * float(edge):
        return edge, alpha
    # At a faint margin, further steps lower the 1RSB capacity by far less than the doubt.
    if exact := not _is_faint(setup):
        edge = _capacity(setup, steps, 8 if steps else 6).value
    excess = to_mpf(alpha, 40) / edge - 1
    capacity.require_clear(edge, excess, str(task.ansatz), task.sliver, 6, 1e-7 if steps and exact else 1e-5)
    return (edge, clear) if excess > 0 else None


def ground_state(task: Task) -> Outcome:
    """The k-RSB ground state: the least cost up to the capacity, RS where that is stable, and else steps added to 1RSB."""
    setup, alpha, steps, loss = task.setup, task.alpha, _steps(task), task.setup.model.loss
    # Where RS is stable and has no rival, no step gains.
    if not loss.jumps(loss.ranges[0]) and capacity.capacity_below(setup, 0, alpha, "0"):
        symmetric = one_step.solve(replace(task, ansatz="rs", sliver=Task.sliver))
        if symmetric.status == "stable":
            return symmetric
    if (found := _edge(task)) is None:
        # The entropy of the solutions is tested with one step at most.
        stable = not steps or one_step.below_capacity(task).status == "stable"
        return Outcome(
            "rs", one_step.least_cost(setup, alpha, task.digits), "stable" if stable else "undetermined"
        )
    edge, origin = found
    complexity = straight([rademacher_complexity(h)], [h, alpha_symbol])

    def observed(energy: float) -> dict[str, float]:
        shown = loss.counts_errors and not setup.margin
        return {"rademacher": complexity(FLOAT64, energy, float(alpha))[0]} if shown else {}

    if _is_continuous(setup, steps):
        from numerics.problems import continuum

        # Just above its capacity, full RSB resembles 1RSB just above its own.
        stretch = capacity.solution(setup, 1).value / edge if origin > alpha else 1
        seed = _first_step(task, alpha * Fraction(float(stretch))).solution.point
        solution = continuum.ground_state(alpha, setup.margin, seed, task.digits, observed)
    else:
        optima = ladder(task, origin)
        if origin > alpha:
            optima = (_descended(top, alpha, edge) for top in (list(optima)[-1:] if steps else optima))
        solution = staircase.solution(optima, steps, task.digits, setup.engine, observed)
    status = _status(setup, steps, solution, lambda: replicons.jumps(setup, solution.point["chi"]))
    return Outcome(str(task.ansatz), solution, status)
