"""Progress bars: on stderr, and only where someone is watching."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable
from typing import TypeVar

T = TypeVar("T")


def progress(items: Iterable[T], description: str, total: int | None = None) -> Iterable[T]:
    """Shown on terminals and in Jupyter, unless RADEMACHER_PROGRESS is 0."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    watched = hasattr(shell, "kernel") or (sys.stderr is not None and sys.stderr.isatty())
    if not watched or os.environ.get("RADEMACHER_PROGRESS") == "0":
        return items
    from tqdm import tqdm

    # An interrupted bar stays open, and would push the next one down a line, which Jupyter cannot move back up.
    return tqdm(
        items, description, total, leave=False, delay=0.5, position=0 if hasattr(shell, "kernel") else None
    )
