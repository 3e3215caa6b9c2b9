"""The requests on which a release is held to its answers, and the files that they name."""

import inspect
import shlex
from decimal import Decimal
from pathlib import Path

RELEASE = "169e0f7"
HERE = Path(__file__).parent
FILES = {"three.csv": "1\n2\n30\n", "narrow.csv": "1\n1.05\n1.1\n", "wide.csv": "0.001\n1\n2\n"}


def requests(stored_only=False):
    lines = (HERE / "requests.txt").read_text().splitlines()
    chosen = (line for line in lines if line and line[0] != "#" and (line[0] == "*" or not stored_only))
    return [line.removeprefix("* ") for line in chosen]


def arguments(request):
    return [*shlex.split(request), "--json"]


def _same_number(old, new):
    """With several steps, an order parameter shows as many digits as happen to be known."""
    old, new = Decimal(old), Decimal(new)
    return abs(old - new) <= Decimal(1).scaleb(max(old.as_tuple().exponent, new.as_tuple().exponent))


def _changes(old, new, name, loose):
    if isinstance(old, dict) and isinstance(new, dict):
        loose = name == "order_parameters" and any(isinstance(value, list) for value in old.values())
        for key in old:
            yield from _changes(old[key], new.get(key, "nothing"), key, loose)
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for pair in zip(old, new, strict=True):
            yield from _changes(*pair, name, loose)
    elif old is not None and old != new and not (loose and new != "nothing" and _same_number(old, new)):
        yield f"{name}: {str(old)[:40]} became {str(new)[:40]}"


def differences(old, new):
    """Between two answers, each an exit `status` and the JSON in `out`. A refusal may be reworded or lifted,
    and a null may gain a value.
    """
    if old["status"] and not new["status"]:
        return []
    return list(_changes({key: old[key] for key in ("status", "out")}, new, "", False))


def parameters(function):
    """The name, kind and default of each."""
    found = inspect.signature(function).parameters.values()
    return [[entry.name, entry.kind.name, repr(entry.default)] for entry in found if entry.name[0] != "_"]


def write_files(folder):
    for name, text in FILES.items():
        Path(folder, name).write_text(text)
