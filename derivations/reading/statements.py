"""Cut a display into statements, each a chain of sides and the signs between them."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from derivations.reading import vocabulary as words
from derivations.reading.macros import Stream, Token, joined
from derivations.reading.tidying import QUAD, ROW, TAG, WORD, step_in_depth, tidied

_BREAKS = (ROW, QUAD, "&")
_OPEN_ENDED = words.SIGNS | words.RELATIONS | words.JOINS


@dataclass
class Sign:
    """A relation's sign, with what is written under or over it."""

    text: str
    line: int
    notes: list[list[Token]] = field(default_factory=list)
    number: str = ""  # of its equation


@dataclass
class Statement:
    """There is one more side than signs. An empty first side continues the statement before it."""

    sides: list[list[Token]] = field(default_factory=lambda: [[]])
    signs: list[Sign] = field(default_factory=list)
    lead: str = ""  # the word, or the arrow, that introduces it
    row: int = 0
    column: int = 0  # of its first sign, where equations stand side by side
    conditions: list[Statement] = field(default_factory=list)

    @property
    def is_open(self) -> bool:
        """Whether it ends in the middle of a formula."""
        return self.sides[-1][-1].text in _OPEN_ENDED if self.sides[-1] else bool(self.signs)


def statements(display: list[Token]) -> list[Statement]:
    """Conditions, such as "for x > 0", go with the statement that they follow."""
    cutter = _Cutter(bool(display) and display[0].text.startswith(r"\begin{gather"))
    tokens = tidied(display)
    is_boxed = [token.text for token in (*tokens[:1], *tokens[-1:])] == ["{", "}"] and 0 in _unmatched(tokens)
    rows = _rows(tokens[1:-1] if is_boxed else tokens)
    for row in rows:
        cutter.row(row)
    found: list[Statement] = []
    for statement in cutter.found:
        bounds = bool(statement.signs) and not {sign.text for sign in statement.signs} & words.EQUALITIES
        bounds = bounds or any(token.text in (r"\pm", r"\dots") for token in statement.sides[-1][:3])
        is_condition = statement.lead in words.CONDITIONS or (
            bounds and statement.lead != r"\implies" and statement.sides[0]
        )
        if (
            found
            and is_condition
            and (statement.row == found[-1].row or statement.lead)
            and _is_claim(found[-1])
        ):
            found[-1].conditions += [statement] * bool(statement.signs)
        elif statement.signs or len(cutter.found) == 1:
            found.append(statement)
    return found


def _is_claim(statement: Statement) -> bool:
    return any(sign.text in (*words.EQUALITIES, r"\sim", r"\to") for sign in statement.signs)


def _rows(tokens: list[Token]) -> list[list[list[Token]]]:
    """Rows of units. A unit is one token outside all brackets, or a whole bracket without the breaks inside it."""
    rows: list[list[list[Token]]] = [[]]
    stack: list[str] = []
    unmatched = _unmatched(tokens)
    for place, token in enumerate(tokens):
        if not stack and token.text == ROW:
            rows.append([])
        elif not stack or token.text.startswith(TAG):
            rows[-1].insert(len(rows[-1]) - bool(stack), [token])
        elif token.text not in _BREAKS or (stack[-1].startswith("begin:") and token.text != QUAD):
            rows[-1][-1].append(token)
        elif token.text == ROW and stack[-1] == "{" and _holds_conditions(rows[-1][-1]):
            rows[-1][-1].append(token._replace(text=","))  # as in \substack
        if (step := step_in_depth(token.text) * (place not in unmatched)) > 0:
            stack.append(token.text)
        elif step < 0 and stack:
            stack.pop()
    return rows


def _unmatched(tokens: list[Token]) -> set[int]:
    """The places of the brackets that must not hide a relation: those that are never closed, or only in another equation."""
    opened: list[int] = []
    found: set[int] = set()
    for place, token in enumerate(tokens):
        if (step := step_in_depth(token.text)) > 0:
            opened.append(place)
        elif step < 0 and (not opened or opened.pop() in found):
            found.add(place)
        elif token.text in words.EQUALITIES and opened and _is_outermost(tokens, opened, place):
            found.update(opened)
    return found | {*opened}


