"""The `curve` command."""

from __future__ import annotations

import signal
import threading
import warnings
from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from numerics.errors import InputError
from numerics.io import files
from numerics.sweeps import saving
from numerics.sweeps.curves import Incomplete, curve


@contextmanager
def _terminating_interrupts() -> Iterator[None]:
    """A scheduler's SIGTERM or a closed terminal should keep the finished points, as Ctrl-C does."""
    numbers = [signal.SIGTERM]
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) == signal.SIG_DFL:  # nohup ignores it
        numbers.append(signal.SIGHUP)
    with ExitStack() as handlers:
        for number in numbers if threading.current_thread() is threading.main_thread() else ():
            handlers.callback(signal.signal, number, signal.signal(number, signal.default_int_handler))
        yield


def _show_points(text: str, name: str) -> None:
    """They are in no file, so they get one if the screen fails."""
    try:
        files.show(text)
    except InputError as error:
        try:
            files.write(place := saving.temporary(name), text)
        except (InputError, OSError):
            raise error from None
        raise InputError(f"{error}; the points are in {str(place)!r}, a temporary file") from None


def run(arguments: Namespace) -> int:
    keywords = {name: value for name, value in vars(arguments).items() if name not in ("run", "json")}
    with _terminating_interrupts(), warnings.catch_warnings(action="ignore", category=Incomplete):
        result = curve(**keywords)
    points = f"{len(result)} point{'s' * (len(result) != 1)}"
    try:
        if result and not result.files:
            as_json = "json" in arguments
            _show_points(
                result.to_json() if as_json else result.to_csv(), f"curve.{'json' if as_json else 'csv'}"
            )
        elif "json" in arguments:
            files.show(result.to_json())
        elif result:
            files.show(f"wrote {' and '.join(map(str, result.files))}: {points}")
    finally:
        for failure in result.failures:
            files.tell(f"rademacher: {failure}")
        if result.unsaved:
            files.tell(
                f"rademacher: {result.unsaved}{', so the points go to standard output' * (not result.files)}"
            )
    if result.interrupted:
        files.tell(f"rademacher: interrupted; kept {points}")
        return 130
    return 1 if result.failures else 2 if result.unsaved else 0
