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
from derivations.objects.nodes import Haar, linear_terms
from derivations.paper.free_energies import FREE_ENERGY, NAMES
from derivations.paper.picking import terms_with
from derivations.paper.record import Claim, Record
from derivations.replica.free_energy import free_energy as iid_free_energy
from derivations.symbols import (
    alpha,
    beta,
    m,
    x,
)

BLOCK = {m: x}
RS, ONE_STEP = "24_rotational#replica-symmetry", "24_rotational#one-step"
BACK = "24_rotational#back-to-independent-entries"


# Each is a pair, for RS and 1RSB.
_COUPLING = (
    r"F(\chi_w, \chi_u) + q_w \partial_1 F(\chi_w, \chi_u) - q_u \partial_2 F(\chi_w, \chi_u)",
    r"""F(\chi_w, \chi_u) + \frac1x (F(\chi_w + x v_w, \chi_u - x v_u) - F(\chi_w, \chi_u))
        + q_w \partial_1 F(\chi_w + x v_w, \chi_u - x v_u) - q_u \partial_2 F(\chi_w + x v_w, \chi_u - x v_u)""",
)
_WEIGHTS = (
    r"""\operatorname{extr}_{\hat\chi_w, \hat q_w} \{\frac{\hat\chi_w}{2} (\chi_w + q_w) - \frac{\hat q_w}{2} \chi_w
        + \E_{\xi_0} \log \int dP_w(w) \exp(-\frac{\hat\chi_w}{2} w^2 + \sqrt{\hat q_w} \xi_0 w)\}""",
    r"""\operatorname{extr}_{\hat\chi_w, \hat v_w, \hat q_w} \{\frac12 (\hat\chi_w \cdot (\chi_w + v_w + q_w)
        - \hat v_w \cdot (\chi_w + x (v_w + q_w)) - \hat q_w \cdot (\chi_w + x v_w)) + \frac1x \E_{\xi_0} \log \E_{\xi_1}
        [\int dP_w(w) \exp(-\frac{\hat\chi_w}{2} w^2 + (\sqrt{\hat v_w} \xi_1 + \sqrt{\hat q_w} \xi_0) w)]^x\}""",
)
_SAMPLES = (
    r"""\operatorname{extr}_{\hat\chi_u, \hat q_u} \{\frac{\hat\chi_u}{2} (\chi_u - q_u) + \frac{\hat q_u}{2} \chi_u
        + \E_y \E_{\xi_0} \log \E_u \I(y | \sqrt{\hat\chi_u} u + \sqrt{\hat q_u} \xi_0)\}""",
    r"""\operatorname{extr}_{\hat\chi_u, \hat v_u, \hat q_u} \{\frac12 (\hat\chi_u \cdot (\chi_u - v_u - q_u)
        + \hat v_u \cdot (\chi_u - x (v_u + q_u)) + \hat q_u \cdot (\chi_u - x v_u)) + \frac1x \E_y \E_{\xi_0} \log \E_{\xi_1}
        [\E_u \I(y | \sqrt{\hat\chi_u} u + \sqrt{\hat v_u} \xi_1 + \sqrt{\hat q_u} \xi_0)]^x\}""",
)


def _total(steps: int) -> Claim:
    step = rotational.free_energy(steps)
    variables = (r"{\chi_w, \chi_u, q_w, q_u}", r"{\chi_w, \chi_u, q_w, q_u, v_w, v_u, x}")[steps]
    function = rf"{_COUPLING[steps]} + {_WEIGHTS[steps]} + \alpha {_SAMPLES[steps]}"
    printed = r"-\frac1\beta \operatorname{extr}_" + variables + r"\{" + function + r"\}"
    return Claim(rf"\Phi_\mathrm{{RI}}^\mathrm{{({NAMES[steps]})}}", printed, step.expr, step, given=BLOCK)


def _term(steps: int, which: str) -> list[Claim]:
    printed, markers, weight = {
        "0": (_COUPLING, [Haar], 1),
        "w": (_WEIGHTS, [chi_w_hat, v_w_hat, q_w_hat], 1),
        "u": (_SAMPLES, [chi_u_hat, v_u_hat, q_u_hat], alpha),
    }[which]
    step = rotational.free_energy(steps)
    derived = sp.Add(*linear_terms(-beta / weight * terms_with(step.expr, *markers)))
    return [
        Claim(
            rf"\mathcal{{A}}_{which}^\mathrm{{({NAMES[steps]})}}", printed[steps], derived, step, given=BLOCK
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
    printed = r"""\operatorname{extr}_{\Lambda_x, \Lambda_y} \{-\frac12 \langle \log(\Lambda_x \Lambda_y + \lambda) \rangle_\rho
        - \frac{\alpha - 1}{2} \log \Lambda_y + \frac{\Lambda_x x}{2} + \frac{\alpha \Lambda_y y}{2}
        - \frac12 \log x - \frac\alpha2 \log y - \frac{1 + \alpha}{2}\}"""
    iid = spectra.haar_function(spectra.MARCHENKO_PASTUR)
    return [
        Claim("F(x, y)", printed, spectra.definition().expr, evidence=haar_integral),
        Claim(r"F_\mathrm{iid}(x, y)", r"-\frac\alpha2 x y", iid.expr, iid),
    ]


def _stationary(steps: int) -> list[Claim]:
    printed = {
        chi_w: f"Q - q_{steps}",
        alpha * chi_u: rf"\hat q_{steps} - \hat Q",
        q_w: "q_0",
        alpha * q_u: r"\hat q_0",
    }
    printed |= {v_w: "q_1 - q_0", alpha * v_u: r"\hat q_1 - \hat q_0"} if steps else {}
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
        return [Claim(name, FREE_ENERGY[0], step.expr, step, evidence=agrees)]
    misplaced = r"""-\frac1\beta \extrRSB \{\traceRSB{\hat Q}
        + \frac1x \E_{\xi_0} \log \E_{\xi_1} \int dP_w(w) [\tiltRSB{\hat Q}]^x + \alpha \outRSB\}"""
    return [Claim(name, misplaced, step.expr, step, FREE_ENERGY[1], evidence=agrees)]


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
