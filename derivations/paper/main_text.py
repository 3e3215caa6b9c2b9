"""Eqs. (1) to (24) and (30) to (36): learning theory, and the way to the replica method."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import sympy as sp

from derivations import rules
from derivations.checks import enumeration as tiny
from derivations.checks.comparison import decide
from derivations.checks.evaluator import evaluators
from derivations.checks.learning import Instance, drops_at, on_instances
from derivations.checks.survey import Survey
from derivations.checks.verdict import Verdict, all_of
from derivations.learning import counting, linear
from derivations.learning.errors import correlation as R
from derivations.learning.errors import energy_per_dimension, error_rate, rademacher_complexity
from derivations.models import continuous, growth
from derivations.objects.averages import GaussianAverage, LabelAverage
from derivations.objects.nodes import SlopeAtZero
from derivations.paper.record import Claim, Record
from derivations.step import Line
from derivations.symbols import X, alpha, beta, constraint, d, indexed, m, mu, r, y

f, q_star, C = sp.Symbol("f", real=True), sp.Symbol("{q^*}", real=True), sp.Symbol("C", positive=True)
DATA = (tiny.PLANE, tiny.SPACE)
TINY = "enumeration at (m, d) = (5, 2), (6, 3)"
RISKS, LINEAR = "10_rademacher#the-definitions-on-five-points", "11_linear_hebb#the-linear-model"
BOUNDS, ENERGY = "10_rademacher#what-it-bounds", "12_energy_capacity#errors-are-an-energy"
CAPACITY, TRICK = "12_energy_capacity#capacity", "20_replicas#the-replica-trick"
TEACHER, COMMITTEE = "33_teacher#the-errors", "34_committee#the-model"


def _enumerated(
    instance: Callable[[tiny.Points], Instance], method: str = TINY
) -> Callable[[sp.Expr], Verdict]:
    return lambda formula: on_instances(formula, map(instance, DATA), method)


def _best_linear() -> list[Claim]:
    def instance(points: tiny.Points) -> Instance:
        total = sp.Matrix(points).T * sp.Matrix(tiny.labellings(len(points))[5])
        sizes = {m: len(points), d: len(points[0])}
        # The Lagrange conditions on the unit sphere, solved as they stand.
        weights, multiplier = sp.Matrix(sp.symbols(f"w:{sizes[d]}")), sp.Dummy()
        stationary = sp.solve([*(total - multiplier * weights), weights.dot(weights) - 1], dict=True)
        best = max(total.dot(weights).subs(point) for point in stationary) / (sizes[m] * sp.sqrt(sizes[d]))
        return sizes | {linear.norm_w: 1, linear.norm_Xy: total.norm()}, best

    printed = linear.norm_Xy * linear.norm_w / (m * sp.sqrt(d))
    step, evidence = (
        linear.best_correlation(),
        _enumerated(instance, "Lagrange's conditions at (m, d) = (5, 2), (6, 3)"),
    )
    return [
        Claim(
            r"\sup_w \tfrac1m \textstyle\sum_\mu y_\mu f_w(x_\mu)",
            printed,
            step.expr,
            step,
            evidence=evidence,
        )
    ]


def _hamiltonian() -> list[Claim]:
    def instance(points: tiny.Points) -> Instance:
        labels, answers = tiny.labellings(len(points))[11], max(tiny.dichotomies(points))
        values = {
            indexed(name, k + 1): value
            for name, row in ((y, labels), (f, answers))
            for k, value in enumerate(row)
        }
        return values | {m: len(points)}, tiny.errors(labels, answers)

    def evidence(formula: sp.Expr) -> Verdict:
        verdicts = (
            on_instances(formula.subs(m, len(points)).doit(), [instance(points)], TINY) for points in DATA
        )
        return min(verdicts, key=bool)

    product = indexed(y, mu) * indexed(f, mu)
    printed, derived = r"\frac12 (m - \sum_{\mu=1}^m y_\mu f_\mu)", sp.Sum(error_rate(product), (mu, 1, m))
    return [Claim(r"\mathcal{H}", printed, derived, evidence=evidence)]


def _vc_bound() -> list[Claim]:
    def evidence(formula: sp.Expr) -> Verdict:
        value = {counting.alpha_vc: sp.Rational(3, 2)}
        return drops_at(counting.sauer_share().subs(value), formula.subs(value), m)

    derived = counting.threshold(counting.sauer_share())
    return [Claim(r"\alpha_c", r"2 \alpha_\mathrm{VC}", derived, relation=r"\leq", evidence=evidence)]


def _energy(name: str, measure: Callable[[set[tiny.Signs]], tuple[sp.Expr, sp.Expr]]) -> list[Claim]:
    def instance(points: tiny.Points) -> Instance:
        errors, correlation = measure(tiny.dichotomies(points))
        return {alpha: sp.Rational(len(points), len(points[0])), R: correlation}, errors / len(points[0])

    return [Claim(name, r"\frac\alpha2 (1 - R)", energy_per_dimension(), evidence=_enumerated(instance))]


def _heuristic_gap() -> list[Claim]:
    def instance(points: tiny.Points) -> Instance:
        answers = tiny.dichotomies(points)
        return {R: tiny.rademacher_complexity(answers)}, sp.S.Half - tiny.fewest_errors(answers) / len(points)

    name = r"\tfrac12 - \epsilon_\mathrm{train}"
    return [Claim(name, "R/2", sp.S.Half - error_rate(), evidence=_enumerated(instance))]


def _below_capacity() -> list[Claim]:
    def evidence(_: sp.Expr) -> Verdict:
        return drops_at(counting.cover_share(), counting.threshold(counting.cover_share()), m)

    return [Claim(r"R\big|_{\alpha<\alpha_c}", "1", rademacher_complexity(sp.S.Zero), evidence=evidence)]


def _posterior() -> list[Claim]:
    names = (r"{P(y\mid w,X)}", "{P(w)}", r"{P(y\mid X)}", "{P(X)}")
    likelihood, prior, marginal, data = (sp.Symbol(name, positive=True) for name in names)
    joint = sp.Symbol("{P(y,X)}", positive=True)
    # The weights are independent of the data, and a conditional is a joint over a marginal.
    derived = likelihood * prior * data / joint
    printed, corrected = likelihood * prior / joint, likelihood * prior / marginal
    return [Claim(r"P(w\mid y,X)", printed, derived, corrected=corrected, given={joint: marginal * data})]


def _replica_trick() -> list[Claim]:
    def average(expr: sp.Expr) -> sp.Expr:
        return LabelAverage(GaussianAverage(expr, X), y)

    partition = constraint(y, X)  # any positive function of the labels and the data
    step = Line(r"\log\mathbb{E}\,\mathcal{Z}^r", sp.log(average(partition**r))).then(rules.replica_limit)
    printed = -SlopeAtZero(step.before, r) / (d * beta)  # the reader would take the limit, which is the claim
    return [Claim(r"-\tfrac{1}{d\beta}\mathbb{E}\log\mathcal{Z}", printed, -step.expr / (d * beta), step)]


def _gibbs_error(hidden: int) -> list[Claim]:
    def instance(points: tiny.Points) -> Instance:
        units = sorted(tiny.dichotomies(points))
        teacher, student = (
            tuple(int(sp.sign(sum(votes))) for votes in zip(*units[start : start + hidden], strict=True))
            for start in (0, 3)
        )
        return {q_star: tiny.correlation(teacher, student)}, sp.Rational(
            tiny.errors(teacher, student), len(points)
        )

    name, corrected = r"\epsilon_\mathrm{gen}^\mathrm{Gibbs}", r"\frac{1 - q^*}{2}"
    return [Claim(name, "1 - q^*", error_rate(q_star), corrected=corrected, evidence=_enumerated(instance))]


def _large_alpha() -> list[Claim]:
    def far_out(left: sp.Expr, right: sp.Expr) -> Verdict:
        sides = evaluators(left, right)
        return all_of(
            decide(
                lambda point, accuracy: (sides[0](point, accuracy), sides[1](point, accuracy)),
                Survey(*sides, fixed={alpha: size}),
                "both sides at α = 1e100 and 1e300",
            )
            for size in (1e100, 1e300)
        )

    limit = C / sp.sqrt(alpha)
    return [
        Claim(
            r"e_\mathrm{gs}",
            r"\frac\alpha2 (1 - \frac{C}{\sqrt\alpha})",
            energy_per_dimension(limit),
            relation=r"\simeq",
        ),
        Claim(
            r"\sqrt\alpha\,R^\mathrm{(1rsb)}",
            "C",
            growth.one_step_law(),
            growth.one_step_prefactor(),
            corrected=r"\frac{2}{\sqrt\pi} (\log\alpha)^{1/4}",
            relation=r"\simeq",
            compare=far_out,
            given={C: continuous.constant().expr},
            evidence=lambda _: growth.matches_one_step(growth.cut_off(1).expr),
        ),
    ]


_SCALING_ERRATUM = (
    r"The text below eq. (30) and the caption of figure 1 conclude that 1RSB on the sphere has this scaling. It does not: "
    r"its $\sqrt\alpha\,R$ passes the full-RSB constant $C = 2.18137$ before $\alpha = 200$ and grows without bound, "
    r"too slowly to show on a log-log plot. No finite number of steps has a limit. All this is within the replica method."
    r" The text goes on to call the frozen solution for binary weights unstable. At $\kappa = 0$ we measure the opposite: "
    r"it passes the replicon and Parisi's condition at every $\alpha$ tried, and as $\alpha\to\infty$. On the sphere, then:"
)

_GIBBS_NOTE = (
    "Here $q^*$ is the mean product of two outputs $\\pm1$, so $1 - q^*$ is twice the misclassification rate that eq. (4) "
    "defines, and that the Rademacher complexity bounds."
)

RECORDS = [
    Record("1", "cited", "The generalisation gap and the VC dimension", BOUNDS,
           latex=r"\mathcal{R}_\mathrm{population} - \mathcal{R}^m_\mathrm{empirical} = O\left(\sqrt{d_\mathrm{VC}/m}\right)"),
    Record("2", "definition", "Empirical Rademacher complexity", RISKS,
           latex=r"\hat{R}_m(\mathcal{F}, X) = \mathbb{E}_\epsilon \sup_{f_w\in\mathcal{F}} \frac{1}{m} \sum_{\mu=1}^m \epsilon_\mu f_w(x_\mu)"),
    Record("3", "definition", "Rademacher complexity", RISKS, latex=r"R_m(\mathcal{F}) = \mathbb{E}_X\, \hat{R}_m(\mathcal{F}, X)"),
    Record("4", "definition", "Training and generalisation errors", BOUNDS,
           latex=r"\epsilon_\mathrm{train} = \frac{1}{m} \sum_{\mu=1}^m \mathbf{1}[y_\mu \neq f_w(x_\mu)], \quad "
                 r"\epsilon_\mathrm{gen} = \mathbb{E}_{y,x}\, \mathbf{1}[y \neq f_w(x)]"),
    Record("5", "cited", "The uniform convergence bound", BOUNDS,
           latex=r"\epsilon_\mathrm{gen}(f_w) - \epsilon_\mathrm{train}(f_w) \leq R_m(\mathcal{F}) + \sqrt{\frac{\log(1/\delta)}{m}}"),
    Record("6", "cited", "The Rademacher complexity and the VC dimension", BOUNDS,
           latex=r"R_m(\mathcal{F}) \leq C \sqrt{d_\mathrm{VC}/m}"),
    Record("7", "definition", "The linear class", LINEAR,
           latex=r"\mathcal{F}_\mathrm{linear}: \quad f_w(x) = \frac{w^\top x}{\sqrt{d}}, \quad \lVert w\rVert = \Gamma\sqrt{d}"),
    Record("8", "verified", "The best linear fit", LINEAR, _best_linear,
           note="The paper averages this over $y$ and $X$."),
    Record("9", "verified", "The Rademacher complexity of the linear class", LINEAR,
           lambda: [Claim("R", r"\frac{\Gamma}{\sqrt\alpha}", linear.limit().expr, linear.limit())],
           note=r"It holds as $d\to\infty$. At finite $d$ there is a ratio of Gamma functions."),
    Record("10", "definition", "The perceptron class", RISKS,
           latex=r"\mathcal{F}_\mathrm{sign}: \quad f_w(x) = \operatorname{sign}\left(\frac{w^\top x}{\sqrt{d}}\right)"),
    Record("11", "verified", "The number of errors as an energy", ENERGY, _hamiltonian),
    Record("12", "verified", "Capacity and VC dimension", CAPACITY, _vc_bound, note="From Sauer's lemma, which is cited."),
    Record("13", "definition", "The Gibbs measure", ENERGY,
           latex=r"\langle A\rangle_\beta = \frac{\int dw\, A\, e^{-\beta\mathcal{H}}}{\int dw\, e^{-\beta\mathcal{H}}}"),
    Record("14", "verified", "The mean energy", ENERGY,
           partial(_energy, r"\mathbb{E}\langle\mathcal{H}/d\rangle_\beta", partial(tiny.gibbs_averages, fugacity=sp.Rational(1, 3))),
           note=r"Here $R$ stands for $\mathbb{E}\langle\frac1m\sum_\mu y_\mu f_w(x_\mu)\rangle_\beta$."),
    Record("15", "verified", "Ground-state energy and Rademacher complexity", ENERGY,
           partial(_energy, r"e_\mathrm{gs}", lambda answers: (tiny.fewest_errors(answers), tiny.rademacher_complexity(answers)))),
    Record("16", "assumption", "A heuristic bound on the gap", ENERGY, _heuristic_gap,
           latex=r"\epsilon_\mathrm{gen} - \epsilon_\mathrm{train} \leq \frac{1}{2} - \epsilon_\mathrm{train}^\mathrm{random} = \frac{1}{2}\hat{R}_m",
           note="The inequality is a heuristic, as the paper says. The equality holds on average over the labels, and is checked."),
    Record("17", "verified", "The two regimes", CAPACITY, _below_capacity,
           latex=r"R = 1 \;\text{ for }\; \alpha < \alpha_c, \quad R \approx \Theta\left(\sqrt{\alpha_c/\alpha}\right) \;\text{ for }\; \alpha \gg \alpha_c",
           note="The first line follows from Cover's count. The second is the scaling of Appendix A."),
    Record("18", "definition", "The class with a general activation", "20_replicas#the-partition-function",
           latex=r"\mathcal{F}_\varphi: \quad f_w(x) = \varphi\left(\frac{w^\top x}{\sqrt{d}}\right)"),
    Record("19", "misprint", "The posterior", "20_replicas#the-partition-function", _posterior,
           note=r"The denominator is $P(y\mid X)$. The partition function of the second equality is that, so nothing else changes."),
    Record("20", "definition", "The partition function", "20_replicas#the-partition-function",
           latex=r"\mathcal{Z} = \int dw\, e^{-\beta\mathcal{H}}\, P_w(w)"),
    Record("21", "definition", "The free energy of one data set", TRICK,
           latex=r"\Phi_{y,X} = -\lim_{d\to\infty} \frac{1}{d\beta} \log\mathcal{Z}"),
    Record("22", "definition", "The averaged free energy", TRICK, latex=r"\Phi = \mathbb{E}_{y,X}\, \Phi_{y,X}"),
    Record("23", "verified", "The replica trick", TRICK, _replica_trick,
           note=r"An identity for real $r$; the check takes a generic positive $\mathcal{I}(y\mid X)$ for $\mathcal{Z}$."),
    Record("24", "assumption", "The order of the limits", TRICK,
           latex=r"\Phi = \lim_{r\to0} \lim_{d\to\infty} -\frac{1}{d\beta}\, \partial_r \log\mathbb{E}\,\mathcal{Z}^r"),
    Record("30", "verified", "The energy at large α", "42_constant#one-step-passes-the-constant", _large_alpha,
           note=r"Given that $\sqrt\alpha\,R$ has a limit $C$.", erratum=_SCALING_ERRATUM),
    Record("31", "definition", "The teacher", TEACHER, latex=r"y = \operatorname{sign}\left(\frac{w^{*\top} x}{\sqrt{d}}\right)"),
    Record("32", "misprint", "The Gibbs error of the perceptron", TEACHER, partial(_gibbs_error, 1), note=_GIBBS_NOTE, matters=True),
    Record("33", "definition", "The committee machine", COMMITTEE,
           latex=r"\mathcal{F}_\mathrm{com}: \quad f_W(x) = \operatorname{sign}\left(\sum_{k=1}^K \operatorname{sign}\left(\frac{w_k^\top x}{\sqrt{d}}\right)\right)"),
    Record("34", "assumption", "The scaling for the committee machine", "34_committee#the-scaling-law",
           latex=r"R = 1 \;\text{ for }\; \alpha < \Theta(K\sqrt{\log K}), \quad R \approx \Theta\left(\sqrt{K\sqrt{\log K}/\alpha}\right) \;\text{ beyond}",
           note="Eq. (17), assumed for two layers, with a capacity that is cited."),
    Record("35", "definition", "The committee teacher", COMMITTEE,
           latex=r"y = \operatorname{sign}\left(\sum_{k=1}^K \operatorname{sign}\left(\frac{w_k^{*\top} x}{\sqrt{d}}\right)\right)"),
    Record("36", "misprint", "The Gibbs error of the committee machine", COMMITTEE, partial(_gibbs_error, 3), note=_GIBBS_NOTE, matters=True),
]  # fmt: skip
