"""The shipped tables: what they hold, how they are looked up and exported, and how they are regenerated."""

import csv
import io
import json
import re
import shlex
import shutil
import subprocess
import sys
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import pytest
import reference_values as outside

import numerics
from numerics import InputError, table
from numerics.io.rounding import Rounded
from numerics.io.tabular import flattened
from numerics.reference import regenerate, storage
from numerics.reference.entries import unsettled
from numerics.reference.plan import FUNCTIONS, NEWTON, PLAN, Request

ROOT = Path(__file__).parents[2]
FORMAT_1 = Path(__file__).with_name("fixtures") / "table-format-1.json"  # never regenerate this file
EVERY = [entry for name in PLAN for entry in storage.shipped(name)]


def unit(text):
    return Fraction(10) ** Decimal(text).as_tuple().exponent


def agree(one, other):
    return abs(Fraction(one) - Fraction(other)) <= max(unit(one), unit(other))


def numbers(entry):
    names = storage.VALUES[entry["quantity"]]
    return flattened({name: entry[name] for name in names if entry[name] is not None})


def only(*name, **inputs):
    (entry,) = table(*name, **inputs)
    return entry.to_dict()


def python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout


def test_the_files_hold_exactly_the_plan():
    assert list(PLAN) == list(storage.TITLES)
    assert {path.name for path in storage.FOLDER.glob("[!.]*")} == {f"{name}.json" for name in PLAN}
    for name, requests in PLAN.items():
        entries = storage.shipped(name)
        assert all(request.is_met_by(entry) for request, entry in zip(requests, entries, strict=True)), name
        assert len(set(map(str, requests))) == len(requests)
        assert table(name).to_json() == (storage.FOLDER / f"{name}.json").read_text()


@pytest.mark.parametrize("name", ["spherical-rs", "spherical-1rsb", "binary-frozen"])
def test_the_main_tables_reach_from_the_capacity_to_a_million(name):
    assert all(entry.certified and entry.digits == 50 and entry.energy > 0 for entry in table(name))
    assert all(
        len(Decimal(x).as_tuple().digits) == 50 for e in table(name) for x in numbers(e.to_dict()).values()
    )
    alphas = [entry.alpha for entry in table(name, kappa=0)]
    capacity = table("capacity", weights=table(name)[0].weights, spectrum="iid", kappa=0)[0].capacity
    assert len(alphas) >= 30 and alphas[0] < 1.01 * float(capacity) and alphas[-1] == 10**6
    assert len(table(name, kappa="1/2")) >= 8 and len(table(name, kappa=1)) >= 8


def is_confirmed(entry):
    """The enclosures have more digits than the values, and must lie within the last digit of each."""
    values = numbers(entry)
    boxes = entry["enclosures"] | {next(iter(values)): [entry["lower"], entry["upper"]]}
    return boxes.keys() == values.keys() and all(
        Fraction(value) - unit(value) <= Fraction(boxes[name][0]) <= Fraction(boxes[name][1])
        and Fraction(boxes[name][1]) <= Fraction(value) + unit(value)
        for name, value in values.items()
    )


def test_enclosures_confirm_every_certified_digit():
    assert all(entry["certified"] == ("lower" in entry) for entry in EVERY)
    assert all(is_confirmed(entry) for entry in EVERY if entry["certified"])
    entry = only(alpha=4)
    assert not is_confirmed(
        entry | {"energy": entry["energy"][:-1] + str((int(entry["energy"][-1]) + 5) % 10)}
    )


