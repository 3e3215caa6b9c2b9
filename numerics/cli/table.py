"""The `table` command."""

from __future__ import annotations

from argparse import Namespace

from numerics.errors import InputError
from numerics.io.files import show
from numerics.io.grids import aligned
from numerics.reference import storage
from numerics.reference.lookup import table


def _contents() -> str:
    rows = [("table", "entries", "certified", "digits", "holds")]
    for name, title in storage.TITLES.items():
        entries = storage.shipped(name)
        digits = ", ".join(map(str, sorted({entry["digits"] for entry in entries})))
        rows.append(
            (name, str(len(entries)), str(sum(entry["certified"] for entry in entries)), digits, title)
        )
    return aligned(rows)


def run(arguments: Namespace) -> None:
    keywords = {
        name: value for name, value in vars(arguments).items() if name not in ("run", "json", "bibtex")
    }
    if "json" in arguments and "bibtex" in arguments:
        raise InputError("give either --json or --bibtex")
    if not keywords and "json" not in arguments and "bibtex" not in arguments:
        show(_contents())
        return
    found = table(**keywords)
    if "json" in arguments:
        show(found.to_json())
    elif "bibtex" in arguments:
        show(found.to_bibtex())
    elif "out" in arguments:
        show(f"wrote {arguments.out}: {len(found)} {'entry' if len(found) == 1 else 'entries'}")
    else:
        show(found)
