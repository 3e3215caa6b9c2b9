"""Eqs. (39) to (47), (56) and (57): the replicated action."""

from __future__ import annotations

import sympy as sp

from derivations import rules
from derivations.algebra.matrices import stationary_matrix
from derivations.objects.averages import LabelAverage, PriorAverage
from derivations.objects.nodes import Det, Tr, conjugate_matrix, overlap_matrix, the_only
from derivations.paper.picking import NORMALISED, lebesgue, step_at, terms_with
from derivations.paper.record import Claim, Record
from derivations.replica import action
from derivations.replica.loss import boltzmann_factor
from derivations.symbols import Q, a, alpha, b, constraint, d, i, indexed, m, mu, r, y, z

TRICK, DATA = "20_replicas#the-replica-trick", "20_replicas#the-average-over-the-data"
MATRIX, SADDLE = "20_replicas#the-overlap-matrix-as-a-variable", "20_replicas#the-saddle-point"
SPHERE = "20_replicas#on-the-sphere"


def _boltzmann() -> list[Claim]:
    sample = indexed(y, mu), indexed(z, mu)
    derived = sp.Product(boltzmann_factor()[constraint](*sample), (mu, 1, m))
    return [Claim(r"\mathcal{I}(y\mid z)", r"\exp(-\beta \sum_{\mu=1}^m V(y_\mu | z_\mu))", derived)]


def _replicated() -> list[Claim]:
    printed = r"""\E_{\{y_\mu\}} \E_{\{X_{\mu i}\}} \int dP_w(\{w_i^a\})
        \prod_{a=1}^r \prod_{\mu=1}^m \I(y_\mu | \frac{1}{\sqrt{d}} \sum_{i=1}^d X_{\mu i} w_i^a)"""
    step = step_at(action.potential(), 41)
    return [Claim(step.name, printed, step.expr, step)]


def _moments() -> list[Claim]:
    step = action.field_correlation().then(rules.second_moment)
    printed, corrected = r"\frac1d \sum_{i=1}^d X_i w_i^a", r"\frac{1}{\sqrt{d}} \sum_{i=1}^d X_i w_i^a"
    return [
        Claim(step.name, r"\frac1d \sum_{i=1}^d w_i^a w_i^b", step.expr, step),
        Claim("z^a", printed, action.field(i, replica=(a,)), corrected=corrected),
    ]


def _jacobian() -> list[Claim]:
    total = sp.Symbol("s", real=True)
    one_entry = sp.integrate(sp.DiracDelta(d * z - total), (z, -sp.oo, sp.oo))
    derived = one_entry ** sp.summation(1, (a, 1, b), (b, 1, r))
    name = r"\int dQ \textstyle\prod_{a\leq b} \delta\left(dQ_{ab} - \sum_i w_i^a w_i^b\right)"
    return [Claim(name, "1", derived, corrected="d^{-r (r + 1)/2}")]


def _kernel() -> list[Claim]:
    step = step_at(action.potential(), 44)
    integrand = step.expr.args[0]
    derived = integrand.as_independent(LabelAverage, as_Add=False)[0].replace(
        PriorAverage, lambda body, *_: body
    )
    printed = r"\exp(-\frac{d}{2} \operatorname{Tr} \Q \Qhat) \exp(\frac12 \sum_{i=1}^d \mathbf{w}_i^\top \Qhat \mathbf{w}_i)"
    return [Claim(r"\text{integrand}", printed, derived, step)]


def _exponential() -> list[Claim]:
    integrand = step_at(action.potential(), 45).expr.args[0].subs(m, alpha * d)
    printed = r"\exp(d \operatorname{extr}_{\Q, \Qhat} \{\potential\})"
    return [Claim(r"\mathbb{E}\,\mathcal{Z}^r", printed, integrand, action.potential(), relation=r"\simeq")]


def _terms() -> list[Claim]:
    step = action.potential()
    return [
        Claim(step.name, r"\potential", step.expr, step),
        Claim(r"\Psi_w^{(r)}", r"\prior", the_only(step.expr, PriorAverage), step),
        Claim(r"\Psi_\mathrm{out}^{(r)}", r"\constraint", the_only(step.expr, LabelAverage), step),
    ]


