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
# # The true complexity
#
# **Question.** With [Parisi's equation](46_parisi.ipynb) solved, what is the perceptron's Rademacher complexity? How much of
# that is proved, and what does the ground state look like?
#
# **Equations.** None of the paper's. Results are replica-level unless they are marked.

# %% tags=["parameters"]
# Parameters: change them, and run the chapter again.
load, margin = 4, 0  # the α and κ at which the stabilities are found

# %% [markdown]
# ## Who was first
#
# Maillard, Bandeira, Belius, Dokmanić and Nakajima solved this ground state at full RSB before us, for $\kappa = 0$
# (*Injectivity of ReLU networks: perspectives from statistical physics*, arXiv:2302.14112). We read their abstract, and quote their
# paper and its public data second-hand. Their energies are good to about $4\cdot10^{-5}$. Ours come from the [tables](../book/tables.md).

# %%
from functools import cache
from itertools import combinations

import matplotlib.pyplot as plt
import numpy as np
import sympy as sp

from derivations import fold
from derivations.stages import hebb
from derivations.symbols import alpha
from numerics import (
    constant,
    ground_state,
    plot_style,
    show_plot,
    show_table,
    stabilities,
    table,
)

plt.rcParams.update(plot_style())
full = {float(entry.alpha): entry for entry in table("spherical-full")}

rows = []
for ratio, theirs in {4: 0.31055, 5: 0.54422, 10: 2.01470}.items():
    assert abs(full[ratio].energy - theirs) < 4e-5
    rows.append((ratio, theirs, full[ratio].energy))
show_table({"α": "", "e, Maillard et al.": ".5f", "e, ours": ""}, rows)

# %% [markdown]
# Their question was when a layer $x \mapsto \operatorname{ReLU}(Wx)$, with $\alpha d$ Gaussian rows, determines its input.
# It does if every $x$ turns at least $d$ units on. The least number that any $x$ turns on is the perceptron's least number
# of errors, so the threshold is the $\alpha$ at which $e = 1$. They find 7.65 at RS and 6.698 at full RSB.
# `numerics.injectivity` computes it.

# %%
thresholds = {
    entry.ansatz: entry.alpha for entry in table("injectivity", digits=10)
}
assert (
    abs(thresholds["rs"] - 7.65) < 5e-3
    and abs(thresholds["full"] - 6.698) < 1e-3
)
show_table(["ansatz", "threshold in α"], thresholds.items())

# %% [markdown]
# ## What is proved
#
# Two theorems enclose $R$. Any weights give a lower bound, and [Hebb's rule](11_linear_hebb.ipynb) gives
# $\operatorname{erf}(1/\sqrt{2\alpha})$. From above, Maillard and co-authors prove with Gordon's min–max theorem that the
# RS energy is a lower bound on the true one. So the RS complexity is an upper bound. That 1RSB is a better one, and that
# full RSB is exact, rests on the replica method.

# %%
hebbs = sp.lambdify(alpha, hebb.bound().expr.rewrite(sp.erfc), "math")
ratios = np.array(list(full))
bounds = {
    "RS: proved upper bound": (
        [table(alpha=a, ansatz="rs")[0].rademacher for a in ratios],
        "C1--",
    ),
    "1RSB": ([table(alpha=a)[0].rademacher for a in ratios], "C2-."),
    "full RSB": ([entry.rademacher for entry in full.values()], "C0-"),
    "Hebb: proved lower bound": (list(map(hebbs, ratios)), "C3:"),
}
values = np.array([values for values, _ in bounds.values()], float)
assert np.all(np.diff(values, axis=0) < 0)

figure, axes = plt.subplots()
for (label, (_, style)), row in zip(bounds.items(), values, strict=True):
    axes.semilogx(ratios, np.sqrt(ratios) * row, style, label=label)
axes.set(xlabel=r"$\alpha$", ylabel=r"$\sqrt{\alpha}\,R$", ylim=(0, 4.5))
axes.legend(loc="upper right")
show_plot(
    "√α·R against α. The full RSB curve levels off, below the 1RSB and RS "
    "curves and above the bound from Hebb's rule."
)

# %%
at_four = values[:, list(full).index(4)]
show_table({"from": "", "R(4)": ".12f"}, zip(bounds, at_four, strict=True))

# %% [markdown]
# ## The approach to the constant
#
# At large $\alpha$, $\sqrt\alpha\,R$ tends to [the constant](42_constant.ipynb) $C = 2.18137\ldots$ Write
# $\sqrt\alpha\,R = C - D/\sqrt\alpha + \ldots$, and read $D$ off the table. The last column also removes a next term, in
# $1/\alpha$, with the help of the row before.

# %%
C = constant(digits=20).constant
gaps = {
    a: float(a**0.5 * (C - a**0.5 * full[a].rademacher))
    for a in 10.0 ** np.arange(2, 7)
}

