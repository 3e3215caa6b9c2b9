"""A time limit for work that SymPy does, on any system and in any thread."""

from __future__ import annotations

import ctypes
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress


class OutOfTime(BaseException):
    """No `except Exception` on the way may take it."""


@contextmanager
def at_most(seconds: float) -> Iterator[None]:
    worker, done, lock = ctypes.c_ulong(threading.get_ident()), threading.Event(), threading.Lock()

    def watch() -> None:
        wait = seconds
        while not done.wait(wait):
            with lock:
                if not done.is_set():
                    ctypes.pythonapi.PyThreadState_SetAsyncExc(worker, ctypes.py_object(OutOfTime))
            wait = 0.5  # in case a bare `except` has swallowed it

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        try:
            with lock:
                done.set()
        finally:
            done.set()


@contextmanager
def leniently(seconds: float) -> Iterator[None]:
    """For what only helps a check, such as reading the prose: if it fails or takes too long, it is left undone."""
    with suppress(Exception, OutOfTime), at_most(seconds):
        yield
