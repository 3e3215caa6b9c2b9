"""Where the points of a curve go, so that neither they nor an older file are lost."""

from __future__ import annotations

import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import count
from pathlib import Path
from typing import Any

from numerics.api.records import Record
from numerics.errors import InputError
from numerics.io import files
from numerics.io.inputs import shown
from numerics.sweeps import resuming

DATA, PLOTS = (".csv", ".json"), (".png", ".pdf", ".svg")


class Output:
    """A curve's data file, and its plot if it has one.

    While an older result has to stand, or the file cannot be written, the points of `c.csv` go to
    `c.unfinished.csv`, where resuming finds them. If that fails too, they go to the temporary folder.
    """

    def __init__(self, out: str | os.PathLike[str], force: bool, resume: bool, sources: list[Any]) -> None:
        target = files.destination("out", out, DATA + PLOTS, force or resume, sources)
        self.plot = target if target.suffix.lower() in PLOTS else None
        self.data = files.data_beside(target, force or resume, sources) if self.plot else target
        self.force = force
        self.older = next((path for path in (self.data, target) if path.exists()), None)
        self.aside: Path | None = None
        self.temporary: Path | None = None

    def _unfinished(self) -> list[Path]:
        name = re.compile(rf"{re.escape(self.data.stem)}\.unfinished(-\d+)?{re.escape(self.data.suffix)}")
        try:
            return sorted(
                path for path in self.data.parent.iterdir() if name.fullmatch(path.name) and path.is_file()
            )
        except OSError:
            return []

    def stored(self, reader: resuming.Reader) -> dict[Fraction, Record]:
        """The points to go on from. Raises if an older result would be lost, or mixed with another."""

        def read(path: Path) -> dict[Fraction, Record]:
            records = reader.records(path)
            reader.confirm(records)
            return records

        records: dict[Fraction, Record] = {}
        replacing = False  # whether a forced run has begun to replace the older result
        for path in self._unfinished():
            with suppress(InputError):  # it belongs to another curve, and stays
                records |= (found := read(path))
                self.aside = self.aside or path
                replacing |= bool(found and self.older and path.stat().st_mtime >= self.older.stat().st_mtime)
        if not self.older or (replacing and self.force):
            return records
        if self.older == self.plot:
            if replacing or self.force:
                return records
            raise InputError(
                f"cannot resume {shown(self.older.name)} without its data; pass --force to replace it"
            )
        try:
            records |= read(self.data)
            self.older = None
        except InputError as error:
            if not (replacing or (records and self.force)):
                raise InputError(f"cannot resume {shown(self.data.name)}: {error}") from None
        return records

    def _places(self, finished: bool) -> Iterator[Path]:
        if finished or not self.older:
            yield self.data
        if not self.aside:
            names = (f"{self.data.stem}.unfinished{f'-{k}' * (k > 1)}{self.data.suffix}" for k in count(1))
            self.aside = next(path for path in map(self.data.with_name, names) if not os.path.lexists(path))
        yield self.aside
        self.temporary = self.temporary or temporary(self.data.name)
        yield self.temporary

    def save(self, text: str, finished: bool) -> tuple[Path | None, str | None]:
        """The first place that took the text, and why an earlier one did not."""
        fault = None
        with suppress(OSError):  # there is no temporary folder
            for place in self._places(finished):
                try:
                    files.write(place, text)
                except InputError as error:
                    fault = fault or str(error)
                else:
                    return place, fault
        return None, fault

    def tidy(self, place: Path) -> None:
        """Remove the other files of this curve, where `place` holds their every point."""
        others = [path for path in (*self._unfinished(), self.temporary) if path and path != place]
        with suppress(InputError):
            kept = {frozenset(row.items()) for row in resuming.rows(place)} if others else set()
            for path in others:
                with suppress(InputError, OSError):
                    rows = resuming.rows(path)
                    if rows and all(frozenset(row.items()) in kept for row in rows):
                        path.unlink()
        if self.temporary:
            with suppress(OSError):  # it is in use
                self.temporary.parent.rmdir()


def temporary(name: str) -> Path:
    """A free path of this name, in a folder of its own."""
    return Path(tempfile.mkdtemp(prefix="rademacher-")) / name
