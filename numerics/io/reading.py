"""Read tables as people save them, and never guess in silence."""

from __future__ import annotations

import csv
import io
import json
import os
import re
import sys
import warnings
from collections.abc import Iterator, Mapping, Sequence, Set
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from numerics.errors import InputError, Notice
from numerics.io.delimited import RESERVED, are_keys, counts, is_number, number, parse
from numerics.io.inputs import shown

MOST_BYTES = 20_000_000

_FORMER_INDEX = re.compile(r"index|level_\d+|row\.?names?|\.\.\.1", re.IGNORECASE)
_NAME = re.compile(r"[^\W\d]|\d+([-/.:])\d+\1\d|\d{4}[-Q]\d|\d+[ -]\w{3,}[ -]\d")  # a word or a date
_SUMMARY = re.compile(r"(grand )?totals?|sum|mean|average", re.IGNORECASE)
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[,.'\s]\d{3}\b")


@contextmanager
def reporting(argument: str) -> Iterator[list[str]]:
    """Names the argument in an error, or else in a `Notice` for each note that is added to the list."""
    notes: list[str] = []
    try:
        yield notes
    except (InputError, csv.Error) as error:
        raise InputError(f"{argument}: {error}") from None
    for note in notes:
        warnings.warn(f"{argument}: {note}", Notice, stacklevel=4)


class Table(NamedTuple):
    """Cells that are not yet numbers. The rows are numbered from 1, in the `unit` of their source."""

    rows: Mapping[int, Sequence[Any]]
    names: list[str]
    unit: str

    def cells(self, *columns: int) -> list[Any]:
        return [row[k] for row in self.rows.values() for k in columns]

    def place(self, index: int, *columns: int) -> str:
        """Of `cells(*columns)[index]`."""
        line, column = list(self.rows)[index // len(columns)], columns[index % len(columns)]
        return f"{self.unit} {line}" + f", value {column + 1}" * (len(self.names) > 1)

    def features(self, among: Sequence[int], fewest: int, notes: list[str], remedy: str) -> list[int]:
        """The columns that are no index, id or label. A first one that counts `fewest` rows from 0 is an index."""
        kept = [k for k in among if len(self.names) == 1 or not self._is_aside(k, fewest)]
        if aside := [shown(self.names[k]) if k else "the first column" for k in sorted({*among} - {*kept})]:
            notes.append(f"left out {', '.join(aside)}: an index, an id or a label is not data{remedy}")
        if len(kept) > 1 and self.unit == "line" and len(self.rows) >= 4 and are_keys(self.cells(kept[0])):
            notes.append(f"kept {shown(self.names[kept[0]])}, whose whole numbers may be an index{remedy}")
        if aside and _SUMMARY.fullmatch(last := str(self.cells(0)[-1])):
            raise InputError(f"the last row is named {shown(last)}, and is no sample; delete it")
        return kept

    def _is_aside(self, column: int, fewest: int) -> bool:
        name, cells = self.names[column], self.cells(column)
        if RESERVED.fullmatch(name) or _FORMER_INDEX.fullmatch(name) and are_keys(list(set(cells))):
            return True
        if column or self.unit != "line" or len(cells) < 2:
            return False
        named = are_keys(cells) and all(_NAME.match(cell) and not is_number(cell) for cell in cells)
        return named or counts(cells, fewest)

    def numbers(self, columns: list[int], most: int, exactly: bool, remedy: str = "") -> list[Any]:
        cells = self.cells(*columns)
        if not 0 < len(cells) <= most:
            raise InputError(f"found more than the limit of {most} numbers" if cells else "found no numbers")
        values = [number(cell, exactly) for cell in cells]
        if (index := next((k for k, value in enumerate(values) if value is None), None)) is not None:
            cell, place = cells[index], self.place(index, *columns)
            fault = f"not a number such as 4, 0.1, 1/10 or 1e-1; got {shown(cell)}" if str(cell) else "empty"
            if index < len(columns) and self.unit == "line" and "x1" in self.names:
                remedy += "; start a title with #"
            remedy = "; remove the thousands separators" if _THOUSANDS.match(str(cell)) else remedy
            raise InputError(f"{place} is {'beyond 1e308' if number(cell, True) else fault}{remedy}")
        commas = [cell for cell in cells if isinstance(cell, str) and "," in cell]
        if commas and (all(map(_THOUSANDS.fullmatch, commas)) or any("." in str(cell) for cell in cells)):
            cell, place = commas[0], self.place(cells.index(commas[0]), *columns)
            readings = f"{cell.replace(',', '.')} or {cell.replace(',', '')}"
            raise InputError(f"{place}: {shown(cell)} may mean {readings}; use one decimal mark only")
        return values


def read_table(source: Any, most: int, vector: bool, notes: list[str]) -> Table:
    """From a text or .npy file, a data frame, an array or a sequence. One far above `most` cells is refused unread."""
    import numpy as np

    content = _content(source) if isinstance(source, str | os.PathLike) else None
    if content is not None and not content.startswith(b"\x93NUMPY"):
        rows, names = parse(_text(content), most, vector, notes)
        first, width = min(rows), len(rows[min(rows)])
        if n := next((n for n, row in rows.items() if len(row) != width), None):
            advice = "" if all(map(is_number, rows[first])) else "; start a title with #"
            raise InputError(f"line {n} has {len(rows[n])} values, but line {first} has {width}{advice}")
        return Table(rows, names or [f"x{k + 1}" for k in range(width)], "line")
    fault = f"expected a file, numbers, or rows of numbers of equal length; got {shown(source)}"
    # A set has lost the multiplicities, and a mapping would give its keys alone.
    if isinstance(source, Mapping | Set | bytes | bytearray) or np.ma.is_masked(source):
        raise InputError(fault)
    try:
        if content:
            fault = "the .npy file is damaged, or holds objects, which are never loaded"
            array = np.load(io.BytesIO(content), allow_pickle=False)
        elif hasattr(source, "__array__") and np.iterable(source):
            array = np.asarray(source)
        else:  # as objects, numbers stay exact; the shape of ragged rows raises
            array = np.array(entries := list(islice(source, most + 1)), object).reshape(np.shape(entries))
    except Exception:  # a damaged header fails in many ways, in the tokenizer among them
        raise InputError(fault) from None
    if array.dtype.kind not in "biufOU":
        raise InputError(f"the array must hold real numbers, not {shown(array.dtype)}")
    if array.ndim > 2 or not 0 < array.size <= 2 * most:
        raise InputError(f"got {array.ndim} dimensions and {array.size or 'no'} numbers; limits: 2, {most}")
    cells = array if array.ndim == 2 else array.reshape(-1, 1)
    names = [*map(str, getattr(source, "columns", ()))] or [f"x{k + 1}" for k in range(cells.shape[1])]
    return Table(dict(enumerate(cells, 1)), names, "row" if array.ndim == 2 else "entry")


def _content(source: str | os.PathLike[str]) -> bytes:
    label = shown(str(source) if len(str(source)) < 38 else Path(source).name)
    try:
        path = Path(source).expanduser()
        if path.stat().st_size <= MOST_BYTES and path.is_file():  # opening a pipe would wait for ever
            return path.read_bytes()
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(f"cannot read {label}: {getattr(error, 'strerror', 'not a valid path')}") from None
    fault = f"over the limit of {MOST_BYTES // 10**6} MB" if path.is_file() else "a folder, pipe or device"
    raise InputError(f"{label} is {fault}")


def read_text(source: str) -> str:
    """From a file, or from standard input for "-"."""
    if source == "-" and sys.stdin is None:
        raise InputError("cannot read standard input: it is closed")
    content = sys.stdin.buffer.read(MOST_BYTES + 1) if source == "-" else _content(source)
    return _text(content, "the file is not text; give the .tex or Markdown source, in UTF-8")


def _text(content: bytes, fault: str = "the file is neither text nor .npy; save it as CSV in UTF-8") -> str:
    # UTF-8, -16 or -32. Numbers are ASCII in any legacy code page, and a title need not be legible.
    text = content.decode(json.detect_encoding(content), "replace")
    if re.search(r"[\x00-\x08\x0e-\x19]", text):
        raise InputError(fault)
    return re.sub("[\ufeff\u200b\x1a]", "", re.sub("\r\n?", "\n", text)).replace("\N{MINUS SIGN}", "-")
