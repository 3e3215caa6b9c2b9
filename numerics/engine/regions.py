"""A reader's functional as code. Its formula is put in standard form anew for each order that its kinks can have."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction

import sympy as sp

from derivations.algebra.standard import standard_form
from derivations.errors import NotDerivable
from derivations.functional import Functional
from derivations.objects.averages import Average, Cascade
from derivations.objects.cases import with_real_roots
from derivations.step import Line
from numerics.engine.arithmetic import Mpf, Precision, Unresolved
from numerics.engine.compile.gateway import Compiled
from numerics.engine.compile.program import Program
from numerics.engine.system import Evaluation, Parameters, System


class Regional(System):
    """The functional must be `respelt`. Raises `NotDerivable`, on evaluation, for a part that has no numerical form."""

    def __init__(self, functional: Functional) -> None:
        self.functional, self.names = functional, [variable.name for variable in functional.variables]
        # A reader's names are text, and none may reach the generated code.
        self._plain = {
            symbol: sp.Symbol(f"v{place}", **symbol.assumptions0)
            for place, symbol in enumerate((*functional.variables, *functional.parameters))
        }
        self._forms: list[tuple[dict[sp.Expr, int], System]] = []
        self._codes: dict[sp.Expr, Compiled] = {}

    def _side(self, expr: sp.Expr, values: Sequence[Fraction | Mpf], precision: Precision) -> int:
        if expr not in self._codes:
            program = Program()
            self._codes[expr] = Compiled(
                program, [program.add(expr.xreplace(self._plain))], [*self._plain.values()]
            )
        return -1 if self._codes[expr](values, precision)[0] < 0 else 1

    def _form(self, values: Sequence[Fraction | Mpf], precision: Precision) -> System:
        for sides, form in self._forms:
            if all(self._side(expr, values, precision) == side for expr, side in sides.items()):
                return form
        sides = {}

        def sign(expr: sp.Expr) -> int:
            real = with_real_roots(expr)
            if real.is_zero or real.is_positive or real.is_negative:
                return int(sp.sign(real))
            if expr.could_extract_minus_sign():
                return -sign(-expr)
            if expr.has(Average) or expr.free_symbols - set(self._plain):
                raise NotDerivable(f"its cases depend on the sign of {expr}, which holds a Gaussian")
            return sides.setdefault(expr, self._side(expr, values, precision))

        functional = self.functional
        parts = _finite([functional.expr, *functional.observables.values()])
        value, *observed = _finite([standard_form(part, sign).xreplace(self._plain) for part in parts])
        names, count = tuple(self._plain.values()), len(self.names)
        observables = dict(zip(functional.observables, observed, strict=True))
        self._forms.append(
            (sides, _system(Functional(Line("f", value), names[:count], names[count:], observables)))
        )
        return self._forms[-1][1]

    def evaluate(
        self,
        point: Sequence[Fraction | Mpf],
        parameters: Parameters,
        precision: Precision,
        hessian: bool = False,
    ) -> Evaluation:
        given = {self._plain[symbol].name: parameters[symbol.name] for symbol in self.functional.parameters}
        try:
            form = self._form([*point, *given.values()], precision)
            return form.evaluate(point, given | {"spectrum": parameters.get("spectrum")}, precision, hessian)
        except NotImplementedError as error:
            raise NotDerivable(str(error)) from None


def _finite(parts: list[sp.Expr]) -> list[sp.Expr]:
    if sp.Tuple(*parts).has(sp.nan, sp.zoo, sp.oo, -sp.oo, sp.I):
        raise Unresolved("the expression is not real and finite here")
    return parts


def _system(functional: Functional) -> System:
    if not functional.expr.has(Cascade):
        return System(functional, wary=True)
    from numerics.engine.recursion.system import RecursiveSystem  # SciPy is slow to import

    return RecursiveSystem(functional)
