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
# # A two-layer network
#
# **Question.** What is the Rademacher complexity of a network with one wide hidden layer, and how does it depend on the
# activation?
#
# For two layers the paper gives only a scaling law, eq. (34). Here we compute the whole curve, at the level of the replica
# method, for a network that differs from the paper's in three ways.
#
# | | the paper's committee, eq. (33) | the tree committee |
# |---|---|---|
# | a hidden unit sees | all $d$ inputs | its own $d/K$ inputs |
# | its activation is | the sign | a continuous $g$ |
# | $\alpha$ counts samples per | input; there are $Kd$ weights | weight; there are $d$ |
#
# The label is the sign of $K^{-1/2}\sum_k \pm g(z_k)$, where $z_k$ is the field of unit $k$, and half the signs are negative. They
# cancel the mean of $g$, and we scale $g$ to unit variance, which fixes the meaning of a margin. First $d\to\infty$, and then $K\to\infty$.

# %% tags=["parameters"]
# Parameters: change them, and run the chapter again.
unit, load = (
    "relu",
    6,
)  # the activation and the α of the ground state that is solved

# %% [markdown]
# ## Many hidden units
#
# We start from the [perceptron's potential](20_replicas.ipynb) on the sphere. Each unit has its own sphere, and we assume that all
# have the same overlaps. Their volumes then add up to the perceptron's, and only the term of the samples changes.

# %%
import matplotlib.pyplot as plt
import numpy as np
import sympy as sp

from derivations import Tree, fold, show
from derivations.stages import action, tree, zero_temperature
from derivations.symbols import z
from numerics import (
    capacity,
    ground_state,
    plot_style,
    show_plot,
    show_table,
    table,
)

plt.rcParams.update(plot_style())
wide = tree.potential()
wide.since(action.spherical_potential())

# %% [markdown]
# So the network is a perceptron whose outputs have the covariance $\Delta(q)$ when its weights have the overlap $q$. The
# *kernel* $\Delta$ is all that is left of the activation. For a ReLU it has a closed form.

# %%
relu = Tree(sp.Max(0, z))
relu.definition

# %%
relu.kernel

# %%
Tree(sp.erf(z)).kernel

# %% [markdown]
# ## The ground state
#
# The ansatz and the limit $r\to0$ go as for the perceptron, with $\Delta$ of each entry of the Parisi matrix. At zero temperature
# the innermost overlap is $1 - \chi/\beta$, so the outputs see $\chi\Delta'(1)$ in place of $\chi$.

# %%
symmetric = zero_temperature.tree_energy(0)
symmetric.since(wide, folded=True)

# %% [markdown]
# At RS the network therefore has the perceptron's energy on another scale,
# $e(\alpha) = \Delta'(1)\,e_\text{perceptron}(\alpha/\Delta'(1))$, and
# the capacity $2\Delta'(1)$. For the sign, $\Delta = \frac2\pi\arcsin q$ has an infinite slope at 1. Its capacity per weight grows without
# bound with $K$, as in eq. (34), so `tree="sign"` is refused.

# %%
slope = relu.kernel.expr.diff(*relu.kernel.expr.free_symbols)
slope = sp.simplify(slope.subs(*slope.free_symbols, 1))
found = capacity("rs", tree="relu", digits=20)
assert abs(found.capacity - (2 * slope).evalf(30)) < 1e-19
show(2 * slope, r"\alpha_c^\mathrm{rs}")

# %% [markdown]
# RS is unstable, as it is for the perceptron. With one step, the same rules give this line.

# %%
one_step = zero_temperature.tree_energy(1)
assert all(
    step.check() for step in one_step.since(wide) if step in one_step.steps
)
one_step.since(wide, folded=True)

# %%
ground_state(load, tree=unit, digits=30)

# %% [markdown]
# ## The complexity
#
# Below its capacity a network fits any labels, and $R = 1$. The curves are at 1RSB, which gives an upper bound on $R$.

# %%
units = {"linear": "-", "erf": ":", "relu": "--", "square": "-."}
complexities = {}
for name, style in units.items():
    edge = float(capacity(tree=name, digits=6).capacity)
    loads = edge * np.geomspace(1.1, 100 / edge, 12)
    states = [ground_state(n, tree=name, digits=4) for n in loads]
    complexities[name] = [float(state.rademacher) for state in states]
    label = "perceptron" if name == "linear" else name
    plt.semilogx(
        [1, edge, *loads], [1, 1, *complexities[name]], style, label=label
    )
at_100 = [curve[-1] for curve in complexities.values()]
assert at_100 == sorted(at_100)
plt.xlabel(r"samples per weight, $\alpha$")
plt.ylabel("Rademacher complexity $R$")
plt.legend()
show_plot(
    "R against α for the perceptron and three trees. Each is 1 up to its "
    "capacity, and then falls. The square lies highest, then the ReLU, erf "
    "and the perceptron."
)

# %% [markdown]
# The more curved the activation, the more the network can fit. The gain is a modest factor: with a continuous activation, the
# complexity is set by the number of weights, however many units share them. These are the capacities with no margin.

# %%
rows = {}
for entry in table("tree", kappa=0, digits=6):
    rows.setdefault(entry.tree, {})[entry.ansatz] = entry.capacity
ansatzes = ("rs", "1rsb", "2rsb", "full")
show_table(
    ["activation", *ansatzes],
    [[name, *map(found.get, ansatzes)] for name, found in rows.items()],
)

# %% [markdown]
# Annesi, Malatesta and Zamponi (arXiv:2410.06717) computed the capacity of this network at full RSB before us.
#
# ## Exercise
#
# A leaky ReLU, $\max(z, z/2)$, is closer to linear. Find its kernel,
# and show that its 1RSB capacity lies between those of the perceptron and the ReLU.

# %% jupyter={"outputs_hidden": true, "source_hidden": true} tags=["hide-cell"]
# Solution
leaky = sp.Max(z, z / 2)
assert 2 < capacity(tree=leaky).capacity < capacity(tree="relu").capacity
fold("The answer", Tree(leaky).kernel)
