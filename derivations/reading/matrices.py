"""Matrices and vectors: I, J and ⊗, traces and determinants, entries and quadratic forms."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress

import sympy as sp

from derivations import rules
from derivations.errors import NotDerivable
from derivations.notation.text import plain_text
from derivations.objects.covariance import Entry
from derivations.objects.nodes import (
    Binder,
    Det,
    Haar,
    MatrixProduct,
    QuadraticForm,
    ReplicaMatrix,
    Tr,
    TraceOf,
)
from derivations.objects.parisi import ParisiMatrix
from derivations.objects.plain import in_blocks
from derivations.reading.errors import SizesDiffer, Unknown, Unread
from derivations.reading.names import MATRICES, Name, base_of, group_of, is_bold, is_named
from derivations.reading.scope import Items, Read, Scope, unused
from derivations.reading.scripts import in_order, scripts_of
from derivations.reading.syntax import NOTHING, Node
from derivations.reading.usage import is_block
from derivations.symbols import a, b

IDENTITY = ReplicaMatrix("Imatrix")


def is_matrix(expr: sp.Basic) -> bool:
    if isinstance(expr, Tr | Det | TraceOf | QuadraticForm | Entry | sp.Indexed):
        return False
    return isinstance(expr, ReplicaMatrix) or any(
        map(is_matrix, expr.args[:1] if isinstance(expr, Binder) else expr.args)
    )


def general(scope: Scope, name: Name) -> ReplicaMatrix:
    """Symmetric, and with no ansatz."""
    matrix = ReplicaMatrix(
        "_".join(
            [
                f"{name.stem}matrix",
                *(label.strip("^") for label in name.labels),
                *(mark[1:] for mark in name.marks),
            ]
        )
    )
    scope.named[matrix] = name
    return matrix


def require_symmetric(scope: Scope, *parts: sp.Basic) -> None:
    """Where a verdict would rest on it. Overlaps are symmetric, and any other matrix must be declared so."""
    for matrix in sorted(filter(_is_general, sp.Tuple(*parts).atoms(ReplicaMatrix)), key=str):
        name = scope.named[matrix]
        if name.stem not in ("q", "Q") and scope.known.kinds.get(name) != "symmetric" and not scope.own:
            raise Unknown(
                f"only symmetric matrices are compared; if it is one, write % assume: {name.stem} symmetric"
            )


def size_of(scope: Scope) -> sp.Expr:
    if not scope.sizes:
        scope.sizes.append(scope.span("a")[1])
    return scope.sizes[0]


def ones(scope: Scope, block: sp.Expr | None = None, rows: sp.Expr | None = None) -> ReplicaMatrix:
    """The matrix with blocks of ones of this size along its diagonal. By default it is one block."""
    if rows is not None:
        if scope.sizes and sp.expand(scope.sizes[0] - rows) != 0:
            raise SizesDiffer(
                f"it has matrices of two sizes, {plain_text(scope.sizes[0])} and {plain_text(rows)}",
                (scope.sizes[0], rows),
            )
        scope.sizes.append(rows)
    block = size_of(scope) if block is None else block
    return IDENTITY if block == 1 else scope.blocks.setdefault(block, ReplicaMatrix(f"Jmatrix_{block}"))


def starts_a_block(scope: Scope, items: Items) -> bool:
    item, following = items[0], items[1] if items[1:] else NOTHING
    if item.is_("number", "1"):
        is_indicator = any(part and part.kind == "chain" for part in (item.sub, *following.kids[:1]))
        return bool(item.marks) and not is_indicator
    if not item.is_("letter", "I", "J") or r"\mathcal" in item.marks or base_of(item) in scope.bound:
        return False
    if (
        any(value.name.base == base_of(item) for value in scope.known.values)
        or base_of(item) in scope.known.kinds
    ):
        return False
    if item.sub:
        return is_block(item) and not scripts_of(scope, item).indices
    is_called = following.is_("fence", "(", "[") and following.inside.kind != "sum"
    return (
        scope.usage.has_matrices
        and not is_called
        and (item.text == "I" or (scope.usage.has_identity and Name("J") not in scope.usage.families))
    )


def block(scope: Scope, items: Items) -> Read:
    """I, J, I ⊗ J or 11ᵀ. Its power is left to the caller."""
    item, *rest = items
    rows = scope.scalar(item.sub) if item.sub else None
    if item.kind == "number" and rest and rest[0].is_("number", "1") and rest[0].sup and is_bold(rest[0]):
        return ones(scope, rows, rows), rest[1:]
    if not (rest and rest[0].text == r"\otimes"):
        return ones(scope, rows if item.text == "J" else sp.S.One, rows) ** (
            scope.scalar(item.sup) if item.sup else 1
        ), rest
    second = rest[1] if rest[1:] else NOTHING
    if (
        not (rows and second.sub and is_block(second))
        or (item.text == "J" and second.text != "J")
        or item.sup
        or second.sup
    ):
        raise Unread(r"of the products with \otimes, only I_k \otimes J_m is read, with both sizes written")
    inner = scope.scalar(second.sub)
    return ones(
        scope, rows * inner if item.text == "J" else inner if second.text == "J" else sp.S.One, rows * inner
    ), rest[2:]


def written_out(scope: Scope, table: Node) -> sp.Matrix | None:
    """A square matrix of up to six rows, with no dots."""
    is_square = (
        table.kind == "table"
        and table.text != "cases"
        and all(len(row.kids) == len(table.kids) < 7 for row in table.kids)
    )
    if not is_square or any(node.text == r"\dots" for node in table.walk()):
        return None
    return sp.Matrix([[scope.scalar(cell) for cell in row.kids] for row in table.kids])


def displayed(scope: Scope, table: Node) -> sp.Expr:
    """A matrix with dots is replica symmetric, if it has one entry on its diagonal and one off it."""
    entries: dict[bool, set[sp.Expr]] = {True: set(), False: set()}
    cells = [
        (row == column, cell) for row, line in enumerate(table.kids) for column, cell in enumerate(line.kids)
    ]
    for on_diagonal, cell in cells:
        entries[on_diagonal] |= set() if cell.lone.text == r"\dots" else {scope.scalar(cell)}
    if any(len(found) != 1 for found in entries.values()) or len(cells) != len(table.kids) ** 2:
        raise Unread(
            "a matrix that is written out must have one entry on its diagonal and one off it; use I and J"
        )
    rows = None if any(cell.lone.text == r"\dots" for _, cell in cells) else sp.Integer(len(table.kids))
    (diagonal,), (off,) = entries.values()
    return off * ones(scope, rows, rows) + (diagonal - off) * IDENTITY


def multiplied(factors: list[sp.Expr]) -> sp.Expr:
    """General matrices keep their order. Blocks of ones commute."""
    matrices = [factor for factor in factors if is_matrix(factor)]
    if (
        len({matrix for matrix in sp.Tuple(*matrices).atoms(ReplicaMatrix) if _is_general(matrix)}) < 2
        or len(matrices) < 2
    ):
        return sp.Mul(*factors)
    return sp.Mul(*(factor for factor in factors if not is_matrix(factor)), MatrixProduct(*matrices))


def _is_general(matrix: ReplicaMatrix) -> bool:
    return matrix != IDENTITY and not matrix.name.startswith("Jmatrix_")


def settled(scope: Scope, matrix: sp.Expr, beside: sp.Expr = sp.S.Zero) -> sp.Basic:
    """As the checks take it. A Parisi matrix gets the blocks of what stands `beside` it too."""
    if any(map(is_matrix, matrix.atoms(sp.Function))):
        raise Unknown("a function of a matrix is evaluated under Tr only")
    if any(
        len(product.atoms(ReplicaMatrix)) > 2
        for product in beside.atoms(MatrixProduct) | matrix.atoms(MatrixProduct)
    ):
        require_symmetric(scope, matrix)
    blocks = {size: symbol for size, symbol in scope.blocks.items() if sp.Tuple(matrix, beside).has(symbol)}
    size, matrix = size_of(scope), matrix.xreplace({IDENTITY: sp.S.One})
    if not blocks and any(map(_is_general, beside.atoms(ReplicaMatrix))):
        return matrix
    if not matrix.has(*blocks.values()) and matrix.has(ReplicaMatrix):
        return matrix
    return in_blocks(matrix, blocks, size)


def letters_for(scope: Scope, items: Items) -> frozenset[str]:
    """The letters that are matrices in the argument of a trace or a determinant."""
    named = [node for item in items for node in item.walk() if is_named(node)]
    if scope.own or any(
        is_bold(node) and base_of(node).stem[0].isupper() and node.text not in "IJ" for node in named
    ):
        return frozenset({""})
    return (
        MATRICES
        | ({"q"} if not any(base_of(node).stem in MATRICES - {"J"} for node in named) else set())
        | {""}
    )


def _opened(scope: Scope, node: sp.Expr) -> sp.Expr:
    """That of a Parisi matrix holds for any size, so that the size can go to zero."""
    for rule in () if scope.own else (rules.trace, rules.trace_by_eigenvalues, rules.determinant):
        with suppress(NotDerivable):
            return rule.function(node)
    return node


def determinant(scope: Scope, matrix: sp.Expr) -> sp.Expr:
    if not is_matrix(matrix):
        raise Unread("the argument of det holds no matrix; set matrices in bold")
    return _opened(scope, Det(settled(scope, matrix)))


def trace(scope: Scope, matrix: sp.Expr) -> sp.Expr:
    if scope.own and isinstance(matrix, Haar):  # whose arguments may be given by their entries
        size_of(scope)
        names = sp.symbols("p s", cls=sp.Dummy)
        return TraceOf(
            sp.Lambda(names, Haar(*names, 0, 0)),
            *(settled(scope, m, matrix) if is_matrix(m) else sp.Lambda((a, b), m) for m in matrix.args[:2]),
        )
    if not is_matrix(matrix):
        raise Unread(
            r"the argument of Tr holds no matrix; set matrices in bold, or name the spins, as in Tr_\sigma"
        )
    if scope.own and matrix.has(sp.Function):
        return _of_eigenvalues(scope, matrix)
    total = sp.S.Zero
    is_parisi = not (matrix.has(sp.Function) or any(map(_is_general, matrix.atoms(ReplicaMatrix))))
    for term in [matrix] if is_parisi else sp.Add.make_args(matrix):
        factors = sp.Mul.make_args(term)
        number, part = (sp.Mul(*(f for f in factors if is_matrix(f) == wanted)) for wanted in (False, True))
        if isinstance(part, sp.log):
            total += number * sp.log(determinant(scope, part.args[0]))
        elif any(map(is_matrix, part.atoms(sp.Function))) or not all(
            p.exp.is_Integer for p in part.atoms(sp.Pow) if is_matrix(p)
        ):
            total += number * _of_eigenvalues(scope, part)
        else:
            ordered = part.args if isinstance(part, MatrixProduct | sp.Mul) else [part]
            total += number * _opened(scope, Tr(*(settled(scope, factor, part) for factor in ordered)))
    return total


def _of_eigenvalues(scope: Scope, function: sp.Expr) -> sp.Expr:
    function = function.xreplace({IDENTITY: sp.S.One}).replace(MatrixProduct, sp.Mul)
    matrices = sorted(function.atoms(ReplicaMatrix), key=str)
    if sum(map(_is_general, matrices)) > 1 and not scope.own:
        raise Unread("a function of several matrices, which need not commute, is not read")
    names = {matrix: sp.Dummy(real=True) for matrix in matrices}
    node = TraceOf(
        sp.Lambda(tuple(names.values()), function.xreplace(names)),
        *(settled(scope, m, function) for m in matrices),
    )
    return _opened(scope, node)


def entry(scope: Scope, matrix: sp.Expr, indices: tuple[sp.Expr, ...]) -> sp.Expr:
    if len(indices) != 2:
        raise Unread("an entry of a matrix has two indices")
    return Entry(settled(scope, matrix), *indices)


def as_scalars(scope: Scope, left: sp.Expr, right: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    """Two matrices, as what must agree if they do: the coefficients of the blocks, or one entry."""
    pair = [settled(scope, side, left + right + left * right) for side in (left, right)]
    if not all(isinstance(side, ParisiMatrix) for side in pair):
        return Entry(pair[0], a, b), Entry(pair[1], a, b)
    marks = [
        sp.Symbol(rf"{{\mathbf{{J}}_{{{size}}}}}" if size != 1 else r"{\mathbf{I}}", real=True)
        for size in pair[0].sizes
    ]
    first, second = (sp.Add(*map(sp.Mul, side.coefficients, marks)) for side in pair)
    return first, second


def is_vector(scope: Scope, item: Node) -> bool:
    """One that is bold or transposed somewhere, unless it has all its indices."""
    base = base_of(item)
    if not item.is_("letter") or (base.stem[0].isupper() and base.stem != "S") or scope.in_index:
        return False
    return is_bold(item) or (
        base in scope.usage.vectors and not item.sub and base not in scope.usage.families
    )


def running_index(
    scope: Scope, item: Node, beside_matrix: bool = False
) -> tuple[sp.Symbol, sp.Expr, sp.Expr]:
    """That of a vector's components."""
    base, written = base_of(item), {group_of(str(index)) for index in scripts_of(scope, item).indices}
    elsewhere = [
        *map(group_of, scope.usage.families.get(base, ())),
        *(group_of(i) for value in scope.known.values for i in value.usage.families.get(base, ())),
    ]
    usual = ["replicas"] * (beside_matrix or r"\tilde" in base.marks) + ["samples"] * (
        base.stem == "y" and any(name.stem in ("I", "V", "P") for name in scope.usage.names)
    )
    group = next(group for group in (*usual, *elsewhere, "sites", "replicas") if group not in written)
    letter = {"replicas": "a", "sites": "i", "samples": "mu"}.get(group, "i")
    span = (sp.S.One, size_of(scope)) if beside_matrix else scope.span(letter)
    index = sp.Symbol(letter, integer=True)
    index = (
        unused(index, *scope.counting.values())
        if letter in {*scope.counting, *scope.usage.indices} and not scope.own
        else index
    )
    scope.spans.setdefault(index, span)
    return index, *span


