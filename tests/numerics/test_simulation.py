"""`simulate`: its record, its agreement with what is known, the user's data, and its refusals."""

import json
import math
import re
import shlex
import warnings
from fractions import Fraction
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import norm

import numerics
from numerics import InputError, NoSolution, Notice, simulate
from numerics.experiments.instances import Ensemble
from numerics.io.matrices import read_data

MATRIX = np.array([[5.1, -3.5, 1.4], [4.9, 3, -1.25], [-0.7, 3.2, 1.3], [4.6, 0.1, 1.5], [-5, 3.6, 0.2]])


def read_matrix(source):
    return read_data(source).matrix


def agrees(record, energy, finite_size=0):
    return abs(record.energy - energy) < 3.5 * record.standard_error + finite_size


@pytest.fixture
def asked(monkeypatch):
    """The calls that reach the theory, which answers them all with the same RS state."""
    calls, state = [], numerics.table(alpha=4, ansatz="rs")[0].to_dict()

    class State:
        ansatz, energy, rademacher = "rs", float(state["energy"]), float(state["rademacher"])

    monkeypatch.setattr(
        numerics.api.perceptron, "ground_state", lambda alpha, **model: calls.append((alpha, model)) or State
    )
    return calls


def test_the_record(run):
    command = shlex.split("simulate --alpha 2.6 --dimension 6 --samples 30 --seed 5 --weights binary --json")
    status, out, err = run(*command)
    record = json.loads(out)
    weights = np.array(list(product((-1, 1), repeat=6)))
    errors = [(weights @ Ensemble(16, 6, 5).instance(k)[0].T < 0).sum(1).min() for k in range(30)]
    mean, error = np.mean(errors), np.std(errors, ddof=1) / math.sqrt(30)
    assert (status, err) == (0, "")
    assert record == {
        **{"format": 1, "quantity": "simulation", "alpha": "2.6", "dimension": 6, "m": 16, "kappa": "0"},
        **{"weights": "binary", "cost": "step", "spectrum": "iid", "samples": 30, "seed": 5},
        **{"method": "exact", "search": "enumeration", "exact": True, "status": "exact", "digits": 6},
        **{"energy": f"{mean / 6:#.6g}", "standard_error": f"{error / 6:#.3g}"},
        **{"rademacher": f"{1 - mean / 8:#.6g}", "rademacher_standard_error": f"{error / 8:#.3g}"},
    }
    assert run(*command)[1] == out
    assert json.loads(run(*command, "--seed", 6)[1])["standard_error"] != record["standard_error"]


@pytest.mark.parametrize(
    ("model", "defined"),
    [
        ({"activation": "window"}, True),
        ({"weights": "ternary"}, True),
        ({"kappa": 1}, False),
        ({"cost": "hinge"}, False),
        ({"labels": "plus", "activation": "window"}, False),
    ],
)
def test_rademacher_needs_a_count_of_errors_on_random_labels(model, defined):
    record = simulate(2, 4, **{"weights": "binary"} | model)
    assert (record.rademacher is not None) == (record.rademacher_standard_error is not None) == defined


def test_one_dimension():
    """The better of the two signs misses the minority of m coins."""
    expected = sum(math.comb(7, k) * min(k, 7 - k) for k in range(8)) / 2**7
    assert agrees(simulate(7, 1, samples=500), expected)


def test_one_sample_too_many():
    """By Cover's count, d + 1 samples cost one error with probability 2^−d, and otherwise none."""
    assert agrees(simulate("4/3", 3, samples=600), 2**-3 / 3)
    assert simulate(1, 60, samples=2).energy == 0


def test_the_squared_hinge_has_its_closed_form():
    capacity = 1 / (2 * norm.cdf(1) + norm.pdf(1))
    record = simulate(1.5, 200, cost="squared-hinge", kappa=1, samples=30)
    assert record.exact and record.standard_error < 0.01
    assert agrees(record, (math.sqrt(1.5 / capacity) - 1) ** 2 / 2)


