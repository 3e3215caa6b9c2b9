"""The hidden unit of a tree committee, and its kernel Δ(q): the correlation of two outputs whose fields have the overlap q."""

from __future__ import annotations

import copyreg
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache, partial
from itertools import pairwise

import sympy as sp

from derivations import rules
from derivations.algebra.pieces import pieces
from derivations.algebra.spelling import respelt
from derivations.algebra.standard import standard_form
from derivations.checks import routes
from derivations.checks.branches import radicands
from derivations.errors import NotDerivable
from derivations.objects.averages import GaussianAverage
from derivations.objects.cases import Case, piecewise, sign
from derivations.objects.covariance import Kernel, NumericalKernel
from derivations.objects.nodes import rewrite
from derivations.objects.ranges import Within
from derivations.objects.tails import density
from derivations.step import Line, rule
from derivations.symbols import u, xi0, xi1, z

q = Within("q", 0, 1)
_MOST_DEGREE = 6
# In these forms no digits are lost as q nears 1.
_FROM_THE_TOP = {sp.asin(q): sp.pi / 2 - 2 * sp.asin(sp.sqrt((1 - q) / 2)), 1 - q**2: (1 - q) * (1 + q)}


def _mean(function: sp.Expr, width: sp.Expr = sp.S.One) -> sp.Expr:
    """Of a function of z ~ N(0, width²)."""
    average = GaussianAverage(function.xreplace({z: width * xi0}), xi0)
    return rules.integrate_gaussian(average, xi0) if average.has(xi0) else average


def _slope(unit: sp.Expr) -> sp.Expr:
    """Without the δ of a jump."""
    return piecewise([Case(*piece[:2], piece.formula.diff(z)) for piece in pieces(unit, z)], z)


def _product(unit: sp.Expr) -> sp.Expr:
    """E g(z) g(z′), for unit Gaussians of correlation q."""
    other = GaussianAverage(unit.xreplace({z: q * xi0 + sp.sqrt(1 - q**2) * xi1}), xi1)
    return GaussianAverage(unit.xreplace({z: xi0}) * other, xi0)


def _by_price(unit: sp.Expr, depth: int = 0) -> sp.Expr:
    """Price's theorem: the derivative of E g g in q is E g′g′. A jump at zero puts a δ in g′."""
    found = pieces(unit, z)
    if len(found) == 1:
        with suppress(NotDerivable):
            inner = (
                rules.integrate_gaussian(product, xi1) if (product := _product(unit)).has(xi1) else product
            )
            return sp.factor(rules.integrate_gaussian(inner, xi0) if inner.has(xi0) else inner, deep=True)
    elif len(found) > 2 or found[0].upper != 0 or not all(piece.formula.is_polynomial(z) for piece in found):
        raise NotDerivable("it has no closed form")
    if depth > (_MOST_DEGREE if len(found) > 1 else 0):
        raise NotDerivable("it has no closed form")
    slope, jump = _slope(unit), sp.S(found[-1].formula - found[0].formula).subs(z, 0)
    rate = _by_price(slope, depth + 1)
    if jump != 0:
        width = sp.Dummy(positive=True)
        given = 2 * jump * density(sp.S.Zero) * _mean(slope, width) + jump**2 / (2 * sp.pi * width)
        rate += sp.expand(given).xreplace({width: sp.sqrt(1 - q**2)})
    is_odd = _is_zero(unit + unit.xreplace({z: -z}))
    return (0 if is_odd else _mean(unit) ** 2) + _integral(rate)


def _integral(rate: sp.Expr) -> sp.Expr:
    """From zero to q."""
    s = sp.Dummy(positive=True)
    rate = rate.xreplace({q: s})
    inverse = sp.cancel(rate**-2) if rate.is_Mul else None
    if inverse and inverse.is_polynomial(s) and rate.subs(s, 0).is_positive:
        rate = 1 / sp.sqrt(inverse)  # one root, however its factors were split
    primitive = sp.Add(*(sp.integrate(term, s, manual=True) for term in sp.Add.make_args(sp.expand(rate))))
    if {type(f) for f in primitive.atoms(sp.Function, sp.Integral)} - {sp.asin, sp.exp}:
        raise NotDerivable("it has no closed form")
    return primitive.xreplace({s: q}) - primitive.subs(s, 0)


@rule("Correlate the two outputs, by Price's theorem", routes.identity)
def correlate(expr: sp.Expr, unit: sp.Expr) -> sp.Expr:
    """Open the averages in the definition of this unit's kernel, if they have a closed form."""
    product = _by_price(unit)
    values = {
        _product(unit): product,
        _own(unit): sp.sqrt(product.subs(q, 0)),
        _own(unit**2): product.subs(q, 1),
    }
    top, bottom = sp.fraction(sp.together(rewrite(expr, values.get, "average of this unit")))
    return sp.expand(top) / bottom


def _own(function: sp.Expr) -> sp.Expr:
    return GaussianAverage(function.xreplace({z: xi0}), xi0)


