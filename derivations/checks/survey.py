"""Where a comparison looks: in every cell of the domain, beside its edges, and out towards its ends."""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice

import sympy as sp
from sympy.core.function import AppliedUndef

from derivations.checks import branches
from derivations.checks.branches import Edge
from derivations.checks.cells import MOST_CELLS, Cells, Gauge, Signs, remoteness
from derivations.checks.domain import Coordinates, Domain, Ranges
from derivations.checks.evaluator import Evaluator, Point
from derivations.notation.text import plain_text
from derivations.objects.averages import Average, GaussianAverage, LabelAverage, PriorAverage
from derivations.objects.nodes import Haar, Minimum, outermost


class Survey:
    """The points at which to compare some sides. The first side sets the domain: it is where that side is real.

    `fixed` symbols keep their values, and `given` ones stand for expressions in the others. The sides may be parts
    of a `whole`, whose symbols get values too. A route with no evaluators names its `symbols`, and one
    that holds on part of the domain gives their `ranges`.
    """

    def __init__(
        self,
        *sides: Evaluator,
        fixed: Point | None = None,
        given: Mapping[sp.Symbol, sp.Expr] | None = None,
        whole: Sequence[sp.Expr] = (),
        symbols: Iterable[sp.Symbol] = (),
        ranges: Ranges | None = None,
        most: int = 24,
    ) -> None:
        self.sides, self.fixed, self.most = sides, dict(fixed or {}), most
        self._exprs = (
            [sides[0].expr.xreplace(given or {}), *(side.expr for side in sides[1:])] if sides else []
        )
        self._reference = whole[0] if whole else self._exprs[0] if sides else sp.S.Zero
        needed = (s for k, side in enumerate(sides) for s in side.symbols if k or s not in (given or {}))
        self._own = sp.Tuple(*self._exprs, *needed, *symbols, *(ranges or ())).free_symbols - set(self.fixed)
        self.domain = Domain((self._own | sp.Tuple(*whole).free_symbols) - set(self.fixed), ranges)
        self._movers = self.domain.movers(self._own)
        self._unfelt: list[Edge] = []  # switches whose effect, in one of their branches, no point can show

    def description(self) -> str:
        text = self.domain.describe(self._own)
        return text + ", where the roots and logarithms are real" * bool(
            text and (any(map(self._violated, self._scattered)) or self._has_own_root())
        )

    def _has_own_root(self) -> bool:
        return any(edge.kind == "root" and self.cells.flips(k) for k, edge in enumerate(self.edges))

    def point(self, coordinates: Coordinates, signs: Signs | None = None) -> Point | None:
        """In round numbers, as long as they stay well inside the cell with these signs."""
        exact = self.domain.point(coordinates)
        for digits in (3, 6, 10, None):
            point = self.domain.point(coordinates, digits)
            if point is not None and (
                signs is None or (self.cells.signs(point) == signs and self.cells.keeps_clear(point, exact))
            ):
                return {**point, **self.fixed}
        return None

    @cached_property
    def _conditions(self) -> list[Gauge]:
        """What must be positive for the reference to be real, as far as that is quick to tell."""
        known = {*self.domain.symbols, *self.fixed}
        parts = (part for node in sp.preorder_traversal(self._reference) for part in branches.radicands(node))
        return [
            Gauge(part, self.domain, self.fixed)
            for part in dict.fromkeys(parts)
            if part.free_symbols <= known and not part.is_positive and not part.has(*branches.BINDERS)
        ]

    def _violated(self, coordinates: Coordinates) -> list[Gauge]:
        point = self.domain.point(coordinates)
        return [condition for condition in self._conditions if (condition.at(point) or 0) < 0]

    @cached_property
    def _scattered(self) -> list[Coordinates]:
        draw = random.Random(0)
        return [{}, *({s: draw.gauss(0, 0.3 + k / 20) for s in self._movers} for k in range(48))]

    @cached_property
    def centres(self) -> list[Coordinates]:
        """A few mild places, real ones first."""
        real = list(islice((place for place in self._scattered if not self._violated(place)), 4))
        return (real or self._scattered[:4])[: 4 if self._movers else 1]

    def towards_centre(self, coordinates: Coordinates, symbols: Iterable[sp.Symbol]) -> Coordinates:
        centre = self.centres[0]
        return {**coordinates, **{s: (coordinates.get(s, 0) + centre.get(s, 0)) / 2 for s in symbols}}

    def _made_real(self, coordinates: Coordinates) -> Coordinates:
        for _ in range(12):
            if not (violated := self._violated(coordinates)):
                break
            coordinates = self.towards_centre(coordinates, violated[0].symbols)
        return coordinates

    def spread(self, count: int, reach: float, held: Coordinates | None = None) -> Iterator[Coordinates]:
        """Each symbol but those `held` comes near both of its ends, with as few others at once as the count allows."""
        movers = [symbol for symbol in self._movers if symbol not in (held or {})]
        draw, pairs = random.Random(1), max(1, min(len(movers), count // 2))
        for k in range(count if movers else 0):
            place = {s: self.centres[0].get(s, 0) + reach * draw.uniform(-0.3, 0.3) for s in movers}
            if k >= 2 * pairs:
                place = {s: reach * draw.uniform(-0.7, 0.7) for s in movers}
            for n, symbol in enumerate(movers[k // 2 :: pairs] if k < 2 * pairs else ()):
                place[symbol] = (-1) ** (k + n) * reach
            yield {**self._made_real({**place, **(held or {})}), **(held or {})}

    def _unshared(self, listed: Sequence[Iterable[sp.Basic | Edge]]) -> list:  # type: ignore[type-arg]
        counts = Counter(item for items in listed for item in dict.fromkeys(items))
        return [item for item, count in counts.items() if count == 1]

    @cached_property
    def _own_edges(self) -> list[Edge]:
        """The edges that only one side has, in free or in bound variables."""
        return self._unshared([branches.all_edges(expr) for expr in self._exprs])

    @cached_property
    def edges(self) -> list[Edge]:
        """Those that cut the domain. A root that both sides take only bounds it."""
        found = dict.fromkeys(edge for expr in self._exprs for edge in branches.free_edges(expr))
        return [
            edge
            for edge in found
            if (edge.kind in ("switch", "crossing") or (edge.kind == "root" and edge in self._own_edges))
            and edge.gap.free_symbols - set(self.fixed)
            and not self.domain.keeps_its_sign(edge.gap)
        ]

    @cached_property
    def cells(self) -> Cells:
        return Cells(
            [edge.gap for edge in self.edges], self.domain, self.fixed, [*self.centres, *self._scattered]
        )

    def places_in(self, signs: Signs) -> list[Coordinates]:
        """The best few of a cell: real, and mild."""
        places = sorted(self.cells.found[signs], key=remoteness)[:40]
        return sorted(places, key=lambda place: len(self._violated(place)))[:4]

    def branch(self, signs: Signs) -> Signs:
        """The signs that say which formula holds. Those of the roots only say whether it is real."""
        return tuple(sign * (edge.kind != "root") for edge, sign in zip(self.edges, signs, strict=True))

    def own_branch(self, signs: Signs) -> Signs:
        """The signs of the switches that only one side has."""
        pairs = zip(self.edges, signs, strict=True)
        return tuple(sign * (edge.kind == "switch" and edge in self._own_edges) for edge, sign in pairs)

    def special(self, count: int, reach: float) -> Iterator[Point | None]:
        """Beside the edges, and throughout each branch or narrow peak that only one side has."""
        for place in islice(self.cells.beside.values(), count):
            yield self.point(place, self.cells.signs(self.domain.point(place)))
        switches = [edge.gap for edge in self.edges if edge.kind == "switch" and edge in self._own_edges]
        movers = self.domain.movers(sp.Tuple(*switches).free_symbols)
        for signs in {self.own_branch(signs): signs for signs in self.cells.found if switches}.values():
            best = self.places_in(signs)[0]
            held = {s: best.get(s, 0) for s in movers}
            felt = self._where_felt(held) if count > 10 else []
            for place in (*self.spread(min(count, 6), reach, held), *felt):
                yield self.point(place, self.cells.signs(self.domain.point(place)))
        for argument in self._unshared([branches.quick_parts(expr)[0] for expr in self._exprs]):
            if not argument.free_symbols <= {*self.domain.symbols, *self.fixed}:
                continue
            gauge = Gauge(argument, self.domain, self.fixed)
            if gauge.symbols and abs(gauge(self.centres[0]) or 0) > 10:
                peak = gauge.descent(self.centres[0])[-1]
                held = {s: peak.get(s, 0) for s in gauge.symbols}
                for place in (peak, *self.spread(min(count, 6), reach, held)):
                    found = self.domain.point(place, 12)
                    yield found and {**found, **self.fixed}

    def _where_felt(self, held: Coordinates) -> list[Coordinates]:
        """A place in this branch at which the switches that only one side has move that side visibly."""
        own = {edge for edge in self.edges if edge.kind == "switch" and edge in self._own_edges}
        gauges = []
        for expr in self._exprs:
            nodes = outermost(expr, (sp.Abs, sp.sign, sp.Heaviside, sp.Max, sp.Min, sp.Piecewise))
            mine = [
                node
                for node in nodes
                if node.free_symbols <= expr.free_symbols and own & {*branches.all_edges(node)}
            ]
            moved = expr.xreplace({node: node + sp.Rational(1, 7) for node in mine})
            gauges += [[Gauge(side, self.domain, self.fixed) for side in (expr, moved)]] if mine else []
        draw, effects = random.Random(2), []
        for k in range(60 if gauges else 0):
            place = {**{s: draw.gauss(0, min(k / 5, 1.7)) for s in self._movers}, **held}
            pairs = [[gauge(place) for gauge in pair] for pair in gauges]
            shares = [
                abs(a - b) / (abs(a) + abs(b) or 1) for a, b in pairs if a is not None and b is not None
            ]
            effects += [(max(shares), k, place)] if shares and not self._violated(place) else []
            if effects and effects[-1][0] > 1e-3:
                break
        if effects and max(effects)[0] < 1e-7:
            self._unfelt += [edge for edge in self.edges if edge in own][:1]
        return [max(effects)[2]] if effects else []

    def blind_spots(self) -> Iterator[str]:
        """Why agreement at all these points would not settle the matter."""
        both = sp.Tuple(*self._exprs)
        for staircase in both.atoms(*branches.STAIRCASES):
            yield f"the branches of {type(staircase).__name__} are not understood"
        if len(self.cells.found) > MOST_CELLS:
            yield f"the domain falls into more than {MOST_CELLS} cases"
        for k, edge in enumerate(self.edges):
            if edge.kind == "switch" and edge in self._own_edges and not self.cells.flips(k):
                yield _unseen(edge, "which was neither found in the domain nor ruled out")
        for edge in (edge for expr in self._exprs for edge in branches.free_edges(expr)):
            if edge.kind == "point":
                yield _unseen(edge, "and only there, which sampling cannot test")
        yield from (_unseen(edge, "beyond which its effect is too small to see") for edge in self._unfelt)
        yield from self._generic_switches()
        yield from self._hidden_kinks(both)

    def _generic_switches(self) -> Iterator[str]:
        """Sizes and generic functions take a few values only."""
        for side in self.sides:
            indices = {index for total in side.source.atoms(sp.Sum, sp.Product) for index in total.variables}
            indices |= {size for size in side.setting.sizes if size.is_integer and size.is_positive is None}
            for edge in (
                edge for edge in branches.all_edges(side.source) if edge.kind in ("switch", "point")
            ):
                counted = edge.gap.free_symbols & (indices | set(side.setting.sizes))
                between_indices = all(abs(term) in map(abs, indices) for term in sp.Add.make_args(edge.gap))
                if counted and not edge.gap.has(sp.Indexed) and not between_indices:
                    yield _unseen(edge, "and sums are written out at a few sizes only")
                if edge.gap.has(Haar, AppliedUndef) and branches.all_edges(side.expr):
                    yield _unseen(edge, "which depends on a generic function")

    def _hidden_kinks(self, both: sp.Basic) -> Iterator[str]:
        crossed = set().union(*(side.crossed for side in self.sides))
        for binder in both.atoms(*branches.BINDERS):
            bound = branches.bound_in(binder)
            for edge in branches.all_edges(binder) if not isinstance(binder, LabelAverage) else ():
                if edge.kind != "switch" or not edge.gap.free_symbols & bound or edge in crossed:
                    continue
                own = edge in self._own_edges
                if isinstance(binder, GaussianAverage | sp.Integral | Minimum):
                    if own and not self.domain.keeps_its_sign(edge.gap):
                        yield _unseen(edge, "where the quadrature gives it no weight")
                elif isinstance(binder, PriorAverage) and edge.gap in bound:
                    continue  # the stand-in has weights of both signs
                elif own or isinstance(binder, Average):
                    yield _unseen(edge, "inside an average that is tried at a few values only")


def _unseen(edge: Edge, why: str) -> str:
    return f"a side changes branch at {plain_text(edge.gap)} = 0, {why}"
