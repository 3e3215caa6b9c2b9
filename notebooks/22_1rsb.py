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
# # One step of symmetry breaking
#
# **Question.** What is the free energy if the replicas fall into clusters, closer within a cluster than between two?
#
# **Equations.** (60) to (66) for any prior, then (67) to (69) on the sphere. The rules are those of the
# [replica-symmetric chapter](21_rs.ipynb); most are simply used twice.

# %% tags=["parameters"]
# Parameters: change them, and run the chapter again.
replicas, block = 6, 2  # in the matrix that is written out
# Your eq. (67), the determinant on the sphere.
mine = r"""(1 - q_1)^{r - r/x} (1 - q_1 + x (q_1 - q_0))^{r/x - 1}
    (1 - q_1 + x (q_1 - q_0) + r q_0)"""

# %% [markdown]
# ## The ansatz
#
# Divide the $r$ replicas into $r/x$ blocks of size $x$. The overlap is $q_1$ within a block and $q_0$ between blocks.

# %%
import sympy as sp

from derivations import check_line, fold, rules, show
from derivations.stages import action, free_energy
from derivations.symbols import a, b, beta, q0, q1, r, w, x, xi0, xi1

overlaps, conjugates = (
    free_energy.overlaps(steps=1),
    free_energy.conjugate_overlaps(steps=1),
)
show(overlaps, r"\mathbf{Q}_\mathrm{1rsb}")

# %%
show(
    overlaps.subs({r: replicas, x: block}).as_explicit(),
    r"\mathbf{Q}_\mathrm{1rsb}",
)

# %% [markdown]
# Eq. (60) prints $I_x\otimes J_x$, which has the right size only when $r = x^2$.

# %%
ansatz = action.potential().then(
    rules.impose_ansatz,
    {
        free_energy.overlap_matrix: overlaps,
        free_energy.conjugate_matrix: conjugates,
    },
    equation=60,
)
ansatz

# %% [markdown]
# ## The trace
#
# The product of two of the three block matrices is the one with the larger blocks, times the size of the smaller.

# %%
trace = free_energy.trace_term(ansatz).then(rules.trace, equation=61)
trace

# %% [markdown]
# Each of the $r$ rows holds one diagonal entry, $x-1$ from its own block and $r-x$ from the others.
#
# ## The prior
#
# Replica $w^{ba}$ is number $a$ in block $b$. There are now two kinds of squared sum: one over all replicas, and one
# for each block.

# %%
squares = free_energy.prior_term(ansatz).then(
    rules.sum_over_blocks, equation=62
)
squares

# %% [markdown]
# One Gaussian removes the first.

# %%
shared = squares.then(rules.hubbard_stratonovich, xi0)
shared

# %% [markdown]
# The others take a Gaussian $\xi_1^b$ each.

# %%
linear = shared.then(rules.hubbard_stratonovich, xi1)
linear

# %% [markdown]
# The Gaussians do not depend on the weights, so we exchange the averages and take theirs last. Then the exponent, a plain sum
# over replicas, becomes a product.

# %%
product = linear.then(rules.reorder, xi0, xi1, w).then(
    rules.exponent_to_product
)
product

# %% [markdown]
# At fixed $\xi_0$ the $r/x$ blocks are independent and alike.

# %%
one_block = product.then(rules.factorise, b)
one_block

# %% [markdown]
# At fixed $\xi_1$ as well, so are the $x$ replicas of a block.

# %%
prior = one_block.then(rules.factorise, a, equation=62)
prior

# %% [markdown]
# ## The constraint
#
# The field has three independent parts: shared by all, shared by the block, and private.

# %%
split = free_energy.constraint_term(ansatz).then(
    rules.split_gaussian, equation=63
)
split

# %%
constraint = split.then(rules.factorise, b).then(
    rules.factorise, a, equation=63
)
constraint

# %% [markdown]
# ## The limit of no replicas
#
# Both $r$ and $x$ now stand as plain numbers. As $r$ goes to 0, the order $r\ge x\ge1$ turns over into $0\le x\le1$, and
# $x$ becomes one more variable of the extremum.

# %%
whole = ansatz.then(rules.insert, trace, prior, constraint)
slope = whole.then(
    rules.replica_limit, equation=64, name=r"\partial_r \Phi^{(r)}\big|_0"
)
slope

# %%
generic = slope.then(rules.multiply, -1 / beta, equation=65, name=r"\Phi")
generic

# %% [markdown]
# The two averages, with their factor $1/x$, are $\Psi_w^{(\mathrm{1rsb})}$ and $\Psi_\mathrm{out}^{(\mathrm{1rsb})}$ of eq. (66).
#
# ## On the sphere
#
# There are three kinds of eigenvector: the uniform one; those that are constant on each block and sum to zero; and those
# that sum to zero within each block. Here are their eigenvalues and multiplicities.

# %%
unit = free_energy.overlaps(steps=1, diagonal=1)
show(unit.spectrum(), headings=[r"\text{eigenvalue}", r"\text{multiplicity}"])

# %%
sphere = action.spherical_potential().then(
    rules.impose_ansatz, {free_energy.overlap_matrix: unit}, equation=60
)
determinant = free_energy.determinant_term(sphere).then(
    rules.determinant, equation=67
)
determinant

# %% [markdown]
# This is the equation that is easiest to get wrong by hand. `check_line` compares yours with it.

# %%
check_line(mine, 67)

# %%
pieces = (
    free_energy.trace_term(sphere).then(rules.trace),
    determinant,
    free_energy.decoupled_constraint(sphere, steps=1),
)
logarithms = sphere.then(rules.insert, *pieces).then(rules.expand_logarithms)
logarithms.since(sphere, determinant, folded=True)

# %% [markdown]
# The first two eigenvalues differ by $rq_0$. Their logarithms cancel at $r = 0$, and leave a fraction at first order.

# %%
first_order = logarithms.then(rules.replica_limit, equation=68, name=slope.name)
first_order

# %%
spherical = first_order.then(
    rules.multiply, -1 / beta, equation=69, name=r"\Phi"
)
spherical

# %% [markdown]
# This is eq. (69), less its constant $\frac12\log2\pi$.

# %%
assert generic.expr == free_energy.free_energy(steps=1).expr
assert spherical.expr == free_energy.spherical_free_energy(steps=1).expr
earlier = set(action.spherical_potential().steps)
made = {*generic.steps, *spherical.steps} - earlier
assert all(step.check() for step in made)
print(f"{len(made)} steps in this chapter, all checked")

# %% [markdown]
# ## Where this stops
#
# The clusters may split again. For the step cost [they do](41_stability.ipynb), once it is cold enough. The [next
# chapter](23_zero_temperature.ipynb) takes both formulas to zero temperature.
#
# If you have worked through eqs. (60) to (69) yourself, [`check`](02_check.ipynb) goes through your LaTeX line by line.
#
# ## Exercise
#
# Show that the 1RSB free energy is the RS one when $q_1 = q_0$, whatever $x$ is. A solver that lands on this line has
# found RS in disguise.

# %% jupyter={"outputs_hidden": true, "source_hidden": true} tags=["hide-cell"]
# Solution
merged = rules.linearity(rules.expand_logarithms(spherical.expr.subs(q1, q0)))
difference = sp.cancel(merged - free_energy.spherical_free_energy(steps=0).expr)
assert difference == 0
fold(
    "The answer",
    show(difference, r"\Phi^\mathrm{1rsb}\big|_{q_1=q_0} - \Phi^\mathrm{rs}"),
)
