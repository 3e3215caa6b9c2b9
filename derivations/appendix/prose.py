"""One sentence for each rule, to lead from a line to the next in a written appendix."""

import sympy as sp

from derivations.notation.latex import latex
from derivations.notation.width import width
from derivations.objects.ranges import Within, range_of
from derivations.step import Step

_SENTENCES = {
    "replicate": "For integer $r$, the power is an integral over $r$ replicas of the weights:",
    "reorder": "We exchange the order of the averages:",
    "factorise": "The factors labelled by ${0}$ are independent and identically distributed, so their average is a power:",
    "gaussian_fields": "The fields $z^a$ are linear in the data, hence jointly Gaussian, with the overlaps as covariance:",
    "introduce_overlaps": r"A $\delta$ function in Fourier form makes the overlaps variables of their own:",
    "inverse_fourier": "The Gaussian in $u$ is the Fourier transform of a Gaussian in the fields:",
    "saddle_point_method": r"With $m = \alpha d$ and $d \to \infty$, the integral is $\exp(d\,\mathrm{{extr}}\,\Phi^{{(r)}})$, where",
    "gaussian_prior": "A Gaussian prior, together with $Q_{{aa}} = 1$, is the uniform measure on the sphere:",
    "gaussian_determinant": "The integral over the weights is then Gaussian:",
    "eliminate": "Stationarity in ${0}$ gives it in terms of the overlaps, and leaves",
    "impose_ansatz": "We assume that the extremum has the form {definitions}, where $J_n$ is the $n \\times n$ matrix of ones. Then",
    "trace": "Multiplying out the block matrices gives",
    "trace_by_eigenvalues": "The matrices share their eigenvectors, so the trace is a sum over their eigenvalues:",
    "determinant": "It equals the product of the eigenvalues, each raised to its multiplicity:",
    "sum_over_blocks": "Each matrix of ones contributes the square of a sum over replicas:",
    "hubbard_stratonovich": "A Hubbard--Stratonovich transformation with the unit Gaussian ${0}$ linearises the widest square:",
    "exponent_to_product": "The exponent is now a plain sum over replicas:",
    "split_gaussian": "Each field is a sum of independent unit Gaussians, one for each level of the matrix:",
    "insert": "Putting the terms together,",
    "expand_logarithms": "The logarithm of the product is a sum:",
    "separate_logarithms": "Constant factors come out of the logarithms:",
    "replica_limit": "The number of replicas no longer counts anything. We assume that the formula holds for real $r$, "
    "and take its slope at $r = 0$:",
    "multiply": "Multiplying by ${0}$ gives",
    "substitute": "With {definitions}, this becomes",
    "discrete_prior": r"Summing over the values $w \in \{{{0}\}}$ gives",
    "laplace_method": r"At large $\beta$ the average over ${0}$ is dominated by its peak:",
    "take_limit": r"In the limit ${0} \to \infty$,",
    "absorb_label": "The Gaussians are symmetric, so both labels give the same average:",
    "as_recursion": r"Each average acts on a function of one field $h$. With $\mathcal{{T}}_y^{{\,\Delta}} f(h) = "
    r"y^{{-1}} \log \mathbb{{E}}_\xi\, e^{{y f(h + \sqrt{{\Delta}}\, \xi)}}$,",
    "minimise_by_cases": "Minimising on each piece of the cost and comparing the candidates gives",
    "by_pieces": "Interval by interval, this is",
    "confine": "For ${range}$ we keep the same line,",
    "sum_over_labels": r"Averaging over $y \in \{{{0}\}}$ gives",
    "minimise_smoothly": r"The cost is convex, so the minimum lies at the one solution $z_*(h)$ of $z + \chi\, v'(z) = h$:",
    "around_the_peak": r"The inner integrand peaks at the solution $z_*(h)$ of $z + \beta s^2\, v'(z) = h$, where $s$ is the "
    "factor of the inner Gaussian. We integrate around that point:",
    "as_convolution": "The inner average sees the Gaussians only through one field:",
    "nearest_minimum": r"As $\chi \to \infty$, the minimiser moves to the nearest zero of the cost:",
    "integrate_gaussian": "On each piece the integral over ${0}$ is Gaussian:",
    "extremise": "At the stationary point in ${0}$,",
    "differentiate": "The derivative in ${0}$, which vanishes at the saddle point, is",
    "solve_linear": "This vanishes when ${0}$ equals",
    "second_cumulant": r"As $\alpha \to \infty$ only the second cumulant survives:",
    "pair_by_pair": "Each pair of replicas contributes the correlation of two signs:",
    "count_entries": "Counting the entries of each value gives",
    "average_disorder": "The Gaussians ${0}$ enter the exponent linearly, so their average is that of its variance:",
    "unorder_sites": "To leading order in the size, the sites may run freely:",
    "sum_over_sites": "The sum over each site stands on its own:",
    "self_average": "By the law of large numbers, a sum over ${0}$ alone is its mean:",
    "planted_replica": "The teacher's field ${0}$ and the students' are jointly Gaussian. Given the first,",
    "introduce_order_parameter": r"A $\delta$ function in Fourier form makes ${0}$ a variable of its own:",
    "aligned": r"As ${0} \to \infty$, each hyperbolic cosine is the larger of its exponentials:",
    "hidden_layer": "If all the units have the same overlaps, each gives one factor:",
    "many_units": r"As $K \to \infty$ the outputs are Gaussian, with the covariance $\Delta(Q_{{ab}}) = \mathbb{{E}}\, g(z^a)\, g(z^b)$:",
    "tangent": r"As ${0} \to \infty$ only the slope of the kernel at 1 counts:",
    "correlate": "By Price's theorem this is",
    "tidy": "Gathering terms,",
}
# In place of those that speak of the perceptron.
_GENERAL = {
    "saddle_point_method": "For a large system the integral is dominated by a stationary point of its exponent per site,",
    "gaussian_prior": "With a Gaussian prior,",
    "confine": "We hold ${0}$ within its range:",
}


def sentence(step: Step, own: bool = False) -> str:
    """LaTeX. A reader's `own` step may be of any model."""
    template = (_SENTENCES | _GENERAL if own else _SENTENCES).get(step.rule.__name__, f"{step.rule.title}:")  # type: ignore[attr-defined]
    first = step.arguments[0] if step.arguments else None
    if isinstance(first, dict):
        return template.format(definitions=_listed([f"${_definition(*pair)}$" for pair in first.items()]))
    if isinstance(first, Within) and "{range}" in template:
        return template.format(range=_range(first))
    if "{0}" not in template:
        return template.format()
    return template.format(
        ", ".join(map(latex, map(sp.S, first))) if isinstance(first, tuple | list) else latex(first)
    )


def _range(variable: Within) -> str:
    """An end that takes more than square roots is given to eight digits."""
    low, high = (
        rf"{end.evalf(8)}\ldots" if end.has(sp.CRootOf) else latex(end) for end in range_of(variable)
    )
    return (
        f"{latex(variable)} > {low}" if variable.upper.is_infinite else f"{low} < {latex(variable)} < {high}"
    )


def _definition(name: object, value: object) -> str:
    if not isinstance(name, type):
        return f"{latex(name)} = {latex(sp.S(value))}"
    if not hasattr(value, "variables"):
        return r"F \text{ written out}"
    head, body = latex(name(*value.variables)), latex(value.expr)  # type: ignore[attr-defined]
    return rf"{head} \text{{ as above}}" if "cases" in body or width(body) > 14 else f"{head} = {body}"


def _listed(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))
