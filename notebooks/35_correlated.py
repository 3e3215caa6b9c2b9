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

# %% tags=["parameters"]
# Parameters: change them, and run the chapter again.
wide = [1, 1, 1, 1, 20]  # the eigenvalues of a spectrum to compare

# %% [markdown]
# ## What a spectrum means here
#
# A spectrum is the law of the $\min(m, d)$ non-zero eigenvalues of $X^\top X$. Its shape is held fixed, and it is
# rescaled at each $\alpha$ so that the mean of all $d$ eigenvalues is $\alpha$, as for independent entries. It is
# given as `"orthogonal"`, as a list, or as a [file](../book/files.md#Spectra). For the step cost, the RS functional is
# below. Its order parameters are $\chi$, the variance $q_0$ of the fields, and the multipliers $\Lambda$, $g$ and $g_0$ that
# the average over rotations brings in.

# %%
import matplotlib.pyplot as plt
import numpy as np

from derivations import BINARY, Model, Rotational, fold, formulate, rules
from derivations.stages import large_margin, multipliers
from numerics import capacity, ground_state, plot_style, show_plot, show_table

plt.rcParams.update(plot_style())
functional = formulate(Model(data=Rotational())).at({"alpha": 2})
functional.derivation.since(multipliers.generic_energy(steps=0), folded=True)

# %% [markdown]
# ## At zero margin the sphere does not notice
#
# The signs of $Xw$ depend only on the column space of $X$, and that is uniformly random whatever the spectrum. So
# every spectrum must give the same energy. Nothing in the equations makes this obvious.

# %%
states = [
    ground_state(4, "1rsb", spectrum=spectrum, digits=20)
    for spectrum in ("iid", "orthogonal", wide)
]
assert len({state.energy for state in states}) == 1
show_table(["spectrum", "e at α = 4"], [(s.spectrum, s.energy) for s in states])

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
show_table(
    {"e, from the quantiles": ".7f", "e, for independent entries": ".7f"},
    [(general, direct)],
)

# %% [markdown]
# A margin sets a scale for the fields. Orthogonal samples do not compete for the same directions, and more of them
# can be stored. A wide spectrum lets the weights turn to its strong directions, but leaves fewer of them. The corners at a capacity
# of 1 are where the number of non-zero eigenvalues changes from $d$ to $m$.

# %%
margins = np.linspace(0, 2, 9)
for spectrum, label, style in (
    ("orthogonal", "orthogonal", "s--"),
    ("iid", "independent", "o-"),
    (wide, ", ".join(map(str, wide)), "^:"),
):
    values = [
        capacity(kappa=k, spectrum=spectrum, digits=6).capacity for k in margins
    ]
    assert values[0] == 2 and values == sorted(values, reverse=True)
    plt.plot(margins, values, style, markersize=3, label=label)
plt.gca().set(xlabel=r"margin $\kappa$", ylabel="capacity of the sphere")
plt.legend()
show_plot(
    "The capacity of the sphere against the margin, for three spectra. All "
    "start at 2 and fall, and the orthogonal one stays above the independent "
    "one."
)

# %% [markdown]
# ## Orthogonal data at a large margin
#
# With orthogonal data above $\alpha=1$, the squared fields add up to $m$. At most $m/\kappa^2$ of them can reach
# $\kappa$, which bounds the energy from below. RS finds this bound at the edge $q_0=0$ of its domain:

# %%
edge = large_margin.edge_energy().derivation
edge.since(multipliers.generic_energy(steps=0), folded=True)

# %% [markdown]
# The edge is the maximum for as long as the energy falls on leaving it. At $\kappa=2$ that is up to
# $\alpha\approx1.68$. The bound is not attained, because the fields must also lie in the span of the data, and 1RSB
# sees the difference.

# %%
rows = []
for ratio in ("1.3", "1.6", "2"):
    rs, one_step = (
        ground_state(ratio, ansatz, kappa=2, spectrum="orthogonal", digits=6)
        for ansatz in ("rs", "1rsb")
    )
    assert rs.energy < one_step.energy
    rows.append((ratio, rs.energy, rs.order_parameters["q0"], one_step.energy))
show_table(["α", "e, RS", "q₀, RS", "e, 1RSB"], rows)

# %% [markdown]
# ## Binary weights notice it even at zero margin
#
# They cannot be rotated and rescaled to undo the spectrum. Without the sphere, $\hat{\mathbf Q}$ stays, and
# $\Lambda_x$ is a matrix like the others. The function of the eigenvalues is:

# %%
frozen = formulate(Model(BINARY, data=Rotational())).at({"alpha": 2})
lines = frozen.derivation.steps
logarithms = next(s for s in lines if s.rule is rules.separate_logarithms)
logarithms.since(edge, folded=True)

# %% [markdown]
# The frozen solution is again the RS one at zero entropy.

# %%
rows = []
for spectrum in ("orthogonal", "iid", wide):
    model = {"weights": "binary", "spectrum": spectrum, "digits": 10}
    stored, fitted = capacity(**model), ground_state(3, **model)
    rows.append((stored.spectrum, stored.capacity, fitted.rademacher))
show_table(["spectrum", "capacity", "R at α = 3"], rows)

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
rows = []
for margin in (0.5, 1.25, 2, 3):
    found = capacity(kappa=margin, spectrum="orthogonal", digits=12).capacity
    assert (abs(found * margin**2 - 1) < 1e-11) == (margin >= 1)
    rows.append((margin, found * margin**2))
fold("The answer", show_table({"κ": "", "κ² × capacity": ".6f"}, rows))
