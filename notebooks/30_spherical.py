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
# # The spherical perceptron
#
# **Question.** How large is the Rademacher complexity of the perceptron, and how much does breaking replica symmetry
# change it?
#
# **Equations.** (28) and (29), as derived [at zero temperature](23_zero_temperature.ipynb), and the paper's figure 1. The
# results are replica-level: their digits are right for each ansatz, but no ansatz here is proved exact.

# %% tags=["parameters"]
# Parameters: change them, and run the chapter again.
alpha, kappa = 4, 0  # the point of the first two sections, above the capacity

# %% [markdown]
# ## One point
#
# At four samples per dimension, first with RS and then with 1RSB:

# %%
import matplotlib.pyplot as plt
import numpy as np

from derivations import fold
from numerics import (
    curve,
    ground_state,
    instability,
    plot_style,
    saddle_point_equations,
    show_plot,
    show_table,
    table,
)

plt.rcParams.update(plot_style())
rs = ground_state(alpha, "rs", kappa=kappa, digits=30)
rs

# %%
one_step = ground_state(alpha, "1rsb", kappa=kappa, digits=30)
one_step

# %% [markdown]
# The derived equations can be evaluated anywhere. At the order parameters above they vanish, to the rounding of those
# thirty digits.

# %%
equations = saddle_point_equations(alpha, "1rsb", kappa=kappa, digits=3)
residuals = equations.residuals(**one_step.order_parameters)
# Elsewhere the functional may be more sharply curved.
usual = (alpha, kappa) == (4, 0)
assert max(map(abs, residuals)) < (1e-29 if usual else 1e-24)
show_table(
    ["order parameter", "derivative of e in it"],
    zip(one_step.order_parameters, residuals, strict=True),
)

# %% [markdown]
# ## The true maximum and its impostor
#
# The 1RSB functional contains RS: at $q_0\to1$, or at $\Omega\to0$, it equals the RS functional, and at the RS value
# of $\chi$ it is flat in $\log\Omega$. A root finder is as happy there as at the maximum. The plot follows the ridge
# between the two, on which the stiff combination $\chi(1+\Omega(1-q_0))$ barely moves.

# %%
chi, Omega, q0 = map(float, one_step.order_parameters.values())
rs_chi = float(rs.order_parameters["chi"])
value = saddle_point_equations(alpha, "1rsb", kappa=kappa, digits=8).value
omegas = np.geomspace(1e-3, 1e3, 40)
energies = [value(rs_chi / (1 + t * (1 - q0)), t, q0) for t in omegas]
assert abs(energies[0] - rs.energy) < 1e-4 or not usual
assert 0 < one_step.energy - max(energies) < (1e-3 if usual else np.inf)

plt.semilogx(omegas, energies)
plt.plot(Omega, one_step.energy, "o", label="1RSB maximum")
plt.axhline(float(rs.energy), color="gray", linestyle=":", label="RS energy")
plt.gca().set(xlabel=r"$\Omega$", ylabel="1RSB functional")
plt.legend()
show_plot(
    "The 1RSB functional along a ridge, against Ω. It is flat at the RS "
    "energy for small Ω, and rises to its maximum further on."
)

# %% [markdown]
# The solver accepts only a strict maximum that lies above RS.
#
# ## The curve
#
# This is the complexity of the paper's figure 1, on linear and on logarithmic axes.

# %%
alphas = [*np.geomspace(2.1, 12, 14), *np.geomspace(20, 1e4, 7)]
curves = {
    ansatz: [ground_state(load, ansatz, digits=6).rademacher for load in alphas]
    for ansatz in ("rs", "1rsb")
}
assert all(
    low < high for low, high in zip(curves["1rsb"], curves["rs"], strict=True)
)

figure, (near, far) = plt.subplots(2, figsize=(4.8, 6.2))
for axes in (near, far):
    for ansatz, style in (("rs", "C2--"), ("1rsb", "C1-")):
        axes.plot(
            [0.5, 2, *alphas],
            [1, 1, *curves[ansatz]],
            style,
            label=ansatz.upper(),
        )
    axes.set(xlabel=r"$\alpha = m/d$")
near.set(xlim=(0.5, 12), ylim=(0.5, 1.03), ylabel="Rademacher complexity $R$")
far.set(xscale="log", yscale="log", ylabel="$R$")
near.legend()
show_plot(
    "R against α at RS and 1RSB, on linear and on logarithmic axes. Both are "
    "1 up to α = 2 and then fall, 1RSB the faster."
)

# %%
rows = []
for load in ("2", "3", "10", "1e2", "1e4", "1e8", "1e12"):
    first, second = (
        ground_state(load, ansatz, digits=12).rademacher
        for ansatz in ("rs", "1rsb")
    )
    rows.append((load, first, second, second * float(load) ** 0.5))
show_table(
    {"α": "", "R, RS": ".6g", "R, 1RSB": ".6g", "√α·R, 1RSB": ".6g"}, rows
)