def component(scope: Scope, item: Node, index: sp.Expr) -> sp.Expr:
    name, indices, *_ = scripts_of(scope, item)
    return sp.IndexedBase(scope.family(name))[in_order((*indices, index))]


def inner_product(scope: Scope, items: Items, matrix_of: Callable[[Items], sp.Expr]) -> Read:
    """wᵀv, w·v, w² or wᵀMv."""
    first, *rest = items
    _, _, power, transposed = scripts_of(scope, first)
    if power is not None and power.lone.text == "2":
        between, second = [], first
    else:
        place = next((k for k, item in enumerate(rest) if is_vector(scope, item)), None)
        if (
            place is None
            or not (transposed or rest[0].text == r"\cdot")
            or scripts_of(scope, rest[place])[2:] != (None, False)
        ):
            raise Unread(rf"the vector {first.text} stands outside a scalar product; write its components")
        between, second, rest = (
            [item for item in rest[:place] if item.text != r"\cdot"],
            rest[place],
            rest[place + 1 :],
        )
    matrix = matrix_of(between)
    span = running_index(scope, first, is_matrix(matrix))
    left, right = (component(scope, item, span[0]) for item in (first, second))
    if not is_matrix(matrix):
        return matrix * sp.Sum(left * right, span), rest
    if left == right:
        return QuadraticForm(settled(scope, matrix), left, sp.Tuple(*span)), rest
    require_symmetric(scope, matrix)
    other = unused(b, left, right)
    return sp.Sum(
        left * entry(scope, matrix, (span[0], other)) * right.xreplace({span[0]: other}),
        span,
        (other, *span[1:]),
    ), rest
