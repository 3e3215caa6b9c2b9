"""The command reference, from the argument parser, and the API reference, from signatures and docstrings.

Both are plain Markdown, so that they read on GitHub too. A command, option or public name without a description is an error.
"""

import argparse
import dataclasses
import inspect
import re
from collections.abc import Iterator
from functools import cached_property
from types import ModuleType
from typing import Any

import derivations
import numerics
from derivations import stages
from derivations.appendix.document import Derivation
from derivations.paper.report import Report
from derivations.step import Rule
from numerics.api.equations import SaddlePointEquations
from numerics.api.records import Record
from numerics.cli.parser import build_parser
from numerics.reference.entries import Entry
from numerics.sweeps.results import Failure

COMMANDS = """<!-- Written by book/tools/interface.py from numerics/cli/parser.py: edit that, then run `make pages`. -->

# Commands

Each command is a thin call of a [Python function](api.md) with the same argument names, and `--help` lists its options.
The [manual](reference.md) has examples, the [offers](offers.md) the ranges, and [another page](files.md) the formats."""

API = """<!-- Written by book/tools/interface.py from the docstrings: edit those, then run `make pages`. -->

# Python API

These are the names in the `__all__` of `numerics`, `derivations` and `derivations.stages`. They are public, and keep working in
later releases. The chapters use no others. The [manual](reference.md) has examples, and the [offers](offers.md) the ranges.

In a signature, `Real` is an `int`, `float`, `str`, `Fraction` or `Decimal`, and `Mpf` is an `mpmath.mpf`. A `Spectrum` is
a name, a path, or a sequence or 1-D array of eigenvalues. A `Status` is [one of three words](reference.md#get-an-energy-or-a-complexity).
The examples start from:

```pycon
>>> import sympy as sp
>>> from numerics import *
>>> from derivations import *

```"""

RETURNED_NOTE = (
    "The public functions hand these out. Rely on their attributes, but not on where they are defined."
)
RETURNED = (Record, Entry, Failure, Report, Derivation, SaddlePointEquations)
VALUES = {
    "BINARY": "The prior `Discrete((-1, 1))`.",
    "STEP": "The `Cost` that is 1 where the stability `z` is below `kappa`, and 0 above.",
}
CODE_WIDTH = 76  # characters that fit the page


class Undescribed(ValueError):
    """Something public has no help string or docstring."""


def _required(text: str | None, name: str) -> str:
    if not text or not text.strip():
        raise Undescribed(f"{name} has no description")
    return inspect.cleandoc(text)


def prose(text: str) -> str:
    """As Markdown: options and quoted words become code, and nothing else is taken for markup."""
    pieces = re.split(r'(`[^`]+`|"[^"\s]+"|(?<![\w-])--[a-z][\w-]*)', text)
    pieces[::2] = [re.sub(r"[\\*_<\[$]", r"\\\g<0>", piece) for piece in pieces[::2]]
    pieces[1::2] = [f"`{piece.strip('`')}`" for piece in pieces[1::2]]
    return "".join(pieces)


def table(head: tuple[str, ...], rows: list[tuple[str, ...]]) -> str:
    cells = (
        [" ".join(cell.split()).replace("|", r"\|") for cell in row]
        for row in (head, ["---"] * len(head), *rows)
    )
    return "\n".join(f"| {' | '.join(row)} |" for row in cells)


def _invocation(action: argparse.Action) -> str:
    value = str(action.metavar or action.dest.upper()) + " ..." * (action.nargs in ("*", "+"))
    if not action.option_strings:
        return value
    return action.option_strings[-1] + f" {value}" * (action.nargs != 0)


