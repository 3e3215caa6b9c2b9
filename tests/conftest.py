import gc
import os
import sys
from pathlib import Path

import pytest

# SymPy makes millions of objects and few cycles. Collecting them would take a fifth of the time.
gc.set_threshold(200_000)
os.environ["PYTHONSTARTUP"] = str(Path(__file__).parent / "book" / "audit.py")


def _forget_derivations():
    for name, module in list(sys.modules.items()):
        if name.startswith(
            ("derivations.replica", "derivations.models", "numerics.problems", "numerics.proof")
        ):
            for member in vars(module).values():
                getattr(member, "cache_clear", lambda: None)()


@pytest.fixture
def rederive(monkeypatch):
    """A monkeypatch under which the derivations run afresh, and which leaves none of its results behind."""
    _forget_derivations()
    yield monkeypatch
    monkeypatch.undo()
    _forget_derivations()


@pytest.fixture
def run(capsys):
    """Call the command line; returns (exit status, stdout, stderr)."""
    from numerics.cli import main

    def call(*arguments):
        status = main([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return call
