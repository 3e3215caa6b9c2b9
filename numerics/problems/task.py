"""What a solver is asked, and what it answers."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, NamedTuple

from derivations.formulation import Quantity, formulate
from derivations.losses import STEP
from derivations.model import BINARY, Ansatz, Discrete, Independent, Model, Sphere
from numerics.engine.arithmetic import DOUBLE, LONG, Mpf
from numerics.engine.chart import Chart
from numerics.engine.problem import Problem
from numerics.engine.quadrature.spectrum import Eigenvalues
from numerics.engine.refine import Solution
from numerics.engine.system import Parameters, system
from numerics.errors import Status
from numerics.io.definitions import MARGINS

_APART = 20  # the most digits that are spent on telling 1RSB from RS


@dataclass(frozen=True)
class Setup:
    """A model, the eigenvalues of its data if they are not independent, and the arithmetic that gives the digits."""

    model: Model
    spectrum: Eigenvalues | None = None
    engine: str = "arb"

    @property
    def margin(self) -> Fraction:
        return Fraction(self.model.margin.p, self.model.margin.q)

    @property
    def is_discrete(self) -> bool:
        return isinstance(self.model.prior, Discrete)

    @property
    def has_known_seeds(self) -> bool:
        """Whether it is one of the paper's perceptrons, for which `hints` knows the way."""
        model = self.model
        return (
            model.loss == STEP
            and not model.tree
            and model.prior in (Sphere(), BINARY)
            and MARGINS[0] <= self.margin <= MARGINS[1]
        )

    @property
    def centrings(self) -> tuple[bool, ...]:
        """For `Ansatz.centred`: where w and −w weigh the same, q₀ = 0 has to be tried too."""
        return (False, True) if self.model.is_even else (False,)

    @property
    def constraints(self) -> Setup:
        return replace(self, model=self.model.constraints)

    @property
    def independent(self) -> Setup:
        """The same on independent data."""
        return replace(self, model=replace(self.model, data=Independent()), spectrum=None)

    def given(self, **parameters: Any) -> dict[str, Any]:
        """These parameters, with the margin and the spectrum."""
        return {"kappa": self.margin, **(with_ends(self.spectrum) if self.spectrum else {}), **parameters}

    def problem(self, ansatz: Ansatz, quantity: Quantity, chart: Chart, morse_index: int) -> Problem:
        """For independent data."""
        # Long double is slow in a convolution. With weights of unknown sizes, double underflows too often to be worth a try.
        unknown = self.is_discrete and not self.has_known_seeds
        machine = (DOUBLE,) if self.model.loss.is_smooth else (LONG,) if unknown else (DOUBLE, LONG)
        return Problem(
            system(formulate(self.model, ansatz, quantity)), chart, morse_index, self.engine, machine=machine
        )


def with_ends(spectrum: Eigenvalues) -> Parameters:
    """A spectrum as the engine and the charts take it."""
    return {"spectrum": spectrum, "lowest": spectrum.ends[0], "highest": spectrum.ends[1]}


@dataclass(frozen=True)
class Task:
    """One result of a setup. With no `ansatz` the solver chooses. An α within a share `sliver` above the capacity is refused."""

    setup: Setup
    quantity: Quantity
    ansatz: str | None
    digits: int
    alpha: Fraction = Fraction(0)
    beta: Fraction = Fraction(0)
    sliver: str = "1e-12"


class Outcome(NamedTuple):
    """`ansatz` is that of the solution: "rs" where 1RSB was asked for and has no other."""

    ansatz: str
    solution: Solution
    status: Status


def status_of(stable: bool | None) -> Status:
    return "undetermined" if stable is None else "stable" if stable else "bound"


def beyond(
    solve: Callable[[int], Solution],
    rival: Callable[[int], Mpf],
    digits: int,
    first: int = 10,
    sense: int = 1,
) -> Solution | None:
    """The solution, if it improves on RS. 1RSB also has stationary points that are RS in disguise.

    Both functions take the digits. They are compared to `first` of them, and failing that to more.
    """
    for apart in sorted({first, max(first, _APART)}):
        solution, symmetric = solve(max(digits, apart)), rival(apart)
        if abs(solution.value - symmetric) > abs(symmetric) * 10.0 ** (-2 - apart):
            return solution if sense * (solution.value - symmetric) > 0 else None
    return None