def _is_outermost(tokens: list[Token], opened: list[int], place: int) -> bool:
    """Whether a sign inside these brackets is a relation all the same: it follows an &, or they start the display."""
    is_in_a_table = any(tokens[k].text.startswith("begin:") for k in opened)
    return not is_in_a_table and (tokens[place - 1].text == "&" or opened == [0])


def _holds_conditions(unit: list[Token]) -> bool:
    return any(token.text in words.RELATIONS for token in unit)


class _Cutter:
    def __init__(self, gathered: bool) -> None:
        self._gathered = gathered
        self.found = [Statement()]
        self._rows = self._cell = 0
        self._unnumbered: list[Sign] = []

    def _start(self, lead: str = "") -> None:
        if self.found[-1].signs or self.found[-1].sides[0]:
            self.found.append(Statement())
        self.found[-1].lead = lead or self.found[-1].lead

    def row(self, units: list[list[Token]]) -> None:
        self._rows += 1
        number, place, gap, self._cell = "", 0, ROW, 0
        self._drop_repetition(units)
        while place < len(units):
            unit, current = units[place], self.found[-1]
            text, place = unit[0].text, place + 1
            if text in _BREAKS:
                gap, self._cell = gap + text, self._cell + (text == "&")
                continue
            rest = units[place:]
            if "&" in gap and text in _OPEN_ENDED:
                current = self._in_this_column()
            if found := _number(unit, gap, rest):
                number = found
            elif text in words.RELATIONS:
                place += self._sign(unit[0], rest)
            elif text in (",", ";", ".", ":") and not _is_decimal_point(current, unit, rest):
                self._punctuation(unit[0], rest)
            elif text in (r"\implies", r"\forall") or _is_prose(unit, gap, current, rest):
                self._start(_lead(text))
            elif (
                gap.endswith((QUAD, "&")) and current.signs and not current.is_open and _is_remark(unit, rest)
            ):
                self._start("for" if _holds_conditions(unit) else "")
                units[place:place] = [*(_rows(unit[1:-1])[0] if _holds_conditions(unit) else ())]
            else:
                if gap and current.signs and not current.is_open and self._begins(gap, [unit, *rest]):
                    self._start()
                self._add(unit, QUAD in gap, continues=ROW in gap)
            gap = ""
        for sign in self._unnumbered if number else ():
            sign.number = number
        self._unnumbered = [] if number else self._unnumbered
        last, is_beside = self.found[-1], len(self.found) > 1 and self.found[-2].row == self._rows
        is_condition = last.lead in words.CONDITIONS or (is_beside and last.signs and not _is_claim(last))
        if is_condition and last.sides[0] and not last.is_open:  # the next row does not continue it
            self.found.append(Statement())

    def _drop_repetition(self, units: list[list[Token]]) -> None:
        """Some writers end a row with the sign that starts the next."""
        current = self.found[-1]
        first = next((unit for unit in units if unit[0].text not in _BREAKS), None)
        if not (first and current.is_open):
            return
        if current.sides[-1] and first[0].text == current.sides[-1][-1].text:
            current.sides[-1].pop()
        elif not current.sides[-1] and first[0].text == current.signs[-1].text:
            del current.signs[-1], current.sides[-1]

    def _in_this_column(self) -> Statement:
        """The statement that a cell continues, if it starts with a sign."""
        claims = [statement for statement in self.found if _is_claim(statement)]
        above = [
            statement
            for statement in claims
            if statement.column == self._cell // 2 and statement.row < self._rows
        ]
        is_unfinished = self.found[-1].sides[0] and not self.found[-1].signs
        if above and len({statement.column for statement in claims}) > 1 and not is_unfinished:
            self.found = [
                *(other for other in self.found if other is not above[-1] and other != Statement()),
                above[-1],
            ]
        return self.found[-1]

    def _add(self, unit: list[Token], spaced: bool, continues: bool) -> None:
        stray = self.found[-1] == Statement() and len(self.found) > 1 and continues
        if stray and unit[0].text in ("+", *words.TIMES):  # a comma has ended the row before, by mistake
            self.found.pop()
        self.found[-1].sides[-1] += [unit[0]._replace(spaced=unit[0].spaced or spaced), *unit[1:]]

    def _sign(self, token: Token, rest: list[list[Token]]) -> int:
        """Returns the number of units that its scripts take."""
        sign, used = Sign(token.text, token.line), 0
        while len(rest) > used + 1 and rest[used][0].text in ("_", "^"):
            sign.notes.append(Stream(rest[used + 1]).argument())
            used += 2
        if sign.text == "=" and any(
            re.fullmatch(rf"({WORD})?d[eé]f\.?|\\Delta|\\triangle", joined(note)) for note in sign.notes
        ):
            sign.text = r"\equiv"
        current = self.found[-1]
        current.row, current.column = self._rows, current.column if current.signs else self._cell // 2
        current.signs.append(sign)
        current.sides.append([])
        self._unnumbered.append(sign)
        return used

    def _punctuation(self, token: Token, rest: list[list[Token]]) -> None:
        current = self.found[-1]
        ahead = next((unit[0].text for unit in rest if unit[0].text in words.RELATIONS), "")
        spins = any(unit[0].text == r"\pm" for unit in rest)
        if (
            token.text == ","
            and current.sides[0]
            and not current.signs
            and ahead
            and (ahead not in words.EQUALITIES or spins)
        ):
            current.sides[0].append(token)  # as in a, b > 0
        else:
            self._start(
                current.lead if token.text == "," and rest and current.lead in words.CONDITIONS else ""
            )

    def _begins(self, gap: str, units: list[list[Token]]) -> bool:
        """Whether what follows a break is a statement of its own."""
        first, texts = units[0][0].text, [unit[0].text for unit in units]
        if first in ("+", *words.JOINS):
            return False
        if not {*texts} & words.RELATIONS:
            return self._gathered and gap == ROW and first != "-"
        aligned = "&" in texts[: min(map(texts.index, {*texts} & words.RELATIONS))]
        return first != "-" or aligned or (self._gathered and gap == ROW) or (ROW not in gap and QUAD in gap)


