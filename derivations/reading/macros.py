"""TeX's tokens, with the macros of the file expanded. Expansion is substitution: nothing is run or loaded."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import islice
from typing import NamedTuple

MOST_ON_A_LINE, MOST_EXPANSION = (
    20_000,
    1_000_000,
)  # tokens that the macros of a line, and of a file, may turn into
DIRECTIVE, END_OF_DIRECTIVE, PARAGRAPH, RUNAWAY = "%", "%%", "\n\n", r"\runaway"


class Token(NamedTuple):
    text: str
    line: int = 0
    spaced: bool = False  # it follows an explicit space, such as \,


class Macro(NamedTuple):
    body: list[Token]
    arguments: int = 0
    default: list[Token] | None = None  # of an optional first argument


# After a number, in prose, % is a percent sign.
_PERCENT = re.compile(
    r"(?s:\$\$.*?\$\$|\\\[.*?\\\]|\\begin\{((?:eq|ali|gat|mul)\w*\*?)\}.*?\\end\{\1\})|\\.|(\d ?)%(?=.*(?:\$|\\\[))(?! ?assume)|%.*"
)
_QUOTED = re.compile(r"(?m)(?:^[ \t]*>.*\n?)+")
_TOKEN = re.compile(
    r"""(?P<fenced>^[ \t]*```+[ \t]*\{?math\}?[^\n]*\n(?:[ \t]*:\w+:[^\n]*\n)*(?P<maths>.*?)^[ \t]*```+)
    |(?P<directive>(?:%+|<!--)[ \t]*%?[ \t]*
        (?P<word>(?i:assume)[ \t]*:|given[ \t]*(?=$|-->)|step[ ]\d+:[ ](?=given|part[ ]of|\w+[ ]from[ ]\d))
        (?P<rest>[^\n]*?)(?:-->|$))
    |(?P<skipped>^[ \t]*(?P<fence>```+|~~~+)[^\n]*\n.*?^[ \t]*(?P=fence)|`[^`'\n]+`|<!--.*?-->|%[^\n]*(?:\n[ \t]*(?=[^\s%]))?
        |\\begin\{(?P<raw>verbatim|comment|lstlisting|minted)\}.*?\\end\{(?P=raw)\}|\\verb(?P<bar>[^\w\s])[^\n]*?(?P=bar)
        |\\iffalse\b.*?\\(?:fi|else)\b|\\end\{document\}.*)
    |(?P<paragraph>\n[ \t]*(?=\n))|(?P<space>\n|[^\S\n]+)
    |\\(?:begin|end)[ ]*\{[a-zA-Z*]+\}|\\[a-zA-Z]+|\\.|\$\$|:=|=:|\.\.\.?|\#\d|.""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_SIGNS = dict(
    zip(
        "−–×·⋅≃≈≡≤≥≠∝∼∈→±∓∞∫∑∏∂⟨⟩⊗…ϕϵ²³½",
        [
            r"-",
            r"-",
            r"\times",
            r"\cdot",
            r"\cdot",
            r"\simeq",
            r"\approx",
            r"\equiv",
            r"\le",
            r"\ge",
            r"\ne",
            r"\propto",
            r"\sim",
            r"\in",
            r"\to",
            r"\pm",
            r"\mp",
            r"\infty",
            r"\int",
            r"\sum",
            r"\prod",
            r"\partial",
            r"\langle",
            r"\rangle",
            r"\otimes",
            r"\dots",
            r"\phi",
            r"\epsilon",
            r"^2",
            r"^3",
            r"\frac12",
        ],
        strict=True,
    )
)
# Other spellings of what the grammar knows, from amsmath and from the packages physics, mathtools, bm and dsfont.
_PRELUDE = r"""
\def\underset#1#2{#2_{#1}} \def\overset#1#2{#2^{#1}} \def\stackrel#1#2{#2^{#1}} \def\mathop#1{{#1}} \def\mathrel#1{#1}
\def\substack#1{#1} \def\boxed#1{#1} \def\ensuremath#1{#1} \def\smash#1{#1} \def\mathclap#1{#1} \def\lefteqn#1{#1}
\def\textcolor#1#2{#2} \def\color#1{} \def\label#1{} \def\phantom#1{} \def\hphantom#1{} \def\vphantom#1{} \def\vspace#1{}
\def\hspace#1{\quad} \def\intertext#1{\\} \def\shortintertext#1{\\} \def\cancel#1{{#1}} \def\nicefrac{\frac} \def\sfrac{\frac}
\newcommand\xrightarrow[2][]{\to_{#1 #2}} \def\eqno{\quad} \def\iint{\int\int} \def\iiint{\int\int\int}
\def\dd{\mathrm{d}} \def\qty{}
\def\abs#1{\lvert #1 \rvert} \def\norm#1{\lVert #1 \rVert} \def\expval#1{\langle #1 \rangle} \def\ev{\expval}
\def\order#1{O(#1)} \def\vb{\mathbf} \def\openone{\mathbb{1}} \def\ast{*} \def\star{*} \def\xspace{}
"""


def lex(text: str, line: int = 1) -> Iterator[Token]:
    """Comments and code are left out. A comment that speaks to the checker comes between two marks."""
    for match in _TOKEN.finditer(text):
        found = match[0]
        if match["fenced"]:
            inside = lex(match["maths"], line + text.count("\n", match.start(), match.start("maths")))
            yield from (Token(r"\[", line), *inside, Token(r"\]", line))
        elif match["directive"]:
            yield from (Token(DIRECTIVE, line), Token(match["word"].lower().strip(": \t"), line))
            yield from (*lex(match["rest"], line), Token(END_OF_DIRECTIVE, line))
        elif match["paragraph"] or match["space"]:
            yield Token(PARAGRAPH if match["paragraph"] else " ", line)
        elif not found.isascii() and (spelled := _spelled(found)):
            yield from lex(spelled, line)
        elif not match["skipped"]:
            yield Token(found if len(found) < 3 else found.replace(" ", ""), line)
        line += found.count("\n")


def _spelled(character: str) -> str | None:
    if greek := re.fullmatch(r"GREEK (SMALL|CAPITAL) LETTER (\w+)", unicodedata.name(character[-1], "")):
        name = greek[2].lower().replace("lamda", "lambda")
        return "\\" + (name if greek[1] == "SMALL" else name.title())
    return _SIGNS.get(character)


class Stream:
    """Tokens to be taken from the front, and put back there."""

    def __init__(self, tokens: Iterable[Token]) -> None:
        self._stack = list(tokens)[::-1]

    def __len__(self) -> int:
        return len(self._stack)

    def take(self) -> Token:
        return self._stack.pop() if self._stack else Token("")

    def put(self, tokens: list[Token]) -> None:
        self._stack += reversed(tokens)

    def peek(self) -> str:
        """The next token but spaces, which are dropped."""
        while self._stack and self._stack[-1].text == " ":
            self._stack.pop()
        return self._stack[-1].text if self._stack else ""

    def skip(self, text: str) -> bool:
        return self.peek() == text and bool(self.take())

    def until(self, closer: str) -> list[Token]:
        """Up to the closer that stands outside all braces, which is dropped."""
        found, depth = [], 0
        while self._stack and ((token := self.take()).text != closer or depth):
            depth += (token.text == "{") - (token.text == "}")
            found.append(token)
        return found

    def argument(self) -> list[Token]:
        return self.until("}") if self.skip("{") else [self.take()]

    def optional(self) -> list[Token] | None:
        return self.until("]") if self.skip("[") else None


def joined(tokens: Iterable[Token]) -> str:
    return "".join(token.text for token in tokens)


def _definition(command: str, stream: Stream, macros: dict[str, Macro]) -> tuple[str, Macro] | None:
    if command in (r"\newcommand", r"\renewcommand", r"\providecommand", r"\DeclareRobustCommand"):
        stream.skip("*")
        name, count = joined(stream.argument()).strip(), joined(stream.optional() or []).strip()
        default = stream.optional()
        new = Macro(stream.argument(), int(count) if re.fullmatch("[1-9]", count) else 0, default)
        return name, macros.get(name, new) if command == r"\providecommand" else new
    if command in (r"\def", r"\gdef"):
        name, pattern = stream.argument()[0].text, joined(stream.until("{")).strip()
        stream.put([Token("{")])
        body = stream.argument()
        # TeX lets other text stand between the parameters. Such a macro stays unknown.
        return name, Macro(body if re.fullmatch(r"(#\d)*", pattern) else [Token(RUNAWAY)], pattern.count("#"))
    if command == r"\let":
        name = joined(stream.argument())
        stream.skip("=")
        meaning = stream.argument()
        return name, macros.get(joined(meaning), Macro([token._replace(spaced=True) for token in meaning]))
    if command == r"\DeclareMathOperator":
        stream.skip("*")
        return joined(stream.argument()).strip(), Macro(
            [*lex(r"\operatorname{"), *stream.argument(), Token("}")]
        )
    if command == r"\DeclarePairedDelimiter":
        named, left, right = (stream.argument() for _ in range(3))
        return joined(named).strip(), Macro(
            [Token(r"\left"), *left, Token("#1"), Token(r"\right"), *right], 1
        )
    return None


def _expanded(stream: Stream, macros: dict[str, Macro]) -> Iterator[Token]:
    spent, uses = 0, Counter[int]()
    while len(stream):
        token = stream.take()
        if token.spaced or not token.text.startswith("\\"):  # \let has marked the old meaning of a name
            yield token._replace(spaced=False)
        elif token.text in (r"\newenvironment", r"\renewenvironment"):
            name, opening = _definition(r"\newcommand", stream, macros) or ("", Macro([]))
            macros |= {rf"\begin{{{name}}}": opening, rf"\end{{{name}}}": Macro(stream.argument())}
        elif found := _definition(token.text, stream, macros):
            macros[found[0]] = found[1]
        elif (macro := macros.get(token.text)) is None:
            yield token
        elif spent > MOST_EXPANSION or uses[token.line] > MOST_ON_A_LINE:
            yield token._replace(text=RUNAWAY)
        else:
            body = _substituted(macro, stream, token.line)
            spent += len(body) + 1
            uses[token.line] += len(body) + 1
            stream.put(body)


def _substituted(macro: Macro, stream: Stream, line: int) -> list[Token]:
    given = []
    if macro.arguments:
        stream.skip("*")
    if macro.default is not None:
        first = stream.optional()
        given.append([token._replace(line=line) for token in macro.default] if first is None else first)
    given += [stream.argument() for _ in range(macro.arguments - len(given))]
    values = {f"#{place}": tokens for place, tokens in enumerate(given, 1)}
    body = (new for token in macro.body for new in values.get(token.text, [token._replace(line=line)]))
    return list(islice(body, MOST_ON_A_LINE))


@cache
def _prelude() -> dict[str, Macro]:
    macros: dict[str, Macro] = {}
    list(_expanded(Stream(lex(_PRELUDE)), macros))
    return macros


def tokens_of(text: str, macros: dict[str, Macro] | None = None, line: int = 1) -> Iterator[Token]:
    """`macros` are those known so far, and gain the text's own."""
    macros = {} if macros is None else macros
    macros.update({**_prelude(), **macros})
    return _expanded(Stream(lex(text, line)), macros)


def with_percent_signs(document: str) -> str:
    """And without the marks of a Markdown quotation around a display."""
    document = _QUOTED.sub(
        lambda match: re.sub(r"(?m)^[> \t]+", "", match[0]) if "$$" in match[0] else match[0], document
    )
    return _PERCENT.sub(lambda match: rf"{match[2]}\%" if match[2] else match[0], document)
