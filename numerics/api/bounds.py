"""Proved bounds on the empirical Rademacher complexity R of one matrix, and on the generalization gap.

The gap's bound is Theorem 3.5 of Mohri, Rostamizadeh and Talwalkar, Foundations of Machine Learning (second-hand):
gap ≤ R + 3√(log(2/δ)/2m). It uses only half of δ. The largest gap minus R has a mean of at most 0, and one sample
moves it by at most 3/m, so by McDiarmid's inequality (cited) it exceeds that root with probability at most δ/2.
The other half of δ goes to the drawn labels, so the smaller of two values of R may be picked after seeing them.
"""

from __future__ import annotations

import math
import warnings
from fractions import Fraction
from typing import Any, NamedTuple

from numerics.errors import InputError, Notice
from numerics.io.definitions import Definition

_MOST_WORK = 3 * 10**7  # rows times columns times the smaller of the two, for an exact rank


class Found(NamedTuple):
    """What a search found: the mean of its best agreements over `samples` draws of the labels."""

    mean: Fraction
    samples: int
    exact: bool
    rank: int  # in double precision
    signs_only: bool


def _deviation(squares: Fraction, chance: Fraction) -> Fraction:
    """McDiarmid's, if the squares of what each variable can change sum to so much. It is raised past rounding."""
    return Fraction(math.sqrt(squares * math.log1p(1 / chance - 1) / 2) * (1 + 1e-14))


def _distinct(matrix: Any) -> Any:
    import numpy as np

    return np.unique(matrix[matrix.any(1)] + 0.0, axis=0)  # −0.0 is 0.0


def _proved_rank(rows: Any, estimate: int) -> int:
    """No less than the rank of the entries' shortest decimals. An estimate that is too low would prove nothing."""
    from flint import fmpq, fmpq_mat, nmod_mat

    columns = _distinct(rows.T)
    most = min(columns.shape)
    if estimate >= most or columns.size * most > _MOST_WORK:
        return most
    entries = [fmpq(*Fraction(repr(entry)).as_integer_ratio()) for entry in columns.ravel().tolist()]
    whole, _ = fmpq_mat(*columns.shape, entries).numer_denom()
    # The rank modulo a prime is far quicker, and is never too high.
    return most if nmod_mat(whole, 2**61 - 1).rank() == most else int(whole.rank())


def _jumps(definition: Definition) -> int:
    """Of the activation. Raises `InputError` if they cannot be counted."""
    from derivations.algebra.pieces import pieces
    from derivations.symbols import z
    from numerics.api.models import loss_of, refusing

    with refusing(definition):
        return len(pieces(loss_of(definition, definition.kappa).expr, z)) - 1


def bracket(
    matrix: Any, definition: Definition, found: Found, delta: Fraction
) -> tuple[Fraction, Fraction | None, Fraction | None]:
    """A lower and an upper bound on R, and a bound on the gap. Only the upper bound on R is free of δ."""
    from derivations.learning.counting import cover_count, union_bound

    m, rows = len(matrix), _distinct(matrix)
    answered = int(matrix.any(1).sum())  # a zero row gets one answer from all weights, and adds 0 on average

    def complexity(*patterns: float) -> Fraction | None:
        return None if min(patterns) == math.inf else union_bound(int(min(patterns)), answered) * answered / m

    # One label moves the mean of the best agreements by at most 2/(samples·m).
    squares = Fraction(4, found.samples * m)
    lower = max(found.mean - _deviation(squares, delta), Fraction(0))
    rank = _proved_rank(rows, found.rank)
    vectors = len(definition.values) ** int(rows.any(0).sum()) if definition.values else math.inf
    # A tie is the mean of two cells on either side of it, so only cells need counting.
    if found.signs_only:
        upper = uniform = complexity(vectors, cover_count(len(rows), rank))
        if definition.values is None and rank > found.rank:
            _notice(f"the columns have rank {found.rank} only to rounding, so the upper bounds count {rank}")
        elif found.exact and upper is not None:
            uniform = min(upper, found.mean + _deviation(squares, delta / 2))
    else:
        try:
            planes = len(rows) * _jumps(definition)
        except InputError as error:
            _notice(f"no generalization bound, as it needs the number of the activation's jumps: {error}")
            return lower, complexity(vectors), None
        # These planes miss the origin: with one more dimension and one more plane they are Cover's, counted twice.
        cells = cover_count(planes + 1, rank + 1) // 2
        # The scale comes from the sample, and the theorem needs a class that does not: so count all scales.
        upper, uniform = complexity(vectors, cells), complexity(vectors * (planes + 1), cells)
    return lower, upper, None if uniform is None else uniform + _deviation(Fraction(9, m), delta / 2)


def _notice(message: str) -> None:
    warnings.warn(message, Notice, stacklevel=5)
