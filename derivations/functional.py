"""What a derivation hands to a solver: a function of order parameters, to be made stationary."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import sympy as sp

from derivations import rules
from derivations.objects.adoption import expression
from derivations.objects.ranges import nearby
from derivations.step import Line, Step


@dataclass(frozen=True, eq=False)
class Functional:
    """A function of order parameters, `variables`, whose stationary value is a physical quantity.

    `derivation` is a line, or a bare expression. Every other symbol in it is one of the `parameters`, unless they are
    listed. `observables` names expressions that are wanted at the stationary point.
    """

    derivation: Line
    variables: tuple[sp.Symbol, ...]
    parameters: tuple[sp.Symbol, ...] = None  # type: ignore[assignment]
    observables: Mapping[str, sp.Expr] = field(default_factory=dict)

    def __post_init__(self) -> None:
        given: Any = self.derivation
        line = given if isinstance(given, Line) else Line("f", expression(given), origin="postulated")
        variables = (self.variables,) if isinstance(self.variables, sp.Symbol) else tuple(self.variables)
        if not all(isinstance(v, sp.Symbol) for v in variables) or len(set(map(str, variables))) < len(
            variables
        ):
            raise TypeError(
                f"the variables of a functional must be different symbols; got {self.variables!r}"
            )
        observables = {
            str(name): expression(part.expr if isinstance(part, Line) else part)
            for name, part in self.observables.items()
        }
        parameters = self.parameters
        if parameters is None:
            free = sp.Tuple(line.expr, *observables.values()).free_symbols
            parameters = sorted((s for s in free if str(s) not in map(str, variables)), key=str)
        vars(self).update(
            derivation=line, variables=variables, parameters=(*parameters,), observables=observables
        )

    @property
    def expr(self) -> sp.Expr:
        return self.derivation.expr

    @cached_property
    def derivatives(self) -> tuple[Step, ...]:
        """The step to each saddle-point equation."""
        line = self.derivation
        return tuple(
            line.then(rules.differentiate, variable, name=rf"\partial_{{{sp.latex(variable)}}} {line.name}")
            for variable in self.variables
        )

    @property
    def equations(self) -> tuple[sp.Expr, ...]:
        """The derivative in each variable. All vanish at a saddle point."""
        return tuple(step.expr for step in self.derivatives)

    def at(self, values: Mapping[str, Any]) -> Functional:
        """Itself: unlike a `PiecewiseFunctional`, it has one form."""
        return self


@dataclass(frozen=True, eq=False)
class PiecewiseFunctional:
    """A functional whose formula changes where the symbol called `name` passes each of `ends`.

    `form(k)` derives the formula of range number k, counted from below.
    """

    name: str
    ends: tuple[sp.Expr, ...]
    form: Callable[[int], AnyFunctional]
    variables: tuple[sp.Symbol, ...]

    def __reduce__(self) -> tuple[Any, ...]:
        """`form` is often a local function, so every range is derived now."""
        forms = tuple(map(self.form, range(len(self.ends) + 1)))
        return PiecewiseFunctional, (self.name, self.ends, forms.__getitem__, self.variables)

    @cached_property
    def _rational_ends(self) -> list[sp.Expr]:
        return list(map(nearby, self.ends))

    def at(self, values: Mapping[str, Any]) -> Functional:
        """The `Functional` that holds at these values, such as `{"chi": 0.3, "alpha": 4}`."""
        value = sp.sympify(values[self.name], strict=True)
        return self.form(sum(bool(value >= end) for end in self._rational_ends)).at(values)


AnyFunctional = Functional | PiecewiseFunctional


def stationary(line: Line, variables: Iterable[sp.Symbol] = (), **observables: sp.Expr) -> Functional:
    """The functional of these variables, in which every other symbol is a parameter."""
    return Functional(line, tuple(variables), observables=observables)
