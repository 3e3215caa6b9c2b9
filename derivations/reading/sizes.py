"""The sizes at which a reader's sums and matrices are written out: small ones that fit, and that we can afford."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from itertools import product

import sympy as sp

from derivations.checks import branches, samples
from derivations.checks.evaluator import Evaluator, Setting, setting_for
from derivations.checks.explicit import Jointly, Sizes, TooManyTerms
from derivations.notation.text import plain_text
from derivations.objects.averages import Average, GaussianAverage
from derivations.objects.covariance import Entry
from derivations.objects.measures import Lebesgue
from derivations.objects.nodes import Det, Minimum, QuadraticForm, ReplicaMatrix
from derivations.objects.parisi import ParisiMatrix
from derivations.objects.ranges import Within
from derivations.reading.errors import Unknown
from derivations.reading.functions import condition_of
from derivations.reading.scope import Scope, free_in
from derivations.symbols import r

_MOST_WORK, _MOST_OPTIONS = 2e7, 4  # operations of one evaluation; a third and a fourth size get a twentieth


def nodes(expr: sp.Basic) -> float:
    """Roughly, how many values one evaluation takes."""

    def gaussian(body: sp.Expr, variable: sp.Symbol) -> float:
        return (
            min(branches.degree(body, variable) // 2 + 1, 12)
            if branches.degree(body, variable) < math.inf
            else 12
        )

    if isinstance(expr, Jointly):
        return math.prod(gaussian(expr.args[0], variable) for variable in expr.args[1]) * nodes(expr.args[0])
    if isinstance(expr, GaussianAverage):
        return gaussian(*expr.args[:2]) * nodes(expr.integrand)
    if isinstance(expr, Average | sp.Integral | Minimum):
        return (2 if isinstance(expr, Average) else 150 ** (len(expr.args) - 1)) * nodes(expr.args[0])
    inside = [count for count in map(nodes, expr.args) if count > 1]
    return sum(inside) or 1


def matrix_size(scope: Scope) -> Callable[[Sizes], Sizes]:
    """The checks call it r."""
    return lambda sizes: {r: scope.sizes[0].xreplace(sizes)} if scope.sizes and sizes else {}


def setting_at(both: sp.Tuple, sizes: Sizes, scope: Scope, shortcut: Callable[[sp.Expr], sp.Expr]) -> Setting:
    functions = samples.stand_ins(*both, wavy=not sizes, unknown=True)
    return setting_for(
        *both, sizes={**sizes, **matrix_size(scope)(sizes)}, functions=functions, shortcut=shortcut
    )


def options(both: sp.Tuple, scope: Scope, shortcut: Callable[[sp.Expr], sp.Expr]) -> list[Sizes]:
    """Each count takes at least two values. Free indices are tried equal and unequal."""
    spans = [span for node in both.atoms(sp.Sum, sp.Product) for span in node.limits]
    spans += [
        *(span for node in both.atoms(Average) for span in node.ranges),
        *(form.args[2] for form in both.atoms(QuadraticForm)),
    ]
    blocks = [size for matrix in both.atoms(ParisiMatrix) for size in matrix.sizes]
    ends = sp.Tuple(
        *(end for span in spans for end in span[1:]),
        *blocks,
        *scope.sizes[:1] * both.has(ReplicaMatrix, ParisiMatrix, Entry),
    )
    free = free_in(both) | free_in(sp.Tuple(*scope.sizes))
    placed = sp.Tuple(*(index for member in both.atoms(sp.Indexed) for index in member.indices))
    indices = sorted((s for s in free if s.is_integer and not isinstance(s, Within)), key=str)
    counts = sorted((free_in(ends) | free_in(placed)) & free - {*indices}, key=str)
    if len(counts) > 4 or len(indices) > 4:
        raise Unknown("it has more than four sizes, or more than four free indices")
    _require_no_switch(both, counts)
    found: list[dict[sp.Symbol, int]] = []
    too_large: list[dict[sp.Symbol, int]] = []
    for sizes in _candidates(counts, [end for end in ends if free_in(end) <= {*counts}], len(indices)):
        is_new = not found or any(all(other[name] != size for other in found) for name, size in sizes.items())
        if not is_new or any(all(sizes[name] >= size for name, size in other.items()) for other in too_large):
            continue
        if len(found) > 1 and both.has(Det, Lebesgue) and max(sizes.values()) > 3:
            continue  # the formula alone would take long
        try:
            written = Evaluator(
                both, setting_at(both, {**sizes, **dict.fromkeys(indices, 1)}, scope, shortcut)
            ).expr
        except NotImplementedError as error:
            too_large += [sizes] * isinstance(error, TooManyTerms)
            continue
        if counts and (
            nodes(written) * sp.count_ops(written) > _MOST_WORK / (1 if len(found) < 2 else 20)
            or sp.count_ops(written) > 3000
        ):
            too_large.append(sizes)
        elif not (counts and written.has(sp.nan, sp.zoo)):
            found.append(sizes)
        if len(found) == _MOST_OPTIONS:
            break
    if not found or any(len({sizes[name] for sizes in found}) < 2 for name in counts):
        raise Unknown("its sums cannot be written out at two sizes")
    return [full for k, sizes in enumerate(found) for full in _with_indices(scope, sizes, indices, k == 0)]


def _require_no_switch(both: sp.Tuple, counts: list[sp.Symbol]) -> None:
    for edge in branches.all_edges(both):
        if edge.kind in ("switch", "point") and free_in(edge.gap) <= {*counts}:
            raise Unknown(
                f"a side changes branch at {plain_text(edge.gap)} = 0, and sums are written out at a few sizes only"
            )


def _candidates(counts: list[sp.Symbol], ends: list[sp.Expr], indices: int) -> Iterator[dict[sp.Symbol, int]]:
    """Those with no 1 and with different values first: they hide least."""
    values = sorted(
        product(range(1 + bool(indices), 7), repeat=len(counts)),
        key=lambda v: (1 in v, math.prod(v) * (1 + len(v) - len({*v})), v),
    )
    every = (dict(zip(counts, map(sp.Integer, row), strict=True)) for row in values)
    fitting = [sizes for sizes in every if all(end.xreplace(sizes).is_integer for end in ends)]
    inside = [
        sizes
        for sizes in fitting
        if all(
            not isinstance(s, Within) or (s.lower < n) != sp.false and (n < s.upper) != sp.false
            for s, n in sizes.items()
        )
    ]
    yield from inside or fitting


def _with_indices(
    scope: Scope, sizes: dict[sp.Symbol, int], indices: list[sp.Symbol], everywhere: bool
) -> list[Sizes]:
    top = min([3 if len(indices) < 3 else 2, *sizes.values()])
    holds = sp.And(*(condition_of(scope, condition) for condition in scope.known.conditions))
    places = (
        dict(zip(indices, map(sp.Integer, values), strict=True))
        for values in product(range(1, top + 1), repeat=len(indices))
    )
    found = [{**sizes, **place} for place in places if holds.xreplace(place) != sp.false]
    return list(found if everywhere else found[-2:])
