"""Bring a relation down to two expressions that must be the same, and hand those to the one comparison."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from typing import Any

import sympy as sp

from derivations import rules
from derivations.checks import branches, samples
from derivations.checks.arithmetic import Accuracy
from derivations.checks.asymptotics import at_huge
from derivations.checks.equality import cancelling, identical
from derivations.checks.evaluator import Evaluator
from derivations.checks.parts import Pair
from derivations.checks.verdict import Verdict, all_of
from derivations.errors import NotDerivable
from derivations.objects.measures import Lebesgue, integral
from derivations.objects.nodes import Extremum, outermost
from derivations.reading import matrices, sizes
from derivations.reading.approximations import (
    Claim,
    approximation,
)
from derivations.reading.errors import Unknown
from derivations.reading.functions import Remainder
from derivations.reading.gaussians import as_averages, gaussians_done, shortcuts
from derivations.reading.relations import Reading
from derivations.reading.scope import free_in


def claim_of(reading: Reading) -> Claim:
    (left, right), scope = reading.sides, reading.scope
    if matrices.is_matrix(left) or matrices.is_matrix(right):
        left, right = matrices.as_scalars(scope, left, right)
    if sp.oo in (abs(left), abs(right)):
        raise Unknown("an infinite value is not compared")
    left, right = map(as_averages, _without_extrema(reading, *_without_deltas(left, right)))
    if scope.large:
        return Claim((left, right), "in the limit", scope.large[0])
    if reading.relation.sign in (r"\simeq", r"\to") or sp.Tuple(left, right).has(Remainder):
        return approximation(reading, left, right)
    return Claim((left, right))


def _without_deltas(left: sp.Expr, right: sp.Expr) -> Pair:
    """A δ function is tested against a generic function of its variable."""
    both = sp.Tuple(left, right)
    deltas = [
        delta
        for delta in both.atoms(sp.DiracDelta)
        if free_in(delta) <= free_in(both) and not delta.has(sp.Indexed)
    ]
    if not deltas or both.has(Lebesgue):
        return left, right
    shared = set.intersection(*map(free_in, deltas))
    if (
        old := min(shared, key=lambda s: (s.name not in "xzhw", bool(s.is_positive), s.name), default=None)
    ) is None:
        raise Unknown("its δ functions share no variable")
    variable = sp.Dummy(old.name, real=True)
    test = sp.Function(r"\varphi", real=True)(variable)
    first, second = (
        integral(side.xreplace({old: variable}) * test, variable, -sp.oo, sp.oo) for side in both
    )
    return first, second


def _without_extrema(reading: Reading, left: sp.Expr, right: sp.Expr) -> Pair:
    """Two over the same variables agree if their functions do. One alone must have a single stationary point."""
    ours, theirs = ([node.bound for node in outermost(side, Extremum)] for side in (left, right))
    if ours and len(ours) == len(theirs) == 1 and ours == theirs:
        reading.scope.doubts.append("two functions can differ and have one extremum")
        first, second = (side.replace(Extremum, lambda function, *_: function) for side in (left, right))
        return first, second
    try:
        first, second = (side.replace(Extremum, rules.extremise.function) for side in (left, right))
    except NotDerivable:
        raise Unknown("an extremum has no single stationary point that could be found") from None
    return first, second


def verdict_on(claim: Claim, reading: Reading) -> Verdict:
    """A witness gives the left side's value first."""
    verdict = cancelling(*claim.pair) or _compared(claim, reading)
    if verdict.outcome == "false" and claim.weaker and _compared(claim._replace(pair=claim.weaker), reading):
        return Verdict(
            "undecided",
            "the sides have one limit, and approach it differently; say to what order they agree with O(…)",
        )
    return replace(verdict, method=f"{claim.sense}: {verdict.method}") if claim.sense and verdict else verdict


def _compared(claim: Claim, reading: Reading) -> Verdict:
    both, verdict = sp.Tuple(*claim.pair), Verdict("undecided", "")
    for shortcut in shortcuts(claim.pair):
        try:
            options = sizes.options(both, reading.scope, shortcut)
            if claim.large:
                settings = (sizes.setting_at(both, option, reading.scope, shortcut) for option in options[:2])
                found = all_of(
                    _in_the_limit(claim, [Evaluator(side, setting, not k) for k, side in enumerate(both)])
                    for setting in settings
                )
            else:
                found = _where_both_are_real(
                    claim.pair,
                    {"options": options, "explicit": sizes.matrix_size(reading.scope), "shortcut": shortcut},
                    all(symbol.name in reading.scope.known.bounds for symbol in free_in(both)),
                )
        except (Unknown, NotImplementedError) as error:
            found = Verdict("undecided", str(error))
        if found.outcome != "undecided":
            return (
                replace(found, method=f"Gaussian integrals in closed form, {found.method}")
                if shortcut is gaussians_done
                else found
            )
        verdict = verdict if verdict.method else found
    return verdict


def _in_the_limit(claim: Claim, sides: list[Evaluator]) -> Verdict:
    closed = not any(side.expr.has(*branches.BINDERS) for side in sides)
    if closed:
        point = {
            symbol: 1e20 if symbol == claim.large else samples.typical(symbol) for symbol in sides[0].symbols
        }
        with suppress(ArithmeticError, ValueError):
            plain, shaken = (sides[0](point, Accuracy(digits=100, jitter=jitter)) for jitter in (None, 90))
            if abs(plain - shaken) > 1e-12 * (1 + abs(plain)):
                return Verdict(
                    "undecided", "what is left of a side in the limit is too small beside its terms"
                )
    return at_huge(sides, claim.large, 20 if closed else 6, "both sides", 9 if closed else 5)


def _where_both_are_real(pair: Pair, choices: dict[str, Any], is_declared: bool) -> Verdict:
    """The comparison looks where its first side is real. If the second is not, it looks again from there.

    A domain that is declared for every symbol is not narrowed so.
    """
    verdict = identical(*pair, **choices)
    if (
        verdict.values
        and any(isinstance(value, complex) for value in verdict.values)
        and not (is_declared or sp.Tuple(*pair).has(sp.I))
    ):
        other = identical(*pair[::-1], **choices)
        if other or (other.values and not any(isinstance(value, complex) for value in other.values)):
            return replace(other, values=other.values and other.values[::-1])
    return verdict
