"""From the tokens of one side to its tree, by the grammar in `grammar.lark`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from importlib.resources import files
from itertools import accumulate
from typing import Any

from derivations.reading import vocabulary as words
from derivations.reading.errors import Unread
from derivations.reading.macros import RUNAWAY, Token, tokens_of
from derivations.reading.syntax import Node, product
from derivations.reading.tidying import ROW, WORD, step_in_depth, tidied

MOST_TOKENS, DEEPEST = 5000, 30

_KINDS = {
    "LETTER": words.GREEK,
    "COMMAND": words.COMMANDS,
    "SIGN": words.SIGNS,
    "RELATION": words.RELATIONS,
    "SEPARATOR": {",", ";", ":", r"\mid"},
    "SCRIPT": {"_", "^"},
    "PRIME": {"'"},
    "OPEN": words.BRACKETS,
    "CLOSE": words.BRACKETS.values(),
    "LEFT": {"{"},
    "RIGHT": {"}"},
    "OVER": {r"\over", r"\choose"},
    "FRACTION": {r"\frac", r"\binom"},
    "ROOT": {r"\sqrt"},
    "MARK": words.MARKS,
    "END": {"end:"},
    "ROW": {ROW},
    "CELL": {"&"},
}
_KIND_OF = {text: kind for kind, texts in _KINDS.items() for text in texts}
_PATTERNS = {"LETTER": "[A-Za-z]", "DIGIT": r"[0-9.]", "WORD": WORD + ".*", "BEGIN": "begin:.*"}


def _kind(token: Token) -> str:
    found = (kind for kind, pattern in _PATTERNS.items() if re.fullmatch(pattern, token.text))
    if kind := _KIND_OF.get(token.text) or next(found, None):
        return kind
    if token.text == RUNAWAY:
        raise Unread("a macro expands without end, or has delimited parameters")
    if token.text.startswith("\\"):
        raise Unread(rf"the command {token.text[:30]} is not known; define it with \newcommand")
    raise Unread(f"the character {token.text[:9]!r} is not understood")


def _for_the_grammar(tokens: list[Token]) -> Iterator[Token]:
    """Without the words and the punctuation of a table, and with a dot between numbers that a space keeps apart."""
    depth = 0
    for last, token, following in zip([Token(""), *tokens], tokens, [*tokens[1:], Token("")], strict=False):
        depth += token.text.startswith("begin:") - (token.text == "end:")
        word = token.text.removeprefix(WORD).strip() if token.text.startswith(WORD) else ""
        ends_a_cell = following.text in ("&", ROW, "end:")
        if depth and (word in words.CONDITIONS or (token.text in (",", ".", ";", ROW) and ends_a_cell)):
            continue
        if token.spaced and token.text.isdigit() and last.text.isdigit():
            yield token._replace(text=r"\cdot")
        yield token._replace(text=",") if word == "and" else token


@cache
def _parser() -> Any:
    import lark  # slow to import

    class Lexer(lark.lexer.Lexer):
        def __init__(self, _: Any) -> None:
            pass

        def lex(self, tokens: list[Token]) -> Iterator[Any]:  # type: ignore[override]
            return (lark.Token(_kind(token), token) for token in tokens)

    grammar = files(__package__).joinpath("grammar.lark").read_text("utf-8")
    return lark.Lark(grammar, start="list", parser="lalr", lexer=Lexer, transformer=_Builder())


def parse(tokens: list[Token]) -> Node:
    import lark

    if len(tokens) > MOST_TOKENS:
        raise Unread(f"a side has over {MOST_TOKENS} tokens")
    depths = list(accumulate(step_in_depth(token.text) for token in tokens))
    if max(depths, default=0) > DEEPEST:
        raise Unread(f"brackets are nested more than {DEEPEST} deep")
    if depths and (depths[-1] or min(depths) < 0):
        raise Unread(
            "a bracket is not closed" if depths[-1] > 0 else "a bracket is closed that was not opened"
        )
    try:
        return _parser().parse(list(_for_the_grammar(tokens)))
    except lark.UnexpectedToken as error:
        if error.token.type == "$END":
            raise Unread("a side ends too early" if tokens else "a side is empty") from None
        raise Unread(f"{error.token.value.text.removeprefix(WORD)} cannot stand where it does") from None


def parse_text(latex: str) -> Node:
    return parse(tidied(list(tokens_of(latex))))


def _item(kind: str, token: Any, *kids: Node, **more: Any) -> Node:
    text, line, spaced = token.value
    return Node(kind, text.removeprefix(WORD).removeprefix("begin:"), kids, spaced=spaced, line=line, **more)


class _Builder:
    """A method for each rule of the grammar."""

    def _joined(self, kind: str, parts: list[Any]) -> Node:
        marks = tuple(token.value.text for token in parts[1::2])
        return Node(kind, kids=tuple(parts[::2]), marks=marks) if marks else parts[0]

    def chain(self, parts: list[Any]) -> Node:
        return self._joined("chain", parts)

    def sum(self, terms: list[Node]) -> Node:
        return Node("sum", kids=tuple(terms))

    def term(self, parts: list[Any]) -> Node:
        signs = [part.value.text for part in parts if not isinstance(part, Node)]
        if len(signs) > 1 and {*signs} - {"+", "-"}:
            raise Unread("a sign stands beside ±")
        sign = signs[0] if len(signs) == 1 else "+-"[signs.count("-") % 2]
        items = parts[len(signs) :]
        return Node("term", sign, tuple(items), line=items[0].line)

    def item(self, parts: list[Any]) -> Node:
        item, *scripts = parts
        for place, script in scripts:
            first = script.items[0] if script and script.items else None
            if place == "'" or (place == "^" and first and first.text == "'"):
                item = replace(item, primes=item.primes + (first.primes if first else 1))
                script = product(*script.items[1:]) if first and script.items[1:] else None
                place = "^"
            if script and (item.sub if place == "_" else item.sup):
                item = Node("group", kids=(product(item),), spaced=item.spaced, line=item.line)
            item = (
                item
                if not script
                else replace(item, sub=script)
                if place == "_"
                else replace(item, sup=script)
            )
        return item

    def script(self, parts: list[Any]) -> tuple[str, Node | None]:
        return parts[0].value.text, parts[1] if parts[1:] else None

    def argument(self, parts: list[Node]) -> Node:
        return parts[0] if parts[0].kind in ("list", "chain", "sum") else product(parts[0])

    def leaf(self, parts: list[Any]) -> Node:
        return _item(parts[0].type.lower(), parts[0])

    def sign(self, parts: list[Any]) -> Node:
        return _item("command", parts[0], primes=int(parts[0].value.text == "'"))

    def prime_first(self, parts: list[Any]) -> Node:
        return product(_item("command", parts[0], primes=len(parts) - 1), parts[-1])

    def number(self, digits: list[Any]) -> Node:
        text = "".join(digit.value.text for digit in digits)
        if not re.fullmatch(r"\d{0,60}\.?\d{1,60}", text):
            raise Unread(f"{text[:20]} is not a number of at most 60 digits")
        return replace(_item("number", digits[0]), text=text)

    def fence(self, parts: list[Any]) -> Node:
        return _item("fence", parts[0], parts[1], marks=(parts[2].value.text,))

    def group(self, parts: list[Any]) -> Node:
        if len(parts) == 5:
            command = r"\frac" if parts[2].value.text == r"\over" else r"\binom"
            return product(replace(_item("fraction", parts[0], parts[1], parts[3]), text=command))
        inside = self.argument([parts[1]])
        return replace(inside, spaced=parts[0].value.spaced)

    def braces(self, parts: list[Node]) -> Node:
        """Those around one item change nothing. A letter remembers them: our own appendices tell {x} from x."""
        (inside,) = parts
        if (item := inside.lone).kind:
            return replace(
                item, spaced=inside.spaced, value="braced" if item.is_("letter") and not item.marks else None
            )
        return Node("group", kids=(inside,), spaced=inside.spaced)

    def fraction(self, parts: list[Any]) -> Node:
        return _item("fraction", *parts)

    def root(self, parts: list[Any]) -> Node:
        if parts[2:] and parts[1].value.text != "[":
            raise Unread(r"\sqrt takes its argument in braces")
        return _item("root", parts[0], parts[-1], *parts[2:-2])

    def marked(self, parts: list[Any]) -> Node:
        (mark, line, spaced), inside = parts[0].value, parts[1]
        if mark == r"\overline":
            return Node("fence", mark, (inside,), spaced=spaced, line=line)
        if not inside.items or (mark in words.ACCENTS and not inside.lone.is_("letter")):
            raise Unread(f"{mark} stands over more than a letter")
        items = [
            replace(item, marks=(*item.marks, mark)) if item.kind in ("letter", "number") else item
            for item in inside.items
        ]
        return replace(items[0] if len(items) == 1 else Node("group", kids=(product(*items),)), spaced=spaced)

    def table(self, parts: list[Any]) -> Node:
        return _item("table", parts[0], *parts[1::2])

    def row(self, parts: list[Any]) -> Node:
        return Node("row", kids=tuple(parts[::2]))

    def list(self, parts: Any) -> Node:
        return self._joined("list", parts)
