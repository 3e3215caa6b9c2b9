"""The examples in the README and the manual run, and print what they say they print."""

import doctest
import re
import shlex
from pathlib import Path

import adapt
import pytest

from numerics.cli import commands

ROOT = Path(__file__).parents[2]
PAGES = {
    page: page.read_text(encoding="utf-8")
    for page in [ROOT / "README.md", *sorted((ROOT / "book").glob("*.md"))]
}
FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)
MAKEFILE = (ROOT / "Makefile").read_text()
CHAPTERS = [source.read_text(encoding="utf-8") for source in (ROOT / "notebooks").glob("*.py")]

SESSIONS = [block for text in PAGES.values() for kind, block in FENCE.findall(text) if kind == "console"]
QUOTED = {line for text in (*PAGES.values(), *CHAPTERS) for line in re.findall(r"`rademacher ([^`]+)`", text)}
DEMO = set(re.findall(r"\$\(BIN\)/rademacher (.*)", MAKEFILE))
# The others are a bare name, or have a placeholder.
COMPLETE = sorted(line for line in QUOTED | DEMO if " " in line and not re.search(r" \[?[A-Z]+\b", line))


def play(session, run):
    """Run a console block. `cat` supplies a file, and a command that prints only an error has to exit with 2.

    One that finds a slip exits with 1.
    """
    before, *examples = re.split(r"^\$ ", session, flags=re.MULTILINE)
    assert examples and not before
    for example in examples:
        command, _, expected = example.partition("\n")
        program, *arguments = shlex.split(command)
        if program == "cat":
            Path(*arguments).write_text(expected, encoding="utf-8")
            continue
        assert program == "rademacher", f"cannot run {command}"
        status, out, err = run(*arguments)
        assert status == (2 if not out else int(": different: " in out)), err
        assert doctest.OutputChecker().check_output(expected, out or err, doctest.ELLIPSIS), out or err


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    "session",
    [pytest.param(s, marks=[pytest.mark.slow] * ("rademacher derive" in s)) for s in SESSIONS],
    ids=lambda session: session.splitlines()[0],
)
def test_console(session, run):
    play(session, run)


@pytest.mark.parametrize(
    "session",
    [
        "$ rademacher table --alpha 4 --digits 5\n...\nenergy            0.30948\n...\n",
        "$ rademacher table --alpha 4.1\n",
        "$ python example.py\n",
        "rademacher table\n",
    ],
)
def test_a_wrong_example_is_seen(session, run):
    with pytest.raises(AssertionError):
        play(session, run)


@pytest.mark.slow
@pytest.mark.parametrize(
    "line", [pytest.param(line, marks=[pytest.mark.slow] * line.startswith("derive")) for line in COMPLETE]
)
def test_quoted_command(line, run):
    status, out, err = run(*shlex.split(line))
    assert status == 0 and out, err


def test_what_is_named_exists():
    assert DEMO and all(hasattr(commands, line.split()[0]) for line in QUOTED)
    targets = {target for text in PAGES.values() for target in re.findall(r"(?m)(?:^|`)make ([\w-]+)", text)}
    assert targets and targets <= set(re.findall(r"(?m)^([\w-]+):", MAKEFILE))


@pytest.mark.parametrize("page", [page for page in PAGES if ">>>" in PAGES[page]], ids=lambda page: page.name)
def test_python(page):
    failed, attempted = doctest.testfile(
        str(page), module_relative=False, optionflags=doctest.ELLIPSIS, encoding="utf-8"
    )
    assert attempted == PAGES[page].count(">>> ") and not failed


def test_no_example_is_of_a_kind_that_nothing_runs():
    for page, text in PAGES.items():
        for kind, block in FENCE.findall(text):
            assert (
                kind in ("console", "text")
                or (kind == "pycon" and block.startswith(">>> "))
                or (kind == "sh" and all(line.startswith("make ") for line in block.splitlines()))
                or (kind == "python" and page.name == "api.md")  # signatures
            ), f"{page.name}: {block}"


def test_pages_hold_no_directives_until_the_book_is_built():
    directive = re.compile(r"^:::|^```\{|^\([\w-]+\)=$|\{\w+\}`", re.MULTILINE)
    assert not [page.name for page, text in PAGES.items() if directive.search(text)]
    tables = adapt.page(PAGES[ROOT / "book" / "tables.md"])
    assert "{download}`CSV <_build/tables/capacity.csv>`" in tables
    assert "](#step-62)" in adapt.page(PAGES[ROOT / "book" / "equations.md"])
