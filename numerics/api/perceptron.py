"""The perceptron with random labels: its ground state, its capacity and its free energy."""

from __future__ import annotations

from fractions import Fraction
from typing import TYPE_CHECKING, Any

from numerics.api import offers
from numerics.api.records import Capacity, GroundState, Instability, ThermalState
from numerics.api.request import Request
from numerics.io import inputs
from numerics.io.definitions import MARGINS, Formula, Weights, define
from numerics.io.inputs import DEFAULT_DIGITS, ENGINES, Real
from numerics.io.rounding import rounded
from numerics.io.spectra import Spectrum

if TYPE_CHECKING:
    from numerics.api.equations import SaddlePointEquations


def _record(quantity: str, alpha: Real | None = None, **options: Any) -> Any:
    request = Request.of(quantity, **options)
    ratio = request.checked(alpha)

    from numerics.api.answer import answer  # only now, as it imports SymPy

    return answer(request, ratio)


def ground_state(
    alpha: Real,
    ansatz: str | None = None,
    *,
    weights: Weights = "spherical",
    kappa: Real = 0,
    cost: Formula = "step",
    activation: Formula = "sign",
    labels: str = "random",
    tree: Formula = None,
    spectrum: Spectrum = "iid",
    keep_small: bool = False,
    digits: int | str | None = None,
    engine: str = ENGINES[0],
    certify: bool = False,
) -> GroundState:
    """The ground-state energy and Rademacher complexity of the perceptron.

    `alpha` is the number of samples per dimension, and `kappa` the margin, from −2 to 3. The manual has a table of the
    combinations that are offered, with their limits. On the sphere `ansatz` is "rs", "1rsb" (the default, but RS where
    that is stable), "2rsb" to "16rsb", or "full". For discrete weights it is "frozen" (the default) or "2rsb".
    `digits` is 15 by default, and 6 for "full".
    `weights` is "spherical", "binary", "ternary", or the values of a weight. `cost` is "step", "hinge",
    "squared-hinge", "square", "logistic", or a formula in `z` and `kappa`, as text or a SymPy expression.
    `activation` is "sign", "window", or a formula in `z` that takes the values ±1. `labels` is "random" or "plus".
    `tree` makes it a wide tree committee on the sphere, with the step cost: its hidden unit is "relu", "erf", "square" or a
    continuous formula in `z`, and `alpha` counts samples per weight.
    Every spelling of a function or a set of weights gets the same answer.
    `spectrum` is "iid", "orthogonal", a file of eigenvalues, or the eigenvalues themselves. Round-off, up to 1e-13 of
    the largest (2e-6 in single precision), is dropped with a `Notice`; `keep_small` keeps every positive value.
    `certify` adds rigorous enclosures, for i.i.d. data and the ansätze "rs", "1rsb" and "frozen".
    Raises `InputError` for a bad argument, and `NoSolution` if the digits cannot be reached.

    >>> ground_state(4, digits=20).to_dict()["energy"]
    '0.30947159160522051931'
    >>> ground_state(3, cost="Max(0, kappa - z)", kappa=1).to_dict()["energy"]
    '1.72172041023409'
    """
    return _record("energy", **locals())


def capacity(
    ansatz: str | None = None,
    *,
    weights: Weights = "spherical",
    kappa: Real = 0,
    cost: Formula = "step",
    activation: Formula = "sign",
    labels: str = "random",
    tree: Formula = None,
    spectrum: Spectrum = "iid",
    keep_small: bool = False,
    digits: int | str | None = None,
    engine: str = ENGINES[0],
    certify: bool = False,
) -> Capacity:
    """The storage capacity: Gardner's, Krauth and Mézard's, or at a negative margin that of any ansatz on the sphere.

    The arguments are those of `ground_state`. For any cost, it is the α up to which every sample can have the least cost.

    >>> capacity(weights="binary", digits=10).to_dict()["capacity"]
    '0.8330785997'
    """
    return _record("capacity", **locals())


def finite_temperature(
    alpha: Real,
    beta: Real,
    ansatz: str | None = None,
    *,
    weights: Weights = "spherical",
    kappa: Real = 0,
    cost: Formula = "step",
    activation: Formula = "sign",
    labels: str = "random",
    spectrum: Spectrum = "iid",
    keep_small: bool = False,
    digits: int | str = DEFAULT_DIGITS,
    engine: str = ENGINES[0],
    certify: bool = False,
) -> ThermalState:
    """Free energy, energy and entropy, for β from 0.01 to 1000 and α up to 100. `ansatz` is "rs" (default) or "1rsb".

    The model is given as for `ground_state`.

    >>> finite_temperature(1, 2, digits=10).to_dict()["free_energy"]
    '0.2981673748'
    """
    return _record("free_energy", **locals())


def instability(
    beta: Real,
    *,
    weights: str = "spherical",
    kappa: Real = 0,
    digits: int | str = 8,
    engine: str = ENGINES[0],
) -> Instability:
    """The de Almeida–Thouless line: the α beyond which RS is locally unstable at this β."""
    weights, coldness = (
        inputs.choice("weights", weights, ("spherical", "binary")),
        inputs.exact("beta", beta, "0.01", 1000),
    )
    definition, engine = define(weights, kappa=kappa), inputs.choice("engine", engine, ENGINES)
    wanted = inputs.count("digits", digits, 20)

    from numerics.api.models import model_of
    from numerics.problems.task import Setup
    from numerics.problems.thermal import instability_line

    ratio = instability_line(Setup(model_of(definition), None, engine), coldness, wanted)
    return Instability(
        beta=coldness, kappa=definition.kappa, weights=weights, alpha=rounded(ratio, wanted), digits=wanted
    )


def saddle_point_equations(
    alpha: Real,
    ansatz: str = "1rsb",
    *,
    kappa: Real = 0,
    digits: int | str = DEFAULT_DIGITS,
    engine: str = ENGINES[0],
) -> SaddlePointEquations:
    """The ground-state functional and its derivatives, as functions of the order parameters.

    >>> import mpmath
    >>> mpmath.nstr(mpmath.findroot(saddle_point_equations(4, "rs").residuals, 1)[0], 8)
    '1.1829869'
    """
    parameters: dict[str, Fraction] = {
        "alpha": inputs.positive("alpha", alpha, "1e12"),
        "kappa": inputs.exact("kappa", kappa, *MARGINS),
    }
    ansatz = inputs.choice("ansatz", ansatz, ("rs", "1rsb"))
    offer = offers.offer_for(offers.Combination("energy", "spherical", "iid", "paper", ansatz))
    assert offer
    wanted = inputs.count("digits", digits, offer.most_digits, f" for ansatz {ansatz}")
    engine = inputs.choice("engine", engine, ENGINES)

    from derivations.formulation import ground_state_functional
    from numerics.api.equations import SaddlePointEquations

    return SaddlePointEquations(ground_state_functional(ansatz), parameters, wanted, engine)
