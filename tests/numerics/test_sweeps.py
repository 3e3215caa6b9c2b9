import csv
import json
import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time
from argparse import Namespace
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
import pytest

import numerics
from numerics import InputError, NoSolution, sweeps
from numerics.cli import sweep
from numerics.engine.arithmetic import EXCLUSIVE
from numerics.figures.curves import figure
from numerics.records import Record
from numerics.sweeps import Incomplete, csv_text, curve, grid

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the stand-in solvers reach workers by fork")


@dataclass(frozen=True, repr=False)
class Point(Record):
    quantity = "teacher"
    alpha: Fraction
    overlap: str
    process: int


@pytest.fixture
def troubles(monkeypatch):
    """An instant `teacher`, which at an α in this dict raises or calls the entry."""
    planned = {}

    def teacher(alpha, *, branch=None):
        trouble = planned.get(alpha, lambda: None)
        if isinstance(trouble, BaseException):
            raise trouble
        trouble()
        return Point(15, alpha, "0.5", os.getpid())

    monkeypatch.setattr(numerics, "teacher", teacher, raising=False)
    return planned


def alphas(points):
    return [point.alpha for point in points]


def test_grids_are_exact():
    assert grid("0.1:0.3:3") == grid("0.3:0.1:3") == grid(np.array([0.3, 0.1, 0.2, 0.1]))
    assert grid("1:2:4") == [1, Fraction(4, 3), Fraction(5, 3), 2]
    assert grid("1:100:5", log=True) == [1, Fraction("3.16227766017"), 10, Fraction("31.6227766017"), 100]
    assert grid("1/3:3:3", log=True) == [Fraction(1, 3), 1, 3]
    assert grid("4:4:1") == [4]


@pytest.mark.parametrize(
    "alpha",
    [
        "4",
        "1:2",
        "1:2:0",
        "1:2:1",
        "2:2:3",
        "1:2:2.5",
        "1:2:1e9",
        "a:2:3",
        "0:2:3",
        "1:1.000000000001:9",
        [],
        4,
    ],
)
def test_bad_grids(alpha):
    with pytest.raises(InputError, match="^alpha"):
        grid(alpha, log=True)


def test_a_sweep_equals_its_points(tmp_path):
    result = curve("1:5:4", ansatz="rs", out=tmp_path / "c.json")
    expected = [numerics.ground_state(alpha, "rs") for alpha in grid("1:5:4")]
    assert list(result) == expected and not result.failures and not result.interrupted
    assert json.loads((tmp_path / "c.json").read_text()) == [record.to_dict() for record in expected]
    rows = list(csv.DictReader(result.to_csv().splitlines()))
    assert rows[0]["chi"] == "" and float(rows[1]["chi"]) > 0 and float(rows[1]["alpha"]) == 7 / 3


@pytest.mark.parametrize(
    "options", [{"ansatz": "x"}, {"digits": 0}, {"hidden": 3}, {"of": "x"}, {"executor": 2}]
)
@pytest.mark.parametrize("alpha", ["3:5:3", "0:5:3"])
def test_a_bad_option_is_one_error(alpha, options, tmp_path):
    with pytest.raises(InputError, match=f"^{next(iter(options))} "):
        curve(alpha, out=tmp_path / "c.csv", **options)
    assert not list(tmp_path.iterdir())


def test_a_branch_that_no_point_has_is_one_error(troubles):
    troubles |= dict.fromkeys([1, 2, 3], InputError("branch must be one of a, b"))
    with pytest.raises(InputError, match="^branch"):
        curve("1:3:3", of="teacher")


def test_beta_means_finite_temperature(monkeypatch):
    monkeypatch.setattr(numerics, "finite_temperature", lambda alpha, beta: (alpha, beta), raising=False)
    assert list(curve([1, 2], beta=7)) == [(1, 7), (2, 7)]


def test_failures_and_crashes_lose_no_other_point(troubles):
    troubles |= {1: InputError("branch b begins later"), 3: NoSolution("no\nluck"), 4: lambda: os._exit(9)}
    troubles |= {5: KeyError("bug"), 6: InputError("ansatz rs ends at capacity")}
    with pytest.warns(Incomplete, match="solved 4 of 9"):
        result = curve("1:9:9", of="teacher")
    assert alphas(result) == [2, 7, 8, 9] and os.getpid() not in {point.process for point in result}
    assert alphas(result.failures) == [1, 3, 4, 5, 6]
    reasons = [failure.reason for failure in result.failures]
    assert reasons[1:4] == ["no luck", "the worker died with exit code 9", "KeyError: 'bug'"]
    assert not multiprocessing.active_children()
    assert np.isnan(figure(result, False).axes[0].lines[0].get_ydata()).sum() == 4


