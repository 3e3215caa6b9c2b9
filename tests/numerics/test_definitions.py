"""Every number hangs on the definitions: with m = 1.1αd in place of m = αd, each family moves as it must."""

import json
import subprocess
import sys
from fractions import Fraction

import pytest

import numerics

MORE = Fraction(11, 10)
# The rule is altered before anything is derived from it, in a process of its own.
SCRIPT = """
import json, sys
from derivations.algebra import overlaps
overlaps.samples.__code__ = (lambda: 11 * alpha * d / 10).__code__
import numerics
for name, options in json.load(sys.stdin):
    print(json.dumps(getattr(numerics, name)(**options).to_dict()))
"""
SPECTRUM = {"spectrum": [1, 2, 30], "kappa": "1/2"}
# (function, options, the value that is compared, the power of 1.1 that it is multiplied by at the same m/d)
FAMILIES = {
    "sphere": ("ground_state", {"alpha": 4}, "energy", 0),
    "its complexity": ("ground_state", {"alpha": 4, "ansatz": "rs"}, "rademacher", 0),
    "two steps": ("ground_state", {"alpha": 4, "ansatz": "2rsb"}, "energy", 0),
    "binary": ("ground_state", {"alpha": 2, "weights": "binary"}, "energy", 0),
    "ternary": ("ground_state", {"alpha": 2, "weights": "ternary"}, "energy", 0),
    "hinge": ("ground_state", {"alpha": 2, "cost": "hinge", "kappa": 1}, "energy", 0),
    "finite beta": ("finite_temperature", {"alpha": 2, "beta": 1}, "free_energy", 0),
    "spectrum": ("ground_state", {"alpha": 4, "ansatz": "rs", **SPECTRUM}, "energy", 0),
    "binary spectrum": ("ground_state", {"alpha": 2, "weights": "binary", **SPECTRUM}, "energy", 0),
    "orthogonal rows": ("ground_state", {"alpha": "1/2", "kappa": 2, "spectrum": "orthogonal"}, "energy", 0),
    "teacher": ("teacher", {"alpha": 2}, "overlap", 0),
    "committee": ("teacher", {"alpha": 3, "hidden": 2}, "overlap", 0),
    "wide committee": ("teacher", {"alpha": 10, "hidden": "inf"}, "overlap", 0),
    "capacity": ("capacity", {"kappa": -1}, "capacity", -1),
    "binary capacity": ("capacity", {"weights": "binary"}, "capacity", -1),
    "capacity of a spectrum": ("capacity", SPECTRUM, "capacity", -1),
    "constant": ("constant", {}, "constant", -0.5),
    "binary constant": ("constant", {"weights": "binary"}, "constant", -0.5),
}


@pytest.mark.slow
def test_every_family_follows_the_definition_of_alpha():
    asked = json.dumps([(name, options | {"digits": 8}) for name, options, *_ in FAMILIES.values()])
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT], input=asked, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout[-300:] + done.stderr[-1500:]
    altered = dict(zip(FAMILIES, map(json.loads, done.stdout.splitlines()), strict=True))
    for family, (name, options, value, power) in FAMILIES.items():
        denser = {"alpha": Fraction(options["alpha"]) * MORE} if "alpha" in options else {}
        expected = float(getattr(getattr(numerics, name)(**options | denser, digits=8), value)) * 1.1**power
        assert float(altered[family][value]) == pytest.approx(expected, rel=3e-7), family