@pytest.mark.parametrize(("d", "samples"), [(60, 15), pytest.param(300, 40, marks=pytest.mark.slow)])
def test_the_hinge_has_its_rs_energy(d, samples):
    """The value was computed independently of the project, from formulas derived by hand."""
    record = simulate(3, d, cost="hinge", kappa=1, samples=samples)
    assert record.exact and agrees(record, 1.72172041023408650)


def test_orthogonal_data():
    """With XᵀX = m, the square cost is (κ²m + m)/2 − κ|Xᵀy|, and |Xᵀy|² is m² times a beta variable of mean d/m."""
    record = simulate(3, 100, cost="square", kappa=1, spectrum="orthogonal", samples=30)
    assert record.exact and record.spectrum == "orthogonal" and agrees(record, 3 - math.sqrt(3), 0.004)


def test_a_minimum_inside_the_ball_gives_a_bound(run):
    status, out, err = run(*shlex.split("simulate --alpha 8 --dimension 10 --cost hinge --samples 2 --json"))
    assert status == 0 and "only an upper bound: in 2 of 2" in err
    assert (json.loads(out)["exact"], json.loads(out)["status"]) == (False, "bound")
    assert float(json.loads(out)["energy"]) > 1  # w = 0 would cost nothing


@pytest.mark.slow
@pytest.mark.parametrize(
    "point", [("4", 6, "exact"), ("2.5", 16, "exact"), ("2", 16, "exact"), ("2", 40, "anneal")], ids=str
)
def test_the_stored_runs_can_be_repeated(point):
    stored = json.loads((Path(__file__).parents[2] / "notebooks" / "data" / "experiments.json").read_text())
    (row,) = (row for row in stored if (row["alpha"], row["dimension"], row["method"]) == point)
    given = {name: row[name] for name in ("alpha", "dimension", "samples", "seed", "method", "weights")}
    assert simulate(**given).to_dict() == row


def test_annealing_is_a_bound_even_at_zero():
    record = simulate(0.5, 4, weights="ternary", kappa=-1, method="anneal", samples=2)
    assert (record.energy, record.exact, record.status) == (0, False, "bound")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--alpha 4 --dimension 50", "years.*method anneal for a bound"),
        ("--alpha 4 --dimension 40 --weights binary", "method anneal for a bound"),
        ("--alpha 1 --dimension 3000 --weights binary --cost logistic", "too large for method anneal too"),
        ("--alpha 4 --dimension 24 --weights binary --samples 100000", r"at most \d+ samples"),
        ("--alpha 2 --dimension 22 --weights ternary --cost hinge", "method anneal"),
        ("--alpha 2 --dimension 2000 --cost hinge", "limit is 10 minutes"),
        ("--alpha 4 --dimension 1000 --method anneal --samples 1000", "method anneal would take"),
        ("--alpha 4 --dimension 5 --kappa 1", "use method anneal"),
        ("--alpha 4 --dimension 5 --activation window", "use method anneal"),
        ("--alpha 4", "dimension are required"),
        ("--alpha 0.01 --dimension 5", "from 1 to"),
        ("--alpha 1e6 --dimension 5000", "from 1 to 2000 rows"),
        ("--alpha nan --dimension 5", "alpha must be"),
        ("--alpha 4 --dimension 2.5", "dimension must be a whole number"),
        ("--alpha 4 --dimension 5 --samples 1", "samples must be a whole number from 2"),
        ("--alpha 4 --dimension 5 --seed -1", "seed must be"),
        ("--alpha 4 --dimension 5 --method guess", "exact, anneal"),
        ("--alpha 4 --dimension 5 --delta 0.1", "only with data"),
        ("--alpha 4 --dimension 5 --target y", "target is offered only with data"),
        ("--alpha 4 --dimension 5 --columns a", "columns is offered only with data"),
        ("--data x.csv --alpha 4", "leave those out"),
        ("--data x.csv --spectrum orthogonal", "leave those out"),
        ("--data x.csv --labels plus", "labels must be random"),
        ("--data x.csv --delta 0", "delta must be"),
        ("--data missing.csv", "data: cannot read"),
    ],
)
def test_refusals(arguments, message, run):
    status, out, err = run("simulate", *arguments.split())
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert re.search(message, err), err


