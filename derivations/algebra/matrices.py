"""Rules for traces, determinants and Gaussian integrals over replica space."""

from __future__ import annotations

from collections.abc import Mapping

import sympy as sp

from derivations.algebra.averages import GaussianAverage, PriorAverage
from derivations.algebra.nodes import Det, QuadraticForm, ReplicaMatrix, Tr, TraceOf, rewrite
from derivations.algebra.parisi import ParisiMatrix
from derivations.checks import routes
from derivations.errors import NotDerivable
from derivations.step import rule
from derivations.symbols import r


@rule("Restrict the matrices to Parisi's form", routes.ansatz, "ansatz")
def impose_ansatz(expr: sp.Expr, matrices: Mapping[sp.Symbol, ParisiMatrix]) -> sp.Expr:
    """Put a Parisi matrix for each general replica matrix."""
    return expr.xreplace(dict(matrices))


@rule("Multiply the matrices and take the trace", routes.identity)
def trace(expr: sp.Expr) -> sp.Expr:
    """Open each trace of Parisi matrices, and collect it by their entries."""

    def value(node: sp.Basic) -> sp.Expr | None:
        if not (isinstance(node, Tr) and all(isinstance(factor, ParisiMatrix) for factor in node.args)):
            return None
        product = node.args[0]
        for factor in node.args[1:]:
            product = product @ factor
        sizes = [size for size in product.sizes if size.is_Symbol]
        terms: dict[sp.Expr, sp.Expr] = {}
        for term in sp.Add.make_args(sp.expand(product.trace())):
            entries, count = term.as_independent(*sizes, as_Add=False)
            number, entries = entries.as_coeff_Mul()
            terms[entries] = terms.get(entries, 0) + number * count
        return sp.Add(*(sp.factor(count, *sizes) * entries for entries, count in terms.items()))

    return rewrite(expr, value, "trace of Parisi matrices")


@rule("Sum the function over the eigenvalues", routes.identity)
def trace_by_eigenvalues(expr: sp.Expr) -> sp.Expr:
    """Parisi matrices with the same blocks share their eigenvectors, so Tr f(A, B) is Σ f(a, b)."""

    def value(node: sp.Basic) -> sp.Expr | None:
        if not (
            isinstance(node, TraceOf) and all(isinstance(matrix, ParisiMatrix) for matrix in node.args[1:])
        ):
            return None
        function, *matrices = node.args
        if len({matrix.sizes for matrix in matrices}) != 1:
            raise NotDerivable("the matrices have different blocks")
        constant, rest = function.expr.as_independent(*function.variables, as_Add=True)
        terms = [matrices[0].sizes[0] * constant]
        for pairs in zip(*(matrix.spectrum() for matrix in matrices), strict=True):
            eigenvalues, multiplicities = zip(*pairs, strict=True)
            terms.append(multiplicities[0] * sp.Lambda(function.variables, rest)(*eigenvalues))
        return sp.Add(*terms)

    return rewrite(expr, value, "trace of a function of Parisi matrices")


@rule("Multiply the eigenvalues", routes.identity)
def determinant(expr: sp.Expr) -> sp.Expr:
    """Open each determinant of a Parisi matrix: the eigenvalues, raised to their multiplicities."""

    def value(node: sp.Basic) -> sp.Expr | None:
        return (
            node.args[0].det() if isinstance(node, Det) and isinstance(node.args[0], ParisiMatrix) else None
        )

    return rewrite(expr, value, "determinant of a Parisi matrix")


@rule("Take the logarithm factor by factor", routes.identity)
def expand_logarithms(expr: sp.Expr) -> sp.Expr:
    """log(A^s B^t) → s log A + t log B, for positive A and B."""

    def spread(node: sp.Basic) -> sp.Expr | None:
        if not (isinstance(node, sp.log) and (node.args[0].is_Mul or node.args[0].is_Pow)):
            return None
        factors = (factor.as_base_exp() for factor in sp.Mul.make_args(node.args[0]))
        return sp.Add(*(power * sp.log(base) for base, power in factors))

    return rewrite(expr, spread, "logarithm of a product")


@rule("Choose a Gaussian prior", routes.gaussian_prior, "definition")
def gaussian_prior(expr: sp.Expr) -> sp.Expr:
    """P_w = N(0, 1). Together with Q_aa = 1 this is the uniform measure on the sphere."""
    return rewrite(
        expr, lambda node: GaussianAverage(*node.args) if isinstance(node, PriorAverage) else None, "prior"
    )


@rule("Do the r-dimensional Gaussian integral", routes.identity)
def gaussian_determinant(expr: sp.Expr) -> sp.Expr:
    """E_w exp(c wᵀMw) → det(I − 2cM)^(−1/2)."""

    def integral(node: sp.Basic) -> sp.Expr | None:
        if not (isinstance(node, GaussianAverage) and isinstance(node.integrand, sp.exp)):
            return None
        coefficient, form = node.integrand.exp.as_independent(QuadraticForm, as_Add=False)
        if (
            not isinstance(form, QuadraticForm)
            or form.args[1] != node.variable
            or coefficient.has(node.label)
        ):
            return None
        return 1 / sp.sqrt(Det(1 - 2 * coefficient * form.args[0]))

    return rewrite(expr, integral, "Gaussian average of the exponential of a quadratic form")


def as_scalars(expr: sp.Expr) -> sp.Expr:
    """The function g for which traces and log-determinants add up to Tr g."""
    return expr.replace(TraceOf, lambda f, *matrices: f(*matrices)).replace(Tr, sp.Mul).replace(Det, sp.Mul)


def stationary_matrix(expr: sp.Expr, matrix: ReplicaMatrix) -> sp.Expr:
    """Solve ∂/∂M = 0. The matrix gradient of Tr g(M) is the ordinary derivative g′(M)."""
    scalar = as_scalars(expr.as_independent(matrix, as_Add=True)[1])
    polynomial = sp.Poly(sp.fraction(sp.together(scalar.diff(matrix)))[0], matrix)
    if polynomial.degree() != 1:
        raise NotDerivable(f"the stationarity condition for {matrix} is not linear")
    return sp.expand(-polynomial.nth(0) / polynomial.nth(1))


@rule("Extremise over the conjugate matrix", routes.stationary)
def eliminate(expr: sp.Expr, matrix: ReplicaMatrix) -> sp.Expr:
    """Put for `matrix` the value at which the expression is stationary in it."""
    rest, terms = expr.as_independent(matrix, as_Add=True)
    solution = stationary_matrix(expr, matrix)

    def linear_trace(*factors: sp.Expr) -> sp.Expr:
        parts = (term.as_independent(ReplicaMatrix) for term in sp.Add.make_args(sp.expand(sp.Mul(*factors))))
        return sp.Add(*(number * (r if power == 1 else Tr(power)) for number, power in parts))

    def power_out(argument: sp.Expr) -> sp.Expr:
        base, power = sp.factor(argument).as_base_exp()
        return Det(base) ** power

    solved = terms.xreplace({matrix: solution}).replace(Tr, linear_trace).replace(Det, power_out)
    return rest + sp.expand_log(solved, force=True)
