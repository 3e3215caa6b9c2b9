"""The two terms of the energy, and how they move with y."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from numerics.engine.arithmetic import Array
from numerics.engine.parisi.flow import Flow
from numerics.engine.parisi.stencils import slope_matrix

_GAUSS = np.polynomial.legendre.leggauss(16)


class Term(NamedTuple):
    """A value, with its derivatives in χ, each coefficient of y, and the weight of a δ in y at each joint."""

    value: float
    gradient: Array
    hessian: Array
    drift: Array  # how the derivative in each δ changes as the δ moves away from q = 1


def field_term(flow: Flow) -> Term:
    """f(0, 0). The changes of f go down with it, and the law of the field weighs what they do together."""
    (laws, inner), count, joints = flow.laws, flow.basis.shape[1], len(flow.joints)
    size, start = 1 + count + joints, -flow.radau.slopes[:, 0]
    drift = []
    changes, hessian, half = np.zeros((len(flow.h), size)), np.zeros((size, size)), np.zeros((size, size))
    changes[:, :2], (first, cross, second) = flow.last[:, 1:3], laws[0] @ flow.last[:, 3:]
    hessian[:2, :2], slope = [[first, cross], [cross, second]], slope_matrix(len(flow.h), flow.grid.reach)
    for step, weights, law in zip(flow.steps, inner, laws[1:], strict=True):
        rate, basis = flow.rates[step.times], np.zeros((flow.grid.stages, size))
        basis[:, 1 : 1 + count], metric = flow.basis[step.times], step.metric
        parts = flow.equation.rate(step.slopes, step.curvatures, flow.y[step.times])
        *_, in_y, in_slopes, mixed = np.broadcast_arrays(*parts)
        # Those whose y has not begun to move are still zero.
        live = np.flatnonzero(changes.any(axis=0) | basis.any(axis=0))
        right = changes[:, None, live] * start[:, None] + (rate * in_y)[..., None] * basis[:, live]
        moved = flow.solved(step.factors, step.pivots, right)
        slopes = (slope @ moved.reshape(len(moved), -1)).reshape(moved.shape) / metric[..., None]
        flat = slopes.reshape(-1, len(live))
        hessian[np.ix_(live, live)] += flat.T @ (flat * (weights * rate * in_slopes).reshape(-1, 1))
        half[:, live] += basis.T @ np.einsum("ns,nsk->sk", weights * rate * mixed, slopes)
        changes[:, live] = moved[:, -1]
        if step.times.stop in flow.joints:
            own = 1 + count + flow.joints.index(step.times.stop)
            changes[:, own] = in_y[:, -1]
            drift.append(-law @ flow.equation.growth(step.curvatures[:, -1]))
            # A δ feels half of its own change.
            felt = slope @ changes / metric[:, -1:] * np.where(np.arange(size) == own, 0.5, 1)
            half[own] += (law * mixed[:, -1]) @ felt
    return Term(float(flow.value), laws[-1] @ changes, hessian + half + half.T, np.array(drift))


def volume_term(flow: Flow) -> Term:
    """The integral of the volume over q, in which φ is linear in everything."""
    profile, count = flow.profile, flow.basis.shape[1]
    weights = np.r_[np.tile(flow.radau.sums[-1], len(flow.steps)) * flow.rates, 1 - flow.tails[-1]]
    changes = np.zeros((1 + count + len(flow.joints), len(weights)))
    changes[1 : 1 + count, :-1] = flow.integral(flow.basis.T * flow.rates)[:, 1:]
    changes[0], changes[1], changes[2:, -1] = 1, flow.tails[0], changes[2:, -2]
    for own, joint in enumerate(flow.joints, 1 + count):
        changes[own, joint:] = 1
    # Where y is the last constant, Gauss's rule in log φ takes the place of the steps.
    (units, masses), foot = _GAUSS, profile.chi / profile.last or flow.tails[0]
    half = np.log1p(flow.tails[0] / foot) / 2
    near, beside = foot * np.expm1(half * (1 + units)), np.zeros((len(changes), len(units)))
    beside[0], beside[1] = 1, near
    changes, weights = np.c_[changes, beside], np.r_[weights, (foot + near) * half * masses]
    phi = np.r_[flow.phi[1:], flow.phi[-1], profile.chi + profile.last * near]
    values, slopes, curvatures = (part * weights for part in flow.equation.volume(phi))
    return Term(
        values.sum(),
        changes @ slopes,
        changes * curvatures @ changes.T,
        -flow.equation.volume(flow.phi[flow.joints])[1],
    )
