"""One relation of a text, and its two sides as expressions."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, NamedTuple

import sympy as sp

from derivations.checks import branches
from derivations.notation.text import plain_text
from derivations.reading.errors import TwoReadings, Unknown, Unread
from derivations.reading.facts import Fact, Known
from derivations.reading.meaning import Reader
from derivations.reading.syntax import Node, typeset
from derivations.reading.usage import Usage

_MOST_READINGS, _MOST_OPERATIONS = 8, 20_000


@dataclass(frozen=True)
class Relation:
    """`facts` are those that it may rely on without saying so. With `doubts`, a difference need not be a slip."""

    sides: tuple[Node, ...]
    sign: str
    line: int
    known: Known
    usage: Usage
    tag: str = ""
    number: str = ""
    facts: tuple[Fact, ...] = ()
    doubts: tuple[str, ...] = ()
    own: bool = False
    restates: str = ""  # a doubt that counts only if the sides have different symbols

    def typeset(self, marked: Node | None = None) -> str:
        return f" {self.sign} ".join(typeset(side, marked) for side in self.sides)

    def read(self, swap: Mapping[Node, Node] | None = None) -> Reading:
        """Raises `Unread` unless there is exactly one reading."""
        first, *others = found = list(islice(_readings(self, {}, swap or {}), _MOST_READINGS))
        for other, advice in others:
            if any(
                sp.expand_mul(ours - theirs) != 0
                for ours, theirs in zip(first[0].sides, other.sides, strict=True)
            ):
                ours, theirs = next(
                    pair for pair in zip(first[0].sides, other.sides, strict=True) if pair[0] != pair[1]
                )
                raise Unread(f"it has two readings, {plain_text(ours)} and {plain_text(theirs)}: {advice}")
        if len(found) == _MOST_READINGS:
            raise Unread(f"it has many readings: {found[-1][1]}")
        return first[0]


class Reading(NamedTuple):
    relation: Relation
    sides: tuple[sp.Expr, ...]
    scope: Reader

    def __str__(self) -> str:
        sign = {r"\simeq": "≃", r"\to": "→", r"\equiv": "≡"}.get(self.relation.sign, "=")
        return f" {sign} ".join(map(plain_text, self.sides))


def _readings(
    relation: Relation, choices: dict[Any, bool], swap: Mapping[Node, Node], advice: str = ""
) -> Iterator[tuple[Reading, str]]:
    try:
        yield _read(relation, choices, swap), advice
    except TwoReadings as fork:
        failures = []
        for choice in (False, True):
            try:
                yield from _readings(relation, {**choices, fork.place: choice}, swap, str(fork))
            except Unread as error:
                failures.append(error)
        if failures:  # one that cannot be read may still be the one that was meant
            raise failures[0] from None


def _read(relation: Relation, choices: dict[Any, bool], swap: Mapping[Node, Node]) -> Reading:
    """A symbol under a root or a logarithm of its own is taken to be positive."""
    scope = Reader(relation.known, relation.usage, relation.own, relation.tag, choices=choices, swap=swap)
    fresh = replace(scope, named={}, spans={}, blocks={}, sizes=[], terms={}, used=[], doubts=[], large=[])
    sides = sp.Tuple(*map(scope.value, relation.sides))
    if sum(1 for _ in islice(sp.preorder_traversal(sides), _MOST_OPERATIONS + 1)) > _MOST_OPERATIONS:
        raise Unread(f"with its definitions put in, it has over {_MOST_OPERATIONS} parts")
    radicands = (part for node in sp.preorder_traversal(sides) for part in branches.radicands(node))
    unsigned = ([f for f in sp.Mul.make_args(part) if not f.is_positive] for part in radicands)
    lone = (
        factors[0].base if factors[0].is_Pow and factors[0].exp == -1 else factors[0]
        for factors in unsigned
        if len(factors) == 1
    )
    labels = (part.base.label if part.is_Indexed else part for part in lone)
    fresh.positive = frozenset(
        label.name for label in labels if label.is_Symbol and label in sides.free_symbols
    )
    if fresh.positive and not relation.own:
        scope, sides = fresh, sp.Tuple(*map(fresh.value, relation.sides))
    members = {
        scope.named.get(member.base.label)
        for member in sides.atoms(sp.Indexed)
        if member.base.label in sides.free_symbols
    }
    alone = set(
        map(scope.named.get, sides.xreplace(dict.fromkeys(sides.atoms(sp.Indexed), sp.Dummy())).free_symbols)
    )
    for name in sorted(scope.above_only & members & alone) if not relation.own else ():
        letter = plain_text(sp.Symbol(str(name)))
        raise Unread(
            f"it has two readings, with {letter}^a a replica or a power of {letter}: write {letter}^{{(a)}} or ({letter})^a"
        )
    for name in sorted(scope.limitless & alone):
        if len(sides) == 2 and not all(name in map(scope.named.get, side.free_symbols) for side in sides):
            raise Unread(
                f"an integral over {plain_text(sp.Symbol(str(name)))} may be indefinite, or over the whole line: write its limits"
            )
    if sides.has(sp.nan, sp.zoo):
        raise Unknown("a side has no finite value")
    return Reading(relation, tuple(sides), scope)
