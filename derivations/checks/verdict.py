"""What a check says."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

Outcome = Literal["true", "false", "undecided"]
Scope = Literal["exact", "exact at listed sizes", "numerical"]


def located(point: Mapping[str, float]) -> str:
    """A point in words, with every digit that is needed to return to it."""
    where = ", ".join(f"{name} = {float(value)!r}".removesuffix(".0") for name, value in point.items())
    return re.sub(r"[{}\\]", "", where.replace(r"\mid ", "|"))  # some names are LaTeX


def told_apart(first: complex, second: complex) -> tuple[str, str]:
    """Two values as text, with enough digits to show that they differ."""
    digits = next((n for n in (6, 10, 15) if f"{first:.{n}g}" != f"{second:.{n}g}"), 6)
    return f"{first:.{digits}g}", f"{second:.{digits}g}"


@dataclass(frozen=True)
class Verdict:
    """True, false or undecided, and how that was found. Only "true" is truthy.

    A true verdict that rests on sampling counts its `points`, and names the `domain` that they cover.
    A false verdict carries a `point` where the two sides differ, and their `values` there.
    """

    outcome: Outcome
    method: str
    scope: Scope = "numerical"
    point: Mapping[str, float] = field(default_factory=dict)
    values: tuple[float, float] | None = None
    points: int = 0
    domain: str = ""

    def __bool__(self) -> bool:
        return self.outcome == "true"

    @property
    def _coverage(self) -> str:
        return f", at {self.points} point{'s' * (self.points != 1)} with {self.domain}" if self.domain else ""

    def _covering(self, points: int, domain: str) -> Verdict:
        """With these named at the end of its method."""
        bare = replace(self, method=self.method.removesuffix(self._coverage), points=points, domain=domain)
        return replace(bare, method=bare.method + bare._coverage)

    @property
    def witness(self) -> str:
        """The `values` and the `point` in words, or nothing."""
        if self.values is None:
            return ""
        return " against ".join(told_apart(*self.values)) + f" at {located(self.point)}" * bool(self.point)

    def __str__(self) -> str:
        lead = {"true": "✓ Checked", "false": "✗ Failed", "undecided": "? Undecided"}[self.outcome]
        return f"{lead}: {self.method}" + (f"; {self.witness}." if self.witness else ".")

    def _repr_markdown_(self) -> str:
        return str(self)


def all_of(verdicts: Iterable[Verdict]) -> Verdict:
    """The first false verdict, else the first undecided one, else true with the weakest scope."""
    seen = []
    for verdict in verdicts:
        if verdict.outcome == "false":
            return verdict
        seen.append(verdict)
    if not seen:
        return Verdict("undecided", "nothing to check")
    for verdict in seen:
        if not verdict:
            return verdict
    order: list[Scope] = ["exact", "exact at listed sizes", "numerical"]
    methods = dict.fromkeys(verdict._covering(0, "").method for verdict in seen)
    joined = Verdict("true", "; ".join(methods), max((verdict.scope for verdict in seen), key=order.index))
    widest = max((verdict.domain for verdict in seen), key=len)
    return joined._covering(sum(verdict.points for verdict in seen), widest)


def witness_as_data(
    point: Mapping[str, float], values: Iterable[complex], names: Iterable[str]
) -> dict[str, Any]:
    """For JSON, which has no complex numbers."""
    plain = (str(value) if isinstance(value, complex) else value for value in values)
    return {"point": dict(point), **dict(zip(names, plain, strict=True))}
