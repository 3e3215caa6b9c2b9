"""The public functions behind `verify`, `check` and `derive`."""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from numerics.api.request import require_plain_tree
from numerics.errors import InputError, NoSolution
from numerics.io import files, formulas, inputs, reading
from numerics.io.definitions import Definition, Formula, Weights, define
from numerics.io.inputs import Real
from numerics.io.typesetting import escaped
from numerics.progress import progress

if TYPE_CHECKING:
    from derivations.appendix.document import Derivation
    from derivations.losses import Loss
    from derivations.paper.reader import Comparison
    from derivations.paper.report import Report
    from derivations.reading.findings import Review


def verify(*equations: int | str) -> list[Report]:
    """Check these equations of the paper against the derivation, or all of them if none is named.

    >>> [(report.verdict, report.passed, report.scope) for report in verify(67)]
    [('verified', True, 'exact for all sizes')]
    """
    from derivations.paper import ledger
    from derivations.paper.report import Report

    try:
        records = [ledger.find(equation) for equation in equations] or list(ledger.LEDGER.values())
    except ValueError as error:
        raise InputError(str(error)) from None
    for record in progress(records, "checking"):
        _ = record.check
    return [Report(record) for record in records]


def check(
    file: str,
    *,
    paper: bool = False,
    seconds: Real | None = None,
    report: str | None = None,
    force: bool = False,
) -> Review:
    """What the command `check` does. "-" is standard input."""
    from derivations.paper.against import document
    from derivations.reading import lines
    from derivations.reading.findings import SECONDS, Review
    from derivations.reading.report import page

    limit = SECONDS if seconds is None else float(inputs.exact("seconds", seconds, "0.01", "3600"))
    target = (
        None
        if report is None
        else files.destination(
            "report", report, [".html", ".htm"], force, [sys.stdin if file == "-" else file]
        )
    )
    try:
        found = document(lines.of_text(reading.read_text(file)), paper, limit)
    except ValueError as error:
        raise InputError(str(error)) from None
    review = Review._of(progress(found, "checking", len(found)))
    if not len(review):
        raise InputError(
            rf"{inputs.shown(file)} has no displayed relation: put each in $$ … $$, \[ … \] or an environment such as align"
        )
    if target:
        files.write(target, page(review, "standard input" if file == "-" else Path(file).name))
    return review


def verify_line(line: str, *equations: str) -> Comparison:
    """What `verify N --line` does."""
    from derivations.paper.checking import check_line

    if len(equations) != 1:
        raise InputError("line must be compared with exactly one equation, as in verify 49 --line LATEX")
    try:
        return check_line(line, equations[0])
    except ValueError as error:
        raise InputError(str(error)) from None


def _outline(definition: Definition, generic: bool, iid: bool, steps: int, fixed_margin: bool) -> Derivation:
    """κ stays a symbol, unless it is to be fixed, or the order of the cases depends on it."""
    from derivations.algebra.pieces import pieces
    from derivations.appendix.outline import outline, tree_outline
    from derivations.errors import NotDerivable
    from derivations.losses import STEP
    from derivations.model import Independent, Rotational
    from derivations.symbols import z
    from numerics.api.models import loss_of, prior_of, refusing, tree_of

    prior, data = None if generic else prior_of(definition), Independent() if iid else Rotational()
    with refusing(definition):
        if tree := tree_of(definition.unit):
            margin = definition.kappa if fixed_margin else None
            return tree_outline(tree, loss_of(definition, margin), steps, margin)
        if not fixed_margin:
            with suppress(NotDerivable):
                loss = loss_of(definition, None)
                return outline(
                    prior, STEP if pieces(loss.expr, z) == pieces(STEP.expr, z) else loss, data, steps
                )
        try:
            return outline(prior, loss_of(definition, definition.kappa), data, steps, definition.kappa)
        except NotDerivable as error:
            if fixed_margin or not formulas.mentions(definition.cost_tree, "kappa"):
                raise
            raise NotDerivable(f"at kappa 0, the default, {error}") from None