def test_the_entries_agree_with_outside_values():
    sphere, binary = {"weights": "spherical"}, {"weights": "binary"}

    def capacity(**inputs):
        return only("capacity", **{"spectrum": "iid", "kappa": 0} | inputs)["capacity"]

    pairs = [
        *((only(alpha=a, ansatz=n, kappa=k)["energy"], e) for n, a, k, e in outside.SPHERICAL if k != "-1"),
        *((only(alpha=a, **binary)["energy"], e) for a, e in outside.BINARY),
        *((only("constant", weights=w)["constant"], c) for w, c in outside.CONSTANTS),
        (capacity(kappa=0.5, **sphere), outside.GARDNER_CAPACITY_AT_HALF),
        (capacity(**binary), outside.BINARY_CAPACITY),
        (capacity(kappa=outside.BINARY_CAPACITY_AT_MARGIN[0]), outside.BINARY_CAPACITY_AT_MARGIN[1]),
        (capacity(spectrum="orthogonal", kappa=0.5, **sphere), outside.ORTHOGONAL_CAPACITY_AT_HALF),
        (capacity(spectrum="orthogonal", **binary), outside.ORTHOGONAL_BINARY_CAPACITY),
        (
            only("orthogonal", alpha=3, kappa=0.5, ansatz="rs")["energy"],
            outside.ORTHOGONAL_RS_ENERGY_AT_3_HALF,
        ),
        (
            table("thresholds", **binary)[-1].to_dict()["alpha"],
            outside.BINARY_INSTABILITY_AT_ZERO_TEMPERATURE,
        ),
    ]
    assert [pair for pair in pairs if not agree(*pair)] == []
    for alpha, energy in outside.GASP:
        assert float(only(alpha=alpha, ansatz="rs")["energy"]) == pytest.approx(energy, abs=1e-6)
    for kappa, value in outside.STOJNIC_ONE_STEP:
        assert float(capacity(ansatz="1rsb", kappa=kappa)) == pytest.approx(value, rel=1e-3)


@pytest.mark.slow
def test_the_tables_agree_with_each_other():
    for entry in EVERY:
        if entry.get("rademacher"):
            alpha, energy, complexity = (Fraction(entry[name]) for name in ("alpha", "energy", "rademacher"))
            slack = unit(entry["rademacher"]) + 2 * unit(entry["energy"]) / alpha
            assert abs(1 - 2 * energy / alpha - complexity) <= slack
    for full in (*table("spherical-full"), *table("spherical-full-margin")):
        steps = [table(alpha=full.alpha, kappa=full.kappa, ansatz=name)[0].energy for name in ("rs", "1rsb")]
        assert steps[0] < steps[1] < full.energy
    for two in table("spherical-2rsb"):
        one, full = (table(alpha=two.alpha, ansatz=name)[0].energy for name in ("1rsb", "full"))
        assert one < two.energy < full
    # Another functional and another solver: without a margin, the sphere sees only the span of the data.
    for entry in table("orthogonal", weights="spherical", kappa=0):
        assert agree(entry.to_dict()["energy"], only(alpha=entry.alpha, ansatz=entry.ansatz)["energy"])


def sample(name, marks=(), **inputs):
    request = next(request for request in PLAN[name] if inputs.items() <= request.inputs.items())
    return pytest.param(name, request, id=str(request), marks=marks)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "planned"),
    [
        sample("spherical-rs", alpha="2.01"),
        sample("spherical-1rsb", alpha="1000000"),
        sample("binary-frozen", alpha="10", kappa="0.5"),
        sample("orthogonal", alpha="2", kappa="0.5"),
        sample("teacher", alpha="2"),
        sample("teacher", alpha="3", hidden=2),
        sample("capacity", kappa="1"),
        sample("constant", weights="spherical"),
        sample("thresholds", hidden=2),
        sample("spherical-2rsb", pytest.mark.slow, alpha="3"),
        sample("spherical-full", pytest.mark.slow, alpha="3"),
    ],
)
def test_a_sample_is_recomputed(name, planned):
    stored, fresh = storage.shipped(name)[PLAN[name].index(planned)], regenerate.compute(planned)
    assert stored.keys() == fresh.keys() and numbers(stored).keys() == numbers(fresh).keys()
    assert all(agree(value, numbers(fresh)[key]) for key, value in numbers(stored).items())
    computed = (*storage.VALUES[planned.quantity], *storage.BOUNDS, "error_estimate")
    assert all(stored[key] == fresh[key] for key in stored if key not in computed)


