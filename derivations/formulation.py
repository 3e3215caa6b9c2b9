"""From a model, an ansatz and a quantity to the functional that a solver takes."""

from __future__ import annotations

from typing import Literal, get_args

from derivations.errors import NotDerivable
from derivations.functional import AnyFunctional, Functional
from derivations.model import Ansatz, Discrete, Independent, Model, Rotational
from derivations.models import fixed_spectrum
from derivations.replica import capacity, finite_temperature, zero_temperature

Quantity = Literal["energy", "free_energy", "entropy", "capacity"]

MOST_STEPS = 32
_STEPS = {"rs": 0} | {f"{steps}rsb": steps for steps in range(1, MOST_STEPS + 1)}


def steps_of(ansatz: str) -> int:
    if not isinstance(ansatz, str) or ansatz.lower() not in _STEPS:
        raise NotDerivable(f"ansatz must be rs, or 1rsb to {MOST_STEPS}rsb; got {ansatz!r}")
    return _STEPS[ansatz.lower()]


def formulate(model: Model, ansatz: str | Ansatz = "rs", quantity: Quantity = "energy") -> AnyFunctional:
    """The functional whose stationary value is a quantity of the model, with the steps that derive it.

    `ansatz` is "rs", or "1rsb" to "32rsb". `quantity` is the ground-state "energy", the "free_energy" at a finite β, the
    "entropy" of the weights that give every sample the least cost, or the "capacity" at which there are none.
    The ground state of discrete weights is frozen: it is the free energy of this ansatz at the β where its entropy
    vanishes. Where `kappa` is a parameter, its value is `model.margin`.

    >>> formulate(Model(), "1rsb", "capacity").variables
    (Omega, q0)
    """
    if quantity not in get_args(Quantity):
        raise NotDerivable(f"quantity must be one of {', '.join(get_args(Quantity))}; got {quantity!r}")
    ansatz = ansatz if isinstance(ansatz, Ansatz) else Ansatz(steps_of(ansatz))
    model = model.constraints if quantity in ("entropy", "capacity") else model
    prior, loss, discrete = model.prior, model.loss, isinstance(model.prior, Discrete)
    if quantity == "entropy" or (quantity == "capacity" and discrete):
        if not loss.has_room:
            raise NotDerivable("the solutions have an entropy only if the cost is least on a whole interval")
        if ansatz.steps:
            raise NotDerivable("the entropy of the solutions is derived at rs")
    if model.tree and (discrete or model.data != Independent() or quantity not in ("energy", "capacity")):
        raise NotDerivable("a tree is derived on the sphere, for independent data, at zero temperature")
    if isinstance(model.data, Rotational):
        return fixed_spectrum.functional(prior, loss, ansatz, quantity)
    match quantity:
        case "energy" if discrete:
            return finite_temperature.frozen(prior, loss, ansatz)
        case "energy":
            return zero_temperature.energy(loss, ansatz, model.tree)
        case "free_energy":
            return finite_temperature.thermal(prior, loss, ansatz)
        case "entropy":
            return finite_temperature.entropy(prior, loss, ansatz)
    return (
        capacity.discrete(prior, loss, ansatz) if discrete else capacity.spherical(loss, ansatz, model.tree)
    )


def ground_state_functional(ansatz: str = "1rsb") -> Functional:
    """The functional whose maximum is the ground-state energy of the spherical perceptron.

    >>> ground_state_functional("1rsb").variables
    (chi, Omega, q0)
    """
    return formulate(Model(), Ansatz(steps_of(ansatz))).at({})
