"""How the samples lie about the margin in a ground state."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import mpmath

from numerics.api.records import Record
from numerics.api.request import Request
from numerics.errors import InputError, NoSolution, Status
from numerics.io.grids import Grid
from numerics.io.inputs import ENGINES, Real
from numerics.io.rounding import Mpf, Rounded, digits_above, rounded

_DIGITS, _OF_THE_STATE = 4, 10
_MOST_LEFT_OUT = 0.2  # of the stabilities


@dataclass(frozen=True, repr=False)
class Stabilities(Record):
    """The law of a sample's stability z = y·w·x/√d in a ground state.

    A share `on_margin` of the samples has z = κ exactly, and none lies within `gap` below it. The others have the
    `density` at each of `z`, right to four decimal places, or four digits where it exceeds 1. A share `errors` of the
    samples lies below the gap.
    """

    quantity = "stabilities"

    alpha: Fraction
    kappa: Fraction
    ansatz: str
    errors: Mpf
    on_margin: Mpf
    gap: Mpf
    status: Status
    z: list[Mpf]
    density: list[Mpf]

    def _columns(self) -> dict[str, list[str]]:
        return {name: [part.text for part in getattr(self, name)] for name in ("z", "density")}

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | self._columns()

    def _plain(self, name: str, value: Any) -> Any:
        return [] if isinstance(value, list) else super()._plain(name, value)

    def _rows(self) -> list[tuple[str, Any]]:
        return [row for row in super()._rows() if row[0] not in ("z", "density")]

    def __repr__(self) -> str:
        return f"{super().__repr__()}\n\n{Grid.of(self._columns())!r}"


def _shown(coarse: float, fine: float, least: float = 0) -> Rounded | None:
    """To its digits, with a last place no smaller than `least`, if the two agree in them."""
    if fine <= least / 2:
        return Rounded("0") if abs(fine - coarse) <= least / 2 else None
    fine = max(fine, least)
    digits = min(_DIGITS, digits_above(fine, least))
    return rounded(mpmath.mpf(fine), digits) if digits_above(fine, 2 * abs(fine - coarse)) >= digits else None


def stabilities(alpha: Real, ansatz: str = "full", *, kappa: Real = 0) -> Stabilities:
    """The distribution of the stabilities in the ground state of the spherical perceptron with the step cost.

    `ansatz` is "rs", "1rsb" to "16rsb", or "full", and `alpha` lies above its capacity. A stability at which two
    discretisations disagree on the density is left out.

    >>> print(stabilities(4, "rs").gap)
    1.538
    """
    ansatz = "full" if ansatz is None else ansatz
    model = {"weights": "spherical", "cost": "step", "activation": "sign", "labels": "random", "kappa": kappa}
    request = Request.of(
        "energy",
        ansatz,
        "iid",
        False,
        _OF_THE_STATE,
        ENGINES[0],
        False,
        **model,
    )
    ratio, margin = request.checked(alpha), request.definition.kappa

    from numerics.api.answer import setup_of
    from numerics.problems.solve import solve
    from numerics.problems.stabilities import PLACES, laws
    from numerics.problems.task import Task

    # At a negative margin, full RSB has no χ to resolve, and its last digits are slow.
    digits = 6 if margin < 0 and request.ansatz == "full" else request.digits
    task = Task(setup_of(request), "energy", request.ansatz, digits, ratio, sliver=request.offer.sliver)
    _, solution, status = solve(task)
    if not solution.value:
        raise InputError(
            f"alpha must exceed the {request.ansatz} capacity: up to there many weights make no error"
        )
    coarse, fine = laws(solution, ratio, margin)
    shares: dict[str, Any] = {
        n: _shown(getattr(coarse, n), getattr(fine, n)) for n in ("errors", "on_margin", "gap")
    }
    pairs = zip(fine.z, coarse.density, fine.density, strict=True)
    points = {
        Rounded(f"{z:.5f}".rstrip("0").rstrip(".")): _shown(one, other, 10.0**-PLACES)
        for z, one, other in pairs
    }
    kept = {z: density for z, density in points.items() if density is not None}
    if any(share is None for share in shares.values()) or len(kept) < (1 - _MOST_LEFT_OUT) * len(points):
        raise NoSolution(
            f"the law of the stabilities did not settle to {_DIGITS} digits",
            advice="use an ansatz with fewer steps",
        )
    return Stabilities(
        _DIGITS,
        ratio,
        margin,
        str(request.ansatz),
        status=status,
        z=list(kept),
        density=list(kept.values()),
        **shares,
    )
