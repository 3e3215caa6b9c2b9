"""A calculation as a chain of lines, each made from the one before by a rule and checked without it."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, update_wrapper
from typing import Any, Literal

import sympy as sp

from derivations.checks.verdict import Verdict
from derivations.errors import NotDerivable
from derivations.notation.changes import marked
from derivations.notation.folding import details
from derivations.notation.layout import aligned_rows, joined
from derivations.objects.adoption import adopt, expression
from derivations.tags import tag

Kind = Literal["identity", "definition", "ansatz", "continuation", "limit"]
Origin = Literal["definition", "cited", "postulated"]
Route = Callable[..., Verdict]

_NEXT_ROW = "\\\\\n"
_FEWEST_FOLDED = 3  # steps; fewer stand open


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

    def __reduce__(self) -> str:
        """It pickles by name, as a function does."""
        return self.function.__qualname__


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
        # A reader wants to see each step that their own code makes, but not the dozens behind one of our results.
        is_ours = sys._getframe(1).f_globals.get("__name__", "").startswith(("derivations.", "numerics."))
        return Step(
            name or self.name,
            after,
            equation,
            previous=self,
            rule=rule,
            arguments=arguments,
            _asides=asides,
            _is_ours=is_ours,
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

    def since(self, *earlier: Line, folded: bool = False) -> Steps:
        """The lines that lead here and that no `earlier` one has.

        In Jupyter they show one below the other. If they are `folded`, all but the last open on a click.
        """
        known = {line for each in earlier for line in each.lines}
        return (_Folded if folded else Steps)(line for line in dict.fromkeys(self.lines) if line not in known)

    def __repr__(self) -> str:
        return f"<Line: {self.name}>"

    def _shown(self) -> str:
        """This line alone, as Markdown."""
        words = ", ".join(filter(None, [self.origin, self.equation and f"eq. ({self.equation})"]))  # type: ignore[list-item]
        return f"{words}\n\n" * bool(words) + f"$$\n{joined(aligned_rows(self.name, self.expr))}\n$$"

    def _repr_markdown_(self) -> str:
        return self._shown()


class Steps(tuple[Line, ...]):
    """Several lines, for display."""

    def __repr__(self) -> str:
        return "\n".join(map(repr, self))

    def _repr_markdown_(self) -> str:
        return "\n\n".join(line._shown() for line in self)


class _Folded(Steps):
    def _repr_markdown_(self) -> str:
        before, last = Steps(self[:-1]), Steps(self[-1:])
        count = sum(isinstance(line, Step) for line in before)
        if count < _FEWEST_FOLDED:
            return super()._repr_markdown_()
        return f"{details(f'{count} steps lead to the next line', before._repr_markdown_())}\n\n{last._repr_markdown_()}"


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class _Part(Line):
    """A subexpression of `whole`."""

    whole: Line


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Step(Line):
    """A line together with how it was made. In Jupyter it shows its formula, with what changed in colour, and runs its check.

    Any earlier steps of your own that have not been shown yet come with it.
    """

    previous: Line
    rule: Rule
    arguments: tuple[Any, ...] = field(default=())
    _asides: tuple[Line, ...] = ()
    _is_ours: bool = False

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
        return kind.get(self.kind, self.kind) + (
            f", {tag(self.equation, self.rule.function.__name__)}" if self.equation else ""
        )

    def __repr__(self) -> str:
        return f"<Step: {self.rule.title} ({self.caption})>"

    def _shown(self) -> str:
        vars(self).setdefault("_shown_with", ())
        return self._markdown

    @cached_property
    def _markdown(self) -> str:
        new, old = (_NEXT_ROW.join(aligned_rows(line.name, line.expr)) for line in (self, self.previous))
        (name, body), (_, before) = new.split("&", 1), old.split("&", 1)
        formula = joined(f"{name}&{marked(body, before)}".split(_NEXT_ROW))
        return f"**{self.rule.title}** ({self.caption})\n\n$$\n{formula}\n$$\n\n{self.check()}"

    @cached_property
    def _shown_with(self) -> tuple[Step, ...]:
        """The reader's own steps that led here, and had not been shown when this one first was."""
        own = (line for line in self.ancestry[:-1] if isinstance(line, Step) and not line._is_ours)
        return tuple(step for step in own if "_shown_with" not in vars(step))

    def _repr_markdown_(self) -> str:
        return _Folded((*self._shown_with, self))._repr_markdown_()
