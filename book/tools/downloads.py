"""A Sphinx extension: export every table before the build, for the page of tables to offer."""

from pathlib import Path
from typing import Any

import numerics
from numerics.reference.storage import TITLES


def export(app: Any) -> None:
    folder = Path(app.srcdir) / "_build" / "tables"
    folder.mkdir(parents=True, exist_ok=True)
    for name in TITLES:
        for suffix in ("csv", "json", "tex", "bib"):
            numerics.table(name, out=folder / f"{name}.{suffix}", force=True)


def setup(app: Any) -> dict[str, bool]:
    app.connect("builder-inited", export)
    return {"parallel_read_safe": True}
