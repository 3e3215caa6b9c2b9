import csv
import json
import pickle
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from functools import partial
from itertools import product

import flint
import pytest
import reference_values as outside
from solving import setup

import numerics
from derivations import ground_state_functional
from numerics.engine.arithmetic import to_fraction as exactly
from numerics.engine.refine import Solution
from numerics.problems.task import Task
from numerics.proof import certificates
from numerics.proof.balls import Unproved, ends
from numerics.proof.stationary import enclose

CASES = [
    *(("ground_state", (a, ansatz), {"kappa": k}, energy) for ansatz, a, k, energy in outside.SPHERICAL),
    *(("ground_state", (a,), {"weights": "binary"}, energy) for a, energy in outside.BINARY),
    ("capacity", (), {"kappa": "1/2"}, outside.GARDNER_CAPACITY_AT_HALF),
    ("capacity", (), {"weights": "binary"}, outside.BINARY_CAPACITY),
    ("capacity", (), {"weights": "binary", "kappa": "0.05"}, outside.BINARY_CAPACITY_AT_MARGIN[1]),
    *(("teacher", (a,), {"weights": weights}, overlap) for weights, a, overlap in outside.TEACHER_OVERLAPS),
    *(("constant", (), {"weights": weights}, value) for weights, value in outside.CONSTANTS),
]
MAIN = {"ground_state": "energy", "capacity": "capacity", "teacher": "overlap", "constant": "constant"}


def unit(text):
    return Fraction(10) ** Decimal(text).as_tuple().exponent


@pytest.mark.slow
@pytest.mark.parametrize(("function", "arguments", "options", "expected"), CASES, ids=[c[3] for c in CASES])
def test_enclosures_agree_with_outside_values(function, arguments, options, expected):
    record = getattr(numerics, function)(*arguments, **options, digits=30, certify=True)
    assert record.lower < record.upper
    for end in (record.lower, record.upper):
        assert abs(exactly(end) - Fraction(expected)) <= unit(expected) / 2

    row = record.to_dict()
    names = (MAIN[function], "rademacher", "gibbs_error", "bayes_error")
    shown = {name: row[name] for name in names if row.get(name)} | row["order_parameters"]
    enclosures = {MAIN[function]: [row["lower"], row["upper"]], **row["enclosures"]}
    assert set(enclosures) == set(shown)
    for name, text in shown.items():
        assert all(abs(Fraction(end) - Fraction(text)) <= unit(text) for end in enclosures[name])


def test_the_binary_capacity_lies_in_the_published_intervals():
    # Second-hand from Ding and Sun, arXiv:1809.07742.
    row = numerics.capacity(weights="binary", certify=True).to_dict()
    assert "0.833078599" < row["lower"] < row["upper"] < "0.833078600"
    assert "0.56394907949" < row["enclosures"]["q0"][0] < row["enclosures"]["q0"][1] < "0.56394908030"


def test_the_one_step_capacity():
    kappa, published = outside.STOJNIC_ONE_STEP[1]
    record = numerics.capacity(kappa=kappa, certify=True)
    assert published * 0.999 < record.lower < record.upper < published * 1.001


@pytest.fixture(scope="module")
def one_step():
    """Encloses the 1RSB energy at α = 4, from a box that is moved by a share in some variables."""
    functional, point = ground_state_functional("1rsb"), numerics.ground_state(4, digits=25).order_parameters

    def attempt(morse_index=3, **shares):
        moved = {name: exactly(value) * (1 + shares.get(name, 0)) for name, value in point.items()}
        reported = {"energy": functional.expr, "q0": functional.variables[2]}
        return enclose(
            functional, reported, {"alpha": Fraction(4), "kappa": Fraction(0)}, moved, morse_index, 20, 12
        )

    return attempt


@pytest.mark.slow
@pytest.mark.parametrize("name", ["chi", "Omega", "q0"])
def test_a_displaced_box_is_refused(one_step, name):
    with pytest.raises(Unproved, match="exactly one"):
        one_step(**{name: Fraction(11, 10**21)})


def test_an_off_centre_box_encloses_the_same_point(one_step):
    low, high = ends(one_step(q0=Fraction(9, 10**21))["q0"])
    assert low < exactly(numerics.ground_state(4, digits=40).order_parameters["q0"]) < high
    assert high - low < 1e-24


def test_the_wrong_kind_of_stationary_point_is_refused(one_step):
    with pytest.raises(Unproved, match="kind"):
        one_step(morse_index=2)


def test_a_wrong_point_from_the_engine_is_never_certified(monkeypatch):
    from numerics.problems import ground_state

    solve = ground_state.solve

    def beside(task):
        right, wrong = (solve(replace(task, alpha=task.alpha + Fraction(k, 10**9))) for k in (0, 1))
        return right._replace(solution=replace(right.solution, point=wrong.solution.point))

    monkeypatch.setattr(ground_state, "solve", beside)
    with pytest.raises(numerics.NoSolution, match="could not certify"):
        numerics.ground_state(4, "rs", certify=True)


