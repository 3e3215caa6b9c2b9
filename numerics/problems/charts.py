"""Search coordinates for independent data. In each, a stiff combination plays the part that one variable has at RS."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache

import sympy as sp

from derivations.model import Ansatz, Discrete
from numerics.engine.chart import Chart, logistic


def _breaking(ratio: sp.Expr, odds: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    """(Ω, q₀) from the logarithms of Ω(1 − q₀) and of q₀/(1 − q₀)."""
    return sp.exp(ratio) * (1 + sp.exp(odds)), logistic(odds)


def _clusters(odds: sp.Expr, ratio: sp.Expr, block: sp.Expr) -> tuple[sp.Expr, ...]:
    """(q₀, q₁, x). The stiff combination is 1 − q₁ + x(q₁ − q₀)."""
    within, between = (logistic(-odds) * logistic(side * ratio) for side in (-1, 1))
    return 1 - within - between / sp.exp(block), 1 - within, sp.exp(block)


POSITIVE = Chart(1, lambda size: [sp.exp(size)])
OVERLAP = Chart(1, lambda odds: [logistic(odds)])
OVERLAP_AND_POSITIVE = Chart(2, lambda odds, size: (logistic(odds), sp.exp(size)))

# On the sphere, by quantity and ansatz. The energy depends stiffly on χ(1 + Ω(1 − q₀)), and weakly on the rest.
SPHERE = {
    ("energy", Ansatz(0)): POSITIVE,
    ("energy", Ansatz(1)): Chart(
        3, lambda total, ratio, odds: (sp.exp(total) * logistic(-ratio), *_breaking(ratio, odds))
    ),
    ("energy", Ansatz(1, True)): Chart(
        2, lambda total, ratio: (sp.exp(total) * logistic(-ratio), sp.exp(ratio))
    ),
    ("capacity", Ansatz(1)): Chart(2, _breaking),
    ("capacity", Ansatz(1, True)): POSITIVE,
    ("free_energy", Ansatz(1)): Chart(3, _clusters),
    ("free_energy", Ansatz(1, True)): OVERLAP_AND_POSITIVE,
}


def norm_at(prior: Discrete, place: sp.Expr) -> sp.Expr:
    """Q, between the least and the greatest square of a weight."""
    return prior.squares[0] + (prior.squares[-1] - prior.squares[0]) * logistic(place)


def tilt_at(prior: Discrete, tilt: sp.Expr) -> sp.Expr:
    """Q̂ − q̂₀, which may have either sign and any size."""
    return sp.sinh(tilt) / prior.squares[-1]


@lru_cache(maxsize=32)
def discrete(
    prior: Discrete,
    ansatz: Ansatz,
    cold: Callable[[sp.Expr], sp.Expr] | None = None,
    square: sp.Rational | None = None,
) -> Chart:
    """The coordinates are those of Q and Q̂ − q̂₀ if Q varies; of q₀/Q and q̂₀Q unless they vanish; and of β = `cold`(·).

    With a step, those of the overlaps are three, as on the sphere, and log (q̂₁/q̂₀ − 1) follows that of the stiff
    combination q̂₁ − x(q̂₁ − q̂₀). If nearly all the weights have one `square`, the odds of Q in its range are lost in
    rounding. The first two are then the half sum and half difference of log Q and the tilt, which has no curvature alone.
    """
    varies = len(prior.squares) > 1

    def variables(*coordinates: sp.Expr) -> list[sp.Expr]:
        rest = list(coordinates)
        beta = [cold(rest.pop())] if cold else []
        (place, tilt), rest = (rest[:2], rest[2:]) if varies else ((0, 0), rest)
        norm, tilt = (sp.exp(place + tilt), place - tilt) if square else (norm_at(prior, place), tilt)
        conjugate = 0 if ansatz.centred else sp.exp(rest[-1 - ansatz.steps]) / norm
        own = [norm, tilt_at(prior, tilt) + conjugate] if varies else []
        if not ansatz.steps:
            return [*own, *([] if ansatz.centred else [norm * logistic(rest[0]), conjugate]), *beta]
        (outer, inner, block), gap = _clusters(*rest[:3]), sp.exp(rest[-1])
        conjugate /= 1 + (1 - block) * gap
        return [*own, norm * outer, norm * inner, block, conjugate, conjugate * (1 + gap), *beta]

    return Chart(2 * varies + 2 * (not ansatz.centred) + 3 * ansatz.steps + bool(cold), variables)
