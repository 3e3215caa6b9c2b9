"""The free energy of a model, the entropy of its solutions, and the frozen state of discrete weights."""

from __future__ import annotations

from dataclasses import replace
from functools import lru_cache

import sympy as sp

from derivations import rules
from derivations.algebra.proximal import around_the_peak
from derivations.checks import routes
from derivations.errors import NotDerivable
from derivations.functional import Functional, stationary
from derivations.losses import Loss
from derivations.model import RS, Ansatz, Discrete, Prior
from derivations.objects.averages import Smoothed
from derivations.objects.nodes import linear_terms
from derivations.replica.free_energy import with_prior
from derivations.replica.loss import as_convolution, boltzmann_factor, centred, complexity, free, with_loss
from derivations.step import Line, Step, rule
from derivations.symbols import (
    Q,
    Q_hat,
    alpha,
    beta,
    block_sizes,
    conjugate_overlap,
    noise,
    overlap,
    q0,
    q0_hat,
    u,
    xi0,
    xi1,
)

__all__ = ["for_loss", "nested", "thermodynamics", "without_errors"]


def order_parameters(prior: Prior, ansatz: Ansatz) -> tuple[sp.Symbol, ...]:
    """(Q, Q̂) if the norm can vary, then the overlaps, the block sizes and, for discrete weights, the conjugates."""
    levels, discrete = range(ansatz.steps + 1), isinstance(prior, Discrete)
    norm = (Q, Q_hat) if isinstance(prior, Discrete) and len(prior.squares) > 1 else ()
    conjugates = map(conjugate_overlap, levels) if discrete else ()
    return free((*norm, *map(overlap, levels), *block_sizes(ansatz.steps), *conjugates), ansatz)


def for_loss(generic: Line, loss: Loss, steps: int) -> Step:
    """With the average over the private Gaussian done or, for a smooth cost, written as a convolution."""
    line = generic.then(rules.substitute, boltzmann_factor())
    if loss.is_smooth:
        return with_loss(line.then(as_convolution, tuple(map(noise, range(steps + 1))), u), loss)
    return with_loss(line, loss).then(rules.integrate_gaussian, u)


@lru_cache(maxsize=64)
def nested(prior: Prior, loss: Loss, steps: int) -> Step:
    """The free energy, with one average for each level."""
    return for_loss(with_prior(prior, steps), loss, steps)


def at_the_peak(line: Line) -> Line:
    """With the inner average of a smooth cost centred, if there is one."""
    return line.then(around_the_peak) if line.expr.has(Smoothed) else line


@rule("Give the Gaussian of the weights a name of its own", routes.identity)
def apart(expr: sp.Expr) -> sp.Expr:
    """Averages over one variable share a grid, and the sharp one of the weights would set that of the slow one."""
    weights, samples = sp.Add(*linear_terms(expr)).as_independent(alpha, as_Add=True)
    return weights.xreplace({xi0: xi1}) + samples


@lru_cache(maxsize=64)
def free_energy(prior: Prior, loss: Loss, ansatz: Ansatz) -> Line:
    """Φ at RS or 1RSB, in the form that is evaluated."""
    if ansatz.steps > (0 if loss.is_smooth else 1):
        raise NotDerivable("at finite beta its averages are nested more than two deep")
    if ansatz.centred or not ansatz.steps:
        return centred(at_the_peak(nested(prior, loss, ansatz.steps)), ansatz)
    line = with_prior(prior, 1).then(rules.substitute, boltzmann_factor()).then(as_convolution, xi0, xi1)
    return with_loss(line, loss).then(rules.integrate_gaussian, u)


def _for_quadrature(prior: Prior, loss: Loss, ansatz: Ansatz) -> Line:
    line = free_energy(prior, loss, ansatz)
    return line.then(apart) if isinstance(prior, Discrete) and loss.is_smooth else line


