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
# # A spin glass, from its Hamiltonian to digits
#
# **Question.** What are the free energy and the ground state of the Sherrington–Kirkpatrick model in a field?
#
# This chapter is the tutorial for a calculation of your own. The package knows nothing about this model: every line below
# comes from a general rule, and [the last section](#Your-own-model) lists them. All results are at the level of the replica
# method.

# %% tags=["parameters"]
# Parameters: change them, and run the chapter again.
warm = {"beta": 0.8, "h": 0.5}  # where the RS solution is found
digits = 30  # of that solution, and of the ground state

# %% [markdown]
# ## The Hamiltonian
#
# There are $d$ spins $w_i = \pm1$, a field $h$, and one unit Gaussian $J_{ij}$ for each pair $i<j$. The rules know a few
# symbols by name: $d$ sites, $r$ replicas, the replica index $a$, the spins $w$, $m = \alpha d$ samples, and the fields $z$
# with their Gaussians $\xi_0, \xi_1, \dots$ and $u$. Take them from `derivations.symbols`.

# %%
import matplotlib.pyplot as plt
import mpmath
import numpy as np
import sympy as sp

from derivations import (
    Functional,
    GaussianAverage,
    Line,
    PriorAverage,
    equal,
    fold,
    rules,
    show,
)
from derivations.stages import free_energy, stability
from derivations.symbols import (
    a,
    b,
    beta,
    d,
    h,
    i,
    j,
    q0,
    q0_hat,
    q1,
    q1_hat,
    r,
    w,
    x,
    xi0,
    xi1,
)
from numerics import plot_style, show_plot, solve, write_up

plt.rcParams.update(plot_style())
spin, J = sp.IndexedBase(w), sp.IndexedBase("J")
bonds = sp.Sum(J[i, j] * spin[i] * spin[j], (i, 1, j - 1), (j, 1, d))
hamiltonian = -bonds / sp.sqrt(d) - h * sp.Sum(spin[i], (i, 1, d))
show(hamiltonian, r"\mathcal H")

# %% [markdown]
# The free energy is $-\mathbb E\log\mathcal Z/\beta d$, and $\mathbb E\log\mathcal Z$ is the slope of
# $\log\mathbb E\,\mathcal Z^r$ at $r = 0$. So the calculation starts from that moment. An average takes its integrand, one
# member of its family, and the ranges of the indices, outermost first. `PriorAverage` is the sum over the spins; we say
# later which values they take.

# %%
partition = PriorAverage(sp.exp(-beta * hamiltonian), spin[i], [(i, 1, d)])
moment = Line(
    r"\mathbb E\,\mathcal Z^r",
    GaussianAverage(partition**r, J[i, j], [(j, 1, d), (i, 1, j - 1)]),
    origin="definition",
)
moment

# %% [markdown]
# ## The average over the couplings
#
# `line.then(rule)` gives the next line. When it is displayed, it is also checked, by a route that does not use the rule.
# `later.since(earlier)` displays all the steps between two lines.
#
# The power becomes $r$ copies of the spins. Each coupling then stands linearly in one exponent, and its average couples the
# copies.

# %%
averaged = moment.then(rules.replicate).then(rules.average_disorder, J)
averaged.since(moment)

# %% [markdown]
# The terms with $i = j$ are a share $1/d$ of the sum, so we may add them. The double sum is then a square.

# %%
squared = averaged.then(rules.unorder_sites).then(rules.sum_over_sites)
squared.since(averaged)

# %% [markdown]
# ## Order parameters
#
# The sites now meet only in the overlaps $Q_{ab} = \sum_i w_i^a w_i^b/d$. With those held fixed, the sites are independent,
# and the whole integrand is the exponential of $d$ times a potential.

# %%
potential = (
    squared.then(rules.introduce_overlaps)
    .then(rules.factorise, i)
    .then(rules.saddle_point_method, name=r"\Phi^{(r)}")
)
potential.since(squared)

# %% [markdown]
# ## Replica symmetry
#
# Assume that all pairs of replicas have one overlap $q_0$, and one conjugate $\hat q_0$. The diagonal of $\mathbf Q$ is
# $w^2 = 1$. `free_energy.overlaps(k, diagonal)` is the [Parisi matrix](22_1rsb.ipynb) with $k$ steps.


