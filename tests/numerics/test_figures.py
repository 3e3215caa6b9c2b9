import csv

import pytest

import numerics

MAGIC = {"png": b"\x89PNG", "pdf": b"%PDF", "svg": b"<?xml"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("number", "kind"), [(1, "png"), (2, "svg"), pytest.param(3, "pdf", marks=pytest.mark.slow)]
)
def test_figure_and_its_data(run, tmp_path, number, kind):
    image = tmp_path / f"figure.{kind}"
    assert run("figure", number, "--out", image, "--points", 4)[0] == 0
    assert image.read_bytes().startswith(MAGIC[kind])
    rows = list(csv.DictReader(image.with_suffix(".csv").read_text().splitlines()))
    assert len({row["curve"] for row in rows}) == (4, 2, 4)[number - 1]
    assert any(row["kind"] != "computed" for row in rows) == (number == 3)
    last = [row for row in rows if row["curve"] == rows[0]["curve"]][-1]
    recomputed = {
        1: lambda: numerics.ground_state(last["alpha"], "rs").rademacher,
        2: lambda: numerics.ground_state(last["alpha"], weights="binary").rademacher,
        3: lambda: numerics.teacher(last["alpha"], hidden=2).gibbs_error,
    }[number]()
    assert abs(float(last["value"]) / recomputed - 1) < 1e-5


def test_refusals_write_nothing(run, tmp_path):
    (tmp_path / "a.csv").write_text("mine")
    for number, name in ((4, "b.png"), (1, "b.jpg"), (1, "a.png")):
        status, _, err = run("figure", number, "--out", tmp_path / name)
        assert (status, err.count("\n")) == (2, 1)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "key"),
    [
        ({"weights": "binary"}, "energy"),
        ({"beta": 2}, "free_energy"),
        ({"of": "teacher", "hidden": "inf"}, "gibbs_error"),
    ],
)
def test_every_kind_of_model_sweeps(options, key):
    values = [getattr(record, key) for record in numerics.curve("1:9:3", **options)]
    assert len(values) == 3 and values == sorted(values, reverse=key == "gibbs_error")
