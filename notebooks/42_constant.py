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
# # The constant
#
# **Question.** The paper writes $R\approx C/\sqrt\alpha$ at large $\alpha$, and asks whether $C$ can be computed. Can it?
#
# **Equations.** (30), and the text around it. The rest of this chapter goes beyond the paper. Its results are
# replica-level unless they are marked, and [the last section](#Where-this-stops) sorts them.

# %% tags=["parameters"]
# Parameters: change them, and run the chapter again.
digits = 50  # of the two constants

# %% [markdown]
# ## The samples become a Gaussian field
#
# With many samples, all weights get about half of them wrong, and differ by some $\sqrt\alpha$ errors per dimension.
# So the temperature of interest is of order $\sqrt\alpha$. From here on, $\beta$ is the inverse temperature in that
# unit, and the perceptron's own is $2\beta/\sqrt\alpha$. Only one term of the [replicated potential](20_replicas.ipynb)
# holds the samples. We count their errors from $m/2$.

# %%
import matplotlib.pyplot as plt
import mpmath
import numpy as np
import sympy as sp
from IPython.display import display

from derivations import Line, fold, ground_state_functional, show
from derivations.stages import (
    continuous,
    elementary,
    frozen_field,
    gaussian_field,
    growth,
    large_alpha,
)
from derivations.symbols import alpha
from numerics import (
    InputError,
    constant,
    field_maximum,
    frozen_slopes,
    ground_state,
    matched_complexity,
    plot_style,
    replicon,
    show_plot,
    show_table,
    table,
)

plt.rcParams.update(plot_style())
q = gaussian_field.q
samples = large_alpha.sample_term().then(
    large_alpha.choose_factor, large_alpha.centred_factor()
)
samples

# %% [markdown]
# Each sample now has a small effect. Its mean vanishes, and the factor $\alpha$ leaves only its variance.

# %%
variance = samples.then(large_alpha.second_cumulant)
variance

# %% [markdown]
# That takes the mean product $\xi(q)$ of two signs, for fields with correlation $q$. (The letter is the custom for spin glasses;
# $\xi_0$ and $\xi_1$ are still Gaussians.) One Gaussian integral gives a tail
# $H$. After a derivative in $q$ the other is elementary too, and $\xi(0) = 0$ fixes the constant.

# %%
correlation = large_alpha.sign_correlation()
correlation.since()

# %%
variance.then(large_alpha.pair_by_pair, correlation)

# %% [markdown]
# This is the term that a Gaussian field with covariance $d\,\xi(q)$ would give: a *mixed $p$-spin model*, with one $p$ for
# each power in $\xi$. The field is $\sum_\mu y_\mu \operatorname{sign}(w\cdot x_\mu)/\sqrt\alpha$, so its maximum per
# dimension is $C$.
#
# ## Any covariance, any number of steps
#
# Keep $\xi$ generic, and put in a Parisi matrix. The sum needs only the count of each entry.

# %%
glass = gaussian_field.spherical(1)
counted = next(s for s in glass.steps if s.rule is gaussian_field.count_entries)
display(fold("The potential, with the ansatz", *counted.ancestry[:-1]), counted)

# %% [markdown]
# The other terms are those of the [1RSB chapter](22_1rsb.ipynb). As $\beta\to\infty$, we hold $\chi = \beta(1 - q_k)$
# and $y_i = \beta x_i$. Write $\mathcal P$ for minus the free energy. The maximum of the field is then the *minimum* of
# $\mathcal P$ over the order parameters. On the sphere, with one step:

# %%
gaussian_field.spherical_maximum(1).since(*counted.ancestry, folded=True)

# %% [markdown]
# For weights $\pm1$, stationarity gives $\hat q_i = \beta^2\xi'(q_i)$, and leaves Parisi's functional.

# %%
gaussian_field.ising(1).since(*counted.ancestry, folded=True)

# %% [markdown]
# Other people have solved these models for $\xi = q^p/2$, which tests the derivation and the solver together. The
# Sherrington–Kirkpatrick values are quoted second-hand. The 3-spin value comes from separate code.

# %%
rows = []
for name, weights, power, ansatz, known in (
    ("SK, RS", "binary", 2, "rs", "0.79788"),
    ("SK, 1RSB", "binary", 2, "1rsb", "0.76526"),
    ("spherical 3-spin", "spherical", 3, "1rsb", "1.171674779"),
):
    value = field_maximum(sp.Lambda(q, q**power / 2), ansatz, weights=weights)
    assert mpmath.nstr(value, len(known.replace(".", "").lstrip("0"))) == known
    rows.append((name, value, known))
show_table({"model": "", "ours": ".12f", "known": ""}, rows)

