"""Which relations define a name, and what each name stands for afterwards."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

import sympy as sp
from sympy.core.function import AppliedUndef

from derivations.notation.text import from_latex
from derivations.reading import heads
from derivations.reading.chains import Chain, Display
from derivations.reading.errors import FAILURES, Unread
from derivations.reading.explaining import found
from derivations.reading.facts import Fact, Known, Value
from derivations.reading.findings import Finding
from derivations.reading.functions import is_of_the_field
from derivations.reading.heads import Head, head_of, names_in, value_of
from derivations.reading.judging import guarded, judge
from derivations.reading.names import QUANTITIES, Name, base_of, is_bold, is_named
from derivations.reading.patience import leniently
from derivations.reading.relations import Relation
from derivations.reading.syntax import NOTHING, Node, product, typeset
from derivations.reading.usage import usage_of

_EXACT = ("=", r"\equiv")
_MEASURE = Name("D")


def _head(chain: Chain, known: Known) -> Head | None:
    is_plain = chain.signs and not chain.errors and not chain.before and chain.signs[0].text in _EXACT
    return head_of(chain.sides[0], chain.sides[1], known) if is_plain else None


def abbreviations(display: Display, known: Known | None) -> dict[int, Value]:
    """By their place: the names that a display uses first and defines in a later row. With no `known`, every later row is one."""
    found: dict[int, Value] = {}
    used: set[Name] = set()
    for place, chain in enumerate(display.chains):
        head = _head(chain, Known())
        if (
            place
            and head
            and (
                known is None
                or (
                    head.name in used
                    and names_in(chain.sides[1])
                    and (head.name not in known.seen or head.name.stem[0].isupper())
                )
            )
        ):
            found[place] = value_of(head, chain.sides[1], chain.signs[0].line)
        items = (item for side in chain.sides[bool(head) :] for item in side.walk() if is_named(item))
        used |= {
            name
            for item in items
            for name in (
                *names_in(item),
                (head_of(product(item), NOTHING, Known()) or Head(base_of(item))).name,
            )
        }
        used -= {head.name} if head else set()
    return found


def defined_by(chain: Chain, known: Known) -> Fact | None:
    """A capital letter that a later display defines, as after "where"."""
    head = _head(chain, known)
    if not head or not head.name.stem[0].isupper() or any(value.name == head.name for value in known.values):
        return None
    value = value_of(head, chain.sides[1], chain.signs[0].line, heads.tag_of(chain.sides))
    return Fact(
        f"the definition on line {value.line}", (head.name,), lambda old: old.with_value(value), "later"
    )


def _shown(side: Node) -> str:
    return from_latex(typeset(side))


def _is_ours(head: Head) -> bool:
    """Whether it is a function that needs no definition, such as H(x)."""
    return bool(head.parameters) and is_of_the_field(head.name, len(head.parameters or ()))


@dataclass
class Definitions:
    """`known` holds from here on. `facts` give a value to what has been a parameter, and are used only where they are needed."""

    known: Known
    seconds: float
    facts: list[Fact] = field(default_factory=list)
    section: int = 0  # the line on which the latest one starts
    _headings: dict[Name, Value] = field(default_factory=dict)
    _premise: Relation | None = None

    def finding(self, relation: Relation, chain: Chain, is_first: bool, follows_a_slip: bool) -> Finding:
        (left, right), known = relation.sides, relation.known
        head, premise = head_of(left, right, known) if is_first else None, self._premise
        self._premise = relation if chain.is_premise else None
        if chain.is_given or (chain.is_premise and not head and not self._is_absurd(relation)):
            return self._definition(relation, "it is taken as given", head, may_be_unread=True)
        if relation.sign == r"\propto":
            return found(relation, "undecided", "∝ does not say what the factor may depend on")
        if chain.statement.lead == r"\implies" and premise:
            if (
                head
                and head.name in premise.usage.names.union(*(value.usage.names for value in known.values))
                and not self._recurs(head, relation)
            ):
                return self._solution(relation, head, premise)
            relation = replace(relation, doubts=("it may follow from the equation before it",))
        if head:
            return self._with_a_head(
                replace(relation, sign=r"\equiv") if chain.is_abbreviation else relation, head
            )
        if is_first and (stated := self._headings.get(heads.heading(left))) and relation.sign != r"\equiv":
            return self._restated(
                replace(
                    relation, sides=(stated.body, right), usage=usage_of([stated.body, *chain.sides[1:]])
                ),
                stated,
            )
        if is_first and heads.sought_in(left, right, known):
            return self._giving(relation, left)
        if (other := head_of(right, left, known)) and self._defines_its_right(relation, other):
            self.known = self.known.with_value(value_of(other, left, relation.line, beside=chain.sides))
            return self._definition(
                replace(relation, sides=(right, left)), f"it defines {_shown(right)}", other
            )
        if (quantity := heads.sought_in(right, left, known)) and r"\mathcal" in quantity.marks:
            return self._giving(replace(relation, sides=(right, left)), quantity)
        return judge(relation, self.seconds, follows_a_slip)

    def _is_absurd(self, relation: Relation) -> bool:
        """Whether its sides differ by a number, so that it cannot even be supposed."""
        with leniently(self.seconds):
            left, right = relation.read().sides
            return bool((gap := sp.expand(left - right)).is_number and gap != 0)
        return False

    def _defines_its_right(self, relation: Relation, head: Head) -> bool:
        """After a plain =, only a new capital letter is defined there."""
        if relation.sign != "=":
            return relation.sign in (r"\equiv", "=:") and head.name not in names_in(relation.sides[0])
        is_sought = head.name.stem in QUANTITIES and head.name.stem[0].isupper() and head.parameters is None
        return (
            is_sought
            and head.name not in relation.known.seen
            and head.name.base not in {name.base for name in names_in(relation.sides[0])}
        )

    def _earlier(self, head: Head, known: Known, tag: str) -> Value | None:
        for name in (head.name.labelled(tag) if tag else head.name, head.name):
            for value in reversed(known.values):
                is_whole = not value.condition and len({*value.indices}) == len(value.indices) == len(
                    {*head.indices}
                ) == len(head.indices)
                fits = None in (head.parameters, value.parameters) or len(value.parameters or ()) == len(
                    head.parameters or ()
                )
                if value.name == name and is_whole and fits:
                    return value
        return None

    def _with_a_head(self, relation: Relation, head: Head) -> Finding:
        left, right = relation.sides
        if (
            head.name == _MEASURE
            and head.parameters
            or relation.sign == r"\equiv"
            or relation.known.conditions
        ):
            return self._definition(relation, f"it defines {_shown(left)}", head)
        if earlier := self._earlier(head, relation.known, relation.tag):
            return self._restated(relation, earlier)
        if _is_ours(head):
            finding = judge(relation, self.seconds)
            is_about_ours = any(
                node.text in (r"\erf", r"\erfc", r"\int", r"\dots", "O", left.items[0].text)
                for node in right.walk()
            )
            if finding or finding.mend or is_about_ours or relation.sign != "=":
                return finding
        elif self._recurs(head, relation):
            return judge(
                replace(
                    relation,
                    doubts=(f"it may be an equation for {_shown(left)}; if so, put % given above it",),
                ),
                self.seconds,
            )
        return self._definition(relation, f"it defines {_shown(left)}", head)

    def _recurs(self, head: Head, relation: Relation) -> bool:
        """Whether the name is free on the right too, and not as the diagonal of its own matrix."""
        body = relation.sides[1]
        with leniently(self.seconds):
            if not value_of(head, body, 0).is_matrix:
                (expr,), scope = (reading := replace(relation, sides=(body,)).read()).sides, reading.scope
                labels = {member.base.label for member in expr.atoms(sp.Indexed)}
                free = (s for s in expr.free_symbols if (s in labels) == bool(head.indices))
                return head.name in map(
                    scope.named.get, (*free, *(call.func for call in expr.atoms(AppliedUndef)))
                )
        return False

    def _restated(self, relation: Relation, earlier: Value) -> Finding:
        doubt = rf"line {earlier.line} gave it another value, and this one may rest on an assumption; for a new definition write \equiv"
        is_claim = relation.tag or earlier.is_deliberate or earlier.parameters or relation.sign != "="
        is_claim = is_claim or any(node.text == "O" for node in relation.sides[1].walk())
        finding = judge(
            replace(relation, doubts=(*relation.doubts, *[doubt] * (not is_claim)), restates=doubt),
            self.seconds,
        )
        if earlier.line < self.section and not is_claim and finding.outcome in ("different", "undecided"):
            return self._definition(
                relation, f"it defines the name anew, in another section than line {earlier.line}"
            )
        return finding

    def _solution(self, relation: Relation, head: Head, premise: Relation) -> Finding:
        """After ⇒, a value must solve the equation before it."""
        value = value_of(head, relation.sides[1], relation.line)
        solved = replace(
            premise,
            line=relation.line,
            known=premise.known.with_value(value),
            doubts=("it may need more than the equation before it",),
        )
        finding = judge(solved, self.seconds)
        return replace(
            finding,
            reason=f"put into the equation before it: {finding.reason}",
            _latex=relation.typeset(finding._wrong),
        )

    def _giving(self, relation: Relation, quantity: Node) -> Finding:
        return replace(self._definition(relation, f"it gives {_shown(quantity)}"), _subject="quantity")

    def _definition(
        self, relation: Relation, reason: str, head: Head | None = None, may_be_unread: bool = False
    ) -> Finding:
        """Its right side is read, so that the reader sees how."""

        def work(_: list[Finding]) -> Finding:
            known = replace(
                relation.known,
                values=tuple(v for v in relation.known.values if not head or v.name != head.name),
            )
            with suppress(*FAILURES, *[Unread] * may_be_unread):
                if not (head and head.name == _MEASURE and head.parameters):
                    body = replace(relation, sides=relation.sides[1:], known=known).read()
                    return replace(
                        found(relation, "definition", reason), read=f"{_shown(relation.sides[0])} = {body}"
                    )
            return replace(found(relation, "definition", reason), read=from_latex(relation.typeset()))

        return guarded(relation, self.seconds, work)

    def learn(
        self, chain: Chain, findings: Sequence[Finding], beside: tuple[Value, ...], condition: Node | None
    ) -> None:
        """The name at the head of a chain now stands for its last side, with its earlier forms to fall back on."""
        root, tag = chain.root, heads.tag_of(chain.whole)
        if 0 in root.errors or not root.signs or root.signs[0].text not in (*_EXACT, r"\simeq"):
            return
        (left, right, *_), sign = root.sides, root.signs[0]
        head = head_of(left, right, self.known)
        quantity = None if head else heads.sought_in(left, right, self.known)
        earlier = self._earlier(head, self.known, tag) if head else self._headings.get(heads.heading(left))
        is_anew = chain is root and (sign.text == r"\equiv" or chain.is_given or chain.is_abbreviation)
        if not (head or quantity or earlier) or (earlier and earlier.is_declared and not is_anew):
            return
        if (
            head
            and not earlier
            and not self._is_kept(
                head, Relation((left, right), "=", sign.line, self.known, usage_of(root.sides)), findings[0]
            )
        ):
            return
        value = None if is_anew else earlier
        for side, link, finding in zip(chain.sides[1:], chain.signs, findings, strict=True):
            if value and (
                link.text not in _EXACT or any(node.text in ("O", "o", r"\dots") for node in side.walk())
            ):
                break
            if side is not NOTHING and not (value and finding.outcome == "unread"):
                new = value_of(
                    head or Head(heads.heading(left)), side, link.line, tag if head else "", chain.whole[1:]
                )
                value = replace(
                    new,
                    is_deliberate=value.is_deliberate if value else sign.text == r"\equiv",
                    beside=beside,
                    condition=condition,
                    trusted=value and (value.trusted if finding.outcome == "equal" else value),
                )
        if value is None or value is earlier:
            return
        if not head:
            self._headings[value.name] = value
            body = quantity and heads.solved(left, quantity, value.body)
            if not (quantity and body and (head := head_of(product(quantity), body, self.known))):
                return
            value = replace(value_of(head, body, value.line), beside=beside)
        was_a_parameter = (
            head.name in self.known.seen and head.name.stem not in QUANTITIES and not value.is_matrix
        )
        if (
            (was_a_parameter or not names_in(value.body))
            and sign.text != r"\equiv"
            and not (earlier or head.indices or head.parameters)
        ):
            self._mention(f"{_shown(left)} from line {value.line}", value)
        else:
            self.known = self.known.with_value(value)

    def _is_kept(self, head: Head, relation: Relation, finding: Finding) -> bool:
        """Not an equation for the name, a formula for one of our own functions, or a statement on vectors."""
        if self._recurs(head, relation) or (_is_ours(head) and finding.outcome != "definition"):
            return False
        return (
            not any(
                is_bold(node) and node.text.islower() and len(node.text) == 1
                for node in relation.sides[0].walk()
            )
            or head.name.stem not in ("I", "V")
            and not head.is_bold
        )

    def _mention(self, text: str, value: Value) -> None:
        self.facts.append(
            Fact(
                text,
                (value.name,),
                lambda known: known.with_value(value),
                "value" if names_in(value.body) else "number",
            )
        )
