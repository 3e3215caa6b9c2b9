"""Second routes for the committee machine: explicit matrices, and Gaussians taken one at a time."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import combinations_with_replacement, product

import sympy as sp

from derivations.algebra import votes
from derivations.algebra.votes import FieldAverage, GivenFields, K, q_d, q_s, rho, variance
from derivations.checks import integrals
from derivations.checks.evaluator import Evaluator, Point, Setting
from derivations.checks.routes import decide
from derivations.checks.verdict import Verdict
from derivations.symbols import alpha, r

Channel = tuple[tuple[int, sp.Expr], ...]  # pairs (y, P_y)
_OVERLAPS = {q_d: 0.15, q_s: 0.35}


def _value(expr: sp.Expr, point: Point, order: int = 12) -> complex:
    return Evaluator(sp.S(expr), Setting())(point, order)


def explicit_determinant(before: sp.Expr, after: sp.Expr) -> Verdict:
    """Fill in the overlaps of every unit of every replica."""

    def written_out(point: Point, replicas: int, hidden: int) -> sp.Expr:
        def entry(row: int, column: int) -> float:
            if row // hidden == column // hidden:
                return float(row == column)
            return (point[q_s] - point[q_d]) / hidden + point[q_d] * (row % hidden == column % hidden)

        return sp.log(sp.Matrix(replicas * hidden, replicas * hidden, entry).det("lu"))

    def sides(point: Point, order: int) -> tuple[complex, complex]:
        sized = before.subs({K: point[K], r: point[r]})
        left = sized.replace(votes.log_det, lambda n, k: written_out(point, int(n), int(k)))
        return _value(left, point), _value(after, point)

    points = [{**_OVERLAPS, r: replicas, K: hidden} for replicas, hidden in ((1, 2), (3, 2), (2, 3))]
    return decide(sides, points, "explicit matrices at (r, K) = (1, 2), (3, 2), (2, 3)")


def _patterns(hidden: int) -> list[dict[sp.Symbol, int]]:
    return [dict(zip(votes.votes(hidden), signs, strict=True)) for signs in product((1, -1), repeat=hidden)]


def every_pattern(before: sp.Expr, after: sp.Expr, hidden: int) -> Verdict:
    method = f"both sides at each of the {2**hidden} patterns of votes"
    left, right = (side.replace(GivenFields, lambda inside: inside) for side in (before, after))
    same = all(left.subs(pattern) == right.subs(pattern) for pattern in _patterns(hidden))
    return Verdict("true" if same else "false", method, "exact")


def _orthant(signs: Sequence[int], means: Sequence[float], own: float, shared: float, order: int) -> float:
    """The probability of these signs at variance `own` and covariance `shared`, given one field at a time."""
    width = math.sqrt(own)
    edge = -signs[0] * means[0] / width
    if len(signs) == 1:
        return math.erfc(edge / math.sqrt(2)) / 2
    explained = shared**2 / own

    def rest(t: float) -> float:
        moved = [mean + shared * signs[0] * t / width for mean in means[1:]]
        return math.exp(-t * t / 2) * _orthant(signs[1:], moved, own - explained, shared - explained, order)

    return integrals.integral(rest, min(edge, 8.0), 8.0, [], order).real / math.sqrt(2 * math.pi)


_remembered_orthant = cache(_orthant)


def conditioning(before: sp.Expr, after: sp.Expr, hidden: int) -> Verdict:
    """Weigh each pattern of votes by the Gaussian measure of its orthant."""
    means = (0.3, -0.5, 0.7)[:hidden]

    def sides(point: Point, order: int) -> tuple[complex, complex]:
        law = (means, point[variance], point[variance] * point[rho], order)

        def averaged(inside: sp.Expr) -> sp.Expr:
            return sum(
                inside.subs(p) * _remembered_orthant(tuple(p.values()), *law) for p in _patterns(hidden)
            )

        return _value(before.replace(GivenFields, averaged), point), _value(after, point, order)

    point = {**dict(zip(votes.fields(hidden), means, strict=True)), variance: 0.6, rho: -0.3}
    return decide(sides, [point], "nested quadrature over each orthant")


def two_signs(before: sp.Expr, after: sp.Expr) -> Verdict:
    def sides(point: Point, order: int) -> tuple[complex, complex]:
        def measured(correlation: sp.Expr) -> float:
            return 4 * _orthant((1, 1), (0, 0), 1, _value(correlation, point).real, order) - 1

        return _value(before.replace(votes.sign_correlation, measured), point), _value(after, point)

    return decide(sides, [{**_OVERLAPS, K: 3}], "quadrature over a quadrant")


def many_units(before: sp.Expr, after: sp.Expr) -> Verdict:
    def sides(point: Point, order: int) -> tuple[complex, complex]:
        return _value(before, point), _value(after, point)

    return decide(sides, [{**_OVERLAPS, K: 1e11}], "the previous line at K = 10¹¹", 7)


@cache
def _table(
    hidden: int, channel: Channel, across: float, along: float, order: int, slopes: bool
) -> list[tuple[float, dict[sp.Symbol, complex]]]:
    """Each P_y, and its slopes by finite differences, on a Gauss–Hermite grid with the units in order."""
    shared, names = (along - across) / hidden, votes.fields(hidden)
    law = {variance: 1 - across - shared, rho: -shared / (1 - across - shared)}
    functions = {label: Evaluator(expr, Setting()) for label, expr in channel}
    rows = []
    for nodes in combinations_with_replacement(integrals.hermite(order), hidden):
        orderings = math.factorial(hidden) / math.prod(map(math.factorial, Counter(nodes).values()))
        mean = sum(node for node, _ in nodes) / hidden
        at = [math.sqrt(across) * (node - mean) + math.sqrt(along) * mean for node, _ in nodes]
        point, values = {**law, **dict(zip(names, at, strict=True))}, {}
        for label, function in functions.items():
            values[votes.probability(label)] = max(function(point, 6).real, 1e-15) + 0j
            for unit, name in enumerate(names if slopes else ()):
                up, down = (function({**point, name: point[name] + move}, 6) for move in (1e-4, -1e-4))
                values[votes.slope(label, unit)] = (up - down) / 2e-4
        rows.append((orderings * math.prod(weight for _, weight in nodes), values))
    return rows


def moving_overlap(
    before: sp.Expr, after: sp.Expr, variable: sp.Symbol, hidden: int, channel: Channel
) -> Verdict:
    """Finite differences, in which the law of the fields and each P_y both move with the overlap."""

    def total(expr: sp.Expr, point: Point, order: int, slopes: bool) -> complex:
        rows = _table(hidden, channel, point[q_d], point[q_s], order, slopes)

        def averaged(inside: sp.Expr) -> float:
            function = Evaluator(inside, Setting())
            return sum(weight * function({**point, **values}, order).real for weight, values in rows)

        return _value(expr.replace(FieldAverage, averaged), point)

    def sides(point: Point, order: int) -> tuple[complex, complex]:
        up, down = (
            total(before, {**point, variable: point[variable] + s}, order, False) for s in (1e-4, -1e-4)
        )
        return (up - down) / 2e-4, total(after, point, order, True)

    return decide(sides, [{**_OVERLAPS, alpha: 1.7}], "finite differences of the potential", 6)
