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
# # Your own model
#
# **Question.** What changes in the calculation if we change the cost, the activation or the weights?
#
# **Equations.** (18), and (53) and (71), which hold for any of them.
#
# Only the last few lines change. Up to the [ground-state energy](23_zero_temperature.ipynb) the cost was a generic $V$,
# and up to the [RS free energy](21_rs.ipynb) the prior was generic too. Here we finish those lines for five other
# models. The commands do the same from a one-line definition:
#
# ```text
# rademacher energy --alpha 4 --kappa 1 --cost "Min(1, Max(0, kappa - z))"
# rademacher derive --cost "Min(1, Max(0, kappa - z))" --latex ramp.tex
# ```

# %% tags=["parameters"]
# Parameters: change them, and run the chapter again.
# Any piecewise-quadratic cost of the stability z, or a smooth convex one.
cost = "Min(1, Max(0, kappa - z))"
load, margin = 4, 1  # α and κ

# %% [markdown]
# ## Your cost
#
# This section runs for whichever `cost` you name above. The one that it comes with is the *ramp*, which grows like the hinge,
# but charges no sample more than 1. Margin bounds in learning theory use it. We first write the cost as one formula on each
# interval of the stability $z$. The margin is put in now, since the order of the intervals may depend on it.

# %%
from itertools import cycle

import matplotlib.pyplot as plt
import numpy as np
import sympy as sp
from IPython.display import display

from derivations import (
    Activation,
    Cost,
    Line,
    Model,
    Moreau,
    fold,
    formulate,
    rules,
    show,
)
from derivations.stages import loss, zero_temperature
from derivations.symbols import alpha, chi, h, kappa, q0, q0_hat, xi0, z
from numerics import (
    capacity,
    ground_state,
    plot_style,
    read_cost,
    show_plot,
    show_table,
    simulate,
)

plt.rcParams.update(plot_style())
own = read_cost(cost, kappa=margin)
written = Line("v(z)", own.expr, origin="definition")
written if own.is_smooth else written.then(rules.by_pieces, z)

# %% [markdown]
# The energy needs the envelope $M(h) = \min_z[v(z) + (z-h)^2/2\chi]$. Its minimiser rests either inside a piece or on a
# corner, and moves right as $h$ does. At small $\chi$ it visits every piece. As $\chi$ grows, a long jump gets cheaper,
# and pieces drop out one by one. Each leaves when the range of $h$ in which it wins has shrunk to nothing, which is an
# algebraic equation for $\chi$. The ramp has one such value, and so two ranges of $\chi$. A convex cost has one range.

# %%
ends = [(0, sp.oo)]
if len(own.ranges) > 1:
    ends = [(within.lower, within.upper) for within in own.ranges]
show(ends, headings=[r"\chi \text{ from}", r"\text{to}"])

# %% [markdown]
# Here is the envelope in each range, in that order. Each starts by confining $\chi$, which leaves the formula as it is.
# Below $\chi = 2$, a field on the slope of the ramp slides up by $\chi$, unless it reaches the margin first. Above it the
# slope is never worth stopping on, and the envelope is that of the step cost.


# %%
def minimised(line, within):
    if own.is_smooth:
        return line.then(rules.minimise_smoothly)
    if len(own.ranges) > 1:
        line = line.then(rules.confine, within)
    return line.then(rules.minimise_by_cases)


envelope = Line("M(h)", Moreau(own.expr, z, h, chi), origin="definition")
envelopes = [minimised(envelope, within) for within in own.ranges]
display(*envelopes)

# %% [markdown]
# The plot takes one $\chi$ from each range, and finds the minimum by a search on a grid. Where we have a closed form, it must agree.

# %%
fields = margin + np.linspace(-3.5, 1.5, 101)
grid = margin + np.arange(-20, 20, 1e-3) + 5e-4
charge = np.vectorize(sp.lambdify(z, own.expr, "mpmath"), [float])
costs = charge(grid)
near = (fields[0] < grid) & (grid < fields[-1])
plt.plot(grid[near], costs[near], "k:", label="cost")
for line, within, (lower, upper), style in zip(
    envelopes, own.ranges, ends, cycle(("-", "--", "-."))
):
    value = float(min(0.7 * lower + 0.3 * upper, lower + 1))
    searched = (costs + (grid - fields[:, None]) ** 2 / (2 * value)).min(axis=1)
    if not own.is_smooth:
        exact = [line.expr.subs({within: value, h: at}) for at in fields[::10]]
        assert np.allclose(np.array(exact, float), searched[::10], atol=0.02)
    plt.plot(fields, searched, style, label=rf"$\chi = {value:.3g}$")
plt.gca().set(xlabel="field $h$", ylabel="$M(h)$")
plt.legend()
show_plot(
    "The cost and its envelope for one value of χ from each range. Each "
    "envelope lies below the cost, and rounds off its convex corners."
)

# %% [markdown]
# Each range of $\chi$ has its own energy. They meet with the same slope, so Newton's method can cross
# from one to the next. The solver takes the cost as we typed it.

