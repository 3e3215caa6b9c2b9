"""The rules that start from a Hamiltonian: their checks pass, they fail on a planted slip, and they refuse what they cannot do."""

import shutil
import subprocess
from functools import cache

import pytest
import sympy as sp

from derivations import (
    GaussianAverage,
    LabelAverage,
    Line,
    NotDerivable,
    ParisiMatrix,
    PriorAverage,
    Step,
    rules,
)
from derivations.stages import free_energy
from derivations.symbols import X, a, b, beta, constraint, d, i, j, q0, q1, r, w, x, xi0, xi1
from numerics import InputError, NoSolution, write_up

spin, data, J, field, teacher = map(sp.IndexedBase, (w, X, "J", "h", "t"))
M, M_hat, c = sp.symbols("M M_hat c", real=True)
SITES = (i, 1, d)


def moment(weight, *families):
    expr = PriorAverage(weight, spin[i], [SITES]) ** r
    for family in families:
        expr = GaussianAverage(expr, *family)
    return Line("Z", expr).then(rules.replicate)


@cache
def random_fields():
    """With pairs listed the other way round, a mean coupling, and a second family of disorder."""
    pairs = [SITES, (j, i + 1, d)]
    bonds = sp.Sum((J[i, j] / sp.sqrt(d) + c / d) * spin[i] * spin[j], *pairs[::-1])
    weight = sp.exp(beta * (bonds + sp.Sum(field[i] * spin[i], SITES)))
    ansatz = {free_energy.overlap_matrix: free_energy.overlaps(0), M: M, M_hat: M_hat}
    return (
        moment(weight, (J[i, j], pairs), (field[i], [SITES]))
        .then(rules.average_disorder, J)
        .then(rules.average_disorder, field)
        .then(rules.unorder_sites)
        .then(rules.sum_over_sites)
        .then(rules.introduce_order_parameter, M, spin[i, a])
        .then(rules.introduce_overlaps)
        .then(rules.factorise, i)
        .then(rules.saddle_point_method)
        .then(rules.impose_ansatz, ansatz | {free_energy.conjugate_matrix: free_energy.conjugate_overlaps(0)})
        .then(rules.count_entries)
    )


@cache
def one_sample():
    own, planted = (sp.Sum(data[i] * part, SITES) / sp.sqrt(d) for part in (spin[i, a], teacher[i]))
    sample = GaussianAverage(sp.Product(constraint(c, own - planted), (a, 1, r)), data[i], [SITES])
    line = Line("E", GaussianAverage(sample, teacher[i], [SITES]))
    return line.then(rules.planted_replica, xi0).then(rules.self_average, teacher)


def ridge():
    return Line("W", PriorAverage(sp.exp(c * w - w**2), w)).then(rules.gaussian_prior, 1 / beta)


@pytest.mark.slow
@pytest.mark.parametrize("chain", [random_fields, one_sample, ridge])
def test_each_step_passes_and_a_slip_in_it_does_not(chain):
    for step in (step for step in chain().steps if step.rule is not rules.replicate):
        assert step.check(), (step, step.check())
        slip = next(s for s in (beta, c) if step.after.has(s))
        wrong = Step(
            "",
            step.after.xreplace({slip: 2 * slip}),
            previous=step.previous,
            rule=step.rule,
            arguments=step.arguments,
        )
        assert not wrong.check(), step


@pytest.mark.parametrize("rule", [rules.introduce_order_parameter, rules.introduce_overlaps])
def test_a_wrong_factor_of_a_conjugate_is_caught(rule):
    (step,) = (step for step in random_fields().steps if step.rule is rule)
    kernel = next(
        f
        for f in step.after.atoms(sp.exp)
        if f.has(d, M_hat) and not f.has(w, beta) and not step.before.has(f)
    )
    assert rule.route(step.before, step.after.xreplace({kernel: kernel**2})).outcome == "false"


def test_the_potential_is_the_one_of_the_textbooks():
    local = next(iter(random_fields().expr.atoms(sp.log)))
    rest = (
        (random_fields().then(rules.trace).expr - local)
        .subs({"Q": 1})
        .xreplace({sp.Symbol("Q", positive=True): 1})
    )
    hats = {s: 0 for s in rest.free_symbols if s.name.endswith("hat")}
    expected = r * (
        beta**2 * (1 + (r - 1) * q0**2) / 4 + beta**2 * (1 + (r - 1) * q0) / 2 + beta * c * M**2 / 2
    )
    assert sp.expand(rest.xreplace(hats) - expected) == 0


@pytest.mark.slow
@pytest.mark.parametrize(
    "limits", [[(a, 1, r), (b, 1, r)], [(a, 1, b - 1), (b, 1, r)], [(b, a + 1, r), (a, 1, r)]]
)
def test_any_function_of_the_entries(limits):
    Q = sp.MatrixSymbol("Q", r, r)
    line = Line("S", sp.Sum(sp.tanh(Q[a, b]) + Q[a, b] ** 3, *limits))
    counted = line.then(rules.impose_ansatz, {Q: ParisiMatrix.from_entries([r, x], [q0, q1, 1])}).then(
        rules.count_entries
    )
    assert all(step.check() for step in counted.steps) and not counted.expr.has(sp.Sum)


