"""Which entries the tables hold, and the call of a public function that computes each."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from numerics.api import asymptote, injectivity, perceptron, teaching

# The public function for each `quantity` of a record.
FUNCTIONS: dict[str, Callable[..., Any]] = {
    "energy": perceptron.ground_state,
    "capacity": perceptron.capacity,
    "constant": asymptote.constant,
    "teacher": teaching.teacher,
    "teacher_thresholds": teaching.teacher_thresholds,
    "instability": perceptron.instability,
    "injectivity": injectivity.injectivity,
}

CERTIFIED = "Newton iteration, then the stationary point enclosed in ball arithmetic"
CLOSED = "closed form, enclosed in ball arithmetic"
BRACKETED = "sign change of the replicon, bracketed"
NEWTON = "Newton iteration, confirmed at two precisions"
RECURSION = "Parisi recursion, confirmed at two resolutions"
EXTRAPOLATED = "Parisi recursion, extrapolated in the number of steps"
PARISI = "Parisi's equation, confirmed on two discretisations"
CROSSING = "the energy's crossing of 1, bracketed"
GRIDS = "double-precision quadrature, confirmed on two grids"


@dataclass(frozen=True)
class Request:
    """`inputs` are spelt as the record spells them."""

    quantity: str
    inputs: dict[str, Any]
    digits: int
    method: str

    @property
    def certified(self) -> bool:
        return self.method in (CERTIFIED, CLOSED)

    def is_met_by(self, entry: dict[str, Any]) -> bool:
        wanted = {name: getattr(self, name) for name in ("quantity", "digits", "method", "certified")}
        return all(entry.get(name) == value for name, value in (wanted | self.inputs).items())

    def __str__(self) -> str:
        return " ".join([self.quantity, *(f"{name}={value}" for name, value in self.inputs.items())])


def _model(ansatz: str, kappa: str = "0", spectrum: str = "iid") -> dict[str, str]:
    weights = "binary" if ansatz == "frozen" else "spherical"
    return {"weights": weights, "spectrum": spectrum, "ansatz": ansatz, "kappa": kappa}


def _energies(alphas: str, digits: int, method: str, *model: str) -> list[Request]:
    return [Request("energy", _model(*model) | {"alpha": alpha}, digits, method) for alpha in alphas.split()]


def _capacities(kappas: str, digits: int, method: str, ansatz: str, spectrum: str = "iid") -> list[Request]:
    return [Request("capacity", _model(ansatz, kappa, spectrum), digits, method) for kappa in kappas.split()]


def _students(alphas: str, digits: int, method: str, weights: str, hidden: int | str) -> list[Request]:
    model = {"weights": weights, "hidden": hidden}
    return [Request("teacher", model | {"alpha": alpha}, digits, method) for alpha in alphas.split()]


_FAR = "2.5 3 4 5 6 7 8 9 10 15 20 30 50 100 200 500 1000 2000 5000 10000 20000 50000 100000 200000 500000 1000000"
_NEAR = "2.01 2.02 2.05 2.1 2.2 2.3"
_WITH_MARGIN = "1 2 3 4 5 10 100 1000 1000000"
_STEPPED, _STEPPED_FAR = "2.5 3 4 5 10 20 50 100 1000", "10000 100000 1000000"
_ORTHOGONAL = "3 4 5 10 100 1000 10000"


def _certified(ansatz: str, near_capacity: str, first_at_half: str, first_at_one: str) -> list[Request]:
    return [
        *_energies(f"{near_capacity} {_FAR}", 50, CERTIFIED, ansatz),
        *_energies(f"{first_at_half} {_WITH_MARGIN}", 50, CERTIFIED, ansatz, "0.5"),
        *_energies(f"{first_at_one} {_WITH_MARGIN}", 50, CERTIFIED, ansatz, "1"),
    ]


PLAN: dict[str, list[Request]] = {
    "spherical-rs": _certified("rs", _NEAR, "", "0.6"),
    "spherical-1rsb": _certified("1rsb", _NEAR, "", "0.6"),
    "binary-frozen": _certified("frozen", "0.84 0.85 0.9 1 1.2 1.5 2", "0.5", "0.5"),
    "spherical-2rsb": _energies(f"{_STEPPED} {_STEPPED_FAR}", 30, RECURSION, "2rsb"),
    "spherical-full": _energies(f"{_NEAR} {_FAR}", 12, PARISI, "full"),
    "spherical-full-margin": [
        *_energies(_WITH_MARGIN, 12, PARISI, "full", "0.5"),
        *_energies(f"0.6 {_WITH_MARGIN}", 12, PARISI, "full", "1"),
    ],
    "orthogonal": [
        # At κ = 0 the sphere sees only the span of the data, so its energies are those of i.i.d. data.
        *_energies(_ORTHOGONAL, 50, NEWTON, "rs", "0", "orthogonal"),
        *_energies(f"1.5 2 {_ORTHOGONAL}", 50, NEWTON, "rs", "0.5", "orthogonal"),
        *_energies(_ORTHOGONAL, 50, NEWTON, "1rsb", "0", "orthogonal"),
        *_energies(f"1.5 2 {_ORTHOGONAL}", 50, NEWTON, "1rsb", "0.5", "orthogonal"),
        *_energies(f"1 1.5 2 {_ORTHOGONAL}", 50, NEWTON, "frozen", "0", "orthogonal"),
    ],
    "teacher": [
        *_students("0.1 0.2 0.5 1 2 3 4 5 10 20 50 100 1000 10000 1000000", 50, CERTIFIED, "spherical", 1),
        *_students("0.1 0.2 0.5 0.8 1 1.1 1.2", 50, CERTIFIED, "binary", 1),
        *_students("0.5 1 2 3 4 5 10 20", 8, GRIDS, "spherical", 2),
        *_students("1 2 5 10 20", 8, GRIDS, "spherical", 3),
        *_students("1 2 5 8 10 20", 9, GRIDS, "spherical", "inf"),
    ],
    "capacity": [
        *_capacities("-1 -0.5 0 0.5 1 2", 50, CLOSED, "rs"),
        *_capacities("-1 -0.5", 50, CERTIFIED, "1rsb"),
        *_capacities("-1 -0.5", 30, RECURSION, "2rsb"),
        *_capacities("-2 -1.5 -1 -0.5", 10, PARISI, "full"),
        *_capacities("0 0.05 0.5 1", 50, CERTIFIED, "frozen"),
        *_capacities("0 0.5", 50, NEWTON, "rs", "orthogonal"),
        *_capacities("0 0.5", 50, NEWTON, "frozen", "orthogonal"),
    ],
    "tree": [
        Request("capacity", {"tree": unit} | _model(ansatz, kappa), digits, method)
        for unit in ("relu", "erf", "square")
        for ansatz, digits, method in (("rs", 50, NEWTON), ("1rsb", 50, NEWTON), ("full", 6, EXTRAPOLATED))
        for kappa in ("0", "0.5")
    ],
    "constant": [
        Request("constant", {"weights": "spherical", "ansatz": "full"}, 50, CLOSED),
        Request("constant", {"weights": "binary", "ansatz": "frozen"}, 50, CERTIFIED),
    ],
    "injectivity": [
        Request("injectivity", {"ansatz": ansatz}, digits, CROSSING)
        for ansatz, digits in (("rs", 50), ("1rsb", 50), ("2rsb", 15), ("full", 10))
    ],
    "thresholds": [
        Request("teacher_thresholds", {"weights": "spherical", "hidden": 1}, 50, NEWTON),
        Request("teacher_thresholds", {"weights": "binary", "hidden": 1}, 50, NEWTON),
        *(
            Request("teacher_thresholds", {"weights": "spherical", "hidden": hidden}, digits, GRIDS)
            for hidden, digits in ((2, 8), (3, 8), ("inf", 9))
        ),
        *(
            Request("instability", {"weights": weights, "kappa": "0", "beta": beta}, 20, BRACKETED)
            for weights in ("spherical", "binary")
            for beta in ("1.6", "2", "2.5", "3", "4", "5", "7", "10", "20", "50", "200", "1000")
        ),
    ],
}
