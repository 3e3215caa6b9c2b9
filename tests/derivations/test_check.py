"""`check` on single lines: the notation, the declarations, and the verdicts that must not be given."""

import math
import random
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import sympy as sp

from derivations import GaussianAverage, check, check_line
from derivations.reading import series

# Each holds. With the first of the pair replaced by the second, it does not.
IDENTITIES = [
    (r"r(r-1) q_0\hat{q}_0 = r^2 q_0\hat q_0 - r q_0 \hat q_0", "- r", "+ r"),
    (r"\Omega(1-q_0) = \Omega - \Omega q_0", "q_0", "q_0^2"),
    (r"\int Dz\, e^{az} = e^{a^2/2}", "/2", "/4"),
    (r"\int Dy\, y^2 = \frac13 \int Dy\, y^4", "y^4", "y^6"),
    (r"\int \frac{dx}{\sqrt{2\pi}} e^{-x^2/2 + bx} = e^{b^2/2}", "b^2/2", "b^2"),
    (r"\int_{-\infty}^{\infty} e^{-a x^2}\,\mathrm{d}x = \sqrt{\frac{\pi}{a}}", r"\pi", r"2\pi"),
    (r"\int_0^1\int_0^x xy\,dy\,dx = \frac18", "18", "14"),
    (r"\int Dz\, e^{ikz} = e^{-k^2/2}", "-k", "k"),
    (r"\int dx\,\delta(2x-a) f(x) = \frac12 f(a/2)", r"\frac12", ""),
    (r"\theta(x-\kappa) = \int_\kappa^\infty d\lambda \int\frac{d\hat x}{2\pi} e^{i\hat x(\lambda - x)}", r"2\pi", r"\pi"),
    (r"\int\prod_{a=1}^n Dx_a\, e^{\sum_a h_a x_a} = e^{\frac12\sum_a h_a^2}", r"\frac12", ""),
    (r"\int dP(w)\,(1+w)^2 = 1 + 2\int dP(w) w + \int dP(w)\,w^2", "+ 2", "+ 3"),
    (r"\int Dz\, z f(\sqrt{q} z) = \sqrt{q} \int Dz f'(\sqrt q z)", r"= \sqrt{q}", "= q"),
    (r"\mathbb{E}_\xi[\xi^4] = 3", "3", "2"),
    (r"\mathbb{E}_{x\sim\mathcal{N}(m,v^2)}\, x^2 = m^2+v^2", "+v", "-v"),
    (r"\sum_{\sigma=\pm1} e^{\beta h\sigma} = 2\cosh\beta h", "cosh", "sinh"),
    (r"\sum_{a<b} \sigma^a\sigma^b = \frac12\Big[\big(\sum_a \sigma^a\big)^2 - n\Big]", "- n", "+ n"),
    (r"\sum_{a\neq b} q = n(n-1)q", "-1", "+1"),
    (r"\sum_b \delta_{ab} u_b = u_a", "= u", "= 2u"),
    (r"\sum_{k=0}^n\binom nk x^k = (1+x)^n", "1+x", "1-x"),
    (r"\mathrm{Tr}_\sigma\, e^{\beta^2 q (\sum_a \sigma_a)^2/2} = \int Dz (2\cosh\beta\sqrt{q}z)^n", "(2", "("),
    (r"\prod_{i=1}^N \sum_{s_i=\pm1} e^{h_i s_i} = 2^N\prod_i\cosh h_i", "2^N", "2"),
    (r"\det[(1-q) I + q J] = (1-q)^{n-1}(1+(n-1)q)", "{n-1}", "{n}"),
    (r"[a I_n + b J_n]^{-1} = \frac{1}{a} I_n - \frac{b}{a(a+nb)} J_n", "a+nb", "a-nb"),
    (r"\operatorname{Tr}[(I_{r/x}\otimes J_x) J_r] = r x", "r x", "r^2 x"),
    (r"\begin{vmatrix} a & b \\ c & d\end{vmatrix} = ad-bc", "-bc", "+bc"),
    (r"\|\mathbf{w}\|^2 = \sum_{i=1}^d w_i^2", "w_i^2", "w_i^4"),
    (r"H(x) = \frac12 \operatorname{erfc}\left(\frac{x}{\sqrt2}\right)", r"\sqrt2", "2"),
    (r"\frac{\partial^2}{\partial h^2} \log 2\cosh\beta h \Big|_{h=0} = \beta^2", r"\beta^2", r"\beta"),
    (r"\pdv{q} \int Dz \ln\cosh(\sqrt{q}z) = \frac12 \int Dz\, \mathrm{sech}^2(\sqrt q z)", "sech}^2", "sech}^4"),
    (r"\min_z\left[\frac{z^2}{2}+\frac{(z-h)^2}{2\chi}\right] = \frac{h^2}{2(1+\chi)}", "2(1", "(1"),
    (r"\operatorname{extr}_{u}\{ q u - \log u \} = 1 + \log q", "+", "-"),
    (r"\lim_{n\to0} \frac{1}{n}\log\int Dz\,\cosh^n(\beta z) = \int Dz \log\cosh(\beta z)", r"Dz \log", r"Dz\, 2 \log"),
    (r"\lim_{\beta\to\infty}\frac1\beta\log 2\cosh(\beta h) = |h|", "|h|", "h"),
    (r"\log\det[(1-q) I_n + q J_n] \simeq n\log(1-q) + \frac{nq}{1-q}", "{nq}", "{n}"),
    (r"x^n \simeq 1 + n\log x + \frac{n^2}{2}\log^2 x", "{2}", "{1}"),
    (r"\ln\cosh x = \frac{x^2}{2} - \frac{x^4}{12} + O(x^6)", "12", "24"),
    (r"\int Dz \tanh^2(\sqrt q z) \simeq q - 2q^2 \quad \text{as } q\to 0", "2q", "3q"),
    (r"H(x) \underset{x\to\infty}{\simeq} \frac{e^{-x^2/2}}{x\sqrt{2\pi}}", r"2\pi", r"\pi"),
    (r"\sqrt{2/\pi} \approx 0.798", "798", "789"),
    (r"(u\pm v)^2 = u^2 \pm 2uv + v^2", r"\pm 2", r"\mp 2"),
    (r"β²(1−q) = \beta^2 - \beta^2 q", "- ", "+ "),
]  # fmt: skip


