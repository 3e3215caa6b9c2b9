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
# # Zero temperature
#
# **Question.** How does the free energy on the sphere turn into the ground-state energy, and which equations does the
# solver solve?
#
# **Equations.** (70) to (74), which the paper's main text repeats as (28) and (29).
#
# ## The RS limit
#
# Above capacity, cooling squeezes the weights into one point: $q_0\to1$. Thermal fluctuations have a variance
# proportional to the temperature, so we **assume** that $\chi = \beta(1-q_0)$ stays finite.

# %%
import matplotlib.pyplot as plt
import numpy as np
import sympy as sp

from derivations import STEP, Line, Moreau, ground_state_functional, rules, show
from derivations.stages import free_energy, loss, zero_temperature
from derivations.symbols import (
    Omega,
    V,
    alpha,
    beta,
    chi,
    h,
    kappa,
    q0,
    u,
    v,
    xi0,
    xi1,
    y,
    z,
)
from numerics import plot_style

plt.rcParams.update(plot_style())
boltzmann = loss.boltzmann_factor()
cold = free_energy.spherical_free_energy(steps=0).then(
    rules.substitute, boltzmann | zero_temperature.scaling(steps=0)
)
cold

# %% [markdown]
# In the inner average, moving the field from its mean $h$ to $z$ takes $u = (z-h)\sqrt{\beta/\chi}$, whose Gaussian weight
# is $e^{-\beta(z-h)^2/2\chi}$. The whole exponent is proportional to $\beta$, so the best $z$ dominates.

# %%
peak = cold.then(rules.laplace_method, u, equation=70)
peak

# %%
rs = peak.then(rules.take_limit, beta, equation=71, name="e")
rs

# %% [markdown]
# ## The minimum over the field
#
# The minimum is the *Moreau envelope* of the cost. A sample can keep its field $h$ and pay the cost there, or have the
# field moved at a quadratic price. For the step cost, the rule finds the best $z$ on each piece of the cost and then
# compares the candidates.

# %%
envelope = Line("M(h)", Moreau(STEP.expr, z, h, chi))
envelope

# %%
by_cases = envelope.then(rules.minimise_by_cases)
by_cases

# %% [markdown]
# A sample that is slightly wrong is pulled exactly to the margin. One that is wrong by more than $\sqrt{2\chi}$ is given up.

# %%
fields = np.linspace(-3, 1, 401)
plt.plot(
    fields,
    sp.lambdify(z, STEP.expr.subs(kappa, 0))(fields),
    "k:",
    label="step cost",
)
for susceptibility in (sp.Rational(1, 8), sp.Rational(1, 2), 2):
    curve = by_cases.expr.subs({kappa: 0, chi: susceptibility})
    assert curve.subs(h, -sp.sqrt(2 * susceptibility)) == 1
    plt.plot(
        fields,
        sp.lambdify(h, curve)(fields),
        label=rf"$\chi = {susceptibility}$",
    )
plt.gca().set(xlabel="field $h$", ylabel="$M(h)$")
plt.legend()
plt.show()

# %% [markdown]
# ## The RS energy for the step cost
#
# The step cost sees the label only through $yz$. Gaussians are symmetric, so both labels give the same average.

# %%
stability = {V: sp.Lambda((y, z), v(y * z))}
unlabelled = rs.then(rules.substitute, stability).then(rules.absorb_label)
unlabelled

# %%
step_cost = {v: sp.Lambda(z, STEP.expr)}
opened = unlabelled.then(rules.substitute, step_cost).then(
    rules.minimise_by_cases
)
opened

# %% [markdown]
# This is eq. (72). Each piece is a polynomial, so its Gaussian integral has a closed form.

# %%
rs_step = opened.then(rules.integrate_gaussian, xi0, equation=72)
rs_step

# %% [markdown]
# The saddle-point equation sets the derivative in $\chi$ to zero. The extremum is a maximum: the limit $r\to0$ turns
# minima over overlaps into maxima.

