"""Numbers that carry their first and second derivatives through generated code.

With dozens of variables, this is much cheaper than compiling every entry of a Hessian.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from numerics.engine.arithmetic import Arithmetic, Array, Number


@dataclass(frozen=True)
class Jet:
    value: Number
    gradient: Array
    hessian: Array | None  # None where only first derivatives are wanted

    __array_ufunc__ = None  # so that a NumPy scalar on the left defers to us

    def through(self, value: Number, slope: Number, curvature: Number) -> Jet:
        """f(self), given f and its two derivatives there."""
        if self.hessian is None:
            return Jet(value, self.gradient * slope, None)
        bend = np.outer(self.gradient, self.gradient * curvature)
        return Jet(value, self.gradient * slope, self.hessian * slope + bend)

    def __add__(self, other: Number) -> Jet:
        if not isinstance(other, Jet):
            return Jet(self.value + other, self.gradient, self.hessian)
        hessian = None if self.hessian is None else self.hessian + other.hessian
        return Jet(self.value + other.value, self.gradient + other.gradient, hessian)

    def __mul__(self, other: Number) -> Jet:
        if not isinstance(other, Jet):
            return Jet(self.value * other, self.gradient * other, _times(self.hessian, other))
        hessian = None
        if self.hessian is not None:
            cross = np.outer(self.gradient, other.gradient)
            hessian = self.hessian * other.value + _times(other.hessian, self.value) + cross + cross.T
        gradient = self.gradient * other.value + other.gradient * self.value
        return Jet(self.value * other.value, gradient, hessian)

    def __rtruediv__(self, other: Number) -> Jet:
        inverse = 1 / self.value
        return self.through(inverse, -inverse * inverse, 2 * inverse * inverse * inverse) * other

    __radd__, __rmul__ = __add__, __mul__


def _times(hessian: Array | None, factor: Number) -> Array | None:
    return None if hessian is None else hessian * factor


class Jets:
    """The `Operations` for jets over an arithmetic."""

    def __init__(self, arithmetic: Arithmetic, second: bool) -> None:
        self._ops, self._second = arithmetic, second
        self.pi, self.rational = arithmetic.pi, arithmetic.rational

    def variables(self, values: Sequence[Number]) -> list[Jet]:
        units = self._ops.array(np.eye(len(values)))
        flat = units * 0 if self._second else None
        return [Jet(value, unit, flat) for value, unit in zip(values, units, strict=True)]

    def composed(self, value: Number, slopes: Array, curvatures: Array | None, inputs: Sequence[Jet]) -> Jet:
        """f(inputs), given f and its derivatives in each of them."""
        jacobian = np.array([jet.gradient for jet in inputs])
        if curvatures is None:
            return Jet(value, slopes @ jacobian, None)
        bends = sum(_times(jet.hessian, slope) for jet, slope in zip(inputs, slopes, strict=True))  # type: ignore[misc]
        return Jet(value, slopes @ jacobian, jacobian.T @ curvatures @ jacobian + bends)

    def exp(self, jet: Number) -> Number:
        if not isinstance(jet, Jet):
            return self._ops.exp(jet)
        value = self._ops.exp(jet.value)
        return jet.through(value, value, value)

    def log(self, jet: Number) -> Number:
        if not isinstance(jet, Jet):
            return self._ops.log(jet)
        return jet.through(self._ops.log(jet.value), 1 / jet.value, -1 / (jet.value * jet.value))

    def sqrt(self, jet: Number) -> Number:
        if not isinstance(jet, Jet):
            return self._ops.sqrt(jet)
        root = self._ops.sqrt(jet.value)
        return jet.through(root, 1 / (2 * root), -1 / (4 * root * jet.value))

    def asin(self, jet: Number) -> Number:
        if not isinstance(jet, Jet):
            return self._ops.asin(jet)
        slope = 1 / self._ops.sqrt(1 - jet.value * jet.value)
        return jet.through(self._ops.asin(jet.value), slope, jet.value * slope * slope * slope)

    def applied(
        self, function: Callable[[Arithmetic, Number, int], Number], jet: Number, order: int
    ) -> Number:
        if not isinstance(jet, Jet):
            return self._ops.applied(function, jet, order)
        return jet.through(*(function(self._ops, jet.value, order + n) for n in range(3)))
