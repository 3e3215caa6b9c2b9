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
# # Replicas and overlaps
#
# **Question.** The free energy is the average of $\log\mathcal Z$ over the data, and a logarithm is hard to average.
# How does it become an extremum over one $r\times r$ matrix?
#
# **Equations.** (39) to (47), and (56) and (57) for the sphere. The prior and the cost stay generic.

# %% tags=["parameters"]
# Parameters: change them, and run the chapter again.
replicas = 3  # in the overlap matrix that is written out
mine = r"\frac1d \sum_{i=1}^d w_i^a w_i^b"  # your covariance of two fields

# %% [markdown]
# ## The partition function
#
# A perceptron answers $f_w(x) = \varphi(w\cdot x/\sqrt d)$, for some activation $\varphi$: the class of eq. (18). The argument of
# $\varphi$ is the *field* $z$ of the sample.
#
# By Bayes' rule, eq. (19), the law of the weights given the data is their prior $P_w$ times the likelihood of the labels, over
# its sum $\mathcal Z$. Each sample multiplies the likelihood by a factor $\mathcal I(y\mid z) = e^{-\beta V(y\mid z)}$, eq. (39), where $V$
# is its cost. So this is the partition function, eq. (20).

# %%
import sympy as sp

from derivations import check_line, fold, rules, show
from derivations.stages import action
from derivations.symbols import X, i, mu, w, y

action.partition_function()

# %% [markdown]
# ## The replica trick
#
# The free energy of one data set is $-\log\mathcal Z/\beta d$ at large $d$, eq. (21). We want its average $\Phi$ over the data,
# eq. (22).
#
# Powers are easier to average than logarithms, and $\mathbb E\log\mathcal Z$ is the slope of
# $\log\mathbb E\mathcal Z^r$ at $r = 0$. That is the replica trick, eq. (23).
#
# So we compute the moments for $r = 1, 2, \dots$ and later **assume** that the
# formula holds for real $r$ near 0, and that this limit commutes with $d\to\infty$. That is eq. (24), which the paper repeats as eq. (40).

# %%
moment = action.moment()
moment

# %% [markdown]
# For integer $r$, the power is an integral over $r$ copies of the weights: the replicas. They all see the same data.

# %%
replicated = moment.then(rules.replicate, equation=41)
replicated

# %% [markdown]
# ## The average over the data
#
# Now the data can be averaged first, at fixed weights.

# %%
exchanged = replicated.then(rules.reorder, w, y, X)
exchanged

# %% [markdown]
# The $m$ samples are independent and alike, so their average is the $m$-th power of the average over one.

# %%
one_sample = exchanged.then(rules.factorise, mu)
one_sample

# %% [markdown]
# That sample enters through $r$ fields $z^a$. They are linear in Gaussian data, hence jointly Gaussian with mean
# zero, and all we need is their covariance.

# %%
correlation = action.field_correlation()
correlation

# %%
correlation.then(rules.second_moment, equation=42)

# %% [markdown]
# If you work along on paper, `check_line` compares a line of your own with the equation as it is derived here.

# %%
check_line(mine, 42)

# %% [markdown]
# This covariance is the **overlap** $Q_{ab}$ of two replicas. A $d$-dimensional integral has become an $r$-dimensional one, and
# the price is that the replicas, independent until now, are coupled.

# %%
fields = one_sample.then(rules.gaussian_fields, equation=42)
fields

# %% [markdown]
# ## The overlap matrix as a variable
#
# The weights now matter only through the symmetric matrix $\mathbf Q$.

# %%
written_out = sp.Matrix(
    replicas,
    replicas,
    lambda k, n: sp.Symbol(f"Q_{min(k, n) + 1}{max(k, n) + 1}"),
)
show(written_out, r"\mathbf{Q}")

