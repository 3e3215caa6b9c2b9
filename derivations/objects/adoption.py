"""A reader's expression and arguments in the terms that the rules use, and the way back to the reader's symbols."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import sympy as sp

from derivations import symbols
from derivations.errors import NotDerivable
from derivations.objects import plain
from derivations.objects.averages import Average
from derivations.objects.parisi import ParisiMatrix

_INDICES = {
    index.name: index for index in (symbols.i, symbols.j, symbols.mu, symbols.nu, symbols.a, symbols.b)
}


class Adopted(NamedTuple):
    """`back` takes our symbols to the reader's."""

    lines: list[sp.Expr]
    arguments: list[Any]
    back: dict[sp.Symbol, sp.Expr]

    def restored(self, result: sp.Expr) -> sp.Expr:
        return result.xreplace(self.back) if self.back else result


def expression(line: Any) -> sp.Expr:
    """Text is never read as a formula."""
    if isinstance(line, int | float) and not isinstance(line, bool):
        return sp.S(line)
    if isinstance(line, sp.Eq):
        raise NotDerivable(
            "a rule takes an expression: give one side of the equation, or the difference of the two"
        )
    if not isinstance(line, sp.Basic):
        raise TypeError(f"a rule takes a SymPy expression, not {type(line).__name__}")
    return line


def _argument(part: sp.Basic) -> sp.Basic:
    """A family, an index, a matrix or a random variable is named by its symbol."""
    if isinstance(part, sp.IndexedBase | sp.Idx):
        return part.label
    if isinstance(part, sp.MatrixExpr):
        return plain.matrix_of(part)
    return sp.Symbol(part.symbol.name, real=True) if hasattr(part, "pspace") else plain.folded(part)


def _sizes(given: sp.Basic, everything: sp.Basic) -> dict[sp.Symbol, sp.Symbol]:
    """Whatever the reader calls the number of replicas and the block sizes."""
    names = {matrix.rows: symbols.r for matrix in given.atoms(sp.MatrixSymbol)}
    for matrix in everything.atoms(ParisiMatrix):
        names |= dict(zip(matrix.sizes, (symbols.r, *symbols.block_sizes(matrix.steps)), strict=False))
    return {theirs: ours for theirs, ours in names.items() if theirs.is_Symbol}


def _require_fitting_sizes(given: sp.Basic, arguments: Sequence[Any], uses_size: bool) -> None:
    sizes = {matrix.rows for matrix in given.atoms(sp.MatrixSymbol)}
    if uses_size and (len(sizes) > 1 or not all(size.is_Symbol for size in sizes)):
        raise NotDerivable("the size of the matrices must be one symbol, such as r")
    for name, value in (
        pair for argument in arguments if isinstance(argument, dict) for pair in argument.items()
    ):
        if (
            isinstance(name, sp.MatrixSymbol)
            and isinstance(value, ParisiMatrix)
            and str(name.rows) != str(value.sizes[0])
        ):
            raise NotDerivable(f"{name} has size {name.rows}, and its Parisi matrix {value.sizes[0]}")


def adopt(
    lines: Sequence[sp.Expr], arguments: Sequence[Any], reads: Sequence[sp.Symbol], integrals: bool = False
) -> Adopted:
    """A symbol with no assumptions is real. One that a rule `reads` is matched by name, as is an index."""
    given = sp.Tuple(*lines, *plain.objects_in(arguments))
    _require_fitting_sizes(given, arguments, symbols.r in reads)
    lines = [plain.folded(line) for line in lines]
    lines = [plain.with_averages(line) for line in lines] if integrals else lines
    arguments = plain.mapped(_argument, list(arguments))
    everything = sp.Tuple(*lines, *plain.objects_in(arguments))
    present = {symbol for symbol in everything.atoms(sp.Symbol) if type(symbol) is sp.Symbol}
    counters = {k for node in everything.atoms(sp.Sum, sp.Product) for k in node.variables}
    counters |= {k for average in everything.atoms(Average) for k in average.indices}
    by_name, sizes = {plain.key(symbol.name): symbol for symbol in reads}, _sizes(given, everything)

    def ours(symbol: sp.Symbol) -> sp.Symbol:
        if symbol in counters:
            return _INDICES.get(symbol.name, symbol)
        named = sizes.get(symbol) or (by_name and by_name.get(plain.key(symbol.name)))
        return named or (
            sp.Symbol(symbol.name, **symbol.assumptions0 | {"real": True})
            if symbol.is_real is None
            else symbol
        )

    names: dict[sp.Symbol, sp.Symbol] = {}
    back: dict[sp.Symbol, sp.Expr] = {}
    for symbol in sorted(present | set(sizes), key=sp.default_sort_key):
        new = ours(symbol)
        taken = new in present or new in back
        # Two symbols that differ only in their assumptions are one.
        if new != symbol and (
            not taken or (plain.key(new.name) == plain.key(symbol.name) and symbol not in counters)
        ):
            names[symbol] = new
            back |= {} if taken else {new: symbol}
    if names:
        lines = [line.xreplace(names) for line in lines]
        arguments = plain.mapped(lambda part: part.xreplace(names), arguments)
    return Adopted(list(lines), list(arguments), back)