# %% [markdown]
# Up to the capacity $\alpha = 2$ every labelling can be fitted, and $R = 1$. Beyond it RS falls as $\alpha^{-1/3}$. That cannot
# be right, since the VC bound (6) forces $R = O(\alpha^{-1/2})$. 1RSB comes much closer, but the last column shows that
# $\sqrt\alpha\,R$ still creeps upwards,
# [without bound](42_constant.ipynb#One-step-passes-the-constant).
#
# ## With a margin
#
# A margin $\kappa$ counts a sample as wrong unless $yz\ge\kappa$. The energy is then no longer a Rademacher complexity. At a
# negative margin the constraints are not convex even at capacity, and the two ansätze disagree about where the capacity is.

# %%
rows = [
    [
        n,
        *(
            ground_state(n, a, kappa=-1, digits=10).energy
            for a in ("rs", "1rsb")
        ),
    ]
    for n in (12, 13, 14)
]
show_table(["α, at κ = −1", "e, RS", "e, 1RSB"], rows)

# %% [markdown]
# Just above capacity, at a small negative margin, the 1RSB functional has two maxima that exchange places. The energy
# follows the higher one, so it is continuous while the order parameters jump.

# %%
rows = []
for load in ("2.0838", "2.0839", "2.0840", "2.0841"):
    state = ground_state(load, kappa="-0.025", digits=5)
    rows.append((load, state.energy, *state.order_parameters.values()))
show_table(["α, at κ = −0.025", "e", "χ", "Ω", "q₀"], rows)

# %% [markdown]
# ## The phase diagram
#
# `curve` sweeps the margin as readily as $\alpha$, and the capacity as readily as the energy. Below the capacity every
# sample can be fitted. Above it there are errors, and replica symmetry is broken.
#
# At a negative margin symmetry breaks earlier, while the energy is still zero: the solutions split into clusters before they
# vanish. `instability` gives that line at a finite temperature, so we take a very low one. The dots are capacities at full RSB, from
# the [tables](../book/tables.md).

# %%
edges = {
    ansatz: curve(kappa="-2:2:17", of="capacity", ansatz=ansatz, digits=6)
    for ansatz in ("rs", "1rsb")
}
margins, capacities = (
    edges["1rsb"].to_numpy()[n] for n in ("kappa", "capacity")
)
negative = margins[:8:2]
splitting = [instability(1000, kappa=k, digits=3).alpha for k in negative]
full = table("capacity", ansatz="full").to_numpy()
assert np.all(splitting < capacities[:8:2])

figure, axes = plt.subplots()
axes.fill_between(margins, capacities, 300, color="C1", alpha=0.12)
edges["rs"].plot(ax=axes, marker="", ls=":", color="C2", label="capacity, RS")
edges["1rsb"].plot(ax=axes, marker="", color="C1", label="capacity, 1RSB")
axes.plot(
    full["kappa"], full["capacity"], "ko", ms=4, label="capacity, full RSB"
)
axes.plot([*negative, 0], [*splitting, 2], "C0--", label="RS turns unstable")
axes.text(0.6, 3, "errors,\nbroken symmetry")
axes.text(-1.8, 0.6, "no error, RS stable")
axes.set(yscale="log", ylabel=r"$\alpha$", xlim=(-2, 2), ylim=(0.15, 300))
axes.legend()
show_plot(
    "The phase diagram in κ and α. The capacity falls as the margin grows. At"
    " a negative margin, RS turns unstable below it."
)

# %% [markdown]
# ## Where this stops
#
# Each further step of symmetry breaking can only raise the energy, so the 1RSB curve is, at the level of the replica
# method, an upper bound on $R$. It is not exact: above capacity [every finite number of steps is
# unstable](41_stability.ipynb#Zero-temperature:-a-kink).
#
# ## Exercise
#
# The RS functional charges a price for each sample that is [pulled to the
# margin](23_zero_temperature.ipynb#The-minimum-over-the-field), although such a sample is no error. Show that at the
# saddle point the energy counts only the samples that are given up: $e = \alpha H(\sqrt{2\chi} - \kappa)$.

# %% jupyter={"outputs_hidden": true, "source_hidden": true} tags=["hide-cell"]
# Solution
import sympy as sp

from derivations import H, ground_state_functional, show, symbols

# Adding χ·∂e/∂χ, which is zero at the saddle point, cancels the terms in 1/χ.
functional = ground_state_functional("rs")
counted = sp.expand(functional.expr + symbols.chi * functional.equations[0])
given_up = H(sp.sqrt(2 * symbols.chi) - symbols.kappa)
assert sp.simplify(counted - symbols.alpha * given_up) == 0
assert abs(alpha * H(sp.sqrt(2 * rs_chi) - kappa).evalf() - rs.energy) < 1e-14
fold("The answer", show(symbols.alpha * given_up, "e"))
