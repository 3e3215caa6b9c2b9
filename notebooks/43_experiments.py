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
# # Theory against experiment
#
# **Question.** Do the replica energies describe finite systems, and can an experiment tell one ansatz from another?
#
# **Equations.** (2), (5) and (15). The results are measured, and each has a standard error.

# %% tags=["parameters"]
# Parameters: change them, and run the chapter again.
features = ["mean radius", "mean texture"]  # of the breast cancer data

# %% [markdown]
# ## One experiment
#
# Draw $m = \alpha d$ Gaussian samples with random labels, find the weights that make the fewest errors, and repeat.
# The searches share no code with the replica calculation. For binary weights, `simulate` visits all $2^d$ vectors.

# %%
import json
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

from derivations import fold
from numerics import (
    capacity,
    plot_style,
    show_plot,
    show_table,
    simulate,
    table,
)

plt.rcParams.update(plot_style())
small = simulate(2, 6, weights="binary", samples=8000, seed=6)
small

# %% [markdown]
# On the sphere there is nothing to enumerate, but the search can still be exact. If no $w$ gets a set of samples right,
# then at most $d + 1$ of them are already in conflict, and one of those must be an error. Trying each in turn costs about
# $(d + 1)^k$ for $k$ errors, so the search reaches furthest near the capacity.
#
# The runs for this chapter take a quarter of an hour, so their records are stored. `make experiments` repeats them. The
# run above is one of them.

# %%
stored = json.loads(Path("data/experiments.json").read_text())
assert small.to_dict() in stored


def series(alpha, weights="spherical", method="exact"):
    """Dimensions, energies and standard errors."""
    rows = [
        (row["dimension"], row["energy"], row["standard_error"])
        for row in stored
        if (float(row["alpha"]), row["weights"], row["method"])
        == (alpha, weights, method)
    ]
    return np.array(rows, float).T


def theory(alpha, **model):
    return float(table(alpha=alpha, **model)[0].energy)


# %% [markdown]
# ## Towards infinite dimension
#
# At $d = 14$ and $\alpha = 4$ the energy is 0.42, far above every prediction. So everything hangs on the extrapolation, and
# we know of no theory for its form. We fit four. The power $2/3$ is the one usually reported for the
# Sherrington–Kirkpatrick model, and $\log d/d$ is the correction in the random energy model (both second-hand).

# %%
FORMS = {
    "1/d": lambda d: [1 / d],
    "d^(-2/3)": lambda d: [d ** (-2 / 3)],
    "1/d, d^(-2/3)": lambda d: [1 / d, d ** (-2 / 3)],
    "1/d, log(d)/d": lambda d: [1 / d, np.log(d) / d],
}
LABELS = {form: f"${form}$".replace("(-2/3)", "{-2/3}") for form in FORMS}
LABELS["1/d, log(d)/d"] = r"$1/d, \log(d)/d$"


def fit(form, d, energy, error):
    """The limit, its standard error, χ² for each degree of freedom, the curve."""

    def terms(d):
        return np.column_stack([np.ones_like(d), *FORMS[form](d)])

    weighted = terms(d) / error[:, None]
    best, (misfit,), *_ = np.linalg.lstsq(weighted, energy / error)
    spread = np.sqrt(np.linalg.inv(weighted.T @ weighted)[0, 0])
    return (
        best[0],
        spread,
        misfit / (len(d) - len(best)),
        lambda d: terms(d) @ best,
    )


figure, panels = plt.subplots(2, figsize=(4.8, 7.2))
for axes, model in zip(panels, [(4, "spherical"), (2, "binary")], strict=True):
    d, energy, error = series(*model)
    axes.errorbar(1 / d, energy, error, fmt="ko", ms=3, label="exact")
    far = np.geomspace(d[0], 1e5, 200)
    for form, style in zip(FORMS, ("C2-", "C3--", "C4-.", "C5:"), strict=True):
        curve = fit(form, d, energy, error)[-1]
        axes.plot(1 / far, curve(far), style, lw=1.3, label=LABELS[form])
    d, energy, error = series(*model, "anneal")
    axes.errorbar(1 / d, energy, error, fmt="kv", mfc="w", label="annealed")
    axes.set(xlabel="$1/d$", ylabel="energy $e$", xlim=(0, None))
    axes.set_title(rf"{model[1]}, $\alpha = {model[0]}$", fontsize=12)
