"""The commands and their options. Nothing here imports SymPy, so that `--help` is instant."""

from __future__ import annotations

import argparse
import re
from typing import Any, NoReturn

from numerics.cli import commands
from numerics.errors import InputError

# An option means the same in every command. Values stay text: the public functions read and check them.
OPTIONS: dict[str, dict[str, Any]] = {
    "alpha": {"required": True, "metavar": "A", "help": "samples per dimension, up to 1e12; read exactly"},
    "ansatz": {"help": "rs or 1rsb (default: 1rsb, or rs where that is stable)"},
    "kappa": {"metavar": "K", "help": "margin, from -2 to 3 (default: 0)"},
    "digits": {"metavar": "N", "help": "significant digits, all of them right (default: 15)"},
    "engine": {"help": "arb or mpmath, for the high-precision arithmetic (default: arb)"},
    "force": {"action": "store_true", "help": "replace an existing file"},
    "json": {"action": "store_true", "help": "print JSON, with real numbers as decimal strings"},
}


class _Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        super().__init__(allow_abbrev=False, argument_default=argparse.SUPPRESS, **settings)
        # By itself argparse takes -1/2, -1e-3 and -inf for options.
        self._negative_number_matcher = re.compile(r"-([\d.]|inf|nan)", re.IGNORECASE)

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see {self.prog} --help)")


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="rademacher", description="The Rademacher complexity of the perceptron, by replicas."
    )
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def command(name: str, summary: str, *options: str) -> argparse.ArgumentParser:
        subparser = subparsers.add_parser(
            name, help=summary, description=f"{summary[0].upper()}{summary[1:]}."
        )
        subparser.set_defaults(run=getattr(commands, name))
        for option in options:
            subparser.add_argument(f"--{option}", **OPTIONS[option])
        return subparser

    command(
        "energy",
        "ground-state energy and Rademacher complexity",
        "alpha",
        "ansatz",
        "kappa",
        "digits",
        "engine",
        "json",
    )
    verify = command("verify", "check the paper's equations against the derivation", "json")
    verify.add_argument(
        "equations", nargs="*", default=[], metavar="EQUATION", help="1 to 89 or A1 to A8 (default: all)"
    )
    derive = command("derive", "show the steps of the replica calculation", "force")
    derive.add_argument("--weights", help="spherical, binary or generic (default: spherical)")
    derive.add_argument("--ansatz", help="rs or 1rsb (default: 1rsb)")
    derive.add_argument("--spectrum", help="iid, or general for rotationally invariant data (default: iid)")
    derive.add_argument("--latex", metavar="FILE", help="write a stand-alone appendix to this .tex file")
    return parser
