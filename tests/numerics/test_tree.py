"""The wide tree committee: against reference values, the perceptron, and networks of finite width."""

import mpmath
import numpy as np
import pytest
import sympy as sp

from derivations import Step, Tree, check
from derivations.stages import tree
from derivations.symbols import z
from numerics import InputError, capacity, curve, derive, ground_state, table
from numerics.cli import main


@pytest.mark.slow
def test_reference_values():
    with mpmath.workdps(40):
        assert abs(capacity("rs", tree="relu", digits=30).capacity - 2 * mpmath.pi / (mpmath.pi - 1)) < 1e-29
    assert capacity(tree="relu", digits=10).to_dict()["capacity"] == "2.664280057"
    found = ground_state(6, tree="relu", digits=10).to_dict()
    assert (found["energy"], found["tree"], found["status"]) == ("0.6406531197", "relu", "bound")
    assert "tree" not in ground_state(6).to_dict()


@pytest.mark.parametrize("unit", ["linear", "1 - 3*z", "Max(0, z) - Max(0, -z)"])
def test_a_linear_unit_gives_the_perceptron(unit):
    assert ground_state(4, tree=unit, kappa=0.5).energy == ground_state(4, kappa=0.5).energy
    assert capacity(tree=unit).capacity == 2


def test_rs_is_the_perceptron_rescaled():
    assert (
        abs(ground_state(6, "rs", tree="square", kappa=1).energy - 2 * ground_state(3, "rs", kappa=1).energy)
        < 1e-13
    )


def test_scale_and_offset_do_not_matter():
    assert capacity(tree="5 - 2*Max(0, z)").capacity == capacity(tree="relu").capacity


@pytest.mark.slow
@pytest.mark.parametrize("name", ["relu", pytest.param("erf", marks=pytest.mark.slow)])
def test_quadrature_of_a_kernel_agrees_with_its_closed_form(name):
    """A kink so far out that it has no weight takes the closed form away."""
    unit = {"relu": "Max(0, z) + Max(0, z - 40)", "erf": "erf(z) + tanh(z)/1000000/1000000/1000000"}[name]
    assert ground_state(6, tree=unit, digits=12).energy == ground_state(6, tree=name, digits=12).energy


@pytest.mark.slow
@pytest.mark.parametrize(
    "unit", [sp.Max(0, z), sp.erf(z), z**2, abs(z), sp.Max(0, z) ** 2, sp.exp(z / 2)], ids=str
)
def test_the_kernel_is_the_correlation_of_a_finite_network(unit):
    kernel, random = Tree(unit).kernel, np.random.default_rng(1)
    assert isinstance(kernel, Step) and kernel.check()
    first, other = random.normal(size=(2, 100_000, 6))
    function = sp.lambdify(z, unit.rewrite(sp.Piecewise), "scipy")
    outputs = [function(fields) @ [1, -1, 1, -1, 1, -1] for fields in (first, 0.6 * first + 0.8 * other)]
    assert abs(np.corrcoef(outputs)[0, 1] - kernel.expr.subs(*kernel.expr.free_symbols, 0.6)) < 0.012


@pytest.mark.slow
def test_the_limit_of_many_units_can_fail():
    step = tree.potential()
    (entry,) = (f for f in step.after.atoms(sp.Function) if type(f).__name__ == "Kernel")
    assert step.check() and step.previous.check()
    assert step.rule.route(step.before, step.after.xreplace({entry: entry.args[0]})).outcome == "false"


@pytest.mark.slow
def test_rs_takes_over_where_the_replicon_says():
    """For erf the replicon is 1/5 − Δ′(1)·H(−κ)/E(κ − ξ)₊², which vanishes at κ = 2.2492."""
    below, above = (capacity(tree="erf", kappa=margin, digits=14) for margin in (2.15, 2.26))
    assert (below.ansatz, above.ansatz, above.status) == ("1rsb", "rs", "stable")
    gains = [
        1 - capacity(tree="erf", kappa=k).capacity / capacity("rs", tree="erf", kappa=k).capacity
        for k in (2.1, 2.15)
    ]
    # The gain of a step grows as the cube of the distance from the line.
    low, high = (float(gain) ** (1 / 3) for gain in gains)
    assert abs(2.15 + 0.05 * high / (low - high) - 2.2492) < 0.015


@pytest.mark.slow
@pytest.mark.parametrize("unit", ["relu", "erf", "square"])
def test_each_step_raises_the_energy(unit):
    energies = [
        ground_state(6, ansatz, tree=unit, digits=5).energy for ansatz in ("rs", "1rsb", "2rsb", "full")
    ]
    assert energies == sorted(set(energies))
    capacities = [entry.capacity for entry in table("tree", tree=unit, kappa=0)]
    assert capacities == sorted(set(capacities), reverse=True)


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"tree": "sign"}, "jumps at z = 0.*infinite"),
        ({"tree": "z + Heaviside(z - 1)"}, "jumps at z = 1"),
        ({"tree": "z - z"}, "constant"),
        ({"tree": "gelu"}, "tree must be relu"),
        ({"tree": "sqrt(Abs(z))"}, "tree"),
        ({"tree": "log(z)"}, "tree"),
        ({"tree": "exp(z**2)"}, "tree"),
        ({"tree": "relu", "weights": "binary"}, "spherical weights"),
        ({"tree": "relu", "cost": "hinge"}, "step cost"),
        ({"tree": "relu", "spectrum": "orthogonal"}, "i.i.d."),
        ({"tree": "relu", "certify": True}, "a tree"),
    ],
)
def test_refusals(options, reason):
    with pytest.raises(InputError, match=reason):
        ground_state(6, **options)


def test_commands(capsys, tmp_path):
    assert main(["energy", "--alpha", "4", "--tree", "relu", "--beta", "2"]) == 2
    assert "zero temperature" in capsys.readouterr().err
    out = tmp_path / "curve.csv"
    first = curve([3, 6], tree="relu", digits=6, out=out)
    assert curve([3, 6], tree="relu", digits=6, out=out, resume=True)[1].energy == first[1].energy
    with pytest.raises(InputError):
        curve([3, 6], tree="erf", digits=6, out=out, resume=True)


@pytest.mark.slow
@pytest.mark.parametrize(("unit", "ansatz"), [("relu", "rs"), ("erf", "1rsb"), ("tanh(z)", "rs")])
def test_its_appendix_is_read_back(unit, ansatz):
    review = check(derive(ansatz=ansatz, tree=unit).latex())
    assert {finding.outcome for finding in review} == {"equal", "definition"}
