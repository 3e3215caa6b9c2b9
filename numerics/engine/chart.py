"""Coordinates for the search: unconstrained, and chosen so that the functional's valleys are straight."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
import sympy as sp

from numerics.engine.arithmetic import Array, Precision, to_fraction
from numerics.engine.arithmetic.machine import Float64
from numerics.engine.compile.gateway import Compiled
from numerics.engine.compile.program import Program
from numerics.engine.system import Parameters


def logistic(coordinate: sp.Expr) -> sp.Expr:
    """Covers (0, 1), as `sympy.exp` covers the positive numbers."""
    return 1 / (1 + sp.exp(-coordinate))


def soft_exp(coordinate: sp.Expr) -> sp.Expr:
    """Covers the positive numbers, but turns linear beyond 8: for a β that grows like a logarithm."""
    return 8 * sp.log(1 + sp.exp(coordinate) / 8)


class Chart:
    """`variables(*coordinates)` gives a functional's variables as SymPy expressions, which may hold `parameters`."""

    def __init__(
        self,
        size: int,
        variables: Callable[..., Sequence[sp.Expr]],
        parameters: Sequence[sp.Symbol] = (),
        curved: bool = True,
    ) -> None:
        self.size, self._variables, self._parameters = size, variables, parameters
        self.curved = curved  # if not, Newton's method goes straight in the variables

    @cached_property
    def _compiled(self) -> Compiled:
        program, coordinates = Program(), sp.symbols(f"c:{self.size}", real=True)
        values = [program.add(variable) for variable in self._variables(*coordinates)]
        first = [program.derivative(value, c) for value in values for c in coordinates]
        second = [program.derivative(slope, c) for slope in first for c in coordinates if self.curved]
        return Compiled(program, [*values, *first, *second], [*coordinates, *self._parameters])

    def expand(
        self, coordinates: Array, precision: Precision, parameters: Parameters
    ) -> tuple[Array, Array, Array]:
        """The variables v_k, then ∂v_k/∂c_i at [k, i], then ∂²v_k/∂c_i∂c_j at [i, j, k]."""
        n, given = self.size, [parameters[symbol.name] for symbol in self._parameters]
        flat = np.array(self._compiled([*map(to_fraction, coordinates), *given], precision))
        slopes = flat[n:].astype(float) if isinstance(precision.arithmetic, Float64) else flat[n:]
        second = slopes[n * n :].reshape(n, n, n).transpose(1, 2, 0) if self.curved else np.zeros(n, int)
        return flat[:n], slopes[: n * n].reshape(n, n), second
