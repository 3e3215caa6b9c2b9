"""What a lookup returns."""

from __future__ import annotations

import copy
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Decimal
from functools import cache
from typing import Any, overload

from numerics.api.records import fields_html, lists_in, named_ends
from numerics.io.frames import Columns
from numerics.io.grids import aligned
from numerics.io.numbers import Exact
from numerics.io.rounding import SPARE_DIGITS, Rounded
from numerics.io.tabular import csv_text, flattened
from numerics.reference import citing, layout, storage
from numerics.reference.storage import BOUNDS, EXACT, INPUTS, TIES, TITLES, VALUES, Fields, inputs_of


def _each(function: Any, value: Any, *arguments: Any) -> Any:
    """Apply `function` to every number of a value."""
    if isinstance(value, dict):
        return {name: _each(function, part, *arguments) for name, part in value.items()}
    if isinstance(value, list):
        return [_each(function, part, *arguments) for part in value]
    return None if value is None else function(value, *arguments)


def values(fields: Fields) -> Fields:
    """The computed part of an entry."""
    return {name: fields[name] for name in VALUES[fields["quantity"]]}


def _numbers(fields: Fields) -> Fields:
    """Its values as numbers, each of which knows from `ties` or from its enclosure how a last 5 rounds."""
    ways = dict(fields.get("ties", {}))
    if "lower" in fields:
        texts = flattened(values(fields))
        boxes = fields["enclosures"] | {next(iter(texts)): (fields["lower"], fields["upper"])}
        for name in boxes.keys() & {name for name, text in texts.items() if text}:
            value, *sizes = (Decimal(text).copy_abs() for text in (texts[name], *boxes[name]))
            if min(sizes) >= value or max(sizes) < value:
                ways[texts[name]] = "up" if min(sizes) >= value else "down"
    return _each(lambda text: Rounded(text, TIES.get(ways.get(text, ""), ROUND_HALF_EVEN)), values(fields))


def _bounds(fields: Fields) -> Fields:
    def ends(lower: str, upper: str) -> list[Rounded]:
        return [Rounded(lower, ROUND_FLOOR), Rounded(upper, ROUND_CEILING)]

    if "lower" not in fields:
        return {}
    lower, upper = ends(fields["lower"], fields["upper"])
    boxes = {name: ends(*box) for name, box in fields["enclosures"].items()}
    return {"lower": lower, "upper": upper, "enclosures": boxes}


def _is_open(number: Rounded | None, digits: int) -> bool:
    return number is not None and number.tie == digits and number.rounding == ROUND_HALF_EVEN


def unsettled(fields: Fields, digits: int) -> list[str]:
    """The names of the values that lie half-way at this many digits, with nothing to say which way they round."""
    return [name for name, number in flattened(_numbers(fields)).items() if _is_open(number, digits)]


def shortened(fields: Fields, digits: int) -> Fields:
    """An entry with at most `digits` digits, but an `unsettled` value keeps its 5. Enclosures are rounded outwards."""
    short = _each(lambda number: number.shortened(digits + _is_open(number, digits)), _numbers(fields))
    short |= _each(Rounded.shortened, _bounds(fields), digits + SPARE_DIGITS)
    kept = fields if digits >= fields["digits"] else _untied(fields)
    return kept | short | {"digits": min(digits, fields["digits"])}


def shipped(quantity: str) -> list[Fields]:
    return [entry for name in TITLES for entry in storage.shipped(name) if entry["quantity"] == quantity]


def is_export(entry: Fields, source: Fields) -> bool:
    """The source may have gained order parameters since."""
    alike = all(entry[name] == source.get(name) for name in inputs_of(entry))
    held = flattened(values(shortened(source, entry["digits"])))
    return alike and flattened(values(entry)).items() <= held.items()


def _untied(fields: Fields) -> Fields:
    return {name: value for name, value in fields.items() if name != "ties"}


@dataclass(frozen=True, repr=False)
class Entry:
    """An entry of a table. It has the attributes of the record that was stored, and also `method` and `certified`."""

    _fields: Fields

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in (*self._fields, *BOUNDS, "error_estimate"):
            raise AttributeError(f"this entry has no {name}")
        value, quantity = self._fields.get(name), self._fields["quantity"]
        if name in BOUNDS:
            return _bounds(self._fields).get(name)
        if name in VALUES[quantity]:
            return _numbers(self._fields)[name]
        if name == "error_estimate":
            return _each(Rounded, value)
        return Exact(self._fields[name]) if name in EXACT and name in INPUTS[quantity] else value

    def __dir__(self) -> list[str]:
        return [*self._fields, "to_dict"]

    def to_dict(self) -> Fields:
        """Real numbers are decimal strings."""
        return copy.deepcopy(self._fields)

    def __repr__(self) -> str:
        return aligned(layout.entry_rows(_untied(self._fields)), 2)

    def _repr_html_(self) -> str:
        return fields_html(layout.entry_rows(_untied(self._fields)), lists_in(self._fields))


@dataclass(frozen=True, repr=False)
class Table(Columns, Sequence[Entry]):
    """A sequence of entries. It prints as aligned text, and is a table in Jupyter."""

    title: str
    _entries: tuple[Fields, ...]

    @overload
    def __getitem__(self, index: int) -> Entry: ...
    @overload
    def __getitem__(self, index: slice) -> Table: ...
    def __getitem__(self, index: int | slice) -> Entry | Table:
        found = self._entries[index]
        return Table(self.title, found) if isinstance(found, tuple) else Entry(found)

    def __len__(self) -> int:
        return len(self._entries)

    def __repr__(self) -> str:
        return repr(self[0]) if len(self) == 1 else layout.text(self._entries)

    def _repr_html_(self) -> str:
        return self[0]._repr_html_() if len(self) == 1 else layout.html(self._entries)

    def _rows(self) -> Iterator[Fields]:
        return (named_ends(_untied(entry)) for entry in self._entries)

    def to_bibtex(self) -> str:
        """A `@misc` for each entry, with its value, the version of this package, and the method."""
        ours = cache(shipped)
        return "\n".join(
            citing.bibtex(entry, any(is_export(entry, other) for other in ours(entry["quantity"])))
            for entry in self._entries
        )

    def to_csv(self) -> str:
        """One row for each entry, under a header."""
        return csv_text(self._rows())

    def to_json(self) -> str:
        """The format of the shipped files, which `numerics.table` reads back."""
        return storage.dumps(self._entries)

    def to_latex(self) -> str:
        """A document for pdflatex, whose `longtable`s can be pasted into another."""
        return layout.latex(self.title, self._entries)
