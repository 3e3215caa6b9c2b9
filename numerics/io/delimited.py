"""The cells of a text table: how one is read as a number, and where the titles, the header and the rows are."""

from __future__ import annotations

import csv
import math
import re
from collections.abc import Sequence
from itertools import dropwhile, islice
from operator import not_
from typing import Any

from numerics.errors import InputError
from numerics.io.inputs import exact, shown

RESERVED = re.compile(r"id|label|target|class|Unnamed: [\d.]+", re.IGNORECASE)
SINGLES = ("float32", "float16")

_PLAIN = re.compile(r"[0-9.e+-]+")
_WORD = re.compile(r"""[^\s,;|"'\[\]()]+""")
_COMMENT = re.compile(r"(?:^|\s)(?:#(?!N/A|NV\b|[A-Z/0]+[!?]|#{3,}\s*$)|//|^%|^```).*")  # not #DIV/0!
# A number, a missing value, a hedge, a number with O or l for a digit, or a decimal after a stray letter.
_VALUE = re.compile(
    r"(?i)[^\w#]{0,2}\d.*|[+-]?(?:nan|inf(?:inity)?|∞|n/?a|<na>|null|none|missing|true|false|#.*|[-?–—.~≈<>]"
    r"|about|approx\.?|ca\.|[oli][.\doe]*\d|[oli]\.\w*|\w\d*\.\d.*)"
)
_DECIMAL_COMMA = re.compile(r"[+-]?\d+,\d+(?:e[+-]?\d+)?", re.IGNORECASE)
_GROUPED = re.compile(r"(?=.*\d,\d)[\d,+-]*, [\d\s,+-]*|.*\d, *0\d\d(?:[.,].*)?")  # 1,5, 2,5 or 1,000,000
_QUOTED = re.compile(r'"[^"]*"')


def number(cell: Any, exactly: bool = False) -> Any:
    """A `Fraction`, or a double, for which True and False are 1 and 0. None if it is no finite number."""
    # A single stands for its shortest decimal, as a double does: 0.1 + 0.2 − 0.3 must stay a tie.
    if isinstance(cell, str | complex) or type(cell).__name__ in SINGLES:
        cell = str(cell).lower().replace(",", ".").replace("d", "e").replace("*^", "e")
    try:
        if exactly or isinstance(cell, str) and not _PLAIN.fullmatch(cell):
            cell = cell == "true" if not exactly and cell in ("true", "false") else exact("", cell)
        return cell if exactly else value if math.isfinite(value := float(cell)) else None
    except (TypeError, ValueError, OverflowError):
        return None


def is_number(cell: Any) -> bool:
    return number(cell) is not None


def are_keys(cells: Sequence[Any]) -> bool:
    """Whether they could be an index: all different, and each written as a whole number or as no number."""
    return len(set(cells)) == len(cells) and all(str(cell).isdecimal() for cell in filter(is_number, cells))


def counts(cells: Sequence[str], fewest: int) -> bool:
    """Whether, in some order, `fewest` or more of them count from 0, or four or more from 1."""
    values, size = set(map(number, cells)), len(cells)
    return size >= fewest and values == set(range(size)) or size >= 4 and values == set(range(1, size + 1))


def parse(text: str, most: int, vector: bool, notes: list[str]) -> tuple[dict[int, list[str]], list[str]]:
    """The rows by line, and the columns' names, if any. With `vector`, `1,5` above `2,25` is one column."""
    # Refuse before the slow part. A decimal comma makes two words of a number, and an index adds more.
    marks = sum(map(text.count, ",;|\t")) + 5 * text.count("\n")
    if marks > 20 * most or any(islice(_WORD.finditer(text), 3 * most + 10_000, None)):
        raise InputError(f"found too many cells for the limit of {most} numbers")
    raw = dict(enumerate(text.split("\n"), 1))
    lines = {n: _COMMENT.sub("", line) for n, line in raw.items()}
    lines = {n: line for n, line in lines.items() if _WORD.search(line) or line == '""'}
    if not any(re.search(r"(?i)\d|true", line) for line in lines.values()):
        raise InputError("found no numbers")
    if lines[min(lines)].lstrip().startswith("[") and lines[max(lines)].rstrip().endswith("]"):
        lines = {n: line.strip().removeprefix("[").removesuffix("]") for n, line in lines.items()}
    first = next((n for n, line in lines.items() if not _is_title(line)), max(lines))
    above = [n for n in lines if n < first]
    separator = _separator({n: _QUOTED.sub("x", line) for n, line in lines.items()}, first, vector, notes)
    rows = {n: _split(line, separator) for n, line in lines.items()}
    # Rows that hold names or labels read like titles, but they fit the table.
    last = rows[max(rows)]
    suspects = above[-1:] if all(map(is_number, filter(None, last))) else above
    first = next((n for n in suspects if _fits(rows[n], last)), first)
    titles = [rows.pop(n) for n in above if n < first]
    # A spreadsheet pads with empty cells on either side.
    left = min(len(row) - len(list(dropwhile(not_, row))) for row in rows.values())
    right = max(map(len, rows.values()))
    for n, row in rows.items():
        rows[n] = (row + [""] * (lines[n].count(separator) + 1 - len(row)))[left:right]
    # NumPy writes a header as a comment.
    titles = [_split(raw.get(first - 1, "").partition("#")[2], separator), *(row[left:] for row in titles)]
    headed = len(titles) > 1 and len(titles[-1]) == right - left
    if not headed and _has_header(list(islice(rows.values(), 1000)), notes):
        titles.append(rows.pop(first))
    quoted = all(re.match(r'"[^"]*".[+-]?\d', lines[n]) for n in rows)  # as R writes its index, and no number
    return rows, _names(titles, list(rows.values()), quoted, notes)


