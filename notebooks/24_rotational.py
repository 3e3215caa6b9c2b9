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
# # Rotationally invariant data
#
# **Question.** What changes when the entries of the data matrix are not independent?
#
# **Equations.** (75) to (89), and the zero-temperature limit (38), which the paper only sketches.

# %% tags=["parameters"]
# Parameters: change them, and run the chapter again.
order = 2  # in xy, to which the function F is expanded

# %% [markdown]
# ## The Haar integral
#
# Let $X = USV$, where $U$ and $V$ are uniformly random rotations and $X^\top X$ has a given spectrum $\rho$, of mean $\alpha$. The
# samples are no longer independent, so the average over the data does not factorise.
#
# The way round is to write each constraint as a Fourier integral, $\mathcal I(y\mid z) = \int d\hat{\mathcal I}_y(u)\,e^{iuz}$. The
# data then enter only through $\exp(i\sum_a u^{a\top}Xw^a)$. Its average over the rotations can depend on nothing but the overlaps of
# the $w^a$ and those of the $u^a$. At large $d$ it is $\exp(d\operatorname{Tr}F)$, for a function $F$ that the spectrum fixes. This
# is the one step of the calculation that we cite: the paper has it from Kabashima (2008).

# %%
import sympy as sp

from derivations import Haar, equal, fold, rules, show
from derivations.stages import (
    free_energy,
    haar_integral,
    loss,
    multipliers,
    rotational,
    spectra,
    stationary_point,
)
from derivations.symbols import Lambda_y, beta, i, mu, u, w

moment = rotational.moment()
moment

# %% [markdown]
# ## The potential
#
# From here on it is [the same calculation](20_replicas.ipynb#The-overlap-matrix-as-a-variable), done twice. Fix the overlaps of the
# weights and factorise over sites; fix those of the $u$ and factorise over samples.

# %%
sites = moment.then(rules.introduce_overlaps, w).then(rules.factorise, i)
samples = sites.then(rules.introduce_overlaps, u).then(rules.factorise, mu)
samples

# %%
exponent = samples.then(rules.saddle_point_method, name=r"\Phi^{(r)}")
exponent

# %% [markdown]
# A Gaussian in $u$ is the Fourier transform of a Gaussian in $z$. So $\hat{\mathbf Q}_u$ is the covariance of the fields, which is no
# longer the overlap of the weights.

# %%
potential = exponent.then(rules.inverse_fourier)
potential

# %% [markdown]
# ## Replica symmetry
#
# All four matrices get the RS form, in the parameters of the paper's Appendix B.2: a $\chi$ on the identity and a $q$
# on the matrix of ones, with a subscript $w$ or $u$, and a hat on those of the conjugates. The paper's signs are such
# that every parameter comes out positive for independent data.

# %%
show(rotational.ansatz(steps=0)[rotational.dual_matrix], r"\mathbf{Q}_u")

# %% [markdown]
# The prior and the constraint are [as before](21_rs.ipynb). What is new is the trace of $F$. The matrices share their eigenvectors, so
# it is a sum over pairs of eigenvalues: one pair for the uniform vector, and $r-1$ alike.

# %%
rs = potential.then(rules.impose_ansatz, rotational.ansatz(steps=0))
coupling = rs.part("T", next(t for t in rs.expr.args if t.has(Haar)))
eigenvalues = coupling.then(rules.trace_by_eigenvalues)
eigenvalues

# %%
eigenvalues.then(rules.replica_limit, equation=76, name=r"\mathcal{A}_0")

# %% [markdown]
# With the other terms, this gives eq. (75), which is the RS half of eq. (37) in the main text. Those with $\hat\chi_w$ and
# $\hat q_w$ make up $\mathcal A_w$ of eq. (77), and those with $\hat\chi_u$ and $\hat q_u$ make up $\alpha\mathcal A_u$ of
# eq. (78).

# %%
rotational.free_energy(steps=0).since(rotational.potential(), folded=True)

