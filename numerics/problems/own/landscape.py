"""A reader's functional at given parameters, with its domain, and with some variables held at an end of their range."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property, lru_cache

import sympy as sp

from derivations.algebra.spelling import block_conditions, conditions, named_by_depth, respelt, shaping
from derivations.errors import NotDerivable
from derivations.functional import AnyFunctional, Functional
from derivations.objects import plain
from derivations.objects.averages import Average, Cascade
from derivations.objects.ranges import Within
from derivations.step import Line
from numerics.engine.arithmetic import Mpf, Precision
from numerics.engine.bounds import Bounds
from numerics.engine.problem import Problem
from numerics.engine.regions import Regional
from numerics.engine.system import Evaluation, Parameters, System

Values = tuple[tuple[sp.Symbol, sp.Expr], ...]

HELD = "held "  # before its name, a held variable is an observable


def forms(functional: AnyFunctional) -> list[Functional]:
    if isinstance(functional, Functional):
        return [functional]
    return [form for k in range(len(functional.ends) + 1) for form in forms(functional.form(k))]


def symbols_of(functional: AnyFunctional) -> tuple[sp.Symbol, ...]:
    """The variables, then the parameters. Of two symbols with one name, that with more assumptions stands; all are real."""
    parts = [sp.Tuple(form.expr, *form.observables.values()) for form in forms(functional)]
    free = {symbol for symbol in plain.folded(sp.Tuple(*parts)).free_symbols if symbol.is_Symbol}
    by_name = {s.name: s for s in sorted(free, key=lambda s: (len(s.assumptions0), isinstance(s, Within)))}
    for variable in functional.variables:
        if variable.name not in (symbol.name for symbol in free):
            raise NotDerivable(f"it does not hold its variable {variable}")
    own = [by_name[v.name] if v.is_real is None else v for v in functional.variables]
    chosen = [*own, *(by_name[name] for name in sorted(set(by_name) - {v.name for v in own}))]
    return tuple(s if s.is_real else sp.Symbol(s.name, real=True) for s in chosen)


@lru_cache(maxsize=64)
def _parts(form: Functional, symbols: tuple[sp.Symbol, ...]) -> sp.Tuple:
    """The value and the observables, in these symbols wherever one has the same name."""
    parts = plain.folded(sp.Tuple(form.expr, *form.observables.values()))
    by_name = {symbol.name: symbol for symbol in symbols}
    return named_by_depth(parts).xreplace({s: by_name[s.name] for s in parts.free_symbols if s.is_Symbol})


@lru_cache(maxsize=128)
def _regional(
    parts: sp.Tuple, names: tuple[str, ...], variables: tuple[sp.Symbol, ...], values: Values
) -> Regional:
    value, *observed = (respelt(part.xreplace(dict(values))) for part in parts)
    parameters = sorted(sp.Tuple(value, *observed).free_symbols - set(variables), key=str)
    return Regional(
        Functional(Line("f", value), variables, (*parameters,), dict(zip(names, observed, strict=True)))
    )


@dataclass(frozen=True, eq=False)
class Landscape(System):
    """`symbols` are the variables and the parameters. A variable in `held` has that value, which may hold other variables."""

    source: AnyFunctional
    symbols: tuple[sp.Symbol, ...]
    parameters: Parameters
    held: Mapping[sp.Symbol, sp.Expr] = field(default_factory=dict)
    functional = None
    _systems: dict[Functional, Regional] = field(default_factory=dict, init=False)

    @cached_property
    def variables(self) -> tuple[sp.Symbol, ...]:
        return tuple(s for s in self.symbols if s.name not in self.parameters and s not in self.held)

    @cached_property
    def names(self) -> list[str]:  # type: ignore[override]
        return [variable.name for variable in self.variables]

    @cached_property
    def numbers(self) -> dict[sp.Symbol, sp.Expr]:
        return {s: sp.Rational(self.parameters[s.name]) for s in self.symbols if s.name in self.parameters}

    def _system(self, form: Functional) -> Regional:
        """Parameters stay symbols, so that a sweep compiles once, unless they vanish or shape the formula."""
        if form not in self._systems:
            parts = sp.Tuple(*_parts(form, self.symbols), *self.held)
            numbers = {s: n for s, n in self.numbers.items() if n == 0 or s in shaping(parts)}
            names = (*form.observables, *(HELD + variable.name for variable in self.held))
            self._systems[form] = _regional(
                parts, names, self.variables, (*numbers.items(), *self.held.items())
            )
        return self._systems[form]

    @cached_property
    def bounds(self) -> Bounds:
        each = (conditions(self._system(form).functional.expr) for form in forms(self.source))
        blocks = {c.xreplace(self.held) for c in block_conditions(self.symbols[: len(self.source.variables)])}
        return _bounds(
            self.variables, frozenset(c.xreplace(self.numbers) for c in set.intersection(*each) | blocks)
        )

    @property
    def is_nested(self) -> bool:
        expr = self._system(forms(self.source)[0]).functional.expr
        return any(
            node.args[0].has(Average) or isinstance(node, Cascade) for node in expr.atoms(Average, Cascade)
        )

    def holding(self, variable: sp.Symbol, end: sp.Expr) -> Landscape:
        held = {name: value.xreplace({variable: end}) for name, value in self.held.items()}
        return replace(self, held=held | {variable: end})

    def problem(self, morse_index: int | None, climbing: bool = False) -> Problem:
        return Problem(self, self.bounds.charts[climbing], morse_index, "arb")

    def evaluate(
        self,
        point: Sequence[Fraction | Mpf],
        parameters: Parameters,
        precision: Precision,
        hessian: bool = False,
    ) -> Evaluation:
        ends = {variable.name: end for variable, end in self.held.items()}
        form = self.source.at({**parameters, **ends, **dict(zip(self.names, point, strict=True))})
        return self._system(form).evaluate(point, parameters, precision, hessian)


_bounds = lru_cache(maxsize=64)(Bounds.of)
