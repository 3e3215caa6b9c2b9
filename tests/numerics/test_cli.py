import json
import pickle
import shlex
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import flint
import mpmath
import numpy as np
import pytest
import sympy as sp
from reference_values import SPHERICAL

import numerics
from numerics.api.records import Record
from numerics.io import inputs
from numerics.io.rounding import decimal, rounded


def test_json_record(run):
    status, out, err = run("energy", "--alpha", "4", "--digits", "30", "--json")
    record = json.loads(out)
    assert (status, err) == (0, "")
    assert record["energy"] == SPHERICAL[4][3]
    assert set(record["order_parameters"]) == {"chi", "Omega", "q0"}
    assert (record["format"], record["alpha"], record["ansatz"], record["digits"]) == (1, "4", "1rsb", 30)


@pytest.mark.parametrize("kappa", ["-1/2", "-5e-1", "-.5"])
def test_negative_values_are_not_taken_for_options(run, kappa):
    status, out, _ = run("energy", "--alpha", "10", "--ansatz", "rs", "--kappa", kappa, "--json")
    assert status == 0
    assert (json.loads(out)["kappa"], json.loads(out)["rademacher"]) == ("-0.5", None)


@pytest.mark.parametrize(
    ("option", "value", "allowed"),
    [
        *(
            ("alpha", bad, "above 0")
            for bad in ("-1", "0", "nan", "inf", "-inf", "four", "", "1/0", "1e101", "4\n5")
        ),
        ("alpha", "1e999999999", "above 0"),
        ("alpha", "__import__('os')", "above 0"),
        pytest.param("alpha", "9" * 10**5, "above 0", id="long"),
        ("kappa", "3.1", "from -2 to 3"),
        ("ansatz", "best", "rs, "),
        *(("digits", bad, "from 1 to 100") for bad in ("101", "0", "2.5", "many")),
        ("engine", "fast", "arb, mpmath"),
    ],
)
def test_bad_input_gets_one_line(run, option, value, allowed):
    given = {"--alpha": "4", f"--{option}": value}
    status, out, err = run("energy", *(word for pair in given.items() for word in pair))
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert option in err and allowed in err and len(err) < 200


@pytest.mark.parametrize("arguments", [(), ("energy",), ("enrgy",), ("energy", "--alpha", "4", "--what")])
def test_bad_usage_gets_one_line(run, arguments):
    status, out, err = run(*arguments)
    assert (status, out, err.count("\n")) == (2, "", 1)


@pytest.mark.slow
def test_no_solution_exits_with_one(run, rederive):
    rederive.setattr("numerics.engine.continuation._MOST_LEGS", 1)
    status, out, err = run("energy", "--alpha", "1e6")
    assert (status, out, err.count("\n")) == (1, "", 1)


@pytest.mark.slow
@pytest.mark.parametrize("arguments", [["--help"], ["energy", "--help"], ["energy", "--alpha", "-1"]])
def test_help_and_refusals_do_not_import_sympy(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "numerics", *arguments]
    imports = subprocess.run(command, capture_output=True, text=True).stderr
    assert "numerics.cli" in imports and "sympy" not in imports and "numpy" not in imports


@pytest.mark.parametrize(
    "tenth",
    [
        "0.1",
        "1/10",
        "1e-1",
        " +.1 ",
        0.1,
        np.float64(0.1),
        np.float32(0.1),
        Decimal("0.1"),
        sp.Rational(1, 10),
    ],
)
def test_inputs_are_exact(tenth):
    assert inputs.exact("x", tenth) == Fraction(1, 10)


def test_an_mpf_is_its_binary_value():
    assert inputs.exact("x", mpmath.mpf(-3) / 8) == Fraction(-3, 8)


@pytest.mark.parametrize("bad", [None, True, 1j, [4], float("nan"), mpmath.inf, sp.Symbol("a"), sp.oo])
def test_non_numbers_are_refused(bad):
    with pytest.raises(numerics.InputError, match="alpha"):
        numerics.ground_state(bad)


