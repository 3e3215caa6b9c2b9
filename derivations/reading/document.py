"""Go through a text in order: learn what it declares and defines, and pass every other relation on to be judged."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from derivations.notation.text import from_latex
from derivations.reading import declarations, heads
from derivations.reading.attempts import explained
from derivations.reading.chains import Chain, Display, legible
from derivations.reading.definitions import Definitions, abbreviations, defined_by
from derivations.reading.explaining import found
from derivations.reading.facts import Fact, Known, Value, together
from derivations.reading.findings import SECONDS, Finding
from derivations.reading.macros import Token
from derivations.reading.names import Name
from derivations.reading.patience import OutOfTime, at_most, leniently
from derivations.reading.relations import Relation
from derivations.reading.source import Piece
from derivations.reading.statements import Sign, statements
from derivations.reading.steps import Steps
from derivations.reading.syntax import NOTHING, Node, typeset
from derivations.reading.usage import usage_of
from derivations.reading.vocabulary import EQUALITIES

Revision = Callable[[Finding, Relation], Finding]
_NOT_READ = {
    "unclosed": "a display is opened here and never closed",
    "stray": "a relation stands in an environment that is not known; use align, or define it with \\newenvironment",
}
_LOOK_AHEAD = 3  # displays, for a name that is used first and defined after


class Document:
    """Iterating over it checks it. `revise` may replace the finding on each relation."""

    def __init__(
        self,
        displays: Sequence[Display],
        seconds: float = SECONDS,
        known: Known | None = None,
        revise: Revision | None = None,
    ) -> None:
        self._displays, self._seconds, self._revise = (
            displays,
            seconds,
            revise or (lambda finding, _: finding),
        )
        self._state, self._steps = Definitions(known or Known(), seconds), Steps()
        self._declared: set[Name] = set()  # whose law a comment has given

    def __len__(self) -> int:
        return sum(len(chain.signs) for display in self._displays for chain in display.chains)

    def __iter__(self) -> Iterator[Finding]:
        state, limits = self._state, list[Fact]()
        for place, display in enumerate(self._displays):
            yield from self._declare(display.comments)
            mentioned = list(self._mentioned(display.prose))
            laws = [fact for fact in mentioned if fact.kind == "law" and not {*fact.names} & self._declared]
            state.facts += [
                fact for fact in mentioned if fact.kind not in ("law", "limit") and not fact.is_zero
            ]
            state.known = state.known.given(
                law for law in laws if not {*law.names} & {*state.known.laws}
            )  # "where z ∼ …"
            # A limit in the prose, or a value of zero, speaks of the displays beside it only.
            before, limits = (
                limits,
                [
                    *together([fact for fact in mentioned if fact.kind == "limit"]),
                    *(fact for fact in mentioned if fact.is_zero),
                ],
            )
            later = (
                chain
                for other in self._displays[place + 1 : place + 1 + _LOOK_AHEAD]
                for chain in other.chains
            )
            words = {
                piece.tokens[0].text.split()[0]: piece.tokens
                for piece in display.comments
                if piece.kind == "directive"
            }
            if "step" in words and display.chains and display.chains[0].signs:
                yield from self._of_step(display, words["step"])
            else:
                ahead = [fact for chain in later if (fact := defined_by(chain, state.known))]
                prose = [
                    piece
                    for other in self._displays[place + 1 : place + 1 + _LOOK_AHEAD]
                    for piece in other.prose
                ]
                ahead += [
                    fact for fact in self._mentioned(prose) if fact.kind == "number" and not fact.is_zero
                ]
                yield from self._of_display(
                    display, display.is_given or "given" in words, [*ahead, *limits, *before]
                )
            state.known = state.known.given(laws)

    def _declare(self, comments: Sequence[Piece]) -> Iterator[Finding]:
        for piece in comments:
            if piece.kind in _NOT_READ:
                yield Finding(piece.line, "unread", _NOT_READ[piece.kind])
            elif piece.kind == "section":
                self._state.section = piece.line
            elif piece.tokens[0].text == "assume":
                try:
                    with at_most(self._seconds):
                        facts = declarations.declared(piece.tokens[1:], self._state.known)
                        self._state.known = self._state.known.given(facts)
                    self._declared.update(name for fact in facts if fact.kind == "law" for name in fact.names)
                except (Exception, OutOfTime) as error:
                    yield Finding(
                        piece.line,
                        "unread",
                        f"the assumption is not understood: {explained(error)}",
                        _source=legible(piece.tokens[1:]),
                        _subject="assumption",
                    )

    def _mentioned(self, prose: Sequence[Piece]) -> Iterator[Fact]:
        """Prose is not checked, and what cannot be read in it is passed over."""
        for statement in (
            statement for piece in prose for statement in statements(piece.tokens) if statement.signs
        ):
            facts = []
            with leniently(self._seconds):
                facts = list(declarations.of_statement(statement, self._state.known))
            yield from facts

    def _of_step(self, display: Display, comment: list[Token]) -> Iterator[Finding]:
        main, *others = (chain for chain in display.chains if chain.signs)
        named = list(abbreviations(display, None).values())
        usage = usage_of([*main.sides[1:], *(value.body for value in named)])
        values = (
            *(value for value in self._state.known.values if value.is_declared),
            *(replace(value, usage=usage) for value in named),
        )
        relation = Relation(
            tuple(main.sides[:2]), "=", main.signs[0].line, Known(values, self._state.known.bounds), usage
        )
        yield (
            finding := main.unread(0)
            if 1 in main.errors
            else self._steps.check(comment, relation, self._seconds)
        )
        for place in range(1, len(main.signs)):
            yield Finding(
                main.signs[place].line,
                "unread",
                "a step has one relation; remove its comment to have a chain checked",
            )
        for chain in others:
            line, latex = chain.signs[0].line, " = ".join(map(typeset, chain.sides))
            if chain.errors:
                yield chain.unread(0)
            elif any(node is finding._wrong for side in chain.sides for node in side.walk()):
                yield replace(
                    finding,
                    line=line,
                    _latex=" = ".join(typeset(side, finding._wrong) for side in chain.sides),
                )
            elif not (finding or finding.mend):
                reason = (
                    f"it abbreviates a part of line {finding.line}, which did not pass; the slip may be here"
                )
                yield Finding(line, "undecided", reason, from_latex(latex), _latex=latex)
            else:
                yield Finding(
                    line,
                    "definition",
                    f"it abbreviates a part of line {finding.line}",
                    from_latex(latex),
                    _latex=latex,
                )

    def _of_display(self, display: Display, is_given: bool, nearby: Sequence[Fact]) -> Iterator[Finding]:
        named = abbreviations(display, self._state.known)
        for place, chain in enumerate(display.chains):
            chain.is_given, chain.is_abbreviation = is_given, place in named
            chain.is_premise = any(
                other.statement.lead == r"\implies" for other in display.chains[place + 1 : place + 2]
            )
            if chain.signs:
                yield from self._of_chain(
                    chain, tuple(value for k, value in named.items() if k > place), nearby
                )
            self._state.known = self._state.known.having_read(usage_of(chain.sides))

    def _of_chain(self, chain: Chain, beside: tuple[Value, ...], nearby: Sequence[Fact]) -> Iterator[Finding]:
        state = self._state
        known, doubts = self._with_conditions(
            chain, replace(state.known, values=(*state.known.values, *beside))
        )
        usage, tag, findings = usage_of(chain.whole), heads.tag_of(chain.whole), list[Finding]()
        for place, sign in enumerate(chain.signs):
            sides = chain.sides[place], chain.sides[place + 1]
            relation = Relation(
                sides,
                sign.text,
                sign.line,
                self._under(sign, known),
                usage,
                tag,
                sign.number,
                (*state.facts, *nearby),
                doubts,
            )
            is_limit = sign.text == r"\to" and relation.known.limits
            if {place, place + 1} & {*chain.errors}:
                finding = chain.unread(place)
            elif sign.text in EQUALITIES or is_limit:
                follows_a_slip = bool(findings) and findings[-1].outcome == "different"
                finding = state.finding(relation, chain, not (place or chain.before), follows_a_slip)
            else:
                finding = self._of_no_equation(chain, relation)
            findings.append(finding)
            yield replace(self._revise(finding, relation), equation=sign.number)
        with leniently(self._seconds):
            state.learn(chain, findings, beside, next(iter(known.conditions), None))

    def _with_conditions(self, chain: Chain, known: Known) -> tuple[Known, tuple[str, ...]]:
        """Those that stand beside it, and a doubt if one of them cannot be read."""
        with leniently(self._seconds):
            for statement in (
                *chain.root.statement.conditions * bool(chain.before),
                *chain.statement.conditions,
            ):
                if declarations.is_on_indices(condition := declarations.as_chain(statement)):
                    known = replace(known, conditions=(*known.conditions, condition))
                else:
                    known = known.given(declarations.of_statement(statement, known))
            return known, ()
        return known, ("a condition beside it is not understood",)

    def _under(self, sign: Sign, known: Known) -> Known:
        """With the limit or the values that are written under the sign."""
        for note in sign.notes:
            with leniently(self._seconds):
                stated = replace(known, limits=()).given(
                    fact
                    for statement in statements(note)
                    for fact in declarations.of_statement(statement, known)
                )
                return stated if stated.limits else replace(stated, limits=known.limits)
            if any(token.text == r"\to" for token in note):
                return replace(known, limits=((NOTHING, NOTHING),))
        return known

    def _of_no_equation(self, chain: Chain, relation: Relation) -> Finding:
        """A law, a range or a limit of a symbol is taken as a declaration."""

        def is_a_name(part: Node) -> bool:
            return part.lone.kind == "letter" or not heads.names_in(part)

        if relation.sign in (r"\sim", r"\in") or all(
            is_a_name(part) for side in chain.sides for part in side.parts
        ):
            with leniently(self._seconds):
                self._state.known = self._state.known.given(
                    declarations.of_statement(chain.statement, self._state.known)
                )
                return found(relation, "definition", "it holds from here on")
        return (
            found(relation, "definition", "it is taken as given")
            if chain.is_given
            else found(relation, "undecided", "only equations are checked")
        )
