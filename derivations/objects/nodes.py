"""Expressions that stay folded until a rule opens them: traces, determinants, extrema and minima."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial, singledispatch
from typing import Any

import sympy as sp

from derivations.errors import NotDerivable


# SymPy asks a node for these. The layers above know how, and register themselves: notation and the checks' quadrature.
@singledispatch
def as_latex(node: Any) -> str:
    raise NotImplementedError


@singledispatch
def as_number(node: Any, bits: int) -> sp.Expr | None:
    raise NotImplementedError


@singledispatch
def as_code(node: Any, printer: Any) -> str:
    raise NotImplementedError


class Folded(sp.Expr):
    """A scalar that prints the same under `sympy.latex` as in the book."""

    is_commutative = True

    def __new__(cls, *args: Any) -> Any:
        return super().__new__(cls, *(sp.sympify(argument, strict=True) for argument in args))

    def _latex(self, printer: Any) -> str:
        return as_latex(self)

    def _sympystr(self, printer: Any) -> str:
        return f"{type(self).__name__}({', '.join(map(printer._print, self.args))})"


class Numerical:
    """Gives a folded node a value under `evalf` and `sympy.lambdify`, where two quadratures agree on it."""

    def _eval_evalf(self: Any, prec: int) -> sp.Expr | None:
        return None if self.free_symbols else as_number(self, prec)

    def _pythoncode(self: Any, printer: Any) -> str:
        return as_code(self, printer)

    _mpmathcode = _numpycode = _pythoncode


class Binder(Numerical, Folded):
    """A folded expression with bound variables, which `subs` and `free_symbols` leave alone."""

    @property
    def bound(self) -> tuple[sp.Symbol, ...]:
        raise NotImplementedError

    @property
    def free_symbols(self) -> set[sp.Basic]:
        return set(self._free_symbols())

    @sp.cacheit  # type: ignore[untyped-decorator]
    def _free_symbols(self) -> set[sp.Basic]:
        """Cached, as every level of a deep nest asks for those of the levels inside it."""
        inside, bound = set().union(*(argument.free_symbols for argument in self.args)), self.bound
        return {symbol for symbol in inside.difference(bound) if symbol.is_Symbol or not symbol.has(*bound)}

    def _eval_subs(self, old: sp.Basic, new: sp.Basic) -> sp.Expr | None:
        if old in self.bound:
            return self
        if old in self.free_symbols and new.free_symbols & set(self.bound):
            raise NotDerivable(f"substituting {new} would capture a variable that is bound: rename it first")
        return None


class ReplicaMatrix(sp.Symbol):
    """A symmetric r × r matrix with no ansatz yet. In a sum with it, a number means that multiple of I."""


overlap_matrix = ReplicaMatrix("Qmatrix")
conjugate_matrix = ReplicaMatrix("Qmatrix_hat")
# For correlated data: the overlaps of the Fourier variables u, and their conjugate.
dual_matrix = ReplicaMatrix("Qmatrix_u")
dual_conjugate_matrix = ReplicaMatrix("Qmatrix_u_hat")


class Tr(Folded):
    """The trace of the product of its arguments."""


class MatrixProduct(Folded):
    """The product of its arguments in this order, inside a trace or a determinant."""


class TraceOf(Folded):
    """TraceOf(Lambda((p, s), f), A, B) is Tr f(A, B)."""


class Haar(sp.Function):
    """Haar(x, y, i, j) is the function F(x, y) of eq. (79), differentiated i times in x and j times in y."""

    nargs = 4

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        first, second, i, j = self.args
        return Haar(first, second, i + (argindex == 1), j + (argindex == 2))

    @staticmethod
    def given_by(function: sp.Lambda) -> Callable[..., sp.Expr]:
        """The replacement for `Haar` when F is this function."""
        return partial(Haar._value, function)

    @staticmethod
    def _value(function: sp.Lambda, first: sp.Expr, second: sp.Expr, *orders: int) -> sp.Expr:
        derivative = function.expr.diff(*zip(function.variables, orders, strict=True))
        return sp.Lambda(function.variables, derivative)(first, second)

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        first, second, i, j = self.args
        derivatives = r"\partial_1 " * int(i) + r"\partial_2 " * int(j)
        return rf"{derivatives}F\!\left({printer._print(first)},\; {printer._print(second)}\right)"


class Det(Folded):
    """The determinant of its argument."""


class QuadraticForm(Binder):
    """QuadraticForm(M, w[a], (a, 1, r)) is Σ_ab w[a] M_ab w[b]."""

    @property
    def bound(self) -> tuple[sp.Symbol, ...]:
        return (self.args[2][0],)


class Extremum(Binder):
    """Extremum(f, *variables) is the value of f where it is stationary in the variables."""

    @property
    def bound(self) -> tuple[sp.Symbol, ...]:
        return self.args[1:]


class OverlapIntegral(Binder):
    """OverlapIntegral(f, Q, Q̂, n) is ∫dQ dQ̂ f for overlaps of n-vectors, with δ normalised to one."""

    @property
    def bound(self) -> tuple[sp.Symbol, ...]:
        return self.args[1:3]

    @property
    def sites(self) -> sp.Expr:
        return self.args[3]


class OrderIntegral(Binder):
    """OrderIntegral(f, M[a], M̂[a], n) is ∫dM dM̂ f for another mean over n sites, with δ normalised to one."""

    @property
    def bound(self) -> tuple[sp.Symbol, ...]:
        return tuple(symbol for part in self.args[1:3] for symbol in part.atoms(sp.Symbol))

    sites = OverlapIntegral.sites


class SlopeAtZero(Binder):
    """SlopeAtZero(f, r) is the limit of ∂f/∂r as r → 0."""

    @property
    def bound(self) -> tuple[sp.Symbol, ...]:
        return self.args[1:]


class Minimum(Binder):
    """Minimum(f, z) is the least value of f over real z."""

    is_real = True

    @property
    def bound(self) -> tuple[sp.Symbol, ...]:
        return self.args[1:]

    def as_envelope(self) -> sp.Expr:
        """With a quadratic part of the function as the penalty of a `Moreau` envelope."""
        function, *variables = self.args
        terms = linear_terms(function)
        low = [t for t in terms if t.is_polynomial(*variables) and sp.degree(t, variables[0]) <= 2]
        penalty = sp.Add(*low)
        if len(variables) != 1 or sp.degree(penalty, variables[0]) != 2:
            raise NotDerivable(
                f"{function} has no term that is quadratic in one variable, such as (z − h)²/2χ"
            )
        (z,), cost = variables, sp.Add(*(term for term in terms if term not in low))
        susceptibility = sp.cancel(1 / penalty.diff(z, 2))
        field = sp.expand(sp.cancel(-susceptibility * penalty.diff(z).subs(z, 0)))
        return sp.cancel(sp.expand(penalty.subs(z, field))) + Moreau(cost, z, field, susceptibility)


class Moreau(Binder):
    """Moreau(V, z, h, χ) is the envelope min_z [V + (z − h)²/2χ]."""

    is_real = True

    @property
    def bound(self) -> tuple[sp.Symbol, ...]:
        return (self.args[1],)

    def unfold(self) -> Minimum:
        cost, variable, field, susceptibility = self.args
        return Minimum(cost + (variable - field) ** 2 / (2 * susceptibility), variable)


def outermost(expr: sp.Basic, kind: type | tuple[type, ...]) -> list[Any]:
    """The distinct subexpressions of this kind that lie inside no other one, in order."""
    if isinstance(expr, kind):
        return [expr]
    return list(dict.fromkeys(found for argument in expr.args for found in outermost(argument, kind)))


def the_only(expr: sp.Basic, kind: type) -> Any:
    found = outermost(expr, kind)
    if len(found) != 1:
        raise NotDerivable(f"expected one {kind.__name__} in the expression, found {len(found)}")
    return found[0]


def require_unused(expr: sp.Basic, *symbols: sp.Symbol) -> None:
    """Before a rule binds these symbols around `expr`, or sets them free in it."""
    for symbol in symbols:
        if expr.has(symbol):
            raise NotDerivable(f"the rule needs the symbol {symbol}, which already stands in the expression")


def rewrite(expr: sp.Expr, rule: Callable[[Any], sp.Expr | None], wanted: str) -> sp.Expr:
    """Apply `rule` to the outermost subexpressions for which it returns something."""
    changes = {}
    traversal = sp.preorder_traversal(expr)
    for node in traversal:
        if (replacement := rule(node)) is not None:
            changes[node] = replacement
            traversal.skip()
    if not changes:
        raise NotDerivable(f"the expression holds no {wanted}")
    return expr.xreplace(changes)


def linear_terms(expr: sp.Expr) -> list[sp.Expr]:
    """The terms of `expr` with outer brackets multiplied out. Algebraic factors like 1 − q stay whole."""
    terms = []
    for term in sp.Add.make_args(expr):
        factors = sp.Mul.make_args(term)
        brackets = [factor for factor in factors if factor.is_Add and factor.has(Folded, sp.Function)]
        if not brackets:
            terms.append(term)
            continue
        rest = [factor for factor in factors if factor is not brackets[0]]
        terms += [part for inner in brackets[0].args for part in linear_terms(sp.Mul(inner, *rest))]
    return terms


def factored(expr: sp.Expr, how: Callable[[sp.Expr], sp.Expr] = sp.factor) -> sp.Expr:
    """SymPy would take exp(nt) for a polynomial of degree n, so where n is large it goes in as a name."""
    steep = (
        power
        for power in expr.atoms(sp.exp)
        if any(max(abs(n.p), n.q) > 16 for n in power.atoms(sp.Rational))
    )
    names = {power: sp.Dummy(positive=True) for power in steep}
    return how(expr.xreplace(names)).xreplace({name: power for power, name in names.items()})


def collected(terms: list[sp.Expr]) -> sp.Expr:
    """Add up the coefficients of each logarithm and average."""
    groups: dict[sp.Expr, sp.Expr] = {}
    algebraic = []
    for term in terms:
        coefficient, atom = term.as_independent(sp.log, Binder, as_Add=False)
        if atom == 1:
            algebraic.append(term)
        else:
            groups[atom] = groups.get(atom, 0) + coefficient
    return sp.Add(*algebraic, *(sp.Mul(*sp.Mul.make_args(factored(c)), atom) for atom, c in groups.items()))
