"""A user's text in a LaTeX document."""

_ESCAPES = {character: f"\\{character}" for character in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "–": "--",
    "—": "---",
    # After a row's \\, these would be read as its options.
    "[": "{[}",
    "*": "{*}",
}
_ACCENTED = set(map(chr, range(0xC0, 0x100))) - set("ÐÞðþ×÷")


def escaped(words: str) -> str:
    """What pdflatex may have no glyph for is shown by its code point."""
    return "".join(
        _ESCAPES.get(character)
        or (
            character
            if " " <= character <= "~" or character in _ACCENTED
            else f"{{[}}U+{ord(character):04X}]"
        )
        for character in " ".join(words.split())
    )