# %%
states = [
    ground_state(load, ansatz, cost=cost, kappa=margin, digits=12)
    for ansatz in ("rs", "1rsb")
]
show_table(
    ["ansatz", "e", "status"], [(s.ansatz, s.energy, s.status) for s in states]
)

# %% [markdown]
# Where the envelope has a kink, the minimiser jumps, and [no finite number of steps is stable](41_stability.ipynb). So for the
# ramp both values are lower bounds, at the replica level.
#
# This is the RS energy in the range where the solver found its $\chi$, with $H(a, b) = H(a) - H(b)$ for the Gaussian mass between
# $a$ and $b$. Up to the capacity every sample has the least cost, and $\chi$ is infinite.

# %%
rs, generic = states[0], zero_temperature.generic_energy(steps=0)
solved_chi = float(rs.order_parameters.get("chi", np.inf))
within = own.ranges[sum(bool(solved_chi > upper) for _, upper in ends[:-1])]
energy = minimised(loss.with_loss(generic, own), within)
if not own.is_smooth:
    energy = energy.then(rules.integrate_gaussian, xi0)
    if rs.order_parameters:
        at = {alpha: load, within: solved_chi}
        assert abs(energy.expr.evalf(30, subs=at) - rs.energy) < 1e-10
energy.since(generic, folded=True)

# %% [markdown]
# ## Convex costs
#
# A convex cost has one range of $\chi$. For the squared hinge, the average over the field is the one in
# [Gardner's capacity](23_zero_temperature.ipynb) $\alpha_c(\kappa)$, and $\chi$ only scales it.

# %%
squared_hinge = Cost(sp.Max(0, kappa - z) ** 2 / 2)
opened = formulate(Model(loss=squared_hinge))
gardner = formulate(Model(), quantity="capacity")
alpha_c = sp.Symbol("alpha_c")
short = -1 / (2 * chi) + alpha / (2 * alpha_c * (1 + chi))
assert sp.simplify(opened.expr - short.subs(alpha_c, gardner.expr)) == 0
show(short, "e")

# %% [markdown]
# Above the capacity, write $\alpha = (1+t)^2\alpha_c$. The maximum is at $\chi = 1/t$, and is $t^2/2$:
#
# $$e = \tfrac12\left(\sqrt{\alpha/\alpha_c(\kappa)}-1\right)^2.$$

# %%
t = sp.Symbol("t", positive=True)
above = short.subs(alpha, (1 + t) ** 2 * alpha_c)
assert sp.solve(above.diff(chi), chi) == [1 / t]
assert sp.simplify(above.subs(chi, 1 / t)) == t**2 / 2

ratio = 3 / gardner.expr.subs(kappa, 1)
solved = ground_state(3, cost="squared-hinge", kappa=1, digits=30)
rows = [
    ("this formula", ((sp.sqrt(ratio) - 1) ** 2 / 2).evalf(30)),
    ("the solver", solved.energy),
]
show_table(["from", "e at α = 3, κ = 1"], rows)

# %% [markdown]
# The logistic cost has no pieces, and its minimiser has no closed form. As the cost is convex, the minimiser is the one
# solution $z_*(h)$ of $z + \chi\,v'(z) = h$. It stays in the formula as a function, whose derivatives follow from
# that equation, and the solver finds its value at each node.

# %%
logistic = Cost(sp.log(1 + sp.exp(-z)))
smooth = loss.with_loss(generic, logistic).then(rules.minimise_smoothly)
smooth.since(generic)

# %% [markdown]
# Convex costs can be minimised [exactly at large $d$](43_experiments.ipynb), which tests these lines with no replicas.
# The last rows have correlated data, whose eigenvalues are 1, 2 and 30 in equal numbers.

# %%
rows = []
for spectrum in ("iid", [1, 2, 30]):
    for name in ("hinge", "logistic"):
        model = {"cost": name, "kappa": 1, "spectrum": spectrum}
        theory = ground_state(2, **model)
        trial = simulate(2, dimension=120, samples=16, seed=1, **model)
        assert trial.exact and theory.status == "stable"
        assert abs(theory.energy - trial.energy) < 3 * trial.standard_error
        measured = f"{trial.energy:.3f} ± {trial.standard_error:.3f}"
        rows.append((name, spectrum, theory.energy, measured))
show_table(
    {"cost": "", "spectrum": "", "e, replicas": ".4f", "e at d = 120": ""}, rows
)

# %% [markdown]
# ## An activation
#
# With an activation $\varphi$, a sample costs 1 where $\varphi(z)$ differs from its label. The two labels then see
# different costs, and the average over them stays a sum of two terms.
#
# Take a *window*, $\varphi = +1$ for $|z|<K$, with every label $+1$ and binary weights. This is the symmetric binary
# perceptron. The entropy of its solutions is the limit of $-\beta\Phi$.

# %%
from derivations import BINARY
from derivations.stages import finite_temperature, free_energy

K = sp.Symbol("K", positive=True)
window = Activation(sp.sign(K - abs(z)), labels=(1,))
entropy = finite_temperature.without_errors(
    finite_temperature.nested(BINARY, window, steps=0)
)
entropy.since(free_energy.free_energy(steps=0), folded=True)

