"""The commands and their options. Nothing here imports SymPy, so that `--help` is instant."""

from __future__ import annotations

import argparse
import re
from typing import Any, NoReturn

from numerics.cli import commands
from numerics.errors import InputError

# An option means the same in every command. Values stay text: the public functions read and check them.
OPTIONS: dict[str, dict[str, Any]] = {
    "alpha": {"required": True, "metavar": "A", "help": "samples per dimension; read exactly"},
    "beta": {"metavar": "B", "help": "inverse temperature, from 0.01 to 1000 (default: the ground state)"},
    "weights": {"help": "spherical, binary, ternary, or values such as -2,-1,1,2 (default: spherical)"},
    "cost": {
        "help": "step, hinge, squared-hinge, square, logistic, or a formula in z and kappa (default: step)"
    },
    "activation": {"help": "sign, window, or a formula in z with the values -1 and 1 (default: sign)"},
    "labels": {"help": "random, or plus for all +1 (default: random)"},
    "tree": {
        "metavar": "UNIT",
        "help": "a wide tree committee of relu, erf or square units, or of a formula in z (default: a perceptron)",
    },
    "ansatz": {"help": "rs, frozen, 1rsb to 16rsb, or full (default: the paper's answer for this model)"},
    "spectrum": {"help": "iid, orthogonal, or a file of eigenvalues (default: iid)"},
    "keep-small": {
        "action": "store_true",
        "help": "keep the positive eigenvalues that are small enough to be round-off",
    },
    "hidden": {
        "metavar": "K",
        "help": "hidden units of a committee: 2, 3 or inf, for which alpha means alpha/K (default: a perceptron)",
    },
    "branch": {
        "help": "imperfect or perfect; unspecialised or specialised (default: the one that dominates)"
    },
    "kappa": {"metavar": "K", "help": "margin, from -2 to 3 (default: 0)"},
    "digits": {
        "metavar": "N",
        "help": "significant digits, all of them right (default: 15, or what the method gives)",
    },
    "engine": {"help": "arb or mpmath, for the high-precision arithmetic (default: arb)"},
    "certify": {"action": "store_true", "help": "add proved lower and upper bounds, in ball arithmetic"},
    "force": {"action": "store_true", "help": "replace an existing file"},
    "json": {"action": "store_true", "help": "print JSON, with real numbers as decimal strings"},
}


