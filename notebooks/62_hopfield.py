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
# # Hopfield's capacity
#
# **Question.** A network stores random patterns by Hebb's rule. How many can it hold for each neuron, and still recall one?
#
# This chapter adds two things to the [tutorial](60_spin_glass.ipynb): an order parameter for a magnetisation, and disorder
# that does not enter the exponent linearly. The result assumes replica symmetry.

# %% tags=["parameters"]
# Parameters: change them, and run the chapter again.
given = {
    "alpha": 0.03,
    "beta": 2,
}  # where recall is solved at a finite temperature

# %% [markdown]
# ## The Hamiltonian
#
# There are $d$ neurons $w_i = \pm1$. Each pattern lowers the energy by the square of its overlap with them. We follow one pattern,
# and flip the neurons so that it is $(1, \dots, 1)$. The other $m = \alpha d$ have overlaps of order $1/\sqrt d$, which by the central
# limit theorem do not depend on the law of their entries $X_{\mu i}$. We postulate that, and take the entries to be Gaussian.

# %%
import matplotlib.pyplot as plt
import numpy as np
import sympy as sp

from derivations import (
    Functional,
    GaussianAverage,
    Line,
    PriorAverage,
    Within,
    fold,
    rules,
)
from derivations.stages import free_energy
from derivations.symbols import (
    X,
    a,
    alpha,
    beta,
    d,
    i,
    m,
    mu,
    q0,
    q0_hat,
    r,
    u,
    w,
    xi0,
)
from numerics import plot_style, show_plot, solve

plt.rcParams.update(plot_style())
spin, pattern = sp.IndexedBase(w), sp.IndexedBase(X)
recalled = sp.Sum(spin[i], (i, 1, d)) ** 2
others = sp.Sum(sp.Sum(pattern[mu, i] * spin[i], (i, 1, d)) ** 2, (mu, 1, m))
hamiltonian = -recalled / (2 * d) - others / (2 * d)
partition = PriorAverage(sp.exp(-beta * hamiltonian), spin[i], [(i, 1, d)])
moment = Line(
    r"\mathbb E\,\mathcal Z^r",
    GaussianAverage(partition**r, pattern[mu, i], [(mu, 1, m), (i, 1, d)]),
    origin="definition",
)
moment

# %% [markdown]
# ## The average over the patterns
#
# The patterns are independent, so their average is a power. Each one is seen only through the $r$ fields
# $z^a = \sum_i X_i w_i^a/\sqrt d$, which are Gaussian.

# %%
fields = (
    moment.then(rules.exponent_to_product, mu)
    .then(rules.replicate)
    .then(rules.reorder, w, X)
    .then(rules.factorise, mu)
    .then(rules.gaussian_fields)
)
fields.since(moment)

# %% [markdown]
# Two kinds of sum still tie the sites together: the overlaps, and the magnetisations $M^a = \sum_i w_i^a/d$, which measure
# the recall. `introduce_order_parameter` takes the name of a new variable and the summand whose mean it is. It names the
# conjugate by adding `_hat`.

# %%
M, M_hat = sp.symbols("M M_hat", real=True)
potential = (
    fields.then(rules.introduce_overlaps)
    .then(rules.introduce_order_parameter, M, spin[i, a])
    .then(rules.factorise, i)
    .then(rules.saddle_point_method, name=r"\Phi^{(r)}")
)
potential.since(fields)

# %% [markdown]
# ## Replica symmetry
#
# The ansatz gives all replicas one magnetisation. The replicas of a neuron decouple as in the tutorial, and those of a field
# split into a shared Gaussian and a private one.

# %%
ansatz = {
    free_energy.overlap_matrix: free_energy.overlaps(0, 1),
    free_energy.conjugate_matrix: free_energy.conjugate_overlaps(0),
    M: M,
    M_hat: M_hat,
}
decoupled = (
    potential.then(rules.impose_ansatz, ansatz)
    .then(rules.trace)
    .then(rules.sum_over_blocks)
    .then(rules.hubbard_stratonovich, xi0)
    .then(rules.reorder, xi0, w)
    .then(rules.exponent_to_product)
    .then(rules.split_gaussian)
    .then(rules.factorise, a)
)
decoupled.since(potential)

# %% [markdown]
# After the limit $r\to0$, the patterns' integrals are Gaussian. `part` starts a side calculation, and `insert` brings it back.