def outcomes(*lines, **options):
    return [finding.outcome for finding in check(*lines, **options)]


@pytest.mark.slow
@pytest.mark.parametrize(("line", "right", "wrong"), IDENTITIES, ids=range(len(IDENTITIES)))
def test_an_identity_holds_and_its_slip_does_not(line, right, wrong):
    assert outcomes(line, seconds=120) == ["equal"]
    (slip,) = check(wrong.join(line.rsplit(right, 1)), seconds=120)
    assert slip.outcome == "different" and slip.values[0] != slip.values[1]


@pytest.mark.parametrize(
    ("line", "mend"),
    [
        (r"\int Dz\, e^{\sqrt{\hat q_0} z} = e^{\hat q_0}", "holds with q̂₀/2 for q̂₀"),
        (r"(a - b)^2 = a^2 + 2ab + b^2", "holds with the other sign on 2ab"),
        (r"\partial_q q^3 = 3 q^3", "holds with the exponent 2 for 3"),
        (r"\partial_h \tanh h = 1 - \tanh h", "holds with tanh raised to the power 2"),
    ],
)
def test_the_mend_is_named(line, mend):
    assert check(line)[0].mend == mend


def test_a_witness_can_be_recomputed():
    (finding,) = check(r"\int Dz\, e^{\beta \sqrt q z} = e^{\beta^2 q}")
    exponent = finding.point["beta"] ** 2 * finding.point["q"]
    assert finding.values == pytest.approx((math.exp(exponent / 2), math.exp(exponent)))