# %% [markdown]
# ## One step
#
# Each matrix gains a coefficient $v$ on its blocks, and there are now three pairs of eigenvalues. The paper calls the
# block size $m$ in this appendix; we keep $x$.

# %%
blocks = potential.then(rules.impose_ansatz, rotational.ansatz(steps=1))
coupling = blocks.part("T", next(t for t in blocks.expr.args if t.has(Haar)))
eigenvalues = coupling.then(rules.trace_by_eigenvalues)
eigenvalues

# %%
eigenvalues.then(rules.replica_limit, equation=84, name=r"\mathcal{A}_0")

# %% [markdown]
# In the whole free energy, the terms with $\hat\chi_w$, $\hat v_w$ and $\hat q_w$ make up $\mathcal A_w$ of eq. (85). Those with
# $\hat\chi_u$, $\hat v_u$ and $\hat q_u$ make up $\alpha\mathcal A_u$ of eq. (86).

# %%
rotational.free_energy(steps=1).since(rotational.potential(), folded=True)

# %% [markdown]
# ## The function F
#
# Here is the cited formula. From now on $x$ and $y$ also name the two arguments of $F$, as in the paper.
# For orthogonal columns the Haar integral is a Bessel function, which gives a direct test of it.

# %%
definition = spectra.definition()
definition

# %%
haar_integral(definition.expr)

# %% [markdown]
# The spectrum enters the extremum only through $t = \langle\lambda/(\lambda+\zeta)\rangle_\rho$, at $\zeta = \Lambda_x\Lambda_y$.

# %%
stationary = spectra.stationarity(definition.expr.args[0])
show([list(stationary.values())], headings=[r"\Lambda_x", r"\Lambda_y"])

# %% [markdown]
# Multiplying the two gives $xy$ as a function of $t$, so $F$ depends on the product $xy$ alone, and $x\,\partial_xF = -t/2$. For
# independent entries the spectrum is that of Marchenko and Pastur, whose $t$ satisfies $(1-t)(\alpha-t) = \zeta t$.

# %%
iid = definition.then(spectra.solve_haar, spectra.MARCHENKO_PASTUR)
iid

# %% [markdown]
# *Orthogonal* data have $X^\top X = \alpha I$ when $\alpha\ge1$,

# %%
definition.then(spectra.solve_haar, spectra.ORTHOGONAL_COLUMNS)

# %% [markdown]
# and $XX^\top = I$ when $\alpha\le1$.

# %%
definition.then(spectra.solve_haar, spectra.ORTHOGONAL_ROWS)

# %% [markdown]
# The square root shows that $F$ has a second branch. At small $xy$ it starts as for independent entries.

# %%
orthogonal = spectra.haar_function(spectra.ORTHOGONAL_ROWS).expr
show(sp.series(orthogonal, spectra.second, 0, order + 1).removeO(), "F")

# %% [markdown]
# ## Back to independent entries
#
# Put in the Marchenko–Pastur $F$, and give the hatted parameters their old names, as in eq. (87). The free energy is then quadratic in
# the six unhatted ones, and is stationary at the values of eq. (88).

# %%
function = Haar.given_by(sp.Lambda(spectra.ARGUMENTS, iid.expr))
definitions = {Haar: function} | rotational.renaming(steps=1)
renamed = rotational.free_energy(steps=1).then(rules.substitute, definitions)
point = stationary_point(renamed.expr, *rotational.unhatted(steps=1))
renamed

# %%
show(
    [[name, sp.factor(point[name])] for name in rotational.unhatted(1)],
    headings=[r"\text{parameter}", r"\text{stationary value}"],
)

# %%
reduced = renamed.then(
    rules.extremise, *rotational.unhatted(steps=1), equation=89
)
reduced

# %% [markdown]
# This is eq. (65) again.

# %%
equal(reduced.expr, free_energy.free_energy(steps=1).expr)

