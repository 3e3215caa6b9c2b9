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
# # Teacher and student
#
# **Question.** The Rademacher complexity bounds the generalisation gap whatever makes the labels. How large is the error
# when another perceptron makes them?
#
# **Equations.** (31), which gives the labels $y = \operatorname{sign}(\mathbf w^\star\cdot\mathbf x/\sqrt d)$ of a teacher
# $\mathbf w^\star$, and (32), the error of a student. The paper takes the result from the literature. Here it comes from the
# potential that we already have, at the level of the replica method.

# %% tags=["parameters"]
# Parameters: change them, and run the chapter again.
load = 2  # the α at which the errors are listed

# %% [markdown]
# ## One more replica
#
# Let $\mathcal Z(\mathbf y)$ be the prior mass of the weights that fit all the labels. The teacher is drawn from that same
# prior, so the chance of a labelling is proportional to $\mathcal Z(\mathbf y)$ itself, and
#
# $$\mathbb E\,\mathcal Z^n \propto \mathbb E_{\mathbf X}\sum_{\mathbf y}\mathcal Z(\mathbf y)^{n+1}.$$
#
# This is the moment for random labels with $r = n + 1$ replicas, and a sum over the labels in place of their average.
# Nothing tells the teacher from the $n$ students, so one overlap $q_0$ serves for every pair. We start from the
# [replica-symmetric potential](21_rs.ipynb#On-the-sphere) on the sphere, before $r\to0$.

# %%
import matplotlib.pyplot as plt
import numpy as np
import sympy as sp

from derivations import fold, rules, show
from derivations.stages import free_energy
from derivations.stages import teacher as steps
from derivations.symbols import alpha, constraint, q0, u, v, y, z
from numerics import (
    ground_state,
    plot_style,
    show_plot,
    show_table,
    teacher,
    teacher_thresholds,
)

plt.rcParams.update(plot_style())
potential = steps.replicated("spherical")
show(potential.expr, potential.name)

# %% [markdown]
# The constraint depends on $yz$ alone; in this chapter $v(yz)$ is that factor itself, and not a cost. Both labels then
# give the same term, and their sum is twice their average.

# %%
summed = potential.then(
    rules.substitute, {constraint: sp.Lambda((y, z), v(y * z))}
).then(steps.sum_labels)
summed

# %% [markdown]
# The constraint is hard: $v$ is 1 for a right answer and 0 for a wrong one. The private Gaussian $u$ integrates to a tail $H$.

# %%
hard = summed.then(rules.absorb_label).then(
    rules.substitute, steps.hard_constraint()
)
tails = hard.then(rules.integrate_gaussian, u)
tails

# %% [markdown]
# The entropy $s = \mathbb E\log\mathcal Z/d$ is the term of first order in $n = r - 1$. Where random labels gave $\log H$, the
# teacher leaves $H\log H$.

# %%
slope = tails.then(steps.teacher_limit, name="s")
slope

# %% [markdown]
# The denominator is the chance that one centred Gaussian is positive.

# %%
normalised = slope.then(steps.orthants)
normalised

# %% [markdown]
# As $q_0\to1$ the integrand shrinks to a window of width $\sqrt{1-q_0}$. Measuring $\xi_0$ in that unit keeps it smooth. This is
# the line that the solver maximises.

# %%
entropy = normalised.then(steps.rescale, sp.sqrt(1 - q0))
assert entropy.expr == steps.free_entropy("spherical").expr
entropy

# %% [markdown]
# ## The errors
#
# The labels are those of the teacher, eq. (31). On a new sample each replica has the field
# $\sqrt{q_0}\,\xi_0 + \sqrt{1-q_0}\,u$, with its own $u$. Given $\xi_0$ their outputs are independent, with a common mean.
# The *Gibbs* student is one replica. It is wrong when its output times the teacher's is $-1$.

# %%
definition = steps.error_definition("gibbs")
definition

# %%
votes = definition.then(rules.integrate_gaussian, u)
votes

# %% [markdown]
# A product of two tails is the chance that two correlated Gaussians are both positive. That is a wedge of the plane, so
# the answer is an angle: the one between student and teacher.

# %%
gibbs = votes.then(steps.orthants)
gibbs