def test_no_solver_can_reach_the_tables():
    reaching = re.compile(
        r"numerics\.reference|numerics\.table\b|from numerics import .*\b(table|reference)\b"
    )
    assert {
        path.relative_to(ROOT).as_posix()
        for package in ("derivations", "numerics")
        for path in (ROOT / package).rglob("*.py")
        if path.parent != storage.FOLDER.parent and reaching.search(path.read_text())
    } == {"numerics/__init__.py", "numerics/cli/table.py"}


def test_the_solvers_work_without_the_tables(monkeypatch, tmp_path):
    monkeypatch.setattr(storage, "FOLDER", tmp_path)
    with pytest.raises(InputError):
        table(alpha=4)
    assert numerics.ground_state(4, "rs", digits=30).to_dict()["energy"] == outside.SPHERICAL[1][3]


def test_a_lookup_imports_nothing_heavy(tmp_path):
    printed = python(
        "import sys; from numerics.cli import main\n"
        "main(['table']); main(['table', '--alpha', '4'])\n"
        f"main(['table', 'teacher', '--hidden', '2', '--out', {str(tmp_path / 't.tex')!r}])\n"
        "print({'sympy', 'numpy', 'scipy', 'flint', 'matplotlib'} & set(sys.modules))"
    )
    assert "0.30947159160522051930" in printed and "wrote" in printed and printed.endswith("set()\n")


def test_options_mean_what_they_mean_to_the_solver():
    entry = only(alpha="8/2")
    assert (entry["weights"], entry["ansatz"], entry["kappa"], entry["spectrum"]) == (
        "spherical",
        "1rsb",
        "0",
        "iid",
    )
    assert only(alpha=4, weights="BINARY", ansatz="1rsb") == only("binary-frozen", alpha=4.0, kappa=0)
    assert only(alpha="1e3", kappa="1/2", spectrum="orthogonal")["spectrum"] == "orthogonal"
    assert [entry.kappa for entry in table("spherical-rs", alpha=4)] == [0, Fraction(1, 2), 1]
    assert only("teacher", alpha=8, hidden="oo")["branch"] == "specialised"


def test_an_entry_reads_like_a_record():
    (entry,), record = table(alpha=4, ansatz="rs", digits=20), numerics.ground_state(4, "rs", digits=20)
    assert entry.to_dict().items() >= record.to_dict().items()
    assert entry.alpha == Fraction(4) and abs(entry.energy - record.energy) < 1e-35
    assert abs(entry.order_parameters["chi"] - record.order_parameters["chi"]) < 1e-35
    assert entry.lower < table(alpha=4, ansatz="rs")[0].energy < entry.upper
    assert table("spherical-full")[0].lower is None and not hasattr(entry, "capacity")
    assert len(table("spherical-rs")[:3]) == 3


@pytest.mark.parametrize("digits", [1, 2, 7, 49])
def test_rounding_keeps_the_digits_right_and_the_enclosures_valid(digits):
    for whole, short in zip(table("binary-frozen"), table("binary-frozen", digits=digits), strict=True):
        assert short.digits == digits and is_confirmed(short.to_dict())
        assert {len(Decimal(x).as_tuple().digits) for x in numbers(short.to_dict()).values()} == {digits}
        assert short.lower <= whole.lower and whole.upper <= short.upper
        (low, high), (lower, upper) = short.enclosures["q0"], whole.enclosures["q0"]
        assert low <= lower < upper <= high


def test_every_shipped_value_can_be_rounded_to_any_digits():
    for entry in EVERY:
        ties = {Rounded(text).tie for text in numbers(entry).values()} - {None}
        assert not any(unsettled(entry, digits) for digits in ties)