def _lead(text: str) -> str:
    said = text.removeprefix(WORD).lower().replace(",", " ").split() if text.startswith(WORD) else [text]
    return "for" if text == r"\forall" else next(iter(words.CONDITIONS & {*said}), said[-1] if said else "")


def _number(unit: list[Token], gap: str, rest: list[list[Token]]) -> str:
    if unit[0].text.startswith(TAG):
        return unit[0].text.removeprefix(TAG)
    is_last = all(other[0].text in (*_BREAKS, ",", ".") for other in rest)
    text = joined(unit).removeprefix(WORD)
    found = QUAD in gap and is_last and re.fullmatch(r"\(([A-Z]?[\d.]+[a-z]?)\)", text)
    return found[1] if found else ""


def _is_decimal_point(current: Statement, unit: list[Token], rest: list[list[Token]]) -> bool:
    return unit[0].text == "." and bool(rest) and rest[0][0].text.isdigit() and not rest[0][0].spaced


def _is_prose(unit: list[Token], gap: str, current: Statement, rest: list[list[Token]]) -> bool:
    """Rather than the name of something in the formula."""
    if not unit[0].text.startswith(WORD) or (current.sides[-1] and current.sides[-1][-1].text in ("_", "^")):
        return False
    text, following = unit[0].text.removeprefix(WORD), rest[0][0].text if rest else ""
    if current.is_open:
        return False
    if text.lower() in words.CONNECTIVES or not text.isalnum():
        return True
    return bool(gap and current.signs) and following not in ("(", "[", "_", "^", *words.RELATIONS)


def _is_remark(unit: list[Token], rest: list[list[Token]]) -> bool:
    """A bracket at the end of a row that holds a condition or words."""
    is_last = all(
        other[0].text in (*_BREAKS, ",", ".") or other[0].text.startswith(TAG) or _number(other, QUAD, [])
        for other in rest
    )
    depth, outermost = 0, []
    for token in unit:
        depth += step_in_depth(token.text)
        outermost += [token.text] * (depth == 1)
    says = any(text in words.RELATIONS for text in outermost) or (
        len(unit) > 2 and unit[1].text.startswith(WORD)
    )
    return unit[0].text in ("(", "[") and is_last and says
