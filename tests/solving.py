"""The layer below the public functions, for the tests that look inside."""

from fractions import Fraction

from derivations.losses import STEP
from derivations.model import BINARY, Independent, Model, Rotational, Sphere
from numerics.problems.solve import solve
from numerics.problems.task import Setup, Task


def setup(weights="spherical", kappa=0, spectrum=None, loss=STEP):
    prior, data = BINARY if weights == "binary" else Sphere(), Rotational() if spectrum else Independent()
    return Setup(Model(prior, loss, data, Fraction(str(kappa))), spectrum)


def solution(setup, quantity, ansatz, alpha=0, beta=0, digits=15):
    return solve(Task(setup, quantity, ansatz, digits, Fraction(alpha), Fraction(beta))).solution
