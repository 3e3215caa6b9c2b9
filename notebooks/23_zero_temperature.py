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

# %% tags=["parameters"]
# Parameters: change them, and run the chapter again.
susceptibilities = ("1/8", "1/2", "2")  # the values of χ in the plot
load, margin = 4, 0  # the α and κ at which the 1RSB equations are tested

# %% [markdown]
# ## The RS limit
#
# The ground-state energy $e$ is the limit of the free energy as $\beta\to\infty$: that is eq. (27).
#
# Above capacity, cooling squeezes the weights into one point: $q_0\to1$. Thermal fluctuations have a variance
# proportional to the temperature, so we **assume** that $\chi = \beta(1-q_0)$ stays finite.

# %%
from itertools import cycle

import matplotlib.pyplot as plt
import numpy as np
import sympy as sp
from IPython.display import display

from derivations import (
    STEP,
    GaussianAverage,
    Line,
    Moreau,
    fold,
    ground_state_functional,
    rules,
)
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
from numerics import ground_state, plot_style, show_plot, show_table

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

# %% [markdown]
# The logarithm grows only as $\log\beta$, and vanishes beside its factor $1/\beta$. What is left is eq. (71), or eq. (28) of the main text.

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
for text, style in zip(susceptibilities, cycle(("-", "--", "-."))):
    susceptibility = sp.Rational(text)
    curve = by_cases.expr.subs({kappa: 0, chi: susceptibility})
    assert curve.subs(h, -sp.sqrt(2 * susceptibility)) == 1
    plt.plot(
        fields,
        sp.lambdify(h, curve)(fields),
        style,
        label=rf"$\chi = {susceptibility}$",
    )
plt.gca().set(xlabel="field $h$", ylabel="$M(h)$")
plt.legend()
show_plot(
    "The step cost and its envelope for three values of χ. Each envelope is 1"
    " far below the margin, and comes down to 0 along a parabola."
)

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
slope = rs_step.then(rules.differentiate, chi, name=r"\partial_\chi e")
scaled = slope.then(
    rules.multiply, 2 * chi**2, name=r"2\chi^2\,\partial_\chi e"
)
terms = sp.expand_mul(scaled.expr)
scaled.then(
    rules.write_as, sp.collect(terms, terms.atoms(sp.Function), sp.factor)
)

# %% [markdown]
# ## The capacity
#
# As $\alpha$ comes down to the capacity, the samples constrain the weights ever more softly and $\chi\to\infty$. The
# capacity is the $\alpha$ at which the coefficient of $1/\chi$ changes sign. At $\kappa < 0$ this RS value is [only an
# upper bound](41_stability.ipynb#At-and-below-the-capacity).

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
# $e^{-\beta x E}$, so $\beta x$ has to stay finite for more than one of them to count. We hold $\chi = \beta(1 - q_1)$,
# and a new variable $\Omega = \beta x/\chi$.

# %%
clusters = free_energy.spherical_free_energy(steps=1).then(
    rules.substitute, boltzmann | zero_temperature.scaling(steps=1)
)
peaks = clusters.then(rules.laplace_method, u, equation=73)
peaks

# %% [markdown]
# ### The logarithms of β cancel
#
# The two logarithms come from two of the eigenvalues of the overlap matrix, and both eigenvalues shrink like $1/\beta$. So each
# term diverges by itself. We take them aside.

# %%
terms = [t for t in peaks.expr.args if t.has(sp.log) and not t.has(alpha)]
logarithms = peaks.part("L", sp.Add(*terms))
logarithms

# %% [markdown]
# The first holds $\chi/\beta$. The second holds $\chi/\beta$ times a number of order one. Write each as the logarithm of
# $\chi$, or of $\chi$ times that number, less $\log\beta$.

# %%
ratio = 1 + Omega * (1 - q0 - chi / beta)
weight = 1 / (2 * Omega * chi)
apart = logarithms.then(
    rules.write_as,
    (weight - 1 / (2 * beta)) * (sp.log(chi) - sp.log(beta))
    - weight * (sp.log(chi) + sp.log(ratio) - sp.log(beta)),
)
apart

# %% [markdown]
# The bracket $\log\chi - \log\beta$ now stands twice, with the factors $+1/2\Omega\chi$ and $-1/2\Omega\chi$. These cancel. What
# survives of it has a factor $1/\beta$.

# %%
cancelled = apart.then(
    rules.write_as,
    (sp.log(beta) - sp.log(chi)) / (2 * beta) - weight * sp.log(ratio),
)
cancelled

# %%
cancelled.then(rules.take_limit, beta)

# %% [markdown]
# The other two terms have limits as they stand. Together they give eq. (74), which is eq. (29) of the main text.

# %%
one_step = peaks.then(rules.take_limit, beta, equation=74, name="e")
one_step