@pytest.mark.parametrize(
    "text", ["4", "-0.125", "1/3", "1000000000000", "0.000000000000000000000000000000000001"]
)
def test_inputs_are_written_back_exactly(text):
    assert inputs.exact_text(inputs.exact("x", text)) == text


@pytest.mark.parametrize(
    ("given", "meant"),
    [
        (np.array(0.1), "1/10"),
        (np.array(0.1, np.float32), "1/10"),
        (np.array(3), "3"),
        (flint.fmpq(1, 3), "1/3"),
        (flint.fmpz(3), "3"),
        (flint.arb(-0.375), "-3/8"),
        (mpmath.iv.mpf(2), "2"),
        (sp.Float(1 / 3), "0.3333333333333333"),
        (sp.Float("0.1", 40), "1/10"),
    ],
    ids=str,
)
def test_every_exact_kind_of_number_is_read(given, meant):
    assert inputs.exact("x", given) == Fraction(meant)


@pytest.mark.parametrize(
    "number", [mpmath.pi, mpmath.fraction(1, 3), mpmath.iv.pi, sp.pi, sp.sqrt(2), flint.arb("0.1")], ids=str
)
def test_a_number_without_digits_of_its_own_is_not_cut(number):
    for given in ({"alpha": number}, {"alpha": 4, "kappa": number}, {"alpha": 4, "weights": [0, number]}):
        with pytest.raises(numerics.InputError, match="is read exactly"):
            numerics.ground_state(**given)


@pytest.mark.parametrize("number", ["0." + "1" * 2000, "1e-2000"], ids=len)
def test_a_number_that_is_too_long_is_told_so(number):
    with pytest.raises(numerics.InputError, match="at most 1200 digits"):
        numerics.ground_state(number)


@pytest.mark.parametrize("digits", [3, 10, 30, 50])
def test_a_value_prints_the_digits_of_its_record(digits):
    record = numerics.ground_state(4, "rs", digits=digits)
    for value in (record.rademacher, pickle.loads(pickle.dumps(record)).rademacher):
        text = record.to_dict()["rademacher"].rstrip("0")
        assert (str(value), f"{value}", repr(value)) == (text, text, f"mpf('{text}')")
        assert (
            isinstance(value, mpmath.mpf)
            and not hasattr(2 * value, "text")
            and isinstance(2 * value, mpmath.mpf)
            and float(value) == float(text)
        )


@pytest.mark.parametrize("sign", ["", "-"])
@pytest.mark.parametrize(("value", "short"), [("0.84472149", "0.844721"), ("0.84472251", "0.844723")])
def test_a_value_shown_shorter_is_rounded_once(sign, value, short):
    number = rounded(rounded(mpmath.mpf(sign + value), 7), 7)
    assert str(number).endswith("5")
    assert f"{number:.6f}" == decimal(number, 6) == str(round(number, 6)) == sign + short


def test_a_record_lists_text():
    @dataclass(frozen=True, repr=False)
    class Listing(Record):
        quantity = "listing"
        columns: tuple[str, ...]

    record = Listing(6, ("mean radius", "a\nb", "", "c  d"))
    assert record.to_dict()["columns"] == list(record.columns)
    assert repr(record).splitlines()[0] == r"columns  mean radius  'a\nb'  ''  'c  d'"


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="it needs /dev/full")
@pytest.mark.parametrize("redirection", [">/dev/full", ">&-"])
@pytest.mark.parametrize("arguments", ["--help", "table", "table constant --json"])
def test_a_failure_to_print_is_one_line(arguments, redirection):
    command = f"{shlex.quote(sys.executable)} -m numerics {arguments} {redirection}"
    done = subprocess.run(command, shell=True, capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert done.stderr.startswith("rademacher: cannot write standard output")


def test_a_curve_that_cannot_be_printed_is_kept(run, monkeypatch, tmp_path):
    command = ("curve", "--alpha", "4:4:1", "--ansatz", "rs")
    expected = run(*command)[1]
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", None)
        status, _, err = run(*command)
    assert (status, err.count("\n")) == (2, 1) and Path(err.split("'")[1]).read_text() == expected
