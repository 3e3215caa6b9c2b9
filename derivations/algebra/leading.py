"""How an expression behaves as one variable grows."""

from __future__ import annotations

from contextlib import suppress
from typing import NamedTuple

import sympy as sp
from sympy.core.function import AppliedUndef

from derivations.checks.domain import Domain
from derivations.checks.equality import equal
from derivations.errors import NotDerivable
from derivations.objects.averages import Average, Cascade, GaussianAverage, split_off_constants
from derivations.objects.cases import sign, with_real_roots
from derivations.objects.nodes import Moreau
from derivations.objects.tails import GaussianMass, H

_CONTINUOUS = (sp.exp, H, GaussianMass, sp.erf, sp.tanh, sp.atan, sp.cosh, sp.sinh, sp.cos, sp.sin, sp.Abs)


class Law(NamedTuple):
    """coefficient · Lᵖᵒʷᵉʳ · exp(exponent), up to a factor that tends to 1 as a power of L.

    The coefficient may hold log L. The exponent is 0, or diverges as a power. A coefficient of 0 says only that
    the expression is smaller than that power, and with a power of −∞ that it is smaller than every power.
    """

    coefficient: sp.Expr
    power: sp.Expr = sp.S.Zero
    exponent: sp.Expr = sp.S.Zero


_NEGLIGIBLE = Law(sp.S.Zero, -sp.oo)


def is_positive(expr: sp.Expr) -> bool:
    """True only if its form shows it. Roots and the arguments of functions are taken to be real."""
    if isinstance(expr, Average):
        return is_positive(expr.integrand)
    if expr.is_Pow and is_positive(expr.base):
        return True
    if expr.is_Add or expr.is_Mul:
        return all(map(is_positive, expr.args))
    return isinstance(expr, sp.exp | sp.cosh | H) or bool(with_real_roots(expr).is_positive)


def _sign(coefficient: sp.Expr) -> int:
    with suppress(NotDerivable):
        return sign(coefficient)
    domain = Domain(coefficient.free_symbols)
    if not domain.keeps_its_sign(coefficient):
        raise NotDerivable(f"the limit depends on the sign of {coefficient}")
    return 1 if domain.is_positive(coefficient) else -1


