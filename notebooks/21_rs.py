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
# # Replica symmetry
#
# **Question.** What is the free energy if all pairs of replicas have the same overlap?
#
# **Equations.** (48) to (55) for any prior, then (58) and (59) on the sphere.

# %% tags=["parameters"]
# Parameters: change them, and run the chapter again.
replicas = 3  # in the matrix that is written out
mine = r"\frac{r}{2} (Q \hat Q + (r - 1) q_0 \hat q_0)"  # your eq. (49)

# %% [markdown]
# ## The ansatz
#
# The [potential](20_replicas.ipynb#The-saddle-point) does not change when replicas are permuted. The simplest guess is
# that its extremum does not either: one value on the diagonal and one off it. $J_r$ is the matrix of ones.

# %%
import sympy as sp

from derivations import check_line, fold, rules, show
from derivations.stages import action, free_energy
from derivations.symbols import a, beta, r, w, xi0

overlaps, conjugates = (
    free_energy.overlaps(steps=0),
    free_energy.conjugate_overlaps(steps=0),
)
show(overlaps, r"\mathbf{Q}_\mathrm{rs}")

# %%
show(overlaps.subs(r, replicas).as_explicit(), r"\mathbf{Q}_\mathrm{rs}")

# %%
ansatz = action.potential().then(
    rules.impose_ansatz,
    {
        free_energy.overlap_matrix: overlaps,
        free_energy.conjugate_matrix: conjugates,
    },
    equation=48,
)
ansatz

# %% [markdown]
# The task is to rewrite each of the three terms so that $r$ is a mere number in it, and no longer counts anything.
#
# ## The trace
#
# The only fact needed is $J_r^2 = r J_r$.

# %%
trace = free_energy.trace_term(ansatz).then(rules.trace, equation=49)
trace

# %% [markdown]
# Eq. (49) is half of this. `check_line` compares your own result with it.

# %%
check_line(mine, 49)

# %% [markdown]
# ## The prior
#
# The identity in $\hat{\mathbf Q}$ gives a sum of squares, and $J_r$ the square of the sum.

# %%
squares = free_energy.prior_term(ansatz).then(
    rules.sum_over_blocks, equation=50
)
squares

# %% [markdown]
# The square of the sum couples all the replicas. (The first line of the paper's eq. (50) lacks its factor $\frac12$.) The
# Hubbard–Stratonovich transformation trades it for a Gaussian field $\xi_0$ that acts on each replica linearly. It is the
# Gaussian integral $\mathbb E_\xi\, e^{t\xi} = e^{t^2/2}$, read from right to left.

# %%
linear = squares.then(rules.hubbard_stratonovich, xi0)
linear

# %% [markdown]
# At fixed $\xi_0$ the exponent is a plain sum over replicas. So we average over $\xi_0$ last, and write the sum as a product.

# %%
product = linear.then(rules.reorder, xi0, w).then(rules.exponent_to_product)
product

# %% [markdown]
# The $r$ integrals are now independent and equal.

# %%
prior = product.then(rules.factorise, a, equation=50)
prior

# %% [markdown]
# ## The constraint
#
# Here the matrix is a covariance, and the same idea takes a simpler form. Fields with variance $Q$ and mutual covariance
# $q_0$ are a shared Gaussian of variance $q_0$ plus private ones of variance $Q - q_0$.

# %%
split = free_energy.constraint_term(ansatz).then(
    rules.split_gaussian, equation=51
)
split

# %%
constraint = split.then(rules.factorise, a, equation=51)
constraint

# %% [markdown]
# ## The limit of no replicas
#
# Put the three terms back into the potential.

# %%
whole = ansatz.then(rules.insert, trace, prior, constraint)
whole

# %% [markdown]
# Now $r$ stands only as a factor or an exponent, and the formula makes sense for real $r$. Near $r = 0$,
# $\log\mathbb E\,A^r = r\,\mathbb E\log A + O(r^2)$. The term of first order is eq. (52).

# %%
slope = whole.then(
    rules.replica_limit, equation=52, name=r"\partial_r \Phi^{(r)}\big|_0"
)
slope

# %%
generic = slope.then(rules.multiply, -1 / beta, equation=53, name=r"\Phi")
generic