@dataclass(frozen=True)
class Tree:
    """The hidden unit g(z) of a wide tree committee. It must be continuous.

    >>> Tree(z**2).kernel.expr
    q**2
    """

    expr: sp.Expr

    def __post_init__(self) -> None:
        if self.expr.free_symbols - {z}:
            raise NotDerivable(f"a hidden unit is a function of z alone; got {self.expr}")
        for left, right in pairwise(found := pieces(self.expr, z)):
            if sign(sp.expand((left.formula - right.formula).subs(z, left.upper))):
                raise NotDerivable(
                    f"it jumps at z = {left.upper}, so its kernel has an infinite slope at q = 1, "
                    "and the capacity grows without bound with the number of hidden units"
                )
        if not any(sp.expand(piece.formula).has(z) for piece in found):
            raise NotDerivable("it is constant, so the network has no output")
        for piece in found:
            for part in (part for node in sp.preorder_traversal(piece.formula) for part in radicands(node)):
                if any(part.subs(z, end) == 0 for end in piece[:2] if end.is_finite):
                    raise NotDerivable("each of its pieces must be smooth up to its ends")
        if not all(piece.formula.is_polynomial(z) for piece in found) and not (
            _own(_slope(self.expr) ** 2 + self.expr**2 + self.expr).evalf(3).is_Float
        ):
            raise NotDerivable(
                "it must be real, and it and its slope must have finite mean squares on a Gaussian"
            )

    @property
    def has_kinks(self) -> bool:
        """Whether its slope jumps, which makes Δ″(1) infinite."""
        found = pairwise(pieces(self.expr, z))
        return any(sign(sp.expand((a.formula - b.formula).diff(z).subs(z, a.upper))) for a, b in found)

    @property
    def is_linear(self) -> bool:
        return _is_zero(_slope(_slope(self.expr))) and not self.has_kinks

    @cached_property
    def is_uncorrelated_at_first_order(self) -> bool:
        """Whether Δ′(0) is known to vanish, as for an even unit."""
        with suppress(NotDerivable):
            return bool(sp.expand(_mean(z * self.expr)) == 0)
        return _is_zero(self.expr - self.expr.xreplace({z: -z}))

    @cached_property
    def definition(self) -> Line:
        mean = _own(self.expr)
        return Line(
            r"\Delta(q)",
            (_product(self.expr) - mean**2) / (_own(self.expr**2) - mean**2),
            origin="definition",
        )

    @cached_property
    def kernel(self) -> Line:
        """Δ(q), in closed form if it has one."""
        with suppress(NotDerivable):
            return self.definition.then(correlate, self.expr)
        return self.definition

    @cached_property
    def values(self) -> Callable[[sp.Expr, int], sp.Expr]:
        """The replacement for `Kernel`."""
        if self.kernel.expr.has(GaussianAverage):
            return _by_quadrature(self.expr)
        return partial(_in_closed_form, self.kernel.expr)


def _is_zero(function: sp.Expr) -> bool:
    return all(sp.expand(piece.formula) == 0 for piece in pieces(function, z))


@lru_cache(maxsize=64)
def _derivative(kernel: sp.Expr, order: int) -> sp.Expr:
    return sp.factor(_derivative(kernel, order - 1).diff(q), deep=True) if order else kernel


def _in_closed_form(kernel: sp.Expr, at: sp.Expr, order: int) -> sp.Expr:
    derivative = _derivative(kernel, order)
    found = derivative.xreplace({} if sp.S(at).is_number else _FROM_THE_TOP).xreplace({q: at})
    return sp.limit(derivative, q, 1, "-") if found.has(sp.nan, sp.zoo) else found


class _OfAUnit(sp.FunctionClass):
    """Such a kernel is a class with no name to pickle it by, so it is made again from its unit."""

    unit: sp.Expr


@cache
def _by_quadrature(unit: sp.Expr) -> type[Kernel]:
    """Given the shared part of their fields, the two outputs are independent. At q = 1, Price's theorem gives the derivatives."""
    slope = _slope(unit)
    shared = GaussianAverage(unit.xreplace({z: sp.sqrt(q) * xi0 + sp.sqrt(1 - q) * u}), u)
    variance = _own(unit**2) - _own(unit) ** 2
    forms = [(GaussianAverage(shared**2, xi0) - _own(unit) ** 2) / variance]
    forms += [_own(derivative**2) / variance for derivative in (slope, _slope(slope))]

    def side(expr: sp.Expr) -> int:
        # The one sign that is not fixed chooses a convolution, which is slow near q = 1.
        return -1 if expr.is_polynomial(q) and expr.subs(q, 0) * expr.subs(q, 1) < 0 else sign(expr)

    inside, *at_one = (standard_form(respelt(form), side) for form in forms)
    return _OfAUnit(
        "Kernel", (NumericalKernel,), {"unit": unit, "inside": sp.Lambda(q, inside), "at_one": at_one}
    )


copyreg.pickle(_OfAUnit, lambda kernel: (_by_quadrature, (kernel.unit,)))  # type: ignore[arg-type, return-value]
