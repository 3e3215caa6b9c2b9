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
# # The binary perceptron
#
# **Question.** How well can weights $\pm1$ fit random labels?
#
# **Equations.** (53) and (65) for binary weights, and the paper's figure 2. The results are replica-level.

# %% tags=["parameters"]
# Parameters: change them, and run the chapter again.
load = 2  # the α at which the temperature is lowered, from about 1.5 to 4

# %% [markdown]
# ## The RS free energy
#
# The prior integral becomes a sum over two values, and $w^2 = 1$. The multiplier $\hat Q$ cancels, as there is no norm left to fix.

# %%
import matplotlib.pyplot as plt
import numpy as np
import sympy as sp

from derivations import (
    BINARY,
    STEP,
    LabelAverage,
    Line,
    Model,
    equal,
    fold,
    formulate,
    rules,
    show,
)
from derivations.stages import finite_temperature as thermal
from derivations.stages import free_energy
from derivations.symbols import (
    Q,
    alpha,
    beta,
    constraint,
    q0_hat,
    q1,
    v,
    x,
    y,
    z,
)
from numerics import (
    capacity,
    finite_temperature,
    ground_state,
    plot_style,
    show_plot,
    show_table,
)

plt.rcParams.update(plot_style())
generic = free_energy.free_energy(steps=0).then(rules.substitute, {Q: 1})
summed = generic.then(rules.discrete_prior, (-1, 1))
summed

# %%
binary = summed.then(rules.separate_logarithms)
binary

# %% [markdown]
# For the step cost, the thermal average is the chance that a sample is right, plus $e^{-\beta}$ times the chance that it is wrong.

# %%
rs = thermal.for_loss(binary, STEP, steps=0)
assert rs.expr == formulate(Model(BINARY)).expr
rs.since(binary, folded=True)

# %% [markdown]
# ## The entropy goes negative
#
# The weights carry the counting measure, so the entropy $s = \beta^2\,\partial_\beta\Phi$ is the logarithm of a
# number of states, and cannot be negative. The RS entropy does go negative, at a $\beta^*$ where $\Phi$ peaks.

# %%
betas = np.linspace(1, 6, 21)
states = [
    finite_temperature(load, b, weights="binary", digits=8) for b in betas
]
frozen = ground_state(load, weights="binary", digits=20)
star = frozen.order_parameters["beta_star"]
assert all((s.entropy > 0) == (s.beta < float(star)) for s in states)

figure, (top, bottom) = plt.subplots(2, figsize=(4.8, 6.2))
top.plot(betas, [state.free_energy for state in states], "--", label="RS")
top.plot([star, 6], [frozen.energy] * 2, label="frozen")
bottom.plot(betas, [state.entropy for state in states], "--")
bottom.plot([star, 6], [0, 0])
top.set(xlabel=r"$\beta$", ylabel=rf"free energy at $\alpha = {load}$")
bottom.set(xlabel=r"$\beta$", ylabel="entropy")
top.legend()
show_plot(
    "The RS free energy and entropy against β. The free energy peaks where "
    "the entropy crosses zero, and the frozen solution stays at that point."
)

# %% [markdown]
# ## Why it freezes
#
# Beyond $\beta^*$ the system has run out of states, and each cluster is a single point: $q_1 = 1$ and
# $\hat q_1\to\infty$. Put that into the 1RSB free energy. In the constraint term there is no thermal noise left, so
# the power $x$ simply multiplies $\beta$.

# %%
one_step = free_energy.with_prior(BINARY, steps=1)
boltzmann = {constraint: sp.Lambda((y, z), sp.exp(-beta * v(y * z)))}
pointlike = one_step.then(rules.substitute, boltzmann | {q1: 1})
pointlike.since(free_energy.free_energy(steps=1), folded=True)

# %% [markdown]
# In the prior term, the field is huge, so $(2\cosh h)^x\to e^{x|h|}$. Under the wide Gaussian $\xi_1$, each sign of
# $h$ has its own peak, far from the other, and $e^{x|h|}$ may be replaced by the sum $e^{xh} + e^{-xh}$. The average
# over $\xi_1$ is then elementary.

# %%
from derivations.symbols import xi1

