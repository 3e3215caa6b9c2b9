"""Strip a formula of its typography: spacing, sizing, fonts that spell a word, and the many ways to write a bar."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise

from derivations.reading import vocabulary as words
from derivations.reading.macros import Stream, Token, joined

WORD, TAG = "word:", "tag:"  # what the text of such a token starts with
ROW, QUAD = "\\\\", r"\quad"
OPENERS = frozenset({*words.BRACKETS, "{"})
CLOSERS = frozenset({*words.BRACKETS.values(), "}"})

_TABLE = re.compile(r"\\(begin|end)\{(d?cases|[pbv]?matrix|smallmatrix|array|subarray)\*?\}")
_BARS = {"|": (r"\lvert", r"\rvert"), r"\|": (r"\lVert", r"\rVert")}


def step_in_depth(text: str) -> int:
    return (text in OPENERS or text.startswith("begin:")) - (text in CLOSERS or text == "end:")


def tidied(tokens: list[Token]) -> list[Token]:
    """A table starts with "begin:" and its kind, and ends with "end:"."""
    found: list[Token] = []
    spaced = False
    for token in _without_typography(Stream(tokens)):
        if token.text in words.SPACES:
            spaced = True
        elif token.text == "}" and found[-1:] and found[-1].text == "{":
            found.pop()
            found = found[:-1] if found and found[-1].text in ("_", "^") else found
        else:
            found.append(token._replace(spaced=spaced))
            spaced = False
    return _with_bars(_with_tables(_with_sized_brackets(_with_changes(found))))


def _with_changes(tokens: list[Token]) -> list[Token]:
    """Δq is one name, unless Δ also stands by itself."""
    following = [after for token, after in pairwise([*tokens, Token("")]) if token.text == r"\Delta"]
    if all(
        not after.spaced and (after.text in words.GREEK or re.fullmatch("[A-Za-z]", after.text))
        for after in following
    ):
        return [token._replace(text=words.CHANGE) if token.text == r"\Delta" else token for token in tokens]
    return tokens


def _without_typography(stream: Stream) -> Iterator[Token]:
    while stream.peek():
        token = stream.take()
        text = words.SYNONYMS.get(token.text, token.text)
        if text in words.SWITCHES:
            stream.put(
                [token._replace(text=words.SWITCHES[text]), Token("{"), *_switched(text, stream), Token("}")]
            )
        elif text in words.TEXTS:
            yield from _spelled_out(token._replace(text=text), stream)
        elif text in (r"\underbrace", r"\overbrace"):
            body = stream.argument()
            _ = stream.skip("_" if text == r"\underbrace" else "^") and stream.argument()
            stream.put([token._replace(text="("), *body, token._replace(text=")")])
        elif text in (r"\dv", r"\pdv"):
            stream.put(_as_a_fraction(token, stream))
        elif text == r"\tag":
            stream.skip("*")
            yield token._replace(text=TAG + joined(stream.argument()).strip("() "))
        elif text == r"\arg" and stream.peek() == r"\min":
            yield stream.take()._replace(text=r"\argmin")
        elif text in words.SIZES:
            if text == r"\middle" and stream.skip("|"):
                yield token._replace(text=r"\mid")
            stream.skip(".")
        elif text not in words.IGNORED:
            if text.startswith((r"\begin{array", r"\begin{subarray", r"\begin{alignat", r"\begin{alignedat")):
                stream.argument()
            if text.startswith((r"\begin{IEEE", r"\begin{empheq")):
                stream.optional()
                stream.argument()
            if text == ROW and stream.peek() == "[":
                inside = stream.optional() or []
                if not re.fullmatch(r"\s*-?[\d.]+\s*[a-z]{2}\s*", joined(inside)):
                    stream.put([token._replace(text="["), *inside, token._replace(text="]")])
            yield token._replace(text=text)


def _switched(font: str, stream: Stream) -> list[Token]:
    r"""What a font such as \bf applies to: the rest of its bracket, up to a relation. \rm takes one word."""
    found, depth = list[Token](), 0
    while (text := stream.peek()) and (depth or text not in (*CLOSERS, *words.RELATIONS, "&", ROW)):
        if font == r"\rm" and found and not (text.isalnum() or text in words.SPACES):
            break
        found.append(stream.take())
        depth += step_in_depth(text)
    return found


def _as_a_fraction(command: Token, stream: Stream) -> list[Token]:
    r"""The physics package's \pdv{x}, \pdv{f}{x}, \pdv[2]{f}{x} and \pdv{f}{x}{y}."""
    stream.skip("*")
    order, groups = stream.optional(), [stream.argument()]
    while stream.peek() == "{" and len(groups) < 3:
        groups.append(stream.argument())
    operand, variables = (groups[0], groups[1:]) if groups[1:] else ([], groups)
    d, left, right = (
        command._replace(text=text) for text in ("d" if command.text == r"\dv" else r"\partial", "{", "}")
    )
    power = (
        [command._replace(text="^"), left, *(order or [command._replace(text="2")]), right]
        if order or variables[1:]
        else []
    )
    under = [token for variable in variables for token in (d, *variable, *power * bool(order))]
    return [command._replace(text=r"\frac"), left, d, *power, *operand, right, left, *under, right]