# %% [markdown]
# The *Bayes* student answers as most replicas do, with the sign of $\xi_0$. No rule errs less often. Its field is that of the
# mean of the replicas, whose cosine with the teacher is $\sqrt{q_0}$.

# %%
bayes = (
    steps.error_definition("bayes")
    .then(rules.integrate_gaussian, u)
    .then(steps.orthants)
)
bayes

# %%
point = teacher(load, digits=20)
point

# %% [markdown]
# **The factor 2.** These are misclassification rates, as in eq. (4): a guess scores $\frac12$. Eq. (32) is instead one minus the
# mean product of the two outputs. A mistake moves that product from $1$ to $-1$ and so counts twice, and a guess scores 1:
#
# $$\text{eq. (32)} = 1 - q^\star = 2\,\epsilon_\mathrm{Gibbs}.$$
#
# Its $q^\star$ is an overlap of *outputs*, and differs from the overlap $q_0$ of the weights.

# %%
twice = 2 * point.gibbs_error
show_table(
    {"α": "", "eq. (32)": ".6f", "q*": ".6f", "q₀": ".6f"},
    [(load, twice, 1 - twice, point.overlap)],
)

# %% [markdown]
# ## Many samples
#
# The two terms that pull on $q_0$ near 1 are $\alpha\sqrt{1-q_0}$ and $\log(1-q_0)$. They balance if $1 - q_0 = c/\alpha^2$.

# %%
limit = steps.large_alpha_functional().derivation
limit.since(steps.free_entropy("spherical"), folded=True)

# %% [markdown]
# The maximum of this fixes $c$. Both errors fall as $1/\alpha$, and the vote gains a factor $\sqrt2$.

# %%
tail = steps.asymptote("gibbs")
tail.since(tail.steps[-4])  # the error, as derived above

# %%
tail = steps.asymptote("bayes")
tail.since(tail.steps[-4])

# %%
limits = teacher_thresholds(digits=10).values
rows = []
for size in (1, 10, 1000, 10**6):
    found = teacher(size)
    scaled = [size * float(e) for e in (found.gibbs_error, found.bayes_error)]
    rows.append((size, *scaled))
assert np.allclose(scaled, [*map(float, limits.values())], rtol=1e-9, atol=0)
rows.append(("limit", *limits.values()))
show_table(
    {"α": "", "α × Gibbs error": ".10f", "α × Bayes error": ".10f"}, rows
)

# %% [markdown]
# ## Binary weights
#
# For weights $\pm1$ the same steps apply to the potential with its conjugate $\hat q_0$. The teacher's weight leaves a factor
# $\cosh(\sqrt{\hat q_0}\,\xi_0)$ in the average, which a shift of $\xi_0$ absorbs.

# %%
binary = steps.free_entropy("binary")
binary.since(free_energy.free_energy(steps=0), folded=True)

# %% [markdown]
# Now $\mathcal Z$ counts students, and two branches compete. On the *imperfect* one, $q_0<1$, there are $e^{ds}$ of them. On the
# *perfect* one, $q_0 = 1$, there is the teacher alone: $s = 0$ at every $\alpha$. The larger entropy dominates, so the first-order
# transition is where $s$ reaches zero. Since $s$ is linear in $\alpha$, that is the stationary value of this ratio.

# %%
steps.transition_functional().derivation.since(binary)

# %% [markdown]
# The imperfect branch goes on, with negative $s$, up to the *spinodal*: the largest $\alpha$ at which the saddle-point equations
# have a solution with $q_0<1$.

# %%
thresholds = teacher_thresholds(weights="binary", digits=20)
thresholds

# %% [markdown]
# Above the transition both errors are exactly zero, so binary weights have no $1/\alpha$ tail. `teacher` reports the branch that
# dominates, and the other on request.

# %%
records = (
    teacher(1.4, weights="binary", branch=branch, digits=6)
    for branch in (None, "imperfect")
)
show_table(
    ["branch at α = 1.4", "overlap", "Gibbs error"],
    [(r.branch, r.overlap, r.gibbs_error) for r in records],
)

# %% [markdown]
# ## Against the worst case
#
# The student makes no training error, so its generalisation gap is its error. For the 0–1 loss the Rademacher bound on
# that gap is $R$, eq. (5).