rows = []
for (_, before), (ratio, gap) in zip(
    gaps.items(), list(gaps.items())[1:], strict=False
):
    D = gap + (gap - before) / (10**0.5 - 1)
    rows.append((ratio, gap, D))
assert abs(D - 0.84835) < 1e-5
show_table({"α": ".0f", "√α·(C − √α·R)": ".5f", "D": ".5f"}, rows)

# %% [markdown]
# So $D = 0.84835$. This is measured: we have not derived the form of the correction.
#
# ## The stabilities
#
# A sample's *stability* $z = y\,w\cdot x/\sqrt d$ says how far on the right side it lies. At $q = 1$, the forward equation
# gives the law of the field $h$ before the last push: a Gaussian, reweighted by the states that suit this sample. If $h$
# is less than $\sqrt{2\chi}$ below the margin, it pays to push the sample on to the margin. Otherwise $z = h$. So the law
# of $z$ has three parts: the errors, then a gap, and a share exactly on the margin with the rest above it. `stabilities`
# gives them for any ansatz.

# %%
laws = {a: stabilities(load, a, kappa=margin) for a in ("rs", "1rsb", "full")}

rows = []
for ansatz, law in laws.items():
    z, density = np.array([law.z, law.density], float)
    total = np.trapezoid(density, z) + float(law.on_margin)
    share = ground_state(load, ansatz, kappa=margin).energy / load
    assert abs(total - 1) < 1e-3 and abs(law.errors - share) < 10 ** (
        np.floor(np.log10(float(share))) - 3
    )
    rows.append((ansatz, law.gap, law.on_margin, law.errors, share, total))
columns = {"ansatz": "", "gap": ".3f", "on margin": ".3f", "errors": ""}
show_table(columns | {"e/α": ".5f", "total": ".2f"}, rows)

# %% [markdown]
# Two sum rules hold: the total is 1, and the errors are $e/\alpha$, which the solver found without this law. RS puts 1.75 samples per
# dimension on the margin. That cannot be, since no more than $d$ hyperplanes in general position meet in a point. Full RSB has exactly one.
#
# Small systems can be solved exactly, which we do at $\alpha = 4$ and $\kappa = 0$.
# The best weights fill a cell of the sphere, and at a corner of it $d - 1$ samples
# have $z = 0$. So we try every corner, and keep the stabilities of the other samples at one with the fewest errors.


# %%
@cache
def subsets(d):
    return np.array(list(combinations(range(4 * d), d - 1)))


def exact_stabilities(d, random):
    rows = random.standard_normal((4 * d, d))
    touching = rows[subsets(d)]
    corners = np.linalg.solve(touching[..., 1:], -touching[..., :1])[..., 0]
    corners = np.c_[np.ones(len(corners)), corners]
    z = corners @ rows.T / np.linalg.norm(corners, axis=1, keepdims=True)
    z = np.r_[z, -z]
    errors = (z < -1e-9).sum(axis=1)
    best = z[random.choice(np.flatnonzero(errors == errors.min()))]
    return best[np.abs(best) > 1e-9]


random, edges = np.random.default_rng(0), np.arange(-3.5, 3.6, 0.25)
figure, axes = plt.subplots()
for d, count, marker in ((3, 2000, "C3s"), (6, 150, "ko")):
    found = np.concatenate([exact_stabilities(d, random) for _ in range(count)])
    heights = np.histogram(found, edges)[0] / (count * 4 * d * 0.25)
    axes.plot(
        edges[1:] - 0.125,
        heights,
        marker,
        markersize=3,
        label=f"exact, $d = {d}$",
    )
for (ansatz, law), style in zip(
    laws.items(), ("C1--", "C2-.", "C0-"), strict=True
):
    axes.plot(
        law.z,
        law.density,
        style,
        label=ansatz.upper().replace("FULL", "full RSB"),
    )
axes.set(
    xlabel="stability $z$", ylabel="density", xlim=(-3.5, 3.5), ylim=(0, 0.7)
)
axes.legend(loc="upper left")
show_plot(
    "The density of the stabilities for three ansätze, with points from small"
    " exact systems. All have a gap just below the margin, which is widest at"
    " RS."
)

# %% [markdown]
# The small systems already avoid the stretch just below the margin. They have more errors than the limit, as [their
# energies](43_experiments.ipynb) do, and many of the errors lie where full RSB puts them: inside the gap that RS predicts.
# The share on the margin is not drawn. They are far too small to tell 1RSB from full RSB.
#
# ## Exercise
#
# By how much does the paper's 1RSB value overestimate $R$ at $\alpha = 4$, 100 and $10^6$?

# %% jupyter={"outputs_hidden": true, "source_hidden": true} tags=["hide-cell"]
# Solution
excess = [
    float(table(alpha=a)[0].rademacher / full[a].rademacher) - 1
    for a in (4, 100, 10**6)
]
assert 0 < excess[0] < excess[1] < excess[2]
rows = zip((4, 100, 10**6), excess, strict=True)
fold("The answer", show_table({"α": "", "excess": ".2%"}, rows))
