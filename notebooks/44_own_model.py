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
#
# ## A cost that is not convex
#
# The *ramp* grows like the hinge, but charges no sample more than 1. Margin bounds in learning theory use it. We first
# write it as one formula on each interval of the stability $z$.

# %%
import matplotlib.pyplot as plt
import numpy as np
import sympy as sp

from derivations import (
    Activation,
    Cost,
    Line,
    Model,
    Moreau,
    formulate,
    rules,
    show,
)
from derivations.stages import loss, zero_temperature
from derivations.symbols import alpha, chi, h, kappa, q0, q0_hat, xi0, z
from numerics import capacity, ground_state, plot_style, simulate

plt.rcParams.update(plot_style())
formula = sp.Min(1, sp.Max(0, kappa - z))
ramp = Line("v(z)", formula).then(rules.by_pieces, z)
ramp

# %% [markdown]
# The energy needs the envelope $M(h) = \min_z[v(z) + (z-h)^2/2\chi]$. Its minimiser rests either inside a piece or on a
# corner, and moves right as $h$ does. At small $\chi$ it visits every piece. As $\chi$ grows, a long jump gets cheaper,
# and pieces drop out one by one. Each leaves when the range of $h$ in which it wins has shrunk to nothing, which is an
# algebraic equation for $\chi$. The ramp has one such value.

# %%
ranges = Cost(ramp.expr).ranges
print([(within.lower, within.upper) for within in ranges])

# %% [markdown]
# Below $\chi = 2$, a field on the slope slides up by $\chi$, unless it reaches the margin first.

# %%
envelope = Line("M(h)", Moreau(ramp.expr, z, h, chi))
stiff, soft = (
    envelope.then(rules.confine, within).then(rules.minimise_by_cases)
    for within in ranges
)
stiff

# %% [markdown]
# Above it the slope is never worth stopping on, and the envelope is that of the step cost.

# %%
soft

# %%
fields = np.linspace(-3.5, 1, 451)
cost = sp.lambdify(z, ramp.expr.subs(kappa, 0))
plt.plot(fields, cost(fields), "k:", label="ramp")
for line, within, value in zip((stiff, soft), ranges, (0.6, 3), strict=True):
    curve = sp.lambdify(h, line.expr.subs({kappa: 0, within: value}))(fields)
    searched = cost(fields) + (fields - fields[:, None]) ** 2 / (2 * value)
    assert np.allclose(curve, searched.min(axis=1), atol=1e-4)
    plt.plot(fields, curve, label=rf"$\chi = {value}$")
plt.gca().set(xlabel="field $h$", ylabel="$M(h)$")
plt.legend()
plt.show()

# %% [markdown]
# Each range of $\chi$ has its own energy. The two meet at $\chi = 2$ with the same slope, so Newton's method can cross
# from one to the other. This is the first, at RS, with $H(a, b) = H(a) - H(b)$ for the Gaussian mass between $a$ and $b$.

# %%
generic = zero_temperature.generic_energy(steps=0)
ramp_energy = (
    loss.with_loss(generic, Cost(ramp.expr))
    .then(rules.confine, ranges[0])
    .then(rules.minimise_by_cases)
    .then(rules.integrate_gaussian, xi0)
)
ramp_energy

# %% [markdown]
# The solver takes the formula as we typed it. Where the envelope has a kink, the minimiser jumps, and
# [no finite number of steps is stable](41_stability.ipynb). So both values are lower bounds, at the replica level.

# %%
rs, broken = (
    ground_state(4, ansatz, cost=formula, kappa=1) for ansatz in ("rs", "1rsb")
)
at = {alpha: 4, kappa: 1, ranges[0]: rs.order_parameters["chi"]}
assert abs(ramp_energy.expr.evalf(subs=at) - rs.energy) < 1e-13
for state in (rs, broken):
    print(f"{state.ansatz:4}  {state.energy}  {state.status}")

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
print(((sp.sqrt(ratio) - 1) ** 2 / 2).evalf(30))
solved = ground_state(3, cost="squared-hinge", kappa=1, digits=30)
print(solved.to_dict()["energy"])

# %% [markdown]
# The logistic cost has no pieces, and its minimiser has no closed form. As the cost is convex, the minimiser is the one
# solution $z_*(h)$ of $z + \chi\,v'(z) = h$. It stays in the formula as a function, whose derivatives follow from
# that equation, and the solver finds its value at each node.

