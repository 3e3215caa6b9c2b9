"""A finding in words: how the relation was read, where its sides differ, and a witness that can be recomputed."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

import sympy as sp

from derivations.checks import samples
from derivations.checks.domain import Domain
from derivations.checks.parts import differing_parts
from derivations.checks.verdict import Verdict, told_apart
from derivations.notation.text import plain_text
from derivations.objects.averages import Average, LabelAverage, PriorAverage, SpectralAverage
from derivations.objects.measures import GenericAverage
from derivations.objects.nodes import ReplicaMatrix
from derivations.reading import mends
from derivations.reading.attempts import (
    HABITS,
    Attempt,
)
from derivations.reading.errors import FAILURES
from derivations.reading.findings import Finding, Outcome
from derivations.reading.relations import Reading, Relation
from derivations.reading.scope import free_in


def found(relation: Relation, outcome: Outcome, reason: str, reading: Reading | None = None) -> Finding:
    return Finding(relation.line, outcome, reason, str(reading or ""), _latex=relation.typeset())


def domain_of(reading: Reading, sampled: str = "") -> str:
    free = (s for s in free_in(sp.Tuple(*reading.sides)) if not (s.is_Dummy or isinstance(s, ReplicaMatrix)))
    symmetric = "the matrices are symmetric" * sp.Tuple(*reading.sides).has(
        *(m for m in reading.scope.named if isinstance(m, ReplicaMatrix))
    )
    return "; ".join(filter(None, [sampled or Domain(free).describe(), symmetric]))


def differing(attempt: Attempt, mend: mends.Mend | None) -> Finding:
    reading, verdict = attempt.reading, attempt.verdict
    relation, pairs = reading.relation, [attempt.claim.pair]
    with suppress(*FAILURES):
        pairs += [
            pair
            for pair in differing_parts(*attempt.claim.pair, counted=True)
            if not all(part.is_number for part in pair)
        ]
    smallest = pairs[-1]
    marked = (
        mend.node
        if mend
        else next(
            (
                term
                for term in relation.sides[-1].walk()
                if sp.Mul(*reading.scope.terms.get(term, [sp.nan])) in (smallest[1], -smallest[1])
            ),
            relation.sides[-1],
        )
    )
    given = " and ".join(
        filter(None, [attempt.given, attempt.habit and HABITS[attempt.habit][1], attempt.claim.sense])
    )
    return replace(
        found(
            relation,
            "different",
            (mend.text if mend else _gap_in_words(*attempt.claim.pair)) + f" ({given})" * bool(given),
            reading,
        ),
        domain=domain_of(reading),
        mend=mend.text if mend else "",
        parts=(plain_text(smallest[0]), plain_text(smallest[1])),
        point=verdict.point,
        values=verdict.values,
        _witness=witness(verdict, sp.Tuple(*attempt.claim.pair)),
        _latex=relation.typeset(marked),
        _wrong=mend and mend.node,
    )


def _gap_in_words(left: sp.Expr, right: sp.Expr) -> str:
    gap = sp.expand(left - right) if sp.count_ops(left - right) < 60 else left - right
    return (
        f"the left side minus the right is {plain_text(gap)}"
        if sp.count_ops(gap) < 7 and not gap.has(Average)
        else "the sides differ"
    )


def witness(verdict: Verdict, both: sp.Tuple) -> str:
    """With everything that was put in, so that it can be recomputed."""
    if verdict.values is None:
        return ""
    left, right = told_apart(*verdict.values)
    names = (plain_text(sp.Symbol(name.lstrip("_"))).replace(" ", "") for name in verdict.point)
    where = ", ".join(
        f"{name} = {value!r}".removesuffix(".0")
        for name, value in zip(names, verdict.point.values(), strict=True)
    )
    is_single = all(
        verdict.point.get(str(s)) == 1 for s in free_in(both) if s.name in ("r", "n", "x", "m", "d")
    )
    functions = samples.stand_ins(*both, wavy=is_single or samples.sizes(*both) == [{}], unknown=True)
    put = [
        f"{plain_text(kind(*body.variables))} = {plain_text(body.expr)}"
        for kind, body in functions.items()
        if isinstance(body, sp.Lambda) and both.has(kind)
    ]
    laws = {
        "P_w": samples.PRIOR * both.has(PriorAverage),
        "P_y": samples.LABELS * both.has(LabelAverage),
        "ρ": samples.SPECTRUM * both.has(SpectralAverage),
    }
    laws |= {
        plain_text(sp.Symbol(node.args[3].name)): samples.generic_law(node.args[3].name)
        for node in both.atoms(GenericAverage)
    }
    put += [
        f"{name} has " + " and ".join(f"mass {mass} at {at}" for at, mass in law)
        for name, law in laws.items()
        if law
    ]
    subject = "the terms that differ are " if "parts that changed" in verdict.method else ""
    return (
        f"{subject}left {left}, right {right}"
        + f" at {where}" * bool(where)
        + f", where {'; '.join(put)}" * bool(put)
    )
