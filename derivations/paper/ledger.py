"""Every record, by the paper's number."""

from __future__ import annotations

import re

from derivations.paper import action, appendix_a, correlated, free_energies, ground_states, main_text
from derivations.paper.record import Record

_PARTS = (main_text, appendix_a, action, free_energies, ground_states, correlated)
LEDGER = {
    record.equation: record
    for record in sorted(
        (record for part in _PARTS for record in part.RECORDS),
        key=lambda record: (record.equation.startswith("A"), int(record.equation.lstrip("A"))),
    )
}


def find(equation: int | str) -> Record:
    """Takes 74, "74", "(74)" or "A7"."""
    match = re.fullmatch(r"\s*\(?(A?\d{1,2})\)?\s*", str(equation).upper())
    if not match or match[1] not in LEDGER:
        raise ValueError(f"equation must be one of 1 to 89, or A1 to A8; got {repr(equation)[:40]}")
    return LEDGER[match[1]]
