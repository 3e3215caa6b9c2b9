"""Where the knots of y go, how close to q = 1 they reach, and where y is flat."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

import numpy as np

from numerics.engine.arithmetic import Array
from numerics.engine.parisi.optimum import Point
from numerics.engine.parisi.profile import Piece, Profile, samples

DISTORTED = 2.0  # the stretch of log(1 − q) beside the constant end, in which y makes up for it
_NARROWEST, _WIDEST, _DEEPER = 0.03, 2.0, 6.0  # between two knots; and from one depth to the next


class Mesh(NamedTuple):
    """Knots are at most `spacing` apart at the least overlap. No stretch of y may lose more than `tolerance`."""

    degree: int
    spacing: float
    tolerance: float


class Losses(NamedTuple):
    """What is lost because y is a spline, between each two knots; and at the `end`, because it turns constant there."""

    centres: Array
    widths: Array
    amounts: Array
    end: float
    least_shift: float = 0.0

    @classmethod
    def of(cls, point: Point) -> Losses:
        profile, places = point.profile, point.flow.places
        free = [piece.knots for piece in profile.pieces if piece.degree]
        lower, upper = (np.concatenate([knots[part] for knots in free]) for part in (np.s_[:-1], np.s_[1:]))
        sums = np.cumsum(np.r_[0, np.diff(places) * point.shortfall])
        amounts = np.interp(upper, places, sums) - np.interp(lower, places, sums)
        amounts *= lower >= profile.depth + DISTORTED
        return cls((lower + upper) / 2, upper - lower, amounts, point.end_loss)

    def shift(self, tolerance: float) -> float:
        """How much deeper the end should lie. The loss there falls as a power of 1 − q, from 1 to 2."""
        shift = min(math.log(5 * self.end / tolerance + 1e-300) / 1.4, _DEEPER)
        return max(shift * (self.end > tolerance), self.least_shift)

    def wanted(self, places: Array, degree: int, tolerance: float) -> Array:
        """Widths that would bring them within the tolerance."""
        shares = (0.1 * tolerance / (self.amounts + 1e-300)) ** (1 / (2 * degree + 5))
        widths = np.maximum(self.widths * shares.clip(0.35, 1.3), _NARROWEST)
        widths[self.amounts == 0] = np.inf
        return (widths + 0.25 * (np.abs(places[:, None] - self.centres) - self.widths / 2).clip(0)).min(
            axis=1
        )


def _continued(old: Profile, shift: float) -> tuple[Profile, Callable[[Array], Array]]:
    """χ and y with the end moved deeper by `shift`, a power of 1 − q in the gap, and φ unchanged further out."""
    first = old.pieces[0]
    anchor = min(old.depth + 2 * DISTORTED, (old.depth + 2 * first.knots[-1]) / 3)
    (height, further), (behind,) = first(anchor + np.array([0, 1.0])), old.integral(np.array([anchor]))
    share = height * math.exp(anchor) / (old.chi + behind)
    # At a finite χ the power tends to 1/2. It is larger while y makes up much of φ, but χ shrinks no faster than the rest.
    power = np.clip(math.log(height / further), 0.25, min(0.5 + 0.8 * share, 0.75))
    power = min(power, 1 - share) if old.chi else 0.5
    shrinking = math.exp((power - 1) * shift)
    chi = old.chi * shrinking + (1 - shrinking) * (old.chi + behind) * (1 - share / (1 - power))

    def y(places: Array) -> Array:
        moved = (anchor - places).clip(0, shift)
        return first(places + moved) * np.exp(power * moved)

    return replace(old, chi=chi * bool(old.chi), last=old.last * math.exp(power * shift)), y


def remeshed(old: Profile, mesh: Mesh, losses: Losses | None = None) -> Profile:
    """The same y, on knots that spread its losses evenly."""
    depth = old.depth - (shift := losses.shift(mesh.tolerance) if losses else 0)
    deeper, continued = _continued(old, shift)
    pieces: list[Piece] = []
    for piece, lower in zip(old.pieces, [depth, *old.joints], strict=False):
        if not piece.degree:
            # Its knots only cut the steps.
            count = 2 + int(2 * np.ptp(piece.knots) / mesh.spacing)
            pieces.append(replace(piece, knots=np.linspace(piece.knots[0], piece.knots[-1], count)))
            continue
        y = piece if pieces else continued
        places = np.unique(np.r_[np.linspace(lower, piece.knots[-1], 100), samples(piece.knots)])
        widths = np.minimum(mesh.spacing * np.exp((old.joints[-1] - places) / 9), _WIDEST)
        # A spline is least exact at its end.
        widths = np.minimum(widths, (mesh.spacing + places[-1] - places) / 2.2)
        if losses:
            widths = np.minimum(widths, losses.wanted(places, mesh.degree, mesh.tolerance))
        rises = -np.diff(np.log(y(places))) / math.sqrt(2 * mesh.spacing) * (places[1:] > depth + DISTORTED)
        counts = np.r_[0, np.cumsum(np.maximum(np.diff(places) / widths[1:], rises))]
        knots = np.interp(np.linspace(0, counts[-1], math.ceil(counts[-1]) + 1), counts, places)
        pieces.append(Piece.fitted(knots, mesh.degree, y))
    return replace(deeper, pieces=tuple(pieces)).rising()


def _flat_stretches(piece: Piece, joined: bool) -> list[tuple[float, float]]:
    """Where y would fall if it might. If it is `joined` to a piece nearer q = 1, that end counts as the other does."""
    knots = np.pad(piece.knots, piece.degree, "edge")
    centres = np.convolve(knots[1:-1], np.ones(piece.degree) / piece.degree, "valid")
    held = -np.diff(piece.coefficients) < 1e-9 * piece.coefficients[1:]
    found: list[tuple[float, float]] = []
    for is_held, run in groupby(range(len(held)), held.__getitem__):
        first, *_, last = [*(places := list(run)), places[-1]]
        at_an_end = last == len(held) - 1 or (first == 0 and joined)
        if is_held and (at_an_end or last - first >= piece.degree):
            found.append((centres[first], centres[last + 1]))
    return found


def with_flats(profile: Profile, losses: Losses, tolerance: float) -> Profile:
    """With a flat piece for each stretch in which y is held level, at a loss."""
    pieces: list[Piece] = []

    def add(piece: Piece, lower: float, upper: float, flat: bool) -> None:
        if upper > lower:
            if flat and pieces and not pieces[-1].degree:
                lower, piece = pieces[-1].knots[0], pieces.pop()
            knots = np.r_[
                lower, [] if flat else piece.knots[(lower < piece.knots) & (piece.knots < upper)], upper
            ]
            pieces.append(Piece.fitted(knots, 0 if flat else piece.degree, piece))

    for place, piece in enumerate(profile.pieces):
        lower, whole = piece.knots[0], [(piece.knots[0], piece.knots[-1])]
        held = [
            (start, end)
            for start, end in (_flat_stretches(piece, place > 0) if piece.degree else [])
            if start > profile.depth + 2 * DISTORTED
            and losses.amounts[
                np.abs(losses.centres - (start + end) / 2) < (end - start + losses.widths) / 2
            ].sum()
            > tolerance
        ]
        for start, end in held if piece.degree else whole:
            add(piece, lower, start, flat=False)
            add(piece, start, lower := end, flat=True)
        add(piece, lower, piece.knots[-1], flat=False)
    return replace(profile, pieces=tuple(pieces)).rising()
