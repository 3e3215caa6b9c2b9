"""Results as CSV that is safe to open in a spreadsheet."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterable, Mapping
from decimal import Context
from itertools import repeat
from typing import Any

from numerics.io.files import legible

_NUMBER = re.compile(r"[+-]?(?:(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?|inf)", re.ASCII | re.IGNORECASE)
_RATIO = re.compile(r"(-?\d+)/([1-9]\d*)", re.ASCII)


def flattened(row: Mapping[str, Any]) -> dict[str, Any]:
    """A list `q` becomes `q_1`, `q_2`, …. A dict's entries keep their names, where those are free."""
    flat: dict[str, Any] = {}
    for name, value in row.items():
        if isinstance(value, Mapping):
            for key, entry in flattened(value).items():
                flat[f"{name}_{key}" if key in row or key in flat else key] = entry
        elif isinstance(value, list | tuple):
            flat |= flattened({f"{name}_{index}": entry for index, entry in enumerate(value, 1)})
        else:
            flat[name] = value
    return flat


def columns_of(rows: Iterable[Mapping[str, Any]]) -> dict[str, list[Any]]:
    """A column for every key of any flattened row, in order of appearance. What a row lacks is None."""
    flat = [flattened(row) for row in rows]
    names = dict.fromkeys(name for row in flat for name in row)
    return {name: [row.get(name) for row in flat] for name in names}


def csv_text(rows: Iterable[Mapping[str, Any]]) -> str:
    """The columns of these rows, under a header. What a row lacks is left empty."""
    if not (columns := columns_of(rows)):
        return ""
    digits = columns.get("digits", repeat(None))
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(cell, columns))
    writer.writerows(zip(*(map(cell, column, digits) for column in columns.values()), strict=True))
    return text.getvalue()


def cell(value: Any, digits: Any = None) -> str:
    """A value as CSV holds it. A fraction becomes a decimal, with five digits more than a double or the row."""
    # The writer would leave a bare carriage return unquoted, and it would start a new row.
    text = "" if value is None else re.sub(r"\r\n?", "\n", legible(str(value)))
    if ratio := _RATIO.fullmatch(text):
        # A spreadsheet takes 4/3 for a date.
        context = Context(prec=5 + max(15, digits if isinstance(digits, int) else 0))
        return str(context.divide(int(ratio[1]), int(ratio[2]))).lower()
    formula = text.startswith("\t") or text.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{text}" if formula and not _NUMBER.fullmatch(text) else text
