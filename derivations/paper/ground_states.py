"""Eqs. (27) to (29) and (70) to (74): zero temperature."""

from __future__ import annotations

from functools import partial

import sympy as sp

from derivations import rules
from derivations.checks.evaluator import Evaluator, Setting
from derivations.checks.verdict import Verdict
from derivations.formulation import ground_state_functional
from derivations.objects.averages import LabelAverage
from derivations.objects.nodes import Extremum
from derivations.objects.tails import density
from derivations.paper.printed import E, derived_psi_out, envelope, psi_out, step_at
from derivations.paper.record import Claim, Record
from derivations.replica.free_energy import spherical_free_energy
from derivations.replica.loss import boltzmann_factor
from derivations.replica.zero_temperature import generic_energy
from derivations.symbols import Omega, Q, V, alpha, beta, chi, constraint, kappa, q0, q1, u, x, xi0, xi1, y, z

Delta_q, omega = sp.Symbol(r"{\Delta q}", positive=True), sp.Symbol("omega", positive=True)
RS, ONE_STEP = "23_zero_temperature#the-rs-limit", "23_zero_temperature#the-1rsb-limit"


def _rs_energy() -> list[Claim]:
    printed = Extremum(-1 / (2 * chi) + alpha * LabelAverage(E(envelope(xi0), xi0), y), chi)
    return [
        Claim(
            r"e_\mathrm{gs}^\mathrm{(rs)}", printed, generic_energy(0).expr, generic_energy(0), given={Q: 1}
        )
    ]


def _step_energy() -> list[Claim]:
    edge = kappa - sp.sqrt(2 * chi)
    given_up = sp.Integral(density(xi0), (xi0, -sp.oo, edge))
    pulled = sp.Integral(density(xi0) * (xi0 - kappa) ** 2 / (2 * chi), (xi0, edge, kappa))
    printed = Extremum(-1 / (2 * chi) + alpha * (given_up + pulled), chi)
    step = ground_state_functional("rs").derivation
    return [Claim(r"e_\mathrm{gs}^\mathrm{(rs)}", printed, step.expr, step)]


def _one_step_energy(gap: sp.Expr) -> list[Claim]:
    entropy = sp.log(1 + Omega * gap) / (2 * Omega * chi) + q0 / (2 * chi * (1 + Omega * gap))
    inner = E(sp.exp(-Omega * chi * envelope(sp.sqrt(q0) * xi0 + sp.sqrt(gap) * xi1)), xi1)
    samples = E(sp.log(inner), xi0)
    printed = Extremum(entropy + alpha / (chi * Omega) * samples, chi, Omega, q0)
    corrected = Extremum(-entropy - alpha / (chi * Omega) * LabelAverage(samples, y), chi, Omega, q0)
    step, given = generic_energy(1), {Delta_q: 1 - q0, omega: Omega * chi, Q: 1}
    return [Claim(r"e_\mathrm{gs}^\mathrm{(1rsb)}", printed, step.expr, step, corrected, given=given)]


def _thermal_average(mean: sp.Expr, variance: sp.Expr) -> sp.Expr:
    normal = sp.exp(-((z - mean) ** 2) / (2 * variance)) / sp.sqrt(2 * sp.pi * variance)
    return sp.Integral(normal * sp.exp(-beta * V(y, z)), (z, -sp.oo, sp.oo))


def _exact_lines(steps: int, second: sp.Expr, given: dict[sp.Symbol, sp.Expr]) -> list[Claim]:
    line, name = spherical_free_energy(steps), rf"\Psi_\mathrm{{out}}^\mathrm{{({('rs', '1rsb')[steps]})}}"
    return [
        Claim(name, printed, derived_psi_out(line), line, given=given) for printed in (psi_out(steps), second)
    ]


