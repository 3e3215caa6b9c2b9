"""A text as its displays, and a display as chains of parsed sides."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from derivations.reading.errors import Unread
from derivations.reading.findings import Finding
from derivations.reading.macros import Token, joined
from derivations.reading.parsing import parse
from derivations.reading.source import Piece
from derivations.reading.statements import Sign, Statement, statements
from derivations.reading.syntax import NOTHING, Node
from derivations.reading.tidying import WORD


@dataclass(eq=False)
class Chain:
    """A = B = C. A side that could not be parsed is `NOTHING`, and has its error."""

    statement: Statement
    sides: list[Node] = field(default_factory=list)
    errors: dict[int, str] = field(default_factory=dict)
    before: Chain | None = None  # that it continues
    is_given: bool = False
    is_premise: bool = False  # of an arrow ⇒
    is_abbreviation: bool = False

    @classmethod
    def of(cls, statement: Statement, last: Chain | None) -> Chain:
        chain = cls(statement)
        for place, tokens in enumerate(statement.sides):
            if last and not (place or tokens):
                chain.before = last
                chain.sides.append(last.sides[-1])
                chain.errors |= {0: "the side before it is unread"} if last.sides[-1] is NOTHING else {}
                continue
            try:
                chain.sides.append(parse(tokens))
            except Unread as error:
                chain.sides.append(NOTHING)
                chain.errors[place] = str(error)
        return chain

    @property
    def root(self) -> Chain:
        """The first of those that it continues."""
        chain = self
        while chain.before:
            chain = chain.before
        return chain

    @property
    def whole(self) -> list[Node]:
        """With the first side of the chain that it continues."""
        return [*self.root.sides[:1] * bool(self.before), *self.sides]

    @property
    def signs(self) -> list[Sign]:
        return self.statement.signs

    def unread(self, place: int) -> Finding:
        sign, sides = self.signs[place], self.statement.sides
        reason = self.errors.get(place + 1) or self.errors.get(place) or next(iter(self.errors.values()))
        return Finding(
            sign.line,
            "unread",
            reason,
            _source=legible([*sides[place], Token(f" {sign.text} "), *sides[place + 1]]),
        )


@dataclass
class Display:
    chains: list[Chain]
    comments: list[Piece]  # before it
    prose: list[Piece] = field(default_factory=list)  # the formulas in the text after it
    is_given: bool = False  # with no comment that says so


def displays(pieces: Iterable[Piece]) -> list[Display]:
    """The first has no chain, and holds the prose before the first display. The last holds the comments after the last."""
    found, comments, last = [Display([], [])], list[Piece](), None
    for piece in pieces:
        if piece.kind == "inline":
            found[-1].prose.append(piece)
        elif piece.kind == "display":
            chains = [last := Chain.of(statement, last) for statement in statements(piece.tokens)]
            found.append(Display(chains, comments))
            comments = []
        else:
            comments.append(piece)
    return [*found, Display([], comments)]


def legible(tokens: Sequence[Token]) -> str:
    """The start of a text that has no tree, with nothing in it that a terminal would act on."""
    text = joined(
        token._replace(text=token.text.removeprefix(WORD) + " " * token.text[1:].isalpha())
        for token in tokens
    )
    return "".join(character if character.isprintable() else " " for character in text[:300]).strip()
