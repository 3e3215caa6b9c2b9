"""Write files whole or not at all, never over another by surprise, and never over an input."""

from __future__ import annotations

import os
import secrets
import shutil
import sys
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from numerics.errors import InputError
from numerics.io.inputs import shown


def _is_same(target: Path, source: Any) -> bool:
    """`source` is a path, an open file, or anything else that an argument may be."""
    try:
        place = source.fileno() if hasattr(source, "fileno") else Path(source).expanduser()
        return os.path.samestat(target.stat(), os.stat(place))  # noqa: PTH116  (it may be a descriptor)
    except (OSError, TypeError, ValueError, RuntimeError):
        return False


def destination(
    name: str,
    path: str | os.PathLike[str],
    suffixes: Collection[str],
    force: bool,
    sources: Iterable[Any] = (),
) -> Path:
    """Check a path before the work that will fill it begins. `sources` are what that work reads."""
    try:
        target = Path(path).expanduser()
        real = Path(os.path.realpath(target))
    except (OSError, TypeError, ValueError, RuntimeError):
        raise InputError(f"{name} must be a valid path; got {shown(path)}") from None
    if target.suffix.lower() not in suffixes:
        raise InputError(f"{name} must end in {', '.join(suffixes)}; got {shown(str(path))}")
    if any(_is_same(target, source) for source in sources):
        raise InputError(f"{name}: {shown(target.name)} is also an input; choose another name")
    try:
        if not real.parent.is_dir() or not os.access(real.parent, os.W_OK) or _is_special(real):
            raise InputError(
                f"{name} must be a file in a folder that exists and is writable; got {shown(str(path))}"
            )
        if target.exists() and not force:
            raise InputError(f"{name}: {shown(target.name)} exists; pass --force to replace it")
    except OSError as error:
        raise InputError(f"{name}: {error.strerror}") from None
    return target


def data_beside(path: Path, force: bool, sources: Iterable[Any] = ()) -> Path:
    """The destination of the data that stand beside a plot."""
    data = destination("out", path.with_suffix(".csv"), [".csv"], force, sources)
    if os.path.realpath(data) == os.path.realpath(path):
        raise InputError(f"out: {shown(path.name)} and {shown(data.name)} are one file; choose another name")
    return data


def _is_special(real: Path) -> bool:
    """A folder, a device, a pipe or a loop of links."""
    return os.path.lexists(real) and not real.is_file()


def write(path: Path, content: str | bytes) -> None:
    try:
        real = Path(os.path.realpath(path))
        if _is_special(real):
            raise InputError(f"cannot write {shown(path.name)}: it is not a file")
        draft = real.with_name(f".{secrets.token_hex(6)}.draft")
        try:
            draft.write_bytes(legible(content).encode() if isinstance(content, str) else content)
            with suppress(OSError):  # there may be no old file, or no permissions on this disk
                shutil.copymode(real, draft)
            draft.replace(real)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {shown(path.name)}: {error.strerror or error}") from None


def legible(text: str) -> str:
    """With escapes for the bytes of a file's name that are not UTF-8."""
    return text.encode(errors="backslashreplace").decode()


def show(text: object) -> None:
    """Write lines to standard output. Raises `BrokenPipeError` if the reader has gone, as after `| head`."""
    if sys.stdout is None or sys.stdout.closed:
        raise InputError("cannot write standard output: it is closed")
    try:
        # An unbuffered stream takes a short write for a whole one. The last newline then fails on its own.
        print(str(text).removesuffix("\n"), flush=True)
    except OSError as error:
        _discard(sys.stdout)
        if isinstance(error, BrokenPipeError):
            raise
        raise InputError(f"cannot write standard output: {error.strerror or error}") from None


def tell(message: object) -> None:
    """Write a line to standard error, if that can be done."""
    if sys.stderr is not None:
        try:
            print(message, file=sys.stderr, flush=True)
        except OSError:
            _discard(sys.stderr)


def _discard(stream: Any) -> None:
    """Python would fail on the stream again when it flushes at exit."""
    with suppress(OSError), Path(os.devnull).open("w") as nowhere:
        os.dup2(nowhere.fileno(), stream.fileno())