# %% [markdown]
# ## The sphere
#
# For the perceptron $\xi'(1)$ is infinite. The term $\chi\,\xi'(1)$ forces $\chi = 0$, and there $-\log\chi$ diverges.
# So no finite number of steps gives a finite value, and we need them all.
#
# Let $y(s)$ be the staircase that is 0 below $q_0$ and $y_i$ between $q_{i-1}$ and $q_i$, and let
# $\phi(q) = \chi + \int_q^1 y$. In terms of this falling, concave *profile*, the functional for any number of steps is
# $\tfrac12\xi'(0)\,\phi(0) + \int_0^1 \mathcal L\,dq$, which is Crisanti and Sommers' form.

# %%
profile = gaussian_field.spherical_maximum(0).then(continuous.as_profile)
assert all(continuous.on_steps(profile.expr, steps) for steps in range(4))
profile.since(*counted.ancestry, folded=True)

# %% [markdown]
# It holds no derivative of $\phi$, so the Euler–Lagrange equation is solved point by point.

# %%
_, free = continuous.best_profile()
show(free**-2, r"1/\phi_\mathrm{free}^2")

# %% [markdown]
# That profile is not concave near $q = 0$, where it diverges. So let $\phi$ be constant up to some $q_0$, at its best height, and
# free beyond. The two parts meet at one $q_0$ only.

# %%
profile.then(continuous.flat_below).then(continuous.minimise_profile, name="C")

# %%
edge = continuous.matching_point()
show(edge, "q_0")

# %% [markdown]
# In $t^4 = 1/q^2 - 1$ the integrand is rational.

# %%
rational = continuous.constant().previous
rational.since(profile, folded=True)

# %%
rational.then(elementary.integrate_rational)

# %%
constant(digits=digits)

# %% [markdown]
# ## Why no other profile is lower
#
# Above $q_0$ the density is least at every point. Below $q_0$, call our height $c$, and use that $1/\phi$ lies above
# its tangent at $c$. After an integration by parts, any other profile costs at least
# $\tfrac12 G(q_0)\,(\phi(q_0) - c) - \tfrac12\int_0^{q_0} G\,\phi'\,dq$ more, where
# $G(q) = \xi'(q) - \int_0^q \phi^{-2}$ on our profile. Below $q_0$ that is $\xi'(q) - q/c^2$:

# %%
gradient = continuous.gradient(free.subs(q, edge), q)
show(gradient, "G")

# %% [markdown]
# There it is $\tfrac2\pi\,(q - \sqrt{1-q^2})^2/\sqrt{1-q^2}$: positive, and zero at $q_0$. As $\phi' \le 0$, nothing can be
# gained. It remains to see that our profile is itself allowed. SymPy decides each condition on its whole interval, from
# the signs of exact factors.

# %%
root = sp.sqrt(1 - q**2)
assert sp.simplify(gradient - 2 / sp.pi * (q - root) ** 2 / root) == 0
assert all(continuous.optimality().values())
show_table(
    ["condition", "it holds"],
    continuous.optimality().items(),
)

# %% [markdown]
# ## Full RSB approaches it
#
# The [full-RSB solver](46_parisi.ipynb) works at finite $\alpha$, and knows nothing of this limit. Its values
# come from the [tables](../book/tables.md); we recompute one. They rise towards $C$, and
# [the gap closes as $1/\sqrt\alpha$](47_true_complexity.ipynb#The-approach-to-the-constant).

# %%
C = float(constant().constant)
(stored,) = table(ansatz="full", alpha=4, digits=6)
assert stored.energy == ground_state(4, "full").energy
full = {
    float(entry.alpha): float(entry.rademacher) * float(entry.alpha) ** 0.5
    for entry in table(ansatz="full")
}
assert list(full.values()) == sorted(full.values()) and full[1e6] < C

show_table(
    {"α": "", "√α·R": ".4f"}, [(10**n, full[10**n]) for n in range(1, 7)]
)

# %% [markdown]
# ## RS has the wrong power
#
# Go back to the RS energy at finite $\alpha$, and put $\chi = c^2\alpha^{-2/3}$. The term linear in $c$ is the gain from the
# samples near the boundary, which a small move of the weights puts right.

# %%
growth.symmetric_limit().since(ground_state_functional("rs").derivation)

# %%
prefactor = growth.symmetric_prefactor()
prefactor

# %%
measured = ground_state("1e30", "rs", digits=15).rademacher * 10**10
assert abs(measured - float(prefactor.expr)) < 1e-14
print(f"α^(1/3)·R at α = 1e30: {float(measured):.12f}")

