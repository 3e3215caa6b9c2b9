"""Read a curve's file back into records, if it is whole and was made with the same options."""

from __future__ import annotations

import csv
import io
import json
import warnings
from collections.abc import Callable, Iterable
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from typing import Any, TypeAlias

from numerics.api.records import FORMAT, Record, named_ends
from numerics.api.request import Request, Sweepable
from numerics.errors import InputError
from numerics.io import inputs
from numerics.io.inputs import exact_text, shown
from numerics.io.tabular import cell, flattened

Row: TypeAlias = dict[str, str]  # the cells that are not empty, by column


def _row(stored: dict[str, Any]) -> Row:
    flat = flattened(named_ends(stored))
    return {name: str(value) for name, value in flat.items() if value is not None}


def _cells(row: Row, digits: int) -> Row:
    return {name: cell(text, digits) for name, text in row.items()}


def rows(path: Path) -> list[Row]:
    try:
        text = path.read_text(encoding="utf-8-sig")
        if not text.strip():
            return []
        if path.suffix.lower() == ".json":
            if not isinstance(stored := json.loads(text), list):
                raise ValueError
            return list(map(_row, stored))
        header, *lines = filter(None, csv.reader(io.StringIO(text), strict=True))
        if not text.endswith("\n") or "format" not in header or len(set(header)) < len(header):
            raise ValueError
        return [{name: part for name, part in zip(header, line, strict=True) if part} for line in lines]
    except OSError as error:
        raise InputError(f"it cannot be read: {error.strerror}") from None
    except (ValueError, TypeError, AttributeError, RecursionError, csv.Error):
        raise InputError("it is not the file of a curve, or was cut short") from None


class Reader:
    """Reads the files of the curve with this request and these points of the parameter `name`.

    `solve` gives the record at one point, or an error. `held` has α, if that stays the same.
    """

    def __init__(
        self,
        request: Sweepable,
        points: Iterable[Fraction],
        solve: Callable[..., Any],
        name: str,
        held: dict[str, Fraction],
    ) -> None:
        self.name, self.fixed = (
            name,
            held | {key: value for key, value in request.fixed.items() if key != name},
        )
        self.request, self.solve, self.digits = request, solve, request.fixed["digits"]
        self.grid = {Fraction(cell(exact_text(point), self.digits)): point for point in points}

    def records(self, path: Path) -> dict[Fraction, Record]:
        """Raises `InputError`, with the reason alone, unless every point of the file belongs to this curve."""
        records: dict[Fraction, Any] = {}
        escaped = path.suffix.lower() == ".csv"
        for number, row in enumerate(rows(path), 1):
            self._require_options(row, escaped)
            try:
                record = self.request.kind._read(
                    row, **self.fixed, **{self.name: self._point(row[self.name], escaped)}
                )
                self.request.checked(getattr(record, "alpha", None))
                written = _row(record.to_dict())
                if (_cells(written, self.digits) if escaped else written) | {
                    self.name: row[self.name]
                } != row:
                    raise ValueError
            except (KeyError, TypeError, ValueError):
                raise InputError(f"its point {number} is damaged") from None
            if records.setdefault(vars(record)[self.name], record) is not record:
                raise InputError(f"it has {self.name} = {shown(row[self.name])} twice")
        return records

    def _require_options(self, row: Row, escaped: bool) -> None:
        if row.get("format") != str(FORMAT):
            raise InputError(f"it is not the file of a curve in format {FORMAT}, which this release reads")
        wanted = {"quantity": self.request.kind.quantity, "beta": None, **self.fixed}
        wanted.pop(self.name, None)
        for name, value in wanted.items():
            text = exact_text(value) if isinstance(value, Fraction) else value
            text = None if text is None else cell(text, self.digits) if escaped else str(text)
            if row.get(name) != text:
                raise _other(name, row.get(name), text)
        if row.get(self.request.label) not in self.request.choices:
            raise _other(self.request.label, row.get(self.request.label), " or ".join(self.request.choices))
        if ("lower" in row) != self.request.certify:
            raise InputError(f"it was made with{'out' * self.request.certify} certify")

    def _point(self, text: str, escaped: bool) -> Fraction:
        """CSV holds 4/3 as a decimal, which only the grid or a short fraction can explain."""
        point = inputs.exact(self.name, text)
        if not escaped or "/" in text:
            return point
        if point in self.grid:
            return self.grid[point]
        room = len(Decimal(text).as_tuple().digits) - 4  # a longer fraction could fit by chance
        for size in range(1, room):
            short = point.limit_denominator(10**size)
            if len(str(short)) < room and cell(exact_text(short), self.digits) == text:
                return short
        return point

    def confirm(self, records: dict[Fraction, Any]) -> None:
        """Solve again the points that would betray an option which a record does not name."""
        for point, doubt in self._doubts(records).items():
            with warnings.catch_warnings(action="ignore"):
                fresh = self.solve(point)
            if isinstance(fresh, Exception):
                raise InputError(
                    f"its point at {self.name} = {exact_text(point)} cannot be confirmed: {fresh}"
                )
            if _row(fresh.to_dict() | {"status": None}) != _row(records[point].to_dict() | {"status": None}):
                raise InputError(
                    f"it was made with another {doubt}: at {self.name} = {exact_text(point)} the values differ"
                )

    def _doubts(self, records: dict[Fraction, Any]) -> dict[Fraction, str]:
        doubts: dict[Fraction, str] = {}
        if not records:
            return doubts
        low, high, model = min(records), max(records), isinstance(self.request, Request) and self.request
        if model and model.spectrum.name not in ("iid", "orthogonal"):
            doubts[high] = "spectrum of the same name"
        # Left to itself, the solver moves from the first choice to the second somewhere along the curve.
        labels = {getattr(record, self.request.label) for record in records.values()}
        if len(self.request.choices) == 1 or len(labels) > 1:
            return doubts
        if labels == {self.request.choices[1]}:
            for end in (low, high):
                if not (model and model.named.is_the_papers and records[end].order_parameters):
                    doubts.setdefault(end, self.request.label)
        elif not model:
            doubts[high] = self.request.label
        elif unstable := [point for point, record in records.items() if record.status != "stable"]:
            doubts[max(unstable)] = f"{doubts[high]}, or ansatz" if doubts else self.request.label
        return doubts


def _other(name: str, stored: str | None, wanted: str | None) -> InputError:
    made = f"no {name}" if stored is None else f"{name} {shown(stored)}"
    return InputError(
        f"it was made with {made}, and this curve has {'none' if wanted is None else shown(wanted)}"
    )
