"""The lines that a Python user hands over, in LaTeX or in SymPy, as the displays of one text."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

import sympy as sp

from derivations.notation.latex import latex
from derivations.objects import plain
from derivations.objects.nodes import Binder, ReplicaMatrix
from derivations.reading.chains import Chain, Display, displays
from derivations.reading.errors import Unread
from derivations.reading.macros import Macro, Token, tokens_of, with_percent_signs
from derivations.reading.parsing import parse_text
from derivations.reading.source import Piece, pieces
from derivations.reading.statements import Sign, Statement, statements
from derivations.reading.syntax import Node, bracketed, product
from derivations.reading.tidying import tidied
from derivations.step import Line

MOST_CHARACTERS = 2_000_000
_HAS_DISPLAYS = re.compile(
    r"\$\$|(?<!\\)\\\[|\\begin\{(?:document|eq|align\*?\}|alignat|flalign|gather\*?\}|mul)|```"
)


def of_text(text: str) -> list[Display]:
    if len(text) > MOST_CHARACTERS:
        raise ValueError(f"a text may have at most {MOST_CHARACTERS:,} characters")
    return displays(pieces(tokens_of(with_percent_signs(text))))


def of_lines(lines: Sequence[Any]) -> list[Display]:
    """A line that has no relation is compared with the one before it. One with displays of its own is a whole text."""
    if len(lines) == 1 and isinstance(lines[0], str) and _HAS_DISPLAYS.search(lines[0]):
        return of_text(lines[0])
    found: list[Display] = []
    macros: dict[str, Macro] = {}
    last, number = None, 1
    for line in lines:
        comments, parts = (
            _of_latex(line, macros, number) if isinstance(line, str) else ([], [_of_sympy(line, number)])
        )
        chains = []
        for statement, sides in parts:
            if not statement.signs and last:
                statement, sides = (
                    Statement([[], *statement.sides], [Sign("=", number)]),
                    sides and [last.sides[-1], *sides],
                )
            chain = (
                Chain(
                    statement,
                    sides,
                    before=last if not statement.sides[0] and len(parts[0][1]) == 1 else None,
                )
                if sides
                else Chain.of(statement, last)
            )
            if chain.before and not chain.before.signs:  # a first line by itself, which may be a name
                chain.before = None
            chains.append(last := chain)
        found.append(Display(chains, comments))
        number += 1 + (line.strip().count("\n") if isinstance(line, str) else 0)
    return found


def _of_latex(
    line: str, macros: dict[str, Macro], number: int
) -> tuple[list[Piece], list[tuple[Statement, list[Node]]]]:
    if len(line) > MOST_CHARACTERS:
        raise ValueError(f"a text may have at most {MOST_CHARACTERS:,} characters")
    tokens = [
        token
        for token in tokens_of(line.strip(), macros, number)
        if token.text not in ("$$", r"\[", r"\]", r"\(", r"\)")
    ]
    *comments, display = pieces([Token(r"\[", number), *tokens, Token(r"\]", number)])
    found = [statement for statement in statements(display.tokens) if statement.signs or statement.sides[0]]
    if not found and (tokens := tidied(display.tokens)):  # punctuation has cut it into pieces
        found = [Statement([tokens])]
    return comments, [(statement, []) for statement in found]


def _of_sympy(line: Any, number: int) -> tuple[Statement, list[Node]]:
    line = line.expr if isinstance(line, Line) else line
    if (
        isinstance(line, bool)
        or not isinstance(line, sp.Expr | sp.Eq | int | float)
        or isinstance(line, sp.MatrixBase | sp.MatrixExpr)
    ):
        hint = (
            "; SymPy has decided this equation already, so give its sides as two lines"
            if isinstance(line, bool | sp.logic.boolalg.BooleanAtom)
            else ""
        )
        raise TypeError(
            f"a line must be LaTeX, or a scalar SymPy expression or equation, not {type(line).__name__}{hint}"
        )
    sides = [
        plain.with_averages(plain.folded(sp.S(side)))
        for side in (line.args if isinstance(line, sp.Eq) else [line])
    ]
    return Statement([[] for _ in sides], [Sign("=", number)] * (len(sides) - 1)), [
        _tree(side, side.free_symbols) for side in sides
    ]


def _tree(expr: sp.Expr, free: set[sp.Basic]) -> Node:
    """Its sums and products become ours, so that a slip can be looked for in each term."""
    terms = []
    for term in expr.as_ordered_terms() if expr.is_Add else [expr]:
        is_negative = term.could_extract_minus_sign()
        factors = sp.Mul.make_args(-term if is_negative else term)
        items = [part for factor in factors for part in (Node("command", r"\cdot"), _item(factor, free))][1:]
        terms.append(Node("term", "-" if is_negative else "+", tuple(items)))
    return Node("sum", kids=tuple(terms))


def _item(expr: sp.Expr, free: set[sp.Basic]) -> Node:
    if expr.is_Add:
        return bracketed(_tree(expr, free))
    if expr.is_Pow:
        return Node("fence", "(", (_tree(expr.base, free),), (")",), sup=_tree(expr.exp, free))
    if isinstance(expr, sp.Symbol) and expr in free and (letter := _letter(expr)):
        return letter
    opens = (expr.is_Function and not isinstance(expr, sp.Piecewise) and expr.args) or isinstance(
        expr, Binder | sp.Sum | sp.Product | sp.Integral
    )
    inner = (
        [expr.args[0]]
        if opens and isinstance(expr.args[0], sp.Expr) and not expr.args[0].has(ReplicaMatrix)
        else []
    )
    letters = {
        s: product(item)
        for s in sp.Tuple(*expr.args[len(inner) :]).free_symbols & free
        if isinstance(s, sp.Symbol) and (item := _letter(s))
    }

    def rebuilt(*values: sp.Expr) -> sp.Expr:
        names = dict(zip(letters, values[len(inner) :], strict=True))
        return (
            expr.func(*values[: len(inner)], *(part.xreplace(names) for part in expr.args[len(inner) :]))
            if expr.args
            else expr
        )

    kids = (*(_tree(part, free) for part in inner), *letters.values())
    return Node("sympy", latex(expr), kids, value=rebuilt if kids else expr)


def _letter(symbol: sp.Symbol) -> Node | None:
    """A symbol with no assumptions of its own means what its letter means in LaTeX."""
    if (
        type(symbol) is not sp.Symbol
        or symbol.is_positive is not None
        or symbol.is_integer
        or symbol.name in ("e", "i", "pi")
    ):
        return None
    try:
        item = parse_text(latex(symbol)).lone
    except Unread:
        return None
    return item if item.kind == "letter" and not item.sup else None
