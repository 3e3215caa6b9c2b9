"""Rebuild executed notebooks from their .py sources, in that direction only.

With no argument, the pairs whose cells differ; else the sources named.
"""

import os
import sys
from pathlib import Path
from typing import Any

import jupytext
import nbformat
from nbclient import NotebookClient

FOLDER = Path(__file__).resolve().parents[2] / "notebooks"


def cells(path: Path) -> list[tuple[str, str, list[str]]]:
    return [
        (cell.cell_type, cell.source, cell.metadata.get("tags", [])) for cell in jupytext.read(path).cells
    ]


def is_stale(source: Path) -> bool:
    executed = source.with_suffix(".ipynb")
    return not executed.exists() or cells(source) != cells(executed)


def rebuild(source: Path) -> None:
    notebook: Any = jupytext.read(source)
    kernelspec = notebook.metadata.kernelspec
    # Fixed ids, no timings and no version numbers: an unchanged chapter is rebuilt byte for byte.
    for number, cell in enumerate(notebook.cells):
        cell.id = f"cell-{number}"
        cell.metadata.pop("lines_to_next_cell", None)
    resources = {"metadata": {"path": str(source.parent)}}
    NotebookClient(notebook, record_timing=False, coalesce_streams=True, resources=resources).execute()
    notebook.metadata = {
        "jupytext": {"formats": "ipynb,py:percent"},
        "kernelspec": kernelspec,
        "language_info": {"name": "python", "pygments_lexer": "ipython3"},
    }
    draft = source.with_suffix(".draft")
    nbformat.write(notebook, draft)  # type: ignore[no-untyped-call]
    draft.replace(source.with_suffix(".ipynb"))
    source.touch()  # JupyterLab refuses a pair whose .ipynb is the newer


if __name__ == "__main__":
    os.environ["RADEMACHER_PROGRESS"] = "0"
    for chapter in [Path(name) for name in sys.argv[1:]] or filter(is_stale, sorted(FOLDER.glob("*.py"))):
        print(f"executing {chapter.name}")
        rebuild(chapter)
