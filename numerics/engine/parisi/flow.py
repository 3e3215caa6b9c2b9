"""Parisi's equation from q = 1 down, and the law of the field from q = 0 up.

The nodes in h gather around the bends of f, and move with them. Each step in log(1 − q) is implicit, so that a sharp
bend costs nodes but no more steps. The forward equation is solved as the transpose of the discrete backward one.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from numerics.engine.arithmetic import Array, Unresolved
from numerics.engine.parisi import nodes
from numerics.engine.parisi.nodes import Bend
from numerics.engine.parisi.profile import Profile
from numerics.engine.parisi.stencils import differences, radau

_MOST_ITERATIONS = 20


class Grid(NamedTuple):
    """`spacing` is that of the nodes, as a share of the distance to a bend. No step in log(1 − q) or log y is longer than `stride`."""

    spacing: float
    reach: int
    stages: int
    stride: float
    tolerance: float  # of Newton's method in each step


@dataclass(frozen=True)
class Equation:
    """What a model gives, as functions of arrays.

    `rate(f′, f″, y)` is −∂f/∂q, with its derivatives in f′, f″, y, f′f′ and f′y. The average of `growth(f″)` is how fast that
    of the one in y grows with q, and that of `stiffness(f″)` is how this moves with φ.
    `last(h, t, χ, y)` is f at q = 1 − t if y is constant from there, and `volume(φ)` is the
    other term's integrand; each comes with its first and second derivatives in the last arguments.
    `bends(φ, S)`, where S is the integral of 1/φ from q to 1, only place the nodes. `mean` is the field at q = 0, so
    that the sharpest bend can stand at h = 0, where floats are densest.
    """

    rate: Callable[..., Sequence[Array]]
    growth: Callable[[Array], Array]
    stiffness: Callable[[Array], Array]
    last: Callable[..., Array]
    volume: Callable[..., Sequence[Array]]
    bends: Callable[..., Sequence[Bend]]
    mean: float = 0.0


class _Step(NamedTuple):
    """What the linear sweeps need of one step, at its stages."""

    times: slice
    factors: Array
    pivots: Array
    values: Array
    metric: Array  # ∂h from node to node
    slopes: Array
    curvatures: Array


class Flow:
    """The solution for one profile on one grid. Times run from q = 1 down, and time 0 is where `last` ends."""

    def __init__(self, equation: Equation, profile: Profile, grid: Grid, like: Flow | None = None) -> None:
        self.equation, self.profile, self.grid = equation, profile, grid
        self.radau = radau(grid.stages)
        self._lay_out()
        first = self.tails[0]
        self.phi = profile.chi + profile.last * first + self.integral(self.y * self.rates)
        entropy = np.log1p(profile.last * first / (profile.chi or 1)) / profile.last + self.integral(
            self.rates / self.phi[1:]
        )
        bends = equation.bends(self.phi, entropy)
        self.h, self._viscosity = nodes.placed(
            bends, equation.mean, self.places, np.r_[self.y[0], self.y], grid.spacing
        )
        self._differences = differences(len(self.h), grid.reach)
        self.last = equation.last(self.h[:, 0], float(first), profile.chi, profile.last)
        self.steps: list[_Step] = []
        f, stages = self.last[:, 0], grid.stages
        alike = like and like.h.shape == self.h.shape and like.grid.stages == stages
        with np.errstate(all="ignore"):
            for k in range(len(self.y) // stages):
                guess = like.steps[k].values + (f - like.before(k))[:, None] if like and alike else None
                self.steps.append(self._step(slice(k * stages, (k + 1) * stages), f, guess))
                f = self.steps[-1].values[:, -1]
        self._weights = nodes.gaussian_weights(self.h[:, -1] - equation.mean, 1 - self.tails[-1], grid.reach)
        self.value = self._weights @ f

    def before(self, step: int) -> Array:
        return self.steps[step - 1].values[:, -1] if step else self.last[:, 0]

    def _lay_out(self) -> None:
        """The times, y at each but the first, and its basis."""
        places, blocks, self.joints = [], [], []
        for piece in self.profile.pieces:
            lengths = np.maximum(np.diff(piece.knots), -1.4 * np.diff(np.log(piece(piece.knots))))
            cuts = np.ceil(lengths / self.grid.stride - 1e-9).clip(1).astype(int)
            parts = zip(piece.knots, piece.knots[1:], cuts, strict=False)
            edges = np.r_[
                np.concatenate([np.linspace(*part, endpoint=False) for part in parts]), piece.knots[-1]
            ]
            places.append((edges[:-1, None] + np.diff(edges)[:, None] * self.radau.nodes).ravel())
            blocks.append(piece.basis(places[-1]))
            self.joints.append(sum(map(len, places)))
        self.places = np.concatenate([[self.profile.depth], *places])
        self.basis = np.zeros((len(self.places) - 1, len(self.profile.coefficients)))
        row, column = 0, 1
        for block in blocks:
            self.basis[row : (row := row + len(block)), column : (column := column + block.shape[1])] = block
        self.y, self.tails = self.basis @ self.profile.coefficients, np.exp(self.places)
        self.rates = self._derivative(self.tails)

    def _derivative(self, values: Array) -> Array:
        """Along the last axis, in the time of each step."""
        stages = self.grid.stages
        inner = values[..., 1:].reshape(*values.shape[:-1], -1, stages) - values[..., :-1:stages, None]
        return (inner @ self.radau.slopes[:, 1:].T).reshape(*values.shape[:-1], -1)

    def integral(self, rates: Array) -> Array:
        """The inverse of `_derivative`, from 0."""
        inner = rates.reshape(*rates.shape[:-1], -1, self.grid.stages) @ self.radau.sums.T
        inner[..., 1:, :] += np.cumsum(inner[..., :-1, -1], axis=-1)[..., None]
        return np.concatenate([0 * rates[..., :1], inner.reshape(rates.shape)], axis=-1)

    def _step(self, times: slice, start: Array, guess: Array | None) -> _Step:
        """Newton's method on all the stages at once."""
        h, y, rate, stages = (
            self.h[:, times.start : times.stop + 1],
            self.y[times],
            self.rates[times],
            self.grid.stages,
        )
        (metric, bend, _), motion, in_time = (
            self._differences.of(h[:, 1:]),
            self._derivative(h),
            self.radau.slopes[:, 1:],
        )
        viscosity = self._viscosity[:, 1:][:, times]
        f = np.repeat(start[:, None], stages, axis=1) if guess is None else guess
        for _ in range(_MOST_ITERATIONS):
            first, second, rough = self._differences.of(f)
            slopes = first / metric
            curvatures = (second - bend * slopes) / metric**2
            change, in_slope, in_curvature, *_ = self.equation.rate(slopes, curvatures, y)
            change, in_curvature = change + viscosity * curvatures, in_curvature + viscosity
            speed, spread = (rate * in_slope + motion) / metric, rate * in_curvature / metric**2
            # Central differences let a sawtooth run upstream. Damping it as upwind ones would costs no order.
            damping = np.hypot(speed, 1)
            factors, pivots = self._factored(speed - spread * bend / metric, spread, damping)
            residual = (f - start[:, None]) @ in_time.T - rate * change - motion * slopes + damping * rough
            move = self.solved(factors, pivots, residual[..., None])[..., 0]
            # The equation is linear in changes far below 1/y.
            f, size = f - move, np.abs(move / np.minimum(1e-5 * np.abs(f) + 1 / y, np.abs(start).max())).max()
            if size < self.grid.tolerance:
                first, second, _ = self._differences.of(f)
                return _Step(
                    times,
                    factors,
                    pivots,
                    f,
                    metric,
                    first / metric,
                    (second - bend * first / metric) / metric**2,
                )
            if not size < 1e7:
                break
        raise Unresolved("a step of Parisi's equation did not converge")

    def _factored(self, speed: Array, spread: Array, damping: Array) -> tuple[Array, Array]:
        """The unknowns go node by node, so that the Jacobian is banded."""
        (size, stages), reach = speed.shape, self.grid.reach
        band, weights = reach * stages, np.stack(differences(size, reach), axis=1)
        entries = (np.stack([-speed, -spread, damping], axis=-1) @ weights).reshape(size * stages, -1)
        matrix = np.zeros((3 * band + 1, size * stages + 2 * band), order="F")
        for k in range(2 * reach + 1):
            matrix[3 * band - k * stages, k * stages : k * stages + size * stages] = entries[:, k]
        matrix = matrix[:, band:-band]
        for stage, column in enumerate(self.radau.slopes[:, 1:].T):
            matrix[2 * band - stage : 2 * band - stage + stages, stage::stages] += column[:, None]
        return lapack.dgbtrf(matrix, band, band, overwrite_ab=True)[:2]

    def solved(self, factors: Array, pivots: Array, right: Array, transposed: bool = False) -> Array:
        band = self.grid.reach * self.grid.stages
        flat = right.reshape(-1, right.shape[-1])
        return lapack.dgbtrs(factors, band, band, flat, pivots, trans=int(transposed))[0].reshape(right.shape)

    @cached_property
    def laws(self) -> tuple[list[Array], list[Array]]:
        """The weight of each node at the start of each step and at the end of the last; and at the stages, times their own."""
        laws, inner = [self._weights], []
        for step in reversed(self.steps):
            right = np.zeros((*step.values.shape, 1))
            right[:, -1, 0] = laws[-1]
            inner.append(self.solved(step.factors, step.pivots, right, transposed=True)[..., 0])
            laws.append(inner[-1] @ -self.radau.slopes[:, 0])
        return laws[::-1], inner[::-1]

    def lighten(self) -> None:
        """Let go of the factors, which take nearly all the memory. The `laws` must have been found."""
        self.steps = [step._replace(factors=step.pivots[:0]) for step in self.steps]

    @property
    def force(self) -> float:
        """The mean of f′, which is the same at every q: the derivative of the `value` in the field at q = 0."""
        return float(self.laws[0][-1] @ self.steps[-1].slopes[:, -1])

    def mean(self, function: Callable[[Array], Array]) -> Array:
        """Of a function of f″ over the field, at each time but the first."""
        pairs = zip(self.steps, self.laws[1], strict=True)
        return np.concatenate([np.average(function(step.curvatures), 0, weights) for step, weights in pairs])


def flow_of(equation: Equation, profile: Profile, grid: Grid, like: Flow | None = None) -> Flow:
    """In shorter steps, if one is too long for Newton's method. It starts from the solution `like`, where that fits."""
    try:
        return Flow(equation, profile, grid, like)
    except Unresolved:
        return Flow(equation, profile, grid._replace(stride=grid.stride / 2.5), like)
