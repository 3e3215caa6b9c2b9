"""The order-parameter function: y as a spline in log(1 − q), piece by piece, with a jump between two pieces."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from numerics.engine.arithmetic import Array
from numerics.engine.parisi.quadratic import maximum

_SAMPLES = 12


@dataclass(frozen=True, eq=False)
class Piece:
    """y between the first and last of the `knots`, which are values of log(1 − q) in ascending order.

    A flat piece has degree 0 and one coefficient. Otherwise they are those of B-splines, and y rises with q if they fall.
    """

    knots: Array
    degree: int
    coefficients: Array

    def basis(self, places: Array) -> Array:
        """A row for each place, by Cox and de Boor's recursion. Beyond its ends a piece stays constant."""
        if not self.degree:
            return np.ones((len(places), 1))
        knots = np.pad(self.knots, self.degree, "edge")
        at = np.clip(places, knots[0], knots[-1])[:, None]
        spans = np.clip(np.searchsorted(knots, at[:, 0]) - 1, self.degree, len(knots) - self.degree - 2)
        rows = np.eye(len(knots) - 1)[spans]
        for order in range(1, self.degree + 1):
            widths = knots[order:] - knots[:-order]
            shares = rows / np.where(widths > 0, widths, 1)
            rows = (at - knots[: -order - 1]) * shares[:, :-1] + (knots[order + 1 :] - at) * shares[:, 1:]
        return rows

    def __call__(self, places: Array) -> Array:
        return self.basis(places) @ self.coefficients

    @classmethod
    def fitted(cls, knots: Array, degree: int, y: Callable[[Array], Array]) -> Piece:
        """The rising piece that keeps closest to the integral of y, on which the energy depends."""
        places = samples(knots)
        values, tails, spans = y(places), np.exp(places), np.diff(knots).repeat(_SAMPLES)
        table = np.c_[cls(knots, degree, values).basis(places), values] * (tails * spans)[:, None]
        table = (table.cumsum(axis=0) - table / 2) / (values * tails * np.sqrt(spans))[:, None]
        rows, target = table[:, :-1], table[:, -1]
        scale = np.linalg.norm(rows, axis=0)
        heights = np.linalg.lstsq(rows / scale, target)[0] / scale
        falls, least = -np.diff(heights, append=0), np.r_[0 * heights[1:], values[-1] / 10]
        if np.any(falls < least):
            rows, falls = rows.cumsum(axis=1), np.maximum(falls, least)
            falls += maximum(rows.T @ rows, (target - rows @ falls) @ rows, least - falls, falls + np.inf)[0]
        return cls(knots, degree, falls[::-1].cumsum()[::-1])


def samples(knots: Array) -> Array:
    """Some places between each two knots."""
    return (knots[:-1, None] + np.diff(knots)[:, None] * (np.arange(_SAMPLES) + 0.5) / _SAMPLES).ravel()


@dataclass(frozen=True, eq=False)
class Profile:
    """χ, and y from q = 1 down to the least overlap: first the constant `last`, and then the `pieces`. Below them y is 0."""

    chi: float
    last: float
    pieces: tuple[Piece, ...]

    @property
    def depth(self) -> float:
        """log(1 − q) where `last` begins."""
        return float(self.pieces[0].knots[0])

    @cached_property
    def joints(self) -> Array:
        """The upper end of each piece. That of the last one is the least overlap."""
        return np.array([piece.knots[-1] for piece in self.pieces])

    @cached_property
    def coefficients(self) -> Array:
        return np.concatenate([[self.last], *(piece.coefficients for piece in self.pieces)])

    def having(self, chi: float, coefficients: Sequence[float] | Array) -> Profile:
        ends = np.cumsum([1, *(len(piece.coefficients) for piece in self.pieces)])
        _, *parts, _ = np.split(np.asarray(coefficients), ends)
        pieces = (replace(piece, coefficients=part) for piece, part in zip(self.pieces, parts, strict=True))
        return Profile(chi, coefficients[0], tuple(pieces))

    def __call__(self, places: Array) -> Array:
        values = np.where(places < self.depth, self.last, 0.0)
        for piece in self.pieces:
            inside = (piece.knots[0] <= places) & (places <= piece.knots[-1])
            values[inside] = piece(places[inside])
        return values

    def rising(self) -> Profile:
        """Without the small falls that a fit leaves."""
        return self.having(self.chi, np.minimum.accumulate(self.coefficients))

    def integral(self, places: Array) -> Array:
        """φ − χ: the integral of y from q up to 1."""
        cuts = np.unique(np.r_[places, np.concatenate([piece.knots for piece in self.pieces])])
        nodes, weights = np.polynomial.legendre.leggauss(8)
        half = np.diff(cuts)[:, None] / 2
        inner = cuts[:-1, None] + half * (1 + nodes)
        parts = (self(inner.ravel()).reshape(inner.shape) * np.exp(inner) * half) @ weights
        return np.cumsum(np.r_[self.last * np.exp(cuts[0]), parts])[np.searchsorted(cuts, places)]
