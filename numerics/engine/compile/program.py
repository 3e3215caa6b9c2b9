"""Expressions as straight-line code: each subexpression once, and outside the quadrature loop if it can be."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TypeAlias

import sympy as sp

from derivations.algebra.proximal import Proximal
from derivations.objects.averages import Average, GaussianAverage, Smoothed

# When a line can be computed: up front, at each node of the average over a variable, or after the averages.
Stage: TypeAlias = sp.Symbol | str
BEFORE, AFTER = "before", "after"


class Program:
    """A growing list of assignments `name = operation(names)`."""

    def __init__(self) -> None:
        self.lines: dict[sp.Symbol, sp.Expr] = {}
        self.outer: dict[sp.Symbol, sp.Symbol] = {}  # for the variable of an average inside another
        self._open: list[sp.Symbol] = []
        self._stages: dict[sp.Symbol, Stage] = {}
        self._names: dict[sp.Expr, sp.Expr] = {}
        self._derivatives: dict[tuple[sp.Expr, sp.Symbol], sp.Expr] = {}

    def stage(self, name: sp.Expr) -> Stage:
        return self._stages.get(name, BEFORE)

    def add(self, expr: sp.Expr) -> sp.Expr:
        """Append what `expr` needs, and return the name (or integer) that holds it."""
        if expr.is_Symbol or expr.is_Integer:
            return expr
        if expr not in self._names:
            self._names[expr] = self._add_new(expr)
        return self._names[expr]

    def _add_new(self, expr: sp.Expr) -> sp.Expr:
        if isinstance(expr, Average):
            self._stages[expr.variable] = expr.variable
            if len(self._open) == 1 and isinstance(expr, GaussianAverage):
                self.outer[expr.variable] = self._open[0]
            self._open.append(expr.variable)
            integrand = self.add(expr.integrand)
            self._open.pop()
            return self._line(sp.Expr.__new__(type(expr), integrand, *expr.args[1:]))
        if isinstance(expr, Smoothed):
            function, field, mean, width, order = expr.args
            self._stages[field] = field
            return self._line(Smoothed(self.add(function), field, self.add(mean), self.add(width), order))
        if isinstance(expr, Proximal):
            return self._line(Proximal(*expr.args[:2], *map(self.add, expr.args[2:])))
        if isinstance(expr, sp.cosh | sp.sinh | sp.tanh):
            return self.add(expr.func(self.add(expr.args[0])).rewrite(sp.exp))
        if expr.is_Pow and expr.exp.is_Rational and expr.exp.q <= 2:
            return self._power(self.add(expr.base), expr.exp)
        if expr.is_Pow:
            return self.add(sp.exp(self.add(expr.exp * sp.log(expr.base))))
        operands = [self.add(argument) for argument in expr.args]
        if not (expr.is_Add or expr.is_Mul):
            return self._line(expr.func(*operands, evaluate=False) if operands else expr)
        fixed = [operand for operand in operands if self.stage(operand) == BEFORE]
        if 1 < len(fixed) < len(operands):
            operands = [
                self.add(expr.func(*fixed)),
                *(operand for operand in operands if operand not in fixed),
            ]
        return self._line(expr.func(*operands, evaluate=False))

    def _power(self, base: sp.Expr, exponent: sp.Rational) -> sp.Expr:
        """Share one root and one reciprocal among all the powers of a base."""
        if exponent.q == 2:
            base = self._line(sp.Pow(base, sp.S.Half, evaluate=False))
        if exponent < 0:
            base = self._line(sp.Pow(base, -1, evaluate=False))
        return base if abs(exponent.p) == 1 else self._line(sp.Pow(base, abs(exponent.p), evaluate=False))

    def _line(self, operation: sp.Expr) -> sp.Symbol:
        if operation not in self._names:
            name = self._names[operation] = sp.Symbol(f"t{len(self.lines)}")
            self.lines[name] = operation
            stages = {self.stage(operand) for operand in self._operands(operation)} - {BEFORE}
            if isinstance(operation, Smoothed):
                stages.discard(operation.args[1])
            stages -= {self.outer.get(stage) for stage in stages}
            if isinstance(operation, Average) and stages <= {operation.variable}:
                stages = {self.outer.get(operation.variable, AFTER)}
            elif isinstance(operation, Average) or len(stages) > 1:
                raise NotImplementedError("averages may be nested only two deep")
            self._stages[name] = stages.pop() if stages else BEFORE
        return self._names[operation]

    @staticmethod
    def _operands(operation: sp.Expr) -> list[sp.Expr]:
        arguments = operation.args[:1] if isinstance(operation, Average) else operation.args
        return [argument for argument in arguments if argument.is_Symbol]

    def derivative(self, name: sp.Expr, variable: sp.Symbol) -> sp.Expr:
        """The chain rule, line by line, so that derivatives share what the values have computed."""
        if name not in self.lines:
            return sp.S.One if name == variable else sp.S.Zero
        if (name, variable) not in self._derivatives:
            self._derivatives[name, variable] = self.add(self._chain_rule(name, variable))
        return self._derivatives[name, variable]

    def _chain_rule(self, name: sp.Symbol, variable: sp.Symbol) -> sp.Expr:
        operation = self.lines[name]
        if isinstance(operation, Average):
            inner = self.derivative(operation.integrand, variable)
            return inner if inner == 0 else sp.Expr.__new__(type(operation), inner, *operation.args[1:])
        if isinstance(operation, Smoothed):
            return operation.chain_rule(
                *(self.derivative(operation.args[place], variable) for place in (0, 2, 3))
            )
        terms = []
        for place, operand in enumerate(operation.args):
            if (inner := self.derivative(operand, variable)) == 0:
                continue
            if operation.is_Add:
                terms.append(inner)
            elif operation.is_Mul:
                terms.append(sp.Mul(inner, *operation.args[:place], *operation.args[place + 1 :]))
            elif operation.is_Pow:
                terms.append(inner * self.add(operation.exp * operand ** (operation.exp - 1)))
            else:
                terms.append(inner * self.add(operation.fdiff(place + 1)))
        return sp.Add(*terms)

    def needed(self, outputs: Iterable[sp.Expr]) -> dict[sp.Symbol, sp.Expr]:
        """The lines that the outputs depend on, in order."""
        wanted = set(outputs)
        for name, operation in reversed(self.lines.items()):
            if name in wanted:
                wanted.update(self._operands(operation))
        return {name: operation for name, operation in self.lines.items() if name in wanted}
