"""One spelling of a reader's formula: its integrals as Gaussian averages, and its functions through a few."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import Any

import sympy as sp
from sympy.core.function import AppliedUndef

from derivations.checks.branches import radicands
from derivations.checks.domain import Domain
from derivations.errors import NotDerivable
from derivations.objects import plain
from derivations.objects.averages import (
    Average,
    Cascade,
    GaussianAverage,
    LabelAverage,
    PriorAverage,
    Smoothed,
    SpectralAverage,
)
from derivations.objects.nodes import (
    Binder,
    Det,
    Minimum,
    Moreau,
    QuadraticForm,
    ReplicaMatrix,
    Tr,
    TraceOf,
    linear_terms,
)
from derivations.objects.tails import H, density

_MOST_TERMS = 200

_THROUGH: dict[Any, Callable[[sp.Expr], sp.Expr]] = {
    sp.erf: lambda t: 1 - 2 * H(sp.sqrt(2) * t),
    sp.erfc: lambda t: 2 * H(sp.sqrt(2) * t),
    sp.acos: lambda t: sp.pi / 2 - sp.asin(t),
    sp.atan: lambda t: sp.asin(t / sp.sqrt(1 + t**2)),
    sp.sech: lambda t: 1 / sp.cosh(t),
    sp.csch: lambda t: 1 / sp.sinh(t),
    sp.coth: lambda t: 1 / sp.tanh(t),
    sp.tan: lambda t: sp.sin(t) / sp.cos(t),
    sp.asinh: lambda t: sp.asinh(t).rewrite(sp.log),
    sp.acosh: lambda t: sp.acosh(t).rewrite(sp.log),
    sp.atanh: lambda t: sp.atanh(t).rewrite(sp.log),
}
_FIRST = (
    (PriorAverage, "give the prior its values with `rules.discrete_prior`, or use `rules.gaussian_prior`"),
    (LabelAverage, "give the label its values with `rules.sum_over_labels`"),
    (AppliedUndef, "give it a formula with `rules.substitute`"),
    ((Tr, TraceOf, Det, QuadraticForm, ReplicaMatrix), "impose an ansatz and open it"),
    ((sp.Sum, sp.Product, sp.Indexed), f"it must have numbers for limits, and at most {_MOST_TERMS} terms"),
)


def _as_average(integral: sp.Integral) -> sp.Expr:
    result = integral.function
    for variable, *ends in integral.limits:
        if len(ends) != 2:
            raise NotDerivable(f"{integral} has no limits")
        # A difference of steps also gives the right sign where the limits are the other way round.
        above_lower, above_upper = (
            sp.Heaviside(variable - end) if not end.is_infinite else int(end < 0) for end in ends
        )
        result = GaussianAverage((above_lower - above_upper) * result / density(variable), variable)
    return result


def _written_out(total: sp.Sum | sp.Product) -> sp.Expr:
    counts = [last - first + 1 for _, first, last in total.limits]
    few = all(count.is_Integer for count in counts) and sp.prod(counts) <= _MOST_TERMS
    return total.doit(deep=False) if few else total


class Bound(sp.Symbol):
    """A bound variable, which differs from any symbol of a reader's, whatever its name."""

    __slots__ = ()


def gaussian(depth: int) -> sp.Symbol:
    """That of an average inside so many others."""
    return Bound(f"xi{depth}", real=True)


def named_by_depth(node: sp.Basic, averages: int = 0, minima: int = 0) -> sp.Basic:
    """So that averages side by side share a Gaussian, and with it a quadrature."""
    if isinstance(node, Moreau | Smoothed):
        return named_by_depth(node.unfold(), averages, minima)
    mark = sp.Dummy(real=True)
    if isinstance(node, GaussianAverage) and node.variable.is_Symbol:
        inside = named_by_depth(node.integrand.xreplace({node.variable: mark}), averages + 1, minima)
        return GaussianAverage(inside.xreplace({mark: gaussian(averages)}), gaussian(averages))
    if isinstance(node, Minimum) and len(node.bound) == 1:
        z = Bound(f"z{minima or ''}", real=True)
        inside = named_by_depth(node.args[0].xreplace({node.bound[0]: mark}), averages, minima + 1)
        return Minimum(inside.xreplace({mark: z}), z)
    if isinstance(node, Cascade) or not node.has(Average, Minimum, Moreau, Smoothed):
        return node
    return node.func(*(named_by_depth(part, averages, minima) for part in node.args))


def shaping(expr: sp.Basic) -> set[sp.Symbol]:
    """The symbols on which its form can depend: in a bare exponent, in the limits of a sum, or in the cost of a minimum."""
    parts = [power.exp for power in expr.atoms(sp.Pow) if not power.base.has(Bound, Average)]
    parts += [limit for total in expr.atoms(sp.Sum, sp.Product) for limit in total.limits]
    for function, z, *_ in (minimum.args for minimum in expr.atoms(Minimum)):
        parts += [term.as_independent(z)[1] for term in linear_terms(function) if not term.is_polynomial(z)]
    return sp.Tuple(*parts).free_symbols


def block_conditions(symbols: Iterable[sp.Symbol]) -> set[sp.Expr]:
    """Beside our overlaps, our block sizes rise from 0 to 1, as they do in the checks."""
    chain = Domain(symbols).blocks
    return {above - below for below, above in pairwise([*chain, 1])}


def conditions(expr: sp.Basic) -> set[sp.Expr]:
    """What must be positive for it to be real and finite, whatever values its Gaussians take."""
    found = set(radicands(expr))
    if isinstance(expr, Minimum):
        function, z, *_ = expr.args
        found.add(sp.Add(*(term for term in linear_terms(function) if term.is_polynomial(z))).diff(z, 2))
    if isinstance(expr, Cascade):
        found |= {*expr.args[2], *expr.args[3]}
    own = {part for part in found if part.free_symbols and not part.has(Bound, Binder, sp.Function)}
    inner = () if isinstance(expr, sp.Piecewise) else map(conditions, expr.args)
    return {part for part in own.union(*inner) if part.free_symbols <= expr.free_symbols}


def respelt(expr: sp.Expr) -> sp.Expr:
    """Refuses what has no value yet, and says which rule would give it one."""
    expr = expr.replace(lambda node: isinstance(node, sp.Sum | sp.Product), _written_out)
    expr = plain.with_averages(expr).replace(lambda node: isinstance(node, sp.Integral), _as_average)
    for node in sp.preorder_traversal(expr):
        if isinstance(node, GaussianAverage) and node.ranges:
            raise NotDerivable(f"the average over the family {node.variable} must be factorised first")
        for kind, advice in _FIRST:
            if isinstance(node, kind):
                name = f"the average over {node.variable}" if isinstance(node, Average) else node
                raise NotDerivable(f"{name} has no value yet: {advice}")
        if isinstance(node, Average) and not isinstance(node, GaussianAverage | SpectralAverage):
            raise NotDerivable(f"the average over {node.variable} is not over a single unit Gaussian")
    return named_by_depth(
        expr.replace(lambda node: node.func in _THROUGH, lambda f: _THROUGH[f.func](*f.args))
    )
