"""Newton's method: one loop, and the policies that choose its steps and say when it has arrived."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from numerics.engine.arithmetic import Array, Mpf, Unresolved


class Diverged(ArithmeticError):
    """Newton's method started too far from the root."""


@dataclass
class Local:
    """What is known of the equations around one point: at least Newton's `step` from it.

    A policy that climbs also needs the `value`. `proper` says that the curvature has the signs wanted at the root.
    """

    coordinates: Array
    step: Array
    value: Mpf = 0
    proper: bool = True

    @property
    def size(self) -> float:
        return np.abs(self.step).max()

    def step_from(self, other: Local) -> Array:
        """The step from another point, if possible with the curvature of this one."""
        return other.step


Expansion = Callable[[Array], Local]


class Root(NamedTuple):
    coordinates: Array
    last: Local  # the last point at which the equations were evaluated
    effort: int  # the number of iterations


class Policy(ABC):
    """It has a state, so it serves for one run."""

    most_steps: int

    @abstractmethod
    def root(self, here: Local) -> Array | None:
        """The root, if it has been reached."""

    @abstractmethod
    def advance(self, here: Local, expand: Expansion) -> Local:
        """The next point, or this one again after a step that was taken back."""

    def failure(self) -> ArithmeticError:
        """`Unresolved` if more digits may help."""
        return Diverged()


def newton(expand: Expansion, start: Array, policy: Policy) -> Root:
    """The root near `start`. Raises `Diverged` or `Unresolved`."""
    here = expand(start)
    for effort in range(1, policy.most_steps + 1):
        if (root := policy.root(here)) is not None:
            return Root(root, here, effort)
        here = policy.advance(here, expand)
    raise policy.failure()


@dataclass
class Contraction(Policy):
    """Full steps, each shorter than the last by the factor `rate`. It needs a close start, and gives up at once."""

    tolerance: float
    longest: float
    rate: float = 0.7
    grace: float = 1.5  # the factor that the second step is allowed
    most_steps: int = 7

    def root(self, here: Local) -> Array | None:
        if not here.size < self.longest:
            raise Diverged
        return here.coordinates + here.step if here.size < self.tolerance else None

    def advance(self, here: Local, expand: Expansion) -> Local:
        self.longest, self.grace = here.size * self.grace, self.rate
        return expand(here.coordinates + here.step)


@dataclass
class TrustRegion(Policy):
    """Steps no longer than a radius, which grows while they improve the value or shorten the next step.

    `sense` is 1 for a maximum, −1 for a minimum, and 0 where there is no value to improve.
    """

    sense: int
    most_steps: int
    tolerance: float = 1e-5
    radius: float = 1.0
    _size: float = math.inf
    _left_the_domain: bool = False

    def root(self, here: Local) -> Array | None:
        if not (self.sense or here.proper):
            raise Diverged  # past an inflection, Newton's method heads for a root at infinity
        return here.coordinates + here.step if here.proper and here.size < self.tolerance else None

    def advance(self, here: Local, expand: Expansion) -> Local:
        self._size = size = here.size
        try:
            there = expand(here.coordinates + here.step * (self.radius / max(size, self.radius)))
            closer = np.abs(here.step_from(there)).max() < size * (1 if self.sense else 1.5)
            trusted = (here.proper and size < 0.3) if self.sense else there.proper
            if self.sense * (there.value - here.value) > 0 or (trusted and closer):
                self.radius = min(2 * self.radius, 2.0)
                return there
        except Unresolved:
            self._left_the_domain |= min(size, self.radius) < 0.3  # after a long step that is no surprise
        self.radius = min(self.radius, size) / 4
        if self.radius < 1e-3:
            raise self.failure()
        return here

    def failure(self) -> ArithmeticError:
        noisy = self._size < 0.05 or (self.sense and self.radius < 1e-3) or self._left_the_domain
        return Unresolved("even short steps are lost in noise") if noisy else Diverged()


@dataclass
class Slope(Local):
    """Around a point of a function that is to be maximised: the principal axes, and along each its slope and downward curvature."""

    axes: Array = None  # type: ignore[assignment]
    slopes: Array = None  # type: ignore[assignment]
    curvatures: Array = None  # type: ignore[assignment]

    @classmethod
    def of(cls, coordinates: Array, value: Mpf, gradient: Array, hessian: Array) -> Slope:
        curvatures, axes = np.linalg.eigh(-hessian)
        slopes = gradient @ axes
        return cls(
            coordinates, axes @ (slopes / curvatures), value, curvatures[0] > 0, axes, slopes, curvatures
        )

    def damped(self, radius: float) -> Array:
        """Newton's step, damped as Levenberg and Marquardt do until it is no longer than `radius`."""
        damping, curvatures = 0.0, np.abs(self.curvatures)
        while np.linalg.norm(move := self.slopes / (curvatures + damping)) > radius:
            damping = max(1.5 * damping, curvatures.min() / 4)
        return self.axes @ move


@dataclass
class Ridge(Policy):
    """Climbs a function of many variables, some of which it hardly depends on. Its points are `Slope`s.

    Values are good to within `noise`. It stops at one of the `known` maxima if the way leads there.
    """

    noise: float
    known: Sequence[Array] = ()
    most_steps: int = 80
    _radius: float = 0.5
    _last: float = math.inf  # the length of the last step, if it was close to the top

    def root(self, here: Local) -> Array | None:
        size = float(np.linalg.norm(here.step))
        for summit in self.known if here.proper else ():
            if np.linalg.norm(here.coordinates + here.step - summit) < min(size, 0.4) / 2:
                return summit
        # Close to the top the values differ by less than their noise, and only the steps can be compared.
        close, last = here.proper and size < 0.02, self._last
        self._last = size if close else math.inf
        return here.coordinates if close and (size < 1e-7 or size > last / 2) else None

    def advance(self, here: Local, expand: Expansion) -> Local:
        assert isinstance(here, Slope)
        close, noise = self._last < math.inf, max(self.noise, 4e-15 * abs(here.value))
        move = here.step if close else here.damped(self._radius)
        length = float(np.linalg.norm(move))
        try:
            there = expand(here.coordinates + move)
            if not close and there.value < here.value + float(move @ here.axes @ here.slopes) / 4 - noise:
                # A straight step leaves a curved ridge. Return to it before the step is judged.
                assert isinstance(there, Slope)
                there = expand(there.coordinates + there.damped(length / 3))
            if close or there.value > here.value - noise:
                self._radius = min(2 * self._radius, 2.0)
                return there
        except Unresolved:
            pass
        self._radius = length / 3
        if self._radius < 1e-4:
            raise Diverged
        return here
