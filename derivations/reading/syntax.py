"""The tree of a formula as it is written, before any symbol has a meaning, and the way back to LaTeX."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from derivations.reading import vocabulary as words


@dataclass(frozen=True, eq=False)
class Node:
    """A "list" of "chain"s of "sum"s of "term"s, each left out where it would hold one of the next and that is no term.

    A term's `text` is its sign, and its kids are items: "letter", "number", "word", "command", "fence", "group",
    "fraction", "root" or "table". `marks` are a letter's accents and fonts, or the signs between the kids of a list or chain.
    """

    kind: str
    text: str = ""
    kids: tuple[Node, ...] = ()
    marks: tuple[str, ...] = ()
    sub: Node | None = None
    sup: Node | None = None
    primes: int = 0
    spaced: bool = False
    line: int = 0
    value: Any = None  # of an item of the kind "sympy"

    def is_(self, kind: str, *texts: str) -> bool:
        return self.kind == kind and (not texts or self.text in texts)

    @property
    def bare(self) -> Node:
        """Without its scripts."""
        return replace(self, sub=None, sup=None)

    @property
    def items(self) -> tuple[Node, ...]:
        """Those of a sum that is one term with no sign; else none."""
        is_plain = self.kind == "sum" and len(self.kids) == 1 and self.kids[0].text == "+"
        return self.kids[0].kids if is_plain else ()

    @property
    def lone(self) -> Node:
        """Its only item, or else a node of no kind."""
        return self.items[0] if len(self.items) == 1 else NOTHING

    @property
    def parts(self) -> tuple[Node, ...]:
        """What commas separate in it."""
        return self.kids if self.kind == "list" else (self,)

    @property
    def inside(self) -> Node:
        return self.kids[0]

    def walk(self) -> Iterator[Node]:
        yield self
        for part in (*self.kids, self.sub, self.sup):
            yield from part.walk() if part else ()


NOTHING = Node("")


def product(*items: Node) -> Node:
    """The sum whose one term has these items."""
    return Node("sum", kids=(Node("term", "+", items or (Node("number", "1"),)),))


def bracketed(node: Node) -> Node:
    return Node("fence", "(", (node,), (")",))


def typeset(node: Node, marked: Node | None = None) -> str:
    """It holds only commands of the vocabulary, whatever the source held."""

    def of(part: Node) -> str:
        return typeset(part, marked)

    kids = [of(kid) for kid in node.kids]
    match node.kind:
        case "list" | "chain":
            text = " ".join(
                f"{sign} {kid}" for sign, kid in zip(("", *node.marks), kids, strict=True)
            ).strip()
        case "sum":
            text = " ".join(kids)
            text = text.replace("+ ", "", 1) if node.kids[0].text == "+" else text
        case "term":
            text = f"{node.text} " + " ".join(
                r"\, " * kid.spaced + part for kid, part in zip(node.kids, kids, strict=True)
            )
        case "fence" if node.text == r"\overline":
            text = rf"\overline{{{kids[0]}}}"
        case "fence":
            text = rf"\left{node.text} {kids[0]} \right{node.marks[0]}"
        case "group":
            text = f"{{{kids[0]}}}"
        case "fraction":
            text = f"{node.text}{{{kids[0]}}}{{{kids[1]}}}"
        case "root":
            text = r"\sqrt" + "".join(f"[{kid}]" for kid in kids[1:]) + f"{{{kids[0]}}}"
        case "table":
            text = rf"\begin{{{node.text}}} " + r" \\ ".join(kids) + rf" \end{{{node.text}}}"
        case "sympy":
            text = node.text
        case "row":
            text = " & ".join(kids)
        case "word":
            text = rf"\text{{{node.text}}}"
        case "command" if node.text in words.NAMED:
            text = rf"\operatorname{{{node.text[1:]}}}"
        case _:
            text = {r"\at": r"\Big|"}.get(node.text, node.text)
            for mark in node.marks:
                text = f"{mark}{{{text}}}"
    text += f"_{{{of(node.sub)}}}" if node.sub else ""
    if node.primes or node.sup:
        text += "^{" + r"\prime " * node.primes + (of(node.sup) if node.sup else "") + "}"
    return rf"{{\color{{red}} {text}}}" if node is marked else text
