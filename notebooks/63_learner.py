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
# # How loose is the bound for a real learner?
#
# **Question.** A teacher labels the data, sometimes wrongly. A student fits them by minimising a convex loss with a ridge penalty.
# How does the gap between its test error and its training error compare with the Rademacher bound, eq. (5)?
#
# In the [earlier chapter](33_teacher.ipynb) the student knew the teacher's rule, and the teacher was one more replica like the
# others. Here it is a *planted* replica, with a row of its own in the overlap matrix. The results are at the level of the replica
# method, and a simulation tests them.

# %% tags=["parameters"]
# Parameters: change them, and run the chapter again.
noise, ridge = 0.1, 0.1  # ε and λ in the plot

# %% [markdown]
# ## The model
#
# The teacher $\mathbf t$ and the $m = \alpha d$ samples are Gaussian. A label is the sign of the teacher's field, flipped with probability
# $\epsilon$. The student minimises
#
# $$\mathcal H(\mathbf w) = \sum_\mu v(y_\mu z_\mu) + \frac\lambda2\|\mathbf w\|^2,\qquad z_\mu = \mathbf w\cdot\mathbf x_\mu/\sqrt d.$$
#
# In $e^{-\beta\mathcal H}$ the penalty is a Gaussian prior of variance $1/\beta\lambda$, and each sample has a factor
# $\mathcal I(y\,|\,z) = e^{-\beta v(yz)}$. We leave both generic for now. The average over $y = \pm1$ is uniform, so each label
# carries twice its probability as a weight.

# %%
import matplotlib.pyplot as plt
import numpy as np
import sympy as sp
from IPython.display import display
from scipy.optimize import minimize
from scipy.special import expit

from derivations import (
    Functional,
    GaussianAverage,
    LabelAverage,
    Line,
    PriorAverage,
    Within,
    fold,
    rules,
)
from derivations.stages import free_energy
from derivations.symbols import (
    Q,
    Q_hat,
    X,
    a,
    beta,
    chi,
    constraint,
    d,
    i,
    m,
    mu,
    q0,
    q0_hat,
    r,
    u,
    v,
    w,
    xi0,
    y,
    z,
)
from numerics import (
    ground_state,
    plot_style,
    show_plot,
    show_table,
    solve,
    teacher,
)

plt.rcParams.update(plot_style())

t, M, M_hat, xi_t = sp.symbols("t M M_hat xi_t", real=True)
lam = sp.Symbol("lambda", positive=True)
epsilon = Within("epsilon", 0, sp.S.Half)
student, planted, data, label = map(sp.IndexedBase, (w, t, X, y))
sites, samples = (i, 1, d), (mu, 1, m)


def field(weights):
    return sp.Sum(data[mu, i] * weights[i], sites) / sp.sqrt(d)


fit = sp.Product(constraint(label[mu], field(student)), samples)
partition = PriorAverage(fit, student[i], [sites])
chance = 1 + (1 - 2 * epsilon) * label[mu] * sp.sign(field(planted))
weighted = sp.Product(chance, samples) * partition**r
over_data = GaussianAverage(weighted, data[mu, i], [samples, sites])
over_labels = LabelAverage(over_data, label[mu], [samples])
moment = Line(
    r"\mathbb E\,\mathcal Z^r",
    GaussianAverage(over_labels, planted[i], [sites]),
    origin="definition",
)
moment

# %% [markdown]
# ## The teacher's row
#
# On one sample, the teacher's field and the $r$ students' are jointly Gaussian. `planted_replica` averages over the teacher's,
# $\xi_t$, on the outside. Given it, each student's field has a mean, and a smaller covariance. The teacher's squared norm is $d$.

# %%
fields = (
    moment.then(rules.replicate)
    .then(rules.reorder, t, w, y, X)
    .then(rules.factorise, mu)
    .then(rules.planted_replica, xi_t)
    .then(rules.self_average, t)
)
fields.since(moment)

# %% [markdown]
# The order parameters are the students' overlaps with each other, and their overlaps $M^a$ with the teacher.

# %%
potential = (
    fields.then(rules.introduce_overlaps)
    .then(rules.introduce_order_parameter, M, planted[i] * student[i, a])
    .then(rules.factorise, i)
    .then(rules.saddle_point_method, name=r"\Phi^{(r)}")
)
potential.since(fields)

# %% [markdown]
# ## Replica symmetry
#
# The Hamiltonian is convex, so it has one valley, and we expect replica symmetry to hold. The norm $Q$ is now free.