# %%
slope = (
    decoupled.then(rules.replica_limit, name=r"-\beta f")
    .then(rules.discrete_prior, (-1, 1))
    .then(rules.integrate_gaussian, u)
    .then(rules.separate_logarithms)
)
variance = slope.part("V", GaussianAverage(xi0**2, xi0))
free = slope.then(
    rules.insert, variance.then(rules.integrate_gaussian, xi0)
).then(rules.multiply, -1 / beta, name="f")
free.since(decoupled)

# %% [markdown]
# At a finite temperature there are several stationary points: recall, its mirror image, a spin glass with $M = 0$, and an unstable
# point between them. A `start` chooses.

# %%
solve(
    Functional(free, [M, M_hat, q0, q0_hat]),
    given,
    {"M": 0.95, "M_hat": 1.9, "q0": 0.9, "q0_hat": 0.2},
)

# %% [markdown]
# ## Zero temperature
#
# Stationarity in $M$ gives $\hat M = \beta M$. As $\beta\to\infty$, the susceptibility $\chi = \beta(1 - q_0)$ stays finite, and so does
# the noise $\sigma = \sqrt{\hat q_0}/\beta$ that the other patterns put on a neuron.

# %%
chi, sigma = Within("chi", 0, 1), sp.Symbol("sigma", positive=True)
conjugate = free.then(rules.differentiate, M, name=r"\partial_M f").then(
    rules.solve_linear, M_hat, name=r"\hat M"
)
scaling = {
    M_hat: conjugate.expr,
    q0: 1 - chi / beta,
    q0_hat: beta**2 * sigma**2,
}
energy = (
    free.then(rules.substitute, scaling, uses=[conjugate])
    .then(rules.tidy)
    .then(rules.aligned, beta)
    .then(rules.take_limit, beta, name="e")
    .then(rules.integrate_gaussian, xi0)
)
energy.since(free)

# %% [markdown]
# ## The capacity
#
# Recall exists while the three saddle-point equations have a solution with $M\ne0$. In terms of the ratio $t = M/\sigma$ of
# signal to noise, each is linear in one unknown. The first gives $\sigma$, the second $\chi$, and the third $\alpha$.

# %%
t = sp.Symbol("t", positive=True)
known, last = {M: t * sigma}, energy
found = []
for variable, unknown in ((M, sigma), (sigma, chi), (chi, alpha)):
    equation = energy.then(
        rules.differentiate, variable, name=rf"\partial_{sp.latex(variable)} e"
    )
    for symbol, value in known.items():
        if equation.expr.has(symbol):
            equation = equation.then(
                rules.substitute, {symbol: value}, uses=found
            )
    last = equation.then(rules.solve_linear, unknown, name=sp.latex(unknown))
    known[unknown] = last.expr
    found = [last]
last.since(energy)

# %% [markdown]
# Each $t$ belongs to one $\alpha$, and the capacity is the largest.

# %%
recall = t * known[sigma]
load = Functional(last, [t], observables={"M": recall})
capacity = solve(load, digits=30)
capacity

# %%
ratios = np.geomspace(0.3, 30, 600)
loads, overlaps = sp.lambdify(t, [last.expr, recall], "scipy")(ratios)
stable = ratios > float(capacity.order_parameters["t"])
plt.plot(loads[stable], overlaps[stable], label="recall")
plt.plot(loads[~stable], overlaps[~stable], "--", label="unstable")
plt.plot(float(capacity.value), float(capacity.M), "ko")
plt.xlabel(r"patterns per neuron, $\alpha$")
plt.ylabel("overlap $M$ with the pattern")
plt.legend()
assert abs(loads.max() - float(capacity.value)) < 1e-5
show_plot(
    "The overlap with the pattern against α. The branch of recall stays near "
    "1 up to α = 0.138, where it meets an unstable branch and ends."
)

# %% [markdown]
# Recall ends with a jump: at the capacity, only 1.6% of the neurons are wrong. Replica symmetry is slightly broken there, and one step
# moves the capacity to 0.138186 (Steffan and Kühn, 1994, quoted second-hand).
#
# ## Exercise
#
# Solve the three equations together at $\alpha = 0.1$, and confirm that the solution lies on the curve.

# %% jupyter={"outputs_hidden": true, "source_hidden": true} tags=["hide-cell"]
# Solution
state = solve(
    Functional(energy, [M, sigma, chi]),
    {"alpha": 0.1},
    {"M": 1, "sigma": 0.3, "chi": 0.02},
)
point = state.order_parameters
assert abs(last.expr.subs(t, point["M"] / point["sigma"]).evalf() - 0.1) < 1e-13
fold("The answer", state)
