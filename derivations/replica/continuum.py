"""Parisi's equation and what follows from it: the zero-temperature recursion, in levels of a small variance.

With infinitely many steps the energy is ∫ volume(φ(q)) dq + weight × f(0, 0), where φ(q) = χ + ∫_q^1 y.
A function of the field stands here as its derivatives at one h, since a thin level feels no more of it.
"""

from __future__ import annotations

from functools import cache
from itertools import pairwise
from typing import NamedTuple

import sympy as sp

from derivations import rules
from derivations.algebra.elementary import multiply_out
from derivations.algebra.envelope import envelope_cases
from derivations.losses import STEP
from derivations.model import Ansatz
from derivations.objects.averages import Cascade, GaussianAverage
from derivations.objects.cases import Case
from derivations.objects.nodes import the_only
from derivations.replica import capacity, zero_temperature
from derivations.step import Line, Step
from derivations.symbols import Omega, alpha, chi, h, kappa, q0, scaled_sizes, u, xi0, z

__all__ = [
    "balance",
    "contacts",
    "curvature",
    "drift",
    "forward",
    "generator",
    "growth",
    "height",
    "phi",
    "marginality",
    "rate",
    "response",
    "slope",
    "volume",
]

height, thickness, phi = sp.symbols("y t phi", positive=True)
_size, _overlap, force = sp.symbols("epsilon q F", real=True)


def _derivatives(letter: str, most: int) -> list[sp.Symbol]:
    return [sp.Symbol(f"{letter}_{'h' * order}" if order else letter, real=True) for order in range(most + 1)]


# Parisi's function, any other function of the field, and the law of the field.
_F, _G, _P = _derivatives("f", 4), _derivatives("g", 2), _derivatives("P", 2)
slope, curvature = _F[1:3]


def _first_order(line: Line, small: sp.Symbol, name: str) -> Step:
    at_zero = line.then(rules.differentiate, small, name=name).then(rules.substitute, {small: 0})
    return at_zero if at_zero.expr == sp.expand(at_zero.expr) else at_zero.then(multiply_out)


def _at(line: Line, place: str) -> str:
    """The name of this quantity after a small move, to first order in it."""
    return rf"[{line.name}]_{{{place}}}"


def _in_h(line: Line, name: str) -> Step:
    """Its derivative in the field, by the chain rule."""
    moved = {low: low + u * high for each in (_F, _G, _P) for low, high in pairwise(each)} | {h: h + u}
    present = {s: value for s, value in moved.items() if line.expr.has(s)}
    return _first_order(line.then(rules.substitute, present, name=_at(line, "h + u")), u, name)


@cache
def rate() -> Step:
    """−∂f/∂q: Parisi's equation. To first order in its variance t, a level sees only the slope and the curvature of f."""
    shift = sp.sqrt(thickness) * xi0
    tilted = GaussianAverage(sp.exp(height * (slope * shift + curvature * shift**2 / 2)), xi0)
    level = Line("f(q - t) - f(q)", sp.log(tilted) / height, origin="definition")
    return _first_order(level.then(rules.integrate_gaussian, xi0), thickness, r"-\partial_q f")


@cache
def volume() -> Step:
    """What the sphere adds to the energy per unit of q. One step of thickness t, with φ inside it, adds a logarithm."""
    energy = zero_temperature.generic_energy(1)
    (term,) = (term for term in energy.expr.args if term.has(sp.log) and not term.has(alpha))
    level = energy.part("t v", term).then(
        rules.substitute, {Omega: height / phi, chi: phi, q0: 1 - thickness}
    )
    return _first_order(level, thickness, r"v(\phi)")


@cache
def generator() -> Step:
    """𝓛g: what a thin level does to a small change g of f. It is the generator of a diffusion of the field."""
    moved = {_F[k]: _F[k] + _size * _G[k] for k in (1, 2)}
    changed = rate().then(rules.substitute, moved, name=_at(rate(), r"f + \epsilon g"))
    return _first_order(changed, _size, r"\mathcal{L} g")


@cache
def forward() -> Step:
    """∂P/∂q, from ∂_q ∫Pg = ∫P𝓛g. The integrand less the derivative of a flux, which integrates to zero, holds only g itself."""
    (law, law_slope, _), (test, test_slope, _) = _P, _G
    flux = Line(
        "J", (law * test_slope - law_slope * test) / 2 + height * slope * law * test, origin="definition"
    )
    action, spent = generator(), _in_h(flux, r"\partial_h J")
    rest = action.then(rules.multiply, law, name=r"P\,\mathcal{L} g")
    whole, taken = sp.symbols("A B", real=True)
    difference = Line(r"\partial_q P", (whole - taken) / test, origin="definition")
    filled = difference.then(rules.substitute, {whole: rest.expr, taken: spent.expr}, uses=[rest, spent])
    return filled.then(multiply_out)


def drift(line: Line) -> Step:
    """(∂_q + 𝓛) of a function of q, φ, h, f′ and f″. Its average over the field is the rate at which the function's grows with q."""
    name, (first, second) = line.name, _rate_in_h()
    rates = {slope: -first.expr, curvature: -second.expr, phi: -height, _overlap: 1}
    moved = {s: s + thickness * change for s, change in rates.items() if s in _F or line.expr.has(s)}
    later = line.then(rules.substitute, moved, name=_at(line, "q + t"), uses=[first, second])
    in_q = _first_order(later, thickness, rf"\partial_q\,{name}")
    in_h = _in_h(line, rf"\partial_h\,{name}")
    twice = _in_h(in_h, rf"\partial_h^2\,{name}") if in_h.expr.free_symbols else in_h.then(rules.multiply, 0)
    own = sp.Symbol("g_q", real=True)
    total = Line(rf"(\partial_q + \mathcal{{L}})\,{name}", own + generator().expr, origin="definition")
    values = {own: in_q.expr, _G[1]: in_h.expr, _G[2]: twice.expr}
    filled = total.then(rules.substitute, values, uses=[generator(), in_q, twice])
    return filled if filled.expr == sp.expand(filled.expr) else filled.then(multiply_out)


