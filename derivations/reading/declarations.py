"""What a text says of its symbols: in a comment, beside a relation, or in its prose."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations, pairwise
from typing import Any, cast

import sympy as sp

from derivations.notation.text import from_latex
from derivations.reading import laws
from derivations.reading.errors import Unread
from derivations.reading.facts import Bounds, Fact, Kind, Known
from derivations.reading.heads import head_of, tag_of, value_of
from derivations.reading.macros import Token, lex
from derivations.reading.meaning import Reader
from derivations.reading.names import INDICES, Name, base_of, is_named, letters_in, name_of
from derivations.reading.parsing import parse
from derivations.reading.scope import free_in
from derivations.reading.statements import Statement, statements
from derivations.reading.syntax import Node, product, typeset
from derivations.reading.usage import usage_of
from derivations.reading.vocabulary import GREEK

_RISING, _FALLING = ("<", r"\le"), (">", r"\ge")
_IN_WORDS = {
    r"\band\b": ",",
    r"(?<!\\)\bin\b": r"\\in ",
    "<=": r"\\le ",
    ">=": r"\\ge ",
    "!=": r"\\ne ",
    "->": r"\\to ",
    "~": r"\\sim ",
    r"\+/?-": r"\\pm ",
    r"(?<!\\)\b(" + "|".join(name[1:] for name in GREEK) + r")(?![A-Za-z])": r"\\\1 ",
    r"(?<![\\A-Za-z{])([A-Za-z])(\d)": r"\1_\2",
    r"\b(?:is |are )?(?:an? )?(?:integers?|whole)\b": r"\\in \\mathbb{Z}",
    r"\b(?:is |are )?real\b": r"\\in \\mathbb{R}",
    r"\b(?:is |are )?positive\b": "> 0",
    r"\b(?:is |are )?negative\b": "< 0",
    r"\b(?:is |are )?(?:an? )?(function|number|matrix|symmetric)s?\b": r"\\in \\text{\1}",
}


def declared(tokens: Sequence[Token], known: Known) -> list[Fact]:
    """Those of `% assume: …`, which may be typed as plain text."""
    text, line = (
        "".join(token.text + " " * (token.text[1:].isalpha()) for token in tokens),
        tokens[0].line if tokens else 0,
    )
    for pattern, latex in _IN_WORDS.items():
        text = re.sub(pattern, latex, text)
    if word := re.search(r"(?<![\\A-Za-z])[A-Za-z]{4,}", re.sub(r"\{[^{}]*\}", "", text)):
        raise Unread(f"the word '{word[0][:20]}' is not understood")
    found = [
        fact
        for statement in statements(list(lex(text, line)))
        for fact in of_statement(statement, known, True)
    ]
    if not found:
        raise Unread("it declares nothing")
    return found


def of_statement(statement: Statement, known: Known, is_declared: bool = False) -> Iterator[Fact]:
    """Conditions on indices go with a definition. Any other stands for itself."""
    if not statement.signs:
        raise Unread("it has no relation")
    on_indices = [chain for condition in statement.conditions if is_on_indices(chain := as_chain(condition))]
    yield from of_chain(as_chain(statement), known, statement.signs[0].line, on_indices, is_declared)
    for condition in statement.conditions:
        yield from () if is_on_indices(as_chain(condition)) else of_statement(condition, known, is_declared)


def as_chain(statement: Statement) -> Node:
    return Node(
        "chain", kids=tuple(map(parse, statement.sides)), marks=tuple(sign.text for sign in statement.signs)
    )


def is_on_indices(chain: Node) -> bool:
    return (
        all(side.lone.kind == "letter" and str(name_of(side.lone)) in INDICES for side in chain.kids)
        and chain.marks[0] in (r"\ne", "=", "<")
        and not (chain.marks[0] == "<" and chain.kids[0].lone.text in ("a", r"\alpha"))
    )


def _subject(item: Node) -> Name:
    """What holds of σ_i holds of every σ."""
    if not is_named(item):
        raise Unread("its left side is not a name, or a list of names")
    letters = {*letters_in(item.sub)}
    return base_of(item) if letters and letters <= INDICES and letters != {"c"} else name_of(item)


def of_chain(
    chain: Node, known: Known, line: int, on_indices: Sequence[Node] = (), is_declared: bool = False
) -> Iterator[Fact]:
    first, last, signs = chain.kids[0], chain.kids[-1], chain.marks
    text, usage = from_latex(typeset(chain)), usage_of(chain.kids)

    def fact(names: Sequence[Name], **more: Any) -> Fact:
        def apply(old: Known) -> Known:
            new = {
                key: getattr(old, key) + value if isinstance(value, tuple) else getattr(old, key) | value
                for key, value in more.items()
            }
            return replace(old, **new)

        is_number = not any(is_named(node) for node in last.walk())
        kinds = {"laws": "law", "limits": "limit", "values": "number" if is_number else "value"}
        is_zero = "values" in more and last.lone.is_("number", "0")
        return Fact(text, tuple(names), apply, kinds.get(next(iter(more)), "other"), is_zero)  # type: ignore[arg-type]

    is_listed = last.lone.is_("fence", r"\{") or (last.kind == "sum" and last.kids[0].text == r"\pm")
    if is_on_indices(chain) and signs[0] == r"\ne":
        yield fact([], conditions=(chain,))
    elif signs[0] == r"\sim" or (
        is_listed and signs[0] in ("=", r"\in") and not any(n.text == r"\dots" for n in last.walk())
    ):
        names = [_subject(part.lone) for part in first.parts]
        scope = Reader(known, usage)
        if any(is_named(node) and node.sub and base_of(node) in names for node in last.walk()):
            raise Unread("a law must not mention its own variable")
        laws.law_in(scope, last, names[0])  # so that it fails here, and not at each use
        if is_listed and {*laws.values_in(scope, chain)} == {-1, 1} and signs[0] != r"\sim":
            yield fact(names, spins=frozenset(names))
        else:
            yield fact(names, laws=dict.fromkeys(names, last))
    elif signs[0] in (r"\to", r"\ll", r"\gg") and len(signs) == 1:
        target = (
            last
            if signs[0] == r"\to"
            else product(Node("number", "0") if signs[0] == r"\ll" else Node("command", r"\infty"))
        )
        yield fact([_subject(first.lone)], limits=((first, target),))
    elif signs == (r"\in",) and last.lone.kind == "word":
        if (kind := last.lone.text) not in ("function", "number", "matrix", "symmetric"):
            raise Unread(f"'{kind}' is not a kind of symbol")
        names = [_subject(part.lone) for part in first.parts]
        yield fact(names, kinds=dict.fromkeys(names, cast(Kind, kind)))
    elif signs == (r"\in",) or {*signs} <= {*_RISING, *_FALLING, r"\ne"}:

        def apply(old: Known) -> Known:
            scope = Reader(replace(old, values=()), usage)
            new = _membership(scope, first, last.lone) if signs == (r"\in",) else _inequalities(scope, chain)
            return replace(
                old,
                bounds={**old.bounds, **new},
                seen=old.seen | usage.names,
                spins=frozenset(s for s in old.spins if str(s) not in new),
            )

        apply(known)
        yield Fact(text, tuple(usage.values), apply)
    elif {*signs} <= {"=", r"\equiv"}:
        head = head_of(first, last, known)
        if (
            head
            and len(head.indices) == 2
            and (other := head_of(last, first, known))
            and other.name == head.name
        ):
            yield fact([head.name], kinds={head.name: "symmetric"})
            return
        heads = [(side, found) for side in chain.kids[:-1] if (found := head_of(side, last, known))]
        if not heads:
            raise Unread("the left side of an equation that is assumed must be a name")
        values = [
            replace(
                value_of(found, last, line, tag_of([side])),
                condition=next(iter(on_indices), None),
                is_declared=is_declared,
            )
            for side, found in heads
        ]
        yield fact([found.name for _, found in heads], values=tuple(values))
    else:
        raise Unread("it is not a range, a law, a limit or a value")


def _membership(scope: Reader, subjects: Node, group: Node) -> dict[str, Bounds]:
    names = [str(_subject(part.lone)) for part in subjects.parts]
    if group.kind == "fence" and len(group.inside.parts) == 2:
        return _checked(dict.fromkeys(names, Bounds(*map(scope.scalar, group.inside.parts))))
    if group.kind == "fence" and any(node.text == r"\dots" for node in group.walk()):
        return {}  # the range of an index
    if not (group.is_("letter", "N", "Z", "R") and group.marks):
        raise Unread(r"the set is not an interval, \mathbb{N}, \mathbb{Z} or \mathbb{R}")
    is_positive = group.text == "N" or any(
        node.text in ("+", ">") and node.kind == "command" or node.marks[:1] == (">",)
        for node in group.walk()
    )
    usual = {name: scope.known.bounds.get(name) or scope.usual_bounds(name) for name in names}
    if group.text == "Z":
        return {
            name: bounds._replace(whole=True, lower=sp.S.Zero if is_positive else bounds.lower)
            for name, bounds in usual.items()
        }
    return dict.fromkeys(names, Bounds(sp.S.Zero if is_positive else -sp.oo, sp.oo, group.text == "N"))


def _inequalities(scope: Reader, chain: Node) -> dict[str, Bounds]:
    """Each becomes a bound on one symbol, in which it must be linear. The ends themselves are never compared."""
    scope.usage.indices.clear()
    sides = [[scope.scalar(_without_indices(part)) for part in side.parts] for side in chain.kids]
    places = list(range(len(sides)))
    is_ordered = {*chain.marks} <= {*_RISING} or {*chain.marks} <= {*_FALLING}
    gaps = []
    for j, k in combinations(places, 2) if is_ordered else pairwise(places):
        for left, right in ((left, right) for left in sides[j] for right in sides[k]):
            if chain.marks[j] != r"\ne" and (k == j + 1 or left.is_number != right.is_number):
                gap = right - left if chain.marks[j] in _RISING else left - right
                sizes = [size for size in gap.atoms(sp.Abs) if gap.coeff(size) == -1]
                gaps += (
                    [(gap.xreplace({sizes[0]: sign * sizes[0].args[0]}), right) for sign in (1, -1)]
                    if sizes
                    else [(gap, right)]
                )
    found: dict[str, list[list[sp.Expr]]] = {}
    for gap, later in gaps:
        symbol, rises = _bounded_by(scope, gap, later, found)
        found.setdefault(symbol.name, [[], []])[not rises].append(sp.expand(symbol - gap / gap.diff(symbol)))
    bounds = {}
    for name, (lowers, uppers) in found.items():
        old = scope.known.bounds.get(name) or scope.usual_bounds(name)
        lower, upper = sp.Max(*lowers) if lowers else old.lower, sp.Min(*uppers) if uppers else old.upper
        if (upper - lower).is_extended_nonpositive or (
            name not in scope.known.bounds and lowers and lower.is_negative and not uppers
        ):
            lower, upper = lower if lowers else -sp.oo, upper if uppers else sp.oo
        bounds[name] = Bounds(lower, upper, old.whole)
    return _checked(bounds)


def _without_indices(part: Node) -> Node:
    """Its letters as plain real symbols, so that no default range simplifies it."""

    def plain(node: Node) -> Node:
        if node.kind == "letter" and node.text not in ("e", r"\pi"):
            power = (
                node.sup
                if node.sup and not {*letters_in(node.sup)} & INDICES and node.sup.lone.text != "*"
                else None
            )
            if node.sup is None or node.sup.lone.text != "*":
                return Node("sympy", sup=power, value=sp.Symbol(str(_subject(node)), real=True))
        return replace(node, kids=tuple(map(plain, node.kids)))

    return plain(part)


def _bounded_by(
    scope: Reader, gap: sp.Expr, later: sp.Expr, found: dict[str, list[list[sp.Expr]]]
) -> tuple[sp.Symbol, bool]:
    """The symbol that a positive gap bounds, and whether from below."""

    def depends(name: str, on: str) -> bool:
        ends = sp.Tuple(
            *scope.known.bounds.get(name, (0, 0))[:2], *(end for side in found.get(name, ()) for end in side)
        )
        return any(other.name == on or depends(other.name, on) for other in free_in(ends))

    signed = {
        s: sp.Symbol(s.name, positive=True)
        for s in free_in(gap)
        if (scope.known.bounds.get(s.name) or scope.usual_bounds(s.name)).lower.is_nonnegative
    }
    for symbol in sorted(free_in(gap), key=lambda s: (not later.has(s), s in signed, s.name)):
        slope = gap.diff(symbol)
        is_signed = slope.xreplace(signed).is_positive or slope.xreplace(signed).is_negative
        if (
            is_signed
            and not slope.has(symbol)
            and not any(depends(other.name, symbol.name) for other in free_in(gap) - {symbol})
        ):
            return symbol, bool(slope.xreplace(signed).is_positive)
    raise Unread("an inequality must be linear in one of its symbols, as 0 < m < 1 is")


def _checked(bounds: dict[str, Bounds]) -> dict[str, Bounds]:
    for name, (lower, upper, _) in bounds.items():
        if (upper - lower).is_extended_nonpositive:
            raise Unread(f"it leaves no value for {name}")
    return bounds