@pytest.mark.parametrize(
    "line",
    [
        r"1/2x = x/2",
        r"\sin x/2 = \frac{\sin x}{2}",
        r"\log(x)^2 = 2\log x",
        r"f(x+y) = f x + f y",
        r"\sum_a x^a = \frac{x - x^{n+1}}{1-x}",
        r"\prod_a u_a\, v = v \prod_a u_a",
        r"\mathbb{E}_z[z + h]^2 = h^2",
    ],
)
def test_a_line_with_two_readings_is_unread(line):
    (finding,) = check(line)
    assert finding.outcome == "unread" and "two readings" in finding.reason


@pytest.mark.parametrize(
    "line",
    [
        r"q = \int Dz\tanh^2(\beta\sqrt q z)",
        r"1 = \beta^2\int Dz\,\mathrm{sech}^4(\beta\sqrt q z)",
        r"\partial_\beta \log Z = \beta",
        r"\sum_i s_i^2 = N",
        r"\cosh u \ge 1",
        r"\log(1 + u) \simeq u",
        r"\log 2\cosh x \underset{x\to\infty}{\simeq} x + 2e^{-2x}",
    ],
)
def test_what_may_be_meant_otherwise_is_undecided(line):
    assert outcomes(line) == ["undecided"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("declaration", "line"),
    [
        ("0 < m < 1", "|m - 1| = 1 - m"),
        ("a < b and c in (-2, -1)", "|a - b| + |c| = b - a - c"),
        ("|u| <= 1", r"\max(u^2, 1) = 1"),
        (r"k \in \mathbb{Z}", r"\cos(2\pi k) = 1"),
        (r"s_i = \pm 1", r"\sum_i s_i^2 = N"),
        (r"J_{ij} = J_{ji}", r"\sum_{i \ne j} J_{ij} = 2 \sum_{i<j} J_{ij}"),
        (r"J_{ij} \sim \mathcal{N}(0, J^2/N)", r"\overline{\sum_{i<j} J_{ij}^2} = \frac{N - 1}{2} J^2"),
        (r"u \to 0", r"\log(1 + u) \simeq u"),
    ],
)
def test_a_declaration_is_needed_and_is_enough(declaration, line):
    assert outcomes(line) != ["equal"] and outcomes(f"% assume: {declaration}", line) == ["equal"]


def test_a_declaration_that_is_not_understood_is_reported():
    assert outcomes("% assume: the moon is cheese", "% assume: 1 < u < 0", "u + u = 2u") == [
        "unread",
        "unread",
        "equal",
    ]


def test_a_definition_serves_later_lines_and_captures_nothing():
    lines = [
        r"g(x) := \int Dz\,(x+z)^2",
        r"\int Dz\, g(z) = 2",
        r"I_n \equiv \int Dz\, z^n",
        "I_4 = 3",
        "g(0) = 2",
    ]
    assert outcomes(*lines) == ["definition", "equal", "definition", "equal", "different"]


def test_a_restated_name_is_compared_and_one_slip_is_reported_once():
    lines = ["F = (1 + q)^2", "F = 1 + q + q^2", "F = 1 + q (1 + q)", r"\partial_q F = 2 + 2q"]
    assert outcomes(*lines) == ["definition", "different", "equal", "equal"]


def test_a_value_after_an_arrow_must_solve_the_equation():
    line = r"q - \frac{\hat q}{1+\hat q} = 0 \quad\Rightarrow\quad \hat q = \frac{q}{1 %s q}"
    assert outcomes(line % "-") == ["definition", "equal"] and outcomes(line % "+")[1] != "equal"


def test_a_value_in_the_prose_does_not_hide_a_slip():
    assert outcomes("Near $m = 1$ and at $h = 0$, $$\\partial_m (m^2 + h m) = 2 + h m$$") == ["different"]


