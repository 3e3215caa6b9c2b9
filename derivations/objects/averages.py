"""Averages that stay folded: over Gaussians, weights and labels, one variable or a family at a time."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import sympy as sp

from derivations.errors import NotDerivable
from derivations.objects.cases import cases, moving_edges, singularities, with_conditions
from derivations.objects.nodes import Binder
from derivations.objects.tails import density
from derivations.symbols import noise

Range = tuple[sp.Symbol, int, sp.Expr]


def label_of(variable: sp.Expr) -> sp.Symbol:
    """The symbol that names a variable or its family."""
    return variable.base.label if isinstance(variable, sp.Indexed) else variable


class Average(Binder):
    """Average(f, v) averages f over v; Average(f, v[a], [(a, 1, n)]) over n independent copies."""

    normalised = True

    def __new__(cls, integrand: sp.Expr, variable: sp.Expr, ranges: Sequence[Range] = (), *law: Any) -> Any:
        integrand = sp.sympify(integrand, strict=True)
        ranges = [ranges] if ranges and not isinstance(ranges[0], Sequence | sp.Tuple) else ranges
        if not isinstance(variable, sp.Symbol | sp.Indexed):
            raise TypeError(f"an average is over a symbol or an indexed family, not {variable!r}")
        if integrand == 0 or (cls.normalised and label_of(variable) not in integrand.free_symbols):
            return integrand
        return super().__new__(cls, integrand, variable, sp.Tuple(*ranges), *law)

    @property
    def integrand(self) -> sp.Expr:
        return self.args[0]

    @property
    def variable(self) -> sp.Expr:
        return self.args[1]

    @property
    def ranges(self) -> sp.Tuple:
        return self.args[2]

    @property
    def label(self) -> sp.Symbol:
        return label_of(self.variable)

    @property
    def indices(self) -> tuple[sp.Symbol, ...]:
        return tuple(index for index, _, _ in self.ranges)

    @property
    def bound(self) -> tuple[sp.Symbol, ...]:
        return (self.label, *self.indices)

    def of(self, integrand: sp.Expr) -> sp.Expr:
        """The same average of another integrand."""
        return self.func(integrand, *self.args[1:])

    def _eval_derivative(self, symbol: sp.Symbol) -> sp.Expr | None:
        if any(argument.has(symbol) for argument in self.args[2:]):
            return None
        edges = [] if isinstance(self, LabelAverage) else moving_edges(self.integrand, self.label, symbol)
        # A step has a δ for its derivative, but a jump of any other kind would be lost.
        if not all(isinstance(edge, sp.Heaviside | sp.sign) for edge in edges):
            return None
        return self.of(self.integrand.diff(symbol))

    def _sympystr(self, printer: Any) -> str:
        shown = self.args if self.ranges else self.args[:2]
        return f"{type(self).__name__}({', '.join(map(printer._print, shown))})"


class GaussianAverage(Average):
    """The average over a unit Gaussian, ∫Dξ in the paper.

    It differentiates under the integral sign. `rewrite(sympy.Integral)` unfolds it, and `evalf` integrates.

    >>> xi, t = sp.symbols("xi t", real=True)
    >>> GaussianAverage(sp.cos(t * xi), xi).diff(t)
    GaussianAverage(-xi*sin(t*xi), xi)
    """

    def _eval_rewrite_as_Integral(self, integrand: sp.Expr, *_: Any, **__: Any) -> sp.Expr | None:
        if self.ranges:
            return None
        return sp.Integral(density(self.variable) * integrand, (self.variable, -sp.oo, sp.oo))

    def _eval_derivative(self, symbol: sp.Symbol) -> sp.Expr | None:
        """A jump that moves with the symbol adds a term of its own, by Leibniz's rule."""
        if (
            self.ranges
            or not moving_edges(self.integrand, self.label, symbol)
            or singularities(self.integrand, self.label)
        ):
            return super()._eval_derivative(symbol)
        try:
            found = cases(self.integrand, self.variable)
        except NotDerivable:
            return super()._eval_derivative(symbol)
        jumps = (
            sp.expand((left.formula - right.formula).subs(self.variable, left.upper))
            * density(left.upper)
            * left.upper.diff(symbol)
            for left, right in pairwise(found)
        )
        return self.of(with_conditions(self.integrand).diff(symbol)) + sp.Add(*jumps)

    def _eval_evalf(self, prec: int) -> sp.Expr | None:
        """An exact zero has no digits for two quadratures to agree on."""
        if self.free_symbols or self.ranges:
            return super()._eval_evalf(prec)
        even = sp.expand_mul(self.integrand + self.integrand.subs(self.variable, -self.variable)) / 2
        odd = even == 0 and not singularities(self.integrand, self.variable)
        if self.integrand.is_polynomial(self.variable) or (
            odd and self.of(abs(self.integrand)).evalf(2).is_Number
        ):
            moments = (c * sp.factorial2(n - 1) for (n,), c in sp.Poly(even, self.variable).terms() if c)
            return sp.Add(*moments).evalf(prec // 3 + 1)
        return super()._eval_evalf(prec)


class PriorAverage(Average):
    """∫dP_w(w). Its mass need not be one: binary weights carry the counting measure."""

    normalised = False


class LabelAverage(Average):
    """The average over the label y."""


class SpectralAverage(Average):
    """The average over the eigenvalues of XᵀX."""


class DualAverage(Average):
    """DualAverage(f, u, ranges, y) is ∫du Î(y|u) f, where I(y|z) = ∫du Î(y|u) e^{iuz}."""

    normalised = False


class Smoothed(Binder):
    """Smoothed(f, h, mean, width, n) is E[He_n(ξ) f] at h = mean + width·ξ, with He_n a Hermite polynomial.

    Its derivatives in the mean and the width raise n, so that f itself is never differentiated in h.
    """

    @property
    def bound(self) -> tuple[sp.Symbol, ...]:
        return (self.args[1],)

    def chain_rule(self, of_function: sp.Expr, of_mean: sp.Expr, of_width: sp.Expr) -> sp.Expr:
        """The derivative, given those of the three arguments."""
        function, field, mean, width, order = self.args
        above, two_above = (Smoothed(function, field, mean, width, order + k) for k in (1, 2))
        explicit = Smoothed(of_function, field, mean, width, order) if of_function != 0 else 0
        return explicit + (of_mean * above + of_width * (two_above + order * self)) / width

    def _eval_derivative(self, symbol: sp.Symbol) -> sp.Expr:
        return self.chain_rule(*(self.args[place].diff(symbol) for place in (0, 2, 3)))

    def unfold(self) -> sp.Expr:
        function, field, mean, width, order = self.args
        unit = sp.Symbol(f"xi_{field}", real=True)
        return GaussianAverage(
            sp.hermite_prob(order, unit) * function.xreplace({field: mean + width * unit}), unit
        )


class Cascade(Binder):
    """Cascade(f, h, (Δ₀, …, Δ_n), (y₁, …, y_n)) is E f₀(√Δ₀ ξ), where f_n = f and

    f_{i−1}(h) = (1/y_i) log E exp(y_i f_i(h + √Δ_i ξ)).
    """

    @property
    def bound(self) -> tuple[sp.Symbol, ...]:
        return (self.args[1],)

    def unfold(self) -> sp.Expr:
        function, field, variances, exponents = self.args
        shifts = (sp.sqrt(variance) * noise(level) for level, variance in enumerate(variances))
        function = function.xreplace({field: sp.Add(*shifts)})
        for level, power in reversed(list(enumerate(exponents, 1))):
            function = sp.log(GaussianAverage(sp.exp(power * function), noise(level))) / power
        return GaussianAverage(function, noise(0))

    def _eval_derivative(self, symbol: sp.Symbol) -> sp.Expr:
        return self.unfold().diff(symbol)


class CorrelatedAverage(Average):
    """CorrelatedAverage(f, z[a], [(a, 1, r)], C) averages over a centred Gaussian vector of covariance C.

    C is a replica matrix, a Parisi matrix, or a `Lambda` of two indices.
    """

    @property
    def covariance(self) -> sp.Basic:
        return self.args[3]


def split_off_constants(expr: sp.Expr) -> sp.Expr:
    """Take out of every average the factors and, where its mass is one, the terms that it leaves unchanged."""

    def pulled(average: Average) -> sp.Expr:
        terms, rest = average.integrand.as_independent(*average.bound, as_Add=True)
        if not average.normalised:
            terms, rest = 0, average.integrand
        factor, rest = rest.as_independent(*average.bound, as_Add=False)
        return terms + factor * average.of(rest)

    return expr.replace(lambda node: isinstance(node, Average), pulled)


def peel(expr: sp.Expr) -> tuple[list[Average], sp.Expr]:
    """Directly nested averages, outermost first, and what they average."""
    chain = []
    while isinstance(expr, Average):
        chain.append(expr)
        expr = expr.integrand
    return chain, expr


def nest(chain: Sequence[Average], integrand: sp.Expr) -> sp.Expr:
    """The inverse of `peel`."""
    for average in reversed(chain):
        integrand = average.of(integrand)
    return integrand