# %%
def with_ansatz(steps):
    matrices = {
        free_energy.overlap_matrix: free_energy.overlaps(steps, 1),
        free_energy.conjugate_matrix: free_energy.conjugate_overlaps(steps),
    }
    return (
        potential.then(rules.impose_ansatz, matrices)
        .then(rules.trace)
        .then(rules.count_entries)
    )


symmetric = with_ansatz(0)
symmetric.since(potential)

# %% [markdown]
# One square still couples the replicas of a spin. A Gaussian field $\xi_0$ replaces it, and given that field they are
# independent.

# %%
decoupled = (
    symmetric.then(rules.sum_over_blocks)
    .then(rules.hubbard_stratonovich, xi0)
    .then(rules.reorder, xi0, w)
    .then(rules.exponent_to_product)
    .then(rules.factorise, a)
)
decoupled.since(symmetric)

# %% [markdown]
# Now $r$ counts nothing, and we take the slope at $r = 0$. The sum over $w = \pm1$ gives a hyperbolic cosine, and the
# conjugate of the diagonal cancels.


# %%
def per_replica(line):
    return (
        line.then(rules.replica_limit, name=r"-\beta f")
        .then(rules.discrete_prior, (-1, 1))
        .then(rules.separate_logarithms)
    )


slope = per_replica(decoupled)
slope.since(decoupled)

# %% [markdown]
# Stationarity in $q_0$ gives its conjugate. `uses` records where a substituted value came from.


# %%
def without_conjugates(line, *pairs):
    values = {
        hat: line.then(rules.differentiate, q, name=r"\partial(-\beta f)")
        .then(rules.solve_linear, hat, name=rf"\hat {sp.latex(q)}")
        .then(rules.tidy)
        for q, hat in pairs
    }
    found = {hat: value.expr for hat, value in values.items()}
    return (
        line.then(rules.substitute, found, uses=list(values.values()))
        .then(rules.multiply, -1 / beta, name="f")
        .then(rules.tidy)
    )


rs = without_conjugates(slope, (q0, q0_hat))
rs.since(slope)

# %% [markdown]
# A `Functional` is a line together with its variables. Every other symbol is a parameter, and `solve` wants a number for each.
# It also evaluates any *observables* at the solution. The magnetisation is $-\partial f/\partial h$.

# %%
magnetisation = -rs.expr.diff(h)
rs_functional = Functional(rs, [q0], observables={"M": magnetisation})
solve(rs_functional, warm, digits=digits)

# %% [markdown]
# No start was given, so `solve` surveyed the range of $q_0$, and reports what kind of point it found. That $f$ is a *maximum* is
# the usual reversal at $r\to0$.
#
# ## One step of symmetry breaking
#
# The replicas form blocks of size $x$, with the overlap $q_1$ inside a block and $q_0$ between blocks. The steps are the same,
# with a second Gaussian $\xi_1$ for each block.

# %%
broken = with_ansatz(1)
broken.since(potential)

# %%
blocks = (
    broken.then(rules.sum_over_blocks)
    .then(rules.hubbard_stratonovich, xi0)
    .then(rules.hubbard_stratonovich, xi1)
    .then(rules.reorder, xi0, xi1, w)
    .then(rules.exponent_to_product)
    .then(rules.factorise, b)
    .then(rules.factorise, a)
)
blocks.since(broken)

# %%
broken_slope = per_replica(blocks)
one_step = without_conjugates(broken_slope, (q0, q0_hat), (q1, q1_hat))
one_step.since(blocks)

# %% [markdown]
# `solve` reads the domain from the formula: the root asks for $q_1 > q_0$, and a block size lies between 0 and 1.

# %%
one_step_functional = Functional(one_step, [q0, q1, x])
cold = solve(one_step_functional, {"beta": 3, "h": 0})
cold

# %% [markdown]
# ## The de Almeida–Thouless line
#
# Where does the step begin to pay? At $x = 1$ it changes nothing, so we take the slope in $x$ there, for a small splitting
# $\delta = q_1 - q_0$ and its conjugate. The [chapter on stability](41_stability.ipynb) explains these two rules. RS is stable
# while the *replicon* $\lambda$ is positive.

