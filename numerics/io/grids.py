"""Cells in rows and columns: aligned for a terminal, and a table in Jupyter."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from itertools import zip_longest
from typing import Any

from numerics.errors import InputError
from numerics.io.files import legible
from numerics.io.rounding import Rounded

GAP = 3  # characters between columns
_MOST_ROWS = 60  # in Jupyter
_LONG = 20  # characters, beyond which a cell may break anywhere


def aligned(rows: Sequence[Sequence[str]], gap: int = GAP) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join((" " * gap).join(map(str.ljust, row, widths)).rstrip() for row in rows)


def _cell(text: str, tag: str) -> str:
    breaks = any(len(word) > _LONG and not word.isidentifier() for word in text.split())
    style = (
        "; overflow-wrap: anywhere"
        if breaks
        else "; white-space: nowrap" * (tag == "td" and len(text) <= _LONG)
    )
    return f'<{tag} style="text-align: left{style}">{escape(legible(text))}</{tag}>'


@dataclass(frozen=True, repr=False)
class Grid:
    """A table of text."""

    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    caption: str = ""

    @classmethod
    def of(cls, columns: Mapping[str, Sequence[str]], caption: str = "") -> Grid:
        """From its columns, by heading. A short one ends in empty cells."""
        return cls(list(columns), list(zip_longest(*columns.values(), fillvalue="")), caption)

    def __repr__(self) -> str:
        return f"{self.caption}\n{aligned([self.headings, *self.rows])}".lstrip("\n")

    def _repr_html_(self) -> str:
        rows, half = list(self.rows), _MOST_ROWS // 2
        if len(rows) > _MOST_ROWS:
            rows[half:-half] = [["…"] * len(self.headings)]
        head = "".join(_cell(text, "th") for text in self.headings)
        body = "".join(f"<tr>{''.join(_cell(text, 'td') for text in row)}</tr>" for row in rows)
        caption = f"<p>{escape(legible(self.caption))}</p>" * bool(self.caption)
        # The classes keep MathJax away from a dollar sign in a name.
        return (
            f'<div class="result tex2jax_ignore mathjax_ignore">{caption}<div style="overflow-x: auto">'
            f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div></div>"
        )


def show_table(columns: Sequence[str] | dict[str, str], rows: Iterable[Iterable[Any]]) -> Grid:
    """A table for a notebook, with one row for each of `rows`. Its cells are plain text.

    `columns` are the headings, or a dict from each heading to the format of its column.

    >>> show_table({"α": "", "1/α": ".3f"}, [(a, 1 / a) for a in (3, 10)])
    α    1/α
    3    0.333
    10   0.100
    """
    formats = columns if isinstance(columns, dict) else dict.fromkeys(columns, "")
    cells = list(map(list, rows))
    if any(len(row) != len(formats) for row in cells):
        raise InputError(f"each row must have {len(formats)} cells, one for each distinct heading")

    def text(cell: Any, form: str) -> str:
        if cell is None or isinstance(cell, str):
            return cell or ""
        if isinstance(cell, Rounded):
            return format(cell, form) if form else cell.text
        return format(float(cell), form) if form else str(cell)

    return Grid(list(formats), [list(map(text, row, formats.values())) for row in cells])
