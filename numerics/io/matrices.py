"""Read a data matrix, one sample a row, and its labels."""

from __future__ import annotations

import csv
import reprlib
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from numerics.errors import InputError
from numerics.io.delimited import number
from numerics.io.inputs import shown
from numerics.io.reading import Table, read_table, reporting

MOST_NUMBERS = 1_000_000
_REMEDY = "; --columns names the features, and --target the labels"


class Data(NamedTuple):
    matrix: NDArray[Any]
    columns: list[str]
    target: str | None = None
    classes: list[str] | None = None  # those that are −1 and +1 in `labels`
    labels: NDArray[Any] | None = None


def _column(table: Table, given: Any) -> int:
    name = str(given).strip()
    spelt = str if name in table.names else str.lower
    found = [k for k, other in enumerate(table.names) if spelt(other) == spelt(name)]
    if len(found) != 1:
        raise InputError(f"{len(found)} columns are named {shown(name)}, among {reprlib.repr(table.names)}")
    return found[0]


def _labels(table: Table, column: int) -> tuple[list[str], NDArray[Any]]:
    """The two classes in ascending order, as numbers if both are, and the sign of each sample."""
    texts = ["" if cell is None else str(cell).removesuffix(".0") for cell in table.cells(column)]
    for index, text in enumerate(texts):
        if text.lower() in ("", "nan", "na", "n/a", "<na>", "?") or "\ufffd" in text:
            raise InputError(f"the label at {table.place(index, column)} is missing, or not in UTF-8")
    keys = texts if None in (values := list(map(number, texts))) else values
    if len(classes := sorted(set(keys))) != 2:
        raise InputError(f"target must have two classes; got {len(classes)}: {shown(classes)}")
    return [texts[keys.index(key)] for key in classes], np.where(np.array(keys) == classes[1], 1.0, -1.0)


def read_data(source: Any, target: Any = None, columns: Any = None) -> Data:
    """`target` is the name of a column, or the labels. `columns` are names, in a list or between commas."""
    with reporting("data") as notes:
        table = read_table(source, MOST_NUMBERS, False, notes)
        labelled = _column(table, target) if np.isscalar(target) else None
        if columns is None:
            used = table.features([k for k in range(len(table.names)) if k != labelled], 4, notes, _REMEDY)
        else:
            names = next(csv.reader([columns])) if isinstance(columns, str) else columns
            used = [_column(table, name) for name in (names if np.iterable(names) else [names])]
        if len({labelled, *used}) <= len(used):
            raise InputError("columns must name each feature once, and not the target")
        matrix = np.reshape(table.numbers(used, MOST_NUMBERS, False, _REMEDY), (-1, len(used)))
        if not matrix.any():
            raise InputError("every entry is zero")
        if table.unit == "line" and table.names == ["x1"] and table.cells(0)[0] == "0":
            notes.append("kept the first 0 as a sample; if it is the header of a pandas Series, delete it")
        features = matrix, [table.names[k] for k in used]
        if labelled is not None:
            return Data(*features, table.names[labelled], *_labels(table, labelled))
        if target is None:
            return Data(*features)
        labels = read_table(target, MOST_NUMBERS, True, notes)
        if (len(labels.rows), len(labels.names)) != (len(matrix), 1):
            raise InputError(f"target must be a name, or one label for each of {len(matrix)} samples")
        return Data(*features, "array", *_labels(labels, 0))
