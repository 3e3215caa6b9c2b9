"""Put a loss into a line that holds for any, and prepare its averages for quadrature."""

from __future__ import annotations

import sympy as sp

from derivations import rules
from derivations.checks import routes
from derivations.errors import NotDerivable
from derivations.learning.errors import rademacher_complexity
from derivations.losses import Activation, Loss
from derivations.model import Ansatz
from derivations.objects.averages import GaussianAverage, Smoothed
from derivations.objects.nodes import rewrite
from derivations.step import Line, Step, rule
from derivations.symbols import V, beta, constraint, h, v, y, z

__all__ = ["boltzmann_factor", "with_loss"]

# What vanishes with the least overlap: its conjugates, and the multipliers that go with it for rotational data.
_OUTERMOST = ("q0", "q0_hat", "g0")


def boltzmann_factor() -> dict[sp.FunctionClass, sp.Lambda]:
    """The definition of I, eq. (39), for `rules.substitute`."""
    return {constraint: sp.Lambda((y, z), sp.exp(-beta * V(y, z)))}


def with_loss(line: Line, loss: Loss) -> Step:
    """Put a cost of the stability, or the errors of an activation, for the generic V, and remove the label."""
    if isinstance(loss, Activation):
        labelled = line.then(rules.substitute, {V: sp.Lambda((y, z), loss.errors)})
        return labelled.then(rules.sum_over_labels, loss.labels)
    unlabelled = line.then(rules.substitute, {V: sp.Lambda((y, z), v(y * z))}).then(rules.absorb_label)
    return unlabelled.then(rules.substitute, {v: sp.Lambda(z, loss.expr)})


def centred(line: Line, ansatz: Ansatz) -> Line:
    """With q₀ = 0, if the ansatz holds it there."""
    zeros = {symbol: 0 for symbol in sorted(line.expr.free_symbols, key=str) if symbol.name in _OUTERMOST}
    return line.then(rules.substitute, zeros) if ansatz.centred else line


def free(variables: tuple[sp.Symbol, ...], ansatz: Ansatz) -> tuple[sp.Symbol, ...]:
    """Those of the variables that the ansatz does not hold at zero."""
    return tuple(symbol for symbol in variables if not (ansatz.centred and symbol.name in _OUTERMOST))


def integrated(line: Line, gaussian: sp.Symbol) -> Line:
    """With the average over this Gaussian done, if anything depends on it."""
    left = any(average.variable == gaussian for average in line.expr.atoms(GaussianAverage))
    return line.then(rules.integrate_gaussian, gaussian) if left else line


def complexity(loss: Loss, energy: Line) -> dict[str, sp.Expr]:
    """What a ground state reports beside its energy."""
    return {"rademacher": rademacher_complexity(energy.expr)} if loss.counts_errors else {}


@rule("Write the inner average as a convolution", routes.identity)
def as_convolution(expr: sp.Expr, shared: sp.Symbol | tuple[sp.Symbol, ...], gaussian: sp.Symbol) -> sp.Expr:
    """The integrand sees this Gaussian and the shared ones only through one field h."""
    outer = shared if isinstance(shared, tuple) else (shared,)

    def smoothed(node: sp.Basic) -> sp.Expr | None:
        if not (isinstance(node, GaussianAverage) and node.variable == gaussian):
            return None
        sums = [
            term
            for term in node.atoms(sp.Add)
            if any(t.has(gaussian) and not t.has(*outer) for t in term.args)
        ]
        field = min(sums, key=sp.default_sort_key).as_independent(*outer, gaussian, as_Add=True)[1]
        field = -field if field.diff(gaussian).could_extract_minus_sign() else field
        function = node.integrand.xreplace(
            {term: term - term.diff(gaussian) / field.diff(gaussian) * (field - h) for term in sums}
        )
        if function.has(*outer, gaussian):
            raise NotDerivable("the integrand depends on more than one field")
        return Smoothed(function, h, field.subs(gaussian, 0), field.diff(gaussian), 0)

    return rewrite(expr, smoothed, f"average over {gaussian}")
