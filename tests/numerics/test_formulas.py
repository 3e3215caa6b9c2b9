"""A user's text is read as mathematics, or refused in one line."""

import json
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest
import sympy as sp

from derivations.symbols import kappa, z
from numerics import InputError, Notice, derive, ground_state
from numerics.api.models import loss_of
from numerics.io.definitions import define

THIRD = sp.Rational(1, 3)


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("Min(1, Max(0, kappa - z))", sp.Min(1, sp.Max(0, kappa - z))),
        ("max(0, κ − z)²/2", sp.Max(0, kappa - z) ** 2 / 2),
        ("0.1*abs(z)^2 - 1e-1", z**2 / 10 - sp.Rational(1, 10)),
        ("-z**2 + 2**-1*z", -(z**2) + z / 2),
        ("Squared_Hinge", sp.Max(0, kappa - z) ** 2 / 2),
        ("Piecewise((1, -1 < z <= 2), (0, True))", sp.Piecewise((1, (z > -1) & (z <= 2)), (0, True))),
        ("Piecewise((1, (z > 2) | ~(z >= 0)), (z, True))", sp.Piecewise((1, (z > 2) | (z < 0)), (z, True))),
        (sp.Heaviside(sp.Symbol("kappa") - sp.Symbol("z")), sp.Heaviside(kappa - z)),
    ],
    ids=str,
)
def test_a_formula_means_what_it_says(text, meaning):
    assert loss_of(define(cost=text), None).expr == meaning


@pytest.mark.parametrize(
    "given", ["1, 0,-1", "[-1, 0, 1]", "-1 0 1.0", (0, 1, -1), np.array([-1.0, 0.0, 1.0])], ids=str
)
def test_weights_are_read_in_any_order(given):
    definition = define(given)
    assert (definition.weights, definition.values) == ("-1,0,1", tuple(map(Fraction, (-1, 0, 1))))


UNREADABLE = {
    "z.real": "must be a formula",
    "x + 1": "'x' is unknown",
    "sin(z)": "'sin' is unknown",
    "2z": "a product needs *",
    "z(1 - z)": "a product needs *",
    "1e3*Max(0, z": "brackets do not match",
    "Piecewise((1, z < 0 | z > 1), (0, True))": "brackets around each inequality",
    "lambda: z": "must be a formula",
    "[z for z in z]": "must be a formula",
    "z # note": "must be a formula",
    "z; z": "must be a formula",
    "z +": "must be a formula",
    "z < 1": "must be a formula",
    "1j*z": "must be a formula",
    "hinj": "must be step, hinge",
    "": "must be step, hinge",
    "z+" * 300 + "z": "at most 400 characters",
    "Abs(" * 30 + "z" + ")" * 30: "nested at most",
    "-" * 300 + "z": "nested at most",
    "9**9**9": "powers",
    "z**1000000": "powers",
    "2**z": "powers",
    "((z**8)**8)**8": "no power above 8",
    "exp(exp(exp(9)))*z": "no exp inside an exp",
    "1e999*z": "numbers from",
    "z/0": "divides by zero",
    "Max(z)": "2 to 8 arguments",
    "Piecewise(z, True)": "pairs",
    "Piecewise((1, z == 0), (0, True))": "conditions such as",
}


@pytest.mark.parametrize(("text", "reason"), UNREADABLE.items(), ids=lambda value: value[:20])
def test_unreadable_text_is_refused(run, text, reason):
    status, out, err = run("energy", "--alpha", 4, f"--cost={text}")
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert err.startswith("rademacher: cost") and reason in err


def test_text_is_never_run(run, tmp_path):
    witness = tmp_path / "witness"
    for option in ("cost", "activation", "weights"):
        assert run("energy", "--alpha", 4, f"--{option}", f"open({str(witness)!r}, 'w')")[0] == 2
    assert not witness.exists()


