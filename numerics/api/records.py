"""Results: the inputs, the values, and how many of their digits are right."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, fields, replace
from decimal import (
    ROUND_CEILING,
    ROUND_FLOOR,
    Decimal,
)
from fractions import Fraction
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeAlias, get_args

from numerics.errors import NoSolution, Status
from numerics.io.grids import Grid
from numerics.io.inputs import exact_text
from numerics.io.numbers import Exact, to_fraction
from numerics.io.rounding import DECIMAL, SPARE_DIGITS, Mpf, Rounded, bound, decimal, rounded

if TYPE_CHECKING:
    from numerics.engine.refine import Solution

FORMAT = 1

Enclosures: TypeAlias = dict[str, tuple[Fraction, Fraction]]

_ENDS = {"lower": ROUND_FLOOR, "upper": ROUND_CEILING}
_CERTIFICATE = (*_ENDS, "enclosures")
_OPTIONAL = ("activation", "labels", "tree", "error_estimate")  # keys that are left out where they are None


def outwards(ends: tuple[Fraction, Fraction], digits: int) -> list[Mpf]:
    """Rounded outwards, with all `digits` digits."""
    return [bound(end, digits, rounding) for end, rounding in zip(ends, _ENDS.values(), strict=True)]


def _implied(text: str, bounds: list[Mpf]) -> bool:
    """Whether everything between the bounds is within one unit in the last place of `text`. A bare 0 is exact."""
    shown = Decimal(text)
    unit = Fraction(10) ** int(shown.as_tuple().exponent) if shown else 0
    return all(abs(to_fraction(end) - Fraction(shown)) <= unit for end in bounds)


def named_ends(row: dict[str, Any]) -> dict[str, Any]:
    """A record's dict, with `q0_lower` and `q0_upper` in place of the enclosure of `q0`: for tables."""
    return {name: value for name, value in row.items() if name != "enclosures"} | {
        f"{name}_{side}": end
        for name, ends in row.get("enclosures", {}).items()
        for side, end in zip(("lower", "upper"), ends, strict=True)
    }


def _name(variable: str) -> str:
    """As a record has it."""
    return "beta_star" if variable == "beta" else variable


def _number(text: str, *rounding: str) -> Rounded:
    if not DECIMAL.fullmatch(text):
        raise ValueError
    return Rounded(text, *rounding)


def _listed(parts: list[str]) -> str:
    """On one line, two spaces apart. Text that would blur where it ends is quoted."""
    plain = (part.isprintable() and part.split(" ") == part.split() != [] for part in parts)
    return "  ".join(part if bare else repr(part) for part, bare in zip(parts, plain, strict=True))


def lists_in(row: dict[str, Any]) -> dict[str, list[str]]:
    return {name: part for name, part in row.get("order_parameters", {}).items() if isinstance(part, list)}


def fields_html(rows: Iterable[tuple[str, Any]], columns: dict[str, list[str]]) -> str:
    """A table of the fields, and one more of those that are `columns`."""
    single = [(name, str(text)) for name, text in rows if text is not None and name not in columns]
    grids = [Grid(("field", "value"), single)]
    grids += [Grid.of(columns)] * bool(columns)
    return "".join(grid._repr_html_() for grid in grids)