def _remainder_is_bounded(formula: sp.Expr) -> Verdict:
    """For V = z²/2 the constraint term has a closed form. What the formula leaves out must not grow with β."""
    square, cold = sp.Lambda((y, z), z**2 / 2), {Q: 1, q0: 1 - chi / beta}
    exact = (
        derived_psi_out(spherical_free_energy(0))
        .replace(constraint, boltzmann_factor()[constraint])
        .replace(V, square)
    )
    exact = sp.expand_log(rules.integrate_gaussian(exact.subs(cold), u), force=True)
    remainder = Evaluator(exact - formula.subs(cold), Setting(functions={V: square}))
    warm, colder = (remainder({chi: 0.6, beta: value}).real for value in (1e3, 1e6))
    method = "the remainder for a quadratic cost at β = 1e3 and 1e6"
    return (
        Verdict("true", method)
        if abs(warm - colder) < 1e-2
        else Verdict("false", method, values=(warm, colder))
    )


def _rs_limit() -> list[Claim]:
    given = {Q: 1, chi: beta * (1 - q0)}
    second = LabelAverage(E(sp.log(_thermal_average(sp.sqrt(q0) * xi0, Q - q0)), xi0), y)
    first, second = _exact_lines(0, second, given)
    leading, step = -beta * LabelAverage(E(envelope(xi0), xi0), y), generic_energy(0)
    before_limit = derived_psi_out(step_at(step, 70)).subs(chi, beta * (1 - q0))
    printed = -sp.log(2 * sp.pi * (Q - q0)) / 2 + leading
    last = Claim(first.name, printed, derived_psi_out(step), step, leading, r"\simeq", given=given,
                 evidence=_remainder_is_bounded, also={"it keeps √q₀ in the field, which tends to 1": before_limit})  # fmt: skip
    return [first, second, last]


def _one_step_limit() -> list[Claim]:
    def outer(weight: sp.Expr) -> sp.Expr:
        return LabelAverage(E(sp.log(E(weight, xi1)), xi0), y) / x

    mean, step = sp.sqrt(q0) * xi0 + sp.sqrt(q1 - q0) * xi1, step_at(generic_energy(1), 73)
    given = {Q: 1, omega: x * beta, Omega: x / (1 - q1), chi: beta * (1 - q1)}
    lines = _exact_lines(1, outer(_thermal_average(mean, 1 - q1) ** x), given)
    printed = outer(sp.exp(-x * beta * envelope(mean, beta * (1 - q1))))
    return [
        *lines,
        Claim(
            lines[0].name, printed, derived_psi_out(step).subs(given), step, relation=r"\simeq", given=given
        ),
    ]


_SIGN = (
    r"The sign is reversed: at $q_0\to1$ the printed form gives minus eq. (28). The average over $y$ is missing too, and "
    r"$\chi$ is $\beta(1-q_1)$, where the text before eq. (28) has $q_0$."
)

RECORDS = [
    Record("27", "definition", "The ground-state energy", RS, latex=r"e_\mathrm{gs} = \lim_{\beta\to\infty} \Phi(\alpha, \beta)"),
    Record("28", "verified", "The RS ground state", RS, _rs_energy),
    Record("29", "misprint", "The 1RSB ground state", ONE_STEP, partial(_one_step_energy, 1 - q0), note=_SIGN, matters=True),
    Record("70", "misprint", "The RS constraint term at large β", RS, _rs_limit,
           note=r"The logarithm in the last line does not belong: for $V = 0$ the left side is 0. The minimum is over $z$ "
                r"alone. The term is $O(\log\beta)$, so eq. (71) stands."),
    Record("71", "verified", "The RS ground state", RS, _rs_energy),
    Record("72", "verified", "The RS ground state for the step cost", "23_zero_temperature#the-rs-energy-for-the-step-cost", _step_energy),
    Record("73", "verified", "The 1RSB constraint term at large β", ONE_STEP, _one_step_limit),
    Record("74", "misprint", "The 1RSB ground state", ONE_STEP, partial(_one_step_energy, Delta_q), note=_SIGN, matters=True),
]  # fmt: skip
