"""Read a formula that a user typed. Its syntax tree is copied against a fixed list of names, and is never run."""

from __future__ import annotations

import ast
import math
import re
import warnings
from collections.abc import Callable, Collection, Mapping
from fractions import Fraction
from typing import Any, TypeAlias

from numerics.errors import InputError
from numerics.io import inputs

# A number, a name, or (operation, *operands). `Piecewise` lists value, condition, value, condition, …
Tree: TypeAlias = Fraction | str | tuple[Any, ...]

LONGEST, DEEPEST, HIGHEST_POWER, LARGEST_NUMBER = 400, 24, 8, 10**6
# Of a fraction that a double may stand for. Under one in a million doubles near 1 lie so close to one by chance.
_LARGEST_DENOMINATOR = 10_000

# The fewest and the most arguments.
FUNCTIONS = {
    "Max": (2, 8),
    "Min": (2, 8),
    "Abs": (1, 1),
    "sign": (1, 1),
    "Heaviside": (1, 2),
    "Piecewise": (1, 16),
    "sqrt": (1, 1),
    "exp": (1, 1),
    "log": (1, 1),
    "cosh": (1, 1),
}
OF_UNITS = FUNCTIONS | {"tanh": (1, 1), "erf": (1, 1)}  # that a hidden unit may hold
_SIGNS = {"^": "**", "κ": "kappa", "−": "-", "≤": "<=", "≥": ">=", "²": "**2"}
_ARITHMETIC = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/"}
_CONNECTIVES = {ast.BitAnd: "And", ast.And: "And", ast.BitOr: "Or", ast.Or: "Or"}


def parse(option: str, text: str, names: Collection[str]) -> Tree:
    """The tree of a formula in these names. Errors name `option`."""
    if len(text) > LONGEST:
        raise InputError(f"{option} must be at most {LONGEST} characters long; got {len(text)}")
    return _Reader(option, text, names).read()


def written(expression: Any) -> str:
    """A SymPy expression as text, with the numbers that its Floats stand for."""
    floats = (atom for atom in expression.atoms() if atom.is_Float)
    return str(expression.xreplace({number: _meant(number) for number in floats}))


def _meant(number: Any) -> Any:
    """Python turns 1/3 into a double before SymPy sees it. A Float that no short fraction explains is its decimal."""
    text = inputs.number_text(number)
    if not 1 / LARGEST_NUMBER <= abs(number) <= LARGEST_NUMBER:
        return number if number else 0
    decimal = Fraction(text)
    short = decimal.limit_denominator(_LARGEST_DENOMINATOR)
    # A double with over 15 digits was computed, and may be off by a few roundings. A shorter one may have been typed.
    computed = len(text.partition("e")[0].replace(".", "").strip("-0")) > 15
    if number._prec == 53 and abs(float(short) - float(decimal)) <= 4 * computed * math.ulp(float(decimal)):
        decimal = short
    fits = max(abs(decimal.numerator), decimal.denominator) <= LARGEST_NUMBER
    return decimal if fits else type(number)(text, len(text) + 3)


def interpret(tree: Tree, meanings: Mapping[str, Any], number: Callable[[Fraction], Any]) -> Any:
    """The value of a tree, where `meanings` has a value for each name and a function for each operation.

    The operations are `FUNCTIONS`, + - * / **, < and <=, And, Or and Not. "True" is a name.
    """
    if isinstance(tree, Fraction):
        return number(tree)
    if isinstance(tree, str):
        return meanings[tree]
    return meanings[tree[0]](*(interpret(operand, meanings, number) for operand in tree[1:]))


def mentions(tree: Tree, name: str) -> bool:
    return any(mentions(part, name) for part in tree[1:]) if isinstance(tree, tuple) else tree == name


