"""A functional and its saddle-point equations, to evaluate anywhere."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from inspect import Parameter, Signature

from derivations.functional import Functional
from numerics.engine import refine
from numerics.engine.arithmetic import EXCLUSIVE, Mpf
from numerics.engine.system import Evaluation, system
from numerics.errors import InputError, advising
from numerics.io import inputs
from numerics.io.inputs import Real
from numerics.io.rounding import rounded

_LARGEST = 10**30


@dataclass(frozen=True)
class SaddlePointEquations:
    """Order parameters go in by position or by name; every value comes out right to `digits` digits.

    `functional` holds the SymPy expressions that are evaluated.
    """

    functional: Functional
    parameters: dict[str, Fraction]
    digits: int
    engine: str

    def value(self, *point: Real, **named: Real) -> Mpf:
        """The functional."""
        return rounded(self._evaluate(point, named).value, self.digits)

    def residuals(self, *point: Real, **named: Real) -> tuple[Mpf, ...]:
        """Its derivative in each order parameter."""
        return tuple(rounded(slope, self.digits) for slope in self._evaluate(point, named).gradient)

    def _evaluate(self, point: tuple[Real, ...], named: dict[str, Real]) -> Evaluation:
        names = [variable.name for variable in self.functional.variables]
        signature = Signature([Parameter(name, Parameter.POSITIONAL_OR_KEYWORD) for name in names])
        try:
            given = signature.bind(*point, **named).arguments
        except TypeError:
            raise InputError(f"the order parameters must be exactly {', '.join(names)}") from None
        values = [_order_parameter(name, given[name]) for name in names]
        with EXCLUSIVE, advising("use less extreme order parameters"):
            return refine.evaluate(system(self.functional), values, self.parameters, self.digits, self.engine)


def _order_parameter(name: str, value: Real) -> Fraction:
    number = inputs.exact(name, value)
    if name.startswith("q") and not name.endswith("hat"):
        if not 0 < number < 1:
            raise InputError(f"{name} must lie strictly between 0 and 1; got {inputs.shown(value)}")
    elif not Fraction(1, _LARGEST) <= number <= _LARGEST:
        raise InputError(f"{name} must be a number from 1e-30 to 1e30; got {inputs.shown(value)}")
    return number