@pytest.mark.parametrize(
    ("name", "inputs"),
    [
        ("spherical-rs", {}),
        ("teacher", {"hidden": 2}),
        ("orthogonal", {"ansatz": "rs"}),
        pytest.param("spherical-full", {}, marks=pytest.mark.slow),
    ],
)
def test_a_tie_is_rounded_as_the_solver_rounds(name, inputs):
    def compared_of(entry):
        """At full RSB, the solver gives its order parameters to as many digits as happen to be known."""
        return numbers(entry | {"order_parameters": {}} if name == "spherical-full" else entry)

    compared = 0
    for request, entry in zip(PLAN[name], storage.shipped(name), strict=True):
        ties = {Rounded(text).tie for text in compared_of(entry).values()} - {None}
        for digits in ties if inputs.items() <= request.inputs.items() else ():
            record = FUNCTIONS[request.quantity](**request.inputs, digits=digits)
            assert compared_of(only(name, **request.inputs, digits=digits)) == compared_of(record.to_dict())
            compared += 1
    assert compared > 1


def test_an_export_is_not_rounded_twice(tmp_path):
    (entry,) = table("spherical-full", alpha=4)
    assert (str(entry.rademacher), f"{entry.rademacher:.6f}") == ("0.844721497212", "0.844721")
    table("spherical-full", digits=7, alpha=4, out=tmp_path / "short.json")
    # As the first release had it.
    untied = {name: value for name, value in entry.to_dict().items() if name != "ties"}
    untied |= {"energy": "0.31055701", "rademacher": "0.84472150", "order_parameters": {}, "digits": 8}
    (tmp_path / "old.json").write_text(json.dumps([untied]))
    for name in ("spherical-full", tmp_path / "short.json", tmp_path / "old.json"):
        found = table(name, alpha=4, digits=6)
        assert all("0.844721" in text for text in (str(found), found.to_csv(), found.to_latex()))
        assert found[0].to_dict()["rademacher"] == "0.844721"

    (tmp_path / "own.json").write_text(json.dumps([untied | {"alpha": "4.1"}]))
    with pytest.warns(numerics.Notice, match="'rademacher' keeps a last 5"):
        assert numbers(only(tmp_path / "own.json", digits=6)) == {
            "energy": "0.310557",
            "rademacher": "0.8447215",
        }


def test_an_export_never_replaces_its_table(run, tmp_path, monkeypatch):
    saved, link = tmp_path / "constant.json", tmp_path / "link.csv"
    text = table("constant", out=saved).to_json()
    link.symlink_to(saved)
    monkeypatch.setattr(storage, "FOLDER", tmp_path)
    for name, out in ((saved, saved), (saved, link), ("constant", saved)):
        status, _, err = run("table", name, "--digits", 3, "--out", out, "--force")
        assert status == 2 and "is also an input" in err and saved.read_text() == text


@pytest.mark.parametrize(
    ("arguments", "near", "command"),
    [
        ("--alpha 4.1 --ansatz rs", "are 4 and 5", "energy --alpha 4.1 --ansatz rs"),
        ("--alpha 1/3", "is 2.01", "energy --alpha 1/3 --ansatz 1rsb"),
        ("spherical-rs --alpha 4 --kappa 0.7", "are 0.5 and 1", "energy --alpha 4 --ansatz rs --kappa 0.7"),
        ("--alpha 1 --ansatz 3rsb", "has rs, 1rsb, 2rsb, full", "energy --alpha 1 --ansatz 3rsb"),
        ("spherical-rs --alpha 0.5 --weights binary", "has spherical", "energy --alpha 0.5 --weights binary"),
        ("--alpha 4 --ansatz rs --digits 60", "at most 50", "energy --alpha 4 --ansatz rs --digits 60"),
        ("capacity --kappa 3", "is 2", "capacity --kappa 3"),
        ("teacher --alpha 2 --weights binary", "is 1.2", "teacher --alpha 2 --weights binary"),
    ],
)
def test_a_miss_names_its_neighbours_and_a_command_that_works(run, arguments, near, command):
    status, out, err = run("table", *arguments.split())
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert near in err and err.endswith(f": rademacher {command}\n")
    assert run(*shlex.split(command))[0] == 0


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("nosuch", "table must be one of"),
        ("nosuch.json", "a file that exists"),
        ("--alpha nan", "alpha must be"),
        ("--ansatz 0rsb", "ansatz must be"),
        ("--digits 0", "digits must be"),
        ("--spectrum mine.txt", "spectrum must be"),
        ("constant --alpha 4", "alpha is not an input"),
        ("--hidden 2", "use table teacher"),
        ("--out values.xlsx", "out must end in"),
    ],
)
def test_bad_input(run, arguments, complaint):
    status, out, err = run("table", *arguments.split())
    assert (status, out, err.count("\n")) == (2, "", 1) and complaint in err