for axes, name, value, style in (
    (panels[0], "RS", theory(4, ansatz="rs"), "C0--"),
    (panels[0], "1RSB and full RSB", theory(4, ansatz="1rsb"), "C1"),
    (panels[0], "", theory(4, ansatz="full"), "k:"),
    (panels[1], "frozen", theory(2, weights="binary"), "C1"),
):
    right = axes.get_xlim()[1]
    axes.plot([0, right], [value] * 2, style, lw=1.2, scalex=False)
    axes.text(right, value + 0.002, name, ha="right", va="bottom", size=10.5)
figure.legend(
    *panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=3
)
show_plot(
    "Measured energies against 1/d, for spherical and for binary weights, "
    "with four fits each. The fits agree on the data, and spread around the "
    "replica values as 1/d goes to 0."
)

# %% [markdown]
# The four curves agree where there are data, and part where there are none. Here are their limits, with the standard
# error of the fit, and then each prediction minus that limit, in those errors.

# %%
ANSATZE, ALPHAS = ("rs", "1rsb", "full"), (2.5, 3, 4, 5)
distances, rows = {}, []
for alpha in ALPHAS:
    for form in FORMS:
        limit, spread, misfit, _ = fit(form, *series(alpha))
        away = [(theory(alpha, ansatz=a) - limit) / spread for a in ANSATZE]
        distances[alpha, form] = away
        rows.append((alpha, form, f"{limit:.3f} ± {spread:.3f}", misfit, *away))
columns = {"α": "", "corrections": "", "limit": "", "χ²/dof": ".1f"}
show_table(columns | dict.fromkeys(ANSATZE, "+.1f"), rows)

# %% [markdown]
# With one correction, the limit has a small error and little meaning: at $\alpha = 4$ both powers fit well, and one ends
# near RS while the other ends above full RSB. With two corrections the errors are wider, and the fits agree with each other.

# %%
alphas = (2.01, 2.1, 2.2, 2.3, 2.5, 3, 4, 5, 6)
figure, axes = plt.subplots()
for ansatz, at, style, label in (
    ("rs", alphas, "C0--", "RS"),
    ("1rsb", alphas, "C1", "1RSB"),
    ("full", ALPHAS, "k:", "full RSB"),
):
    axes.plot(at, [theory(a, ansatz=ansatz) for a in at], style, label=label)
for form, style, shift in zip(
    list(FORMS)[2:], ("C4s", "C5o"), (-0.01, 0.01), strict=True
):
    limits, spreads = zip(
        *(fit(form, *series(a))[:2] for a in ALPHAS), strict=True
    )
    axes.errorbar(
        np.add(ALPHAS, shift),
        limits,
        spreads,
        fmt=style,
        ms=4,
        label=LABELS[form],
    )
    for alpha in ALPHAS:
        rs, one_step, full = distances[alpha, form]
        assert rs < 0 and abs(one_step) < 2 and abs(full - one_step) < 0.1
axes.set(xlabel=r"$\alpha$", ylabel=r"energy as $d\to\infty$", xlim=(2, 5.3))
axes.legend()
show_plot(
    "The extrapolated energies against α, with error bars. They lie above the"
    " RS curve, and close to the 1RSB and full RSB curves, which coincide."
)

