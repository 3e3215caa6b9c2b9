"""Our LaTeX, read aloud for a terminal."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator

import sympy as sp

from derivations.notation.latex import latex
from derivations.notation.width import TOKEN

_SIGNS = {
    "sum": "Σ", "prod": "Π", "int": "∫", "partial": "∂", "infty": "∞", "top": "ᵀ", "prime": "′", "dots": "…", "ldots": "…",
    "otimes": " ⊗ ", "times": " × ", "cdot": "·", "pm": "±", "mp": "∓", "wedge": " ∧ ", "vee": " ∨ ",
    "leq": " ≤ ", "le": " ≤ ", "geq": " ≥ ", "ge": " ≥ ", "neq": " ≠ ", "ne": " ≠ ", "ll": " ≪ ", "gg": " ≫ ", "in": " ∈ ",
    "simeq": " ≃ ", "approx": " ≈ ", "sim": " ~ ", "propto": " ∝ ", "equiv": " ≡ ", "to": " → ", "mid": " | ",
    "langle": "⟨", "rangle": "⟩", "lVert": "‖", "rVert": "‖", "lvert": "|", "rvert": "|", "{": "{", "}": "}",
    "lambda": "λ", "Lambda": "Λ", "varphi": "φ", "varepsilon": "ε", "vartheta": "θ", "varrho": "ρ", "ell": "ℓ",
    "quad": "   ", ",": " ", ";": " ", " ": " ",
    **dict.fromkeys(("left", "right", "middle", "big", "Big", "!", "displaystyle", "textstyle", "limits"), ""),
}  # fmt: skip
_FONTS = ("mathrm", "mathbf", "mathbb", "mathcal", "operatorname", "mathop", "substack", "mathsf", "mathfrak")
_ACCENTS = {"hat": "\u0302", "tilde": "\u0303", "bar": "\u0304", "dot": "\u0307", "check": "\u030c"}
_BELOW, _ABOVE = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉"), str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


def plain_text(expr: sp.Basic) -> str:
    return from_latex(latex(expr))


def from_latex(formula: str) -> str:
    words = re.sub(r"\\text\{([^}]*)\}", lambda match: "{" + match[1].replace(" ", r"\;") + "}", formula)
    text = re.sub(" +", " ", _group(iter(TOKEN.findall(words))))
    return re.sub(r"(?<=[(\[{⟨]) | (?=[)\]}⟩,;])", "", re.sub(r"(^|[(\[{=,≥≈] ?) ?− ", r"\1−", text)).strip()


def from_prose(text: str) -> str:
    """Text with $formulas$ in it."""
    return re.sub(r"\$([^$]*)\$", lambda match: from_latex(match[1]), text)


def _group(tokens: Iterator[str]) -> str:
    text = ""
    for token in tokens:
        if token == "}" or token.startswith(r"\end"):
            break
        if token not in "_^":
            text += _atom(token, tokens)
            continue
        script, trailing = _atom(next(tokens), tokens).strip(), " " if text.endswith(" ") else ""
        if script.isdigit() or script.strip("′") in ("ᵀ", ""):
            script = script.translate(_BELOW if token == "_" else _ABOVE)
        elif (
            token == "^"
            and len(script) > 1
            and re.search(r"\be ?$", text)
            and re.fullmatch(r"[\w √]+", script)
        ):
            script = f"^({script})"
        else:
            script = token + _bracketed(
                script if " + " in script or " − " in script else script.replace(" ", "")
            )
        text = text.rstrip() + script + (trailing or " " * (not script[-1].isdigit()))
    return text


def _bracketed(text: str) -> str:
    text = inner = text.strip()
    while (shorter := re.sub(r"\([^()]*\)|\{[^{}]*\}", "", inner)) != inner:
        inner = shorter
    return f"({text})" if re.search(r"[ /=+−,~]", inner) else text


def _atom(token: str, tokens: Iterator[str]) -> str:
    def argument() -> str:
        return _atom(next(tokens), tokens)

    if token == "{":
        return _group(tokens)
    if token.startswith(r"\begin"):
        return f"{{{_group(tokens)}}}" if "cases" in token else _group(tokens)
    if token.startswith("\\\\"):
        return "; "
    if not token.startswith("\\"):
        return {"+": " + ", "-": " − ", "=": " = ", "<": " < ", ">": " > ", "&": " ", ",": ", "}.get(
            token, token
        )
    name = token[1:]
    if name in ("frac", "tfrac"):
        return f" {_bracketed(argument())}/{_bracketed(argument())} "
    if name == "sqrt":
        return f"√{_bracketed(argument())}"
    if name in _ACCENTS:
        return argument() + _ACCENTS[name]
    if name == "binom":
        return f" C({argument()}, {argument()}) "
    if name in _FONTS:
        return f" {argument()} " if name == "operatorname" else argument()
    if name in _SIGNS:
        return _SIGNS[name]
    try:
        return unicodedata.lookup(f"GREEK {'CAPITAL' if name[0].isupper() else 'SMALL'} LETTER {name}")
    except KeyError:
        return f" {name} "
