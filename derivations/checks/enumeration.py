"""The definitions of Sections 2 and 4, by exact enumeration on tiny data sets."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from itertools import combinations, product

import sympy as sp

__all__ = [
    "PLANE",
    "SPACE",
    "correlation",
    "dichotomies",
    "errors",
    "fewest_errors",
    "gibbs_averages",
    "labellings",
    "mean",
    "rademacher_complexity",
]

Signs = tuple[int, ...]
Points = Sequence[Sequence[int]]

# Both sets are in general position: any d of their points are linearly independent.
PLANE: Points = ((3, 1), (1, 2), (-1, 3), (-3, -2), (2, -3))
SPACE: Points = ((3, 1, -1), (1, 2, 2), (-1, 3, 1), (-3, -2, 4), (2, -3, 2), (1, 1, 5))


def labellings(count: int) -> list[Signs]:
    """Every way to give so many points the labels ±1."""
    return list(product((-1, 1), repeat=count))


def outputs(weights: Sequence[int], points: Points) -> Signs:
    return tuple(int(sp.sign(sum(w * x for w, x in zip(weights, point, strict=True)))) for point in points)


def dichotomies(points: Points) -> set[Signs]:
    """Every output of sign(w·x). Each is a small tilt of a hyperplane through d − 1 of the points."""
    found = set()
    for chosen in combinations(points, len(points[0]) - 1):
        (normal,) = sp.Matrix(chosen).nullspace()
        for side, tilts in product((-1, 1), labellings(len(chosen))):
            tilt = iter(tilts)
            found.add(tuple(side * sign or next(tilt) for sign in outputs(normal, points)))
    return found


def correlation(labels: Signs, answers: Signs) -> sp.Rational:
    """The mean product of a label and its answer."""
    return sp.Rational(sum(y * f for y, f in zip(labels, answers, strict=True)), len(labels))


def errors(labels: Signs, answers: Signs) -> int:
    """The number of answers that differ from their labels."""
    return sum(y != f for y, f in zip(labels, answers, strict=True))


def mean(values: Sequence[sp.Expr]) -> sp.Expr:
    """The exact arithmetic mean."""
    return sp.Add(*values) / len(values)


def rademacher_complexity(answers: Collection[Signs]) -> sp.Rational:
    """Eq. (2): the best correlation, averaged over all labellings."""
    count = len(next(iter(answers)))
    return mean([max(correlation(labels, f) for f in answers) for labels in labellings(count)])


def fewest_errors(answers: Collection[Signs]) -> sp.Rational:
    """The ground-state energy, averaged over all labellings."""
    count = len(next(iter(answers)))
    return mean([min(errors(labels, f) for f in answers) for labels in labellings(count)])


def gibbs_averages(answers: Collection[Signs], fugacity: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    """(errors, correlation) under eq. (13) with e^{−β} = fugacity and equal prior weights, averaged over labellings."""
    rows = []
    for labels in labellings(len(next(iter(answers)))):
        weights = {f: fugacity ** errors(labels, f) for f in answers}
        total = sum(weights.values())
        rows.append(
            [
                sum(observe(labels, f) * weights[f] for f in answers) / total
                for observe in (errors, correlation)
            ]
        )
    energies, correlations = zip(*rows, strict=True)
    return mean(energies), mean(correlations)