# %% [markdown]
# The same two steps without blocks rename the parameters as in eq. (80), and put in the stationary values of eq. (81).

# %%
symmetric = rotational.reduction(steps=0)
assert equal(symmetric.expr, free_energy.free_energy(steps=0).expr)
symmetric.since(rotational.free_energy(steps=0))

# %% [markdown]
# ## Zero temperature
#
# On the sphere, $\hat{\mathbf Q}$ is eliminated as before. All the terms but the constraint are then the trace of one
# function $h$ of the eigenvalues $x$, $y$ and $c$ of $\mathbf Q$, $\mathbf Q_u$ and $\hat{\mathbf Q}_u$.

# %%
opened = multipliers.opened(multipliers.without_conjugate())
opened.since(rotational.potential())

# %% [markdown]
# A margin needs the second branch of $F$. Rather than choose a branch, we write $F$ out and keep its multipliers as
# order parameters. The logarithms of $x$ cancel, and $y$ can be eliminated.

# %%
without_y = opened.then(rules.extremise, spectra.second)
without_y

# %% [markdown]
# What is left is linear in $x$, whose eigenvalues are free but for $\operatorname{Tr}\mathbf Q = r$. So $\Lambda_x$
# is the same for all of them, and $x$ may be set to 1. In terms of $G = 1/\Lambda_y$, which passes smoothly through
# zero where the branches meet:

# %%
change = {spectra.first: 1, Lambda_y: 1 / multipliers.G}
compact = without_y.then(rules.substitute, change).then(
    rules.separate_logarithms
)
compact

# %% [markdown]
# $G$ becomes a Parisi matrix, with coefficients $G_0$, $G_1$ and $G$, and the rules of the last sections give the free energy.

# %%
assert compact.expr in [
    line.expr for line in multipliers.spherical_potential().steps
]
multipliers.spherical_free_energy(steps=0).since(opened, folded=True)

# %% [markdown]
# Above capacity the private variance of the fields is $\chi/\beta$. The terms balance if $\Lambda_x$ and $G$ grow as $\beta$, and the
# coefficients of the blocks as $\beta^2$.

# %%
show(
    list(multipliers.scaling(steps=1).items()),
    headings=[r"\text{parameter}", r"\text{is replaced by}"],
)


# %%
def ground_state(steps):
    scaling = loss.boltzmann_factor() | multipliers.scaling(steps)
    cold = multipliers.spherical_free_energy(steps).then(
        rules.substitute, scaling
    )
    peak = cold.then(rules.laplace_method, u)
    return peak.then(rules.take_limit, beta, equation=38, name="e")


ground_state(steps=0)

# %%
one_step = ground_state(steps=1)
one_step.since(multipliers.spherical_potential(), folded=True)

# %%
assert one_step.expr == multipliers.generic_energy(steps=1).expr
assert all(
    step.check() for step in (*reduced.steps, *compact.steps, *one_step.steps)
)
print("all steps checked")

# %% [markdown]
# Here $q_0$ and $\Delta$ are variances of the fields, between clusters and within one, and no longer add up to 1.
#
# ## Where this stops
#
# The formula for $F$ needs $\Lambda + g\lambda$ to stay positive over the spectrum. If it did not, the weights would
# condense on an extreme eigenvector, and the calculation would have to allow for that.
#
# ## Exercise
#
# Expand the $F$ of orthogonal columns in $xy$. At which order does it first differ from that of independent data, and by how much?

# %% jupyter={"outputs_hidden": true, "source_hidden": true} tags=["hide-cell"]
# Solution
from derivations.symbols import alpha

orthogonal = spectra.haar_function(spectra.ORTHOGONAL_COLUMNS).expr
series = sp.series(orthogonal, spectra.second, 0, 3).removeO()
difference = sp.expand(series - iid.expr)
assert difference == -alpha * (spectra.first * spectra.second) ** 2 / 4
fold("The answer", show(difference, r"F_\mathrm{orthogonal} - F_\mathrm{iid}"))