# %% [markdown]
# The two averages are the paper's $\Psi_w^{(\mathrm{rs})}$ and $\Psi_\mathrm{out}^{(\mathrm{rs})}$, eqs. (54) and
# (55). The main text repeats the free energy as eq. (25), and the two averages as eq. (26).
#
# At a fixed norm $Q$, the free energy is the extremum over $q_0$, $\hat q_0$ and $\hat Q$. The paper sets $\hat Q = 1$. That is
# harmless for binary weights, where $\hat Q$ cancels, but for any other prior $\hat Q$ is the multiplier that fixes
# the norm, and must be extremised too.
#
# ## On the sphere
#
# With $\hat{\mathbf Q}$ [eliminated](20_replicas.ipynb#On-the-sphere), a determinant takes the place of the prior.

# %%
unit = free_energy.overlaps(steps=0, diagonal=1)
sphere = action.spherical_potential().then(
    rules.impose_ansatz, {free_energy.overlap_matrix: unit}, equation=48
)
sphere

# %% [markdown]
# The uniform vector is an eigenvector of $J_r$ with eigenvalue $r$. The $r - 1$ directions orthogonal to it have
# eigenvalue 0. So $\mathbf Q$ has two eigenvalues, listed here with their multiplicities.

# %%
show(unit.spectrum(), headings=[r"\text{eigenvalue}", r"\text{multiplicity}"])

# %%
determinant = free_energy.determinant_term(sphere).then(rules.determinant)
determinant

# %% [markdown]
# The constraint term goes through as before, with $Q = 1$.

# %%
pieces = (
    free_energy.trace_term(sphere).then(rules.trace),
    determinant,
    free_energy.decoupled_constraint(sphere, steps=0),
)
logarithms = sphere.then(rules.insert, *pieces).then(rules.expand_logarithms)
logarithms.since(sphere, determinant, folded=True)

# %% [markdown]
# At first order in $r$, the logarithm of the determinant gives the two terms without $\alpha$.

# %%
first_order = logarithms.then(rules.replica_limit, equation=58, name=slope.name)
first_order

# %%
spherical = first_order.then(
    rules.multiply, -1 / beta, equation=59, name=r"\Phi"
)
spherical

# %% [markdown]
# Eq. (59) has $1/(2(1-q_0))$ where we have $q_0/(2(1-q_0))$, and a term $\frac12\log2\pi$. Both differences are constants.

# %%
assert generic.expr == free_energy.free_energy(steps=0).expr
assert spherical.expr == free_energy.spherical_free_energy(steps=0).expr
earlier = set(action.spherical_potential().steps)
made = {*generic.steps, *spherical.steps} - earlier
assert all(step.check() for step in made)
print(f"{len(made)} steps in this chapter, all checked")

# %% [markdown]
# ## Where this stops
#
# Replica symmetry says that the low-energy weights form a single lump, any two of them at the same overlap. That is
# right when they form a convex set, as the solutions below capacity do at $\kappa\ge0$. Above capacity, the step cost
# lets different weights give up on different samples, and the lump breaks into pieces. [One step of symmetry
# breaking](22_1rsb.ipynb) allows for that.
#
# If you have worked through eqs. (48) to (59) yourself, [`check`](02_check.ipynb) goes through your LaTeX line by line.
#
# ## Exercise
#
# Invert $\mathbf Q_\mathrm{rs}$ on the sphere, and use $\hat{\mathbf Q} = I - \mathbf Q^{-1}$ to find $\hat Q$ as $r\to0$. Is it 1?

# %% jupyter={"outputs_hidden": true, "source_hidden": true} tags=["hide-cell"]
# Solution
from derivations.symbols import q0

# No: it depends on q₀. The inverse is checked on the explicit matrix at r = 4.
diagonal = sp.factor(1 - unit.inverse().entries[-1].subs(r, 0))
explicit = sp.eye(4) - unit.subs(r, 4).as_explicit().inv()
assert (
    sp.cancel(explicit[0, 0] - (1 - unit.inverse().entries[-1]).subs(r, 4)) == 0
)
assert sp.cancel(diagonal - q0**2 / (1 - q0) ** 2) == 0
fold("The answer", show(diagonal, r"\hat Q"))
