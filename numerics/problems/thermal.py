"""Finite temperature: which solution an ansatz has, and the de Almeida–Thouless line on which RS turns unstable."""

from __future__ import annotations

from fractions import Fraction

from numerics.engine import refine
from numerics.engine.arithmetic import Mpf, context, exclusive, to_mpf
from numerics.engine.refine import Solution
from numerics.engine.system import Parameters
from numerics.errors import NoSolution, advising
from numerics.problems import (
    discrete,
    discrete_clusters,
    ground_state,
    replicons,
    spherical_clusters,
    status,
    warm_sphere,
)
from numerics.problems.spectrum import states as spectral
from numerics.problems.task import Outcome, Setup, Task


def symmetric(setup: Setup, parameters: Parameters, digits: int) -> Solution:
    if setup.spectrum:
        return spectral.thermal(setup, parameters, digits)
    return (discrete.solve if setup.is_discrete else warm_sphere.symmetric)(
        setup, "free_energy", parameters, digits
    )


def _frozen(setup: Setup, ground: Solution, beta: Fraction, digits: int) -> Solution:
    """Below the temperature of zero entropy, discrete weights stay in their ground states: q₁ is the norm, and x = β*/β."""
    point, block = dict(ground.point), ground.point["beta"] / to_mpf(beta, digits + 10)
    norm = point.get("Q", to_mpf(Fraction(str(setup.model.prior.squares[0])), digits + 10))  # type: ignore[union-attr]
    shown = {name: point[name] for name in ("Q", "q0") if name in point} | {
        "q0_hat": point["q0_hat"] / block**2
    }
    return Solution(ground.value, {"energy": ground.value, "entropy": 0}, shown | {"q1": norm, "x": block})


def _outcome(setup: Setup, ansatz: str, found: Solution, tested: Solution) -> Outcome:
    """Discrete weights are counted, so their entropy cannot be negative."""
    possible = not setup.is_discrete or found.observables["entropy"] >= 0
    return Outcome(ansatz, found, status.thermal(setup, tested.values) if possible else "bound")


def solve(task: Task) -> Outcome:
    setup, digits = task.setup, task.digits
    parameters, broken, ground = setup.given(alpha=task.alpha, beta=task.beta), None, None
    if task.ansatz == "1rsb" and setup.is_discrete:
        ground = (
            None
            if setup.model.loss.is_linear
            else ground_state.frozen(setup, task.alpha, max(digits, 15), task.sliver)
        )
        ground = ground if ground and ground.point["beta"] < to_mpf(task.beta, digits + 10) else None
        broken = discrete_clusters.one_step(setup, parameters, ground, digits)
    elif task.ansatz == "1rsb":
        broken = spherical_clusters.one_step(setup, parameters, digits)
    if broken:
        return _outcome(setup, "1rsb", broken, broken)
    if ground:
        return _outcome(setup, "frozen", _frozen(setup, ground, task.beta, digits), ground)
    found = symmetric(
        setup, parameters, max(digits, 10 if setup.is_discrete else 15)
    )  # a replicon can vanish exactly
    return _outcome(setup, "rs", found, found)


@exclusive
@advising("use a beta nearer to 1")
def instability_line(setup: Setup, beta: Fraction, digits: int) -> Mpf:
    """The smallest α, on a doubling scale, at which the replicon changes sign."""
    mp = context(digits + 12)

    def at(alpha: Mpf, places: int) -> Mpf:
        state = symmetric(setup, setup.given(alpha=alpha, beta=beta), places + 5).values
        return mp.mpf(replicons.thermal(setup, state, places=places))

    high = mp.mpf(1) / 32
    while at(high, 3) > 0:
        if (high := 2 * high) > 1e12:
            raise NoSolution(
                "RS is stable at this temperature for every alpha up to 1e12", advice="use a larger beta"
            )
    return refine.sign_change(at, (high / 2, high), digits, "the de Almeida–Thouless point")
