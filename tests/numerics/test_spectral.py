import json
import random
from fractions import Fraction

import pytest
import reference_values as known

from derivations.checks.spectra import marchenko_pastur
from numerics import InputError, NoSolution, capacity, ground_state
from numerics.engine.atoms import Atoms
from numerics.problems.ground_state import solve, solver

slow = pytest.mark.slow


def independent_entries(alpha):
    """The shape of the non-zero part of the Marchenko–Pastur law, to double precision."""
    nodes, weights = zip(*marchenko_pastur(alpha, 200)[1:], strict=True)
    return Atoms(
        [Fraction(node / max(alpha, 1)) for node in nodes], [Fraction(w / min(alpha, 1)) for w in weights]
    )


def test_reference_values():
    orthogonal = {"spectrum": "orthogonal", "kappa": "1/2"}
    assert ground_state(3, "rs", **orthogonal).to_dict()["energy"] == known.ORTHOGONAL_RS_ENERGY_AT_3_HALF
    assert capacity(**orthogonal).to_dict()["capacity"] == known.ORTHOGONAL_CAPACITY_AT_HALF
    assert (
        capacity(weights="binary", spectrum="orthogonal", digits=6).to_dict()["capacity"]
        == known.ORTHOGONAL_BINARY_CAPACITY
    )


@pytest.mark.parametrize("ansatz", ["rs", "1rsb", "frozen"])
@pytest.mark.parametrize(
    ("alpha", "kappa"),
    [(10, "1"), (14, "-0.5"), pytest.param(0.7, "1.5", marks=slow), pytest.param(10000, "1", marks=slow)],
)
def test_marchenko_pastur_gives_the_iid_ground_state(ansatz, alpha, kappa):
    weights = "binary" if ansatz == "frozen" else "spherical"
    general = solve(
        solver(weights, independent_entries(alpha)), ansatz, Fraction(alpha), Fraction(kappa), 15, "arb"
    )
    assert abs(general.value / ground_state(alpha, ansatz, weights=weights, kappa=kappa).energy - 1) < 1e-12


@pytest.mark.parametrize(("ansatz", "kappa"), [("rs", "1"), ("1rsb", "-1"), ("frozen", "0.5")])
def test_marchenko_pastur_gives_the_iid_capacity(ansatz, kappa):
    weights = "binary" if ansatz == "frozen" else "spherical"
    expected = capacity(ansatz, weights=weights, kappa=kappa).capacity
    general = solver(weights, independent_entries(float(expected))).capacity(
        ansatz, Fraction(kappa), 15, "arb"
    )
    assert abs(general.value / expected - 1) < 1e-12


@pytest.mark.parametrize(("ansatz", "row"), [("rs", 2), ("1rsb", 5)])
def test_the_sphere_ignores_the_spectrum_only_at_zero_margin(ansatz, row):
    wide = ["0.01", 1, 30]
    assert ground_state(10, ansatz, spectrum=wide, digits=30).to_dict()["energy"] == known.SPHERICAL[row][3]
    assert (
        abs(
            ground_state(10, ansatz, spectrum=wide, kappa=1).energy - ground_state(10, ansatz, kappa=1).energy
        )
        > 0.1
    )
    assert ground_state(2, ansatz, spectrum=wide).energy == 0


def test_orthonormal_samples_beyond_margin_one():
    assert capacity(kappa=2, spectrum="orthogonal").capacity == 0.25
    assert [ground_state(a, kappa=2, spectrum="orthogonal").energy for a in ("1/4", "3/4")] == [0, 0.5]
    # The replica capacity joins the elementary one.
    assert 0 < capacity(kappa="0.99", spectrum="orthogonal").capacity - 1 < 1e-3
    with pytest.raises(NoSolution, match="q0 reaches 0"):
        ground_state("1.1", "rs", kappa=2, spectrum="orthogonal")


def test_a_file_as_a_spreadsheet_saves_it(run, tmp_path):
    path = tmp_path / "spectrum.csv"
    path.write_bytes("\ufeffEigenwerte\r\n0,5\r\n\r\n1,5\r\n0\r\n".encode())
    with pytest.warns(UserWarning, match="zero"):
        expected = ground_state(5, "rs", kappa=1, spectrum=path)
    status, out, _ = run("energy", "--alpha", 5, "--ansatz", "rs", "--kappa", 1, "--spectrum", path, "--json")
    assert status == 0 and json.loads(out) == expected.to_dict()
    assert expected.energy == ground_state(5, "rs", kappa=1, spectrum=[10, 30]).energy


def test_ten_thousand_eigenvalues_approach_their_law():
    draw = random.Random(0)
    sample = [1 + (k + draw.random()) / 5000 for k in range(10**4)]
    coarse = [1 + Fraction(2 * k + 1, 100) for k in range(100)]
    many, few = (ground_state(10, "rs", kappa=1, spectrum=values).energy for values in (sample, coarse))
    assert 0 < abs(many - few) < 1e-4


def test_range():
    with pytest.raises(InputError, match="alpha.*1e4"):
        ground_state(10001, spectrum="orthogonal")
