"""Read a spectrum: which of its values are eigenvalues, and which are zeros or round-off."""

from __future__ import annotations

import os
from array import array
from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from numerics.errors import InputError
from numerics.io.delimited import SINGLES
from numerics.io.inputs import Real, switch
from numerics.io.reading import read_table, reporting

MOST_EIGENVALUES = 100_000
# As shares of the largest eigenvalue. LAPACK's zeros were within 7 epsilons of it at every size, from 3 to 1000.
DOUBLE_ROUND_OFF, SINGLE_ROUND_OFF = Fraction("1e-13"), Fraction("2e-6")
_KEEPING = "; round-off counts as zero, but --keep-small (keep_small=True) keeps every positive value"


class ReadSpectrum(NamedTuple):
    """A spectrum that has been read. It can be used many times, whatever becomes of its file or iterator."""

    name: str
    eigenvalues: tuple[Fraction, ...] | None  # None for independent entries


Spectrum: TypeAlias = str | os.PathLike[str] | Iterable[Real] | ReadSpectrum
_NAMED = {"iid": None, "orthogonal": (Fraction(1),)}


def read_spectrum(spectrum: Spectrum, keep_small: bool = False) -> ReadSpectrum:
    switch("keep_small", keep_small)
    if isinstance(spectrum, ReadSpectrum):
        return spectrum
    if isinstance(spectrum, str) and spectrum.lower() in _NAMED:
        return ReadSpectrum(spectrum.lower(), _NAMED[spectrum.lower()])
    eigenvalues = read_eigenvalues(spectrum, keep_small)
    name = (
        Path(spectrum).name if isinstance(spectrum, str | os.PathLike) else f"{len(eigenvalues)} eigenvalues"
    )
    return ReadSpectrum(name, eigenvalues)


def _single_digits(values: list[Fraction]) -> int:
    """The most digits in a value that is not whole, or 0 unless each value is a single to the digits that it has."""
    most = 0
    for value in (float(value) for value in values if 1e-38 < abs(value) < 1e38):
        digits = len(repr(value).partition("e")[0].replace(".", "").strip("-0"))
        if float(f"{array('f', [value])[0]:.{digits}g}") != value:
            return 0
        most = max(most, digits if value % 1 else 0)
    return most


def read_eigenvalues(source: Any, keep_small: bool = False) -> tuple[Fraction, ...]:
    """The non-zero eigenvalues in a file, a sequence or an array. Round-off is zero, unless `keep_small`."""
    with reporting("spectrum") as notes:
        table = read_table(source, MOST_EIGENVALUES, True, notes)
        columns = table.features(range(len(table.names)), 2, notes, "")
        values = table.numbers(columns, MOST_EIGENVALUES, True)
        if len(columns) > 1 and len(table.rows) > 1:
            raise InputError(f"found {len(columns)} columns; give one column or one row, or name one id")
        least, largest = min(values), max(0, *values)
        level = SINGLE_ROUND_OFF * largest
        doubtful = [value for value in values if 0 < value <= level]
        digits = _single_digits(values) if doubtful else 0
        if digits < 8 and type(table.cells(*columns)[0]).__name__ not in SINGLES:
            # A negative value shows how large the round-off is.
            level = min(level, max(DOUBLE_ROUND_OFF * largest, -100 * least))
        if least < -level:
            raise InputError(f"{table.place(values.index(least), *columns)} is negative, beyond round-off")
        if not largest:
            raise InputError("every eigenvalue is zero; at least one must be positive")
        level = 0 if keep_small else level
        if zeros := [k for k, value in enumerate(values) if value <= level]:
            dropped = "a zero," if len(zeros) == 1 else f"{len(zeros)} zeros, the first"
            advice = _KEEPING if any(values[k] for k in zeros) else ""
            notes.append(f"dropped {dropped} at {table.place(zeros[0], *columns)}{advice}")
        if digits >= 5 and 0 < level < max(doubtful):
            notes.append("kept values that are round-off in single precision; if that is so, set them to 0")
        return tuple(value for value in values if value > level)