@cache
def _rate_in_h() -> tuple[Step, Step]:
    first = _in_h(rate(), r"-\partial_q f_h")
    return first, _in_h(first, r"-\partial_q f_{hh}")


@cache
def response() -> Step:
    """Its average over the field at q is the derivative of f(0, 0) in y(q)."""
    return rate().then(rules.differentiate, height, name=r"\rho")


@cache
def growth() -> Step:
    """Its average over the field is the derivative in q of that of the `response`."""
    return drift(response())


@cache
def marginality() -> Step:
    """Its average over the field is the replicon: the derivative in q of the stationarity condition, over v′(φ)."""
    pull, grown = volume().then(rules.differentiate, phi, name=r"v'(\phi)"), growth()
    first, second = sp.symbols("C D", real=True)
    ratio = Line(r"\lambda", 1 - alpha * second / first, origin="definition")
    return ratio.then(rules.substitute, {first: pull.expr, second: grown.expr}, uses=[pull, grown])


@cache
def stiffness() -> Step:
    """Its average over the field is the derivative of that of the `growth` in φ, at the same q.

    A small rise ε of φ adds ε times the `response` to f. It also holds the field back by ε f′, the drift that it has not had.
    """
    added = _in_h(_in_h(response(), r"\rho_h"), r"\rho_{hh}")
    moved = {curvature: curvature + _size * (added.expr - slope * _F[3])}
    return _first_order(growth().then(rules.substitute, moved, uses=[added]), _size, r"\sigma")


@cache
def balance() -> Line:
    """M, whose `drift` is a multiple of the replicon. At the optimum its average vanishes at q = 1."""
    virial = alpha * (h * slope + phi * slope**2)
    return Line("M", virial - _overlap * (1 / phi + alpha * curvature), origin="definition")


def pushed() -> Case:
    """With the step cost: the fields at q = 1 from which a sample is pushed on to the margin, and what that costs."""
    _, case, _ = envelope_cases(STEP.expr, z, h, chi)
    return case


@cache
def contacts() -> Step:
    """The share p of the samples on the margin, from the `balance` at q = 1. F is the mean `force` f′.

    On any other sample f is constant. Its kink adds nothing, since the replicon would be infinite if the field had weight there.
    """
    share, first, second = sp.symbols("p M0 M1", real=True)
    end = balance().then(rules.substitute, {_overlap: 1, phi: chi})
    free = end.then(rules.substitute, {slope: 0, curvature: 0}, name="M_0")
    pull = Line("f", -pushed().formula, origin="definition").then(rules.differentiate, h, name="f_h")
    bend = pull.then(rules.differentiate, h, name="f_{hh}")
    field = Line("0", pull.expr - slope, origin="definition").then(rules.solve_linear, h, name="h")
    held = end.then(rules.substitute, {h: field.expr, curvature: bend.expr}, name="M_1", uses=[bend, field])
    mean = held.then(multiply_out).then(rules.substitute, {slope: force / share})
    total = Line(r"\mathbb{E} M", (1 - share) * first + share * second, origin="definition")
    filled = total.then(rules.substitute, {first: free.expr, second: mean.expr}, uses=[free, mean])
    return filled.then(multiply_out).then(rules.solve_linear, share, name="p").then(multiply_out)


class Parts(NamedTuple):
    """What a model gives to the equation: the volume term per unit of q, and f(1 − t, h) if y is constant from there to q = 1."""

    volume: Line
    last: sp.Expr


def _last(one_step: Line, exponent: sp.Expr) -> sp.Expr:
    """The function of the field that the outer average of 1RSB holds, with t for 1 − q₀."""
    recursion = the_only(one_step.then(rules.as_recursion, (q0,), (exponent,)).expr, Cascade)
    return recursion.args[0].xreplace({q0: 1 - thickness})


@cache
def perceptron(quantity: str) -> Parts:
    """For the "energy" or the "capacity" with the step cost, with h measured from the margin. The weight of f(0, 0) is −α."""
    one_step = zero_temperature.energy if quantity == "energy" else capacity.spherical
    last = _last(one_step(STEP, Ansatz(1), None).at({}).derivation, Omega * chi)
    return Parts(volume(), last.xreplace({h: h + kappa, Omega: height / chi}))


def spin_glass(one_step: Line) -> Parts:
    """From the 1RSB maximum of a field on weights ±1 whose ξ′(q) is q, with its sign turned. The weight of f(0, 0) is −1.

    If the step is thin, φ is the same at almost every q.
    """
    (size,), rest = scaled_sizes(1), -one_step.expr.as_independent(GaussianAverage, as_Add=True)[0]
    thin = Line("v", rest, origin="definition").then(
        rules.substitute, {size: phi / thickness, q0: 1 - thickness}
    )
    volume = thin.then(multiply_out).then(rules.substitute, {thickness: 0})
    return Parts(volume, _last(one_step, size).xreplace({size: height}))
