"""Check a reader's own line against an equation of the paper."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import sympy as sp
from sympy.core.function import AppliedUndef

from derivations.checks.equality import equal
from derivations.checks.parts import Pair, differing_parts
from derivations.checks.verdict import Scope, Verdict, all_of, located, told_apart, witness_as_data
from derivations.errors import NotDerivable
from derivations.notation.text import from_latex, plain_text
from derivations.objects import plain
from derivations.objects.nodes import Minimum, Moreau
from derivations.objects.parisi import ParisiMatrix
from derivations.paper import notation
from derivations.paper.record import Claim, Record
from derivations.step import Line
from derivations.symbols import Q, r

_MOST_OPERATIONS = 2000
_LARGEST_POWER = 1000


@dataclass(frozen=True, repr=False)
class Comparison:
    """What `check_line` found. Only "equal" is truthy. A numerical "equal" holds at so many `points` of a `domain`.

    If "different", `difference` is the line minus the derived form, `parts` are the smallest parts in which the two
    differ, and at `point` they take the `values`: each pair is the line's, then the derived. A `note` says if the
    line is a misprint of the paper, or follows another convention.
    """

    outcome: Literal["equal", "different", "undecided"]
    equation: str
    method: str
    scope: Scope | None = None
    difference: sp.Expr | None = None
    point: Mapping[str, float] = field(default_factory=dict)
    values: tuple[float, float] | None = None
    points: int = 0
    domain: str = ""
    parts: tuple[sp.Expr, sp.Expr] | None = None
    note: str = ""

    def __bool__(self) -> bool:
        return self.outcome == "equal"

    def to_dict(self) -> dict[str, Any]:
        """What `verify --line --json` prints."""
        found: dict[str, Any] = {
            "equation": self.equation,
            "outcome": self.outcome,
            "reason": repr(self),
            "domain": self.domain,
        }
        if self.values:
            found["witness"] = witness_as_data(self.point, self.values, ("line", "derived"))
        return found

    def _gap(self) -> tuple[str, str]:
        """Where the line differs, and the witness."""
        place, witness = f"by {plain_text(self.difference)}", ""
        if self.parts and sp.count_ops(self.difference) > max(8, sp.count_ops(sp.Tuple(*self.parts))):
            ours, theirs = map(plain_text, self.parts)
            place = f"the line has {ours} where eq. ({self.equation}) has {theirs}"
        if self.values:
            ours, theirs = told_apart(*self.values)
            subject = self.method.partition(": ")[0] + ": " if ": " in self.method else ""
            where = f" at {located(self.point)}" if self.point else ""
            witness = f"{subject}the line gives {ours} and the derivation {theirs}{where}"
        return place, witness

    def __repr__(self) -> str:
        rows = [f"{self.outcome}: {self.method}"]
        if self.outcome == "different":
            place, witness = self._gap()
            rows = [f"different{',' if place.startswith('by') else ':'} {place}", witness]
        return "\n".join(filter(None, (*rows, self.note)))


def compared(line: Any, record: Record) -> Comparison:
    """A SymPy expression, equation or matrix, or a `Line`."""
    line = line.expr if isinstance(line, Line) else line.rhs if isinstance(line, sp.Eq) else line
    if isinstance(line, sp.MatrixBase):
        return Comparison(
            "undecided", record.equation, "write a matrix at size r, with Identity and OneMatrix"
        )
    if isinstance(line, bool) or not isinstance(line, sp.Expr | ParisiMatrix | int | float):
        raise TypeError(f"line must be LaTeX or a SymPy expression, not {type(line).__name__}")
    line = sp.sympify(line, strict=True)
    line = notation.with_blocks(line)
    powers = (abs(power.exp) for power in line.atoms(sp.Pow) if power.exp.is_Number)
    try:
        if sp.count_ops(line) > _MOST_OPERATIONS or max(powers, default=0) > _LARGEST_POWER:
            raise NotDerivable(f"the limits are {_MOST_OPERATIONS} operations and powers of {_LARGEST_POWER}")
        if isinstance(line, sp.MatrixExpr | ParisiMatrix):
            return _of_matrix(line, record)
        return _of_formula(line, record)
    except NotDerivable as reason:
        return Comparison("undecided", record.equation, str(reason))


def _equal(record: Record, verdict: Verdict, note: str = "") -> Comparison:
    found = Comparison("equal", record.equation, verdict.method, verdict.scope, sp.S.Zero, note=note)
    return replace(found, points=verdict.points, domain=verdict.domain)


def _different(
    record: Record, verdict: Verdict, difference: sp.Expr, parts: Pair | None, note: str = ""
) -> Comparison:
    found = Comparison(
        "different", record.equation, verdict.method, verdict.scope, difference, parts=parts, note=note
    )
    return replace(found, point=verdict.point, values=verdict.values)


def _of_formula(line: sp.Expr, record: Record) -> Comparison:
    if not record.built:
        raise NotDerivable(f"eq. ({record.equation}) has the verdict '{record.verdict}', and no derived form")
    written = sp.Tuple(
        *(sp.Tuple(claim.printed, claim.derived, *claim.given.items()) for claim in record.built)
    )
    expected = written.atoms(sp.Symbol)
    line = notation.translate(line, expected)
    known = {function.func for function in written.atoms(AppliedUndef)} | set(notation.GENERIC)
    if unknown := sorted(
        {str(function.func) for function in line.atoms(AppliedUndef) if function.func not in known}
    ):
        raise NotDerivable(
            f"there is no stand-in for {unknown[0]}, an unknown function; write a product with *"
        )

    for function in line.atoms(AppliedUndef):
        if function.func in notation.GENERIC and len(function.args) != 2:
            raise NotDerivable(f"{function.func} takes a label and a field; got {function}")

    claims = sorted(record.built, key=lambda claim: _distance(claim.plain(line), claim.plain(claim.derived)))
    failures = []
    for variant in notation.index_orders(line):
        for claim in claims:
            for convention, target in {"": claim.derived, **claim.also}.items():
                verdict = claim.compare(claim.plain(variant), claim.plain(target))
                if verdict:
                    return _equal(
                        record, verdict, convention and f"The line follows another convention: {convention}."
                    )
                failures.append(verdict)

    names = {*expected, *notation.TABLE.values()}
    if unknown := sorted(
        str(s) for s in line.free_symbols if s.is_Symbol and not s.is_Indexed and s not in names
    ):
        listed = ", ".join(sorted({plain.key(symbol.name) for symbol in expected}))
        raise NotDerivable(f"unknown symbol {', '.join(unknown)}; this equation has {listed}")
    # A generic function that has no stand-in cannot be part of another line, which was evaluated without it.
    doubts = [failures[0], *(other for other in failures if "no stand-in" not in other.method)]
    if reason := next((doubt.method for doubt in doubts if doubt.outcome == "undecided"), None):
        raise NotDerivable(reason)
    if convention := next(_conventions(line, claims[0], record), ""):
        raise NotDerivable(f"the line holds in another convention than eq. ({record.equation}): {convention}")
    claim = claims[0]
    return _different(
        record, failures[0], claim.difference(line), _parts(line, claim), _misprint(line, record)
    )


def _conventions(line: sp.Expr, claim: Claim, record: Record) -> Iterator[str]:
    """The ways in which a line can be right without being this equation. Whether one was meant, we cannot tell."""
    ours = claim.plain(claim.derived)
    if Q in ours.free_symbols - line.free_symbols and claim.compare(claim.plain(line), ours.subs(Q, 1)):
        yield "it has Q = 1, as for spherical and binary weights, where the equation keeps Q general"
    for step in claim.source.steps if claim.source else ():
        if (
            str(step.equation) == record.equation
            and step.name != claim.name
            and not step.expr.has(ParisiMatrix)
        ):
            is_multiple = sp.cancel(sp.expand(step.expr) / sp.expand(claim.derived)).is_number
            if not is_multiple and equal(claim.plain(line), claim.plain(step.expr)):
                yield f"it is the book's step to {from_latex(step.name)}, where the equation gives {from_latex(claim.name)}"


def _misprint(line: sp.Expr, record: Record) -> str:
    for claim in record.built:
        if claim.corrected is not None and claim.compare(claim.plain(line), claim.plain(claim.printed)):
            return f"This is eq. ({record.equation}) as printed, which has an erratum: see `rademacher verify {record.equation}`."
    return ""


def _opened(expr: sp.Expr) -> sp.Expr:
    """One spelling for the exponents, in which a term can be told from the others."""
    merged = sp.powsimp(expr, combine="exp", deep=True)
    return merged.replace(sp.exp, lambda exponent: sp.exp(sp.expand_mul(exponent)))


def _parts(line: sp.Expr, claim: Claim) -> Pair | None:
    """Against the spelling of the equation that is closest to the line: printed, derived, or a step on the way."""
    spellings = [
        claim.derived,
        claim.printed if claim.corrected is None else claim.corrected,
        *claim.steps_to_it(),
    ]
    ours, pairs = _opened(claim.plain(line)), []
    for spelling in (
        spelling for spelling in spellings if not spelling.has(Moreau) or line.has(Minimum, Moreau)
    ):
        nested = differing_parts(ours, _opened(claim.plain(spelling)), counted=True)
        pairs += [pair for pair in nested if not all(part.is_number for part in pair)][-1:]
    return min(pairs, key=lambda pair: sp.count_ops(sp.Tuple(*pair)), default=None)


def _distance(line: sp.Expr, other: sp.Expr) -> float:
    """The share of subexpressions that the two do not have in common."""
    ours, theirs = (set(sp.preorder_traversal(side)) for side in (line, other))
    return len(ours ^ theirs) / len(ours | theirs)


def of_rows(rows: sp.Expr, record: Record) -> Comparison:
    """A Kronecker product in an ansatz must have r."""
    if (verdict := equal(size := notation.translate(rows, ()), r)).outcome != "false":
        return (
            _equal(record, verdict) if verdict else Comparison("undecided", record.equation, verdict.method)
        )
    note = f"The Kronecker product has {plain_text(size)} rows, and not r. {_misprint(size, record)}".strip()
    return _different(record, verdict, size - r, (size, r), note)


def _of_matrix(line: sp.Basic, record: Record) -> Comparison:
    """Block by block, against each matrix that the equation defines."""
    if not record.matrices:
        raise NotDerivable(f"the line is a matrix, and eq. ({record.equation}) defines none")
    for product in line.atoms(sp.KroneckerProduct):
        if not (rows := of_rows(product.rows, record)):
            return rows
    matrix = line if isinstance(line, ParisiMatrix) else plain.matrix_of(line)
    if not isinstance(matrix, ParisiMatrix):
        raise NotDerivable("the matrix must be made of Identity, OneMatrix and their KroneckerProduct")
    terms = (notation.translate(part, ()) for part in (*matrix.sizes, *matrix.coefficients))
    translated = list(terms)
    ours = dict(zip(translated[: len(matrix.sizes)], translated[len(matrix.sizes) :], strict=True))
    failures = []
    for target in record.matrices:
        theirs = dict(zip(target.sizes, target.coefficients, strict=True))
        pairs = [(ours.get(size, sp.S.Zero), theirs.get(size, sp.S.Zero)) for size in {**ours, **theirs}]
        verdicts = [equal(*pair) for pair in pairs]
        if verdict := all_of(verdicts):
            return _equal(record, verdict)
        wrong = [pair for pair, found in zip(pairs, verdicts, strict=True) if not found]
        failures.append(
            (len(wrong), _distance(sp.Tuple(*ours.values()), target.coefficients), verdict, wrong[0])
        )
    *_, verdict, pair = min(failures, key=lambda failure: failure[:2])
    if verdict.outcome == "undecided":
        raise NotDerivable(verdict.method)
    return _different(
        record, verdict, sp.expand(pair[0] - pair[1]), pair, "These are the coefficients of one block matrix."
    )
