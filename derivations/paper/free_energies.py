"""Eqs. (48) to (55) and (58) to (69), and their summary (25), (26): the RS and 1RSB free energies."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import sympy as sp

from derivations.checks.equality import equal_to_first_order
from derivations.objects.parisi import ParisiMatrix
from derivations.paper.picking import NORMALISED, derived_psi_out, derived_psi_w, lebesgue, step_at
from derivations.paper.record import Claim, Record
from derivations.replica.free_energy import conjugate_overlaps, free_energy, overlaps, spherical_free_energy
from derivations.symbols import Q, beta, r, x

NAMES = ("rs", "1rsb")
ON_SPHERE = {Q: 1}
# Each is a pair, for RS and 1RSB.
FREE_ENERGY = (r"-\frac1\beta \extrRS \{\freeRS{\hat Q}\}", r"-\frac1\beta \extrRSB \{\freeRSB{\hat Q}\}")
PSI_OUT = (r"\outRS", r"\outRSB")
_PSI_W = (r"\wRS{\hat Q}", r"\wRSB{\hat Q}")
_TRACE = (
    r"\frac12 (r Q \hat Q + r (r - 1) q_0 \hat q_0)",
    r"\frac12 (r Q \hat Q + r (x - 1) q_1 \hat q_1 + r (r - x) q_0 \hat q_0)",
)


def _labelled(symbol: str, steps: int) -> str:
    return rf"{symbol}^\mathrm{{({NAMES[steps]})}}"


def _trace_claims(steps: int) -> list[Claim]:
    step = step_at(free_energy(steps), (49, 61)[steps])
    return [Claim(r"\tfrac12\operatorname{Tr}\mathbf{Q}\hat{\mathbf{Q}}", _TRACE[steps], step.expr / 2, step)]


def _two_lines(steps: int, equation: int, first: str, last: str, corrected: str | None = None) -> list[Claim]:
    start, end = (step_at(free_energy(steps), equation, is_first) for is_first in (True, False))
    return [Claim(start.name, first, start.expr, start, corrected), Claim(end.name, last, end.expr, end)]


def _rs_prior() -> list[Claim]:
    squares = r"\int dP_w(\{w^a\}) \exp(\frac{\hat Q - \hat q_0}{2} \sum_{a=1}^r (w^a)^2)"
    printed = squares + r"\exp(\hat q_0 (\sum_{a=1}^r w^a)^2)"
    corrected = squares + r"\exp(\frac{\hat q_0}{2} (\sum_{a=1}^r w^a)^2)"
    return _two_lines(0, 50, printed, r"\E_{\xi_0} [\weightRS{\hat Q}]^r", corrected)


def _one_step_prior() -> list[Claim]:
    printed = r"""\int dP_w(\{w^a\}) \exp(\frac{\hat Q - \hat q_1}{2} \sum_{a=1}^r (w^a)^2
        + \frac{\hat q_1 - \hat q_0}{2} \sum_{k=1}^{r/x} \sum_{a=(k-1)x+1}^{kx} \sum_{b=(k-1)x+1}^{kx} w^a w^b
        + \frac{\hat q_0}{2} (\sum_{a=1}^r w^a)^2)"""
    return _two_lines(1, 62, printed, r"\E_{\xi_0} [\weightRSB{\hat Q}]^{r/x}")


def _rs_constraint() -> list[Claim]:
    printed = r"\E_y \E_{\xi_0} \E_{\{u^a\}} \prod_{a=1}^r \I(y | \sqrt{q_0} \xi_0 + \sqrt{Q - q_0} u^a)"
    return _two_lines(0, 51, printed, r"\E_y \E_{\xi_0} [\sampleRS]^r")


def _one_step_constraint() -> list[Claim]:
    printed = r"""\E_y \E_{\xi_0} \E_{\{\xi_1^b\}} \E_{\{u^{ba}\}} \prod_{b=1}^{r/x} \prod_{a=1}^x
        \I(y | \sqrt{q_0} \xi_0 + \sqrt{q_1 - q_0} \xi_1^b + \sqrt{Q - q_1} u^{ba})"""
    return _two_lines(1, 63, printed, r"\E_y \E_{\xi_0} [\sampleRSB]^{r/x}")


def _small_r(steps: int) -> list[Claim]:
    step = step_at(free_energy(steps), (52, 64)[steps])
    printed = rf"-{_TRACE[steps]} + r {_PSI_W[steps]} + r \alpha {PSI_OUT[steps]}"
    return [
        Claim(r"\Phi^{(r)}", printed, step.before, step, relation=r"\simeq", compare=equal_to_first_order)
    ]


def _summary(steps: int) -> list[Claim]:
    step = free_energy(steps)
    multiplier = sp.factor(1 - overlaps(steps, diagonal=1).inverse().entries[-1].subs(r, 0))
    corrected = (
        r"\frac{q_0^2}{(1 - q_0)^2}",
        r"1 - \frac{1}{1 - q_1} + \frac{q_1 - q_0}{(1 - q_1) \gap} + \frac{q_0}{\gap^2}",
    )[steps]
    return [
        Claim(_labelled(r"\Phi", steps), FREE_ENERGY[steps], step.expr, step),
        Claim(
            r"\hat{Q}\big|_\text{Gaussian prior}", "1", multiplier, spherical_free_energy(steps), corrected
        ),
    ]


def _main_text() -> list[Claim]:
    forms = (
        (r"-\frac1\beta \extrRS \{\freeRS{1}\}", r"-\frac1\beta \operatorname{extr}_{q_0, \hat q_0, \hat Q} \{\freeRS{\hat Q}\}"),
        (r"-\frac1\beta \extrRSB \{\freeRSB{1}\}", r"-\frac1\beta \operatorname{extr}_{q_0, q_1, \hat q_0, \hat q_1, x, \hat Q} \{\freeRSB{\hat Q}\}"),
    )  # fmt: skip
    claims = (
        Claim(_labelled(r"\Phi", n), printed, free_energy(n).expr, free_energy(n), corrected, given=ON_SPHERE)
        for n, (printed, corrected) in enumerate(forms)
    )
    return [
        replace(claim, printed=claim.printed.subs(ON_SPHERE), corrected=sp.S(claim.corrected).subs(ON_SPHERE))
        for claim in claims
    ]


def _psi_w(steps: int) -> Claim:
    return Claim(
        _labelled(r"\Psi_w", steps), _PSI_W[steps], derived_psi_w(free_energy(steps)), free_energy(steps)
    )


def _psi_out(steps: int) -> Claim:
    derived = derived_psi_out(free_energy(steps))
    return Claim(_labelled(r"\Psi_\mathrm{out}", steps), PSI_OUT[steps], derived, free_energy(steps))


def _auxiliary() -> list[Claim]:
    return [
        claim
        for n, printed in enumerate((r"\wRS{1}", r"\wRSB{1}"))
        for claim in (
            replace(_psi_w(n), printed=printed, corrected=_PSI_W[n]),
            replace(_psi_out(n), given=ON_SPHERE),
        )
    ]


def _matrices(steps: int) -> tuple[ParisiMatrix, ...]:
    """Q, Q̂, and the blocks of ones between J and I."""
    blocks = [ParisiMatrix(overlaps(1).sizes, [0, 1, 0])] * steps
    return overlaps(steps), conjugate_overlaps(steps), *blocks


def _block_matrix() -> list[Claim]:
    rows = sum(multiplicity for _, multiplicity in overlaps(1).spectrum())
    step, corrected = step_at(free_energy(1), 60), sp.Mul(r / x, x, evaluate=False)
    return [Claim(r"\text{rows of the middle term}", r"x \cdot x", rows, step, corrected)]


def _determinant(name: str, printed: str, steps: int, of: Callable[[sp.Expr], sp.Expr]) -> list[Claim]:
    derived = of(overlaps(steps, diagonal=1).det())
    options = {"relation": r"\simeq", "compare": equal_to_first_order} if derived.has(sp.log) else {}
    return [Claim(name, printed, derived, spherical_free_energy(steps), given=ON_SPHERE, **options)]  # type: ignore[arg-type]


def _on_sphere(steps: int, printed: str, corrected: str | None = None) -> list[Claim]:
    def whole(entropy: str) -> str:
        extremum = (r"\operatorname{extr}_{q_0}", r"\operatorname{extr}_{q_0, q_1, x}")[steps]
        return rf"-\frac1\beta {extremum} \{{{entropy} + \frac12 \log(2 \pi) + \alpha {PSI_OUT[steps]}\}}"

    step, right = spherical_free_energy(steps), None if corrected is None else whole(corrected)
    derived = step.expr - lebesgue() / beta
    return [
        Claim(
            _labelled(r"\Phi", steps),
            whole(printed),
            derived,
            step,
            right,
            given=ON_SPHERE,
            also={NORMALISED: step.expr},
        )
    ]


_MULTIPLIER = (
    r"The paper sets $\hat Q = 1$. It is the multiplier that fixes the norm of the weights, and has to be extremised. For "
    r"binary weights it cancels; on the sphere the paper eliminates it properly, so its curves are not affected."
)

RECORDS = [
    Record("25", "misprint", "The RS and 1RSB free energies", "21_rs#the-limit-of-no-replicas", _main_text, note=_MULTIPLIER, matters=True),
    Record("26", "misprint", "The auxiliary functions", "21_rs#the-limit-of-no-replicas", _auxiliary, note=_MULTIPLIER, matters=True),
    Record("48", "assumption", "The RS ansatz", "21_rs#the-ansatz", matrices=_matrices(0),
           latex=r"Q_{ab} = q_0 + (Q - q_0)\,\delta_{ab}, \quad \hat{Q}_{ab} = \hat{q}_0 + (\hat{Q} - \hat{q}_0)\,\delta_{ab}"),
    Record("49", "verified", "The RS trace", "21_rs#the-trace", partial(_trace_claims, 0)),
    Record("50", "misprint", "The RS prior integral", "21_rs#the-prior", _rs_prior,
           note=r"The first line lacks a factor $\frac12$ on the squared sum. The last line is right."),
    Record("51", "verified", "The RS constraint integral", "21_rs#the-constraint", _rs_constraint),
    Record("52", "verified", "The RS potential at small r", "21_rs#the-limit-of-no-replicas", partial(_small_r, 0)),
    Record("53", "misprint", "The RS free energy", "21_rs#the-limit-of-no-replicas", partial(_summary, 0), note=_MULTIPLIER, matters=True),
    Record("54", "verified", "The RS prior term", "21_rs#the-limit-of-no-replicas", lambda: [_psi_w(0)]),
    Record("55", "verified", "The RS constraint term", "21_rs#the-limit-of-no-replicas", lambda: [_psi_out(0)]),
    Record("58", "verified", "The RS determinant", "21_rs#on-the-sphere",
           partial(_determinant, r"\tfrac12\log\det\mathbf{Q}", r"\frac{r}{2} (\log(1 - q_0) + \frac{q_0}{1 + (r - 1) q_0})", 0, lambda det: sp.log(det) / 2)),
    Record("59", "misprint", "The RS free energy on the sphere", "21_rs#on-the-sphere",
           partial(_on_sphere, 0, r"\frac{1}{2 (1 - q_0)} + \frac12 \log(1 - q_0)", r"\frac{q_0}{2 (1 - q_0)} + \frac12 \log(1 - q_0)"),
           note=r"The first numerator is $q_0$, to agree with eqs. (57), (58) and (69). The difference is a constant, which "
                r"moves no saddle point."),
    Record("60", "misprint", "The 1RSB ansatz", "22_1rsb#the-ansatz", _block_matrix, matrices=_matrices(1),
           latex=r"\mathbf{Q} = q_0 J_r + (q_1 - q_0)\, I_x \otimes J_x + (Q - q_1)\, I_r",
           note=r"The middle term is $I_{r/x}\otimes J_x$, in $\hat{\mathbf Q}$ too. As printed it has $r$ rows only if $r = x^2$."),
    Record("61", "verified", "The 1RSB trace", "22_1rsb#the-trace", partial(_trace_claims, 1)),
    Record("62", "verified", "The 1RSB prior integral", "22_1rsb#the-prior", _one_step_prior),
    Record("63", "verified", "The 1RSB constraint integral", "22_1rsb#the-constraint", _one_step_constraint,
           note=r"The sentence before it has $I_{x/x}$ for $I_{r/x}$, and calls the Gaussians both $\xi$ and $t$."),
    Record("64", "verified", "The 1RSB potential at small r", "22_1rsb#the-limit-of-no-replicas", partial(_small_r, 1)),
    Record("65", "misprint", "The 1RSB free energy", "22_1rsb#the-limit-of-no-replicas", partial(_summary, 1), note=_MULTIPLIER, matters=True),
    Record("66", "verified", "The 1RSB prior and constraint terms", "22_1rsb#the-limit-of-no-replicas", lambda: [_psi_w(1), _psi_out(1)]),
    Record("67", "verified", "The 1RSB determinant", "22_1rsb#on-the-sphere",
           partial(_determinant, r"\det\mathbf{Q}", r"(r q_0 + \gap) (1 - q_1)^{r - r/x} \gap^{r/x - 1}", 1, lambda det: det)),
    Record("68", "verified", "Its logarithm at small r", "22_1rsb#on-the-sphere",
           partial(_determinant, r"\log\det\mathbf{Q}", r"r (\frac{x - 1}{x} \log(1 - q_1) + \frac1x \log\gap + \frac{q_0}{\gap})", 1, sp.log)),
    Record("69", "verified", "The 1RSB free energy on the sphere", "22_1rsb#on-the-sphere",
           partial(_on_sphere, 1, r"\frac{x - 1}{2 x} \log(1 - q_1) + \frac{1}{2 x} \log\gap + \frac{q_0}{2 \gap}")),
]  # fmt: skip
