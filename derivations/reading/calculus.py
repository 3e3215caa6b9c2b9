"""Derivatives, limits and extrema."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

import sympy as sp

from derivations import rules
from derivations.algebra.calculus import derivative
from derivations.algebra.proximal import Proximal
from derivations.errors import NotDerivable
from derivations.notation.text import plain_text
from derivations.objects.nodes import Extremum, Minimum, Moreau, ReplicaMatrix
from derivations.objects.ranges import Within
from derivations.reading import laws, series
from derivations.reading.errors import Unknown, Unread
from derivations.reading.names import QUANTITIES, Name, base_of, is_bold, is_named, name_of
from derivations.reading.scope import Items, Read, Scope, free_in
from derivations.reading.scripts import scripts_of
from derivations.reading.syntax import NOTHING, Node

Orders = Sequence[tuple[Node, sp.Expr]]


def _is_differential(item: Node) -> bool:
    return item.text in (r"\partial", "d") and not item.sub and not {r"\hat", r"\tilde"} & {*item.marks}


def is_derivative(item: Node) -> bool:
    if item.is_("fraction", r"\frac"):
        over, under = (part.items for part in item.kids)
        return bool(over and under[1:]) and _is_differential(over[0]) and over[0].text == under[0].text
    return item.is_("command", r"\partial")


def differentiation(scope: Scope, sign: Node, rest: Items) -> Read:
    """∂_x f, ∂f/∂x, or the fraction of either."""
    operand: Items
    under: Items
    if sign.kind == "fraction":
        operand, under = sign.inside.items[1:], sign.kids[1].items
    elif sign.sub is None:
        slash = next((k for k, item in enumerate(rest) if item.text == "/"), None)
        if slash is None or len(rest) < slash + 3 or not _is_differential(rest[slash + 1]):
            raise Unread(r"\partial does not say in which variable")
        operand, under, rest = rest[:slash], rest[slash + 1 : slash + 3], rest[slash + 3 :]
    elif sign.sub.lone.kind == "number":  # in an argument of the function that follows
        call, rest = scope.factor(rest)
        return call.fdiff(int(sign.sub.lone.text)), rest
    else:
        operand, under = (
            (),
            [
                part
                for head, _ in laws.heads_in(sign.sub)
                for part in (Node("command", r"\partial", sup=sign.sup), head)
            ],
        )
    if len(under) % 2 or not all(map(_is_differential, under[::2])) or not all(map(is_named, under[1::2])):
        raise Unread("the variables of a derivative are not understood")
    orders = [
        (head, mark.sup or scripts_of(scope, head).power)
        for mark, head in zip(under[::2], under[1::2], strict=True)
    ]
    counted = [(head, scope.scalar(power) if power else sp.S.One) for head, power in orders]
    if (
        sign.kind == "fraction"
        and (top := sign.inside.items[0].sup)
        and scope.scalar(top) != sum(n for _, n in counted)
    ):
        raise Unread("the orders above and below the line of a derivative differ")
    if operand:
        found = _differentiated(scope, counted, lambda: scope.product(operand))
        return found ** (scope.scalar(sign.sup) if sign.kind == "fraction" and sign.sup else 1), rest
    operand, rest = _reach(scope, sign, rest, {base_of(head) for head, _ in counted})
    return _differentiated(scope, counted, lambda: scope.product(operand)), rest


def _reach(scope: Scope, sign: Node, rest: Items, variables: set[Name]) -> tuple[Items, Items]:
    """To the end of the term, or to the next derivative or bar. A bracket or a call may be meant to end it."""
    if not rest:
        raise Unread("nothing follows a derivative in its term")
    end = next(
        (
            k
            for k, item in enumerate(rest)
            if item.text == r"\at" or (k and is_derivative(item) and not is_derivative(rest[k - 1]))
        ),
        len(rest),
    )
    first = (
        1
        if rest[0].kind == "fence"
        else 2
        if is_named(rest[0])
        and rest[1:]
        and rest[1].is_("fence", "(")
        and name_of(rest[0]) in scope.usage.called
        else end
    )
    if variables & {base_of(node) for item in rest[first:end] for node in item.walk() if is_named(node)}:
        end = (
            end
            if scope.either(sign, "put brackets around the derivative, or around all that it acts on")
            else first
        )
    return rest[:end], rest[end:]


def _differentiated(scope: Scope, orders: Orders, operand: Callable[[], sp.Expr]) -> sp.Expr:
    variables, bound, back = [], dict(scope.bound), {}
    for head, order in orders:
        name = scripts_of(scope, head).name
        variable = scope.product([replace(head, sup=None) if scripts_of(scope, head).power else head])
        if not (order.is_Integer and 0 < order < 7) or variable.has(ReplicaMatrix):
            raise Unknown("a derivative is taken up to six times, and not in a matrix or its entries")
        if not isinstance(
            variable, sp.Symbol | sp.Indexed
        ):  # it has been given a value, which goes in afterwards
            bound[name] = free = sp.Dummy(str(name), real=True)
            back[free], variable = variable, free
        variables += [variable] * order
    with scope.having(bound=bound):
        body = operand()
    for symbol in sorted(free_in(body) - {*variables}, key=str):
        is_quantity = scope.named.get(symbol, Name("")).stem in QUANTITIES
        if not body.has(*variables) and is_quantity:
            raise Unknown(f"{plain_text(symbol)} is differentiated, but has not been defined")
        scope.doubts += [f"{plain_text(symbol)} is taken to be constant"] * (
            is_quantity or not body.has(*variables)
        )
    for variable in variables:
        body = derivative(body, variable)
    return body.subs(back)


def approach(scope: Scope, variable: Node, target: Node) -> tuple[sp.Symbol, sp.Expr]:
    """The symbol of x → 0⁺, and its value in terms of `series.small`."""
    if not is_named(variable.lone):
        raise Unknown("it is meant under a limit of several variables at once; write it in one")
    symbol = scope.scalar(variable)
    last = target.kids[-1].kids[-1] if target.kind == "sum" else NOTHING
    side = next(
        (script.lone.text for script in (last.sup, last.sub) if script and script.lone.text in ("+", "-")), ""
    )
    goal = scope.scalar(
        replace(target, kids=(replace(target.kids[0], kids=(last.bare,)),)) if side else target
    )
    if not isinstance(symbol, sp.Symbol):
        raise Unknown("a limit is taken in one symbol, which has no value of its own")
    top = symbol.upper if isinstance(symbol, Within) else scope.usual_bounds(symbol.name).upper
    return symbol, series.nearing(goal, side == "-" or (goal == top and not side))


def limit(scope: Scope, sign: Node, rest: Items) -> Read:
    if not (sign.sub and sign.sub.kind == "chain" and sign.sub.marks == (r"\to",) and rest):
        raise Unread(r"a limit must say what tends where, as in \lim_{n \to 0}, and have something to act on")
    name = name_of(sign.sub.inside.lone)
    with scope.having(
        known=replace(scope.known, values=tuple(v for v in scope.known.values if v.name != name))
    ):
        symbol, near = approach(scope, *sign.sub.kids)
        body = scope.product(rest)
    if not body.has(symbol):
        raise Unknown(
            f"what follows the limit does not depend on {plain_text(symbol)}, as far as it is defined"
        )
    for other in free_in(body) - {symbol}:
        scope.doubts += [f"{plain_text(other)} is held fixed in the limit"] * (
            scope.named.get(other, Name("")).stem in QUANTITIES
        )
    found = _limit(scope, body.xreplace({symbol: near}))
    is_two_sided = not (
        symbol.is_positive
        or isinstance(symbol, Within)
        or near.has(1 / series.small)
        or any(n.text in "+-" and n.kind == "command" for n in sign.sub.walk())
    )
    if is_two_sided and body.has(sp.Abs, sp.sign, sp.Heaviside, sp.Piecewise):
        raise Unknown("the limit may depend on the side: write 0^+ or 0^-")
    return found, ()


def _limit(scope: Scope, body: sp.Expr) -> sp.Expr:
    with suppress(NotDerivable):
        found = series.expansion(body, sp.S.Zero).trimmed()
        if found.lowest >= 0 and not found.up_to(0).has(series.small):
            return found.up_to(0)
    is_nested = body.has(series.large)
    body = body.xreplace({series.small: 1 / (large := series.large)})
    with suppress(NotDerivable):
        return rules.take_limit.function(body, large)
    if is_nested or any(sp.Tuple(*node.args[1:]).has(large) for node in body.atoms(sp.Sum, sp.Product)):
        raise Unknown("a limit could not be taken")
    scope.large.append(large)
    return body


def optimum(scope: Scope, sign: Node, rest: Items) -> Read:
    """min, max or argmin, over a variable or of a list."""
    sense = -1 if sign.text == r"\max" else 1
    if sign.sub is None:
        if (
            not (rest and rest[0].kind == "fence" and rest[0].inside.kind == "list")
            or sign.text == r"\argmin"
        ):
            raise Unread(f"{sign.text} does not say over what")
        found = (sp.Min if sense > 0 else sp.Max)(*map(scope.value, rest[0].inside.parts))
        return found ** (scope.scalar(rest[0].sup) if rest[0].sup else 1), rest[1:]
    heads = [head for head, _ in laws.heads_in(sign.sub)]
    bounds = sign.sub if sign.sub.kind == "chain" else None
    if bounds and len(bounds.kids) == 3:
        heads = [bounds.kids[1].lone]
    if not heads or any(is_bold(head) or not is_named(head) for head in heads):
        raise Unread("a minimum is read over numbers only")
    with scope.having(bound=laws.binding(scope, heads)):
        body, variables = sense * scope.product(rest), [scope.variable(name_of(head)) for head in heads]
    for head, variable in zip(heads, variables, strict=True):
        if body.has(variable):
            body = Minimum(body.xreplace({variable: _within(scope, head, bounds, variable)}), variable)
    return (_minimiser(body) if sign.text == r"\argmin" else sense * body), ()


def _within(scope: Scope, head: Node, bounds: Node | None, variable: sp.Symbol) -> sp.Expr:
    """An expression that covers the range of the variable as that covers the line."""
    text = str(name_of(head))
    lower, upper, _ = scope.known.bounds.get(text) or scope.usual_bounds(
        text if text != "x" and text != "m" else ""
    )
    if bounds and bounds.marks == (r"\in",):
        interval = bounds.kids[1].lone
        lower, upper = (
            map(scope.scalar, interval.inside.parts) if interval.kind == "fence" else (-sp.oo, sp.oo)
        )
    elif bounds and {*bounds.marks} <= {"<", r"\le"}:
        ends = [scope.scalar(side) for side in bounds.kids if side.lone is not head]
        lower, upper = ends if len(ends) == 2 else (-sp.oo, *ends)
    elif bounds and bounds.marks in ((">",), (r"\ge",)):
        lower, upper = scope.scalar(bounds.kids[1]), sp.oo
    elif bounds:
        raise Unread("the range of a minimum is not understood")
    if lower.is_infinite or upper.is_infinite:
        return (
            variable
            if lower.is_infinite and upper.is_infinite
            else lower + variable**2
            if upper.is_infinite
            else upper - variable**2
        )
    return (upper + lower) / 2 + (upper - lower) * sp.sin(variable) / 2


def _minimiser(minimum: sp.Expr) -> sp.Expr:
    envelope = (
        minimum.as_envelope().as_independent(Moreau, as_Add=True)[1] if isinstance(minimum, Minimum) else None
    )
    if (
        envelope is None
        or not sp.factor(envelope.args[0].diff(envelope.args[1], 2)).is_nonnegative
        or envelope.has(sp.Piecewise, sp.DiracDelta, sp.Abs, sp.Max)
    ):
        raise Unknown("argmin is evaluated for a smooth convex cost plus a square only")
    cost, variable, *rest = envelope.args
    return Proximal(cost.diff(variable), variable, *rest)


def extremum(scope: Scope, sign: Node, rest: Items) -> Read:
    """Its variables keep their domains, so that the functions of two extrema can be compared."""
    heads = [head for head, _ in laws.heads_in(sign.sub)] if sign.sub else []
    if not heads or not rest:
        raise Unread("extr does not say over what, or has nothing to act on")
    names = {name_of(head) for head in heads}
    with scope.having(
        known=replace(scope.known, values=tuple(v for v in scope.known.values if v.name not in names))
    ):
        body = scope.product(rest)
    gathered = {name_of(head) for head in heads if is_bold(head)}  # a bold q stands for q_0 and q_1
    variables = [
        s for s in free_in(body) if (name := scope.named.get(s)) and (name in names or name.base in gathered)
    ]
    return (Extremum(body, *sorted(variables, key=str)) if variables else body), ()


def evaluated(scope: Scope, bar: Node, before: Items) -> sp.Expr:
    """f|_{x=0}. A bar that names an ansatz has been dealt with, for the whole statement."""
    if bar.sup or not bar.sub:
        raise Unread("a bar with two ends, or none, is not read; write the difference out")
    if not any(part.kind == "chain" for part in bar.sub.parts):
        if bar.sub.lone.kind == "number":
            raise Unread("a bar does not say which variable takes its value; write it as |_{x = 0}")
        return scope.product(before)
    if not all(part.marks == ("=",) and is_named(part.inside.lone) for part in bar.sub.parts):
        raise Unread("under a bar, give values as in |_{x = 0}")
    values = {name_of(part.inside.lone): scope.scalar(part.kids[1]) for part in bar.sub.parts}
    with scope.having(bound={**scope.bound, **values}):
        found = scope.product(before)
    if found.has(sp.nan, sp.zoo):
        raise Unknown("it has no finite value at the point under the bar; write a limit")
    return found