def test_a_chain_is_followed_across_rows_and_displays():
    text = r"""\newcommand{\sq}[1]{\left(#1\right)^2} \def\be{\begin{equation}} \def\ee{\end{equation}}
    50% of it, $$u = u$$
    \begin{align}
    \sq{u+v} &= u^2 + 2uv + v^2 & \sq{u-v} &= u^2 - 2uv \label{a} \\ % x = y
     & & &\quad + v^2 \\[3pt]
    -(u+v) &= -u - v \nonumber \\
     &= v - u \tag{7}
    \end{align}
    \begin{verbatim} \[ 1 = 2 \] \end{verbatim}
    \be = -(u - v) \quad \text{(by parts)} \ee"""
    found = [(finding.line, finding.outcome) for finding in check(text)]
    assert found == [(2, "equal"), (4, "equal"), (4, "equal"), (6, "equal"), (7, "different"), (10, "equal")]


@pytest.mark.parametrize(
    "display",
    [
        r"\[ (a + b = a + b \]",
        r"\[ \foo{x} = 2 \]",
        r"\[ 9^{9^{9^9}} = 1 \]",
        r"\[ 100000! = 1 \]",
        r"\def\a{\a\a} \[ \a = 1 \]",
        r"\[ \input{other} = 1 \]",
        r"\[ \int_0^1 x^2 + x\,dx = 1 \]",
        r"\[ " + "(" * 40 + "1" + ")" * 40 + r" = 1 \]",
        r"\[ " + "1 + " * 3000 + r"1 = 1 \]",
    ],
    ids=range(9),
)
def test_an_unread_line_does_not_stop_the_rest(display):
    assert outcomes(display + "\n" + r"\[ 1 + 1 = 2 \]") == ["unread", "equal"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"\begin{align} u + u &= 2u \\ \intertext{so} &= 3u \end{align}", "equal different"),
        (r"\begin{align} u + u &= 2u \quad \text{for all } u \\ &= 3u \end{align}", "equal different"),
        (
            r"\begin{align} |u| &= u, \quad u > 0 \\ &= \sqrt{u^2} \\ &= 2u \end{align}",
            "equal equal different",
        ),
        (
            r"\begin{align} 2u &= u + u, & 3v &= 2v + v \\ &= 4u/2 & &= 6v/2 \end{align}",
            "equal equal equal equal",
        ),
        (r"\begin{align} (u - 1)^2 &= u^2 - \\ &- 2u + 1 = \\ &= (1 - u)^2 \end{align}", "equal equal"),
        (r"\begin{IEEEeqnarray}{rCl} 2u &=& u + u \end{IEEEeqnarray}", "equal"),
        (r"\begin{empheq}[box=\fbox]{align} 2u &= u \end{empheq}", "different"),
        (r"\newenvironment{eq}{\begin{equation}}{\end{equation}} \begin{eq} 2u = u \end{eq}", "different"),
        (r"\[ u = u \] \begin{mine} 2u &= u \end{mine}", "equal unread"),
        (r"\iffalse \[ 1 = 2 \] \else \[ 1 = 1 \] \fi", "equal"),
        ("> $$\n> u + u\n> = 2u\n> $$", "equal"),
        ("\\def\\be{\\[} \\be u + 2 = 2 + u + 1 - 1 % why not\n \\]", "equal"),
        ("$$Z = 2$$\n\\section{Three states}\n$$Z = 3$$ $$F = u$$\n# Two\n$$F = 2u$$", "definition " * 4),
        (r"\[ 2(u + 3) = 2u + 7 \quad\Rightarrow\quad u + u = 2u \]", "different equal"),
        (r"\[ \frac{1}{2 = 1 \]", "unread"),
    ],
    ids=range(15),
)
def test_the_layout_of_a_text(text, expected):
    assert outcomes(text) == expected.split()


