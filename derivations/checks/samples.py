"""What the checks put in: integer sizes, typical values, and stand-ins for a generic prior and cost.

The stand-ins have no symmetry, so that a wrong sign cannot hide behind one.
"""

from __future__ import annotations

import random
import re
from collections.abc import Callable
from functools import cache
from typing import Any

import sympy as sp
from sympy.core.function import AppliedUndef

from derivations.objects.averages import (
    Average,
    CorrelatedAverage,
    DualAverage,
    GaussianAverage,
    PriorAverage,
)
from derivations.objects.covariance import Covariance, Entry, Kernel
from derivations.objects.nodes import Det, Haar, OverlapIntegral, QuadraticForm, ReplicaMatrix, Tr, TraceOf
from derivations.objects.ranges import Within
from derivations.objects.votes import FieldAverage
from derivations.symbols import V, a, b, beta, block_sizes, constraint, d, hidden_unit, m, r, v, x, y, z

PRIOR = ((-0.6, 0.7), (0.9, 0.5))  # (value, mass); the masses do not add up to one
LATTICE_PRIOR = ((0.0, 0.4), (1.0, 0.7))
LABELS = ((-1.0, 0.4), (1.0, 0.6))
SPECTRUM = ((0.0, 0.2), (0.7, 0.5), (2.1, 0.3))

_BUMP = (1 - sp.tanh(z - sp.Rational(3, 10))) / 2  # written with exp, it overflows for large weights
_POLYNOMIAL = sp.Lambda((y, z), 1 + y * (1 + 3 * z) / 10 + z**2 / 5)
_WAVY = sp.Lambda((y, z), _POLYNOMIAL(y, z) + sp.sin(z + sp.Rational(1, 3)) / 5)

# Where a comparison starts, and where Newton's method does: values at which the paper's formulas are mild.
_TYPICAL = {
    r"q0_hat": (0.03, 0.07),
    r"q1_hat": (0.1, 0.16),
    r"q\d+_hat": (0.18, 0.25),
    r"[qv]_w_hat": (0.03, 0.09),
    r"chi_w_hat": (0.1, 0.3),
    r"Qmatrix_u_(\d+)_\1": (0.1, 0.2),
    r"Q|Qmatrix(_u_hat)?_(\d+)_\2": (0.9, 1.2),
    r"[Qq]_hat": (-0.3, -0.1),
    r"Qmatrix_hat_.*": (-0.12, 0.12),
    r"Qmatrix_.*": (0.05, 0.25),
    r"d|m": (3, 8),
    r"alpha|beta": (1.1, 1.9),
    r"kappa|h|xi\d*": (-0.9, 0.9),
}


@cache
def typical(symbol: sp.Symbol) -> float:
    """A reproducible value with nothing special about it."""
    if not symbol.is_Symbol:
        raise NotImplementedError(f"no numerical form for {symbol}")
    is_a_readers = isinstance(symbol, Within) and symbol.name in ("d", "m")  # which counts nothing
    windows = (
        window
        for pattern, window in _TYPICAL.items()
        if re.fullmatch(pattern, symbol.name) and not is_a_readers
    )
    name = "" if symbol.is_Dummy and symbol.name.startswith("Dummy") else symbol.name
    return round(random.Random(f"{name} 0").uniform(*next(windows, (0.25, 0.85))), 3)


def family(name: str) -> sp.Symbol:
    """The matrix or the indexed family whose members were given names that start so."""
    return ReplicaMatrix(name) if "matrix" in name else sp.Symbol(name)


def generic_law(name: str) -> tuple[tuple[float, float], ...]:
    """Three values and their masses, which add up to one."""
    draw = random.Random(name)
    windows = ((-0.9, -0.4), (0.1, 0.4), (0.7, 1.2))
    return tuple(zip((round(draw.uniform(*window), 2) for window in windows), (0.25, 0.35, 0.4), strict=True))


def generic_function(name: str, arguments: int) -> sp.Lambda:
    """Smooth and positive, and it decays, so that it can stand under a logarithm or an integral."""
    draw, variables = random.Random(name), sp.symbols(f"t1:{arguments + 1}", real=True)

    def tenths(least: int, most: int) -> sp.Expr:
        return sp.Rational(draw.randint(least, most), 10)

    phase = tenths(1, 9) + sum(tenths(3, 8) * t for t in variables)
    decay = sum((t - tenths(2, 9)) ** 2 for t in variables) / 20
    return sp.Lambda(variables, (tenths(15, 29) + sp.sin(phase)) * sp.exp(-decay))


def fourier_weights(label: Any) -> tuple[tuple[Any, Any], ...]:
    """(u, Î(y|u)) for an I with two Fourier modes."""
    return (0, 1 + label / 5), (1, (3 - label) / 10)


