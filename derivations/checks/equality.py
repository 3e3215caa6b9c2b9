"""Are two formulas the same? Exactly if algebra can show it, else by evaluation across their domain."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import sympy as sp

from derivations.checks import branches, samples
from derivations.checks.comparison import decide
from derivations.checks.evaluator import Evaluator, Setting, setting_for
from derivations.checks.explicit import Sizes
from derivations.checks.parts import Pair, differing_parts, without_shared_terms
from derivations.checks.survey import Survey
from derivations.checks.verdict import Verdict, all_of
from derivations.objects.averages import Average, Cascade, split_off_constants
from derivations.objects.nodes import Moreau
from derivations.symbols import constraint, r

_MOST_OPERATIONS = 600
_CLOSED_DIGITS = 40  # where nothing needs a quadrature


def _cancels(difference: sp.Expr) -> bool:
    if sp.count_ops(difference) > _MOST_OPERATIONS or any(
        abs(p.exp) > 20 for p in difference.atoms(sp.Pow) if p.exp.is_Number
    ):
        return False
    opened = difference.replace(lambda node: isinstance(node, Moreau), Moreau.unfold)
    # What is not rational becomes a name, after its own arguments have been expanded.
    names: dict[sp.Expr, sp.Dummy] = {}

    def masked(node: sp.Expr) -> sp.Expr:
        if node.is_Add or node.is_Mul or (node.is_Pow and node.exp.is_Integer):
            return node.func(*map(masked, node.args))
        return node if node.is_Symbol or node.is_Rational else names.setdefault(sp.expand(node), sp.Dummy())

    return sp.cancel(sp.together(masked(split_off_constants(opened)))) == 0


def _same_polynomial(left: sp.Expr, right: sp.Expr) -> bool:
    nodes = sp.preorder_traversal(sp.Tuple(left, right))
    if not all(
        isinstance(node, sp.Tuple | sp.Add | sp.Mul | sp.Pow | sp.Symbol | sp.Rational) for node in nodes
    ):
        return False
    return bool((left - right).is_polynomial() and sp.expand(left - right) == 0)


def _listed(options: Sequence[Sizes]) -> str:
    names = [name for name in options[0] if not name.is_integer or name.is_positive]
    if not names:
        return ""
    rows = [
        [str(name) for name in names],
        *dict.fromkeys(tuple(str(option[name]) for name in names) for option in options),
    ]
    head, *cells = (", ".join(row) if len(names) == 1 else f"({', '.join(row)})" for row in rows)
    return f" at {head} = {', '.join(cells)}"


def _written_out(
    pair: Pair,
    wholes: Pair,
    how: str | None,
    explicit: Callable[[Sizes], Sizes],
    given: Sequence[Sizes] | None,
    choices: Mapping[str, Any],
) -> Verdict:
    """Compare two parts of the wholes at each integer size, as polynomials or else by evaluation."""
    counted = _is_counted(*pair) or any(
        s.is_integer for s in sp.Tuple(*pair).free_symbols & set((given or [{}])[0])
    )
    options = list(given or samples.sizes(*wholes)) if counted else [{}]
    single = dict.fromkeys(options[0], 1)  # few enough fields for a stand-in that is no polynomial
    options += [single] if sp.Tuple(*pair).has(constraint) and single not in options else []
    subject = "both sides" if pair == wholes else "the parts that changed"
    default = f"quadrature of {subject}" if sp.Tuple(*pair).has(Average, Cascade) else f"{subject} evaluated"

    def at(sizes: Sizes) -> Verdict:
        functions = {"functions": samples.stand_ins(*wholes, wavy=sizes == single, unknown=given is not None)}
        setting = setting_for(*wholes, sizes={**sizes, **explicit(sizes)}, **{**functions, **choices})
        first, second = Evaluator(pair[0], setting, reference=True), Evaluator(pair[1], setting)
        whole = () if pair == wholes or sizes else _scalars(wholes, setting)
        survey = Survey(first, second, whole=whole, most=max(6, 24 // len(options)))
        generic = sp.Tuple(*pair).has(*setting.functions)
        if not generic and _same_polynomial(first.expr, second.expr) and not any(survey.blind_spots()):
            scope = "exact at listed sizes" if sizes else "exact"
            return Verdict("true", f"{subject} written out are the same polynomial{_listed(options)}", scope)  # type: ignore[arg-type]
        closed = not sp.Tuple(first.expr, second.expr).has(*branches.BINDERS, sp.Float)
        return decide(
            lambda point, accuracy: (first(point, accuracy), second(point, accuracy)),
            survey,
            (how or default) + _listed(options),
            _CLOSED_DIGITS if closed else 9,
            sizes,
        )

    return all_of(map(at, options))


def _scalars(wholes: Pair, setting: Setting) -> list[sp.Expr]:
    """The wholes, if they have no sum or matrix to write out."""
    return [] if _is_counted(*wholes) else [Evaluator(side, setting).expr for side in wholes]


def identical(
    reference: sp.Expr,
    other: sp.Expr,
    how: str | None = None,
    explicit: Callable[[Sizes], Sizes] = lambda sizes: {},
    options: Sequence[Sizes] | None = None,
    **choices: Any,
) -> Verdict:
    """Do they agree wherever `reference` is real? `choices` go to the `Setting`, and `explicit` fills in matrices.
    A reader's line brings its own `options` for the sizes, and any function in it is generic.

    The smallest parts in which they differ are tried first. Those need fewer integrals, and are compared at every
    value of the variables that are averaged over, however little weight it has.
    """
    wholes = reference, other

    def compared(pair: Pair) -> Verdict:
        try:
            return _written_out(pair, wholes, how, explicit, options, choices)
        except NotImplementedError as error:
            return Verdict("undecided", f"a side could not be evaluated ({error})")

    if reference == other:
        return Verdict("true", "the sides are the same", "exact")
    *_, smallest = differing_parts(*wholes)
    terms = without_shared_terms(*wholes)
    if smallest != terms and (verdict := compared(smallest)):
        return verdict
    if (verdict := compared(terms)) or terms == wholes:
        return verdict
    # The witness should be one for the wholes, unless their size hides the difference.
    whole = compared(wholes)
    return whole if whole.outcome == "false" else verdict


def cancelling(line: sp.Expr, reference: sp.Expr) -> Verdict | None:
    """True, if algebra alone can show it."""
    if line == reference or _cancels(line - reference):
        return Verdict("true", "the difference cancels symbolically", "exact")
    return None


def equal(line: sp.Expr, reference: sp.Expr) -> Verdict:
    """A witness gives the value of `line` first."""
    verdict = cancelling(line, reference) or identical(reference, line)
    return replace(verdict, values=verdict.values[::-1]) if verdict.values else verdict


def _is_counted(*exprs: sp.Expr) -> bool:
    return samples.sizes(*exprs) != [{}]


def first_order(expr: sp.Expr) -> sp.Expr:
    """Its value at r = 0, plus r times its slope there."""
    return expr if _is_counted(expr) else expr.subs(r, 0) + r * expr.diff(r).subs(r, 0)


def equal_to_first_order(line: sp.Expr, reference: sp.Expr) -> Verdict:
    """In r, at r = 0."""
    line = line.replace(
        lambda node: isinstance(node, sp.Sum | sp.Product), lambda node: node.doit(deep=False)
    )
    if _is_counted(line, reference):
        exactly = equal(line, reference)
        return exactly or Verdict(
            "undecided", "a sum or a matrix over replicas cannot be expanded around r = 0"
        )
    verdicts = []
    for order, name in enumerate(("the values at r = 0", "the slopes in r at r = 0")):
        pair = [side.diff(r, order).subs(r, 0) for side in (line, reference)]
        if sp.Tuple(*pair).has(sp.nan, sp.zoo, sp.oo, -sp.oo):
            return Verdict("undecided", f"{name} are not finite as they stand")
        found = equal(*pair)
        if found.outcome == "false":
            return replace(found, method=f"{name}: {found.method}")
        verdicts.append(found)
    verdict = all_of(verdicts)
    return replace(verdict, method=f"to first order in r, {verdict.method}")