@pytest.mark.parametrize(
    "line",
    [
        r"\operatorname{Tr}(ABC) = \operatorname{Tr}(ACB)",
        r"\mathbf{A}^\top = \mathbf{A}",
        r"\mathbf{x}^\top\mathbf{A}\mathbf{y} = \mathbf{y}^\top\mathbf{A}\mathbf{x}",
        r"e^{\mathbf{A}}e^{\mathbf{B}} = e^{\mathbf{A}+\mathbf{B}}",
        r"(A+B)^T = A^T + B^T",
        r"\mathbb{E}_\xi \log Z = \log \mathbb{E}_\xi Z",
        r"\int x e^{-x^2} dx = -\frac12 e^{-x^2}",
    ],
)
def test_what_we_cannot_evaluate_gets_no_verdict(line):
    assert outcomes(line) in (["undecided"], ["unread"])


def test_no_relation_is_passed_over():
    assert (
        outcomes(r"\newcommand{\tr}{\mathop{\rm Tr}} \[ \tr_\sigma e^{h \sigma} = \cosh h \] \[ {1 = 2} \]")
        == ["different"] * 2
    )
    assert outcomes(r"\[ 1 = 1 \] $$ 1 = 2") == ["equal", "unread"]


def test_the_time_limit_holds_in_any_thread():
    line = r"\int Dx \int Dy \int Dz \int Du \int Dt \log\cosh(x y z u t) = \int Dz \log\cosh z"
    with ThreadPoolExecutor() as pool:
        (finding,) = pool.submit(check, line, seconds=0.2).result()
        assert finding.outcome == "undecided" and "more than 0.2 s" in finding.reason
        assert pool.submit(time.sleep, 0.6).result() is None  # and no interruption is left over


def test_sympy_and_latex_mix():
    u, v, z = sp.symbols("u v z")
    review = check((u + v) ** 2, "u^2 + 2uv + v^2", u**2 + u * v + v**2)
    assert [finding.outcome for finding in review] == ["equal", "different"] and not review and review[1].mend
    assert check(sp.Eq(GaussianAverage(sp.exp(u * z), z), sp.exp(u**2 / 2)))
    with pytest.raises(TypeError, match="LaTeX"):
        check(None, 1)
    with pytest.raises(ValueError, match="nothing to check"):
        check("u")


def test_check_line_takes_latex():
    trace = r"\frac12 \mathrm{Tr}[Q\hat Q] = \frac12 (rQ\hat Q + r(r %s 1) q_0 \hat q_0)"
    assert check_line(trace % "-", 49) and check_line(trace % "+", 49).outcome == "different"
    entropy = r"\frac{%s}{2(1-q_0)} + \frac12\log(2\pi) + \frac12\log(1-q_0)"
    whole = (
        r"-\frac1\beta \operatorname{extr}_{q_0} \{"
        + entropy
        + r"+ \alpha\Psi_{\rm out}^{(\rm rs)}(q_0, \beta)\}"
    )
    assert check_line(whole % "q_0", 59) and "as printed" in check_line(whole % "1", 59).note
    assert "two readings" in check_line("1/2x", 49).method


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(12))
def test_an_expansion_is_sympys(seed):
    draw, t = random.Random(seed), series.small
    forms = [
        sp.exp,
        sp.tanh,
        sp.cosh,
        lambda u: sp.log(2 + u),
        lambda u: 1 / (3 + u),
        lambda u: (2 + u) ** t,
        sp.erf,
    ]
    first, second, third = (draw.choice(forms) for _ in range(3))
    expr = (first(t * second(t)) - first(sp.S.Zero).subs(t, 0)) / t + third(sp.sqrt(t))
    gap = series.expansion(expr, 2).up_to(2) - expr.series(t, 0, 3).removeO()
    assert abs(gap.subs(t, sp.Rational(1, 10**20)).evalf(80)) < 1e-48