def test_data_against_the_definition(asked):
    """Eq. (2), summed over all labellings."""
    labellings, weights = (np.array(list(product((-1, 1), repeat=size))) for size in (5, 3))
    complexity = (labellings @ np.sign(MATRIX @ weights.T)).max(1).mean() / 5
    record = simulate(data=MATRIX, weights="binary", samples=2000, delta=0.01)
    assert abs(record.rademacher - complexity) < 3.5 * record.rademacher_standard_error < 0.03
    assert record.rademacher_lower < complexity < record.rademacher_upper
    assert record.generalization_bound - record.rademacher == pytest.approx(
        math.sqrt(2 * math.log(200) / (2000 * 5)) + 3 * math.sqrt(math.log(200) / (2 * 5)), abs=2e-5
    )
    assert (record.alpha, record.m, record.dimension, record.rank) == (Fraction(5, 3), 5, 3, 3)
    (_, iid), (alpha, spectral) = asked
    assert alpha == Fraction(5, 3) and "spectrum" not in iid and spectral["weights"] == "binary"
    assert spectral["spectrum"] == pytest.approx(
        np.linalg.eigvalsh(MATRIX.T @ MATRIX)[::-1] / np.mean(MATRIX**2)
    )


@pytest.mark.slow
def test_predictions_are_those_of_the_solvers():
    matrix = Ensemble(24, 6, 0, eigenvalues=[Fraction(1), Fraction(9)]).matrix(0)
    record = simulate(data=matrix, weights="binary")
    for name, spectrum in (("iid", "iid"), ("spectrum", [1, 9])):
        state = numerics.ground_state(4, weights="binary", spectrum=spectrum, digits=6)
        assert getattr(record, f"{name}_energy") == state.energy
        assert getattr(record, f"{name}_rademacher") == state.rademacher


def test_dependent_columns_add_nothing_on_the_sphere(asked):
    narrow = Ensemble(16, 3, 0).matrix(0)
    with pytest.warns(Notice, match="rank 3 only to rounding"):
        plain, wide = simulate(data=narrow), simulate(data=np.c_[narrow, narrow @ MATRIX.T] * 1e200)
    assert (wide.rank, wide.rademacher) == (3, plain.rademacher)
    assert [alpha for alpha, _ in asked] == [Fraction(16, 3), 2, Fraction(16, 3)]
    assert wide.spectrum_energy == pytest.approx(plain.spectrum_energy * 3 / 8, rel=1e-5)
    with pytest.warns(Notice, match="rank 3"):
        assert simulate(data=np.c_[narrow, narrow], weights="binary").spectrum_rademacher is None


def test_a_zero_row_fits_neither_label(asked):
    for weights in ("spherical", "ternary"):
        record = simulate(data=[[1, 0], [0, 1], [0, 0], [0, 0]], weights=weights)
        assert (record.rademacher, record.rademacher_standard_error) == (0.5, 0)


def test_data_are_scaled_with_a_notice_where_it_matters(asked):
    with pytest.warns(Notice, match="divided by"):
        small, large = (simulate(data=MATRIX * size, cost="hinge", kappa=2) for size in (1e-3, 1e3))
    assert small.energy == large.energy and large.scale == pytest.approx(
        1e3 * np.sqrt(np.mean(MATRIX**2)), 1e-5
    )
    assert small.generalization_bound is None


def test_a_refused_prediction_is_null(monkeypatch):
    def refuse(*_, **__):
        raise NoSolution("the branch ends")

    monkeypatch.setattr(numerics.api.perceptron, "ground_state", refuse)
    with pytest.warns(Notice, match="no prediction for .*: the branch ends"):
        record = simulate(data=MATRIX, weights="binary").to_dict()
    assert (
        record["rademacher"]
        and record["iid_rademacher"] is record["spectrum_energy"] is record["ansatz"] is None
    )


