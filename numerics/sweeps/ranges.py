"""Which parameter a curve sweeps, and through which values."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from decimal import Context
from fractions import Fraction
from itertools import islice
from typing import Any

from numerics.errors import InputError
from numerics.io import inputs
from numerics.io.definitions import BETAS, MARGINS
from numerics.io.inputs import Real, shown

MOST_POINTS = 100_000
_RANGES: dict[str, tuple[Any, Any]] = {"alpha": (0, "1e100"), "kappa": MARGINS, "beta": BETAS}
_EXAMPLES = {"alpha": "1:10:19", "kappa": "-1:1:9", "beta": "1:10:10"}


def _is_range(value: Any) -> bool:
    return (
        ":" in value
        if isinstance(value, str)
        else isinstance(value, Iterable) and getattr(value, "ndim", 1) > 0
    )


def swept(options: Mapping[str, Any]) -> str:
    """The one that is given as a range or a list. If none is, the one that should have been."""
    names = [name for name in _RANGES if _is_range(options.get(name))]
    if len(names) > 1:
        raise InputError(
            f"a curve sweeps one parameter, but {' and '.join(names)} are each a range or a list"
        )
    if not names and "alpha" not in options and "kappa" not in options:
        raise InputError(
            "give alpha, kappa or beta as START:STOP:COUNT, such as 1:10:19, or in Python as a list"
        )
    return names[0] if names else "alpha" if "alpha" in options else "kappa"


def grid(given: str | Iterable[Real], log: bool = False, name: str = "alpha") -> list[Fraction]:
    """The distinct values of α, or of the parameter `name`, in increasing order. Inside a logarithmic range they have 12 digits."""
    form = (
        f"{name} must be START:STOP:COUNT, such as {_EXAMPLES[name]}, or in Python a list; got {shown(given)}"
    )
    if not isinstance(given, str):
        try:
            values = list(islice(given, MOST_POINTS + 1))
        except TypeError:
            raise InputError(form) from None
        if not 0 < len(values) <= MOST_POINTS:
            raise InputError(f"{name} must have from 1 to {MOST_POINTS} values")
        return sorted({inputs.exact(name, value) for value in values})

    if given.count(":") != 2:
        raise InputError(form)
    first, last, number = given.split(":")
    low, high = sorted(
        inputs.positive(f"{part} with log", end, "1e100") if log else inputs.exact(part, end, *_RANGES[name])
        for part, end in ((f"{name}'s START", first), (f"{name}'s STOP", last))
    )
    steps = inputs.count(f"{name}'s COUNT", number, MOST_POINTS) - 1
    if (steps == 0) != (low == high):
        raise InputError(f"{name}'s COUNT must be 1 if START equals STOP, and only then; got {shown(given)}")
    if not steps:
        return [low]
    if not log:
        return [low + (high - low) * step / steps for step in range(steps + 1)]
    wide, short = Context(prec=30), Context(prec=12)
    start, stop = (wide.ln(wide.divide(end.numerator, end.denominator)) for end in (low, high))
    stride = wide.divide(wide.subtract(stop, start), steps)
    points = [low, *(Fraction(short.exp(wide.fma(step, stride, start))) for step in range(1, steps)), high]
    if points != sorted(set(points)):
        raise InputError(f"{name}'s points are too close to tell apart in 12 digits; leave out log")
    return points
