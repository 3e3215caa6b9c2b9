"""Plain SymPy objects as our own nodes: matrices, `Idx`, `sympy.stats`, and integrals against a density."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import partial
from itertools import pairwise
from typing import Any

import sympy as sp
from sympy.core.function import AppliedUndef
from sympy.matrices.expressions.matexpr import MatrixElement

from derivations.errors import NotDerivable
from derivations.objects.averages import GaussianAverage, LabelAverage, PriorAverage
from derivations.objects.covariance import Entry
from derivations.objects.nodes import (
    Det,
    MatrixProduct,
    QuadraticForm,
    ReplicaMatrix,
    Tr,
    conjugate_matrix,
    overlap_matrix,
)
from derivations.objects.parisi import ParisiMatrix, filled_in
from derivations.objects.tails import density

_MATRICES = {"Q": overlap_matrix, "Qhat": conjugate_matrix}
_DENSITIES = {"Pw": PriorAverage, "Py": LabelAverage}


def key(name: str) -> str:
    """One spelling for q0_hat, qhat_0 and \\hat{q}_0; for α and alpha; for q^* and q_star."""
    greek = (unicodedata.name(letter, "") for letter in name)
    name = "".join(
        (str.title if "CAPITAL" in full else str.lower)(full.split()[-1])
        if full.startswith("GREEK")
        else letter
        for letter, full in zip(name, greek, strict=True)
    )
    for old, new in (("*", "star"), ("lVert", "norm"), ("rVert", ""), (r"\mid", "given"), ("|", "given")):
        name = name.replace(old, new)
    name = re.sub(r"[\W_]", "", name).replace("lamda", "lambda")
    name = re.sub(r"(?<=[a-z])[A-Z]{2,}$", lambda label: label[0].lower(), name)  # α_VC and α_vc
    return name.replace("hat", "") + "hat" if "hat" in name else name


def exact(expr: sp.Basic) -> sp.Basic:
    """Each float becomes the simple fraction that Python rounded to it, such as 1/3, or else its decimal."""

    def meant(number: sp.Float) -> sp.Rational:
        stored = sp.Rational(number)
        simple = stored.limit_denominator(10**4)
        return (
            simple if abs(simple - stored) * 2**number._prec <= 8 * abs(stored) else sp.Rational(str(number))
        )

    return expr.xreplace({number: meant(number) for number in expr.atoms(sp.Float)})


def folded(expr: sp.Basic) -> sp.Basic:
    """With exact numbers, and our nodes for SymPy's matrices, indices and expectations."""
    nodes = set(sp.preorder_traversal(expr))
    if any(isinstance(node, sp.Idx) for node in nodes):
        expr = expr.xreplace({index: index.label for index in expr.atoms(sp.Idx)})
    if any(_is_random(node) for node in nodes):
        expr = _without_expectations(expr)
    if any(isinstance(node, sp.MatrixExpr) for node in nodes):
        expr = _without_matrices(expr)
    return exact(expr) if any(isinstance(node, sp.Float) for node in nodes) else expr


def _is_random(node: sp.Basic) -> bool:
    return hasattr(node, "pspace")  # importing sympy.stats to ask it would take half a second


def _without_expectations(node: sp.Basic) -> sp.Basic:
    kind = type(node).__name__
    if _is_random(node):
        raise NotDerivable(f"the random variable {node} stands outside every Expectation")
    if kind not in ("Expectation", "Probability"):
        return node.func(*map(_without_expectations, node.args)) if node.args else node
    if len(node.args) > 1:
        raise NotDerivable(f"a conditional {kind} is not understood")
    body = node.args[0].replace(
        lambda part: type(part).__name__ in ("Expectation", "Probability"), _without_expectations
    )
    result = body if kind == "Expectation" else sp.Piecewise((1, body), (0, True))
    for random in sorted(filter(_is_random, set(sp.preorder_traversal(body))), key=str, reverse=True):
        law: Any = getattr(random.pspace, "distribution", None)
        if type(law).__name__ != "NormalDistribution" or any(map(_is_random, sp.preorder_traversal(law))):
            raise NotDerivable(f"of sympy.stats, only Normal variables are understood; {random} is another")
        unit = sp.Symbol(random.symbol.name, real=True)
        hidden = result.xreplace({random: (mark := sp.Dummy())})
        unit = sp.Dummy(unit.name, real=True) if unit.name in map(str, hidden.free_symbols) else unit
        result = GaussianAverage(hidden.xreplace({mark: law.mean + law.std * unit}), unit)
    return result


