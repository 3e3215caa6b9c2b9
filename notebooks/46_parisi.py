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
# # Parisi's equation
#
# **Question.** [Each step of symmetry breaking](40_steps.ipynb) raises the energy a little more. What equations hold in the
# limit of infinitely many steps, and what does their solution look like?
#
# **Equations.** None of the paper's. The results are replica-level, for spherical weights. Here $V$ is the cost of a
# stability, and $y$ is no label but the height of a step.

# %% tags=["parameters"]
# Parameters: change them, and run the chapter again.
load = 4  # the α at which the solution is found, with no margin

# %% [markdown]
# ## One thin level
#
# With $k$ steps, the energy is a volume term minus $\alpha f(0, 0)$. The function $f(q, h)$ comes from
# [a recursion](40_steps.ipynb#A-recursion). It starts at $q = 1$, from what a sample with the field $h$ costs,
#
# $$f(1, h) = -\min_z\Big[V(z) + \frac{(z - h)^2}{2\chi}\Big],$$
#
# and each level takes it from one overlap $q$ to the next smaller one, $q - t$:
#
# $$f(q - t, h) = \frac1y \log \mathbb E_\xi\, e^{y f(q,\, h + \sqrt t\,\xi)}.$$
#
# Let the levels be many, so that each $t$ is small. The field then moves by little, and the slope $f_h$ and the
# curvature $f_{hh}$ are all that a level feels of $f$. Higher derivatives first count at order $t^2$. What is left is a Gaussian
# integral, and we keep its first order in $t$.

# %%
import matplotlib.pyplot as plt
import numpy as np
import sympy as sp

from derivations import Line, fold, rules
from derivations.stages import continuum
from numerics import (
    capacity,
    field_maximum,
    ground_state,
    plot_style,
    show_plot,
    show_table,
)

plt.rcParams.update(plot_style())
rate = continuum.rate()
rate.first

# %%
rate.since(rate.first)

# %% [markdown]
# This is **Parisi's equation**. The heights $y_i$ of the steps have become a function $y(q)$, which is zero below a least
# overlap $q_0$ and never falls.
#
# The volume term is a sum of one logarithm for each level. Write $\phi(q) = \chi + \int_q^1 y$, and treat a thin level
# alike. It adds $t\,v(\phi)$ to the energy.

# %%
volume = continuum.volume()
volume.since(volume.first)

# %% [markdown]
# So the ground-state energy is the maximum, over $\chi$ and all $y(q)$ that never fall, of
#
# $$e = -\int_0^1 \frac{dq}{2\phi(q)} - \alpha f(0, 0).$$
#
# ## The law of the field
#
# To find the maximum we must know how $f(0, 0)$ responds to a change made at some $q$. Add a small $\epsilon\,g(h)$ to $f$. To
# first order, $g$ obeys a linear equation, $-\partial_q g = \mathcal L g$.

# %%
generator = continuum.generator()
generator.since(rate)

# %% [markdown]
# $\mathcal L$ describes a field that diffuses as $q$ grows, and is pushed at the speed $y f_h$ towards lower cost. Start it at
# $h = 0$, and call its law $P(q, h)$. Then the change of $f(0, 0)$ is the average $\int P g\,dh$, at whichever $q$ we take
# it. This requires $\int g\,\partial_q P\,dh = \int P\,\mathcal L g\,dh$ for every $g$. We integrate by parts: that is, we
# subtract the derivative of a flux $J$, chosen so that no derivative of $g$ is left. Below, $A$ is $P\,\mathcal L g$ and
# $B$ is $\partial_h J$. To find $B$, we move $h$ by a small $u$ and differentiate. A bracket such as $[J]_{h+u}$ stands for the
# quantity after the move, to first order in it.

# %%
forward = continuum.forward()
forward.since(generator)

# %% [markdown]
# This is the **forward equation**, $\partial_q P = \frac12 P_{hh} - y\,\partial_h(f_h P)$. From here on, $\mathbb E$ is the average
# over $P(q, h)$.
#
# ## Stationarity
#
# Now change $y$ near one $q$. Parisi's equation passes this to $f$ at the rate $\rho$:

# %%
response = continuum.response()
response

