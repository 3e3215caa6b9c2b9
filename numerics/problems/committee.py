"""The Bayes-optimal learning curve of the fully connected committee machine, and its transitions.

Everything is in float64. A value is given only once two successive grids agree on one digit more than is shown.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from functools import cache, partial

import numpy as np
import sympy as sp
from scipy.optimize import minimize_scalar
from scipy.special import expit

from derivations.models import committee as derived
from derivations.objects.votes import q_d, q_s
from derivations.symbols import alpha as alpha_symbol
from numerics.engine.arithmetic import EXCLUSIVE, Array, Mpf, Unresolved, to_mpf
from numerics.engine.compile.vectorised import Vectorised
from numerics.engine.newton import Diverged, Local, TrustRegion, newton
from numerics.engine.refine import Solution, agreed
from numerics.errors import NoSolution, RefusedPoint, advising
from numerics.io.definitions import COMMITTEE_BRANCHES, COMMITTEE_DIGITS
from numerics.io.rounding import rounded
from numerics.problems.committee_fields import fields

_ORDERS = (18, 24, 32, 40, 50, 64, 80)  # nodes on an axis
_COARSE = 16  # enough for a Jacobian


class _Branch:
    """A branch at finite K. Its coordinates are −log(1 − q_d), if it is specialised, and the logit of q_s."""

    def __init__(self, hidden: int, specialised: bool) -> None:
        self.hidden, self.specialised, self._fields = hidden, specialised, fields(hidden, specialised)
        self._parameters = derived.order_parameters(hidden)
        self._entries = Vectorised(list(self._parameters.values()))

    def _across(self, at: Array) -> float:
        return -np.expm1(-at[0]) if self.specialised else 0.0

    def seed(self, alpha: float) -> Array:
        """On the specialised branch, too high an overlap: Newton's method then meets the stable solution first."""
        if self.specialised:
            return 2 * math.log(alpha / self.hidden) + np.array([1.0, 1.5])
        return np.array([math.log(alpha)])

    def saddle(self, at: Array, order: int) -> Array:
        """The prior term, the label term, and the α at which each saddle-point equation holds."""
        return self._fields.saddle(self._across(at), expit(at[-1]), order)

    def report(self, at: Array, order: int) -> dict[str, float]:
        across, along = self._across(at), expit(at[-1])
        values = [*self._fields.errors(across, along, order), *self._entries({q_d: across, q_s: along})]
        return dict(zip([*derived.committee(self.hidden).errors, *self._parameters], values, strict=True))


class _WideBranch(_Branch):
    """K → ∞, where the labels are those of one unit at overlap γ, and q_d is the only variable."""

    def __init__(self, specialised: bool) -> None:
        super().__init__(1, specialised=False)
        self.specialised, model, unit = specialised, derived.wide_committee(), derived.committee(1)
        self._parameters = model.order_parameters
        self._entries = Vectorised(list(self._parameters.values()))
        self._correlation = Vectorised([model.correlation.expr])
        loads = [derived.load(model.equation)] if specialised else []
        # The single unit reports the α at which its own equation holds, and that determines Ψ′.
        self._load = sp.Dummy()
        slope = -unit.derivatives[q_s].expr.subs(alpha_symbol, 0) / self._load
        potential = model.potential.expr
        parts = [potential.subs(alpha_symbol, 0), potential.diff(alpha_symbol), *loads]
        # Both come as coefficients of α, and the potential wants those of one sample.
        each = {derived.psi: derived.psi, derived.psi_slope: slope}
        each = {name: value / potential.diff(alpha_symbol, derived.psi) for name, value in each.items()}
        self._saddle = Vectorised([part.xreplace(each) for part in parts])

    def seed(self, alpha: float) -> Array:
        return np.array([3 * math.log(alpha)] if self.specialised else [])

    def saddle(self, at: Array, order: int) -> Array:
        point = {q_d: np.float64(self._across(at))}
        (point[q_s],) = self._correlation(point)
        _, point[derived.psi], point[self._load] = self._fields.saddle(0.0, point[q_s], order)
        return np.array(self._saddle(point))

    def report(self, at: Array, order: int) -> dict[str, float]:
        point = {q_d: np.float64(self._across(at))}
        values = [*self._fields.errors(0.0, self._correlation(point)[0], order), *self._entries(point)]
        return dict(zip([*derived.committee(1).errors, *self._parameters], values, strict=True))


