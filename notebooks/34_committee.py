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
# # The committee machine
#
# **Question.** Can a network generalise well while its Rademacher complexity still promises nothing?
#
# **Equations.** (33) to (36), and the paper's figure 3. The paper quotes the learning curve; here it is derived.

# %% tags=["parameters"]
# Parameters: change them, and run the chapter again.
committees = (2, 3, "inf")  # the numbers of hidden units to solve for

# %% [markdown]
# ## The model
#
# Each of $K$ hidden units casts a vote $s_k = \operatorname{sign} z_k$, where
# $z_k = \mathbf w_k\cdot\mathbf x/\sqrt d$, and the output of eq. (33) is the sign of the sum of the votes. With
# $K = 2$ the votes can tie, and we count a tie as a third label, 0. A teacher of this form with Gaussian weights
# labels $m = \alpha d$ Gaussian inputs, eq. (35). The student knows all of this but the weights. The *Gibbs* student
# is one draw from the posterior, and the *Bayes* student gives each input its likeliest label.
#
# Errors here are misclassification rates. For labels $\pm1$, the $1 - q^*$ of eq. (36) is twice the Gibbs rate.
#
# The overlap of two committees is a $K\times K$ matrix. We assume that it treats all units alike, which makes it a
# Parisi matrix of size $K$.

# %%
import matplotlib.pyplot as plt
import numpy as np
import sympy as sp

from derivations import Line, fold, rules, show
from derivations.stages import committee, votes
from derivations.symbols import r
from numerics import (
    plot_style,
    show_plot,
    show_table,
    teacher,
    teacher_thresholds,
)

plt.rcParams.update(plot_style())
show(committee.overlaps(), r"\mathbf q")

# %% [markdown]
# Its eigenvalue is $q_s$ along the sum of the units, and $q_d$ along their $K-1$ differences. At $q_d = 0$ a unit of the
# student is equally close to every unit of the teacher: it is *unspecialised*.
#
# ## The weights
#
# The teacher is itself a draw from the posterior, so it joins the $r$ replicas as one more. As [on the
# sphere](20_replicas.ipynb#On-the-sphere), the weights contribute half the log-determinant of all their overlaps.

# %%
volume = Line(r"\Phi_w^{(r)}", votes.log_det(r + 1, votes.K) / 2).then(
    committee.diagonalise
)
volume

# %%
prior = volume.then(rules.replica_limit, name=r"\Phi_w")
assert prior.expr == committee.prior_term().expr
prior

# %% [markdown]
# ## The labels
#
# Split the fields as [before](21_rs.ipynb#The-constraint): a part $h$ of covariance $\mathbf q$ that all replicas share, and
# private noise of covariance $I - \mathbf q$. Given $h$, each replica gives the label $y$ with some probability $P_y$. For two
# units and $y = 1$:

# %%
definition = committee.label_probability(2, 1).first
definition

# %%
patterns = definition.then(committee.enumerate_votes, 2)
patterns

# %% [markdown]
# The noise has variance $v$ on each unit, and a negative correlation $\rho$ between units. Were $\rho$ zero, the average would
# factorise. Its derivative in the correlation is elementary (Price's theorem), so one integral makes up the difference.

# %%
patterns.then(committee.average_votes, 2)

# %% [markdown]
# Three units need one more product of signs, and still one integral.

# %%
committee.label_probability(3, 1).since(folded=True)

# %% [markdown]
# ## The saddle point
#
# All $r+1$ replicas must agree on each label, which has probability $\mathbb E_h\sum_y P_y^{r+1}$. The slope at $r = 0$
# completes the potential, here for $K = 3$. Here $\Phi$ is an entropy, like the $s$ of the [last
# chapter](33_teacher.ipynb), so the posterior is found at its largest maximum.

# %%
three = committee.committee(3)
three.potential.since(folded=True)

# %% [markdown]
# Raising an overlap moves variance from the noise into $h$. That leaves the mean of $P_y$ alone, so only the curvature of
# $P\log P$ contributes. Below, $\partial_k$ is the derivative in $h_k$.

# %%
three.derivatives[votes.q_s].since(three.potential, folded=True)

# %% [markdown]
# The equation for $q_d$ has the differences of the slopes in place of their sum. They vanish when all the $h_k$ are equal, so
# $q_d = 0$ solves it at every $\alpha$. The Gibbs student is right when two replicas agree, and the Bayes student with the largest
# of the probabilities.

# %%
show(three.errors["gibbs_error"], r"\epsilon_\mathrm{Gibbs}")

# %%
show(three.errors["bayes_error"], r"\epsilon_\mathrm{Bayes}")

# %% [markdown]
# ## Many units
#
# As $K\to\infty$ at fixed $\alpha/K$, we take the sum of the votes to be Gaussian. The committee then labels like a single sign
# unit, whose overlap $\gamma$ is the correlation of two such sums. With $S(c)$ for the correlation of the signs of two Gaussians:

# %%
pairs = committee.vote_correlation().first
pairs

# %%
signs = pairs.then(committee.correlate_signs)
signs

# %%
signs.then(committee.many_units)

# %% [markdown]
# Only one of the $K$ eigenvalues is $q_s$, so it costs no entropy per unit and rises to 1. With $\Psi(\gamma)$ for the label term
# of one unit, and $\alpha$ now standing for $\alpha/K$:

