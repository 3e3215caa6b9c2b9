"""The innermost replicon of the sphere at zero temperature, where the field feels the Moreau envelope of the cost."""

from __future__ import annotations

from functools import lru_cache

import sympy as sp

from derivations import rules
from derivations.algebra.envelope import FIELD, envelope_cases, kinks
from derivations.algebra.pieces import is_quadratic
from derivations.algebra.proximal import Proximal
from derivations.checks import replicons
from derivations.functional import AnyFunctional, stationary
from derivations.losses import Loss
from derivations.model import RS, Ansatz
from derivations.objects.cases import Case, piecewise
from derivations.objects.nodes import Moreau, outermost, the_only
from derivations.replica.loss import integrated
from derivations.replica.zero_temperature import by_ranges, confined, for_loss, generic_energy
from derivations.step import Line, rule
from derivations.symbols import chi, noise, z

__all__ = ["replicon"]


def _curvature_response(energy: sp.Expr) -> sp.Expr:
    """1 − αχ² E_p[M″²] for the smooth part of M″. Adding εg to the envelope M adds εα E_p[g] to the energy."""
    envelope, size = the_only(energy, Moreau), sp.Dummy(real=True)
    cost, _, field, susceptibility = envelope.args
    if is_quadratic(cost, z):
        found = envelope_cases(cost, z, FIELD, susceptibility)
        curvatures = [case.formula.diff(FIELD, 2) for case in found]
    else:
        # The envelope's slope is that of the cost at the proximal point.
        found = [Case(-sp.oo, sp.oo, rules.minimise_smoothly(Moreau(cost, z, FIELD, susceptibility)))]
        point = the_only(found[0].formula, Proximal)
        curvatures = [cost.diff(z, 2).xreplace({z: point}) * point.diff(FIELD)]
    perturbed = [
        case._replace(
            formula=(case.formula + size * (susceptibility * curvature) ** 2).xreplace({FIELD: field})
        )
        for case, curvature in zip(found, curvatures, strict=True)
    ]
    return 1 - energy.xreplace({envelope: piecewise(perturbed, field)}).diff(size).xreplace({size: 0})


@rule("Take the innermost replicon at zero temperature", replicons.second_differences, "limit")
def envelope_replicon(energy: sp.Expr) -> sp.Expr:
    """As β → ∞, f → −βM and φ → χ/β. At a kink M″ holds a δ, whose square has no finite average."""
    jumping = any(kinks(envelope.args[0], envelope.args[3]) for envelope in outermost(energy, Moreau))
    return -sp.oo if jumping else _curvature_response(energy)


@lru_cache(maxsize=64)
def innermost(generic: Line, loss: Loss, ansatz: Ansatz, susceptibility: sp.Symbol = chi) -> Line:
    """Of an RS or 1RSB ground state above the capacity, for χ in one of `loss.ranges`."""
    line = confined(for_loss(generic, loss, ansatz), susceptibility)
    line = line.then(envelope_replicon, name=rf"\lambda_{ansatz.steps}")
    return line if loss.is_smooth else integrated(line, noise(ansatz.steps))


@lru_cache(maxsize=64)
def replicon(loss: Loss, ansatz: Ansatz = RS) -> AnyFunctional:
    """The same for independent data, as a function of a solution."""
    generic = generic_energy(ansatz.steps)
    return by_ranges(loss, lambda within: stationary(innermost(generic, loss, ansatz, within)))
