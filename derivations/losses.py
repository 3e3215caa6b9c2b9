"""What a sample costs: a function of its stability, or an activation whose errors are counted."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Any

import sympy as sp

from derivations import rules
from derivations.algebra.envelope import kinks, regimes, require_tame_tails
from derivations.algebra.minima import Interval, minima, outside_minima, places_of
from derivations.algebra.pieces import is_quadratic, pieces
from derivations.algebra.proximal import is_convex
from derivations.errors import NotDerivable
from derivations.objects.cases import Case, piecewise, sign
from derivations.objects.plain import exact
from derivations.objects.ranges import Within, nearby, range_of
from derivations.step import Line
from derivations.symbols import chi, kappa, y, z


@dataclass(frozen=True)
class Loss:
    """A `Cost` or an `Activation`, and what kind of function it is."""

    expr: sp.Expr

    def __post_init__(self) -> None:
        # A reader's own z and κ may lack our assumptions.
        expr = exact(sp.sympify(self.expr, strict=True))
        ours = {s: known for s in expr.free_symbols for known in (z, kappa) if s.name == known.name}
        object.__setattr__(self, "expr", expr.xreplace(ours))

    @property
    def costs(self) -> tuple[sp.Expr, ...]:
        """The cost of a sample as a function of z, for each label that makes a difference."""
        return (self.expr,)

    @cached_property
    def is_smooth(self) -> bool:
        """Not piecewise quadratic, so that its minimum and its integrals stay numerical."""
        return not is_quadratic(self.expr, z)

    @cached_property
    def is_linear(self) -> bool:
        return len(found := pieces(self.expr, z)) == 1 and sp.expand(found[0].formula.diff(z, 2)) == 0

    @cached_property
    def is_convex(self) -> bool:
        return not self.jumps(self.ranges[-1])

    @cached_property
    def is_made_of_steps(self) -> bool:
        return not any(piece.formula.has(z) for cost in self.costs for piece in pieces(cost, z))

    @cached_property
    def is_even(self) -> bool:
        """Whatever the margin."""
        return not self.expr.has(kappa) and vanishes(self.expr - self.expr.xreplace({z: -z}))

    @cached_property
    def counts_errors(self) -> bool:
        """Whether, with no margin, exactly one of the two labels costs 1: 1 − 2e/α is then a Rademacher complexity."""
        cost = self.expr.xreplace({kappa: sp.S.Zero})
        return all(piece.formula in (0, 1) for piece in pieces(cost, z)) and vanishes(
            cost + cost.xreplace({z: -z}) - 1
        )

    @cached_property
    def least(self) -> sp.Expr | None:
        """The least cost of a sample, if there is one that is known exactly."""
        found = minima(self.costs[0], z)
        return None if found is None else found.value

    @cached_property
    def places(self) -> tuple[tuple[Interval, ...], ...]:
        """For each of `costs`, the intervals on which it is least."""
        return tuple(places_of(cost, z) for cost in self.costs)

    @cached_property
    def has_room(self) -> bool:
        """Whether, for each label, the cost is least on a whole interval."""
        return self.least is not None and all(any(a != b for a, b in each) for each in self.places)

    @cached_property
    def ranges(self) -> tuple[sp.Symbol, ...]:
        """χ, confined to each of the ranges in which the Moreau envelopes keep their cases."""
        costs = () if self.is_smooth else self.costs
        ends = sorted({regime.upper for cost in costs for regime in regimes(cost, z)}, key=nearby)
        if len(ends) < 2:
            return (chi,)
        return tuple(Within(chi.name, lower, upper) for lower, upper in pairwise([sp.S.Zero, *ends]))

    def range_holding(self, value: Any) -> sp.Symbol:
        """The one of `ranges` in which this value of χ lies."""
        return next(
            within for within in self.ranges if sp.sympify(value, strict=True) < nearby(range_of(within)[1])
        )

    def jumps(self, susceptibility: sp.Symbol) -> bool:
        """Whether, for χ in this one of `ranges`, the minimiser of the envelope jumps as the field moves."""
        return any(kinks(cost, susceptibility) for cost in self.costs)


@dataclass(frozen=True)
class Cost(Loss):
    """The cost of one sample, as an expression in its stability `z` and the margin `kappa`."""


@dataclass(frozen=True)
class Activation(Loss):
    """The output φ of eq. (18), as an expression in the field `z`. The `labels` are equally likely."""

    labels: tuple[int, ...] = (-1, 1)

    @property
    def errors(self) -> sp.Expr:
        """V(y|z): 1 where the output differs from the label."""
        return (1 - y * self.expr) / 2

    @property
    def costs(self) -> tuple[sp.Expr, ...]:
        return tuple(self.errors.subs(y, label) for label in self.labels)

    @cached_property
    def counts_errors(self) -> bool:
        return len(self.labels) == 2


STEP = Cost(piecewise([Case(-sp.oo, kappa, sp.S.One), Case(kappa, sp.oo, sp.S.Zero)], z))


def vanishes(expr: sp.Expr) -> bool:
    """For every z, but for single points. False means not shown."""
    return all(sp.cancel(sp.expand(piece.formula.rewrite(sp.exp))) == 0 for piece in pieces(expr, z, None))


def definition(loss: Loss) -> Line:
    """The function as it was given, and then piece by piece. Raises, with the reason, if it is outside our reach."""
    line = Line(r"\varphi(z)" if isinstance(loss, Activation) else "v(z)", loss.expr, origin="definition")
    if unknown := loss.expr.free_symbols - {z, kappa}:
        raise NotDerivable(f"it holds {unknown.pop()}, and may hold only z and kappa")
    found = pieces(loss.expr, z)
    if len(found) == 1 and not sp.expand(found[0].formula).has(z):
        raise NotDerivable("it does not depend on z")
    if isinstance(loss, Activation):
        if any(sp.expand(piece.formula) not in (-1, 1) for piece in found):
            raise NotDerivable("it takes values other than -1 and 1")
    elif is_quadratic(loss.expr, z):
        require_tame_tails(found, z)
    elif len(found) > 1:
        raise NotDerivable("it has several pieces, and one of them is not quadratic")
    elif not is_convex(found[0].formula, z):
        raise NotDerivable("it is not piecewise quadratic, and could not be proved real, smooth and convex")
    return line if rules.by_pieces(loss.expr, z) == loss.expr else line.then(rules.by_pieces, z)


@lru_cache(maxsize=256)
def canonical(loss: Loss, margin: sp.Expr) -> tuple[Loss, sp.Expr]:
    """One form for all the spellings of a piecewise-quadratic loss at this margin, and the margin of that form.

    A cost that is least from some stability on keeps that stability as the symbol κ, so that one derivation serves
    every margin. An activation becomes a cost where the label makes no difference.
    """
    expr = definition(replace(loss, expr=loss.expr.xreplace({kappa: margin}))).expr
    if isinstance(loss, Activation):
        loss = replace(loss, expr=expr)
        if len(loss.labels) == 1 or vanishes(expr + expr.xreplace({z: -z})):
            return canonical(Cost(loss.costs[-1]), sp.S.Zero)
    if not is_quadratic(expr, z):
        return Cost(expr), sp.S.Zero
    margin, shift, found = sp.S.Zero, sp.S.Zero, minima(expr, z) if isinstance(loss, Cost) else None
    if found and len(found.places) == 1 and found.places[0][0].is_Rational and found.places[0][1] == sp.oo:
        margin, shift = found.places[0][0], kappa
    cases = [
        Case(
            sp.expand(lower - margin) + shift,
            sp.expand(upper - margin) + shift,
            sp.factor(sp.expand(formula.subs(z, z + margin))).xreplace({z: z - shift}),
        )
        for lower, upper, formula in pieces(expr, z)
    ]
    return replace(loss, expr=piecewise(cases, z)), margin


def violations(loss: Loss) -> Loss:
    """A loss with the same minima, which counts the samples that miss them."""
    return Cost(outside_minima(loss.expr, z)) if isinstance(loss, Cost) else loss


def is_least_at_zero(loss: Loss, margin: sp.Expr) -> bool:
    """Whether small fields of either sign have the least cost, in the limit and whatever the label."""
    return loss.least is not None and all(
        sign(piece.formula.subs(z, 0) - loss.least) == 0
        for cost in loss.costs
        for piece in pieces(cost.xreplace({kappa: margin}), z)
        if sign(piece.lower) <= 0 <= sign(piece.upper)
    )
