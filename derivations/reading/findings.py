"""What checking a text finds, for a terminal, for JSON and for Jupyter."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, overload

from derivations.checks.verdict import witness_as_data

SECONDS = 20  # after which a relation is undecided
Outcome = Literal["equal", "different", "undecided", "definition", "unread"]
OUTCOMES: tuple[Outcome, ...] = ("equal", "definition", "different", "undecided", "unread")


@dataclass(frozen=True)
class Finding:
    """The `outcome` for the relation whose sign stands on this `line`, and the `reason` for it.

    `read` is how it was understood, and `domain` where it was compared. If it is "different", it has the `mend` if one was
    found, the smallest `parts` in which the sides differ, and their `values` at a `point`. With `paper`, it has the
    number of its `equation` and the `ledger`'s verdict on that.
    """

    line: int
    outcome: Outcome
    reason: str
    read: str = ""
    domain: str = ""
    mend: str = ""
    parts: tuple[str, str] | None = None
    point: Mapping[str, float] = field(default_factory=dict)
    values: tuple[complex, complex] | None = None
    equation: str = ""
    ledger: str = ""
    _witness: str = field(default="", repr=False)
    _latex: str = field(default="", repr=False)  # only commands of our vocabulary
    _source: str = field(default="", repr=False)  # of a relation that has no tree
    _subject: Literal["relation", "quantity", "assumption"] = field(default="relation", repr=False)
    _wrong: Any = field(default=None, repr=False, compare=False)  # the node that a mend changes

    def __bool__(self) -> bool:
        return self.outcome in ("equal", "definition")

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints. A complex value is a string."""
        found: dict[str, Any] = {
            name: getattr(self, name) for name in ("line", "outcome", "reason", "read", "domain")
        }
        found |= {
            name: value for name in ("mend", "parts", "equation", "ledger") if (value := getattr(self, name))
        }
        if self.values:
            found["witness"] = witness_as_data(self.point, self.values, ("left", "right")) | {
                "text": self._witness
            }
        return found

    @property
    def _heading(self) -> str:
        return f"line {self.line}" + f", eq. ({self.equation})" * bool(self.equation)

    @property
    def _details(self) -> list[tuple[str, str]]:
        parts = (
            f"the left has {self.parts[0]} where the right has {self.parts[1]}"
            if self.parts and " = ".join(self.parts) != self.read
            else ""
        )
        rows = [
            ("read as", self.read or self._source),
            ("domain", self.domain),
            ("where", parts),
            ("witness", self._witness),
        ]
        return [(label if self.read or label != "read as" else "text", text) for label, text in rows if text]

    def __str__(self) -> str:
        return "\n".join(
            [
                f"{self._heading}: {self.outcome}: {self.reason}",
                *(f"  {label:9}{text}" for label, text in self._details),
            ]
        )

    def _repr_markdown_(self) -> str:
        boxed = self._latex.replace(r"{\color{red} ", r"\boxed{")  # colours need an extension of MathJax
        formula = f"$$\n{boxed}\n$$\n\n" if boxed else ""
        details = "".join(
            f"\n- {label}: {_escaped(text)}" for label, text in self._details if self.outcome != "definition"
        )
        return f"{formula}**{self.outcome}** ({self._heading}): {_escaped(self.reason)}.\n{details}"


def _escaped(text: str) -> str:
    """A comment that it suggests at its end is set as code."""
    prose, mark, comment = text.partition("% assume:")
    escaped = re.sub(r"[\\`*_\[\]<>&$~|{}]", lambda match: "\\" + match[0], prose)
    return escaped + f"`{mark}{comment.replace('`', '')}`" * bool(mark)


@dataclass(frozen=True, repr=False)
class Review(Sequence[Finding]):
    """The findings on a text, in order. It is truthy if every relation is equal or a definition."""

    _findings: tuple[Finding, ...]

    @classmethod
    def _of(cls, findings: Iterable[Finding]) -> Review:
        return cls(tuple(sorted(findings, key=lambda finding: finding.line)))

    @overload
    def __getitem__(self, place: int) -> Finding: ...
    @overload
    def __getitem__(self, place: slice) -> Sequence[Finding]: ...
    def __getitem__(self, place: int | slice) -> Finding | Sequence[Finding]:
        return self._findings[place]

    def __len__(self) -> int:
        return len(self._findings)

    def __iter__(self) -> Iterator[Finding]:
        return iter(self._findings)

    def __bool__(self) -> bool:
        return all(self._findings)

    @property
    def summary(self) -> str:
        """How many relations have each outcome."""
        counts = Counter(finding.outcome for finding in self)
        listed = ", ".join(
            f"{counts[name]} {name}{'s' * (name == 'definition' and counts[name] > 1)}"
            for name in OUTCOMES
            if counts[name]
        )
        return f"{len(self)} relation{'s' * (len(self) != 1)}: {listed}"

    def __repr__(self) -> str:
        return "\n\n".join([*map(str, self), *[self.summary] * (len(self) > 1)])

    def _repr_markdown_(self) -> str:
        return "\n\n".join(
            [*(finding._repr_markdown_() for finding in self), *[f"{self.summary}."] * (len(self) > 1)]
        )
