"""Quadrature for the checks alone: fixed Gaussian rules, and an adaptive one for what they could miss."""

from __future__ import annotations

import cmath
import heapq
import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from itertools import combinations_with_replacement, count, pairwise, product
from operator import mul
from typing import Any, NamedTuple

from derivations.checks import scans
from derivations.checks.arithmetic import Accuracy, Budget, context, is_finite

Nodes = Sequence[tuple[float, float]]
Integrand = Callable[..., Any]

REACH = 12.0  # a unit Gaussian has no weight beyond this in double precision
VISIBLE = 5.5  # beyond this it has too little for a check to see
_EDGES = (-8, -5, -3, -1, 1, 3, 5, 8)
_STEEP = 8  # a fixed rule can step over a feature whose argument moves by more than this in one unit


class Curve(NamedTuple):
    """A part of an integrand as a function of its variable, with its degree if it is a polynomial."""

    function: Integrand
    degree: float
    name: int = 0


class Shape(NamedTuple):
    """What is known about an integrand."""

    kinks: Sequence[Curve] = ()  # it changes branch where one of these vanishes
    arguments: Sequence[Curve] = ()  # of its functions: it can peak or step where one of them is steep
    denominators: Sequence[Curve] = ()
    growths: Sequence[Curve] = ()  # the exponent of each term, with that of the density

    def is_steep(self, centre: Any = 0.0, reach: Any = 1.0) -> bool:
        for curve in (*self.arguments, *self.denominators):
            try:
                middle = curve.function(centre)
                if any(abs(curve.function(centre + move) - middle) > _STEEP for move in (-reach, reach)):
                    return True
            except (ArithmeticError, ValueError):
                return True
        return False


SMOOTH = Shape()


def weighted(function: Integrand, nodes: Nodes) -> Any:
    return sum([weight * function(node) for node, weight in nodes])


@cache
def _gauss(size: int, family: str, digits: int | None) -> Nodes:
    numbers, convert = context((digits or 15) + 15), context(digits).mpf
    nodes, weights = numbers.gauss_quadrature(size, family)
    if family == "hermite":
        nodes, weights = nodes * numbers.sqrt(2), weights / numbers.sqrt(numbers.pi)
    return [(convert(t), convert(weight)) for t, weight in zip(nodes, weights, strict=True)]


def hermite(size: int, digits: int | None = None) -> Nodes:
    """The nodes and weights of a unit Gaussian."""
    return _gauss(size, "hermite", digits)


