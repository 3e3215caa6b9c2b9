"""Estimate how wide TeX will set a formula."""

from __future__ import annotations

import re
from collections.abc import Iterator

TOKEN = re.compile(r"\\(?:begin|end)\{\w+\}|\\\\(?:\[\w+\])?|\\[A-Za-z]+|\\.|\S")
_LARGE = {r"\sum": 1.6, r"\prod": 1.5, r"\min": 1.9, r"\mathop": 0.2}  # limits go above and below
_EMS = {
    **dict.fromkeys(("+", "-", r"\otimes"), 1.22),
    **dict.fromkeys(("=", "<", ">", r"\sim", r"\leq", r"\geq"), 1.33),
    **dict.fromkeys((r"\log", r"\exp", r"\det"), 1.7),
    **dict.fromkeys((r"\cosh", r"\sinh", r"\tanh"), 2.1),
    **dict.fromkeys((r"\left", r"\right", r"\,", r"\middle"), 0.18),
    **dict.fromkeys(
        (r"\hat", r"\mathrm", r"\mathbf", r"\mathbb", r"\mathcal", r"\text", r"\displaystyle"), 0.0
    ),
    **{
        r"\!": -0.17,
        r"\;": 0.28,
        r"\sqrt": 0.95,
        r"\int": 1.1,
        r"\operatorname": 0.2,
        "&": 1.0,
        "(": 0.42,
        ")": 0.42,
    },
}


def width(latex: str) -> float:
    """In em."""
    return _group(iter(TOKEN.findall(latex)))


def _group(tokens: Iterator[str]) -> float:
    widest = row = script = 0.0
    stacked = False
    for token in tokens:
        if token == "}" or token.startswith(r"\end"):
            break
        if token in "_^":
            # A subscript and a superscript share their room, and share it with a large operator.
            size = (0.6 if not stacked else 0.5) * _atom(next(tokens), tokens)
            row, script = row + max(0.0, size - script), max(size, script)
        elif token.startswith("\\\\"):
            widest, row = max(widest, row), 0.0
        else:
            stacked = token in _LARGE
            row, script = row + _atom(token, tokens), _LARGE.get(token, 0.0)
    return max(widest, row)


def _atom(token: str, tokens: Iterator[str]) -> float:
    if token == "{":
        return _group(tokens)
    if token.startswith(r"\begin"):
        return 1.2 + _group(tokens)
    if token == r"\frac":
        return 0.3 + max(_atom(next(tokens), tokens), _atom(next(tokens), tokens))
    return _LARGE.get(token) or _EMS.get(token, 0.76 if token[-1].isupper() or token == r"\Omega" else 0.56)
