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
# # Reference values
#
# **Question.** Do the numbers in [our tables](../book/tables.md) agree with those obtained elsewhere, and to how many digits?
#
# **Equations.** None is derived here. The values are replica-level, and their agreement is measured.

# %% tags=["parameters"]
# Parameters: change them, and run the chapter again.
load, digits = 4, 25  # of the entry that is solved again

# %% [markdown]
# ## An entry
#
# `table` reads a stored value, and solves nothing.

# %%
from decimal import Decimal
from fractions import Fraction
from math import log10

import matplotlib.pyplot as plt

from derivations import fold
from numerics import ground_state, plot_style, show_plot, show_table, table

plt.rcParams.update(plot_style())
(stored,) = table(alpha=load, digits=digits)
stored

# %% [markdown]
# The solvers never read the tables, so solving again is a test of the entry.

# %%
fresh = ground_state(load, digits=digits)
assert fresh.to_dict()["energy"] == stored.to_dict()["energy"]
print("solved again:", fresh.to_dict()["energy"])

# %% [markdown]
# To [cite a value](../book/citing.md), ask its table for BibTeX. A table also becomes NumPy arrays, or a pandas frame.

# %%
frame = table("spherical-full").to_pandas()
assert frame["rademacher"].is_monotonic_decreasing
print(table(alpha=load, digits=10).to_bibtex())

# %% [markdown]
# ## Measuring agreement
#
# For each outside value we give two measures. *Digits* is $-\log_{10}$ of the relative difference from ours. *Units*
# is the difference in units of the last place that both show, so a correctly rounded value is within 0.5.
# Ours is shown cut off two places after theirs.


# %%
def ours(key, name="energy", **inputs):
    (entry,) = table(name, **inputs)
    fields = entry.to_dict()
    named = fields.get("values") or fields.get("order_parameters", {})
    return (named | fields)[key]


def measured(our, their):
    gap = abs(Fraction(our) - Fraction(their))
    place = max(Decimal(text).as_tuple().exponent for text in (our, their))
    return -log10(gap / Fraction(our)), float(gap / Fraction(10) ** place)


def compared(rows):
    cells = []
    for label, (our, their) in rows.items():
        cells.append((label, their, *measured(our, their)))
        cells.append(("ours", our[: len(their) + 2], None, None))
    columns = {"quantity": "", "value": "", "digits": ".1f", "units": ".2f"}
    return show_table(columns, cells)


def worst(rows):
    return max(measured(*pair)[1] for pair in rows.values())


# %% [markdown]
# ## Published values
#
# The paper itself gives the capacities 2 and 0.83…, and the rest as curves. **Every other value in this section is
# second-hand:** we did not open the original tables.
#
# Ding and Sun (arXiv:1809.07742) place the binary capacity and its overlap in intervals. Our certified enclosures lie
# inside both.

# %%
assert (
    Fraction(ours("capacity", "capacity", ansatz="rs", kappa=0, spectrum="iid"))
    == 2
)
(binary,) = table("capacity", weights="binary", spectrum="iid", kappa=0)
fields = binary.to_dict()
assert fields["capacity"].startswith("0.83")
enclosures = [[fields["lower"], fields["upper"]], fields["enclosures"]["q0"]]
intervals = [("0.833078599", "0.833078600"), ("0.56394907949", "0.56394908030")]
rows = []
for name, (low, high), (lower, upper) in zip(
    ("capacity", "overlap"), intervals, enclosures, strict=True
):
    assert Fraction(low) < Fraction(lower) < Fraction(upper) < Fraction(high)
    rows.append((name, low, f"{lower[:16]}…", high))
show_table(["quantity", "their lower end", "ours", "their upper end"], rows)

# %% [markdown]
# Stojnic (arXiv:2312.16531) gives the spherical capacity at negative margins, to about one part in a thousand.


# %%
def stored_capacity(ansatz, kappa, spectrum="iid"):
    inputs = {"ansatz": ansatz, "kappa": kappa, "spectrum": spectrum}
    weights = "binary" if ansatz == "frozen" else "spherical"
    return ours("capacity", "capacity", weights=weights, **inputs)


stojnic = {
    "1RSB capacity, κ = −½": (stored_capacity("1rsb", "-1/2"), "4.701"),
    "1RSB capacity, κ = −1": (stored_capacity("1rsb", -1), "12.32"),
    "2RSB capacity, κ = −½": (stored_capacity("2rsb", "-1/2"), "4.698"),
    "2RSB capacity, κ = −1": (stored_capacity("2rsb", -1), "12.29"),
}
assert all(measured(*pair)[0] > 3 for pair in stojnic.values())
compared(stojnic)

