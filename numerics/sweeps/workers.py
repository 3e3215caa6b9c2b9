"""Run one task on many items, yielding each outcome as it comes: a result, or the exception."""

from __future__ import annotations

import multiprocessing
import os
import queue
import signal
import sys
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Executor, Future
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection, wait
from typing import Any, TypeAlias

Task: TypeAlias = Callable[[Any], Any]
Outcomes: TypeAlias = Generator[tuple[Any, Any], None, None]

PATIENCE = 1.0  # seconds between calls of `idle` while nothing finishes


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def on_executor(task: Task, items: Sequence[Any], idle: Callable[[], None], executor: Executor) -> Outcomes:
    """Closing the generator cancels what has not begun, and leaves the executor running."""
    pending: dict[Future[Any], Any] = {}
    done: queue.SimpleQueue[Future[Any]] = queue.SimpleQueue()
    try:
        for item in items:
            try:
                future = executor.submit(task, item)
            except RuntimeError as error:  # broken, or shut down
                yield item, error
                continue
            pending[future] = item
            future.add_done_callback(done.put)
            while not done.empty():
                yield _collect(done.get(), pending)
        while pending:
            try:
                yield _collect(done.get(timeout=PATIENCE), pending)
            except queue.Empty:
                idle()
    finally:
        for future in pending:
            future.cancel()


def _collect(future: Future[Any], pending: dict[Future[Any], Any]) -> tuple[Any, Any]:
    item = pending.pop(future)
    try:
        return item, future.result()
    except Exception as error:
        return item, error


def on_all_cores(task: Task, items: Sequence[Any], idle: Callable[[], None]) -> Outcomes:
    """`task` must not raise. Closing the generator ends the workers at once.

    ProcessPoolExecutor would not do: one crash fails all its pending work, and it cannot stop running work.
    """
    # Forked workers inherit what the first item derives. A daemonic process may not have workers.
    here = len(items) if multiprocessing.current_process().daemon else 1
    for item in items[:here]:
        yield item, task(item)
    waiting = list(reversed(items[here:]))
    processes: dict[Any, Any] = {}
    busy: dict[Any, Any] = {}
    free: list[Connection] = []
    size = cores()
    try:
        while waiting or busy:
            while waiting and len(busy) < size:
                pipe = free.pop() if free else _start(task, processes)
                busy[pipe] = waiting.pop()
                with suppress(OSError):  # a dead worker is found on reading
                    pipe.send(busy[pipe])
            ready: list[Any] = wait(list(busy), PATIENCE)
            if not ready:
                idle()
            for pipe in ready:
                try:
                    outcome = pipe.recv()
                    free.append(pipe)
                except (EOFError, OSError):
                    code = _end(pipe, processes.pop(pipe))
                    outcome = ChildProcessError(f"the worker died with exit code {code}")
                yield busy.pop(pipe), outcome
    finally:
        with _signals_held():
            for pipe, process in processes.items():
                _end(pipe, process)


@contextmanager
def _signals_held() -> Iterator[None]:
    if sys.platform == "win32":
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _start(task: Task, processes: dict[Any, Any]) -> Connection:
    from numerics.engine.arithmetic import EXCLUSIVE

    # Unlike spawning, forking does not run the caller's script again. It is safe only on Linux.
    forking = sys.platform == "linux"
    context: Any = multiprocessing.get_context("fork" if forking else "spawn")
    ours, theirs = context.Pipe()
    inherited = [ours, *processes] if forking else []
    process = context.Process(target=_serve, args=(task, theirs, inherited), daemon=True)
    # Were another thread to hold the lock at the fork, nothing in the child could release it.
    with theirs, EXCLUSIVE, _signals_held():
        process.start()
        processes[ours] = process
    return ours


def _end(pipe: Connection, process: Any) -> int:
    process.kill()
    process.join()
    pipe.close()
    return process.exitcode


def _serve(task: Task, pipe: Connection, inherited: list[Connection]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group; the parent deals with it
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    if hasattr(signal, "SIGHUP"):
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
    os.environ["RADEMACHER_PROGRESS"] = "0"
    for other in inherited:
        other.close()  # so that the parent's death ends this loop
    with suppress(EOFError, OSError):
        while True:
            pipe.send(task(pipe.recv()))