def _gaussian_prior() -> list[Claim]:
    step = step_at(action.spherical_potential(), 56)
    normalised = terms_with(step.expr, Det)
    inverse = (
        1
        / sp.solve(
            stationary_matrix(step.expr, conjugate_matrix).subs(overlap_matrix, Q) - conjugate_matrix, Q
        )[0]
    )
    printed, corrected = (
        r"-\frac12 \log\det(2 \pi (I + \Qhat))",
        r"-\frac12 \log\det(\frac{I - \Qhat}{2 \pi})",
    )
    derived, itself = normalised + r * lebesgue(), "it gives Ψ_w itself, and not its logarithm"
    conventions = {
        NORMALISED: normalised,
        itself: sp.exp(derived),
        f"{itself}, and {NORMALISED}": sp.exp(normalised),
    }
    return [
        Claim(r"\log\Psi_w^{(r)}", printed, derived, step, corrected, also=conventions),
        Claim(r"\mathbf{Q}^{-1}", r"1 + \Qhat", inverse, action.spherical_potential(), r"1 - \Qhat"),
    ]


def _eliminated() -> list[Claim]:
    step = action.spherical_potential()
    printed = r"\frac12 \log\det(2 \pi \Q) + \alpha \log \constraint"
    return [
        Claim(
            step.name,
            printed,
            step.expr + r * lebesgue(),
            step,
            given={Tr(overlap_matrix): r},
            also={NORMALISED: step.expr},
        )
    ]


RECORDS = [
    Record("39", "verified", "The constraint function", "20_replicas#the-partition-function", _boltzmann,
           note=r"The product of the factors $e^{-\beta V}$ is a definition; the check is that it equals $e^{-\beta\mathcal{H}}$."),
    Record("40", "assumption", "The continuation in r", TRICK,
           latex=r"\Phi = -\lim_{r\to0} \lim_{d\to\infty} \frac{1}{d\beta}\, \partial_r \log\mathbb{E}\,\mathcal{Z}^r"),
    Record("41", "verified", "The replicated partition function", TRICK, _replicated,
           note=r"Shown with the $\delta$ functions for the fields integrated out."),
    Record("42", "misprint", "The moments of the fields", DATA, _moments,
           note=r"The covariance is right. The field is given a factor $1/d$ in the first line and in the sentence before it, "
                r"where $1/\sqrt d$ is meant, and the second sample should carry the index $\nu$."),
    Record("43", "misprint", "Fixing the overlaps", MATRIX, _jacobian,
           note="A Jacobian is missing. It is a power of $d$, which the free energy does not see."),
    Record("44", "verified", "The Fourier form of the δ function", MATRIX, _kernel,
           latex=r"1 \propto \int dQ\, d\hat{Q}\, \exp\left(-\frac{d}{2} \operatorname{Tr} Q\hat{Q}\right) \exp\left(\frac{1}{2} \sum_{i=1}^d w_i^\top \hat{Q} w_i\right)"),
    Record("45", "verified", "Laplace's method", MATRIX, _exponential),
    Record("46", "verified", "The replicated potential", SADDLE, _terms),
    Record("47", "assumption", "The free energy as an extremum", SADDLE,
           latex=r"\Phi = -\frac{1}{\beta} \mathop{\mathrm{extr}}_{Q,\hat{Q}} \lim_{r\to0} \partial_r \Phi^{(r)}"),
    Record("56", "misprint", "The Gaussian prior", SPHERE, _gaussian_prior,
           latex=r"\Psi_w^{(r)} = -\frac{1}{2} \log\det\left(2\pi (I + \hat{\mathbf{Q}})\right)",
           note=r"The right-hand side is the logarithm of $\Psi_w^{(r)}$, the sign of $\hat{\mathbf Q}$ is minus, and $2\pi$ "
                r"divides. The same sign mends the inverse in the next sentence. Eq. (57) then follows as printed."),
    Record("57", "verified", "The potential on the sphere", SPHERE, _eliminated,
           note=r"The $2\pi$ is the mass of the paper's Gaussian prior, which this book normalises."),
]  # fmt: skip
