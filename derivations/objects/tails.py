"""The Gaussian density, its tail H, and its mass on an interval."""

from __future__ import annotations

from typing import Any

import sympy as sp

from derivations.objects.nodes import Numerical


def density(t: sp.Expr) -> sp.Expr:
    t = -t if t.could_extract_minus_sign() else t  # so that the densities at t and −t cancel
    return sp.exp(-(t**2) / 2) / sp.sqrt(2 * sp.pi)


class _FromErfc(sp.Function):
    """Lets `evalf` and a plain `sympy.lambdify` work through the definition by erfc."""

    def _eval_is_real(self) -> bool | None:
        return all(argument.is_extended_real for argument in self.args) or None

    def _eval_as_leading_term(self, variable: sp.Symbol, logx: Any = None, cdir: int = 0) -> sp.Expr:
        """SymPy's default guesses the side on which an argument diverges. Declining makes `limit` work it out."""
        limits = [argument.subs(variable, 0) for argument in self.args]
        if not all(
            limit.is_finite or limit.free_symbols and not limit.has(sp.zoo, sp.nan) for limit in limits
        ):
            raise sp.PoleError(f"an argument of {self} diverges")
        value = self.func(*limits)
        return (
            value
            if value != 0
            else self.rewrite(sp.erfc).rewrite(sp.erf).as_leading_term(variable, logx=logx, cdir=cdir)
        )

    def _eval_rewrite_as_tractable(self, *_: Any, **hints: Any) -> sp.Expr:
        return self.rewrite(sp.erfc).rewrite("tractable", **hints)

    def _well_conditioned(self) -> sp.Expr:
        return self.rewrite(sp.erfc)

    def _eval_evalf(self, prec: int) -> sp.Expr | None:
        sizes = [abs(argument.evalf(3)) for argument in self.args]
        if not all(size.is_Number for size in sizes):
            return None
        # In a tail, an error in the argument is magnified by its square.
        digits = prec // 3 + 5 + 2 * int(max(sizes) + 1).bit_length() // 3
        return self._well_conditioned().evalf(digits, maxn=10 * digits + 500)

    def _pythoncode(self, printer: Any) -> str:
        return f"(1*({printer._print(self._well_conditioned())}))"

    _mpmathcode = _numpycode = _pythoncode


class H(_FromErfc):
    """The Gaussian tail H(t) = ∫_t^∞ Dξ."""

    nargs = 1

    @classmethod
    def eval(cls, t: sp.Expr) -> sp.Expr | None:
        return {sp.oo: sp.S.Zero, -sp.oo: sp.S.One, sp.S.Zero: sp.S.Half}.get(t)

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        return -density(self.args[0])

    def _eval_rewrite_as_erfc(self, t: sp.Expr, **_: Any) -> sp.Expr:
        return sp.erfc(t / sp.sqrt(2)) / 2


class GaussianMass(_FromErfc):
    """∫_a^b Dξ = H(a) − H(b), kept whole so that it can be evaluated in whichever tail loses no digits."""

    nargs = 2

    @classmethod
    def eval(cls, lower: sp.Expr, upper: sp.Expr) -> sp.Expr | None:
        if upper == sp.oo:
            return H(lower)
        if lower == -sp.oo:
            return H(negated(upper))
        if upper == -sp.oo or lower == sp.oo:
            return -cls(upper, lower)
        return sp.S.Zero if lower == upper else None

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        return (-1) ** argindex * density(self.args[argindex - 1])

    def _eval_rewrite_as_erfc(self, lower: sp.Expr, upper: sp.Expr, **_: Any) -> sp.Expr:
        return (H(lower) - H(upper)).rewrite(sp.erfc)

    def _well_conditioned(self) -> sp.Expr:
        lower, upper = (end / sp.sqrt(2) for end in self.args)
        middle = (sp.re(lower + upper) if self.has(sp.I) else lower + upper).evalf()
        # SymPy would turn erfc(−t) into 2 − erfc(t), which is the cancellation to avoid.
        right, left = (
            sp.erfc(a, evaluate=False) / 2 - sp.erfc(b, evaluate=False) / 2
            for a, b in ((lower, upper), (-upper, -lower))
        )
        return sp.Piecewise(
            (right, middle > 1), (left, middle < -1), ((sp.erf(upper) - sp.erf(lower)) / 2, True)
        )

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        lower, upper = map(printer._print, self.args)
        return rf"H{'^{' + exp + '}' if exp else ''}\!\left({lower},\; {upper}\right)"


class TruncatedMoment(Numerical, sp.Function):
    """TruncatedMoment(n, a, b, lower, upper) is ∫ Dt tⁿ exp(a t² + b t). From a = ½ on, the square cannot be completed to a Gaussian."""

    nargs = 5

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        power, square, linear, *ends = self.args
        if argindex <= 3:
            return TruncatedMoment(power + 4 - argindex, square, linear, *ends)
        end = ends[argindex - 4]
        return (
            (-1) ** (argindex + 1)
            * end**power
            * sp.exp((square - sp.S.Half) * end**2 + linear * end)
            / sp.sqrt(2 * sp.pi)
        )

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        power, square, linear, lower, upper = self.args
        t = sp.Symbol("t")
        integrand = printer._print(t**power * sp.exp(square * t**2 + linear * t))
        integral = rf"\int_{{{printer._print(lower)}}}^{{{printer._print(upper)}}} Dt\; {integrand}"
        return rf"\left({integral}\right)^{{{exp}}}" if exp else integral


def negated(expr: sp.Expr) -> sp.Expr:
    """−expr, with the sign taken into a bracket where there is one."""
    factors = list(sp.Mul.make_args(expr))
    for place, factor in enumerate(factors):
        if factor.is_Add:
            return sp.Mul(*factors[:place], -factor, *factors[place + 1 :])
    return -expr
