import csv
import json
import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
import time
from argparse import Namespace
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import dataclass
from fractions import Fraction
from functools import wraps
from pathlib import Path

import numpy as np
import pytest

import numerics
from numerics import InputError, NoSolution
from numerics.api import perceptron, teaching
from numerics.api.records import Record
from numerics.cli import sweep
from numerics.engine.arithmetic import EXCLUSIVE
from numerics.errors import RefusedPoint
from numerics.sweeps import curves, workers
from numerics.sweeps.curves import Incomplete, csv_text, curve, grid
from numerics.sweeps.plot import figure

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

    teacher.__module__, teacher.__qualname__ = teaching.__name__, "teacher"  # so that it pickles
    monkeypatch.setattr(teaching, "teacher", teacher)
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
    monkeypatch.setattr(perceptron, "finite_temperature", lambda alpha, beta: (alpha, beta))
    assert list(curve([1, 2], beta=7)) == [(1, 7), (2, 7)]


def test_failures_and_crashes_lose_no_other_point(troubles):
    troubles |= {1: RefusedPoint("branch b begins later"), 3: NoSolution("no\nluck"), 4: lambda: os._exit(9)}
    troubles |= {5: KeyError("bug"), 6: InputError("ansatz rs ends at capacity")}
    with pytest.warns(Incomplete, match="solved 4 of 9"):
        result = curve("1:9:9", of="teacher")
    assert alphas(result) == [2, 7, 8, 9] and os.getpid() not in {point.process for point in result}
    assert alphas(result.failures) == [1, 3, 4, 5, 6]
    reasons = [failure.reason for failure in result.failures]
    assert reasons[1:4] == ["no luck", "the worker died with exit code 9", "KeyError: 'bug'"]
    assert not multiprocessing.active_children()
    assert np.isnan(figure(result, alphas(result.failures), False).axes[0].lines[0].get_ydata()).sum() == 4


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
    monkeypatch.setattr(curves.files, "write", lambda path, content: writes.append(content.count("\n")))
    assert len(curve("1:1000:1000", of="teacher", out=tmp_path / "c.csv")) == 1000
    assert writes[-1] == 1001 and len(writes) < 100


@pytest.mark.slow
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
from numerics.api import perceptron
from numerics.cli import sweep
from numerics.sweeps import curves

def ground_state(alpha):
    time.sleep(0 if alpha < 4 else 60)
    return numerics.GroundState(15, alpha, 0, "", "", "", "rs", "0", "1", {}, "stable")

signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_DFL)
perceptron.ground_state, curves.CHECKPOINT_SECONDS = ground_state, 0
sys.exit(sweep.run(argparse.Namespace(alpha="1:9:9", out=sys.argv[1])))
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("send", "number"), [("killpg", "SIGINT"), ("kill", "SIGTERM"), ("killpg", "SIGHUP")]
)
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
            getattr(os, send)(process.pid, getattr(signal, number))
            _, err = process.communicate(timeout=30)  # also waits for the workers, which share the pipes
        finally:
            process.kill()
    assert (process.returncode, err) == (130, "rademacher: interrupted; kept 3 points\n")
    assert [row["alpha"] for row in json.loads(out.read_text())] == ["1", "2", "3"]


def test_importing_sweeps_is_light():
    code = "import sys, numerics.cli.sweep; print({'numpy', 'sympy', 'matplotlib'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@pytest.fixture
