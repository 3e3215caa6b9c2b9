"""Translate a reader's plain SymPy into the project's symbols and averages, by name."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable

import sympy as sp
from sympy.core.function import AppliedUndef

from derivations import symbols
from derivations.algebra.averages import GaussianAverage, LabelAverage, PriorAverage
from derivations.algebra.nodes import Det, Haar, ReplicaMatrix, Tr, conjugate_matrix, overlap_matrix
from derivations.algebra.tails import H, density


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
    return name.replace("hat", "") + "hat" if "hat" in name else name


TABLE = {key(symbol.name): symbol for symbol in vars(symbols).values() if isinstance(symbol, sp.Symbol)}
_MATRICES = {"Q": overlap_matrix, "Qhat": conjugate_matrix}
_FUNCTIONS = {
    ("V", 2): symbols.V,
    ("I", 2): symbols.constraint,
    ("H", 1): H,
    ("F", 2): lambda first, second: Haar(first, second, 0, 0),
    ("theta", 1): sp.Heaviside,
}
_DENSITIES = {"Pw": PriorAverage, "Py": LabelAverage}
_INTEGRATION_VARIABLES = {symbols.xi0, symbols.xi1, symbols.u, symbols.z, symbols.w, symbols.y}


def translate(line: sp.Expr, expected: Iterable[sp.Symbol]) -> sp.Expr:
    """`expected` are the symbols of the equation at hand, which take precedence over the general table."""
    expected = sorted(expected, key=lambda symbol: not isinstance(symbol, ReplicaMatrix))
    table = TABLE | {key(symbol.name.replace("matrix", "")): symbol for symbol in expected}
    line = _without_matrices(
        line.xreplace({number: sp.Rational(str(number)) for number in line.atoms(sp.Float)})
    )
    line = line.replace(lambda node: isinstance(node, sp.Integral), _as_average)
    plain = (symbol for symbol in line.atoms(sp.Symbol) if not isinstance(symbol, sp.Dummy | ReplicaMatrix))
    line = line.xreplace({symbol: table.get(key(symbol.name), symbol) for symbol in plain})
    line = line.replace(
        lambda node: isinstance(node, AppliedUndef),
        lambda node: _FUNCTIONS.get((key(node.name), len(node.args)), node.func)(*node.args),
    )
    return line.replace(
        lambda node: isinstance(node, sp.Derivative | sp.Subs), lambda node: node.doit(deep=False)
    )


def _without_matrices(node: sp.Basic) -> sp.Basic:
    if isinstance(node, sp.MatrixSymbol):
        return _MATRICES.get(key(node.name), ReplicaMatrix(node.name))
    if isinstance(node, sp.Identity):
        return sp.S.One
    if not node.has(sp.MatrixSymbol):
        return node
    kinds = {sp.Trace: Tr, sp.Determinant: Det, sp.MatAdd: sp.Add, sp.MatMul: sp.Mul, sp.Inverse: sp.Pow}
    return kinds.get(node.func, node.func)(*map(_without_matrices, node.args))


def _as_average(integral: sp.Integral) -> sp.Expr:
    """An integral against P_w, P_y or a unit Gaussian becomes that average."""
    result = integral.function
    for old, *ends in integral.limits:
        named = TABLE.get(key(old.name))
        # The bound variable must not turn into a parameter of the same name, such as x.
        variable = named if named in _INTEGRATION_VARIABLES and not result.has(named) else sp.Dummy(real=True)
        variable = old if old == named else variable
        constant, result = result.xreplace({old: variable}).as_independent(variable, as_Add=False)
        result = constant * _one_integral(result, variable, ends)
    return result


def _one_integral(integrand: sp.Expr, variable: sp.Symbol, ends: list[sp.Expr]) -> sp.Expr:
    if ends not in ([], [-sp.oo, sp.oo]):
        return sp.Integral(integrand, (variable, *ends))
    for factor in sp.Mul.make_args(integrand):
        if isinstance(factor, AppliedUndef) and factor.args == (variable,) and key(factor.name) in _DENSITIES:
            return _DENSITIES[key(factor.name)](integrand / factor, variable)
        if isinstance(factor, sp.exp) and -(variable**2) / 2 in sp.Add.make_args(factor.exp):
            rest = integrand / factor * sp.exp(factor.exp + variable**2 / 2)
            return GaussianAverage(rest, variable) / density(sp.S.Zero)
    return sp.Integral(integrand, (variable, -sp.oo, sp.oo))
