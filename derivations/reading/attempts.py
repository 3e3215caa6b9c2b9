"""The ways to read one relation: as it stands, with what the text has said, and by the habits of the field."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import sympy as sp
from sympy.core.function import AppliedUndef

from derivations.checks.verdict import Verdict
from derivations.errors import NotDerivable
from derivations.notation.text import plain_text
from derivations.objects.averages import Average
from derivations.objects.nodes import ReplicaMatrix
from derivations.objects.ranges import Within
from derivations.reading.approximations import GUESSED_LIMIT, NO_LIMIT, Claim
from derivations.reading.comparing import claim_of, verdict_on
from derivations.reading.errors import FAILURES, Unknown, Unread
from derivations.reading.facts import Fact
from derivations.reading.functions import Remainder
from derivations.reading.names import Name
from derivations.reading.relations import Reading, Relation
from derivations.reading.scope import free_in
from derivations.symbols import V

# What a writer may take for granted: whether we grant it too, what it is, and how to say it.
HABITS = {
    "Ising": (True, "σ taken to be an Ising spin", ""),
    "normalised": (True, "a prior of mass one", ""),
    "positive": (False, "its symbols are positive", "% assume: a > 0"),
    "spins": (False, "the spins are ±1", r"% assume: s_i = \pm 1"),
    "patterns": (False, "ξ = ±1", r"% assume: \xi = \pm 1"),
    "symmetric": (False, "the matrices are symmetric", "% assume: J_{ij} = J_{ji}"),
}


_MOST_FACTS, _VALUES = 6, ("value", "number", "later")


@dataclass
class Attempt:
    """The relation, read with some more that the text has said, or that its writer may have meant."""

    reading: Reading
    claim: Claim
    given: str = ""
    habit: str = ""

    @cached_property
    def verdict(self) -> Verdict:
        try:
            return verdict_on(self.claim, self.reading)
        except FAILURES as error:
            return Verdict("undecided", explained(error))

    @cached_property
    def one_sided(self) -> list[str]:
        """The symbols and generic functions that only one side has."""
        left, right = (
            {s for s in free_in(side) if not (s.is_Dummy or (s.is_integer and not isinstance(s, Within)))}
            | {call.func for call in side.atoms(AppliedUndef) if call.func != Remainder}
            for side in map(_without_ranges, self.reading.sides)
        )
        own = (s for s in left ^ right if not (isinstance(s, ReplicaMatrix) and s.name[0] in "IJ"))
        names = [
            {plain_text(s if isinstance(s, sp.Symbol) else sp.Symbol(s.__name__)) for s in side}
            for side in (own, left & right)
        ]
        return sorted(names[0] - names[1])


def _without_ranges(side: sp.Expr) -> sp.Expr:
    """An average of mass one does not depend on how many variables it has."""
    return side.replace(
        lambda node: isinstance(node, Average) and node.normalised and bool(node.ranges),
        lambda node: node.func(node.integrand, node.label, (), *node.args[3:]),
    )


def merit(attempt: Attempt, plain: Attempt) -> tuple[bool, int, bool]:
    """Lower is better: few symbols on one side only, and none that the relation did not have."""
    new = {s.name for s in free_in(sp.Tuple(*attempt.reading.sides))} - {
        s.name for s in free_in(sp.Tuple(*plain.reading.sides))
    }
    return (
        NO_LIMIT in attempt.reading.scope.doubts,
        len(attempt.one_sided) + (len(new) if len(attempt.one_sided) >= len(plain.one_sided) else 0),
        attempt.habit != "Ising",
    )


def explained(error: BaseException) -> str:
    first = (str(error).strip() or type(error).__name__).splitlines()[0][:300]
    return (
        first
        if isinstance(error, Unknown | Unread | NotDerivable)
        else f"a side could not be evaluated ({first})"
    )


def attempts(relation: Relation, tried: list[Attempt], failures: list[Exception]) -> Iterator[Attempt]:
    """As it stands; with the definitions from before a slip; with what the prose says; and by the field's habits."""

    def made(changed: Relation, given: str = "", habit: str = "") -> list[Attempt]:
        try:
            reading = changed.read()
            if any(
                reading.sides == other.reading.sides
                and reading.relation.known.limits == other.reading.relation.known.limits
                for other in tried
            ):
                return []
            return [Attempt(reading, claim_of(reading), given, habit)]
        except (Unread, *FAILURES) as error:
            failures.append(error)
            return []

    yield from made(relation)
    known = relation.known
    for _ in range(2):
        known = replace(
            known,
            values=tuple(
                replace(value.trusted, name=value.name) if value.trusted else value for value in known.values
            ),
        )
        yield from (
            made(replace(relation, known=known), "the earlier form of a name")
            if any(v.trusted for v in relation.known.values)
            else ()
        )
    for chosen in _choices(relation, tried[0] if tried else None):
        with suppress(Unread):
            for attempt in made(replace(relation, known=relation.known.given(reversed(chosen)))):
                used = {value.name for value in attempt.reading.scope.used}
                told = {
                    fact.names: fact.text
                    for fact in reversed(chosen)
                    if used & {*fact.names} or (fact.kind not in _VALUES and len(chosen) <= _MOST_FACTS)
                }
                yield replace(attempt, given=" and ".join(told.values()))
    base = min(tried, key=lambda attempt: merit(attempt, tried[0]), default=None)
    has_deltas = bool(base) and sp.Tuple(*(base.reading.sides if base else ())).has(sp.DiracDelta)
    for habit in (habit for habit in HABITS if not (habit == "positive" and has_deltas)):
        source = base.reading.relation if base else relation
        yield from made(
            replace(source, known=replace(source.known, habits=source.known.habits | {habit})),
            base.given if base else "",
            habit,
        )


def _choices(relation: Relation, plain: Attempt | None) -> list[list[Fact]]:
    """The facts on its symbols, latest first: each alone, then all, and then with those that these may need."""
    names, lonely = relation.usage.names, set()
    if plain:
        left, right = (
            {
                plain.reading.scope.named.get(part)
                for part in (*side.free_symbols, *(call.func for call in side.atoms(AppliedUndef)))
            }
            for side in plain.reading.sides
        )
        names, lonely = (
            {*filter(None, left | right), *[Name("V")] * sp.Tuple(*plain.reading.sides).has(V)},
            left ^ right,
        )

    lonely |= {Name("V")} if plain and len({side.has(V) for side in plain.reading.sides}) == 2 else set()

    def counts(fact: Fact) -> bool:
        """ "At m = 1" is no licence to put that into both sides, and a relation that has a limit takes no other."""
        if fact.kind == "limit":
            return not plain or bool({NO_LIMIT, GUESSED_LIMIT} & {*plain.reading.scope.doubts})
        return fact.kind != "number" or not plain or bool(lonely & {*fact.names})

    usable = [fact for fact in relation.facts if counts(fact)]
    wanted = {
        True: names
        if plain
        else {*names, *(name for fact in usable for name in fact.names if name.base in names)},
        False: {*names, *(name.base for name in names)},
    }
    facts = {(fact.names, fact.kind): fact for fact in usable if wanted[fact.kind in _VALUES] & {*fact.names}}
    latest = list(facts.values())[::-1]
    near = sorted(latest, key=lambda fact: (fact.kind != "limit", not lonely & {*fact.names}))[:_MOST_FACTS]
    return [
        *([fact] for fact in near),
        *[near] * (len(near) > 1),
        *[usable[::-1]] * (0 < len(near) < len(usable)),
    ]
