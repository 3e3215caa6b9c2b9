"""Parisi matrices of symbolic size."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from itertools import pairwise
from operator import add, matmul

import sympy as sp
from sympy.core.symbol import Str

from derivations.errors import NotDerivable
from derivations.objects.nodes import MatrixProduct, ReplicaMatrix


class ParisiMatrix(sp.Basic):
    """The r × r matrix Σ c_i B_i, where B_i = I_{r/x_i} ⊗ J_{x_i} has blocks of ones of size x_i.

    `sizes` runs from r down to 1, so the first B is all ones and the last is the identity.

    >>> r, q = sp.symbols("r q")
    >>> ParisiMatrix.from_entries([r], [q, 1]).spectrum()
    ((q*r - q + 1, 1), (1 - q, r - 1))
    """

    def __new__(
        cls, sizes: Sequence[sp.Expr], coefficients: Sequence[sp.Expr], name: str | Str = ""
    ) -> ParisiMatrix:
        if len(sizes) != len(coefficients) or len(sizes) < 2 or sizes[-1] != 1:
            raise ValueError("a Parisi matrix needs block sizes from r down to 1, and a coefficient for each")
        return super().__new__(cls, sp.Tuple(*sizes), sp.Tuple(*coefficients), Str(str(name)))

    @classmethod
    def from_entries(
        cls, sizes: Sequence[sp.Expr], entries: Sequence[sp.Expr], name: str = ""
    ) -> ParisiMatrix:
        """From the sizes (r, x_1, …, x_k) and the entries (q_0, …, q_k, diagonal)."""
        return cls([*sizes, 1], [inner - outer for outer, inner in pairwise([0, *entries])], name)

    @property
    def sizes(self) -> sp.Tuple:
        return self.args[0]

    @property
    def coefficients(self) -> sp.Tuple:
        return self.args[1]

    @property
    def name(self) -> str:
        return self.args[2].name

    @property
    def steps(self) -> int:
        """The number of steps of replica symmetry breaking."""
        return len(self.sizes) - 2

    @property
    def entries(self) -> tuple[sp.Expr, ...]:
        """(q_0, …, q_k, diagonal)."""
        return tuple(sp.Add(*self.coefficients[: level + 1]) for level in range(len(self.sizes)))

    def __add__(self, other: ParisiMatrix) -> ParisiMatrix:
        self._require_same_blocks(other)
        sums = [ours + theirs for ours, theirs in zip(self.coefficients, other.coefficients, strict=True)]
        return ParisiMatrix(self.sizes, sums)

    def __sub__(self, other: ParisiMatrix) -> ParisiMatrix:
        return self + other * -1

    def __mul__(self, scalar: sp.Expr) -> ParisiMatrix:
        if isinstance(scalar, ParisiMatrix):
            raise TypeError("use @ for the product of two Parisi matrices")
        return ParisiMatrix(self.sizes, [scalar * coefficient for coefficient in self.coefficients])

    __rmul__ = __mul__

    def __neg__(self) -> ParisiMatrix:
        return self * -1

    def __truediv__(self, scalar: sp.Expr) -> ParisiMatrix:
        return self * (1 / sp.S(scalar))

    def __matmul__(self, other: ParisiMatrix) -> ParisiMatrix:
        """B_i B_j is the smaller block size times the B with the larger blocks."""
        self._require_same_blocks(other)
        product = [sp.S.Zero] * len(self.sizes)
        for left, ours in enumerate(self.coefficients):
            for right, theirs in enumerate(other.coefficients):
                product[min(left, right)] += self.sizes[max(left, right)] * ours * theirs
        return ParisiMatrix(self.sizes, product)

    def trace(self) -> sp.Expr:
        return self.sizes[0] * self.entries[-1]

    def spectrum(self) -> tuple[tuple[sp.Expr, sp.Expr], ...]:
        """Pairs (eigenvalue, multiplicity), the uniform vector's first.

        A vector that is constant on the blocks of one level, and sums to zero over each larger block,
        is multiplied by x_i by the B_i of that level and below, and is annihilated by the others.
        """
        weights = [size * coefficient for size, coefficient in zip(*self.args[:2], strict=True)]
        blocks = [0, *(self.sizes[0] / size for size in self.sizes)]
        return tuple(
            (sp.Add(*weights[level:]), more - fewer) for level, (fewer, more) in enumerate(pairwise(blocks))
        )

    def det(self) -> sp.Expr:
        return sp.Mul(*(eigenvalue**multiplicity for eigenvalue, multiplicity in self.spectrum()))

    def apply(self, function: Callable[[sp.Expr], sp.Expr]) -> ParisiMatrix:
        """The matrix with the same eigenvectors, and `function` of each eigenvalue."""
        # Between two equal block sizes there is no eigenvector, and any finite value will do.
        values = [
            *(function(eigenvalue) if count != 0 else sp.S.Zero for eigenvalue, count in self.spectrum()),
            0,
        ]
        gaps = [outer - inner for outer, inner in pairwise(values)]
        return ParisiMatrix(self.sizes, [gap / size for gap, size in zip(gaps, self.sizes, strict=True)])

    def inverse(self) -> ParisiMatrix:
        """With the block sizes cancelled from its denominators, so that r can be set to 0."""
        coefficients = self.apply(lambda eigenvalue: 1 / eigenvalue).coefficients
        return ParisiMatrix(self.sizes, [sp.factor(coefficient) for coefficient in coefficients])

    def as_explicit(self) -> sp.ImmutableMatrix:
        """Every entry. The sizes must be integers by now: use `subs` first."""
        if not all(size.is_Integer and size > 0 for size in self.sizes) or any(
            outer % inner for outer, inner in pairwise(self.sizes)
        ):
            raise ValueError(f"block sizes {self.sizes} must be integers, each a multiple of the next")

        def entry(row: int, column: int) -> sp.Expr:
            levels = zip(self.sizes, self.coefficients, strict=True)
            return sp.Add(*(value for size, value in levels if row // size == column // size))

        return sp.ImmutableMatrix(self.sizes[0], self.sizes[0], entry)

    def _require_same_blocks(self, other: ParisiMatrix) -> None:
        if self.sizes != other.sizes:
            raise NotDerivable(f"block sizes differ: {self.sizes} and {other.sizes}")

    def _latex(self, printer: sp.printing.printer.Printer) -> str:
        total, *middle, _ = (printer._print(size) for size in self.sizes)
        blocks = [
            f"J_{{{total}}}",
            *(rf"I_{{{total}/{n}}} \otimes J_{{{n}}}" for n in middle),
            f"I_{{{total}}}",
        ]
        terms = []
        for coefficient, block in zip(self.coefficients, blocks, strict=True):
            text = printer._print(coefficient)
            bracket = coefficient.is_Add or coefficient.could_extract_minus_sign()
            terms.append(rf"\left({text}\right) {block}" if bracket else rf"{text}\, {block}")
        return " + ".join(terms)

    def _repr_latex_(self) -> str:
        return rf"$\displaystyle {sp.latex(self)}$"


def filled_in(expr: sp.Basic, matrices: Mapping[sp.Basic, ParisiMatrix]) -> ParisiMatrix:
    """The value of an expression in general matrices, when they are these. A number means that multiple of I."""
    if expr in matrices:
        return matrices[expr]
    if not expr.has(ReplicaMatrix):
        sizes = next(iter(matrices.values())).sizes
        return ParisiMatrix(sizes, [*[0] * (len(sizes) - 1), expr])
    if expr.is_Pow and not expr.exp.has(ReplicaMatrix):
        base = filled_in(expr.base, matrices)
        if expr.exp.is_Integer:
            return reduce(matmul, [base if expr.exp > 0 else base.inverse()] * abs(int(expr.exp)))
        return base.apply(lambda eigenvalue: eigenvalue**expr.exp)
    if not isinstance(expr, sp.Add | sp.Mul | MatrixProduct):
        raise NotDerivable(f"{expr} stands beside a Parisi matrix, and has no ansatz of its own")
    return reduce(add if expr.is_Add else matmul, (filled_in(part, matrices) for part in expr.args))
