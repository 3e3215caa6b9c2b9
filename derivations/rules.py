"""The rules of a replica calculation.

Call one on an expression, `rule(expr, ...)`, or on a line, `line.then(rule, ...)`, which gives a checkable step.
`then` also takes a new `name` for the line.
A rule that does not apply raises `NotDerivable`. Plain SymPy will do: a symbol with no assumptions is real, and
`MatrixSymbol`, `Idx`, `sympy.stats.Expectation` and an `Integral` with a Gaussian weight mean what they say.
"""

from derivations.algebra.calculus import (
    absorb_label,
    differentiate,
    discrete_prior,
    extremise,
    insert,
    linearity,
    multiply,
    solve_linear,
    stein,
    substitute,
    sum_over_labels,
    tidy,
)
from derivations.algebra.cascade import as_recursion
from derivations.algebra.closed_form import integrate_gaussian
from derivations.algebra.disorder import average_disorder, self_average, sum_over_sites, unorder_sites
from derivations.algebra.envelope import confine, minimise_by_cases
from derivations.algebra.fields import gaussian_fields, inverse_fourier, planted_replica, second_moment
from derivations.algebra.limits import aligned, laplace_method, replica_limit, take_limit
from derivations.algebra.logarithms import expand_logarithms, separate_logarithms
from derivations.algebra.matrices import (
    count_entries,
    determinant,
    eliminate,
    gaussian_determinant,
    gaussian_prior,
    impose_ansatz,
    trace,
    trace_by_eigenvalues,
)
from derivations.algebra.naming import write_as
from derivations.algebra.overlaps import introduce_order_parameter, introduce_overlaps, saddle_point_method
from derivations.algebra.pieces import by_pieces
from derivations.algebra.proximal import minimise_smoothly
from derivations.algebra.replicas import (
    exponent_to_product,
    factorise,
    hubbard_stratonovich,
    reorder,
    replicate,
    split_gaussian,
    sum_over_blocks,
)

__all__ = [
    "absorb_label",
    "aligned",
    "as_recursion",
    "average_disorder",
    "by_pieces",
    "confine",
    "count_entries",
    "determinant",
    "differentiate",
    "discrete_prior",
    "eliminate",
    "expand_logarithms",
    "exponent_to_product",
    "extremise",
    "factorise",
    "gaussian_determinant",
    "gaussian_fields",
    "gaussian_prior",
    "hubbard_stratonovich",
    "impose_ansatz",
    "insert",
    "integrate_gaussian",
    "introduce_order_parameter",
    "introduce_overlaps",
    "inverse_fourier",
    "laplace_method",
    "linearity",
    "minimise_by_cases",
    "minimise_smoothly",
    "multiply",
    "planted_replica",
    "reorder",
    "replica_limit",
    "replicate",
    "saddle_point_method",
    "second_moment",
    "self_average",
    "separate_logarithms",
    "solve_linear",
    "split_gaussian",
    "stein",
    "substitute",
    "sum_over_blocks",
    "sum_over_labels",
    "sum_over_sites",
    "take_limit",
    "tidy",
    "trace",
    "trace_by_eigenvalues",
    "unorder_sites",
    "write_as",
]
