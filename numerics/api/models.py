"""From what a user typed to the `Model` that it means."""

from __future__ import annotations

import operator
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache

import sympy as sp

from derivations.algebra.pieces import pieces
from derivations.errors import NotDerivable
from derivations.losses import Activation, Cost, Loss, vanishes
from derivations.model import Discrete, Independent, Model, Prior, Rotational, Sphere
from derivations.symbols import kappa, z
from derivations.units import Tree
from numerics.errors import InputError
from numerics.io import formulas, inputs
from numerics.io.definitions import ACTIVATIONS, COSTS, Definition

_MEANINGS = {name: getattr(sp, name) for name in (*formulas.OF_UNITS, "And", "Or", "Not")} | {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "**": operator.pow,
    "<": sp.Lt,
    "<=": sp.Le,
    "True": sp.true,
    "Piecewise": lambda *flat: sp.Piecewise(*zip(flat[::2], flat[1::2], strict=True)),
    "z": z,
}


@contextmanager
def refusing(definition: Definition) -> Iterator[None]:
    """What cannot be derived is bad input, and the reason is the message."""
    try:
        yield
    except NotDerivable as error:
        option = "tree" if definition.tree else "cost" if definition.activation == "sign" else "activation"
        reason = " ".join(str(error).split())
        raise InputError(
            f"{option} {inputs.shown(getattr(definition, option))} cannot be derived: {reason[:160]}"
        ) from None


def prior_of(definition: Definition) -> Prior:
    return Discrete(definition.values) if definition.values else Sphere()


def _expression(formula: formulas.Tree, margin: Fraction | None = None) -> sp.Expr:
    try:
        return formulas.interpret(
            formula, _MEANINGS | {"kappa": kappa if margin is None else sp.Rational(margin)}, sp.Rational
        )
    except (TypeError, ValueError, NotImplementedError, RecursionError):
        # SymPy refuses to order what is not real, and gives up on some nested conditions.
        raise NotDerivable("it is not a real number for every z, or its conditions are too tangled") from None


def loss_of(definition: Definition, margin: Fraction | None) -> Loss:
    """As it was typed. With no `margin`, κ stays a symbol."""
    if definition.activation == "sign":
        return Cost(_expression(definition.cost_tree, margin))
    return Activation(
        _expression(definition.activation_tree, margin), (-1, 1) if definition.labels == "random" else (1,)
    )


@lru_cache(maxsize=64)
def tree_of(unit: formulas.Tree | None) -> Tree | None:
    """None for a linear unit, which makes a perceptron."""
    return None if unit is None or (tree := Tree(_expression(unit))).is_linear else tree


@lru_cache(maxsize=64)
def model_of(definition: Definition, independent: bool = True) -> Model:
    return Model(
        prior_of(definition),
        loss_of(definition, definition.kappa),
        Independent() if independent else Rotational(),
        tree=tree_of(definition.unit),
    )


def _margin_as(named: Definition, given: Loss) -> Fraction | None:
    """The margin at which this named cost is the given loss, if there is one."""
    shape, model = loss_of(named, None), None
    with suppress(NotDerivable):
        model = Model(loss=given)
    if len(pieces(shape.expr, z)) > 1:
        return Fraction(str(model.margin)) if model and model.loss == Model(loss=shape).loss else None
    if isinstance(given, Activation) or len(found := pieces(given.expr, z)) > 1:
        return None
    # With one piece, the slope at zero gives the margin away. Logarithms may be spelt in many ways, so slopes are compared.
    gap = found[0].formula - shape.expr
    for margin in (sp.simplify(root) for root in sp.solve(gap.diff(z).subs(z, 0), kappa)):
        if (
            margin.is_Rational
            and vanishes((same := gap.subs(kappa, margin)).diff(z))
            and same.subs(z, 0).equals(0)
        ):
            return Fraction(str(margin))
    return None


@lru_cache(maxsize=64)
def by_name(definition: Definition) -> Definition:
    """With the name of a cost or an activation in place of a formula that is the same function."""
    with suppress(NotDerivable):
        if definition.activation not in ACTIVATIONS:
            for named in (definition.with_names(activation=name) for name in ACTIVATIONS):
                if vanishes(
                    loss_of(replace(named, activation="a formula"), None).expr
                    - loss_of(definition, None).expr
                ):
                    definition = named
                    break
        definition.require_one_loss()
        if definition.activation != "sign" or definition.cost not in COSTS:
            given = loss_of(definition, definition.kappa)
            for named in (definition.with_names(cost=name, activation="sign") for name in COSTS):
                if (margin := _margin_as(named, given)) is not None:
                    return replace(named, kappa=margin)
    return definition
