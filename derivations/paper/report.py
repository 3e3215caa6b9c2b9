"""The result of checking one equation, for a terminal and for JSON."""

from __future__ import annotations

import textwrap
from dataclasses import dataclass
from typing import Any

from derivations.checks.verdict import Verdict
from derivations.notation.layout import aligned_rows
from derivations.notation.text import from_latex, from_prose, plain_text
from derivations.paper.record import Finding, Record

SCOPES = {
    "exact": "exact for all sizes",
    "exact at listed sizes": "exact at listed sizes",
    "numerical": "numerical",
}


def page_of(record: Record) -> str:
    """The chapter and heading that derive the equation, relative to the built book."""
    return "notebooks/" + record.place.replace("#", ".html#")


def steps_summary(record: Record) -> str:
    checks = record.step_checks
    passed = sum(map(bool, checks))
    return (
        f"Steps behind the derived form that pass their own checks: {passed} of {len(checks)}."
        if checks
        else ""
    )


@dataclass(frozen=True, repr=False)
class Report:
    """What `verify` found for one equation. It prints as the evidence.

    A misprint passes when its printed form fails and its corrected form holds.
    """

    _record: Record

    @property
    def equation(self) -> str:
        """Its number, as a string such as "74" or "A7"."""
        return self._record.equation

    @property
    def verdict(self) -> str:
        """One of "definition", "cited", "assumption", "verified" and "misprint"."""
        return self._record.verdict

    @property
    def passed(self) -> bool:
        """False if a check failed or was undecided."""
        return self._record.check is None or bool(self._record.check)

    @property
    def scope(self) -> str | None:
        """How general the check is; None where there is nothing to check."""
        return None if self._record.check is None else SCOPES[self._record.check.scope]

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints: the four above, and `title`, `evidence` and `book`."""
        record = self._record
        return {
            "format": 1,
            "equation": self.equation,
            "title": record.title,
            "verdict": self.verdict,
            "passed": self.passed,
            "scope": self.scope,
            "evidence": None if record.check is None else str(record.check),
            "book": page_of(record),
        }

    def summary(self) -> str:
        """The verdict on one line."""
        check = self._record.check
        result = "nothing to check" if check is None else f"passed, {self.scope}" if check else str(check)
        return f"{f'({self.equation})':>5}  {self.verdict:10}  {result}"

    def __repr__(self) -> str:
        record = self._record
        lines = [f"({self.equation}) {record.title}: {self.verdict}"]
        lines += [_field("printed", from_latex(record.latex))] if record.latex else []
        lines += [_field("note", from_prose(record.note))] if record.note else []
        lines += [_field("erratum", from_prose(record.erratum))] if record.erratum else []
        for finding in record.findings:
            lines += ["", *_finding(finding)]
        lines += ["", _field("derivation", steps_summary(record))] if record.step_checks else []
        return "\n".join([*lines, _field("book", page_of(record)), _field("result", self.summary()[19:])])


def _field(label: str, text: str) -> str:
    return textwrap.fill(
        text, 110, initial_indent=f"  {label:12}", subsequent_indent=" " * 14, break_long_words=False
    )


def _says(verdict: Verdict) -> str:
    outcome = {"true": "holds", "false": "fails", "undecided": "is undecided"}[verdict.outcome]
    return f"{outcome}: {verdict.witness or verdict.method}"


def _finding(finding: Finding) -> list[str]:
    claim = finding.claim

    def formula(label: str, expr: Any) -> list[str]:
        rows = map(from_latex, aligned_rows(claim.name, expr, claim.relation))
        return [_field(label if number == 0 else "", row) for number, row in enumerate(rows)]

    lines = formula("printed", claim.printed) + formula("derived", claim.derived)
    fails = finding.printed.outcome == "false"
    exactly = finding.printed and finding.printed.scope == "exact" and claim.relation == "="
    lines.append(_field("difference", "0" if exactly else plain_text(claim.difference(claim.printed))))
    lines.append(
        _field(
            "evidence",
            f"the printed form {f'fails: {finding.against_it}' if fails else _says(finding.printed)}",
        )
    )
    if finding.corrected is not None:
        lines += [
            *formula("corrected", claim.corrected),
            _field("evidence", f"the corrected form {_says(finding.corrected)}"),
        ]
    return lines