# %%
replicon = (
    broken_slope.then(stability.small_splitting, name="W")
    .then(stability.curvature, beta**2, name=r"\lambda")
    .then(rules.substitute, {q0_hat: beta**2 * q0})
)
replicon.since(broken_slope)

# %% [markdown]
# As $\cosh^2 - \sinh^2 = 1$, this is the familiar condition. `equal` compares a line of your own with a derived one.

# %%
field = beta * (h + sp.sqrt(q0) * xi0)
familiar = 1 - beta**2 * GaussianAverage(sp.cosh(field) ** -4, xi0)
assert equal(familiar, replicon.expr)
show(familiar, r"\lambda")

# %% [markdown]
# The line is where this observable vanishes at the RS solution. To follow a solution as a parameter moves, give `solve` a `start`.

# %%
tested = Functional(rs, [q0], observables={"replicon": familiar})


def critical_field(coldness, digits):
    def at(size):
        given = {"beta": coldness, "h": size}
        return solve(tested, given, {"q0": 0.5}, digits).replicon

    with mpmath.workdps(digits + 2):
        tolerance = mpmath.mpf(10) ** -(2 * digits)
        guess = (coldness - 1) / coldness
        return mpmath.findroot(at, (guess, 1.1 * guess), tol=tolerance)


print("the line at β = 2: h =", mpmath.nstr(critical_field(2, 15), 12))

# %% [markdown]
# ## The ground state
#
# As $\beta\to\infty$ the overlap $q_1$ tends to 1, and $x$ to 0 with $y = \beta x$ fixed. Each spin then follows its field.

# %%
y = sp.Symbol("y", positive=True)
ground = (
    one_step.then(rules.substitute, {q1: 1, x: y / beta})
    .then(rules.aligned, beta)
    .then(rules.take_limit, beta, name="e")
)
ground.since(one_step)

# %% [markdown]
# The integrand has a kink, which `solve` finds and integrates around by itself.

# %%
ground_state = solve(
    Functional(ground, [q0, y]), {"h": 0}, {"q0": 0.5, "y": 1}, digits=digits
)
ground_state

# %% [markdown]
# At RS there is no inner average, and the energy is $-\mathbb E|\xi_0| = -\sqrt{2/\pi} = -0.79788$. One step takes it most of the way
# to the value with infinitely many, $-0.763167$ (Oppermann and Schmidt, arXiv:0801.1756, quoted second-hand).

# %%
figure, (top, bottom) = plt.subplots(2, figsize=(4.8, 6.2))
temperatures = np.linspace(0.15, 0.95, 9)
line = [float(critical_field(1 / t, 4)) for t in temperatures]
top.plot([*temperatures, 1], [*line, 0], "k")
top.text(0.2, 0.25, "RS unstable")
top.text(0.6, 0.9, "RS stable")
top.set(xlabel="temperature $1/\\beta$", ylabel="field $h$", xlim=(0, 1.05))

start, mild, values = cold.order_parameters, (0.15, 0.25, 0.35, 0.5, 0.65), []
for t in mild:
    found = solve(one_step_functional, {"beta": 1 / t, "h": 0}, start, 5)
    values.append(float(found.value))
grid = np.linspace(0.05, 0.75, 15)
symmetric_values = [
    float(solve(tested, {"beta": 1 / t, "h": 0}, {"q0": 0.8}, 5).value)
    for t in grid
]
bottom.plot([0, *grid], [-np.sqrt(2 / np.pi), *symmetric_values], "--")
bottom.plot([0, *mild], [float(ground_state.value), *values], "o-")
bottom.legend(["RS", "1RSB"])
bottom.set(xlabel="temperature $1/\\beta$", ylabel="free energy at $h = 0$")
assert line == sorted(line, reverse=True)
assert all(values[:3] > np.interp(mild[:3], grid, symmetric_values))
show_plot(
    "Above, the de Almeida–Thouless line in temperature and field, with RS "
    "unstable below it. Below, the free energy against temperature, where "
    "1RSB lies above RS in the cold."
)

# %% [markdown]
# The RS free energy rises with the temperature at first, so its entropy is negative there.
#
# ## An appendix for your paper
#
# `write_up` checks every step once more, and gives the chain as a LaTeX document. With `latex="appendix.tex"` it writes the file.

