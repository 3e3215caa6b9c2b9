"""Where to start Newton's method for discrete weights.

The entropy is least in q₀ and, since the largest set of configurations dominates, greatest in the norm Q. Both are
scanned, with the conjugates and β solved for along the way. No number found here is reported.
"""

from __future__ import annotations

import math
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import sympy as sp

from derivations.formulation import Quantity
from derivations.model import Discrete
from derivations.replica.finite_temperature import halves
from derivations.symbols import q0_hat
from numerics.engine import survey
from numerics.engine.arithmetic import DOUBLE, LONG, Unresolved
from numerics.engine.chart import Chart
from numerics.engine.problem import Problem
from numerics.engine.system import Parameters, system
from numerics.problems.charts import norm_at, tilt_at
from numerics.problems.task import Setup

_FIELDS = np.arange(-4.0, 5.1, 1.5)  # log q̂₀Q
_FAINT = -9.0  # and the value below which it is taken for zero, where zero is stationary
_LOPSIDED = 1e-5  # the distance of Q from an end of its range, over that end or else the next square


class Start(NamedTuple):
    coordinates: list[float]
    centred: bool  # q₀ vanishes
    size: sp.Rational | None = None  # the value of w², if nearly all the weights share it


@dataclass
class Survey:
    """The entropy, or what plays its part, over the coordinates of Q and q̂₀."""

    setup: Setup
    quantity: Quantity
    parameters: Parameters
    seeds: dict[tuple[float, float], dict[str, float]] = field(default_factory=dict)

    @property
    def _prior(self) -> Discrete:
        assert isinstance(prior := self.setup.model.prior, Discrete)
        return prior

    @cached_property
    def _halves(self) -> tuple[Problem, Problem]:
        loss = self.setup.model.loss
        weights, samples = halves(self._prior, loss, self.quantity in ("entropy", "capacity"))
        chart = Chart(1, lambda tilt: [tilt_at(self._prior, tilt) + q0_hat], [q0_hat])
        problem = Problem(system(weights), chart, 0, self.setup.engine, machine=(LONG,))
        return problem, replace(
            problem, system=system(samples), machine=(DOUBLE if loss.is_smooth else LONG,)
        )

    def _nearest(self, place: float, strength: float) -> dict[str, float]:
        known = min(self.seeds, key=lambda at: abs(at[0] - place) + abs(at[1] - strength), default=None)
        return self.seeds[known] if known else {"tilt": 0.0, "cold": 0.0}

    def _entropy(self, place: float, strength: float) -> float:
        (weights, samples), seed = self._halves, dict(self._nearest(place, strength))
        norm = float(norm_at(self._prior, sp.Float(place)))
        at, point = {**self.parameters, "Q": norm, "q0": 0, "q0_hat": math.exp(strength) / norm}, []
        if len(self._prior.squares) > 1:
            if not (tilted := survey.climb(weights, at, [seed["tilt"]], 1)):
                raise Unresolved
            seed["tilt"], point = tilted.coordinates[0], weights.point(tilted, at)
        at["q0"] = weights.evaluate(point, at).observables["q0"]
        if not 0 < at["q0"] < norm:
            raise Unresolved
        seed["odds"] = math.log(at["q0"] / (norm - at["q0"]))
        own, alpha = weights.evaluate(point, at).value, float(at.get("alpha", 0))

        def per_temperature(cold: float) -> float:
            with suppress(Unresolved):
                return float(
                    own + alpha * samples.evaluate([], {**at, "beta": math.exp(cold)}).value
                ) / math.exp(cold)
            return math.inf

        if self.quantity == "energy":
            if not (
                found := survey.dips(per_temperature, [seed["cold"] + shift for shift in (-0.7, 0, 0.7)], 16)
            ):
                raise Unresolved
            value, seed["cold"] = found[0]
        else:
            sample = samples.evaluate([], at).value
            value = (
                float(own + alpha * sample)
                if self.quantity != "capacity"
                else float(-own / sample)
                if sample < 0
                else math.inf
            )
        self.seeds[place, strength] = seed
        return value

    def _least(self, place: float) -> survey.Sample | None:
        def entropy(strength: float) -> float:
            with suppress(Unresolved):
                return self._entropy(place, strength)
            return math.inf

        if self.setup.model.is_even:
            found = survey.dips(
                lambda strength: entropy(strength) if strength >= _FAINT - 2 else math.inf, _FIELDS, 25
            )
        else:
            found = survey.dips(entropy, _FIELDS, 25)
        return found[0] if found else None

    def starts(self) -> list[Start]:
        """Near each local maximum in Q, the highest first."""
        rows: dict[float, survey.Sample | None] = {}

        def negated(place: float) -> float:
            rows[place] = row = self._least(place)
            return -row[0] if row else math.inf

        if len(squares := self._prior.squares) > 1:
            # Q matters on the scale of each size of weight, and on that of the loss, which is taken for 1.
            finest = min(squares[1] - squares[0], squares[0] or 1, 1)
            grid = np.arange(math.log(finest / (squares[-1] - squares[0])) - 3, 3.1, 1.5)
            # Closer to an end than this, only the weights of one size count. Zero has no such solution.
            reach = math.log((squares[-1] - squares[0]) / (_LOPSIDED * squares[0])) if squares[0] else 40
            places = [place for _, place in survey.dips(negated, grid, max(reach, 13), walled=True)]
        else:
            places = [0.0] if negated(0.0) < math.inf else []
        return [self._start(place, row[1]) for place in places if (row := rows[place])]

    def _start(self, place: float, strength: float) -> Start:
        seed, centred = self.seeds[place, strength], self.setup.model.is_even and strength < _FAINT
        overlaps = [] if centred else [seed["odds"], strength]
        rest = [*overlaps, *([seed["cold"]] if self.quantity == "energy" else [])]
        if len(squares := self._prior.squares) == 1:
            return Start(rest, centred)
        size = squares[0 if place < 0 else -1]
        if (squares[-1] - squares[0]) / (1 + math.exp(abs(place))) > _LOPSIDED * (size or squares[1]):
            return Start([place, seed["tilt"], *rest], centred)
        if not size:
            return Start([place, seed["tilt"], *rest], centred, size)
        # This close to its end Q is lost in rounding, and the weights of that one size give a better start.
        if -sp.sqrt(size) in self._prior.values and sp.sqrt(size) in self._prior.values:
            alone = replace(self.setup.model, prior=Discrete((-sp.sqrt(size), sp.sqrt(size))))
            if alone.is_even == self.setup.model.is_even:
                found = replace(self, setup=replace(self.setup, model=alone), seeds={}).starts()
                rest, centred, _ = found[0] if found else (rest, centred, None)
        return Start([(math.log(size) + sign * seed["tilt"]) / 2 for sign in (1, -1)] + rest, centred, size)