def test_unreadable_text_is_refused_before_sympy_is_imported():
    script = "import sys, numerics.cli; numerics.cli.main(['derive', '--cost', '9**9**9']); sys.exit('sympy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True).returncode == 0


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"cost": "Max(0, 1 - z)**3"}, "not quadratic"),
        ({"cost": "exp(-z**2)"}, "convex"),
        ({"cost": "z**3"}, "convex"),
        ({"cost": "log(z)"}, "real"),
        ({"cost": "1/z**2"}, "real"),
        ({"cost": "-z**2"}, "falls like"),
        ({"cost": "kappa + 1"}, "does not depend on z"),
        ({"cost": "Piecewise((1, z < 0))"}, "not a real number"),
        ({"cost": "Max(z, sqrt(-1))"}, "not a real number"),
        ({"cost": "Heaviside(1 - exp(z))"}, "not polynomial"),
        ({"cost": "Heaviside(z**3 - 2)"}, "more than square roots"),
        ({"cost": "Abs(Abs(Abs(Abs(z) - 4) - 2) - 1)"}, "more than 9 pieces"),
        ({"cost": "-z", "weights": "binary"}, "never freeze"),
        ({"activation": "Heaviside(z)"}, "other than -1 and 1"),
        ({"activation": "sign(1 + z**2)"}, "does not depend on z"),
        ({"activation": "sign(z - kappa)"}, "formula in z,"),
        ({"activation": "window", "kappa": 1}, "cannot be given with"),
        ({"activation": "window", "cost": "hinge"}, "cannot be given with"),
        ({"labels": "minus"}, "random, plus"),
        ({"weights": "1"}, "2 to 16 different"),
        ({"weights": "1,1,2"}, "2 to 16 different"),
        ({"weights": range(10**12)}, "2 to 16 different"),
        ({"weights": "0,1000"}, "in size"),
        ({"cost": lambda z: z}, "SymPy expression"),
        ({"cost": "logistic", "ansatz": "2rsb"}, "one of rs, 1rsb"),
        ({"cost": "hinge", "digits": 51}, "1 to 50"),
        ({"cost": "logistic", "certify": True}, "not offered"),
        ({"cost": "hinge", "ansatz": "2rsb", "spectrum": "orthogonal"}, "one of rs, 1rsb"),
    ],
    ids=lambda value: "" if isinstance(value, str) else str(next(iter(value)))[:9],
)
def test_a_model_out_of_reach_is_refused_with_the_reason(options, reason):
    with pytest.raises(InputError, match=reason):
        ground_state(4, **options)


def test_a_margin_that_the_cost_ignores_is_pointed_out():
    with pytest.warns(Notice, match="no effect"):
        ground_state(4, cost="-z", kappa=1)


def test_a_record_names_its_model(run):
    _, out, _ = run(
        "energy", "--alpha", 4, "--ansatz", "rs", "--activation", "-sign(z)", "--labels", "plus", "--json"
    )
    record = json.loads(out)
    assert (record["activation"], record["labels"], record["rademacher"]) == ("-sign(z)", "plus", None)
    assert not {"activation", "labels"} & set(ground_state(4, "rs").to_dict())


def test_a_formula_is_not_one_to_a_spreadsheet(run):
    _, out, _ = run("curve", "--alpha", "4:4:1", "--cost", "-z", "--digits", 3)
    assert ",'-z," in out and ",-2.00," in out


@pytest.mark.parametrize(
    ("given", "meant"),
    [
        (1 / 2 * (kappa - z) ** 2.0, (kappa - z) ** 2 / 2),
        (sp.Max(0.0, 2 / 7 - z) / 3.0, sp.Max(0, sp.Rational(2, 7) - z) / 3),
        ((1 - 1 / 3) * z**2 + 0.1 * 3 * z, 2 * z**2 / 3 + 3 * z / 10),
        (sp.Piecewise((1 / 3 - z, z < 1 / 3), (0, True)), sp.Piecewise((THIRD - z, z < THIRD), (0, True))),
        (0.333333333333333 * z, sp.Rational("0.333333333333333") * z),
        (3.141592653589793 * z, sp.Rational("3.141592653589793") * z),
    ],
    ids=str,
)
def test_a_float_is_the_fraction_that_it_came_from(given, meant):
    definition = define(cost=given)
    assert loss_of(definition, None).expr == meant and define(cost=definition.cost) == definition


@pytest.mark.slow
def test_a_python_fraction_is_exact_in_the_solver_and_the_derivation():
    given, typed = 1 / 3 * (kappa - z) ** 2, "(kappa - z)**2/3"
    assert ground_state(4, cost=given, kappa=1, digits=30) == ground_state(4, cost=typed, kappa=1, digits=30)
    assert not any(step.after.has(sp.Float) for step in derive(ansatz="rs", cost=given).steps)
