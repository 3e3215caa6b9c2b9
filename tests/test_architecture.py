"""Imports run one way, and the examples in the docstrings run."""

import ast
import doctest
import graphlib
import importlib
import inspect
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
CONTRIBUTING = (ROOT / "book" / "contributing.md").read_text("utf-8")
FILES = sorted(
    path.relative_to(ROOT)
    for package in ("derivations", "numerics")
    for path in (ROOT / package).rglob("*.py")
)


def imports(path):
    for node in ast.walk(ast.parse((ROOT / path).read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def importers(*prefixes):
    return {path.as_posix() for path in FILES if any(name.startswith(prefixes) for name in imports(path))}


def file_of(name):
    """Our file that an imported name comes from, if there is one."""
    parts = name.split(".")
    candidates = (
        Path(*stem, "__init__.py") if package else Path(*stem).with_suffix(".py")
        for stem in (parts, parts[:-1] or parts)
        for package in (False, True)
    )
    return next((candidate for candidate in candidates if candidate in FILES), None)


def layers():
    """Each part of the two packages, with its height in the picture of the page on contributing."""
    (picture,) = re.findall(r"## The layers\n.*?```text\n(.*?)```", CONTRIBUTING, re.DOTALL)
    heights = {}
    for depth, line in enumerate(picture.splitlines()):
        if line.endswith("/"):
            package = line.removesuffix("/")
        elif line:
            heights |= {(package, name): -depth for name in line.strip().split("  ")[0].split(", ")}
    return heights


def test_imports_go_down_the_layers_of_the_picture():
    heights = layers()

    def part(path):
        return path.parts[0], path.parts[1].removesuffix(".py")

    inner = [path for path in FILES if part(path)[1] != "__main__"]
    assert set(map(part, inner)) == set(heights)
    for path in inner:
        for module in set(map(file_of, imports(path))) - {None}:
            assert part(module) == part(path) or heights[part(module)] < heights[part(path)], (path, module)


@pytest.mark.slow
def test_there_is_no_import_cycle():
    graph = {path: set(map(file_of, imports(path))) - {None, path} for path in FILES}
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(FILES)


@pytest.mark.parametrize("chapter", sorted(ROOT.glob("notebooks/*.py")), ids=lambda path: path.stem)
def test_a_chapter_uses_public_names_only(chapter):
    nodes, modules = list(ast.walk(ast.parse(chapter.read_text("utf-8")))), {}
    for node in nodes:
        if isinstance(node, ast.Import):
            assert not any(alias.name.startswith(("numerics", "derivations")) for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module.startswith(("numerics", "derivations")):
            assert node.module in ("numerics", "derivations", "derivations.stages", "derivations.symbols")
            source = importlib.import_module(node.module)
            for alias in node.names:
                assert alias.name in getattr(source, "__all__", vars(source))
                if inspect.ismodule(module := getattr(source, alias.name)) and hasattr(source, "__all__"):
                    modules[alias.asname or alias.name] = module
    for node in (node for node in nodes if isinstance(node, ast.Attribute)):
        assert not node.attr.startswith("_") or node.attr.endswith("__")
        if (
            module := modules.get(getattr(node.value, "id", None))
        ) and module.__name__ != "derivations.symbols":
            assert node.attr in module.__all__, f"{module.__name__}.{node.attr}"


@pytest.mark.slow
def test_derivations_are_pure_sympy():
    assert not {
        path for path in importers("numerics", "numpy", "scipy", "flint") if path.startswith("derivations")
    }
    assert all(path.startswith(("numerics", "derivations/checks")) for path in importers("mpmath"))


def test_the_engine_and_the_checks_share_nothing():
    assert not {path for path in importers("derivations.checks") if path.startswith("numerics")}


@pytest.mark.slow
def test_no_solver_sees_the_printed_formulas():
    assert {path for path in importers("derivations.paper") if "/paper/" not in path} == {
        "derivations/__init__.py",
        "numerics/api/symbolic.py",
    }


def test_there_is_one_lambdify_gateway():
    assert [path.as_posix() for path in FILES if "sp.lambdify(" in (ROOT / path).read_text("utf-8")] == [
        "numerics/engine/compile/gateway.py"
    ]


@pytest.mark.parametrize(
    "path", [path for path in FILES if ">>>" in (ROOT / path).read_text("utf-8")], ids=str
)
@pytest.mark.slow
def test_docstring_examples(path):
    module = importlib.import_module(".".join(path.with_suffix("").parts).removesuffix(".__init__"))
    failed, attempted = doctest.testmod(module)
    assert attempted and not failed


def test_the_experiments_share_nothing_with_the_theory():
    """Directly or not, they reach only each other and the code that reads the options."""
    reached, waiting = set(), [path for path in FILES if path.parts[:2] == ("numerics", "experiments")]
    outside = set()
    while waiting:
        reached.add(path := waiting.pop())
        for name in imports(path):
            if module := file_of(name):
                waiting += {module} - reached
            elif name.partition(".")[0] not in sys.stdlib_module_names:
                outside.add(name.partition(".")[0])
    assert outside == {"numpy", "scipy"}
    shared = {path.as_posix() for path in reached if "experiments" not in path.parts}
    assert shared == {
        f"numerics/{name}.py" for name in ("errors", "io/definitions", "io/formulas", "io/inputs")
    }
    assert importers("numerics.experiments") - {path.as_posix() for path in reached} == {
        "numerics/api/simulation.py"
    }


@pytest.mark.slow
def test_a_plain_solve_does_not_wait_for_scipy():
    code = "import sys, numerics; numerics.ground_state(4); numerics.capacity(weights='binary'); sys.exit('scipy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