# %% [markdown]
# ## One step passes the constant
#
# At finite $\alpha$, that same gain takes the place of the infinite $\chi\,\xi'(1)/2$. Matching the two derivations in this
# way gives an elementary function, which is checked against the whole 1RSB functional.

# %%
matched = growth.cut_off(1)
matched

# %%
growth.matches_one_step(matched.expr)

# %% [markdown]
# The best $\chi$ is of order $1/(y_1^2\sqrt\alpha)$, so $-\log\chi$ grows like $L/2$, with $L = \log\alpha$. The terms
# balance at $1 - q_0 = t^2/L$ and $y_1 = s\,L^{3/4}$.

# %%
growth.one_step_limit()

# %%
law = growth.one_step_law()
show(law, r"\sqrt\alpha\,R")

# %% [markdown]
# Now measure it, with the whole functional. At $\alpha = 10^{100}$ the energy is $\alpha/2$ in its first 49 digits, and $R$ is
# in those that follow. Double precision would see nothing.

# %%
exponents = (1, 2, 3, 4, 8, 12, 30, 100)
one_step = [
    float(ground_state(10**n, digits=9).rademacher) * 10 ** (n / 2)
    for n in exponents
]
assert one_step == sorted(one_step)
assert one_step[1] < C < float(ground_state(200).rademacher) * 200**0.5

rows = [
    (
        f"1e{n}",
        value,
        matched_complexity(n * mpmath.log(10)),
        law.subs(alpha, 10**n),
    )
    for n, value in zip(exponents, one_step, strict=True)
]
show_table({"α": "", "√α·R, 1RSB": ".7f", "matched": ".7f", "law": ".7f"}, rows)

# %% [markdown]
# The law is reached slowly, as its corrections are of relative order $(\log L)/L$. The matched function can be followed much further.

# %%
rows = [
    (f"1e{n}", matched_complexity(10**n) / law.subs(alpha, sp.exp(10**n)))
    for n in (3, 6, 9)
]
show_table({"log α": "", "matched/law": ".9f"}, rows)

# %% [markdown]
# The plot gathers all this. Its horizontal axis is the exponent of $\alpha$, itself on a logarithmic scale.

# %%
decades = np.geomspace(1, 100, 13)
logs = [mpmath.mpf(n * np.log(10)) for n in decades]
figure, axes = plt.subplots(1, figsize=(4.8, 4.6))
axes.plot(exponents, one_step, "C1o", markersize=4, zorder=3, label="1RSB")
for steps, label, style in (
    (1, "1 step", "C1-"),
    (2, "2 steps", "C2--"),
    (3, "3 steps", "C4-."),
):
    curve = [
        float(matched_complexity(L, f"{steps}rsb", digits=6)) for L in logs[3:]
    ]
    assert curve == sorted(curve) and curve[-1] > C
    axes.plot(decades[3:], curve, style, label=f"{label}, matched")
by_law = [float(law.subs(alpha, mpmath.exp(L))) for L in logs]
axes.plot(decades, by_law, "k:", label=r"$2(\log\alpha)^{1/4}/\sqrt{\pi}$")
shown = [ratio for ratio in full if ratio >= 10]
squares = np.log10(shown), list(map(full.get, shown))
axes.plot(*squares, "C0s", fillstyle="none", label="full RSB")
axes.axhline(C, color="k", linewidth=0.8)
axes.text(100, C - 0.04, "$C$", va="top")
axes.set(
    xscale="log", xlabel=r"$\log_{10}\alpha$", ylabel=r"$\sqrt{\alpha}\,R$"
)
axes.legend()
show_plot(
    "√α·R against the exponent of α. Full RSB levels off at the constant C. "
    "With one, two or three steps the curve passes C and keeps rising, the "
    "slower the more steps there are."
)

# %% [markdown]
# The paper concludes from its figure 1 that 1RSB has the right scaling. A log-log plot cannot show so slow a drift, and
# the conclusion, which it draws under eq. (30), is among the [errata](../book/errata.md). More steps slow the growth again
# without stopping it. By the same balance of terms, each one puts another logarithm inside the fourth root.

# %%
try:
    constant("1rsb")
except InputError as error:
    print(error)

# %% [markdown]
# ## Binary weights
#
# Here the infinite $\xi'(1)$ does no harm. The [frozen solution](31_binary.ipynb#Why-it-freezes) is RS at the finite
# $\beta$ where the entropy vanishes, which is where $\mathcal P$ is least.

# %%
gaussian_field.ising(0).since(*counted.ancestry, folded=True)

# %%
frozen = constant(weights="binary", digits=digits)
frozen

