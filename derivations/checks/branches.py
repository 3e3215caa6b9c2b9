"""Where an expression stops being one analytic formula, and where it can change quickly."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import combinations
from typing import Literal, NamedTuple

import sympy as sp
from sympy.core.relational import Relational

from derivations.checks.explicit import Diagonalised, Jointly, LatticeSum
from derivations.objects.averages import Average, GaussianAverage, LabelAverage
from derivations.objects.nodes import Folded, Minimum
from derivations.objects.tails import GaussianMass, H

BINDERS = (Folded, sp.Integral, Jointly, Diagonalised, LatticeSum)
SWITCHES = (sp.Abs, sp.sign, sp.Heaviside, sp.Max, sp.Min, sp.KroneckerDelta, Relational)
STAIRCASES = (sp.floor, sp.ceiling, sp.frac, sp.Mod, sp.arg, sp.atan2)  # with branches that we do not list
_QUICK = (sp.exp, sp.tanh, sp.cosh, sp.sinh, sp.sin, sp.cos, sp.atan, sp.erf, sp.erfc, H, GaussianMass)


class Edge(NamedTuple):
    """The formula may change where `gap` vanishes.

    At a "switch" it changes branch, and at a "point" it does so at the zero alone. At a "root" a root, logarithm
    or denominator changes sign. At a "crossing" two kinks of an integrand change places.
    """

    gap: sp.Expr
    kind: Literal["switch", "point", "root", "crossing"]


def degree(expr: sp.Basic, variable: sp.Symbol) -> float:
    """The degree as a polynomial, without expanding; infinite if it is not one."""
    if expr == variable:
        return 1
    if variable not in expr.free_symbols:
        return 0
    if expr.is_Add or expr.is_Mul:
        return (max if expr.is_Add else sum)(degree(argument, variable) for argument in expr.args)
    if expr.is_Pow and expr.exp.is_Integer and expr.exp > 0:
        return int(expr.exp) * degree(expr.base, variable)
    return degree(expr.integrand, variable) if isinstance(expr, Average) else math.inf


def radicands(node: sp.Basic) -> list[sp.Expr]:
    """What must not be negative for this node to be real."""
    if isinstance(node, sp.log) or (node.is_Pow and not node.exp.is_integer):
        return [node.args[0]]
    return [1 - node.args[0], 1 + node.args[0]] if isinstance(node, sp.asin | sp.acos | sp.atanh) else []


def _edge(gap: sp.Expr, kind: Literal["switch", "point", "root", "crossing"]) -> Edge:
    """One spelling for a gap and its multiples."""
    gap = gap.as_content_primitive()[1] if gap.is_Add else gap.as_coeff_Mul()[1]
    return Edge(-gap if gap.could_extract_minus_sign() else gap, kind)


def own_edges(node: sp.Basic) -> Iterator[Edge]:
    """Those that the node makes, and not its arguments."""
    if isinstance(node, sp.Abs | sp.sign | sp.Heaviside):
        yield _edge(node.args[0], "switch")
    elif isinstance(node, SWITCHES):
        kind: Literal["point", "switch"] = (
            "point" if isinstance(node, sp.Eq | sp.Ne | sp.KroneckerDelta) else "switch"
        )
        yield from (_edge(first - second, kind) for first, second in combinations(node.args, 2))
    for radicand in radicands(node):
        small = radicand.is_Add and sp.count_ops(radicand) < 30 and radicand.is_polynomial()
        if small and any(degree(radicand, symbol) > 1 for symbol in radicand.free_symbols):
            radicand = sp.factor(radicand)
        for base, power in (factor.as_base_exp() for factor in sp.Mul.make_args(radicand)):
            if power.is_even and node.is_Pow and not base.is_nonnegative:  # √(t²) is |t|
                yield _edge(base, "switch")
            elif not base.has(*BINDERS):
                yield _edge(base, "root")
    if isinstance(node, sp.atan):  # it jumps at a pole
        below = (p.base for p in node.atoms(sp.Pow) if p.exp.is_negative and not p.base.is_positive)
        yield from (_edge(base, "switch") for base in below)


def all_edges(expr: sp.Basic) -> list[Edge]:
    """Whatever variables they hold, bound or free."""
    found = (edge for node in _nodes(expr) for edge in own_edges(node))
    return list(dict.fromkeys(edge for edge in found if edge.gap.free_symbols))


def _nodes(expr: sp.Basic) -> list[sp.Basic]:
    return list(dict.fromkeys(sp.preorder_traversal(expr)))


def bound_in(node: sp.Basic) -> set[sp.Basic]:
    """The variables that a node binds."""
    if isinstance(node, sp.Lambda):
        return set(node.variables)
    return node.args[0].free_symbols - node.free_symbols if isinstance(node, BINDERS) else set()


def free_edges(expr: sp.Basic) -> list[Edge]:
    """The edges that lie among the free symbols."""
    found = [*own_edges(expr), *(edge for argument in expr.args for edge in free_edges(argument))]
    bound = bound_in(expr)
    for variable in sorted(bound, key=str):
        inside = [edge for edge in found if variable in edge.gap.free_symbols]
        found = [edge for edge in found if edge not in inside] + _without(variable, inside, expr)
    # The limit of an inner integral may hold an outer variable.
    return list(
        dict.fromkeys(edge for edge in found if edge.gap.free_symbols and not edge.gap.free_symbols & bound)
    )


def _without(variable: sp.Symbol, edges: list[Edge], binder: sp.Basic) -> list[Edge]:
    """What is left of the edges in a bound variable: the places where their order along it changes."""
    if isinstance(binder, LabelAverage):
        return [
            _edge(edge.gap.xreplace({variable: y}), edge.kind) for edge in edges for y in (sp.S(-1), sp.S(1))
        ]
    if not isinstance(binder, GaussianAverage | sp.Integral | Minimum):
        return []
    kinks = [edge.gap for edge in edges if edge.kind == "switch"]
    linear = [gap for gap in kinks if degree(gap, variable) == 1 and not gap.has(*BINDERS)]
    slopes = [gap.diff(variable) for gap in linear]
    zeros = [-gap.xreplace({variable: 0}) / slope for gap, slope in zip(linear, slopes, strict=True)]
    if isinstance(binder, sp.Integral):
        zeros += [
            end for limit in binder.limits if limit[0] == variable for end in limit[1:] if end.is_finite
        ]
    gaps = [*slopes, *(sp.expand(first - second) for first, second in combinations(zeros, 2))]
    return [_edge(gap, "crossing") for gap in gaps]


def quick_parts(expr: sp.Basic) -> tuple[list[sp.Expr], list[sp.Expr]]:
    """The arguments of the functions that can peak or step, and the denominators. None holds an average."""
    arguments: list[sp.Expr] = []
    denominators: list[sp.Expr] = []
    for node in _nodes(expr):
        if isinstance(node, _QUICK):
            arguments += node.args
        elif node.is_Mul and len(exponents := [f.exp for f in node.args if isinstance(f, sp.exp)]) > 1:
            arguments.append(sp.Add(*exponents))
        elif node.is_Pow and not (node.exp.is_Number and abs(node.exp) <= 8):
            arguments.append(node.exp * (sp.log(node.base) if node.base.is_number else node.base))
        elif node.is_Pow and node.exp < 0 and node.base.is_Add:
            denominators.append(node.base)
    return tuple(  # type: ignore[return-value]
        [part for part in dict.fromkeys(parts) if part.free_symbols and not part.has(*BINDERS)]
        for parts in (arguments, denominators)
    )
