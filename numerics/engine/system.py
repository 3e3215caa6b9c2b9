"""A derived functional, ready to evaluate: its value, its saddle-point equations and their Jacobian."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache
from itertools import combinations_with_replacement

import sympy as sp

from derivations import Functional
from numerics.engine.arithmetic import Mpf
from numerics.engine.gateway import Compiled, Precision
from numerics.engine.program import Program

Parameters = Mapping[str, Fraction | Mpf]


@dataclass(frozen=True)
class Evaluation:
    value: Mpf
    observables: dict[str, Mpf]
    gradient: list[Mpf]
    hessian: list[list[Mpf]]  # empty unless asked for


class System:
    def __init__(self, functional: Functional) -> None:
        self.functional = functional
        self.names = [variable.name for variable in functional.variables]
        self._arguments = [*functional.variables, *functional.parameters]
        self._program = Program()
        self._outputs = [
            self._program.add(expr)
            for expr in (functional.expr, *functional.observables.values(), *functional.equations)
        ]
        self._pairs = list(combinations_with_replacement(range(len(self.names)), 2))

    @cached_property
    def _first_order(self) -> Compiled:
        return Compiled(self._program, self._outputs, self._arguments)

    @cached_property
    def _second_order(self) -> Compiled:
        equations: list[sp.Expr] = self._outputs[len(self._outputs) - len(self.names) :]
        variables = self.functional.variables
        jacobian = [
            self._program.derivative(equations[row], variables[column]) for row, column in self._pairs
        ]
        return Compiled(self._program, [*self._outputs, *jacobian], self._arguments)

    def evaluate(
        self,
        point: Sequence[Fraction | Mpf],
        parameters: Parameters,
        precision: Precision,
        hessian: bool = False,
    ) -> Evaluation:
        compiled = self._second_order if hessian else self._first_order
        given = [parameters[symbol.name] for symbol in self.functional.parameters]
        value, *rest = compiled([*point, *given], precision)
        values = iter(rest)
        observables = {name: next(values) for name in self.functional.observables}
        gradient = [next(values) for _ in self.names]
        upper = dict(zip(self._pairs, values, strict=hessian))
        rows = range(len(self.names) if hessian else 0)
        return Evaluation(
            value, observables, gradient, [[upper[min(i, j), max(i, j)] for j in rows] for i in rows]
        )


@lru_cache(maxsize=32)
def system(functional: Functional) -> System:
    return System(functional)