def stand_ins(
    *exprs: sp.Expr, wavy: bool = False, unknown: bool = False
) -> dict[Any, Callable[..., sp.Expr]]:
    """A polynomial I makes quadrature exact, but sees only two moments of a field; a `wavy` one sees them all.

    Beside V or Î it has to be consistent with them. With `unknown`, every other function gets a stand-in too.
    """
    cost, both = _BUMP.subs(z, y * z) + y * (1 + _BUMP) / 10, sp.Tuple(*exprs)
    factor = sp.Lambda((y, z), sp.exp(-beta * cost)) if both.has(V) else _WAVY if wavy else _POLYNOMIAL
    if both.has(DualAverage):
        factor = sp.Lambda(
            (y, z), sum(weight * sp.exp(sp.I * mode * z) for mode, weight in fourier_weights(y))
        )
    haar = Haar.given_by(sp.Lambda((y, z), -y * z / 2 + (y * z) ** 2 / 7 + y**2 * z / 9))
    generic = {constraint: factor, V: sp.Lambda((y, z), cost), v: sp.Lambda(z, _BUMP), Haar: haar}
    generic[FieldAverage] = sp.Lambda(z, z)  # at one value of the fields
    # By Mehler's formula, the squares of the unit's Hermite coefficients are those of its kernel.
    weights = dict(enumerate((sp.Rational(2, 3), sp.Rational(2, 3), sp.Rational(1, 3)), 1))
    generic[hidden_unit] = sp.Lambda(
        z, sum(c * sp.hermite_prob(n, z) / sp.sqrt(sp.factorial(n)) for n, c in weights.items())
    )
    generic[Kernel] = Kernel.given_by(sp.Lambda(z, sum(c**2 * z**n for n, c in weights.items())))
    for call in both.atoms(AppliedUndef) if unknown else ():
        generic.setdefault(call.func, generic_function(call.name, len(call.args)))
    return generic | {Covariance: Covariance.given_by(sp.Lambda(z, z / 9 + z**2 / 11 + z**3 / 13))}


def with_polynomials(
    *exprs: sp.Expr, kinds: tuple[type, ...] = (GaussianAverage, CorrelatedAverage)
) -> list[sp.Expr]:
    """With one for each special function of the variables of these averages, so that their quadrature is exact."""
    labels = [average.label for average in sp.Tuple(*exprs).atoms(*kinds)]

    def is_special(node: sp.Basic) -> bool:
        return (
            isinstance(node, sp.Function)
            and node.func not in (constraint, sp.Piecewise)
            and any(free.has(*labels) for free in node.free_symbols)
        )

    def stand_in(function: sp.Function) -> sp.Expr:
        draw = random.Random(function.func.__name__)
        slopes = (sp.Rational(draw.randint(1, 9), 20) * t for t in function.args)
        return 1 + sp.Add(*slopes)

    return [expr.replace(is_special, stand_in) for expr in exprs]


def sizes(*exprs: sp.Expr) -> list[dict[sp.Symbol, int]]:
    """The integer sizes at which to write the expressions out; none if nothing in them is counted."""
    both = sp.Tuple(*exprs)
    counted = both.has(sp.Sum, sp.Product, Tr, TraceOf, Det, QuadraticForm, Entry)
    if (
        not counted
        and not any(average.ranges for average in both.atoms(Average))
        and not both.has(sp.Indexed)
    ):
        return [{}]
    x1, x2 = block_sizes(2)
    if both.has(OverlapIntegral) and both.has(DualAverage):
        options = [{d: 1, m: 1, r: 2}, {d: 3, m: 2, r: 1}]
    elif both.has(OverlapIntegral):
        options = [{d: 2, m: 1, r: 2}, {d: 3, m: 2, r: 1}]
    elif both.has(d):
        options = [{d: 3, m: 2, r: 2, a: 1, b: 2}, {d: 2, m: 1, r: 3, a: 2, b: 2}]
    elif both.has(x1):
        # Under a prior the Gaussians need a full quadrature each, so there may be no more than five.
        fine = {r: 2, x1: 1, x2: 1} if both.has(PriorAverage) else {r: 4, x1: 2, x2: 1}
        options = [fine, {r: 4, x1: 4, x2: 2}]
        options += [] if both.has(Average) else [{r: 12, x1: 6, x2: 2}]
    elif both.has(x):
        # (4, 2) alone cannot tell r/x from x.
        options = [{r: 4, x: 2}, {r: 6, x: 3}] + ([] if both.has(Average) else [{r: 6, x: 2}, {r: 3, x: 1}])
    else:
        options = [{r: 1}, {r: 2}, {r: 3}] + ([] if both.has(Average) else [{r: 5}])
    free = both.free_symbols | {r}
    kept = [{name: size for name, size in option.items() if name in free} for option in options]
    spans = [span for total in both.atoms(sp.Sum, sp.Product) for span in total.limits]
    spans += [span for average in both.atoms(Average) for span in average.ranges]
    indices = {index for member in both.atoms(sp.Indexed) for index in member.indices}
    ends = sp.Tuple(*(end for span in spans for end in span[1:]), *indices)
    unknown = (ends.free_symbols & free) - set(options[0])
    return [
        option | {name: 2 + (k >> n) % 2 for n, name in enumerate(sorted(unknown, key=str))}
        for k, option in enumerate(kept)
    ]
