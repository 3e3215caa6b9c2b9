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
# # Stability
#
# **Question.** When is an ansatz stable, and is the frozen solution of the binary perceptron unstable, as the paper says?
#
# **Equations.** None of the paper's: it makes no test of stability. We start from (65), (69), (71) and (74), with one more step.
#
# Three kinds of statement occur here. The algebra, such as the kink of an envelope, is **exact**. What it says about the
# perceptron is **replica-level**. The sign of a quantity over a range of parameters is **measured**, at the points shown.

# %% tags=["parameters"]
# Parameters: change them, and run the chapter again.
margins = ("-0.1", "-1", "-2")  # negative ones, at which the capacity is tested

# %% [markdown]
# ## A replicon for each level
#
# Take a solution with $k$ steps, and split one of its overlaps $q_i$ into $q_i$ and $q_i+\delta$. That makes one more
# block size. While it equals the next one, the free energy does not change. The new step pays if the slope in the
# block size has the wrong sign there. [As at RS](32_finite_temperature.ipynb#When-RS-breaks-down), the first order in
# $\delta$ is a saddle-point equation, and the second has the sign of
#
# $$\lambda_i = 1-\alpha\,\mathbb E_p\left[f_i''^{\,2}\right]\,\mathbb E_{\hat p}\left[\hat f_i''^{\,2}\right].$$
#
# Here $f_i(h)$ is the logarithm of a sample's partition function, averaged down to level $i$, and $\hat f_i$ is that of a
# weight. The outer levels favour the fields where these are large, so the laws $p$ and $\hat p$ are tilted Gaussians. On
# the sphere the last factor is $\varphi_i^2$, the square of an eigenvalue of the overlap matrix: $1-q_k$ at the innermost
# level. One rule derives every case from the free energy with $k+1$ steps, which the [chapter on more
# steps](40_steps.ipynb) gives.

# %%
from itertools import cycle

import matplotlib.pyplot as plt
import numpy as np
import sympy as sp

from derivations import (
    BINARY,
    STEP,
    Cost,
    Model,
    Sphere,
    fold,
    ground_state_functional,
    rules,
    show,
)
from derivations.stages import capacity as capacities
from derivations.stages import (
    envelope,
    free_energy,
    ground_stability,
    optimality,
    stability,
    zero_temperature,
)
from derivations.symbols import alpha, chi, h, kappa, z
from numerics import (
    capacity,
    finite_temperature,
    ground_state,
    plot_style,
    replicon,
    show_plot,
    show_table,
    step_gain,
)

plt.rcParams.update(plot_style())
# Earlier chapters show the way to these lines.
known = [free_energy.spherical_free_energy(2), free_energy.free_energy(1)]
known += [stability.splitting(prior, STEP) for prior in (Sphere(), BINARY)]


def replicons(prior):
    """Both levels of 1RSB."""
    outer, inner = (stability.splitting(prior, STEP, 1, i) for i in (0, 1))
    return outer.since(*known), inner.since(outer)


fold("The two replicons of 1RSB, on the sphere", *replicons(Sphere()))

# %%
fold("The same for binary weights, from the 2RSB ansatz on", *replicons(BINARY))

# %% [markdown]
# On the sphere at $\alpha = 4$ and $\beta = 5$, one step repairs most of the RS instability, but not all of it.

# %%
rs, broken = (finite_temperature(4, 5, a, digits=8) for a in ("rs", "1rsb"))
rows = [("RS", 0, replicon(rs))]
rows += [("1RSB", level, replicon(broken, level)) for level in (0, 1)]
show_table({"ansatz": "", "level": "", "replicon": ".4f"}, rows)

# %% [markdown]
# ## Zero temperature: a kink
#
# As $\beta\to\infty$ above the capacity, the innermost $f_k$ tends to $-\beta M$, with $M$ the [Moreau
# envelope](23_zero_temperature.ipynb#The-minimum-over-the-field) of the cost, and $\varphi_k = \chi/\beta$. So
# $\lambda_k = 1-\alpha\chi^2\,\mathbb E_p[M''^{\,2}]$. For the step cost, $M$ has three pieces.

# %%
show(
    envelope.envelope_cases(STEP.expr, z, h, chi),
    headings=[r"h \text{ from}", r"\text{to}", "M(h)"],
)

# %% [markdown]
# A sample that is slightly wrong is pulled up to the margin, and one that is badly wrong is given up. Where one choice
# yields to the other, the force on the sample jumps.

# %%
((place, jump),) = envelope.kinks(STEP.expr, chi).items()
show(
    [[place, jump]], headings=[r"\text{place } h^*", r"\text{jump } \Delta M'"]
)

# %% [markdown]
# So $M''$ holds a $\delta$ function, and its square has no finite average.

