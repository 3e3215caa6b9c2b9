"""Eqs. (48) to (55) and (58) to (69), and their summary (25), (26): the RS and 1RSB free energies."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import sympy as sp

from derivations.checks.equality import equal_to_first_order
from derivations.objects.averages import LabelAverage, PriorAverage
from derivations.objects.nodes import Extremum
from derivations.objects.parisi import ParisiMatrix
from derivations.paper import printed as pieces
from derivations.paper.printed import NORMALISED, REPLICAS, E, half, lebesgue, psi_out, psi_w, step_at
from derivations.paper.record import Claim, Record
from derivations.replica.free_energy import conjugate_overlaps, free_energy, overlaps, spherical_free_energy
from derivations.symbols import (
    Q,
    Q_hat,
    a,
    alpha,
    b,
    beta,
    constraint,
    indexed,
    q0,
    q0_hat,
    q1,
    q1_hat,
    r,
    u,
    w,
    x,
    xi0,
    xi1,
    y,
)

NAMES = ("rs", "1rsb")
VARIABLES = ((q0, q0_hat), (q0, q1, q0_hat, q1_hat, x))
ON_SPHERE = {Q: 1}
k = sp.Symbol("k", integer=True)


def _labelled(symbol: str, steps: int) -> str:
    return rf"{symbol}^\mathrm{{({NAMES[steps]})}}"


def _trace(steps: int) -> sp.Expr:
    blocks = r * (x - 1) * q1 * q1_hat + r * (r - x) * q0 * q0_hat if steps else r * (r - 1) * q0 * q0_hat
    return half * (r * Q * Q_hat + blocks)


def _trace_claims(steps: int) -> list[Claim]:
    step = step_at(free_energy(steps), (49, 61)[steps])
    return [Claim(r"\tfrac12\operatorname{Tr}\mathbf{Q}\hat{\mathbf{Q}}", _trace(steps), step.expr / 2, step)]


def _over_replicas(exponential: sp.Expr) -> sp.Expr:
    return PriorAverage(exponential, indexed(w, a), [REPLICAS])


def _rs_prior() -> list[Claim]:
    def first_line(share: sp.Expr) -> sp.Expr:
        squares = sp.exp((Q_hat - q0_hat) / 2 * sp.Sum(indexed(w, a) ** 2, REPLICAS))
        return _over_replicas(squares * sp.exp(share * q0_hat * sp.Sum(indexed(w, a), REPLICAS) ** 2))

    first, last = (step_at(free_energy(0), 50, first) for first in (True, False))
    return [
        Claim(first.name, first_line(sp.S.One), first.expr, first, first_line(half)),
        Claim(last.name, E(pieces.rs_weight() ** r, xi0), last.expr, last),
    ]


def _one_step_prior() -> list[Claim]:
    block = ((k - 1) * x + 1, k * x)
    exponent = (
        (Q_hat - q1_hat) / 2 * sp.Sum(indexed(w, a) ** 2, REPLICAS)
        + (q1_hat - q0_hat)
        / 2
        * sp.Sum(indexed(w, a) * indexed(w, b), (b, *block), (a, *block), (k, 1, r / x))
        + q0_hat / 2 * sp.Sum(indexed(w, a), REPLICAS) ** 2
    )
    first, last = (step_at(free_energy(1), 62, first) for first in (True, False))
    return [
        Claim(first.name, _over_replicas(sp.exp(exponent)), first.expr, first),
        Claim(last.name, E(pieces.one_step_weight() ** (r / x), xi0), last.expr, last),
    ]


def _constraint(steps: int) -> list[Claim]:
    if steps:
        blocks, members = (b, 1, r / x), (a, 1, x)
        field = sp.sqrt(q0) * xi0 + sp.sqrt(q1 - q0) * indexed(xi1, b) + sp.sqrt(Q - q1) * indexed(u, b, a)
        private = E(sp.Product(constraint(y, field), members, blocks), indexed(u, b, a), [blocks, members])
        split, power = E(private, indexed(xi1, b), [blocks]), pieces.one_step_sample() ** (r / x)
    else:
        field = sp.sqrt(q0) * xi0 + sp.sqrt(Q - q0) * indexed(u, a)
        split, power = (
            E(sp.Product(constraint(y, field), REPLICAS), indexed(u, a), [REPLICAS]),
            pieces.rs_sample() ** r,
        )
    lines = (step_at(free_energy(steps), (51, 63)[steps], first) for first in (True, False))
    return [
        Claim(step.name, LabelAverage(E(inner, xi0), y), step.expr, step)
        for step, inner in zip(lines, (split, power), strict=True)
    ]


def _small_r(steps: int) -> list[Claim]:
    step = step_at(free_energy(steps), (52, 64)[steps])
    printed = -_trace(steps) + r * psi_w(steps) + r * alpha * psi_out(steps)
    return [
        Claim(r"\Phi^{(r)}", printed, step.before, step, relation=r"\simeq", compare=equal_to_first_order)
    ]


def extremised(
    steps: int, norm: sp.Expr = Q, multiplier: sp.Expr = Q_hat, prior: sp.Expr | None = None
) -> sp.Expr:
    """Eqs. (53) and (65), which (25), (82) and (89) repeat."""
    if steps:
        trace = half * (q1 * q1_hat - norm * multiplier) + x / 2 * (q0 * q0_hat - q1 * q1_hat)
    else:
        trace = -half * norm * multiplier + half * q0 * q0_hat
    prior = psi_w(steps, multiplier) if prior is None else prior
    return -Extremum(trace + prior + alpha * psi_out(steps), *VARIABLES[steps]) / beta


def _summary(steps: int) -> list[Claim]:
    step = free_energy(steps)
    multiplier = sp.factor(1 - overlaps(steps, diagonal=1).inverse().entries[-1].subs(r, 0))
    outer = 1 - q1 + x * (q1 - q0)
    corrected = (
        1 - 1 / (1 - q1) + (q1 - q0) / ((1 - q1) * outer) + q0 / outer**2 if steps else q0**2 / (1 - q0) ** 2
    )
    return [
        Claim(_labelled(r"\Phi", steps), extremised(steps), step.expr, step),
        Claim(
            r"\hat{Q}\big|_\text{Gaussian prior}",
            sp.S.One,
            multiplier,
            spherical_free_energy(steps),
            corrected,
        ),
    ]


def _main_text() -> list[Claim]:
    return [
        Claim(
            _labelled(r"\Phi", n),
            extremised(n, 1, 1),
            free_energy(n).expr,
            free_energy(n),
            -Extremum(*(-beta * extremised(n, 1)).args, Q_hat) / beta,
            given=ON_SPHERE,
        )
        for n in (0, 1)
    ]


def _psi_w(steps: int) -> Claim:
    return Claim(
        _labelled(r"\Psi_w", steps),
        psi_w(steps),
        pieces.derived_psi_w(free_energy(steps)),
        free_energy(steps),
    )


def _psi_out(steps: int) -> Claim:
    derived = pieces.derived_psi_out(free_energy(steps))
    return Claim(_labelled(r"\Psi_\mathrm{out}", steps), psi_out(steps), derived, free_energy(steps))


def _auxiliary() -> list[Claim]:
    return [
        claim
        for n in (0, 1)
        for claim in (
            replace(_psi_w(n), printed=psi_w(n, 1), corrected=psi_w(n)),
            replace(_psi_out(n), given=ON_SPHERE),
        )
    ]


def _matrices(steps: int) -> tuple[ParisiMatrix, ...]:
    """Q, Q̂, and the blocks of ones between J and I."""
    blocks = [ParisiMatrix(overlaps(1).sizes, [0, 1, 0])] * steps
    return overlaps(steps), conjugate_overlaps(steps), *blocks


def _block_matrix() -> list[Claim]:
    rows = sum(multiplicity for _, multiplicity in overlaps(1).spectrum())
    return [
        Claim(
            r"\text{rows of the middle term}",
            x * x,
            rows,
            step_at(free_energy(1), 60),
            sp.Mul(r / x, x, evaluate=False),
        )
    ]


def _determinant(name: str, printed: sp.Expr, steps: int, of: Callable[[sp.Expr], sp.Expr]) -> list[Claim]:
    derived = of(overlaps(steps, diagonal=1).det())
    options = {"relation": r"\simeq", "compare": equal_to_first_order} if derived.has(sp.log) else {}
    return [Claim(name, printed, derived, spherical_free_energy(steps), given=ON_SPHERE, **options)]  # type: ignore[arg-type]


def _on_sphere(steps: int, printed: sp.Expr, corrected: sp.Expr | None = None) -> list[Claim]:
    def whole(entropy: sp.Expr) -> sp.Expr:
        variables = (q0, q1, x) if steps else (q0,)
        return -Extremum(entropy + sp.log(2 * sp.pi) / 2 + alpha * psi_out(steps), *variables) / beta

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


_OUTER = x * (q1 - q0) + (1 - q1)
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
    Record("51", "verified", "The RS constraint integral", "21_rs#the-constraint", partial(_constraint, 0)),
    Record("52", "verified", "The RS potential at small r", "21_rs#the-limit-of-no-replicas", partial(_small_r, 0)),
    Record("53", "misprint", "The RS free energy", "21_rs#the-limit-of-no-replicas", partial(_summary, 0), note=_MULTIPLIER, matters=True),
    Record("54", "verified", "The RS prior term", "21_rs#the-limit-of-no-replicas", lambda: [_psi_w(0)]),
    Record("55", "verified", "The RS constraint term", "21_rs#the-limit-of-no-replicas", lambda: [_psi_out(0)]),
    Record("58", "verified", "The RS determinant", "21_rs#on-the-sphere",
           partial(_determinant, r"\tfrac12\log\det\mathbf{Q}", r / 2 * (sp.log(1 - q0) + q0 / (1 + (r - 1) * q0)), 0, lambda det: sp.log(det) / 2)),
    Record("59", "misprint", "The RS free energy on the sphere", "21_rs#on-the-sphere",
           partial(_on_sphere, 0, 1 / (2 * (1 - q0)) + sp.log(1 - q0) / 2, q0 / (2 * (1 - q0)) + sp.log(1 - q0) / 2),
           note=r"The first numerator is $q_0$, to agree with eqs. (57), (58) and (69). The difference is a constant, which "
                r"moves no saddle point."),
    Record("60", "misprint", "The 1RSB ansatz", "22_1rsb#the-ansatz", _block_matrix, matrices=_matrices(1),
           latex=r"\mathbf{Q} = q_0 J_r + (q_1 - q_0)\, I_x \otimes J_x + (Q - q_1)\, I_r",
           note=r"The middle term is $I_{r/x}\otimes J_x$, in $\hat{\mathbf Q}$ too. As printed it has $r$ rows only if $r = x^2$."),
    Record("61", "verified", "The 1RSB trace", "22_1rsb#the-trace", partial(_trace_claims, 1)),
    Record("62", "verified", "The 1RSB prior integral", "22_1rsb#the-prior", _one_step_prior),
    Record("63", "verified", "The 1RSB constraint integral", "22_1rsb#the-constraint", partial(_constraint, 1),
           note=r"The sentence before it has $I_{x/x}$ for $I_{r/x}$, and calls the Gaussians both $\xi$ and $t$."),
    Record("64", "verified", "The 1RSB potential at small r", "22_1rsb#the-limit-of-no-replicas", partial(_small_r, 1)),
    Record("65", "misprint", "The 1RSB free energy", "22_1rsb#the-limit-of-no-replicas", partial(_summary, 1), note=_MULTIPLIER, matters=True),
    Record("66", "verified", "The 1RSB prior and constraint terms", "22_1rsb#the-limit-of-no-replicas", lambda: [_psi_w(1), _psi_out(1)]),
    Record("67", "verified", "The 1RSB determinant", "22_1rsb#on-the-sphere",
           partial(_determinant, r"\det\mathbf{Q}", (r * q0 + _OUTER) * (1 - q1) ** (r - r / x) * _OUTER ** (r / x - 1), 1, lambda det: det)),
    Record("68", "verified", "Its logarithm at small r", "22_1rsb#on-the-sphere",
           partial(_determinant, r"\log\det\mathbf{Q}", r * ((x - 1) / x * sp.log(1 - q1) + sp.log(_OUTER) / x + q0 / _OUTER), 1, sp.log)),
    Record("69", "verified", "The 1RSB free energy on the sphere", "22_1rsb#on-the-sphere",
           partial(_on_sphere, 1, (x - 1) / (2 * x) * sp.log(1 - q1) + sp.log(_OUTER) / (2 * x) + q0 / (2 * _OUTER))),
]  # fmt: skip
