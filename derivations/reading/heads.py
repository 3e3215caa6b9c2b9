"""The left side of a definition: a name, with its indices and parameters, or a heading such as −βf."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from derivations.reading.errors import TwoReadings, Unread
from derivations.reading.facts import Known, Value
from derivations.reading.functions import is_expectation, is_of_the_field
from derivations.reading.meaning import Reader
from derivations.reading.names import (
    INDICES,
    QUANTITIES,
    Name,
    base_of,
    is_bold,
    is_named,
    label_of,
    letters_in,
    name_of,
)
from derivations.reading.scripts import scripts_of
from derivations.reading.syntax import NOTHING, Node, bracketed, product, typeset
from derivations.reading.usage import is_block, usage_of


class Head(NamedTuple):
    name: Name
    indices: tuple[str, ...] = ()
    parameters: tuple[Name, ...] | None = None
    is_bold: bool = False


def tag_of(sides: Sequence[Node]) -> str:
    """The ansatz that a bar names, as in Tr Q|_rs."""
    bars = (node.sub for side in sides for node in side.walk() if node.text == r"\at" and node.sub)
    return next(
        (
            label_of(script).lower()
            for script in bars
            if script.kind == "sum" and script.lone.kind != "number"
        ),
        "",
    )


def names_in(node: Node) -> set[Name]:
    """Those that are values or functions, and no labels."""
    found = (
        {name_of(node), base_of(node)}
        if is_named(node) and not node.sub
        else {name_of(node)}
        if is_named(node)
        else set()
    )
    scripts = [node.sup] if node.sup else []
    scripts += [node.sub] if node.sub and node.text in (r"\int", r"\lim") else []
    return found.union(*map(names_in, (*node.kids, *scripts)))


def head_of(side: Node, body: Node, known: Known) -> Head | None:
    items = [item for item in side.items if item.text != r"\at" or item.sub is None or item.sub.kind != "sum"]
    first, after = (*items, NOTHING, NOTHING)[:2]
    if first.is_("letter", "D") and after.kind == "letter" and len(items) == 2:
        return Head(Name("D"), (), (name_of(after),))
    if (
        not is_named(first)
        or items[2:]
        or (first.text in (r"\pi", r"\delta", "i") and not after.kind)
        or (first.text == "e" and first.sup and not first.sub)
    ):
        return None
    usage, written = usage_of([side, body]), [*letters_in(first.sub), *letters_in(first.sup)]
    elsewhere = {letter for node in body.walk() for letter in (*letters_in(node.sub), *letters_in(node.sup))}
    simple = all(
        part.kind == "letter"
        for script in (first.sub,)
        if script
        for entry in script.parts
        for part in entry.items or [entry]
    )
    if simple and {*written} <= INDICES | usage.indices and (len(written) == 2 or {*written} <= elsewhere):
        usage.indices.update(written)
    elif (
        first.sub
        and first.sub.lone.text in (*"nkp",)
        and Name(first.sub.lone.text) in names_in(body)
        and not first.sup
    ):
        usage.indices.add(first.sub.lone.text)
    try:
        name, indices, power, transposed = scripts_of(Reader(replace(known, values=()), usage), first)
    except (Unread, TwoReadings):
        return None
    is_member = (
        any(value.name == name.base and value.indices for value in known.values)
        and first.sub is not None
        and not indices
    )
    if (
        power
        or transposed
        or is_member
        or not all(index.is_Symbol for index in indices)
        or (first.primes and after.kind)
    ):
        return None
    head = Head(name, tuple(index.name for index in indices), None, is_bold(first))
    if not after.kind:
        return head
    arguments = (
        [part.lone for part in after.inside.parts]
        if after.is_("fence", "(", "[") and not after.sup
        else [NOTHING]
    )
    if is_expectation(first) or not all(
        is_named(argument) and not argument.sup and argument.text != r"\pi" for argument in arguments
    ):
        return None
    return head._replace(parameters=tuple(map(name_of, arguments)))


def value_of(head: Head, body: Node, line: int, tag: str = "", beside: Sequence[Node] = ()) -> Value:
    """`beside` are the other sides of its statement, which show how it uses its letters."""
    usage = usage_of([body, *beside])
    usage.indices.update(index for index in head.indices if index in INDICES)
    outermost = [
        item
        for term in body.kids
        for part in term.kids
        for item in (
            part,
            *(i for t in part.kids[:1] if part.kind == "fence" for u in t.kids for i in u.kids),
        )
    ]
    is_scalar = any(
        item.text in (r"\Tr", r"\det", r"\int") or (item.sup and item.sup.lone.text == r"\top")
        for item in outermost
    )
    plain = {item.text for item in outermost if not item.sub}
    has_blocks = any(
        is_block(item)
        or (item.kind == "table" and item.text != "cases")
        or (item.is_("number", "1") and is_bold(item))
        for item in outermost
    )
    is_matrix = (
        not is_scalar
        and not head.indices
        and (has_blocks or {"I", "J"} <= plain or (head.is_bold and head.name.stem[0].isupper()))
    )
    is_matrix = is_matrix and not any(node.kind == "chain" for node in body.walk())
    return Value(
        head.name.labelled(tag) if tag else head.name,
        body,
        usage,
        line,
        head.indices,
        head.parameters,
        is_matrix=is_matrix,
    )


def sought_in(side: Node, other: Node, known: Known) -> Node | None:
    """The quantity that a heading names, as in E Zⁿ or −βf, if nothing has defined it and the other side lacks it."""
    if (
        side.kind != "sum"
        or side.kids[1:]
        or any(node.text in (r"\int", r"\sum", r"\prod", r"\partial") for node in side.walk())
    ):
        return None
    if not names_in(other):
        return None
    defined, there = {value.name.base for value in known.values}, {name.base for name in names_in(other)}
    usage = usage_of([side])
    for node in side.walk():
        if (
            not is_named(node)
            or is_expectation(node)
            or name_of(node) not in names_in(side)
            or (node.text == "e" and node.sup)
        ):
            continue
        base, is_called = base_of(node), name_of(node) not in usage.values
        if (
            base.stem in QUANTITIES - {"Omega", "s", "S", "g"}
            and base not in defined | there
            and base not in usage.matrices
        ):
            is_generic = is_called and (
                base.stem in ("f", "V", "phi")
                and side.kids[0].kids[1:]
                and any(map(is_expectation, side.kids[0].kids))
                or is_of_the_field(base, 1)
            )
            if not (is_generic or str(base) in known.bounds or base in known.laws or base in known.spins):
                return node
    return None


def heading(side: Node) -> Name:
    """A name under which to keep what a heading was said to be."""
    return Name("heading", (), (typeset(side),))


def solved(side: Node, quantity: Node, body: Node) -> Node | None:
    """f from −βf = body."""
    (term,) = side.kids
    if (
        not any(item is quantity for item in term.kids)
        or quantity.sup
        or any(item.kind in ("command", "fence") or is_expectation(item) for item in term.kids)
    ):
        return None
    others = tuple(item for item in term.kids if item is not quantity) or (Node("number", "1"),)
    return product(
        Node(
            "fraction", r"\frac", (product(bracketed(body)), Node("sum", kids=(replace(term, kids=others),)))
        )
    )
