"""Integrals: find the measure that belongs to a sign, wherever in the term it stands."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import sympy as sp

from derivations.objects.averages import DualAverage, GaussianAverage, Range
from derivations.objects.measures import Lebesgue, integral
from derivations.objects.nodes import OverlapIntegral
from derivations.objects.tails import density
from derivations.reading import laws, matrices, sums
from derivations.reading.errors import Unknown, Unread
from derivations.reading.names import Name, base_of, is_bold, letters_in, name_of
from derivations.reading.scope import Items, Read, Scope, unused
from derivations.reading.syntax import NOTHING, Node, product
from derivations.symbols import a, b, d, m, y

_LAWS = ("P", "p", r"\mu", r"\rho", r"\nu", "I")
_WHOLE_LINE = (-sp.oo, sp.oo)


def _measure(items: Items) -> tuple[Node, Items] | None:
    """dx, Dz, dP(x) or dx P(x) at the start of the items, as one item. Its kids are its variable and its law."""
    sign, head, after = (*items, NOTHING, NOTHING, NOTHING)[:3]
    if (
        sign.is_("letter", "d", "D")
        and head.kind == "letter"
        and not sign.sub
        and not {r"\hat", r"\tilde"} & {*sign.marks}
    ):
        if sign.text == "d" and head.text in _LAWS and after.is_("fence", "(") and not after.spaced:
            return Node("measure", "P", (after.inside, head), line=sign.line), items[3:]
        if (
            sign.text == "d"
            and after.text in _LAWS[:2] + (r"\rho",)
            and items[3:]
            and items[3].is_("fence", "(")
            and items[3].inside.lone.text == head.text
        ):
            return Node("measure", "P", (product(head), after), line=sign.line), items[4:]
        return Node("measure", sign.text, (product(head),), line=sign.line), items[2:]
    return None


def _opened(items: Items) -> list[Node]:
    """With the measures taken out of a numerator or a bracket, as in dx/√(2π)."""
    found = []
    for item in items:
        inner = (
            _opened(item.inside.items)
            if item.is_("fraction", r"\frac") or (item.kind in ("fence", "group") and not item.sup)
            else []
        )
        place = next((k for k in range(len(inner)) if _measure(inner[k:])), None)
        is_derivative = item.kind == "fraction" and item.kids[1].items and _measure(item.kids[1].items)
        if (
            place is None
            or is_derivative
            or any(part.text == r"\int" for part in inner)
            or (place and item.kind != "fraction")
        ):
            found.append(item)
        elif item.kind != "fraction":
            found += inner
        else:
            rest: Items = inner[place:]
            while measure := _measure(rest):
                rest = measure[1]
            found += [
                *inner[place : len(inner) - len(rest)],
                replace(item, kids=(product(*inner[:place], *rest), item.kids[1])),
            ]
    return found


def _run(items: Items) -> tuple[list[Node], Items]:
    """The measures at the start, and what follows them."""
    measures = []
    while found := _measure(items):
        measures.append(found[0])
        items = found[1]
        if items and items[0].text == "/":  # dx/2π is clear, as no factor of the integrand can be meant
            end = (
                3 if items[1:] and items[1].kind == "number" and items[2:] and items[2].text == r"\pi" else 2
            )
            items = [Node("fraction", r"\frac", (product(), product(*items[1:end]))), *items[end:]]
    return measures, items


def _is_over_members(sign: Node, items: Items) -> bool:
    """Whether this ∏ multiplies measures."""
    measures, _ = _run(_opened(items[:4]))
    return bool(
        sign.text == r"\prod"
        and measures
        and {*letters_in(sign.sub)}
        & {
            name
            for node in measures[0].inside.walk()
            for name in (*letters_in(node.sub), *letters_in(node.sup))
        }
    )


def multiplication(scope: Scope, sign: Node, rest: Items) -> Read:
    """∏, which may be one of measures, before or after their ∫."""
    skipped = next((k for k, item in enumerate(rest) if item.text not in (r"\int", r"\prod")), 0)
    signs = [item for item in rest[:skipped] if item.text == r"\int"]
    if _is_over_members(sign, rest[skipped:]) or (
        rest[skipped:]
        and skipped > len(signs)
        and _is_over_members(rest[skipped - 1], rest[skipped:])
        and not signs
    ):
        products = [sign, *(item for item in rest[:skipped] if item.text == r"\prod")]
        return integration(
            scope, signs[0] if signs else Node("command", r"\int"), [*products, *rest[skipped:]]
        )
    if not rest:
        raise Unread(r"nothing follows \prod in its term")
    ranges, condition = sums.ranges_of(scope, sign)
    return sums.under_product(scope, sign, ranges, rest, condition), ()


def integration(scope: Scope, sign: Node, rest: Items) -> Read:
    items, depth = _opened(rest), 0
    leading = next((k for k, item in enumerate(items) if item.text != r"\prod"), 0)
    if leading and _is_over_members(items[leading - 1], items[leading:]):
        return _over_members(scope, sign, items[:leading], items[leading:]), ()
    for place, item in enumerate(items):
        if item.text == r"\int":
            depth += 1
        elif _measure(items[place:]) and not (place and _measure(items[place - 1 :])):
            if not depth:
                measures, after = _run(items[place:])
                return _integral(scope, sign, measures, [items[:place], after]), ()
            depth -= 1
    if items and items[0].text == "N" and items[0].sub:  # a density that names its variable
        return _integral(scope, sign, [Node("measure", "d", (items[0].sub,))], [items]), ()
    raise Unread(
        "an integral has no differential in its term; put brackets around an integrand that is a sum"
    )


def _ends(scope: Scope, sign: Node) -> tuple[sp.Expr, sp.Expr]:
    if sign.sub and sign.sup:
        return scope.scalar(sign.sub), scope.scalar(sign.sup)
    if sign.sup or (
        sign.sub and not (sign.sub.lone.text == "R" and sign.sub.lone.marks and not sign.sub.lone.sub)
    ):
        raise Unread(
            "an integral is over a set, or has one limit; only intervals and all real numbers are read"
        )
    return _WHOLE_LINE


def _integral(scope: Scope, sign: Node, measures: list[Node], parts: Sequence[Items]) -> sp.Expr:
    heads = [laws.heads_in(measure.inside) for measure in measures]
    if not all(heads):
        raise Unread("a measure names no variable")
    if all(_is_a_matrix(scope, measure, found[0][0]) for measure, found in zip(measures, heads, strict=True)):
        return _over_matrices(scope, [found[0][0] for found in heads], parts)
    with scope.having(bound=laws.binding(scope, [head for found in heads for head, _ in found])):
        body = sp.Mul(*map(scope.product, parts))
    for measure, found in reversed(list(zip(measures, heads, strict=True))):
        for head, braced in reversed(found):
            variables = laws.variables_of(scope, head, body, False, braced)
            body = laws.around(body, variables, _law(scope, sign, measure, head))
    return body


def _over_members(scope: Scope, sign: Node, products: Items, items: Items) -> sp.Expr:
    """∫∏_a dx_a f. The product also takes a constant of the measure, and the factors of f that have its index."""
    ranges: list[Range] = []
    for item in products:
        with scope.having(counting=sums.counting(scope, ranges)):
            more, condition = sums.ranges_of(scope, item)
        if condition != sp.true:
            raise Unread(r"a product of measures over a \ne b is not read; use a < b")
        ranges += more
    measures, rest = _run(items)
    constant = sp.S.One
    while (
        rest
        and rest[0].kind == "fraction"
        and not rest[0].spaced
        and rest[0].inside.items[:1]
        and rest[0].inside.items[0].line == 0
    ):
        constant *= scope.product(rest[:1])
        more_measures, rest = _run(rest[1:])
        measures += more_measures
    heads = [laws.heads_in(measure.inside)[0][0] for measure in measures]
    with scope.having(bound=laws.binding(scope, heads)):
        body = sums.under_product(scope, products[0], ranges, rest, measure=True)
    for measure, head in reversed(list(zip(measures, heads, strict=True))):
        with scope.having(counting=sums.counting(scope, ranges)):
            members = laws.variables_of(scope, head, body, False)
        body = laws.around(
            body, [(member, [*ranges, *inner]) for member, inner in members], _law(scope, sign, measure, head)
        )
    return body if constant == 1 else sp.Product(constant, *reversed(ranges)) * body


def _law(scope: Scope, sign: Node, measure: Node, head: Node) -> laws.Law:
    (lower, upper), name = _ends(scope, sign), laws.names_of(scope, head)[0]
    scope.limitless |= {name} if measure.text == "d" and not sign.sub else set()
    if measure.text == "P":
        if (lower, upper) != _WHOLE_LINE:
            raise Unread("an integral over part of a generic law is not read")
        if measure.kids[1].text == "I":
            label = sp.IndexedBase(y)
            return lambda body, member, ranges: DualAverage(
                body, member, ranges, label[member.indices[0]] if len(ranges) == 2 else y
            )
        return laws.named_law(scope, name_of(measure.kids[1]), name)
    own = next(iter(scope.definitions(Name("D"))), None) if measure.text == "D" else None

    def law(body: sp.Expr, variable: sp.Expr, ranges: Sequence[Range]) -> sp.Expr:
        if measure.text == "D" and not own and (lower, upper) == _WHOLE_LINE and not body.has(sp.DiracDelta):
            return GaussianAverage(body, variable, ranges)
        weight = density(variable) if measure.text == "D" else sp.S.One
        if own and own.parameters:
            with scope.having(bound={own.parameters[0]: variable, Name("d"): sp.S.One}):
                weight = scope.value(own.body) / variable
        body *= sp.Product(weight, *reversed(ranges)) if ranges and weight != 1 else weight
        ends = lower, upper
        if lower == -upper and (upper / sp.I).is_infinite and upper.has(sp.I):  # along the imaginary axis
            turned = {v: sp.I * v for v in body.atoms(sp.Indexed) if ranges and v.base == variable.base} or {
                variable: sp.I * variable
            }
            body, ends = (
                body.xreplace(turned) * (sp.Product(sp.I, *reversed(ranges)) if ranges else sp.I),
                _WHOLE_LINE,
            )
        if ranges or variable.is_Indexed:
            return Lebesgue(body, variable, ranges, *ends)
        return integral(body, variable, *ends)

    return law


def _is_a_matrix(scope: Scope, measure: Node, head: Node) -> bool:
    base = base_of(head)
    is_capital = base.stem[0].isupper() and base.stem != "S" and not head.sub or scope.own
    return (
        measure.text == "d"
        and is_capital
        and (
            is_bold(head)
            or base in scope.usage.matrices | scope.known.matrices
            or len(scope.usage.families.get(base, ())) == 2
        )
    )


def _over_matrices(scope: Scope, heads: list[Node], parts: Sequence[Items]) -> sp.Expr:
    names = [name_of(head) for head in heads]
    variables = [matrices.general(scope, name) for name in names]
    body = sp.Mul(*map(scope.product, parts))
    if scope.own:
        return OverlapIntegral(body, *variables, m if names[0].labels else d)
    if "integrands" in scope.known.habits and not body.has(sp.DiracDelta):
        return body
    if not body.has(sp.DiracDelta):
        raise Unknown("an integral over matrices is evaluated only against δ functions")
    row, column = unused(a, body), unused(b, body)
    for matrix in variables:
        body = Lebesgue(
            body,
            sp.IndexedBase(matrix)[row, column],
            [(column, 1, matrices.size_of(scope)), (row, 1, column)],
            *_WHOLE_LINE,
        )
    return body