def test_digits_that_the_enclosure_does_not_imply_are_refused():
    record = numerics.capacity(kappa="1/2", digits=5)  # 0.96121
    for low, high in (("0.961199", "0.96121"), ("0.96121", "0.961221"), ("0.96123", "0.96123")):
        with pytest.raises(numerics.NoSolution, match="does not confirm"):
            record._certified({"value": (Fraction(low), Fraction(high))})


def test_ends_are_rounded_outwards():
    low, high = Fraction("0.96120505289"), Fraction("0.96120505291")
    record = numerics.capacity(kappa="1/2", digits=5)._certified({"value": (low, high)})
    assert (record.to_dict()["lower"], record.to_dict()["upper"]) == ("0.9612050528", "0.9612050530")
    assert exactly(record.lower) <= Fraction("0.9612050528") and exactly(record.upper) >= Fraction(
        "0.9612050530"
    )


@pytest.mark.parametrize(("alpha", "weights"), [(2, "spherical"), ("0.83307859973957923368", "binary")])
def test_zero_energy(alpha, weights):
    record = numerics.ground_state(alpha, weights=weights, certify=True)
    assert (record.lower, record.upper, record.enclosures) == (0, 0, {"rademacher": [1, 1]})


def test_zero_energy_is_refused_above_the_capacity():
    with pytest.raises(numerics.NoSolution, match="capacity"):
        certificates.of_task(Task(setup(), "energy", "rs", 15, 2 + Fraction(1, 10**30)), Solution(0), 15)


def test_the_binary_student_on_each_side_of_the_transition():
    before, after = (numerics.teacher(a, weights="binary", certify=True) for a in ("1.2446839", "1.2446840"))
    assert before.upper < 1 == after.lower


def test_json_has_the_keys_only_if_certified(run):
    command, precision = ("energy", "--alpha", 4, "--ansatz", "rs", "--json"), flint.ctx.prec
    plain, certified = (json.loads(run(*command, *extra)[1]) for extra in ((), ("--certify",)))
    assert certified.keys() - plain.keys() == {"lower", "upper", "enclosures"}
    assert plain.items() <= certified.items()
    assert numerics.ground_state(4, "rs").lower is None
    assert flint.ctx.prec == precision


def test_a_certified_curve(run):
    status, out, _ = run("curve", "--alpha", "2:4:2", "--ansatz", "rs", "--certify")
    zero, positive = csv.DictReader(out.splitlines())
    assert (status, zero["upper"], zero["chi_lower"]) == (0, "0", "")
    assert positive["lower"] < outside.SPHERICAL[1][3] < positive["upper"]
    assert Fraction(positive["chi_lower"]) < Fraction(positive["chi_upper"])


@pytest.mark.parametrize(
    "command",
    [
        "energy --alpha 4 --ansatz 2rsb",
        "energy --alpha 4 --ansatz full",
        "energy --alpha 4 --ansatz 2rsb --weights binary",
        "energy --alpha 4 --beta 2",
        "energy --alpha 4 --spectrum orthogonal",
        "energy --alpha 4 --engine mpmath",
        "capacity --kappa -1 --ansatz 2rsb",
        "capacity --spectrum orthogonal",
        "teacher --alpha 1 --hidden 2",
        "teacher --alpha 1 --weights binary --branch perfect",
        "teacher --alpha 1 --engine mpmath",
        "constant --engine mpmath",
        "curve --alpha 3:4:2 --beta 1",
    ],
)
def test_what_no_proof_covers_is_refused(run, command):
    status, out, err = run(*command.split(), "--certify")
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert "certify" in err


def test_certify_is_a_bool():
    with pytest.raises(numerics.InputError, match="True or False"):
        numerics.capacity(certify="no")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("alpha", "options"),
    [
        ("0.525", {"kappa": 1}),
        ("1e6", {}),
        ("1000", {"kappa": -2}),
        ("0.8415", {"weights": "binary"}),
        ("1e12", {"weights": "binary", "kappa": 3}),
    ],
)
def test_the_corners_of_the_range(alpha, options):
    coarse, fine = (numerics.ground_state(alpha, **options, digits=d, certify=True) for d in (5, 50))
    assert coarse.lower < fine.lower < fine.upper < coarse.upper
    for name, (low, high) in fine.enclosures.items():
        assert coarse.enclosures[name][0] < low < high < coarse.enclosures[name][1]


@pytest.mark.parametrize("digits", [3, 10, 30])
def test_a_bound_stays_one_however_it_is_shown(digits):
    record = pickle.loads(pickle.dumps(numerics.ground_state(4, "rs", digits=digits, certify=True)))
    (entry,), (finer,) = (numerics.table(alpha=4, ansatz="rs", digits=places) for places in (digits, 50))
    shows = [str, float, "{}".format, lambda end: repr(end)[5:-2], lambda end: repr(float(end))]
    for places in range(1, 40):
        shows += [f"{{:.{places}{kind}}}".format for kind in "feg"] + [partial(round, ndigits=places)]
    for found in (record, entry):
        boxes = [(found.lower, finer.energy, found.upper)]
        boxes += [(found.enclosures["chi"][0], finer.order_parameters["chi"], found.enclosures["chi"][1])]
        for (low, value, high), show in product(boxes, shows):
            assert Fraction(str(show(low))) < exactly(value) < Fraction(str(show(high)))
            assert Fraction(float(low)) < exactly(value) < Fraction(float(high))
