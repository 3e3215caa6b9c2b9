"""What a letter is called, with its accents and labels, and the letters that the field keeps for a purpose."""

from __future__ import annotations

import re
from typing import NamedTuple

from derivations.reading.syntax import Node
from derivations.reading.vocabulary import ACCENTS, GREEK


def _stems(names: str) -> frozenset[str]:
    return frozenset(names.split())


# Each group of indices, with the letters that may count it, the likeliest first.
GROUPS = {
    "samples": (_stems("mu nu"), ("P", "p", "M", "m")),
    "sites": (_stems("i j k l ell"), ("N", "d")),
    "replicas": (_stems("a b c alpha beta gamma"), ("n", "r")),
}
INDICES = frozenset().union(*(letters for letters, _ in GROUPS.values()))
UPPER_INDICES = (
    GROUPS["replicas"][0] | GROUPS["samples"][0]
)  # as in w^a. Any other letter up there is a power
SPINS = _stems("sigma s S tau")
FUNCTIONS = _stems("f g F G phi varphi Phi psi Psi V v U P H I Z W ell rho")
QUANTITIES = _stems("Z F f Phi phi Psi G g S s E e V H U Omega")  # what a calculation sets out to find
MATRICES = _stems("A B C D G L M Q R X W Lambda Sigma J")


class Name(NamedTuple):
    """Bold is no part of a name, so that a vector and its components share one."""

    stem: str
    marks: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()  # a short one that stands above starts with ^

    @property
    def base(self) -> Name:
        return self._replace(labels=())

    def labelled(self, *labels: str) -> Name:
        """A word means the same above and below."""
        new = (
            label.lstrip("^").lower()
            if len(re.findall("[A-Za-z]", label)) > 1 and "\\" not in label
            else label
            for label in labels
        )
        return self._replace(
            labels=tuple(sorted({*self.labels, *new}, key=lambda label: (len(label), label)))
        )

    def __str__(self) -> str:
        """As in the table of symbols where it can be, and else LaTeX in braces."""
        is_letter = len(self.stem) == 1 or f"\\{self.stem}" in GREEK
        label = "".join(self.labels)
        if is_letter and self.marks in ((), (r"\hat",)) and re.fullmatch(r"\d*|[a-z]", label):
            return self.stem + "_" * label.isalpha() + label + "_hat" * bool(self.marks)
        text = (
            self.stem
            if len(self.stem) == 1
            else f"\\{self.stem}"
            if is_letter
            else rf"\mathrm{{{self.stem}}}"
        )
        for mark in self.marks:
            text = f"{mark}{{{text}}}" if mark else text
        below = ",".join(label for label in self.labels if label[0] not in "^'")
        above = ",".join(
            f"({label[1:]})" if label[1:].isalnum() else label[1:] for label in self.labels if label[0] == "^"
        )
        primes = "".join(label for label in self.labels if label[0] == "'")
        return "{" + text + primes + f"_{{{below}}}" * bool(below) + f"^{{{above}}}" * bool(above) + "}"


def is_named(item: Node) -> bool:
    return item.kind in ("letter", "word")


def is_bold(item: Node) -> bool:
    return bool({r"\mathbf", r"\underline"} & {*item.marks})


def base_of(item: Node) -> Name:
    kept = (
        mark
        for mark in item.marks
        if mark in (*ACCENTS - {r"\underline"}, r"\mathcal", r"\mathbb", r"\mathfrak")
    )
    return Name(
        item.text.lstrip("\\").replace(" ", ""), tuple(sorted(kept, key=lambda mark: mark in ACCENTS))
    )


def label_of(script: Node) -> str:
    """Its letters and signs, without fonts or brackets."""
    found = ""
    for node in script.walk():
        if node.kind == "term":
            found += node.text if found or node.text != "+" else ""
        elif node.kind in ("letter", "word", "number", "command"):
            found += (
                r"\hat " * (r"\hat" in node.marks)
                + node.text.replace(" ", "")
                + " " * node.text.startswith("\\")
            )
    return found.strip()


def name_of(item: Node) -> Name:
    """With all of its subscript for a label, and nothing of its superscript."""
    labels = [*map(label_of, item.sub.parts if item.sub else ()), *["'" * item.primes] * bool(item.primes)]
    return base_of(item).labelled(*labels)


def group_of(index: str) -> str:
    stem = re.match(r"[_{\\]*([A-Za-z]*)", index)
    return next((group for group, (letters, _) in GROUPS.items() if stem and stem[1] in letters), index)


def letters_in(script: Node | None) -> list[str]:
    """Those that could be indices, by name."""
    if script is None:
        return []
    if script.kind == "letter":
        return [str(name_of(script))]
    return [letter for kid in script.kids for letter in letters_in(kid)]