def text(separator=",", index=None, quote=""):
    cells = [[f"{quote}{k + index}{quote}"] if index is not None else [] for k in range(5)]
    return "".join(
        separator.join(start + list(map(str, row))) + "\n" for start, row in zip(cells, MATRIX, strict=True)
    )


@pytest.mark.parametrize(
    ("content", "notice"),
    [
        (text(), None),
        ("\ufeff# Run 3\r\nlength,x2,width (cm)\r\n" + text(), None),
        (text(";").replace(".", ","), None),
        (text("\t").replace("-1.25", "-5/4"), None),
        (",a,b,c\n" + text(index=0), "first column"),
        (",0,1,2\n" + text(index=0), "first column"),
        ('"","V1","V2","V3"\n' + text(index=1, quote='"'), "first column"),
        ("0,1,2\n" + text(), "first row"),
    ],
)
def test_files_as_people_save_them(content, notice, tmp_path):
    (tmp_path / "x.csv").write_text(content, encoding="utf-8")
    with warnings.catch_warnings(record=True) as notices:
        warnings.simplefilter("always")
        assert np.array_equal(read_matrix(tmp_path / "x.csv"), MATRIX)
    assert [notice in str(given.message) for given in notices] == [True] * bool(notice)


def test_a_first_row_that_may_be_a_sample_is_kept_with_a_notice(tmp_path):
    (tmp_path / "x.csv").write_text("0,1,2\n1,0,-1\n2,1,1\n")
    with pytest.warns(Notice, match="kept the first row"):
        assert read_matrix(tmp_path / "x.csv").shape == (3, 3)


def test_a_margin_that_the_cost_ignores_is_noticed():
    with pytest.warns(Notice, match="kappa has no effect"):
        simulate(2, 4, weights="binary", cost="Max(0, 1 - z)", kappa=1)


def test_arrays(tmp_path):
    np.save(tmp_path / "x.npy", np.asfortranarray(MATRIX, np.float32))
    assert np.array_equal(read_matrix(tmp_path / "x.npy"), MATRIX)
    assert np.array_equal(read_matrix([[Fraction(1, 2), 1], [0, 2]]), [[0.5, 1], [0, 2]])
    assert np.array_equal(read_matrix(np.eye(2, dtype=bool)), np.eye(2))


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("1.5,2,3\n4,5\n6,7,8\n", "line 2 has 2 values, but line 1 has 3"),
        ("1.5,2,3\n4,,6\n", "line 2, value 2 is empty"),
        ("1.5,2,3\n4,nan,6\n", "line 2, value 2 is not a number"),
        ("1.5,2,3\n4,1_0,6\n", "line 2, value 2 is not a number"),
        ("1.5,2,3\n4,5,1e999\n", "line 2, value 3 is beyond"),
        ("a,b,kind\n1.5,2,rose\n4.5,5,iris\n", "line 2, value 3 is not a number"),
        ("0.0,0\n0,0\n", "every entry is zero"),
        ("", "no numbers"),
        (np.array([[1, 2], [np.inf, 3]]), "row 2, value 1 is not a number"),
        (np.ones((2, 2, 2)), "3 dimensions"),
        (np.ones((2, 2), complex), "real numbers"),
        (np.ones((1001, 1000)), "limit of 1000000 numbers"),
        (np.ones((0, 3)), "no numbers"),
        (np.ma.masked_equal([[1, 2]], 2), "rows of numbers"),
        ([[1, 2], [3]], "equal length"),
        ([[1, np.complex128(1j)]], "value 2 is not a number"),
        ([[1, None]], "value 2 is not a number"),
        (3, "expected a file"),
    ],
)
def test_bad_data(source, message, tmp_path):
    if isinstance(source, str):
        (tmp_path / "x.csv").write_text(source)
        source = tmp_path / "x.csv"
    with pytest.raises(InputError, match=f"^data.*{message}"):
        simulate(data=source)


def test_large_data_are_refused_before_any_prediction(asked):
    with pytest.raises(InputError, match="method anneal for a bound"):
        simulate(data=Ensemble(500, 30, 0).matrix(0), method="exact")
    assert not asked