@cache
def _branch(hidden: int | str, specialised: bool) -> _Branch:
    return _Branch(hidden, specialised) if isinstance(hidden, int) else _WideBranch(specialised)


class _Differenced(Local):
    """Residuals on a grid of this order, with their Jacobian from differences on a coarse one."""

    def __init__(
        self, residual: Callable[[Array, int], Array], order: int, positive: bool, at: Array
    ) -> None:
        coarse = residual(at, _COARSE)
        self.jacobian = (
            np.transpose([residual(at + move, _COARSE) - coarse for move in 1e-6 * np.eye(len(at))]) / 1e-6
        )
        self._residuals = coarse if order == _COARSE else residual(at, order)
        if not (
            np.isfinite(self._residuals).all()
            and np.isfinite(self.jacobian).all()
            and np.linalg.det(self.jacobian)
        ):
            raise Unresolved("the equations are singular here")
        super().__init__(at, self.step_from(self))
        if positive:
            self.step[0] = max(self.step[0], -0.9 * at[0])

    def step_from(self, other: Local) -> Array:
        assert isinstance(other, _Differenced)
        return -np.linalg.solve(self.jacobian, other._residuals)


def _root(
    residual: Callable[[Array, int], Array], at: Array, order: int, digits: int, positive: bool = False
) -> tuple[Array, Array]:
    """A root, and the Jacobian there. With `positive`, the first coordinate stays above zero."""
    if not len(at):
        return at, np.zeros((0, 0))
    root = newton(partial(_Differenced, residual, order, positive), at, TrustRegion(0, 40, 10.0**-digits))
    assert isinstance(root.last, _Differenced)
    return root.coordinates, root.last.jacobian


def _saddle_point(branch: _Branch, alpha: float, start: Array, order: int, digits: int) -> Array:
    def residual(at: Array, order: int) -> Array:
        return np.log(branch.saddle(at, order)[2:] / alpha)

    at, jacobian = _root(residual, start, order, digits, positive=branch.specialised)
    if np.linalg.det(jacobian) <= 0:  # the barrier between the branches, on which the overlap falls with α
        raise Diverged
    return at


def _settled(compute: Callable[[int], dict[str, float]], digits: int) -> dict[str, float]:
    """The values on the first grid that confirms the one before. Near the end of a branch, a coarse grid may have none."""
    found: dict[str, float] = {}

    def values_on(order: int) -> list[float]:
        found.update(compute(order))
        return list(found.values())

    agreed(values_on, _ORDERS, digits, spare=1)
    return found


class _Curve:
    """The specialised solutions, stable or not, by their first coordinate. Each call starts from the last."""

    def __init__(self, hidden: int | str, digits: int) -> None:
        self.branch, self._digits = _branch(hidden, True), digits
        self._rest = self.branch.seed(3 * self.branch.hidden)[1:]

    def alpha(self, first: float, order: int) -> float:
        def residual(rest: Array, order: int) -> Array:
            return np.diff(np.log(self.branch.saddle(np.array([first, *rest]), order)[2:]))

        self._rest = _root(residual, self._rest, order, self._digits)[0]
        return self.branch.saddle(np.array([first, *self._rest]), order)[2]


def _continuous(curve: _Curve, order: int) -> dict[str, float]:
    """α is smooth in q_d at 0, where the grid has no volume, so it is extrapolated there."""
    return {"specialisation": 2 * curve.alpha(1e-7, order) - curve.alpha(2e-7, order)}