def derive(
    weights: Weights = "spherical",
    ansatz: str | None = None,
    *,
    cost: Formula = "step",
    activation: Formula = "sign",
    labels: str = "random",
    tree: Formula = None,
    kappa: Real | None = None,
    spectrum: str = "iid",
    latex: str | os.PathLike[str] | None = None,
    force: bool = False,
) -> Derivation:
    """The steps from the partition function to the final functional, each one checked.

    The model is given as for `ground_state`, and `weights` may also be "generic". `ansatz` is "rs", "frozen", "1rsb"
    or, for i.i.d. data, "2rsb". The margin stays a symbol unless `kappa` is given, or the order of the cases
    depends on it; it is then 0 by default. `spectrum` may be "general", for any rotationally
    invariant data. With `latex`, the derivation is also written to that file as a stand-alone appendix.
    """
    generic = isinstance(weights, str) and weights.lower() == "generic"
    definition = define(
        "spherical" if generic else weights, cost, activation, labels, 0 if kappa is None else kappa, tree
    ).with_names()
    definition.require_one_loss()
    # Orthogonal data are one case of a general spectrum.
    iid = inputs.choice("spectrum", spectrum, ("iid", "general", "orthogonal")) == "iid"
    require_plain_tree(definition, iid and not generic)
    own = not definition.is_the_papers or kappa is not None
    if own and generic:
        raise InputError("weights must not be generic with a cost, an activation or kappa")
    # The rules take any number of steps, but checking them by brute force costs a quadrature for each level.
    offered = ("rs", "1rsb", *["2rsb"] * iid, *["frozen"] * bool(definition.values))
    default = "frozen" if own and definition.values else "1rsb"
    ansatz = inputs.choice(
        "ansatz", default if ansatz is None else ansatz, offered, " with a spectrum" * (not iid)
    )
    target = None if latex is None else files.destination("latex", latex, [".tex"], force)

    # The frozen solution is one of the 1RSB equations, which is how the paper has it. It is also RS at β*.
    steps = {"rs": 0, "1rsb": 1, "2rsb": 2, "frozen": int(not own)}[ansatz]
    derivation = _outline(definition, generic, iid, steps, kappa is not None)
    return _checked(derivation, target)


def _checked(derivation: Derivation, target: Path | None) -> Derivation:
    for step in progress(derivation.steps, "checking"):
        if not step.check():
            raise NoSolution(f"the step '{step.rule.title}' did not pass its check. {step.check()}")
    if target:
        files.write(target, derivation.latex())
    return derivation


def write_up(
    steps: Any,
    latex: str | os.PathLike[str] | None = None,
    *,
    title: str = "The replica calculation",
    force: bool = False,
) -> Derivation:
    """Your own chain of steps as a derivation, each step checked. With `latex`, it is also written to that file as an appendix.

    `steps` is the last line or its `Functional`, or a mapping from the titles of sections to such. Titles are plain text.
    """
    from derivations.appendix.document import of_chains
    from derivations.step import Line

    given = steps if isinstance(steps, Mapping) else {"The steps": steps}
    chains = {escaped(str(heading)): getattr(last, "derivation", last) for heading, last in given.items()}
    if not chains or not all(isinstance(last, Line) for last in chains.values()):
        raise InputError(
            f"steps must be a line, a Functional, or a mapping from titles to them; got {inputs.shown(steps)}"
        )
    target = None if latex is None else files.destination("latex", latex, [".tex"], force)
    return _checked(of_chains(escaped(str(title)), chains), target)


def read_cost(cost: Formula, *, kappa: Real = 0) -> Loss:
    """The `Cost` that the solvers make of this name or formula, with the margin put in. Text is read, and never run.

    >>> read_cost("hinge", kappa=1).expr
    Max(0, 1 - z)
    """
    definition = define(cost=cost, kappa=kappa)

    from numerics.api.models import loss_of, refusing

    with refusing(definition):
        return loss_of(definition, definition.kappa)
