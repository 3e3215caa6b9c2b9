"""Second routes for the committee machine: explicit matrices, and Gaussians taken one at a time."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache
from itertools import combinations_with_replacement, product
from typing import Any

import sympy as sp

from derivations.checks import integrals
from derivations.checks.arithmetic import Accuracy, NotReal
from derivations.checks.asymptotics import limit
from derivations.checks.comparison import Values, decide
from derivations.checks.evaluator import Evaluator, Point
from derivations.checks.survey import Survey
from derivations.checks.verdict import Verdict, all_of
from derivations.objects import votes
from derivations.objects.votes import FieldAverage, GivenFields, K, q_d, q_s, rho, variance
from derivations.symbols import alpha, r

Channel = tuple[tuple[int, sp.Expr], ...]  # pairs (y, P_y)


def _value(expr: sp.Expr, point: Point, accuracy: Accuracy) -> Any:
    return Evaluator(expr, reference=True)(point, accuracy)


def _against(
    after: sp.Expr, left: Callable[[Point, Accuracy], Any], method: str, digits: int = 9, **where: Any
) -> Verdict:
    """`left` evaluates the line before, in double precision."""
    right = Evaluator(after)

    def sides(point: Point, accuracy: Accuracy) -> Values:
        return left({s: float(value) for s, value in point.items()}, accuracy), right(point, accuracy)

    return decide(sides, Survey(right, **where), method, digits, absolute=True)


def explicit_determinant(before: sp.Expr, after: sp.Expr) -> Verdict:
    """Fill in the overlaps of every unit of every replica."""

    def written_out(point: Point, replicas: int, hidden: int) -> sp.Expr:
        def entry(row: int, column: int) -> float:
            if row // hidden == column // hidden:
                return float(row == column)
            return (point[q_s] - point[q_d]) / hidden + point[q_d] * (row % hidden == column % hidden)

        return sp.log(sp.Matrix(replicas * hidden, replicas * hidden, entry).det("lu"))

    def left(point: Point, accuracy: Accuracy) -> Any:
        sized = before.subs({K: point[K], r: point[r]})
        return _value(
            sized.replace(votes.log_det, lambda n, k: written_out(point, int(n), int(k))), point, accuracy
        )

    method = "explicit matrices at (r, K) = (1, 2), (3, 2), (2, 3)"
    return all_of(
        _against(after, left, method, symbols=[q_d, q_s], fixed={r: replicas, K: hidden}, most=6)
        for replicas, hidden in ((1, 2), (3, 2), (2, 3))
    )


def _patterns(hidden: int) -> list[dict[sp.Symbol, int]]:
    return [dict(zip(votes.votes(hidden), signs, strict=True)) for signs in product((1, -1), repeat=hidden)]


def every_pattern(before: sp.Expr, after: sp.Expr, hidden: int) -> Verdict:
    method = f"both sides at each of the {2**hidden} patterns of votes"
    left, right = (side.replace(GivenFields, lambda inside: inside) for side in (before, after))
    same = all(left.subs(pattern) == right.subs(pattern) for pattern in _patterns(hidden))
    return Verdict("true" if same else "false", method, "exact")


def _orthant(signs: Sequence[int], means: Sequence[float], own: float, shared: float, order: int) -> float:
    """The probability of these signs at variance `own` and covariance `shared`, given one field at a time."""
    if own <= 0:
        raise NotReal("a covariance is not positive")
    width = math.sqrt(own)
    edge = -signs[0] * means[0] / width
    if len(signs) == 1:
        return math.erfc(edge / math.sqrt(2)) / 2
    explained = shared**2 / own

    def rest(t: float) -> float:
        moved = [mean + shared * signs[0] * t / width for mean in means[1:]]
        return math.exp(-t * t / 2) * _orthant(signs[1:], moved, own - explained, shared - explained, order)

    rule = integrals.Integrator(Accuracy(nodes=order))
    return rule.integral(rest, max(-8.0, min(edge, 8.0)), 8.0) / math.sqrt(2 * math.pi)


_remembered_orthant = cache(_orthant)


def conditioning(before: sp.Expr, after: sp.Expr, hidden: int) -> Verdict:
    """Weigh each pattern of votes by the Gaussian measure of its orthant."""
    names = votes.fields(hidden)

    def left(point: Point, accuracy: Accuracy) -> Any:
        law = (
            tuple(point[name] for name in names),
            point[variance],
            point[variance] * point[rho],
            accuracy.nodes,
        )

        def averaged(inside: sp.Expr) -> sp.Expr:
            return sum(
                inside.subs(p) * _remembered_orthant(tuple(p.values()), *law) for p in _patterns(hidden)
            )

        return _value(before.replace(GivenFields, averaged), point, accuracy)

    correlations = {rho: (-1 / max(1, hidden - 1), 1)}
    method = "nested quadrature over each orthant"
    return _against(
        after, left, method, symbols=[*names, variance], ranges=correlations, most=12 if hidden < 3 else 4
    )


def two_signs(before: sp.Expr, after: sp.Expr) -> Verdict:
    def left(point: Point, accuracy: Accuracy) -> Any:
        def measured(correlation: sp.Expr) -> float:
            return (
                4 * _orthant((1, 1), (0, 0), 1, float(_value(correlation, point, accuracy)), accuracy.nodes)
                - 1
            )

        return _value(before.replace(votes.sign_correlation, measured), point, accuracy)

    return _against(after, left, "quadrature over a quadrant", symbols=before.free_symbols, most=12)


def many_units(before: sp.Expr, after: sp.Expr) -> Verdict:
    return limit(before, after, K)


@cache
def _table(
    hidden: int, channel: Channel, across: float, along: float, order: int, slopes: bool
) -> list[tuple[float, dict[sp.Symbol, complex]]]:
    """Each P_y, and its slopes by finite differences, on a Gauss–Hermite grid with the units in order."""
    shared, names = (along - across) / hidden, votes.fields(hidden)
    law = {variance: 1 - across - shared, rho: -shared / (1 - across - shared)}
    functions = {label: Evaluator(expr) for label, expr in channel}
    rows, inner = [], Accuracy(nodes=order // 2)
    for nodes in combinations_with_replacement(integrals.hermite(order), hidden):
        orderings = math.factorial(hidden) / math.prod(map(math.factorial, Counter(nodes).values()))
        mean = sum(node for node, _ in nodes) / hidden
        at = [math.sqrt(across) * (node - mean) + math.sqrt(along) * mean for node, _ in nodes]
        point, values = {**law, **dict(zip(names, at, strict=True))}, {}
        for label, function in functions.items():
            values[votes.probability(label)] = max(function(point, inner).real, 1e-15)
            for unit, name in enumerate(names if slopes else ()):
                up, down = (function({**point, name: point[name] + move}, inner) for move in (1e-4, -1e-4))
                values[votes.slope(label, unit)] = (up - down) / 2e-4
        rows.append((orderings * math.prod(weight for _, weight in nodes), values))
    return rows


def moving_overlap(
    before: sp.Expr, after: sp.Expr, variable: sp.Symbol, hidden: int, channel: Channel
) -> Verdict:
    """Finite differences, in which the law of the fields and each P_y both move with the overlap."""

    def total(expr: sp.Expr, point: Point, accuracy: Accuracy, slopes: bool) -> Any:
        rows = _table(hidden, channel, float(point[q_d]), float(point[q_s]), accuracy.nodes, slopes)

        def averaged(inside: sp.Expr) -> float:
            function = Evaluator(inside)
            return sum(weight * function({**point, **values}).real for weight, values in rows)

        return _value(expr.replace(FieldAverage, averaged), point, accuracy)

    def sides(point: Point, accuracy: Accuracy) -> Values:
        step = 1e-4 / 2**accuracy.level
        up, down = (
            total(before, {**point, variable: point[variable] + s}, accuracy, False) for s in (step, -step)
        )
        return (up - down) / (2 * step), total(after, point, accuracy, True)

    # A Gauss–Hermite grid cannot follow the sharp probabilities at larger overlaps.
    survey = Survey(symbols=[alpha], ranges=dict.fromkeys((q_d, q_s), (0.01, 0.4)), most=3)
    return decide(sides, survey, "finite differences of the potential", 6)
