"""The order in which a derivation is told."""

from __future__ import annotations

from dataclasses import replace
from fractions import Fraction

import sympy as sp

from derivations.appendix.document import Derivation, Section
from derivations.functional import stationary
from derivations.losses import STEP, Activation, Loss, definition, violations
from derivations.model import BINARY, RS, Ansatz, Data, Discrete, Independent, Prior
from derivations.models import multipliers, rotational
from derivations.notation.latex import latex
from derivations.replica import action, capacity, finite_temperature, free_energy, zero_temperature
from derivations.replica import tree as trees
from derivations.step import Line
from derivations.units import Tree

_MOMENT = (
    r"The free energy is $-\mathbb{E}\log\mathcal{Z}/\beta d$, and $\mathbb{E}\log\mathcal{Z}$ is the slope of "
    r"$\log\mathbb{E}\,\mathcal{Z}^r$ at $r = 0$. "
)
_HAAR = (
    r"The data are rotationally invariant. Write each $\mathcal{I}(y \mid z)$ as $\int d\hat{\mathcal{I}}_y(u)\, e^{iuz}$. The "
    r"average over the rotations depends only on the overlaps of the weights and of the Fourier variables, through the "
    r"function $F$ of the paper's eq.~(79), which we cite. So"
)
_OPENING_F = (
    r"With $x$, $y$ and $c$ for the eigenvalues of the three matrices, we work on all the terms but the last,"
)
_ONE_NUMBER = r"The constraint on the norm makes $\Lambda_x$ one number, while $G$ becomes a matrix."
_EXTREMUM = "The free energy is the extremum of this function over its order parameters."
_SCALING = "Above the capacity we assume that thermal fluctuations are proportional to the temperature."
_GROUND_STATE = "The ground-state energy is the extremum of this function."
_RADEMACHER = r" At $\kappa = 0$, the Rademacher complexity is $1 - 2e/\alpha$."
_COST = r"The cost of a sample depends on its stability alone, $V(y \mid z) = v(yz)$, with"
_ACTIVATION = (
    r"A sample costs 1 where the output $\varphi(z)$ differs from its label, so that "
    r"$V(y \mid z) = [1 - y\,\varphi(z)]/2$. {labels} The activation is"
)
_RANGES = r" The cases of the minimum depend on $\chi$, so each range of $\chi$ has its own formula."
_EVEN = (
    r" As the cost is even, $q_0 = 0$ is always stationary, and has to be compared with the other solutions."
)
_AT_CAPACITY = r"At the capacity $\chi$ diverges. We measure the cost from its least value, ${least}$."
_FROZEN = (
    r" The entropy vanishes where it is also stationary in $\beta$. Below that temperature the weights are frozen, "
    "so the value there is the ground-state energy."
)
_SOLUTIONS = (
    "Below the capacity every sample has the least cost, so any cost with the same minima has the same solutions. "
    "We take the one that is 0 on them and 1 elsewhere."
)
_TREE = (
    r"The network's output is $K^{-1/2} \sum_k \pm g(z_k)$, with half the signs negative, where the hidden unit $k$ sees its own "
    r"share of the weights. We take $g$ to have mean 0 and variance 1, and write $\mathcal{I}(y \mid z)$ as "
    r"$\int d\hat{\mathcal{I}}_y(u)\, e^{iuz}$."
)
_KERNEL = "For the unit ${unit}$, brought to mean 0 and variance 1, the kernel is"


