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
# # Rademacher complexity and its bounds
#
# **Question.** What does the Rademacher complexity measure, and why does it bound the generalisation error?
#
# **Equations.** (1) to (6) and (10). Every number in this chapter is exact, by enumeration.

# %% tags=["parameters"]
# Parameters: change them, and run the chapter again.
labels = (1, -1, 1, 1, -1)  # of the five points
drawn = 4  # samples from that population; 5 takes a few seconds

# %% [markdown]
# ## The definitions on five points
#
# Take five points in the plane, and the perceptrons $f_w(x) = \operatorname{sign}(w\cdot x)$, which are the class of eq.
# (10). As $w$ turns once round, its answers change only when the line $w\cdot x = 0$ crosses a point. That happens ten
# times, so the whole class has ten different answers.

# %%
import matplotlib.pyplot as plt
import sympy as sp

from derivations import fold
from derivations.stages import enumeration
from numerics import plot_style, show_plot, show_table

plt.rcParams.update(plot_style())
points = enumeration.PLANE
answers = enumeration.dichotomies(points)
print(len(answers), "of", len(enumeration.labellings(5)), "labellings")

# %% [markdown]
# Give the points labels, and ask for the answer that correlates best with them. For the labels above, no line through the
# origin gets all five right.

# %%
best = max(sorted(answers), key=lambda f: enumeration.correlation(labels, f))
print("best correlation:", enumeration.correlation(labels, best))

plt.figure(figsize=(3.6, 3.4))
for (first, second), label, answer in zip(points, labels, best, strict=True):
    plt.plot(first, second, "C0o" if label > 0 else "C1s", markersize=9)
    text = f"$y={label:+d}$" + (", missed" if label != answer else "")
    plt.annotate(text, (first, second + 0.45), ha="center")
plt.scatter(0, 0, marker="+", color="black")
plt.gca().set(xlim=(-5, 5), ylim=(-4, 4.5), xticks=[], yticks=[])
show_plot(
    "Five points in the plane with their labels. Those that the best line "
    "gets wrong are marked as missed."
)

# %% [markdown]
# The **empirical Rademacher complexity**, eq. (2), is this best correlation averaged over all $2^m$ labellings. It says how
# well the class can fit pure noise on these points. Eq. (3) averages over the points too.

# %%
complexity = enumeration.rademacher_complexity(answers)
print("Rademacher complexity:", complexity)

# %% [markdown]
# A richer class fits more noise, and more samples make it harder. Here are the first $m$ of these points, and of six
# points in space, where $w$ has a third coordinate to use.

# %%
rows = []
for name, data in (("plane", enumeration.PLANE), ("space", enumeration.SPACE)):
    for count in range(3, len(data) + 1):
        answered = enumeration.dichotomies(data[:count])
        rows.append((name, count, enumeration.rademacher_complexity(answered)))
show_table(["points in", "m", "R"], rows)

# %% [markdown]
# ## What it bounds
#
# Eq. (4) defines the training error, the share of the samples that $f_w$ gets wrong, and the generalisation error, the chance
# that it gets a new one wrong. The uniform convergence theorem, eq. (5), says that with probability $1-\delta$ no $w$ has a
# gap between them above $R + \sqrt{\log(1/\delta)/m}$. The theorem is cited, not derived.
#
# Its core is that the *expected* largest gap is at most $R$, and we can watch that happen. Let the five labelled points be
# the whole population, and draw $m = 4$ of them with replacement, in every possible way.

# %%
from itertools import product


def on(sample, row):
    return tuple(row[index] for index in sample)


def gap(sample, f):
    population = sp.Rational(enumeration.errors(labels, f), 5)
    training = enumeration.errors(on(sample, labels), on(sample, f))
    return population - sp.Rational(training, len(sample))


samples = list(product(range(5), repeat=drawn))
largest_gap = enumeration.mean(
    [max(gap(s, f) for f in answers) for s in samples]
)
bound = enumeration.mean(
    [
        enumeration.rademacher_complexity({on(s, f) for f in answers})
        for s in samples
    ]
)
assert largest_gap <= bound
print(f"expected largest gap {largest_gap} ≤ R = {bound}")

# %% [markdown]
# The **VC dimension** is the largest number of points on which the class makes every labelling; for the perceptron it is $d$.
# Eq. (6), also cited, says $R \le C\sqrt{d_\mathrm{VC}/m}$, and with eq. (5) this gives the classical rate (1). For the
# perceptron, with $\alpha = m/d$ samples per dimension, $R = O(\alpha^{-1/2})$. That is the upper bound (A1) of the paper's Appendix A.
#
# ## Where this stops
#
# Enumeration costs $2^m$, and eq. (6) leaves its constant open. The rest of the book computes $R$ itself, for Gaussian data in
# high dimension. The [next chapter](11_linear_hebb.ipynb) does the two cases that need no replicas.
#
# ## Exercise
#
# A class holds just two classifiers, $f$ and $-f$. Show that its Rademacher complexity on $m$ points is
# $\mathbb E\,|\sum_\mu\epsilon_\mu|/m$, for independent random signs $\epsilon_\mu$, and evaluate it for $m = 5$.

# %% jupyter={"outputs_hidden": true, "source_hidden": true} tags=["hide-cell"]
# Solution
# Multiplying the labels by f's answers leaves them uniformly random.
walk = sum(abs(5 - 2 * k) * sp.binomial(5, k) for k in range(6)) / (5 * 2**5)
opposite = tuple(-answer for answer in best)
assert walk == enumeration.rademacher_complexity({best, opposite})
fold("The answer", f"R = {walk}")
