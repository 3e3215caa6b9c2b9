"""Eqs. (37), (38) and (75) to (89): rotationally invariant data. The paper's block size m is x here."""

from __future__ import annotations

from functools import partial

import sympy as sp

from derivations.algebra.calculus import stationary_point
from derivations.checks.spectra import haar_integral
from derivations.checks.verdict import Verdict
from derivations.models import multipliers, rotational, spectra
from derivations.models.rotational import (
    chi_u,
    chi_u_hat,
    chi_w,
    chi_w_hat,
    q_u,
    q_u_hat,
    q_w,
    q_w_hat,
    v_u,
    v_u_hat,
    v_w,
    v_w_hat,
)
from derivations.objects.averages import LabelAverage, PriorAverage, SpectralAverage
from derivations.objects.nodes import Extremum, Haar, linear_terms
from derivations.paper.free_energies import NAMES, extremised
from derivations.paper.printed import E, half, one_step_exponential, terms_with
from derivations.paper.record import Claim, Record
from derivations.replica.free_energy import free_energy as iid_free_energy
from derivations.symbols import (
    Lambda_x,
    Lambda_y,
    Q,
    Q_hat,
    alpha,
    beta,
    constraint,
    eigenvalue,
    m,
    q0,
    q0_hat,
    q1,
    q1_hat,
    u,
    w,
    x,
    xi0,
    xi1,
    y,
)

BLOCK = {m: x}
RS, ONE_STEP = "24_rotational#replica-symmetry", "24_rotational#one-step"
BACK = "24_rotational#back-to-independent-entries"


def _coupling(steps: int) -> sp.Expr:
    inner = (chi_w, chi_u)
    outer = (chi_w + x * v_w, chi_u - x * v_u) if steps else inner
    blocks = (Haar(*outer, 0, 0) - Haar(*inner, 0, 0)) / x
    return Haar(*inner, 0, 0) + blocks + q_w * Haar(*outer, 1, 0) - q_u * Haar(*outer, 0, 1)


def _weights(steps: int) -> sp.Expr:
    if not steps:
        site = PriorAverage(sp.exp(-chi_w_hat / 2 * w**2 + sp.sqrt(q_w_hat) * xi0 * w), w)
        return Extremum(
            chi_w_hat / 2 * (chi_w + q_w) - q_w_hat / 2 * chi_w + E(sp.log(site), xi0), chi_w_hat, q_w_hat
        )
    site = PriorAverage(
        sp.exp(-chi_w_hat / 2 * w**2 + (sp.sqrt(v_w_hat) * xi1 + sp.sqrt(q_w_hat) * xi0) * w), w
    )
    trace = (
        chi_w_hat * (chi_w + v_w + q_w) - v_w_hat * (chi_w + x * (v_w + q_w)) - q_w_hat * (chi_w + x * v_w)
    )
    return Extremum(half * trace + E(sp.log(E(site**x, xi1)), xi0) / x, chi_w_hat, v_w_hat, q_w_hat)


def _samples(steps: int) -> sp.Expr:
    field = sp.sqrt(chi_u_hat) * u + sp.sqrt(q_u_hat) * xi0
    if not steps:
        average = LabelAverage(E(sp.log(E(constraint(y, field), u)), xi0), y)
        return Extremum(chi_u_hat / 2 * (chi_u - q_u) + q_u_hat / 2 * chi_u + average, chi_u_hat, q_u_hat)
    average = LabelAverage(
        E(sp.log(E(E(constraint(y, field + sp.sqrt(v_u_hat) * xi1), u) ** x, xi1)), xi0), y
    )
    trace = (
        chi_u_hat * (chi_u - v_u - q_u) + v_u_hat * (chi_u - x * (v_u + q_u)) + q_u_hat * (chi_u - x * v_u)
    )
    return Extremum(half * trace + average / x, chi_u_hat, v_u_hat, q_u_hat)


def _total(steps: int) -> Claim:
    step, variables = rotational.free_energy(steps), [*rotational.unhatted(steps), *[x] * steps]
    printed = -Extremum(_coupling(steps) + _weights(steps) + alpha * _samples(steps), *variables) / beta
    return Claim(rf"\Phi_\mathrm{{RI}}^\mathrm{{({NAMES[steps]})}}", printed, step.expr, step, given=BLOCK)


def _term(steps: int, which: str) -> list[Claim]:
    printed, markers, weight = {
        "0": (_coupling, [Haar], 1),
        "w": (_weights, [chi_w_hat, v_w_hat, q_w_hat], 1),
        "u": (_samples, [chi_u_hat, v_u_hat, q_u_hat], alpha),
    }[which]
    step = rotational.free_energy(steps)
    derived = sp.Add(*linear_terms(-beta / weight * terms_with(step.expr, *markers)))
    return [
        Claim(
            rf"\mathcal{{A}}_{which}^\mathrm{{({NAMES[steps]})}}", printed(steps), derived, step, given=BLOCK
        )
    ]


def _with_arguments() -> list[Claim]:
    def same_list(left: sp.Expr, right: sp.Expr) -> Verdict:
        same = left.func == right.func and sorted(left.args, key=str) == sorted(right.args, key=str)
        return Verdict(
            "true" if same else "false",
            "the arguments against the symbols that the formula depends on",
            "exact",
        )

    (formula,) = _term(1, "w")
    function = sp.Function("A_w")
    derived = function(*sorted(formula.derived.free_symbols - {chi_w_hat, v_w_hat, q_w_hat}, key=str))
    printed, corrected = function(chi_w, chi_w, v_w, x), function(chi_w, v_w, q_w, x)
    return [
        formula,
        Claim(r"\text{left side}", printed, derived, corrected=corrected, compare=same_list, given=BLOCK),
    ]