# %%
def errors(alphas, **options):
    records = [teacher(size, digits=4, **options) for size in alphas]
    return np.array([(r.gibbs_error, r.bayes_error) for r in records], float).T


figure, (top, bottom) = plt.subplots(2, figsize=(4.8, 6.2))
hard_side = np.geomspace(2.5, 1000, 9)
worst = [ground_state(size, digits=4).rademacher for size in hard_side]
top.loglog([0.1, 2, *hard_side], [1, 1, *worst], "C1-.", label="$R$, 1RSB")
alphas = np.geomspace(0.1, 1000, 19)
transition, spinodal = map(float, thresholds.values.values())
stable = np.append(
    np.geomspace(1e-3, 0.1, 5), np.linspace(0.17, transition, 12)
)
beyond = spinodal - (spinodal - transition) * np.linspace(1, 0.01, 9) ** 2
options = {"weights": "binary", "branch": "imperfect"}
curves = errors(alphas), errors(stable, **options), errors(beyond, **options)
for name, style, sphere, cube, rest in zip(
    ("Gibbs", "Bayes"), ("C0-", "C2--"), *curves, strict=True
):
    top.loglog(alphas, sphere, style, label=name)
    bottom.plot([*stable, transition, 2], [*cube, 0, 0], style, label=name)
    bottom.plot(beyond, rest, style[:2] + ":")
assert all((curve[1] <= curve[0]).all() for curve in curves)
assert (errors(hard_side[::4])[0] < np.array(worst[::4], float)).all()
bottom.plot([], [], ":", color="gray", label="not dominant")
top.set(xlabel=r"$\alpha = m/d$", ylabel="error", title="spherical")
bottom.set(xlabel=r"$\alpha = m/d$", ylabel="error", title="binary")
top.legend()
bottom.legend()
show_plot(
    "Errors against α. On the sphere, the Gibbs and Bayes errors fall much "
    "faster than the bound R. For binary weights they drop to zero at α = "
    "1.245."
)

# %% [markdown]
# The bound falls roughly as $\alpha^{-1/2}$ and the error as $\alpha^{-1}$, so the bound gets looser with more data.

# %%
ends = (entropy, gibbs, bayes, limit, steps.spinodal_functional().derivation)
checked = {step for end in ends for step in end.steps}
checked -= {
    *potential.steps,
    *free_energy.free_energy(steps=0).steps,
}  # earlier chapters
assert all(step.check() for step in checked)
print(f"{len(checked)} steps, all checked")

# %% [markdown]
# ## Where this stops
#
# The derivation assumes replica symmetry and continues in $r$, and holds as $d\to\infty$ with Gaussian data. For eq. (32) the
# paper cites a rigorous treatment, its ref. [35] (quoted second-hand); nothing here repeats that proof. The student must
# know the teacher's prior and rule: with any mismatch the teacher is no longer one more replica.
#
# The imperfect branch beyond the transition counts no students, since its entropy is negative. It is usually read as the
# state in which message passing stays trapped up to the spinodal. That is a claim about algorithms, which we do not test.
#
# ## Exercise
#
# Expand the spherical entropy to second order in $q_0$, keeping only the first order in the term with $\alpha$. How does the
# overlap start at small $\alpha$?

# %% jupyter={"outputs_hidden": true, "source_hidden": true} tags=["hide-cell"]
# Solution
from derivations import GaussianAverage
from derivations.symbols import xi0

t = sp.Symbol("t", positive=True)  # √q₀


def expanded(integrand, _, __):
    in_t = integrand.rewrite(sp.erfc).subs(q0, t**2)
    terms = (
        in_t.diff(t, k).subs(t, 0) * t**k / sp.factorial(k) for k in range(3)
    )
    average = GaussianAverage(sp.expand(sum(terms)), xi0)
    return rules.integrate_gaussian(average, xi0).subs(t, sp.sqrt(q0))


force = entropy.expr.replace(GaussianAverage, expanded).diff(q0)
linear = force.subs(q0, 0) + q0 * force.diff(q0).subs({q0: 0, alpha: 0})
(start,) = sp.solve(linear, q0)
assert sp.simplify(start - 2 * alpha / sp.pi) == 0
assert abs(teacher("1e-6").overlap / float(start.subs(alpha, 1e-6)) - 1) < 1e-6
fold("The answer", show(sp.simplify(start), "q_0"))