# %% [markdown]
# **What the data can tell apart.**
#
# - **RS from broken symmetry: they lean, but do not decide.** The fits with two corrections are all within two standard errors
#   of 1RSB. They all lie above RS, by one to four standard errors. But a pure $d^{-2/3}$ is as good a fit at $\alpha = 4$, and
#   it agrees better with RS. It fits badly at $\alpha = 2.5$ and 3, where the data reach further.
# - **1RSB from full RSB: no.** They differ by less than a tenth of the error of those fits. At $\alpha = 4$ the gap is 0.001, and the
#   choice of form alone moves the limit by 0.08.
#
# For binary weights the picture is the same. The frozen energy lies among the limits, which spread over 0.04.

# %%
frozen = theory(2, weights="binary")
limits = {form: fit(form, *series(2, "binary"))[:3] for form in FORMS}
assert min(limits.values())[0] < frozen < max(limits.values())[0]
rows = [
    (form, f"{limit:.3f} ± {spread:.3f}", misfit)
    for form, (limit, spread, misfit) in limits.items()
]
rows.append(("frozen solution", frozen, None))
show_table({"corrections": "", "limit": ".3f", "χ²/dof": ".1f"}, rows)

# %% [markdown]
# ## Annealing is only a bound
#
# The triangles above come from `method="anneal"`, which reaches larger $d$ but may miss the minimum. The same seed gives
# both methods the same instances, so we can see what it misses at the largest exact size.

# %%
rows = []
for model in [(4, "spherical"), (2, "binary")]:
    (d, exact, _), annealed = series(*model)[:, -1], series(*model, "anneal")
    assert annealed[0, 0] == d and annealed[1, 0] >= exact
    rows.append((model[1], "exact", d, f"{exact:.3f}"))
    for d, energy, error in annealed.T:
        rows.append((model[1], "anneal", d, f"{energy:.3f} ± {error:.3f}"))
show_table({"weights": "", "method": "", "d": ".0f", "e": ""}, rows)

# %% [markdown]
# On the sphere the bound keeps falling, to 11 % above full RSB. For binary weights it *rises* with $d$, as one would expect
# if the ground states are isolated points, which a local search cannot find.
#
# ## Convex costs
#
# With a convex cost, $d$ can be in the hundreds, and no extrapolation is needed. The sphere is not convex, though. `simulate`
# bounds the minimum over the ball from below, and calls a run exact only if a point of the sphere meets that bound.
# For the squared hinge, the RS energy is $\tfrac12\big(\sqrt{\alpha/\alpha_c} - 1\big)^2$.

# %%
critical = float(capacity(kappa=1).capacity)
rows = []
for seed, alpha in enumerate((1, 1.5, 2)):
    run = simulate(alpha, 200, cost="squared-hinge", kappa=1, seed=seed)
    predicted = (np.sqrt(alpha / critical) - 1) ** 2 / 2
    assert run.exact and abs(run.energy - predicted) < 3 * run.standard_error
    measured = f"{run.energy:.3f} ± {run.standard_error:.3f}"
    rows.append((alpha, measured, predicted))
show_table({"α": "", "e, measured": "", "e, RS": ".3f"}, rows)

# %% [markdown]
# ## Real data
#
# Eq. (2) defines the complexity of one given matrix: the labels alone are drawn. Take the monthly log returns of eight
# shares and two indices, for the 40 months to June 2022. The prices are Yahoo Finance's, from the sample data that come
# with Matplotlib. The columns are strongly correlated: one direction holds over half of the mean square.

# %%
from matplotlib.cbook import get_sample_data

with get_sample_data("Stocks.csv") as file:
    monthly = [line for line in file if line[7:11] == "-01,"]
prices = np.genfromtxt(monthly, delimiter=",")[:, 1:]
returns = np.diff(np.log(prices[~np.isnan(prices).any(axis=1)]), axis=0)[-40:]
eigenvalues = np.linalg.eigvalsh(returns.T @ returns)
assert eigenvalues[-1] > eigenvalues.sum() / 2
market = simulate(data=returns, weights="binary", samples=1000)
market

