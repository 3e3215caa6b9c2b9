"""Sums, products and averages. Each reaches to the end of its term."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise

import sympy as sp

from derivations.objects.averages import Cascade, Range, SpectralAverage
from derivations.reading import laws
from derivations.reading.errors import Unknown, Unread
from derivations.reading.names import SPINS, Name, base_of, is_named, name_of
from derivations.reading.scope import Items, Read, Scope, free_in
from derivations.reading.syntax import NOTHING, Node, product
from derivations.reading.usage import counters_in, is_over_values
from derivations.symbols import eigenvalue

_ORDERS = {"<": 1, r"\le": 0, ">": -1, r"\ge": 0}
_RISING = ("<", r"\le")


def ranges_of(scope: Scope, sign: Node) -> tuple[list[Range], sp.Basic]:
    """Those of a sum or a product, outermost first, and the condition that its indices must also meet."""
    if sign.sub is None:
        raise Unread(f"{sign.text} does not say over what")
    if any(node.text == r"\dots" for node in sign.sub.walk()) and sign.sub.kind != "list":
        raise Unread("a sum over a variable number of indices is not read; write it for p = 2 or 3")
    script = _without_brackets(sign.sub)
    letters = list(dict.fromkeys(counters_in(script)))
    if script.kind == "chain" and script.marks[0] not in ("=", r"\in") and len(letters) > 1:
        # In Σ_a Σ_{b<a} and in Σ_{j≠i}, only the first runs.
        fresh = [letter for letter in letters if letter not in scope.counting]
        is_backwards = (
            letters != sorted(letters) and len(letters) == 2 and script.marks[0] != ">" and "i" in letters
        )
        letters = letters[:1] if is_backwards or not fresh else fresh
    indices = {letter: sp.Symbol(letter, integer=True) for letter in letters}
    if not indices:
        raise Unread(f"{sign.text} does not say over what")
    with scope.having(counting=scope.counting | indices):
        upper = scope.index(sign.sup) if sign.sup else None
        ends = {index: [None, upper] for index in indices.values()}
        conditions = [_restrict(scope, part, ends) for part in script.parts if part.kind == "chain"]
        if len(script.parts) > 2 and script.parts[-2].lone.text == r"\dots":
            ends = {index: [lower, scope.scalar(script.parts[-1])] for index, (lower, _) in ends.items()}
    ranges = []
    for index, (lower, top) in ends.items():
        usual = scope.span(str(index)) if lower is None or top is None else (lower, top)
        ranges.append((index, usual[0] if lower is None else lower, usual[1] if top is None else top))
        whole = (sp.S.One if _is_dependent(ranges[-1][1]) else ranges[-1][1], ranges[-1][2])
        if not _is_dependent(whole[1]):
            scope.spans.setdefault(index, whole)
    return ranges, sp.And(*conditions)


def _is_dependent(end: sp.Expr) -> bool:
    return any(symbol.is_integer and symbol.is_positive is None for symbol in free_in(end))


def _without_brackets(script: Node) -> Node:
    """(ab) stands for the pairs a < b."""
    if script.lone.is_("fence", "(") and len(script.lone.inside.items or script.lone.inside.parts) == 2:
        inside = script.lone.inside
        if inside.kind != "chain":
            return Node("chain", kids=tuple(map(product, inside.items)) or inside.parts, marks=("<",))
    if script.lone.is_("fence", r"\langle"):
        raise Unread("a sum over neighbours is not read")
    return script.lone.inside if script.lone.is_("fence", "(") else script


def _restrict(scope: Scope, chain: Node, ends: dict[sp.Symbol, list[sp.Expr | None]]) -> sp.Basic:
    """Narrow the ends by one chain under the sign. Returns what the ends cannot express."""
    conditions, order = [], list(ends)
    for sign, (left, right) in zip(chain.marks, pairwise(chain.kids), strict=True):
        if sign == r"\in" and right.lone.is_("fence", "[") and right.lone.inside.kind == "sum":
            for pair in ends.values():
                pair[1] = scope.scalar(right.lone.inside)
        elif sign == "=":
            for pair in ends.values():
                pair[0] = scope.index(right) if pair[0] is None else pair[0]
        elif sign == r"\ne":
            conditions.append(sp.Ne(scope.index(left), scope.index(right)))
        elif sign in _ORDERS:
            low, high = map(scope.index, (left, right) if sign in _RISING else (right, left))
            step = abs(_ORDERS[sign])
            if high in ends and (low not in ends or order.index(low) < order.index(high)):
                ends[high][0] = low + step
            elif low in ends:
                for index in order[: order.index(low) + 1] if high not in ends else [low]:
                    ends[index][1] = high - step if index == low or ends[index][1] is None else ends[index][1]
            else:
                raise Unread("a condition under a sum names none of its indices")
        else:
            raise Unread(f"{sign} under a sum is not read")
    return sp.And(*conditions)


def counting(scope: Scope, ranges: Sequence[Range]) -> dict[str, sp.Expr]:
    return scope.counting | {index.name: index for index, *_ in ranges}


def total(scope: Scope, sign: Node, rest: Items) -> Read:
    if sign.sub and is_over_values(sign.sub):
        return over_values(scope, sign.sub, rest), ()
    ranges, condition = ranges_of(scope, sign)
    with scope.having(counting=counting(scope, ranges)):
        body = sp.Piecewise((_operand(scope, sign, rest), condition), (0, True))
    found = sp.Sum(body, *reversed(ranges))
    if sp.Tuple(*(end for _, *ends in ranges for end in ends)).has(sp.oo, -sp.oo) and (
        found := found.doit(deep=False)
    ).has(sp.Sum):
        closed = found.args[0].expr if isinstance(found, sp.Piecewise) else found
        if closed.has(sp.Sum):
            raise Unknown("an infinite sum has no closed form that is known")
        scope.doubts.append("an infinite sum was summed where it converges, and compared beyond")
        return closed, ()
    return found, ()


def _operand(scope: Scope, sign: Node, rest: Items) -> sp.Expr:
    if not rest:
        raise Unread(f"nothing follows {sign.text} in its term")
    return scope.product(rest)


def under_product(
    scope: Scope,
    sign: Node,
    ranges: Sequence[Range],
    items: Items,
    condition: sp.Basic = sp.true,
    measure: bool = False,
) -> sp.Expr:
    """It takes the factors up to the last that has its index. After a `measure`, that may be none."""
    with scope.having(counting=counting(scope, ranges)):
        factors = scope.factors(items)
    indices = {index for index, *_ in ranges}
    last = max(
        (k + 1 for k, factor in enumerate(factors) if factor.free_symbols & indices),
        default=0 if measure else len(factors),
    )
    is_clear = measure or all(factor.has(*indices) for factor in factors[last:])
    if not is_clear and scope.either(sign, "put brackets around the product, or around its factors"):
        last = len(factors)
    inside = sp.Piecewise((sp.Mul(*factors[:last]), condition), (1, True))
    return (sp.Product(inside, *reversed(ranges)) if last else 1) * sp.Mul(*factors[last:])


def over_values(scope: Scope, script: Node, rest: Items) -> sp.Expr:
    heads = laws.heads_in(script)
    conditions = [node for node in script.walk() if node.kind == "chain"]
    listed = {laws.values_in(scope, condition) for condition in conditions}
    names = [base_of(head) for head, _ in heads]
    if (
        not heads
        or len(listed) > 1
        or not (listed or all(name.stem in SPINS or scope.is_spin(name) for name in names))
    ):
        raise Unread(r"a sum does not say which values it runs over; write it as \sum_{w = \pm 1}")
    with scope.having(bound=laws.binding(scope, [head for head, _ in heads])):
        body = scope.product(rest)
    variables = [
        found for head, braced in heads for found in laws.variables_of(scope, head, body, False, braced)
    ]
    return laws.around(body, variables, laws.over(listed.pop() if listed else laws.BOTH_SIGNS))


def spins_in(scope: Scope, items: Items) -> Node | None:
    """What a bare Tr sums over, if it is no matrix that follows."""
    nodes = [node for item in items for node in item.walk()]
    spins = {
        base_of(node): replace(node, sub=None, sup=None)
        for node in nodes
        if node.kind == "letter" and (base_of(node).stem in SPINS or scope.is_spin(base_of(node)))
    }
    return product(*spins.values()) if spins else None


def expectation(scope: Scope, sign: Node, rest: Items) -> Read:
    """E_z[f] g is the average of f alone, and E_z f g that of the product."""
    first = rest[0] if rest else NOTHING
    if sign.sup or not rest:
        raise Unread("an average has a superscript, or nothing to act on")
    if first.text == "T" and r"\mathcal" in first.marks and sign.sub and sign.sub.kind == "chain":
        return _cascade(scope, sign.sub, rest)
    if not first.is_("fence", "[", r"\{") or first.spaced:
        return averaged(scope, sign.sub, lambda: scope.product(rest)), ()
    if first.sup:
        opens = first.inside.items[:1] and first.inside.items[0].text in (r"\int", r"\sum", "E")
        if opens or (
            sign.value != "inner" and scope.either(first, r"write \mathbb{E}[(…)^n] or (\mathbb{E}[…])^n")
        ):
            return averaged(scope, sign.sub, lambda: scope.product(rest)), ()
    names = {base_of(head) for head, _ in laws.heads_in(sign.sub)} if sign.sub else set()
    if names & {base_of(item) for item in _unbound(rest[1:])} and scope.either(
        first, "put all that is averaged inside the brackets"
    ):
        return averaged(scope, sign.sub, lambda: scope.product(rest)), ()
    return averaged(scope, sign.sub, lambda: scope.value(first.inside)) ** (
        scope.scalar(first.sup) if first.sup else 1
    ), rest[1:]


def _unbound(items: Items) -> list[Node]:
    """The letters that no further average can hold."""
    found: list[Node] = []
    for item in items:
        if item.text in (r"\int", r"\sum") or (item.text == "E" and item.marks):
            break
        found += [item] if is_named(item) else _unbound(item.kids)
        found += _unbound([item.sup]) if item.sup else []
    return found


def averaged(
    scope: Scope, script: Node | None, operand: Callable[[], sp.Expr], usual: bool = True
) -> sp.Expr:
    """Over the variables of the script, with the laws that it or the text gives them."""
    if script is None or script.lone.kind == "word":
        return laws.random_in(scope, operand(), usual)
    heads = laws.heads_in(script)
    stated = script.parts[-1] if script.parts[-1].kind == "chain" else None
    with scope.having(bound=laws.binding(scope, [head for head, _ in heads])):
        body = operand()
    for head, braced in reversed(heads):
        name = laws.names_of(scope, head)[0]
        law = laws.law_in(scope, stated.kids[-1], name) if stated else laws.usual_law(scope, name)
        is_prior = name.stem == "w" and not scope.own
        body = laws.around(body, laws.variables_of(scope, head, body, not is_prior, braced), law)
    return body


def in_brackets(scope: Scope, fence: Node) -> sp.Expr:
    """⟨f⟩_z, [f]_J, or f with a line over it."""
    if fence.sub and fence.sub.lone.text == r"\rho":
        with scope.having(bound={**scope.bound, Name("lambda"): eigenvalue}):
            return SpectralAverage(scope.value(fence.inside), eigenvalue)
    return averaged(scope, fence.sub, lambda: scope.value(fence.inside), usual=fence.text != r"\langle")


def _cascade(scope: Scope, law: Node, rest: Items) -> Read:
    """E_{h∼N(0,Δ₀)} T_y^Δ ⋯ [f], as `derive` writes the recursion."""
    levels = [item for item in rest if item.text == "T" and item.sub and item.sup]
    (head, _), (_, variance) = laws.heads_in(law)[0], law.kids[-1].items[-1].inside.parts
    with scope.having(bound=laws.binding(scope, [head])):
        body, field = scope.product(rest[len(levels) :]), scope.variable(name_of(head))
    variances = [scope.scalar(node) for node in (variance, *(level.sup or NOTHING for level in levels))]
    return Cascade(
        body, field, sp.Tuple(*variances), sp.Tuple(*(scope.scalar(level.sub or NOTHING) for level in levels))
    ), ()
