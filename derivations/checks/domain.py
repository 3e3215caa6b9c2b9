"""The values that a formula's symbols may take, and coordinates that reach all of them."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Mapping
from functools import cached_property, partial
from graphlib import TopologicalSorter
from itertools import pairwise
from typing import NamedTuple

import sympy as sp

from derivations import symbols as table
from derivations.checks import samples
from derivations.notation.text import plain_text
from derivations.objects.nodes import factored
from derivations.objects.ranges import Spin, Within

Coordinates = Mapping[sp.Symbol, float]
Ranges = Mapping[sp.Symbol, tuple[float, float]]

_OVERLAP, _BLOCK = re.compile(r"q\d+"), re.compile(r"x\d*")
_BELOW_THE_NORM = sp.Min(1, table.Q)
_RANGES = {
    **dict.fromkeys(sp.symbols("q_d q_s", positive=True), (0, 1)),
    **dict.fromkeys(sp.symbols("rho tau {q^*}", real=True), (-1, 1)),
    sp.Symbol("K", positive=True): (1, sp.oo),
}


class Range(NamedTuple):
    """An open interval. Its ends may be symbols that come earlier."""

    lower: sp.Expr
    upper: sp.Expr


def _real(end: sp.Expr) -> float:
    return float(end) if sp.S(end).is_extended_real else math.nan


def _chain(present: Iterable[sp.Symbol], pattern: re.Pattern[str]) -> list[sp.Symbol]:
    """Our own symbols of one family, level by level. Another symbol of such a name has no special meaning."""
    ours = (s for s in present if pattern.fullmatch(s.name) and s == sp.Symbol(s.name, positive=True))
    return sorted(ours, key=lambda symbol: int(symbol.name[1:] or 0))


def _own_range(symbol: sp.Symbol) -> Range:
    if isinstance(symbol, Within):
        return Range(symbol.lower, symbol.upper)
    if symbol in _RANGES:
        return Range(*map(sp.S, _RANGES[symbol]))
    positive = symbol.is_nonnegative or re.fullmatch(r"Qmatrix_(\d+)_\1", symbol.name)
    return Range(sp.S.Zero if positive else -sp.oo, sp.S.Zero if symbol.is_nonpositive else sp.oo)


def is_label(symbol: sp.Symbol) -> bool:
    """A label, an output or a spin, which is ±1."""
    named = re.fullmatch(r"[yf](_\d+)?", symbol.name) and symbol == sp.Symbol(symbol.name, real=True)
    return bool(named) or isinstance(symbol, Spin)


def _with_ends(symbols: Iterable[sp.Symbol]) -> set[sp.Symbol]:
    """These, and those that bound them."""
    ends = sp.Tuple(
        *(end for s in symbols if isinstance(s, Within) for end in (s.lower, s.upper))
    ).free_symbols
    return {*symbols, *(_with_ends(ends) if ends else ())}


class Domain:
    """Overlaps rise from 0 to 1, and stay below the norm Q. With no replicas left, block sizes do likewise.

    Any other symbol takes the values that its assumptions, or `ranges`, allow. Each has a coordinate on the whole line, which
    is 0 at a typical value, and comes within a thousandth of the ends at ±4.
    """

    def __init__(self, symbols: Iterable[sp.Symbol], ranges: Ranges | None = None) -> None:
        present = sorted(_with_ends(set(symbols)), key=lambda symbol: (symbol.name.lower(), str(symbol)))
        overlaps = _chain(present, _OVERLAP)
        self.blocks = blocks = _chain(present, _BLOCK) if overlaps and table.r not in present else []
        self._chains = [chain for chain in (overlaps, blocks) if chain]
        self._norm = table.Q if table.Q in present and overlaps else None
        self.ranges = {symbol: _own_range(symbol) for symbol in present if symbol not in (*overlaps, *blocks)}
        self.ranges |= {symbol: Range(*map(sp.S, ends)) for symbol, ends in (ranges or {}).items()}
        for chain in self._chains:
            top = _BELOW_THE_NORM if chain is overlaps and self._norm else sp.S.One
            self.ranges |= {symbol: Range(below, top) for below, symbol in pairwise([sp.S.Zero, *chain])}
        if any(isinstance(s, Within) and _with_ends([s]) != {s} for s in present):
            graph = {s: sp.Tuple(*ends).free_symbols for s, ends in self.ranges.items()}
            self.ranges = {s: self.ranges[s] for s in TopologicalSorter(graph).static_order()}
        self.symbols = list(self.ranges)
        self._numbers = {end: float(end) for ends in self.ranges.values() for end in ends if end.is_number}
        self._whole = {s for s in self.symbols if s.is_integer or s in (table.d, table.m)}
        self._labels = set(filter(is_label, self.symbols))

    def ends(self, symbol: sp.Symbol, point: Mapping[sp.Symbol, float]) -> list[float]:
        return [
            self._numbers[end]
            if end in self._numbers
            else point[end]
            if end.is_Symbol
            else min(1, point[table.Q])
            if end == _BELOW_THE_NORM
            else _real(end.xreplace(point))
            for end in self.ranges[symbol]
        ]

    def movers(self, symbols: Iterable[sp.Basic]) -> list[sp.Symbol]:
        """Those whose coordinates move these symbols."""
        found = set(symbols)
        for symbol in reversed(self.symbols):
            found |= sp.Tuple(*self.ranges[symbol]).free_symbols if symbol in found else set()
        return [symbol for symbol in self.symbols if symbol in found]

    def room(self, symbol: sp.Symbol, point: Mapping[sp.Symbol, float]) -> float:
        """How far the symbol can move either way, up to 1."""
        limits = [point[other] for other, ends in self.ranges.items() if ends.lower == symbol]
        limits += self.ends(symbol, point) if symbol in self.ranges else []
        return float(min([1.0, *(abs(limit - point[symbol]) for limit in limits)]))

    def point(self, coordinates: Coordinates, digits: int | None = None) -> dict[sp.Symbol, float] | None:
        """None if a value cannot be told from an end. `digits` rounds each, counting from the nearest end."""
        point: dict[sp.Symbol, float] = {}
        for symbol in self.symbols:
            (lower, upper), at = self.ends(symbol, point), coordinates.get(symbol, 0.0)
            typical = samples.typical(symbol)
            if not lower < upper:
                return None
            if symbol in self._labels:
                value = -1.0 if at < 0 else 1.0
            elif upper - lower < math.inf:
                value = lower + (upper - lower) / (
                    1 + math.exp(0.6 + 0.3 * math.sin(50 * typical) - 1.9 * at)
                )
            elif lower > -math.inf or upper < math.inf:
                distance = abs(typical) * math.exp(1.7 * at)
                value = lower + distance if lower > -math.inf else upper - distance
            else:
                value = typical + math.sinh(at) / 2
            if symbol in self._whole:
                value = float(math.ceil(value) if value > 0 else math.floor(value + (upper > 0) / 2))
            elif digits and (near := min(value - lower, upper - value, abs(value))) > 0:
                value = round(value, digits - 1 - math.floor(math.log10(near)))
            if not lower < value < upper:
                return None
            point[symbol] = value
        return point

    @cached_property
    def _by_positive_numbers(self) -> dict[sp.Symbol, sp.Expr]:
        found: dict[sp.Symbol, sp.Expr] = {}
        for symbol, ends in self.ranges.items():
            (lower, upper), free = (end.xreplace(found) for end in ends), sp.Dummy(positive=True)
            upper = sp.S.One if ends.upper == _BELOW_THE_NORM else upper
            if upper.is_finite and lower.is_finite:
                found[symbol] = (lower + upper * free) / (1 + free)
            elif lower.is_finite or upper.is_finite:
                found[symbol] = lower + free if lower.is_finite else upper - free
        return found

    def keeps_its_sign(self, expr: sp.Expr) -> bool:
        """True only if SymPy's assumptions prove it over the whole domain."""
        return self.is_positive(expr) or self.is_positive(-expr)

    def is_positive(self, expr: sp.Expr) -> bool:
        if expr.is_positive is not None:
            return bool(expr.is_positive)
        if sp.count_ops(expr) > 60:
            return False
        forms = [expr.xreplace(self._by_positive_numbers)]
        if self._norm and expr.has(self._norm):  # the overlaps are below the norm too
            scaled = {
                symbol: self._by_positive_numbers[self._norm] * self._by_positive_numbers[symbol]
                for symbol in self._chains[0]
            }
            forms.append(expr.xreplace(self._by_positive_numbers | scaled))
        return any(factored(sp.together(form), partial(sp.factor, deep=True)).is_positive for form in forms)

    def describe(self, shown: Iterable[sp.Symbol] | None = None) -> str:
        """In words, such as "0 < q₀ < q₁ < 1; α, β > 0; κ real"."""
        wanted = _with_ends(set(self.symbols if shown is None else shown))
        parts, groups = [], {}  # type: ignore[var-annotated]
        for chain in self._chains:
            if names := [plain_text(symbol) for symbol in chain if symbol in wanted]:
                top = "min(1, Q)" if self._norm and chain is self._chains[0] else "1"
                parts.append(" < ".join(["0", *names, top]))
        for symbol, (lower, upper) in self.ranges.items():
            if symbol not in wanted or any(symbol in chain for chain in self._chains):
                continue
            name = plain_text(symbol)
            if member := re.fullmatch(r"(.+?)(_\d+)+", symbol.name):
                name = f"the entries of {plain_text(samples.family(member[1]))}"
                lower = lower if isinstance(symbol, Within) else -sp.oo
            groups.setdefault(_wording(symbol, lower, upper, symbol in self._whole), {})[name] = None
        parts += [
            wording.replace("{}", ", ".join(names)) for wording, names in sorted(groups.items(), reverse=True)
        ]
        return "; ".join(parts)


def _wording(symbol: sp.Symbol, lower: sp.Expr, upper: sp.Expr, whole: bool) -> str:
    if is_label(symbol):
        return "{} = ±1"
    below, above = (f"{float(end):.4g}" if end.is_number else plain_text(end) for end in (lower, upper))
    if lower.is_finite:
        text = f"{below} < {{}} < {above}" if upper.is_finite else f"{{}} > {below}"
    else:
        text = f"{{}} < {above}" if upper.is_finite else "{}" if whole else "{} real"
    return text + " whole" * whole