def _discontinuous(hidden: int | str, curve: _Curve, digits: int) -> Callable[[int], dict[str, float]]:
    """The spinodal is the least α on the curve. At the transition the two branches have equal potentials."""
    found = minimize_scalar(curve.alpha, bounds=(0.1, 4), args=(_COARSE,), options={"xatol": 1e-4})
    turn, alpha = found.x, 1.05 * found.fun
    points = {branch: branch.seed(alpha) for branch in (curve.branch, _branch(hidden, False))}

    def compute(order: int) -> dict[str, float]:
        nonlocal turn, alpha
        # Both iterations converge quadratically, and what one grid leaves undone shows up on the next.
        low, middle, high = (curve.alpha(turn + move, order) for move in (-1e-3, 0, 1e-3))
        slope, bend = (high - low) / 2, high - 2 * middle + low
        turn -= 1e-3 * slope / bend
        for _ in range(12):
            for branch, start in points.items():
                points[branch] = _saddle_point(branch, alpha, start, order, digits)
            prior, label = np.subtract(*(branch.saddle(at, order)[:2] for branch, at in points.items()))
            last, alpha = alpha, -prior / label
            if abs(alpha - last) < 1e-6:
                return {"specialisation": alpha, "spinodal": middle - slope**2 / (2 * bend)}
        raise Diverged

    return compute


@cache
def _thresholds(hidden: int | str, digits: int) -> dict[str, float]:
    curve = _Curve(hidden, digits)
    if curve.alpha(0.01, _COARSE) < curve.alpha(0.02, _COARSE):
        return _settled(partial(_continuous, curve), digits)
    return _settled(_discontinuous(hidden, curve, digits), digits)


def _beyond(alpha: float, hidden: int | str, name: str) -> bool:
    """Whether α is above a threshold, which is found to no more digits than it takes to tell."""
    for digits in (4, COMMITTEE_DIGITS[hidden]):
        found = _thresholds(hidden, digits)
        threshold = found.get(name, found["specialisation"])
        if abs(alpha - threshold) > threshold / 10 ** (digits + 1):
            return bool(alpha > threshold)
    raise NoSolution(
        f"alpha is too close to the {name} point, {threshold:.9g}, to tell on which side it lies",
        advice="move it further away",
    )


@contextmanager
def _solving() -> Iterator[None]:
    with EXCLUSIVE, np.errstate(all="ignore"), advising("move alpha away from the ends of this branch"):
        try:
            yield
        except (Diverged, Unresolved):
            raise NoSolution("the committee machine's saddle point was lost") from None


def _shown(values: dict[str, float], digits: int) -> dict[str, Mpf]:
    return {name: rounded(to_mpf(float(value), 30), digits) for name, value in values.items()}


def thresholds(hidden: int | str, digits: int) -> dict[str, Mpf]:
    """In α, or α/K if `hidden` is "inf".

    Above `specialisation` the specialised branch dominates. If it sets in with a jump, it exists from `spinodal` on.
    """
    with _solving():
        return _shown(_thresholds(hidden, digits), digits)


def solve(alpha: Fraction, hidden: int | str, branch: str | None, digits: int) -> tuple[str, Solution]:
    """The saddle point at α = m/d, or at α/K if `hidden` is "inf". With no `branch`, the one that dominates.

    Its value is the diagonal overlap, of a hidden unit with the teacher's, and its observables are the two errors.

    The unspecialised branch solves the equations at every α, also where it has become unstable.

    >>> float(solve(Fraction(3), 2, None, 6)[1].value)
    0.652916
    """
    load = float(alpha)
    with _solving():
        if branch is None:
            branch = COMMITTEE_BRANCHES[_beyond(load, hidden, "specialisation")]
        if branch == "specialised" and not _beyond(load, hidden, "spinodal"):
            raise RefusedPoint(
                f"branch must be unspecialised at alpha = {load:.12g}: with hidden = {hidden} "
                f"the specialised branch starts at alpha ≈ {min(_thresholds(hidden, 6).values()):.6g}"
            )
        chosen = _branch(hidden, branch == "specialised")
        at = chosen.seed(load)

        def compute(order: int) -> dict[str, float]:
            nonlocal at
            at = _saddle_point(chosen, load, at, order, digits)
            return chosen.report(at, order)

        values = _shown(_settled(compute, digits), digits)
    errors = {name: values.pop(name) for name in ("gibbs_error", "bayes_error")}
    return branch, Solution(values["q_diagonal"], errors, values)
