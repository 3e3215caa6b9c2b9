"""What generated code asks of a kind of number, and what the quadratures ask beyond that."""

from __future__ import annotations

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from fractions import Fraction
from functools import lru_cache
from typing import Any, Protocol, TypeAlias

import numpy as np
from mpmath import MPContext
from numpy.typing import NDArray

from numerics.engine.arithmetic.moments import truncated_moment

Number: TypeAlias = Any  # whatever an arithmetic computes with
Mpf: TypeAlias = Any  # an mpmath real, of one of our own contexts
Array: TypeAlias = NDArray[Any]
Integrand: TypeAlias = Callable[[Number], Sequence[Number]]

# Arb's precision and mpmath's caches of constants are global, so one computation runs at a time.
EXCLUSIVE = threading.RLock()


@contextmanager
def _locked() -> Iterator[None]:
    with EXCLUSIVE:
        yield


exclusive = _locked()  # as a decorator


class Unresolved(ArithmeticError):
    """This precision is too low for this point, or the point is outside the domain."""


@lru_cache(maxsize=64)
def context(digits: int) -> Any:
    """An mpmath context of our own: the caller's `mp.dps` is neither read nor changed."""
    private = MPContext()
    private.dps = digits
    return private


def to_mpf(value: Fraction | Mpf, digits: int) -> Mpf:
    mp = context(digits)
    return mp.mpf(value.numerator) / value.denominator if isinstance(value, Fraction) else mp.mpf(value)


class Operations(Protocol):
    """What generated code calls, beside + and * on the numbers. Every kind of number has these.

    A line with an H, a Gaussian mass or a truncated moment also calls `tail`, `mass` or `moment`.
    """

    pi: Number

    def rational(self, numerator: int, denominator: int, /) -> Number: ...
    def exp(self, value: Number, /) -> Number: ...
    def log(self, value: Number, /) -> Number: ...
    def sqrt(self, value: Number, /) -> Number: ...


class Arithmetic(ABC):
    """`Operations` on plain numbers, with arrays of them, and a way in and out through mpmath."""

    pi: Number
    exp: Callable[[Number], Number]
    log: Callable[[Number], Number]
    sqrt: Callable[[Number], Number]
    asin: Callable[[Number], Number]
    sin: Callable[[Number], Number]
    cos: Callable[[Number], Number]
    erfi: Callable[[Number], Number]

    def __init__(self, digits: int) -> None:
        self.digits = digits

    @abstractmethod
    def number(self, value: Fraction | Mpf) -> Number: ...

    @abstractmethod
    def result(self, value: Number) -> Mpf:
        """Raises `Unresolved` unless the value is real and finite."""

    @abstractmethod
    def tail(self, t: Number) -> Number: ...

    @abstractmethod
    def weighted_sums(self, function: Integrand, nodes: Array, weights: Array) -> Array:
        """Entry [p, k, c] sums component c over the nodes in row p, with the weights in row k."""

    @abstractmethod
    def magnitudes(self, values: Array) -> Array:
        """log10 of the absolute values, as floats."""

    def each(self, name: str, values: Array) -> Array:
        """exp, log, expm1 or log1p of every entry."""
        return np.frompyfunc(getattr(self, name), 1, 1)(values)

    def tabulate(self, function: Integrand, nodes: Array) -> Array:
        """A row of components for each node."""
        return np.array([function(node) for node in nodes], dtype=object)

    def product(self, left: Array, right: Array) -> Array:
        return left @ right

    def sharp(self, value: Number) -> Number:
        """Without the radius that a ball gathers in an iteration."""
        return value

    def rational(self, numerator: int, denominator: int) -> Number:
        return self.number(Fraction(numerator, denominator))

    def array(self, values: Any) -> Array:
        return np.frompyfunc(self.number, 1, 1)(np.asarray(values, dtype=object))

    def applied(
        self, function: Callable[[Arithmetic, Number, int], Number], value: Number, order: int
    ) -> Number:
        """A function that has its own code, for itself and for its derivative of each order."""
        return function(self, value, order)

    moment = truncated_moment

    def dawson(self, x: Number) -> Number:
        return self.sqrt(self.pi) / 2 * self.exp(-x * x) * self.erfi(x)

    def mass(self, lower: Number, upper: Number) -> Number:
        if lower + upper < 0:
            lower, upper = -upper, -lower
        return self.tail(lower) - self.tail(upper)

    @contextmanager
    def active(self) -> Iterator[None]:
        with EXCLUSIVE, np.errstate(all="ignore"):
            try:
                yield
            except (ZeroDivisionError, OverflowError) as error:
                raise Unresolved("the expression is singular here") from error