# %%
logistic = Cost(sp.log(1 + sp.exp(-z)))
loss.with_loss(generic, logistic).then(rules.minimise_smoothly)

# %% [markdown]
# Convex costs can be minimised [exactly at large $d$](43_experiments.ipynb), which tests these lines with no replicas.
# The last rows have correlated data, whose eigenvalues are 1, 2 and 30 in equal numbers.

# %%
print("cost      spectrum     replicas  measured at d = 120")
for spectrum in ("iid", [1, 2, 30]):
    for name in ("hinge", "logistic"):
        model = {"cost": name, "kappa": 1, "spectrum": spectrum}
        theory = ground_state(2, **model)
        trial = simulate(2, dimension=120, samples=16, seed=1, **model)
        assert trial.exact and theory.status == "stable"
        assert abs(theory.energy - trial.energy) < 3 * trial.standard_error
        print(
            f"{name:10}{spectrum!s:13}{theory.energy:<10.4f}"
            f"{trial.energy:.3f} ± {trial.standard_error:.3f}"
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
from derivations.stages import finite_temperature

K = sp.Symbol("K", positive=True)
window = Activation(sp.sign(K - abs(z)), labels=(1,))
entropy = finite_temperature.without_errors(
    finite_temperature.nested(BINARY, window, steps=0)
)
entropy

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
print(found.capacity, found.status)

# %% [markdown]
# Aubin, Perkins and Zdeborová prove this capacity under two assumptions
# ([arXiv:1901.00314](https://arxiv.org/abs/1901.00314); we read its abstract). For the opposite activation, $+1$
# *outside* the window, they find that it is annealed only if the window is narrow.
#
# The solver does not assume $q_0 = 0$: it surveys all overlaps, and keeps the lowest entropy. It finds the same change.

# %%
print("K    annealed  RS        q0")
for width in ("0.6", "0.8", "0.9", "1.2"):
    outside = capacity(
        weights="binary", activation=f"sign(Abs(z) - {width})", labels="plus"
    )
    bound = -sp.log(2) / sp.log(sp.erfc(sp.Rational(width) / sp.sqrt(2)))
    overlap = float(outside.order_parameters["q0"])
    assert (abs(bound - outside.capacity) < 1e-12) == (overlap == 0)
    print(
        f"{width}  {float(bound):.5f}   {float(outside.capacity):.5f}"
        f"   {overlap:.3f}  {outside.status}"
    )

# %% [markdown]
# ## Other weights
#
# For weights in $\{-1, 0, 1\}$ the norm $Q$ is no longer fixed. It is an order parameter, and so is its conjugate
# $\hat Q$, which [the paper sets to 1](../book/errata.md).

# %%
from derivations import Discrete
from derivations.stages import free_energy

free_energy.with_prior(Discrete((-1, 0, 1)), steps=0)

# %% [markdown]
# The norm with the most solutions dominates, so the entropy is greatest in $Q$, while it is least in $q_0$. As for
# [binary weights](31_binary.ipynb), the capacity is where it vanishes, and above that the ground state is frozen at the
# temperature of zero entropy.

# %%
print("weights       capacity  bits  Q")
for values in ("0,1", "-1,1", "-1,0,1", "-2,-1,1,2", "-2,-1,0,1,2"):
    found = capacity(weights=values, digits=5).to_dict()
    bits = np.log2(values.count(",") + 1)
    assert float(found["capacity"]) < bits
    norm = found["order_parameters"].get("Q", "1")
    print(f"{values:14}{found['capacity']:10}{bits:<6.2f}{norm}")

# %% [markdown]
# No set stores as many labels as it has bits, or as the sphere's 2. Gutfreund and Stein computed such capacities in 1990.
# We did not open their paper, so they are no check of ours; the tests use an independent solver.
#
# ## Where this stops
#
# A cost must be piecewise quadratic, or else smooth and provably convex. Anything else is refused, with the reason.

# %%
from numerics import InputError

for text in ("Max(0, 1 - z)**3", "exp(-z**2)", "-z**2"):
    try:
        ground_state(4, cost=text)
    except InputError as error:
        print(str(error).replace(": ", ":\n    "))

# %% [markdown]
# A piecewise-quadratic cost has any number of steps on the sphere, and one at finite temperature or on correlated data.
# Its saddle point is the best that a survey finds, which does not prove that there is no better one. The
# [manual](../book/reference.md#a-model-of-your-own) lists what is offered.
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
show(linear, "e")
