"""The ways in which reading stops."""

from __future__ import annotations

from typing import Any

import sympy as sp

from derivations.errors import NotDerivable


class Unread(Exception):
    """The text has no reading, or more than one. The message says why."""


class SizesDiffer(Unread):
    """Matrices of these two sizes are added or multiplied."""

    def __init__(self, message: str, sizes: tuple[Any, Any]) -> None:
        super().__init__(message)
        self.sizes = sizes


class Unknown(Exception):
    """The text was read, and speaks of something that it does not define."""


class TwoReadings(Exception):
    """At this `place` the text can be read in two ways. The message says how to settle it."""

    def __init__(self, place: Any, advice: str) -> None:
        super().__init__(advice)
        self.place = place


# What leaves a relation undecided.
FAILURES = (Unknown, NotDerivable, NotImplementedError, ArithmeticError, TypeError, ValueError, sp.PoleError)
