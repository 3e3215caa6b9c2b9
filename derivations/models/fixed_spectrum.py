"""The functionals that are solved for rotationally invariant data, whose spectrum has a fixed shape."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, lru_cache

import sympy as sp

from derivations import rules
from derivations.algebra.overlaps import samples
from derivations.checks import routes
from derivations.checks.verdict import Verdict
from derivations.errors import NotDerivable
from derivations.functional import AnyFunctional, Functional, PiecewiseFunctional, stationary
from derivations.losses import Loss
from derivations.model import RS, Ansatz, Discrete, Prior
from derivations.models import multipliers
from derivations.models.multipliers import G0, G, Lambda, g, g0, g1
from derivations.objects.averages import LabelAverage, SpectralAverage
from derivations.replica import capacity, finite_temperature, ground_stability, zero_temperature
from derivations.replica.loss import centred, complexity, free, integrated
from derivations.step import Line, Step, rule
from derivations.symbols import alpha, beta, chi, d, eigenvalue, noise, q0

multiplier = sp.Symbol("multiplier", real=True)
_RESPONSES = (g, g0, g1, G, G0)


def _on_atoms(before: sp.Expr, after: sp.Expr, tall: bool) -> Verdict:
    """List all d eigenvalues of XᵀX for a shape with two values."""
    shape, aspect = (sp.Rational(2, 5), sp.Rational(8, 5)), samples() / d
    whole = [(aspect * value, sp.S.Half) for value in shape] if tall else [(0, 1 - aspect)]
    whole += [] if tall else [(value, aspect / 2) for value in shape]

    def listed(expr: sp.Expr, law: list[tuple[sp.Expr, sp.Expr]]) -> sp.Expr:
        return expr.replace(SpectralAverage, lambda f, *_: sum(p * f.subs(eigenvalue, at) for at, p in law))

    rescaled = listed(before, whole).xreplace({name: name / aspect for name in _RESPONSES if tall})
    return routes.identity(rescaled, listed(after, [(value, sp.S.Half) for value in shape]))


@rule("Fix the shape of the spectrum", _on_atoms, "definition")
def fix_shape(expr: sp.Expr, tall: bool) -> sp.Expr:
    """From here on λ has the law of the min(m, d) non-zero eigenvalues, with mean one. `tall` means m ≥ d.

    XᵀX has mean eigenvalue m/d, so they are scaled by that, or else make up that share of all. G is rescaled to stay O(1).
    """
    share, scale = (1, samples() / d) if tall else (samples() / d, 1)

    def average(integrand: sp.Expr, *_: sp.Basic) -> sp.Expr:
        shape = integrand.subs(eigenvalue, scale * eigenvalue)
        return share * SpectralAverage(shape, eigenvalue) + (1 - share) * integrand.subs(eigenvalue, 0)

    return expr.replace(SpectralAverage, average).xreplace({name: name / scale for name in _RESPONSES})


def _by_shape(form: Callable[[bool], AnyFunctional], variables: tuple[sp.Symbol, ...]) -> PiecewiseFunctional:
    """The data matrix is wide below m = d and tall above. The two functionals meet there with a kink."""
    return PiecewiseFunctional(
        alpha.name, (alpha * d / samples(),), cache(lambda k: form(bool(k))), variables
    )


def _is_the_condition(before: sp.Expr, after: sp.Expr) -> Verdict:
    return routes.identity(before, (after - alpha) / multiplier)


@rule("Impose that it vanishes with a Lagrange multiplier", _is_the_condition, "definition")
def vanishing(expr: sp.Expr) -> sp.Expr:
    """α enters through the spectrum too, so it cannot be solved for. The stationary value of this is that α."""
    return alpha + multiplier * expr


def where_it_vanishes(line: Line, variables: tuple[sp.Symbol, ...]) -> Functional:
    return stationary(line.then(vanishing, name=capacity.CAPACITY), (alpha, multiplier, *variables))


@lru_cache(maxsize=32)
def hard_wall(loss: Loss, ansatz: Ansatz) -> Step:
    """χe on the sphere as χ → ∞. Each multiplier shrinks as the inverse of what it is conjugate to."""
    shrunk = {Lambda: Lambda / chi, g: g / chi, g0: g0 / chi**2} | ({g1: g1 / chi**2} if ansatz.steps else {})
    generic = multipliers.generic_energy(ansatz.steps).then(rules.substitute, shrunk)
    wall = centred(capacity.hard_wall(generic, loss, ansatz.steps), ansatz)
    return integrated(wall, noise(ansatz.steps)).then(rules.take_limit, chi)


def _spherical_energy(loss: Loss, ansatz: Ansatz) -> AnyFunctional:
    rest = free(multipliers.order_parameters(ansatz.steps), ansatz)

    def form(susceptibility: sp.Symbol, tall: bool) -> Functional:
        generic = multipliers.generic_energy(ansatz.steps)
        line = zero_temperature.opened(generic, loss, ansatz, susceptibility).then(fix_shape, tall)
        return stationary(line, (susceptibility, *rest), **complexity(loss, line))

    return _by_shape(
        lambda tall: zero_temperature.by_ranges(loss, lambda within: form(within, tall), (chi, *rest)),
        (chi, *rest),
    )


@lru_cache(maxsize=64)
def functional(prior: Prior, loss: Loss, ansatz: Ansatz, quantity: str) -> AnyFunctional:
    """As `formulate`. On the sphere, the capacity is for m ≥ d."""
    discrete = isinstance(prior, Discrete)
    if ansatz.steps > (not discrete and quantity in ("energy", "capacity")):
        raise NotDerivable(
            "with a spectrum, only the spherical ground state and capacity have a step, and only one"
        )
    if not discrete and quantity == "energy":
        return _spherical_energy(loss, ansatz)
    if not discrete and quantity == "capacity":
        wall = hard_wall(loss, ansatz).then(fix_shape, True)
        return where_it_vanishes(wall, free(multipliers.order_parameters(ansatz.steps), ansatz))
    if isinstance(prior, Discrete):
        generic, variables = multipliers.discrete_free_energy(prior), multipliers.DISCRETE_VARIABLES
    else:
        generic, variables = multipliers.spherical_free_energy(0), multipliers.SPHERICAL_VARIABLES
    line = finite_temperature.at_the_peak(finite_temperature.for_loss(generic, loss, 0))
    line = finite_temperature.without_errors(line) if quantity in ("entropy", "capacity") else line
    first = {"energy": (beta,), "capacity": (alpha, multiplier)}.get(quantity, ())

    def form(tall: bool) -> Functional:
        shaped = line.then(fix_shape, tall)
        if quantity == "capacity":
            return where_it_vanishes(shaped, variables)
        if quantity == "free_energy":
            return stationary(shaped, variables, **finite_temperature.thermodynamics(shaped))
        return stationary(shaped, (*first, *variables), **(complexity(loss, shaped) if first else {}))

    return _by_shape(form, (*first, *variables))


@lru_cache(maxsize=32)
def replicon(loss: Loss) -> AnyFunctional:
    """Of the RS ground state on the sphere. It is postulated, and tested against i.i.d. data.

    A splitting moves the eigenvalues χ and g as q₀ and g₀ do. So the weights resist it with these second derivatives,
    where for i.i.d. data they have 1/χ². The samples respond as they do there.
    """
    generic = multipliers.generic_energy(0)

    def form(susceptibility: sp.Symbol, tall: bool) -> Functional:
        matrices = fix_shape(generic.expr, tall).as_independent(LabelAverage, as_Add=True)[0]
        stiffness = 2 * (matrices.diff(q0, chi) - matrices.diff(q0, g) ** 2 / matrices.diff(g0, g))
        response = 1 - ground_stability.innermost(generic, loss, RS, susceptibility).expr
        relative = (chi**2 * stiffness).xreplace({chi: susceptibility})
        return stationary(Line(r"\lambda_0", 1 - response / relative, origin="postulated"))

    return _by_shape(lambda tall: zero_temperature.by_ranges(loss, lambda within: form(within, tall)), ())
