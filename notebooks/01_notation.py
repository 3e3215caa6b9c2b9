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
# # Notation
#
# Equation numbers are those of Abbara, Aubin, Krzakala and Zdeborová, *Rademacher complexity and spin glasses*,
# arXiv:1912.02729, which this book calls "the paper". The code's names are in `derivations.symbols`.

# %% tags=["parameters"]
# Parameters: change them, and run the chapter again.
threshold = 1  # at which the Gaussian tail is evaluated

# %% [markdown]
# ## Symbols
#
# | symbol | in code | meaning |
# |---|---|---|
# | $d$, $m$ | `d`, `m` | dimension and number of samples |
# | $\alpha$ | `alpha` | $m/d$ |
# | $X_{\mu i}$, $y_\mu$ | `X`, `y` | coordinate $i$ of sample $\mu$, and its label |
# | $w_i^a$ | `w` | weight $i$ of replica $a$ |
# | $z$ | `z` | the field $w \cdot X/\sqrt d$; once the label is absorbed, the stability $yz$ |
# | $h$ | `h` | the mean of a field, around which the thermal noise moves it |
# | $\kappa$ | `kappa` | margin: a sample counts as an error if $yz < \kappa$ |
# | $V(y\mid z)$, $v(yz)$ | `V`, `v` | cost of one sample |
# | $\mathcal I(y\mid z)$ | `constraint` | $e^{-\beta V(y\mid z)}$ |
# | $\beta$ | `beta` | inverse temperature |
# | $r$, $x$ | `r`, `x` | number of replicas, and of replicas in a block |
# | $b$, $a$ | `b`, `a` | under 1RSB, a replica's block and its place in the block |
# | $\mathbf Q$, $\hat{\mathbf Q}$ | | the overlap matrix and its conjugate |
# | $Q$, $\hat Q$ | `Q`, `Q_hat` | their diagonal entries |
# | $q_0$, $q_1$, $\hat q_0$, $\hat q_1$ | `q0`, `q1`, `q0_hat`, `q1_hat` | their entries between blocks and within a block |
# | $\xi_0$, $\xi_1$, $u$ | `xi0`, `xi1`, `u` | unit Gaussians: shared by all replicas, by a block, and private |
# | $\chi$, $\Omega$ | `chi`, `Omega` | $\beta(1-q_1)$ and $\beta x/\chi$, which stay finite as $\beta\to\infty$ |
# | $x_i$, $y_i$ | | with several steps, the block sizes and $\beta x_i$; this $y$ is no label |
# | $\Phi$, $e$, $R$ | | free energy and ground-state energy per dimension; Rademacher complexity |
#
# The paper uses $z$ both for the field and for the private Gaussian. Here the second is $u$.
#
# RS is replica symmetry. 1RSB, 2RSB and full RSB break it in one, two and infinitely many steps.
# Under RS there is no $q_1$, and $\chi = \beta(1-q_0)$.
#
# ## Averages
#
# $\mathbb E_\xi$ averages over a unit Gaussian; the paper also writes $\int D\xi$. $\mathbb E_y$ averages over the label.
# Braces mean a whole family of independent variables, as in $\mathbb E_{\{u^a\}}$. An average acts on everything to its
# right within its term. It stays folded until a rule opens it, and can be differentiated as it is.

# %%
import sympy as sp

from derivations import GaussianAverage, GaussianMass, H, Line, rules, show
from derivations.symbols import h, q0, xi0

average = Line("F", GaussianAverage(sp.log(sp.cosh(h + q0 * xi0)), xi0))
slope = average.then(rules.differentiate, q0, name=r"\partial_{q_0} F")
slope

# %% [markdown]
# $H(t) = \int_t^\infty D\xi$ is the Gaussian tail. With two arguments it is the Gaussian mass between them.

# %%
s, t = sp.symbols("s t", real=True)
show(GaussianMass(s, t).rewrite(sp.erfc), "H(s, t) = H(s) - H(t)")

# %%
show(H(threshold).evalf(20), f"H({threshold})")

# %% [markdown]
# ## Measures
#
# Spherical weights carry the uniform probability measure on $\lVert w\rVert^2 = d$, so the free energy is 0 at
# $\alpha = 0$. The paper's eqs. (59) and (69) differ from ours by constants, which move no saddle point. Binary weights
# carry the counting measure, of mass 2 for each weight, and this is why the average over a generic prior is written
# $\int dP_w$.
#
# ## Kinds of step
#
# In a cell, `line.then(rule, ...)` rewrites a line by one of [the rules](../book/api.md#rules). The output names the rule,
# the kind of step and the paper's equation, and then shows the new line and its check. What differs from the line before
# is in orange. Where the line differs from the paper's equation, the caption says how.
#
# A cell shows every step that it makes. In a long chain the earlier steps are folded, and open on a click. Some lines come
# ready-made from `derivations.stages`, and `line.since(earlier)` shows the steps that lead to one.
#
# | kind | what it claims | what its check shows |
# |---|---|---|
# | identity | the two lines are equal | they agree at integer sizes and sample parameters |
# | definition | a name gets a value | the substitution was done right |
# | limit | the lines agree as a parameter grows | their gap extrapolates to zero |
# | assumption: ansatz | the extremum has this form | the algebra is right, not that the assumption is |
# | assumption: continuation in $r$ | the formula for integer $r$ holds near 0 | likewise |
#
# A check says true, false or undecided, and undecided is never a pass. A line too long for the page has its parts
# named $A$, $B$, … below it; a part may depend on the variables that are averaged around it.
#
# A chapter starts with its parameters, which you can change. The text describes the values that they come with.
# It ends with an exercise. Its solution is folded away, and holds the assertions that check it.