@dataclass(frozen=True, repr=False)
class Record:
    """Inputs are `Fraction`s and values are `mpmath.mpf`s, right to `digits` significant digits. A value prints
    those digits, but for zeros at its end.

    If it is certified, its main value lies between `lower` and `upper`, and `enclosures` holds [lower, upper] for
    each other value and order parameter. Otherwise all three are None. `float`, `format` and `round` round these
    bounds outwards.
    """

    quantity: ClassVar[str]
    _main: ClassVar[str]  # the field that holds the stationary value
    digits: int

    # The digits of the values, by name, that are not known to `digits`.
    _known: dict[str, Any] = field(default_factory=dict, kw_only=True, compare=False)

    lower: Mpf | None = field(default=None, kw_only=True)
    upper: Mpf | None = field(default=None, kw_only=True)
    enclosures: dict[str, list[Mpf]] | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        vars(self).update(
            {name: Exact(value) for name, value in vars(self).items() if isinstance(value, Fraction)}
        )

    @classmethod
    def _of(cls, found: Solution, digits: int, **others: Any) -> Self:
        """Its values and order parameters are the solution's, rounded. Of `others`, it takes those that it has."""

        def shown(value: Any, known: Any = digits) -> Any:
            return list(map(rounded, value, known)) if isinstance(value, list) else rounded(value, known)

        # The value can be known although not one digit of the point is.
        places = (known if isinstance(known, list) else [known] for known in found.known.values())
        point = found.point if all(min(known) > 0 for known in places) else {}
        numbers = {**found.observables, cls._main: found.value}
        values: dict[str, Any] = others | {
            "order_parameters": {
                _name(name): shown(value, found.known.get(name, digits)) for name, value in point.items()
            },
            "error_estimate": found.error and rounded(found.error, 2),
            "_known": found.known,
            **{name: None if value is None else shown(value) for name, value in numbers.items()},
        }
        return cls(
            digits=digits, **{entry.name: values[entry.name] for entry in fields(cls) if entry.name in values}
        )

    @classmethod
    def _read(cls, row: dict[str, str], **fixed: Any) -> Self:
        """The inverse of `named_ends(to_dict())`, flattened, for a record with order parameters and these other fields.

        Raises `KeyError` or `ValueError` if the row is damaged.
        """
        rest = {name: text for name, text in row.items() if name not in ("format", "quantity", *fixed)}
        if "lower" in rest:
            boxed = [name.removesuffix("_lower") for name in rest if name.endswith("_lower")]
            fixed |= {end: _number(rest.pop(end), way) for end, way in _ENDS.items()}
            fixed["enclosures"] = {
                name: [_number(rest.pop(f"{name}_{end}"), way) for end, way in _ENDS.items()]
                for name in boxed
            }
        for name, kind in ((entry.name, str(entry.type)) for entry in fields(cls) if entry.name not in fixed):
            if kind in ("str", "Status"):
                fixed[name] = rest.pop(name)
                if not (fixed[name] in get_args(Status) if kind == "Status" else fixed[name].isalnum()):
                    raise ValueError
            elif kind in ("Mpf", "Mpf | None", "None"):
                fixed[name] = _number(rest.pop(name)) if name in rest or kind == "Mpf" else None
        point: dict[str, Any] = {}
        for name, text in rest.items():
            if listed := re.fullmatch(r"(\w+)_\d+", name):
                point.setdefault(listed[1], []).append(_number(text))
            else:
                point[name] = _number(text)
        # With several steps, each order parameter has as many digits as are known.
        if any(isinstance(value, list) for value in point.values()):
            fixed["_known"] = {
                n: [part.digits for part in v] if isinstance(v, list) else v.digits for n, v in point.items()
            }
        fixed["order_parameters"] = point
        return cls(**fixed)

    def _certified(self, proved: Enclosures) -> Self:
        """With the enclosure of every value that it shows. Raises unless they imply every digit."""
        values = vars(self) | getattr(self, "order_parameters", {})
        bounds, proved = (
            {},
            {_name(name): ends for name, ends in proved.items()} | {self._main: proved["value"]},
        )
        for name, value in values.items():
            if hasattr(value, "_mpf_"):
                bounds[name] = outwards(proved[name], self.digits + SPARE_DIGITS)
                if not _implied(self._plain(name, value), bounds[name]):
                    raise NoSolution(f"the enclosure of {name} does not confirm its {self.digits} digits")
        lower, upper = bounds.pop(self._main)
        return replace(self, lower=lower, upper=upper, enclosures=bounds)

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints. Real numbers are decimal strings."""
        apart = ("_known", *_CERTIFICATE)
        names = sorted((entry.name for entry in fields(self) if entry.name not in apart), key="digits".__eq__)
        values = {name: self._plain(name, getattr(self, name)) for name in names}
        values = {name: value for name, value in values.items() if value is not None or name not in _OPTIONAL}
        if self.enclosures is not None:
            digits = self.digits + SPARE_DIGITS
            values["lower"], values["upper"] = decimal(self.lower, digits), decimal(self.upper, digits)
            values["enclosures"] = {
                name: [decimal(end, digits) for end in ends] for name, ends in self.enclosures.items()
            }
        return {"format": FORMAT, "quantity": self.quantity, **values}

    def _plain(self, name: str, value: Any) -> Any:
        digits: Any = 2 if name == "error_estimate" else self._known.get(name, self.digits)
        if isinstance(value, dict):
            return {key: self._plain(key, entry) for key, entry in value.items()}
        if isinstance(value, list | tuple):
            return [
                decimal(part, digits[k]) if hasattr(part, "_mpf_") else str(part)
                for k, part in enumerate(value)
            ]
        if isinstance(value, Fraction):
            return exact_text(value)
        return decimal(value, digits) if hasattr(value, "_mpf_") else value

    def _rows(self) -> list[tuple[str, Any]]:
        rows: list[tuple[str, Any]] = []
        for name, value in list(named_ends(self.to_dict()).items())[2:]:
            rows += value.items() if isinstance(value, dict) else [(name, value)]
        return [(name, _listed(list(map(str, row))) if isinstance(row, list) else row) for name, row in rows]

    def __repr__(self) -> str:
        rows = self._rows()
        width = max(len(name) for name, _ in rows)
        return "\n".join(f"{name:{width}}  {text}" for name, text in rows if text is not None)

    def _repr_html_(self) -> str:
        return fields_html(self._rows(), self._columns())

    def _columns(self) -> dict[str, list[str]]:
        """Its lists that run side by side, such as q and y."""
        return lists_in(self.to_dict())


@dataclass(frozen=True, repr=False)
class GroundState(Record):
    """A ground state. `energy` is the cost per dimension; for the step cost it is exactly 0 up to the ansatz's own capacity.
    `rademacher` is 1 − 2·energy/α, and None unless the cost counts errors, with no margin, against random labels.
    `activation` and `labels` are None, and absent from the JSON, where they are "sign" and "random"; so is `tree` for a perceptron.

    With several steps, `order_parameters` holds lists. At full RSB the energy has an `error_estimate`,
    which is that of the energy before it is rounded, and for the step cost the lists `q` and `y` sample y(q).
    """

    quantity = _main = "energy"

    alpha: Fraction
    kappa: Fraction
    weights: str
    cost: str
    activation: str | None = field(default=None, kw_only=True)
    labels: str | None = field(default=None, kw_only=True)
    tree: str | None = field(default=None, kw_only=True)
    spectrum: str
    ansatz: str
    energy: Mpf
    rademacher: Mpf | None
    order_parameters: dict[str, Mpf]
    status: Status
    error_estimate: Mpf | None = None


@dataclass(frozen=True, repr=False)
class ThermalState(Record):
    """A state at finite temperature. Its values are per dimension, and `free_energy` is `energy` − `entropy`/β.

    `solution` is "rs", "1rsb" or "frozen": what the ansatz turned out to have, so that it is "rs" where 1RSB has
    no other solution.
    """

    quantity, _main = "energy", "free_energy"

    alpha: Fraction
    beta: Fraction
    kappa: Fraction
    weights: str
    cost: str
    activation: str | None = field(default=None, kw_only=True)
    labels: str | None = field(default=None, kw_only=True)
    spectrum: str
    ansatz: str
    solution: str
    free_energy: Mpf
    energy: Mpf
    entropy: Mpf
    rademacher: None
    order_parameters: dict[str, Mpf]
    status: Status


@dataclass(frozen=True, repr=False)
class Capacity(Record):
    """The largest α at which every sample can have the least cost, which for the step cost is zero."""

    quantity = _main = "capacity"

    kappa: Fraction
    weights: str
    cost: str
    activation: str | None = field(default=None, kw_only=True)
    labels: str | None = field(default=None, kw_only=True)
    tree: str | None = field(default=None, kw_only=True)
    spectrum: str
    ansatz: str
    capacity: Mpf
    order_parameters: dict[str, Mpf]
    status: Status
    error_estimate: Mpf | None = None


@dataclass(frozen=True, repr=False)
class Instability(Record):
    """The de Almeida–Thouless point: at this temperature, RS is locally unstable beyond `alpha`."""

    quantity = "instability"

    beta: Fraction
    kappa: Fraction
    weights: str
    alpha: Mpf