class _Story:
    """Sections in the order in which they are told. No line is told twice."""

    def __init__(self, data: Data, steps: int) -> None:
        self.iid, self.ansatz = data == Independent(), Ansatz(steps)
        self.name = f"{steps}RSB" if steps else "replica-symmetric"
        self._told: set[Line] = set()
        self.sections: list[Section] = []

    def tell(self, title: str, *ends: Line, opening: str = "", closing: str = "") -> None:
        lines = [
            line
            for line in dict.fromkeys(line for end in ends for line in end.lines)
            if line not in self._told
        ]
        self._told.update(lines)
        self.sections.append(Section(title, tuple(lines), opening, closing))

    def potential(self) -> None:
        line = action.potential() if self.iid else rotational.potential()
        opening = "For i.i.d. Gaussian data, the moment is" if self.iid else _HAAR
        self.tell("The replicated potential", line, opening=_MOMENT + opening)

    def sphere(self) -> Line:
        """Down to zero temperature, for any cost."""
        steps = self.ansatz.steps
        if self.iid:
            self.tell("Spherical weights", action.spherical_potential())
            warm, cold = free_energy.spherical_free_energy(steps), zero_temperature.generic_energy(steps)
        else:
            self.tell("Spherical weights", multipliers.without_conjugate())
            self.tell(
                "Opening $F$", multipliers.spherical_potential(), opening=_OPENING_F, closing=_ONE_NUMBER
            )
            warm, cold = multipliers.spherical_free_energy(steps), multipliers.generic_energy(steps)
        self.tell(f"The {self.name} free energy", warm, closing=_EXTREMUM)
        self.tell("Zero temperature", cold, opening=_SCALING, closing=_GROUND_STATE)
        return cold

    def separate_weights(self, prior: Discrete | None) -> Line:
        """The free energy for any cost, and for any prior unless one is given."""
        line: Line = (free_energy.free_energy if self.iid else rotational.free_energy)(self.ansatz.steps)
        self.tell(f"The {self.name} free energy", line, closing=_EXTREMUM)
        if prior:
            line = (
                free_energy.with_prior(prior, self.ansatz.steps)
                if self.iid
                else free_energy.with_values(line, prior)
            )
            self.tell("The weights", line, opening="They carry the counting measure.", closing=_EXTREMUM)
        return line

    def loss(self, given: Loss, margin: Fraction | None) -> Loss:
        """Returns it piece by piece."""
        if isinstance(given, Activation):
            labels = (
                r"The labels are $\pm 1$, equally often."
                if len(given.labels) == 2
                else "Every label is $+1$."
            )
            self.tell("The activation", definition(given), opening=_ACTIVATION.format(labels=labels))
        else:
            fixed = "" if margin is None else rf"We take $\kappa = {latex(sp.Rational(margin))}$. "
            self.tell("The cost", definition(given), opening=fixed + _COST)
        return replace(given, expr=definition(given).expr)

    def ground_state(self, generic: Line, loss: Loss) -> None:
        ansatz, ranges = self.ansatz, loss.ranges
        closing = _GROUND_STATE + _RADEMACHER * (loss == STEP) + _RANGES * (len(ranges) > 1)
        closing += _EVEN * (ansatz.steps > 0 and loss.is_even)
        self.tell("The ground state", zero_temperature.for_loss(generic, loss, ansatz), closing=closing)
        for number, within in enumerate(ranges, 1):
            line = zero_temperature.opened(generic, loss, ansatz, within)
            # With a step the saddle-point equations fill pages, and say nothing that the functional does not.
            equations = stationary(line, [within]).derivatives if self.iid and ansatz == RS else ()
            self.tell(
                "The minimum over $z$" + f", range {number} of {len(ranges)}" * (len(ranges) > 1),
                line,
                *equations,
            )

    def spherical_capacity(self, loss: Loss, generic: Line) -> None:
        self.tell(
            "The capacity",
            capacity.storing(generic, loss, self.ansatz),
            opening=_AT_CAPACITY.format(least=latex(loss.least)),
            closing="The capacity is the minimum of this function." * bool(self.ansatz.steps),
        )

    def frozen_state(self, generic: Line, prior: Discrete, loss: Loss) -> None:
        line: Line = finite_temperature.for_loss(generic, loss, self.ansatz.steps)
        if self.ansatz.steps:
            self.tell("The free energy of the model", line, closing=_EXTREMUM)
            return
        self.tell(
            "The free energy of the model", finite_temperature.at_the_peak(line), closing=_EXTREMUM + _FROZEN
        )
        if self.iid and loss.has_room:
            line = capacity.discrete(prior, violations(loss), RS).derivation
            self.tell(
                "The capacity",
                line,
                opening=_SOLUTIONS,
                closing="The capacity is the extremum of this function.",
            )


def outline(
    prior: Prior | None, given: Loss, data: Data, steps: int, margin: Fraction | None = None
) -> Derivation:
    """`prior` is None for any. `given` is the loss as it was typed, and `margin` the value that was put for κ, if one was.

    For the paper's own cost it tells what the paper derives, and for any other also the capacity and finite temperature.
    """
    story, paper = _Story(data, steps), given == STEP
    story.potential()
    if prior is None or isinstance(prior, Discrete):
        generic = story.separate_weights(prior)
        if prior and not (paper and prior == BINARY):
            story.frozen_state(generic, prior, story.loss(given, margin))
        subject = (
            "a generic prior"
            if prior is None
            else "binary weights"
            if prior == BINARY
            else "discrete weights"
        )
    else:
        generic, loss, subject = story.sphere(), story.loss(given, margin), "spherical weights"
        story.ground_state(generic, loss)
        if story.iid and loss.least is not None and steps < 2 - paper:
            story.spherical_capacity(loss, generic)
        if story.iid and not steps and not paper:
            story.tell(
                "Finite temperature", finite_temperature.free_energy(prior, loss, RS), closing=_EXTREMUM
            )
    subject += "" if paper else f" and a given {type(given).__name__.lower()}"
    return Derivation(f"The {story.name} calculation for {subject}", tuple(story.sections))


def tree_outline(tree: Tree, given: Loss, steps: int, margin: Fraction | None = None) -> Derivation:
    """The kernel stays generic, and the last section gives that of this hidden unit."""
    story = _Story(Independent(), steps)
    story.potential()
    story.tell("Spherical weights", action.spherical_potential())
    story.tell("The hidden layer", trees.potential(), opening=_TREE)
    story.tell(
        f"The {story.name} free energy",
        free_energy.spherical_free_energy(steps, trees.potential()),
        closing=_EXTREMUM,
    )
    story.tell("Zero temperature", generic := zero_temperature.tree_energy(steps), opening=_SCALING)
    story.ground_state(generic, loss := story.loss(given, margin))
    if steps < 2:
        story.spherical_capacity(loss, generic)
    story.tell("The hidden unit", tree.kernel, opening=_KERNEL.format(unit=latex(tree.expr)))
    return Derivation(f"The {story.name} calculation for a wide tree committee", tuple(story.sections))