# %% [markdown]
# The measurement is well below both predictions. But those are for $d\to\infty$, and here $d = 10$. To separate the size from
# the data, simulate the theory's own two ensembles at this size.

# %%
rotated, independent = (
    simulate(4, 10, weights="binary", spectrum=spectrum, samples=1000)
    for spectrum in (eigenvalues, "iid")
)


def estimate(run):
    value, error = run.rademacher, run.rademacher_standard_error
    return f"{value:.3f} ± {error:.3f}"


error = market.rademacher_standard_error
assert abs(market.rademacher - rotated.rademacher) < 3 * error
assert independent.rademacher - market.rademacher > 10 * error
rows = [
    ("independent entries", estimate(independent), market.iid_rademacher),
    ("the same spectrum", estimate(rotated), market.spectrum_rademacher),
    ("the returns", estimate(market), None),
]
show_table({"data": "", "R at d = 10": "", "R as d → ∞": ".3f"}, rows)

# %% [markdown]
# So the theory misses the value by 0.06, and misses its own ensembles by nearly as much at this size. It gets the
# *effect* of the correlations right: they lower the complexity by 0.024 in theory, and by 0.028 ± 0.003 in the returns.
# Within the errors, the returns are a randomly rotated matrix with their spectrum. That is one data set, and no law.
#
# On the sphere the spectrum [makes no difference](35_correlated.ipynb), so the two predictions coincide.

# %%
sphere = simulate(data=returns, samples=60)
assert sphere.spectrum_rademacher == sphere.iid_rademacher
assert sphere.generalization_bound > 1
d, energy, error = series(4)[:, series(4)[0] == 10].ravel()
rows = [
    ("R of the returns", estimate(sphere)),
    ("R of Gaussian data, d = 10", f"{1 - energy / 2:.3f} ± {error / 2:.3f}"),
    ("R at 1RSB, d → ∞", f"{sphere.iid_rademacher:.3f}"),
    ("bound on the gap, δ = 0.05", f"{sphere.generalization_bound:.2f}"),
]
show_table(["on the sphere", "value"], rows)

# %% [markdown]
# The bound on the generalization gap exceeds 1, and so says nothing: 40 samples are too few for 10 free weights.
#
# ## A bound that holds
#
# A search that may miss the best weights makes the complexity look too small, so it cannot go into a bound. Counting can.
# The sphere gives at most $N = 2\sum_{k<d}\binom{m-1}{k}$ patterns of answers, by Cover's formula. One pattern makes at most
# $j$ errors on random labels with the binomial probability $F(j)$, so the best does with probability at most $N F(j)$.
# Summing over $j$ proves
#
# $$\hat R \le 1 - \frac2m \sum_{j} \max\big(0,\ 1 - N F(j)\big).$$
#
# Eq. (5) has the population's complexity, and we have one matrix's. The theorem's form for that case (Mohri, Rostamizadeh
# and Talwalkar, *Foundations of Machine Learning*, Theorem 3.5; second-hand) says that with probability $1 - \delta$, for all
# weights,
#
# $$\text{test error} \le \text{training error} + \hat R + 3\sqrt{\frac{\log(2/\delta)}{2m}}.$$
#
# Try it on the Wisconsin diagnostic breast cancer data, made by William Wolberg, Nick Street and Olvi Mangasarian, and
# shipped with scikit-learn from the UCI repository. Each of 569 samples has 30 measurements of cell nuclei, and is benign
# or malignant. We train on 400 and hold out the rest. The perceptron has no threshold, so a column of ones stands in for it.

# %%
import warnings

from sklearn.datasets import load_breast_cancer

frame = load_breast_cancer(as_frame=True).frame.assign(one=1)
frame = frame.sample(frac=1, random_state=0)
training, held_out = frame[:400], frame[400:]
few = simulate(
    data=training,
    target="target",
    columns=[*features, "one"],
    samples=200,
)


def test_error(run):
    fields = held_out[list(run.columns)] @ run.fitted_weights
    return np.mean((fields > 0) != held_out["target"])


