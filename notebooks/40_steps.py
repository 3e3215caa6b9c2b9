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
# # More steps of symmetry breaking
#
# **Question.** At $\alpha = 4$, one step of symmetry breaking [raised the energy](30_spherical.ipynb#One-point) by a
# quarter. What do further steps do, and where does it end?
#
# **Equations.** None: the paper mentions 2RSB without writing it. The results are replica-level, for spherical weights.

# %% tags=["parameters"]
# Parameters: change them, and run the chapter again.
load = 4  # the α at which steps are added; one that the tables hold

# %% [markdown]
# ## Two steps
#
# Nothing in the [1RSB calculation](22_1rsb.ipynb) depended on there being one step. Blocks of $x_1$ replicas now hold
# smaller blocks of $x_2$, and there are three overlaps.

# %%
import matplotlib.pyplot as plt
import numpy as np
import sympy as sp

from derivations import (
    STEP,
    Cascade,
    Model,
    equal,
    fold,
    formulate,
    rules,
    show,
)
from derivations.stages import cascade, free_energy, loss, zero_temperature
from derivations.symbols import Omega, chi, q1, scaled_sizes
from numerics import (
    capacity,
    ground_state,
    plot_style,
    show_plot,
    show_table,
    table,
)

plt.rcParams.update(plot_style())
show(free_energy.overlaps(steps=2, diagonal=1), r"\mathbf{Q}_\mathrm{2rsb}")

# %% [markdown]
# The same rules give the determinant one more eigenvalue, and the constraint term one more average.

# %%
one_step, two_steps = map(free_energy.spherical_free_energy, (1, 2))
determinant = next(s for s in two_steps.steps if s.rule is rules.determinant)
determinant.since(one_step)

# %%
two_steps.since(one_step, determinant, folded=True)

# %% [markdown]
# At zero temperature we hold $\chi = \beta(1 - q_2)$ and $y_i = \beta x_i$. With one step, $y_1$ is the paper's $\Omega\chi$.

# %%
nested = loss.with_loss(zero_temperature.generic_energy(2), STEP)
nested.since(two_steps, folded=True)

# %% [markdown]
# ## A recursion
#
# With $n$ nodes for each Gaussian, $k$ nested averages would cost $n^k$. But the Gaussians enter through their sum
# alone. So each average turns one function of a field $h$ into another:
#
# $$\mathcal T_y^{\,\Delta} f(h) = \frac1y \log \mathbb E_\xi\, e^{y f(h + \sqrt\Delta\,\xi)}.$$
#
# The innermost average is the one that we did in closed form at 1RSB.

# %%
levels = nested.then(
    rules.as_recursion, zero_temperature.variances(2), scaled_sizes(2)
)
energy = levels.then(rules.minimise_by_cases).then(
    rules.integrate_gaussian, sp.Symbol("xi2", real=True)
)
assert energy.expr == formulate(Model(), "2rsb").expr
energy

# %% [markdown]
# Each further step adds one $\mathcal T$, and one logarithm. Here is the sample term at four steps, with $f$ for the
# innermost function.

# %%
(chain,) = formulate(Model(), "4rsb").expr.atoms(Cascade)
show(chain.func(sp.Function("f")(chain.args[1]), *chain.args[1:]))

# %% [markdown]
# The solver tabulates each function once, so its cost is linear in $k$. It needs derivatives too. Write
# $\langle\cdot\rangle$ for the average over $\xi$ with the weight $e^{yf}$, and $g = f - \mathcal T f$. A level responds to its
# own parameters through such averages,

# %%
show(cascade.level_derivative(cascade.exponent), r"\partial_y \mathcal{T} f")

# %%
show(
    cascade.level_derivative(cascade.variance), r"\partial_\Delta \mathcal{T} f"
)

# %% [markdown]
# where $\mathrm{He}_2 = \xi^2 - 1$. A small change $\delta f$ of the inner function comes out as $\langle\delta f\rangle$. So the
# tilted averages form a Markov chain for the field. One pass inwards finds its law at each level, and with it the
# whole gradient.
#
# ## The energies
#
# With two steps, the record lists $q_0$ and $q_1$ as `q`, and $y_1$ and $y_2$ as `y`.

# %%
ground_state(load, "2rsb", digits=25)

# %% [markdown]
# The paper finds the difference from 1RSB too small to see. It is 0.3 % of this energy. The table
# adds steps at $\alpha = 4$, and takes their limit from the [reference values](../book/tables.md).

# %%
states = {
    k: ground_state(load, f"{k}rsb", digits=10) for k in (2, 3, 4, 6, 8, 12)
}
(limit,) = (entry.energy for entry in table(ansatz="full", alpha=load))

rows = [
    (k, state.energy, (limit - state.energy) * (k + 0.6) ** 4)
    for k, state in states.items()
]
show_table({"k": "", "e": "", "(limit − e)·(k + 0.6)⁴": ".3f"}, rows)