# %% [markdown]
# **Eq. (74) is printed with the opposite sign.** The sign above comes from the $-1/\beta$ in front of eq. (69); the
# exercise below confirms it by a second route.
#
# ## The 1RSB energy for the step cost
#
# As at RS, we absorb the label, put in the step cost, and do the minimum.

# %%
inner = (
    one_step.then(rules.substitute, stability)
    .then(rules.absorb_label)
    .then(rules.substitute, step_cost)
    .then(rules.minimise_by_cases)
)
inner

# %% [markdown]
# Call the inner average $Z$. In it, the field of a sample is $\sqrt{q_0}\,\xi_0 + \sqrt\Delta\,\xi_1$, with
# $\Delta = 1 - q_0$. Let $s = \kappa - \sqrt{q_0}\,\xi_0$ be the shortfall of the first part, and
# $t = s - \sqrt\Delta\,\xi_1$ that of the whole field. The three cases make three pieces of $Z$.
#
# | the sample is | if | its weight | its piece |
# |---|---|---|---|
# | right | $t < 0$ | 1 | $Z_r$ |
# | pulled to the margin | $0 < t < \sqrt{2\chi}$ | $e^{-\Omega t^2/2}$ | $Z_p$ |
# | given up | $t > \sqrt{2\chi}$ | $e^{-\Omega\chi}$ | $Z_g$ |
#
# The first and the last are Gaussian tails.

# %%
s, Delta = sp.Symbol("s", real=True), sp.Symbol("Delta", positive=True)
t, gap = s - sp.sqrt(Delta) * xi1, sp.sqrt(2 * chi)


def piece(name, *cases):
    integrand = sp.Piecewise(*cases, (0, True))
    return Line(name, GaussianAverage(integrand, xi1), origin="definition")


right = piece("Z_r", (1, t < 0)).then(rules.integrate_gaussian, xi1)
right

# %%
given_up = piece("Z_g", (sp.exp(-Omega * chi), t > gap))
given_up = given_up.then(rules.integrate_gaussian, xi1)
given_up

# %% [markdown]
# ### Completing the square
#
# For a pulled sample, the weight and the density of $\xi_1$ together have this exponent.

# %%
exponent = Line("E", -(xi1**2) / 2 - Omega * t**2 / 2, origin="definition")
exponent

# %% [markdown]
# Sort it by powers of $\xi_1$. The square has the coefficient $-D/2$, with $D = 1 + \Omega\Delta$.

# %%
D = sp.Symbol("D", positive=True)
stiffness = {D: 1 + Omega * Delta}
force = Omega * sp.sqrt(Delta) * s
by_powers = -D * xi1**2 / 2 + force * xi1 - Omega * s**2 / 2
ordered = exponent.then(rules.write_as, by_powers, stiffness)
ordered

# %% [markdown]
# The first two terms are a square about $\Omega\sqrt\Delta\,s/D$, but for $\Omega^2\Delta s^2/2D$. That joins the third term, and
# $\Omega\Delta/D - 1 = -1/D$.

# %%
square = -D * (xi1 - force / D) ** 2 / 2 - Omega * s**2 / (2 * D)
ordered.then(rules.write_as, square, stiffness)

# %% [markdown]
# So $\xi_1$ is again Gaussian, shifted towards the margin and narrowed by $\sqrt D$. Its integral is the constant
# $e^{-\Omega s^2/2D}/\sqrt D$, times the mass of that Gaussian between the two ends of the case.

# %%
weight = sp.exp(-Omega * t**2 / 2)
pulled = piece("Z_p", (0, t < 0), (weight, t < gap))
pulled = pulled.then(rules.integrate_gaussian, xi1)
pulled

# %% [markdown]
# The rule for Gaussian integrals does the same inside the energy. That leaves one average, over $\xi_0$, for quadrature.

# %%
one_step_closed = inner.then(rules.integrate_gaussian, xi1)
one_step_closed

# %% [markdown]
# In our names, with $Z = Z_r + Z_p + Z_g$, it fits on one line. The check puts each name's meaning back.

# %%
Z, Z_g = (sp.Function(name, positive=True)(xi0) for name in ("Z", "Z_g"))
names = {
    Z: right.expr + pulled.expr + given_up.expr,
    Z_g: given_up.expr,
    **stiffness,
    s: kappa - sp.sqrt(q0) * xi0,
    Delta: 1 - q0,
}


def mean(function):
    return GaussianAverage(function, xi0)


volume = -sp.log(D) / (2 * Omega * chi) - q0 / (2 * chi * D)
energy = volume - alpha / (Omega * chi) * mean(sp.log(Z))
one_step_closed.then(rules.write_as, energy, names)

