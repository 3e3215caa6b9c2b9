"""The Bayes-optimal committee machine of eqs. (33) and (35), with replica and committee symmetry.

The teacher counts as one more replica, so the potential is the slope at r = 0 of a sum over r + 1 of them.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from itertools import combinations, product

import sympy as sp

from derivations import rules
from derivations.algebra.overlaps import samples
from derivations.checks import committee as checks
from derivations.errors import NotDerivable
from derivations.objects import votes
from derivations.objects.parisi import ParisiMatrix
from derivations.objects.tails import H, density
from derivations.objects.votes import FieldAverage, GivenFields, K, gamma, q_d, q_s, rho, tau, variance
from derivations.step import Line, Step, rule
from derivations.symbols import alpha, d, m, r

__all__ = [
    "average_votes",
    "committee",
    "correlate_signs",
    "diagonalise",
    "enumerate_votes",
    "label_probability",
    "labels",
    "many_units",
    "overlaps",
    "prior_term",
    "vote_correlation",
    "wide_committee",
    "wide_prior_term",
]

# The terms of the weights and of one label, and the derivative of the second in the overlap of a single sign unit.
phi_w, psi, psi_slope = sp.symbols("Phi_w Psi Psi'", real=True)


@cache
def potential() -> Step:
    """The weights and each of the m samples contribute apart, as for the perceptron.

    With K fields a replica that is cited, through the paper, from Aubin et al., NeurIPS 2018. So is the volume of `prior_term`.
    """
    return Line(r"\Phi", phi_w + m / d * psi, origin="cited").then(rules.substitute, {m: samples()})


def overlaps(hidden: int | sp.Expr = K) -> ParisiMatrix:
    """Between the hidden units of two committees: q_d I + q_a J, with q_a set by the eigenvalue q_s."""
    return ParisiMatrix([hidden, 1], [(q_s - q_d) / hidden, q_d])


def order_parameters(hidden: int | sp.Expr = K) -> dict[str, sp.Expr]:
    off_diagonal, diagonal = overlaps(hidden).entries
    return {"q_diagonal": diagonal, "q_off_diagonal": off_diagonal}


def uncertainty(hidden: int | sp.Expr = K) -> dict[sp.Symbol, sp.Expr]:
    """What the mean fields leave unknown of the teacher's fields has the covariance I − q."""
    shared, own = overlaps(hidden).apply(lambda eigenvalue: 1 - eigenvalue).entries
    return {variance: sp.expand(own), rho: shared / sp.expand(own)}


@rule("Diagonalise in the hidden units, then in the replicas", checks.explicit_determinant)
def diagonalise(expr: sp.Expr) -> sp.Expr:
    """Each eigenvalue of the K × K overlap is the overlap of a replica-symmetric matrix of its own."""

    def opened(replicas: sp.Expr, hidden: sp.Expr) -> sp.Expr:
        return sum(
            outer * inner * sp.log(sp.expand(eigenvalue))
            for overlap, outer in overlaps(hidden).spectrum()
            for eigenvalue, inner in ParisiMatrix.from_entries([replicas], [overlap, 1]).spectrum()
        )

    return expr.replace(votes.log_det, opened)


@cache
def prior_term() -> Step:
    """The entropy per dimension of Gaussian weights with these overlaps."""
    volume = Line(r"\Phi_w^{(r)}", votes.log_det(r + 1, K) / 2, origin="cited")
    return volume.then(diagonalise).then(rules.replica_limit, name=r"\Phi_w")


def output(*signs: sp.Expr) -> sp.Expr:
    """Eq. (33). A tie gives 0."""
    return sp.sign(sp.Add(*signs))


def labels(hidden: int) -> list[int]:
    """The outputs that so many hidden units can give, from the highest down."""
    return sorted({int(output(*signs)) for signs in product((1, -1), repeat=hidden)}, reverse=True)


@rule("Enumerate the patterns of votes", checks.every_pattern)
def enumerate_votes(expr: sp.Expr, hidden: int) -> sp.Expr:
    """A function of signs is the sum of its values, each times the polynomial that picks out its pattern."""
    names = votes.votes(hidden)

    def expanded(inside: sp.Expr) -> sp.Expr:
        patterns = (dict(zip(names, signs, strict=True)) for signs in product((1, -1), repeat=hidden))
        terms = (inside.subs(p) * sp.prod((1 + sign * s) / 2 for s, sign in p.items()) for p in patterns)
        return GivenFields(sp.expand(sum(terms)))

    return expr.replace(GivenFields, expanded)


