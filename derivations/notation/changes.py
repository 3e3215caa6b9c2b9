"""Colour what a formula has that the one before it had not. They are compared as they are typeset, term by term."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from difflib import SequenceMatcher

from derivations.notation.width import TOKEN, width

COLOUR = "#C8500A"  # legible on white and on black
_PIECES = re.compile(rf"\\(?:text|mathrm|operatorname)\{{[^{{}}]*\}}|\\sqrt\[\w+\]|{TOKEN.pattern}|\s+")
_BETWEEN_TERMS = re.compile(r"[-+=,&<>]|\\\\.*|\\quad|\\displaystyle|\\middle\||\\[lg]eq|\\text\{.*")
_MACRO = re.compile(r"\\[A-Za-z]+(\[\w+\])?")
_SPACE = re.compile(r"\s+|\\[,;!]")
_TAKES = {r"\frac": 2, r"\binom": 2} | dict.fromkeys(
    (r"\sqrt", r"\hat", r"\bar", r"\tilde", r"\mathbf", r"\mathbb", r"\mathcal", r"\mathop", r"\mathrm"), 1
)
_SMALL = 3.5  # em: a narrower factor is coloured whole


@dataclass(frozen=True)
class _Factor:
    """A symbol with its scripts and arguments. `parts` are bare TeX, and the contents of its brackets and braces."""

    parts: tuple[str | tuple[_Factor, ...], ...]

    def __str__(self) -> str:
        return "".join(part if isinstance(part, str) else _text(part) for part in self.parts)

    @property
    def frame(self) -> tuple[str, ...]:
        return tuple(part if isinstance(part, str) else "" for part in self.parts)


_Factors = tuple[_Factor, ...]


def _text(factors: _Factors) -> str:
    return "".join(map(str, factors))


def _parsed(tokens: Iterator[str]) -> tuple[_Factors, str]:
    """Up to the token that closes this group, which comes with them."""
    factors: list[_Factor] = []
    awaited = 0
    for token in tokens:
        token += next(tokens) if token in (r"\left", r"\right", r"\middle") else ""
        if token == "}" or re.match(r"\\end\{|\\right(?!arrow)", token):
            return tuple(factors), token
        opens = token == "{" or re.match(r"\\begin\{|\\left(?!arrow)", token)
        parts: tuple[str | _Factors, ...] = (token, *_parsed(tokens)) if opens else (token,)
        is_argument = token == "{" and factors and _MACRO.fullmatch(factors[-1].frame[-1])
        if factors and (awaited or is_argument or token in ("_", "^", "'", r"\limits")):
            parts = factors.pop().parts + parts
        factors.append(_Factor(parts))
        awaited += _TAKES.get(token, token in ("_", "^")) - bool(awaited and not token.isspace())
    return tuple(factors), ""


def _terms(factors: _Factors) -> list[_Factors]:
    """Each sign, and each break between rows, stands as a term of its own."""
    terms: list[_Factors] = [()]
    for factor in factors:
        if _BETWEEN_TERMS.fullmatch(factor.frame[0]):
            terms += [(factor,), ()]
        else:
            terms[-1] += (factor,)
    return terms


def _likeness(one: _Factors, other: _Factors) -> float:
    return SequenceMatcher(
        None, TOKEN.findall(_text(one)), TOKEN.findall(_text(other)), autojunk=False
    ).ratio()


def _coloured(text: str) -> str:
    return rf"{{\color{{{COLOUR}}} {text}}}" if text else ""


def _sum(new: _Factors, old: _Factors) -> str:
    terms, earlier = _terms(new), _terms(old)
    ours, theirs = ({_text(term).strip() for term in each} for each in (terms, earlier))
    gone = [term for term in earlier if _text(term).strip() not in ours]
    texts = []
    for term in terms:
        if (text := _text(term)).strip() in theirs or not term or _BETWEEN_TERMS.fullmatch(term[0].frame[0]):
            texts.append(text)
        else:
            texts.append(_product(term, max(gone, key=lambda other: _likeness(term, other), default=())))
    return "".join(texts)


def _product(new: _Factors, old: _Factors) -> str:
    ours, theirs = set(new), set(old)
    text = run = ""
    for factor in new:
        rivals = [other for other in old if other not in ours and other.frame == factor.frame]
        if _SPACE.fullmatch(str(factor)):
            text, run = (text, run + str(factor)) if run else (text + str(factor), run)
        elif factor in theirs:
            text, run = text + _coloured(run) + str(factor), ""
        elif rivals and width(str(factor)) > _SMALL:
            rival = max(rivals, key=lambda other: _likeness((factor,), (other,)))
            pairs = zip(factor.parts, rival.parts, strict=True)
            inside = tuple(a if isinstance(a, str) or isinstance(b, str) else _sum(a, b) for a, b in pairs)
            marked = str(replace(factor, parts=inside))
            # A bracket that has only lost something is coloured whole.
            text, run = (
                (text + _coloured(run) + marked, "") if marked != str(factor) else (text, run + marked)
            )
        else:
            run += str(factor)
    return text + _coloured(run)


def marked(new: str, old: str) -> str:
    """The TeX `new`, with its changes from `old` in colour."""
    after, before = (_parsed(iter(_PIECES.findall(text)))[0] for text in (new, old))
    return _sum(after, before)
