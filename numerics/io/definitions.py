"""What the options `weights`, `cost`, `activation`, `labels`, `kappa` and `tree` define. Theory and experiments both read them here."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import islice
from typing import Any, TypeAlias

from numerics.errors import InputError
from numerics.io import formulas, inputs
from numerics.io.formulas import Tree
from numerics.io.inputs import Real

Weights: TypeAlias = str | Iterable[Real]
Formula: TypeAlias = Any  # a name, a formula as text, or a SymPy expression

COSTS = {
    "step": "Piecewise((1, z < kappa), (0, True))",
    "hinge": "Max(0, kappa - z)",
    "squared-hinge": "Max(0, kappa - z)**2/2",
    "square": "(kappa - z)**2/2",
    "logistic": "log(1 + exp(kappa - z))",
}
ACTIVATIONS = {"sign": "sign(z)", "window": "sign(1 - Abs(z))"}
UNITS = {"relu": "Max(0, z)", "erf": "erf(z)", "square": "z**2", "linear": "z", "sign": "sign(z)"}
PRIORS = {"spherical": None, "binary": (-1, 1), "ternary": (-1, 0, 1)}
MOST_VALUES = 16
MARGINS, BETAS = (-2, 3), ("0.01", 1000)
ONE_STEP_SLIVER = "1e-4"  # the share above its capacity in which 1RSB on the sphere is refused
NEGATIVE_ENTROPY = (
    "ansatz rs has negative entropy for binary or other discrete weights above the capacity; use frozen"
)

COMMITTEE_BRANCHES = ("unspecialised", "specialised")
# By hidden units. At α/K = 50 the off-diagonal overlap is a difference of 10⁻⁶ near 1, and rounding sets the limit.
COMMITTEE_DIGITS: dict[int | str, int] = {2: 8, 3: 8, "inf": 9}


@dataclass(frozen=True)
class Definition:
    """`weights`, `cost` and `activation` are names or formulas, as a record shows them."""

    weights: str
    values: tuple[Fraction, ...] | None  # that a weight can take, ascending; None on the sphere
    cost: str
    cost_tree: Tree  # in the stability z and kappa
    activation: str
    activation_tree: (
        Tree  # in the field z; unless it is "sign", a sample costs 1 where it differs from the label
    )
    labels: str
    kappa: Fraction
    tree: str | None = None  # the hidden unit of a wide tree committee
    unit: Tree | None = None

    @property
    def is_the_papers(self) -> bool:
        """One of the paper's two perceptrons, by name. Their data are symmetric, so the labels make no difference."""
        named = self.weights in ("spherical", "binary") and (self.cost, self.activation) == ("step", "sign")
        return named and not self.tree and MARGINS[0] <= self.kappa <= MARGINS[1]

    def with_names(self, cost: str | None = None, activation: str | None = None) -> Definition:
        """With this named cost and activation in place of its own, and the name of its weights if they have one."""
        named = (
            name
            for name, values in PRIORS.items()
            if self.values == (values and tuple(map(Fraction, values)))
        )
        weights = self.weights if self.weights in PRIORS else next(named, self.weights)
        changes: dict[str, Any] = {"weights": weights}
        if cost:
            changes |= zip(("cost", "cost_tree"), _formula("cost", cost, COSTS, "z", "kappa"), strict=True)
        if activation:
            changes |= zip(
                ("activation", "activation_tree"), _formula("", activation, ACTIVATIONS, "z"), strict=True
            )
        return replace(self, **changes)

    def require_one_loss(self) -> None:
        if self.activation != "sign" and (self.cost != "step" or self.kappa):
            raise InputError(
                "activation cannot be given with a cost or a margin: a sample then costs 1 if it is misclassified"
            )

    def inputs(self) -> dict[str, Any]:
        """As a record names them. It leaves out the default activation and labels."""
        return {
            "kappa": self.kappa,
            "weights": self.weights,
            "cost": self.cost,
            "activation": None if self.activation == "sign" else self.activation,
            "labels": None if self.labels == "random" else self.labels,
        }


def read_weights(given: Weights) -> tuple[str, tuple[Fraction, ...] | None]:
    """Their name, which reads as the same weights, and their values."""
    if isinstance(given, str) and (name := given.lower()) in PRIORS:
        named = PRIORS[name]
        return name, tuple(map(Fraction, named)) if named else None
    allowed = f"weights must be {', '.join(PRIORS)}, or 2 to {MOST_VALUES} different numbers such as -1,0,1"
    entries = (
        re.split(r"\s*,\s*|\s+", given.strip(" []{}()"), maxsplit=MOST_VALUES)
        if isinstance(given, str)
        else given
    )
    try:
        listed = list(islice(entries, MOST_VALUES + 1))
    except TypeError:
        listed = []
    for entry in listed:
        inputs.require_digits("a weight", entry)
    try:
        values = sorted(inputs.exact("weights", entry) for entry in listed)
    except InputError:
        values = []
    if not 2 <= len(set(values)) == len(values) <= MOST_VALUES:
        raise InputError(f"{allowed}; got {inputs.shown(given)}")
    if any(value and not Fraction(1, 100) <= abs(value) <= 100 for value in values):
        raise InputError(f"weights must be 0, or from 0.01 to 100 in size; got {inputs.shown(given)}")
    return ",".join(map(inputs.exact_text, values)), tuple(values)


def _formula(option: str, given: Formula, named: dict[str, str], *names: str) -> tuple[str, Tree]:
    if not isinstance(given, str) and not hasattr(given, "free_symbols"):
        raise InputError(
            f"{option} must be a name, a formula as text, or a SymPy expression; got {inputs.shown(given)}"
        )
    text = (given if isinstance(given, str) else formulas.written(given)).strip()
    if (name := text.lower().replace("_", "-")) in named:
        return name, formulas.parse(option, named[name], names)
    if re.fullmatch(r"[a-z_-]*", name) and not set(name.split("-")) <= {"", *names} or not name:
        raise InputError(
            f"{option} must be {', '.join(named)}, or a formula in {' and '.join(names)}; got {inputs.shown(text)}"
        )
    tree = formulas.parse(option, text, names)
    return " ".join(text.split()), tree


def define(
    weights: Weights = "spherical",
    cost: Formula = "step",
    activation: Formula = "sign",
    labels: str = "random",
    kappa: Real = 0,
    tree: Formula = None,
) -> Definition:
    definition = Definition(
        *read_weights(weights),
        *_formula("cost", cost, COSTS, "z", "kappa"),
        *_formula("activation", activation, ACTIVATIONS, "z"),
        inputs.choice("labels", labels, ("random", "plus")),
        inputs.exact("kappa", kappa, *MARGINS),
        *(() if tree is None else _formula("tree", tree, UNITS, "z")),
    )
    if definition.activation in ACTIVATIONS:  # a formula may yet turn out to be the sign
        definition.require_one_loss()
    return definition
