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
# # Finite temperature
#
# **Question.** At which temperature does replica symmetry break, and how does the free energy reach the ground state?
#
# **Equations.** (53), (59), (65) and (69), solved for the step cost. The results are replica-level.

# %% tags=["parameters"]
# Parameters: change them, and run the chapter again.
load = 4  # the α at which the sphere is cooled, above 2
betas = (1, 10, 100, 1000)  # on the way to its ground state

# %% [markdown]
# ## Free energy, energy and entropy
#
# On the sphere, with the step cost, the RS free energy is the maximum of this function of $q_0$.

# %%
import matplotlib.pyplot as plt

from derivations import BINARY, STEP, Sphere, fold, rules, show
from derivations.stages import finite_temperature as thermal
from derivations.stages import free_energy, stability
from numerics import (
    curve,
    finite_temperature,
    ground_state,
    instability,
    plot_style,
    show_plot,
    show_table,
    table,
)

plt.rcParams.update(plot_style())
rs = thermal.for_loss(free_energy.spherical_free_energy(steps=0), STEP, steps=0)
rs.since(free_energy.spherical_free_energy(steps=0), folded=True)

# %% [markdown]
# The energy is $\partial_\beta(\beta\Phi)$, and the entropy is $\beta(e-\Phi)$. At the saddle point only the explicit $\beta$ counts.

# %%
show(rules.linearity(thermal.thermodynamics(rs)["energy"]), "e")

# %%
finite_temperature(1, 2, digits=20)

# %% [markdown]
# The entropy is negative, and rightly so: it is the logarithm of a share of the sphere.
#
# ## When RS breaks down
#
# At $x = 1$ the 1RSB free energy is the RS one, whatever $q_1$ is. Breaking the symmetry pays if its slope in $x$
# there has the wrong sign. Take a small $\delta = q_1-q_0$. It moves a variance $\delta$ out of the thermal average
# $Z$ and into $\xi_1$. With $Z_n$ for the $n$-th derivative of $Z$ in the field, each sample then contributes this to
# the slope:

# %%
first, second = stability.cluster_entropy()
show(first * stability.delta + second * stability.delta**2)

# %% [markdown]
# The terms of first order cancel, by the RS equation. The sign of the second order is that of the **replicon**,
#
# $$\lambda = 1 - \alpha\,\mathbb E\left[(\partial_h^2\log Z_\mathrm{out})^2\right]\mathbb E\left[(\partial_h^2\log Z_w)^2\right],$$
#
# where the last factor is $(1-q_0)^2$ on the sphere. The expansion is derived for both kinds of weights, and checked.

# %%
spherical, binary = (stability.splitting(p, STEP) for p in (Sphere(), BINARY))
fold(
    "The expansion, on the sphere and for binary weights",
    spherical.since(free_energy.spherical_free_energy(1)),
    binary.since(free_energy.free_energy(1)),
)

# %% [markdown]
# RS is locally stable while $\lambda>0$. The de Almeida–Thouless line is where it vanishes.

# %%
point = instability(5, digits=10)
point

# %% [markdown]
# ## The phase diagram
#
# On the sphere, symmetry breaks at that line. It dips below the capacity, and returns to $\alpha = 2$ only at $T = 0$:
# just below capacity, cooling breaks the symmetry and then restores it.
#
# At $\kappa = 0$, as drawn here, binary weights [freeze](31_binary.ipynb#Why-it-freezes) first, at a
# higher temperature, so their line lies where RS has failed already.
#
# Both lines are slow to compute, so they come from the [tables](../book/tables.md). The point above is one of their entries.

# %%
lines = {
    weights: {
        1 / entry.beta: float(entry.alpha)
        for entry in table("thresholds", weights=weights, kappa=0)
        if entry.quantity == "instability"
    }
    for weights in ("spherical", "binary")
}
assert abs(lines["spherical"][1 / point.beta] - point.alpha) < 1e-9

figure, panels = plt.subplots(2, figsize=(4.8, 6.2))
for axes, (weights, line) in zip(panels, lines.items(), strict=True):
    axes.plot(line.values(), line.keys(), "--", label="de Almeida–Thouless")
    axes.set(
        xlim=(0, 8),
        ylim=(0, 0.6),
        xlabel=r"$\alpha$",
        ylabel=r"temperature $1/\beta$",
        title=f"{weights} weights",
    )
    axes.text(0.4, 0.5, "RS")
alphas = [0.8331, 0.84, 0.9, 1.1, 1.5, 2, 3, 4, 5]
states = [ground_state(a, weights="binary", digits=4) for a in alphas]
panels[1].plot(
    alphas,
    [1 / s.order_parameters["beta_star"] for s in states],
    label="zero entropy",
)
panels[0].text(5.5, 0.1, "broken")
panels[1].text(5.5, 0.25, "frozen")
panels[1].legend(loc="lower right")
show_plot(
    "Temperature against α, for spherical and for binary weights. RS holds at"
    " the upper left. Binary weights freeze before they reach the de "
    "Almeida–Thouless line."
)

# %% [markdown]
# ## One step
#
# Past the line, 1RSB has a solution of its own, with a higher free energy. Before it there is none, and the record's
# `solution` says `rs`.

# %%
finite_temperature(load, 10, "1rsb", digits=12)

# %%
print("at β = 2:", finite_temperature(load, 2, "1rsb").solution)

# %% [markdown]
# At a large margin, binary weights too can cross the line before they freeze. There is then a solution with
# $q_1<1$. Its entropy turns negative in its turn, its free energy starts to fall, and the frozen solution overtakes it.

# %%
states = (
    finite_temperature(2, beta, "1rsb", weights="binary", kappa=3, digits=6)
    for beta in (5, 8)
)
show_table(
    ["β", "solution", "Φ"],
    [(s.beta, s.solution, s.free_energy) for s in states],
)

# %% [markdown]
# ## Towards the ground state
#
# The RS free energy comes down to the RS ground state, slowly: to leading order the gap is $-s/\beta$, of order $\log\beta/\beta$.

# %%
ground = ground_state(load, "rs", digits=6)
cooling = curve(load, beta=betas, digits=6)
assert all(state.free_energy > ground.energy for state in cooling)
rows = [(s.beta, s.free_energy, s.energy, s.status) for s in cooling]
rows.append(("∞", ground.energy, ground.energy, ground.status))
show_table(["β", "Φ", "e", "status"], rows)

# %% [markdown]
# ## Where this stops
#
# The replicon sees only small changes of the overlap. Symmetry can also break with a jump, as it does for binary
# weights; the 1RSB solver looks for that too. Whether one step is enough is the question of the [chapter on
# stability](41_stability.ipynb).
#
# ## Exercise
#
# At infinite temperature every sample is wrong with probability $\frac12$, so $e = \alpha/2$. Find the correction of first
# order in $\beta$, and compare it with the solver at $\alpha = 3$ and $\beta = 0.01$.

# %% jupyter={"outputs_hidden": true, "source_hidden": true} tags=["hide-cell"]
# Solution
import sympy as sp

from derivations.symbols import alpha, beta, kappa, q0

# When it is hot the replicas do not overlap: each sample is a two-level system.
energy = thermal.thermodynamics(rs)["energy"].subs({q0: 0, kappa: 0})
warm = sp.series(energy, beta, 0, 2).removeO()
assert sp.expand(warm - alpha / 2 + alpha * beta / 4) == 0
solved = finite_temperature(3, "0.01").energy
assert abs(solved - warm.subs({alpha: 3, beta: 0.01})) < 1e-6
fold("The answer", show(warm, "e"))
