"""Put a sum or an average around a body: over which variables, and with which law."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import sympy as sp

from derivations.notation.text import plain_text
from derivations.objects.averages import (
    CorrelatedAverage,
    GaussianAverage,
    LabelAverage,
    PriorAverage,
    Range,
    label_of,
)
from derivations.objects.measures import FiniteSum, GenericAverage
from derivations.objects.nodes import ReplicaMatrix
from derivations.reading import matrices
from derivations.reading.errors import Unknown, Unread
from derivations.reading.names import QUANTITIES, SPINS, Name, is_bold, letters_in, name_of
from derivations.reading.scope import Scope, free_in, unused
from derivations.reading.scripts import scripts_of
from derivations.reading.syntax import Node

Variable = tuple[sp.Expr, list[Range]]
Law = Callable[[sp.Expr, sp.Expr, Sequence[Range]], sp.Expr]  # of a body, a variable and its ranges

BOTH_SIGNS = (sp.S.NegativeOne, sp.S.One)
_GAUSSIAN = {"xi", "z", "u", "X"}


def heads_in(script: Node) -> list[tuple[Node, bool]]:
    """The variables under a sum or an average, each with whether braces make a family of it."""
    found = []
    for part in script.parts:
        side = part.kids[0] if part.kind == "chain" else part
        for item in side.items:
            if item.is_("fence", r"\{"):
                found += [(head, True) for head, _ in heads_in(item.inside)]
            elif item.kind == "letter":
                found.append((item, False))
        if part.kind == "chain" and not side.items:
            raise Unread("what stands under a sum or an average is not a list of variables")
    return found


def names_of(scope: Scope, head: Node) -> list[Name]:
    """An average over the matrix X is one over its entries x too."""
    with scope.having(bound={**scope.bound, name_of(head): None}):
        name = scripts_of(scope, head).name
    return [name, *[Name("x")] * (name == Name("X") and not scope.own)]


def binding(scope: Scope, heads: Sequence[Node]) -> dict[Name, sp.Expr | None]:
    return {**scope.bound, **dict.fromkeys(name for head in heads for name in names_of(scope, head))}


def _stands_alone(symbol: sp.Symbol, body: sp.Expr) -> bool:
    return symbol in body.xreplace({member: sp.Dummy() for member in body.atoms(sp.Indexed)}).free_symbols


def members_of(scope: Scope, names: Sequence[Name], body: sp.Expr) -> list[sp.Indexed]:
    """One of each family of these names that is free in the body."""
    found: dict[tuple[sp.Symbol, int], sp.Indexed] = {}
    members = sorted(
        body.atoms(sp.Indexed),
        key=lambda m: (not all(i.is_Symbol for i in m.indices), len({*m.indices}) < m.rank, str(m)),
    )
    for member in members:
        if scope.named.get(label := member.base.label) in names and label in body.free_symbols:
            found.setdefault((label, member.rank), member)
    return list(found.values())


def variables_of(
    scope: Scope, head: Node, body: sp.Expr, normalised: bool, braced: bool = False
) -> list[Variable]:
    """What the head of a sum or an average stands for in this body: one variable, a family, or σ_1 and σ_2."""
    names, written = names_of(scope, head), {*letters_in(head.sub), *letters_in(head.sup)}
    with scope.having(bound=binding(scope, [head])):
        indices, scalar, label = (
            scripts_of(scope, head).indices,
            scope.variable(names[0]),
            scope.family(names[0]),
        )

    def stays(index: sp.Expr) -> bool:
        if index in scope.counting.values():
            return str(index) in written or not normalised
        return str(index) in written and not braced and index in body.free_symbols

    members = members_of(scope, names, body) or ([sp.IndexedBase(label)[indices]] if indices else [])
    found = [family_of(scope, member, body, stays) for member in members]
    if _stands_alone(scalar, body) and not indices:
        found.append((scalar, []))
    if not found:
        variants = (
            s for s in free_in(body) if scope.named.get(s, Name("")).base == names[0] and not s.is_positive
        )
        found = [(variant, []) for variant in sorted(variants, key=str)]
    if not found and (braced or is_bold(head)) and not normalised:
        index, *span = matrices.running_index(scope, head)
        return [(sp.IndexedBase(label)[index], [(index, *span)])]
    hidden = (
        s
        for s in sorted(free_in(body), key=str)
        if scope.named.get(s, Name("")).stem in QUANTITIES and s.name[0].isupper()
    )
    if not (found or scope.own) and (quantity := next(hidden, None)) is not None:
        raise Unknown(f"{plain_text(quantity)} has not been defined, and may depend on {plain_text(scalar)}")
    return found or [(scalar, [])]


def family_of(scope: Scope, member: sp.Indexed, body: sp.Expr, stays: Callable[[sp.Expr], bool]) -> Variable:
    indices, ranges = list[sp.Expr](), list[Range]()
    for index in member.indices:
        if not stays(index):
            span = scope.span(index if index.is_Symbol else "a")
            is_free = not index.is_Symbol or index in body.free_symbols or index in indices
            ranges.append((index := unused(index, body, *indices) if is_free else index, *span))
        indices.append(index)
    return member.base[tuple(indices)], ranges


def around(body: sp.Expr, variables: Sequence[Variable], law: Law) -> sp.Expr:
    for variable, ranges in reversed(variables):
        if (
            not ranges
            and body.has(variable)
            and variable.is_Indexed
            and label_of(variable) not in body.free_symbols
        ):
            raise Unread(
                f"two averages over single members of {plain_text(label_of(variable))} stand inside each other"
            )
        body = law(body, variable, ranges)
    return body


def over(values: Sequence[sp.Expr], mass: sp.Expr = sp.S.One) -> Law:
    return lambda body, variable, ranges: FiniteSum(
        body, variable, ranges, sp.Tuple(*((value, mass) for value in values))
    )


def values_in(scope: Scope, condition: Node) -> tuple[sp.Expr, ...]:
    """Those of σ = ±1, σ ∈ {−1, 1} or σ ∈ {±1}^N."""
    last = condition.kids[-1]
    listed = last.lone.inside.parts if last.lone.is_("fence", r"\{") else (last,)
    values: list[sp.Expr] = []
    for part in listed:
        if part.kind == "sum" and part.kids[0].text == r"\pm":
            values += [sign * scope.product(part.kids[0].kids) for sign in BOTH_SIGNS]
        else:
            values += BOTH_SIGNS if part.lone.text == r"\pm" else [scope.scalar(part)]
    if len({*values}) < max(2, len(values)):
        raise Unread(r"the values of a variable must be listed, as in \sigma = \pm 1 or n \in \{0, 1\}")
    return tuple(values)


def normal(scope: Scope, arguments: Sequence[Node]) -> Law:
    """N(mean, variance), or N(0, covariance matrix)."""
    if len(arguments) != 2:
        raise Unread("a normal law takes a mean and a variance")

    def law(body: sp.Expr, variable: sp.Expr, ranges: Sequence[Range]) -> sp.Expr:
        mean = sp.S.Zero if arguments[0].lone.is_("number", "0") else scope.scalar(arguments[0])
        letters = matrices.letters_for(scope, [arguments[1]]) - {"q", "J"} if ranges else frozenset()
        with scope.having(matrix_letters=letters):
            variance = scope.value(arguments[1])
        free = sorted(
            (
                s
                for s in free_in(variance)
                if s.is_integer and s not in scope.counting.values() and s.name in "ab"
            ),
            key=str,
        )
        if len(free) == 2 or (
            matrices.is_matrix(variance) and variance.atoms(ReplicaMatrix) != {matrices.IDENTITY}
        ):
            if mean != 0 or len(ranges) != 1:
                raise Unread("a correlated Gaussian must have mean zero and one index")
            matrices.size_of(scope)
            return CorrelatedAverage(
                body,
                variable,
                ranges,
                sp.Lambda(tuple(free), variance) if free else matrices.settled(scope, variance),
            )
        width = sp.sqrt(variance.xreplace({matrices.IDENTITY: sp.S.One}))
        moved = (
            [m for m in body.atoms(sp.Indexed) if m.base.label == label_of(variable)]
            if ranges
            else [variable]
        )
        return GaussianAverage(body.xreplace({v: mean + width * v for v in moved}), variable, ranges)

    return law


def named_law(scope: Scope, law: Name, variable: Name) -> Law:
    """P_w is the paper's prior, whose mass need not be one, and P_y its law of labels. Any other is generic."""
    if stated := stated_law(scope, variable):
        return stated
    if variable.stem == "w" and "normalised" not in scope.known.habits:
        return PriorAverage
    if variable.stem == "y":
        return LabelAverage
    if variable == Name("X"):
        return GaussianAverage
    scope.doubts.append(
        f"the law of {(name := plain_text(sp.Symbol(str(variable))))} is not stated; declare it as in % assume: {name} \\sim N(0, 1)"
    )
    return lambda body, member, ranges: GenericAverage(body, member, ranges, sp.core.symbol.Str(str(law)))


