"""The eight displays of Appendix A, which the paper does not number."""

from __future__ import annotations

from collections.abc import Callable

import sympy as sp

from derivations import rules
from derivations.checks import asymptotics
from derivations.learning import hebb
from derivations.paper.record import Claim, Record
from derivations.symbols import X, d, i, indexed, m, nu, xi0, y

HEBB = "11_linear_hebb#hebbs-rule"
SITES, SAMPLES = (i, 1, d), (nu, 1, m)


def _field() -> sp.Expr:
    """w·x/√d for Hebb's weights, on the first sample. The others are alike."""
    weight = sp.Sum(indexed(y, nu) * indexed(X, nu, i), SAMPLES) / sp.sqrt(d)
    return sp.Sum(weight * indexed(X, 1, i), SITES) / sp.sqrt(d)


def _stability() -> list[Claim]:
    signal = hebb.signal().then(hebb.unit_variances)
    return [
        Claim(
            r"y_1\, w^{*\top} x_1/\sqrt{d}",
            r"\frac1d \sum_{i=1}^d X_{1 i}^2 + \frac1d \sum_{\nu=2}^m \sum_{i=1}^d y_1 y_\nu X_{\nu i} X_{1 i}",
            indexed(y, 1) * _field(),
        ),
        Claim(r"\mathbb{E}\lVert x_1\rVert^2/d", "1", signal.expr, signal),
    ]


def _moments() -> list[Claim]:
    variance = hebb.crosstalk_variance()
    return [
        Claim(r"\mathbb{E}\,\theta^2", r"\frac{m - 1}{d}", variance.expr, variance),
        Claim(r"\mathbb{E}\,\theta", "0", hebb.crosstalk_moment(1).expr),
    ]


def _chance() -> list[Claim]:
    exact = hebb.chance_right().then(rules.integrate_gaussian, xi0)
    series = exact.then(hebb.first_correction)
    return [
        Claim(exact.name, r"\frac12 \operatorname{erfc}(-\frac{1}{\sqrt{2 \alpha}})", exact.expr, exact),
        Claim(exact.name, r"\frac12 - \frac{1}{\sqrt{2 \pi \alpha}}", series.expr, series, r"\frac12 + \frac{1}{\sqrt{2 \pi \alpha}}", r"\approx",
              evidence=lambda formula: asymptotics.large_alpha(exact.expr, formula)),
    ]  # fmt: skip


def _bound(printed: str, corrected: str | None = None) -> Callable[[], list[Claim]]:
    return lambda: [Claim("R", printed, hebb.bound().expr, hebb.bound(), corrected, r"\geq")]


RECORDS = [
    Record("A1", "cited", "The upper bound", "10_rademacher#what-it-bounds",
           latex=r"R \leq \Theta\left(\sqrt{d_\mathrm{VC}/m}\right) = \Theta\left(\sqrt{d/m}\right) = \Theta\left(\alpha^{-1/2}\right)"),
    Record("A2", "verified", "The output of Hebb's rule", HEBB,
           lambda: [Claim(r"w^{*\top} x_1/\sqrt{d}", r"\frac1d \sum_{\nu=1}^m \sum_{i=1}^d y_\nu X_{\nu i} X_{1 i}", _field())],
           note="The output is the sign of this field, shown for the first sample."),
    Record("A3", "verified", "Hebb's rule as a lower bound", HEBB, _stability,
           latex=r"R \geq \mathbb{E}\, \frac{1}{m} \sum_{\mu=1}^m \operatorname{sign}\left(1 + \frac{1}{d} \sum_{\nu\neq\mu} y_\mu y_\nu\, x_\nu^\top x_\mu\right)",
           note=r"The 1 is the mean of $\lVert x_\mu\rVert^2/d$, and equals it only as $d\to\infty$."),
    Record("A4", "definition", "The crosstalk", HEBB,
           latex=r"\theta_\mu = \frac{1}{d} \sum_{\nu\neq\mu} y_\mu y_\nu\, x_\nu^\top x_\mu = \frac{1}{d} \sum_{\nu\neq\mu} z_\nu^\top z_\mu"),
    Record("A5", "verified", "The moments of the crosstalk", HEBB, _moments),
    Record("A6", "verified", "The bound as a probability", HEBB, _bound(r"2 H(-\frac{1}{\sqrt\alpha}) - 1"),
           latex=r"R \geq \mathbb{E}_\theta \operatorname{sign}(1 + \theta) = 2\,\mathbb{P}[\theta \geq -1] - 1",
           note=r"As $d\to\infty$, by the central limit theorem."),
    Record("A7", "misprint", "The chance that a sample is right", HEBB, _chance,
           note="The correction is positive. The next display uses the right sign."),
    Record("A8", "misprint", "The lower bound", HEBB, _bound(r"\sqrt{\frac{2}{\pi \alpha}}", r"\operatorname{erf}(\frac{1}{\sqrt{2 \alpha}})"),
           note=r"The printed form is the large-$\alpha$ asymptote of the bound, and lies above it. It exceeds 1 for "
                r"$\alpha < 2/\pi$, which no Rademacher complexity can. The scaling of Theorem 3.1 stands."),
]  # fmt: skip