def _is_title(line: str) -> bool:
    """Whatever may be a mistyped value is not a title: it stays, to be refused with its line."""
    # "500 eigenvalues of XᵀX" and "Run 3" are titles, but "1.5 x" and "roughly 1.5" are not.
    values = [bool(_VALUE.fullmatch(word)) for word in _WORD.findall(line)]
    if re.match(r"\W*\d|\s*(\w,|\w+ \d*\.)\d+\s*$", line):
        return values.count(False) > max(1, sum(values))
    return sum(values) <= 2 * values.count(False)


def _fits(row: list[str], last: list[str]) -> bool:
    """Whether it is as wide as the last row, with a number, or only missing values, above that row's numbers."""
    above = [cell for cell, below in zip(row, last, strict=False) if is_number(below)]
    missing = bool(above) and all(_VALUE.fullmatch(cell) and " " not in cell for cell in above)
    return len(row) == len(last) and (missing or any(map(is_number, above)))


def _whole(rows: list[list[str]]) -> bool:
    return all(cell.lstrip("-").isdecimal() for row in rows for cell in filter(is_number, row))


def _has_header(rows: list[list[str]], notes: list[str]) -> bool:
    """Whether the first row, though it holds numbers, names the columns. By default pandas numbers them."""
    first, *rest = rows
    if not rest or len(first) < 2:
        return False
    if any(map(RESERVED.fullmatch, first)) or not first[0] and counts(first[1:], 1):
        return True
    values, whole = [cell for cell in first if not cell or _VALUE.fullmatch(cell)], _whole(rest)
    # The less the row looks like the next, the fewer numbers it needs.
    worded, plain = sum(map(is_number, rest[0])) > len(values), are_keys(values)
    fewest = 1 if worded else 2 if plain and not whole else 4 if whole and values == first else 3
    if counts(values, fewest) or not first[0] and are_keys(list({row[0] for row in rest})):
        notes.append("took the first row as a header; if it is a sample, put a header above it")
        return True
    if counts(values, 3) or len(values) > 1 and plain and (values != first or not whole):
        notes.append("kept the first row as a sample; if it names the columns, start it with #")
    return False


def _names(titles: list[list[str]], rows: list[list[str]], quoted: bool, notes: list[str]) -> list[str]:
    """From the last title that has a cell for each column. R leaves out the one above its index."""
    width, last = len(rows[0]), titles[-1]
    headers = [title for title in reversed(titles) if len(title) == width]
    # A title of few words may be one short by chance, above whole numbers most of all.
    short = len(last) == width - 1 and (quoted or len(last) >= (3 if _whole(rows) else 2))
    if not headers and (short or quoted) and are_keys([row[0] for row in rows]):
        headers = [["", *(last if short else (f"x{k}" for k in range(1, width)))]]
    if not headers and width > 1 and (short or any(not cell or RESERVED.fullmatch(cell) for cell in last)):
        notes.append(f"ignored a header of {len(last)} names above {width} columns")
    # A row of units may stand below the names.
    header = max(headers, key=lambda cells: any(map(RESERVED.fullmatch, cells)), default=[])
    return [name or f"Unnamed: {k}" for k, name in enumerate(header)]


def _separator(lines: dict[int, str], first: int, vector: bool, notes: list[str]) -> str:
    """Of the lines from the `first` on. A space stands for any run of blanks."""
    header = lines.get(max((n for n in lines if n < first), default=0), "")
    data = {n: line.strip() for n, line in lines.items() if n >= first}
    for separator in ";|\t":
        if 2 * sum(separator in line and ",\t" not in line for line in data.values()) >= len(data):
            return separator
    if not all(_DECIMAL_COMMA.fullmatch(w) for line in data.values() for w in line.split() if "," in w):
        lone = len(data) == 1 and re.fullmatch(r"[1-9]\d{0,2},\d{3}\.\d*", data[first])
        if not (first := next((n for n, line in data.items() if lone or _GROUPED.fullmatch(line)), 0)):
            return ","
    elif not all(map(_DECIMAL_COMMA.fullmatch, data.values())):
        return " "
    elif re.fullmatch(r"[^,]*,\S[^,]*|\s*\w+, \w+\s*", header):
        return ","
    elif vector and len(data) > 1:
        keys = [line.partition(",")[0] for line in data.values()]
        if are_keys(keys) and (len(keys) > 3 and not header or counts(keys, 2) or counts(["0", *keys], 3)):
            notes.append(f"read {shown(data[first])} with a decimal comma, not as an index and a value")
        return " "
    advice = "use decimal points, no thousands separators, and ; between values or a header such as a,b"
    raise InputError(f"line {first}: {shown(data[first])} may be one number or two; {advice}")


def _split(line: str, separator: str) -> list[str]:
    """Without the empty cells at its end."""
    line = line.strip().replace("\t", " ") if separator == " " else line
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return list(dropwhile(not_, (cell.strip().strip("'") for cell in reversed(cells))))[::-1]