def solved(monkeypatch):
    """The real solvers, in this process. It lists each α they get, and first calls what `before` holds for it."""

    class Calls(list):
        before = {}

    def watched(function):
        @wraps(function)
        def solve(alpha, **options):
            calls.before.pop(alpha, lambda: None)()
            calls.append(alpha)
            return function(alpha, **options)

        return solve

    calls = Calls()
    for module, name in (
        (perceptron, "ground_state"),
        (perceptron, "finite_temperature"),
        (teaching, "teacher"),
    ):
        monkeypatch.setattr(module, name, watched(getattr(numerics, name)))
    monkeypatch.setattr(
        workers, "on_all_cores", lambda task, items, idle: ((item, task(item)) for item in items)
    )
    return calls


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty working folder. Temporary files go beside it."""
    for name in ("work", "temporary"):
        (tmp_path / name).mkdir()
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temporary"))
    return tmp_path / "work"


def raising(error):
    def fail(*_):
        raise error

    return fail


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


RS = {"ansatz": "rs", "digits": 8}
CORRELATED = {"kappa": "1/2", **RS}


@pytest.mark.slow
def test_inputs_are_read_once(solved, folder):
    spectrum = folder / "s.txt"
    spectrum.write_text("1\n2\n30\n")
    expected = [record.energy for record in curve("2:3:2", spectrum=[1, 2, 30], **CORRELATED)]
    solved.before[3] = lambda: spectrum.write_text("1\n1\n")
    for given in (spectrum, iter([1, 2, 30])):
        assert [record.energy for record in curve("2:3:2", spectrum=given, **CORRELATED)] == expected
    assert [record.weights for record in curve(["0.1", "0.2"], weights=iter([1, 0]), digits=4)] == ["0,1"] * 2


@pytest.mark.parametrize("out", ["s.csv", "../work/s.csv", "s.png", "soft.json", "hard.csv", "hard.svg"])
@pytest.mark.parametrize("flag", ["force", "resume"])
def test_an_output_is_never_an_input(solved, folder, out, flag):
    (folder / "s.csv").write_text("1\n2\n")
    (folder / "soft.json").symlink_to("s.csv")
    (folder / "hard.csv").hardlink_to("s.csv")
    before = contents(folder)
    with (folder / "s.csv").open() as opened:
        for spectrum in (folder / "s.csv", "soft.json", opened):
            with pytest.raises(InputError, match="is also an input"):
                curve("2:3:2", spectrum=spectrum, out=out, **{flag: True})
    assert contents(folder) == before and not solved


def test_only_a_file_of_its_own_is_written(solved, folder):
    os.mkfifo("pipe")
    for link, target in (("pipe.csv", "pipe"), ("loop.csv", "loop.csv"), ("plot.csv", "plot.png")):
        (folder / link).symlink_to(target)
    for out in ("pipe.csv", "loop.csv", "plot.png", "a\0.csv", 3):
        with pytest.raises(InputError, match="^out"):
            curve("3:4:2", out=out, force=True)
    assert not solved


@pytest.mark.slow
@pytest.mark.parametrize("out", ["c.csv", "c.json", "c.svg"])
@pytest.mark.parametrize("again", [{"force": True}, {}])
def test_an_older_result_stands_until_a_sweep_is_finished(solved, folder, monkeypatch, out, again):
    monkeypatch.setattr(curves, "CHECKPOINT_SECONDS", 0)
    curve("3:6:4", out=out, ansatz="rs", digits=5)
    older = contents(folder)
    solved.before[5] = raising(KeyboardInterrupt)
    with pytest.warns(Incomplete) as notices:
        (aside,) = curve("3:6:4", out=out, force=True, **RS).files
    assert contents(folder).items() > older.items() and aside.name in str(notices[-1].message)
    solved.clear()
    result = curve("3:6:4", out=out, resume=True, **RS, **again)
    assert solved == [5, 6] and result == curve("3:6:4", **RS) and contents(folder).keys() == older.keys()
    assert result.files[-1].read_text() == (result.to_json() if out == "c.json" else result.to_csv())


@pytest.mark.parametrize(("failing", "replaced"), [([3], True), ([3, 4], False), ([3, 4, 5], False)])
def test_a_mostly_failed_sweep_replaces_nothing(solved, folder, failing, replaced):
    (folder / "c.csv").write_text("older")
    (folder / "c.unfinished.csv").write_text("mine")
    solved.before |= dict.fromkeys(failing, raising(NoSolution("no luck")))
    with pytest.warns(Incomplete):
        result = curve("3:5:3", out="c.csv", force=True, **RS)
    assert ((folder / "c.csv").read_text() == "older") != replaced
    assert [path.read_text() for path in result.files] == [result.to_csv()] * bool(result)
    assert (folder / "c.unfinished.csv").read_text() == "mine"


def test_an_abandoned_sweep_does_not_replace_a_later_result(solved, folder):
    (folder / "c.unfinished.csv").write_text(curve("3:4:2", **RS).to_csv())
    os.utime("c.unfinished.csv", (0, 0))
    curve("3:5:3", out="c.csv", ansatz="rs", digits=5)
    with pytest.raises(InputError, match="made with digits '5'"):
        curve("3:5:3", out="c.csv", resume=True, **RS)


COMMAND = ("curve", "--alpha", "3:5:3", "--ansatz", "rs", "--digits", 8)


def test_a_locked_file_loses_no_point(solved, folder, run, monkeypatch):
    replace, locked = Path.replace, raising(PermissionError(13, "Permission denied"))
    with monkeypatch.context() as patch:
        patch.setattr(
            Path, "replace", lambda old, new: (locked if new.name == "c.csv" else replace)(old, new)
        )
        status, _, err = run(*COMMAND, "--out", "c.csv")
    assert (status, err.count("\n")) == (2, 1) and "denied; the points are in 'c.unfinished.csv'" in err
    assert curve("3:5:3", out="c.csv", resume=True, **RS).to_csv().encode() == contents(folder)["c.csv"]
    assert solved == [3, 4, 5] and len(contents(folder)) == 1


@pytest.mark.parametrize("temporary", [True, False])
def test_a_lost_folder_loses_no_point(solved, folder, run, temporary):
    expected = curve("3:5:3", **RS).to_csv()
    (folder / "gone").mkdir()
    solved.before[5] = (folder / "gone").rmdir
    if not temporary:
        Path(tempfile.gettempdir()).rmdir()
    status, out, err = run(*COMMAND, "--out", "gone/c.csv")
    assert (status, err.count("\n")) == (2, 1)
    assert (Path(err.split("'")[-2]).read_text() if temporary else out) == expected


def test_a_file_deleted_after_its_checkpoint_is_written_again(solved, folder, monkeypatch):
    monkeypatch.setattr(curves, "CHECKPOINT_SECONDS", 0)
    solved.before[4] = lambda: (folder / "c.csv").unlink() or raising(KeyboardInterrupt)()
    with pytest.warns(Incomplete):
        assert curve("3:4:2", out="c.csv", **RS).to_csv() == (folder / "c.csv").read_text()


@pytest.mark.parametrize("error", [ValueError("no glyph"), KeyboardInterrupt])
def test_a_failed_plot_keeps_the_data(solved, folder, monkeypatch, error):
    monkeypatch.setattr("numerics.sweeps.plot.image", raising(error))
    with pytest.warns(Incomplete, match="no plot was made .* the points are in 'c.csv'"):
        result = curve("3:4:2", out="c.png", **RS)
    assert contents(folder) == {"c.csv": result.to_csv().encode()} and len(result) == 2


@pytest.mark.parametrize("suffix", ["json", "png"])
def test_names_need_not_be_utf8(solved, folder, suffix):
    spectrum, out = os.fsdecode(b"=donn\xe9es.txt"), os.fsdecode(b"r\xe9sultat.") + suffix
    Path(spectrum).write_text("1\n2\n30\n")
    curve("2:2:1", spectrum=spectrum, out=out, **CORRELATED)
    result = curve("2:3:2", spectrum=spectrum, out=out, resume=True, **CORRELATED)
    assert [record.spectrum for record in result] == [spectrum] * 2 and Path(out) in result.files
    assert "=donn\\udce9es.txt" in result.files[-1].read_text(encoding="utf-8")


@pytest.mark.slow
@pytest.mark.parametrize("suffix", ["csv", "json"])
@pytest.mark.parametrize(
    "options",
    [
        {"digits": 10},
        {"ansatz": "rs", "kappa": "1/3", "certify": True},
        {"ansatz": "2rsb", "digits": 6},
        {"weights": "binary", "ansatz": "1rsb", "digits": 6},
        {"beta": "7/3", "digits": 6},
        {"cost": "-z", "ansatz": "rs", "labels": "plus", "digits": 6},
        {"of": "teacher", "weights": "binary", "digits": 6},
    ],
    ids=str,
)
def test_a_resumed_curve_is_the_uninterrupted_one(solved, folder, suffix, options):
    points = [Fraction(1, 3), Fraction(4, 3), Fraction(8, 3), Fraction(3)]
    whole = curve(points, out=f"whole.{suffix}", **options)
    curve(points[:1] + points[2:], out=f"c.{suffix}", resume=True, **options)
    solved.clear()
    result = curve(points[1:3], out=f"c.{suffix}", resume=True, **options)
    assert result == whole and list(map(repr, result)) == list(map(repr, whole)) and solved == points[1:2]
    assert contents(folder)[f"c.{suffix}"] == contents(folder)[f"whole.{suffix}"]


@pytest.mark.parametrize("out", ["c.csv", "c.json"])
@pytest.mark.parametrize(
    ("first", "second", "reason"),
    [
        (RS, RS | {"digits": None}, "digits '8', and this curve has '15'"),
        (RS, RS | {"kappa": "1/3"}, "kappa '0'"),
        (RS, RS | {"ansatz": "1rsb"}, "ansatz 'rs'"),
        (RS, RS | {"ansatz": None}, "another ansatz"),
        (RS, RS | {"beta": 2}, "no beta"),
        (RS, RS | {"certify": True}, "without certify"),
        (RS, RS | {"labels": "plus"}, "no labels"),
        (RS, RS | {"spectrum": "orthogonal"}, "spectrum 'iid'"),
        (RS, {"of": "teacher"}, "quantity 'energy'"),
        (CORRELATED | {"spectrum": [1, 2, 30]}, CORRELATED | {"spectrum": [1, 2, 31]}, "another spectrum"),
        (
            {"of": "teacher", "weights": "binary", "branch": "perfect"},
            {"of": "teacher", "weights": "binary"},
            "another branch",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_another_curve_is_not_resumed(solved, folder, out, first, second, reason):
    curve([1, 3], out=out, **first)
    before = contents(folder)
    with pytest.raises(InputError, match=f"^cannot resume '{out}': it was made .*{reason}"):
        curve([1, 3, 4], out=out, resume=True, force=True, **second)
    assert contents(folder) == before and 4 not in solved


# As the first release wrote it.
STORED = """\
alpha,format,quantity,kappa,weights,cost,spectrum,ansatz,energy,rademacher,status,digits,chi
1.3333333333333333333,1,energy,0,spherical,step,iid,rs,0,1.0000000,stable,8,
4,1,energy,0,spherical,step,iid,rs,0.24801301,0.87599350,bound,8,1.1829869
"""


def test_the_command_resumes(solved, folder, run):
    (folder / "c.csv").write_bytes(STORED.replace("\n", "\r\n").encode("utf-8-sig"))
    assert run(*COMMAND, "--out", "c.csv", "--resume") == (0, "wrote c.csv: 4 points\n", "")
    assert solved == [3, 5] and (folder / "c.csv").read_text() == curve(["4/3", 3, 4, 5], **RS).to_csv()
    assert run(*COMMAND, "--resume")[0] == 2


@pytest.mark.parametrize(
    ("name", "text"),
    [
        *(("c.csv", STORED[:-cut]) for cut in (1, 3, 10, 40)),
        *(
            ("c.csv", STORED.replace(*change))
            for change in [
                ("0.87599350", "0.8759935"),
                ("0.24801301", ""),
                ("bound", "b"),
                ("\n4,1", "\n4,2"),
            ]
        ),
        ("c.csv", STORED + STORED.splitlines(keepends=True)[-1]),
        ("c.csv", "my notes\n"),
        *(("c.json", text) for text in ("{}", "[1]", '[{"format": 1}]', '[{"format": 1', STORED)),
    ],
    ids=lambda value: value[-9:],
)
def test_a_damaged_file_is_not_resumed(solved, folder, name, text):
    (folder / name).write_text(text)
    with pytest.raises(InputError, match="^cannot resume"):
        curve("3:5:3", out=name, resume=True, **RS)
    assert contents(folder) == {name: text.encode()} and not solved


@pytest.mark.parametrize("suffix", ["csv", "json"])
@pytest.mark.parametrize(
    ("name", "first", "more", "options"),
    [
        ("kappa", "-1/3:1/3:3", [1], {"alpha": "13/3", "ansatz": "rs"}),
        ("kappa", "0:1:2", ["1/3"], {"of": "capacity"}),
        ("beta", "1:2:2", ["4/3"], {"alpha": 1}),
    ],
)
def test_another_parameter_is_swept_and_resumed(name, first, more, options, suffix, tmp_path):
    options = {**options, "digits": 6}
    out = tmp_path / f"c.{suffix}"
    curve(**options, **{name: first}, out=out)
    whole = curve(**options, **{name: more}, out=out, resume=True)
    function = (
        numerics.capacity
        if options.pop("of", None)
        else numerics.finite_temperature
        if name == "beta"
        else numerics.ground_state
    )
    points = sorted([*grid(first, name=name), *map(Fraction, more)])
    assert [r.to_dict() for r in whole] == [
        function(**options, **{name: point}).to_dict() for point in points
    ]
    assert whole.to_csv().startswith(f"{name},")
    with pytest.raises(InputError, match="cannot resume"):
        curve(**{**options, "alpha": 5}, **{name: more}, out=out, resume=True)


@pytest.mark.parametrize(
    ("margins", "ansatz", "options"),
    [
        (["-1/2", 1], "rs", {"of": "capacity"}),
        (["-1/2", 1], "1rsb", {"of": "capacity"}),
        (["-1", "1/2"], "rs", {"alpha": 3}),
        (["-1", "1/2"], "1rsb", {"alpha": 3}),
    ],
)
def test_a_sweep_of_margins_with_a_fixed_ansatz_is_not_resumed_without_it(margins, ansatz, options, tmp_path):
    options = {**options, "kappa": margins, "digits": 6, "out": tmp_path / "c.csv"}
    curve(**options, ansatz=ansatz)
    with pytest.raises(InputError, match="another ansatz"):
        curve(**options, resume=True)


def test_a_first_margin_with_infinite_capacity_does_not_end_the_sweep():
    options = {"of": "capacity", "weights": "ternary", "digits": 6}
    with pytest.warns(Incomplete, match="kappa = -0.5 failed: weights of zero"):
        assert [record.kappa for record in curve(kappa=["-0.5", 1], **options)] == [1]
    with pytest.raises(InputError, match="^weights of zero"):
        curve(kappa=[-1, "-0.5"], **options)


@pytest.mark.slow
def test_a_first_temperature_that_refuses_the_digits_does_not_end_the_sweep():
    with pytest.warns(Incomplete, match="beta = 5 failed: digits must be at most 20"):
        result = curve(alpha=2, beta=[5, 200], kappa=3, ansatz="1rsb", weights="binary", digits=21)
    assert [record.beta for record in result] == [200]


def test_a_failed_margin_is_named():
    with pytest.warns(Incomplete, match="kappa = -0.01 failed: kappa must be at most"):
        result = curve(kappa=["-0.01", 1], of="capacity", ansatz="2rsb")
    assert len(result) == 1 and result.failures[0].kappa == Fraction("-0.01")
    assert pickle.loads(pickle.dumps(result)).failures[0]._asdict() == result.failures[0]._asdict()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"alpha": "1:2:2", "kappa": "0:1:2"}, "sweeps one parameter"),
        ({"kappa": "0:1:2"}, "needs alpha"),
        ({"alpha": "1:2:2", "of": "capacity"}, "alpha is not an option of capacity"),
        ({"kappa": "0:5:2", "of": "capacity"}, "kappa's STOP must be a number from -2 to 3"),
        ({"kappa": "-1:1:3", "of": "capacity", "log": True}, "with log"),
        ({"alpha": 1, "beta": "1:2:2", "digits": 0}, "digits must be"),
        ({}, "give alpha, kappa or beta"),
    ],
)
def test_a_sweep_that_makes_no_sense_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        curve(**options)
