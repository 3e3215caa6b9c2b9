"""The public way from a reader's own functional to its digits."""

from __future__ import annotations

import math
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING, Any

from numerics.api.records import Record
from numerics.errors import InputError, Notice, advising
from numerics.io import inputs
from numerics.io.inputs import DEFAULT_DIGITS, Real
from numerics.io.rounding import Mpf, rounded

if TYPE_CHECKING:
    from numerics.problems.own.landscape import Landscape

MOST_DIGITS, MOST_VARIABLES = 200, 16


@dataclass(frozen=True, repr=False)
class SaddlePoint(Record):
    """A stationary point of a functional. `kind` is "maximum", "minimum" or "saddle". An observable is also an attribute.

    `at_an_end` names the variables that lie at an end of their range. `others` are the other stationary points that a
    survey met: each has its `kind`, and a rough `value` and `start`, from which `solve` takes it to its digits.
    """

    quantity, _main = "saddle_point", "value"

    parameters: dict[str, Fraction]
    kind: str
    value: Mpf
    order_parameters: dict[str, Mpf]
    observables: dict[str, Mpf]
    at_an_end: tuple[str, ...]
    others: tuple[dict[str, Any], ...]

    def __getattr__(self, name: str) -> Mpf:
        if name not in vars(self).get("observables", ()):
            raise AttributeError(f"the record has no field or observable {name!r}")
        return self.observables[name]

    def to_dict(self) -> dict[str, Any]:
        """Real numbers are decimal strings, but for the rough ones in `others`."""
        return super().to_dict() | {"others": list(self.others)}

    def _rows(self) -> list[tuple[str, Any]]:
        rows = [(name, text) for name, text in super()._rows() if name != "others" and text]
        return rows + [("also found", _described(other)) for other in self.others]


def _described(other: dict[str, Any]) -> str:
    place = ", ".join(f"{name} = {value:.3g}" for name, value in other["start"].items())
    return f"a {other['kind']} of about {other['value']:.4g} at {place}"


def _by_name(option: str, given: Any, allowed: list[str]) -> dict[str, Any]:
    if not isinstance(given, Mapping):
        raise InputError(f"{option} must map names to numbers; got {inputs.shown(given)}")
    named = {str(getattr(name, "name", name)): value for name, value in given.items()}
    for name in (name for name in named if name not in allowed):
        raise InputError(f"{option} may hold {', '.join(allowed) or 'nothing'}; got {inputs.shown(name)}")
    return named


def _landscape(functional: Any, parameters: Any) -> Landscape:
    from derivations.functional import AnyFunctional
    from derivations.objects.averages import SpectralAverage
    from numerics.engine.bounds import declared
    from numerics.engine.quadrature.spectrum import Eigenvalues
    from numerics.io.spectra import read_spectrum
    from numerics.problems.own.landscape import Landscape, forms, symbols_of

    if not isinstance(functional, AnyFunctional):
        raise InputError(f"functional must be a Functional(line, variables); got {type(functional).__name__}")
    if (count := len(functional.variables)) > MOST_VARIABLES:
        raise InputError(f"functional must have at most {MOST_VARIABLES} variables; got {count}")
    symbols, spectral = symbols_of(functional), forms(functional)[0].expr.has(SpectralAverage)
    names = [symbol.name for symbol in symbols[count:]] + ["spectrum"] * spectral
    idle = [s.name for s in forms(functional)[0].parameters if s.name not in names]  # listed, but not held
    named = _by_name("parameters", parameters, names + idle)
    if missing := [name for name in names if name not in named]:
        raise InputError(f"parameters must give a value for {', '.join(missing)}")
    given: dict[str, Any] = {s.name: inputs.exact(s.name, named[s.name]) for s in symbols[count:]}
    if spectral:
        if not (eigenvalues := read_spectrum(named["spectrum"]).eigenvalues):
            raise InputError("spectrum must be orthogonal, a file or the eigenvalues")
        given["spectrum"] = Eigenvalues.shape_of(eigenvalues)
    landscape = Landscape(functional, symbols, given)
    for symbol, value in landscape.numbers.items():
        lower, upper = (end.xreplace(landscape.numbers) for end in declared(symbol))
        if (value - lower).is_negative or (upper - value).is_negative or (symbol.is_integer and value % 1):
            whole = "whole " * bool(symbol.is_integer)
            raise InputError(
                f"{symbol} must be a {whole}number from {lower} to {upper}, as it was declared; got {value}"
            )
    return landscape