# %% [markdown]
# ## The saddle-point equations
#
# They set the derivatives in $\chi$, $\Omega$ and $q_0$ to zero. Taken blindly, each fills a page, which is folded below. But
# the weight of a sample is continuous from one case to the next, so the moving ends of the cases add nothing. We need
# only two more pieces: the first and second moments of the distance $t$ by which a sample is pulled.

# %%
moments = [
    piece(f"T_{power}", (0, t < 0), (t**power * weight, t < gap))
    for power in (1, 2)
]
T1, T2 = (sp.Function(name, real=True)(xi0) for name in ("T_1", "T_2"))
moments[0]

# %%
closed = [moment.then(rules.integrate_gaussian, xi1) for moment in moments]
names = {T1: closed[0].expr, T2: closed[1].expr} | names
fold("Both moments in closed form", *closed)

# %% [markdown]
# ### The equation for χ
#
# Only the weight of a sample that is given up holds $\chi$, so $\partial_\chi Z = -\Omega Z_g$. Apart from that, $e$ is
# proportional to $1/\chi$.

# %%
functional = ground_state_functional("1rsb")
assert one_step_closed.expr == functional.expr
in_chi, in_omega, in_q0 = functional.derivatives

e = sp.Symbol("e", real=True)
first = in_chi.then(
    rules.write_as, (alpha * mean(Z_g / Z) - e) / chi, {e: energy} | names
)
display(fold("The derivative, written out", in_chi), first)

# %% [markdown]
# $Z_g/Z$ is the chance that a sample is given up. So the first equation says that the energy counts just those samples:
#
# $$e = \alpha\,\mathbb E\,\frac{Z_g}{Z}.$$
#
# ### The equation for Ω
#
# The weights give $\partial_\Omega Z = -\chi Z_g - T_2/2$. The other terms come from $\partial_\Omega D = \Delta$, and from the
# factors $1/\Omega$.

# %%
of_volume = sp.log(D) / Omega - Delta / D + Omega * q0 * Delta / D**2
of_samples = mean(sp.log(Z)) / Omega + mean((chi * Z_g + T2 / 2) / Z)
scaled = in_omega.then(
    rules.multiply, 2 * Omega * chi, name=r"2\Omega\chi\,\partial_\Omega e"
)
second = scaled.then(rules.write_as, of_volume + 2 * alpha * of_samples, names)
display(fold("The derivative, written out", in_omega, scaled), second)

# %% [markdown]
# Set this to zero, and use the first equation to remove $\mathbb E\log Z$ and $Z_g$ together. What remains is short:
#
# $$\frac{\Delta}{D} + \frac{q_0}{D^2} = \alpha\,\mathbb E\,\frac{T_2}{Z}.$$

# %%
balance = alpha * mean(T2 / Z) - Delta / D - q0 / D**2
combined = Line(
    r"2\Omega\chi\,\partial_\Omega e - 2\chi^2\partial_\chi e",
    second.expr - 2 * chi**2 * first.expr,
)
combined.then(rules.write_as, balance, {e: energy} | names)

# %% [markdown]
# ### The equation for q₀
#
# Raising $q_0$ moves variance from $\xi_1$ to $\xi_0$. After an integration by parts in each, the second derivatives of $Z$
# cancel, and $\partial_{q_0}\mathbb E\log Z = -\frac12\,\mathbb E\,(\partial_s Z/Z)^2$. Only the weight of a pulled sample
# depends on $s$, so $\partial_s Z = -\Omega T_1$.

# %%
forces = Omega / (2 * chi) * (alpha * mean((T1 / Z) ** 2) - q0 / D**2)
third = in_q0.then(rules.write_as, forces, names)
display(fold("The derivative, written out", in_q0), third)

# %% [markdown]
# The third equation is therefore
#
# $$\frac{q_0}{D^2} = \alpha\,\mathbb E\left(\frac{T_1}{Z}\right)^2.$$
#
# The solver lambdifies the long forms, `functional.equations`. As a test, we put its solution into both sides of the short ones.

# %%
state = ground_state(load, "1rsb", kappa=margin)
at = {alpha: load, kappa: margin}
at |= {v: state.order_parameters[v.name] for v in functional.variables}


def value(side):
    side = side.xreplace({n: m.xreplace(names) for n, m in names.items()})
    return float(side.subs(at).evalf(8))


rows = [
    ("χ", value(energy), value(alpha * mean(Z_g / Z))),
    ("Ω", value(Delta / D + q0 / D**2), value(alpha * mean(T2 / Z))),
    ("q₀", value(q0 / D**2), value(alpha * mean((T1 / Z) ** 2))),
]
assert all(abs(left - right) < 1e-8 for _, left, right in rows)
assert rs_step.expr == ground_state_functional("rs").expr
show_table({"equation for": "", "left side": ".7f", "right side": ".7f"}, rows)

# %% [markdown]
# [The chapter on the spherical perceptron](30_spherical.ipynb) solves them at every $\alpha$.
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
fold("The answer", merged)
