"""A computed number, as the decimal that it was rounded to."""

from __future__ import annotations

import math
import re
from decimal import (
    MAX_EMAX,
    MAX_PREC,
    MIN_EMIN,
    ROUND_CEILING,
    ROUND_FLOOR,
    ROUND_HALF_DOWN,
    ROUND_HALF_EVEN,
    ROUND_HALF_UP,
    Context,
    Decimal,
    localcontext,
)
from fractions import Fraction
from typing import Any, Self, TypeAlias

import mpmath
from mpmath import libmp

from numerics.io.numbers import Number, formatted

Mpf: TypeAlias = Any

SPARE_DIGITS = 5  # that the ends of an enclosure show beyond the digits of its value

# A value as a file may hold it.
DECIMAL = re.compile(r"-?\d{1,1000}(\.\d{1,1100})?(e[+-]?\d{1,4})?", re.ASCII)

_DIRECTIONS = {ROUND_FLOOR: "f", ROUND_CEILING: "c"}
_NOISELESS = 8  # guard digits
_USUAL_DIGITS = 15  # of an `mpf`, which writes a number of that size without an exponent
_LONGEST_INTEGER = 4000  # digits; Python refuses to read a much longer one from text


class Rounded(Number):
    """An `mpmath.mpf` that prints its own digits, whatever `mp.dps` is.

    `rounding` says how to drop further digits. A bound has ROUND_FLOOR or ROUND_CEILING, so that it stays one.
    A value has ROUND_HALF_DOWN if it was rounded away from zero, and ROUND_HALF_UP if not: a last 5 then goes the
    way that the unrounded value would. It has ROUND_HALF_EVEN where that is not known.
    """

    __slots__ = ("rounding", "text")
    text: str
    rounding: str

    def __new__(cls, text: str, rounding: str = ROUND_HALF_EVEN) -> Self:
        self, number = object.__new__(cls), Decimal(text)
        self.text, self.rounding = str(number).lower(), rounding
        digits, direction = len(number.as_tuple().digits), _DIRECTIONS.get(rounding, "n")
        bits = libmp.dps_to_prec(digits + 20)
        if direction != "n" or digits > _LONGEST_INTEGER:
            self._mpf_ = libmp.from_rational(*number.as_integer_ratio(), bits, direction)
        else:
            self._mpf_ = libmp.from_str(self.text, bits, direction)
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return Rounded, (self.text, self.rounding)

    @property
    def digits(self) -> int:
        return len(Decimal(self.text).as_tuple().digits)

    @property
    def tie(self) -> int | None:
        """The number of digits at which it lies half-way between two roundings, if there is one."""
        figures = "".join(map(str, Decimal(self.text).as_tuple().digits)).rstrip("0")
        return len(figures) - 1 if figures[1:].endswith("5") else None

    def shortened(self, digits: int) -> str:
        """With at most this many significant digits."""
        return str(Context(digits, self.rounding, MIN_EMIN, MAX_EMAX).create_decimal(self.text)).lower()

    def __str__(self) -> str:
        """A value is spelt as any `mpf` is, with no zeros at its end."""
        if self.rounding in _DIRECTIONS:
            return self.text
        return libmp.to_str(self._mpf_, max(self.digits, _USUAL_DIGITS))

    def __repr__(self) -> str:
        return str(self) if self.context.pretty else f"mpf('{self}')"

    def __format__(self, specification: str) -> str:
        if not specification:
            return str(self)
        with localcontext(rounding=self.rounding):
            return formatted(Decimal(self.text), specification)

    def __float__(self) -> float:
        number, bound = float(self.text), Decimal(self.text)
        if self.rounding in _DIRECTIONS:
            # The float has to be a bound both in binary and as it prints.
            inwards = 1 if self.rounding == ROUND_FLOOR else -1
            while inwards in (
                Decimal.from_float(number).compare(bound),
                Decimal(repr(number)).compare(bound),
            ):
                number = math.nextafter(number, -inwards * math.inf)
        return number

    def __round__(self, places: int | None = None) -> float:
        with localcontext(Context(MAX_PREC, self.rounding, MIN_EMIN, MAX_EMAX)):
            short = round(Decimal(self.text), places or 0)
        if places is None:
            return int(short)
        outer = {ROUND_FLOOR: min, ROUND_CEILING: max}.get(self.rounding)
        return outer(float(short), float(self)) if outer else float(short)


def decimal(value: Mpf, digits: int) -> str:
    """With all `digits` significant digits, trailing zeros too. A Python integer is exact, and stays short."""
    if isinstance(value, int) or value == 0:
        return str(int(value))
    if isinstance(value, Rounded) and digits <= value.digits:
        return value.shortened(digits)
    return str(
        Decimal(libmp.to_str(value._mpf_, digits, strip_zeros=False, min_fixed=0, max_fixed=0))
    ).lower()


def rounded(value: Mpf, digits: int) -> Mpf:
    """An `mpmath.mpf` that holds the digits that are right and no others, whatever `mp.dps` is."""
    if isinstance(value, int):
        value = mpmath.mp.make_mpf(libmp.from_int(value))
    # An exact 3/2 comes with noise in its guard digits, which must not decide how it rounds.
    cleaned = Decimal(decimal(value, digits + _NOISELESS))
    halfway = cleaned.as_tuple().digits[digits:] == (5, *[0] * (_NOISELESS - 1))
    shown = Rounded(str(cleaned), ROUND_HALF_UP) if halfway and not isinstance(value, Rounded) else value
    number = Rounded(decimal(shown, digits), ROUND_HALF_UP)
    if isinstance(value, Rounded) and number == value:
        number.rounding = value.rounding
    elif number != value and (number > value) == (value > 0):
        number.rounding = ROUND_HALF_DOWN
    return number


def bound(value: Fraction, digits: int, rounding: str) -> Rounded:
    """Rounded by ROUND_FLOOR or ROUND_CEILING, with all `digits` digits."""
    short = Context(digits, rounding, MIN_EMIN, MAX_EMAX).divide(value.numerator, value.denominator)
    return Rounded(f"{short:.{digits - 1}e}" if short else "0", rounding)


def digits_above(value: float, error: float) -> int:
    """Those of a positive value whose place is at least the `error`."""
    return math.floor(math.log10(value)) + 1 - math.ceil(math.log10(error + 1e-300))
