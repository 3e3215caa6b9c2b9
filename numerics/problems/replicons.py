"""The replicons of a solution. It is locally stable if none is negative."""

from __future__ import annotations

from contextlib import suppress
from fractions import Fraction

from derivations.functional import AnyFunctional
from derivations.model import Ansatz
from derivations.models import fixed_spectrum
from derivations.replica import capacity, ground_stability, stability
from numerics.engine import refine
from numerics.engine.arithmetic import DOUBLE, FLOAT64, Mpf, Precision, Unresolved, context
from numerics.engine.refine import Solution
from numerics.engine.system import Parameters, system
from numerics.errors import RefusedPoint
from numerics.problems.task import Setup

CLOSEST_TO_LINE = 1e-3  # in the replicon
_ROUGH = Precision(FLOAT64, 8)
_MARGINAL, _BESIDE_ZERO = 12, Fraction(1, 10**40)


def _evaluated(functional: AnyFunctional, at: Parameters, engine: str, places: int | None) -> Mpf:
    """To so many decimal places. Without them it serves for its sign: one that vanishes to twelve counts as zero."""
    form = functional.at(at)
    if form.expr.is_infinite:
        return context(15).ninf
    if places:
        return refine.to_places(
            lambda precision: system(form).evaluate([], at, precision).value, places, engine
        )
    with suppress(Unresolved):
        if abs(value := system(form).evaluate([], at, _ROUGH).value) > CLOSEST_TO_LINE / 10:
            return value
    if abs(value := _evaluated(form, at, engine, 5)) < 1e-6:
        value = _evaluated(form, at, engine, _MARGINAL + 1)
    return value if abs(value) > 10.0**-_MARGINAL else 0 * value


def thermal(setup: Setup, at: Parameters, level: int = 0, places: int | None = None) -> Mpf:
    """A replicon at finite β or, if `at` has no β, of the entropy at zero energy. `at` holds the parameters and a solution."""
    model = setup.model if "beta" in at else setup.model.constraints
    if not at.get("q0"):  # where the formula is 0/0
        at = {**at, "q0": _BESIDE_ZERO, "q0_hat": _BESIDE_ZERO}
    functional = stability.replicon(model.prior, model.loss, int("q1" in at), level, "beta" not in at)
    return _evaluated(functional, at, setup.engine, places)


def locally_stable(setup: Setup, at: Parameters) -> bool:
    return all(thermal(setup, at, level) >= 0 for level in ((1, 0) if "q1" in at else (0,)))


def ground_state(setup: Setup, solution: Solution, places: int | None = None) -> Mpf:
    """The innermost replicon on the sphere above the capacity: at RS or 1RSB, and with a spectrum at RS."""
    loss, at = setup.model.loss, solution.values
    if jumps(setup, at["chi"]):
        return context(15).ninf
    ansatz = Ansatz(int("Omega" in at), at.get("q0") == 0)
    functional = fixed_spectrum.replicon(loss) if setup.spectrum else ground_stability.replicon(loss, ansatz)
    return _evaluated(functional, at, setup.engine, places)


def jumps(setup: Setup, chi: Mpf) -> bool:
    """Whether the minimiser of the envelope jumps at this χ. The kink sends the innermost replicon to −∞."""
    loss = setup.model.loss
    return loss.jumps(loss.range_holding(chi))


def contacts(setup: Setup, found: Solution, places: int | None = None) -> Mpf:
    """The innermost replicon at a spherical capacity: 1 − αP, where a share P of the samples touch an end of the minima.

    A tree's has more terms, and with steps this is an upper bound on it.
    """
    tree = setup.model.tree
    if any(len(places) > 1 for places in setup.model.constraints.loss.places) or (tree and tree.has_kinks):
        return context(15).ninf  # between two minima the minimiser jumps, and at a kink Δ″ diverges
    slope = _charged_slope(setup, found, places)
    return (
        _evaluated(capacity.tree_replicon(tree, not found.point), {"s": slope}, setup.engine, places)
        if tree
        else slope
    )


def _charged_slope(setup: Setup, found: Solution, places: int | None) -> Mpf:
    loss, point = setup.model.constraints.loss, found.point
    ratios, overlaps = (
        (point["Omega"], point["q"]) if "q" in point else (list(point.values())[:1], list(point.values())[1:])
    )
    ansatz, at = Ansatz(len(overlaps), overlaps[:1] == [0]), setup.constraints.given(alpha=found.value)
    functional, variables = (
        capacity.contacts(loss, ansatz, setup.model.tree),
        [Fraction(0), *ratios, *overlaps[ansatz.centred :]],
    )
    if ansatz.steps > 1:
        from numerics.engine.recursion.system import RecursiveSystem  # SciPy is slow to import

        return RecursiveSystem(functional).evaluate(variables, at, DOUBLE).gradient[0]
    return refine.to_places(
        lambda precision: system(functional).evaluate(variables, at, precision).gradient[0],
        places or (5 if ansatz.steps else 32),
        setup.engine,
    )


def require_distance_from_line(eigenvalue: float) -> None:
    if -CLOSEST_TO_LINE < eigenvalue < 0:
        raise RefusedPoint("alpha lies too close past the de Almeida–Thouless line to tell 1RSB from RS")