# %% [markdown]
# We make it a variable of its own, and tie it to the weights with a
# $\delta$ function, eq. (43). The Fourier form of the $\delta$ brings in a conjugate matrix $\hat{\mathbf Q}$,
# integrated along the imaginary axis. Here $\mathbf w_i$ lists the $r$ replicas of weight $i$.
#
# The check takes weights in $\{0, 1\}$, for which the Fourier integral is exactly a finite sum.

# %%
constrained = fields.then(rules.introduce_overlaps, equation=44)
constrained

# %% [markdown]
# The $d$ sites are no longer coupled, and factorise just as the samples did.

# %%
one_site = constrained.then(rules.factorise, i, equation=45)
one_site

# %% [markdown]
# ## The saddle point
#
# With $m = \alpha d$ every factor is an exponential in $d$. At large $d$ the integral is therefore
# $\exp(d\operatorname{extr}\Phi^{(r)})$, with this potential.

# %%
potential = one_site.then(
    rules.saddle_point_method, equation=46, name=action.POTENTIAL
)
potential

# %% [markdown]
# The paper calls the three terms the trace, $\log\Psi_w^{(r)}$ and $\alpha\log\Psi_\mathrm{out}^{(r)}$. By the replica
# trick the free energy is eq. (47):
#
# $$\Phi = -\frac1\beta \operatorname{extr}\, \partial_r\Phi^{(r)}\big|_{r=0}.$$
#
# ## On the sphere
#
# Conditioned on its norm, a Gaussian vector is uniform on the sphere. So we take a Gaussian prior here, and fix the
# norm later by setting $Q_{aa} = 1$. The prior term is then a Gaussian integral.

# %%
gaussian = potential.then(rules.gaussian_prior).then(
    rules.gaussian_determinant, equation=56
)
gaussian

# %% [markdown]
# The paper's eq. (56) has $I + \hat{\mathbf Q}$ at this point; with the sign that eq. (46) gives the exponent, it is
# $I - \hat{\mathbf Q}$. The potential is stationary in $\hat{\mathbf Q}$ where $I - \hat{\mathbf Q} = \mathbf Q^{-1}$, and
# the conjugate matrix drops out.

# %%
spherical = gaussian.then(rules.eliminate, action.conjugate_matrix, equation=57)
spherical

# %% [markdown]
# On the sphere $\operatorname{Tr}\mathbf Q = r$, which leaves half the log-determinant: the volume of $r$ unit vectors
# with given overlaps. These two potentials are the ones that the rest of the package starts from.

# %%
assert potential.expr == action.potential().expr
assert spherical.expr == action.spherical_potential().expr
assert all(step.check() for step in spherical.steps)
print(f"{len(spherical.steps)} steps, all checked")

# %% [markdown]
# ## Where this stops
#
# Up to the saddle point, every line is exact for Gaussian data, at any $d$ and any integer $r$. What remains is an
# extremum over a matrix whose size is to go to zero. That has a meaning only once we guess the matrix's form, and
# [replica symmetry](21_rs.ipynb) is the first guess.
#
# If you have worked through eqs. (41) to (47) yourself, [`check`](02_check.ipynb) goes through your LaTeX line by line.
#
# ## Exercise
#
# Take one replica on the sphere, so that $\mathbf Q = 1$, with the step cost at $\kappa = 0$ and $\beta\to\infty$. Show that
# $\mathbb E\mathcal Z = 2^{-m}$. This *annealed* average cannot see a capacity: it is positive at every $\alpha$.

# %% jupyter={"outputs_hidden": true, "source_hidden": true} tags=["hide-cell"]
# Solution
from derivations import STEP, GaussianAverage, Line
from derivations.symbols import kappa, z

# With Q = 1 the determinant is 1, and only the constraint term is left: the
# chance that one sample is right. The mean of Z is its m-th power.
chance = Line(
    r"\Psi_\mathrm{out}^{(1)}", GaussianAverage(1 - STEP.expr.subs(kappa, 0), z)
)
solution = chance.then(rules.integrate_gaussian, z)
assert solution.expr == sp.Rational(1, 2)
fold("The answer", solution)