def _mean_sign(mean: sp.Expr) -> sp.Expr:
    return 1 - 2 * H(mean)


def _growth(means: list[sp.Expr]) -> sp.Expr:
    """Price's theorem: ∂/∂τ of the mean product of signs of up to three unit Gaussians of correlation τ.

    It differentiates two of the signs, which pins their Gaussians at zero with a weight of 2 each.
    """
    if len(means) > 3:
        raise NotDerivable("the product of more than three signs needs more than one integral")
    pair = ParisiMatrix.from_entries([2], [tau, 1])
    inverse, terms = pair.inverse().as_explicit().applyfunc(sp.factor), []
    regression = (sp.Matrix([[tau, tau]]) * inverse).applyfunc(sp.factor)
    left = sp.factor(1 - tau * sum(regression))
    for chosen in combinations(range(len(means)), 2):
        pinned = sp.Matrix([means[k] for k in chosen])
        height = sp.exp(-sp.factor(pinned.dot(inverse * pinned)) / 2) / (
            2 * sp.pi * sp.sqrt(sp.expand(pair.det()))
        )
        others = (mean - regression.dot(pinned) for k, mean in enumerate(means) if k not in chosen)
        terms.append(4 * height * sp.prod(_mean_sign(mean / sp.sqrt(left)) for mean in others))
    return sp.Add(*terms)


@rule("Start from independent fields, and turn their correlation on", checks.conditioning)
def average_votes(expr: sp.Expr, hidden: int) -> sp.Expr:
    """Average a polynomial of the votes, monomial by monomial."""
    means = [field / sp.sqrt(variance) for field in votes.fields(hidden)]

    def averaged(inside: sp.Expr) -> sp.Expr:
        independent = inside.subs(zip(votes.votes(hidden), map(_mean_sign, means), strict=True))
        corrections = [
            coefficient
            * sp.Integral(_growth([m for m, p in zip(means, powers, strict=True) if p]), (tau, 0, rho))
            for powers, coefficient in sp.Poly(inside, *votes.votes(hidden)).terms()
            if sum(powers) > 1
        ]
        return sp.Add(sp.expand(independent), *corrections)

    return expr.replace(GivenFields, averaged)


@cache
def label_probability(hidden: int, label: int) -> Step:
    """The probability that the teacher of eq. (35) gives this label, at the mean fields h."""
    agrees = sp.KroneckerDelta(label, output(*votes.votes(hidden)))
    start = Line(sp.latex(votes.probability(label)), GivenFields(agrees), 35, origin="definition")
    return start.then(enumerate_votes, hidden).then(average_votes, hidden)


def channel(hidden: int) -> checks.Channel:
    return tuple((label, label_probability(hidden, label).expr) for label in labels(hidden))


def field_density(hidden: int, specialised: bool) -> sp.Expr:
    """The density of h, one eigenspace at a time. At q_d = 0 the fields are equal, and it is that of one."""
    h = votes.fields(hidden)
    if not specialised:
        width = sp.sqrt(overlaps(hidden).entries[-1].subs(q_d, 0))
        return density(h[0] / width) / width
    inverse = overlaps(hidden).inverse().spectrum()
    square = sum(sp.factor(value) * part for (value, _), part in zip(inverse, _squares(h), strict=True))
    return sp.exp(-square / 2) / sp.sqrt((2 * sp.pi) ** hidden * overlaps(hidden).det())


def _squares(vector: tuple[sp.Expr, ...]) -> tuple[sp.Expr, sp.Expr]:
    """The squared length along the uniform vector and across it, in a form that does not cancel."""
    across = sp.Add(*((first - second) ** 2 for first, second in combinations(vector, 2)))
    return sp.Add(*vector) ** 2 / len(vector), across / len(vector)


@rule("Differentiate, and integrate by parts", checks.moving_overlap)
def vary(expr: sp.Expr, variable: sp.Symbol, hidden: int, channel: checks.Channel) -> sp.Expr:
    """The variance that h gains is taken from the noise, so P_y has no drift and only f″(P_y) is left."""
    rates = [eigenvalue.diff(variable) for eigenvalue, _ in overlaps(hidden).spectrum()]

    def varied(inside: sp.Expr) -> sp.Expr:
        terms = []
        for label, _ in channel:
            gradient = tuple(votes.slope(label, unit) for unit in range(hidden))
            spread = sum(rate * part for rate, part in zip(rates, _squares(gradient), strict=True))
            terms.append(inside.diff(votes.probability(label), 2) * spread)
        return FieldAverage(sp.Add(*terms)) / 2

    algebraic, averages = expr.as_independent(FieldAverage, as_Add=True)
    return sp.factor(algebraic.diff(variable)) + averages.replace(FieldAverage, varied)


