"""How a computation reports back: a status, a notice, or a refusal."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal, TypeAlias

Status: TypeAlias = Literal["stable", "bound", "undetermined"]

FEWER_DIGITS = "ask for fewer digits"


class InputError(ValueError):
    """An argument is malformed or outside the supported range."""


class RefusedPoint(InputError):
    """This α or κ is refused, though another may not be."""


class InSliver(RefusedPoint):
    """This α lies too close above a capacity."""


class Notice(UserWarning):
    """The input was accepted, but not quite as it stood."""


class NoSolution(ArithmeticError):
    """The digits asked for could not be reached. The message gives the cause, and what to try."""

    def __init__(self, *args: object, advice: str = "") -> None:
        super().__init__(*args)
        self._advice, self._otherwise = advice, ""

    def __str__(self) -> str:
        remedies = ", or ".join(filter(None, dict.fromkeys((self._advice, self._otherwise))))
        return "; ".join(filter(None, (super().__str__(), remedies)))


@contextmanager
def advising(advice: str) -> Iterator[None]:
    """Add what to try to any `NoSolution` from within. The outermost advice stands, as it knows the request best."""
    try:
        yield
    except NoSolution as error:
        error._otherwise = advice
        raise
