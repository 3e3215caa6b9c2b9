"""Rules for traces, determinants and Gaussian integrals over replica space."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import pairwise
from typing import Any

import sympy as sp

from derivations.checks import routes
from derivations.errors import NotDerivable
from derivations.objects.averages import Average, CorrelatedAverage, GaussianAverage, PriorAverage
from derivations.objects.covariance import Entry
from derivations.objects.nodes import (
    Det,
    MatrixProduct,
    QuadraticForm,
    ReplicaMatrix,
    Tr,
    TraceOf,
    linear_terms,
    rewrite,
)
from derivations.objects.parisi import ParisiMatrix, filled_in
from derivations.step import rule
from derivations.symbols import r

# Which arguments of a node are matrices.
_MATRIX_ARGUMENTS = {
    Tr: range(99),
    TraceOf: range(1, 99),
    Det: (0,),
    QuadraticForm: (0,),
    Entry: (0,),
    CorrelatedAverage: (3,),
}


def _counted(total: sp.Sum) -> sp.Expr:
    """A sum of equal terms is a multiple."""
    return total if total.function.has(*total.variables) else total.doit(deep=False)


def entrywise(function: sp.Expr, row: sp.Symbol, column: sp.Symbol) -> ParisiMatrix:
    """The matrix whose entries are a function of those of Parisi matrices. It has the same blocks."""
    entries = function.atoms(Entry)
    fitting = all(isinstance(e.args[0], ParisiMatrix) and {*e.args[1:]} == {row, column} for e in entries)
    if not fitting or len({entry.args[0].sizes for entry in entries}) != 1:
        raise NotDerivable(
            f"{function} is not a function of the entries ({row}, {column}) of Parisi matrices with the same blocks"
        )
    sizes = next(iter(entries)).args[0].sizes
    values = [
        function.xreplace({entry: entry.args[0].entries[level] for entry in entries})
        for level in range(len(sizes))
    ]
    if sp.Tuple(*values).has(row, column):
        raise NotDerivable(
            f"{function} depends on the replicas through more than the entries: give each vector an ansatz"
        )
    return ParisiMatrix.from_entries(sizes[:-1], values)


@rule("Count the entries of each value", routes.identity)
def count_entries(expr: sp.Expr) -> sp.Expr:
    """Open a sum of any function of a Parisi matrix's entries: over all of them, over a < b, or along the diagonal.

    In each row, q_i stands x_i − x_{i+1} times, and the diagonal once.
    """

    def counted(node: sp.Basic) -> sp.Expr | None:
        if not (
            isinstance(node, sp.Sum) and any(isinstance(e.args[0], ParisiMatrix) for e in node.atoms(Entry))
        ):
            return None
        (row, *inner), (column, *outer) = node.limits[0], node.limits[-1]
        matrix = entrywise(node.function, row, column)
        size, diagonal = matrix.sizes[0], matrix.entries[-1]
        counts = (wider - narrower for wider, narrower in pairwise(matrix.sizes))
        beside = sp.Add(*(n * value for n, value in zip(counts, matrix.entries, strict=False)))
        if (
            outer == [1, size]
            and len(node.limits) <= 2
            and inner in ([1, size], [1, column - 1], [column + 1, size])
        ):
            return size * (diagonal if row == column else beside + diagonal if inner == outer else beside / 2)
        raise NotDerivable(
            f"{node} runs neither over all the entries, nor over a < b, nor along the diagonal"
        )

    return rewrite(expr, counted, "sum over the entries of a Parisi matrix")


@rule("Restrict the matrices to Parisi's form", routes.ansatz, "ansatz")
def impose_ansatz(expr: sp.Expr, matrices: Mapping[sp.Symbol, Any]) -> sp.Expr:
    """Put a Parisi matrix for each general replica matrix. A vector such as M[a] is given one number for all its entries."""
    vectors = {v: sp.S(matrices[v.base.label]) for v in expr.atoms(sp.Indexed) if v.base.label in matrices}
    matrices = {name: m for name, m in matrices.items() if all(name != v.base.label for v in vectors)}
    if not all(
        isinstance(name, ReplicaMatrix) and isinstance(m, ParisiMatrix) for name, m in matrices.items()
    ):
        raise NotDerivable(
            "the ansatz must give a ParisiMatrix for each MatrixSymbol, and a number for each vector"
        )
    if any(isinstance(value, ParisiMatrix) for value in vectors.values()):
        raise NotDerivable("the ansatz must give a number for a vector, and not a matrix")
    expr = (
        expr.xreplace(vectors).replace(lambda node: isinstance(node, sp.Sum), _counted) if vectors else expr
    )

    def matrix_in(part: sp.Basic) -> ParisiMatrix:
        return (
            entrywise(filled(part.expr), *part.variables)
            if isinstance(part, sp.Lambda)
            else filled_in(part, matrices)
        )

    def filled(node: sp.Basic) -> sp.Basic:
        if not node.has(*matrices):
            return node
        if node in matrices:
            raise NotDerivable(
                f"the matrix {node} stands outside a trace, a determinant and a quadratic form"
            )
        places = next((where for kind, where in _MATRIX_ARGUMENTS.items() if isinstance(node, kind)), ())
        return node.func(
            *(
                matrix_in(part) if k in places and part.has(*matrices) else filled(part)
                for k, part in enumerate(node.args)
            )
        )

    return filled(expr)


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

    def product(*factors: sp.Basic) -> sp.Expr:
        eigenvalues = sp.symbols(f"p:{len(factors)}", cls=sp.Dummy)
        return TraceOf(sp.Lambda(eigenvalues, sp.Mul(*eigenvalues)), *factors)

    expr = expr if expr.has(TraceOf) else expr.replace(Tr, product)
    return rewrite(expr, value, "trace of a function of Parisi matrices")


@rule("Multiply the eigenvalues", routes.identity)
def determinant(expr: sp.Expr) -> sp.Expr:
    """Open each determinant of a Parisi matrix: the eigenvalues, raised to their multiplicities."""

    def value(node: sp.Basic) -> sp.Expr | None:
        return (
            node.args[0].det() if isinstance(node, Det) and isinstance(node.args[0], ParisiMatrix) else None
        )

    return rewrite(expr, value, "determinant of a Parisi matrix")


@rule("Choose a Gaussian prior", routes.gaussian_prior, "definition")
def gaussian_prior(expr: sp.Expr, variance: sp.Expr = sp.S.One) -> sp.Expr:
    """P_w = N(0, variance). With Q_aa = 1 this is the uniform measure on the sphere; with Q_aa free it is a ridge penalty."""
    if not expr.has(PriorAverage):
        raise NotDerivable("the expression holds no prior")
    if sp.S(variance).is_nonpositive:
        raise NotDerivable(f"a variance must be positive; got {variance}")

    def gaussian(prior: PriorAverage) -> sp.Expr:
        forms = {form: variance * form for form in prior.atoms(QuadraticForm) if form.has(prior.label)}
        weights = {w: sp.sqrt(variance) * w for w in prior.atoms(sp.Indexed) if w.base.label == prior.label}
        scaled = prior.integrand.xreplace(forms | (weights or {prior.label: sp.sqrt(variance) * prior.label}))
        return GaussianAverage(scaled, *prior.args[1:])

    return expr.replace(lambda node: isinstance(node, PriorAverage), gaussian)


def quadratic_exponent(average: Average) -> tuple[sp.Expr, QuadraticForm] | None:
    """c and wᵀMw, if this is the average of exp(c wᵀMw) over w."""
    if not isinstance(average.integrand, sp.exp):
        return None
    coefficient, form = average.integrand.exp.as_independent(QuadraticForm, as_Add=False)
    if (
        isinstance(form, QuadraticForm)
        and form.args[1] == average.variable
        and not coefficient.has(average.label)
    ):
        return coefficient, form
    return None


@rule("Do the r-dimensional Gaussian integral", routes.identity)
def gaussian_determinant(expr: sp.Expr) -> sp.Expr:
    """E_w exp(c wᵀMw) → det(I − 2cM)^(−1/2)."""

    def integral(node: sp.Basic) -> sp.Expr | None:
        if not (isinstance(node, GaussianAverage) and (exponent := quadratic_exponent(node))):
            return None
        coefficient, form = exponent
        if node.ranges != (form.args[2],):
            return None
        matrix, general = form.args[0], ReplicaMatrix("M")
        if isinstance(matrix, ParisiMatrix):
            return 1 / sp.sqrt(Det(filled_in(1 - 2 * coefficient * general, {general: matrix})))
        return 1 / sp.sqrt(Det(1 - 2 * coefficient * matrix))

    return rewrite(expr, integral, "Gaussian average of the exponential of a quadratic form")


def as_scalars(expr: sp.Expr) -> sp.Expr:
    """The function g for which traces and log-determinants add up to Tr g."""
    opened = expr.replace(TraceOf, lambda f, *matrices: f(*matrices))
    return opened.replace(Tr, sp.Mul).replace(Det, sp.Mul).replace(MatrixProduct, sp.Mul)


def stationary_matrix(expr: sp.Expr, matrix: ReplicaMatrix) -> sp.Expr:
    """Solve ∂/∂M = 0. The matrix gradient of Tr g(M) is the ordinary derivative g′(M)."""
    terms = sp.Add(*linear_terms(expr)).as_independent(matrix, as_Add=True)[1]
    for term in sp.Add.make_args(terms):
        part = term.as_independent(ReplicaMatrix, as_Add=False)[1]
        if not isinstance(
            part.args[0].as_base_exp()[0] if isinstance(part, sp.log) else part,
            Det if isinstance(part, sp.log) else Tr,
        ):
            raise NotDerivable(f"{term} is not a multiple of a trace, or of the logarithm of a determinant")
    if len(terms.atoms(ReplicaMatrix)) > 2:
        raise NotDerivable(f"{matrix} is coupled to several matrices, which need not commute")
    slope = sp.fraction(sp.together(as_scalars(terms).diff(matrix)))[0]
    polynomial = sp.Poly(slope, matrix) if slope.is_polynomial(matrix) else None
    if polynomial is None or polynomial.degree() != 1:
        raise NotDerivable(f"the stationarity condition for {matrix} is not linear")
    return sp.expand(-polynomial.nth(0) / polynomial.nth(1))


@rule("Extremise over the conjugate matrix", routes.stationary, reads=[r])
def eliminate(expr: sp.Expr, matrix: ReplicaMatrix) -> sp.Expr:
    """Put for `matrix` the value at which the expression is stationary in it."""
    if not isinstance(matrix, ReplicaMatrix):
        raise NotDerivable(f"{matrix} is not a matrix: use `extremise` for a number")
    rest, terms = sp.Add(*linear_terms(expr)).as_independent(matrix, as_Add=True)
    terms = terms.replace(MatrixProduct, sp.Mul)
    solution = stationary_matrix(expr, matrix)

    def linear_trace(*factors: sp.Expr) -> sp.Expr:
        parts = (
            term.as_independent(ReplicaMatrix, as_Add=False)
            for term in sp.Add.make_args(sp.expand(sp.Mul(*factors)))
        )
        return sp.Add(*(number * (r if power == 1 else Tr(power)) for number, power in parts))

    def power_out(argument: sp.Expr) -> sp.Expr:
        number, rest = sp.factor(argument).as_independent(ReplicaMatrix, as_Add=False)
        base, power = rest.as_base_exp()
        return number**r if rest == 1 else Det(base) ** power if number == 1 else Det(number * rest)

    solved = terms.xreplace({matrix: solution}).replace(Tr, linear_trace).replace(Det, power_out)
    return rest + sp.expand_log(solved, force=True)  # of determinants, which are positive
