"""Second routes for the results that need no replicas."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping

import sympy as sp

from derivations.checks.arithmetic import Accuracy
from derivations.checks.comparison import Values, decide
from derivations.checks.evaluator import Point, evaluators
from derivations.checks.integrals import Integrator
from derivations.checks.survey import Survey
from derivations.checks.verdict import Verdict
from derivations.objects.averages import GaussianAverage
from derivations.objects.nodes import the_only
from derivations.symbols import d

Instance = tuple[Mapping[sp.Symbol, sp.Expr], sp.Expr]


def mean_norm(before: sp.Expr, after: sp.Expr) -> Verdict:
    """Without polar coordinates: √s is an integral of 1 − exp(−t²s), whose Gaussian average factorises."""
    length = sp.Dummy()
    left, right = evaluators(before.xreplace({the_only(before, GaussianAverage): length}), after)

    def sides(point: Point, accuracy: Accuracy) -> Values:
        def integrand(t: float) -> float:
            return -math.expm1(-point[d] / 2 * math.log1p(2 * t * t)) / (t * t)

        mean = Integrator(Accuracy(places=12)).integral(integrand, 0.0, math.inf) / math.sqrt(math.pi)
        return left({**point, length: mean}, accuracy), right(point, accuracy)

    return decide(sides, Survey(left, right, fixed={length: 1.0}), "a Laplace-transform quadrature")


def on_instances(formula: sp.Expr, instances: Iterable[Instance], method: str) -> Verdict:
    """The formula gives exactly the value that was found by brute force, at each instance."""
    for values, found in instances:
        predicted = formula.subs(values).doit()
        if sp.simplify(predicted - found) != 0:
            point = {str(name): float(value) for name, value in values.items()}
            return Verdict("false", method, point=point, values=(float(found), float(predicted)))
    return Verdict("true", method, "exact at listed sizes")


def drops_at(share: sp.Expr, ratio: sp.Expr, samples: sp.Symbol) -> Verdict:
    """At d = 1000, the exact share of labellings is near 1 at 0.9 times the ratio, and near 0 at 1.1 times."""
    (total,) = share.atoms(sp.Sum)

    def exact(factor: sp.Rational) -> float:
        sizes = {d: 1000, samples: max(2, int(factor * ratio * 1000))}
        trials, last = (int(part.subs(sizes)) for part in (total.function.args[0], total.limits[0][2]))
        return float((share / total).subs(sizes) * sum(math.comb(trials, k) for k in range(last + 1)))

    below, above = exact(sp.Rational(9, 10)), exact(sp.Rational(11, 10))
    method = "exact binomial sums at d = 1000, 10 % to either side"
    return Verdict("true" if below > 0.999 and above < 0.001 else "false", method)
