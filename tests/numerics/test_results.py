"""Results as Python's users meet them: numbers, tables in Jupyter, arrays, pickles and citations."""

import json
import pickle
import subprocess
import sys
from fractions import Fraction

import matplotlib.pyplot as plt
import mpmath
import numpy as np
import pytest
import sympy as sp

import numerics
from derivations import Cost, Model, Rotational, Tree, formulate, ground_state_functional, rules
from derivations.symbols import z
from numerics import InputError, curve, ground_state, saddle_point_equations, show_table, table


@pytest.fixture(scope="module")
def state():
    return ground_state("9/2", "rs", digits=25)


@pytest.fixture(scope="module")
def sweep():
    return curve([1, "10/3", 5], ansatz="rs", digits=8)


def test_numbers_format_and_mix(state):
    alpha, energy, plain = state.alpha, state.energy, float(state.energy)
    assert f"{energy:.20f}" == mpmath.nstr(energy, 20, strip_zeros=False)
    assert (f"{alpha:.2f}", f"{alpha:>4}", repr(alpha)) == ("4.50", " 9/2", "Fraction(9, 2)")
    mixed = {
        alpha - energy: 4.5 - plain,
        alpha / energy: 4.5 / plain,
        alpha**energy: 4.5**plain,
        -energy * 2: -2 * plain,
    }
    assert [f"{ours:.9f}" for ours in mixed] == [f"{theirs:.9f}" for theirs in mixed.values()]
    assert all(isinstance(result, mpmath.mpf) for result in mixed)
    assert energy < alpha and alpha >= energy and not Fraction(1, 100) > energy  # noqa: SIM300
    with mpmath.workdps(25):
        assert f"{alpha - (alpha - energy):.22f}" == f"{energy:.22f}"


@pytest.mark.parametrize("function", [np.log, np.log10, np.log2, np.exp, np.sqrt, np.tanh, np.arctan])
def test_numpy_takes_an_array_of_them(state, function):
    values = np.array([state.energy, 2 * state.rademacher, state.alpha])
    assert function(values).astype(float) == pytest.approx(function(values.astype(float)))


def test_a_curve_becomes_arrays_and_a_frame(sweep):
    columns, frame = sweep.to_numpy(), sweep.to_pandas()
    assert list(columns["alpha"]) == [1, 10 / 3, 5] and list(columns["energy"]) == [
        float(r.energy) for r in sweep
    ]
    assert np.isnan(columns["chi"][0]) and list(columns["status"]) == ["stable", "bound", "bound"]
    assert list(frame) == sweep.to_csv().split("\n")[0].split(",")
    assert (frame["chi"].dtype, frame["digits"].dtype) == (float, int)


def test_a_table_does_too_and_its_bounds_stay_bounds():
    found = table("capacity")
    frame = found.to_pandas()
    assert frame["capacity"].dtype == float and frame["certified"].dtype == bool
    for entry, row in zip(found, frame.itertuples(), strict=True):
        assert row.kappa == float(entry.kappa)
        assert (
            row.lower <= entry.lower and entry.upper <= row.upper if entry.certified else np.isnan(row.lower)
        )