# %% [markdown]
# The weights $w$ and $-w$ cost the same, so $q_0 = \hat q_0 = 0$ is always a stationary point. There the entropy is the
# annealed one, and it vanishes at

# %%
annealed = entropy.then(rules.substitute, {q0: 0, q0_hat: 0}).then(
    rules.solve_linear, alpha, name=r"\alpha_c"
)
annealed

# %%
found = capacity(weights="binary", activation="window", labels="plus")
assert abs(annealed.expr.subs(K, 1).evalf() - found.capacity) < 1e-13
show_table(["capacity at K = 1", "status"], [(found.capacity, found.status)])

# %% [markdown]
# Aubin, Perkins and Zdeborová prove this capacity under two assumptions
# ([arXiv:1901.00314](https://arxiv.org/abs/1901.00314); we read its abstract). For the opposite activation, $+1$
# *outside* the window, they find that it is annealed only if the window is narrow.
#
# The solver does not assume $q_0 = 0$: it surveys all overlaps, and keeps the lowest entropy. It finds the same change.

# %%
rows = []
for width in ("0.6", "0.8", "0.9", "1.2"):
    outside = capacity(
        weights="binary", activation=f"sign(Abs(z) - {width})", labels="plus"
    )
    bound = -sp.log(2) / sp.log(sp.erfc(sp.Rational(width) / sp.sqrt(2)))
    overlap = float(outside.order_parameters["q0"])
    assert (abs(bound - outside.capacity) < 1e-12) == (overlap == 0)
    rows.append((width, bound, outside.capacity, overlap, outside.status))
show_table(
    {"K": "", "annealed": ".5f", "RS": ".5f", "q₀": ".3f", "status": ""}, rows
)

# %% [markdown]
# ## Other weights
#
# For weights in $\{-1, 0, 1\}$ the norm $Q$ is no longer fixed. It is an order parameter, and so is its conjugate
# $\hat Q$, which [the paper sets to 1](../book/errata.md).

# %%
from derivations import Discrete

ternary = free_energy.with_prior(Discrete((-1, 0, 1)), steps=0)
ternary.since(free_energy.free_energy(steps=0))

# %% [markdown]
# The norm with the most solutions dominates, so the entropy is greatest in $Q$, while it is least in $q_0$. As for
# [binary weights](31_binary.ipynb), the capacity is where it vanishes, and above that the ground state is frozen at the
# temperature of zero entropy.

# %%
rows = []
for values in ("0,1", "-1,1", "-1,0,1", "-2,-1,1,2", "-2,-1,0,1,2"):
    found = capacity(weights=values, digits=5).to_dict()
    bits = np.log2(values.count(",") + 1)
    assert float(found["capacity"]) < bits
    norm = found["order_parameters"].get("Q", "1")
    rows.append((values, found["capacity"], bits, norm))
show_table({"weights": "", "capacity": "", "bits": ".2f", "Q": ""}, rows)

# %% [markdown]
# No set stores as many labels as it has bits, or as the sphere's 2. Gutfreund and Stein computed such capacities in 1990.
# We did not open their paper, so they are no check of ours; the tests use an independent solver.
#
# ## Where this stops
#
# A cost must be piecewise quadratic, or else smooth and provably convex. Anything else is refused, with the reason.

# %%
from numerics import InputError

rows = []
for text in ("Max(0, 1 - z)**3", "exp(-z**2)", "-z**2"):
    try:
        ground_state(4, cost=text)
    except InputError as error:
        rows.append((text, str(error).partition(": ")[2]))
show_table(["cost", "why it is refused"], rows)

# %% [markdown]
# A piecewise-quadratic cost has any number of steps on the sphere, and one at finite temperature or on correlated data.
# Its saddle point is the best that a survey finds, which does not prove that there is no better one. The
# [table of offers](../book/offers.md) lists what is offered.
#
# ## Exercises
#
# 1. Take the linear cost $v = -z$. Derive its RS energy, and say which weights reach it.
# 2. How many ranges of $\chi$ has the cost that is 1 on $|z|<1$ and 0 outside? Find the value between them without the
#    code: a field $h$ can stay and pay 1, or leave by the nearer end.

# %% jupyter={"outputs_hidden": true, "source_hidden": true} tags=["hide-cell"]
# Solution
# 1. The sum of the stabilities is largest along Σ y x, which is Hebb's rule.
#    That vector has the norm √(αd), so e = −√α.
linear = formulate(Model(loss=Cost(-z))).expr
(best,) = sp.solve(linear.diff(chi), chi)
assert sp.simplify(linear.subs(chi, best)) == -sp.sqrt(alpha)

# 2. Two. The field h = 0 is the last to leave, when 1/2χ falls below 1.
bump = sp.Piecewise((0, z < -1), (1, z < 1), (0, True))
assert [within.upper for within in Cost(bump).ranges] == [sp.S.Half, sp.oo]
fold("The answer", show(linear, "e"))
