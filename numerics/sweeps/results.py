"""What a sweep returns."""

from __future__ import annotations

import base64
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple, overload

from numerics.api.records import Record, named_ends
from numerics.errors import InputError
from numerics.io import inputs
from numerics.io.frames import Columns
from numerics.io.grids import Grid
from numerics.io.inputs import exact_text
from numerics.io.tabular import columns_of, csv_text
from numerics.sweeps import plot


def _failure(title: str, parameter: str) -> Any:
    """A class of named pairs, whose first field bears the name of the parameter."""
    make: Any = NamedTuple  # mypy follows only literal names of fields
    kind = make(title, [(parameter, Fraction), ("reason", str)])
    kind.__doc__ = "A point of a curve that was not solved. If the curve sweeps `kappa` or `beta`, the first field has that name."
    kind.__str__ = lambda self: f"{parameter} = {exact_text(self[0])} failed: {self.reason}"
    return kind


Failure = _failure("Failure", "alpha")
KappaFailure = _failure("KappaFailure", "kappa")
BetaFailure = _failure("BetaFailure", "beta")
FAILURES = {"alpha": Failure, "kappa": KappaFailure, "beta": BetaFailure}


@dataclass(frozen=True, repr=False)
class Curve(Columns, Sequence[Record]):
    """The records of the points that were solved, by increasing `parameter`: "alpha", "kappa" or "beta".

    In Jupyter it shows as a table and a plot.

    `files` are those that were written. Where they are not what `out` asked for, `unsaved` says why, and where the
    points are.
    """

    records: tuple[Record, ...]
    failures: tuple[Any, ...] = ()
    interrupted: bool = False
    files: tuple[Path, ...] = field(default=(), compare=False)
    unsaved: str | None = field(default=None, compare=False)
    parameter: str = "alpha"
    log: bool = field(default=False, compare=False)

    @overload
    def __getitem__(self, index: int) -> Record: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Record]: ...
    def __getitem__(self, index: int | slice) -> Record | Sequence[Record]:
        return self.records[index]

    def __len__(self) -> int:
        return len(self.records)

    def _rows(self) -> Iterator[dict[str, Any]]:
        rows = (named_ends(record.to_dict()) for record in self)
        return ({self.parameter: row[self.parameter], **row} for row in rows)

    def _grid(self) -> Grid:
        """The headline values, and whatever else changes along the curve. The rest is its caption."""
        unshown = dict.fromkeys(("format", "quantity", "order_parameters"))
        columns = {
            name: ["" if cell is None else str(cell) for cell in cells]
            for name, cells in columns_of(row | unshown for row in self._rows()).items()
            if any(cell is not None for cell in cells)
        }
        shared = [
            n
            for n, cells in columns.items()
            if len(set(cells)) == 1 and n not in (self.parameter, *plot.LABELS)
        ]
        model = ", ".join(f"{name} {columns.pop(name)[0]}" for name in shared)
        count = f"{len(self)} solved, {len(self.failures)} failed{', interrupted' * self.interrupted}"
        return Grid.of(columns, f"Curve: {count}; {model}".removesuffix("; "))

    def __repr__(self) -> str:
        return "\n".join([repr(self._grid()).rstrip(), *map(str, self.failures)])

    def _repr_html_(self) -> str:
        failed = Grid(
            (self.parameter, "why it failed"), [(exact_text(point), why) for point, why in self.failures]
        )
        html = self._grid()._repr_html_() + failed._repr_html_() * bool(self.failures)
        if len(self) < 2:
            return html
        picture = base64.b64encode(self._image("png", 110)).decode()
        return f'{html}<img alt="A plot of the table above" src="data:image/png;base64,{picture}">'

    def _image(self, kind: str, dpi: int) -> bytes:
        return plot.image(self, [point for point, _ in self.failures], self.log, self.parameter, kind, dpi)

    def plot(self, value: str | None = None, ax: Any = None, **style: Any) -> Any:
        """Draw one column, by default the main value, on Matplotlib's current axes or on `ax`. Returns the axes.

        `style` goes to `Axes.plot`. A failed point breaks the line.
        """
        import matplotlib.pyplot as plt

        columns = self.to_numpy()
        names = [
            name for name, column in columns.items() if column.dtype.kind == "f" and any(column == column)
        ]
        if not self:
            raise InputError("this curve has no point to plot")
        name = (
            inputs.choice("value", value, names)
            if value not in (None, *names)
            else value or plot.headlines(self)[0]
        )
        axes = ax or plt.gca()
        plot.draw(axes, self, [point for point, _ in self.failures], self.log, self.parameter, name, **style)
        return axes

    def to_csv(self) -> str:
        """One row for each record, under a header."""
        return csv_text(self._rows())

    def to_json(self) -> str:
        """A list of the records' `to_dict()`."""
        return json.dumps([record.to_dict() for record in self], indent=2) + "\n"
