"""Read arguments exactly, and refuse bad ones in one line."""

from __future__ import annotations

import numbers
import re
from collections.abc import Collection
from decimal import Decimal
from fractions import Fraction
from typing import Any, TypeAlias

from numerics.errors import InputError

# Also accepted: mpmath, NumPy and SymPy numbers.
Real: TypeAlias = int | float | str | Fraction | Decimal

ENGINES = ("arb", "mpmath")
DEFAULT_DIGITS = 15
LONGEST = 1200  # characters of a number, and the size of its exponent

_NUMBER = re.compile(
    r"[+-]?(?:\d+/\d+|(?:\d+\.?\d*|\.\d+)(?:e(?P<exponent>[+-]?\d+))?)", re.ASCII | re.IGNORECASE
)


def shown(value: Any) -> str:
    """A value as an error message quotes it: on one line, and short."""
    try:
        text = repr(value) if isinstance(value, str) else " ".join(str(value).split())
    except ValueError:  # an integer too long to print
        return "a huge number"
    return text if len(text) <= 40 else f"{text[:37]}..."


def _fraction(value: Any) -> Fraction | None:
    if isinstance(value, bool):
        return None
    if isinstance(value, numbers.Rational):
        found = Fraction(int(value.numerator), int(value.denominator))
        return found if max(abs(found.numerator), found.denominator).bit_length() < 8 * LONGEST else None
    if type(value).__name__ == "mpf":
        negative, mantissa, exponent, size = value._mpf_
        if size < 0 or max(size, abs(exponent)) > 4 * LONGEST:
            return None
        return (-1) ** negative * int(mantissa) * Fraction(2) ** exponent
    if not isinstance(value, str | numbers.Real | Decimal) and not hasattr(value, "_mpf_"):
        return None
    # A float stands for its shortest decimal.
    text = str(value).strip().replace("\N{MINUS SIGN}", "-")
    match = len(text) <= LONGEST and _NUMBER.fullmatch(text)
    if not match or abs(int(match["exponent"] or 0)) > LONGEST or re.search(r"/0+$", text):
        return None
    return Fraction(text)


def exact(name: str, value: Any, lowest: Real | None = None, highest: Real | None = None) -> Fraction:
    """The rational that `value` denotes, which must lie from `lowest` to `highest` if they are given."""
    number = _fraction(value)
    if lowest is None or highest is None:
        if number is None:
            raise InputError(f"{name} must be a number such as 4, 0.1, 1/10 or 1e-1; got {shown(value)}")
    elif number is None or not Fraction(lowest) <= number <= Fraction(highest):
        raise InputError(f"{name} must be a number from {lowest} to {highest}; got {shown(value)}")
    return number


def positive(name: str, value: Any, highest: str) -> Fraction:
    number = _fraction(value)
    if number is None or not 0 < number <= Fraction(highest):
        raise InputError(f"{name} must be a number above 0 and at most {highest}; got {shown(value)}")
    return number


def count(name: str, value: Any, highest: int, context: str = "", lowest: int = 1) -> int:
    number = _fraction(value)
    if number is None or number.denominator != 1 or not lowest <= number <= highest:
        raise InputError(
            f"{name} must be a whole number from {lowest} to {highest}{context}; got {shown(value)}"
        )
    return int(number)


def choice(name: str, value: Any, allowed: Collection[str], context: str = "") -> str:
    if not isinstance(value, str) or value.lower() not in allowed:
        raise InputError(f"{name} must be one of {', '.join(allowed)}{context}; got {shown(value)}")
    return value.lower()


def exact_text(number: Fraction) -> str:
    """A decimal where one is exact, else p/q. `exact` reads it back."""
    places = next(
        (k for k in range(number.denominator.bit_length()) if 10**k % number.denominator == 0), None
    )
    if places is None:
        return str(number)
    return f"{Decimal(f'{int(number * 10**places)}e-{places}'):f}"
