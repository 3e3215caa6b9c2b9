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
# # Energy and capacity
#
# **Question.** Why is a Rademacher complexity a ground-state energy, and up to which $\alpha$ is it 1?
#
# **Equations.** (11) to (17), and (30), (32) and (36). They are proved, given Sauer's lemma, but for three: (16) is a
# heuristic, the second line of (17) an expectation, and (30) assumes that $\sqrt\alpha\,R$ converges.

# %% tags=["parameters"]
# Parameters: change them, and run the chapter again.
dimensions = (5, 25, 100)  # at which the share of labellings is plotted

# %% [markdown]
# ## Errors are an energy
#
# A label and an output are each $\pm1$, so the indicator of an error takes only two values, and is a linear function of their
# product. That is eq. (11).

# %%
from itertools import cycle

import matplotlib.pyplot as plt
import numpy as np
import sympy as sp

from derivations import fold, show
from derivations.stages import counting, enumeration, errors
from derivations.symbols import alpha, d, m, y
from numerics import plot_style, show_plot, show_table

plt.rcParams.update(plot_style())
show(errors.error_rate(y * sp.Symbol("f")), r"\mathbf{1}[y \neq f]")

# %% [markdown]
# Call the number of errors an energy $\mathcal H$. A linear relation survives any average. So under the Gibbs measure (13), at any
# temperature, the energy per dimension is this function of the mean correlation $R$: eq. (14).

# %%
energy = errors.energy_per_dimension()
show(energy, r"\mathbb{E}\langle\mathcal{H}\rangle/d")

# %% [markdown]
# Here it is on the [five points](10_rademacher.ipynb#The-definitions-on-five-points), where $d = 2$ and $\alpha = 5/2$, as the
# temperature goes down.

# %%
answers = enumeration.dichotomies(enumeration.PLANE)
rows = []
for fugacity in (
    1,
    sp.Rational(1, 3),
    sp.Rational(1, 100),
    sp.Rational(1, 10**6),
):
    count, correlation = enumeration.gibbs_averages(answers, sp.S(fugacity))
    values = {alpha: sp.Rational(5, 2), errors.correlation: correlation}
    assert count / 2 == energy.subs(values)
    rows.append((fugacity, count / 2, correlation))
show_table({"exp(−β)": "", "e": ".4f", "R": ".4f"}, rows)

# %% [markdown]
# At zero temperature only the best weights remain. Their correlation is the Rademacher complexity and their energy is the ground
# state, which is eq. (15).

# %%
ground = enumeration.fewest_errors(answers) / 2
complexity = errors.rademacher_complexity(ground).subs(alpha, sp.Rational(5, 2))
assert complexity == enumeration.rademacher_complexity(answers)
show_table(["e", "R"], [(ground, complexity)])

# %% [markdown]
# The same relation explains the heuristic (16). On random labels, any classifier has generalisation error $\frac12$, and the best has
# training error $(1-R)/2$. The gap is $R/2$: overfitting at its purest. And if $R\simeq C/\sqrt\alpha$, it gives eq. (30).
#
# ## Errors and overlaps
#
# Now let $y$ be the output of a teacher, and $q^*$ the mean product of the teacher's output and the student's. The same line gives the
# misclassification rate.

# %%
show(errors.error_rate(sp.Symbol("{q^*}")), r"\epsilon_\mathrm{gen}")

# %% [markdown]
# Eqs. (32) and (36) have $1-q^*$, twice this. The rate that eq. (4) defines, and that $R$ bounds, is the one shown here.
#
# ## Capacity
#
# How many labellings can a hyperplane through the origin make of $m$ points in general position? Add one point. A
# labelling of the old ones extends in both ways exactly when some hyperplane for it passes through the new point,
# which is the same problem in one dimension less. This is Cover's recursion, $C(m+1, d) = C(m, d) + C(m, d-1)$, and
# it is solved by a sum of binomials.

# %%
share = counting.cover_share()
show(sp.powsimp(share), "C(m, d)/2^m")

# %%
rows = []
for points in (enumeration.PLANE, enumeration.SPACE):
    sizes = {m: len(points), d: len(points[0])}
    counted = len(enumeration.dichotomies(points))
    assert counted == counting.cover_recursion(*sizes.values())
    assert counted == (2**m * share).subs(sizes).doit()
    rows.append((sizes[m], sizes[d], counted))
show_table(["m", "d", "labellings, by enumeration"], rows)

# %% [markdown]
# The share is the chance that $m-1$ fair coins show fewer than $d$ heads. At large $d$ it drops from 1 to 0 where the mean number of
# heads passes $d$. That point is the **capacity**.

# %%
print("capacity:", counting.threshold(share))
for dimension, style in zip(dimensions, cycle((":", "--", "-"))):
    counts = np.arange(1, 4 * dimension + 1)
    shares = [
        counting.cover_recursion(int(n), dimension) / 2 ** int(n)
        for n in counts
    ]
    assert shares[2 * dimension - 1] == 0.5
    plt.plot(counts / dimension, shares, style, label=f"$d = {dimension}$")
plt.gca().set(
    xlabel=r"$\alpha$", ylabel="share of labellings that can be fitted"
)
plt.legend()
show_plot(
    "The share of labellings that can be fitted, against α. It falls from 1 "
    "to 0 around α = 2, and more sharply the larger d is."
)

# %% [markdown]
# Below the capacity almost every labelling is fitted with no error, so $R = 1$: the first line of eq. (17).
#
# For any class, Sauer's lemma (cited) bounds the share by a binomial sum up to the VC dimension.

# %%
show(counting.sauer_share(), r"\text{Sauer's bound}")

# %%
show(counting.threshold(counting.sauer_share()), r"\text{its threshold}")

# %% [markdown]
# So $\alpha_c \le 2\alpha_\mathrm{VC}$, eq. (12). The perceptron has $\alpha_\mathrm{VC} = 1$, and meets the bound.
#
# ## Where this stops
#
# Counting tells whether the ground-state energy is zero. How large it is beyond the capacity is a question for
# [replicas](20_replicas.ipynb).
#
# ## Exercise
#
# Show that at $m = 2d$ exactly half of the labellings can be fitted, whatever $d$ is.

# %% jupyter={"outputs_hidden": true, "source_hidden": true} tags=["hide-cell"]
# Solution
# The 2d − 1 coins show fewer than d heads as often as fewer than d tails.
assert all(
    share.subs({m: 2 * n, d: n}).doit() == sp.S.Half for n in range(1, 12)
)
for points in (enumeration.PLANE[:4], enumeration.SPACE):
    fitted, total = len(enumeration.dichotomies(points)), 2 ** len(points)
    assert 2 * fitted == total
fold("The answer", f"In space, {fitted} of {total}, by enumeration.")