# %% [markdown]
# and the average carries it to $f(0, 0)$. The same change raises $\phi$ at every smaller overlap. Wherever $y$ is free to move
# both ways, the two effects must cancel. That is the **stationarity condition**:
#
# $$\int_0^q \frac{ds}{2\phi(s)^2} = \alpha\,\mathbb E\,\frac{f_h^2}{2}.$$
#
# ## Marginal stability
#
# Where $y$ rises on a whole interval, this holds at each $q$ of it, so we may differentiate. The average of a quantity
# grows with $q$ by the average of $\partial_q + \mathcal L$ applied to it. We call that the quantity's *drift*. The chain
# rule gives it: the folded steps move $h$ by $u$, or $q$ by $t$, and differentiate, with
# $\partial_q f_h$ taken from Parisi's equation. The terms with $f_{hhh}$ and $y$ cancel.

# %%
grown = continuum.growth()  # the drift of the response
grown.since(generator, response, folded=True)

# %% [markdown]
# So the two sides of the condition grow with $q$ at the rates $C = v'(\phi)$ and $\alpha\,\mathbb E D$, where $D$ is the
# drift above. Let $\lambda = 1 - \alpha D/C$.

# %%
replicon = continuum.marginality()
replicon.since(grown, volume)

# %% [markdown]
# The average of $\lambda$ is the [replicon](41_stability.ipynb), and we have shown that it vanishes wherever $y$ rises. This is
# **marginal stability**. With finitely many steps the innermost replicon is $-\infty$. In the limit, the solution sits exactly on the
# edge of stability, at every overlap that occurs.
#
# ## The solution
#
# The solver takes these formulas, and maximises $e$ over splines $y$ in $\log(1 - q)$. It repeats that on
# [finer discretisations](../book/methods.md#Parisi's-equation) until two agree. The status is `stable` if the replicon, which
# the search never sets to zero, is found to vanish.

# %%
full = ground_state(load, "full", digits=12)
point = full.order_parameters
rows = [("e", full.energy), ("R", full.rademacher), ("status", full.status)]
rows += [("χ", f"{point['chi']:.5f}"), ("q₀", f"{point['q0']:.4f}")]
show_table(["quantity", "value"], [*rows, ("y(q₀)", f"{point['y'][0]:.3f}")])

# %% [markdown]
# The steps close in on this energy from below, with a gap that falls as $k^{-4}$. Their own limit, from separate code with up to
# twenty steps, is $0.31055700558 \pm 10^{-11}$. The same solver also gives the ground state of the
# [Sherrington–Kirkpatrick model](60_spin_glass.ipynb), for which 0.763166726566547 is published (arXiv:0801.1756, second-hand).

# %%
assert load != 4 or abs(full.energy - 0.31055700558) < 1e-11
q = sp.Symbol("q")
glass = field_maximum(
    sp.Lambda(q, q**2 / 2), "full", weights="binary", digits=8
)
print("Sherrington–Kirkpatrick:", glass)

# %% [markdown]
# The record holds $y(q)$ as the lists `q` and `y`. Here it is for four settings.

# %%
cases = {
    rf"$\alpha = {load},\ \kappa = 0$": (full, "C0o-"),
    r"$\alpha = 14,\ \kappa = -1$": (
        ground_state(14, "full", kappa=-1, digits=10),
        "C1s--",
    ),
    r"$\alpha = 100,\ \kappa = 3$": (
        ground_state(100, "full", kappa=3),
        "C2^-.",
    ),
    r"capacity, $\kappa = -2$": (capacity("full", kappa=-2), "C3v:"),
}
figure, (top, bottom) = plt.subplots(2, figsize=(4.8, 6.2))
for label, (state, style) in cases.items():
    qs, ys = (np.array(state.order_parameters[name], float) for name in "qy")
    assert state.status == "stable" and np.all(np.diff(ys) >= 0)
    top.plot(qs, ys / ys[0], style, markersize=3, label=label)
    bottom.loglog(1 - qs, ys / ys[0], style, markersize=3)
top.set(xlabel="$q$", ylabel="$y(q)/y(q_0)$", xlim=(0, 1), ylim=(0.9, 3))
top.legend(loc="upper left")
bottom.set(xlabel="$1 - q$", ylabel="$y(q)/y(q_0)$")
bottom.invert_xaxis()
show_plot(
    "y(q) in four settings, on linear and on logarithmic axes. Each curve "
    "rises without bound towards q = 1, and the two at large margins start "
    "with a flat part."
)

