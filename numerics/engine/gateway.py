"""The one place where derived expressions are lambdified. The same code then runs on every arithmetic."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from typing import Any

import sympy as sp
from sympy.printing.printer import Printer

from derivations.algebra.averages import Average, GaussianAverage
from derivations.algebra.tails import GaussianMass, H, density
from numerics.engine.arithmetic import FLOAT64, Arithmetic, Mpf, multiprecision
from numerics.engine.program import AFTER, BEFORE, Program, Stage
from numerics.engine.quadrature import integrate

_OPS = sp.Symbol("ops")
_FUNCTIONS = {sp.exp: "exp", sp.log: "log", H: "tail", GaussianMass: "mass"}


@dataclass(frozen=True)
class Precision:
    """The numbers to compute with, and the digits that the quadrature aims at."""

    arithmetic: Arithmetic
    digits: int

    @classmethod
    def of(cls, engine: str, digits: int, guard: int) -> Precision:
        """The quadrature gets `guard` digits for cancellation after it, and the arithmetic as many again."""
        return cls(multiprecision(engine, 10 * ((digits + 2 * guard) // 10 + 2)), digits + guard)


DOUBLE = Precision(FLOAT64, 11)


class _LinePrinter(Printer):
    """Prints one operation. Every constant is built at call time, and anything unknown is refused."""

    printmethod = "_never"

    def emptyPrinter(self, expr: Any) -> str:
        if isinstance(expr, list | tuple):
            return f"[{', '.join(map(self._print, expr))}]"
        if isinstance(expr, sp.Symbol | sp.Integer | str):
            return expr.name if isinstance(expr, sp.Symbol) else f"({expr})"
        if isinstance(expr, sp.Rational):
            return f"ops.rational({expr.p}, {expr.q})"
        if expr in (sp.pi, sp.E):
            return "ops.pi" if expr == sp.pi else "ops.exp(ops.rational(1, 1))"
        if expr.is_Add or expr.is_Mul:
            return (" + " if expr.is_Add else " * ").join(map(self._print, expr.args))
        operands = [f"ops.rational({a}, 1)" if a.is_Integer else self._print(a) for a in expr.args]
        if expr.is_Pow and expr.exp == sp.S.Half:
            return f"ops.sqrt({operands[0]})"
        if expr.is_Pow and expr.exp.is_Integer:
            # Arb's power of a ball around zero is NaN; its product is not.
            return f"1 / {operands[0]}" if expr.exp == -1 else " * ".join(operands[:1] * int(expr.exp))
        if expr.func in _FUNCTIONS:
            return f"ops.{_FUNCTIONS[expr.func]}({', '.join(operands)})"
        raise NotImplementedError(f"no numerical form for {expr.func.__name__}")


def _lambdify(arguments: Sequence[Any], lines: Sequence[Any], outputs: Sequence[Any]) -> Callable[..., Any]:
    return sp.lambdify(
        [_OPS, *arguments],
        list(outputs),
        modules=[{}],
        printer=_LinePrinter(),
        cse=lambda results: (lines, results),
        use_imps=False,
        docstring_limit=0,
    )


class Compiled:
    """`Compiled(program, outputs, arguments)(values, precision)` gives the outputs as mpmath numbers."""

    def __init__(self, program: Program, outputs: Sequence[sp.Expr], arguments: Sequence[sp.Symbol]) -> None:
        averages = {name: line for name, line in program.needed(outputs).items() if isinstance(line, Average)}
        groups: dict[sp.Symbol, dict[sp.Symbol, sp.Expr]] = {}
        for name, average in averages.items():
            if not isinstance(average, GaussianAverage):
                raise NotImplementedError(f"no numerical form for {type(average).__name__}")
            weight = program.add(density(average.variable))
            groups.setdefault(average.variable, {})[name] = program.add(weight * average.integrand)
        features = {variable: self._features(program, variable, group) for variable, group in groups.items()}
        extras = [name for group in groups.values() for name in group.values()]
        extras += [name for pairs in features.values() for pair in pairs for name in pair]
        lines = program.needed([*outputs, *extras])

        def at(stage: Stage) -> list[tuple[sp.Symbol, sp.Expr]]:
            return [
                line for line in lines.items() if program.stage(line[0]) == stage and line[0] not in averages
            ]

        known = [*arguments, *(name for name, _ in at(BEFORE))]
        self._before = _lambdify(arguments, at(BEFORE), known)
        self._integrals = [
            (
                _lambdify([*known, variable], at(variable), list(group.values())),
                _lambdify(known, [], features[variable]),
            )
            for variable, group in groups.items()
        ]
        self._after = _lambdify(
            [*known, *(name for group in groups.values() for name in group)], at(AFTER), outputs
        )

    @staticmethod
    def _features(
        program: Program, variable: sp.Symbol, group: dict[sp.Symbol, sp.Expr]
    ) -> list[list[sp.Expr]]:
        """(intercept, slope) of each argument of H that is linear in the variable: H turns over where it is 0."""

        def at_zero(name: sp.Expr) -> sp.Expr:
            if program.stage(name) == BEFORE or name == variable:
                return sp.S.Zero if name == variable else name
            operation = program.lines[name]
            return program.add(operation.func(*map(at_zero, operation.args)))

        tails = (
            line for line in program.needed(group.values()).values() if isinstance(line, H | GaussianMass)
        )
        slopes = {edge: program.derivative(edge, variable) for line in tails for edge in line.args}
        return [
            [at_zero(edge), slope]
            for edge, slope in slopes.items()
            if slope and program.stage(slope) == BEFORE
        ]

    def __call__(self, values: Sequence[Fraction | Mpf], precision: Precision) -> list[Mpf]:
        ops = precision.arithmetic
        with ops.active():
            known = self._before(ops, *map(ops.number, values))
            averages: list[Any] = []
            for integrand, edges in self._integrals:
                pairs = [[float(ops.result(part)) for part in pair] for pair in edges(ops, *known)]
                features = [(-intercept / slope, 1 / abs(slope)) for intercept, slope in pairs if slope]
                averages.extend(integrate(ops, partial(integrand, ops, *known), features, precision.digits))
            return [ops.result(value) for value in self._after(ops, *known, *averages)]
