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
#
# ## One point
#
# At four samples per dimension, first with RS and then with 1RSB:

# %%
import matplotlib.pyplot as plt
import mpmath
import numpy as np

from numerics import ground_state, plot_style, saddle_point_equations

plt.rcParams.update(plot_style())
rs = ground_state(4, "rs", digits=30)
rs

# %%
one_step = ground_state(4, "1rsb", digits=30)
one_step

# %% [markdown]
# The derived equations can be evaluated anywhere. At the order parameters above they vanish, to the rounding of those
# thirty digits.

# %%
equations = saddle_point_equations(4, "1rsb", digits=3)
residuals = equations.residuals(**one_step.order_parameters)
assert max(map(abs, residuals)) < 1e-29
print([mpmath.nstr(residual, 3) for residual in residuals])

# %% [markdown]
# ## The true maximum and its impostor
#
# The 1RSB functional contains RS: at $q_0\to1$, or at $\Omega\to0$, it equals the RS functional, and at the RS value
# of $\chi$ it is flat in $\log\Omega$. A root finder is as happy there as at the maximum. The plot follows the ridge
# between the two, on which the stiff combination $\chi(1+\Omega(1-q_0))$ barely moves.

# %%
chi, Omega, q0 = map(float, one_step.order_parameters.values())
rs_chi = float(rs.order_parameters["chi"])
value = saddle_point_equations(4, "1rsb", digits=8).value
omegas = np.geomspace(1e-3, 1e3, 40)
energies = [value(rs_chi / (1 + t * (1 - q0)), t, q0) for t in omegas]
assert abs(energies[0] - rs.energy) < 1e-4
assert 0 < one_step.energy - max(energies) < 1e-3

plt.semilogx(omegas, energies)
plt.plot(Omega, one_step.energy, "o", label="1RSB maximum")
plt.axhline(float(rs.energy), color="gray", linestyle=":", label="RS energy")
plt.gca().set(xlabel=r"$\Omega$", ylabel="1RSB functional")
plt.legend()
plt.show()

# %% [markdown]
# The solver accepts only a strict maximum that lies above RS.
#
# ## The curve
#
# This is the complexity of the paper's figure 1, on linear and on logarithmic axes.

# %%
alphas = [*np.geomspace(2.1, 12, 14), *np.geomspace(20, 1e4, 7)]
curves = {
    ansatz: [
        ground_state(alpha, ansatz, digits=6).rademacher for alpha in alphas
    ]
    for ansatz in ("rs", "1rsb")
}
assert all(
    low < high for low, high in zip(curves["1rsb"], curves["rs"], strict=True)
)

figure, (near, far) = plt.subplots(1, 2, figsize=(7, 3.3))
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
far.set(xscale="log", yscale="log")
near.legend()
plt.show()

# %%
print(f"{'α':>6} {'RS':>12} {'1RSB':>12} {'√α·R, 1RSB':>12}")
for alpha in ("2", "3", "10", "1e2", "1e4", "1e8", "1e12"):
    first, second = (
        ground_state(alpha, ansatz, digits=12).rademacher
        for ansatz in ("rs", "1rsb")
    )
    row = first, second, second * float(alpha) ** 0.5
    print(f"{alpha:>6}", *(f"{float(value):12.6g}" for value in row))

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
print(f"{'α':>6} {'RS':>14} {'1RSB':>14}    (κ = −1)")
for alpha in (12, 13, 14):
    energies = [
        ground_state(alpha, ansatz, kappa=-1, digits=10).to_dict()["energy"]
        for ansatz in ("rs", "1rsb")
    ]
    print(f"{alpha:>6} {energies[0]:>14} {energies[1]:>14}")

# %% [markdown]
# Just above capacity, at a small negative margin, the 1RSB functional has two maxima that exchange places. The energy
# follows the higher one, so it is continuous while the order parameters jump.

# %%
for alpha in ("2.0838", "2.0839", "2.0840", "2.0841"):
    record = ground_state(alpha, kappa="-0.025", digits=5).to_dict()
    print(alpha, record["energy"], record["order_parameters"])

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
assert abs(4 * H(sp.sqrt(2 * rs_chi)).evalf() - rs.energy) < 1e-14
show(symbols.alpha * given_up, "e")
