"""What nbval does not see: that the pairs agree, that every stored cell was run, and the links and exercises."""

import ast
import json
import re
import runpy
from pathlib import Path

import adapt
import jupytext
import nbformat
import pytest
from nbclient import NotebookClient

from numerics import ground_state

ROOT = Path(__file__).parents[2]
SOURCES = sorted((ROOT / "notebooks").glob("*.py"))
TOOL = runpy.run_path(ROOT / "book" / "tools" / "notebooks.py")  # its name is also a folder's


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
    for unwanted in ("✗ Failed", "? Undecided", '"stderr"', '"error"', "NBVAL", "are not shown"):
        assert unwanted not in outputs


@pytest.mark.parametrize(
    "source", [path for path in SOURCES if path.stem >= "10"], ids=lambda path: path.stem
)
def test_chapter_has_an_exercise_with_a_checked_solution(source):
    assert "\n# ## Exercise" in source.read_text(encoding="utf-8")
    cells = jupytext.read(source.with_suffix(".ipynb")).cells
    solutions = [cell for cell in cells if "hide-cell" in cell.metadata.get("tags", ())]
    assert solutions
    for cell in solutions:
        assert any(isinstance(node, ast.Assert) for node in ast.walk(ast.parse(cell.source)))
        # Running the cell must not give the answer away.
        assert [output["data"]["text/plain"] for output in cell.outputs] == ["<Fold: The answer>"]


@pytest.mark.parametrize("source", SOURCES, ids=lambda path: path.stem)
def test_chapter_starts_with_parameters_that_it_uses(source):
    first, *rest = (cell for cell in jupytext.read(source).cells if cell.cell_type == "code")

    def names(code, kind):
        return {
            node.id
            for node in ast.walk(ast.parse(code))
            if isinstance(getattr(node, "ctx", 0), kind) and hasattr(node, "id")
        }

    assert first.metadata.get("tags") == ["parameters"]
    assert set() < names(first.source, ast.Store) <= names("\n".join(cell.source for cell in rest), ast.Load)


@pytest.mark.parametrize("source", SOURCES, ids=lambda path: path.stem)
def test_outputs_are_tables_and_described_pictures(source):
    for cell in jupytext.read(source.with_suffix(".ipynb")).cells:
        for output in cell.get("outputs", ()):
            data = output.get("data", {})
            if "image/png" in data:
                assert len(output["metadata"]["image/png"]["alt"].split()) > 8
            elif not any(kind in data for kind in ("text/html", "text/markdown")):
                text = output.get("text") or data["text/plain"]
                assert text.startswith("@misc") or (
                    "  " not in text and text[0] not in "[{(" and text.count("\n") < 2
                ), text


def executed(notebook):
    NotebookClient(notebook, resources={"metadata": {"path": str(ROOT / "notebooks")}}).execute()
    return [
        json.dumps(cell.outputs, ensure_ascii=False) for cell in notebook.cells if cell.cell_type == "code"
    ]


@pytest.mark.slow
def test_the_audit_sees_what_a_cell_hides():
    cells = [
        "from derivations import Line, rules\nfrom derivations.symbols import h\nLine('F', h**3).then(rules.differentiate, h).expr",
        "Line('F', h**3).then(rules.differentiate, h).then(rules.differentiate, h)",
        "import matplotlib.pyplot as plt\nfrom numerics import show_plot\nplt.plot([[1, 2], [2, 3]], label=['a', 'b'])\nshow_plot('two')",
        "plt.plot([[1, 2], [2, 3.1]], label=['a', 'b'])\nshow_plot('two')",
        "from derivations import Cost, Model, formulate\nformulate(Model(), 'rs').derivation",
        "from derivations.symbols import z\nformulate(Model(loss=Cost((z - 7) ** 2)), 'rs').derivation",
    ]
    hidden, shown, plot, other, in_the_book, in_no_chapter = executed(
        nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    )
    assert "1 of 1 steps are not shown" in hidden and "not shown" not in shown and "colour alone" in plot
    assert "not shown" not in in_the_book and "not shown in any chapter" in in_no_chapter
    assert len({json.loads(each)[0]["data"]["text/plain"] for each in (plot, other)}) == 2


HUBER = "Piecewise((0, z > kappa), ((kappa-z)**2/2, z > kappa-1), (kappa-z-1/2, True))"


@pytest.mark.slow
@pytest.mark.parametrize("cost", [HUBER, "logistic", "Heaviside(-z) + Heaviside(kappa - z)"])
def test_the_chapter_on_own_models_runs_with_another_cost(cost):
    source = (ROOT / "notebooks" / "44_own_model.py").read_text("utf-8")
    changed, count = re.subn(r"(?m)^cost = .*", f"cost = {cost!r}", source)
    stored = executed(jupytext.reads(changed, "py:percent"))
    energy = ground_state(4, "rs", cost=cost, kappa=1, digits=12).energy
    assert count == 1 and energy.text in "".join(stored)
    assert not re.search("✗ Failed|\\? Undecided|not shown", "".join(stored))


@pytest.mark.parametrize(
    "source", [*SOURCES, *sorted((ROOT / "book").glob("*.md"))], ids=lambda path: path.name
)
def test_links_work_in_jupyterlab(source):
    """Its anchors are the headings as they are written."""
    for file, anchor in re.findall(
        r"\]\(([\w./]*\.(?:ipynb|md))?(?:#([^) ]+))?[) ]", source.read_text("utf-8")
    ):
        target = source.parent / file if file else source
        assert target.is_file(), f"{file} is not found from the folder {source.parent.name}"
        if anchor and {source.suffix, target.suffix} != {".md"}:
            text = (target if target.suffix == ".md" else target.with_suffix(".py")).read_text("utf-8")
            assert anchor in [
                heading.replace(" ", "-").replace("`", "")
                for heading in re.findall(r"(?m)^(?:# )?#+ (.*)", text)
            ]


def test_there_is_no_symlink():
    assert not [
        path for folder in ("book", "notebooks") for path in (ROOT / folder).iterdir() if path.is_symlink()
    ]


def test_links_are_adapted_to_the_book():
    text = (
        "[a](41_stability.ipynb#Zero-temperature:-a-kink), [B](#Where-this-stops), [c](../book/api.md#rules)"
    )
    adapted = "[a](41_stability.ipynb#zero-temperature-a-kink), [B](#where-this-stops), [c](../api.md#rules)"
    assert adapt.book_links(text) == adapted


@pytest.mark.parametrize(
    ("code", "kept"),
    [("print(1)  # a comment", True), ("print(2)", False), ("print(1)\n# %%\nprint(1)", False)],
)
def test_outputs_are_kept_only_for_the_same_code(code, kept, tmp_path):
    stored = jupytext.reads("# %%\nprint(1)", "py:percent")
    stored.cells[0].update(execution_count=1, outputs=[nbformat.v4.new_output("stream", text="1\n")])
    jupytext.write(stored, tmp_path / "chapter.ipynb")
    edited = jupytext.reads(f"# %% [markdown]\n# New text.\n\n# %%\n{code}", "py:percent")
    assert TOOL["_kept_outputs"](edited, tmp_path / "chapter.ipynb") == kept
    assert bool(edited.cells[1].outputs) == kept
