"""The options of a request for the perceptron, read and checked in one place. Only a formula makes this import SymPy."""

from __future__ import annotations

import warnings
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, Protocol

from numerics.api import offers
from numerics.api.offers import ANSATZES, Combination, Offer
from numerics.api.records import Capacity, GroundState, Record, ThermalState
from numerics.errors import InputError, Notice, RefusedPoint
from numerics.io import formulas, inputs
from numerics.io.definitions import ACTIVATIONS, BETAS, COSTS, Definition, define
from numerics.io.inputs import Real
from numerics.io.spectra import ReadSpectrum, Spectrum, read_spectrum

_RECORDS = {"energy": GroundState, "free_energy": ThermalState, "capacity": Capacity}


class Sweepable(Protocol):
    """What the options of a curve fix in each of its records. The solver picks the field `label` among `choices`."""

    @property
    def kind(self) -> type[Record]: ...
    @property
    def fixed(self) -> dict[str, Any]: ...
    @property
    def label(self) -> str: ...
    @property
    def choices(self) -> tuple[str, ...]: ...
    @property
    def certify(self) -> bool: ...
    def checked(self, alpha: Any) -> Fraction: ...


def certifying(certify: bool, engine: str, uncovered: str | None = None) -> bool:
    """Whether a certificate is wanted. `uncovered` names what, in this request, no proof covers."""
    if inputs.switch("certify", certify) and uncovered:
        raise InputError(f"certify is not offered for {uncovered}")
    if certify and engine != "arb":
        raise InputError(f"certify needs engine arb; got {inputs.shown(engine)}")
    return certify


def in_range(alpha: Real, lowest: str | None, highest: str) -> Fraction:
    """With no `lowest`, any positive α will do."""
    try:
        return (
            inputs.exact("alpha", alpha, lowest, highest)
            if lowest
            else inputs.positive("alpha", alpha, highest)
        )
    except InputError as error:
        raise RefusedPoint(*error.args) from None


def canonical(definition: Definition) -> Definition:
    """With names for its weights, cost and activation, if it spells named ones."""
    if definition.kappa and not formulas.mentions(definition.cost_tree, "kappa"):
        warnings.warn("kappa has no effect, as the cost does not hold it", Notice, stacklevel=5)
    definition = definition.with_names()
    if definition.cost in COSTS and definition.activation in ACTIVATIONS and not definition.tree:
        return definition
    from numerics.api.models import by_name, refusing, tree_of

    with refusing(definition):
        return by_name(definition if tree_of(definition.unit) else replace(definition, tree=None, unit=None))


def require_plain_tree(named: Definition, iid: bool) -> None:
    if named.tree and (named.values or not iid or (named.cost, named.activation) != ("step", "sign")):
        raise InputError(f"tree is offered {offers.PLAIN_TREE}")


def _kind_of_loss(definition: Definition) -> str:
    if definition.is_the_papers:
        return offers.PAPER[0]
    if definition.tree:
        return offers.TREE[0]
    smooth = definition.cost == "logistic"
    if definition.cost not in COSTS or definition.activation not in ACTIVATIONS:
        from numerics.api.models import model_of, refusing

        with refusing(definition):
            smooth = model_of(definition).loss.is_smooth
    return (offers.SMOOTH if smooth else offers.QUADRATIC)[0]


def _synonym(combination: Combination) -> Combination:
    """For discrete weights the frozen state is a 1RSB one. At finite β, that ansatz has other solutions too."""
    if combination.weights in offers.DISCRETE and combination.ansatz in ("1rsb", "frozen"):
        return combination._replace(ansatz="1rsb" if combination.quantity in offers.THERMAL else "frozen")
    return combination


def _default_ansatz(combination: Combination, margin: Fraction) -> str:
    """The one whose limits hold where the solver is left to choose."""
    quantity, weights, data, loss, _ = combination
    if quantity in offers.THERMAL:
        return "rs"
    if weights in offers.DISCRETE:
        return "frozen"
    if quantity in offers.CAPACITY:
        return "rs" if loss in offers.PAPER and margin >= 0 else "1rsb"
    return "rs" if data in offers.SPECTRUM and loss in offers.OTHER else "1rsb"


def _where(combination: Combination) -> str:
    quantity, _, data, loss, _ = combination
    return (
        " with a smooth cost" * (loss in offers.SMOOTH)
        + " with a spectrum" * (data in offers.SPECTRUM)
        + " at finite beta" * (quantity in offers.THERMAL)
    )


