"""The value of a folded expression to a given number of digits, for `evalf` and `sympy.lambdify`."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any

import mpmath
import sympy as sp
from sympy.core.function import AppliedUndef

from derivations.checks.arithmetic import Accuracy, Budget, TooCostly, is_finite
from derivations.checks.evaluator import Evaluator, Point
from derivations.objects.averages import Average, CorrelatedAverage, GaussianAverage
from derivations.objects.nodes import (
    Extremum,
    Minimum,
    Moreau,
    Numerical,
    ReplicaMatrix,
    SlopeAtZero,
    as_code,
    as_number,
)

_BUDGET = 1e9  # some twenty seconds
_DOUBLE_DIGITS = 12
_LAMBDIFIED: list[Evaluator] = []


def _evaluator(expr: sp.Expr) -> Evaluator:
    """Raises unless the expression has a value that two quadratures can vouch for."""
    for node in expr.atoms(Average, AppliedUndef, ReplicaMatrix, Extremum, Minimum, Moreau, SlopeAtZero):
        if not isinstance(node, GaussianAverage | CorrelatedAverage):
            raise NotImplementedError(f"no numerical form for {node.func.__name__}")
    evaluator = Evaluator(expr)
    if not set(evaluator.symbols) <= expr.free_symbols:
        raise NotImplementedError("an index is neither summed nor given")
    return evaluator


def _ladder(digits: int) -> Iterator[Accuracy]:
    if digits <= _DOUBLE_DIGITS:
        yield from (Accuracy(0, 20, places=13), Accuracy(1, 30, places=13, jitter=15))
    for level, places in enumerate(
        (digits + 1, digits + 3, 2 * digits + 10, 3 * digits + 30, 4 * digits + 50)
    ):
        yield Accuracy(level, 2 * places, places, digits=places + 10, jitter=places + 6)


def _settled(evaluator: Evaluator, point: Point, digits: int, floor: float = 0) -> Any:
    """The value on which two successive refinements agree, relative to itself or to within `floor`."""
    last = None
    for accuracy in _ladder(digits):
        try:
            value = evaluator(point, accuracy._replace(budget=Budget(_BUDGET)))
        except ArithmeticError as error:
            if accuracy.digits or isinstance(error, TooCostly):
                raise
            continue  # double precision has too small a range
        if last is not None and is_finite(value) and (value or accuracy.digits):
            if abs(value - last) * 10**digits <= abs(value):
                return value
            if accuracy.digits and abs(value) + abs(last) < floor:
                return 0 * value
        last = value
    raise ArithmeticError(f"{digits} digits could not be reached")


@as_number.register(Numerical)
@lru_cache(maxsize=256)
def number(expr: sp.Expr, bits: int) -> sp.Expr | None:
    """None where its digits cannot be reached, so that `evalf` leaves the expression as it is."""
    try:
        value = _settled(_evaluator(expr), {}, math.ceil(bits * math.log10(2)))
    except (ArithmeticError, NotImplementedError, TypeError, ValueError):
        return None
    return sp.Float(value.real, precision=bits) + sp.I * sp.Float(value.imag, precision=bits)


@as_code.register(Numerical)
def code(expr: sp.Expr, printer: Any) -> str:
    """Source for `sympy.lambdify`: a call back to this module."""
    _LAMBDIFIED.append(evaluator := _evaluator(expr))
    precise = printer.printmethod == "_mpmathcode"
    function = f"{printer._module_format(f'{__name__}.lambdified')}({len(_LAMBDIFIED) - 1}, {precise})"
    arrays = printer.printmethod == "_numpycode" and bool(evaluator.symbols)
    if arrays:
        function = f"{printer._module_format('numpy.vectorize')}({function})"
    call = f"{function}({', '.join(map(printer._print, evaluator.symbols))})"
    return call + "[()]" * arrays


def lambdified(index: int, precise: bool) -> Callable[..., Any]:
    evaluator = _LAMBDIFIED[index]

    def function(*arguments: Any) -> Any:
        digits = mpmath.mp.dps + 1 if precise else _DOUBLE_DIGITS
        plain = (argument.item() if hasattr(argument, "item") else argument for argument in arguments)
        point = dict(zip(evaluator.symbols, plain, strict=True))
        value = _settled(evaluator, point, digits, floor=10.0 ** -min(3 * digits, 300))
        value = value if value.imag else value.real
        return +mpmath.mpmathify(value) if precise else complex(value) if value.imag else float(value)

    return function
