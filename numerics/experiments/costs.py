"""What a sample costs, as a function on arrays."""

from __future__ import annotations

import operator
from collections.abc import Iterator
from functools import reduce
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from numerics.errors import InputError
from numerics.io import formulas
from numerics.io.definitions import ACTIVATIONS, COSTS, Definition
from numerics.io.formulas import Tree
from numerics.io.inputs import shown

Array: TypeAlias = NDArray[Any]

# A stability this close to a jump of the cost, relative to the largest that the sample can have, is on the jump.
TIE = 1e-12


def _piecewise(*branches: Any) -> Array:
    value: Any = np.nan
    for index in reversed(range(0, len(branches), 2)):
        value = np.where(branches[index + 1], branches[index], value)
    return value


def _folding(function: Any) -> Any:
    return lambda *operands: reduce(function, operands)


_MEANINGS = {
    "True": True,
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "**": operator.pow,
    "<": operator.lt,
    "<=": operator.le,
    "And": _folding(np.logical_and),
    "Or": _folding(np.logical_or),
    "Not": np.logical_not,
    "Max": _folding(np.maximum),
    "Min": _folding(np.minimum),
    "Abs": np.abs,
    "sign": np.sign,
    "Heaviside": lambda z, at_zero=0.5: np.heaviside(z, at_zero),
    "Piecewise": _piecewise,
    "sqrt": np.sqrt,
    "exp": np.exp,
    "log": np.log,
    "cosh": np.cosh,
}


def _operations(tree: Tree) -> Iterator[str]:
    if isinstance(tree, tuple):
        yield tree[0]
        for operand in tree[1:]:
            yield from _operations(operand)


def _name(tree: Tree, named: dict[str, str]) -> str | None:
    return next(
        (name for name, text in named.items() if formulas.parse("", text, ("z", "kappa")) == tree), None
    )


def slack(rows: Array, largest_weight: float) -> Array:
    """For each sample, the distance from a jump that counts as none."""
    reach = np.abs(rows).sum(-1) * largest_weight / np.sqrt(rows.shape[-1])
    return TIE * np.maximum(reach, 1e-100)


class Cost:
    """`name` is that of a built-in cost, however it was spelt, or "window", or None.

    On a jump the cost is the mean of its two sides, so a zero field is half an error whatever the label.
    """

    def __init__(self, definition: Definition) -> None:
        self.kappa = float(definition.kappa)
        activation = _name(definition.activation_tree, ACTIVATIONS)
        self._activated = activation != "sign"
        self._tree = definition.activation_tree if self._activated else definition.cost_tree
        self._text = shown(definition.activation if self._activated else definition.cost)
        self.name = activation if self._activated else _name(self._tree, COSTS)
        self.signs_only = self.name == "step" and not self.kappa
        self.counts_errors = self._activated or self.signs_only
        operations = list(_operations(self._tree))
        self._jumps = self._activated or not {"sign", "Heaviside", "Piecewise"}.isdisjoint(operations)
        passes = sum(6 if name in ("exp", "log", "cosh", "**", "Piecewise") else 1 for name in operations)
        # Passes over an array that one evaluation takes, roughly.
        self.effort = 3 if self.name == "step" else passes + 2 + 6 * self._activated
        self(np.linspace(-10, 10, 2001) + np.pi / 1000, np.ones(1))  # a bad formula fails before any work

    def __call__(self, stabilities: Array, labels: Array) -> Array:
        """Of each sample, with no regard for ties."""
        if self.name == "step":
            return (stabilities < self.kappa).astype(float)
        if self.name == "logistic":
            return np.logaddexp(0, self.kappa - stabilities)
        z = labels * stabilities if self._activated else stabilities
        with np.errstate(all="ignore"):
            value = formulas.interpret(
                self._tree, _MEANINGS | {"z": z, "kappa": np.float64(self.kappa)}, np.float64
            )
        value = np.broadcast_to(value, z.shape)
        valid = np.abs(value) == 1 if self._activated else np.isfinite(value)
        if not valid.all():
            rule = "activation must be -1 or 1" if self._activated else "cost must be real and finite"
            raise InputError(f"{rule} at every z; {self._text} is not, at z = {z[~valid][0]:.3g}")
        return (value != labels).astype(float) if self._activated else value

    def total(self, stabilities: Array, labels: Array, slack: Array) -> Array:
        """Summed over the last axis, with ties shared."""
        if not self._jumps:
            return self(stabilities, labels).sum(-1)
        return (self(stabilities - slack, labels).sum(-1) + self(stabilities + slack, labels).sum(-1)) / 2

    def as_thresholds(self, rows: Array, labels: Array) -> tuple[Array, Array, int]:
        """For the step and the window: rows, thresholds and c such that the cost is #{z < threshold} − c."""
        if self.name == "step":
            return rows, np.full(len(rows), self.kappa), 0
        return np.vstack([rows, -rows]), -np.tile(labels, 2), int((labels < 0).sum())
