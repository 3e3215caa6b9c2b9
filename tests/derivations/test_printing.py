import pytest
import sympy as sp

from derivations import GaussianAverage, ground_state_functional
from derivations.notation.latex import latex
from derivations.notation.layout import PAGE, aligned_rows
from derivations.notation.width import width
from derivations.symbols import Q_hat, chi, h, kappa, q0, q0_hat, q1, w, xi0


@pytest.mark.parametrize(
    ("expr", "text"),
    [
        (q1 - q0, "q_{1} - q_{0}"),
        (-q0 - 1, "-1 - q_{0}"),
        (sp.sqrt(2 * chi), r"\sqrt{2\, \chi}"),
        (1 / sp.sqrt(2 * sp.pi), r"\frac{1}{\sqrt{2\, \pi}}"),
        ((Q_hat - q0_hat) / 2 * w**2, r"\frac{\left(\hat{Q} - \hat{q}_{0}\right)\, w^{2}}{2}"),
        (-h * (1 - q0), r"-\left(1 - q_{0}\right)\, h"),
        (sp.Lt(kappa, h), r"h > \kappa"),
        (sp.Lt(-h, -kappa), r"h > \kappa"),
        (chi * GaussianAverage(xi0 + h, xi0), r"\chi\, \mathbb{E}_{\xi_{0}}\, \left(h + \xi_{0}\right)"),
        (GaussianAverage(xi0, xi0) ** 2, r"\left[\mathbb{E}_{\xi_{0}}\, \xi_{0}\right]^{2}"),
    ],
)
def test_latex(expr, text):
    assert latex(expr) == text


def test_the_longest_equation_is_broken_to_fit():
    equation = ground_state_functional("1rsb").equations[2]
    assert width(latex(equation)) > 5 * PAGE
    assert all(width(row) <= PAGE + 1 for row in aligned_rows("e", equation))
