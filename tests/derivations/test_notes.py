"""`check` on texts that were not written for it. The counts are those of the manual."""

import random
import re
from collections import Counter
from pathlib import Path

import pytest

from derivations import check
from derivations.paper.ledger import LEDGER
from numerics.api.symbolic import _outline
from numerics.io.definitions import define

NOTES = Path(__file__).parent / "notes"
APPENDIX = (NOTES / "appendix_b1.md").read_text("utf-8")
PATIENCE = 300  # seconds, so that a busy machine changes no verdict
DECIDED = ("equal", "different")


def judged(path):
    """(label, outcome) for each relation of a file of notes."""
    text = path.read_text("utf-8")
    rows = enumerate(text.split("\n"), 1)
    labels = {k: found[1] for k, row in rows if (found := re.search("% (equal|different|definition)", row))}
    review = check(text, seconds=PATIENCE)
    assert [finding.line for finding in review] == list(labels)
    return [(labels[finding.line], finding.outcome) for finding in review]


@pytest.mark.slow
@pytest.mark.parametrize("path", sorted(NOTES.glob("seen/*")), ids=lambda path: path.stem)
def test_notes_that_shaped_the_reader_get_their_labels(path):
    assert all(label == outcome for label, outcome in judged(path))


@pytest.mark.slow
def test_unseen_notes_get_no_false_verdict_and_nine_in_ten_are_decided():
    pairs = [pair for path in NOTES.glob("unseen/*") for pair in judged(path)]
    assert all(label == outcome for label, outcome in pairs if outcome in DECIDED)
    identities = [outcome for label, outcome in pairs if label in DECIDED]
    assert len(identities) > 60 and sum(map(DECIDED.__contains__, identities)) >= 0.9 * len(identities)


@pytest.mark.slow
def test_the_appendix_is_decided_and_its_missing_half_is_found():
    review = check(APPENDIX, seconds=PATIENCE)
    others = Counter(finding.equation for finding in review if finding.outcome in ("undecided", "unread"))
    # Two are over a sphere, and two add matrices of different sizes. The rest are limits, extrema or ∝.
    assert others == {"56": 2, "60": 2, "44": 1, "45": 2, "47": 1, "59": 1, "69": 1, "70": 1, "73": 1}
    slips = [(finding.equation, finding.mend) for finding in review if finding.outcome == "different"]
    assert {equation for equation, _ in slips} == {"42", "43", "50"}
    assert all(mend.startswith("holds with q̂₀/2 for q̂₀") for equation, mend in slips if equation == "50")


@pytest.mark.slow
def test_each_equation_of_the_appendix_gets_the_ledgers_verdict():
    review = check(APPENDIX, paper=True, seconds=PATIENCE)
    for number in map(str, range(39, 75)):
        found = {finding.outcome for finding in review if finding.equation == number}
        if LEDGER[number].verdict == "verified":
            assert "equal" in found and found <= {"equal", "definition"}, number
        assert ("different" in found) == (LEDGER[number].verdict == "misprint"), number


MODELS = {
    "rs": ("spherical", "step", "sign", True, 0),
    "1rsb": ("spherical", "step", "sign", True, 1),
    "2rsb": ("spherical", "step", "sign", True, 2),
    "binary": ("binary", "step", "sign", True, 1),
    "spectrum": ("spherical", "step", "sign", False, 1),
    "binary spectrum": ("binary", "step", "sign", False, 0),
    "logistic": ("spherical", "logistic", "sign", True, 0),
    "ternary hinge": ("ternary", "hinge", "sign", True, 0),
    "window": ("spherical", "step", "window", True, 1),
}


def appendix(name):
    weights, cost, activation, iid, steps = MODELS[name]
    return _outline(
        define(weights, cost, activation, "random", 0).with_names(), False, iid, steps, False
    ).latex()


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.slow] * (name != "rs")) for name in MODELS]
)
def test_what_derive_writes_is_read_back(name):
    text = appendix(name)
    review = check(text, seconds=PATIENCE)
    assert review and len(review) == text.count("&=")
    assert sum(finding.outcome == "equal" for finding in review) == len(
        re.findall(r"% step \d+: \w+ from", text)
    )


SLIPS = {
    "sign": (
        r"(?<=[\w}])(?<!xi_\{0\}) \+ (?!\\sqrt)",
        " - ",
    ),  # not that of a Gaussian, which changes nothing
    "factor": (r"\\frac\{1\}\{2\}|(?<=\{)2\\, (?=\\chi)", lambda found: found[0].replace("2", "3")),
    "exponent": (r"(?<=\\right\))\^\{?2\}?|(?<=\\right\])\^\{r\}", "^{4}"),
}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "kind"), [("rs", "sign"), ("rs", "factor"), ("binary spectrum", "exponent")]
)
def test_a_slip_planted_in_a_written_appendix_is_reported_on_its_line(name, kind):
    """All at once, in every other step: a step is checked against the line before it."""
    rows, (pattern, slip), planted, sign, is_open = appendix(name).split("\n"), SLIPS[kind], set(), 0, False
    draw, spoiled, step = random.Random(0), set(), None
    for place, row in enumerate(rows):
        if said := re.match(r"% step (\d+): (?:given|part of (\d+)|\w+ from (\d+))", row):
            step, sources = said[1], {said[2], said[3], *re.findall(r"step_\{(\d+)", row)}
            is_open = not sources & spoiled and "given" not in row
        sign = place + 1 if "&=" in row else sign
        if is_open and "&" in row and (places := list(re.finditer(pattern, row))):
            found = draw.choice(places)
            rows[place] = (
                row[: found.start()] + (slip(found) if callable(slip) else slip) + row[found.end() :]
            )
            planted, spoiled, is_open = planted | {sign}, spoiled | {step}, False
    # A sign can leave a minimum with no value, which is undecided, however long one waits.
    reported = {
        finding.line: finding.outcome for finding in check("\n".join(rows), seconds=12) if not finding
    }
    assert len(planted) > 2 and planted <= {*reported}
    assert sum(reported[line] == "different" for line in planted) > 0.6 * len(planted)
