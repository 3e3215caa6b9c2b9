"""Look values up. Nothing here solves anything, or imports SymPy, NumPy or SciPy."""

from __future__ import annotations

import os
import shlex
import warnings
from fractions import Fraction
from functools import cache
from pathlib import Path
from typing import Any

from numerics.api.offers import ANSATZES
from numerics.api.teaching import hidden_units
from numerics.errors import InputError, Notice
from numerics.io import files, inputs
from numerics.io.definitions import define
from numerics.io.inputs import Real, exact_text, shown
from numerics.reference import storage
from numerics.reference.entries import Table, is_export, shipped, shortened, unsettled, values
from numerics.reference.storage import EXACT, INPUTS, TITLES, Fields, inputs_of

_EXPORTS = {".csv": Table.to_csv, ".json": Table.to_json, ".tex": Table.to_latex, ".bib": Table.to_bibtex}
_DEFAULTS = {"weights": "spherical", "spectrum": "iid", "kappa": "0", "hidden": "1"}
_ORDER = (
    "tree",
    "weights",
    "spectrum",
    "ansatz",
    "hidden",
    "kappa",
    "alpha",
)  # in which options narrow a table


def table(
    name: str | os.PathLike[str] = "energy",
    *,
    alpha: Real | None = None,
    weights: str | None = None,
    ansatz: str | None = None,
    kappa: Real | None = None,
    spectrum: str | None = None,
    hidden: Real | None = None,
    tree: str | None = None,
    digits: int | str | None = None,
    out: str | os.PathLike[str] | None = None,
    force: bool = False,
) -> Table:
    """The stored entries that have these inputs. Nothing is computed or interpolated.

    `name` is a table that `rademacher table` lists, or a .json file that was exported from one. The default,
    "energy", searches all ground states with the defaults of `ground_state`. In any other table, an option that is
    left out keeps all its values. `digits` rounds as the solver does, and `out` writes a .csv, .json, .tex or .bib file.
    Raises `InputError`, naming the nearest entries, if there is none.

    >>> table(alpha=4, digits=20)[0].to_dict()["energy"]
    '0.30947159160522051931'
    """
    wanted = _wanted(
        alpha=alpha, weights=weights, ansatz=ansatz, kappa=kappa, spectrum=spectrum, hidden=hidden, tree=tree
    )
    places = None if digits is None else inputs.count("digits", digits, 100_000)
    sources = [name, *storage.FOLDER.glob("*.json")]
    target = None if out is None else files.destination("out", out, _EXPORTS, force, sources)

    if isinstance(name, str) and name.lower() == "energy":
        title, entries = "Ground states", shipped("energy")
        usual = "frozen" if wanted.get("weights") == "binary" else "1rsb"
        wanted = {option: _DEFAULTS[option] for option in INPUTS["energy"] if option in _DEFAULTS} | wanted
        wanted.setdefault("ansatz", usual)
    else:
        title, entries = _opened(name)
    entries = _narrowed(entries, wanted, places)
    if places:
        entries = _rounded(entries, places)
    found = Table(title, tuple(entries))
    if target:
        files.write(target, _EXPORTS[target.suffix.lower()](found))
    return found


def _rounded(entries: list[Fields], digits: int) -> list[Fields]:
    """An export may have lost what settles a tie. The shipped entry that it came from still has it."""
    ours = cache(shipped)
    results, left = [], []
    for entry in entries:
        source = entry
        if unsettled(entry, digits):
            source = next((other for other in ours(entry["quantity"]) if is_export(entry, other)), entry)
            left += unsettled(source, digits)
        settled = values(shortened(source, digits))
        results.append(shortened(entry, digits) | {name: settled[name] for name in settled if entry[name]})
    if left:
        names = shown(", ".join(dict.fromkeys(left)))
        message = f"a value of {names} keeps a last 5, as the stored digits do not say which way it rounds"
        warnings.warn(message, Notice, stacklevel=3)
    return results


def _opened(name: Any) -> tuple[str, list[Fields]]:
    if isinstance(name, str) and name.lower() in TITLES:
        return TITLES[name.lower()], storage.shipped(name.lower())
    if isinstance(name, str | os.PathLike) and (path := Path(name)).suffix.lower() == ".json":
        return path.stem, storage.read(Path(os.path.expanduser(path)))  # noqa: PTH111  (Path's can raise)
    raise InputError(f"table must be one of energy, {', '.join(TITLES)}, or a .json file; got {shown(name)}")


