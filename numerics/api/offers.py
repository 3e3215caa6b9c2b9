"""What is offered for the perceptron, within which limits, and why the rest is not. The manual's table is made from this."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from numerics.io.definitions import MARGINS, NEGATIVE_ENTROPY, ONE_STEP_SLIVER
from numerics.io.inputs import DEFAULT_DIGITS

# The kinds of loss. The first is the step cost at a margin in range, with spherical or binary weights.
PAPER, QUADRATIC, SMOOTH = ("paper",), ("piecewise quadratic",), ("smooth",)
TREE = ("tree",)  # the step cost, on the output of a wide tree committee
PLAIN_TREE = "with spherical weights, the step cost and i.i.d. data, at zero temperature"
OTHER, PIECEWISE, ANY_LOSS = QUADRATIC + SMOOTH, PAPER + QUADRATIC, PAPER + QUADRATIC + SMOOTH
ENERGY, THERMAL, CAPACITY = ("energy",), ("free_energy",), ("capacity",)
SPHERE, DISCRETE, IID, SPECTRUM = ("spherical",), ("discrete",), ("iid",), ("spectrum",)
RS, ONE, TWO, FULL, FROZEN = ("rs",), ("1rsb",), ("2rsb",), ("full",), ("frozen",)
MORE = tuple(f"{steps}rsb" for steps in range(3, 17))
MANY = TWO + MORE + FULL
ANSATZES = RS + ONE + FROZEN + MANY


class Combination(NamedTuple):
    """What decides whether a request is offered. For discrete weights at zero temperature, "1rsb" is "frozen"."""

    quantity: str
    weights: str
    data: str
    loss: str
    ansatz: str


@dataclass(frozen=True)
class Row:
    """The combinations whose every part is among these."""

    quantities: Collection[str]
    weights: Collection[str]
    data: Collection[str]
    losses: Collection[str]
    ansatzes: Collection[str]

    def covers(self, combination: Combination) -> bool:
        parts = self.quantities, self.weights, self.data, self.losses, self.ansatzes
        return all(part in allowed for part, allowed in zip(combination, parts, strict=True))


@dataclass(frozen=True)
class Offer(Row):
    """`alpha` runs between two values, or from just above 0. It may not exceed the capacity by a share below `sliver`."""

    most_digits: int
    alpha: tuple[str | None, str] | None = None
    sliver: str = "1e-12"
    certifiable: bool = False
    margins: tuple[int, int] = MARGINS  # for the paper's loss

    @property
    def default_digits(self) -> int:
        return 6 if self.ansatzes == FULL else min(DEFAULT_DIGITS, self.most_digits)


@dataclass(frozen=True)
class Refusal(Row):
    reason: str


_SURVEYED, _WARM = ("0.01", "10000"), ("1e-6", "100")
# On the sphere at finite β, with equal eigenvalues: the least α, and why.
WARM_ORTHOGONAL = (
    "1.01",
    "up to 1 the fields are coordinates of the weights, and their overlap q0 has no stationary value",
)

OFFERS = (
    Offer(ENERGY, SPHERE, IID, PAPER, RS, 1000, (None, "1e100"), "1e-12", True),
    Offer(ENERGY, SPHERE, IID, PAPER, ONE, 100, (None, "1e100"), ONE_STEP_SLIVER, True),
    Offer(ENERGY, SPHERE, IID, PAPER, TWO, 40, (None, "1e8"), "1e-3"),
    Offer(ENERGY, SPHERE, IID, PAPER, MORE, 25, (None, "1e8"), "1e-3"),
    Offer(ENERGY, SPHERE, IID, PAPER, FULL, 12, (None, "1e8"), "1e-3"),
    Offer(ENERGY, SPHERE, IID, QUADRATIC, RS, 50, _SURVEYED, "1e-12", True),
    Offer(ENERGY, SPHERE, IID, QUADRATIC, ONE, 50, _SURVEYED, "1e-3", True),
    Offer(ENERGY, SPHERE, IID, QUADRATIC, TWO + MORE, 25, _SURVEYED, "0.01"),
    Offer(ENERGY, SPHERE, IID, QUADRATIC, FULL, 8, _SURVEYED, "0.02"),
    Offer(ENERGY, SPHERE, IID, SMOOTH, RS, 50, _SURVEYED, "1e-12"),
    Offer(ENERGY, SPHERE, IID, SMOOTH, ONE, 50, _SURVEYED, "1e-3"),
    Offer(ENERGY, SPHERE, IID, TREE, RS, 50, _SURVEYED, "1e-12"),
    Offer(ENERGY, SPHERE, IID, TREE, ONE, 50, _SURVEYED, "1e-3"),
    Offer(ENERGY, SPHERE, IID, TREE, TWO + MORE, 25, _SURVEYED, "0.01"),
    Offer(ENERGY, SPHERE, IID, TREE, FULL, 8, _SURVEYED, "0.02"),
    Offer(ENERGY, SPHERE, SPECTRUM, PAPER, RS, 50, (None, "1e4"), "1e-3"),
    Offer(ENERGY, SPHERE, SPECTRUM, PAPER, ONE, 50, (None, "1e4"), "1e-3", margins=(0, 3)),
    Offer(ENERGY, SPHERE, SPECTRUM, PAPER, ONE, 50, (None, "1e4"), "1e-2", margins=(-2, 0)),
    Offer(ENERGY, SPHERE, SPECTRUM, OTHER, RS, 50, _SURVEYED, "1e-3"),
    Offer(ENERGY, SPHERE, SPECTRUM, OTHER, ONE, 50, _SURVEYED, "1e-2"),
    Offer(ENERGY, DISCRETE, IID, PAPER, RS + FROZEN, 100, (None, "1e12"), "1e-12", True),
    Offer(ENERGY, DISCRETE, IID, PAPER, TWO, 20, (None, "1e12"), "1e-12"),
    Offer(ENERGY, DISCRETE, IID, QUADRATIC, RS + FROZEN, 50, _SURVEYED, "1e-6", True),
    Offer(ENERGY, DISCRETE, IID, QUADRATIC, TWO, 20, _SURVEYED, "1e-6"),
    Offer(ENERGY, DISCRETE, IID, SMOOTH, RS + FROZEN, 50, _SURVEYED, "1e-6"),
    Offer(ENERGY, DISCRETE, SPECTRUM, PAPER, RS + FROZEN, 50, (None, "1e4"), "1e-3"),
    Offer(ENERGY, DISCRETE, SPECTRUM, OTHER, RS + FROZEN, 50, _SURVEYED, "1e-2"),
    Offer(THERMAL, SPHERE + DISCRETE, IID + SPECTRUM, ANY_LOSS, RS, 50, _WARM),
    Offer(THERMAL, SPHERE, IID, PIECEWISE, ONE, 20, _WARM),
    Offer(THERMAL, DISCRETE, IID, PAPER, ONE, 50, _WARM),
    Offer(THERMAL, DISCRETE, IID, QUADRATIC, ONE, 50, _WARM, "1e-6"),
    Offer(CAPACITY, SPHERE, IID, PAPER, RS, 1000, certifiable=True),
    Offer(CAPACITY, SPHERE, IID, PAPER, ONE, 100, certifiable=True),
    Offer(CAPACITY, SPHERE, IID, OTHER, RS + ONE, 50, certifiable=True),
    Offer(CAPACITY, SPHERE, IID, TREE, RS + ONE, 50),
    Offer(CAPACITY, SPHERE, IID, ANY_LOSS + TREE, TWO, 40),
    Offer(CAPACITY, SPHERE, IID, ANY_LOSS + TREE, MORE, 10),
    Offer(CAPACITY, SPHERE, IID, PAPER, FULL, 12),
    Offer(CAPACITY, SPHERE, IID, OTHER + TREE, FULL, 8),
    Offer(CAPACITY, SPHERE, SPECTRUM, ANY_LOSS, RS + ONE, 50),
    Offer(CAPACITY, DISCRETE, IID, PAPER, FROZEN, 100, certifiable=True),
    Offer(CAPACITY, DISCRETE, IID, OTHER, FROZEN, 50, certifiable=True),
    Offer(CAPACITY, DISCRETE, SPECTRUM, ANY_LOSS, FROZEN, 50),
)

_ALL, _EITHER = ENERGY + THERMAL + CAPACITY, IID + SPECTRUM
_NESTED = "its averages would be nested three deep with no closed form, and the quadrature takes two"

_FREEZING = "only discrete weights freeze"
# For what no offer covers. The first that applies gives the reason.
REFUSALS = (
    Refusal(_ALL, SPHERE, _EITHER, ANY_LOSS, FROZEN, _FREEZING),
    Refusal(ENERGY + CAPACITY, SPHERE, IID, TREE, FROZEN, _FREEZING),
    Refusal(_ALL, SPHERE + DISCRETE, _EITHER, TREE, ANSATZES, f"a tree is offered {PLAIN_TREE}"),
    Refusal(CAPACITY, DISCRETE, _EITHER, ANY_LOSS, RS, NEGATIVE_ENTROPY),
    Refusal(
        CAPACITY,
        DISCRETE,
        _EITHER,
        ANY_LOSS,
        MANY,
        "it has no capacity of its own for discrete weights; use frozen",
    ),
    Refusal(
        _ALL,
        SPHERE + DISCRETE,
        SPECTRUM,
        ANY_LOSS,
        ONE + MANY,
        "the search for these steps needs a maximum, and with a spectrum the solution is a saddle in the multipliers",
    ),
    Refusal(
        ENERGY,
        SPHERE,
        IID,
        SMOOTH,
        MANY,
        "the recursion starts from a closed form, which a smooth cost lacks",
    ),
    Refusal(ENERGY + THERMAL, SPHERE + DISCRETE, IID, ANY_LOSS, ONE + MANY, _NESTED),
)


def offer_for(combination: Combination, margin: Fraction | None = None) -> Offer | None:
    """With a `margin`, only an offer whose range holds it."""
    for offer in OFFERS:
        if offer.covers(combination) and (margin is None or offer.margins[0] <= margin <= offer.margins[1]):
            return offer
    return None


def reason_against(combination: Combination) -> str:
    return next(refusal.reason for refusal in REFUSALS if refusal.covers(combination))


def why_uncertified(combination: Combination) -> str:
    """What a proof does not cover: it encloses single Gaussian averages, at a point with a known Morse index."""
    if combination.quantity in THERMAL:
        return "finite beta; leave out beta for the ground state"
    if combination.loss in TREE:
        return "a tree"
    if combination.data in SPECTRUM:
        return "a spectrum; use iid"
    if combination.ansatz in MANY:
        return f"ansatz {combination.ansatz}; use {'frozen' if combination.weights in DISCRETE else 'rs or 1rsb'}"
    return "a smooth cost, whose minimum has no closed form"