# %%
ansatz = {
    free_energy.overlap_matrix: free_energy.overlaps(0),
    free_energy.conjugate_matrix: free_energy.conjugate_overlaps(0),
    M: M,
    M_hat: M_hat,
}
slope = (
    potential.then(rules.impose_ansatz, ansatz)
    .then(rules.trace)
    .then(rules.sum_over_blocks)
    .then(rules.hubbard_stratonovich, xi0)
    .then(rules.reorder, t, xi0, w)
    .then(rules.exponent_to_product)
    .then(rules.split_gaussian)
    .then(rules.factorise, a)
    .then(rules.replica_limit, name=r"-\beta f")
)
slope.since(potential)

# %% [markdown]
# With the Gaussian prior, the integrals over a weight are Gaussian, and the three conjugates can be eliminated.

# %%
gaussian = (
    slope.then(rules.gaussian_prior, 1 / (beta * lam))
    .then(rules.integrate_gaussian, w)
    .then(rules.separate_logarithms)
)
(square,) = (g for g in gaussian.expr.atoms(GaussianAverage) if g.variable == t)
mean_square = (
    gaussian.part("S", square)
    .then(rules.integrate_gaussian, xi0)
    .then(rules.integrate_gaussian, t)
)
free = (
    gaussian.then(rules.insert, mean_square)
    .then(rules.extremise, M_hat, q0_hat, Q_hat)
    .then(rules.multiply, -1 / beta, name="f")
    .then(rules.tidy)
)
free.since(slope)

# %% [markdown]
# ## The minimum
#
# As $\beta\to\infty$ all replicas sit at the minimum, and $\chi = \beta(Q - q_0)$ stays finite.

# %%
boltzmann = sp.Lambda((y, z), sp.exp(-beta * v(y * z)))
energy = (
    free.then(rules.substitute, {constraint: boltzmann, Q: q0 + chi / beta})
    .then(rules.absorb_label)
    .then(rules.laplace_method, u)
    .then(rules.take_limit, beta, name="e")
)
energy.since(free)

# %% [markdown]
# On a new sample, the student's stability $yz$ is the field $h = M\xi_t + \sqrt{q_0 - M^2}\,\xi_0$, and the test error is
# the chance that it
# is negative. Training on the sample moves the stability to the minimiser above, which solves $z + \chi v'(z) = h$. That is negative
# if $h < \chi v'(0)$, which gives the training error.

# %%
LOSSES = {"logistic": sp.log(1 + sp.exp(-z)), "hinge": sp.Max(0, 1 - z)}
stability = M * xi_t + sp.sqrt(q0 - M**2) * xi0


def share_below(threshold):
    wrong = GaussianAverage(sp.Heaviside(threshold - stability), xi0)
    weight = 1 + (1 - 2 * epsilon) * sp.sign(xi_t)
    return GaussianAverage(weight * wrong, xi_t)


def learner(loss):
    errors = {
        "test": share_below(0),
        "training": share_below(chi * loss.diff(z).subs(z, 0)),
    }
    line = energy.then(rules.substitute, {v: sp.Lambda(z, loss)})
    return Functional(line, [M, q0, chi], observables=errors)


learners = {name: learner(loss) for name, loss in LOSSES.items()}
display(*(each.derivation for each in learners.values()))

# %% [markdown]
# `solve` does the minimum inside the two averages by itself. The point is a saddle: a minimum in $M$ and $q_0$, and a maximum in $\chi$.

# %%
guess = {"M": 1.5, "q0": 4, "chi": 2}
solve(learners["logistic"], {"alpha": 3, "lambda": 0.1, "epsilon": 0}, guess)

# %% [markdown]
# ## The Bayes error
#
# No learner errs less than the one that votes over the posterior. Its free energy is the same line, with the true likelihood for
# $\mathcal I$ and the true prior, at $\beta = \lambda = 1$. A sample from the posterior is then as good as the teacher, so
# $Q = 1$ and $M = q_0$.
# The vote follows the posterior mean, whose field is the $h$ above.

# %%
likelihood = epsilon + (1 - 2 * epsilon) * sp.Heaviside(y * z)
matched = {constraint: sp.Lambda((y, z), likelihood), beta: 1, lam: 1}
posterior = free.then(rules.substitute, matched | {Q: 1, M: q0}).then(
    rules.sum_over_labels, (-1, 1)
)
posterior.since(free)

# %% [markdown]
# Without noise this must be the Bayes error of the earlier chapter, which came by another road.

# %%
bayes = Functional(
    posterior, [q0], observables={"test": share_below(0).subs(M, q0)}
)
noiseless = solve(bayes, {"alpha": 2, "epsilon": 0}, {"q0": 0.7}, 10)
assert noiseless.test == teacher(2, digits=10).bayes_error
noiseless

# %% [markdown]
# ## Against the bound, and a simulation
#
# The simulation minimises the Hamiltonian in $d = 200$ dimensions, the hinge through its dual. It averages over 8 data sets.


