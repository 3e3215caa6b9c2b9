"""What defines a model: a prior, a loss and a law of the data. Every other formula is derived from these."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import sympy as sp

from derivations import rules
from derivations.errors import NotDerivable
from derivations.losses import STEP, Cost, Loss, canonical, violations
from derivations.objects.plain import exact
from derivations.step import Line
from derivations.symbols import kappa, z
from derivations.units import Tree


@dataclass(frozen=True)
class Sphere:
    """Weights of mean square 1, with the uniform probability measure."""

    is_symmetric = True


@dataclass(frozen=True)
class Discrete:
    """Each weight takes one of these `values`, with the counting measure."""

    values: tuple[sp.Expr, ...]

    def __post_init__(self) -> None:
        values = {exact(sp.sympify(value, strict=True)) for value in self.values}
        if len(values) < 2 or not all(value.is_Rational for value in values):
            raise NotDerivable(f"a weight needs two or more rational values; got {self.values}")
        object.__setattr__(self, "values", tuple(sorted(values)))

    @cached_property
    def squares(self) -> tuple[sp.Expr, ...]:
        """The values that w² takes, ascending."""
        return tuple(sorted({value**2 for value in self.values}))

    @property
    def is_symmetric(self) -> bool:
        """Whether w → −w leaves it as it is."""
        return all(-value in self.values for value in self.values)

    def average(self, line: Line) -> Line:
        """The line with its integral over one weight done."""
        return line.then(rules.discrete_prior, self.values)


@dataclass(frozen=True)
class Independent:
    """Data with independent unit Gaussian entries."""


@dataclass(frozen=True)
class Rotational:
    """Data with random singular vectors. Like α, their eigenvalues are a parameter of the functionals."""


Prior = Sphere | Discrete
Data = Independent | Rotational

BINARY = Discrete((-1, 1))


@dataclass(frozen=True)
class Model:
    """A perceptron. `margin` is the value of `kappa`. Equal losses give equal models, however they were spelt.

    With a `tree`, it is a wide tree committee of such hidden units. Linear ones give the perceptron.

    >>> from derivations.symbols import z
    >>> Model(loss=Cost(sp.Heaviside(1 - 2 * z))) == Model(margin=sp.Rational(1, 2))
    True
    """

    prior: Prior = Sphere()
    loss: Loss = STEP
    data: Data = Independent()
    margin: sp.Expr = sp.S.Zero
    tree: Tree | None = None

    def __post_init__(self) -> None:
        if self.tree and self.tree.is_linear:
            object.__setattr__(self, "tree", None)
        loss, margin = canonical(self.loss, exact(sp.sympify(self.margin, strict=True)))
        object.__setattr__(self, "loss", loss)
        object.__setattr__(self, "margin", margin)

    @property
    def is_even(self) -> bool:
        """Whether w and −w weigh the same, so that q₀ = 0 is always a stationary point."""
        hidden = bool(self.tree and self.tree.is_uncorrelated_at_first_order)
        return (self.loss.is_even or hidden) and self.prior.is_symmetric

    @cached_property
    def constraints(self) -> Model:
        """The simplest model in which the same weights give every sample the least cost. It has the same capacity."""
        if not (isinstance(self.loss, Cost) and self.loss.has_room):
            return self
        violated = violations(Cost(self.loss.expr.xreplace({kappa: self.margin}))).expr
        (places,) = self.loss.places
        mirrored = self.prior.is_symmetric and len(places) == 1 and places[0][0] == -sp.oo
        return replace(self, loss=Cost(violated.xreplace({z: -z}) if mirrored else violated))


class Ansatz(NamedTuple):
    """The steps of replica symmetry breaking. If it is `centred`, the least overlap q₀ is held at zero."""

    steps: int = 0
    centred: bool = False


RS = Ansatz()
