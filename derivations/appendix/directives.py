"""The comments of a written appendix that tell `rademacher check` where each line comes from."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import sympy as sp

from derivations.algebra.proximal import Proximal
from derivations.checks import routes
from derivations.models import spectra
from derivations.notation.latex import latex
from derivations.objects.nodes import Extremum, Haar, ReplicaMatrix
from derivations.objects.parisi import ParisiMatrix
from derivations.objects.ranges import Within
from derivations.step import Line, Step, _Part

_POSITIVE_BY_DEFAULT = re.compile(r"[qx]\d*|[Qdmr]|alpha|beta|chi|Omega|lambda|\{x\}")


def directives(lines: Sequence[Line]) -> dict[Line, str]:
    numbers = {line: number for number, line in enumerate(lines, 1)}
    found, said = {}, dict[str, str]()
    for line, number in numbers.items():
        new = {name: text for name, text in _assumptions(line) if said.get(name) != text}
        said |= new
        earlier = {other: k for other, k in numbers.items() if k < number}
        found[line] = "\n".join(
            [*(f"% assume: {text}" for text in new.values()), f"% step {number}: {_origin(line, earlier)}"]
        )
    return found


def _assumptions(line: Line) -> Iterator[tuple[str, str]]:
    for symbol in sorted(line.expr.atoms(sp.Symbol), key=str):
        if symbol.is_positive and not _POSITIVE_BY_DEFAULT.fullmatch(symbol.name):
            yield symbol.name, f"{latex(symbol)} > 0"
    for slope, z, _, susceptibility in (point.args for point in line.expr.atoms(Proximal)):
        h, t = sp.symbols("h t", real=True)
        function = latex(sp.integrate(slope.subs(z, t), t) + (t - h) ** 2 / (2 * susceptibility))
        yield "z_*", rf"z_*(h) = \operatorname{{argmin}}_t \left[{function}\right]"


def _origin(line: Line, earlier: Mapping[Line, int]) -> str:
    if isinstance(line, _Part):
        return f"part of {earlier[line.whole]}"
    if not isinstance(line, Step):
        return "given"
    arguments = (
        []
        if line.rule.route is routes.identity
        else [text for given in line.arguments for text in _written(given, earlier)]
    )
    origin = f"{line.rule.function.__name__} from {earlier[line.previous]}"
    return f"{origin} with {'; '.join(arguments)}" if arguments else origin


def _written(argument: Any, earlier: Mapping[Line, int]) -> Iterator[str]:
    if isinstance(argument, Mapping):
        yield from (_equation(name, value, earlier) for name, value in argument.items())
    elif isinstance(argument, Line):
        yield rf"\step_{{{earlier[argument]}}}"
    elif isinstance(argument, tuple):
        yield rf"\{{{', '.join(latex(sp.S(value)) for value in argument)}\}}"
    elif isinstance(argument, Within):
        lower, upper = (
            latex(sp.Rational(str(end.evalf(25))) if end.has(sp.CRootOf) else end)
            for end in (argument.lower, argument.upper)
        )
        yield f"{lower} < {latex(argument)} < {upper}"
    else:
        yield latex(argument)


def _equation(name: Any, value: Any, earlier: Mapping[Line, int]) -> str:
    """A cost, an activation or F is named by the step that gave it."""
    if isinstance(value, ParisiMatrix):
        label = rf"\mathrm{{{f'{value.steps}rsb' if value.steps else 'rs'}}}"
        bare = latex(ReplicaMatrix(name.name))
        return (
            f"{bare[:-1]},{label}}} = {latex(value)}"
            if "_" in bare
            else f"{bare}_{{{label}}} = {latex(value)}"
        )
    if name is Haar:
        value = sp.Lambda(spectra.ARGUMENTS, spectra.definition().expr.args[0])
    if not isinstance(value, sp.Lambda):
        return f"{latex(name)} = {latex(sp.S(value))}"
    given = {
        line.expr.replace(Extremum, lambda body, *_: body): k
        for line, k in earlier.items()
        if line.name.endswith(("z)", "y)"))
    }
    body = value.expr.xreplace({expr: sp.Symbol(rf"{{\step_{{{k}}}}}") for expr, k in given.items()})
    return f"{latex(name(*value.variables, *[0, 0] * (name is Haar)))} = {latex(body)}"