@dataclass(frozen=True, eq=False)
class Committee:
    """The potential, whose largest maximum is the typical posterior; its derivatives; and the error rates."""

    potential: Line
    derivatives: dict[sp.Symbol, Step]
    errors: dict[str, sp.Expr]


def agreement(hidden: int) -> Line:
    """The chance that all r + 1 replicas give the same label."""
    chances = (votes.probability(label) ** (r + 1) for label in labels(hidden))
    return Line(r"\Psi^{(r)}", FieldAverage(sp.Add(*chances)), origin="definition")


@cache
def committee(hidden: int) -> Committee:
    """For one, two or three hidden units. One unit is the perceptron, at overlap q_s."""
    # The agreement is 1 at r = 0, so its slope is that of its logarithm.
    label = agreement(hidden).then(rules.differentiate, r, name=r"\Psi").then(rules.substitute, {r: 0})
    terms = {phi_w: prior_term().expr.subs(K, hidden), psi: label.expr}
    whole = potential().then(rules.substitute, terms, uses=[prior_term(), label])
    chances = [label_probability(hidden, label) for label in labels(hidden)]
    derivatives = {
        q: whole.then(
            vary, q, hidden, channel(hidden), name=rf"\partial_{{{sp.latex(q)}}} \Phi", uses=chances
        )
        for q in ((q_d, q_s) if hidden > 1 else (q_s,))
    }
    errors = {
        "gibbs_error": FieldAverage(1 - agreement(hidden).expr.args[0].subs(r, 1)),
        "bayes_error": FieldAverage(1 - sp.Max(*map(votes.probability, labels(hidden)))),
    }
    return Committee(whole, derivatives, errors)


def load(equation: sp.Expr) -> sp.Expr:
    """The α at which a saddle-point equation holds. Each is linear in α."""
    rest, term = equation.as_independent(alpha, as_Add=True)
    return -sp.factor(rest) / term.subs(alpha, 1)


@rule("Correlate two signs", checks.two_signs)
def correlate_signs(expr: sp.Expr) -> sp.Expr:
    """Price's theorem at zero mean, where the integral is elementary."""
    primitive = sp.integrate(_growth([sp.S.Zero] * 2), tau)
    return expr.replace(votes.sign_correlation, lambda c: primitive.subs(tau, c) - primitive.subs(tau, 0))


@rule("Take many hidden units", checks.many_units, "limit")
def many_units(expr: sp.Expr) -> sp.Expr:
    small = sp.Dummy(positive=True)
    return sp.Add(
        *(sp.limit(term.subs(K, 1 / small), small, 0) for term in sp.Add.make_args(sp.expand(expr)))
    )


@cache
def vote_correlation() -> Step:
    """Of the sums of votes of two committees. Each sum has variance K, and is Gaussian at large K."""
    off_diagonal, diagonal = map(votes.sign_correlation, overlaps().entries)
    pairs = Line(r"\gamma", diagonal + (K - 1) * off_diagonal, origin="postulated")
    return pairs.then(correlate_signs).then(many_units)


@cache
def wide_prior_term() -> Step:
    """The entropy of the weights per hidden unit, as K → ∞."""
    return prior_term().then(rules.multiply, 1 / K, name=r"\Phi_w/K").then(many_units)


@dataclass(frozen=True, eq=False)
class WideCommittee:
    """K → ∞, with α standing for α/K: a single sign unit at overlap γ, under the entropy of K units."""

    correlation: Step
    potential: Step
    equation: sp.Expr
    order_parameters: dict[str, sp.Expr]


@cache
def wide_committee() -> WideCommittee:
    """The potential and saddle-point equation of a committee of infinitely many units."""
    # q_s has dropped out of the entropy, and Ψ grows with it, so it goes to its upper end.
    correlation = vote_correlation().then(rules.substitute, {q_s: 1})
    whole = potential().then(
        rules.substitute, {phi_w: wide_prior_term().expr}, uses=[wide_prior_term(), correlation]
    )
    equation = sp.factor(whole.expr.diff(q_d)) + whole.expr.diff(psi) * psi_slope * correlation.expr.diff(q_d)
    limits = {name: many_units(entry) for name, entry in order_parameters().items()}
    return WideCommittee(correlation, whole, equation, {**limits, gamma.name: correlation.expr})
