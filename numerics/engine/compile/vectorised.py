"""Derived expressions on float64 arrays, for averages over more than one Gaussian."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cache, reduce
from typing import Any

import numpy as np
import sympy as sp

from numerics.engine.arithmetic import FLOAT64, Array
from numerics.engine.compile.gateway import straight

Values = Mapping[sp.Symbol, Any]
Nodes = tuple[Array, Array]

# The gateway has no form for these, so they are applied between two pieces of generated code.
_OUTSIDE: dict[Any, Callable[..., Any]] = {
    sp.asin: np.arcsin,
    sp.Max: lambda *parts: reduce(np.maximum, parts),
}


class Vectorised:
    """`Vectorised(exprs)(values)` evaluates on arrays that broadcast.

    The `Integral`s, if any, share one variable and one range, for which the caller gives nodes and weights.
    """

    def __init__(self, exprs: Sequence[sp.Expr]) -> None:
        whole = sp.Tuple(*exprs)
        integrals, outside = list(sp.ordered(whole.atoms(sp.Integral))), list(whole.atoms(*_OUTSIDE))
        self._lifted = [sp.Symbol(f"lifted{k}") for k in range(len(integrals) + len(outside))]
        self._outside = [(_OUTSIDE[node.func], Vectorised(node.args)) for node in outside]
        self._integrands = Vectorised([node.function for node in integrals]) if integrals else None
        if integrals:
            ((self._variable, _, _),) = {limit for node in integrals for limit in node.limits}
        whole = whole.xreplace(dict(zip([*integrals, *outside], self._lifted, strict=True)))
        self._symbols = sorted(whole.free_symbols, key=str)
        self._code = straight(whole, self._symbols)

    def __call__(self, values: Values, nodes: Nodes | None = None) -> list[Any]:
        lifted = []
        if self._integrands:
            if nodes is None:
                raise TypeError("an integral needs its nodes")
            points = {symbol: np.asarray(value)[..., None] for symbol, value in values.items()}
            lifted += [row @ nodes[1] for row in self._integrands({**points, self._variable: nodes[0]})]
        lifted += [function(*arguments(values)) for function, arguments in self._outside]
        known = {**values, **dict(zip(self._lifted, lifted, strict=True))}
        return self._code(FLOAT64, *(known[symbol] for symbol in self._symbols))


@cache
def _legendre(order: int) -> Nodes:
    nodes, weights = np.polynomial.legendre.leggauss(order)
    return (nodes + 1) / 2, weights / 2


def legendre(lower: Any, upper: Any, order: int) -> Nodes:
    """Gauss–Legendre nodes and weights, along a new last axis."""
    nodes, weights = _legendre(order)
    lower, upper = np.asarray(lower)[..., None], np.asarray(upper)[..., None]
    return lower + (upper - lower) * nodes, (upper - lower) * weights


def graded(lower: Any, upper: Any, width: float, order: int) -> Nodes:
    """The same, evenly spaced within `width` of zero and geometrically beyond."""
    nodes, weights = legendre(np.arcsinh(lower / width), np.arcsinh(upper / width), order)
    return width * np.sinh(nodes), width * np.cosh(nodes) * weights
