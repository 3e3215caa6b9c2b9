"""A reader's LaTeX against the paper's equations."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

import sympy as sp

from derivations.errors import NotDerivable
from derivations.notation.text import from_prose
from derivations.paper import reader
from derivations.paper.printed import COUNTS, line_of
from derivations.paper.reader import Comparison
from derivations.paper.record import Record
from derivations.reading import lines as given_lines
from derivations.reading.chains import Display
from derivations.reading.document import Document
from derivations.reading.errors import SizesDiffer, Unknown, Unread
from derivations.reading.facts import Known, Value
from derivations.reading.findings import SECONDS, Finding
from derivations.reading.gaussians import as_averages
from derivations.reading.heads import head_of
from derivations.reading.judging import guarded
from derivations.reading.parsing import parse_text
from derivations.reading.relations import Reading, Relation
from derivations.reading.syntax import NOTHING, Node, product, typeset
from derivations.reading.usage import usage_of


def document(displays: Sequence[Display], paper: bool, seconds: float) -> Document:
    return (
        Document(displays, seconds, COUNTS, partial(_revised, seconds))
        if paper
        else Document(displays, seconds)
    )


def of_latex(line: str, record: Record) -> Comparison:
    """The last side of the line against the equation."""
    relations: list[Relation] = []

    def keep(finding: Finding, relation: Relation) -> Finding:
        relations.append(relation)
        return finding

    # A formula by itself needs a line before it to become a relation.
    displays = [replace(display, is_given=True) for display in given_lines.of_lines(["0", line])]
    findings = list(Document(displays, SECONDS, COUNTS, keep))
    if comment := next((finding for finding in findings if finding._subject == "assumption"), None):
        return Comparison("undecided", record.equation, comment.reason)
    if not relations:
        raise ValueError("line is empty")
    stopped = findings[-1]
    if (last := relations[-1]).sides[1] is not NOTHING:
        found: list[Comparison] = []

        def work(so_far: list[Finding]) -> Finding:
            found.append(_compared(last, record)[0])
            return so_far[0]

        stopped = guarded(last, 3 * SECONDS, work)
        if found:
            return found[0]
    is_unread = stopped.outcome != "undecided"
    return Comparison("undecided", record.equation, "the line was not read: " * is_unread + stopped.reason)


def _auxiliary() -> tuple[Value, ...]:
    """The paper's Ψ_w and Ψ_out as they are derived, for a line that uses them and does not define them."""
    from derivations.paper.ledger import find

    claims = (claim for number in (54, 55, 66) for claim in find(number).built)
    named = ((head_of(parse_text(claim.name), NOTHING, Known()), claim.derived) for claim in claims)
    return tuple(
        Value(head.name, product(Node("sympy", value=expr)), usage_of([]), 0) for head, expr in named if head
    )


def _compared(relation: Relation, record: Record) -> tuple[Comparison, Reading | None]:
    """Its right side, with the names in it that the text defines here or just below."""
    has_auxiliary = any(name.stem == "Psi" for name in relation.usage.names)
    known = replace(
        relation.known,
        values=(*(_auxiliary() if has_auxiliary else ()), *relation.known.values),
        habits=frozenset({"integrands"}),
    )
    known = known.given(fact for fact in relation.facts if fact.kind == "later")
    try:
        reading = replace(relation, sides=relation.sides[1:], known=known).read()
    except SizesDiffer as error:
        if not record.matrices:
            raise
        return reader.of_rows(max(error.sizes, key=sp.count_ops), record), None
    except (Unknown, NotDerivable) as error:
        return Comparison("undecided", record.equation, str(error)), None
    return reader.compared(as_averages(line_of(reading)), record), reading


def _sets_a_misprint(relation: Relation, record: Record) -> bool:
    """Whether the prose gives a symbol the value that the ledger corrects, as the paper does with Q̂ = 1."""
    values = Known().given(fact for fact in relation.facts if fact.kind == "number").values
    for claim in (claim for claim in record.built if claim.corrected is not None and claim.printed.is_Number):
        with suppress(Unread):
            head = head_of(parse_text(claim.name), NOTHING, Known())
            if head and any(
                value.name == head.name and typeset(value.body) == str(claim.printed) for value in values
            ):
                return True
    return False


def _revised(seconds: float, finding: Finding, relation: Relation) -> Finding:
    """The comparison with the paper, where it gives a verdict. A slip within the text itself stands."""
    from derivations.paper.ledger import LEDGER

    if (record := LEDGER.get(relation.number.upper())) is None:
        return finding
    finding = replace(finding, ledger=record.verdict)
    if (
        relation.sides[1] is NOTHING
        or not (record.built or record.matrices)
        or finding.outcome == "different"
    ):
        return finding
    subject = f"eq. ({record.equation}), as derived"
    erratum = f". The ledger's erratum: {from_prose(record.note).rstrip('.')}" * (
        record.verdict == "misprint"
    )

    def work(_: list[Finding]) -> Finding:
        comparison, reading = _compared(relation, record)
        read = replace(finding, read=finding.read or str(reading or ""), _latex=relation.typeset())
        if comparison and _sets_a_misprint(relation, record):
            reason = f"its formula is that of {subject}, but not the value that the text puts in{erratum}"
            return replace(read, outcome="different", reason=reason)
        if comparison:
            reason = ". ".join(filter(None, (comparison.method, comparison.note.rstrip("."))))
            return replace(
                read,
                outcome="equal",
                reason=f"its right side is that of {subject}: {reason}",
                domain=comparison.domain,
            )
        if comparison.outcome == "undecided":
            reason = f"it could not be compared with {subject}: {comparison.method}"
            return replace(read, outcome="undecided", reason=reason)
        if finding.outcome == "equal" and record.verdict == "misprint" and not comparison.note:
            return finding  # a line of the equation that the ledger does not hold
        return replace(
            read,
            outcome="different",
            reason=f"its right side is not that of {subject}{erratum}",
            point=comparison.point,
            values=comparison.values,
            _witness="; ".join(filter(None, comparison._gap())),
            _latex=relation.typeset(relation.sides[1]),
        )

    revised = guarded(relation, seconds, work)
    # With no verdict from the paper, the text's own stands, unless it has only taken the line on trust.
    is_on_trust = finding.outcome == "definition" and finding._subject != "quantity"
    has_verdict = revised.outcome in ("equal", "different")
    return replace(revised, ledger=record.verdict) if has_verdict or is_on_trust else finding