def replica_matrix(matrix: sp.MatrixSymbol) -> ReplicaMatrix:
    return _MATRICES.get(key(matrix.name), ReplicaMatrix(matrix.name))


def _without_matrices(node: sp.Basic) -> sp.Basic:
    if isinstance(node, sp.Trace) and not node.has(sp.MatrixSymbol):
        return Tr(matrix_of(node.arg))
    if isinstance(node, sp.Trace):
        terms = sp.MatAdd.make_args(node.arg.doit(deep=False))
        split = (term.as_coeff_matrices() if term.is_MatMul else (sp.S.One, [term]) for term in terms)
        return sp.Add(
            *(_without_matrices(scalar) * Tr(*map(matrix_of, factors)) for scalar, factors in split)
        )
    if isinstance(node, sp.Determinant):
        return Det(matrix_of(node.arg))
    if isinstance(node, sp.Sum) and (form := _quadratic_form(node)) is not None:
        return form
    if isinstance(node, MatrixElement):
        return Entry(matrix_of(node.parent), node.i, node.j)
    if isinstance(node, sp.MatrixExpr):
        raise NotDerivable(f"the matrix {node} stands outside a trace, a determinant and an entry")
    return node.func(*map(_without_matrices, node.args)) if node.has(sp.MatrixExpr) else node


def _quadratic_form(total: sp.Sum) -> sp.Expr | None:
    entries = total.function.atoms(MatrixElement)
    if len(total.limits) != 2 or len(entries) != 1 or total.limits[0][1:] != total.limits[1][1:]:
        return None
    (entry,), (first, second) = entries, total.variables
    constant, pair = (total.function / entry).as_independent(first, second, as_Add=False)
    member = pair.as_independent(second, as_Add=False)[0]
    whole = total.limits[0][2] - total.limits[0][1] + 1 == entry.parent.rows
    if (
        not whole
        or {entry.i, entry.j} != {first, second}
        or pair != member * member.xreplace({first: second})
    ):
        return None
    return constant * QuadraticForm(matrix_of(entry.parent), member, total.limits[0])


def block_size(matrix: sp.Basic) -> sp.Expr | None:
    """That of I ⊗ J, J or I. None for any other matrix."""
    if isinstance(matrix, sp.Identity | sp.OneMatrix):
        return matrix.rows if isinstance(matrix, sp.OneMatrix) else sp.S.One
    if isinstance(matrix, sp.KroneckerProduct) and len(matrix.args) == 2 and block_size(matrix.args[0]) == 1:
        return block_size(matrix.args[1])
    return None


def matrix_of(matrix: sp.MatrixExpr) -> sp.Basic:
    """A Parisi matrix if it is made of I and J alone, and else an expression in general replica matrices."""
    blocks: dict[sp.Expr, ReplicaMatrix] = {}

    def algebra(node: sp.Basic) -> sp.Expr:
        if not isinstance(node, sp.MatrixExpr):
            return _without_matrices(node)
        if sp.simplify(node.rows - matrix.rows) != 0 or sp.simplify(node.cols - matrix.rows) != 0:
            raise NotDerivable(f"{node} is not a square matrix of size {matrix.rows}")
        if (size := block_size(node)) is not None:
            return sp.S.One if size == 1 else blocks.setdefault(size, ReplicaMatrix(f"block {size}"))
        match node:
            case sp.MatrixSymbol():
                return replica_matrix(node)
            case sp.Transpose() if isinstance(node.arg, sp.MatrixSymbol):  # they are symmetric
                return algebra(node.arg)
            case sp.MatAdd():
                return sp.Add(*map(algebra, node.args))
            case sp.MatPow():
                return algebra(node.base) ** node.exp
            case sp.MatMul():
                scalar, factors = node.as_coeff_matrices()
                parts = sp.Tuple(*map(algebra, factors))
                return algebra(scalar) * (MatrixProduct if len(parts.atoms(ReplicaMatrix)) > 1 else sp.Mul)(
                    *parts
                )
        raise NotDerivable(f"the matrix {node} is not understood")

    return in_blocks(algebra(matrix), blocks, matrix.rows)


