"""Whether a state at finite temperature, or with no error, passes its tests of replica stability."""

from __future__ import annotations

from contextlib import suppress
from fractions import Fraction

from derivations.model import Discrete
from numerics.engine.arithmetic import Mpf, to_mpf
from numerics.engine.system import Parameters
from numerics.errors import NoSolution, Status
from numerics.problems import capacity, discrete, hints, replicons, sphere, spherical_clusters, warm_sphere
from numerics.problems.optimality import best_split, best_step, is_far_from_splitting
from numerics.problems.task import Setup, status_of

_MOST_WARMINGS = 6
# At zero energy the replicon tends to 1 as α → 0, and has a limit at the capacity. α is kept this far from each.
_FEWEST, _CLOSEST = Fraction(1, 10**4), Fraction(1, 10**7)
# Stands in for β = ∞ in the 1RSB entropy, whose integrands underflow. Where 1RSB is stable, an error weighs < e⁻³⁰.
_COLD = Fraction(100)


def thermal(setup: Setup, at: Parameters) -> Status:
    """Of the state in `at`: by its replicons, and at RS by what a finite step would gain. A frozen state is RS at β*."""
    if setup.spectrum:
        return "undetermined"
    if "q1" in at:
        return status_of(replicons.locally_stable(setup, at))
    model = setup.model
    if (eigenvalue := float(replicons.thermal(setup, at))) < 0 or model.loss.is_smooth:
        return status_of(eigenvalue >= 0)
    with suppress(NoSolution):
        if isinstance(model.prior, Discrete):
            # With several sizes of weight, or a cost that is not made of steps, the test can take a minute.
            tested = len(model.prior.squares) == 1 and model.loss.is_made_of_steps
            return status_of(
                not (tested and eigenvalue <= hints.NEAR_THE_LINE_BINARY and best_step(setup, at, eigenvalue))
            )
        return status_of(is_far_from_splitting(setup, eigenvalue) or not _splits(setup, at))
    return "undetermined"


def _splits(setup: Setup, at: Parameters) -> bool:
    """Whether a finite step gains on the sphere. Where exp(−β) is lost in machine numbers, a warmer state stands in."""
    for _ in range(_MOST_WARMINGS):
        with suppress(NoSolution):
            return best_split(setup, at, setup.has_known_seeds) is not None
        at = warm_sphere.symmetric(
            setup, "free_energy", setup.given(alpha=at["alpha"], beta=at["beta"] / 4), 8
        ).values
        if replicons.thermal(setup, at) < 0:
            break
    raise NoSolution("the 1RSB free energy could not be evaluated")


def _replicon_of_solutions(setup: Setup, alpha: Fraction | Mpf) -> Mpf | None:
    """That of the RS entropy of the weights of least cost, if it could be found."""
    with suppress(NoSolution):
        solve = discrete.solve if setup.is_discrete else warm_sphere.symmetric
        return replicons.thermal(setup, solve(setup, "entropy", setup.given(alpha=alpha), 15).values)
    return None


def _clustered_solutions(setup: Setup, alpha: Fraction, eigenvalue: Mpf) -> bool | None:
    """Whether 1RSB is stable for the step cost on the sphere, past the RS line."""
    if setup.margin > hints.STABLE_CLUSTERS_BELOW:
        return False
    # On the line itself the replicons vanish, with the signs that they have just past it.
    parameters = setup.given(alpha=alpha * Fraction(101, 100) if eigenvalue > -0.01 else alpha, beta=_COLD)
    found = spherical_clusters.located(setup, parameters)
    return found and replicons.locally_stable(setup, {**parameters, **found[0].named(found[1])})


def of_solutions(setup: Setup, steps: int, alpha: Fraction) -> tuple[bool | None, bool | None]:
    """Up to the capacity: whether RS is stable, and whether the ansatz with this many steps is. None is undetermined."""
    setup, alpha = setup.constraints, max(alpha, _FEWEST)
    if capacity.is_convex(setup) or setup.spectrum or setup.model.tree:
        return (capacity.is_convex(setup) or None,) * 2
    near: Fraction | Mpf = alpha
    if not setup.is_discrete:
        last = sphere.symmetric_capacity(setup).value * (1 - to_mpf(_CLOSEST, 30))
        near = last if to_mpf(alpha, 30) > last else alpha
        if not setup.model.loss.has_room or (near is last and capacity.holds_at_rs(setup)):
            # Equations leave no entropy to test, and neither does the capacity itself.
            return capacity.holds_at_rs(setup), capacity.holds_at_rs(setup) or (None if steps else False)
    if (eigenvalue := _replicon_of_solutions(setup, near)) is None or (eigenvalue >= 0 and near is not alpha):
        return None, None
    stable = bool(eigenvalue >= 0) and _remain_with_a_step(setup, alpha)
    if stable or not steps:
        return stable, stable
    return stable, _clustered_solutions(setup, alpha, eigenvalue) if setup.has_known_seeds else None


def _remain_with_a_step(setup: Setup, alpha: Fraction) -> bool | None:
    """Whether α is at most the 1RSB capacity of the sphere too. None if that could not be found.

    The solutions can split into clusters, and those vanish, while the RS replicon is still positive. With the
    known seeds they do not, and that capacity takes seconds.
    """
    if setup.is_discrete or setup.has_known_seeds or capacity.holds_at_rs(setup):
        return True
    with suppress(NoSolution):
        return bool(to_mpf(alpha, 30) <= capacity.solution(setup, 1).value)
    return None