def _coordinates(landscape: Landscape, start: Any) -> Any:
    import sympy as sp

    named = _by_name("start", start, landscape.names)
    point = {
        v: sp.Rational(inputs.exact(v.name, named[v.name])) for v in landscape.variables if v.name in named
    }
    coordinates = landscape.bounds.coordinates(point)
    for variable, (lower, upper), c in zip(
        landscape.variables, landscape.bounds.ranges, coordinates, strict=True
    ):
        if math.isnan(c):
            raise InputError(
                f"start must have {variable} from {lower} to {upper}; got {inputs.shown(named[variable.name])}"
            )
    return coordinates


def solve(
    functional: Any,
    parameters: Mapping[Any, Real] | None = None,
    start: Mapping[Any, Real] | None = None,
    digits: int | str = DEFAULT_DIGITS,
) -> SaddlePoint:
    """A stationary point of a `Functional`, with up to 200 digits. `parameters` and `start` map names to numbers.

    A variable stays within its assumptions, and where the roots and logarithms are real. With a `start`, the result
    is the stationary point nearest to it. Without one a survey chooses: an extremum that no other value beats, if there
    is one, and otherwise with a `Notice` if there are several. A number that vanishes to 20 places beyond `digits` is 0.
    Raises `InputError` for a part that has no numerical form, and `NoSolution` if the digits cannot be reached.

    >>> import sympy as sp
    >>> from derivations import Functional
    >>> m, beta = sp.symbols("m beta")
    >>> curie_weiss = Functional(m**2 / 2 - sp.log(2 * sp.cosh(beta * m)) / beta, [m])
    >>> found = solve(curie_weiss, {"beta": 2}, digits=10)
    >>> found.kind, found.order_parameters
    ('minimum', {'m': mpf('0.9575040241')})
    """
    from derivations.errors import NotDerivable
    from numerics.problems.own import solution as own

    wanted = inputs.count("digits", digits, MOST_DIGITS)
    try:
        landscape = _landscape(functional, {} if parameters is None else parameters)
        seed = None if start is None or start == {} else _coordinates(landscape, start)
        with advising("give a start" if seed is None else "try another start, or none"):
            solution, chosen, rest, clear = own.solve(landscape, seed, wanted)
    except NotDerivable as error:
        reason = " ".join(str(error).split())
        short = reason if len(reason) < 240 else f"{reason[:120]} … {reason[-110:]}"
        raise InputError(f"the functional cannot be solved: {short}") from None
    others = tuple(
        {"kind": c.kind, "value": float(c.value), "start": {n: float(c.point[n]) for n in landscape.names}}
        for c in rest
    )
    if not clear:
        message = f"this {chosen.kind} is one of {1 + len(rest)} stationary points; see `others`, and give a start to choose"
        warnings.warn(message, Notice, stacklevel=2)
    return SaddlePoint(
        digits=wanted,
        parameters={name: value for name, value in landscape.parameters.items() if name != "spectrum"},
        kind=chosen.kind,
        value=rounded(solution.value, wanted),
        order_parameters={name: rounded(value, wanted) for name, value in solution.point.items()},
        observables={name: rounded(value, wanted) for name, value in solution.observables.items()},
        at_an_end=tuple(variable.name for variable in chosen.landscape.held),
        others=others,
    )
