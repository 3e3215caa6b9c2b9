"""The `curve` command."""

from __future__ import annotations

import signal
import sys
import threading
import warnings
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from numerics.sweeps import PLOTS, Incomplete, curve


@contextmanager
def _terminating_interrupts() -> Iterator[None]:
    """A scheduler's SIGTERM should keep the finished points, as Ctrl-C does."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


def run(arguments: Namespace) -> int:
    keywords = {name: value for name, value in vars(arguments).items() if name not in ("run", "json")}
    with _terminating_interrupts(), warnings.catch_warnings(action="ignore", category=Incomplete):
        result = curve(**keywords)
    points = f"{len(result)} point{'s' * (len(result) != 1)}"
    if "json" in arguments:
        print(result.to_json(), end="")
    elif "out" not in arguments:
        print(result.to_csv(), end="")
    elif result:
        out = Path(arguments.out)
        beside = f" and {out.with_suffix('.csv')}" if out.suffix.lower() in PLOTS else ""
        print(f"wrote {out}{beside}: {points}")
    for failure in result.failures:
        print(f"rademacher: {failure}", file=sys.stderr)
    if result.interrupted:
        print(f"rademacher: interrupted; kept {points}", file=sys.stderr)
        return 130
    return 1 if result.failures else 0