def test_the_command_lists_and_prints_every_table(run):
    listing = run("table")[1]
    for name in PLAN:
        assert re.search(rf"^{name} +{len(PLAN[name])} ", listing, re.MULTILINE)
        entries, text = storage.shipped(name), run("table", name)[1]
        assert all(value in text for entry in entries for value in numbers(entry).values())
        assert json.loads(run("table", name, "--json")[1]) == entries


@pytest.mark.parametrize("name", PLAN)
def test_exports_hold_every_value(name, tmp_path):
    found = table(name, out=tmp_path / "saved.json")
    assert list(table(tmp_path / "saved.json")) == list(found)
    latex = found.to_latex()
    for entry, row in zip(storage.shipped(name), csv.DictReader(io.StringIO(found.to_csv())), strict=True):
        assert numbers(entry).items() <= row.items()
        assert (row["method"], row["certified"]) == (entry["method"], str(entry["certified"]))
        assert all(row[f"{key}_upper"] == ends[1] for key, ends in entry.get("enclosures", {}).items())
        assert all(f"${value.partition('e')[0]}" in latex for value in numbers(entry).values())


def test_an_export_replaces_a_file_only_by_force(run, tmp_path):
    out = tmp_path / "values.csv"
    out.write_text("mine")
    assert run("table", "constant", "--out", out)[0] == 2 and out.read_text() == "mine"
    assert run("table", "--alpha", "4.1", "--out", out, "--force")[0] == 2 and out.read_text() == "mine"
    assert run("table", "constant", "--out", out, "--force")[:2] == (0, f"wrote {out}: 2 entries\n")
    assert out.read_text() == table("constant").to_csv() and list(tmp_path.iterdir()) == [out]


def test_format_1_still_opens():
    found = table(FORMAT_1)
    assert {entry.quantity for entry in found} >= {"energy", "capacity", "constant", "teacher", "instability"}
    assert (
        only(FORMAT_1, weights="spherical", ansatz="1rsb", alpha=4, digits=30)["energy"]
        == outside.SPHERICAL[4][3]
    )
    assert all("0.833078599739" in text for text in (str(found), found.to_csv(), found.to_latex()))


def edited(tmp_path, name="edited.json", **changes):
    path = tmp_path / name
    path.write_text(json.dumps([only(alpha=4) | changes]))
    return path


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        ({"format": 2, "energy": {"a": ["new", "shape"]}}, "has format 2, and this release reads up to 1"),
        ({"format": None}, "no valid format"),
        ({"quantity": []}, "no valid quantity"),
        ({"energy": 0.3}, "no valid energy"),
        ({"alpha": "four"}, "no valid alpha"),
        ({"order_parameters": {"chi": None}}, "no valid order_parameters"),
        ({"upper": None}, "no valid lower and upper"),
        ({"ties": {"0.5": []}}, "no valid ties"),
        ({"certified": "yes"}, "no valid certified"),
    ],
)
def test_a_newer_or_damaged_table_is_refused(run, tmp_path, changes, complaint):
    status, out, err = run("table", edited(tmp_path, **changes))
    assert (status, out, err.count("\n")) == (2, "", 1) and complaint in err


