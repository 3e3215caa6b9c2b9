"""The state of one reading: which letters are bound, what a free one stands for, and what was chosen or noticed."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count
from typing import Any

import sympy as sp

from derivations import symbols as table
from derivations.notation.latex import latex
from derivations.objects.nodes import ReplicaMatrix
from derivations.objects.ranges import Spin, Within
from derivations.reading.errors import TwoReadings
from derivations.reading.facts import Bounds, Known, Value
from derivations.reading.names import GROUPS, INDICES, SPINS, Name, group_of
from derivations.reading.syntax import Node
from derivations.reading.usage import Usage

Items = Sequence[Node]
Read = tuple[sp.Expr, Items]  # a factor, and the items that it leaves

_OF_THE_PAPER = re.compile(r"[qx]\d+|Q|alpha|beta|chi|Omega")
_POSITIVE = re.compile(r"[NnpTKMPdmr]|m\d")
_OVERLAP = re.compile(r"q|q_[ds]|\{q_\{ea\}\}")
_SIGNED = re.compile(r"(kappa|h|z|w|u|y|xi)\d*")  # the paper lets these have either sign
_COUNTED = {symbol.name: symbol for symbol in (table.d, table.m, table.r, table.x)}


class Family(sp.Symbol):
    """The name of w_i, which is not the number w."""

    __slots__ = ()


def free_in(expr: sp.Basic) -> set[sp.Symbol]:
    return {symbol for symbol in expr.free_symbols if isinstance(symbol, sp.Symbol)}


def unused(index: sp.Expr, *beside: sp.Basic) -> sp.Symbol:
    """An index like this one, with as many primes as set it apart."""
    stem, taken = (
        latex(index).strip("{}'") if index.is_Symbol else "a",
        {symbol.name for symbol in sp.Tuple(*beside).atoms(sp.Symbol)},
    )
    return next(
        sp.Symbol(name, integer=True) for k in count(1) if (name := "{" + stem + "'" * k + "}") not in taken
    )


@dataclass
class Scope:
    """`own` is for an appendix that we wrote, whose symbols and conventions are exactly those of the rules."""

    known: Known
    usage: Usage
    own: bool = False
    tag: str = ""  # the ansatz, as in Tr Q|_rs
    positive: frozenset[str] = frozenset()  # since a root or a logarithm is taken of them
    choices: Mapping[Any, bool] = field(default_factory=dict)
    swap: Mapping[Node, Node] = field(default_factory=dict)  # terms to read in place of others

    bound: dict[Name, sp.Expr | None] = field(
        default_factory=dict
    )  # None for a variable, which stands for itself
    counting: dict[str, sp.Expr] = field(default_factory=dict)  # the indices that are bound
    expanding: tuple[Value, ...] = ()
    in_index: bool = False
    in_exponent: bool = False
    matrix_letters: frozenset[str] = frozenset()  # that are matrices here, as inside a trace

    named: dict[Any, Name] = field(default_factory=dict)
    spans: dict[sp.Expr, tuple[sp.Expr, sp.Expr]] = field(default_factory=dict)
    blocks: dict[sp.Expr, ReplicaMatrix] = field(default_factory=dict)
    sizes: list[sp.Expr] = field(default_factory=list)  # of the matrices
    terms: dict[Node, list[sp.Expr]] = field(default_factory=dict)  # each that was read, with its factors
    used: list[Value] = field(default_factory=list)
    above_only: set[Name] = field(default_factory=set)  # the families whose index could be a power
    limitless: set[Name] = field(default_factory=set)  # the variables of integrals that have no limits
    doubts: list[str] = field(default_factory=list)  # why a difference need not be a slip
    large: list[sp.Symbol] = field(default_factory=list)  # of the limits that are left to the comparison

    def value(self, node: Node) -> sp.Expr:
        raise NotImplementedError

    def factor(self, items: Items) -> Read:
        raise NotImplementedError

    def factors(self, items: Items) -> list[sp.Expr]:
        raise NotImplementedError

    def product(self, items: Items) -> sp.Expr:
        raise NotImplementedError

    @contextmanager
    def having(self, **changes: Any) -> Iterator[None]:
        before = {name: getattr(self, name) for name in changes}
        vars(self).update(changes)
        try:
            yield
        finally:
            vars(self).update(before)

    def either(self, place: Node, advice: str) -> bool:
        """Which of two readings to follow. The caller of the whole reading tries both."""
        if (where := (place.line, place.kind, place.text, advice)) not in self.choices:
            raise TwoReadings(where, advice)
        return self.choices[where]

    def index(self, node: Node) -> sp.Expr:
        with self.having(in_index=True, matrix_letters=frozenset()):
            return self.value(node)

    def scalar(self, node: Node, **changes: Any) -> sp.Expr:
        with self.having(matrix_letters=frozenset(), **changes):
            return self.value(node)

    def span(self, index: sp.Expr | str) -> tuple[sp.Expr, sp.Expr]:
        """Where an index runs if no range is written: as it does elsewhere, or else up to its usual count."""
        if index in self.spans:
            return self.spans[index]
        group = group_of(str(index))
        ours, earlier = (
            source.get(str(index)) or source.get(group) for source in (self.usage.ends, self.known.ends)
        )
        counts = [Name(letter) for letter in GROUPS.get(group, GROUPS["replicas"])[1]]
        likely = [name for pool in (self.usage.names, self.known.seen) for name in counts if name in pool]
        is_outdated = (
            earlier
            and {*counts} & self.usage.names
            and Name(earlier.lone.text) in {*counts} - self.usage.names
        )
        if end := ours or (not is_outdated and earlier):
            return sp.S.One, self.scalar(end)
        return sp.S.One, self.symbol(
            Name(table.r.name) if self.own and group == "replicas" else (likely or counts)[0]
        )

    def variable(self, name: Name) -> sp.Symbol:
        """A bound one. It must not capture a symbol in the value of a function's argument."""
        taken = {s.name for value in self.bound.values() if value is not None for s in free_in(value)}
        spelled = name
        while str(spelled) in taken:
            spelled = spelled._replace(labels=(*spelled.labels, "'"))
        self.named[symbol := self._real(str(spelled))] = name
        return symbol

    def _real(self, text: str) -> sp.Symbol:
        """Of any value. To the checks, a plain y or f is a label, and a plain ρ or τ a correlation."""
        is_label = text == "y" and any(name.stem in ("V", "I") for name in self.usage.called)
        is_special = text in ("y", "f", "rho", "tau") and not (self.own or is_label)
        return Within(text, -sp.oo, sp.oo) if is_special else sp.Symbol(text, real=True)

    def symbol(self, name: Name) -> sp.Symbol:
        """A free one, with its domain."""
        self.named[symbol := self._with_domain(name)] = name
        return symbol

    def family(self, name: Name) -> sp.Symbol:
        if name in self.bound:
            label = self.variable(name)
        else:
            label = self._with_domain(name, is_family=True)
        if not (self.own or isinstance(label, Spin | Within)):
            label = Family(label.name, real=True)
        self.named[label] = name
        return label

    def is_spin(self, name: Name, is_family: bool = False) -> bool:
        habitual = {
            "spins": {*SPINS, "y"},
            "Ising": {"sigma"} if is_family or name.labels else (),
            "patterns": {"xi"} if is_family or Name("mu") in self.known.seen else (),
        }
        by_habit = any(
            name.stem in stems and not name.marks
            for habit, stems in habitual.items()
            if habit in self.known.habits
        )
        return bool({name, name.base} & self.known.spins) or (by_habit and str(name) not in self.known.bounds)

    def usual_bounds(self, text: str) -> Bounds:
        if _OVERLAP.fullmatch(text) or re.fullmatch(r"q\d+", text):
            return Bounds(sp.S.Zero, sp.S.One)
        is_block_size = text == "x" and bool(
            {Name("q", (), ("0",)), Name("q", (), ("1",)), Name("r")} & self.usage.names
        )
        positive = _OF_THE_PAPER.fullmatch(text) or _POSITIVE.fullmatch(text) or is_block_size
        return Bounds(sp.S.Zero if positive else -sp.oo, sp.oo)

    def _with_domain(self, name: Name, is_family: bool = False) -> sp.Symbol:
        text = str(name)
        if self.is_spin(name, is_family):
            return Spin(text, real=True)
        bounds = self.known.bounds.get(text)
        if bounds is None and {*"".join(name.labels).replace("^", "")} <= INDICES - {"c"}:
            bounds = self.known.bounds.get(str(name.base))  # of λ_i, for λ_j
        if self.own and not is_family and (bounds is None or bounds == (0, sp.oo, False)):
            positive = bounds or _OF_THE_PAPER.fullmatch(text) or text in (*_COUNTED, "{x}")
            return sp.Symbol(text, **{"positive" if positive else "real": True})
        if bounds is None and is_family:
            return Within(text, 0, sp.oo) if text in self.positive else self._real(text)
        if bounds is None:
            bounds = self.usual_bounds(text)
            if _OF_THE_PAPER.fullmatch(text) or (text == "x" and bounds.lower == 0):
                return sp.Symbol(text, positive=True)  # the checks know how these are ordered
            habitual = "positive" in self.known.habits and not _SIGNED.fullmatch(text)
            if bounds.lower.is_infinite and (text in self.positive or habitual):
                bounds = Bounds(sp.S.Zero, sp.oo)
        if bounds == (-sp.oo, sp.oo, False):
            return self._real(text)
        ends = sp.Tuple(*bounds[:2])
        current = {old: self.symbol(self.known_name(old)) for old in free_in(ends)}
        lower, upper = ends.xreplace(current)
        return Within(text, lower, upper, bounds.whole)

    def known_name(self, symbol: sp.Symbol) -> Name:
        return next(
            (name for name in (*self.known.seen, *self.usage.names) if str(name) == symbol.name),
            Name(symbol.name),
        )

    def definitions(self, name: Name, indices: int = 0) -> list[Value]:
        """The latest first. Those for the ansatz at hand come before the general ones."""
        names = [name.labelled(self.tag)] * bool(self.tag) + [name]
        values = [value for value in reversed(self.known.values) if len(value.indices) == indices]
        is_open = any(value.name == name for value in self.expanding)
        return (
            []
            if name in self.bound
            else [
                v
                for n in names
                for v in values
                if v.name == n and v not in self.expanding and not (is_open and n == name)
            ]
        )