@pytest.mark.parametrize(
    ("rule", "expr", "arguments", "reason"),
    [
        (
            rules.average_disorder,
            GaussianAverage(sp.exp(sp.Sum(J[i] ** 2, SITES)), J[i], [SITES]),
            [J],
            "not linear",
        ),
        (
            rules.average_disorder,
            GaussianAverage(sp.exp(sp.Sum(J[i], (i, 2, d))), J[i], [SITES]),
            [J],
            "once over each",
        ),
        (
            rules.average_disorder,
            GaussianAverage(sp.cos(sp.Sum(J[i], SITES)), J[i], [SITES]),
            [J],
            "outside an exponent",
        ),
        (rules.unorder_sites, sp.Sum(spin[i] * spin[j] ** 2, (i, 1, j - 1), (j, 1, d)), [], "not symmetric"),
        (
            rules.sum_over_sites,
            sp.Sum(sp.cos(spin[i] - spin[j]), SITES, (j, 1, d)),
            [],
            "one factor for each",
        ),
        (
            rules.introduce_order_parameter,
            moment(sp.exp(sp.Sum(spin[i], SITES))).expr,
            [M, spin[i, a] ** 2],
            "no sum",
        ),
        (
            rules.introduce_order_parameter,
            moment(sp.exp(sp.Sum(spin[i], SITES))).expr,
            [sp.Symbol("m"), spin[i, a]],
            "of its own",
        ),
        (rules.gaussian_fields, one_sample().first.expr, [], "planted_replica"),
    ],
)
def test_refusals(rule, expr, arguments, reason):
    with pytest.raises(NotDerivable, match=reason):
        rule(expr, *arguments)


@pytest.mark.slow
def test_an_appendix_of_ones_own_steps_compiles(tmp_path):
    chains = {"50% of it": random_fields(), r"\input{x}": one_sample(), "Ridge": ridge()}
    written = write_up(chains, tmp_path / "own.tex", title="Sherrington–Kirkpatrick & Mézard")
    assert len(written.steps) == sum(len(chain.steps) for chain in chains.values())
    assert r"\input" not in (tmp_path / "own.tex").read_text("utf-8")
    command = [shutil.which("pdflatex"), "-halt-on-error", "-interaction=nonstopmode", "own.tex"]
    log = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert log.returncode == 0, log.stdout[-800:]


def test_a_wrong_step_is_not_written_up(tmp_path):
    step = ridge()
    wrong = Step("W", 2 * step.after, previous=step.previous, rule=step.rule, arguments=step.arguments)
    with pytest.raises(NoSolution, match="did not pass"):
        write_up(wrong, tmp_path / "own.tex")
    with pytest.raises(InputError, match="steps must be"):
        write_up(step.after)
    assert not list(tmp_path.iterdir())


def test_a_summand_with_a_bracket_under_a_weighted_average():
    overlap = sp.Sum((teacher[i] - c) * spin[i], SITES)
    partition = PriorAverage(sp.exp(beta * overlap**2 / (2 * d)), spin[i], [SITES])
    biased = LabelAverage(sp.Product(1 + c * teacher[i], SITES) * partition**r, teacher[i], [SITES])
    last = (
        Line("Z", biased)
        .then(rules.replicate)
        .then(rules.introduce_order_parameter, M, (teacher[i] - c) * spin[i, a])
        .then(rules.factorise, i)
        .then(rules.saddle_point_method)
    )
    assert all(step.check() for step in last.steps) and not last.expr.has(d)


def test_decoupling_leaves_a_square_loss_alone():
    loss = GaussianAverage(sp.exp(-((c - xi1) ** 2)), xi1)
    assert rules.hubbard_stratonovich(loss + sp.exp(sp.Sum(spin[a], (a, 1, r)) ** 2), xi0).has(loss)


@pytest.mark.slow
def test_two_conjugates_beside_a_pole():
    expr = -M / 2 + q0 * c / 2 + c / (2 * (1 + c - M)) - sp.log(1 + c - M) / 2
    assert sp.simplify(rules.extremise(expr, c, M) - q0 / (2 - 2 * q0) + sp.log(1 / (1 - q0)) / 2) == 0


@pytest.mark.parametrize("variance", [1, 1 / beta])
def test_a_lasso_penalty_at_zero_temperature(variance):
    weight = PriorAverage(sp.exp(beta * (c * w - abs(w) / 3 - q0 * w**2 / 2)), w)
    step = Line("S", sp.log(weight) / beta).then(rules.gaussian_prior, variance).then(rules.laplace_method, w)
    assert step.check(), step.check()
    assert not step.rule.route(step.before, step.after.xreplace({c: 2 * c}), w)
    value = rules.minimise_by_cases(step.after.subs({c: 1, q0: 2}))
    assert sp.simplify(value - sp.Rational(2, 9) / (2 if variance == 1 else 3)) == 0