# %% [markdown]
# Barbier et al. (arXiv:1708.03395) give the two thresholds of the binary student, each with an error bar of one unit. The
# thresholds of the large committee are recalled from Aubin et al. (2018), and are unchecked even as a quotation.


# %%
def threshold(key, weights="spherical", hidden=1):
    entries = table("thresholds", weights=weights, hidden=hidden)
    return entries[0].to_dict()["values"][key]


spinodals = {
    "binary spinodal": (threshold("spinodal", "binary"), "1.493"),
    "large committee, spinodal": (threshold("spinodal", hidden="inf"), "7.17"),
}
transitions = {
    "binary transition": (threshold("transition", "binary"), "1.249"),
    "large committee, specialisation": (
        threshold("specialisation", hidden="inf"),
        "7.65",
    ),
}
assert worst(spinodals) < 0.5
assert all(3 < measured(*pair)[1] < 5 for pair in transitions.values())
compared(spinodals | transitions)

# %% [markdown]
# Both spinodals agree. **Both transitions disagree**, by three or four units. For the binary one, the separate computation
# below sides with us in all its 30 digits. For the committee we have no third value, and the difference is unresolved.
#
# ## Other people's code
#
# These come from runs of sphinxteam/tramp (the overlaps) and of yspennstate/ising-perceptron-margin (the capacities).


# %%
def overlap(alpha, weights="spherical"):
    return ours("overlap", "teacher", alpha=alpha, weights=weights, hidden=1)


runs = {
    "overlap, α = 1": (overlap(1), "0.486263637016"),
    "overlap, α = 2": (overlap(2), "0.728298173971"),
    "binary capacity": (stored_capacity("frozen", 0), "0.83307859973957923369"),
    "the same, κ = 0.05": (
        stored_capacity("frozen", "0.05"),
        "0.78107432825321768757",
    ),
}
assert worst(runs) < 1
compared(runs)

# %% [markdown]
# The data in CarloLucibello/GASP.jl hold twice our RS energy, and are good to about $10^{-6}$. Here they are halved.


# %%
def energy(ansatz, alpha, kappa=0, spectrum="iid"):
    inputs = {"ansatz": ansatz, "kappa": kappa, "spectrum": spectrum}
    weights = "binary" if ansatz == "frozen" else "spherical"
    return ours("energy", alpha=alpha, weights=weights, **inputs)


gasp = {
    "RS energy, α = 2.5": (energy("rs", 2.5), "0.03900674"),
    "RS energy, α = 3": (energy("rs", 3), "0.09751603"),
}
assert all(abs(float(a) - float(b)) < 1e-6 for a, b in gasp.values())
compared(gasp)

# %% [markdown]
# ## A separate computation
#
# The next values are unpublished, and longer. They come from separately derived formulas, in model-written code that
# shares nothing with this project, and each was stable at two resolutions. The full-RSB value is extrapolated from two to
# five steps. A row that names only an ansatz is an energy.

# %% jupyter={"source_hidden": true} tags=["hide-input"]
separate = {
    "RS, α = 3": (energy("rs", 3), "0.0975160349677016304082633714230"),
    "RS, α = 4": (energy("rs", 4), "0.248013006052871075517690994171"),
    "RS, α = 10": (energy("rs", 10), "1.58030889325089387567722698376"),
    "RS, α = 2, κ = ½": (
        energy("rs", 2, 0.5),
        "0.209565866379626226930069687383",
    ),
    "1RSB, α = 4": (energy("1rsb", 4), "0.309471591605220519309454766848"),
    "1RSB, α = 10": (energy("1rsb", 10), "2.00289665763324904536578818280"),
    "1RSB, α = 2, κ = ½": (
        energy("1rsb", 2, 0.5),
        "0.232178843127904503747563276506",
    ),
    "2RSB, α = 4": (energy("2rsb", 4), "0.3104060663"),
    "full RSB, α = 4": (energy("full", 4), "0.31055700558"),
    "frozen, α = 2": (energy("frozen", 2), "0.287263151749028948831787420283"),
    "frozen, α = 10": (energy("frozen", 10), "3.34456754650368668383152699990"),
    "capacity, κ = ½": (
        stored_capacity("rs", 0.5),
        "0.961205052801541756533279334537",
    ),
    "binary capacity": (
        stored_capacity("frozen", 0),
        "0.833078599739579233689086893267",
    ),
    "binary constant": (
        ours("constant", "constant", weights="binary"),
        "1.05597472632486275156637067341",
    ),
    "overlap, α = 1": (overlap(1), "0.4862636370161164885365502"),
    "the same, binary": (overlap(1, "binary"), "0.5607147370947459351136004"),
    "binary transition": (
        threshold("transition", "binary"),
        "1.24468398985069027909205815744",
    ),
}
assert worst(separate) < 0.5
compared(separate)

