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
# # Check your derivation
#
# A replica calculation is a long chain of easy steps, and one lost factor of two spoils all that follow. `check` reads
# the LaTeX of your notes, tests every displayed relation, and says which step is wrong. It needs to know nothing about
# your model.

# %% tags=["parameters"]
# Parameters: change them, and run the chapter again.
# The line of your own that the section "A step at a time" checks.
mine = r"\det [(1 - q) I_n + q J_n]", r"(1 - q)^{n - 1} (1 + (n - 1) q)"

# %% [markdown]
# ## A page of notes
#
# These notes derive the replica-symmetric free energy of the Sherrington–Kirkpatrick model. They have three slips. Try to
# find them before you read on.

# %%
notes = r"""
\newcommand{\field}{\beta \sqrt{q}\, z}
% assume: \sigma^a = \pm 1
The replicas are coupled in pairs, and
\[ \sum_{a<b} \sigma^a \sigma^b
   = \frac12 \Big( \sum_{a=1}^n \sigma^a \Big)^2 - n . \]
A Gaussian integral decouples them:
\begin{align}
\sum_{\{\sigma^a\}} e^{\frac12 \beta^2 q (\sum_a \sigma^a)^2}
  &= \int Dz \sum_{\{\sigma^a\}} e^{\field \sum_a \sigma^a} \\
  &= \int Dz\, [2 \cosh(\field)]^n .
\end{align}
With few replicas,
\[ \log \int Dz\, [2 \cosh(\field)]^n
   \simeq n \int Dz \log 2 \cosh(\field) . \]
The free energy is given by
\[ -\beta f \equiv \frac{\beta^2}{4} (1 - q)^2
   + \int Dz \log 2 \cosh(\field) , \]
and its slope by
\begin{align}
\frac{\partial f}{\partial q}
  &= -\frac{\beta}{2} (1 - q)
     - \frac{1}{2 \sqrt{q}} \int Dz\, z \tanh(\field) \\
  &= -\frac{\beta}{2} (1 - q)
     - \frac{\beta}{2} \int Dz\, [1 - \tanh(\field)] .
\end{align}
"""

# %% [markdown]
# From a shell you would run `rademacher check FILE`. In Python, `check` takes the same text.

# %%
from derivations import check, fold
from numerics import show_table

review = check(notes)
show_table(["line", "outcome"], [(f.line, f.outcome) for f in review])

# %% [markdown]
# Each relation is judged by itself, against the side before it. So a slip that is carried on is reported once, where
# it was made: the last step copies the wrong sign of the step before, and is reported for a slip of its own.
#
# ## The three slips
#
# The first is a factor. The wrong part is boxed.

# %%
factor, sign, exponent = (finding for finding in review if not finding)
factor

# %% [markdown]
# A finding has up to four parts beside its verdict.
#
# - **Read as** shows how the line was understood. $\mathbb E_z$ is the average over a unit Gaussian. Look here first if a
#   verdict surprises you.
# - The **domain** is where the sides were compared.
# - **Where** names the smallest parts in which they differ.
# - The **witness** is a point at which they differ, with both values. You can recompute it:

# %%
from itertools import combinations

spins = [value for name, value in factor.point.items() if "sigma" in name]
left = sum(first * second for first, second in combinations(spins, 2))
right = sum(spins) ** 2 / 2 - factor.point["n"]
assert (left, right) == factor.values
show_table(["left side", "right side"], [(left, right)])

# %% [markdown]
# The mend is no guess. It is put into the line, and the line is checked again. The second slip is a sign, in the
# derivative of the $f$ that the notes defined:

# %%
sign

# %% [markdown]
# The third is a lost exponent, in the integration by parts:

# %%
exponent

# %% [markdown]
# ## A step at a time
#
# While you work, hand over a few lines. Each is compared with the one before, and each may be LaTeX or SymPy.

# %%
check(*mine)

# %% [markdown]
# ## When it asks you
#
# A line that can be read in two ways is not read at all.

# %%
check(r"\log 2\cosh h / \beta = |h|")

# %% [markdown]
# A line that holds only under a condition that you have not stated is undecided, and the reason names the condition.

# %%
check(r"\sum_{i=1}^N s_i^2 = N")

# %%
check(r"% assume: s_i = \pm 1", r"\sum_{i=1}^N s_i^2 = N")

# %% [markdown]
# ## What a verdict is worth
#
# `equal` is a proof only where its reason says that the difference cancels. Otherwise the sides agreed to nine digits
# or more across the domain, with sums written out at a few small sizes: strong evidence, and no more. `check` tests
# your algebra, and not your physics. It takes a definition, an ansatz or the limit $n \to 0$ as you state it.
#
# [The manual](../book/checking.md) lists the notation, the declarations and the limits, and counts how often the
# verdicts are right. With `--paper`, numbered lines are compared with [the paper's equations](../book/equations.md),
# and `check_line` does the same for one formula.
#
# ## Exercise
#
# Mend the three slips, and have the notes pass.

# %% jupyter={"outputs_hidden": true, "source_hidden": true} tags=["hide-cell"]
# Solution
mended = (
    notes.replace("- n .", r"- \frac{n}{2} .")
    .replace(r"-\frac{\beta}{2} (1 - q)", r"\frac{\beta}{2} (1 - q)")
    .replace(r"1 - \tanh(", r"1 - \tanh^2(")
)
assert (passed := check(mended))
fold("The answer", passed.summary)
