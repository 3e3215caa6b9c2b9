"""The format of a table: a JSON list with one entry on each line.

An entry is a record as `--json` prints it, with `method` and `certified` added, and `ties` where it needs them.
Every later release must read every earlier `format`.
"""

from __future__ import annotations

import json
from collections.abc import Iterable
from decimal import ROUND_HALF_DOWN, ROUND_HALF_UP
from pathlib import Path
from typing import Any, TypeAlias

from numerics.errors import InputError
from numerics.io.inputs import shown
from numerics.io.rounding import DECIMAL

Fields: TypeAlias = dict[str, Any]

FORMAT = 1
FOLDER = Path(__file__).with_name("tables")
MOST_BYTES = 20_000_000

TITLES = {
    "spherical-rs": "Spherical weights, RS",
    "spherical-1rsb": "Spherical weights, 1RSB",
    "binary-frozen": "Binary weights, frozen 1RSB",
    "spherical-2rsb": "Spherical weights, 2RSB",
    "spherical-full": "Spherical weights, full RSB",
    "spherical-full-margin": "Spherical weights, full RSB, with a margin",
    "orthogonal": "Orthogonal data",
    "teacher": "Teacher and student",
    "capacity": "Capacities",
    "tree": "Capacities of wide tree committees",
    "constant": "Limits of the scaled complexity",
    "injectivity": "Injectivity of a random ReLU layer",
    "thresholds": "Thresholds and asymptotes",
}

# For each quantity, the inputs and the computed values. A section of a table runs over the last input.
INPUTS = {
    "energy": ("weights", "spectrum", "ansatz", "kappa", "alpha"),
    "capacity": ("weights", "spectrum", "ansatz", "kappa"),
    "constant": ("ansatz", "weights"),
    "teacher": ("weights", "hidden", "alpha"),
    "teacher_thresholds": ("weights", "hidden"),
    "instability": ("weights", "kappa", "beta"),
    "injectivity": ("ansatz",),
}
VALUES = {
    "energy": ("energy", "rademacher", "order_parameters"),
    "capacity": ("capacity", "order_parameters"),
    "constant": ("constant", "order_parameters"),
    "teacher": ("overlap", "gibbs_error", "bayes_error", "order_parameters"),
    "teacher_thresholds": ("values",),
    "instability": ("alpha",),
    "injectivity": ("alpha",),
}
EXACT = ("alpha", "beta", "kappa")  # the inputs that are rationals
BOUNDS = ("lower", "upper", "enclosures")
# `ties` says of a value that ends in 5, 50, … whether its size rounds down or up when that 5 is dropped.
TIES = {"down": ROUND_HALF_DOWN, "up": ROUND_HALF_UP}


def inputs_of(entry: Fields) -> tuple[str, ...]:
    """A perceptron's entry names no tree."""
    return ("tree",) * ("tree" in entry) + INPUTS[entry["quantity"]]


def dumps(entries: Iterable[Fields]) -> str:
    return "[\n" + ",\n".join(map(json.dumps, entries)) + "\n]\n"


def shipped(name: str) -> list[Fields]:
    return read(FOLDER / f"{name}.json")


def read(path: Path) -> list[Fields]:
    name = shown(path.name)
    try:
        if not path.is_file() or path.stat().st_size > MOST_BYTES:
            raise InputError(f"table {name} must be a file that exists, of at most 20 MB")
        entries = json.loads(path.read_bytes())
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"cannot read table {name}: {error.strerror}") from None
    except (ValueError, RecursionError):
        raise InputError(f"table {name} is not JSON, or was cut short") from None
    # A later format need not be a list, and should still be recognised as later.
    for entry in entries if isinstance(entries, list) else [entries]:
        if isinstance(entry, dict) and isinstance(entry.get("format"), int) and entry["format"] > FORMAT:
            raise InputError(
                f"table {name} has format {entry['format']}, and this release reads up to {FORMAT}; "
                "upgrade rademacher-replica"
            )
    if not isinstance(entries, list) or not entries:
        raise InputError(f"table {name} must hold a list of entries, as `rademacher table --json` prints it")
    for number, entry in enumerate(entries, 1):
        if fault := _fault(entry):
            raise InputError(f"table {name}: entry {number} has no valid {fault}")
    return entries


def _is_decimal(value: Any) -> bool:
    return isinstance(value, str) and bool(DECIMAL.fullmatch(value))


def _is_named(value: Any) -> bool:
    """Named numbers, and lists of them."""
    if not isinstance(value, dict):
        return False
    return all(all(map(_is_decimal, part if isinstance(part, list) else [part])) for part in value.values())


def _is_interval(value: Any) -> bool:
    return isinstance(value, list) and len(value) == 2 and all(map(_is_decimal, value))


def _fault(entry: Any) -> str | None:
    """The first field that is missing or malformed."""
    if not isinstance(entry, dict) or entry.get("format") != FORMAT:
        return "format"
    if not isinstance(quantity := entry.get("quantity"), str) or quantity not in INPUTS:
        return "quantity"
    valid = {
        "digits": isinstance(entry.get("digits"), int) and 0 < entry["digits"] <= 1000,
        "method": isinstance(entry.get("method"), str),
        "certified": isinstance(entry.get("certified"), bool),
        "error_estimate": _is_decimal(entry.get("error_estimate", "0")),
        "ties": isinstance(ties := entry.get("ties", {}), dict)
        and all(way in list(TIES) for way in ties.values()),
    }
    for name in inputs_of(entry):
        value = entry.get(name)
        valid[name] = _is_decimal(value) if name in EXACT else isinstance(value, str | int)
    for name in VALUES[quantity]:
        test = _is_named if name in ("order_parameters", "values") else _is_decimal
        valid[name] = test(entry.get(name)) or (name == "rademacher" and entry.get(name, 0) is None)
    if entry.get("certified") or entry.keys() & BOUNDS:
        boxes = entry.get("enclosures")
        valid["lower and upper"] = _is_interval([entry.get("lower"), entry.get("upper")])
        valid["enclosures"] = isinstance(boxes, dict) and all(map(_is_interval, boxes.values()))
    return next((name for name, good in valid.items() if not good), None)