# %% [markdown]
# Each curve jumps from 0 at $q_0$, and diverges at $q = 1$. Without a margin it rises all the way between.
#
# **At large margins of either sign it has a flat part.** Just above $q_0$ a free $y$ would fall, which no Parisi matrix
# allows. So it stays level, and then jumps again. The overlaps between the two jumps never occur: their distribution has a
# gap. There the replicon need not vanish. It changes sign along the stretch, and `status` tests that no further step would
# gain. A search with $k$ steps sees the same thing: at such margins it finds higher values with a $y$ that falls, and must
# pass them over. We found a flat part at $\kappa = 3$ for $\alpha = 100$ and $10^8$; at $\kappa = -2$ from the capacity to
# $\alpha = 400$; and at $\kappa = -1.5$ just above the capacity. We found none for $\kappa$ from $-1$ to 1.5.
#
# ## A sum rule, and the sign of the margin
#
# One more drift tells us what happens at $q = 1$. Take this function of the field.

# %%
balance = continuum.balance()
balance

# %%
change = continuum.drift(balance)
change.since(grown, balance, folded=True)

# %% [markdown]
# Its drift is a multiple of $\lambda$.

# %%
y, phi, q = continuum.height, continuum.phi, sp.Symbol("q", real=True)
factored = -(phi + q * y) * replicon.expr / phi**2
change.then(rules.write_as, factored)

# %% [markdown]
# Where $y$ rises, $\lambda$ averages to zero. Where $y$ is constant, so is $\phi + qy$, and $\mathbb E\lambda/\phi^2$ is
# twice the derivative of the stationarity condition, which holds at both ends of the stretch. Below $q_0$ it holds at one
# end only, and what is left cancels $M$ at $q = 0$. So $\mathbb E M = 0$ at $q = 1$.
#
# There we know $f$. It is 0 or $-1$, except on the share $p$ of the samples that are pushed on to the margin. Below, $M_0$
# is $M$ on the others, $M_1$ is its average on these, and $F = \mathbb E f_h$ is the mean force. The kink of $f$ adds
# nothing to $\mathbb E f_{hh}$, since $\mathbb E f_{hh}^2$ would be infinite if the field had weight there.

# %%
continuum.contacts().since(balance, folded=True)

# %% [markdown]
# That is, $\alpha p = 1 - \kappa\chi\alpha F$, with $F > 0$. Marginal stability needs $\alpha p \le 1$, because those
# samples alone give $\alpha\chi^2\,\mathbb E f_{hh}^2 = \alpha p$. The fields that close in on the kink as $q\to1$ must
# supply the rest. So there are three cases.
#
# | margin | samples on it | $\chi$ | $y$ near $q = 1$, measured |
# |---|---|---|---|
# | $\kappa > 0$ | fewer than $d$ | positive | $(1 - q)^{-1/2}$ |
# | $\kappa = 0$ | $d$ | positive | $(1 - q)^{-1/2}$ |
# | $\kappa < 0$ | $d$ | 0 | about $(1 - q)^{-0.7}$ |
#
# At a negative margin the record gives $\chi = 0$ on the strength of this argument. The steeper power is the one that the capacity
# has too: the samples that are not given up are *jammed*.

# %%
jammed = cases[r"$\alpha = 14,\ \kappa = -1$"][0].order_parameters
rows = []
for name, known in (("κ = 0", point), ("κ = −1", jammed)):
    qs, ys = np.array([known["q"], known["y"]], float)
    near = qs > 0.9996
    power = np.polyfit(np.log(1 - qs[near]), np.log(ys[near]), 1)[0]
    rows.append((name, power))
show_table({"margin": "", "power of 1 − q in y": ".1f"}, rows)

# %% [markdown]
# ## Where this stops
#
# **Checked algebra:** each step shown, as an identity between the derivatives of a smooth $f$.
#
# **Resting on the replica method:** that the ground state is this maximum, and the sum rule, whose one integration over $q$ we did
# in words. No theorem covers the perceptron with this cost.
#
# **Only measured:** the digits, which rest on two discretisations and not on a proof; the powers; and where the flat parts lie. The
# maximum is a local one.
#
# [The next chapter](47_true_complexity.ipynb) turns the solution into results.
#
# ## Exercise
#
# Show that the mean force $\mathbb E f_h$ is the same at every $q$. It is therefore the slope of $f(0, h)$, and $\alpha\,\mathbb E f_h$ is
# $\partial e/\partial\kappa$.

# %% jupyter={"outputs_hidden": true, "source_hidden": true} tags=["hide-cell"]
# Solution
force = continuum.drift(Line("f_h", continuum.slope))
assert force.expr == 0
fold("The answer", force.since(grown))
