"""Output that stays closed until the reader opens it."""

from __future__ import annotations

from dataclasses import dataclass
from html import escape


def details(summary: str, markdown: str) -> str:
    return f"<details><summary>{escape(summary)}</summary>\n\n{markdown}\n\n</details>"


def _markdown(thing: object) -> str:
    for method in ("_repr_markdown_", "_repr_html_", "_repr_latex_"):
        if hasattr(thing, method):
            return getattr(thing, method)()
    return f"<p>{escape(str(thing))}</p>"


@dataclass(frozen=True)
class Fold:
    """What `fold` returns."""

    summary: str
    things: tuple[object, ...]

    def __repr__(self) -> str:
        return f"<Fold: {self.summary}>"

    def _repr_markdown_(self) -> str:
        return details(self.summary, "\n\n".join(map(_markdown, self.things)))


def fold(summary: str, *things: object) -> Fold:
    """In Jupyter, one line that opens on a click to show these steps, formulas, results or sentences."""
    return Fold(summary, things)