def thermodynamics(line: Line) -> dict[str, sp.Expr]:
    """The energy and entropy in Φ = e − s/β. At a saddle point only the explicit dependence on β counts."""
    # Term by term, so that what does not depend on β cancels exactly: the energy can be as small as exp(−β).
    energy = rules.multiply(line.expr, beta).diff(beta)
    return {"energy": energy, "entropy": beta * (energy - line.expr)}


@lru_cache(maxsize=64)
def thermal(prior: Prior, loss: Loss, ansatz: Ansatz) -> Functional:
    """Its stationary value is the free energy."""
    line = _for_quadrature(prior, loss, ansatz)
    return stationary(line, order_parameters(prior, ansatz), **thermodynamics(line))


@lru_cache(maxsize=64)
def frozen(prior: Prior, loss: Loss, ansatz: Ansatz) -> Functional:
    """Stationary in β too, so that the entropy vanishes. Its value is the ground-state energy of discrete weights."""
    line = _for_quadrature(prior, loss, ansatz)
    return stationary(line, (*order_parameters(prior, ansatz), beta), **complexity(loss, line))


@lru_cache(maxsize=64)
def without_errors(line: Line) -> Step:
    """For a cost that is 0 or 1, −βΦ becomes the entropy of the weights that make no error."""
    return line.then(rules.multiply, -beta, name=r"-\beta\Phi").then(rules.take_limit, beta, name="s")


@lru_cache(maxsize=64)
def entropy(prior: Prior, loss: Loss, ansatz: Ansatz) -> Functional:
    """Its stationary value is that entropy, at RS."""
    return stationary(
        centred(without_errors(nested(prior, loss, 0)), ansatz), order_parameters(prior, ansatz)
    )


@lru_cache(maxsize=64)
def halves(prior: Prior, loss: Loss, cold: bool) -> tuple[Functional, Functional]:
    """For discrete weights, the two parts of −βΦ or, if `cold`, of the entropy: that of the weights, and of one sample.

    The first reports the q₀ that makes it stationary in q̂₀, so that a search can scan q̂₀.
    """
    line = entropy(prior, loss, RS).derivation if cold else free_energy(prior, loss, RS)
    whole = line.then(rules.multiply, 1 if cold else -beta)
    weights, samples = whole.expr.as_independent(alpha, as_Add=True)
    conjugate = [Q_hat] if Q_hat in order_parameters(prior, RS) else []
    return (
        stationary(whole.part("s_w", weights), conjugate, q0=rules.solve_linear(weights.diff(q0_hat), q0)),
        stationary(whole.part("s_y", samples).then(rules.substitute, {alpha: 1})),
    )


@rule("Take the factor of one size of weight out of the sum over the weights", routes.identity)
def factor_out(expr: sp.Expr, square: sp.Rational) -> sp.Expr:
    """Only the other sizes then hold Q̂ under the logarithm, so its derivatives do not cancel however rare they are."""
    exponent = (Q_hat - q0_hat * int(expr.has(q0_hat))) * square / 2

    def factored(node: sp.log) -> sp.Expr:
        # With mean zero, this gives the curvature in Q̂ a scale. A quadrature would else chase the tail that makes it up.
        padding = sum((Q_hat * square) ** 2 * xi for xi in node.free_symbols & {xi0, xi1})
        terms = (sp.powsimp(term * sp.exp(-exponent)) for term in sp.Add.make_args(node.args[0]))
        rest = sp.Add(*terms).replace(sp.exp, lambda power: sp.exp(sp.expand(power)))
        return exponent + padding + sp.log(rest)

    return expr.replace(lambda node: isinstance(node, sp.log) and node.has(Q_hat), factored)


@lru_cache(maxsize=16)
def around_one_size(functional: Functional, square: sp.Rational) -> Functional:
    """The same RS functional, written for discrete weights of which nearly all have this square."""
    return replace(functional, derivation=functional.derivation.then(factor_out, square))
