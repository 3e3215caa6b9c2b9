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
# # The spherical $p$-spin model
#
# **Question.** How deep is the ground state of a random polynomial of degree $p$ on a sphere, and at what temperature does
# the system freeze?
#
# The steps are those of the [tutorial](60_spin_glass.ipynb), with two changes: a coupling joins $p$ spins, and the spins are real
# numbers with $\sum_i w_i^2 = d$. The results are at the level of the replica method.

# %% tags=["parameters"]
# Parameters: change them, and run the chapter again.
p = 3  # the number of spins in a coupling, 3 or more

# %% [markdown]
# ## The Hamiltonian
#
# There is one unit Gaussian for each set of sites $i_1 < \dots < i_p$. The factor in front gives $\mathcal H$ the variance $d/2$.

# %%
import matplotlib.pyplot as plt
import numpy as np
import sympy as sp

from derivations import (
    Functional,
    GaussianAverage,
    Line,
    PriorAverage,
    fold,
    rules,
)
from derivations.stages import free_energy
from derivations.symbols import beta, chi, d, i, q0, q1, r, w, x
from numerics import plot_style, show_plot, solve

plt.rcParams.update(plot_style())
spin, J = sp.IndexedBase(w), sp.IndexedBase("J")


def moment_of(p):
    sites = sp.symbols(f"i1:{p + 1}", integer=True)
    tops = [*(site - 1 for site in sites[1:]), d]
    ranges = [(site, 1, top) for site, top in zip(sites, tops, strict=True)]
    total = sp.Sum(J[sites] * sp.Mul(*(spin[k] for k in sites)), *ranges)
    hamiltonian = -sp.sqrt(sp.factorial(p) / (2 * d ** (p - 1))) * total
    partition = PriorAverage(sp.exp(-beta * hamiltonian), spin[i], [(i, 1, d)])
    average = GaussianAverage(partition**r, J[sites], ranges[::-1])
    return Line(r"\mathbb E\,\mathcal Z^r", average, origin="definition")


moment = moment_of(p)
moment

# %% [markdown]
# ## The potential
#
# The average over the couplings leaves the $p$-th power of each overlap.


# %%
def potential_of(moment):
    return (
        moment.then(rules.replicate)
        .then(rules.average_disorder, J)
        .then(rules.unorder_sites)
        .then(rules.sum_over_sites)
        .then(rules.introduce_overlaps)
        .then(rules.factorise, i)
        .then(rules.saddle_point_method, name=r"\Phi^{(r)}")
    )


potential = potential_of(moment)
potential.since(moment)

# %% [markdown]
# A Gaussian prior, with the diagonal of $\mathbf Q$ held at 1, is the uniform measure on the sphere. The integral over a spin is
# then a determinant, and the conjugate matrix can be eliminated before any ansatz is made.


# %%
def on_the_sphere(potential):
    return (
        potential.then(rules.gaussian_prior)
        .then(rules.gaussian_determinant)
        .then(rules.eliminate, free_energy.conjugate_matrix)
    )


spherical = on_the_sphere(potential)
spherical.since(potential)

# %% [markdown]
# ## One step of symmetry breaking
#
# The determinant needs the eigenvalues of the Parisi matrix, and the sum of powers needs its entries. No average is left.


# %%
def with_one_step(spherical):
    ansatz = {free_energy.overlap_matrix: free_energy.overlaps(1, 1)}
    return (
        spherical.then(rules.impose_ansatz, ansatz)
        .then(rules.trace)
        .then(rules.determinant)
        .then(rules.count_entries)
        .then(rules.expand_logarithms)
        .then(rules.replica_limit, name=r"-\beta f")
        .then(rules.multiply, -1 / beta, name="f")
    )


one_step = with_one_step(spherical)
one_step.since(spherical)

# %% [markdown]
# With no field, different blocks are orthogonal: the solution has $q_0 = 0$, at the end of its range. `solve` says so.

# %%
glass = Functional(one_step, [q0, q1, x])
cold = solve(glass, {"beta": 4}, {"q0": 0.1, "q1": 0.8, "x": 0.4})
cold

# %% [markdown]
# As the system warms, $x$ rises. The glass melts where it reaches 1, and there $q_1$ is still large: the overlap jumps. At $x = 1$
# the slope of $f$ in $x$ vanishes at one $\beta$ for each $q_1$, and the transition is the least of these.

# %%
square = sp.Symbol("B", positive=True)  # β²
melting = (
    one_step.then(rules.differentiate, x, name=r"\partial_x f")
    .then(rules.substitute, {q0: 0, x: 1})
    .then(rules.multiply, beta, name=r"\beta\,\partial_x f")
    .then(rules.substitute, {beta: sp.sqrt(square)})
    .then(rules.solve_linear, square, name=r"\beta^2")
)
melting.since(one_step)

# %%
transition = solve(
    Functional(melting, [q1], observables={"T": 1 / sp.sqrt(melting.expr)}),
    start={"q1": 0.6},
    digits=20,
)
transition

# %% [markdown]
# ## The ground state
#
# As $\beta\to\infty$, both $\chi = \beta(1 - q_1)$ and $y = \beta x$ stay finite.

# %%
y = sp.Symbol("y", positive=True)


def at_zero_temperature(one_step):
    scaled = one_step.then(rules.substitute, {q1: 1 - chi / beta, x: y / beta})
    return scaled.then(rules.take_limit, beta, name="e")


ground = at_zero_temperature(one_step)
ground.since(one_step)

# %%
ground_state = solve(Functional(ground, [chi, y, q0]), digits=30)
ground_state

# %%
melts, start = float(transition.T), cold.order_parameters
temperatures = np.linspace(0.04, 0.995, 25) * melts
states = [solve(glass, {"beta": 1 / t}, start, 6) for t in temperatures]
energies = [float(state.value) for state in (ground_state, *states)]
hot = np.linspace(0.33 * melts / 1.5, 1.4 * melts, 60)

figure, (top, bottom) = plt.subplots(2, figsize=(4.8, 6.2))
top.plot([0, *temperatures], energies, label="glass")
top.plot(hot, -1 / (4 * hot), "--", label=r"paramagnet, $-\beta/4$")
top.set(ylabel="free energy", ylim=(1.1 * energies[0], 0))
for name, style in (("q1", "-"), ("x", "--")):
    path = [float(state.order_parameters[name]) for state in states]
    bottom.plot(temperatures, path, style, label=f"${name.replace('1', '_1')}$")
for axes in (top, bottom):
    axes.axvline(melts, color="gray", linewidth=0.6)
    axes.set(xlabel="temperature $1/\\beta$")
    axes.legend()
assert 0.98 < path[-1] < 1
assert abs(energies[-1] + 1 / (4 * temperatures[-1])) < 1e-4
show_plot(
    "Above, the free energies of the glass and the paramagnet against "
    "temperature, which touch at the transition. Below, the overlap falls and"
    " the block size rises to 1 there."
)

# %% [markdown]
# The two free energies touch at the transition, which the grey line marks. They are measured from that of a free spin on the sphere.
#
# ## Exercise
#
# Find the ground state for $p = 4$, to 30 digits.

# %% jupyter={"outputs_hidden": true, "source_hidden": true} tags=["hide-cell"]
# Solution
quartic = on_the_sphere(potential_of(moment_of(4)))
quartic = at_zero_temperature(with_one_step(quartic))
deepest = solve(Functional(quartic, [chi, y, q0]), digits=30)
assert str(deepest.value) == "-1.26860968945080902799710894789"
fold("The answer", quartic.since(), deepest)
