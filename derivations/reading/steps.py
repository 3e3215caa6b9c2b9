"""An appendix that `derive` wrote. A comment names each step's rule, whose own second route then checks the line."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import sympy as sp

from derivations import rules, units
from derivations.algebra import limits, minima, proximal
from derivations.checks import routes
from derivations.checks.equality import identical
from derivations.checks.verdict import Verdict
from derivations.models import multipliers, rotational, spectra
from derivations.objects.averages import Average, DualAverage
from derivations.objects.covariance import Entry
from derivations.objects.nodes import Extremum, Haar, Minimum, ReplicaMatrix
from derivations.objects.ranges import Within
from derivations.reading import matrices, mends
from derivations.reading.approximations import Claim
from derivations.reading.attempts import Attempt
from derivations.reading.errors import FAILURES, Unread
from derivations.reading.explaining import differing, domain_of, found
from derivations.reading.facts import Bounds, Known, Value
from derivations.reading.findings import Finding, Outcome
from derivations.reading.heads import head_of, value_of
from derivations.reading.judging import guarded
from derivations.reading.macros import Token, joined
from derivations.reading.names import Name, name_of
from derivations.reading.parsing import parse
from derivations.reading.relations import Reading, Relation
from derivations.reading.syntax import Node, product, typeset
from derivations.reading.tidying import tidied
from derivations.reading.usage import usage_of
from derivations.replica import action, loss, tree
from derivations.step import Line, Rule, Step

RULES = {
    name: rule
    for module in (rules, minima, proximal, limits, loss, multipliers, tree, units)
    for name, rule in vars(module).items()
    if isinstance(rule, Rule)
}
_COMMENT = re.compile(
    r"\s*(?:given|part of (?P<whole>\d+)|(?P<rule>\w+) from (?P<previous>\d+)(?P<more> with )?)"
)


class Steps:
    """The lines that have been read so far, by their numbers."""

    def __init__(self) -> None:
        self._lines: dict[int, Line] = {}
        self._bounds: dict[int, dict[str, Bounds]] = {}  # to which a variable has been confined
        self._doubtful: dict[int, int] = {}  # the steps that did not pass, with their sources
        self._unsound: set[int] = set()  # those whose source did not pass, and could not be put right
        self._ansatz: tuple[Value, ...] = ()

    def check(self, comment: Sequence[Token], relation: Relation, seconds: float) -> Finding:
        return guarded(relation, seconds, lambda so_far: self._checked(comment, relation, so_far))

    def _checked(self, comment: Sequence[Token], relation: Relation, so_far: list[Finding]) -> Finding:
        number, text = int(comment[0].text.split()[1]), joined(comment[1:])
        said = _COMMENT.match(text)
        source = int(said["whole"] or said["previous"] or 0) if said else -1
        if not said or (source and source not in self._lines) or (said["rule"] and said["rule"] not in RULES):
            raise Unread("its comment names a rule that we do not have, or a step that could not be read")
        self._bounds[number] = dict(self._bounds.get(source, {}))
        arguments = self._arguments(comment[1 + said.end() :], relation, number) if said["more"] else ()
        known = replace(
            relation.known,
            values=(*relation.known.values, *self._ansatz),
            bounds={**relation.known.bounds, **self._bounds[number]},
        )
        reading = replace(relation, sides=relation.sides[1:], known=known, own=True).read()
        name, (expr,) = typeset(relation.sides[0]), reading.sides
        entries = (
            member for member in expr.atoms(sp.Indexed) if isinstance(member.base.label, ReplicaMatrix)
        )
        expr = expr.xreplace({member: Entry(member.base.label, *member.indices) for member in entries})
        so_far[0] = replace(so_far[0], read=str(reading))
        self._lines[number] = Line(name, expr)
        if said["rule"]:
            self._lines[number] = step = self._step(name, expr, source, RULES[said["rule"]], arguments)
            self._doubtful[number] = source  # until it has passed, since time may run out
            if step.previous is self._lines[source] and source in self._doubtful:
                self._unsound.add(number)
            if step.check():
                del self._doubtful[number]
            verdict, reason = step.check(), f"{step.rule.title}, from step {source}"
            outcome: Outcome = "equal"
        else:
            self._doubtful[number] = source
            outcome = "definition"
            reason = f"it names a part of step {source}" if source else "it is given"
            is_plain = self._lines[source].expr.has(expr) if source else _ours(expr) is None
            if is_plain or (verdict := _same(self._expected(number, source), expr)):
                del self._doubtful[number]
                return found(relation, outcome, reason, reading)
        if verdict.outcome != "false":
            finding = found(
                relation,
                outcome if verdict else "undecided",
                f"{reason}: {verdict._covering(0, '').method}",
                reading,
            )
            return replace(finding, domain=domain_of(reading, verdict.domain))
        finding = found(relation, "different", f"the line does not follow ({reason})", reading)
        so_far.append(replace(finding, point=verdict.point, values=verdict.values, _witness=verdict.witness))
        return self._mended(number, source, reading, so_far)

    def _step(self, name: str, expr: sp.Expr, source: int, rule: Rule, arguments: tuple[Any, ...]) -> Step:
        """From the line before as it should have been, or else as it was written, so that a slip is reported once."""
        earlier = [self._lines[source]]
        with suppress(*FAILURES):
            earlier[:0] = (
                [Line(name, self._expected(source, self._doubtful[source]))]
                if source in self._doubtful.keys() - self._unsound
                else []
            )
        steps = [Step(name, expr, previous=line, rule=rule, arguments=arguments) for line in earlier]
        return next(
            (step for step in steps[:-1] if step.check()),
            steps[-1] if not steps[1:] or steps[-1].check() else steps[0],
        )

    def _mended(self, number: int, source: int, reading: Reading, so_far: list[Finding]) -> Finding:
        expected = self._expected(number, source)

        def claim_of(changed: Reading) -> Claim:
            return Claim((expected, changed.sides[0]))

        attempt = Attempt(
            reading, claim_of(reading), f"step {number} follows from step {source}" * bool(source)
        )
        attempt.verdict = _same(expected, reading.sides[0])
        if attempt.verdict.outcome != "false":
            return so_far[-1]
        so_far.append(differing(attempt, None))
        return differing(attempt, mends.find(reading, attempt.verdict, claim_of))

    def _expected(self, number: int, source: int) -> sp.Expr:
        """What the line should be: the rule's result, the nearest part of the whole, or our own starting line."""
        line = self._lines[number]
        if isinstance(line, Step):
            # The comment leaves out the arguments of an identity, whose line before will then do.
            with suppress(*FAILURES if line.rule.route is routes.identity else ()):
                return line.rule(
                    line.before.replace(lambda node: isinstance(node, Minimum), Minimum.as_envelope),
                    *line.arguments,
                )
            return line.before
        if not source:
            return _ours(line.expr)
        whole, ours = self._lines[source].expr, set(sp.preorder_traversal(line.expr))
        parts = [
            whole.as_independent(Average, as_Add=True)[0],
            *(node for node in sp.preorder_traversal(whole) if isinstance(node, sp.Expr)),
        ]
        return min(parts, key=lambda part: len(ours ^ set(sp.preorder_traversal(part))))

    def _arguments(self, tokens: Sequence[Token], relation: Relation, number: int) -> tuple[Any, ...]:
        """They are separated by semicolons. Equations make one mapping."""
        listed = parse(tidied(list(tokens)))
        earlier = tuple(
            Value(Name(f"step{k}"), product(Node("sympy", value=line.expr)), usage_of([]), 0)
            for k, line in self._lines.items()
        )
        known = replace(
            relation.known,
            values=(*relation.known.values, *earlier),
            bounds={**relation.known.bounds, **self._bounds[number]},
        )

        def read(*sides: Node) -> Reading:
            return Relation(sides, "=", relation.line, known, usage_of(sides), own=True).read()

        arguments: list[Any] = []
        mapping: dict[Any, Any] = {}
        for part in listed.parts:
            if part.kind == "chain" and part.marks == ("<", "<"):
                lower, variable, upper = read(*part.kids).sides
                self._bounds[number][variable.name] = Bounds(lower, upper)
                arguments.append(Within(variable.name, lower, upper))
            elif part.kind == "chain":
                mapping |= self._definition(part, known, read)
            elif part.lone.text == r"\step" and part.lone.sub:
                arguments.append(self._lines[int(part.lone.sub.lone.text)])
            elif part.lone.is_("fence", r"\{"):
                arguments.append(read(*part.lone.inside.parts).sides)
            else:
                arguments += read(part).sides
        return (mapping,) if mapping else tuple(arguments)

    def _definition(self, equation: Node, known: Known, read: Any) -> dict[Any, Any]:
        left, right = equation.kids
        (name, body), scope = (reading := read(left, right)).sides, reading.scope
        if matrices.is_matrix(name) and (head := head_of(left, right, known)):
            self._ansatz += (value_of(head, right, 0),)
            general = head.name._replace(
                labels=tuple(label for label in name_of(left.lone).labels if "rs" not in label)
            )
            return {
                matrices.general(scope, general): matrices.settled(
                    scope, body, sp.Add(*scope.blocks.values())
                )
            }
        if isinstance(name, Haar):
            return {Haar: Haar.given_by(sp.Lambda(name.args[:2], body))}
        return {name.func: sp.Lambda(name.args, body)} if name.is_Function else {name: body}


def _same(expected: sp.Expr, line: sp.Expr) -> Verdict:
    return identical(*(side.replace(Extremum, lambda function, *_: function) for side in (expected, line)))


def _ours(line: sp.Expr) -> sp.Expr | None:
    """The starting line of ours that this one stands for. A cost or an activation is the user's own."""
    if line.has(Extremum):
        return spectra.definition().expr
    if line.has(DualAverage):
        return rotational.potential().first.expr
    return action.potential().first.expr if line.has(sp.Product) else None
