"""An entry of a table as BibTeX."""

from __future__ import annotations

import hashlib
import re

from numerics.io.tabular import flattened
from numerics.io.typesetting import escaped
from numerics.reference.layout import latex_cell, symbol
from numerics.reference.storage import VALUES, Fields, inputs_of
from numerics.version import VERSION

_YEAR = 2026
_TITLES = {
    "energy": "Ground state of the perceptron",
    "capacity": "Storage capacity",
    "constant": "Limit of the scaled Rademacher complexity",
    "teacher": "Teacher and student",
    "teacher_thresholds": "Thresholds of teacher and student",
    "instability": "Instability of replica symmetry",
    "injectivity": "Injectivity threshold of a random ReLU layer",
}


def _text(words: str) -> str:
    """BibTeX counts even escaped braces."""
    return escaped(words).replace(r"\{", r"\textbraceleft{}").replace(r"\}", r"\textbraceright{}")


def _listed(named: Fields) -> str:
    return ", ".join(
        f"{symbol(name)} = {latex_cell(str(value), _text)}"
        if symbol(name)
        else _text(f"{name.replace('_', ' ')} {value}")
        for name, value in named.items()
        if value is not None
    )


def bibtex(entry: Fields, is_shipped: bool) -> str:
    """A file does not say which version wrote it, so only an entry that this version ships gets its number."""
    quantity, inputs = entry["quantity"], {name: entry[name] for name in inputs_of(entry)}
    values = flattened({name: entry[name] for name in VALUES[quantity] if name != "order_parameters"})
    # Inputs such as 1/2 and 1.2 look alike in a key.
    digest = hashlib.sha256(repr([quantity, *map(str, inputs.values())]).encode()).hexdigest()[:4]
    words = re.findall(r"[A-Za-z0-9]+", " ".join([quantity, *map(str, inputs.values()), digest]))
    facts = [
        f"Version {VERSION}" if is_shipped else "From a file that does not record its version",
        f"Replica-level result, {entry['digits']} digits, {'certified' if entry['certified'] else 'not certified'}",
        *([f"Status: {entry['status']}"] if entry.get("status") else []),
        f"Method: {entry['method']}",
    ]
    fields = {
        "author": "{The rademacher-replica developers}",
        "title": f"{{{_TITLES[quantity]} ({_listed(inputs)}): {_listed(values)}}}",
        "howpublished": "Reference tables of the software rademacher-replica, a companion to arXiv:1912.02729",
        "year": _YEAR,
        **({"version": VERSION} if is_shipped else {}),
        "note": _text(". ".join(facts)),
    }
    lines = "".join(f"  {name} = {{{text}}},\n" for name, text in fields.items())
    return f"@misc{{rademacher-replica:{'-'.join(words)},\n{lines}}}\n"