@cache
def _clenshaw_curtis(size: int, digits: int | None) -> Nodes:
    """Its nodes include the ends, so that it sees a peak there, and hold those of the rule of half the size."""
    numbers = context(digits)
    cosines = [numbers.cos(numbers.pi * k / size) for k in range(2 * size)]
    rule = []
    for k in range(size + 1):
        terms = (
            (1 if 2 * j == size else 2) * cosines[2 * j * k % (2 * size)] / (4 * j * j - 1)
            for j in range(1, size // 2 + 1)
        )
        rule.append((cosines[k], (1 if k in (0, size) else 2) * (1 - sum(terms)) / size))
    return rule


class Integrator:
    """The integrals of one evaluation. It counts their nodes, and notes the kinks that they crossed."""

    def __init__(self, accuracy: Accuracy, cost: float = 1) -> None:
        self.accuracy, self.numbers = accuracy, accuracy.context
        self._budget, self._cost = accuracy.budget or Budget(math.inf), cost  # of one node
        self.crossed: set[int] = set()
        self.resolution = 8 * self.numbers.eps
        self._tolerance = self.numbers.mpf(10) ** -(accuracy.places or 11)
        self._exp = math.exp if accuracy.digits is None else self.numbers.exp
        self._normal = 1 / self.numbers.sqrt(2 * self.numbers.pi)

    def spend(self, nodes: int) -> None:
        self._budget.spend(nodes * self._cost)

    def weighted(self, function: Integrand, nodes: Nodes) -> Any:
        self.spend(len(nodes))
        return weighted(function, nodes)

    def discrete(self, function: Integrand, atoms: Nodes) -> Any:
        return self.weighted(function, [(self.accuracy.number(at), mass) for at, mass in atoms])

    def _hermite(self, degree: float) -> Nodes:
        return hermite(self.accuracy.nodes if degree > 60 else int(degree) // 2 + 1, self.accuracy.digits)

    def gaussian(self, function: Integrand, degree: float = math.inf, shape: Shape = SMOOTH) -> Any:
        """The average over a unit Gaussian, of a polynomial of this degree or of any other function."""
        if (
            self.accuracy.places
            and shape
            and any(curve.function(t).real > 1e3 for curve in shape.growths for t in (-1e9, 1e9))
        ):
            raise ArithmeticError("an average diverges")
        steep = degree > 60 and shape.is_steep()
        if degree <= 60 or not (steep or shape.kinks or self.accuracy.places):
            return self.weighted(function, self._hermite(degree))

        def with_density(t: Any) -> Any:
            if density := self._exp(-t * t / 2):
                return self._normal * density * function(t)
            with suppress(FloatingPointError):
                if abs(function(t)) > 1e100:
                    raise OverflowError("the integrand peaks where the density underflows")
            return 0.0

        if not (steep or shape.kinks or shape.denominators) and (found := self._trapezoid(with_density)):
            return found[0]
        return self._on_panels(with_density, -math.inf, math.inf, shape, steep, VISIBLE)

    def integral(self, function: Integrand, lower: Any, upper: Any, shape: Shape = SMOOTH) -> Any:
        if upper <= lower:
            return -self.integral(function, upper, lower, shape) if upper < lower else 0.0
        reach = min(1.0, (upper - lower) / 4)
        centre = max(lower + 2 * reach, min(upper - 2 * reach, 0.0))
        return self._on_panels(function, lower, upper, shape, shape.is_steep(centre, reach), math.inf)

    def _trapezoid(self, function: Integrand) -> tuple[Any] | None:
        """Halve the step until the sum stands still. None if it will not, or if the tails count."""
        places = self.accuracy.places or 11
        step = self.numbers.mpf(7) / (7 + self.accuracy.level)
        last = math.ceil(math.sqrt(5 * (places + 6)) / step)
        self.spend(2 * last + 1)
        values = [function(k * step) for k in range(-last, last + 1)]
        total, size = step * sum(values), step * sum(map(abs, values))
        if abs(values[0]) + abs(values[-1]) > self._tolerance * size / 100:
            return None
        for _ in range(2 + places.bit_length() // 2):
            self.spend(2 * last)
            step, last = step / 2, 2 * last
            coarse, total = (
                total,
                total / 2 + step * sum([function(k * step) for k in range(1 - last, last, 2)]),
            )
            if abs(total - coarse) <= self._tolerance * size:
                return (total,)
        return None

    def landmarks(self, curve: Curve) -> tuple[list[Any], list[Any]]:
        """Its zeros, and its turning points."""
        if curve.degree > 2:
            places = scans.grid(0.25, farthest=1e4)
            self.spend(len(places))
            return scans.zeros_and_turns(curve.function, [*map(self.numbers.mpf, places)], self.resolution)
        below, constant, above = (curve.function(self.numbers.mpf(t)).real for t in (-1, 0, 1))
        slope, curvature = (above - below) / 2, (above + below) / 2 - constant if curve.degree == 2 else 0
        if not curvature:
            return [-constant / slope] if slope else [], []
        turn = -slope / (2 * curvature)
        spread = turn * turn - constant / curvature
        return [turn + side * self.numbers.sqrt(spread) for side in (-1, 1) if spread > 0], [turn]

    def corners(self, kinks: Sequence[Curve], lower: Any, upper: Any, visible: float = math.inf) -> list[Any]:
        """The places between the two at which a kink's curve vanishes or comes closest to it."""
        found = []
        for kink in kinks:
            zeros, turns = self.landmarks(kink)
            zeros += [t for t in turns if abs(kink.function(t)) < 1e-12]
            if any(max(lower, -visible) < t < min(upper, visible) for t in zeros):
                self.crossed.add(kink.name)
            found += [t for t in (*zeros, *turns) if lower < t < upper]
        return found

    def peaks(self, shape: Shape) -> list[Any]:
        """Where a narrow peak or step may stand, and on either side of it at the distance of its width."""
        found = []
        for curve in (*shape.arguments, *shape.denominators):
            zeros, turns = self.landmarks(curve)
            for place in (*zeros, *turns):
                width = self.numbers.mpf(1)
                try:
                    height = curve.function(place)
                    while abs(curve.function(place + width) - height) > 4 and width > 1e-13:
                        width /= 4
                except (OverflowError, FloatingPointError, ZeroDivisionError, ValueError):
                    pass  # a pole, which is an edge and has no width
                found += [place + side * width for side in ((0, -1, 1, -8, 8) if width < 1 / 4 else (0,))]
        return found

    def _on_panels(
        self, function: Integrand, lower: Any, upper: Any, shape: Shape, steep: bool, visible: float
    ) -> Any:
        def edges(*places: Any) -> list[Any]:
            inside = (t for t in (*_EDGES, *places) if lower < t < upper)
            return sorted({self.numbers.mpf(t) for t in (lower, upper, *inside) if abs(t) < math.inf})

        corners = self.corners(shape.kinks, lower, upper, visible)
        open_ends = [side for side, end in ((-1, lower), (1, upper)) if abs(end) == math.inf]
        if not (steep or self.accuracy.places):
            ends = edges(-REACH, REACH, *(t for t in corners if abs(t) < min(2 * visible, 1e6)))
            rule = _gauss(self.accuracy.nodes, "legendre", self.accuracy.digits)
            parts = [
                (right - left) / 2 * self.weighted(function, _moved(rule, left, right))
                for left, right in pairwise(ends)
            ]
            beyond = sum(abs(function(ends[(side + 1) // -2])) for side in open_ends)
            if len(ends) > 1 and beyond <= 1e-16 * sum(map(abs, parts)):
                return sum(parts)
        far = (side * 16.0**k for side in (-1, 1) for k in range(1, 20) if side not in open_ends)
        return self._adaptive(function, edges(*corners, *self.peaks(shape), *far), open_ends)

    def _panel(self, function: Integrand, left: Any, right: Any) -> tuple[Any, Any, Any]:
        """The integral, an estimate of its error, and the integral of the absolute value."""
        size = 8 * 2 ** ((self.accuracy.places or 11) // 6).bit_length()
        rule, coarse = (_clenshaw_curtis(n, self.accuracy.digits) for n in (size, size // 2))
        self.spend(size + 1)
        middle, half = (left + right) / 2, (right - left) / 2
        # An edge may be a jump, so the end nodes stay just inside.
        inset = min(half / 1000, 8 * self.resolution * max(abs(middle), half))
        places = [right - inset, *(middle + half * t for t, _ in rule[1:-1]), left + inset]
        values = list(map(function, places))
        terms = [weight * value for (_, weight), value in zip(rule, values, strict=True)]
        rough = sum([weight * value for (_, weight), value in zip(coarse, values[::2], strict=True)])
        if not is_finite(total := sum(terms)):
            raise FloatingPointError("an integrand is not finite")
        return half * total, half * abs(total - rough), half * sum(map(abs, terms))

    def _adaptive(self, function: Integrand, edges: list[Any], open_ends: Sequence[int]) -> Any:
        """Follow each tail until it is negligible, and halve the worst panel until the errors are."""
        panels: list[Any] = []
        order, size = count(), 0

        def add(left: Any, right: Any, found: tuple[Any, Any, Any] | None = None) -> Any:
            value, error, magnitude = found or self._panel(function, left, right)
            heapq.heappush(panels, (-error, next(order), left, right, value, magnitude))
            return magnitude

        size += sum(add(*ends) for ends in pairwise(edges))
        far = 0
        for side in open_ends:
            ends, tail, rises = [edges[(side + 1) // -2]], [], False
            for doubling in count():
                ends.append(ends[-1] + side * max(2, abs(ends[-1]) * (0.25 if doubling < 4 else 3)))
                tail.append(self._panel(function, *sorted(ends[-2:])))
                size += tail[-1][2]
                is_rising = abs(function(ends[-1])) > 10 * abs(function(ends[-2])) > 0  # by more than noise
                rises |= is_rising
                if tail[-1][2] <= self._tolerance * size / 100 and not is_rising:
                    break
                if doubling > 4 * (self.accuracy.places or 11):
                    raise ArithmeticError("an integral diverges, or converges too slowly")
            # A far peak is found on its own scale: beside another that is already resolved, its flanks would look like nothing.
            far += self._adaptive(function, sorted(ends), ()) if rises else 0
            for pair, found in zip(pairwise(ends), tail, strict=True) if not rises else ():
                add(min(pair), max(pair), found)
        while -sum(panel[0] for panel in panels) > self._tolerance * sum(
            (panel[5] for panel in panels), abs(far)
        ):
            _, _, left, right, *_ = heapq.heappop(panels)
            if right - left < 100 * self.resolution * abs(left + right) or len(panels) > 2000:
                raise ArithmeticError("an integral does not settle")
            middle = left + (right - left) * (8 + self.accuracy.level) / 17
            add(left, middle), add(middle, right)
        return far + sum(panel[4] for panel in panels)

    def jointly(
        self,
        function: Integrand,
        covariance: Sequence[Sequence[Any]],
        degrees: Sequence[float],
        root: Integrand,
    ) -> Any:
        """A correlated Gaussian average, through the Cholesky factor of a possibly singular covariance."""
        factor: list[list[Any]] = []
        for row in covariance:
            line: list[Any] = []
            for earlier in factor:
                rest = row[len(line)] - _dot(line, earlier)
                line.append(rest / earlier[-1] if earlier[-1] else 0.0)
            pivot = row[len(line)] - _dot(line, line)
            factor.append([*line, root(pivot) if abs(pivot) > 1e-13 * abs(row[len(line)]) else 0.0])
        rules = [self._hermite(degree) for degree in degrees]
        self.spend(math.prod(map(len, rules)))
        total = 0.0
        for pairs in product(*rules):
            nodes, weights = zip(*pairs, strict=True)
            total += math.prod(weights) * function(*(_dot(line, nodes) for line in factor))
        return total

    def diagonalised(self, function: Integrand, *matrices: Sequence[Sequence[Any]]) -> Any:
        """Commuting symmetric matrices share the eigenvectors of a generic combination of them."""
        numbers = context(self.accuracy.digits or 20)
        self.spend(20 * len(matrices[0]) ** 2)
        explicit = [numbers.matrix(matrix) for matrix in matrices]
        _, vectors = numbers.eigsy(sum(matrix * math.e**k for k, matrix in enumerate(explicit)))
        diagonals = [vectors.T * matrix * vectors for matrix in explicit]
        return sum(function(*(self.numbers.mpf(m[k, k]) for m in diagonals)) for k in range(vectors.rows))

    def lattice_sum(self, function: Integrand, replicas: int, dimension: int) -> Any:
        """∫dQ dQ̂ when d·Q_ab is an integer from 0 to d: δ is then exactly a finite Fourier sum."""
        pairs = list(combinations_with_replacement(range(replicas), 2))
        period = dimension + 1
        # In ½ Tr QQ̂ an off-diagonal entry stands twice and a diagonal one once.
        units = [(2 if row == column else 1) * 2j * cmath.pi / period for row, column in pairs]
        lattice = list(product(range(period), repeat=len(pairs)))
        self.spend(len(lattice) ** 2)
        total = sum(
            function(*(n / dimension for n in counts), *map(complex.__mul__, units, waves))
            for counts in lattice
            for waves in lattice
        )
        return total / len(lattice)


def _moved(rule: Nodes, left: Any, right: Any) -> Nodes:
    middle, half = (left + right) / 2, (right - left) / 2
    return [(middle + half * t, weight) for t, weight in rule]


def _dot(left: Sequence[Any], right: Sequence[Any]) -> Any:
    return sum(map(mul, left, right))
