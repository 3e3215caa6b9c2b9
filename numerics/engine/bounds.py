"""The range of each variable of a functional, given those before it, and the chart that fills these ranges."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import sympy as sp

from derivations.objects.ranges import Within
from numerics.engine.arithmetic import Array
from numerics.engine.chart import Chart, logistic

Range = tuple[sp.Expr, sp.Expr]


def declared(symbol: sp.Symbol) -> Range:
    if isinstance(symbol, Within):
        return symbol.lower, symbol.upper
    return sp.S.Zero if symbol.is_nonnegative else -sp.oo, sp.S.Zero if symbol.is_nonpositive else sp.oo


def _sign(expr: sp.Expr, positive: set[sp.Expr]) -> int:
    """0 if it is not known."""
    number, factors = sp.factor(expr).as_coeff_Mul()
    sign = int(sp.sign(number))
    for base, power in (factor.as_base_exp() for factor in sp.Mul.make_args(factors)):
        if not (power.is_even or base.is_positive or base in positive):
            sign *= -1 if base.is_negative or -base in positive else 0
    return sign


def _bare(condition: sp.Expr, positive: set[sp.Expr]) -> sp.Expr:
    """Without the factors whose sign is known."""
    factors = sp.Mul.make_args(sp.factor(condition))
    return sp.Mul(*(_sign(factor, positive) or factor.as_base_exp()[0] for factor in factors))


def _limits(condition: sp.Expr, variable: sp.Symbol, positive: set[sp.Expr]) -> Iterator[tuple[int, sp.Expr]]:
    """What condition > 0 asks of the variable: (0, a lower limit) or (1, an upper one)."""
    if not condition.is_polynomial(variable):
        return
    leading, *rest = sp.Poly(condition, variable).all_coeffs()
    if len(rest) == 1 and (sign := _sign(leading, positive)):
        yield int(sign < 0), sp.cancel(-rest[0] / leading)
    elif len(rest) == 2 and _sign(leading, positive) < 0:
        centre = -rest[0] / (2 * leading)
        yield from enumerate(centre + side * sp.sqrt(centre**2 - rest[1] / leading) for side in (-1, 1))


def _between(lower: sp.Expr, upper: sp.Expr, size: sp.Expr) -> sp.Expr:
    """Runs through a range that has an end, as `size` runs through the positive numbers."""
    if lower.is_infinite or upper.is_infinite:
        return upper - size if lower.is_infinite else lower + size
    return (lower + upper * size) / (1 + size)


@dataclass(frozen=True)
class Bounds:
    """The ends of a range may hold earlier variables."""

    variables: tuple[sp.Symbol, ...]
    ranges: tuple[Range, ...]

    @classmethod
    def of(cls, variables: Sequence[sp.Symbol], conditions: Iterable[sp.Expr]) -> Bounds:
        """Where each condition is positive, by Fourier and Motzkin's elimination.

        A condition that this cannot solve is left out. The search then learns of it by stepping outside.
        """
        given = {condition for condition in conditions if condition.is_rational_function(*variables)}
        positive = {_bare(condition, set()) for condition in given}
        pending, found = {_bare(condition, positive - {condition}) for condition in positive}, {}
        for variable in reversed(variables):
            ends: list[list[sp.Expr]] = [[end] * (not end.is_infinite) for end in declared(variable)]
            for condition in sp.ordered(c for c in pending if c.has(variable)):
                for side, limit in _limits(condition, variable, positive):
                    ends[side].append(limit)
            pending = {condition for condition in pending if not condition.has(variable)}
            pending |= {_bare(upper - lower, positive) for lower in ends[0] for upper in ends[1]}
            pending |= {root.base for end in ends[1] for root in end.atoms(sp.Pow) if root.exp == sp.S.Half}
            found[variable] = ends
        ranges, inside = [], dict[sp.Symbol, sp.Expr]()
        for variable in variables:
            tightest = []
            for side, ends_of_side in zip((-1, 1), found[variable], strict=True):
                best, *others = ends_of_side or [side * sp.oo]
                for other in others:
                    gain = sp.factor(side * (best - other).xreplace(inside), deep=True)
                    best = other if gain.is_nonnegative else best
                tightest.append(best)
            lower, upper = tightest
            ranges.append((lower, upper))
            if not (lower.is_infinite and upper.is_infinite):
                inside[variable] = _between(lower, upper, sp.Dummy(positive=True)).xreplace(inside)
        return cls(tuple(variables), tuple(ranges))

    def _values(self, *coordinates: sp.Expr) -> list[sp.Expr]:
        values: dict[sp.Symbol, sp.Expr] = {}
        for variable, ends, c in zip(self.variables, self.ranges, coordinates, strict=True):
            lower, upper = (end.xreplace(values) for end in ends)
            if lower.is_infinite or upper.is_infinite:
                whole = lower.is_infinite and upper.is_infinite
                values[variable] = sp.sinh(c) if whole else _between(lower, upper, sp.exp(c))
            else:
                values[variable] = lower * logistic(-c) + upper * logistic(c)
        return list(values.values())

    @cached_property
    def charts(self) -> tuple[Chart, Chart]:
        """For a saddle, and for an extremum."""
        return Chart(len(self.variables), self._values, curved=False), Chart(
            len(self.variables), self._values
        )

    def end_towards(self, place: int, coordinate: float) -> sp.Expr:
        """The end of this variable's range that a large coordinate of this sign approaches."""
        lower, upper = self.ranges[place]
        return (lower, upper)[bool(coordinate > 0) != bool(lower.is_infinite and not upper.is_infinite)]

    def coordinates(self, point: Mapping[sp.Symbol, sp.Expr]) -> Array:
        """0 for a variable that is not given, ±∞ for one at an end, and NaN for one outside its range."""
        found, values = [], dict[sp.Symbol, sp.Expr]()
        for place, (variable, ends) in enumerate(zip(self.variables, self.ranges, strict=True)):
            if variable not in point:
                found.append(0.0)
                rest = Bounds((variable,), ((ends[0].xreplace(values), ends[1].xreplace(values)),))
                values[variable] = rest._values(sp.S.Zero)[0]
                continue
            values[variable] = point[variable]
            gaps = [
                side * (end.xreplace(values) - point[variable])
                for side, end in zip((-1, 1), self.ranges[place], strict=True)
                if not end.is_infinite
            ]
            logs = [
                float(sp.log(gap)) if gap.is_positive else -math.inf if gap == 0 else math.nan for gap in gaps
            ]
            found.append(logs[0] - sum(logs[1:]) if logs else math.asinh(point[variable]))
        return np.array(found)
