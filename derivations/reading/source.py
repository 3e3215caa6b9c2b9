"""The maths in a TeX or Markdown text: its displays, the formulas in its prose, and its comments to the checker."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from derivations.reading.macros import DIRECTIVE, END_OF_DIRECTIVE, PARAGRAPH, Token

_ENVIRONMENT = re.compile(
    r"\\begin\{((equation|align|flalign|x*alignat|gather|multline|eqnarray|displaymath|dmath|IEEEeqnarray|empheq)\*?)\}"
)
_SECTIONS = (r"\section", r"\subsection", r"\subsubsection", r"\chapter", r"\paragraph")
_CLOSERS = {"$$": "$$", r"\[": r"\]", "$": "$", r"\(": r"\)"}


class Piece(NamedTuple):
    kind: Literal["display", "inline", "directive", "unclosed", "stray", "section"]
    tokens: list[Token]
    line: int


def pieces(tokens: Iterable[Token]) -> Iterator[Piece]:
    """In order, but a comment inside a display comes before it."""
    stream = iter(tokens)
    opener, closer, inside = Token(""), "", list[Token]()
    last = Token("")
    for token in stream:
        if token.text == DIRECTIVE:
            words = iter(
                lambda: next(stream, Token(END_OF_DIRECTIVE))._replace(line=0), Token(END_OF_DIRECTIVE)
            )
            yield Piece("directive", [word._replace(line=token.line) for word in words], token.line)
            continue
        is_inline, environment = closer in ("$", r"\)"), _ENVIRONMENT.fullmatch(token.text)
        if closer == "$" and token.text == "$$" and inside[-1:] and inside[-1].text not in " :":
            yield Piece("inline", inside, opener.line)  # as in $a$$b$
            inside = []
        elif token.text == closer:
            if is_inline:
                yield Piece("inline", inside, opener.line)
            else:  # an environment keeps its name, which says how its rows are joined
                yield Piece("display", [opener, *inside, token] if "{" in closer else inside, opener.line)
            closer = ""
        elif (environment or token.text in _CLOSERS) and (not closer or (is_inline and token.text != "$")):
            opener, inside = token, []
            closer = rf"\end{{{environment[1]}}}" if environment else _CLOSERS[token.text]
        elif token.text == PARAGRAPH and (is_inline or (closer == "$$" and _is_prose(inside))):
            yield from [Piece("unclosed", inside, opener.line)] * (not is_inline)
            closer = ""
        elif closer:
            inside.append(token._replace(text=" ") if token.text == PARAGRAPH else token)
        elif token.text in _SECTIONS or (token.text == "#" and last.line < token.line):
            yield Piece("section", [], token.line)
        elif token.text == "=" and last.text == "&":
            yield Piece("stray", [], token.line)
        last = last if token.text in (" ", PARAGRAPH) else token
    if closer and closer not in ("$", r"\)"):
        yield Piece("unclosed", inside, opener.line)


def _is_prose(tokens: list[Token]) -> bool:
    """Whether a display has run on into the text, since it holds three words in a row outside all braces."""
    text = re.sub(r"\{[^{}]*\}", "", "".join(token.text if len(token.text) == 1 else "#" for token in tokens))
    return bool(re.search(r"([A-Za-z]{3,} ){2}[A-Za-z]{3}", text))
