"""Functions: the elementary ones, with or without brackets, those of the field, and those that a text defines."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import sympy as sp

from derivations.algebra.calculus import derivative
from derivations.notation.text import from_latex
from derivations.objects.covariance import Kernel
from derivations.objects.nodes import Haar
from derivations.objects.tails import GaussianMass, H
from derivations.reading import calculus, matrices, sums
from derivations.reading import vocabulary as words
from derivations.reading.errors import Unknown, Unread
from derivations.reading.facts import Value
from derivations.reading.names import FUNCTIONS, Name, is_named, name_of
from derivations.reading.scope import Items, Read, Scope, unused
from derivations.reading.scripts import Scripts, scripts_of
from derivations.reading.syntax import NOTHING, Node, typeset
from derivations.symbols import V, constraint, hidden_unit, v

MOST_EXPANSIONS = 2000
Remainder = sp.Function("O", real=True)  # of the first term that is left out, or of 0 for dots

_RENAMED = {
    "arcsin": "asin",
    "arccos": "acos",
    "arctan": "atan",
    "arsinh": "asinh",
    "arcosh": "acosh",
    "artanh": "atanh",
    "Re": "re",
    "Im": "im",
}
_OF_THE_FIELD: dict[tuple[Name, int], Callable[..., sp.Expr]] = {
    (Name("H"), 1): H,
    (Name("H"), 2): GaussianMass,
    (Name("theta"), 1): sp.Heaviside,
    (Name("Theta"), 1): sp.Heaviside,
    (Name("vartheta"), 1): sp.Heaviside,
    (Name("delta"), 1): sp.DiracDelta,
    (Name("Gamma"), 1): sp.gamma,
    **dict.fromkeys([(Name("O"), 1), (Name("O", (r"\mathcal",)), 1)], Remainder),
    (Name("o"), 1): lambda size: Remainder(size, 0),
}
_OWN = {
    (Name("v"), 1): v,
    (Name("F"), 2): lambda *pair: Haar(*pair, 0, 0),
    (Name("g"), 1): hidden_unit,
    (Name("Delta"), 1): lambda at: Kernel(at, 0),
}
_CONDITIONS = {"<": sp.Lt, ">": sp.Gt, r"\le": sp.Le, r"\ge": sp.Ge, "=": sp.Eq, r"\ne": sp.Ne}
_BRACKET_IT = "put brackets around the function's argument"


def is_of_the_field(name: Name, arguments: int) -> bool:
    return (name, arguments) in _OF_THE_FIELD


def is_expectation(item: Node) -> bool:
    return item.is_("letter", "E") and (
        bool({r"\mathbb", r"\mathbf", r"\mathsf", r"\mathrm"} & {*item.marks})
    )


def is_operator(item: Node) -> bool:
    return item.text in words.OPERATORS or is_expectation(item) or calculus.is_derivative(item)


def unwrapped(item: Node) -> Node:
    """\\log{x} has brackets that are not printed."""
    return replace(item, kind="fence", text="(") if item.kind == "group" else item


def argument_of(scope: Scope, sign: Node, rest: Items) -> tuple[Items, Node | None, Items]:
    """The items of its argument, a power of the whole, and what follows.

    Without brackets it takes the plain factors up to the next function, and an operator takes the rest of the term.
    """
    first, is_tight = unwrapped(rest[0]) if rest else NOTHING, sign.text not in (r"\Tr", r"\det")
    if not rest or first.text in words.JOINS:
        raise Unread(f"{sign.text} has no argument")
    if first.is_("fence", "(", "[", r"\{", r"\lvert") and not first.sub:
        if first.sup and (
            not is_tight
            and sign.text == r"\Tr"
            or sign.text == r"\log"
            and scope.either(sign, r"write \log^2 x or \log(x^2)")
        ):
            return rest[:1], None, rest[1:]
        return [replace(first, sup=None) if first.sup else first], first.sup, rest[1:]
    if is_operator(first) or first.text in words.ELEMENTARY:
        return rest[: len(rest) - len(after := scope.factor(rest)[1])], None, after
    end = 1
    while end < len(rest) and _goes_on(scope, sign, rest[:end], rest[end:]):
        end += 1
    following = rest[end] if rest[end:] else NOTHING
    if (
        sign.text == r"\log"
        and all(item.kind == "number" for item in rest[:end])
        and following.text in (r"\cosh", r"\sinh", r"\cos")
    ):
        end = len(rest) - len(scope.factor(rest[end:])[1])
    return rest[:end], None, rest[end:]


def _goes_on(scope: Scope, sign: Node, taken: Items, rest: Items) -> bool:
    """Whether an argument without brackets takes the next item too. After β or π alone, it cannot be complete."""
    item, following = rest[0], rest[1] if rest[1:] else NOTHING
    if _ends_an_argument(item) or (item.text == "/" and _ends_an_argument(following)):
        return False
    if sign.text in (r"\Tr", r"\det") or _is_applied(scope, taken[-1], item) or taken[-1].text == "/":
        return item.text != "/"
    is_coefficient = all(
        part.kind == "number" or part.text in (r"\beta", r"\pi", "J") for part in taken
    ) and any(part.text[0] == "\\" for part in taken)
    is_whole = item.kind == "fence" or (item.text == "e" and item.sup) or _is_applied(scope, item, following)
    if is_whole and is_coefficient and not item.spaced:
        return True
    if (
        is_whole
        and (item.spaced or item.text in ("e", "H"))
        and not (is_coefficient and item.kind == "fence")
    ):
        return False
    return not (is_whole or item.spaced or item.text == "/") or scope.either(sign, _BRACKET_IT)


def _ends_an_argument(item: Node) -> bool:
    return is_operator(item) or item.text in (*words.ELEMENTARY, *words.TIMES, r"\at")


def elementary(scope: Scope, sign: Node, rest: Items) -> Read:
    name = sign.text[1:]
    items, outer, rest = argument_of(scope, sign, rest)
    with scope.having(in_exponent=name == "exp"):
        argument = scope.product(items)
    power = scope.scalar(sign.sup) if sign.sup else sp.S.One
    function = getattr(sp, _RENAMED.get(name, name))
    is_inverse = power == -1 and hasattr(sp, f"a{name}")
    # Nobody writes 1/tanh so, but 1/cosh is common.
    if is_inverse and (name != "cosh" or scope.either(sign, r"write \mathrm{arcosh}\, x or 1/\cosh x")):
        function, power = getattr(sp, f"a{name}"), sp.S.One
    if sign.sub and name != "log":
        raise Unread(f"{sign.text} has a subscript")
    value = function(argument) / (
        sp.log(scope.scalar(sign.sub)) if sign.sub and sign.sub.lone.text != "e" else 1
    )
    return raised(value, power * (scope.scalar(outer) if outer else 1)), rest


def raised(base: sp.Expr, power: sp.Expr) -> sp.Expr:
    """SymPy would work out any power of a number, however long that takes."""
    size = max((abs(n.p) + n.q for n in base.atoms(sp.Rational)), default=1).bit_length()
    if power.is_Number and power.is_finite and (abs(power) > 1000 or abs(power) * size > 20_000):
        raise Unread("a power is above 1000, or gives a number of thousands of digits")
    return base**power


def of_a_matrix(scope: Scope, sign: Node, rest: Items) -> Read:
    """Tr or det. Tr may also be a sum over spins."""
    table = (rest[0].inside.lone if rest[0].kind == "fence" else rest[0]) if rest else NOTHING
    if (
        not (sign.sup or table.sup)
        and (explicit := matrices.written_out(scope, table)) is not None
        and not rest[0].sup
    ):
        return explicit.trace() if sign.text == r"\Tr" else explicit.det("berkowitz"), rest[1:]
    if (
        sign.text == r"\Tr"
        and (spins := sign.sub or sums.spins_in(scope, rest))
        and not (sign.sub and sign.sub.lone.text in ("n", "r") and not sums.spins_in(scope, rest))
    ):
        is_count = sign.sub is not None and sign.sub.lone.text in ("n", "r")
        return sums.over_values(scope, (sums.spins_in(scope, rest) if is_count else None) or spins, rest), ()
    with scope.having(
        matrix_letters=matrices.letters_for(scope, rest[:1] if rest and rest[0].kind == "fence" else rest)
    ):
        items, outer, rest = argument_of(scope, sign, rest)
        matrix = scope.product(items)
    value = (matrices.trace if sign.text == r"\Tr" else matrices.determinant)(scope, matrix)
    return value ** sp.Mul(*(scope.scalar(power) for power in (sign.sup, outer) if power)), rest


def condition_of(scope: Scope, node: Node) -> sp.Basic:
    if node.lone.kind == "word" and node.lone.text.strip() in ("otherwise", "else", "elsewhere"):
        return sp.true
    if not all(part.kind == "chain" and {*part.marks} <= {*_CONDITIONS} for part in node.parts):
        raise Unread("a condition is not made of comparisons")
    pairs = ((sign, part.kids[k : k + 2]) for part in node.parts for k, sign in enumerate(part.marks))
    # With a sum on each side, SymPy's Piecewise can turn a comparison round for ever.
    return sp.And(
        *(_CONDITIONS[sign](scope.index(left) - scope.index(right), 0) for sign, (left, right) in pairs)
    )


def _is_applied(scope: Scope, item: Node, fence: Node) -> bool:
    """Whether f(…) is a call rather than a product."""
    if not (is_named(item) and fence.is_("fence", "(", "[")) or (item.text == "e" and item.sup):
        return False
    name, arguments = scripts_of(scope, replace(item, primes=0)).name, fence.inside.parts
    kind, plain = scope.known.kinds.get(name), name_of(item)
    if kind or name in scope.bound and len(arguments) == 1:
        return kind == "function"
    if len(arguments) > 1 or scope.own:
        return len(arguments) > 1 or not fence.spaced
    if defined := [value for count in range(3) for value in scope.definitions(name, count)]:
        return defined[0].parameters is not None or (
            fence.inside.lone.kind == "letter" and not fence.spaced and not fence.sup
        )
    is_single = fence.inside.lone.kind in ("letter", "number") and not (
        fence.sup and name.stem not in FUNCTIONS
    )
    is_alone = plain in scope.usage.values
    if is_of_the_field(name, 1) and fence.text == "(":
        return not is_alone or (name.stem == "H" and not fence.spaced)
    if fence.spaced or (fence.text == "[" and not (is_single and name.stem in FUNCTIONS)):
        return False
    is_known = plain in scope.usage.called or plain in scope.known.called or item.kind == "word"
    if not (is_single or is_known or item.primes or name.stem in FUNCTIONS):
        return False
    advice = rf"write {item.text} \cdot (…) for a product, or declare % assume: {item.text} function"
    return not is_alone or scope.either(item, advice)


def call(scope: Scope, item: Node, rest: Items) -> Read | None:
    """None if the letter is not applied to what follows it."""
    fence = rest[0] if rest else NOTHING
    if not _is_applied(scope, item, fence):
        return None
    scripts = scripts_of(scope, replace(item, primes=0))
    if fence.inside.kind == "chain":
        raise Unread(f"the argument of {item.text} is a condition; write an indicator as \\mathbb{{1}}[…]")
    powers = [scope.scalar(power) for power in (scripts.power, fence.sup) if power]
    if scripts.power and powers[0] == -1:
        raise Unread(
            f"{item.text}^{{-1}}(x) may be an inverse function, which is not read; write 1/{item.text}(x) for a quotient"
        )
    if not item.primes:
        return raised(_applied(scope, item, scripts, fence.inside), sp.Mul(*powers)), rest[1:]
    if fence.inside.kind != "sum":
        raise Unread("a prime does not say in which argument the derivative is")
    at = sp.Dummy(real=True)
    value = _applied(scope, item, scripts, Node("sum", kids=(Node("term", "+", (Node("sympy", value=at),)),)))
    for _ in range(item.primes):
        value = derivative(value, at)
    return raised(value.subs(at, scope.value(fence.inside)), sp.Mul(*powers)), rest[1:]


def _applied(scope: Scope, item: Node, scripts: Scripts, inside: Node) -> sp.Expr:
    (name, indices, *_), arguments = scripts, inside.parts
    defined = scope.definitions(name, len(indices))
    fitting = (
        value for value in defined if value.parameters is None or len(value.parameters) == len(arguments)
    )
    if value := next(fitting, None):
        return expanded(scope, value, indices, arguments)
    if defined:
        raise Unread(f"{item.text} was defined with another number of arguments")
    if name.stem in ("I", "V") and (r"\mid" in inside.marks or name.marks) and inside.kind == "list":
        return _of_a_sample(scope, constraint if name.stem == "I" else V, arguments)
    if name.stem == "N" and len(arguments) + bool(item.sub) == 3:
        at, mean, variance = map(scope.scalar, (*[item.sub or NOTHING] * bool(item.sub), *arguments))
        return sp.exp(-((at - mean) ** 2) / (2 * variance)) / sp.sqrt(2 * sp.pi * variance)
    if any(
        argument.lone.is_("fence", r"\{") or matrices.is_vector(scope, argument.lone)
        for argument in arguments
    ):
        raise Unknown(
            f"{from_latex(typeset(item))} has a set or a vector for an argument, and has not been defined"
        )
    values = [*indices, *map(scope.value, arguments)]
    if function := (_OF_THE_FIELD | (_OWN if scope.own else {})).get((name, len(values))):
        return function(*values)
    if any(map(matrices.is_matrix, values)):
        raise Unknown(f"{from_latex(typeset(item))} is applied to a matrix, and has not been defined")
    # A name for each number of arguments, and none that our own generic functions have.
    spelled = f"{{{name}}}" if str(name) in ("V", "I", "v", "O") else str(name)
    generic = sp.Function(spelled, real=True, nargs=len(values))
    scope.named[generic] = name
    return generic(*values)


def _of_a_sample(scope: Scope, function: Callable[..., sp.Expr], arguments: Sequence[Node]) -> sp.Expr:
    """V(y|z) or I(y|z, β). Of a vector of fields, it is the product over them."""
    if len(arguments) != 2 and not (len(arguments) == 3 and arguments[2].lone.text == r"\beta"):
        raise Unread("V and I take a label and a field")
    label, field = arguments[:2]
    if not matrices.is_vector(scope, field.lone):
        return function(scope.scalar(label), scope.scalar(field))
    span = matrices.running_index(scope, label.lone if matrices.is_vector(scope, label.lone) else field.lone)
    parts = (
        matrices.component(scope, part.lone, span[0])
        if matrices.is_vector(scope, part.lone)
        else scope.scalar(part)
        for part in (label, field)
    )
    return sp.Product(function(*parts), span)


def expanded(
    scope: Scope, value: Value, indices: Sequence[sp.Expr] = (), arguments: Sequence[Node] = ()
) -> sp.Expr:
    """The body of a definition, read where it is used."""
    scope.used.append(value)
    if len(scope.used) > MOST_EXPANSIONS:
        raise Unread(f"its definitions are used more than {MOST_EXPANSIONS} times over")
    bound = dict(scope.bound)
    for parameter, argument in zip(value.parameters or (), arguments, strict=False):
        if not (is_named(argument.lone) and name_of(argument.lone) == parameter and not argument.lone.sup):
            bound[parameter] = scope.value(argument)
    # An index of the body must not capture one that is handed to it.
    marks = [
        sp.Dummy(name, **{"integer" if index.is_integer else "real": True})
        for name, index in zip(value.indices, indices, strict=True)
    ]
    given = dict(zip(value.indices, marks, strict=True))
    changes: dict[str, Any] = {
        "usage": value.usage,
        "bound": bound,
        "counting": scope.counting | given,
        "in_exponent": False,
    }
    changes["known"] = replace(scope.known, values=(*scope.known.values, *value.beside))
    letters = (
        matrices.letters_for(scope, [value.body])
        if value.is_matrix and not value.usage.has_identity
        else frozenset()
    )
    with scope.having(**changes, expanding=(*scope.expanding, value), matrix_letters=letters):
        body = scope.value(value.body)
        holds = condition_of(scope, value.condition) if value.condition else sp.true
    if len({*value.indices}) < len(indices):  # as in Q_aa
        holds = sp.Eq(*marks)
    clashes = {
        k: unused(k, body, *indices)
        for node in body.atoms(sp.Sum, sp.Product)
        for k in node.variables
        if sp.Tuple(*indices).has(k)
    }
    scope.spans.update({new: scope.span(old) for old, new in clashes.items()})
    found = body.xreplace(clashes).xreplace(dict(zip(marks, indices, strict=True)))
    if (holds := holds.xreplace(dict(zip(marks, indices, strict=True)))) == sp.true:
        return found
    others = replace(scope.known, values=tuple(other for other in scope.known.values if other is not value))
    with scope.having(known=others):
        return sp.Piecewise((found, holds), (member(scope, value.name, indices), True))


def member(scope: Scope, name: Name, indices: Sequence[sp.Expr]) -> sp.Expr:
    """Of a family or a matrix, defined or not. An overlap with two indices is symmetric."""
    if defined := scope.definitions(name, len(indices)):
        return expanded(scope, defined[0], indices)
    if len(indices) == 2 and (whole := [value for value in scope.definitions(name) if value.is_matrix]):
        return matrices.entry(scope, expanded(scope, whole[0]), tuple(indices))
    kind = scope.known.kinds.get(name)
    is_matrix = name in scope.usage.matrices or kind in ("matrix", "symmetric") or name.stem in ("q", "Q")
    if len(indices) == 2 and (is_matrix or ("symmetric" in scope.known.habits and name.stem != "delta")):
        return sp.IndexedBase(matrices.general(scope, name))[tuple(indices)]
    return sp.IndexedBase(scope.family(name))[tuple(indices)]
