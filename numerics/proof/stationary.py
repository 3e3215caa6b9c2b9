"""The value of a derived functional at a stationary point, enclosed."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import lru_cache
from typing import Any

import sympy as sp
from flint import arb, ctx

from derivations.functional import Functional
from derivations.objects.averages import Average, GaussianAverage
from derivations.objects.tails import density
from numerics.engine.arithmetic import EXCLUSIVE
from numerics.engine.compile.gateway import straight
from numerics.proof.balls import Ball, Balls, Unproved, around_zero, ball, finite
from numerics.proof.krawczyk import negative_eigenvalues, offsets_of_zero
from numerics.proof.quadrature import integrate


class Enclosed:
    """Expressions in Gaussian averages, and their first derivatives in `variables`, on balls.

    A derivative may be taken under an average, since the quadrature bounds its integrand on the whole box.
    """

    def __init__(
        self, exprs: Sequence[sp.Expr], variables: Sequence[sp.Symbol], parameters: Sequence[sp.Symbol]
    ) -> None:
        averages = list(sp.ordered(set().union(*(expr.atoms(Average) for expr in exprs))))
        if any(type(a) is not GaussianAverage or a.ranges or a.integrand.has(Average) for a in averages):
            raise NotImplementedError("only single Gaussian averages can be enclosed")
        field, names = sp.Dummy(real=True), {average: sp.Dummy() for average in averages}
        integrands = [density(field) * a.integrand.xreplace({a.variable: field}) for a in averages]
        outer = [expr.xreplace(names) for expr in exprs]
        inside, outside = [*variables, *parameters, field], [*variables, *parameters, *names.values()]
        self._size, self._count, self._averages = len(variables), len(exprs), len(averages)
        self._integrands = straight(integrands, inside)
        self._integrand_slopes = straight(integrands, inside, [(), *((v,) for v in variables)])
        self._outer = straight(outer, outside)
        self._outer_slopes = straight(outer, outside, [(v,) for v in (*variables, *names.values())])

    def values(self, arguments: Sequence[Ball], digits: int) -> list[Ball]:
        averages = []
        if self._averages:
            averages = integrate(lambda ops, xi: self._integrands(ops, *arguments, xi), digits)
        return [finite(arb(value)) for value in self._outer(Balls(), *arguments, *averages)]

    def slopes(self, arguments: Sequence[Ball], digits: int) -> list[list[Ball]]:
        """A row for each expression."""
        size, flat = self._size, []
        if not size:
            return [[] for _ in range(self._count)]
        if self._averages:
            flat = integrate(lambda ops, xi: self._integrand_slopes(ops, *arguments, xi), digits)
        inner = _rows(flat, 1 + size)
        partial = self._outer_slopes(Balls(), *arguments, *(row[0] for row in inner))
        return [
            [finite(row[k] + _dot(row[size:], [average[1 + k] for average in inner])) for k in range(size)]
            for row in _rows(partial, size + self._averages)
        ]


def _working(digits: int) -> Any:
    return ctx.workprec(math.ceil(digits * math.log2(10)))


def _rows(flat: Sequence[Ball], length: int) -> list[Sequence[Ball]]:
    return [flat[start : start + length] for start in range(0, len(flat), length)]


def _dot(first: Sequence[Ball], second: Sequence[Ball]) -> Ball:
    return sum((a * b for a, b in zip(first, second, strict=True)), arb(0))


@lru_cache(maxsize=16)
def _compiled(functional: Functional, reported: tuple[sp.Expr, ...]) -> Enclosed:
    return Enclosed([*functional.equations, *reported], functional.variables, functional.parameters)


def enclose(
    functional: Functional,
    reported: Mapping[str, sp.Expr],
    parameters: Mapping[str, Fraction],
    point: Mapping[str, Fraction],
    morse_index: int,
    digits: int,
    guard: int,
) -> dict[str, Ball]:
    """Each of `reported`, at the one stationary point whose variables are within a share 10^−digits of `point`.

    Raises `Unproved` unless it shows that there is exactly one, and that the Hessian there has `morse_index` negative
    eigenvalues. `guard` is the number of digits that may be lost to cancellation.
    """
    code, size = _compiled(functional, tuple(reported.values())), len(functional.variables)
    with EXCLUSIVE, _working(digits + 2 * guard):
        given = [ball(parameters[symbol.name]) for symbol in functional.parameters]
        centre = [ball(point[variable.name]).mid() for variable in functional.variables]
        spread = [around_zero(value / 10**digits) for value in centre]
        box = [value + offset for value, offset in zip(centre, spread, strict=True)]
        # The slopes only multiply the width of the box, so they need few digits.
        with _working(2 * guard + 10):
            slopes = code.slopes([*box, *given], guard)
        kind = negative_eigenvalues(slopes[:size])
        values = code.values([*centre, *given], digits + guard)
        offsets = offsets_of_zero(values[:size], slopes[:size], spread)
        if kind != morse_index:
            raise Unproved("the stationary point is not of the physical kind")
        # By the mean value theorem.
        rows = zip(reported, values[size:], slopes[size:], strict=True)
        return {name: finite(value + _dot(row, offsets)) for name, value, row in rows}