def in_blocks(result: sp.Expr, blocks: Mapping[sp.Expr, ReplicaMatrix], rows: sp.Expr) -> sp.Basic:
    """As a Parisi matrix, unless it holds a general one. `blocks` has the symbol for the blocks of ones of each size."""
    if general := result.atoms(ReplicaMatrix) - set(blocks.values()):
        if blocks:
            raise NotDerivable(f"a block of ones cannot be mixed with the general matrix {general.pop()}")
        return result
    inner = sorted(
        set(blocks) - {rows},
        key=lambda size: (-sp.count_ops(size), -size.as_coeff_Mul()[0], str(size)),
    )
    sizes = [rows, *inner, sp.S.One]
    for outer, size in pairwise(sizes[:-1]):
        ratio = outer / size
        multiple = sp.denom(ratio) == 1 or (outer is rows and not ratio.is_number)
        if not (multiple or (re.fullmatch(r"[xm]_?\d", str(outer)) and re.fullmatch(r"[xm]_?\d", str(size)))):
            raise NotDerivable(f"blocks of size {size} are not known to lie inside those of size {outer}")
    basis = {
        blocks.get(size, sp.S.One): ParisiMatrix(sizes, [int(n == size) for n in sizes]) for size in sizes
    }
    return filled_in(result, basis)


def with_averages(expr: sp.Basic) -> sp.Basic:
    """An integral against P_w, P_y or a unit Gaussian becomes that average."""

    def averaged(integral: sp.Integral) -> sp.Expr:
        result = integral.function
        for variable, *ends in integral.limits:
            if ends in ([], [-sp.oo, sp.oo]):
                constant, result = result.as_independent(variable, as_Add=False)
                result = constant * _over_the_line(result, variable)
            else:
                result = sp.Integral(result, (variable, *ends))
        return result

    return expr.replace(lambda node: isinstance(node, sp.Integral), averaged)


def _over_the_line(integrand: sp.Expr, variable: sp.Symbol) -> sp.Expr:
    weighted = any(-(variable**2) / 2 in sp.Add.make_args(power.exp) for power in integrand.atoms(sp.exp))
    if weighted and isinstance(integrand, sp.Piecewise):  # SymPy has folded the density into each case
        bare = ((sp.powsimp(case * sp.exp(variable**2 / 2)), holds) for case, holds in integrand.args)
        return GaussianAverage(sp.Piecewise(*bare), variable) / density(sp.S.Zero)
    for factor in sp.Mul.make_args(integrand):
        if isinstance(factor, AppliedUndef) and factor.args == (variable,) and key(factor.name) in _DENSITIES:
            return _DENSITIES[key(factor.name)](integrand / factor, variable)
        if isinstance(factor, sp.exp) and -(variable**2) / 2 in sp.Add.make_args(factor.exp):
            rest = integrand / factor * sp.exp(factor.exp + variable**2 / 2)
            return GaussianAverage(rest, variable) / density(sp.S.Zero)
    return sp.Integral(integrand, (variable, -sp.oo, sp.oo))


def mapped(function: Any, argument: Any) -> Any:
    """`function` of each SymPy object in a rule's argument, which may be a list or a mapping."""
    inner = partial(mapped, function)
    if isinstance(argument, dict):
        return {inner(name): inner(value) for name, value in argument.items()}
    if hasattr(argument, "dtype"):  # NumPy's
        return inner(argument.tolist())
    if isinstance(argument, list | tuple):
        return type(argument)(map(inner, argument))
    return function(sp.S(argument)) if isinstance(argument, sp.Basic | float) else argument


def objects_in(arguments: Iterable[Any]) -> list[sp.Basic]:
    found: list[sp.Basic] = []
    mapped(lambda part: found.append(part) or part, list(arguments))  # type: ignore[func-returns-value]
    return found
