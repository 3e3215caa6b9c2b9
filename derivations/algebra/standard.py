"""A reader's formula in the few operations that a solver evaluates: no minimum, no kink, and few nested averages.

The order of the kinks can depend on the symbols. So the caller supplies `sign`, which gives the sign of an expression
in the region where the result is to hold.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress

import sympy as sp
from sympy.core.relational import Relational

from derivations.algebra.closed_form import piece_of_average
from derivations.algebra.envelope import regimes, written_at
from derivations.algebra.pieces import SWITCHES, chosen, gaps, is_quadratic
from derivations.algebra.proximal import minimise_smoothly
from derivations.algebra.spelling import Bound, gaussian
from derivations.checks.branches import degree
from derivations.errors import NotDerivable
from derivations.objects.averages import GaussianAverage, Smoothed, SpectralAverage
from derivations.objects.cases import Case, piecewise
from derivations.objects.nodes import Minimum, Moreau, linear_terms, outermost
from derivations.objects.tails import GaussianMass, density

Sign = Callable[[sp.Expr], int]


def _next_switch(expr: sp.Expr) -> sp.Basic | None:
    """One that holds no other, and no variable that is bound inside `expr`."""
    ready = (
        switch
        for switch in expr.atoms(*SWITCHES)
        if switch.free_symbols <= expr.free_symbols and not sp.Tuple(*switch.args).has(*SWITCHES, Minimum)
    )
    return min(ready, key=sp.default_sort_key, default=None)


def _zeros(gap: sp.Expr, xi: sp.Symbol, sign: Sign) -> tuple[sp.Expr, list[sp.Expr]]:
    """The leading coefficient, and the zeros."""
    if (order := degree(gap, xi)) > 2:
        raise NotDerivable(f"the kink where {gap} = 0 is neither linear nor quadratic in its Gaussian")
    constant, slope, square = (gap.diff(xi, n).subs(xi, 0) / sp.factorial(n) for n in range(3))
    if order == 2 and sign(square):
        if sign(spread := sp.expand(slope**2 - 4 * square * constant)) <= 0:
            return square, []
        return square, [(side * sp.sqrt(spread) - slope) / (2 * square) for side in (-1, 1)]
    return (slope, [-constant / slope]) if order and sign(slope) else (constant, [])


def _one_form(function: sp.Expr, z: sp.Symbol) -> sp.Expr:
    """With z for the linear form in which the cost sees it: u²/2 + V(h + su) becomes (z − h)²/2s² + V(z)."""
    costs = (term.as_independent(z, as_Add=False)[1] for term in linear_terms(function))
    parts = (part for cost in costs if degree(cost, z) > 2 for part in sp.preorder_traversal(cost))
    for part in parts:
        form = gaps(part)[0] if isinstance(part, Relational) else part
        if isinstance(form, sp.Expr) and degree(form, z) == 1 and form.free_symbols != {z}:
            moved = function.xreplace({z: (z - form.subs(z, 0)) / form.diff(z)})
            return moved.replace(lambda node: isinstance(node, sp.Expr) and degree(node, z) == 1, sp.expand)
    return function


def _opened(minimum: Minimum, sign: Sign) -> sp.Expr:
    function, z, *others = minimum.args
    if others or function.has(GaussianAverage):
        raise NotDerivable(f"{minimum} has several variables or holds an average: make them order parameters")
    whole = Minimum(_one_form(function, z), z).as_envelope()
    (envelope,) = whole.atoms(Moreau)
    cost, _, field, susceptibility = envelope.args
    cost = cost.as_independent(z, as_Add=True)
    scale, shape = sp.factor_terms(cost[1]).as_independent(z, as_Add=False) if cost[1] != 0 else (1, cost[1])
    if sign(scale := sp.S(scale)) < 0:
        scale, shape = -scale, -shape
    if shape.free_symbols - {z}:
        raise NotDerivable(
            f"the shape of the cost in {minimum} changes with an order parameter or a Gaussian"
        )
    if sign(susceptibility) <= 0:
        raise NotDerivable(f"the quadratic part of {minimum} does not rise")
    chi = sp.Dummy(positive=True)
    if is_quadratic(shape, z):
        *first, last = regimes(shape, z)
        regime = next((r for r in first if sign(r.upper - scale * susceptibility) > 0), last)
        value = piecewise(written_at(regime, field, scale * susceptibility), field)
    else:
        h = sp.Dummy(real=True)
        value = minimise_smoothly(Moreau(shape, z, h, chi)).xreplace({h: field, chi: scale * susceptibility})
    return whole.xreplace({envelope: cost[0] + scale * value})


def _pieces(piece: Case, xi: sp.Symbol, sign: Sign) -> Iterator[Case]:
    """Cut at every kink in `xi`, and open each minimum that no inner average enters."""
    lower, upper, formula = piece
    if (switch := _next_switch(formula)) is None:
        ready = [m for m in formula.atoms(Minimum) if m.free_symbols <= formula.free_symbols]
        if not ready:
            yield piece
            return
        innermost = min(ready, key=sp.count_ops)
        formula = formula.xreplace({innermost: _opened(innermost, sign)})
        yield from _pieces(Case(lower, upper, formula), xi, sign)
        return

    def is_below(edge: sp.Expr) -> bool:
        return not lower.is_infinite and sign(sp.expand(lower - edge)) >= 0

    for edge in (edge for gap in gaps(switch) for edge in _zeros(gap, xi, sign)[1]):
        if not is_below(edge) and (upper.is_infinite or sign(sp.expand(upper - edge)) > 0):
            yield from _pieces(Case(lower, edge, formula), xi, sign)
            yield from _pieces(Case(edge, upper, formula), xi, sign)
            return

    def inside(gap: sp.Expr) -> int:
        leading, edges = _zeros(gap, xi, sign)
        return sign(leading) * (-1) ** sum(not is_below(edge) for edge in edges)

    yield from _pieces(Case(lower, upper, formula.xreplace({switch: chosen(switch, inside)})), xi, sign)


def _on_the_whole_line(piece: Case, xi: sp.Symbol) -> sp.Expr:
    """An integrand with the same average. The variable is E clip(t + ε), which nears each end as fast as a Gaussian falls."""
    lower, upper, formula = piece

    def mass(t: sp.Expr) -> sp.Expr:
        return GaussianMass(*(end if end.is_infinite else end - t for end in (lower, upper)))

    def clipped(t: sp.Expr) -> sp.Expr:
        ends = [(end, side) for end, side in ((lower, -1), (upper, 1)) if not end.is_infinite]
        outside = (
            end * GaussianMass(side * (end - t), sp.oo) - side * density(end - t) for end, side in ends
        )
        return t * mass(t) + sp.Add(*outside)

    t = xi + clipped(sp.S.Zero)  # so that the weight stays near zero, however far out the interval lies
    weight = mass(t) * sp.exp((xi**2 - clipped(t) ** 2) / 2)
    return weight * formula.xreplace({xi: clipped(t)})


def _as_convolution(integrand: sp.Expr, depth: int, sign: Sign) -> sp.Expr | None:
    """If the integrand sees its own Gaussian and the outer ones through one field."""
    xi, outer, field = gaussian(depth), [*map(gaussian, range(depth))], Bound(f"h{depth}", real=True)

    def is_linear(node: sp.Basic) -> bool:
        return isinstance(node, sp.Expr) and degree(node, xi) == 1 and node.has(*outer)

    forms = [node for node in sp.preorder_traversal(integrand) if is_linear(node)]
    if not forms or integrand.has(GaussianAverage):
        return None
    form = sp.expand_mul(min(forms, key=sp.count_ops)).as_independent(xi, *outer, as_Add=True)[1]
    mean, width = form.subs(xi, 0), form.diff(xi)
    if width.has(*outer) or not sign(width):
        return None
    swing = sp.Add(*(mean.diff(other) ** 2 for other in outer)).xreplace(dict.fromkeys(outer, 1))
    if depth == 1 and sign(64 * width**2 - swing) < 0:
        return None  # the outer nodes would lie too far apart to share a table
    moved = {node: sp.expand_mul(node.xreplace({xi: (field - mean) / width})) for node in forms}
    function = integrand.xreplace(moved)
    return None if function.has(xi, *outer) else Smoothed(function, field, mean, sign(width) * width, 0)


def _average(integrand: sp.Expr, depth: int, sign: Sign) -> sp.Expr:
    xi, closed, left = gaussian(depth), [], []
    for piece in _pieces(Case(-sp.oo, sp.oo, integrand), xi, sign):
        piece = piece._replace(formula=_with_averages(piece.formula, depth + 1, sign))
        with suppress(NotDerivable):
            closed.append(piece_of_average(piece, xi))
            continue
        whole = piece.lower.is_infinite and piece.upper.is_infinite
        if whole and depth and (smoothed := _as_convolution(piece.formula, depth, sign)) is not None:
            return smoothed
        left.append(piece.formula if whole else _on_the_whole_line(piece, xi))
    return sp.Add(*closed) + GaussianAverage(sp.Add(*left), xi)


def _with_averages(expr: sp.Expr, depth: int, sign: Sign) -> sp.Expr:
    averages = outermost(expr, GaussianAverage)
    return expr.xreplace({node: _average(node.integrand, depth, sign) for node in averages})


def standard_form(expr: sp.Expr, sign: Sign) -> sp.Expr:
    """Of an expression that is `respelt`, so that the averages at one depth share a Gaussian and a quadrature."""
    spectral = outermost(expr, SpectralAverage)
    names = {node: sp.Dummy() for node in spectral}
    (piece,) = _pieces(Case(-sp.oo, sp.oo, expr.xreplace(names)), sp.Dummy(), sign)
    return _with_averages(piece.formula, 0, sign).xreplace({name: node for node, name in names.items()})
