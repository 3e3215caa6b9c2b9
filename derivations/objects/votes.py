"""The symbols and the two folded averages of a committee machine."""

from __future__ import annotations

from typing import Any

import sympy as sp

from derivations.symbols import r

__all__ = ["K", "log_det", "q_d", "q_s"]

K = sp.Symbol("K", positive=True)
# The eigenvalues of the K × K overlap: along the sum of the hidden units, and along their differences.
q_s, q_d = sp.symbols("q_s q_d", positive=True)
# The variance and the correlation coefficient of the teacher's fields, given the student's mean fields.
variance, rho = sp.Symbol("v", positive=True), sp.Symbol("rho", real=True)
tau = sp.Symbol("tau", real=True)  # a correlation on the way from 0 to ρ
gamma = sp.Symbol("gamma", positive=True)  # the correlation of two sums of votes

log_det = sp.Function("logdet", real=True)  # of the overlaps of n committees of K units
sign_correlation = sp.Function("S", real=True)  # of two unit Gaussians with a given correlation


def votes(hidden: int) -> tuple[sp.Symbol, ...]:
    return sp.symbols(f"s1:{hidden + 1}", real=True)


def fields(hidden: int) -> tuple[sp.Symbol, ...]:
    return sp.symbols(f"h1:{hidden + 1}", real=True)


def probability(label: int) -> sp.Symbol:
    """P_y, a function of the mean fields."""
    return sp.Symbol(f"P_{'0+-'[label]}", positive=True)


def slope(label: int, unit: int) -> sp.Symbol:
    """∂P_y/∂h_k."""
    return sp.Symbol(rf"{{\partial_{unit + 1} {probability(label).name}}}", real=True)


class GivenFields(sp.Function):
    """The average over the teacher's votes s_k = sign z_k, where z is Gaussian around the mean fields h."""

    nargs = 1

    def _latex(self, printer: Any) -> str:
        return rf"\mathbb{{E}}\left[{printer._print(self.args[0])} \,\middle|\, h\right]"


class FieldAverage(sp.Function):
    """The average over the mean fields h, a centred Gaussian vector whose covariance is the overlap."""

    nargs = 1

    def _eval_derivative(self, symbol: sp.Symbol) -> sp.Expr:
        """The law of the fields moves with the overlaps, but not with the number of replicas."""
        return FieldAverage(self.args[0].diff(r)) if symbol == r else super()._eval_derivative(symbol)

    def _latex(self, printer: Any) -> str:
        return rf"\mathbb{{E}}_h\left[{printer._print(self.args[0])}\right]"
