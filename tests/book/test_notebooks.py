"""What nbval does not see: that the pairs agree, and that every stored cell was run."""

import json
from pathlib import Path

import jupytext
import pytest

ROOT = Path(__file__).parents[2]
SOURCES = sorted((ROOT / "notebooks").glob("*.py"))


def test_every_notebook_is_paired_and_in_the_book():
    assert {path.stem for path in (ROOT / "notebooks").glob("*.ipynb")} == {path.stem for path in SOURCES}
    contents = (ROOT / "book" / "_toc.yml").read_text()
    assert SOURCES and all(f"notebooks/{path.stem}\n" in contents for path in SOURCES)


@pytest.mark.parametrize("source", SOURCES, ids=lambda path: path.stem)
def test_stored_notebook_is_its_source_executed(source):
    stored = jupytext.read(source.with_suffix(".ipynb"))
    assert [cell.source for cell in stored.cells] == [cell.source for cell in jupytext.read(source).cells]
    code = [cell for cell in stored.cells if cell.cell_type == "code"]
    assert [cell.execution_count for cell in code] == list(range(1, len(code) + 1))
    outputs = json.dumps([cell.outputs for cell in code], ensure_ascii=False)
    for unwanted in ("✗ Failed", "? Undecided", '"stderr"', '"error"', "NBVAL"):
        assert unwanted not in outputs
