"""Translate a reader's plain SymPy into the project's symbols and averages, by name."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import combinations

import sympy as sp
from sympy.core.function import AppliedUndef

from derivations import rules, symbols
from derivations.errors import NotDerivable
from derivations.objects import plain
from derivations.objects.averages import Average
from derivations.objects.nodes import Haar, Minimum, ReplicaMatrix
from derivations.objects.parisi import ParisiMatrix
from derivations.objects.plain import key
from derivations.objects.tails import H

TABLE = {key(symbol.name): symbol for symbol in vars(symbols).values() if isinstance(symbol, sp.Symbol)}
GENERIC = (symbols.V, symbols.constraint)
_FUNCTIONS = {
    ("V", 2): symbols.V,
    ("I", 2): symbols.constraint,
    ("I", 3): lambda *three: symbols.constraint(*three[: 2 if three[2] == symbols.beta else 3]),
    ("H", 1): H,
    ("F", 2): lambda first, second: Haar(first, second, 0, 0),
    ("theta", 1): sp.Heaviside,
}


def translate(line: sp.Expr, expected: Iterable[sp.Symbol]) -> sp.Expr:
    """`expected` are the symbols of the equation at hand, which take precedence over the general table."""
    expected = sorted(expected, key=lambda symbol: not isinstance(symbol, ReplicaMatrix))
    table = TABLE | {key(symbol.name.replace("matrix", "")): symbol for symbol in expected}
    line = _with_safe_variables(plain.with_averages(_opened(plain.folded(line))), table)
    theirs = (symbol for symbol in line.atoms(sp.Symbol) if not isinstance(symbol, sp.Dummy | ReplicaMatrix))
    line = line.xreplace({symbol: table.get(key(symbol.name), symbol) for symbol in theirs})
    line = line.replace(
        lambda node: isinstance(node, AppliedUndef),
        lambda node: _FUNCTIONS.get((key(node.name), len(node.args)), node.func)(*node.args),
    )
    return line.replace(
        lambda node: isinstance(node, sp.Derivative | sp.Subs), lambda node: node.doit(deep=False)
    )


def with_blocks(line: sp.Basic) -> sp.Basic:
    """In the paper, a matrix called I is the identity, and one called J is all ones."""
    named = (matrix for matrix in line.atoms(sp.MatrixSymbol) if re.fullmatch(r"[IJ](_.*)?", matrix.name))
    return line.xreplace(
        {m: sp.Identity(m.rows) if m.name[0] == "I" else sp.OneMatrix(*m.shape) for m in named}
    )


def _opened(line: sp.Expr) -> sp.Expr:
    """With the traces and determinants of Parisi matrices worked out."""
    for rule in (rules.trace, rules.determinant) if line.has(ParisiMatrix) else ():
        with suppress(NotDerivable):
            line = rule(line)
    return line


def _with_safe_variables(line: sp.Expr, table: dict[str, sp.Symbol]) -> sp.Expr:
    """A bound variable must not turn into a parameter of the same name, such as x, nor into a variable around it."""

    def renamed(node: sp.Basic) -> sp.Basic:
        bound = node.bound if isinstance(node, Average | Minimum) else node.variables
        counters = bound if isinstance(node, sp.Sum | sp.Product) else getattr(node, "indices", ())
        names = {}
        for variable in bound:
            named = table.get(key(variable.name))
            taken = any(
                other != variable and key(other.name) == key(variable.name) for other in node.atoms(sp.Symbol)
            )
            if named is not None and (
                taken or named.is_positive or named == symbols.kappa or named.is_real is None
            ):
                names[variable] = sp.Dummy(
                    variable.name, **{"integer" if variable in counters else "real": True}
                )
        return node.xreplace(names)

    return line.replace(
        lambda node: isinstance(node, Average | Minimum | sp.Sum | sp.Product | sp.Integral), renamed
    )


def index_orders(line: sp.Expr) -> Iterator[sp.Expr]:
    """The line, and the same with w[a, i] for w[i, a] in any of its free families."""
    members = [member for member in line.atoms(sp.Indexed) if len(member.indices) == 2]
    families = sorted({member.base for member in members if member.base.label in line.free_symbols}, key=str)[
        :3
    ]
    for count in range(len(families) + 1):
        for chosen in combinations(families, count):
            yield line.xreplace(
                {member: member.base[member.indices[::-1]] for member in members if member.base in chosen}
            )
