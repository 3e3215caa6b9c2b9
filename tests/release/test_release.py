"""A program written against the release keeps working: its answers, its names and its files."""

import inspect
import json

import pytest
from release import pinned

import derivations
import numerics

STORED = json.loads((pinned.HERE / "answers.json").read_text("utf-8"))
SURFACE = json.loads((pinned.HERE / "surface.json").read_text("utf-8"))
# Without a method it is still exact wherever it was. It anneals only where the release refused.
WIDENED = {
    "numerics.simulate": [["method", "KEYWORD_ONLY", "'exact'"]],
    "numerics.field_maximum": [["digits", "KEYWORD_ONLY", "15"]],
}


def test_the_stored_answers_are_those_of_the_list():
    assert list(STORED) == pinned.requests(stored_only=True)


@pytest.mark.parametrize("asked", [pytest.param(asked, marks=pytest.mark.slow) for asked in STORED])
def test_answer(asked, run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pinned.write_files(tmp_path)
    status, out, err = run(*pinned.arguments(asked))
    assert pinned.differences(STORED[asked], {"status": status, "out": json.loads(out or "null")}) == [], err


@pytest.mark.parametrize(
    "now",
    [
        {"energy": "0.32", "q": ["0.51"]},
        {"q": ["0.51"]},
        {"energy": "0.31", "q": ["0.61"]},
        {"energy": "0.310", "q": ["0.51"]},
    ],
)
def test_a_changed_answer_is_seen(now):
    def answer(out):
        return {
            "status": 0,
            "out": {"order_parameters": {"q": out["q"]}} | {k: v for k, v in out.items() if k != "q"},
        }

    assert pinned.differences(answer({"energy": "0.31", "q": ["0.51"]}), answer(now))


@pytest.mark.parametrize("name", SURFACE)
def test_a_public_name_takes_what_it_took(name):
    package, *path = name.split(".")
    thing = {"numerics": numerics, "derivations": derivations}[package]
    for part in path:
        thing = getattr(thing, part)
    if SURFACE[name] is None:
        return
    old, now = SURFACE[name], pinned.parameters(thing)
    # What had to be given may gain a default.
    required = {name: default for name, _, default in old if default == repr(inspect.Parameter.empty)}
    now = [[name, kind, required.get(name, default)] for name, kind, default in now]
    placed = [entry for entry in old if "POSITIONAL" in entry[1]]
    assert now[: len(placed)] == placed
    assert [entry for entry in old if entry not in now] == WIDENED.get(name, [])
    added = [entry for entry in now if entry[0] not in [known[0] for known in old]]
    assert all(
        kind.startswith("VAR") or default != repr(inspect.Parameter.empty) for _, kind, default in added
    )


def test_a_saved_table_opens_whole():
    saved = pinned.HERE / "table.json"
    assert json.loads(numerics.table(saved).to_json()) == json.loads(saved.read_text("utf-8"))


@pytest.mark.parametrize("suffix", ["csv", "json"])
def test_a_saved_curve_is_resumed(suffix, tmp_path):
    saved, out = (pinned.HERE / f"curve.{suffix}").read_text("utf-8"), tmp_path / f"curve.{suffix}"
    out.write_text(saved, "utf-8")
    result = numerics.curve("5:6:2", out=out, resume=True, digits=10)
    assert [point.alpha for point in result] == [1, 2, 3, 4, 5, 6]
    kept = out.read_text("utf-8")
    assert json.loads(kept)[:4] == json.loads(saved) if suffix == "json" else kept.startswith(saved)