# %%
appendix = write_up(
    {"Replica symmetry": rs, "One step": one_step, "Ground state": ground},
    title="The Sherrington–Kirkpatrick model",
)
assert appendix.latex().startswith(r"\documentclass")
print(len(appendix.steps), "steps, all checked")

# %% [markdown]
# ## Your own model
#
# Most models take the road above, with a few more rules. A rule that does not apply raises `NotDerivable`, and says why.
#
# | if your model has | use | as in |
# |---|---|---|
# | Gaussian couplings or fields, linear in the exponent | `average_disorder`, once for each family | here |
# | a sum over $i<j<\dots$ | `unorder_sites`, then `sum_over_sites` | [$p$ spins](61_p_spin.ipynb) |
# | a function of a magnetisation, or of another mean over the sites | `introduce_order_parameter` | [Hopfield](62_hopfield.ipynb) |
# | Gaussian patterns inside any function | `factorise`, `gaussian_fields`, later `split_gaussian` | [Hopfield](62_hopfield.ipynb) |
# | disorder that is $\pm1$ | a `LabelAverage`, times $1 + b\xi$ for a bias; `sum_over_labels` before `replica_limit` | |
# | a teacher | `planted_replica`, `self_average` | [a learner](63_learner.ipynb) |
# | spins on a sphere | `gaussian_prior`, `gaussian_determinant`, `eliminate` | [$p$ spins](61_p_spin.ipynb) |
# | a sphere in a field | decouple as here, then the steps for a ridge penalty, with $Q = 1$ | [a learner](63_learner.ipynb) |
# | a ridge penalty | `gaussian_prior` with a variance | [a learner](63_learner.ipynb) |
# | another penalty, such as $\lvert w\rvert$ | put it in the Hamiltonian; at zero temperature `gaussian_prior`, `laplace_method` | |
#
# `reorder` takes all the directly nested averages by name, outermost first. Put innermost the one that you will do next.
#
# The [manual](../book/solving.md) says what `solve` takes, and how it chooses among several stationary points.
#
# ## Exercise
#
# Give the couplings a mean: add $-J_0\sum_{i<j} w_i w_j/d$ to the Hamiltonian. Find the RS solution at $\beta = 2$, $J_0 = 3/2$ and
# $h = 0$. The new term is a function of the magnetisation, which needs an order parameter $M^a$ and an ansatz for it.

# %% jupyter={"outputs_hidden": true, "source_hidden": true} tags=["hide-cell"]
# Solution
J0, M, M_hat = sp.symbols("J0 M M_hat", real=True)
bias = J0 * sp.Sum(spin[i] * spin[j], (i, 1, j - 1), (j, 1, d)) / d
weight = sp.exp(-beta * (hamiltonian - bias))
biased = PriorAverage(weight, spin[i], [(i, 1, d)])
ansatz = {
    free_energy.overlap_matrix: free_energy.overlaps(0, 1),
    free_energy.conjugate_matrix: free_energy.conjugate_overlaps(0),
    M: M,
    M_hat: M_hat,
}
ferromagnet = per_replica(
    Line(moment.name, moment.expr.of(biased**r))
    .then(rules.replicate)
    .then(rules.average_disorder, J)
    .then(rules.unorder_sites)
    .then(rules.sum_over_sites)
    .then(rules.introduce_overlaps)
    .then(rules.introduce_order_parameter, M, spin[i, a])
    .then(rules.factorise, i)
    .then(rules.saddle_point_method)
    .then(rules.impose_ansatz, ansatz)
    .then(rules.trace)
    .then(rules.count_entries)
    .then(rules.sum_over_blocks)
    .then(rules.hubbard_stratonovich, xi0)
    .then(rules.reorder, xi0, w)
    .then(rules.exponent_to_product)
    .then(rules.factorise, a)
)
ferromagnet = without_conjugates(ferromagnet, (q0, q0_hat), (M, M_hat))
assert all(step.check() for step in ferromagnet.steps)
given = {"beta": 2, "J0": 1.5, "h": 0}
found = solve(Functional(ferromagnet, [q0, M]), given, {"q0": 0.8, "M": 0.8})
# It is the spin glass in the field J0·M that its own magnetisation makes.
own = found.order_parameters["M"]
assert abs(solve(rs_functional, {"beta": 2, "h": 1.5 * own}).M - own) < 1e-13
fold("The answer", ferromagnet.since(), found)
