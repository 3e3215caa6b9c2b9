"""Read arguments exactly, and refuse bad ones in one line."""

from __future__ import annotations

import numbers
import re
from collections.abc import Collection
from decimal import Decimal
from fractions import Fraction
from typing import Any, TypeAlias

from numerics.errors import InputError

# Also accepted: the exact numbers of mpmath, NumPy, SymPy, python-flint and gmpy2.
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


def _scalar(value: Any) -> Any:
    """The number inside an array of no dimensions."""
    return value[()] if getattr(value, "shape", None) == () and hasattr(value, "__getitem__") else value


def _is_inexact(value: Any) -> bool:
    """Whether it is a real number with no digits of its own: a constant, an expression, a ball or an interval."""
    if isinstance(value, type):
        return False
    if hasattr(value, "_mpi_"):
        return value._mpi_[0] != value._mpi_[1]
    if hasattr(value, "rad") and hasattr(value, "man_exp"):
        return value.is_finite() and not value.is_exact()
    if getattr(value, "is_number", False) is True:
        return bool(value.is_real) and not value.is_Number
    return hasattr(value, "_mpf_") and callable(value)  # mpmath's constants follow its precision


def _binary(negative: int, mantissa: int, exponent: int, size: int) -> Fraction | None:
    if size < 0 or max(size, abs(exponent)) > 4 * LONGEST:
        return None
    return (-1) ** negative * int(mantissa) * Fraction(2) ** int(exponent)


def number_text(value: Any) -> str:
    """A float stands for its shortest decimal. So do SymPy's and gmpy2's doubles, which print otherwise."""
    if getattr(value, "_prec", getattr(value, "precision", None)) == 53 and 1e-300 < abs(value) < 1e300:
        value = float(value)
    return str(value).strip().replace("\N{MINUS SIGN}", "-")


def _fraction(value: Any) -> Fraction | None:
    if not isinstance(value, str | float):
        value = _scalar(value)
        if isinstance(value, bool | type) or _is_inexact(value):
            return None
        if hasattr(getattr(value, "denominator", None), "__index__"):
            found = Fraction(int(value.numerator), int(value.denominator))
            return found if max(abs(found.numerator), found.denominator).bit_length() < 8 * LONGEST else None
        if hasattr(value, "_mpi_"):
            return _binary(*value._mpi_[0])
        if hasattr(value, "man_exp"):  # mpmath's and Arb's numbers are their binary values
            if not hasattr(value, "is_finite"):
                return _binary(*value._mpf_)
            mantissa, exponent = value.man_exp() if value.is_finite() else (None, 0)
            return None if mantissa is None else _binary(0, mantissa, exponent, mantissa.bit_length())
        if not isinstance(value, str | numbers.Real | Decimal) and not hasattr(value, "_mpf_"):
            return None
    text = number_text(value)
    match = len(text) <= LONGEST and _NUMBER.fullmatch(text)
    if not match or abs(int(match["exponent"] or 0)) > LONGEST or re.search(r"/0+$", text):
        return None
    return Fraction(text)


def require_digits(name: str, value: Any) -> None:
    """Refuse a number such as π or a ball, which could be read only by choosing its digits for the caller."""
    if _is_inexact(number := _scalar(value)):
        given = f"the constant {number.name}" if hasattr(number, "name") else shown(number)
        raise InputError(
            f"{name} is read exactly, so it must be a decimal or a fraction; got {given}: "
            "write out the digits that you mean"
        )


def _refusal(name: str, demand: str, value: Any) -> InputError:
    require_digits(name, value)
    # What is written as a number, and was not read, is too long.
    long = _fraction(value) is None and re.fullmatch(
        r"'?[+-]?[\d./]+(\.\.\.|e[+-]?\d+'?)", shown(value), re.I
    )
    limit = f", of at most {LONGEST} digits" if long else ""
    return InputError(f"{name} must be {demand}{limit}; got {shown(value)}")


def exact(name: str, value: Any, lowest: Real | None = None, highest: Real | None = None) -> Fraction:
    """The rational that `value` denotes, which must lie from `lowest` to `highest` if they are given."""
    number = _fraction(value)
    if lowest is None or highest is None:
        if number is None:
            raise _refusal(name, "a number such as 4, 0.1, 1/10 or 1e-1", value)
    elif number is None or not Fraction(lowest) <= number <= Fraction(highest):
        raise _refusal(name, f"a number from {lowest} to {highest}", value)
    return number


def positive(name: str, value: Any, highest: str) -> Fraction:
    number = _fraction(value)
    if number is None or not 0 < number <= Fraction(highest):
        raise _refusal(name, f"a number above 0 and at most {highest}", value)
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


def switch(name: str, value: Any) -> bool:
    if not isinstance(value, bool):
        raise InputError(f"{name} must be True or False; got {shown(value)}")
    return value


def exact_text(number: Fraction) -> str:
    """A decimal where one is exact, else p/q. `exact` reads it back."""
    places = next(
        (k for k in range(number.denominator.bit_length()) if 10**k % number.denominator == 0), None
    )
    if places is None:
        return str(number)
    return f"{Decimal(f'{int(number * 10**places)}e-{places}'):f}"