def test_a_callers_executor_is_used_and_left_running(troubles):
    threads = []
    troubles |= {1: lambda: threads.append(threading.current_thread().name), 2: NoSolution("no")}
    with ThreadPoolExecutor(2, "theirs") as executor:
        with pytest.warns(Incomplete):
            assert alphas(curve("1:4:4", of="teacher", executor=executor)) == [1, 3, 4]
        assert threads[0].startswith("theirs") and executor.submit(abs, -1).result() == 1


def test_a_callers_broken_pool_keeps_what_it_finished(troubles):
    troubles[3] = lambda: os._exit(1)
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as executor, pytest.warns(Incomplete):
        result = curve("1:4:4", of="teacher", executor=executor)
    assert (alphas(result), alphas(result.failures)) == ([1, 2], [3, 4])


def test_a_lock_held_by_another_thread_does_not_reach_the_workers(troubles):
    held = threading.Event()

    def hold():
        with EXCLUSIVE:
            held.set()
            time.sleep(0.3)

    troubles[2] = lambda: EXCLUSIVE.acquire(timeout=2) or os._exit(1)
    thread = threading.Thread(target=hold)
    thread.start()
    held.wait()
    assert alphas(curve("1:2:2", of="teacher")) == [1, 2]
    thread.join()


def test_checkpoints_do_not_rewrite_the_file_for_every_point(troubles, tmp_path, monkeypatch):
    writes = []
    monkeypatch.setattr(sweeps.files, "write", lambda path, content: writes.append(content.count("\n")))
    assert len(curve("1:1000:1000", of="teacher", out=tmp_path / "c.csv")) == 1000
    assert writes[-1] == 1001 and len(writes) < 100


@pytest.mark.parametrize(("suffix", "start"), [("png", b"\x89PNG"), ("pdf", b"%PDF"), ("svg", b"<?xml")])
def test_a_plot_has_its_data_beside_it(troubles, tmp_path, suffix, start):
    plot, data = tmp_path / f"c.{suffix}", tmp_path / "c.csv"
    data.write_text("mine")
    with pytest.raises(InputError, match="'c.csv' exists"):
        curve("1:3:3", of="teacher", out=plot)
    assert data.read_text() == "mine"
    result = curve("1:3:3", of="teacher", out=plot, log=True, force=True)
    assert plot.read_bytes().startswith(start) and data.read_text() == result.to_csv()


def test_csv_escapes_formulas_and_not_numbers():
    rows = [{"a": "=1+1", "b": "-1.5e-3", "c": {"a": -2, "q": [1, 2]}}, {"a": "-x", "b": None, "@d": "-1/4"}]
    assert csv_text(rows) == "a,b,c_a,q_1,q_2,'@d\n'=1+1,-1.5e-3,-2,1,2,\n'-x,,,,,-0.25\n"


def test_the_command(troubles, capsys):
    assert sweep.run(Namespace(alpha="1:2:2", of="teacher", json=True)) == 0
    assert [row["alpha"] for row in json.loads(capsys.readouterr().out)] == ["1", "2"]
    troubles[2] = NoSolution("no luck")
    assert sweep.run(Namespace(alpha="1:3:3", of="teacher")) == 1
    out, err = capsys.readouterr()
    assert [line.split(",")[0] for line in out.splitlines()] == ["alpha", "1", "3"]
    assert err == "rademacher: alpha = 2 failed: no luck\n"


# It has no __main__ guard, and its points from α = 4 on never end.
SCRIPT = """
import argparse, signal, sys, time
import numerics
from numerics import sweeps
from numerics.cli import sweep

def ground_state(alpha):
    time.sleep(0 if alpha < 4 else 60)
    return numerics.GroundState(15, alpha, 0, "", "", "", "rs", "0", "1", {}, "stable")

signal.signal(signal.SIGINT, signal.default_int_handler)
numerics.ground_state, sweeps.CHECKPOINT_SECONDS = ground_state, 0
sys.exit(sweep.run(argparse.Namespace(alpha="1:9:9", out=sys.argv[1])))
"""


@pytest.mark.parametrize(("send", "number"), [(os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM)])
def test_an_interrupted_command_keeps_its_points(tmp_path, send, number):
    script, out = tmp_path / "script.py", tmp_path / "c.json"
    script.write_text(SCRIPT)
    with subprocess.Popen(
        [sys.executable, script, out],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            while not out.exists() or len(json.loads(out.read_text())) < 3:  # the checkpoint
                assert process.poll() is None
                time.sleep(0.05)
            send(process.pid, number)
            _, err = process.communicate(timeout=30)  # also waits for the workers, which share the pipes
        finally:
            process.kill()
    assert (process.returncode, err) == (130, "rademacher: interrupted; kept 3 points\n")
    assert [row["alpha"] for row in json.loads(out.read_text())] == ["1", "2", "3"]


def test_importing_sweeps_is_light():
    code = "import sys, numerics.cli.sweep; print({'numpy', 'sympy', 'matplotlib'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
