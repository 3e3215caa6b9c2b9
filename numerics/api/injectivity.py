"""The width at which a random ReLU layer becomes injective."""

from __future__ import annotations

from dataclasses import dataclass

from numerics.api.records import Record
from numerics.errors import Status
from numerics.io import inputs
from numerics.io.rounding import Mpf, rounded

_MOST_DIGITS = {"rs": 50, "1rsb": 50, "2rsb": 20, "full": 10}


@dataclass(frozen=True, repr=False)
class Injectivity(Record):
    """`alpha` is the number of samples per dimension at which the ground-state energy is 1."""

    quantity = "injectivity"

    ansatz: str
    alpha: Mpf
    status: Status


def injectivity(ansatz: str = "full", *, digits: int | str = 10) -> Injectivity:
    """The injectivity threshold of a Gaussian ReLU layer from d inputs to αd outputs.

    The layer is injective if every input turns at least d units on, that is, if the ground-state energy of the spherical
    perceptron exceeds 1. `ansatz` is "rs", "1rsb", "2rsb" or "full". Each but the last gives an upper bound.

    >>> print(injectivity("rs", digits=5).alpha)
    7.6477
    """
    ansatz = inputs.choice("ansatz", ansatz, _MOST_DIGITS)
    wanted = inputs.count("digits", digits, _MOST_DIGITS[ansatz], f" for ansatz {ansatz}")

    from numerics.problems.injectivity import threshold

    root, status = threshold(ansatz, wanted)
    return Injectivity(wanted, ansatz, rounded(root, wanted), status)