# %% [markdown]
# The same source has some values from a single run each, which are less sure in their last digits.

# %% jupyter={"source_hidden": true} tags=["hide-input"]
(*_, coldest) = table("thresholds", weights="binary")
assert coldest.beta == 1000
single = {
    "orthogonal, RS, α = 3, κ = ½": (
        energy("rs", 3, 0.5, "orthogonal"),
        "0.464306987201456",
    ),
    "orthogonal, capacity, κ = ½": (
        stored_capacity("rs", 0.5, "orthogonal"),
        "1.26424816370627",
    ),
    "orthogonal, binary capacity": (
        stored_capacity("frozen", 0, "orthogonal"),
        "0.940078",
    ),
    "binary RS instability, β = ∞ (ours: 1000)": (
        coldest.to_dict()["alpha"],
        "1.014654",
    ),
    "binary spinodal": (threshold("spinodal", "binary"), "1.492632"),
    "limit of α × Bayes error": (threshold("bayes_asymptote"), "0.441700"),
    "limit of α × Gibbs error": (threshold("gibbs_asymptote"), "0.624658"),
    "K = 2, α = 3, diagonal overlap": (
        ours("q_diagonal", "teacher", alpha=3, hidden=2),
        "0.6529157",
    ),
    "the same, off-diagonal": (
        ours("q_off_diagonal", "teacher", alpha=3, hidden=2),
        "0.1614617",
    ),
    "K = 2, specialisation": (threshold("specialisation", hidden=2), "2.05"),
}
assert worst(single) < 1
compared(single)

# %% [markdown]
# ## All together
#
# A value that is right to its last digit lies on or above the diagonal.

# %%
groups = {
    "published, second-hand": stojnic | spinodals | transitions,
    "other people's code": runs | gasp,
    "separate computation": separate | single,
}
figure, axes = plt.subplots()
axes.plot([0, 32], [-1, 31], "k:", label="about one unit in the last place")
counts = []
for (label, rows), marker in zip(groups.items(), "os^", strict=True):
    given = [
        len(Decimal(their).as_tuple().digits) for _, their in rows.values()
    ]
    agreed = [measured(*pair)[0] for pair in rows.values()]
    axes.plot(given, agreed, marker, fillstyle="none", label=label)
    close = sum(measured(*pair)[1] < 1 for pair in rows.values())
    counts.append((label, len(rows), close))
axes.set(xlabel="digits given", ylabel="digits that agree")
axes.legend()
show_plot(
    "The digits that agree, against the digits that each outside value gives."
    " Nearly all points lie on or above the diagonal."
)
show_table(["source", "values", "within one unit"], counts)

# %% [markdown]
# ## Where this stops
#
# Agreement shows that two programs solve the same equations. It does not show that the ansatz is right: many of these
# energies have the [status](41_stability.ipynb) `bound`. No outside value has more than 30 digits, and none of the
# energies lies beyond $\alpha = 10$. The rest of the tables rest on their certificates, on two resolutions
# or, for the trees at full RSB, on an extrapolation.
#
# ## Exercise
#
# Each step of symmetry breaking can only raise the energy. Check that in the tables, at every $\alpha$ where all four
# ansätze have an entry. Where is the 1RSB complexity furthest from the full one?

# %% jupyter={"outputs_hidden": true, "source_hidden": true} tags=["hide-cell"]
# Solution
excess = {}
for two in table("spherical-2rsb"):
    (full,) = table("spherical-full", alpha=two.alpha)
    steps = [
        table(alpha=full.alpha, ansatz=a)[0] for a in ("rs", "1rsb", "2rsb")
    ]
    assert steps[0].energy < steps[1].energy < steps[2].energy < full.energy
    excess[full.alpha] = float(steps[1].rademacher / full.rademacher) - 1
furthest = max(excess, key=excess.get)
fold("The answer", f"At α = {furthest}, by {excess[furthest]:.1%}.")
