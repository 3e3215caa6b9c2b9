"""A derived functional, ready to evaluate: its value, its saddle-point equations and their Jacobian."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache
from itertools import combinations_with_replacement
from typing import Any

from derivations.functional import AnyFunctional, Functional, PiecewiseFunctional
from numerics.engine.arithmetic import Mpf, Precision
from numerics.engine.compile.gateway import Compiled
from numerics.engine.compile.program import Program

Parameters = Mapping[str, Any]  # numbers by name, and `Eigenvalues` under "spectrum"


@dataclass(frozen=True)
class Evaluation:
    value: Mpf
    observables: dict[str, Mpf]
    gradient: list[Mpf]
    hessian: list[list[Mpf]]  # comes in place of the observables, if it is asked for


class System:
    """A functional as code. A subclass evaluates it in its own way."""

    def __init__(self, functional: Functional, wary: bool = False) -> None:
        self.functional: Any = functional
        self._wary = wary
        self.names = [variable.name for variable in functional.variables]
        self._arguments = [*functional.variables, *functional.parameters]
        self._program = Program()
        self._value = self._program.add(functional.expr)
        self._equations = [self._program.add(equation) for equation in functional.equations]
        self._pairs = list(combinations_with_replacement(range(len(self.names)), 2))

    @cached_property
    def _first_order(self) -> Compiled:
        observables = map(self._program.add, self.functional.observables.values())
        return Compiled(
            self._program, [self._value, *self._equations, *observables], self._arguments, self._wary
        )

    @cached_property
    def _second_order(self) -> Compiled:
        variables = self.functional.variables
        jacobian = [
            self._program.derivative(self._equations[row], variables[column]) for row, column in self._pairs
        ]
        return Compiled(
            self._program, [self._value, *self._equations, *jacobian], self._arguments, self._wary
        )

    def evaluate(
        self,
        point: Sequence[Fraction | Mpf],
        parameters: Parameters,
        precision: Precision,
        hessian: bool = False,
    ) -> Evaluation:
        compiled = self._second_order if hessian else self._first_order
        given = [parameters[symbol.name] for symbol in self.functional.parameters]
        value, *rest = compiled([*point, *given], precision, parameters.get("spectrum"))
        gradient, rest = rest[: len(self.names)], rest[len(self.names) :]
        if not hessian:
            return Evaluation(value, dict(zip(self.functional.observables, rest, strict=True)), gradient, [])
        upper, rows = dict(zip(self._pairs, rest, strict=True)), range(len(self.names))
        return Evaluation(value, {}, gradient, [[upper[min(i, j), max(i, j)] for j in rows] for i in rows])


class _Piecewise(System):
    """Each evaluation goes to the form that holds at its point."""

    def __init__(self, functional: PiecewiseFunctional) -> None:
        self.functional, self.names = functional, [variable.name for variable in functional.variables]

    def evaluate(
        self,
        point: Sequence[Fraction | Mpf],
        parameters: Parameters,
        precision: Precision,
        hessian: bool = False,
    ) -> Evaluation:
        form = self.functional.at({**parameters, **dict(zip(self.names, point, strict=True))})
        return system(form).evaluate(point, parameters, precision, hessian)


@lru_cache(maxsize=128)
def system(functional: AnyFunctional) -> System:
    return System(functional) if isinstance(functional, Functional) else _Piecewise(functional)
