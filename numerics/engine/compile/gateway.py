"""The one place where derived expressions are lambdified. The same code then runs on every arithmetic."""

from __future__ import annotations

import keyword
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import lru_cache, partial, reduce
from typing import Any

import sympy as sp
from sympy.printing.printer import Printer

from derivations.algebra.proximal import Proximal
from derivations.objects.averages import Average, GaussianAverage, Smoothed, SpectralAverage
from derivations.objects.covariance import NumericalKernel
from derivations.objects.tails import GaussianMass, H, TruncatedMoment, density
from numerics.engine.arithmetic import (
    Arithmetic,
    Mpf,
    Number,
    Operations,
    Precision,
    multiprecision,
    to_fraction,
)
from numerics.engine.arithmetic.machine import Float64
from numerics.engine.arithmetic.proximal import proximal
from numerics.engine.compile.program import AFTER, BEFORE, Program, Stage
from numerics.engine.quadrature.convolution import Convolution
from numerics.engine.quadrature.line import Pace, integrate
from numerics.engine.quadrature.nested import Nested
from numerics.engine.quadrature.spectrum import Eigenvalues

_OPS, _ARGUMENTS, _SMOOTHED = sp.symbols("ops arguments smoothed")
_FUNCTIONS = {
    sp.exp: "exp",
    sp.log: "log",
    sp.asin: "asin",
    sp.sin: "sin",
    sp.cos: "cos",
    H: "tail",
    GaussianMass: "mass",
}


def _identifier(symbol: sp.Symbol) -> str:
    return symbol.name + "_" * keyword.iskeyword(symbol.name)


def _kernel(line: Smoothed) -> str:
    """Smoothings with the same field, mean and width are components of one convolution."""
    return " ".join(map(str, line.args[1:4]))


def _solver(line: Proximal) -> str:
    return f"proximal{abs(hash(line.args[0]))}"


class _LinePrinter(Printer):
    """Prints one operation. Every constant is built at call time, and anything unknown is refused."""

    printmethod = "_never"

    def _operand(self, operand: sp.Expr) -> str:
        return f"ops.rational({operand}, 1)" if operand.is_Integer else self._print(operand)

    def emptyPrinter(self, expr: Any) -> str:
        if isinstance(expr, list | tuple):
            return f"[{', '.join(map(self._print, expr))}]"
        if isinstance(expr, sp.Symbol | sp.Integer | str):
            return _identifier(expr) if isinstance(expr, sp.Symbol) else f"({expr})"
        if isinstance(expr, sp.Rational):
            return f"ops.rational({expr.p}, {expr.q})"
        if expr in (sp.pi, sp.E):
            return "ops.pi" if expr == sp.pi else "ops.exp(ops.rational(1, 1))"
        if isinstance(expr, Smoothed):
            function, _, mean, _, order = expr.args
            return f"smoothed['{_kernel(expr)}']({mean})[{order}]['{function}']"
        if isinstance(expr, TruncatedMoment):
            return f"ops.moment({expr.args[0]}, {', '.join(map(self._operand, expr.args[1:]))})"
        if isinstance(expr, Proximal):
            return f"{_solver(expr)}(ops, {', '.join(map(self._operand, expr.args[2:]))})"
        if isinstance(expr, NumericalKernel):
            return f"ops.applied(kernel{id(expr.func)}, {self._operand(expr.args[0])}, {expr.args[1]})"
        if expr.is_Add or expr.is_Mul:
            return (" + " if expr.is_Add else " * ").join(map(self._print, expr.args))
        operands = list(map(self._operand, expr.args))
        if expr.is_Pow and expr.exp == sp.S.Half:
            return f"ops.sqrt({operands[0]})"
        if expr.is_Pow and expr.exp.is_Integer:
            # Arb's power of a ball around zero is NaN; its product is not.
            return f"1 / {operands[0]}" if expr.exp == -1 else " * ".join(operands[:1] * int(expr.exp))
        if expr.func in _FUNCTIONS:
            return f"ops.{_FUNCTIONS[expr.func]}({', '.join(operands)})"
        raise NotImplementedError(f"no numerical form for {expr.func.__name__}")


def _lambdify(arguments: Sequence[Any], lines: Sequence[Any], outputs: Sequence[Any]) -> Callable[..., Any]:
    # SymPy is slow to sort hundreds of arguments, so they go in as one, and the first line unpacks it.
    unpacking = (f"[{', '.join(map(_identifier, arguments))}]", _ARGUMENTS)
    solvers = {
        _solver(line): partial(proximal, straight(line.args[:1], line.bound, [(), line.bound]))
        for _, line in lines
        if isinstance(line, Proximal)
    }
    kernels = {line.func for _, line in lines if isinstance(line, NumericalKernel)}
    solvers |= {f"kernel{id(kernel)}": partial(_kernel_value, kernel) for kernel in kernels}
    code = sp.lambdify(
        [_OPS, _ARGUMENTS],
        list(outputs),
        modules=[solvers],
        printer=_LinePrinter(),
        cse=lambda results: ([unpacking, *lines], results),
        use_imps=False,
        docstring_limit=0,
    )

    def run(ops: Operations, *values: Any) -> Any:
        return code(ops, values)

    return run


