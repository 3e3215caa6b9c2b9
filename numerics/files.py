"""Write files whole or not at all, and never over another by surprise."""

from __future__ import annotations

import os
import secrets
from collections.abc import Collection
from pathlib import Path

from numerics.errors import InputError
from numerics.inputs import shown


def destination(name: str, path: str | os.PathLike[str], suffixes: Collection[str], force: bool) -> Path:
    """Check a path before the work that will fill it begins."""
    target = Path(path).expanduser()
    if target.suffix.lower() not in suffixes:
        raise InputError(f"{name} must end in {', '.join(suffixes)}; got {shown(str(path))}")
    try:
        if not target.parent.is_dir() or not os.access(target.parent, os.W_OK) or target.is_dir():
            raise InputError(
                f"{name} must be a file in a folder that exists and is writable; got {shown(str(path))}"
            )
        if target.exists() and not force:
            raise InputError(f"{name}: {shown(target.name)} exists; pass --force to replace it")
    except OSError as error:
        raise InputError(f"{name}: {error.strerror}") from None
    return target


def write(path: Path, content: str | bytes) -> None:
    path = path.resolve()
    draft = path.with_name(f".{secrets.token_hex(6)}.draft")
    try:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)
        draft.replace(path)
    except OSError as error:
        raise InputError(f"cannot write {shown(path.name)}: {error.strerror}") from None
    finally:
        draft.unlink(missing_ok=True)
