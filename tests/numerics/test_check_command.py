"""The commands `check` and `verify --line`."""

import io
import json
import re
from xml.etree import ElementTree

import pytest

NOTES = "\\[ F \\equiv (1 + q)^2 \\]\n% Schrödinger\n\\begin{align}\nF &= 1 + 2q + q^2 \\\\\n &= 1 + q (2 - q)\n\\end{align}\n"


@pytest.fixture
def notes(tmp_path):
    (path := tmp_path / "notes.tex").write_text(NOTES, "utf-8")
    return path


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("latin-1", "\r"), ("utf-16", "\r\n")]
)
def test_a_file_reads_the_same_however_it_is_saved(run, notes, encoding, newline):
    notes.write_bytes(NOTES.replace("\n", newline).encode(encoding))
    status, out, _ = run("check", notes, "--json")
    found = json.loads(out)
    assert [(entry["line"], entry["outcome"]) for entry in found] == [
        (1, "definition"),
        (4, "equal"),
        (5, "different"),
    ]
    assert status == 1 and all(entry["reason"] for entry in found)
    q = found[2]["witness"]["point"]["q"]
    assert (found[2]["witness"]["left"], found[2]["witness"]["right"]) == pytest.approx(
        ((1 + q) ** 2, 1 + q * (2 - q))
    )


def test_standard_input_and_a_clean_exit(run, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(NOTES.replace("2 - q", "2 + q").encode())))
    status, out, _ = run("check", "-")
    assert status == 0 and out.endswith("3 relations: 2 equal, 1 definition\n")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "no displayed relation"),
        (b"only $a = b$", "no displayed relation"),
        (b"%PDF\x00\x01\x02", "not text"),
        (b"x" * 2_100_000, "at most"),
    ],
    ids=range(4),
)
def test_bad_input_gets_one_line(run, notes, content, cause):
    notes.write_bytes(content)
    status, out, err = run("check", notes)
    assert (status, out, err.count("\n")) == (2, "", 1) and cause in err


def test_the_report_marks_the_wrong_part_and_holds_nothing_that_runs(run, notes):
    notes.write_text(
        NOTES + r"\[ \foo <script>alert(1)</script> = \text{<img src=x>} \] \[ \text{<b>} + 1 = 1 \]", "utf-8"
    )
    report = notes.with_suffix(".html")
    assert run("check", notes, "--report", report)[0] == 1
    page = report.read_text("utf-8")
    assert not re.search("<script|<img|<b>[^✓✗≡?!]|http", page)
    formulas = [ElementTree.fromstring(found) for found in re.findall("<math.*?</math>", page)]
    assert [
        "".join(part.itertext()) for formula in formulas for part in formula.iterfind(".//*[@class='wrong']")
    ][0] == "−q"
    assert run("check", notes, "--report", report)[0] == 2 and report.read_text("utf-8") == page


def test_numbered_lines_are_compared_with_the_paper(run, notes):
    line = r"\[ T = \frac12 (r Q \hat Q + r (r %s 1) q_0 \hat q_0) \tag{49} \]"
    for sign, outcome in (("-", "equal"), ("+", "different")):
        notes.write_text(line % sign)
        (entry,) = json.loads(run("check", notes, "--paper", "--json")[1])
        assert (entry["outcome"], entry["equation"], entry["ledger"]) == (outcome, "49", "verified")


@pytest.mark.slow
def test_verify_takes_a_line(run):
    line = r"-\frac{1}{2\chi} + \alpha \mathbb{E}_{y, \xi_0} \min_z [V(y|z) + \frac{(z - \xi_0)^2}{%s\chi}]"
    assert run("verify", 28, "--line", line % 2)[0] == 0
    status, out, _ = run("verify", 28, "--line", line % 4, "--json")
    assert status == 1 and json.loads(out)["outcome"] == "different"
    assert run("verify", "--line", "x")[0] == run("verify", 99, "--line", "x")[0] == 2
