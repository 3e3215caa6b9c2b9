"""Where to start the search with more steps, from a solution with fewer. The coordinates are those of `staircase`."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from numerics.engine.arithmetic import Array

CENTRE = 4.0  # the coordinate that stands for a corner at q₀ = 0


def around_one_step(y: float, tail: float, *chi: float) -> Iterator[Array]:
    """Two steps around one; and, should y not rise that way, the one step with a small one close to q = 1."""
    for outer, inner, shrink in ((0.6, 2, 0.25), (0.4, 4, 0.03), (1, 2, 0.02), (1, 3, 0.002)):
        wide, narrow = (
            min(tail ** (outer**0.4) if tail > 0.1 else tail * 1.2, 1 / (1 + np.exp(-CENTRE))),
            tail * shrink,
        )
        low = inner * y * narrow
        feet = [value * max(shrink**0.5, value / (value + low)) for value in chi]
        yield np.log(
            [wide / (1 - wide), narrow / (1 - narrow), low + outer * y * (wide - narrow), low, *feet]
        )


def _resampled(coordinates: Array, steps: int, kept: int = 0) -> Iterator[Array]:
    """The corners of a solution, spread over more steps. The first few are `kept` where they are."""
    from scipy.interpolate import PchipInterpolator, make_interp_spline  # slow to import

    known = len(coordinates) // 2
    corners, foot = coordinates[: 2 * known].reshape(2, known).T, coordinates[2 * known :]
    outer, corners = corners[:kept], corners[kept:]
    old, new = (np.log((k + 0.6) / (k + 0.3 - np.arange(k))) for k in (known - kept, steps - kept))
    for spline in (PchipInterpolator(old, corners), make_interp_spline(old, corners, 1)):
        # Beyond the last corner, a straight line is safer than a cubic.
        inside = np.clip(new, old[0], old[-1])
        spread = spline(inside) + (new - inside)[:, None] * spline(inside, 1)
        # φ at the innermost corner stays in proportion to χ if it is far above it, and in place if not.
        share = np.exp(corners[-1, 1] - np.logaddexp(corners[-1, 1], foot))
        yield np.r_[np.r_[outer, spread].T.ravel(), foot + share * (spread[-1, 1] - corners[-1, 1])]


def _inserted(coordinates: Array) -> Iterator[Array]:
    """One more corner: next to the outermost, or beyond the innermost."""
    known = len(coordinates) // 2
    corners, foot = coordinates[: 2 * known].reshape(2, known).T, coordinates[2 * known :]
    yield np.r_[np.insert(corners, 1, (3 * corners[0] + corners[1]) / 4, axis=0).T.ravel(), foot]
    inward = (corners[-1] - corners[-2]) * [1, 0.6]
    yield np.r_[np.r_[corners, [corners[-1] + inward]].T.ravel(), foot - 0.1]


def with_more_steps(coordinates: Array, steps: int) -> list[Array]:
    """Where the limiting curve has two bends, each way of sharing the corners between them is a local optimum.

    So a single further step is tried at each end as well as throughout.
    """
    known, seeds = len(coordinates) // 2, [*_resampled(coordinates, steps)]
    seeds[1:1] = _inserted(coordinates) if steps == known + 1 else []
    # Where y is constant over a long stretch, no corner belongs in it.
    return seeds + ([*_resampled(coordinates, steps, kept=1)] if known > 2 else [])
