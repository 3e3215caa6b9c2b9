"""A whole derivation, as text for a terminal or as a stand-alone LaTeX appendix."""

from __future__ import annotations

import textwrap
from collections.abc import Mapping
from dataclasses import dataclass

from derivations.appendix.directives import directives
from derivations.appendix.prose import sentence
from derivations.notation.layout import aligned_rows
from derivations.notation.text import from_latex, from_prose
from derivations.step import Line, Step

_PREAMBLE = r"""\documentclass[11pt,a4paper]{article}
\usepackage[margin=2.5cm]{geometry}
\usepackage{amsmath,amssymb}
\numberwithin{equation}{section}
\allowdisplaybreaks
\setlength{\emergencystretch}{4em}
\begin{document}
\appendix
% To include this in a thesis, copy from here to the end of the document; it needs amsmath and amssymb.
"""
_DIRECTIVES = """% The comments that start with "step" or "assume" let `rademacher check` test each line against the one it comes from.
"""

_SAMPLES = r"""There are $m = \alpha d$ samples $X_\mu$ in $d$ dimensions, with labels $y_\mu$. A sample with
field $z$ has the cost $V(y \mid z)$, and the weight $\mathcal{I}(y \mid z) = e^{-\beta V(y \mid z)}$ at inverse temperature
$\beta$. """
_NOTATION = r"""The variables $\xi_i$ and $u$ are unit Gaussians unless stated otherwise, $\mathbb{E}$ averages everything
to its right within a term, and braces denote a family of independent variables. We write $H(t) = \int_t^\infty D\xi$ for
the Gaussian tail, and $H(s, t) = H(s) - H(t)$. A capital letter that is defined below an equation abbreviates a part of
that equation only."""
_NUMBERS = r""" Numbers in square brackets are those of the corresponding equations in Abbara, Aubin, Krzakala and
Zdeborov\'a, \emph{Rademacher complexity and spin glasses}, arXiv:1912.02729."""

_OPENINGS = {
    "T": "Consider first the trace,",
    "D": "The determinant that we need is",
    r"\Psi_w^{(r)}": "The prior term is",
    r"\Psi_\mathrm{out}^{(r)}": "The constraint term is",
}
_STARTS = {"definition": "By definition,", "cited": "We cite", "postulated": "We postulate", None: "Consider"}


@dataclass(frozen=True)
class Section:
    """`title`, `opening` and `closing` are LaTeX."""

    title: str
    lines: tuple[Line, ...]
    opening: str = ""
    closing: str = ""


@dataclass(frozen=True, repr=False)
class Derivation:
    """What `derive` and `write_up` return. It prints as text, and renders in Jupyter."""

    _title: str
    _sections: tuple[Section, ...]
    _is_a_readers: bool = False

    @property
    def steps(self) -> tuple[Step, ...]:
        """Every step, in reading order."""
        return tuple(line for section in self._sections for line in section.lines if isinstance(line, Step))

    def __repr__(self) -> str:
        parts = [from_prose(self._title).upper()]
        for section in self._sections:
            title = from_prose(section.title)
            parts += [f"\n{title}\n{'─' * len(title)}", _wrapped(section.opening)]
            for line in section.lines:
                step = isinstance(line, Step) and line
                rows = [f"    {from_latex(row)}" for row in aligned_rows(line.name, line.expr)]
                lead = [f"{step.rule.title} ({step.caption})"] if step else []
                parts.append("\n".join([*lead, *rows, *([f"    {step.check()}"] if step else [])]))
            parts.append(_wrapped(section.closing))
        return "\n\n".join(filter(None, parts))

    def _repr_markdown_(self) -> str:
        parts = []
        for section in self._sections:
            lines = (line._shown() for line in section.lines)
            parts += [f"### {section.title}", section.opening, *lines, section.closing]
        return "\n\n".join(filter(None, parts))

    def latex(self) -> str:
        """A whole document, for pdflatex."""
        lines, ours = [line for section in self._sections for line in section.lines], not self._is_a_readers
        comments = directives(lines) if ours else {}
        notation = _SAMPLES * ours + _NOTATION + _NUMBERS * any(line.equation for line in lines)
        parts = [rf"{_PREAMBLE}{_DIRECTIVES * ours}\section{{{self._title}}}", notation]
        for section in self._sections:
            body = [
                section.opening,
                *(_paragraph(line, comments.get(line)) for line in section.lines),
                section.closing,
            ]
            parts += [rf"\subsection{{{section.title}}}", "\n".join(filter(None, body))]
        return "\n\n".join([*parts, "\\end{document}\n"])


def of_chains(title: str, chains: Mapping[str, Line]) -> Derivation:
    """A section for each of a reader's last lines, with the steps to it that no earlier section has. Titles are LaTeX."""
    told, sections = set[Line](), []
    for heading, last in chains.items():
        sections.append(
            Section(heading, tuple(line for line in dict.fromkeys(last.lines) if line not in told))
        )
        told.update(last.lines)
    return Derivation(title, tuple(sections), True)


def _wrapped(prose: str) -> str:
    return textwrap.fill(from_prose(prose), 110)


def _paragraph(line: Line, comment: str | None) -> str:
    """A reader's own line has no comment."""
    if isinstance(line, Step):
        lead = sentence(line, own=comment is None)
    else:
        lead = _OPENINGS.get(line.name, "") if comment else _STARTS[line.origin]
    if line.equation and lead:
        lead = f"{lead.rstrip(':,')}~[{line.equation}]{lead[len(lead.rstrip(':,')) :]}"
    first, *rest = aligned_rows(line.name, line.expr, punctuated=True)
    rows = [first, *(rf"{row} \notag" for row in rest)]
    return f"{lead}\n{comment or '%'}\n\\begin{{align}}\n" + " \\\\\n".join(rows) + "\n\\end{align}"