def law_in(scope: Scope, written: Node, variable: Name) -> Law:
    first, *rest = written.items or [written]
    if first.text == "N" and rest and rest[0].is_("fence"):
        return normal(scope, rest[0].inside.parts)
    if first.is_("fence", r"\{") or (written.kind == "sum" and written.kids[0].text == r"\pm"):
        values = values_in(scope, Node("chain", kids=(written,)))
        return over(values, sp.Rational(1, len(values)))
    if first.text not in ("P", "p", r"\rho", r"\mu"):
        raise Unread(r"a law must be normal, as N(0, 1), a list of values, or generic, as P_w")
    with scope.having(known=scope.known.__class__(habits=scope.known.habits)):
        return named_law(scope, name_of(first), variable)


def stated_law(scope: Scope, name: Name) -> Law | None:
    if written := scope.known.laws.get(name) or scope.known.laws.get(name.base):
        return law_in(scope, written, name)
    return over(BOTH_SIGNS, sp.S.Half) if scope.is_spin(name) and name.stem != "y" else None


def usual_law(scope: Scope, name: Name) -> Law:
    """That of the variable in E_ξ."""
    if stated := stated_law(scope, name):
        return stated
    if name.stem in _GAUSSIAN or (scope.own and name.stem == "w"):
        return GaussianAverage
    if name.stem in SPINS:
        return over(BOTH_SIGNS, sp.S.Half)
    return named_law(scope, Name("P").labelled(name.stem), name)


