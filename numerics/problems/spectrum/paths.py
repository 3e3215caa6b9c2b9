"""What the searches share: the problem in its chart, a first saddle point for orthogonal data, and paths that lead away."""

from __future__ import annotations

import math
from bisect import bisect
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from derivations.formulation import Quantity, formulate
from derivations.functional import AnyFunctional
from derivations.model import Ansatz
from numerics.engine.arithmetic import LONG, Mpf
from numerics.engine.chart import Chart
from numerics.engine.continuation import Path, towards, track
from numerics.engine.problem import Located, Problem, locate
from numerics.engine.quadrature.spectrum import Eigenvalues
from numerics.engine.system import Parameters, system
from numerics.errors import NoSolution
from numerics.problems import discrete, hints, sphere, warm_sphere
from numerics.problems.spectrum import charts
from numerics.problems.task import Setup, with_ends

NARROW = 0.2  # the logarithm of a condition number
_MULTIPLIERS = frozenset("multiplier ridge offset Lambda g g0 g1 Lambda_x Lambda0 G G0 chi_w_hat".split())  # noqa: SIM905
_MANY = 50  # samples per dimension, from which orthogonal data are close to independent ones


class State(NamedTuple):
    """A saddle point on its way."""

    problem: Problem
    parameters: Parameters
    at: Located

    def along(self, path: Path) -> State:
        return State(self.problem, path.at(0), track(self.problem, path, self.at))

    def to(self, name: str, value: Fraction, singular: Fraction | Mpf = 0) -> State:
        """With one parameter moved, in the logarithm of its distance from `singular`."""
        return self.along(towards(self.parameters, {name: value}, {name: singular}))

    def to_margin(self, kappa: Fraction, scale: float) -> State:
        """The margin matters once it reaches `scale`, and moves in its logarithm from there."""
        return (
            self
            if kappa == self.parameters["kappa"]
            else self.to("kappa", kappa, -math.copysign(scale, kappa))
        )


def with_multipliers(functional: AnyFunctional, chart: Chart, engine: str) -> Problem:
    return Problem(system(functional), chart, None, engine, _MULTIPLIERS, (LONG,))


def problem_of(setup: Setup, quantity: Quantity, ansatz: Ansatz, curved: bool = False) -> Problem:
    chart = charts.chart(quantity, setup.is_discrete, ansatz, curved)
    return with_multipliers(formulate(setup.model, ansatz, quantity), chart, setup.engine)


def spectrum_of(setup: Setup) -> Eigenvalues:
    assert setup.spectrum
    return setup.spectrum


def _moderate_margin(spectrum: Eigenvalues) -> float:
    """A negative margin that relaxes the constraints about as much as κ = −1 does for orthogonal data."""
    from scipy.optimize import brentq  # slow to import

    values, weights = spectrum.floats
    ease = 1 / np.sqrt(values)
    largest = math.sqrt(2 - math.log(weights[ease.argmax()])) / ease.max()
    return -float(brentq(lambda size: weights @ np.exp((size * ease) ** 2) - math.e, 0, largest))


def _spread(
    problem: Problem,
    spectrum: Eigenvalues,
    given: Parameters,
    seeds: list[list[float]],
    first: Eigenvalues | None = None,
) -> State:
    """From orthogonal data, or from the `first` spectrum, to this one. With no margin given, a moderate one follows the spectrum."""
    length = spectrum.width + (first.width if first else 0)

    def at(position: float) -> Parameters:
        shape = spectrum.to_the_power(1 - position / length if position else 1)
        shape = shape.times(first.to_the_power(position / length)) if first and position else shape
        return {**with_ends(shape), **given} | (
            {} if "kappa" in given else {"kappa": Fraction(_moderate_margin(shape))}
        )

    return State(problem, at(length), locate(problem, at(length), seeds)).along(Path(at, length))


@lru_cache(maxsize=8)
def from_known_seed(setup: Setup, quantity: Quantity, steps: int, curved: bool = False) -> State:
    """At α = 4 for an energy, and with no margin unless it is the 1RSB capacity, which merges with RS there."""
    given = (
        {"alpha": Fraction(4), "kappa": Fraction(0)}
        if quantity == "energy"
        else {}
        if steps
        else {"kappa": Fraction(0)}
    )
    seed = hints.ORTHOGONAL_SEEDS[quantity, setup.is_discrete, steps]
    return _spread(
        problem_of(setup, quantity, Ansatz(steps), curved), spectrum_of(setup), given, [list(seed)]
    )


@lru_cache(maxsize=8)
def from_independent(
    setup: Setup, quantity: Quantity, ansatz: Ansatz, least: Fraction, beta: Fraction | None = None
) -> State:
    """At a large α, of at least `least`. RS is then nearly the same for orthogonal data as for independent data.

    1RSB is not, if the mean cost depends on the norm. It starts from a spectrum like that of independent data.
    """
    gardner = 0 if setup.is_discrete or beta else float(sphere.symmetric_capacity(setup.independent).value)
    many = max(Fraction(_MANY * max(1, round(gardner))), least)
    # The replicon of a convex cost can change sign on the way there, and the step with it.
    with suppress(*[NoSolution] * ansatz.steps):
        return _from_independent_at(setup, quantity, ansatz, many, beta)
    return _from_independent_at(setup, quantity, ansatz, max(least, Fraction(round(3 * gardner))), beta)


def _from_independent_at(
    setup: Setup, quantity: Quantity, ansatz: Ansatz, alpha: Fraction, beta: Fraction | None
) -> State:
    iid, first = setup.independent, None
    given = iid.given(alpha=alpha, **({"beta": beta} if beta else {}))
    if setup.is_discrete:
        seed = partial(charts.discrete_seed, setup, discrete.solve(iid, quantity, given, 8).point)
    elif beta:
        if not (overlap := float(warm_sphere.symmetric(iid, quantity, given, 8).point["q0"])):
            raise NoSolution(charts.CENTRED)
        seed = partial(charts.spherical_seed, [math.log(1 - overlap)], math.log(overlap), math.inf)
    elif not ansatz.steps:
        seed = partial(
            charts.spherical_seed, list(sphere.locate_symmetric(iid, alpha)[1].coordinates), 0.0, math.inf
        )
    else:
        maxima = (at for _, at in sphere.maxima(iid, alpha) if len(at.coordinates) == 3 - ansatz.centred)
        if not (at := next(maxima, None)):
            raise NoSolution("independent data have no 1RSB solution at large alpha to start from")
        seed, first = (
            partial(charts.spherical_seed, list(at.coordinates), 0.0, float(alpha)),
            charts.like_independent(float(alpha)),
        )
    problem, start = (
        problem_of(setup, quantity, ansatz),
        {**given, **with_ends(first or spectrum_of(setup).to_the_power(0))},
    )
    # Independent data have no g. The equation of the field's variance gives it, and is nearly linear in it.
    variance = next(
        problem.system.names.index(name)
        for name in ("q0", "q_u_hat", "Delta")
        if name in problem.system.names
    )

    def residual(response: float) -> Mpf:
        return problem.evaluate(problem.point(Located(np.array(seed(response))), start), start).gradient[
            variance
        ]

    responses = np.linspace(-1, 1, 65) * math.log(alpha) / 2
    rising = 1 if residual(responses[-1]) > residual(responses[0]) else -1
    response = responses[min(bisect(responses, 0, key=lambda at: rising * residual(at)), len(responses) - 1)]
    return _spread(problem, spectrum_of(setup), given, [seed(response), seed(0.6)], first)