def straight(
    exprs: Sequence[sp.Expr],
    arguments: Sequence[sp.Symbol],
    derivatives: Sequence[Sequence[sp.Symbol]] = ((),),
) -> Callable[..., list[Any]]:
    """`code(ops, *values)` for expressions with no average: each of these derivatives of each expression."""
    names = {symbol: sp.Symbol(f"x{k}") for k, symbol in enumerate(arguments)}  # a name may be LaTeX
    program = Program()
    outputs = [
        reduce(program.derivative, map(names.__getitem__, variables), program.add(expr.xreplace(names)))
        for expr in map(sp.S, exprs)
        for variables in derivatives
    ]
    return _lambdify(list(names.values()), list(program.needed(outputs).items()), outputs)


class Compiled:
    """`Compiled(program, outputs, arguments)(values, precision)` gives the outputs as mpmath numbers.

    If it is `wary`, as for integrands that nobody has looked at, the quadrature also heeds every exponential.
    """

    def __init__(
        self, program: Program, outputs: Sequence[sp.Expr], arguments: Sequence[sp.Symbol], wary: bool = False
    ) -> None:
        used = program.needed(outputs)
        averages = {name: line for name, line in used.items() if isinstance(line, Average)}
        nests: dict[sp.Symbol, list[sp.Symbol]] = {}
        for name in [name for name, line in averages.items() if line.variable in program.outer]:
            nests.setdefault(averages.pop(name).variable, []).append(name)
        kernels: dict[str, list[Smoothed]] = {}
        for line in used.values():
            if isinstance(line, Smoothed):
                kernels.setdefault(_kernel(line), []).append(line)
        # For each variable of integration, what is to be integrated, by the name that will hold the result.
        groups: dict[sp.Symbol, dict[sp.Symbol, sp.Expr]] = {}
        spectral = {average.variable for average in averages.values() if isinstance(average, SpectralAverage)}
        for name, average in averages.items():
            if not isinstance(average, GaussianAverage | SpectralAverage):
                raise NotImplementedError(f"no numerical form for {type(average).__name__}")
            weight = 1 if average.variable in spectral else program.add(density(average.variable))
            groups.setdefault(average.variable, {})[name] = program.add(weight * average.integrand)
        features = {
            variable: self._features(program, variable, group, *[sp.exp] * wary)
            for variable, group in groups.items()
        }
        # In the program's order, a function comes before those that are built from it.
        tables = {
            kernel: {name: name for name in used if any(line.args[0] == name for line in smoothings)}
            for kernel, smoothings in kernels.items()
        }
        for kernel, table in tables.items():
            features[kernel] = self._features(program, kernels[kernel][0].args[1], table, sp.exp)
        extras = [name for group in groups.values() for name in group.values()]
        extras += [name for pairs in features.values() for pair in pairs for name in pair]
        lines = program.needed([*outputs, *extras])
        for variable, names in nests.items():
            call = f"smoothed['{variable}']({program.outer[variable]})"
            lines |= {name: f"{call}[{k}]" for k, name in enumerate(names)}

        def at(stage: Stage) -> list[tuple[sp.Symbol, sp.Expr]]:
            return [
                line for line in lines.items() if program.stage(line[0]) == stage and line[0] not in averages
            ]

        def at_nodes(
            variable: sp.Symbol, group: dict[sp.Symbol, sp.Expr]
        ) -> tuple[Callable[..., Any], Callable[..., Any]]:
            integrand = _lambdify([_SMOOTHED, *known, variable], at(variable), list(group.values()))
            return integrand, _lambdify(known, [], features[variable])

        known = [*arguments, *(name for name, _ in at(BEFORE))]
        self._pace, self._wary = Pace(), wary
        self._before = _lambdify(arguments, at(BEFORE), known)
        self._integrals = [
            (variable in spectral, *at_nodes(variable, group)) for variable, group in groups.items()
        ]
        self._after = _lambdify(
            [*known, *(name for group in groups.values() for name in group)], at(AFTER), outputs
        )
        self._nests = {}
        for variable, names in nests.items():
            integrands, outer = [used[name].integrand for name in names], program.outer[variable]
            own = program.needed(integrands)
            shared = [line for line in at(outer) if line[0] in own]
            given = [outer, *(name for name, _ in shared)]
            self._nests[variable.name] = (
                _lambdify([_SMOOTHED, *known, outer], shared, given),
                _lambdify([_SMOOTHED, *known, *given, variable], at(variable), integrands),
            )
        self._inner = {}
        for kernel, table in tables.items():
            _, field, _, width, _ = kernels[kernel][0].args
            own = program.needed(table)
            self._inner[kernel] = (
                _lambdify(
                    [_SMOOTHED, *known, field], [line for line in at(field) if line[0] in own], list(table)
                ),
                _lambdify(known, [], features[kernel]),
                _lambdify(known, [], [width]),
                [name.name for name in table],
                1 + max(int(line.args[4]) for line in kernels[kernel]),
            )

    @staticmethod
    def _features(
        program: Program, variable: sp.Symbol, group: dict[sp.Symbol, sp.Expr], *others: type
    ) -> list[list[sp.Expr]]:
        """(intercept, slope) of each argument of H that is linear in the variable: H turns over where it is 0.

        So does a cosh, which a wide kernel could miss: `others` adds the exponentials that it is made of.
        """

        def at_zero(name: sp.Expr) -> sp.Expr:
            if program.stage(name) == BEFORE or name == variable:
                return sp.S.Zero if name == variable else name
            operation = program.lines[name]
            return program.add(operation.func(*map(at_zero, operation.args)))

        lines = program.needed(group.values()).items()
        tails = (
            program.lines[name]
            for name, line in lines
            if isinstance(line, (H, GaussianMass, *others)) and program.stage(name) == variable
        )
        slopes = {edge: program.derivative(edge, variable) for line in tails for edge in line.args}
        found = []
        for edge, slope in slopes.items():
            if slope and program.stage(slope) == BEFORE:
                found.append([at_zero(edge), slope])
            elif others and (bend := program.derivative(slope, variable)) and program.stage(bend) == BEFORE:
                root = (bend**2 + 1) ** sp.Rational(1, 4)  # a bell, at most as wide as the density
                found.append([program.add(at_zero(slope) * bend / root**3), program.add(root)])
        return found

    def __call__(
        self, values: Sequence[Fraction | Mpf], precision: Precision, spectrum: Eigenvalues | None = None
    ) -> list[Mpf]:
        ops = precision.arithmetic

        def features(edges: Callable[..., Any]) -> list[tuple[float, float]]:
            pairs = [[float(ops.result(part)) for part in pair] for pair in edges(ops, *known)]
            return [(-intercept / slope, 1 / abs(slope)) for intercept, slope in pairs if slope]

        with ops.active():
            known = self._before(ops, *map(ops.number, values))
            smoothed: dict[str, Convolution | Nested] = {}
            for kernel, (table, edges, width, names, orders) in self._inner.items():
                function = partial(table, ops, smoothed, *known)
                smoothed[kernel] = Convolution(
                    ops,
                    function,
                    names,
                    ops.rational(1, 1) * width(ops, *known)[0],
                    orders,
                    features(edges),
                    precision.digits,
                    self._wary,
                )
            for name, codes in self._nests.items():
                shared, function = (partial(code, ops, smoothed, *known) for code in codes)
                smoothed[name] = Nested(ops, shared, function, precision.digits, self._wary)
            averages: list[Any] = []
            for spectral, integrand, edges in self._integrals:
                function = partial(integrand, ops, smoothed, *known)
                if not spectral:
                    averages.extend(integrate(ops, function, features(edges), precision.digits, self._pace))
                elif spectrum is not None:
                    averages.extend(spectrum.average(ops, function))
            return [ops.result(value) for value in self._after(ops, *known, *averages)]


@lru_cache(maxsize=16)
def _kernel_code(kernel: sp.FunctionClass, at_one: bool) -> Compiled:
    program, q = Program(), sp.Symbol("q", positive=True)
    if at_one:
        return Compiled(program, [sp.S.One, *map(program.add, kernel.at_one)], [q], wary=True)
    value = program.add(kernel.inside(q))
    slope = program.derivative(value, q)
    return Compiled(program, [value, slope, program.derivative(slope, q)], [q], wary=True)


@lru_cache(maxsize=256)
def _kernel_at(kernel: sp.FunctionClass, ops: Arithmetic, at: Fraction) -> list[Mpf]:
    """Δ, Δ′ and Δ″. Two passes in one arithmetic share them, so beyond machine numbers they get all its digits."""
    if isinstance(ops, Float64):
        return _kernel_code(kernel, at == 1)([at], Precision(ops, 13))
    return _kernel_code(kernel, at == 1)(
        [at], Precision(multiprecision("arb", ops.digits + 10), ops.digits - 8)
    )


def _kernel_value(kernel: sp.FunctionClass, ops: Arithmetic, at: Number, order: int) -> Number:
    return ops.number(_kernel_at(kernel, ops, to_fraction(ops.result(at)))[order])
