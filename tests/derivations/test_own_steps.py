"""The envelope and the minima of any cost."""

import random
from dataclasses import replace

import numpy as np
import pytest
import sympy as sp

from derivations import Line, NotDerivable, rules
from derivations.algebra.envelope import FIELD, envelope_cases, regimes
from derivations.algebra.minima import minima
from derivations.algebra.proximal import is_convex
from derivations.losses import Cost, definition
from derivations.objects.nodes import Moreau
from derivations.objects.ranges import Within
from derivations.symbols import chi, h, kappa, z

RAMP, BUMP = (definition(Cost(cost)) for cost in (sp.Min(1, sp.Max(0, kappa - z)), sp.Max(0, 1 - z**2)))
LOGISTIC = Cost(sp.log(1 + sp.exp(kappa - z)))


def test_a_misplaced_edge_fails_even_far_out():
    step = Line("M", Moreau(sp.Piecewise((1, z < -4), (0, True)), z, h, chi)).then(rules.minimise_by_cases)
    (first, edge), *rest = step.expr.args
    wrong = sp.Piecewise((first, edge.subs(h, h + sp.Rational(1, 100))), *rest)
    assert step.check() and replace(step, expr=wrong).check().outcome == "false"


def test_cases_that_depend_on_chi_need_its_range():
    assert [(regime.lower, regime.upper) for regime in regimes(RAMP.expr, z)] == [(0, 2), (2, sp.oo)]
    for softness in (chi, Within("chi", 1, 3)):
        with pytest.raises(NotDerivable, match="chi = 2"):
            rules.minimise_by_cases(Moreau(RAMP.expr, z, h, softness))


def _random_cost(seed):
    """Up to four pieces of any curvature, with jumps, corners and smooth joins."""
    draw = random.Random(seed)
    edges = sorted(sp.Rational(k, 2) for k in draw.sample(range(-4, 5), draw.randint(1, 3)))
    formulas = [sp.Rational(draw.randint(0, 2), 2) * z**2 + draw.randint(-1, 1) * z]
    for edge in edges:
        bend = sp.Rational(draw.randint(-2 * (edge != edges[-1]), 2), 2) - formulas[-1].coeff(z, 2)
        change = draw.choice([0, 0, 1, -1]) + draw.choice([0, 1, -2]) * (z - edge) + bend * (z - edge) ** 2
        formulas.append(sp.expand(formulas[-1] + change))
    return sp.Piecewise(*zip(formulas, [*(z < edge for edge in edges), True], strict=True))


@pytest.mark.slow
@pytest.mark.parametrize(
    "seed", [*range(6), *(pytest.param(k, marks=pytest.mark.slow) for k in range(6, 60))]
)
def test_every_regime_of_a_random_cost_matches_a_grid_search(seed):
    cost, grid, fields = _random_cost(seed), np.arange(-60_000, 60_001) / 2000, np.linspace(-6, 6, 61) + 0.013
    function = sp.lambdify(z, cost)
    values = np.minimum(function(grid - 1e-12), function(grid + 1e-12))
    for lower, upper, _ in regimes(cost, z):
        softness = Within("chi", lower, upper)
        found = envelope_cases(cost, z, FIELD, softness)
        for share in (0.02, 0.98):
            at = float(lower) + share * min(float(upper - lower), 4)
            edges = [float(case.upper.subs(softness, at)) for case in found]
            formulas = [sp.lambdify(FIELD, case.formula.subs(softness, at)) for case in found]
            assert edges == sorted(edges)
            for field in fields:
                objective = values + (grid - field) ** 2 / (2 * at)
                if 0 < objective.argmin() < len(grid) - 1:
                    assert formulas[np.searchsorted(edges, field)](field) == pytest.approx(
                        objective.min(), abs=1e-4
                    )


@pytest.mark.parametrize(
    ("cost", "expected"),
    [
        (RAMP.expr, (0, ((kappa, sp.oo),))),
        (BUMP.expr, (0, ((-sp.oo, -1), (1, sp.oo)))),
        (sp.Min(z**2, (z - 1) ** 2) + 2, (2, ((0, 0), (1, 1)))),
        (sp.Piecewise((1, z < 1), (z - 1, True)), (0, ((1, 1),))),
        (sp.cosh(z - 2), (1, ((2, 2),))),
        (LOGISTIC.expr, None),
        (sp.Min(z, 0), None),
    ],
    ids=str,
)
def test_minima(cost, expected):
    assert minima(cost, z) == expected


def test_only_a_convex_cost_is_called_convex():
    convex = [
        LOGISTIC.expr,
        LOGISTIC.expr.subs(kappa, sp.Rational(-2, 3)),
        sp.log(1 + sp.exp(-1000 * z)),
        sp.sqrt(1 + (z - 1) ** 2),
        sp.log(sp.cosh(z)) + z**4,
        sp.exp(z**2),
    ]
    others = [z**4 - z**2, sp.log(1 + z**2), 1 / (1 + sp.exp(z)), sp.sqrt(z), 1 / z**2, -sp.log(z)]
    assert all(is_convex(cost, z) for cost in convex) and not any(is_convex(cost, z) for cost in others)