# %%
slope = rs_step.then(rules.differentiate, chi)
scaled = sp.expand_mul(2 * chi**2 * slope.expr)
tidy = sp.collect(scaled, scaled.atoms(sp.Function), sp.factor)
show(tidy, r"2\chi^2\,\partial_\chi e")

# %% [markdown]
# ## The capacity
#
# As $\alpha$ comes down to the capacity, the samples constrain the weights ever more softly and $\chi\to\infty$. The
# capacity is the $\alpha$ at which the coefficient of $1/\chi$ changes sign.

# %%
soft = rs_step.then(rules.multiply, chi, name=r"\chi e").then(
    rules.take_limit, chi
)
gardner = soft.then(rules.solve_linear, alpha, name=r"\alpha_c")
gardner

# %%
print("capacity at κ = 0:", gardner.expr.subs(kappa, 0))

# %% [markdown]
# ## The 1RSB limit
#
# Now it is each cluster that shrinks to a point, $q_1\to1$, while different clusters stay apart. They are weighted by
# $e^{-\beta x E}$, so $\beta x = \Omega\chi$ has to stay finite for more than one of them to count.

# %%
clusters = free_energy.spherical_free_energy(steps=1).then(
    rules.substitute, boltzmann | zero_temperature.scaling(steps=1)
)
peaks = clusters.then(rules.laplace_method, u, equation=73)
peaks

# %% [markdown]
# The two logarithms each diverge as $\log\beta$, and the divergences cancel.

# %%
one_step = peaks.then(rules.take_limit, beta, equation=74, name="e")
one_step

# %% [markdown]
# **Eq. (74) is printed with the opposite sign.** The sign above comes from the $-1/\beta$ in front of eq. (69); the
# exercise below confirms it by a second route.
#
# For the step cost, the inner integrand is the exponential of a quadratic on each piece. Completing the square does the
# integral.

# %%
inner = (
    one_step.then(rules.substitute, stability)
    .then(rules.absorb_label)
    .then(rules.substitute, step_cost)
    .then(rules.minimise_by_cases)
)
inner

# %%
one_step_closed = inner.then(rules.integrate_gaussian, xi1)
one_step_closed

# %% [markdown]
# The three terms under the logarithm are the samples that are right, given up, and pulled to the margin. One Gaussian
# average is left for quadrature.
#
# ## The saddle-point equations
#
# They are the derivatives in $\chi$, $\Omega$ and $q_0$, taken under the average. Written out they fill a page. Their
# structure is easier to see with $Z$ standing for the argument of the logarithm.

# %%
argument = max(
    (term.args[0] for term in one_step_closed.expr.atoms(sp.log)),
    key=sp.count_ops,
)
folded = one_step_closed.expr.xreplace(
    {argument: sp.Function("Z")(chi, Omega, q0, xi0)}
)
show(folded.diff(chi), r"\partial_\chi e")

# %%
functional = ground_state_functional("1rsb")
assert one_step_closed.expr == functional.expr
assert rs_step.expr == ground_state_functional("rs").expr
assert all(
    step.check() for step in (*one_step_closed.steps, *gardner.steps, slope)
)
for variable, step in zip(
    functional.variables, functional.derivatives, strict=True
):
    print(f"∂e/∂{variable}: {step.check()}")

# %% [markdown]
# These expressions, `functional.equations`, are what the solver lambdifies. [The chapter on the spherical
# perceptron](30_spherical.ipynb) solves them.
#
# ## Where this stops
#
# The scaling $1-q\propto1/\beta$ holds only above capacity. Below it the weights keep a finite volume at zero temperature,
# the functional is negative for every finite $\chi$, and its supremum 0 is reached as $\chi\to\infty$.
#
# If you have worked through eqs. (70) to (74) yourself, [`check`](02_check.ipynb) goes through your LaTeX line by line.
#
# ## Exercise
#
# Set $q_0 = 1$ in the 1RSB energy for a generic cost. You should get the RS energy, and from the printed eq. (74) its negative.

# %% jupyter={"outputs_hidden": true, "source_hidden": true} tags=["hide-cell"]
# Solution
merged = Line("e", one_step.expr.subs(q0, 1)).then(rules.linearity)
assert merged.expr == rs.expr
merged
