"""Eqs. (27) to (29) and (70) to (74): zero temperature."""

from __future__ import annotations

from functools import partial

import sympy as sp

from derivations import rules
from derivations.checks.evaluator import Evaluator, Setting
from derivations.checks.verdict import Verdict
from derivations.formulation import ground_state_functional
from derivations.paper.free_energies import PSI_OUT
from derivations.paper.picking import derived_psi_out, step_at
from derivations.paper.record import Claim, Record
from derivations.replica.free_energy import spherical_free_energy
from derivations.replica.loss import boltzmann_factor
from derivations.replica.zero_temperature import generic_energy
from derivations.symbols import Omega, Q, V, beta, chi, constraint, q0, q1, u, x, y, z

Delta_q, omega = sp.Symbol(r"{\Delta q}", positive=True), sp.Symbol("omega", positive=True)
RS, ONE_STEP = "23_zero_temperature#the-rs-limit", "23_zero_temperature#the-1rsb-limit"


def _rs_energy() -> list[Claim]:
    printed = (
        r"\operatorname{extr}_\chi \{-\frac{1}{2 \chi} + \alpha \E_y \E_{\xi_0} \envelope{\xi_0}{\chi}\}"
    )
    return [
        Claim(
            r"e_\mathrm{gs}^\mathrm{(rs)}", printed, generic_energy(0).expr, generic_energy(0), given={Q: 1}
        )
    ]


def _step_energy() -> list[Claim]:
    printed = r"""\operatorname{extr}_\chi \{-\frac{1}{2 \chi} + \alpha (\int_{-\infty}^{\kappa - \sqrt{2 \chi}} D\xi_0
        + \int_{\kappa - \sqrt{2 \chi}}^\kappa D\xi_0 \frac{(\xi_0 - \kappa)^2}{2 \chi})\}"""
    step = ground_state_functional("rs").derivation
    return [Claim(r"e_\mathrm{gs}^\mathrm{(rs)}", printed, step.expr, step)]


def _one_step_energy(gap: str) -> list[Claim]:
    """The main text has 1 − q₀ where the appendix has Δq."""
    entropy = r"\frac{1}{2 \Omega \chi} \log(1 + \Omega GAP) + \frac{q_0}{2 \chi (1 + \Omega GAP)}"
    samples = (
        r"\E_{\xi_0} \log \E_{\xi_1} \exp(-\Omega \chi \envelope{\sqrt{q_0} \xi_0 + \sqrt{GAP} \xi_1}{\chi})"
    )
    functions = (
        entropy + r"+ \frac{\alpha}{\chi \Omega}" + samples,
        f"-({entropy})" + r"- \frac{\alpha}{\chi \Omega} \E_y" + samples,
    )
    printed, corrected = (
        r"\operatorname{extr}_{\chi, \Omega, q_0} \{" + function.replace("GAP", gap) + r"\}"
        for function in functions
    )
    step, given = generic_energy(1), {Delta_q: 1 - q0, omega: Omega * chi, Q: 1}
    return [Claim(r"e_\mathrm{gs}^\mathrm{(1rsb)}", printed, step.expr, step, corrected, given=given)]


def _exact_lines(steps: int, second: str, given: dict[sp.Symbol, sp.Expr]) -> list[Claim]:
    line, name = spherical_free_energy(steps), rf"\Psi_\mathrm{{out}}^\mathrm{{({('rs', '1rsb')[steps]})}}"
    return [
        Claim(name, printed, derived_psi_out(line), line, given=given) for printed in (PSI_OUT[steps], second)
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
    exact = r"""\E_y \E_{\xi_0} \log \int_{-\infty}^\infty \frac{dz}{\sqrt{2 \pi (Q - q_0)}}
        \exp(-\frac{(z - \sqrt{q_0} \xi_0)^2}{2 (Q - q_0)}) \exp(-\beta V(y | z))"""
    first, second = _exact_lines(0, exact, given)
    leading, step = r"-\beta \E_y \E_{\xi_0} \envelope{\xi_0}{\chi}", generic_energy(0)
    before_limit = derived_psi_out(step_at(step, 70)).subs(chi, beta * (1 - q0))
    printed = r"-\frac12 \log(2 \pi (Q - q_0))" + leading
    last = Claim(first.name, printed, derived_psi_out(step), step, leading, r"\simeq", given=given,
                 evidence=_remainder_is_bounded, also={"it keeps √q₀ in the field, which tends to 1": before_limit})  # fmt: skip
    return [first, second, last]


def _one_step_limit() -> list[Claim]:
    exact = r"""\frac1x \E_y \E_{\xi_0} \log \E_{\xi_1} [\int_{-\infty}^\infty \frac{dz}{\sqrt{2 \pi (1 - q_1)}}
        \exp(-\frac{(z - \sqrt{q_0} \xi_0 - \sqrt{q_1 - q_0} \xi_1)^2}{2 (1 - q_1)}) \exp(-\beta V(y | z))]^x"""
    printed = r"""\frac1x \E_y \E_{\xi_0} \log \E_{\xi_1}
        \exp(-x \beta \envelope{\sqrt{q_0} \xi_0 + \sqrt{q_1 - q_0} \xi_1}{\beta (1 - q_1)})"""
    given = {Q: 1, omega: x * beta, Omega: x / (1 - q1), chi: beta * (1 - q1)}
    lines, step = _exact_lines(1, exact, given), step_at(generic_energy(1), 73)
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
    Record("29", "misprint", "The 1RSB ground state", ONE_STEP, partial(_one_step_energy, "(1 - q_0)"), note=_SIGN, matters=True),
    Record("70", "misprint", "The RS constraint term at large β", RS, _rs_limit,
           note=r"The logarithm in the last line does not belong: for $V = 0$ the left side is 0. The minimum is over $z$ "
                r"alone. The term is $O(\log\beta)$, so eq. (71) stands."),
    Record("71", "verified", "The RS ground state", RS, _rs_energy),
    Record("72", "verified", "The RS ground state for the step cost", "23_zero_temperature#the-rs-energy-for-the-step-cost", _step_energy),
    Record("73", "verified", "The 1RSB constraint term at large β", ONE_STEP, _one_step_limit),
    Record("74", "misprint", "The 1RSB ground state", ONE_STEP, partial(_one_step_energy, r"\Delta q"), note=_SIGN, matters=True),
]  # fmt: skip
