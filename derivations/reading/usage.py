"""How a statement uses its letters. That settles most of what a single item leaves open."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field

from derivations.reading.names import (
    GROUPS,
    INDICES,
    SPINS,
    UPPER_INDICES,
    Name,
    base_of,
    group_of,
    is_bold,
    is_named,
    letters_in,
    name_of,
)
from derivations.reading.syntax import NOTHING, Node

SIZES = frozenset("nrmxNdk")


@dataclass
class Usage:
    indices: set[str] = field(default_factory=set)
    values: set[Name] = field(default_factory=set)  # that stand by themselves somewhere
    called: set[Name] = field(default_factory=set)  # on what cannot be a factor
    families: dict[Name, tuple[str, ...]] = field(default_factory=dict)  # with the indices of one member
    vectors: set[Name] = field(default_factory=set)
    matrices: set[Name] = field(default_factory=set)
    ends: dict[str, Node] = field(default_factory=dict)  # up to which an index, or a group of them, runs
    names: set[Name] = field(default_factory=set)  # every one, wherever it stands
    has_matrices: bool = False
    has_identity: bool = False


def is_over_values(script: Node) -> bool:
    """Whether a sum runs over the values of a variable, such as a spin, and not over an index."""
    if any(node.text in (r"\pm", r"\{") for node in script.walk()) and not any(
        n.text == r"\dots" for n in script.walk()
    ):
        return True
    first = next((node for node in script.walk() if node.kind == "letter"), NOTHING)
    is_counted = any(part.kind == "chain" for part in script.parts)
    return not is_counted and (first.text.lstrip("\\") in {*SPINS, "xi", "w", "y", "J"} or is_bold(first))


def counters_in(script: Node) -> list[str]:
    """The letters under a sum that may run. In a = 1 and in a < b ≤ n, only a and b do."""
    found = []
    for part in script.parts:
        sides = part.kids if part.kind == "chain" else (part,)
        for sign, side in zip(("", *(part.marks if part.kind == "chain" else ())), sides, strict=True):
            letters = letters_in(side)
            is_index = len(letters) == 1 and side.lone.kind == "letter" and group_of(letters[0]) in GROUPS
            found += letters if not sign or (sign not in ("=", r"\in") and is_index) else []
        if part.kind == "chain" and part.marks[0] == "=" and any(n.text == r"\dots" for n in script.walk()):
            break
    return found


def is_block(item: Node) -> bool:
    """I or J with a size, or 1 in a font of its own."""
    letters = set(letters_in(item.sub))
    is_sized = (
        item.is_("letter", "I", "J")
        and bool(letters)
        and {name.rstrip("0123456789") for name in letters} <= SIZES
    )
    return (is_sized and r"\mathcal" not in item.marks) or (
        item.is_("number", "1") and r"\mathbb" in item.marks
    )


def usage_of(nodes: Iterable[Node]) -> Usage:
    usage, nodes = Usage(), list(nodes)
    everything = [item for node in nodes for item in node.walk()]
    for node in nodes:
        _values(node, usage)
    for item in everything:
        _binder(item, usage)
    named = [item for item in everything if is_named(item)]
    usage.names = {*map(name_of, named), *map(base_of, named)}
    for item in named:
        above = letters_in(item.sup)
        if above and not _is_an_exponent(item) and not {Name(letter) for letter in above} & usage.values:
            usage.indices.update(above)
    for _ in range(2):
        for item in named:
            _family(item, usage)
    plain = {item.text for item in named if not item.sub and r"\mathcal" not in item.marks}
    usage.has_identity = "I" in plain or any(
        is_block(item) or (item.is_("number", "1") and is_bold(item)) for item in everything
    )
    usage.has_matrices = {"I", "J"} <= plain or any(
        is_block(item)
        or item.text in (r"\Tr", r"\det", r"\otimes")
        or (is_bold(item) and base_of(item).stem[:1].isupper())
        for item in everything
    )
    return usage


def _is_an_exponent(item: Node) -> bool:
    """By its form alone."""
    parts = [part for script in (item.sup.parts if item.sup else ()) for part in script.items or [script]]
    parts = [part for part in parts if part.text != r"\top"]
    return item.text == "e" or not all(
        part.is_("letter") and base_of(part).stem in UPPER_INDICES and not part.sup for part in parts
    )


def _values(node: Node, usage: Usage) -> None:
    for item, following in zip(node.kids, (*node.kids[1:], NOTHING), strict=False):
        if is_named(item):
            brackets = following.is_("fence", "(") and not following.spaced
            if not brackets:
                usage.values.add(name_of(item))
            elif following.inside.kind == "list" or (
                following.inside.lone.kind in ("letter", "number") and not following.sup
            ):
                usage.called.add(name_of(item))
            above = item.sup.items if item.sup else ()
            if above and (above[-1].text == r"\top" or (above[-1].text == "T" and is_bold(item))):
                (
                    usage.matrices if base_of(item).stem[0].isupper() and item.text != "S" else usage.vectors
                ).add(base_of(item))
        elif item.text in (r"\Tr", r"\det") and not item.sub:
            reach = following.walk() if following.kind == "fence" else (following,)
            usage.matrices.update(
                base_of(part)
                for part in reach
                if is_named(part) and not part.sub and base_of(part).stem[0].isupper()
            )
        _values(item, usage)
        if item.sup and (not is_named(item) or _is_an_exponent(item)):
            _values(item.sup, usage)


def _binder(item: Node, usage: Usage) -> None:
    if item.is_("command", r"\sum", r"\prod") and item.sub and not is_over_values(item.sub):
        usage.indices.update(counters := counters_in(item.sub))
        last = item.sub.parts[-1]
        starts = last.kids[-1].lone.text if last.kind == "chain" and last.marks[-1] == "=" else "1"
        if item.sup and starts == "1":
            for name in (*counters, *map(group_of, counters)):
                usage.ends.setdefault(name, item.sup)
    elif item.is_("letter", r"\delta") and len(letters := letters_in(item.sub)) == 2:
        usage.indices.update(letters if item.sub and len(item.sub.items or item.sub.parts) == 2 else ())


def _family(item: Node, usage: Usage) -> None:
    """A letter is an index if it stands where another member of the family has one."""
    above = letters_in(item.sup)
    is_indexed = (
        not _is_an_exponent(item)
        or base_of(item).stem in SPINS
        or is_bold(item)
        or (item.sup and item.sup.lone.text == "(")
    )
    letters = [
        letter
        for letter in (*letters_in(item.sub), *(above if is_indexed else ()))
        if group_of(letter) in GROUPS or letter in usage.indices
    ]
    base = base_of(item)
    is_family = base in usage.families or base in usage.matrices or base in usage.vectors
    if letters and ({*letters} & usage.indices or (is_family and {*letters} <= INDICES)):
        usage.indices.update(letters)
        if len(letters) > len(usage.families.get(base, ())):
            usage.families[base] = tuple(letters)