# %%
wide = committee.wide_committee()
show(wide.potential.expr, r"\Phi/K")

# %%
ends = [wide.correlation, committee.wide_prior_term()]
for hidden in (2, 3):
    ends += committee.committee(hidden).derivatives.values()
    ends += [
        committee.label_probability(hidden, y) for y in committee.labels(hidden)
    ]
steps = {step for end in ends for step in end.steps}
assert all(step.check() for step in steps)
print(f"{len(steps)} steps, all checked")

# %% [markdown]
# ## The transitions
#
# Two units specialise continuously. With three or many, a specialised maximum appears at a *spinodal* point, and
# overtakes the unspecialised one a little later; there the error jumps.

# %%
transitions = {
    hidden: teacher_thresholds(hidden=hidden, digits=5).to_dict()["values"]
    for hidden in committees
}
rows = [
    (hidden, name, "α/K" if hidden == "inf" else "α", at)
    for hidden, found in transitions.items()
    for name, at in found.items()
]
show_table(["K", "transition", "in", "at"], rows)

# %% [markdown]
# ## The scaling law
#
# The paper does not compute the committee's Rademacher complexity. From the growth of the capacity it expects, in eq. (34),
# that $R = 1$ up to $\alpha$ of order $K\sqrt{\log K}$, and that $R$ is of order $(K\sqrt{\log K}/\alpha)^{1/2}$ far beyond. That is
# a scaling law with unknown constants. We draw it with the constants set to 1, so its slope has a meaning and its height has none.

# %%
figure, (top, bottom) = plt.subplots(2, figsize=(4.8, 6.2))
for hidden, colour in zip(committees, ("C2o", "C1s", "C3^"), strict=False):
    units, name = (1, r"\infty") if hidden == "inf" else (hidden, hidden)
    switch = float(transitions[hidden]["specialisation"]) / units
    below = np.geomspace(0.2, 0.999 * switch, 16)
    above = 1.001 * switch * (49.9 / switch) ** (np.linspace(0, 1, 10) ** 2)
    loads = [*below, *above]
    curve = [teacher(x * units, hidden=hidden, digits=3) for x in loads]
    errors = [point.gibbs_error for point in curve]
    assert errors == sorted(errors, reverse=True)
    top.loglog(loads, errors, f"{colour}-", ms=3, label=f"$K = {name}$")
    top.loglog(loads, [point.bayes_error for point in curve], f"{colour[:2]}:")
loads = np.geomspace(0.2, 50, 200)
for units, style in ((3, "C0-."), (1000, "C5--")):
    law = np.minimum(1, np.sqrt(np.sqrt(np.log(units)) / loads))
    bottom.loglog(loads, law, style, label=f"$K = {units}$")
top.set(xlabel=r"$\alpha/K$", ylabel="error rate")
top.set_title("Computed: Gibbs (solid), Bayes (dotted)", size=11)
bottom.set(xlabel=r"$\alpha/K$", ylabel="$R$")
bottom.sharey(top)
bottom.set_title("Scaling law (34) for $R$: not computed", size=11)
top.legend()
bottom.legend(loc="lower left")
show_plot(
    "Above, the errors of three committees against α/K: each has a plateau, "
    "and then falls. Below, the scaling law for R, which falls more slowly."
)

# %% [markdown]
# Once the units have specialised, the error falls as $K/\alpha$, while the law falls only as the square root of that. And
# specialisation comes at a fixed $\alpha/K$, whereas the law stays at 1 up to an $\alpha/K$ that grows without bound, if very slowly.
# So a large enough committee generalises where the Rademacher bound is still empty.
#
# ## Where this stops
#
# - The curves are replica-level results for $d\to\infty$. The paper cites a proof of the finite-$K$ potential by
#   interpolation (its ref. [42], quoted here second-hand). The checks above test the algebra, not the method.
# - That the best overlap treats all units alike is assumed. States with only some units specialised are not searched.
# - $K\to\infty$ is taken after $d\to\infty$, at fixed $\alpha/K$, and the Gaussian sum of votes is an assumption. The first fall of the
#   error, at $\alpha$ of order 1, is squeezed into $\alpha/K = 0$.
# - The curves follow the dominant branch. Nothing here says that a fast algorithm can reach it.
#   `teacher` gives the other one if you name its `branch`, and the unspecialised one even where it is unstable.
# - The solver works in double precision, to 8 digits (9 at $K=\infty$), for $\alpha/K\le50$.
#
# ## Exercise
#
# A very large committee that has not specialised has a Gibbs error that does not depend on $\alpha/K$. Find it in closed form.
# A single sign unit at overlap $\gamma$ errs at the rate $\arccos(\gamma)/\pi$.

# %% jupyter={"outputs_hidden": true, "source_hidden": true} tags=["hide-cell"]
# Solution
plateau = sp.acos(wide.correlation.expr.subs(votes.q_d, 0)) / sp.pi
for load in (1, 20):
    found = teacher(load, hidden="inf", branch="unspecialised", digits=9)
    assert abs(found.gibbs_error - plateau.evalf()) < 1e-9
fold("The answer", show(plateau, r"\epsilon_\mathrm{Gibbs}"))
