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
# # A five-minute tour
#
# Draw $m$ Gaussian points in $d$ dimensions and give each a random label $\pm1$. How many of the labels must the
# best hyperplane get wrong? With $\alpha = m/d$ fixed and $d \to \infty$, the answer is $e\,d$, where $e$ is the
# ground-state energy of a spin glass. The Rademacher complexity of the perceptron is $R = 1 - 2e/\alpha$.

# %% tags=["parameters"]
# Parameters: change them, and run the chapter again.
alpha = 4  # samples per dimension

# %% [markdown]
# ## Get a number

# %%
from numerics import ground_state

print(ground_state(alpha, "full", digits=12).rademacher)

# %% [markdown]
# So with four samples per dimension, $R \approx 0.845$: the best hyperplane misclassifies $(1 - R)/2 \approx 7.8\,\%$ of
# them. It comes from [full replica symmetry breaking](47_true_complexity.ipynb), which the replica method holds to be
# exact. Every digit shown is right for the ansatz named; when the digits cannot be reached, the call raises.
#
# The paper stops at one step of symmetry breaking (1RSB). That is the default, and gives many more digits.

# %%
ground_state(alpha, digits=30)

# %% [markdown]
# `chi`, `Omega` and `q0` are the order parameters at the saddle point. The status `bound` says that this ansatz is not the exact
# one: the true energy is higher than this, and the true $R$ lower, here by 0.06 %. So this $R$ is an upper bound.
#
# The same from a shell is `rademacher energy --alpha 4 --digits 30`. To run any of this, [install the program](../book/install.md).
#
# ## See the formula behind it
#
# The solver uses no typed-in formula for $e$. It is derived, each time, from the definition of the partition
# function. In the simplest ansatz, replica symmetry (RS), it is the maximum over $\chi$ of the function below. The margin
# $\kappa$ is 0 so far. $H(t)$ is the Gaussian tail, and $H(s, t) = H(s) - H(t)$.

# %%
from derivations import ground_state_functional, show

functional = ground_state_functional("rs")
show(functional.expr, "e")

# %% [markdown]
# ## Look at one step
#
# A derivation is a chain of steps. Each names its rule and the paper's equation, and is checked by a route that does
# not use the rule. What the step changed is in colour.

# %%
steps = functional.derivation.steps
next(step for step in steps if step.equation == 71)

# %%
passed = [step for step in steps if step.check()]
print(f"{len(passed)} of {len(steps)} steps pass their checks")

# %% [markdown]
# ## Use the rules yourself
#
# The rules work on your own expressions. This is the Hubbard–Stratonovich transformation, on the Curie–Weiss
# coupling of $r$ spins.

# %%
import sympy as sp

from derivations import Line, rules
from derivations.symbols import a, r, xi0

s, J = sp.IndexedBase("s"), sp.Symbol("J", positive=True)
weight = Line("W", sp.exp(J / (2 * r) * sp.Sum(s[a], (a, 1, r)) ** 2))
weight.then(rules.hubbard_stratonovich, xi0)

# %% [markdown]
# ## Check a line of your own
#
# `check` reads LaTeX. Where a step is wrong, it says what would mend it.

# %%
from derivations import check

check(r"\int Dz\, e^{\beta \sqrt{q} z} = e^{\beta^2 q}")

# %% [markdown]
# `check_line` compares your version of one of the paper's equations with the one that this book derives. Here is eq. (49), with a slip.

# %%
from derivations import check_line

check_line(r"\frac{r}{2} (Q \hat Q + r q_0 \hat q_0)", 49)

# %% [markdown]
# ## Where to go next
#
# - If the Rademacher complexity is new to you, begin with [its definition](10_rademacher.ipynb).
# - To have a whole page of your notes checked, see [check your derivation](02_check.ipynb).
# - To follow the calculation, start at [replicas and overlaps](20_replicas.ipynb), with the
#   [notation](01_notation.ipynb) at hand.
# - For curves and numbers, go to [the spherical perceptron](30_spherical.ipynb).
# - For what the paper left open, see [more steps](40_steps.ipynb), [stability](41_stability.ipynb),
#   [the constant](42_constant.ipynb) and [Parisi's equation](46_parisi.ipynb).
# - To test the numbers on finite systems, see [the experiments](43_experiments.ipynb). To change the cost, the activation
#   or the weights, see [your own model](44_own_model.ipynb). For a hidden layer, see [a two-layer network](45_tree.ipynb).
# - To do the calculation for a Hamiltonian of your own, follow [the tutorial](60_spin_glass.ipynb).
