"""A calculation as a chain of lines, each made from the one before by a rule and checked without it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, update_wrapper
from typing import Any, Literal

import sympy as sp

from derivations.checks.verdict import Verdict
from derivations.errors import NotDerivable
from derivations.notation.layout import display
from derivations.objects.adoption import adopt, expression

Kind = Literal["identity", "definition", "ansatz", "continuation", "limit"]
Origin = Literal["definition", "cited", "postulated"]
Route = Callable[..., Verdict]


class Rule:
    """A rewriting `rule(expr, *arguments)`, with the second route that checks an application of it.

    `reads` are the symbols that it knows by name, such as r. A `literal` rule works on plain SymPy as it stands.
    """

    def __init__(
        self,
        function: Callable[..., sp.Expr],
        title: str,
        kind: Kind,
        route: Route,
        reads: Sequence[sp.Symbol] = (),
        literal: bool = False,
    ) -> None:
        self.function, self.title, self.kind, self.route = function, title, kind, route
        self._reads, self._literal = reads, literal
        update_wrapper(self, function)

    def __call__(self, expr: sp.Expr, *arguments: Any) -> sp.Expr:
        expr = expression(expr)
        if self._literal:
            return self.function(expr, *arguments)
        try:
            return self._applied(expr, arguments, integrals=False)
        except NotDerivable:
            if not expr.has(sp.Integral):
                raise
        return self._applied(expr, arguments, integrals=True)

    def _applied(self, expr: sp.Expr, arguments: Sequence[Any], integrals: bool) -> sp.Expr:
        adopted = adopt([expr], arguments, self._reads, integrals)
        return adopted.restored(self.function(*adopted.lines, *adopted.arguments))

    def _verdict(self, before: sp.Expr, after: sp.Expr, arguments: Sequence[Any]) -> Verdict:
        try:
            adopted = adopt([expression(before), expression(after)], arguments, self._reads, integrals=True)
            return self.route(*adopted.lines, *adopted.arguments)
        except (ArithmeticError, NotImplementedError, TypeError, ValueError) as error:
            return Verdict("undecided", f"a side could not be evaluated ({error})".splitlines()[0])

    def __repr__(self) -> str:
        return f"<rule: {self.title}>"


def rule(
    title: str, route: Route, kind: Kind = "identity", reads: Sequence[sp.Symbol] = (), literal: bool = False
) -> Callable[[Callable[..., sp.Expr]], Rule]:
    """Make a rule. Its check is `route(before, after, *arguments)`."""
    return lambda function: Rule(function, title, kind, route, reads, literal)


@dataclass(frozen=True, eq=False, repr=False)
class Line:
    """`name = expr`, where a calculation starts. `name` is LaTeX, and `equation` the paper's number.

    `origin` says why it holds, since no rule made it: it is a "definition", "cited" or "postulated".
    """

    name: str
    expr: sp.Expr
    equation: int | None = None
    origin: Origin | None = field(default=None, kw_only=True)

    def then(
        self,
        rule: Rule,
        *arguments: Any,
        equation: int | None = None,
        name: str | None = None,
        uses: Sequence[Line] = (),
    ) -> Step:
        """The next line: this one rewritten by `rule`. `uses` are the lines from which its arguments were taken."""
        after = rule(self.expr, *arguments)
        asides = (*(argument for argument in arguments if isinstance(argument, Line)), *uses)
        return Step(
            name or self.name, after, equation, previous=self, rule=rule, arguments=arguments, _asides=asides
        )

    def part(self, name: str, expr: sp.Expr) -> Line:
        """Start a side calculation on a subexpression. `rules.insert` brings its result back."""
        if not self.expr.has(expr):
            raise ValueError("a part must be a subexpression of its line")
        return _Part(name, expr, whole=self)

    @property
    def ancestry(self) -> tuple[Line, ...]:
        """Every step that this line rests on, and the starting lines at their root, each once."""
        found: dict[Line, None] = {}
        for line in dict.fromkeys(self.lines):
            found |= dict.fromkeys(line.whole.ancestry if isinstance(line, _Part) else [line])
        return tuple(found)

    @property
    def first(self) -> Line:
        """The line that this calculation started from."""
        return self

    @property
    def lines(self) -> tuple[Line, ...]:
        """Everything up to this line in reading order, side calculations included."""
        return (self,)

    @property
    def steps(self) -> tuple[Step, ...]:
        """Those of `lines` that a rule made."""
        return tuple(line for line in self.lines if isinstance(line, Step))

    def since(self, earlier: Line) -> Steps:
        """The lines that lead here and that `earlier` does not have. In Jupyter they show one below the other."""
        return Steps(line for line in dict.fromkeys(self.lines) if line not in earlier.lines)

    def __repr__(self) -> str:
        return f"<Line: {self.name}>"

    def _repr_markdown_(self) -> str:
        tag = ", ".join(filter(None, [self.origin, self.equation and f"eq. ({self.equation})"]))  # type: ignore[list-item]
        return f"{tag}\n\n" * bool(tag) + f"$$\n{display(self.name, self.expr)}\n$$"


class Steps(tuple[Line, ...]):
    """Several lines, for display."""

    def __repr__(self) -> str:
        return "\n".join(map(repr, self))

    def _repr_markdown_(self) -> str:
        return "\n\n".join(line._repr_markdown_() for line in self)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class _Part(Line):
    """A subexpression of `whole`."""

    whole: Line


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Step(Line):
    """A line together with how it was made. In Jupyter it shows its formula and runs its check."""

    previous: Line
    rule: Rule
    arguments: tuple[Any, ...] = field(default=())
    _asides: tuple[Line, ...] = ()

    @property
    def before(self) -> sp.Expr:
        """The expression that the rule was given."""
        return self.previous.expr

    @property
    def after(self) -> sp.Expr:
        """What the rule made of it."""
        return self.expr

    @property
    def kind(self) -> Kind:
        """One of "identity", "definition", "ansatz", "continuation" and "limit"."""
        return self.rule.kind

    @cached_property
    def _verdict(self) -> Verdict:
        return self.rule._verdict(self.before, self.after, self.arguments)

    def check(self) -> Verdict:
        """Compare `before` with `after` by a route that does not use the rule."""
        return self._verdict

    @property
    def first(self) -> Line:
        return self.previous.first

    @property
    def lines(self) -> tuple[Line, ...]:
        asides = (line for aside in self._asides for line in aside.lines)
        return (*self.previous.lines, *asides, self)

    @property
    def caption(self) -> str:
        """What sort of step this is, and where the paper has it."""
        kind = {"ansatz": "assumption: ansatz", "continuation": "assumption: continuation in r"}
        return kind.get(self.kind, self.kind) + (f", eq. ({self.equation})" if self.equation else "")

    def __repr__(self) -> str:
        return f"<Step: {self.rule.title} ({self.caption})>"

    def _repr_markdown_(self) -> str:
        formula = display(self.name, self.expr)
        return f"**{self.rule.title}** ({self.caption})\n\n$$\n{formula}\n$$\n\n{self.check()}"
