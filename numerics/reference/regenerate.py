"""Recompute the tables on all cores: `python -m numerics.reference.regenerate --out FOLDER [NAME ...]`.

Each finished entry goes into a journal in that folder, so a run that was stopped carries on where it was.
"""

from __future__ import annotations

import argparse
import hashlib
import sys
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from numerics.api.records import Record
from numerics.errors import InputError
from numerics.io import files, inputs
from numerics.io.tabular import flattened
from numerics.progress import progress
from numerics.reference import storage
from numerics.reference.entries import unsettled
from numerics.reference.plan import FUNCTIONS, PARISI, PLAN, Request
from numerics.reference.storage import Fields
from numerics.sweeps import workers


def compute(request: Request) -> Fields:
    function = FUNCTIONS[request.quantity]
    certify = {"certify": True} if request.certified else {}
    record = function(**request.inputs, digits=request.digits, **certify)
    if request.method == PARISI:  # y(q) would fill the page, and a solve gives it
        point = {name: part for name, part in record.order_parameters.items() if not isinstance(part, list)}
        record = replace(record, order_parameters=point)
    return _entry(record, request)


def _entry(record: Record, request: Request) -> Fields:
    entry = record.to_dict() | {"method": request.method, "certified": request.certified}
    numbers = flattened({name: getattr(record, name) for name in storage.VALUES[request.quantity]})
    ways = {rounding: way for way, rounding in storage.TIES.items()}
    # An enclosure settles a tie by itself, unless the value is so near to one that it lies inside.
    ties = {
        number.text: ways[number.rounding]
        for name, number in numbers.items()
        if number and number.tie and name in unsettled(entry, number.tie)
    }
    return entry | ({"ties": ties} if ties else {})


def _attempt(request: Request) -> Fields | str:
    """Runs in a worker. A failure travels as text, since not every exception unpickles."""
    try:
        return compute(request)
    except Exception as error:
        return f"{type(error).__name__}: {' '.join(str(error).split())}"


def _fingerprint() -> str:
    """Of the solvers' source. What other code computed is not resumed."""
    root, digest = Path(__file__).parents[2], hashlib.sha256()
    for package in ("derivations", "numerics"):
        for path in sorted((root / package).rglob("*.py")):
            if path.parent != Path(__file__).parent:
                digest.update(path.read_bytes())
    return digest.hexdigest()[:12]


def _answer(request: Request, entries: list[Fields]) -> Fields | None:
    return next(filter(request.is_met_by, entries), None)


def regenerate(names: Sequence[str], folder: Path, force: bool = False) -> list[str]:
    """Write the tables once all their entries are there. Otherwise write none, and return the failures."""
    names = list(dict.fromkeys(inputs.choice("table", name, PLAN) for name in names or PLAN))
    targets = {name: files.destination("out", folder / f"{name}.json", (".json",), force) for name in names}
    journal = targets[names[0]].with_name(f".journal-{_fingerprint()}")
    done = storage.read(journal) if journal.exists() else []
    wanted = [request for name in names for request in PLAN[name]]
    missing = [request for request in wanted if not _answer(request, done)]
    files.show(f"{len(missing)} of {len(wanted)} entries to compute")

    failures = []
    with closing(workers.on_all_cores(_attempt, missing, lambda: None)) as outcomes:
        for request, outcome in progress(outcomes, "tables", len(missing)):
            if isinstance(outcome, dict):
                done.append(outcome)
                files.write(journal, storage.dumps(done))
            else:
                failures.append(f"{request} failed: {outcome}")
    if failures:
        return failures

    for name, target in targets.items():
        files.write(target, storage.dumps(next(filter(request.is_met_by, done)) for request in PLAN[name]))
    # An unfinished run of other tables keeps its entries.
    if others := [entry for entry in done if not any(request.is_met_by(entry) for request in wanted)]:
        files.write(journal, storage.dumps(others))
    else:
        journal.unlink()
    return []


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m numerics.reference.regenerate", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="the tables to recompute (default: all)")
    parser.add_argument("--out", required=True, type=Path, metavar="FOLDER", help="where they go")
    parser.add_argument("--force", action="store_true", help="replace existing files")
    arguments = parser.parse_args(argv)
    try:
        if not (failures := regenerate(arguments.names, arguments.out, arguments.force)):
            files.show(f"wrote the tables in {arguments.out}")
    except InputError as error:
        print(error, file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("interrupted; the same command resumes", file=sys.stderr)
        return 130
    if failures:
        print(*failures, "no table was written; the same command resumes", sep="\n", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