def _command(name: str, parser: argparse.ArgumentParser) -> Iterator[str]:
    actions = [action for action in parser._actions if action.dest != "help"]
    needed = [action for action in actions if action.required and action.nargs != "*"]
    optional = [action for action in actions if action not in needed and not action.option_strings]
    usage = [*map(_invocation, needed), *(f"[{_invocation(action)}]" for action in optional), "[options]"]
    called = [name] if name in numerics.__all__ else parser.get_default("run").__code__.co_names
    functions = [name for name in called if name in numerics.__all__ and name.islower()]
    links = [f"[`{function}`](api.md#{function})" for function in functions]

    yield f"## `{name}`"
    yield f"```text\n{parser.prog} {' '.join(usage)}\n```"
    yield prose(_required(parser.description, name)) + f" In Python: {' or '.join(links)}." * bool(links)
    rows: list[tuple[str, ...]] = [
        (f"`{_invocation(action)}`", prose(_required(action.help, f"{name} {_invocation(action)}")))
        for action in dict.fromkeys([*needed, *optional, *actions])
    ]
    yield table(("argument", "meaning"), rows)


def commands(parser: argparse.ArgumentParser | None = None) -> str:
    actions = (parser or build_parser())._actions
    (parsers,) = (action.choices for action in actions if isinstance(action, argparse._SubParsersAction))
    index = ", ".join(f"[`{name}`](#{name})" for name in parsers)
    parts = [part for name, command in parsers.items() for part in _command(name, command)]
    return "\n\n".join([COMMANDS, f"The commands are {index}.", *parts]) + "\n"


def _docstring(thing: Any, name: str) -> Iterator[str]:
    text = thing.__doc__
    # A dataclass without a docstring is given its signature for one.
    if inspect.isclass(thing) and text and text.startswith(f"{thing.__name__}(") and text.endswith(")"):
        text = None
    for paragraph in _required(text, name).split("\n\n"):
        yield f"```pycon\n{paragraph}\n\n```" if paragraph.startswith(">>>") else prose(paragraph)


class _Verbatim(str):
    """An annotation, which a signature then prints without quotes."""

    def __repr__(self) -> str:
        return self


def _parameters(function: Any, typed: bool) -> list[str]:
    shown: list[str] = []
    for parameter in inspect.signature(function).parameters.values():
        if parameter.kind is parameter.KEYWORD_ONLY and not any(text.startswith("*") for text in shown):
            shown.append("*")
        annotated = typed and isinstance(parameter.annotation, str)
        annotation = _Verbatim(parameter.annotation) if annotated else parameter.empty
        if parameter.name not in ("self", "cls"):
            shown.append(str(parameter.replace(annotation=annotation)))
    return shown


def _call(name: str, function: Any) -> str:
    return f"`{name}({', '.join(_parameters(function, typed=False))})`"


def _function(name: str, function: Any) -> Iterator[str]:
    parameters, result = _parameters(function, typed=True), inspect.signature(function).return_annotation
    signature = f"{name}({', '.join(parameters)}) -> {result}"
    if len(signature) > CODE_WIDTH:
        signature = "\n".join([f"{name}(", *(f"    {text}," for text in parameters), f") -> {result}"])
    yield f"```python\n{signature}\n```"
    yield from _docstring(function, name)


def _members(kind: type) -> Iterator[tuple[str, ...]]:
    """What the class itself adds: neither what it inherits nor the hooks that it overrides."""
    for name, member in vars(kind).items():
        if name.startswith("_") or any(hasattr(base, name) for base in kind.__bases__):
            continue
        if isinstance(member, property | cached_property):
            yield f"`{name}`", prose(member.__doc__ or "")
        elif inspect.isfunction(member) or isinstance(member, classmethod):
            yield _call(name, getattr(kind, name)), prose(member.__doc__ or "")


def _fields(kind: type) -> list[tuple[str, ...]]:
    own = inspect.get_annotations(kind)
    if dataclasses.is_dataclass(kind):
        own = {field.name: field.type for field in dataclasses.fields(kind) if field.name in own}
    by_type: dict[Any, list[str]] = {}
    for name, annotation in own.items():
        if not name.startswith("_"):
            written = annotation.__name__ if isinstance(annotation, type) else annotation
            by_type.setdefault(getattr(written, "__forward_arg__", written), []).append(f"`{name}`")
    return [(", ".join(names), f"`{annotation}`") for annotation, names in by_type.items()]