def show(run, *names):
    assert run.rademacher_lower < run.rademacher < run.rademacher_upper
    assert test_error(run) < run.test_error_bound
    rows = [(name, getattr(run, name)) for name in names]
    rows.append(("held-out error", f"{test_error(run):.3f}"))
    return show_table(["field", "value"], rows)


PROVED = ("generalization_bound", "training_error", "test_error_bound")
BESIDE = ("rademacher_upper", "spectrum_rademacher")
show(few, "method", "rademacher_lower", "rademacher", *BESIDE, *PROVED)

# %% [markdown]
# With three columns the search is exact. `rademacher` is its mean over 200 draws of the labels, and `rademacher_lower` takes
# off their sampling error, at $\delta = 0.05$. The count gives `rademacher_upper`. The replica prediction for
# $d\to\infty$ lies between them. As the search is exact, the bound on the gap may use its mean plus the sampling error,
# which is smaller than the count. The test error is then guaranteed to beat a coin, and is in fact far lower.
#
# With all the columns an exact search would take years, so `simulate` anneals, with a notice. The last digits of what it finds
# differ between machines. The bounds do not, since only the count enters them.

# %%
with warnings.catch_warnings(action="ignore"):
    many = simulate(data=training, target="target", samples=4)
assert 0.4 < many.rademacher < many.spectrum_rademacher
show(many, "method", *BESIDE, *PROVED)

# %% [markdown]
# These weights make no training error, and do better on the held-out samples, yet their guarantee is much worse. It must
# hold for all weights and every law of the data, and 31 weights can fit a lot of noise on 400 samples.
#
# From a file, the same run is `rademacher simulate --data FILE --target target`.
#
# ## Where this stops
#
# Nothing here proves a limit. The standard errors cover the draw of the instances, and not the form of the extrapolation,
# which is the larger doubt. The exact searches work in double precision, and take a time that grows exponentially.
# The bounds on the gap assume independent samples, which monthly returns need not be, and columns that were chosen before
# the data were seen.
#
# ## Exercises
#
# **1.** Cover showed that a perceptron can fit $2\sum_{k<d}\binom{m-1}{k}$ labellings of $m$ points in general position.
# Find the exact mean energy at $m = d + 1$, and test the search with it.

# %% jupyter={"outputs_hidden": true, "source_hidden": true} tags=["hide-cell"]
# Solution
# All but 2 of the 2^(d+1) labellings are fitted. Those two cost one error each.
d = 3
run = simulate(f"{d + 1}/{d}", d, samples=600)
assert abs(run.energy - 2**-d / d) < 3 * run.standard_error < 2**-d / d / 2
fold("The answer", f"Exactly {2**-d / d:.3f}; measured {run.energy:.3f}.")

# %% [markdown]
# **2.** With $\|w\|^2 = Qd$, the RS energy of the squared hinge is
# $\tfrac12\big(\sqrt{\alpha\,\mathbb E\,(\kappa + \sqrt Q\,t)_+^2} - \sqrt Q\big)^2$, for a standard Gaussian $t$. At what
# $\alpha$ does the minimum over the ball leave the sphere, for $\kappa = 1$? Check that `exact` changes there.

# %% jupyter={"outputs_hidden": true, "source_hidden": true} tags=["hide-cell"]
# Solution
from statistics import NormalDist

# It leaves where the slope in √Q vanishes at Q = 1. There the average is 1/α_c,
# and by Stein's lemma half of its slope is the chance that t > −κ.
leaves = 1 / (critical * NormalDist().cdf(1) ** 2)
with warnings.catch_warnings(action="ignore"):  # of the run that is a bound
    before, after = (
        simulate(leaves * factor, 200, cost="squared-hinge", kappa=1, samples=3)
        for factor in (0.8, 1.2)
    )
assert before.exact and not after.exact
fold("The answer", f"α = {leaves:.2f}")
