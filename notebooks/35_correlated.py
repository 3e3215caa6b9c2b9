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
# # Correlated data
#
# **Question.** Does the spectrum of the data change how much noise a perceptron can fit?
#
# **Equations.** (37) and (38), as [derived](24_rotational.ipynb#Zero-temperature). The paper gives no numbers for
# them. The results are replica-level.
#
# ## What a spectrum means here
#
# A spectrum is the law of the $\min(m, d)$ non-zero eigenvalues of $X^\top X$. Its shape is held fixed, and it is
# rescaled at each $\alpha$ so that the mean of all $d$ eigenvalues is $\alpha$, as for independent entries. It is
# given as `"orthogonal"`, as a list, or as a [file](../book/reference.md#spectrum-files). For the step cost, the RS functional is
# below. Its order parameters are $\chi$, the variance $q_0$ of the fields, and the multipliers $\Lambda$, $g$ and $g_0$ that
# the average over rotations brings in.

# %%
import matplotlib.pyplot as plt
import numpy as np

from derivations import BINARY, Model, Rotational, formulate, rules
from derivations.stages import large_margin
from numerics import capacity, ground_state, plot_style

plt.rcParams.update(plot_style())
formulate(Model(data=Rotational())).at({"alpha": 2}).derivation.previous

# %% [markdown]
# ## At zero margin the sphere does not notice
#
# The signs of $Xw$ depend only on the column space of $X$, and that is uniformly random whatever the spectrum. So
# every spectrum must give the same energy. Nothing in the equations makes this obvious.

# %%
energies = set()
for spectrum in ("iid", "orthogonal", [1, 2, 30]):
    record = ground_state(4, "1rsb", spectrum=spectrum, digits=20).to_dict()
    print(f"{record['spectrum']:14} {record['energy']}")
    energies.add(record["energy"])
assert len(energies) == 1

# %% [markdown]
# ## With a margin it does
#
# A test at $\kappa\ne0$: put 2000 quantiles of the Marchenko–Pastur density through the general code, and compare
# with the formulas for independent entries.

# %%
angles = np.linspace(0, np.pi, 200_001)
eigenvalues = 11 - 2 * np.sqrt(10) * np.cos(angles)  # at α = 10
density = np.sin(angles) ** 2 / eigenvalues
below = (np.cumsum(density) - density / 2) / density.sum()
quantiles = np.interp((np.arange(2000) + 0.5) / 2000, below, eigenvalues)

general = ground_state(10, "rs", kappa=1, spectrum=quantiles).energy
direct = ground_state(10, "rs", kappa=1).energy
assert abs(general - direct) < 1e-5
print(f"{float(general):.7f} and {float(direct):.7f}")

# %% [markdown]
# A margin sets a scale for the fields. Orthogonal samples do not compete for the same directions, and more of them
# can be stored. A wide spectrum lets the weights turn to its strong directions, but leaves fewer of them. The corners at a capacity
# of 1 are where the number of non-zero eigenvalues changes from $d$ to $m$.

# %%
margins = np.linspace(0, 2, 9)
wide = [1, 1, 1, 1, 20]
for spectrum, label in (
    ("orthogonal", "orthogonal"),
    ("iid", "independent"),
    (wide, "1, 1, 1, 1, 20"),
):
    values = [
        capacity(kappa=k, spectrum=spectrum, digits=6).capacity for k in margins
    ]
    assert values[0] == 2 and values == sorted(values, reverse=True)
    plt.plot(margins, values, "o-", markersize=3, label=label)
plt.gca().set(xlabel=r"margin $\kappa$", ylabel="capacity of the sphere")
plt.legend()
plt.show()

# %% [markdown]
# ## Orthogonal data at a large margin
#
# With orthogonal data above $\alpha=1$, the squared fields add up to $m$. At most $m/\kappa^2$ of them can reach
# $\kappa$, which bounds the energy from below. RS finds this bound at the edge $q_0=0$ of its domain:

# %%
large_margin.edge_energy().derivation

# %% [markdown]
# The edge is the maximum for as long as the energy falls on leaving it. At $\kappa=2$ that is up to
# $\alpha\approx1.68$. The bound is not attained, because the fields must also lie in the span of the data, and 1RSB
# sees the difference.

# %%
for ratio in ("1.3", "1.6", "2"):
    rs, one_step = (
        ground_state(ratio, ansatz, kappa=2, spectrum="orthogonal", digits=6)
        for ansatz in ("rs", "1rsb")
    )
    assert rs.energy < one_step.energy
    rs, one_step = rs.to_dict(), one_step.to_dict()
    symmetric = f"RS {rs['energy']} (q0 = {rs['order_parameters']['q0']})"
    print(f"α = {ratio:3}  {symmetric}, 1RSB {one_step['energy']}")

# %% [markdown]
# ## Binary weights notice it even at zero margin
#
# They cannot be rotated and rescaled to undo the spectrum. Without the sphere, $\hat{\mathbf Q}$ stays, and
# $\Lambda_x$ is a matrix like the others. The function of the eigenvalues is:

# %%
frozen = formulate(Model(BINARY, data=Rotational())).at({"alpha": 2})
next(s for s in frozen.derivation.steps if s.rule is rules.separate_logarithms)

# %% [markdown]
# The frozen solution is again the RS one at zero entropy.

# %%
for spectrum in ("orthogonal", "iid", wide):
    stored = capacity(weights="binary", spectrum=spectrum, digits=10).to_dict()
    fitted = ground_state(
        3, weights="binary", spectrum=spectrum, digits=10
    ).to_dict()
    values = f"capacity {stored['capacity']}, R(3) = {fitted['rademacher']}"
    print(f"{stored['spectrum']:14} {values}")

# %% [markdown]
# ## Where this stops
#
# Real data have structure in their eigenvectors too, which a rotationally invariant model averages away. And a list
# of eigenvalues is taken as a law: each one stands for a finite share of the spectrum, so a single outlier counts for
# more than it would in a large matrix.
#
# ## Exercise
#
# For $\alpha\le1$, orthogonal samples can each be given any field, at a price in norm. Show that the capacity is
# $1/\kappa^2$ for $\kappa\ge1$.

# %% jupyter={"outputs_hidden": true, "source_hidden": true} tags=["hide-cell"]
# Solution
# The shortest w whose m fields all reach κ has the squared norm mκ², and the
# sphere allows d. Below κ = 1 that would need α > 1, and the argument fails.
for margin in (0.5, 1.25, 2, 3):
    found = capacity(kappa=margin, spectrum="orthogonal", digits=12).capacity
    assert (abs(found * margin**2 - 1) < 1e-11) == (margin >= 1)
    print(f"κ = {margin:<4}  κ²·capacity = {float(found) * margin**2:.6f}")
