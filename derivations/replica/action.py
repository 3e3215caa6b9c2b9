"""From the partition function to the replicated potential, eqs. (39) to (46), (56) and (57)."""

from functools import cache

import sympy as sp

from derivations import rules
from derivations.objects.averages import GaussianAverage, LabelAverage, PriorAverage
from derivations.objects.nodes import conjugate_matrix
from derivations.step import Line, Step
from derivations.symbols import X, a, b, constraint, d, i, indexed, j, m, mu, r, w, y

__all__ = [
    "POTENTIAL",
    "conjugate_matrix",
    "field_correlation",
    "moment",
    "partition_function",
    "potential",
    "spherical_potential",
]

POTENTIAL = r"\Phi^{(r)}"


def field(
    site: sp.Symbol, sample: tuple[sp.Symbol, ...] = (), replica: tuple[sp.Symbol, ...] = ()
) -> sp.Expr:
    """z = w·x/√d, summed over the index `site`."""
    return sp.Sum(indexed(X, *sample, site) * indexed(w, site, *replica), (site, 1, d)) / sp.sqrt(d)


def partition_function() -> Line:
    """The definition of Z, eqs. (20) and (39)."""
    weight = sp.Product(constraint(indexed(y, mu), field(i, (mu,))), (mu, 1, m))
    return Line(r"\mathcal{Z}", PriorAverage(weight, indexed(w, i), [(i, 1, d)]), 39, origin="definition")


def moment() -> Line:
    """The definition of the r-th moment of Z over Gaussian data and random labels."""
    over_data = GaussianAverage(partition_function().expr ** r, indexed(X, mu, i), [(mu, 1, m), (i, 1, d)])
    return Line(
        r"\mathbb{E}\,\mathcal{Z}^r",
        LabelAverage(over_data, indexed(y, mu), [(mu, 1, m)]),
        41,
        origin="definition",
    )


def field_correlation() -> Line:
    """The definition of E[z^a z^b] for one sample."""
    product = field(i, replica=(a,)) * field(j, replica=(b,))
    return Line(
        r"\mathbb{E}\,z^a z^b", GaussianAverage(product, indexed(X, i), [(i, 1, d)]), origin="definition"
    )


@cache
def potential() -> Step:
    """Φ^(r)(Q, Q̂) for any prior and any cost."""
    return (
        moment()
        .then(rules.replicate, equation=41)
        .then(rules.reorder, w, y, X)
        .then(rules.factorise, mu)
        .then(rules.gaussian_fields, equation=42)
        .then(rules.introduce_overlaps, equation=44)
        .then(rules.factorise, i, equation=45)
        .then(rules.saddle_point_method, equation=46, name=POTENTIAL)
    )


@cache
def spherical_potential() -> Step:
    """Φ^(r)(Q) on the sphere, with Q̂ eliminated."""
    return (
        potential()
        .then(rules.gaussian_prior)
        .then(rules.gaussian_determinant, equation=56)
        .then(rules.eliminate, conjugate_matrix, equation=57)
    )
