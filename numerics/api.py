"""The public functions. They check their arguments before SymPy is even imported."""

from __future__ import annotations

from fractions import Fraction
from typing import TYPE_CHECKING

from numerics import inputs
from numerics.inputs import DEFAULT_DIGITS, ENGINES, Real
from numerics.records import GroundState, Status, rounded

if TYPE_CHECKING:
    from numerics.problems.equations import SaddlePointEquations

MOST_DIGITS = {"rs": 1000, "1rsb": 100}


def ground_state(
    alpha: Real,
    ansatz: str | None = None,
    *,
    kappa: Real = 0,
    digits: int | str = DEFAULT_DIGITS,
    engine: str = ENGINES[0],
) -> GroundState:
    """The ground-state energy and Rademacher complexity of the spherical perceptron.

    `alpha` is the number of samples per dimension, up to 1e12, and `kappa` the margin, from −2 to 3.
    `ansatz` is "rs" (up to 1000 digits) or "1rsb" (up to 100); by default 1RSB, or RS where that is stable.
    Raises `InputError` for a bad argument, and `NoSolution` if the digits cannot be reached.

    >>> ground_state(4, digits=20).to_dict()["energy"]
    '0.30947159160522051931'
    """
    ratio, margin = inputs.positive("alpha", alpha, "1e12"), inputs.exact("kappa", kappa, -2, 3)
    chosen = "1rsb" if ansatz is None else inputs.choice("ansatz", ansatz, MOST_DIGITS)
    wanted = inputs.count("digits", digits, MOST_DIGITS[chosen], f" for ansatz {chosen}")
    engine = inputs.choice("engine", engine, ENGINES)

    from numerics.problems.ground_state import solve

    solution = solve(chosen, ratio, margin, wanted, engine)
    status: Status = "undetermined"
    if solution is None:
        energy, rademacher, point = 0, 1, {}
        if margin >= 0:
            status, chosen = "stable", "rs" if ansatz is None else chosen
    else:
        energy, rademacher, point = solution.value, solution.observables["rademacher"], solution.point
        status = "bound" if chosen == "rs" else status
    return GroundState(
        alpha=ratio,
        kappa=margin,
        weights="spherical",
        cost="step",
        spectrum="iid",
        ansatz=chosen,
        energy=rounded(energy, wanted),
        rademacher=rounded(rademacher, wanted) if margin == 0 else None,
        order_parameters={name: rounded(value, wanted) for name, value in point.items()},
        status=status,
        digits=wanted,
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
        "kappa": inputs.exact("kappa", kappa, -2, 3),
    }
    ansatz = inputs.choice("ansatz", ansatz, MOST_DIGITS)
    wanted = inputs.count("digits", digits, MOST_DIGITS[ansatz], f" for ansatz {ansatz}")
    engine = inputs.choice("engine", engine, ENGINES)

    from derivations import ground_state_functional
    from numerics.problems.equations import SaddlePointEquations

    return SaddlePointEquations(ground_state_functional(ansatz), parameters, wanted, engine)
