"""A sequence of results as columns of machine numbers."""

from __future__ import annotations

import math
from collections.abc import Iterable
from decimal import ROUND_CEILING, ROUND_FLOOR
from fractions import Fraction
from typing import Any

from numerics.io.rounding import DECIMAL, Rounded
from numerics.io.tabular import columns_of

# A formula or a file's name may look like a number.
_TEXT = ("weights", "cost", "activation", "labels", "tree", "spectrum", "method")
_OUTWARDS = {"lower": ROUND_FLOOR, "upper": ROUND_CEILING}


def _float(name: str, cell: Any) -> float:
    if cell is None:
        return math.nan
    if rounding := _OUTWARDS.get(name.rpartition("_")[2]):
        return float(Rounded(cell, rounding))
    return float(Fraction(cell) if "/" in str(cell) else cell)


def _column(name: str, cells: list[Any]) -> Any:
    import numpy as np

    if all(isinstance(cell, int) for cell in cells):
        return np.array(cells)
    numbers = (cell in (None, "inf") or DECIMAL.fullmatch(str(cell).partition("/")[0]) for cell in cells)
    if name not in _TEXT and all(numbers):
        return np.array([_float(name, cell) for cell in cells])
    return np.array(["" if cell is None else str(cell) for cell in cells])


class Columns:
    """What a curve and a table share."""

    def _rows(self) -> Iterable[dict[str, Any]]:
        raise NotImplementedError

    def to_numpy(self) -> dict[str, Any]:
        """An array for each column of the CSV, by name. Numbers become floats, and a missing one NaN."""
        return {name: _column(name, cells) for name, cells in columns_of(self._rows()).items()}

    def to_pandas(self) -> Any:
        """The same columns as a `DataFrame`. Nothing else needs pandas, so you install it yourself."""
        try:
            import pandas as pd
        except ImportError:
            raise ImportError("to_pandas needs pandas: run pip install pandas, or use to_numpy") from None
        return pd.DataFrame(self.to_numpy())
