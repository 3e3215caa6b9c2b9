"""Rules that split the logarithm of a product, whatever the signs of its factors."""

from __future__ import annotations

from collections.abc import Callable

import sympy as sp

from derivations.algebra.calculus import tidied
from derivations.algebra.leading import is_positive
from derivations.checks import routes
from derivations.checks.domain import Domain
from derivations.objects.averages import Average, split_off_constants
from derivations.objects.nodes import rewrite
from derivations.step import rule


def _splitter(expr: sp.Expr) -> Callable[[sp.Expr], sp.Expr]:
    """The function that gives log(A^s B^t) as s log A + t log B, inside `expr` and wherever that is real.

    A factor keeps its sign if it is known to be positive, or is the only one that can be negative. Otherwise it
    gets an absolute value.
    """
    forced = {power.base for power in expr.atoms(sp.Pow) if not power.exp.is_integer}
    for logarithm in expr.atoms(sp.log):
        base, power = logarithm.args[0].as_base_exp()
        forced |= set() if power.is_even else {base}
    domain = Domain(expr.atoms(sp.Symbol))

    def split(product: sp.Expr) -> sp.Expr:
        number, rest = product.as_coeff_Mul()
        factors = [factor.as_base_exp() for factor in sp.Mul.make_args(rest)]
        doubtful = [(base, power) for base, power in factors if base not in forced and not is_positive(base)]
        if len(doubtful) > 1 or any(power.is_even for _, power in doubtful):
            doubtful = [(base, power) for base, power in doubtful if not domain.is_positive(base)]
        odd = [base for base, power in doubtful if not power.is_even]
        if number < 0 and not odd:
            return sp.log(product)
        signed = {base: sp.sign(number) * base if odd == [base] else abs(base) for base, _ in doubtful}
        return sp.log(abs(number)) + sp.Add(
            *(power * sp.log(signed.get(base, base)) for base, power in factors)
        )

    return split


@rule("Take the logarithm factor by factor", routes.identity)
def expand_logarithms(expr: sp.Expr) -> sp.Expr:
    """log(A^s B^t) → s log A + t log B. A factor that may be negative gets an absolute value."""
    split = _splitter(expr)

    def spread(node: sp.Basic) -> sp.Expr | None:
        is_product = isinstance(node, sp.log) and (node.args[0].is_Mul or node.args[0].is_Pow)
        return split(node.args[0]) if is_product else None

    return rewrite(expr, spread, "logarithm of a product")


@rule("Take constant factors out of the logarithms", routes.identity)
def separate_logarithms(expr: sp.Expr) -> sp.Expr:
    """Split every logarithm, and every power under one, factor by factor, and add up what comes out."""
    split = _splitter(expr)

    def separated(node: sp.Expr) -> sp.Expr:
        if isinstance(node, Average):
            return split_off_constants(node)
        if node.is_Pow:
            exponentials, rest = sp.sift(
                sp.Mul.make_args(node.base), lambda f: isinstance(f, sp.exp) and not f.has(sp.I), binary=True
            )
            return (
                sp.Mul(*(sp.exp(factor.exp * node.exp) for factor in exponentials))
                * sp.Mul(*rest) ** node.exp
            )
        (argument,) = node.args
        return split(sp.together(argument) if argument.is_rational_function() else argument)

    return tidied(expr.replace(lambda node: isinstance(node, Average | sp.log) or node.is_Pow, separated))