constraint_term, rest = pointlike.expr.as_independent(
    LabelAverage, as_Add=True
)[::-1]
(power,) = (p for p in rest.atoms(sp.Pow) if p.exp == x)
(field,) = (function.args[0] for function in power.atoms(sp.cosh))
two_peaks = rest.xreplace({power: sp.exp(x * field) + sp.exp(-x * field)})
averaged = Line(r"\Phi_w", two_peaks).then(rules.integrate_gaussian, xi1)
averaged

# %% [markdown]
# The terms in $\hat q_1$ cancel. What is left is the RS free energy at the inverse temperature $x\beta$, with
# $x^2\hat q_0$ for $\hat q_0$.

# %%
warmer = binary.expr.replace(constraint, boltzmann[constraint])
warmer = warmer.subs({beta: x * beta, q0_hat: x**2 * q0_hat})
assert not equal(averaged.expr + constraint_term, warmer.subs(x, 1))
equal(averaged.expr + constraint_term, warmer)

# %% [markdown]
# So the extremum over $x$ is the extremum of the RS free energy over temperature: $x = \beta^*/\beta$, and the free
# energy stays at $\Phi^\mathrm{rs}(\beta^*)$ all the way down. That is the ground-state energy. The solver just takes
# $\beta$ as a third order parameter.

# %%
frozen

# %% [markdown]
# ## The capacity
#
# As $\alpha$ comes down, $\beta^*$ diverges. The capacity is where the entropy of the zero-energy solutions vanishes.

# %%
entropy = thermal.without_errors(rs)
entropy.since(rs)

# %%
vanishing = entropy.then(rules.solve_linear, alpha, name=r"\alpha_c")
assert vanishing.expr == formulate(Model(BINARY), quantity="capacity").expr
vanishing

# %%
capacity(weights="binary", digits=25)

# %% [markdown]
# ## The curve
#
# This is the complexity of the paper's figure 2, on linear and on logarithmic axes.

# %%
alphas = [*np.linspace(0.84, 6, 18), *np.geomspace(10, 1e4, 7)]
curve = [ground_state(a, weights="binary", digits=6).rademacher for a in alphas]
assert curve == sorted(curve, reverse=True)
figure, (near, far) = plt.subplots(2, figsize=(4.8, 6.2))
for axes in (near, far):
    axes.plot([0.1, 0.833, *alphas], [1, 1, *curve], "C0")
    axes.set(xlabel=r"$\alpha$")
near.set(xlim=(0, 6), ylim=(0.3, 1.03), ylabel="Rademacher complexity $R$")
far.set(xscale="log", yscale="log", ylabel="$R$")
show_plot(
    "R against α for binary weights, on linear and on logarithmic axes. It is"
    " 1 up to α = 0.833, and then falls as the inverse root of α."
)

# %%
rows = [
    (f"1e{n}", ground_state(10**n, weights="binary").rademacher * 10 ** (n / 2))
    for n in (2, 4, 8, 12)
]
show_table({"α": "", "√α·R": ".9f"}, rows)

# %% [markdown]
# Unlike the sphere's, this $\sqrt\alpha\,R$ settles on [a constant](42_constant.ipynb#Binary-weights).
#
# ## Where this stops
#
# The frozen solution is the RS one at $\beta^*$, so it needs RS to be
# [stable](41_stability.ipynb#Is-the-frozen-solution-unstable?) there, and `status` says whether it is. At $\kappa = 0$ it was, at
# every $\alpha$ that we tried. At margins above about 1.45 it is not, over a range of $\alpha$, and the frozen energy is
# then only a bound.
#
# ## Exercise
#
# Bound the capacity by the $\alpha$ at which the *mean* number of solutions drops to one. Obtain it from the entropy above.

# %% jupyter={"outputs_hidden": true, "source_hidden": true} tags=["hide-cell"]
# Solution
from derivations.symbols import kappa, q0

# With no overlap between replicas, the quenched entropy is the annealed one.
# It vanishes at α = 1, which is above the capacity 0.833.
annealed = entropy.expr.subs({q0: 0, q0_hat: 0, kappa: 0})
assert sp.solve(annealed, alpha) == [1]
fold("The answer", show(annealed, r"s_\mathrm{annealed}"))