def test_pandas_is_optional(sweep, monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    assert len(sweep.to_numpy()["energy"]) == 3
    with pytest.raises(ImportError, match="pip install pandas"):
        sweep.to_pandas()


def cells(html):
    from xml.etree import ElementTree

    page = ElementTree.fromstring(f"<p>{html.partition('<img')[0]}</p>")
    return [[cell.text or "" for cell in row] for row in page.iter("tr")]


def test_results_are_tables_in_jupyter(state, sweep):
    assert ["energy", state.energy.text] in cells(state._repr_html_())
    head, *rows = cells(sweep._repr_html_())
    assert head == ["alpha", "energy", "rademacher", "status"] and rows[1][:2] == [
        "10/3",
        sweep[1].energy.text,
    ]
    assert "<img alt=" in sweep._repr_html_() and sweep[1].energy.text in repr(sweep)
    assert len(cells(table("spherical-2rsb")._repr_html_())) == len(table("spherical-2rsb")) + 1
    assert ["q", "y"] in cells(table(alpha=4, ansatz="2rsb")._repr_html_())


def test_text_stays_text_in_a_table(tmp_path):
    (path := tmp_path / "<b>$x$&.txt").write_text("1\n2\n")
    assert ["spectrum", path.name] in cells(ground_state(1, "rs", spectrum=path)._repr_html_())
    assert cells(show_table({"<i>": "", "x": ".1f"}, [("<script>", sp.pi)])._repr_html_()) == [
        ["<i>", "x"],
        ["<script>", "3.1"],
    ]
    with pytest.raises(InputError, match="each row must have 2 cells"):
        show_table(["a", "b"], [(1,)])


def test_a_curve_plots_itself(sweep):
    _, axes = plt.subplots()
    assert sweep.plot(ax=axes, label="RS") is sweep.plot("energy", axes) is axes
    assert [list(line.get_ydata()) for line in axes.lines] == [
        list(sweep.to_numpy()[n]) for n in ("rademacher", "energy")
    ]
    with pytest.raises(InputError, match="value must be one of"):
        sweep.plot("status", axes)
    plt.close()


def test_everything_pickles_into_a_fresh_process(state, sweep):
    functional = ground_state_functional("rs")
    things = (
        state,
        sweep,
        table(alpha=4),
        functional,
        functional.derivatives[0],
        saddle_point_equations(4, "rs"),
    )
    code = """import pickle, sys
state, sweep, table, functional, step, equations = pickle.load(sys.stdin.buffer)
print(state, sweep, table, functional.expr, step.check().outcome, equations.value(1), f"{state.alpha:.1f}")"""
    done = subprocess.run(
        [sys.executable, "-c", code], input=pickle.dumps(things), capture_output=True, check=True
    )
    expected = (*things[:3], functional.expr, "true", things[-1].value(1), "4.5")
    assert done.stdout.decode().strip() == " ".join(map(str, expected))


@pytest.mark.slow
@pytest.mark.parametrize(
    "model",
    [
        Model(loss=Cost(sp.Min(1, sp.Max(0, -z)))),
        Model(data=Rotational()),
        Model(tree=Tree(sp.Max(0, z))),
        Model(tree=Tree(sp.tanh(z))),
    ],
)
def test_every_kind_of_functional_pickles(model):
    functional, at = formulate(model), {"chi": 3, "alpha": 2}
    assert pickle.loads(pickle.dumps(functional)).at(at).expr == functional.at(at).expr


def test_every_rule_pickles():
    assert all(pickle.loads(pickle.dumps(rule := getattr(rules, name))) is rule for name in rules.__all__)


def test_a_value_is_cited_with_its_version_and_method(run):
    code, out, _ = run("table", "--alpha", 4, "--digits", 9, "--bibtex")
    assert code == 0 and out.startswith("@misc{") and "$e$ = $0.309471592$" in out
    assert f"version = {{{numerics.__version__}}}" in out and "Status: bound. Method: " in out


@pytest.mark.slow
def test_bibtex_and_latex_take_every_citation(tmp_path):
    from numerics.reference.storage import TITLES

    own = table(alpha=4)[0].to_dict() | {"energy": "0.3", "method": r"} \input{x} 100% {{ @"}
    (tmp_path / "own.json").write_text(json.dumps([own]))
    foreign = table(tmp_path / "own.json", out=tmp_path / "own.bib").to_bibtex()
    assert "does not record its version" in foreign and "version =" not in foreign
    (tmp_path / "all.bib").write_text("\n".join(table(name).to_bibtex() for name in TITLES))
    for name, count in (("own", 1), ("all", sum(len(table(name)) for name in TITLES))):
        body = rf"\nocite{{*}}\bibliographystyle{{plain}}\bibliography{{{name}}}"
        (tmp_path / f"{name}.tex").write_text(
            rf"\documentclass{{article}}\begin{{document}}.{body}\end{{document}}"
        )
        for program in ("pdflatex -halt-on-error", "bibtex", "pdflatex -halt-on-error"):
            subprocess.run([*program.split(), name], cwd=tmp_path, check=True, stdin=subprocess.DEVNULL)
        assert (tmp_path / f"{name}.bbl").read_text().count(r"\bibitem") == count
