"""`mpf` and `Fraction`, with what Python's users expect of a number: formats, mixed arithmetic, and NumPy's functions."""

from __future__ import annotations

from collections.abc import Callable
from decimal import Context, Decimal, localcontext
from fractions import Fraction
from typing import Any

import mpmath
from mpmath import libmp

# On an array of objects, NumPy calls the method of each that has its function's name.
_FUNCTIONS = (
    "exp",
    "expm1",
    "log",
    "log10",
    "log1p",
    "sqrt",
    "cbrt",
    "sin",
    "cos",
    "tan",
    "sinh",
    "cosh",
    "tanh",
)
_OPERATORS = ("add", "sub", "mul", "truediv", "mod", "pow")


def to_fraction(value: Fraction | float | mpmath.mpf) -> Fraction:
    """Exactly."""
    return Fraction(*map(int, libmp.to_rational(value._mpf_))) if hasattr(value, "_mpf_") else Fraction(value)


def formatted(number: Decimal, specification: str) -> str:
    if not number and specification.endswith(("e", "E")):  # Decimal gives zero an exponent
        return format(0.0, specification)
    with localcontext(capitals=0):
        return format(number, specification)


class Number(mpmath.mpf):
    """An `mpmath.mpf` whose arithmetic gives another `Number`, at the precision `mp.dps`."""

    __slots__ = ()

    def __format__(self, specification: str) -> str:
        if not specification or not mpmath.isfinite(self):
            return format(float(self), specification) if specification else str(self)
        digits = max(libmp.repr_dps(mpmath.mp.prec), libmp.prec_to_dps(self._mpf_[3]))
        return formatted(Decimal(libmp.to_str(self._mpf_, digits)), specification)


class Exact(Fraction):
    """A `Fraction` that takes the formats of a float."""

    __slots__ = ()

    def __repr__(self) -> str:
        return repr(Fraction(self))

    def __format__(self, specification: str) -> str:
        if not specification.endswith(tuple("eEfFgG%")):
            return format(str(self), specification)
        return formatted(Context(1000).divide(self.numerator, self.denominator), specification)


def _plain(operand: Any) -> Any:
    """An mpf takes a Fraction on its right only, and hands a subclass's operators back to it."""
    if isinstance(operand, Number):
        return mpmath.mp.make_mpf(operand._mpf_)
    return mpmath.mpmathify(operand) if isinstance(operand, Fraction) else operand


def _method(function: Callable[..., Any]) -> Callable[..., Any]:
    def method(*operands: Any) -> Any:
        result = function(*map(_plain, operands))
        if type(result) is not mpmath.mpf:
            return result
        number = object.__new__(Number)
        number._mpf_ = result._mpf_
        return number

    return method


def _comparison(name: str) -> Callable[..., Any]:
    def method(self: Number, other: Any) -> Any:
        if isinstance(other, Fraction) and mpmath.isfinite(self):
            return getattr(to_fraction(self), name)(other)
        return getattr(mpmath.mpf, name)(self, other)

    return method


for _name in (*_OPERATORS, *(f"r{name}" for name in _OPERATORS), "neg", "pos", "abs"):
    setattr(Number, f"__{_name}__", _method(getattr(mpmath.mpf, f"__{_name}__")))
for _name in ("lt", "le", "gt", "ge"):
    setattr(Number, f"__{_name}__", _comparison(f"__{_name}__"))
for _name, _function in {
    **{name: getattr(mpmath, name) for name in _FUNCTIONS},
    **{f"arc{name}": getattr(mpmath, f"a{name}") for name in ("sin", "cos", "tan")},
    "log2": lambda x: mpmath.log(x, 2),
}.items():
    for _kind in (Number, Exact):
        setattr(_kind, _name, _method(_function))