def random_in(scope: Scope, body: sp.Expr, usual: bool) -> sp.Expr:
    """The average that names no variable: over all that have a stated law or, failing that, a `usual` one."""
    names = {scope.named[s] for s in free_in(body) if s in scope.named and scope.named[s] not in scope.bound}
    random = {name for name in names if {name, name.base} & {*scope.known.laws}}
    random = random or {name for name in names if usual and (name.stem in _GAUSSIAN or scope.is_spin(name))}
    if not random:
        raise Unread(
            r"an average does not say over what: name the variable, or declare its law as in % assume: J_{ij} \sim N(0, 1)"
        )
    for name in sorted(random):
        members = members_of(scope, [name], body)
        found = [family_of(scope, member, body, lambda _: False) for member in members]
        # Beside J_ij ~ N(0, J²/N), the letter J alone is a number.
        scalars = (
            []
            if members
            else [s for s in free_in(body) if scope.named.get(s) == name and not _is_parameter(scope, name)]
        )
        body = around(body, [*found, *((scalar, []) for scalar in scalars)], usual_law(scope, name))
    return body


def _is_parameter(scope: Scope, name: Name) -> bool:
    return any(
        node.kind == "letter" and name_of(node) == name
        for law in scope.known.laws.values()
        for node in law.walk()
    )