def _haar() -> list[Claim]:
    first, second = spectra.ARGUMENTS
    integrand = (
        -half * SpectralAverage(sp.log(Lambda_x * Lambda_y + eigenvalue), eigenvalue)
        - (alpha - 1) / 2 * sp.log(Lambda_y)
        + Lambda_x * first / 2
        + alpha * Lambda_y * second / 2
        - half * sp.log(first)
        - alpha / 2 * sp.log(second)
        - (1 + alpha) / 2
    )
    iid = spectra.haar_function(spectra.MARCHENKO_PASTUR)
    return [
        Claim(
            "F(x, y)",
            Extremum(integrand, Lambda_x, Lambda_y),
            spectra.definition().expr,
            evidence=haar_integral,
        ),
        Claim(r"F_\mathrm{iid}(x, y)", -alpha / 2 * first * second, iid.expr, iid),
    ]


def _stationary(steps: int) -> list[Claim]:
    inner, inner_hat = (q1, q1_hat) if steps else (q0, q0_hat)
    printed = {chi_w: Q - inner, alpha * chi_u: inner_hat - Q_hat, q_w: q0, alpha * q_u: q0_hat}
    printed |= {v_w: q1 - q0, alpha * v_u: q1_hat - q0_hat} if steps else {}
    step = rotational.reduction(steps)
    point = stationary_point(step.before, *rotational.unhatted(steps))
    return [
        Claim(sp.latex(left), right, sp.expand(left.subs(point)), step) for left, right in printed.items()
    ]


def _reduced(steps: int) -> list[Claim]:
    step, name = rotational.reduction(steps), rf"\Phi_\mathrm{{iid}}^\mathrm{{({NAMES[steps]})}}"

    def agrees(formula: sp.Expr) -> Verdict:
        return Claim(name, formula, iid_free_energy(steps).expr).judge(formula)

    if not steps:
        return [Claim(name, extremised(0), step.expr, step, evidence=agrees)]
    misplaced = E(sp.log(E(PriorAverage(one_step_exponential() ** x, w), xi1)), xi0) / x
    return [Claim(name, extremised(1, prior=misplaced), step.expr, step, extremised(1), evidence=agrees)]


RECORDS = [
    Record("37", "verified", "The free energies for rotationally invariant data", RS, lambda: [_total(0), _total(1)],
           note="Shown with the three terms written out."),
    Record("38", "definition", "Their zero-temperature limit", "24_rotational#zero-temperature",
           latex=r"e_\mathrm{gs,RI} = \lim_{\beta\to\infty} \Phi_\mathrm{RI}(\alpha, \beta)",
           note="The paper only sketches the limit. The book takes it on the sphere, at RS and 1RSB.",
           derivations=lambda: [multipliers.spherical_potential(), *map(multipliers.generic_energy, (0, 1))]),
    Record("75", "verified", "The RS free energy", RS, lambda: [_total(0)], note="Shown with the three terms written out."),
    Record("76", "verified", "The RS coupling term", RS, partial(_term, 0, "0")),
    Record("77", "verified", "The RS weight term", RS, partial(_term, 0, "w")),
    Record("78", "verified", "The RS sample term", RS, partial(_term, 0, "u")),
    Record("79", "cited", "The Haar integral", "24_rotational#the-function-f", _haar,
           note="The general formula is cited. It is tested on the one case where the integral is elementary, and the "
                "Marchenko–Pastur value in the next sentence is derived from it."),
    Record("80", "definition", "The RS renaming", BACK,
           latex=r"\hat\chi_w \to \hat{q}_0 - \hat{Q}, \quad \hat{q}_w \to \hat{q}_0, \quad \hat\chi_u \to Q - q_0, \quad \hat{q}_u \to q_0"),
    Record("81", "verified", "The RS stationarity conditions", BACK, partial(_stationary, 0)),
    Record("82", "verified", "Back to the i.i.d. RS free energy", BACK, partial(_reduced, 0)),
    Record("83", "verified", "The 1RSB free energy", ONE_STEP, lambda: [_total(1)],
           note="Shown with the three terms written out, and with $x$ for the block size, which the paper calls $m$ here."),
    Record("84", "verified", "The 1RSB coupling term", ONE_STEP, partial(_term, 1, "0")),
    Record("85", "misprint", "The 1RSB weight term", ONE_STEP, _with_arguments,
           note=r"The formula is right. Its list of arguments has $\chi_w$ twice and lacks $q_w$."),
    Record("86", "verified", "The 1RSB sample term", ONE_STEP, partial(_term, 1, "u")),
    Record("87", "definition", "The 1RSB renaming", BACK,
           latex=r"\begin{aligned} &\hat\chi_w \to \hat{q}_1 - \hat{Q}, \quad \hat{v}_w \to \hat{q}_1 - \hat{q}_0, \quad \hat{q}_w \to \hat{q}_0, \\ "
                 r"&\hat\chi_u \to Q - q_1, \quad \hat{v}_u \to q_1 - q_0, \quad \hat{q}_u \to q_0 \end{aligned}"),
    Record("88", "verified", "The 1RSB stationarity conditions", BACK, partial(_stationary, 1)),
    Record("89", "misprint", "Back to the i.i.d. 1RSB free energy", BACK, partial(_reduced, 1),
           note="The power $x$ applies to the whole integral over $w$, as in eq. (66)."),
]  # fmt: skip