class _Reader:
    def __init__(self, option: str, text: str, names: Collection[str]) -> None:
        self._option, self._text, self._names = option, text, names
        self._functions = OF_UNITS if option == "tree" else FUNCTIONS
        self._spellings = {name.lower(): name for name in self._functions}
        self._source = " ".join(text.translate(str.maketrans(_SIGNS)).split())

    def _error(self, reason: str) -> InputError:
        return InputError(f"{self._option} {reason}; got {inputs.shown(self._text)}")

    def _syntax_error(self, fault: str = "") -> InputError:
        allowed = f"in {' and '.join(self._names)}, of numbers, + - * / ** and {', '.join(self._functions)}"
        return self._error(f"must be a formula {allowed}{f', but {fault}' * bool(fault)}")

    def _slip(self) -> str:
        """The likely reason why the text does not parse."""
        if self._source.count("(") != self._source.count(")"):
            return "its brackets do not match"
        return (
            "a product needs *" if re.search(r"\b\d+ ?(?![eE][+-]?\d)[A-Za-z(]|\) ?\w", self._source) else ""
        )

    def read(self) -> Tree:
        if not re.fullmatch(r"[A-Za-z0-9 .,()+\-*/<>=&|~]+", self._source):
            raise self._syntax_error()
        try:
            with warnings.catch_warnings(action="ignore"):
                body = ast.parse(self._source, mode="eval").body
        except (SyntaxError, RecursionError, MemoryError):
            raise self._syntax_error(self._slip()) from None
        tree = self._value(body, 0)
        if _power(tree) > HIGHEST_POWER:
            raise self._error(
                f"may hold no power above {HIGHEST_POWER}, counting powers of powers, and no exp inside an exp"
            )
        return tree

    def _deeper(self, depth: int) -> int:
        if depth >= DEEPEST:
            raise self._error(f"may be nested at most {DEEPEST} operations deep")
        return depth + 1

    def _value(self, node: ast.expr, depth: int) -> Tree:
        depth = self._deeper(depth)
        match node:
            case ast.Constant(value=int() | float()) if not isinstance(node.value, bool):
                return self._number(node)
            case ast.Name(id=name) if name in self._names:
                return name
            case ast.UnaryOp(op=ast.UAdd() | ast.USub()):
                return self._folded(
                    "-" if isinstance(node.op, ast.USub) else "+",
                    Fraction(0),
                    self._value(node.operand, depth),
                )
            case ast.BinOp(op=ast.Pow()):
                base, exponent = self._value(node.left, depth), self._value(node.right, depth)
                if (
                    not isinstance(exponent, Fraction)
                    or abs(exponent) > HIGHEST_POWER
                    or exponent.denominator > 2
                ):
                    raise self._error(
                        f"may hold only whole and half powers, from -{HIGHEST_POWER} to {HIGHEST_POWER}"
                    )
                return ("**", base, exponent)
            case ast.BinOp() if type(node.op) in _ARITHMETIC:
                operands = self._value(node.left, depth), self._value(node.right, depth)
                return self._folded(_ARITHMETIC[type(node.op)], *operands)
            case ast.Call(func=ast.Name(id=name), keywords=[]) if name.lower() in self._spellings:
                return self._call(self._spellings[name.lower()], node.args, depth)
            case ast.Name(id=name) | ast.Call(func=ast.Name(id=name)) if name.lower() not in self._spellings:
                known = name in self._names
                raise self._syntax_error("a product needs *" if known else f"{inputs.shown(name)} is unknown")
            case ast.BinOp(op=ast.BitAnd() | ast.BitOr()):
                raise self._error("must have brackets around each inequality, as in (z < 0) | (z > 1)")
        raise self._syntax_error()

    def _number(self, node: ast.Constant) -> Fraction:
        number = inputs.exact(self._option, self._source[node.col_offset : node.end_col_offset], None, None)
        if number > LARGEST_NUMBER or number.denominator > 10**30 or 0 < number < Fraction(1, LARGEST_NUMBER):
            raise self._error("may hold only numbers from 1e-6 to 1e6, or 0, with at most 30 decimals")
        return number

    def _folded(self, operation: str, left: Tree, right: Tree) -> Tree:
        """Numbers are combined, so that -1 and 1/2 are numbers too."""
        if operation == "/" and right == 0:
            raise self._error("divides by zero")
        if not (isinstance(left, Fraction) and isinstance(right, Fraction)):
            return (operation, left, right)
        if operation in "+-":
            return left + right if operation == "+" else left - right
        return left * right if operation == "*" else left / right

    def _call(self, name: str, arguments: list[ast.expr], depth: int) -> Tree:
        fewest, most = self._functions[name]
        if not fewest <= len(arguments) <= most:
            raise self._error(
                f"must give {name} {fewest}{f' to {most}' * (most > fewest)} argument{'s' * (most > 1)}"
            )
        if name != "Piecewise":
            return (name, *(self._value(argument, depth) for argument in arguments))
        branches: list[Tree] = []
        for pair in arguments:
            if not (isinstance(pair, ast.Tuple) and len(pair.elts) == 2):
                raise self._error("must give Piecewise pairs, as in Piecewise((1, z < 0), (0, True))")
            branches += [self._value(pair.elts[0], depth), self._condition(pair.elts[1], depth)]
        return (name, *branches)

    def _condition(self, node: ast.expr, depth: int) -> Tree:
        depth = self._deeper(depth)
        match node:
            case ast.Constant(value=True):
                return "True"
            case ast.Compare() if all(isinstance(op, ast.Lt | ast.LtE | ast.Gt | ast.GtE) for op in node.ops):
                sides = [self._value(side, depth) for side in (node.left, *node.comparators)]
                links = [
                    (
                        "<" if isinstance(op, ast.Lt | ast.Gt) else "<=",
                        *(pair if isinstance(op, ast.Lt | ast.LtE) else pair[::-1]),
                    )
                    for op, *pair in zip(node.ops, sides, sides[1:], strict=False)
                ]
                return links[0] if len(links) == 1 else ("And", *links)
            case ast.BinOp(op=ast.BitAnd() | ast.BitOr()):
                return (
                    _CONNECTIVES[type(node.op)],
                    *(self._condition(side, depth) for side in (node.left, node.right)),
                )
            case ast.BoolOp():
                return (_CONNECTIVES[type(node.op)], *(self._condition(side, depth) for side in node.values))
            case ast.Call(func=ast.Name(id="And" | "Or" as name), args=[_, *_], keywords=[]):
                return (name, *(self._condition(side, depth) for side in node.args))
            case ast.UnaryOp(op=ast.Invert() | ast.Not()):
                return ("Not", self._condition(node.operand, depth))
        raise self._error("must have conditions such as z < 1, -1 < z < 1, (z < 0) | (z > 1) or True")


def _power(tree: Tree) -> Fraction:
    """The largest product of nested exponents. An exp counts for so much that two of them pass the limit."""
    if not isinstance(tree, tuple):
        return Fraction(1)
    inner = max(map(_power, tree[1:]))
    return inner * (max(abs(tree[2]), 1) if tree[0] == "**" else 3 if tree[0] in ("exp", "cosh") else 1)