# %% [markdown]
# ## Infinitely many steps
#
# Draw $y$ as a staircase: 0 below $q_0$, and $y_i$ from $q_{i-1}$ to $q_i$. As $k$ grows it settles on a curve, the
# order-parameter function. The energy depends on its integral $\phi(q) = \chi + \int_q^1 y$, a broken line that misses its
# limit by $k^{-2}$. At a maximum the error is the square of that, and the last column above is nearly constant.


# %%
def stairs(state):
    overlaps, ys = (state.order_parameters[name] for name in ("q", "y"))
    return np.array([1 - q for q in overlaps], float), np.array(ys, float)


figure, (top, bottom) = plt.subplots(2, figsize=(4.8, 6.2))
for k, style in ((2, "C1:"), (4, "C2--"), (12, "C0-")):
    tails, ys = stairs(states[k])
    assert all(np.diff(ys) > 0)
    top.step(
        [1 - 1.2 * tails[0], *(1 - tails), 1],
        [0, *ys, ys[-1]],
        style,
        where="post",
        label=f"{k} steps",
    )
top.set(
    xlabel="$q$", ylabel=rf"$y(q)$ at $\alpha = {load}$", ylim=(0, 5 * ys[0])
)
top.legend(loc="upper left")

for style, alpha in (("C0-", 4), ("C3--", 100), ("C4:", 10_000)):
    tails, ys = stairs(ground_state(alpha, "8rsb", digits=8))
    bottom.step(
        [*tails, tails[-1] / 3],
        np.sqrt(alpha) * np.r_[ys, ys[-1]],
        style,
        where="post",
        label=rf"$\alpha = {alpha}$",
    )
bottom.set(xscale="log", yscale="log", xlabel="$1 - q$")
bottom.set(ylabel=r"$\sqrt{\alpha}\,y(q)$, 8 steps")
bottom.invert_xaxis()
bottom.legend(loc="upper left")
show_plot(
    "Above, the staircase y(q) with 2, 4 and 12 steps, which settles on a "
    "rising curve. Below, the same with 8 steps at three values of α, scaled"
    " so that they nearly coincide."
)

# %% [markdown]
# The curve jumps at its least overlap, rises continuously, and steepens without bound towards $q = 1$. As $\alpha$ grows,
# $\sqrt\alpha\,y$ settles on one curve, as the [limiting model](42_constant.ipynb) leads us to expect.
#
# The ansatz `full` is this limit. For the step cost it comes from [Parisi's equation](46_parisi.ipynb). For a cost of your own or a
# tree, it extrapolates the energies in two ways: by a series in $1/(k+1)$ that starts at the fourth power, and by the
# single term $a/(k+c)^4$. It adds steps until the two agree, with each other and with the series for one value fewer. The
# larger gap is the `error_estimate`.

# %% [markdown]
# ## The capacity at a negative margin
#
# The limit $\chi\to\infty$ goes through with $\Omega_i = y_i/\chi$ held. Each step lowers the capacity.

# %%
capacities = {
    ansatz: capacity(ansatz, kappa=-1, digits=8).capacity
    for ansatz in ("rs", "1rsb", "2rsb", "3rsb", "4rsb")
}
assert [*capacities.values()] == sorted(capacities.values(), reverse=True)
show_table(["ansatz", "capacity at κ = −1"], capacities.items())

# %% [markdown]
# ## Where this stops
#
# **Resting on the replica method:** that the ground state is the maximum over all rising staircases. No theorem says so
# for the perceptron with this cost, nor that each $k$ gives a lower bound on the energy.
#
# **Only measured:** the power $k^{-4}$, beyond the argument above. The extrapolation has no error bound, only its estimate. For the
# step cost it agrees with Parisi's equation within that estimate.
#
# The solver's maximum is a local one. When it adds a single step, it starts from up to three places and keeps the
# best. An extrapolation adds several at once from six steps on, and keeps the first maximum that it finds. At some non-zero
# margins the search meets higher maxima whose $y$ does not rise. Those are no Parisi matrices, and it passes them over;
# the limit has [a flat part](46_parisi.ipynb#The-solution) there.
#
# ## Exercise
#
# A step of zero height is no step. Show that $y_1 = y_2$ turns the 2RSB energy into the 1RSB one, whatever $q_1$ is.

# %% jupyter={"outputs_hidden": true, "source_hidden": true} tags=["hide-cell"]
# Solution
# Two levels with one exponent are a single Gaussian average, and their variances add.
flat = energy.expr.subs(dict.fromkeys(scaled_sizes(2), Omega * chi))
assert flat.has(q1)
verdict = equal(flat, formulate(Model(), "1rsb").expr)
assert verdict
fold("The answer", verdict)