def _refusal(combination: Combination, weights: str, given: Any) -> InputError:
    reason = offers.reason_against(combination) if combination.ansatz in ANSATZES else ""
    if combination.weights in offers.DISCRETE and combination.quantity in offers.CAPACITY and reason:
        return InputError(
            reason if combination.ansatz == "rs" else reason.replace("it", f"ansatz {combination.ansatz}", 1)
        )
    allowed = [name for name in ANSATZES if offers.offer_for(_synonym(combination._replace(ansatz=name)))]
    listed = ", ".join(allowed).replace(", ".join(offers.TWO + offers.MORE), f"2rsb to {offers.MORE[-1]}")
    got = f"got {inputs.shown(given)}" + f": {reason}" * bool(reason)
    return InputError(f"ansatz must be one of {listed} for {weights} weights{_where(combination)}; {got}")


@dataclass(frozen=True)
class Request:
    """Everything but α. `definition` is as it was spelt, for the record, and `named` is what is solved.

    `ansatz` is None where the solver is to choose between RS and 1RSB.
    """

    quantity: str
    definition: Definition
    named: Definition
    spectrum: ReadSpectrum
    ansatz: str | None
    beta: Fraction | None
    digits: int
    engine: str
    certify: bool
    offer: Offer
    label = "ansatz"

    @classmethod
    def of(
        cls,
        quantity: str,
        ansatz: Any,
        spectrum: Spectrum,
        keep_small: bool,
        digits: int | str | None,
        engine: str,
        certify: bool,
        beta: Real | None = None,
        **model: Any,
    ) -> Request:
        """From the arguments of a public function. `model` holds those of `define`."""
        inverse_temperature = inputs.exact("beta", beta, *BETAS) if quantity in offers.THERMAL else None
        definition, engine = define(**model), inputs.choice("engine", engine, inputs.ENGINES)
        read, named = read_spectrum(spectrum, keep_small), canonical(definition)
        weights, data = "discrete" if named.values else "spherical", "spectrum" if read.eigenvalues else "iid"
        require_plain_tree(named, not read.eigenvalues)
        combination = Combination(quantity, weights, data, _kind_of_loss(named), str(ansatz).lower())
        if ansatz is None:
            combination = combination._replace(ansatz=_default_ansatz(combination, named.kappa))
        combination, margin = _synonym(combination), named.kappa if named.is_the_papers else None
        if not (offer := offers.offer_for(combination, margin)):
            raise _refusal(combination, definition.weights, ansatz)
        chosen = combination.ansatz
        certify = certifying(
            certify, engine, None if offer.certifiable else offers.why_uncertified(combination)
        )
        context = f" for ansatz {chosen}{_where(combination)}"
        digits = inputs.count(
            "digits", offer.default_digits if digits is None else digits, offer.most_digits, context
        )
        free = (
            ansatz is None and weights in offers.SPHERE and (chosen == "1rsb" or quantity in offers.CAPACITY)
        )
        return cls(
            quantity,
            definition,
            named,
            read,
            None if free else chosen,
            inverse_temperature,
            digits,
            engine,
            certify,
            offer,
        )

    @property
    def kind(self) -> Any:
        """The class of its record."""
        return _RECORDS[self.quantity]

    @property
    def fixed(self) -> dict[str, Any]:
        """The fields of its record that no solver decides."""
        beta, tree = ({}, {"tree": self.definition.tree}) if self.beta is None else ({"beta": self.beta}, {})
        return {
            **beta,
            **self.definition.inputs(),
            **tree,
            "spectrum": self.spectrum.name,
            "digits": self.digits,
        }

    @property
    def choices(self) -> tuple[str, ...]:
        return (self.ansatz,) if self.ansatz else ("rs", "1rsb")

    def checked(self, alpha: Real | None) -> Fraction:
        """α, if the offer holds it. A capacity has none."""
        if self.offer.alpha is None:
            return Fraction(0)
        value, (least, why) = in_range(alpha, *self.offer.alpha), offers.WARM_ORTHOGONAL  # type: ignore[arg-type]
        is_warm_sphere = self.beta and not self.named.values
        if is_warm_sphere and value < Fraction(least) and len(set(self.spectrum.eigenvalues or ())) == 1:
            raise RefusedPoint(f"alpha must be at least {least} for orthogonal data at finite beta: {why}")
        return value