# %%
energy = zero_temperature.generic_energy(steps=0)
ground_stability.replicon(STEP).derivation.since(energy, folded=True)

# %% [markdown]
# The argument needs only a finite $\chi$, and a density $p$ that is positive at $h^*$. A tilted Gaussian is positive
# everywhere. So **above the capacity RS, 1RSB and every finite number of steps are unstable**, at every $\alpha$ and
# margin. A spectrum changes the factor in front of the average, and not the kink. The exception is orthogonal data at
# $\alpha\le1$, whose energy is elementary and exact.
#
# At finite $\beta$ the kink is rounded like a logistic function, over a width $1/(\beta|\Delta M'|)$. Integrating that
# shape predicts $\lambda\simeq-\alpha\chi^2p(h^*)\,|\Delta M'|^3\beta/6$.

# %%
susceptibility = ground_state(4, "rs").order_parameters["chi"]
rate = -alpha * chi**2 * abs(jump) ** 3 / 6
rate *= sp.exp(-(place**2) / 2) / sp.sqrt(2 * sp.pi)
rate = float(rate.subs({alpha: 4, kappa: 0, chi: susceptibility}))
rows = [
    (beta, replicon(finite_temperature(4, beta, digits=8)), rate * beta)
    for beta in (10, 100, 1000)
]
show_table({"β": "", "replicon": ".2f", "predicted": ".2f"}, rows)

# %% [markdown]
# The envelope of a convex cost has no kink, and the same rule gives it a finite replicon. For the hinge:

# %%
hinge = Cost(sp.Piecewise((kappa - z, z < kappa), (0, True)))
ground_stability.replicon(hinge).derivation.since(energy, folded=True)

# %% [markdown]
# ## At and below the capacity
#
# At the capacity $\chi$ is infinite, and the kink has left for $h = -\infty$. Then $\chi M''$ is 1 for a sample that rests on
# the margin and 0 for any other, so $\lambda = 1-\alpha P$, with $P$ the share of such contacts. Stability allows at most one
# contact for each dimension. To count them, we charge each one a `source`, and take the slope in it.

# %%
charged = capacities.contacts(STEP).derivation
contacts = charged.then(rules.differentiate, capacities.source, name=r"\lambda")
contacts.since(ground_state_functional("rs").derivation, folded=True)

# %% [markdown]
# At Gardner's capacity this has the sign of $\kappa$ (see the exercise). At $\kappa<0$ one step removes most of the surplus
# contacts, and we measure that it never removes all: the 1RSB capacity is a bound too.

# %%
rows = [
    [k, *(replicon(capacity(a, kappa=k, digits=8)) for a in ("rs", "1rsb"))]
    for k in margins
]
show_table({"κ": "", "replicon, RS": ".3f", "replicon, 1RSB": ".3f"}, rows)

# %% [markdown]
# Below the capacity the energy is zero, and the test applies to the entropy of the solutions. At $\kappa\ge0$ they form a
# convex set, and RS holds. At $\kappa<0$ they split into clusters before they vanish. Here is $\kappa = -2$, where the 1RSB
# capacity is 125.4.

# %%
rows = [
    [ratio, *(ground_state(ratio, a, kappa=-2).status for a in ("rs", "1rsb"))]
    for ratio in (50, 80, 120)
]
show_table(["α", "status of RS", "status of 1RSB"], rows)

# %% [markdown]
# ## Is the frozen solution unstable?
#
# The paper says of binary weights that the 1RSB ansatz is unstable, and must give way to more steps. The frozen solution
# is the RS one at $\beta^*$, where the entropy vanishes. If RS is exact there, so is the frozen energy: an entropy
# that is zero cannot fall any further. The first test is the RS replicon at $\beta^*$.

# %%
figure, axes = plt.subplots()
excesses = np.geomspace(1e-2, 1e3, 14)
for margin, style in ((0, "-"), (2, "--")):
    edge = float(capacity(weights="binary", kappa=margin).capacity)
    states = (
        ground_state(edge * (1 + k), weights="binary", kappa=margin, digits=8)
        for k in excesses
    )
    values = [float(replicon(state)) for state in states]
    axes.semilogx(excesses, values, style, label=f"κ = {margin}")
    assert (min(values) > 0) == (margin == 0)
axes.axhline(0, color="gray", linewidth=0.6)
axes.set(xlabel=r"$\alpha/\alpha_c - 1$", ylabel=r"replicon at $\beta^*$")
axes.legend()
show_plot(
    "The replicon of the frozen solution against α above the capacity. It is "
    "positive throughout at κ = 0, and dips below zero at κ = 2."
)