def _spelled_out(font: Token, stream: Stream) -> Iterator[Token]:
    """A function's name, a word, or else a letter in this font."""
    stream.skip("*")
    inside = stream.argument()
    kept = (token for token in inside if token.text not in (*words.TEXTS, *words.SWITCHES, "{", "}", r"\!"))
    text = "".join(" " if token.text in words.SPACES else token.text for token in kept)
    name = "\\" + text.replace(" ", "")
    is_prose = font.text.startswith((r"\text", r"\mbox", r"\hbox"))
    if words.SYNONYMS.get(name, name) in words.NAMED:
        yield font._replace(text=words.SYNONYMS.get(name, name))
    elif "$" in text and is_prose:
        before, _, _ = text.partition("$")
        start = [token.text for token in inside].index("$")
        maths, rest = (part := Stream(inside[start + 1 :])).until("$"), part.until("")
        yield font._replace(text=WORD + _legible(before) + " ")
        stream.put([*maths, *([font, Token("{"), *rest, Token("}")] if joined(rest).strip() else [])])
    elif not text.strip():
        yield font._replace(text=r"\,")
    elif (is_prose and len(text) > 1) or (
        re.fullmatch(r"[A-Za-z\d .-]{2,}", text) and _is_a_word(font, text)
    ):
        yield font._replace(text=WORD + _legible(text))
    else:
        yield font._replace(text=font.text if font.text in words.MARKS else r"\mathrm")
        stream.put([Token("{", font.line), *inside, Token("}", font.line)])


def _is_a_word(font: Token, text: str) -> bool:
    """Bold letters in a row are a product."""
    return len(text.strip()) > 1 and font.text != r"\mathbf"


def _legible(text: str) -> str:
    return re.sub(r"[^A-Za-z\d .,()-]", " ", re.sub(r"\\[a-zA-Z]+", " ", text))


def _with_sized_brackets(tokens: list[Token]) -> list[Token]:
    r"""Without \left and \right. What stands between \left. and \right| becomes a bracket."""
    found: list[Token] = []
    opened: list[tuple[str, int]] = []
    stream = Stream(tokens)
    while len(stream):
        token = stream.take()
        if token.text not in (r"\left", r"\right"):
            found.append(token)
            continue
        bracket = stream.take().text
        if token.text == r"\left":
            opened.append((bracket, len(found)))
            bracket = {"<": r"\langle"}.get(bracket, _BARS.get(bracket, [bracket])[0])
        else:
            opener, place = opened.pop() if opened else ("", 0)
            if (opener, bracket) == (".", "|") and stream.peek() == "_":
                found[place:] = [token._replace(text="("), *found[place:], token._replace(text=")")]
                bracket = r"\at"
            elif (opener, bracket) == (r"\{", ".") and found and _TABLE.fullmatch(found[-1].text):
                found[place : place + 2] = [found[place]._replace(text=r"\begin{cases}")]
            elif (opener, bracket) == (r"\{", ".") and found and found[-1].text.startswith(r"\end"):
                del found[place]  # a brace that only gathers some equations
            bracket = {">": r"\rangle"}.get(bracket, _BARS.get(bracket, [bracket])[-1])
        found += [token._replace(text=bracket)] * (bracket != ".")
    return found


def _with_tables(tokens: list[Token]) -> list[Token]:
    """Cases and matrices are tables. Any other environment, and one of these around equations, only arranges rows."""
    found: list[Token] = []
    tables: list[bool] = []
    has_relation = False
    for token in tokens:
        if not token.text.startswith((r"\begin{", r"\end{")):
            has_relation = token.text in words.RELATIONS or (has_relation and token.text not in (",", WORD))
            found.append(token)
        elif token.text.startswith(r"\end"):
            found += [token._replace(text="end:")] if tables and tables.pop() else []
        else:
            kind = (table := _TABLE.fullmatch(token.text)) and table[2].removeprefix("d")
            bracketed = bool(found) and found[-1].text in ("(", "[")
            tables.append(
                kind in ("pmatrix", "bmatrix", "vmatrix")
                or bool(kind and (bracketed or (kind == "cases" and has_relation)))
            )
            found += [token._replace(text=f"begin:{kind}")] * tables[-1]
    return found


def _with_bars(tokens: list[Token]) -> list[Token]:
    """A bar opens or closes an absolute value, separates a function's arguments, or says where to evaluate."""
    found: list[Token] = []
    stack = [""]
    for place, token in enumerate(tokens):
        text = token.text
        if text in _BARS:
            opener, closer = _BARS[text]
            after_operand = bool(found) and _ends_an_operand(found[-1].text)
            if stack[-1] == opener and after_operand:
                text = closer
            elif (
                after_operand
                and text == "|"
                and tokens[place + 1 : place + 2]
                and tokens[place + 1].text == "_"
            ):
                text = r"\at"
            else:
                text = opener if _recurs(text, tokens[place + 1 :]) or text != "|" else r"\mid"
        if step_in_depth(text) > 0:
            stack.append(text)
        elif step_in_depth(text) < 0 and len(stack) > 1:
            stack.pop()
        found.append(token._replace(text=text))
    return found


def _ends_an_operand(text: str) -> bool:
    return (
        text in CLOSERS
        or text in words.GREEK
        or text.isalnum()
        or text in ("'", "!", "*")
        or text.startswith(WORD)
    )


def _recurs(bar: str, rest: list[Token]) -> bool:
    """Within the same brackets."""
    depth = 0
    for token in rest:
        if (depth := depth + step_in_depth(token.text)) < 0:
            break
        if token.text == bar and not depth:
            return True
    return False
