"""The constant C in R ≈ C/√α."""

from __future__ import annotations

from dataclasses import dataclass

from numerics.api import request
from numerics.api.records import Record
from numerics.errors import InputError, Status
from numerics.io import inputs
from numerics.io.inputs import DEFAULT_DIGITS, ENGINES
from numerics.io.rounding import Mpf

_MOST_DIGITS = {"spherical": 100_000, "binary": 500}
_STEPPED = ("rs", *(f"{steps}rsb" for steps in range(1, 17)))


@dataclass(frozen=True, repr=False)
class Constant(Record):
    """`constant` is the limit of √α·R. For binary weights, `b_star` is the limit of √α·β*."""

    quantity = _main = "constant"

    weights: str
    cost: str
    spectrum: str
    ansatz: str
    constant: Mpf
    order_parameters: dict[str, Mpf]
    status: Status


def _ansatz(given: str | None, weights: str) -> str:
    """The one ansatz that has a finite constant, if `given` names it."""
    finite, others = ("frozen", ("1rsb",)) if weights == "binary" else ("full", ())
    name = given.lower() if isinstance(given, str) else given
    if name == "rs" and weights == "binary":
        raise InputError(
            "ansatz rs has negative entropy and no finite constant for binary weights; use frozen"
        )
    if weights == "spherical" and isinstance(name, str) and name in _STEPPED:
        growth = {"rs": "alpha^(1/6)", "1rsb": "(log alpha)^(1/4)"}.get(
            name, f"the fourth root of a {_STEPPED.index(name)}-fold iterated logarithm of alpha"
        )
        raise InputError(f"ansatz {name} has no finite constant: sqrt(alpha) R grows like {growth}; use full")
    if given is not None:
        inputs.choice("ansatz", given, (finite, *others), f" for the constant of {weights} weights")
    return finite


def constant(
    ansatz: str | None = None,
    *,
    weights: str = "spherical",
    digits: int | str = DEFAULT_DIGITS,
    engine: str = ENGINES[0],
    certify: bool = False,
) -> Constant:
    """The limit of √α·R as α → ∞, by the replica method.

    `ansatz` is "full" for spherical weights, and "frozen" (or "1rsb") for binary ones. With finitely many steps the
    sphere has no finite constant, and that is an `InputError`. `certify` adds rigorous enclosures.

    >>> constant(digits=10).to_dict()["constant"]
    '2.181373283'
    """
    weights = inputs.choice("weights", weights, _MOST_DIGITS)
    chosen, engine = _ansatz(ansatz, weights), inputs.choice("engine", engine, ENGINES)
    certify = request.certifying(certify, engine)
    wanted = inputs.count("digits", digits, _MOST_DIGITS[weights], f" for {weights} weights")

    from numerics.problems import constants

    solution, stable = (constants.binary if weights == "binary" else constants.spherical)(wanted, engine)
    status = "stable" if stable else "undetermined"
    record = Constant._of(
        solution, wanted, weights=weights, cost="step", spectrum="iid", ansatz=chosen, status=status
    )
    if not certify:
        return record
    from numerics.proof import certificates

    return record._certified(certificates.constant(weights, wanted))
