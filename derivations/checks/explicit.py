"""Write an expression out at integer sizes: every sum, product, matrix and family, entry by entry."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping
from typing import Any

import sympy as sp

from derivations.objects.averages import Average, Cascade, CorrelatedAverage, Smoothed
from derivations.objects.covariance import Entry
from derivations.objects.measures import FiniteSum, Lebesgue, integral
from derivations.objects.nodes import (
    Det,
    Extremum,
    MatrixProduct,
    Moreau,
    OrderIntegral,
    OverlapIntegral,
    QuadraticForm,
    ReplicaMatrix,
    Tr,
    TraceOf,
)
from derivations.objects.parisi import ParisiMatrix
from derivations.objects.ranges import Spin, Within
from derivations.symbols import r

Sizes = Mapping[sp.Symbol, Any]

_MOST_TERMS = 500


class TooManyTerms(NotImplementedError):
    """Larger sizes would not do either."""


class Jointly(sp.Expr):
    """Jointly(f, variables, covariance rows): a correlated Gaussian average, written out."""

    is_commutative = True

    @property
    def free_symbols(self) -> set[sp.Basic]:
        return (self.args[0].free_symbols - set(self.args[1])) | self.args[2].free_symbols


class Diagonalised(sp.Expr):
    """Diagonalised(f, rows of A, rows of B): Tr f(A, B) for commuting matrices, written out."""

    is_commutative = True


class LatticeSum(sp.Expr):
    """LatticeSum(f, entries of Q, entries of Q̂, r, d): ∫dQ dQ̂ for weights in {0, 1}."""

    is_commutative = True

    @property
    def free_symbols(self) -> set[sp.Basic]:
        return self.args[0].free_symbols - {*self.args[1], *self.args[2]}


def write_out(expr: sp.Basic, sizes: Sizes) -> sp.Basic:
    """`sizes` gives r, x, d, m and any free index. A matrix symbol may be given its entries there too."""
    match expr:
        case sp.Indexed():
            return _member(expr.base.label, *(write_out(index, sizes) for index in expr.indices))
        case sp.Sum() | sp.Product():
            join = sp.Add if isinstance(expr, sp.Sum) else sp.Mul
            return join(*(write_out(expr.function, inner) for inner in each(expr.limits[::-1], sizes)))
        case Entry():
            row, column = (write_out(index, sizes) - 1 for index in expr.args[1:])
            return _matrix(expr.args[0], sizes)[row, column]
        case Tr():
            return sp.prod(_matrix(factor, sizes) for factor in expr.args).trace()
        case TraceOf():
            return _trace_of(expr.args[0], [_matrix(matrix, sizes) for matrix in expr.args[1:]])
        case Det():
            matrix = _matrix(expr.args[0], sizes).to_DM()
            return matrix.domain.to_sympy(matrix.det())
        case QuadraticForm():
            vector = sp.Matrix([write_out(expr.args[1], inner) for inner in each([expr.args[2]], sizes)])
            return (vector.T * _matrix(expr.args[0], sizes) * vector)[0]
        case Average():
            return _average(expr, sizes)
        case Moreau() | Smoothed() | Cascade():
            return write_out(expr.unfold(), sizes)
        case Extremum():
            variables = [entry for variable in expr.bound for entry in _entries(variable, sizes)]
            return Extremum(write_out(expr.args[0], sizes), *variables)
        case OverlapIntegral():
            overlaps, conjugates = (sp.Tuple(*_entries(matrix, sizes)) for matrix in expr.bound)
            counts = sp.Integer(sizes[r]), write_out(expr.args[3], sizes)
            return LatticeSum(write_out(expr.args[0], sizes), overlaps, conjugates, *counts)
        case sp.Symbol():
            return sp.sympify(sizes.get(expr, expr), strict=True)
    return expr.func(*(write_out(argument, sizes) for argument in expr.args)) if expr.args else expr


def members(
    binder: Average | OverlapIntegral | OrderIntegral, sizes: Sizes, place: int = 0
) -> list[sp.Symbol]:
    """The variables of an average. Those of an integral, or with `place` 1 their conjugates."""
    variable = binder.args[1 + place]
    if isinstance(binder, OverlapIntegral):
        return _entries(variable, sizes)
    replicas = [(index, sp.S.One, r) for index in getattr(variable, "indices", ())]
    return [write_out(variable, one) for one in each(getattr(binder, "ranges", replicas), sizes)]


def _member(label: sp.Symbol, *indices: Any) -> sp.Symbol:
    if isinstance(label, ReplicaMatrix) and all(sp.S(index).is_Integer for index in indices):
        indices = tuple(sorted(indices))
    name = "_".join(map(str, (label, *indices)))
    if isinstance(label, Within):
        return Within(name, label.lower, label.upper)
    return (Spin if isinstance(label, Spin) else sp.Symbol)(name, real=True)


def each(ranges: Any, sizes: Sizes) -> Iterator[Sizes]:
    """Every value of the indices, outermost first: an inner range may depend on an outer index."""
    if not ranges:
        yield sizes
        return
    (index, first, last), *inner = ranges
    start, stop = write_out(first, sizes), write_out(last, sizes)
    if not (start.is_Integer and stop.is_Integer and stop - start < _MOST_TERMS):
        raise NotImplementedError(f"{index} runs from {start} to {stop}, which cannot be written out")
    for value in range(start, stop + 1):
        yield from each(inner, {**sizes, index: value})


def _rows(matrix: sp.Matrix) -> sp.Tuple:
    return sp.Tuple(*(sp.Tuple(*row) for row in matrix.tolist()))


def _trace_of(function: sp.Lambda, matrices: list[sp.Matrix]) -> sp.Expr:
    if not function.expr.is_polynomial(*function.variables):
        return Diagonalised(function, *map(_rows, matrices))
    return sp.Add(
        *(
            coefficient
            * sp.prod(matrix**power for matrix, power in zip(matrices, powers, strict=True)).trace()
            for powers, coefficient in sp.Poly(function.expr, *function.variables).terms()
        )
    )


def _average(average: Average, sizes: Sizes) -> sp.Expr:
    integrand = write_out(average.integrand, sizes)
    if isinstance(average, CorrelatedAverage):
        return Jointly(
            integrand, sp.Tuple(*members(average, sizes)), _rows(_matrix(average.covariance, sizes))
        )
    terms = 1
    for inner in each(average.ranges, sizes):
        member, *law = (write_out(part, inner) for part in (average.variable, *average.args[3:]))
        if isinstance(average, FiniteSum):
            terms *= len(law[0]) if integrand.has(member) else 1
            if terms > _MOST_TERMS:
                raise TooManyTerms(f"a sum has over {_MOST_TERMS} terms")
            integrand = sp.Add(*(mass * integrand.subs(member, value) for value, mass in law[0]))
        elif isinstance(average, Lebesgue):
            integrand = integral(integrand, member, *law)
        else:
            integrand = average.func(integrand, member, (), *law)
    return integrand


def _entries(variable: sp.Symbol, sizes: Sizes) -> list[sp.Symbol]:
    if not isinstance(variable, ReplicaMatrix):
        return [variable]
    pairs = itertools.combinations_with_replacement(range(1, sizes[r] + 1), 2)
    return [_member(variable, *pair) for pair in pairs]


def _matrix(matrix: sp.Basic, sizes: Sizes) -> sp.Matrix:
    n = sizes[r]
    match matrix:
        case ParisiMatrix():
            total, *_ = blocks = [write_out(size, sizes) for size in matrix.sizes]
            if not all(size.is_Integer and outer % size == 0 for outer, size in itertools.pairwise(blocks)):
                raise NotImplementedError(f"blocks of sizes {blocks} do not nest")
            terms = (
                write_out(coefficient, sizes) * sp.diag(*[sp.ones(size)] * (total // size))
                for size, coefficient in zip(blocks, matrix.coefficients, strict=True)
            )
            return sum(terms, sp.zeros(total))
        case ReplicaMatrix() if matrix in sizes:
            return sizes[matrix]
        case ReplicaMatrix():
            return sp.Matrix(n, n, lambda row, column: _member(matrix, row + 1, column + 1))
        case sp.Lambda():
            ranges = [(index, sp.S.One, r) for index in matrix.variables]
            return sp.Matrix(n, n, [write_out(matrix.expr, inner) for inner in each(ranges, sizes)])
        case sp.Add():
            return sum((_matrix(term, sizes) for term in matrix.args), sp.zeros(n))
        case sp.Mul() | MatrixProduct():
            return sp.prod(_matrix(factor, sizes) for factor in matrix.args)
        case sp.Pow() if matrix.has(ReplicaMatrix):
            return _matrix(matrix.base, sizes) ** matrix.exp
    return write_out(matrix, sizes) * sp.eye(n)