@pytest.mark.parametrize("content", [b"", b"[]", b"{}", b"[1]", b"\xff\x00\xfe", FORMAT_1.read_bytes()[:500]])
def test_what_is_no_table_is_refused(tmp_path, content):
    (tmp_path / "other.json").write_bytes(content)
    with pytest.raises(InputError, match="other.json"):
        table(tmp_path / "other.json")


def annotated(tmp_path):
    return table(
        edited(tmp_path, "run_1 & 2.json", method=r"=50% of $x_1^2$ {#3} \relax ~ α", spectrum="a_b")
    )


def test_a_users_text_is_escaped(tmp_path):
    found = annotated(tmp_path)
    assert ",'=50%" in found.to_csv()
    latex = found.to_latex()
    assert latex.isascii() and r"\relax" not in latex
    assert all(part in latex for part in (r"run\_1 \& 2", r"50\% of \$x\_1", r"\{\#3\}", r"a\_b"))


@pytest.mark.slow
def test_latex_compiles_and_fits_the_page(tmp_path):
    assert shutil.which("pdflatex"), "install pdflatex"
    for found in (*map(table, PLAN), table("spherical-2rsb", digits=6), annotated(tmp_path)):
        (tmp_path / "t.tex").write_text(found.to_latex())
        command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "t.tex"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
        assert done.returncode == 0 and "Overfull" not in done.stdout, (found.title, done.stdout)


@pytest.fixture
def small_plan(monkeypatch):
    model = {"weights": "spherical", "ansatz": "rs"}
    requests = [Request("energy", model | {"alpha": alpha}, 30, NEWTON) for alpha in ("3", "4", "10")]
    monkeypatch.setattr(regenerate, "PLAN", {"small": requests})
    return requests


def test_regeneration_resumes_after_a_failure(small_plan, monkeypatch, tmp_path, capsys):
    compute, out, arguments = regenerate.compute, tmp_path / "small.json", ["--out", str(tmp_path)]
    out.write_text("old")
    assert regenerate.main(arguments) == 2
    with monkeypatch.context() as patch:
        patch.setattr(
            regenerate, "compute", lambda request: 1 / 0 if request == small_plan[0] else compute(request)
        )
        assert regenerate.main([*arguments, "--force"]) == 1
    assert out.read_text() == "old" and "alpha=3 failed" in capsys.readouterr().err

    assert regenerate.main([*arguments, "--force"]) == 0
    assert "1 of 3 entries" in capsys.readouterr().out and list(tmp_path.iterdir()) == [out]
    assert [entry.to_dict()["energy"] for entry in table(out)] == [row[3] for row in outside.SPHERICAL[:3]]


@pytest.mark.parametrize(("source", "left"), [("same", 2), ("changed", 3)])
def test_an_interrupted_run_is_resumed_only_by_the_same_code(
    small_plan, monkeypatch, tmp_path, capsys, source, left
):
    def interrupted(task, items, idle):
        yield items[0], task(items[0])
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(regenerate, "_fingerprint", lambda: "same")
        patch.setattr(regenerate.workers, "on_all_cores", interrupted)
        assert regenerate.main(["--out", str(tmp_path)]) == 130
    assert not (tmp_path / "small.json").exists()
    capsys.readouterr()
    monkeypatch.setattr(regenerate, "_fingerprint", lambda: source)
    assert regenerate.main(["--out", str(tmp_path)]) == 0
    assert f"{left} of 3 entries" in capsys.readouterr().out


def test_the_citation_names_this_release():
    version = numerics.__version__
    assert f"\nversion: {version}\n" in (ROOT / "CITATION.cff").read_text()
