"""Tell a letter's labels from its indices and its power."""

from __future__ import annotations

import re
from typing import NamedTuple

import sympy as sp

from derivations.reading.errors import Unread
from derivations.reading.names import (
    GROUPS,
    SPINS,
    UPPER_INDICES,
    Name,
    base_of,
    group_of,
    is_bold,
    label_of,
    letters_in,
)
from derivations.reading.scope import Scope
from derivations.reading.syntax import Node, product

_ANSATZ = re.compile(r"(\d*|k|f)rsb?|ann|ea|gs|out|eff", re.IGNORECASE)


class Scripts(NamedTuple):
    name: Name
    indices: tuple[sp.Expr, ...] = ()
    power: Node | None = None
    transposed: bool = False


def in_order(indices: tuple[sp.Expr, ...]) -> tuple[sp.Expr, ...]:
    """Samples, sites, replicas: x_i^μ and x_{μi} are one member."""
    groups = [group_of(str(index)) for index in indices]
    if not {*groups} <= {*GROUPS}:
        return indices
    return tuple(sorted(indices, key=lambda index: [*GROUPS].index(group_of(str(index)))))


def scripts_of(scope: Scope, item: Node) -> Scripts:
    base = base_of(item)
    above, labels, power, transposed = _superscript(scope, item)
    pieces = _pieces(scope, item.sub) if item.sub else []
    below = [piece for piece in pieces if _is_index(scope, piece)]
    others = [piece for piece in pieces if piece not in below]
    labels += ["'" * item.primes] * bool(item.primes)
    name = base.labelled(*labels, *map(label_of, others))
    is_new = others and name not in scope.bound and not scope.definitions(name, len(below + above))
    if is_new and item.sub and (members := _as_member(scope, base.labelled(*labels), item.sub, len(above))):
        name, below = base.labelled(*labels), members
    indices = tuple(map(scope.index, below + above))
    return Scripts(name, in_order(indices) if below and above else indices, power, transposed)


def _is_index(scope: Scope, piece: Node) -> bool:
    return any(letter in scope.usage.indices or letter in scope.counting for letter in letters_in(piece))


def _pieces(scope: Scope, script: Node) -> list[Node]:
    """In x_{μi} there are two, and in x_{i+1} or x_{out} one."""
    found = []
    for part in script.parts:
        is_row = all(item.kind in ("letter", "number") for item in part.items) and _is_index(scope, part)
        found += [product(item) for item in part.items] if part.items and is_row else [part]
    return found


def _as_member(scope: Scope, name: Name, script: Node, above: int) -> list[Node]:
    """σ_1 beside a sum over σ_i is one of the family, and so is I_4 after a definition of I_n."""
    defined = next(
        (value.indices for value in reversed(scope.known.values) if value.name == name and value.indices), ()
    )
    pattern = scope.usage.families.get(name, defined or ("a", "b") * (name in scope.usage.matrices))
    pieces = list(script.parts)
    if len(pattern) - above > len(pieces) == 1:
        split = (
            Node("number", digit) if item.kind == "number" else item
            for item in script.items
            for digit in item.text.lstrip("\\")[: None if item.kind == "number" else 1]
        )
        pieces = [product(item) for item in split]
    if len(pieces) + above != len(pattern) or any(node.kind == "word" for node in script.walk()):
        return []
    if defined and not {*map(group_of, defined)} <= {*GROUPS}:
        return pieces
    counted = (
        (piece.lone.kind == "number" and piece.lone.text != "0")
        or _is_index(scope, piece)
        or (defined and group_of(label_of(piece).lstrip("\\")) in GROUPS)
        for piece in pieces
    )
    return pieces if all(counted) else []


def _superscript(scope: Scope, item: Node) -> tuple[list[Node], list[str], Node | None, bool]:
    """Its indices, its labels, its power, and whether it transposes."""
    if item.sup is None:
        return [], [], None, False
    script, base = item.sup, base_of(item)
    is_array = is_bold(item) or base in scope.usage.vectors or base.stem in scope.matrix_letters
    transposed = bool(script.items) and (
        script.items[-1].text == r"\top" or (script.items[-1].is_("letter", "T") and is_array)
    )
    if transposed:
        if not script.items[:-1]:
            return [], [], None, True
        script = product(*script.items[:-1])
    is_bracketed = script.lone.is_("fence", "(") and not script.lone.sup
    inner = script.lone.inside if is_bracketed else script
    row = [part for entry in inner.parts for part in entry.items or [entry]]
    letters = letters_in(inner)
    if all(part.kind == "letter" and not part.sup for part in row) and all(
        _is_index(scope, product(part)) for part in row
    ):
        is_upper = {base_of(part).stem for part in row} <= UPPER_INDICES or scope.own
        if is_bracketed or is_upper or base.stem in SPINS or is_bold(item):
            also_values = {Name(letter) for letter in letters} & scope.usage.values - {
                Name("alpha"),
                Name("beta"),
            }
            advice = f"write {item.text}^{{({letters[0]})}} for a replica, or ({item.text})^{letters[0]} for a power"
            if is_bracketed or not also_values or not scope.either(item, advice):
                scope.above_only |= set() if is_bracketed or item.sub else {base}
                return [product(part) for part in row], [], None, transposed
    text = label_of(inner)
    is_simple = all(part.kind in ("letter", "number", "word") for part in row)
    if (
        (is_bracketed and is_simple)
        or text in ("*", "+", "-", "0")
        or _ANSATZ.fullmatch(text)
        or (is_simple and any(part.kind == "word" for part in row))
    ):
        return [], ["^" + text], None, transposed
    if text == "1" and inner.lone.kind == "number":
        raise Unread(f"{item.text}^1 may be a replica or a power: write {item.text}_1, or leave the 1 out")
    return [], [], script, transposed
