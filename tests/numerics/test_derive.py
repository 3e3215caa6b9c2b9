import re
import subprocess

import pytest

import numerics
from derivations import rules

CHOICES = [
    (weights, ansatz, spectrum)
    for weights in ("spherical", "binary", "generic")
    for ansatz in ("rs", "1rsb")
    for spectrum in ("iid", "general")
] + [("spherical", "2rsb", "iid")]


@pytest.mark.slow
@pytest.mark.parametrize("weights", ["spherical", "binary"])
def test_on_screen(run, weights):
    status, out, _ = run("derive", "--weights", weights, "--ansatz", "rs")
    assert status == 0
    assert out.count("✓ Checked") == len(numerics.derive(weights, "rs").steps) > 20
    assert not re.search(r"\\[a-zA-Z]|\$", out)


OWN = [
    {"ansatz": "1rsb", "cost": "Min(1, Max(0, kappa - z))"},
    {"ansatz": "rs", "cost": "Piecewise((z**2/2, Abs(z) < 1), (Abs(z) - 1/2, True))"},
    {"ansatz": "rs", "cost": "1e5*Max(0, 1 - z)"},
    {"ansatz": "rs", "cost": "logistic"},
    {"ansatz": "rs", "weights": "ternary", "cost": "hinge"},
    {"ansatz": "rs", "weights": "-100,100"},
    {"ansatz": "1rsb", "activation": "sign(z - 1/2)"},
    {"ansatz": "rs", "weights": "binary", "activation": "window", "labels": "plus"},
]


@pytest.mark.slow
@pytest.mark.parametrize(
    "model",
    [*(dict(zip(("weights", "ansatz", "spectrum"), choice, strict=True)) for choice in CHOICES), *OWN],
    ids=lambda model: " ".join(model.values()),
)
def test_appendix_compiles_and_fits_the_page(tmp_path, model):
    numerics.derive(**model, latex=tmp_path / "appendix.tex")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "appendix.tex"]
    compiled = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert compiled.returncode == 0, compiled.stdout[-1500:]
    assert "Overfull" not in compiled.stdout and "Warning" not in compiled.stdout


def test_a_file_is_replaced_only_on_request(run, tmp_path):
    target = tmp_path / "thesis.tex"
    target.write_text("years of work")
    status, _, err = run("derive", "--ansatz", "rs", "--latex", target)
    assert (status, target.read_text()) == (2, "years of work") and "--force" in err
    assert run("derive", "--ansatz", "rs", "--latex", target, "--force")[0] == 0
    assert target.read_text().startswith(r"\documentclass") and target.read_text().isascii()
    assert list(tmp_path.iterdir()) == [target]


@pytest.mark.parametrize("path", ["nowhere/a.tex", "a.pdf", "", "x" * 300 + ".tex"])
def test_a_bad_path_is_refused(run, tmp_path, path):
    status, _, err = run("derive", "--latex", tmp_path / path)
    assert (status, err.count("\n")) == (2, 1)


@pytest.mark.slow
def test_a_wrong_step_is_never_written(run, rederive, tmp_path):
    trace = rules.trace.function
    rederive.setattr(rules.trace, "function", lambda expr: 2 * trace(expr))
    status, _, err = run("derive", "--weights", "generic", "--ansatz", "rs", "--latex", tmp_path / "a.tex")
    assert status == 1 and "did not pass" in err and not list(tmp_path.iterdir())
