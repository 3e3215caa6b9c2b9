"""Evaluate a folded expression from its definition, by brute force."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import sympy as sp
from sympy.core.function import AppliedUndef
from sympy.core.relational import Relational

from derivations.checks import arithmetic, branches, extrema, integrals, samples
from derivations.checks.arithmetic import Accuracy, NotReal
from derivations.checks.branches import Edge, degree
from derivations.checks.explicit import Jointly, LatticeSum, Sizes, write_out
from derivations.objects.averages import Average, DualAverage, GaussianAverage
from derivations.objects.nodes import OverlapIntegral
from derivations.objects.tails import GaussianMass, H, density

Point = Mapping[sp.Symbol, Any]

_PRECISE_COST = 40  # of an operation in mpmath, against one on floats
_NAMES = {
    **{getattr(sp, name): name for name in (*arithmetic.FUNCTIONS, "re", "im", "erfi") if hasattr(sp, name)},
    **{H: "tail", GaussianMass: "mass", sp.Abs: "abs", sp.Max: "max", sp.Min: "min", sp.sign: "sign"},
    **{sp.ceiling: "ceil", sp.conjugate: "conj", sp.loggamma: "loggamma"},
}
_RECIPROCALS = {
    sp.cot: sp.tan,
    sp.sec: sp.cos,
    sp.csc: sp.sin,
    sp.coth: sp.tanh,
    sp.sech: sp.cosh,
    sp.csch: sp.sinh,
}


@dataclass(frozen=True)
class Setting:
    """What to put for each generic ingredient."""

    sizes: Sizes = field(default_factory=dict)
    functions: Mapping[Any, Callable[..., sp.Expr]] = field(default_factory=dict)
    prior: integrals.Nodes | None = samples.PRIOR  # None for a unit Gaussian
    labels: integrals.Nodes = samples.LABELS
    spectrum: integrals.Nodes = samples.SPECTRUM
    shortcut: Callable[[sp.Expr], sp.Expr] = sp.S  # saves quadratures in an expression that is written out


def setting_for(*exprs: sp.Expr, **choices: Any) -> Setting:
    """With stand-ins that suit these expressions."""
    prior = samples.LATTICE_PRIOR if sp.Tuple(*exprs).has(OverlapIntegral) else samples.PRIOR
    return replace(Setting(functions=samples.stand_ins(*exprs), prior=prior), **choices)


class Evaluator:
    """`Evaluator(expr, setting)(point, accuracy)` is the value of the expression.

    A `reference` sets the domain of a comparison: if the accuracy says so, it raises `NotReal` where it is complex.
    """

    def __init__(self, expr: sp.Expr, setting: Setting | None = None, reference: bool = False) -> None:
        self.source, self.setting, self._reference = sp.S(expr), setting or Setting(), reference
        written = self.source
        for function, body in self.setting.functions.items():
            written = written.replace(function, body)
        if written.has(sp.Derivative):  # of a generic function, which now has a stand-in
            written = written.replace(
                lambda node: isinstance(node, sp.Derivative | sp.Subs), lambda node: node.doit()
            )
        self.expr = self.setting.shortcut(write_out(written, self.setting.sizes))
        self.symbols = sorted(self.expr.free_symbols, key=str)
        self.crossed: set[Edge] = set()  # the kinks of its integrands that a quadrature has crossed
        self._complex = self.expr.has(sp.I, LatticeSum, DualAverage)
        self._code: dict[bool, tuple[_Printer, Any]] = {}
        self._compiled: dict[Any, Callable[..., Any]] = {}

    def __call__(self, point: Point, accuracy: Accuracy = Accuracy()) -> Any:  # noqa: B008
        if not self._complex:
            try:
                return self._value(point, accuracy, real=True)
            except (ValueError, TypeError):
                if self._reference and accuracy.real:
                    raise NotReal("it is not real there") from None
        # A wrong line may well take the root or logarithm of a negative number.
        return self._value(point, accuracy, real=False)

    def _value(self, point: Point, accuracy: Accuracy, real: bool) -> Any:
        jittered = accuracy.jitter is not None
        if jittered not in self._code:
            printer = _Printer(self.setting, jittered)
            body = printer.print(self.expr)
            # The source holds only names that the printer made up, and numbers.
            source = f"lambda I, {', '.join(map(printer.name, self.symbols))}: {body}"
            self._code[jittered] = printer, compile(source, "<check>", "eval")
        printer, code = self._code[jittered]
        key = accuracy.digits, accuracy.jitter, real
        if key not in self._compiled:
            self._compiled[key] = eval(code, printer.namespace(accuracy, real))
        cost = printer.operations * (1 if accuracy.digits is None else _PRECISE_COST)
        integrator = integrals.Integrator(accuracy, cost)
        integrator.spend(1)
        value = self._compiled[key](integrator, *(accuracy.number(point[s]) for s in self.symbols))
        self.crossed.update(printer.kinks[name] for name in integrator.crossed)
        return value


def evaluators(before: sp.Expr, *others: sp.Expr, **choices: Any) -> list[Evaluator]:
    """For a line, which sets the domain, and for those that are compared with it."""
    setting = setting_for(before, *others, **choices)
    return [Evaluator(before, setting, reference=True), *(Evaluator(other, setting) for other in others)]


def _uncovered() -> Any:
    raise ArithmeticError("no case of a Piecewise applies")


class _Printer:
    """Python source for an expression, in which each folded node is a call of the integrator `I` on a lambda."""

    def __init__(self, setting: Setting, jittered: bool) -> None:
        self._setting, self._jittered = setting, jittered
        self._names: dict[sp.Symbol, str] = {}
        self._constants: dict[sp.Expr, str] = {}
        self.kinks: list[Edge] = []
        self.operations = 1

    def namespace(self, accuracy: Accuracy, real: bool) -> dict[str, Any]:
        numbers, digits = accuracy.context, accuracy.digits or 17
        constants = {}
        for number, name in self._constants.items():
            parts = (number.evalf(digits + 5) if number.is_finite else number).as_real_imag()
            value, imaginary = (numbers.mpf(part) if part.is_Float else float(part) for part in parts)
            constants[name] = numbers.mpc(value, imaginary) if imaginary else numbers.mpf(value)
        size = numbers.mpf(10) ** -(accuracy.jitter or 0)
        return {
            **arithmetic.functions(accuracy.digits, real),
            **constants,
            **{f"j{k}": 1 + size * math.sin(k * k + 1) for k in range(7)},
            "wobble": lambda t: 1 + size * math.sin(1 + 2 * float(t)),
            **{"setting": self._setting, "samples": samples, "extrema": extrema, "uncovered": _uncovered},
            **{"Curve": integrals.Curve, "Shape": integrals.Shape, "inf": math.inf},
        }

    def name(self, symbol: sp.Symbol) -> str:
        return self._names.setdefault(symbol, f"v{len(self._names)}")

    def print(self, node: sp.Basic) -> str:
        self.operations += 1
        if node.is_Symbol:
            return self.name(node)
        if node.is_Float:
            return self.print(sp.Rational(node))
        if node.is_Atom and node.is_number:
            if node in (sp.nan, sp.zoo):
                raise NotImplementedError("it has no finite value")
            return self._constants.setdefault(node, f"c{len(self._constants)}")
        if node.func in _NAMES:
            return f"{_NAMES[node.func]}({', '.join(map(self.print, node.args))})"
        if node.func in _RECIPROCALS:
            return f"(1/{self.print(_RECIPROCALS[node.func](*node.args))})"
        for kind in type(node).__mro__:
            if method := getattr(self, f"_print_{kind.__name__}", None):
                return f"({method(node)})"
        missing = "no stand-in" if isinstance(node, AppliedUndef) else "no numerical form"
        raise NotImplementedError(f"{missing} for {node.func.__name__}")

    def _print_Add(self, total: sp.Add) -> str:
        factors = (f"j{(self.operations + k) % 7}*" * self._jittered for k in range(len(total.args)))
        return "+".join(map(str.__add__, list(factors), map(self.print, total.args)))

    def _print_Mul(self, product: sp.Mul) -> str:
        return "*".join(map(self.print, product.args))

    def _print_Pow(self, power: sp.Pow) -> str:
        base = self.print(power.base)
        if power.exp.is_Integer:
            return f"1/{base}" if power.exp == -1 else f"{base}**{power.exp}"
        if power.exp.is_Rational and power.exp.q == 2:
            return f"sqrt({base})" + f"**{power.exp.p}" * (power.exp.p != 1)
        return f"power({base}, {self.print(power.exp)})"

    def _print_factorial(self, node: sp.Expr) -> str:
        return self.print(node.rewrite(sp.gamma))

    _print_binomial = _print_factorial

    def _print_Heaviside(self, step: sp.Expr) -> str:
        argument, middle = map(self.print, step.args)
        return f"(0.0, {middle}, 1.0)[1 + int(sign({argument}))]"

    def _print_KroneckerDelta(self, delta: sp.Expr) -> str:
        return f"float({' == '.join(map(self.print, delta.args))})"

    def _print_Piecewise(self, cases: sp.Piecewise) -> str:
        branches = (f"{self.print(value)} if {self.print(holds)} else " for value, holds in cases.args)
        return "".join(branches) + "uncovered()"

    def _print_Relational(self, condition: Relational) -> str:
        return f" {condition.rel_op} ".join(map(self.print, condition.args))

    def _print_BooleanAtom(self, truth: sp.Basic) -> str:
        return str(bool(truth))

    def _print_BooleanFunction(self, condition: sp.Basic) -> str:
        condition = condition.to_nnf(simplify=False)
        if not isinstance(condition, sp.And | sp.Or):
            return self.print(condition)
        return f" {type(condition).__name__.lower()} ".join(map(self.print, condition.args))

    def _lambda(self, body: sp.Expr, *variables: sp.Symbol) -> str:
        return f"(lambda {', '.join(map(self.name, variables))}: {self.print(body)})"

    def _integrand(self, body: sp.Expr, variable: sp.Symbol) -> str:
        name = self.name(variable)
        return f"(lambda {name}: {f'wobble({name})*' * self._jittered}{self.print(body)})"

    def _shape(self, body: sp.Expr, variable: sp.Symbol, weight: sp.Expr = sp.S.Zero) -> str:
        """`weight` is the logarithm of the density, which moves the peak of an exponential."""
        free, operations = body.free_symbols, self.operations

        def curve(part: sp.Expr, name: int = 0) -> str:
            return f"Curve({self._lambda(part, variable)}, {degree(part, variable)}, {name})"

        kinks = []
        for edge in branches.all_edges(body):
            if edge.kind == "switch" and variable in edge.gap.free_symbols <= free:
                kinks.append(curve(edge.gap, len(self.kinks)))
                self.kinks.append(edge)
        arguments, denominators = branches.quick_parts(body)
        exponents = {node.exp for node in body.atoms(sp.exp)} | {
            p for p in arguments if degree(p, variable) == 2
        }
        arguments += [part + weight for part in arguments if part in exponents and weight]
        lists = [kinks]
        for parts in (arguments, denominators):
            # The variables of inner averages are taken at their means.
            central = (part.xreplace(dict.fromkeys(part.free_symbols - free, sp.S.Zero)) for part in parts)
            own = (
                p for p in central if variable in p.free_symbols and not p.has(sp.nan, sp.zoo) and p != weight
            )
            lists.append([curve(part) for part in dict.fromkeys(own)])
        powers = (
            sp.Add(*(f.exp for f in sp.Mul.make_args(term) if isinstance(f, sp.exp)))
            for term in sp.Add.make_args(body)
        )
        lists.append(
            [
                curve(p + weight)
                for p in powers
                if weight and 2 < degree(p, variable) < math.inf and p.free_symbols <= free
            ]
        )
        self.operations = operations
        return f"Shape({', '.join('[' + ', '.join(curves) + ']' for curves in lists)})"

    def _print_GaussianAverage(self, average: Average) -> str:
        body, variable = average.integrand, average.variable
        order = degree(body, variable)
        shape = self._shape(body, variable, -(variable**2) / 2) if order > 60 else "None"
        return f"I.gaussian({self._integrand(body, variable)}, {order}, {shape})"

    def _print_Integral(self, integral: sp.Integral) -> str:
        *inner, (variable, *ends) = integral.limits
        if len(ends) != 2:
            raise NotImplementedError(f"the integral over {variable} has no limits")
        body = sp.Integral(integral.function, *inner) if inner else integral.function
        limits = ", ".join(map(self.print, ends))
        return f"I.integral({self._integrand(body, variable)}, {limits}, {self._shape(body, variable)})"

    def _discrete(self, average: Average, atoms: str) -> str:
        return f"I.discrete({self._integrand(average.integrand, average.variable)}, {atoms})"

    def _print_PriorAverage(self, average: Average) -> str:
        if self._setting.prior is None:
            return self.print(GaussianAverage(*average.args))
        return self._discrete(average, "setting.prior")

    def _print_LabelAverage(self, average: Average) -> str:
        return self._discrete(average, "setting.labels")

    def _print_SpectralAverage(self, average: Average) -> str:
        return self._discrete(average, "setting.spectrum")

    def _print_GenericAverage(self, average: Average) -> str:
        return self._discrete(average, repr(samples.generic_law(average.args[3].name)))

    def _print_DualAverage(self, average: Average) -> str:
        return self._discrete(average, f"samples.fourier_weights({self.print(average.args[3])})")

    def _rows(self, rows: sp.Tuple) -> str:
        return "[" + ", ".join(f"[{', '.join(map(self.print, row))}]" for row in rows) + "]"

    def _print_Diagonalised(self, trace: sp.Expr) -> str:
        function, *matrices = trace.args
        rows = ", ".join(map(self._rows, matrices))
        return f"I.diagonalised({self._lambda(function.expr, *function.variables)}, {rows})"

    def _print_SlopeAtZero(self, slope: sp.Expr) -> str:
        return f"extrema.slope({self._lambda(*slope.args)}, 0.0, I.accuracy.step(1e-3))"

    def _print_Jointly(self, average: Jointly) -> str:
        body, variables, rows = average.args
        # Through the triangular factor, the k-th unit Gaussian reaches the variables from k on.
        degrees = [degree(body, variable) for variable in variables]
        totals = [sum(degrees[k:]) for k in range(len(degrees))]
        return f"I.jointly({self._lambda(body, *variables)}, {self._rows(rows)}, {totals}, sqrt)"

    def _print_LatticeSum(self, integral: LatticeSum) -> str:
        body, overlaps, conjugates, replicas, dimension = integral.args
        return f"I.lattice_sum({self._lambda(body, *overlaps, *conjugates)}, {replicas}, {dimension})"

    def _print_Minimum(self, minimum: sp.Expr) -> str:
        return f"extrema.minimum(I, {self._lambda(*minimum.args)}, {self._shape(*minimum.args)})"

    def _print_TruncatedMoment(self, band: sp.Expr) -> str:
        (power, square, linear, *ends), t = band.args, sp.Dummy(real=True)
        return self.print(sp.Integral(density(t) * t**power * sp.exp(square * t**2 + linear * t), (t, *ends)))

    def _print_Proximal(self, point: sp.Expr) -> str:
        slope, variable, field, susceptibility = point.args
        return f"extrema.rising_zero(I, {self._lambda(variable + susceptibility * slope - field, variable)})"

    def _print_Extremum(self, extremum: sp.Expr) -> str:
        start = [samples.typical(variable) for variable in extremum.bound]
        positive = [bool(variable.is_positive) for variable in extremum.bound]
        return f"extrema.stationary_value(I, {self._lambda(*extremum.args)}, {start}, {positive})"
