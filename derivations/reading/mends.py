"""Find the one sign, factor or exponent whose change makes a relation hold."""

from __future__ import annotations

import cmath
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import combinations, permutations
from typing import NamedTuple

import sympy as sp

from derivations.checks import samples
from derivations.checks.arithmetic import Accuracy, Budget
from derivations.checks.evaluator import Evaluator
from derivations.checks.verdict import Verdict
from derivations.notation.text import from_latex, plain_text
from derivations.reading import sizes
from derivations.reading.approximations import Claim
from derivations.reading.comparing import verdict_on
from derivations.reading.errors import FAILURES, Unknown, Unread
from derivations.reading.functions import is_operator
from derivations.reading.gaussians import shortcuts
from derivations.reading.relations import Reading
from derivations.reading.scope import free_in
from derivations.reading.syntax import Node, bracketed, product, typeset
from derivations.reading.vocabulary import ELEMENTARY

_FAILURES = (Unread, *FAILURES)
_TOLERANCE = 1e-4  # of a candidate, which the comparison then has to confirm


class Mend(NamedTuple):
    text: str
    node: Node  # the wrong part


class _Site(NamedTuple):
    """A place in a term where a number can go in."""

    term: Node
    item: Node | None = None  # None for the whole term
    is_power: bool = False
    kid: int | None = None  # the numerator or the denominator, if only that takes the power

    def edited(self, number: sp.Expr) -> Node:
        leaf, kids = Node("sympy", value=number), self.term.kids
        if self.item is None:
            return replace(self.term, kids=(leaf, *kids))
        place = next(k for k, item in enumerate(kids) if item is self.item)
        new = (
            [replace(self.item, sup=product(leaf))]
            if self.is_power
            else [leaf, replace(self.item, spaced=False)]
        )
        if self.kid is not None:
            parts = (
                product(replace(bracketed(part), sup=product(leaf))) if k == self.kid else part
                for k, part in enumerate(self.item.kids)
            )
            new = [replace(self.item, kids=tuple(parts))]
        return replace(self.term, kids=(*kids[:place], *new, *kids[place + 1 :]))


def _sites(reading: Reading, left_first: bool) -> list[_Site]:
    """The right side's first, and small parts before large ones. Those of an abbreviation count as its user's."""
    sides = list(reading.relation.sides)[:: 1 if left_first else -1]
    abbreviations = [
        value.body for value in dict.fromkeys(reading.scope.used) if value.line >= reading.relation.line
    ]
    found = []
    for roots in ([sides[0], *abbreviations], sides[1:]):
        nodes = [node for root in roots for node in root.walk()]
        scripts = {part for node in nodes if node.sub for part in node.sub.walk()}
        terms = sorted(
            (node for node in nodes if node in reading.scope.terms and node not in scripts),
            key=lambda term: sum(1 for _ in term.walk()),
        )
        # A factor on all of a numerator or a denominator is one on the term around the fraction.
        parts = {
            part.inside
            for node in nodes
            if node.text == r"\frac"
            for part in node.kids
            if len(part.kids) == 1
        }
        found += [_Site(term) for term in terms if term not in parts]
        for term in terms:
            for before, item in zip((None, *term.kids), term.kids, strict=False):
                if (
                    before
                    and before.text in ELEMENTARY
                    and item.kind in ("letter", "number", "fraction", "root")
                ):
                    found.append(_Site(term, item))
                found += [
                    _Site(term, item, True, k)
                    for k, part in enumerate(item.kids)
                    if item.text == r"\frac" and part.kids[1:]
                ]
                is_measure = item.text in ("d", "D", "e") or (before and before.text in ("d", "D"))
                if not (item.sup or is_measure or is_operator(item)) and (
                    item.kind in ("letter", "fence", "root") or item.text in ELEMENTARY
                ):
                    found.append(_Site(term, item, True))
    return found


def find(
    reading: Reading, verdict: Verdict, claim_of: Callable[[Reading], Claim], left_first: bool = False
) -> Mend | None:
    """Solve for the number at each site at the witness, recognise it, and have the comparison confirm it."""
    unknown, candidates = sp.Dummy("lambda", real=True), []
    for rank, site in enumerate(_sites(reading, left_first)):
        with suppress(*_FAILURES):
            changed = reading.relation.read({site.term: site.edited(unknown)})
            gap, point = _gap(changed, claim_of, unknown, verdict.point)
            for number, cost in _recognised(_zeros(gap), point, site.is_power):
                candidates.append((cost, rank, site, number))
                if not cost and (mend := _confirmed(reading, site, number, claim_of)):
                    return mend
    tried = (
        _confirmed(reading, site, number, claim_of)
        for cost, _, site, number in sorted(candidates, key=lambda c: c[:2])[:12]
        if cost
    )
    return next(filter(None, tried), None)