class _Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        super().__init__(allow_abbrev=False, argument_default=argparse.SUPPRESS, **settings)
        # By itself argparse takes -1/2, -1e-3, -inf and -sign(z) for options.
        self._negative_number_matcher = re.compile(
            r"-([\d.(z\\]|inf|nan|kappa|\w+\(|.*[\\^_{ ])(?<!--)", re.IGNORECASE
        )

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

    own = ("cost", "activation", "labels")
    model, numbers = (
        ("weights", "ansatz", "kappa", "spectrum", "keep-small"),
        ("digits", "engine", "certify", "json"),
    )
    command(
        "energy",
        "ground-state energy and Rademacher complexity, or free energy",
        "alpha",
        "beta",
        *model,
        *own,
        "tree",
        *numbers,
    )
    command("capacity", "storage capacity", *model, *own, "tree", *numbers)
    stabilities = command(
        "stabilities", "how the samples lie about the margin in a ground state", "alpha", "kappa", "json"
    )
    stabilities.add_argument("--ansatz", help="rs, 1rsb to 16rsb, or full (default: full)")
    constant = command("constant", "the limit of sqrt(alpha) times the Rademacher complexity", *numbers)
    constant.add_argument("--ansatz", help="full for the sphere, frozen for binary weights (default: these)")
    teacher = command(
        "teacher",
        "Bayes-optimal overlap and errors of a student",
        "alpha",
        "hidden",
        "branch",
        *numbers,
    )
    curve = command(
        "curve",
        "sweep alpha, kappa or beta, on all cores",
        "beta",
        *model,
        *own,
        "tree",
        "hidden",
        "branch",
        *numbers,
        "force",
    )
    curve.add_argument(
        "--alpha",
        metavar="START:STOP:COUNT",
        help="the points, ends included; or one number, if --kappa or --beta has this form",
    )
    curve.add_argument("--log", action="store_true", help="space the points logarithmically")
    curve.add_argument("--of", help="the command to sweep: energy, capacity or teacher (default: energy)")
    curve.add_argument(
        "--out", metavar="FILE", help=".csv or .json, or a .png, .pdf or .svg plot (default: CSV on screen)"
    )
    curve.add_argument(
        "--resume", action="store_true", help="keep the points that --out already holds, and solve the rest"
    )
    figure = command("figure", "redraw a figure of the paper, with its data beside it", "force")
    figure.add_argument("number", metavar="N", help="1, 2 or 3")
    figure.add_argument("--out", metavar="FILE", help=".png, .pdf or .svg (default: figureN.png)")
    figure.add_argument(
        "--points", metavar="COUNT", help="points on each curve (default: 60, or 30 for figure 3)"
    )
    table = command(
        "table", "look up or export reference values", *model[1:-1], "tree", "hidden", "json", "force"
    )
    for subparser in (constant, teacher, table):
        subparser.add_argument("--weights", help="spherical or binary (default: spherical)")
    table.add_argument(
        "name",
        nargs="?",
        metavar="NAME",
        help="a table, or a .json export (default: ground states, chosen as by energy; with no options, list the tables)",
    )
    table.add_argument("--alpha", metavar="A", help=OPTIONS["alpha"]["help"])
    table.add_argument("--digits", metavar="N", help="round to this many significant digits (default: all)")
    table.add_argument("--out", metavar="FILE", help="export to .csv, .json, .tex or .bib")
    table.add_argument(
        "--bibtex",
        action="store_true",
        help="print a BibTeX entry for each value, with its version and method",
    )
    simulate = command(
        "simulate",
        "ground states of finite systems, or the Rademacher complexity of your data",
        "weights",
        "kappa",
        "spectrum",
        "keep-small",
        *own,
        "json",
    )
    for option, metavar, meaning in (
        ("alpha", "A", "samples per dimension: an instance has round(A*D) rows; required without --data"),
        ("dimension", "D", "number of weights; required without --data"),
        (
            "data",
            "FILE",
            "a CSV or .npy matrix, one sample a row, in place of --alpha, --dimension and --spectrum",
        ),
        (
            "target",
            "COLUMN",
            "with --data, the column of labels, in two classes: adds the training error and a bound on the test error",
        ),
        (
            "columns",
            "A,B,...",
            "with --data, the features (default: all but an index and those headed id, label, target or class)",
        ),
        (
            "samples",
            "N",
            "independent instances, or draws of the labels with --data; at least 2 (default: 20)",
        ),
        ("seed", "S", "a whole number that fixes the instances (default: 0)"),
        (
            "method",
            "METHOD",
            "exact, or anneal for an upper bound on the energy (default: exact; with --data, anneal where exact is refused)",
        ),
        (
            "delta",
            "P",
            "with --data, the probability that a bound may fail (default: 0.05)",
        ),
    ):
        simulate.add_argument(f"--{option}", metavar=metavar, help=meaning)
    verify = command("verify", "check the paper's equations against the derivation", "json")
    verify.add_argument(
        "equations", nargs="*", default=[], metavar="EQUATION", help="1 to 89 or A1 to A8 (default: all)"
    )
    verify.add_argument(
        "--line", metavar="LATEX", help="compare this formula with the right side of one equation"
    )
    check = command("check", "check each displayed relation of your own derivation", "force")
    check.add_argument("file", metavar="FILE", help="a .tex or Markdown file, or - for standard input")
    check.add_argument("--json", action="store_true", help="print a list, with an entry for each relation")
    check.add_argument(
        "--report", metavar="FILE", help="write the typeset lines and their verdicts to this .html file"
    )
    check.add_argument(
        "--paper",
        action="store_true",
        help="compare each numbered line with the paper's equation of that number",
    )
    check.add_argument(
        "--seconds", metavar="S", help="the time after which a relation is undecided (default: 20)"
    )
    derive = command("derive", "show the steps of the replica calculation", *own, "tree", "force")
    derive.add_argument("--weights", help="as for energy, or generic for any prior (default: spherical)")
    derive.add_argument(
        "--ansatz",
        help="rs, frozen, 1rsb or 2rsb (default: 1rsb; frozen for an own model with discrete weights)",
    )
    derive.add_argument("--spectrum", help="iid, or general for rotationally invariant data (default: iid)")
    derive.add_argument(
        "--kappa", metavar="K", help="put in this margin (default: keep it as a symbol, if the cases allow)"
    )
    derive.add_argument("--latex", metavar="FILE", help="write a stand-alone appendix to this .tex file")
    return parser
