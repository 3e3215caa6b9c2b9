"""A functional that holds a `Cascade`, or one for each label, ready to evaluate."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

import sympy as sp

from derivations.functional import Functional
from derivations.objects.averages import Cascade
from derivations.objects.nodes import outermost
from numerics.engine.arithmetic import Mpf, Number, Precision, Unresolved
from numerics.engine.arithmetic.jets import Jet, Jets
from numerics.engine.compile.gateway import straight
from numerics.engine.recursion import cascade
from numerics.engine.system import Evaluation, Parameters, System


def _as_jets(values: Sequence[Number], like: Jet) -> list[Jet]:
    """What depends on no variable comes out of generated code as a plain number."""
    return [value if isinstance(value, Jet) else like * 0 + value for value in values]


class _Recursion:
    """One `Cascade` of a functional, as a function of all its variables and parameters."""

    def __init__(self, node: Cascade, functional: Functional) -> None:
        function, _, variances, exponents = node.args
        varying, fixed = (
            [symbol for symbol in symbols if function.has(symbol)]
            for symbols in (functional.variables, functional.parameters)
        )
        self._innermost, self._fixed = cascade.innermost(function, varying, fixed), [s.name for s in fixed]
        self._outer = [variances[0]] if variances[0] != 0 else []
        levels = [part for level in zip(variances[1:], exponents, strict=True) for part in level]
        self._inputs = straight(
            [*varying, *self._outer, *levels], [*functional.variables, *functional.parameters]
        )

    def __call__(
        self,
        jets: Jets,
        arguments: Sequence[Number],
        parameters: Parameters,
        precision: Precision,
        hessian: bool,
    ) -> Jet:
        inputs, first = _as_jets(self._inputs(jets, *arguments), arguments[0]), self._innermost.varying
        values, levels = [jet.value for jet in inputs], first + len(self._outer)
        if not all(float(value) > 0 for value in values[first:]):
            raise Unresolved("a variance or an exponent is not positive here")
        given = [*values[:first], *(precision.arithmetic.number(parameters[name]) for name in self._fixed)]
        variances, exponents = values[first:levels] + values[levels::2], values[levels + 1 :: 2]
        return jets.composed(
            *cascade.evaluate(self._innermost, given, variances, exponents, precision, hessian), inputs
        )


class RecursiveSystem(System):
    """With a `chart`, generated code for the variables, points and derivatives are in the chart's coordinates."""

    def __init__(self, functional: Functional, chart: Callable[..., list[Any]] | None = None) -> None:
        self._chart = chart
        self.functional, self.names = functional, [variable.name for variable in functional.variables]
        names = {node: sp.Dummy() for node in outermost(functional.expr, Cascade)}
        self._recursions = [_Recursion(node, functional) for node in names]
        outputs = [expr.xreplace(names) for expr in (functional.expr, *functional.observables.values())]
        self._outputs = straight(outputs, [*functional.variables, *functional.parameters, *names.values()])

    def evaluate(
        self,
        point: Sequence[Fraction | Mpf],
        parameters: Parameters,
        precision: Precision,
        hessian: bool = False,
    ) -> Evaluation:
        ops = precision.arithmetic
        with ops.active():
            jets = Jets(ops, hessian)
            arguments = jets.variables([ops.number(value) for value in point])
            arguments = self._chart(jets, *arguments) if self._chart else arguments
            arguments += [ops.number(parameters[symbol.name]) for symbol in self.functional.parameters]
            values = (each(jets, arguments, parameters, precision, hessian) for each in self._recursions)
            total, *observed = _as_jets(self._outputs(jets, *arguments, *values), arguments[0])
            return Evaluation(
                ops.result(total.value),
                {
                    name: ops.result(jet.value)
                    for name, jet in zip(self.functional.observables, observed, strict=True)
                },
                [ops.result(slope) for slope in total.gradient],
                [[ops.result(entry) for entry in row] for row in total.hessian]
                if total.hessian is not None
                else [],
            )