def _gap(
    changed: Reading, claim_of: Callable[[Reading], Claim], unknown: sp.Symbol, witness: Mapping[str, float]
) -> tuple[Callable[[float], complex], dict[sp.Symbol, float]]:
    claim = claim_of(changed)
    both = sp.Tuple(*claim.pair)
    if not both.has(unknown):
        raise Unknown("the site does not count")
    free = free_in(both) | free_in(sp.Tuple(*changed.scope.sizes))
    options = (
        sizes.options(both, changed.scope, sp.S)[0]
        if samples.sizes(*both) != [{}] and not changed.relation.own
        else samples.sizes(*both)[0]
    )
    counts = {
        s: sp.Integer(int(witness.get(str(s), options.get(s, 1))))
        for s in {*options, *(s for s in free if s.is_integer)}
    }
    setting = sizes.setting_at(
        both, counts, changed.scope, sp.S if changed.relation.own else shortcuts(claim.pair)[0]
    )
    left, right = (Evaluator(side, setting) for side in both)
    point = {
        s: witness.get(str(s), samples.typical(s)) for s in (*left.symbols, *right.symbols) if s != unknown
    }
    accuracy = (
        Accuracy(digits=100)
        if claim.large and not both.has(sp.Integral)
        else Accuracy(nodes=40 if sizes.nodes(sp.Tuple(left.expr, right.expr)) < 50 else 16)
    )
    fixed = {side: side(point, accuracy) for side in (left, right) if unknown not in side.symbols}

    def gap(at: float) -> complex:
        first, second = (
            fixed[side]
            if side in fixed
            else side({**point, unknown: at}, accuracy._replace(budget=Budget(3e7)))
            for side in (left, right)
        )
        return complex(first - second)

    return gap, {
        **{s: value for s, value in point.items() if s in free},
        **{s: float(n) for s, n in counts.items() if s.is_positive},
    }


def _zeros(gap: Callable[[float], complex]) -> list[float]:
    """Among the commonest slips, and by secants from the best of those."""
    seen = {}
    for at in (1.0, -1.0, 2.0, 0.5, 1.5, 3.0):
        with suppress(*_FAILURES):
            seen[at] = gap(at)
            if abs(seen[at]) < _TOLERANCE * abs(seen[1.0]):
                return [at]
    seen = {at: value for at, value in seen.items() if cmath.isfinite(value)}
    (second, first, *_), scale = sorted(seen, key=lambda at: abs(seen[at])), abs(seen[1.0])
    for _ in range(12):
        if abs(seen[second]) < 1e-9 * scale:
            break
        first, second = second, (second - seen[second] * (second - first) / (seen[second] - seen[first])).real
        seen[second] = gap(second)
        if abs(second - first) < 1e-9 * abs(second):
            break
    return [second] if abs(seen[second]) < _TOLERANCE * scale else []


def _recognised(
    zeros: Sequence[float], point: Mapping[sp.Symbol, float], is_power: bool
) -> Iterator[tuple[sp.Expr, int]]:
    """Each simple number or factor that has this value, with how far-fetched it is."""
    names = {**point, sp.pi: cmath.pi}
    factors: list[tuple[sp.Expr, int]] = [(sp.S.One, 0), (sp.sqrt(2), 1)]
    factors += [
        (s**power, 1 if abs(power) == 1 else 2)
        for s in names
        for power in (1, -1, 2, -2, sp.S.Half, -sp.S.Half)
    ]
    factors += [(sp.sqrt(2 * sp.pi) ** power, 2) for power in (1, -1)] + [
        (s / t, 3) for s, t in permutations(point, 2)
    ]
    factors += [
        (form**power, 3)
        for form in (*(s * t for s, t in combinations(point, 2)), *(2**s for s in point))
        for power in (1, -1)
    ]
    factors += [
        (form**power, 3)
        for s in point
        for form in (1 - s, 1 + s, (s - 1) / s, (s + 1) / s, (1 - s) / s)
        for power in (1, -1)
    ]
    for zero in zeros:
        if abs(zero) < 1e-7:
            yield sp.S.Zero, 1
            continue
        for factor, cost in factors[:1] if is_power else factors:
            with suppress(*_FAILURES):
                rest = zero / float(factor.xreplace(names))
                simple = Fraction(rest).limit_denominator(16 if not cost else 4)
                if (
                    abs(simple.numerator) <= (64 if not cost else 4)
                    and abs(rest - simple) < _TOLERANCE * abs(rest)
                    and factor * simple != 1
                ):
                    yield factor * simple, cost + (max(abs(simple.numerator), simple.denominator) > 4)


def _confirmed(
    reading: Reading, site: _Site, number: sp.Expr, claim_of: Callable[[Reading], Claim]
) -> Mend | None:
    with suppress(*_FAILURES):
        changed = reading.relation.read({site.term: site.edited(number)})
        if (sp.S.Zero not in changed.sides or sp.S.Zero in reading.sides) and verdict_on(
            claim_of(changed), changed
        ):
            return Mend(f"holds {_in_words(reading, site, number)}", site.item or site.term)
    return None


def _short(node: Node) -> str:
    text = from_latex(typeset(node)).removeprefix("+ ")
    return text if len(text) < 50 else text[:45].rstrip() + "…"


def _in_words(reading: Reading, site: _Site, number: sp.Expr) -> str:
    if site.item and site.is_power:
        part = _short(site.item if site.kid is None else site.item.kids[site.kid])
        return f"with {part} raised to the power {plain_text(number)}" if number else f"without {part}"
    if site.item:
        return f"with {plain_text(number * sp.Symbol(f'{{{typeset(site.item)}}}'))} for {_short(site.item)} in {_short(site.term)}"
    term = replace(site.term, text="+")
    powers = (node.sup for side in reading.relation.sides for node in side.walk() if node.sup)
    factors = reading.scope.terms[site.term]
    if any(site.term in power.kids and len(power.kids) == 1 for power in powers) and all(
        factor.is_number for factor in factors
    ):
        old = sp.Mul(*factors) * (-1 if site.term.text == "-" else 1)
        return f"with the exponent {plain_text(old * number)} for {plain_text(old)}"
    if number in (0, -1):
        return f"with the other sign on {_short(term)}" if number else f"without the term {_short(term)}"
    old = factors[0]
    if is_operator(site.term.kids[0]) or sp.count_ops(old) > 8:
        return f"with a factor {plain_text(number)} on {_short(term)}"
    return (
        f"with {plain_text(sp.factor_terms(number * old))} for {plain_text(old)}"
        + f" in {_short(term)}" * (len(factors) > 1)
    )
