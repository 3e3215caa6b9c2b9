# ---
# jupyter:
#   jupytext:
#     formats: ipynb,py:percent
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # The linear model and Hebb's rule
#
# **Question.** Where does the rate $\alpha^{-1/2}$ come from?
#
# **Equations.** (7) to (9), and the lower bound of Appendix A. These results are proved; no replicas are needed.

# %% tags=["parameters"]
# Parameters: change them, and run the chapter again.
dimensions = (1, 2, 10, 100)  # at which the exact value is listed

# %% [markdown]
# ## The linear model
#
# The outputs are the fields themselves, $f_w(x) = w\cdot x/\sqrt d$, with $\lVert w\rVert = \Gamma\sqrt d$: the class of
# eq. (7). Their correlation with the labels is a scalar product of $w$ with one vector, $Xy = \sum_\mu y_\mu x_\mu$. Let
# $\phi$ be the angle between them.

# %%
import matplotlib.pyplot as plt
import numpy as np
import sympy as sp

from derivations import fold, rules, show
from derivations.stages import hebb, linear
from derivations.symbols import alpha, d, m, xi0
from numerics import plot_style, show_plot, show_table

plt.rcParams.update(plot_style())
linear.correlation()

# %%
best = r"\max_w\,\text{correlation}"
linear.correlation().then(linear.maximise, linear.angle, equation=8, name=best)

# %% [markdown]
# Each component of $Xy$ is a sum of Gaussians. Its variance is $m$, because every $y_\mu^2$ is 1.

# %%
linear.component_variance().since()

# %% [markdown]
# So $Xy$ is $\sqrt m$ times a vector $g$ of $d$ unit Gaussians, and we need the mean length of that.

# %%
linear.complexity()

# %%
exact = linear.complexity().then(linear.radial_average)
exact

# %% [markdown]
# The $\Gamma$ with an argument is Euler's function, and the other is the radius. This value is exact at every $d$. The paper
# takes $\mathbb E\lVert Xy\rVert = \sqrt{dm}$, which is the limit.

# %%
scaled = exact.then(rules.substitute, {m: alpha * d})
scaled.then(linear.large_dimension, d, equation=9)

# %%
unit = scaled.expr.subs({linear.Gamma: 1, alpha: 1})
show_table(
    {"d": "", "√α·R/Γ": ".6f"}, [(n, unit.subs(d, n)) for n in dimensions]
)

# %% [markdown]
# ## Hebb's rule
#
# With a sign on the output, the best $w$ is no longer known. But any particular $w$ gives a lower bound, so we try the one that
# just won: $w^* = Xy/\sqrt d$. Its output on sample $\mu$, eq. (A2), is the sign of
# $\sum_\nu y_\nu\,x_\nu\cdot x_\mu/d$. Write $z_\mu = y_\mu x_\mu$. The stability of the sample is then a signal, from its own term in
# the sum, plus the *crosstalk* of eq. (A4) from the others:
#
# $$\frac{\lVert z_\mu\rVert^2}{d} + \theta_\mu, \qquad \theta_\mu = \frac1d\sum_{\nu\ne\mu} z_\nu\cdot z_\mu.$$
#
# The signal has mean 1 and concentrates there. That gives the lower bound of eq. (A3), $R \ge \mathbb E\operatorname{sign}(1 + \theta)$.

# %%
hebb.signal()

# %%
hebb.signal().then(hebb.unit_variances)

# %% [markdown]
# The crosstalk is linear in the other samples, so its mean is 0. For its variance, average over them first. These are the
# two moments of eq. (A5).

# %%
square = hebb.crosstalk_moment(2)
square

# %%
given_sample = square.then(rules.second_moment)
given_sample

# %%
given_sample.then(hebb.unit_variances)

# %% [markdown]
# As $d\to\infty$ the crosstalk is a Gaussian of variance $\alpha$, and the sample is right when $1+\theta>0$. So the bound is
# twice the chance of that, less one: eq. (A6).

# %%
hebb.correlation()

# %%
bound = hebb.correlation().then(rules.integrate_gaussian, xi0)
bound

# %% [markdown]
# This is $\operatorname{erf}(1/\sqrt{2\alpha})$. At large $\alpha$, the chance itself is $\frac12 + 1/\sqrt{2\pi\alpha}$, which eq. (A7)
# prints with a minus sign. The bound becomes:

# %%
asymptote = bound.then(hebb.first_correction)
asymptote

# %% [markdown]
# The paper states the asymptote as the bound, in eq. (A8). But the asymptote lies above the true bound, and even exceeds 1 at small
# $\alpha$. The rate is the same, and together with the [VC bound](10_rademacher.ipynb#What-it-bounds) it proves that
# $R = \Theta(\alpha^{-1/2})$.

# %%
assert all(step.check() for step in (*exact.steps, *asymptote.steps))
assert asymptote.expr.subs(alpha, sp.Rational(1, 2)) > 1
ratios = np.geomspace(0.1, 100, 200)
for line, style, label in (
    (bound, "-", "Hebb's bound"),
    (asymptote, "--", "its asymptote"),
):
    plt.loglog(
        ratios,
        [line.expr.subs(alpha, a).evalf() for a in ratios],
        style,
        label=label,
    )
plt.axhline(1, color="gray", linestyle=":")
plt.gca().set(xlabel=r"$\alpha$", ylabel="$R$")
plt.legend()
show_plot(
    "Hebb's lower bound on R against α, on logarithmic axes. It levels off at"
    " 1 for small α, where its straight asymptote rises above 1."
)

# %% [markdown]
# ## Where this stops
#
# Hebb's weights are not the best ones: at $\alpha = 2$ they reach a correlation of 0.52, where the best reach 1. Finding the best
# is a [ground-state problem](12_energy_capacity.ipynb).
#
# ## Exercise
#
# Expand the exact complexity of the linear class to first order in $1/d$.

# %% jupyter={"outputs_hidden": true, "source_hidden": true} tags=["hide-cell"]
# Solution
ratio = scaled.expr.subs({linear.Gamma: 1, alpha: 1})
slope = sp.limit(d * (ratio - 1), d, sp.oo)
assert slope == -sp.Rational(1, 4)
assert abs((1000 * (ratio - 1)).subs(d, 1000).evalf(30) - slope) < 1e-3
fold("The answer", show(1 + slope / d, r"\sqrt{\alpha}\,R/\Gamma"))