class Growth:
    """The laws of expressions in a large positive variable. Brackets are kept as they stand."""

    def __init__(self, large: sp.Symbol, gaussians: frozenset[sp.Symbol] = frozenset()) -> None:
        self._large = large
        self._gaussians = gaussians  # of the averages around, in which the limit has to be uniform enough

    def _refusal(self, expr: sp.Basic) -> NotDerivable:
        return NotDerivable(f"the behaviour of {expr} at large {self._large} is not understood")

    def trend(self, law: Law) -> int:
        """1 if its exponential grows, −1 if it decays, and 0 if there is none."""
        if law.exponent == 0:
            return -1 if law.power == -sp.oo else 0
        leading = self.law(law.exponent).coefficient
        if leading.free_symbols & self._gaussians:
            raise self._refusal(sp.exp(law.exponent))
        return _sign(leading)

    def order(self, law: Law) -> sp.Expr:
        """The power of the variable, with ±∞ for an exponential."""
        return trend * sp.oo if (trend := self.trend(law)) else law.power

    def law(self, expr: sp.Basic) -> Law:
        if expr == self._large:
            return Law(sp.S.One, sp.S.One)
        if not expr.has(self._large):
            return Law(expr)
        if isinstance(expr, Average):
            return self._of_average(expr)
        if isinstance(expr, Cascade):
            return self._of_cascade(expr)
        if isinstance(expr, sp.erfc):
            return self.law(2 * H(sp.sqrt(2) * expr.args[0]))
        if expr.is_Add:
            law = self._of_sum(expr)
            cancels = expr.is_rational_function() and sp.expand(law.coefficient) == 0
            return self.law(opened) if cancels and (opened := sp.expand(expr)) != expr else law
        if expr.is_Mul:
            return self._of_product(expr)
        if expr.is_Pow:
            return self._of_power(expr)
        if isinstance(expr, sp.log):
            law = self._sharp(expr.args[0])
            if law.exponent != 0:
                return self.law(law.exponent)
            return Law(sp.log(law.coefficient) + law.power * sp.log(self._large))
        return self._of_function(expr)

    def _sharp(self, expr: sp.Expr) -> Law:
        """The law of something that is inverted or put under a logarithm, so that its size must be known."""
        law = self.law(expr)
        doubtful = not is_positive(law.coefficient) and (
            sp.count_ops(law.coefficient) < 40
            and law.coefficient.has(Average)
            and not law.coefficient.has(Moreau)
        )
        vanishes = sp.count_ops(law.coefficient) < 40 and sp.expand(law.coefficient) == 0
        if vanishes or (doubtful and equal(law.coefficient, sp.S.Zero).outcome != "false"):
            raise NotDerivable(f"the leading term of {expr} at large {self._large} vanishes, or is not known")
        return law

    def _with_exponent(self, law: Law) -> Law:
        """An exponent that does not diverge belongs in the coefficient."""
        if law.exponent == 0:
            return law
        exponent = self.law(law.exponent)
        if self.order(exponent) > 0:
            if exponent.coefficient == 0 or exponent.exponent != 0:
                raise self._refusal(sp.exp(law.exponent))
            return law
        limit = exponent.coefficient if self.order(exponent) == 0 else sp.S.Zero
        if limit.has(self._large):
            raise self._refusal(sp.exp(law.exponent))
        return Law(law.coefficient * sp.exp(limit), law.power)

    def _of_sum(self, total: sp.Add) -> Law:
        laws = [self.law(term) for term in total.args]
        trends = [self.trend(law) for law in laws]
        laws = [law for law, trend in zip(laws, trends, strict=True) if trend == max(trends)]
        if max(trends) < 0 and any(law.exponent == 0 for law in laws):
            return _NEGLIGIBLE
        try:
            best = laws[0]
            for law in laws[1:]:
                ratio = self._with_exponent(law._replace(exponent=sp.expand(law.exponent - best.exponent)))
                if trend := self.trend(ratio):
                    best = law if trend > 0 else best
                elif ratio.power >= best.power:
                    kept = best.coefficient if ratio.power == best.power else 0
                    best = Law(kept + ratio.coefficient, ratio.power, best.exponent)
        except NotDerivable:
            if max(trends) < 0:
                return _NEGLIGIBLE
            raise
        return best

    def _of_product(self, product: sp.Mul) -> Law:
        laws = [self.law(factor) for factor in product.args]
        coefficients, powers, exponents = zip(*laws, strict=True)
        trends = {self.trend(law) for law in laws}
        if 1 in trends and (_NEGLIGIBLE in laws or self._gaussians):
            raise self._refusal(product)
        if _NEGLIGIBLE in laws:
            return _NEGLIGIBLE
        law = Law(sp.Mul(*coefficients), sp.Add(*powers), sp.Add(*exponents))
        return (
            self._with_exponent(law._replace(exponent=sp.expand(law.exponent))) if {1, -1} <= trends else law
        )

    def _of_power(self, power: sp.Pow) -> Law:
        base, exponent = power.args
        if exponent.has(self._large):
            if not base.is_positive:
                raise self._refusal(power)
            return self._of_function(sp.exp(exponent * sp.log(base), evaluate=False))
        law = self.law(base) if exponent.is_positive and exponent.is_Rational else self._sharp(base)
        may_vanish = law.coefficient.free_symbols & self._gaussians and not is_positive(law.coefficient)
        if may_vanish and not exponent.is_positive and (base.is_Add or not exponent.is_Integer):
            # Where it vanishes, the terms that were dropped decide the average.
            raise self._refusal(power)
        if law.power != 0 and not exponent.is_Rational:
            raise self._refusal(power)
        return Law(law.coefficient**exponent, law.power * exponent, law.exponent * exponent)

    def _of_function(self, function: sp.Basic) -> Law:
        if not isinstance(function, (*_CONTINUOUS, Moreau, AppliedUndef)):
            raise self._refusal(function)
        laws = [self.law(argument) for argument in function.args]
        orders = [self.order(law) for law in laws]
        if any(law.coefficient.has(self._large) for law, n in zip(laws, orders, strict=True) if n == 0):
            raise self._refusal(function)
        if max(orders) > 0:
            if not isinstance(function, _CONTINUOUS) or any(
                n > 0 and (law.coefficient == 0 or law.coefficient.free_symbols & self._gaussians)
                for law, n in zip(laws, orders, strict=True)
            ):
                raise self._refusal(function)
            if (found := self._far_out(function, laws[0])) is not None:
                return found
        ends = (
            law.coefficient if n == 0 else 0 if n < 0 else _sign(law.coefficient) * sp.oo
            for law, n in zip(laws, orders, strict=True)
        )
        limit = function.func(*ends)
        if limit.has(sp.oo, -sp.oo, sp.AccumBounds) or (isinstance(limit, Moreau) and limit.args[3] == 0):
            raise self._refusal(function)
        return (
            _NEGLIGIBLE
            if limit == 0 and isinstance(function, GaussianMass) and max(orders) > 0
            else Law(limit)
        )

    def _far_out(self, function: sp.Basic, argument: Law) -> Law | None:
        """Of a function whose argument diverges. None if it simply has a limit there."""
        t = function.args[0]
        if isinstance(function, sp.cosh | sp.sinh):
            return self.law(function.rewrite(sp.exp))
        if isinstance(function, sp.Abs):
            return argument._replace(coefficient=abs(argument.coefficient))
        if isinstance(function, sp.exp):
            if t.free_symbols & self._gaussians and not self._is_never_positive(t):
                raise self._refusal(function)  # its average may come from where the Gaussian is huge
            return self._with_exponent(Law(sp.S.One, sp.S.Zero, t))
        if isinstance(function, H) and _sign(argument.coefficient) > 0:  # Mills' ratio
            if argument.exponent != 0:
                return _NEGLIGIBLE
            return Law(1 / (sp.sqrt(2 * sp.pi) * argument.coefficient), -argument.power, -(t**2) / 2)
        return None

    def _is_never_positive(self, exponent: sp.Expr) -> bool:
        """Or else the Gaussians stand only in terms that stay bounded."""
        free, rest = exponent.as_independent(*self._gaussians, as_Add=True)
        factors = (
            factor.as_base_exp() for factor in sp.Mul.make_args(exponent) if factor.has(*self._gaussians)
        )
        return all(power.is_even for _, power in factors) or (free != 0 and self.order(self.law(rest)) <= 0)

    def _of_average(self, average: Average) -> Law:
        if sp.Tuple(*average.args[2:]).has(self._large):
            raise self._refusal(average)
        inside = self._gaussians | ({average.label} if isinstance(average, GaussianAverage) else set())
        growth = Growth(self._large, inside)
        law = growth.law(average.integrand)
        if law.exponent.has(average.label):
            if growth.trend(law) > 0:
                raise self._refusal(average)
            return _NEGLIGIBLE
        return law._replace(coefficient=split_off_constants(average.of(law.coefficient)))

    def _of_cascade(self, cascade: Cascade) -> Law:
        """A cascade scales with its function, if every exponent scales inversely."""
        function, field, variances, exponents = cascade.args
        law = Growth(self._large, self._gaussians | {field}).law(function)
        powers = [self._sharp(power) for power in exponents]
        if (
            {self.order(power) for power in powers} != {-self.order(law)}
            or variances.has(self._large)
            or law.exponent
        ):
            raise NotDerivable(f"the levels of the recursion do not share one power law in {self._large}")
        levels = sp.Tuple(*(power.coefficient for power in powers))
        return law._replace(coefficient=Cascade(law.coefficient, field, variances, levels))
