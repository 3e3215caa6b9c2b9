"""The `table` command."""

from __future__ import annotations

from argparse import Namespace

from numerics.io.files import show
from numerics.reference import layout, storage
from numerics.reference.lookup import table


def _contents() -> str:
    rows = [("table", "entries", "certified", "digits", "holds")]
    for name, title in storage.TITLES.items():
        entries = storage.shipped(name)
        digits = ", ".join(map(str, sorted({entry["digits"] for entry in entries})))
        rows.append(
            (name, str(len(entries)), str(sum(entry["certified"] for entry in entries)), digits, title)
        )
    return layout.aligned(rows)


def run(arguments: Namespace) -> None:
    keywords = {name: value for name, value in vars(arguments).items() if name not in ("run", "json")}
    if not keywords and "json" not in arguments:
        show(_contents())
        return
    found = table(**keywords)
    if "json" in arguments:
        show(found.to_json())
    elif "out" in arguments:
        show(f"wrote {arguments.out}: {len(found)} {'entry' if len(found) == 1 else 'entries'}")
    else:
        show(found)