def _class(name: str, kind: type, anchors: dict[Any, str]) -> Iterator[str]:
    if getattr(kind.__new__, "__module__", None) == kind.__module__ and kind.__new__.__code__.co_argcount > 1:
        yield _call(name, kind.__new__)
    yield from _docstring(kind, name)
    base = kind.__bases__[0]
    if base in anchors:
        yield f"It also has all that a {anchors[base]} has."
    elif issubclass(kind, Exception):
        yield f"It is a subclass of `{base.__name__}`."
    if fields := _fields(kind):
        yield table(("fields", "type"), fields)
    if members := list(_members(kind)):
        yield "\n".join(
            f"- {member}" + f": {' '.join(text.split())}" * bool(text) for member, text in members
        )


def _module(name: str, module: ModuleType) -> Iterator[str]:
    yield from _docstring(module, name)
    rules = {rule: getattr(module, rule) for rule in getattr(module, "__all__", ())}
    if rules:
        yield "\n".join(
            f"- {_call(title, rule)}, *{prose(rule.title)}* ({rule.kind}). "
            + " ".join(" ".join(_docstring(rule, title)).split())
            for title, rule in rules.items()
        )


def _stage(name: str, thing: Any) -> Iterator[str]:
    """In brief: the chapters show each in use."""
    if not inspect.ismodule(thing):
        yield f"{_call(name, thing)}: {prose(_summary(thing, name))}"
        return
    members = {member: getattr(thing, member) for member in thing.__all__}
    called = {
        member: value
        for member, value in members.items()
        if inspect.isroutine(inspect.unwrap(value)) or isinstance(value, Rule)
    }
    values = ", ".join(f"`{member}`" for member in members if member not in called)
    yield f"**`{name}`.** {prose(_summary(thing, name))}" + f" Symbols and values: {values}." * bool(values)
    yield "\n".join(
        f"- {_call(member, value)}: {prose(value.title + '.' if isinstance(value, Rule) else _summary(value, member))}"
        for member, value in called.items()
    )


def _summary(thing: Any, name: str) -> str:
    return " ".join(_required(thing.__doc__, name).split("\n\n")[0].split())


def _heading(name: str, thing: Any) -> tuple[str, str]:
    """With its anchor. The word keeps `Capacity` apart from `capacity`."""
    return (
        (f"class `{name}`", f"class-{name.lower()}")
        if inspect.isclass(thing)
        else (f"`{name}`", name.lower())
    )


def api(packages: tuple[ModuleType, ...] = (numerics, derivations)) -> str:
    sections = {
        f"`{package.__name__}`": {name: getattr(package, name) for name in package.__all__}
        for package in packages
    }
    sections["Returned objects"] = {kind.__name__: kind for kind in RETURNED}
    links = {
        thing: f"[`{name}`](#{_heading(name, thing)[1]})"
        for things in sections.values()
        for name, thing in things.items()
    }
    parts = [API]
    for title, things in sections.items():
        ordered = sorted(things.items(), key=lambda item: (not inspect.isfunction(item[1]), item[0]))
        parts += [f"## {title}", *[RETURNED_NOTE] * (Record in things.values())]
        parts.append(", ".join(links[thing] for _, thing in ordered))
        for name, thing in ordered:
            parts.append(f"### {_heading(name, thing)[0]}")
            if inspect.isclass(thing):
                parts += _class(name, thing, links)
            elif inspect.ismodule(thing):
                parts += _module(name, thing)
            else:
                parts += _function(name, thing) if callable(thing) else [prose(VALUES[name])]
    parts += ["## `derivations.stages`", *_docstring(stages, "stages")]
    parts += [part for name in stages.__all__ for part in _stage(name, getattr(stages, name)) if part]
    return "\n\n".join(parts) + "\n"