# %%
def minimiser(name, rows):
    def logistic(weights):
        margins = rows @ weights
        value = np.logaddexp(0, -margins).sum() + ridge * weights @ weights / 2
        return value, ridge * weights - expit(-margins) @ rows

    def dual(forces):
        weights = forces @ rows / ridge
        return ridge * weights @ weights / 2 - forces.sum(), rows @ weights - 1

    count, size = rows.shape
    if name == "logistic":
        return minimize(logistic, np.zeros(size), jac=True, method="L-BFGS-B").x
    box = [(0, 1)] * count
    forces = minimize(dual, np.zeros(count), jac=True, bounds=box).x
    return forces @ rows / ridge


def simulated(name, load, random, size=200):
    """The training and test errors on one data set."""
    truth = random.normal(size=size)
    rows = random.normal(size=(round(load * size), size)) / np.sqrt(size)
    flips = np.where(random.random(len(rows)) < noise, -1, 1)
    rows *= (flips * np.sign(rows @ truth))[:, None]
    weights = minimiser(name, rows)
    cosine = weights @ truth / np.linalg.norm(weights) / np.linalg.norm(truth)
    test = noise + (1 - 2 * noise) * np.arccos(cosine) / np.pi
    return np.mean(rows @ weights < 0), test


def followed(functional, start, **given):
    states = []
    for load in loads:
        state = solve(functional, {"alpha": load, **given}, start, digits=4)
        states, start = [*states, state], state.order_parameters
    return states


loads, random = np.geomspace(0.5, 32, 13), np.random.default_rng(0)
figure, (top, bottom) = plt.subplots(2, figsize=(4.8, 6.2))
for (name, functional), style, mark in zip(
    learners.items(), ("C0-", "C1-."), "os", strict=True
):
    states = followed(functional, guess, epsilon=noise, **{"lambda": ridge})
    theory = np.array([(s.training, s.test) for s in states], float)
    runs = np.array(
        [[simulated(name, n, random) for _ in range(8)] for n in loads[:9:2]]
    )
    measured, spread = runs.mean(1), runs.std(1, ddof=1) / np.sqrt(8)
    assert (abs(measured - theory[:9:2]) < 4 * spread + 0.005).all()
    top.semilogx(loads, theory, style)
    top.plot(loads[:9:2], measured, style[:2] + mark, markersize=4)
    gap = theory[:, 1] - theory[:, 0]
    bottom.loglog(loads, gap, style)
    bottom.plot(loads[:9:2], np.diff(measured), style[:2] + mark, label=name)

best = [float(s.test) for s in followed(bayes, {"q0": 0.2}, epsilon=noise)]
assert (best < theory[:, 1]).all()
top.plot(loads, best, "k:", label="Bayes error")
top.text(2.5, 0.32, "test")
top.text(4, 0.06, "training")
bound = [float(ground_state(n, digits=4).rademacher) for n in loads]
bottom.plot(loads, bound, "k--", label="bound $R$, 1RSB")
top.set(xlabel=r"$\alpha = m/d$", ylabel="error", ylim=(-0.01, 0.48))
bottom.set(xlabel=r"$\alpha = m/d$", ylabel="test error − training error")
top.legend()
bottom.legend()
show_plot(
    "Above, the test and training errors of two learners against α, with "
    "simulated points on the curves. Below, their gap, which lies far under "
    "the bound R and falls faster."
)

# %%
rows = [(loads[k], bound[k], gap[k], bound[k] / gap[k]) for k in (2, 6, 12)]
show_table(
    {"α": ".0f", "R": ".3f", "the hinge's gap": ".3f", "ratio": ".1f"}, rows
)

# %% [markdown]
# Lines are the replica results, and markers the simulation. The bound is that of eq. (5) as $m\to\infty$. It holds for every weight vector
# and every law of the labels, and falls roughly as $\alpha^{-1/2}$. The gap of these learners falls as $1/\alpha$, so the
# bound grows looser
# as the data grow.
#
# ## Exercise
#
# Use the square loss $v(z) = (1 - z)^2/2$, with no noise. Its $\chi$ is the mean of $1/(\lambda + s)$ over the eigenvalues $s$ of
# $\mathbf X^\top\mathbf X/d$, which solves $1/\chi = \lambda + \alpha/(1 + \chi)$. Confirm that at $\alpha = 3$.

# %% jupyter={"outputs_hidden": true, "source_hidden": true} tags=["hide-cell"]
# Solution
given = {"alpha": 3, "lambda": 0.1, "epsilon": 0}
squares = learner((1 - z) ** 2 / 2)
regression = solve(squares, given)
found = regression.order_parameters["chi"]
assert abs(1 / found - 0.1 - 3 / (1 + found)) < 1e-13
fold("The answer", squares.derivation, regression)
