"""The examples in the README and the manual print what they say they print."""

import doctest
import re
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "book").glob("*.md"))]
COMMANDS = [
    example
    for page in PAGES
    for block in re.findall(r"```console\n(.*?)```", page.read_text(), re.DOTALL)
    for example in block.split("$ rademacher ")[1:]
]


@pytest.mark.parametrize("example", COMMANDS, ids=lambda example: example.splitlines()[0])
def test_command(example, run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    command, _, expected = example.partition("\n")
    status, out, _ = run(*shlex.split(command))
    assert status == 0
    assert doctest.OutputChecker().check_output(expected, out, doctest.ELLIPSIS), out


@pytest.mark.parametrize(
    "page", [page for page in PAGES if ">>>" in page.read_text()], ids=lambda page: page.name
)
def test_python(page):
    failed, attempted = doctest.testfile(str(page), module_relative=False, optionflags=doctest.ELLIPSIS)
    assert attempted and not failed
