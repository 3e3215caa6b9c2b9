"""What each command calls and prints."""

from __future__ import annotations

import json
from argparse import Namespace
from typing import Any

import numerics
from numerics.api import offers, symbolic
from numerics.api.records import Record
from numerics.cli import sweep
from numerics.cli.table import run as run_table
from numerics.io.files import show


def _keywords(arguments: Namespace, *omitted: str) -> dict[str, Any]:
    """The options that were given. The others keep the Python function's defaults."""
    return {name: value for name, value in vars(arguments).items() if name not in ("run", "json", *omitted)}


def _print(record: Record, arguments: Namespace) -> None:
    show(json.dumps(record.to_dict(), indent=2) if "json" in arguments else record)


def energy(arguments: Namespace) -> None:
    if "beta" in arguments and "tree" in arguments:
        raise numerics.InputError(f"tree is offered {offers.PLAIN_TREE}")
    function = numerics.finite_temperature if "beta" in arguments else numerics.ground_state
    _print(function(**_keywords(arguments)), arguments)


def capacity(arguments: Namespace) -> None:
    _print(numerics.capacity(**_keywords(arguments)), arguments)


def stabilities(arguments: Namespace) -> None:
    _print(numerics.stabilities(**_keywords(arguments)), arguments)


def constant(arguments: Namespace) -> None:
    _print(numerics.constant(**_keywords(arguments)), arguments)


def teacher(arguments: Namespace) -> None:
    _print(numerics.teacher(**_keywords(arguments)), arguments)


def simulate(arguments: Namespace) -> None:
    _print(numerics.simulate(**_keywords(arguments)), arguments)


def curve(arguments: Namespace) -> int:
    return sweep.run(arguments)


def figure(arguments: Namespace) -> None:
    show("wrote " + " and ".join(map(str, numerics.figure(**_keywords(arguments)))))


def table(arguments: Namespace) -> None:
    run_table(arguments)


def check(arguments: Namespace) -> int:
    review = symbolic.check(**_keywords(arguments))
    show(json.dumps([finding.to_dict() for finding in review], indent=2) if "json" in arguments else review)
    return 0 if review else 1


def verify(arguments: Namespace) -> int:
    if "line" in arguments:
        comparison = symbolic.verify_line(arguments.line, *arguments.equations)
        show(json.dumps(comparison.to_dict(), indent=2) if "json" in arguments else comparison)
        return 0 if comparison else 1
    reports = numerics.verify(*arguments.equations)
    failed = [report.equation for report in reports if not report.passed]
    if "json" in arguments:
        show(json.dumps([report.to_dict() for report in reports], indent=2))
    elif arguments.equations:
        show("\n\n".join(map(str, reports)))
    else:
        checked = sum(report.scope is not None for report in reports)
        show("\n".join(report.summary() for report in reports))
        show(f"\n{len(reports)} equations, {checked} with a check: {len(failed)} failed or undecided")
    return 1 if failed else 0


def derive(arguments: Namespace) -> None:
    derivation = numerics.derive(**_keywords(arguments))
    show(
        f"wrote {arguments.latex}: {len(derivation.steps)} steps, all checked"
        if "latex" in arguments
        else derivation
    )
