"""What is known at one place of a text: its definitions, and what it has said of its symbols."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

import sympy as sp

from derivations.reading.names import Name
from derivations.reading.syntax import Node
from derivations.reading.usage import Usage

Kind = Literal["function", "number", "matrix", "symmetric"]


@dataclass(frozen=True, eq=False)
class Value:
    """A definition. It is kept as it is written, so that an average around a use of it can bind its letters."""

    name: Name
    body: Node
    usage: Usage
    line: int
    indices: tuple[str, ...] = ()
    parameters: tuple[Name, ...] | None = None
    condition: Node | None = None  # on the indices
    is_matrix: bool = False
    is_declared: bool = False
    is_deliberate: bool = False  # by ≡, so that a later = is a claim about it
    beside: tuple[Value, ...] = ()  # the abbreviations of its own display
    trusted: Value | None = None  # the last form of it before a slip


class Bounds(NamedTuple):
    lower: sp.Expr
    upper: sp.Expr
    whole: bool = False


@dataclass(frozen=True)
class Known:
    values: tuple[Value, ...] = ()
    bounds: Mapping[str, Bounds] = field(default_factory=dict)
    spins: frozenset[Name] = frozenset()
    laws: Mapping[Name, Node] = field(default_factory=dict)
    kinds: Mapping[Name, Kind] = field(default_factory=dict)
    limits: tuple[tuple[Node, Node], ...] = ()  # a variable and its target, under which ≃ is meant
    conditions: tuple[Node, ...] = ()  # on free indices
    ends: Mapping[str, Node] = field(default_factory=dict)
    seen: frozenset[Name] = frozenset()
    called: frozenset[Name] = frozenset()
    matrices: frozenset[Name] = frozenset()  # that have stood in a trace or a determinant
    habits: frozenset[str] = frozenset()  # what a writer may have taken for granted; see `attempts`

    def with_value(self, value: Value) -> Known:
        return replace(self, values=(*self.values, value))

    def having_read(self, usage: Usage) -> Known:
        return replace(
            self,
            ends={**self.ends, **usage.ends},
            seen=self.seen | usage.names,
            called=self.called | usage.called,
            matrices=self.matrices | usage.matrices,
        )

    def given(self, facts: Iterable[Fact]) -> Known:
        known = self
        for fact in facts:
            known = fact.apply(known)
        return known


class Fact(NamedTuple):
    """A declaration, or a statement that a later line may rely on."""

    text: str
    names: tuple[Name, ...]
    apply: Callable[[Known], Known]
    kind: Literal["law", "limit", "value", "number", "later", "other"] = (
        "other"  # "later": defined just below
    )
    is_zero: bool = False


def together(facts: Sequence[Fact]) -> list[Fact]:
    """As one, if there are any."""
    names = tuple(name for fact in facts for name in fact.names)
    return (
        [
            Fact(
                " and ".join(fact.text for fact in facts),
                names,
                lambda known: known.given(facts),
                facts[0].kind,
            )
        ]
        if facts
        else []
    )
