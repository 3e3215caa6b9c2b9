"""How steps show in a notebook: all of them, with their changes in colour, and with honest tags."""

import math
import re

import pytest
import sympy as sp

from derivations import GaussianAverage, Line, fold, ground_state_functional, rules
from derivations.notation.changes import COLOUR, marked
from derivations.notation.layout import display
from derivations.paper.ledger import LEDGER
from derivations.stages import free_energy, rotational
from derivations.symbols import h, q0, xi0


def checks(shown):
    return shown._repr_markdown_().count("✓ Checked")


def test_a_chain_shows_each_own_step_once():
    first = Line("F", h**5).then(rules.differentiate, h)
    last = first.then(rules.differentiate, h).then(rules.differentiate, h).then(rules.differentiate, h)
    assert checks(last) == checks(last) == 4 and "<details><summary>3 steps" in last._repr_markdown_()
    assert checks(last.then(rules.differentiate, h)) == checks(first) == 1


def test_the_steps_behind_a_ready_made_line_are_shown_on_request():
    line = free_energy.free_energy(0)
    assert checks(line.then(rules.multiply, 2)) == 1
    assert checks(line.since(line.previous.previous)) == checks(fold("two", line.previous, line)) == 2


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (r"\int_{0}^{1} x", r"\int\limits_{0}^{1} x", r"[\int\limits_{0}^{1} ]x"),
        (r"\overline{a}\, b", r"\overline{c}\, b", r"[\overline{c}\, ]b"),
        ("a + b", "b - c + a", "b - [c ]+ a"),
        (r"x\, y + 1", r"x\, z_{1}^{2} + 1", r"x\, [z_{1}^{2} ]+ 1"),
        (
            r"\log\!\left(a + b + c + d\right)",
            r"\log\!\left(a + b + c + e\right)",
            r"\log\!\left(a + b + c + [e]\right)",
        ),
        (r"\frac{a + b + c}{2}", r"\frac{a + b + c}{3}", r"\frac{a + b + c}{[3]}"),
        (r"a \\ &\quad + b", r"a \\ &\quad + \hat{q}", r"a \\ &\quad + [\hat{q}]"),
    ],
)
def test_only_what_changed_is_marked(old, new, expected):
    assert marked(new, old) == expected.replace("[", rf"{{\color{{{COLOUR}}} ").replace("]", "}")


def test_marking_changes_nothing_else():
    for step in ground_state_functional("1rsb").derivation.steps:
        new, old = (display("", line.expr) for line in (step, step.previous))
        bare = marked(new, old).replace(rf"\color{{{COLOUR}}} ", "")
        assert re.sub("[{}]", "", bare) == re.sub("[{}]", "", new) and bare.count("{") == bare.count("}")
        assert COLOUR not in marked(new, new)


@pytest.mark.slow
def test_a_tagged_step_is_its_equation_or_says_how_it_differs():
    ends = [claim.source for record in LEDGER.values() for claim in record.built if claim.source]
    steps = {
        step for end in (*ends, *map(rotational.reduction, (0, 1))) for step in end.steps if step.equation
    }
    assert len({step.equation for step in steps}) > 35
    for step in steps:
        if step.caption == f"{step.caption.rpartition(', ')[0]}, eq. ({step.equation})":
            record = LEDGER[str(step.equation)]
            assert record.verdict == "verified" and step.expr in [claim.derived for claim in record.built], (
                step
            )


@pytest.mark.slow
def test_the_example_of_each_misprint_shows_it_too():
    findings = [each for entry in LEDGER.values() for each in entry.findings]
    witnessed = [each for each in findings if each.printed.outcome == "false" and each.printed.values]
    assert witnessed and all(" as printed and " in each.against_it for each in witnessed)


def test_the_evidence_for_the_sign_of_74_can_be_recomputed():
    (finding,) = LEDGER["74"].findings
    assert "V(y|z) = z²/2" in finding.against_it
    printed, derived, alpha, chi, omega, overlap = map(float, re.findall(r"-?\d+\.\d+", finding.against_it))
    # With this cost the envelope is h²/2(1 + χ), and every integral is Gaussian.
    stiffness, spread = omega * chi / (1 + chi), 1 - overlap

    def gaussian(size):
        return (math.log(1 + size * spread) + size * overlap / (1 + size * spread)) / (2 * omega * chi)

    assert derived == -printed == pytest.approx(alpha * gaussian(stiffness) - gaussian(omega), rel=1e-5)


def test_a_proposed_form_passes_its_check_only_if_it_is_equal():
    piece, width = sp.Function("Z")(xi0), sp.Symbol("D", positive=True)
    line = Line("F", GaussianAverage(sp.log(sp.cosh((1 + q0) * xi0) ** 2), xi0))
    names = {piece: sp.cosh(width * xi0), width: 1 + q0}
    step = line.then(rules.write_as, 2 * GaussianAverage(sp.log(piece), xi0), names)
    assert step.expr.has(piece) and step.check()
    slip = line.then(rules.write_as, GaussianAverage(sp.log(piece), xi0), names)
    assert slip.check().outcome == "false" and "✗ Failed" in slip._repr_markdown_()
    half, whole = slip.check().values
    assert whole == pytest.approx(2 * half)