def _wanted(**given: Any) -> dict[str, str]:
    """The options that were given, spelt as an entry spells them."""
    return {name: _spelt(name, value) for name, value in given.items() if value is not None}


def _spelt(name: str, value: Any) -> str:
    match name:
        case "alpha":
            return exact_text(inputs.positive(name, value, "1e100"))
        case "kappa":
            return exact_text(inputs.exact(name, value, -2, 3))
        case "weights":
            return inputs.choice(name, value, ("spherical", "binary"))
        case "tree":
            return define(tree=value).tree or ""
        case "hidden":
            return str(hidden_units(value))
        case "ansatz" if isinstance(value, str) and value.lower() in ANSATZES:
            return value.lower()
        case "ansatz":
            raise InputError(f"ansatz must be one of rs, frozen, 1rsb to 16rsb, full; got {shown(value)}")
    context = " in a table (`rademacher energy` takes a file)"
    return inputs.choice(name, value, ("iid", "orthogonal"), context)


def _has(entry: Fields, name: str, value: str) -> bool:
    if name not in inputs_of(entry):
        # A model that does not name an input has its default.
        return value == _DEFAULTS.get(name)
    if name in EXACT:
        return Fraction(entry[name]) == Fraction(value)
    return str(entry[name]) == value or (name, value, entry[name]) == ("ansatz", "1rsb", "frozen")


def _narrowed(entries: list[Fields], wanted: dict[str, str], digits: int | None) -> list[Fields]:
    for name in filter(wanted.__contains__, _ORDER):
        kept = [entry for entry in entries if _has(entry, name, wanted[name])]
        if not kept:
            holders = [entry for entry in entries if name in inputs_of(entry)]
            if not holders:
                hint = {"hidden": "; use table teacher", "tree": "; use table tree"}.get(name, "")
                raise InputError(f"{name} is not an input of these entries{hint}")
            raise InputError(
                f"no entry has {name} {wanted[name]}; {_near(holders, name, wanted[name])}. "
                f"To compute it: {_command(holders, wanted, digits)}"
            )
        entries = kept
    if digits and (short := [entry for entry in entries if entry["digits"] < digits]):
        least = min(entry["digits"] for entry in short)
        raise InputError(
            f"digits must be at most {least} for these entries; got {digits}. "
            f"To compute more, if the method allows: {_command(short, wanted, digits)}"
        )
    return entries


def _near(entries: list[Fields], name: str, value: str) -> str:
    held = list(dict.fromkeys(str(entry[name]) for entry in entries))
    if name not in EXACT:
        return f"this table has {', '.join(held)}"
    held.sort(key=Fraction)
    place = sum(Fraction(other) < Fraction(value) for other in held)
    near = held[max(place - 1, 0) : place + 1]
    return f"the nearest {'are' if len(near) > 1 else 'is'} {' and '.join(near)}"


def _command(entries: list[Fields], wanted: dict[str, str], digits: int | None) -> str:
    """What computes an entry like these, but with the inputs that were asked for."""
    quantity = entries[0]["quantity"]
    alike = [entry for entry in entries if entry["quantity"] == quantity]
    held = {name: {str(entry.get(name)) for entry in alike} for name in inputs_of(entries[0])}
    options = {name: next(iter(values)) for name, values in held.items() if len(values) == 1}
    if options.get("weights") != wanted.get("weights", options.get("weights")):
        options.pop("ansatz", None)  # it belongs to the other weights
    options |= {name: value for name, value in wanted.items() if name in held}
    options = {name: value for name, value in options.items() if value != _DEFAULTS.get(name)}
    for name in ("alpha", "beta"):
        if name in held:
            options = {name: options.get(name, name[0].upper()), **options}
    options |= {"digits": str(digits)} if digits else {}
    if quantity in ("teacher_thresholds", "instability", "injectivity"):
        return f"numerics.{quantity}({', '.join(f'{name}={value!r}' for name, value in options.items())})"
    words = (word for name, value in options.items() for word in (f"--{name}", value))
    return shlex.join(["rademacher", quantity, *words])
