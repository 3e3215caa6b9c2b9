"""The verdict on one relation. "Different" is said only where nothing that the text has stated could explain the gap."""

from __future__ import annotations

import random
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import sympy as sp
from sympy.core.function import AppliedUndef

from derivations.checks.domain import Domain
from derivations.checks.evaluator import Evaluator
from derivations.objects.averages import PriorAverage
from derivations.objects.measures import GenericAverage
from derivations.reading import mends, sizes
from derivations.reading.approximations import NO_LIMIT
from derivations.reading.attempts import (
    HABITS,
    Attempt,
    attempts,
    explained,
    merit,
)
from derivations.reading.comparing import claim_of
from derivations.reading.errors import FAILURES, Unread
from derivations.reading.explaining import differing, domain_of, found
from derivations.reading.findings import Finding, Outcome
from derivations.reading.patience import OutOfTime, at_most
from derivations.reading.relations import Reading, Relation
from derivations.reading.scope import free_in


def guarded(relation: Relation, seconds: float, work: Callable[[list[Finding]], Finding]) -> Finding:
    """Whatever goes wrong, the relation gets a finding. `work` may leave one in the list, in case time runs out."""
    so_far = [found(relation, "undecided", f"it took more than {seconds:g} s")]
    try:
        with at_most(seconds):
            return work(so_far)
    except OutOfTime:
        return so_far[-1]
    except Unread as error:
        return found(relation, "unread", str(error))
    except (RecursionError, MemoryError):
        return found(relation, "unread", "it is nested too deeply, or too large")
    except Exception as error:  # SymPy raises many kinds, and one line must not stop the rest
        return so_far[-1] if so_far[1:] else replace(so_far[0], reason=explained(error))


def judge(relation: Relation, seconds: float, left_first: bool = False) -> Finding:
    """`left_first` looks for the slip in the left side, which the relation before has cast doubt on."""
    return guarded(relation, seconds, lambda so_far: _judged(relation, so_far, left_first))


def _judged(relation: Relation, so_far: list[Finding], left_first: bool) -> Finding:
    tried: list[Attempt] = []
    failures: list[Exception] = []
    for attempt in attempts(relation, tried, failures):
        if not tried:
            so_far[0] = replace(so_far[0], read=str(attempt.reading))
            if (rounded := _as_rounded(attempt)) is not None:
                return rounded
        tried.append(attempt)
        if (
            len(tried) == 1 or NO_LIMIT not in attempt.reading.scope.doubts or not attempt.habit
        ) and attempt.verdict:
            return _holding(attempt, tried[0])
    if not tried:
        raise failures[0]
    ranked = sorted(tried, key=lambda attempt: merit(attempt, tried[0]))
    best, doubt = ranked[0], None
    if best.verdict.outcome == "undecided":
        return found(relation, "undecided", best.verdict.method, best.reading)
    doubt = _doubt(best)
    so_far.append(found(relation, "undecided", doubt, best.reading) if doubt else differing(best, None))
    for attempt in ranked[:3] if NO_LIMIT not in best.reading.scope.doubts else ():
        if (
            attempt.verdict.outcome == "false"
            and (mend := mends.find(attempt.reading, attempt.verdict, claim_of, left_first))
            and (not relation.doubts or free_in(sp.Tuple(*attempt.reading.sides)))
        ):
            return differing(attempt, mend)
    return so_far[-1]


def _as_rounded(attempt: Attempt) -> Finding | None:
    """A decimal beside a number stands for the digits that it shows, rounded or cut off."""
    reading = attempt.reading
    written = [item for item in reading.relation.sides[1].kids[0].kids if item.text != r"\dots"]
    exact = reading.sides[0]
    if (
        len(reading.relation.sides[1].kids) > 1
        or len(written) > 1
        or "." not in written[0].text
        or free_in(exact)
        or exact.is_Rational
        and reading.relation.sign == "="
        and len(reading.relation.sides[1].kids[0].kids) == 1
    ):
        return None
    shown = sp.Rational(written[0].text) * (-1 if reading.relation.sides[1].kids[0].text == "-" else 1)
    places = len(written[0].text.partition(".")[2])
    if not (value := exact.evalf(places + 8)).is_Number:
        return None
    excess = (value - shown) * sp.sign(shown or 1) * 10**places
    outcome: Outcome = "equal" if -0.5 <= excess < 1 else "different"
    finding = found(reading.relation, outcome, f"the left side is {value.evalf(places + 4)}", reading)
    return finding if finding else replace(finding, values=(float(value), float(shown)))


def _holding(attempt: Attempt, plain: Attempt) -> Finding:
    granted, habit, advice = HABITS.get(attempt.habit, (True, "", ""))
    relation, is_signed = plain.reading.relation, _minds_signs(plain.reading)
    if not granted and not (
        attempt.habit == "positive" and plain.verdict.outcome == "undecided" and not is_signed
    ):
        hint = f"it holds if {habit} ({attempt.verdict.domain}); say so, as in {advice}".replace(" ()", "")
        if attempt.habit == "positive" and is_signed and plain.verdict.outcome == "false":
            return replace(differing(plain, None), reason=f"the sides differ, but {hint}")
        return found(relation, "undecided", hint, plain.reading)
    given = " and ".join(filter(None, [attempt.given, habit * granted]))
    verdict = attempt.verdict
    reason = (
        f"with {given}, " * bool(given)
        + verdict._covering(0, "").method
        + f", at {verdict.points} point{'s' * (verdict.points > 1)}" * bool(verdict.points)
    )
    return replace(
        found(relation, "equal", reason, attempt.reading), domain=domain_of(attempt.reading, verdict.domain)
    )


def _minds_signs(reading: Reading) -> bool:
    """Whether the writer has thought of negative values."""
    return sp.Tuple(*reading.sides).has(sp.Abs, sp.sign, sp.Heaviside, sp.Max, sp.Min, sp.Piecewise)


def _doubt(attempt: Attempt) -> str | None:
    reading = attempt.reading
    if doubts := [*reading.relation.doubts, *reading.scope.doubts]:
        return f"the sides differ, but {doubts[0]}"
    if attempt.one_sided and reading.relation.restates:
        return f"the sides differ, but {reading.relation.restates}"
    if attempt.one_sided and not _holds_nowhere(attempt):
        names = ", ".join(attempt.one_sided)
        return f"it is no identity, but may be a condition or rest on a definition: only one side has {names}. If so, put % given above it"
    return None


def _holds_nowhere(attempt: Attempt) -> bool:
    """Whether the gap keeps one sign all over the domain, so that no choice of the symbols closes it."""
    both, scope = sp.Tuple(*attempt.claim.pair), attempt.reading.scope
    if attempt.claim.large or both.has(AppliedUndef, PriorAverage, GenericAverage):
        return False
    signs, draw = set(), random.Random(0)
    with suppress(*FAILURES):
        for option in sizes.options(both, scope, sp.S)[:2]:
            left, right = (Evaluator(side, sizes.setting_at(both, option, scope, sp.S)) for side in both)
            domain = Domain({*left.symbols, *right.symbols})
            for _ in range(200 if sizes.nodes(sp.Tuple(left.expr, right.expr)) < 300 else 40):
                with suppress(*FAILURES):
                    point = domain.point({s: draw.gauss(0, 2) for s in domain.symbols})
                    if point and not (gap := left(point) - right(point)).imag:
                        signs.add(gap.real > 0)
    return len(signs) == 1