# %% [markdown]
# At $\kappa = 0$, the paper's case, it stays far above zero. But the replicon sees only small steps. Parisi's condition
# covers them all: write $y(s)$ for $\beta$ times the block size at overlap $s$, so that $y = 0$ below $q_0$ and $\beta^*$
# above. Adding a little to $y$ on $(q,1)$ must not raise the energy, whatever $q$ is.
#
# The change is a slope of the 1RSB free energy in $x$. For $q>q_0$ it is taken at $x = 1$. For $q<q_0$ it is taken at $x = 0$,
# where the RS overlap plays the part of $q_1$. In both, the new $\hat q$ is at its stationary value.

# %%
slopes = [optimality.slope(BINARY, STEP, above) for above in (True, False)]
fold("The two slopes", *(line.since(*known) for line in slopes))

# %%
figure, panels = plt.subplots(2, figsize=(4.8, 6.2))
cases = [(0, ratio, 0) for ratio in ("0.8331", "2", "100", "1e8")]
cases += [(3, ratio, 1) for ratio in ("10", "19", "30")]
styles, rows = cycle(("o-", "s--", "^-.", "x:")), []
for number, (margin, ratio, panel) in enumerate(cases):
    frozen = ground_state(ratio, weights="binary", kappa=margin, digits=8)
    field = float(frozen.order_parameters["q0_hat"])
    conjugates = [*field * np.linspace(0.02, 0.95, 8)]
    conjugates += [*field + np.geomspace(0.05, 25, 20)]
    overlaps, gains = zip(
        *(step_gain(frozen, conjugate) for conjugate in conjugates),
        strict=True,
    )
    # The curves nearly coincide, so their markers take turns.
    marks = {"markevery": (number % 4, 4), "ms": 5, "lw": 1, "mfc": "none"}
    panels[panel].plot(
        overlaps, gains, next(styles), label=f"α = {ratio}", **marks
    )
    pays = "yes" if max(gains) > 0 else "no"
    rows.append((margin, ratio, replicon(frozen), pays, frozen.status))
for axes, title in zip(panels, ("κ = 0", "κ = 3"), strict=True):
    axes.axhline(0, color="gray", linewidth=0.6)
    axes.set(xlabel="$q$", ylabel="gain", title=title)
    axes.legend()
panels[1].set_ylim(-0.02, 0.01)
show_plot(
    "The gain from a further step, against its overlap q. At κ = 0 it is "
    "never positive, and four values of α nearly coincide. At κ = 3 it is "
    "positive for some q."
)
show_table(
    {"κ": "", "α": "", "replicon": ".3f", "a step gains": "", "status": ""},
    rows,
)

# %% [markdown]
# At $\kappa = 0$ the gain touches zero at $q_0$ and at 1, the two overlaps that the frozen solution has, and is negative
# everywhere else. The curves hardly move between the capacity and $\alpha = 10^8$. **We find the frozen solution stable at
# $\kappa = 0$, against the paper's statement, and no further step that lowers $R$.**
#
# At a large margin the statement does hold, over a range of $\alpha$. At $\kappa = 3$ and $\alpha = 19$ it even takes a finite
# step to show it. The remedy is a [1RSB solution](32_finite_temperature.ipynb#One-step) with $q_1<1$, frozen by a second
# step at the $\beta$ where its own entropy vanishes.

# %%
frozen, better = (
    ground_state(10, ansatz, weights="binary", kappa=3, digits=8)
    for ansatz in ("frozen", "2rsb")
)
show_table(["e, frozen", "e, two steps"], [(frozen.energy, better.energy)])

# %% [markdown]
# ## Where this stops
#
# Passing these tests is necessary for an ansatz to be exact, and does not prove it. Parisi's condition is of first order
# in the change of $y$, so it does not rule out a distant solution with a higher energy. It was sampled at finitely many
# $q$ and $\alpha$.
#
# The 1RSB entropy below the capacity is tested at $\beta = 100$ in place of $\infty$, and only at $\kappa\le-1$. At larger
# margins we measured it to be unstable as soon as RS is.
#
# ## Exercise
#
# Show that the RS replicon at Gardner's capacity has the sign of $\kappa$.

# %% jupyter={"outputs_hidden": true, "source_hidden": true} tags=["hide-cell"]
# Solution
from derivations import GaussianAverage, formulate
from derivations.symbols import xi0

# λ/α_c = κ E(κ − ξ)₊, and that average is positive.
gardner = formulate(Model(), quantity="capacity").expr
scaled = contacts.expr.subs(alpha, gardner) / gardner
shortfall = GaussianAverage(sp.Max(kappa - xi0, 0), xi0)
mean = rules.integrate_gaussian(shortfall, xi0)
assert sp.simplify(scaled - kappa * mean) == 0
fold("The answer", show(kappa * mean, r"\lambda/\alpha_c"))