# %% [markdown]
# The paper says that this solution is unstable, and should give way to full RSB. We test that in the limit, in two ways.
# A small splitting of the overlap helps only if the replicon is negative.

# %%
frozen_field.replicon().since(gaussian_field.ising(1))

# %%
assert replicon(frozen) > 0
print(f"replicon: {float(replicon(frozen, places=10)):.10f}")

# %% [markdown]
# A distant step could still help. The frozen $y(s)$ is 0 below $q_0$ and $\beta$ above. Add $\varepsilon$ to it on $(q, 1)$,
# and let $\varepsilon D(q)$ be the change in $\mathcal P$. Then $D$ is a derivative of the one-step functional in $x$:
# at $x = 1$ if $q$ is above $q_0$, and at $x = 0$ if it is below. Every allowed change of $y$ is made of these, and of
# rescaling the step that is there. Parisi's functional is convex in $y$, so the frozen solution is its minimum if
# $D \ge 0$ everywhere.

# %%
frozen_field.slope_above().since(gaussian_field.ising(1))

# %%
overlaps = [*np.linspace(0, 0.98, 50), 0.99, 0.999, 0.9999]
slopes, touch = frozen_slopes(overlaps), float(frozen.order_parameters["q0"])
assert min(slopes) > 0 and abs(frozen_slopes([touch])[0]) < 1e-10

figure, axes = plt.subplots()
axes.plot(overlaps, slopes, "C0.-")
axes.plot([touch, 1], [0, 0], "ko")
axes.axhline(0, color="k", linewidth=0.5)
axes.set(xlabel="$q$", ylabel="$D(q)$")
show_plot(
    "The slope D against q. It is positive, and touches zero at the overlap "
    "of the frozen solution and at 1."
)

# %% [markdown]
# $D$ touches zero at $q_0$, with a curvature that is the replicon times $\xi''/2$. It must vanish at $q = 1$ too, and comes
# down to it like $\sqrt{1-q}$: there the spins are frozen, and $D \simeq \frac12\int_q^1\xi''(s)(1-s)\,ds > 0$. Everywhere else
# that we looked it is positive. In this limit, then, we find the frozen solution *stable*, against the paper's remark.
#
# ## Where this stops
#
# **Proved**, by the argument above and exact algebra:
#
# - The least value of the Crisanti–Sommers functional with $\xi = \frac2\pi\arcsin q$, over all positive, non-increasing
#   profiles, is $(\sqrt2 + \pi/2 + \log(1+\sqrt2))/\sqrt\pi$, and a concave profile attains it.
# - No profile with finitely many straight pieces has a finite value.
#
# **Resting on the replica method:**
#
# - That $\sqrt\alpha\,R$ tends to the maximum of the Gaussian field. We took $\alpha\to\infty$ inside the replicated
#   potential, and before the temperature went to zero.
# - That the functionals give this maximum. For a smooth $\xi$ that is a theorem, and so is the convexity of Parisi's
#   (Chen and Sen, arXiv:1512.08492; Auffinger and Chen; both cited second-hand). Our $\xi$ is singular at 1.
# - Hence both constants. The laws $\alpha^{-1/3}$ and $(\log\alpha)^{1/4}$ describe the RS and 1RSB formulas, not the perceptron.
#   The second comes from a matching argument and a balance of terms, with no bound on the error.
#
# **Only measured:**
#
# - That the full-RSB values approach $C$.
# - That the 1RSB values pass $C$, and follow the matched function out to $\alpha = 10^{100}$.
# - The sign of the binary replicon, and that of $D$ at 53 points in double precision.
#
# The iterated logarithms for two or more steps are an estimate, which no range of $\alpha$ here could test.
#
# ## Exercise
#
# For the linear class, the field is $\sum_\mu y_\mu\, w\cdot x_\mu/\sqrt{\alpha d}$, with $\xi(q) = q$. Recover its
# $R = 1/\sqrt\alpha$ on the sphere, eq. (9), and find the constant for weights $\pm1$.

# %% jupyter={"outputs_hidden": true, "source_hidden": true} tags=["hide-cell"]
# Solution
linear = Line(r"\xi(q)", q)
sphere = gaussian_field.with_covariance(
    gaussian_field.spherical_maximum(0), linear
)
least = sphere.then(elementary.minimise, *sphere.expr.free_symbols)
assert least.expr == 1

# Each weight takes the sign of its own Gaussian coefficient, and gains the mean modulus.
cube = gaussian_field.with_covariance(gaussian_field.ising_maximum(0), linear)
assert cube.expr == sp.sqrt(2 / sp.pi)
known = gaussian_field.spherical_maximum(0), gaussian_field.ising(0)
fold("The answer", *(line.since(*known) for line in (least, cube)))
