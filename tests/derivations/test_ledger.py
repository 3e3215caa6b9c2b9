import json
import re
from dataclasses import replace
from pathlib import Path

import pages
import pytest
import sympy as sp
from planting import corruptions

from derivations import check_line
from derivations.objects.nodes import Extremum
from derivations.paper.ledger import LEDGER

ROOT = Path(__file__).parents[2]
CHECKED = [name for name, record in LEDGER.items() if record.claims is not tuple]
KNOWN_MISPRINTS = {
    "19",
    "25",
    "26",
    "29",
    "32",
    "36",
    "42",
    "43",
    "50",
    "53",
    "56",
    "59",
    "60",
    "65",
    "70",
    "74",
    "85",
    "89",
    "A7",
    "A8",
}


def spoilt(formula):
    if formula == 0:
        return {"constant": sp.Rational(1, 4)}
    return {kind: wrong for kind, wrong in corruptions(formula).items() if kind != "exponent"}


@pytest.mark.slow
def test_every_equation_has_one_record():
    assert list(LEDGER) == [*map(str, range(1, 90)), *(f"A{n}" for n in range(1, 9))]
    assert {name for name, record in LEDGER.items() if record.verdict == "misprint"} == KNOWN_MISPRINTS
    for record in LEDGER.values():
        assert record.latex or record.built
        assert record.built or record.verdict not in ("verified", "misprint")


@pytest.mark.slow
def test_verify_passes(run):
    status, out, err = run("verify", "--json")
    reports = json.loads(out)
    assert (status, err, len(reports)) == (0, "", 97)
    assert all(report["passed"] for report in reports)
    assert all(report["scope"] for report in reports if report["verdict"] in ("verified", "misprint"))


@pytest.mark.parametrize("name", sorted(KNOWN_MISPRINTS))
def test_a_misprint_fails_as_printed_and_holds_as_corrected(name):
    wrong = [finding for finding in LEDGER[name].findings if finding.corrected is not None]
    assert wrong and all(finding.printed.outcome == "false" and finding.corrected for finding in wrong)


@pytest.mark.slow
@pytest.mark.parametrize("name", CHECKED)
def test_a_corrupted_formula_fails_its_check(name):
    record = LEDGER[name]
    for claim in record.built:
        field = "printed" if claim.corrected is None else "corrected"
        for kind, wrong in spoilt(getattr(claim, field)).items():
            assert claim.judge(wrong).outcome == "false", (kind, claim.name)
    claims = [*record.built[:-1], replace(claim, **{field: wrong})]
    assert replace(record, claims=lambda: claims).check.outcome == "false"


@pytest.mark.slow
def test_a_misprint_that_is_none_fails_its_check():
    record = LEDGER["59"]
    claims = [replace(claim, printed=claim.corrected) for claim in record.built]
    assert replace(record, claims=lambda: claims).check.outcome == "false"


def test_verify_exits_with_one_on_failed_or_undecided(run, monkeypatch):
    record = LEDGER["49"]
    for formula in (sp.S.One, sp.Function("unknown")(1)):
        claims = [replace(record.built[0], printed=formula)]
        monkeypatch.setitem(LEDGER, "49", replace(record, claims=lambda claims=claims: claims))
        assert run("verify", "49")[0] == 1


@pytest.mark.slow
def test_verify_shows_every_equation(run):
    status, out, _ = run("verify", *LEDGER)
    assert status == 0
    assert not re.search(r"\\[a-zA-Z]|\$", out)
    one = run("verify", "(74)")[1]
    assert all(
        f"  {label} " in one for label in ("printed", "derived", "difference", "corrected", "evidence")
    )


@pytest.mark.parametrize("bad", ["0", "90", "A9", "x", "7.5"])
def test_unknown_equation(run, bad):
    status, out, err = run("verify", bad)
    assert (status, out, err.count("\n")) == (2, "", 1) and "1 to 89" in err


def as_a_reader_would(formula):
    """With symbols that have no assumptions, and every product multiplied out."""
    formula = formula.replace(Extremum, lambda function, *_: function)
    ours = (symbol for symbol in formula.atoms(sp.Symbol) if type(symbol) is sp.Symbol)
    return sp.expand_mul(formula.xreplace({symbol: sp.Symbol(symbol.name) for symbol in ours}))


@pytest.mark.slow
@pytest.mark.parametrize("name", CHECKED)
def test_a_readers_line_is_decided(name):
    for claim in LEDGER[name].built:
        right = claim.printed if claim.corrected is None else claim.corrected
        assert check_line(as_a_reader_would(right), name).outcome == "equal", claim.name
    wrong = [*spoilt(right).values(), *([claim.printed] if claim.corrected is not None else [])]
    for line in map(as_a_reader_would, wrong):
        answer = check_line(line, name)
        assert answer.outcome == "different", (line, answer)
        assert answer.difference != 0 and (answer.values or name == "85")


@pytest.mark.slow
def test_generated_pages_are_current():
    for name, page in pages.PAGES.items():
        assert (ROOT / "book" / name).read_text(encoding="utf-8") == page(), "run `make pages`"
