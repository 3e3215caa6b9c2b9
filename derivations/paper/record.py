"""What the ledger holds for one equation, and what checking it finds."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import sympy as sp

from derivations.algebra.calculus import tidied
from derivations.checks.equality import equal, equal_to_first_order, first_order
from derivations.checks.samples import PRIOR
from derivations.checks.verdict import Verdict, all_of, located, told_apart
from derivations.objects.averages import PriorAverage
from derivations.objects.nodes import Extremum, Moreau
from derivations.objects.parisi import ParisiMatrix
from derivations.paper.printed import read
from derivations.step import Line, Step
from derivations.symbols import V, constraint, y, z

Judgement = Literal["definition", "cited", "assumption", "verified", "misprint"]
_EXAMPLES = {
    V: (sp.Lambda((y, z), z**2 / 2), "V(y|z) = z²/2"),
    constraint: (sp.Lambda((y, z), sp.exp(-(z**2) / 2)), "I(y|z) = exp(−z²/2)"),
}


@dataclass(frozen=True, eq=False)
class Claim:
    """One `name = printed` of an equation, beside what the derivation gives.

    `printed` and `corrected` are given in LaTeX, and kept as they are read. SymPy will do where a norm or a probability is one symbol.
    """

    name: str
    printed: sp.Expr
    derived: sp.Expr
    source: Line | None = None  # whose steps vouch for `derived`
    corrected: sp.Expr | None = None
    relation: str = "="
    compare: Callable[[sp.Expr, sp.Expr], Verdict] = equal
    given: Mapping[Any, Any] = field(
        default_factory=dict
    )  # conventions that hold on both sides, such as Q = 1
    evidence: Callable[[sp.Expr], Verdict] | None = (
        None  # a direct test of the formula, such as an enumeration
    )
    # The derived form in other conventions that a reader may have followed, each under a few words on it.
    also: Mapping[str, sp.Expr] = field(default_factory=dict)

    def __post_init__(self) -> None:
        expected = sp.Tuple(self.derived, *self.given.items()).atoms(sp.Symbol)
        for name in ("printed", "corrected"):
            if isinstance(latex := getattr(self, name), str):
                object.__setattr__(self, name, read(latex, expected))

    def plain(self, formula: sp.Expr) -> sp.Expr:
        """Under the conventions, and with each extremum replaced by the function that is extremised."""
        return sp.S(formula).replace(Extremum, lambda function, *_: function).subs(self.given)

    def judge(self, formula: sp.Expr) -> Verdict:
        verdict = self.compare(self.plain(formula), self.plain(self.derived))
        return all_of([verdict, self.evidence(formula)]) if verdict and self.evidence else verdict

    def difference(self, formula: sp.Expr) -> sp.Expr:
        gap = self.plain(formula) - self.plain(self.derived)
        gap = first_order(gap) if self.compare is equal_to_first_order else gap
        return tidied(gap.replace(lambda node: isinstance(node, Moreau), Moreau.unfold))

    def steps_to_it(self) -> list[sp.Expr]:
        """The earlier lines of its derivation from which identities alone lead to the derived form."""
        found, line = [], self.source
        while isinstance(line, Step) and line.kind == "identity" and line.name == line.previous.name:
            line = line.previous
            found.append(line.expr)
        return found if self.source and self.source.expr == self.derived else []


@dataclass(frozen=True)
class Finding:
    claim: Claim
    printed: Verdict
    corrected: Verdict | None

    @property
    def against_it(self) -> str:
        """Why the printed form fails, with all that it takes to compute the two numbers again."""
        claim, verdict = self.claim, self.printed
        sides = sp.Tuple(claim.plain(claim.printed), claim.plain(claim.derived))
        # The checks' own cost has no symmetry and no short formula. This one makes the integrals Gaussian.
        examples = {function: example for function, example in _EXAMPLES.items() if sides.has(function)}
        for function, (body, _) in examples.items():
            sides = sides.replace(function, body)
        if examples:
            verdict = claim.compare(*sides)
        if verdict.values is None:
            return self.printed.method
        taken = [words for _, words in examples.values()]
        if sides.has(PriorAverage):
            taken.append(" and ".join(f"the mass {mass} on w = {value}" for value, mass in PRIOR))
        printed, derived = told_apart(*verdict.values)
        subject = "the function under extr" if sp.S(claim.printed).has(Extremum) else "it"
        where = f" at {located(verdict.point)}" * bool(
            verdict.point
        ) + f", with {', and '.join(taken)}" * bool(taken)
        return f"{subject} is {printed} as printed and {derived} as derived,{where}".removesuffix(",")

    @property
    def as_recorded(self) -> Verdict:
        """True if the printed form holds; for a misprint, if it fails and the corrected form holds."""
        if self.corrected is None or self.printed.outcome == "undecided":
            return self.printed
        return Verdict("false", "the printed form holds after all") if self.printed else self.corrected


@dataclass(frozen=True, eq=False)
class Record:
    """`latex` is the formula as printed, where its claims do not show it. `place` is a chapter and a heading."""

    equation: str
    verdict: Judgement
    title: str
    place: str
    claims: Callable[[], Sequence[Claim]] = tuple
    latex: str = ""
    note: str = ""
    matters: bool = False  # a misprint that changes a result
    derivations: Callable[[], Sequence[Line]] = tuple  # what the equation only sketches
    erratum: str = ""  # the equation holds, but a conclusion that the text draws from it does not
    matrices: Sequence[ParisiMatrix] = ()  # that it defines

    @cached_property
    def built(self) -> tuple[Claim, ...]:
        return tuple(self.claims())

    @cached_property
    def findings(self) -> tuple[Finding, ...]:
        return tuple(
            Finding(
                claim,
                claim.judge(claim.printed),
                None if claim.corrected is None else claim.judge(claim.corrected),
            )
            for claim in self.built
        )

    @cached_property
    def step_checks(self) -> tuple[Verdict, ...]:
        """The checks of every step behind the derived forms."""
        ends = [*(claim.source for claim in self.built if claim.source), *self.derivations()]
        return tuple(step.check() for step in dict.fromkeys(step for end in ends for step in end.steps))

    @cached_property
    def check(self) -> Verdict | None:
        """None if there is nothing to check. The scope is that of the comparison with the printed form."""
        if not self.findings and not self.step_checks:
            return None
        wrong = self.verdict == "misprint" or bool(self.erratum)
        if wrong != any(claim.corrected is not None for claim in self.built):
            return Verdict("false", "the verdict does not match the corrections")
        steps = all_of(self.step_checks) if self.step_checks else None
        if steps is not None and not (steps and self.findings):
            return Verdict(
                steps.outcome, "each step of the derivation by its second route" if steps else steps.method
            )
        return all_of(finding.as_recorded for finding in self.findings)
