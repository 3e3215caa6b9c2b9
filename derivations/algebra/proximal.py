"""The Moreau envelope of a smooth convex cost, through the point at which its minimum is reached."""

from __future__ import annotations

import sympy as sp

from derivations.algebra.envelope import opening_minima
from derivations.checks import branches, routes
from derivations.errors import NotDerivable
from derivations.objects.averages import GaussianAverage, Smoothed
from derivations.objects.nodes import Binder, Moreau, rewrite
from derivations.step import rule
from derivations.symbols import beta, chi, u


class Proximal(Binder):
    """Proximal(v′, z, h, χ) is the z that solves z + χv′(z) = h. It has no closed form, but its derivatives do."""

    is_real = True

    @property
    def bound(self) -> tuple[sp.Symbol, ...]:
        return (self.args[1],)

    def fdiff(self, argindex: int) -> sp.Expr:
        """In the field (3) or in χ (4), by the implicit function theorem."""
        slope, z, field, susceptibility = self.args
        arguments = sp.Dummy(), sp.Dummy()
        equation = z + arguments[1] * slope - arguments[0]
        change = -equation.diff(arguments[argindex - 3]) / equation.diff(z)
        return change.xreplace({z: self, arguments[0]: field, arguments[1]: susceptibility})

    def _eval_derivative(self, symbol: sp.Symbol) -> sp.Expr:
        slope, z, _, susceptibility = self.args
        explicit = (
            -susceptibility * slope.diff(symbol).xreplace({z: self}) * self.fdiff(3) if symbol != z else 0
        )
        return explicit + sum(self.fdiff(place + 1) * self.args[place].diff(symbol) for place in (2, 3))


def centres(cost: sp.Expr, z: sp.Symbol) -> list[sp.Expr]:
    """Zero, and the zeros of the parts of the cost that are linear in z: where it is likely to look simplest."""
    parts = (part for part in sp.preorder_traversal(cost) if part.is_Add and part.has(z))
    zeros = (
        -part.subs(z, 0) / part.diff(z) for part in parts if part.diff(z).is_number and part.diff(z) != 0
    )
    return list(dict.fromkeys([sp.S.Zero, *zeros]))


def _factored(expr: sp.Expr) -> sp.Expr:
    """With a positive symbol for each exponential: SymPy would factor 1 + exp(nz) as a polynomial of degree n."""
    expr = expr.rewrite([sp.cosh, sp.sinh], sp.exp)
    names: dict[sp.Expr, sp.Expr] = {}
    roots: dict[sp.Expr, sp.Dummy] = {}  # by exponent
    for power in sorted(
        expr.atoms(sp.exp), key=lambda power: (abs(power.exp.as_content_primitive()[0]), str(power))
    ):
        ratios = ((sp.cancel(power.exp / exponent), root) for exponent, root in roots.items())
        related = [root**ratio for ratio, root in ratios if ratio.is_Integer and abs(ratio) <= 8]
        names[power] = related[0] if related else roots.setdefault(power.exp, sp.Dummy(positive=True))
    return sp.factor(expr.xreplace(names), deep=True)


def _never_negative(expr: sp.Expr, z: sp.Symbol, shifts: list[sp.Expr]) -> bool:
    """As SymPy's assumptions prove it, around one of these points."""
    return bool(expr.is_nonnegative) or any(
        _factored(expr.subs(z, z + shift)).is_nonnegative for shift in shifts
    )


def is_convex(cost: sp.Expr, z: sp.Symbol) -> bool:
    """True only if the cost is proved real and convex for every z."""
    shifts = centres(cost, z)
    curvatures = (term.diff(z, 2) for term in sp.Add.make_args(cost))
    return any(cost.subs(z, z + shift).is_real for shift in shifts) and (
        all(_never_negative(part, z, shifts) for part in curvatures)
        or _never_negative(cost.diff(z, 2), z, shifts)
    )


@rule("Minimise over z, at the proximal point", routes.pointwise, reads=[chi])
def minimise_smoothly(expr: sp.Expr) -> sp.Expr:
    """Open each minimum of a smooth convex cost v plus (z − h)²/2χ. At the minimum, z − h is −χv′(z)."""

    def opened(envelope: Moreau) -> sp.Expr:
        cost, z, field, susceptibility = envelope.args
        if any(
            switch.has(z) for switch in cost.atoms(*branches.SWITCHES, *branches.STAIRCASES)
        ) or not is_convex(cost, z):
            raise NotDerivable(f"the cost {cost} is not known to be smooth and convex")
        point = Proximal(cost.diff(z), z, field, susceptibility)
        return (cost + susceptibility * cost.diff(z) ** 2 / 2).xreplace({z: point})

    return opening_minima(expr, opened)


@rule("Centre the inner average on its peak", routes.innermost)
def around_the_peak(expr: sp.Expr) -> sp.Expr:
    """exp(−βv) times a Gaussian in h peaks at the proximal point. What is left of it there stays of order one at any β."""

    def shifted(average: Smoothed) -> tuple[sp.Expr, sp.Expr]:
        """The logarithm of the peak's height, and the average relative to it."""
        function, field, mean, width, order = average.args
        if not isinstance(function, sp.exp) or (cost := sp.expand_mul(-function.exp / beta, deep=False)).has(
            beta
        ):
            raise NotDerivable(f"{function} is not a Boltzmann factor")
        peak = Proximal(cost.diff(field), field, mean, beta * width**2)
        value, slope = (part.xreplace({field: peak}) for part in (cost, cost.diff(field)))
        rise = cost.xreplace({field: peak + width * u}) - value - slope * width * u
        rest = GaussianAverage(sp.hermite_prob(order, u - beta * width * slope) * sp.exp(-beta * rise), u)
        return -beta * (value + beta * width**2 * slope**2 / 2), rest

    def centred(node: sp.Basic) -> sp.Expr | None:
        if isinstance(node, sp.log) and isinstance(node.args[0], Smoothed):
            height, rest = shifted(node.args[0])
            return height + sp.log(rest)
        if not isinstance(node, Smoothed):
            return None
        height, rest = shifted(node)
        return sp.exp(height) * rest

    return rewrite(expr, centred, "convolution")
