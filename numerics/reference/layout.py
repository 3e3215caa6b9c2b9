"""Entries as sections of columns that fit a width, in text and in LaTeX."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from numerics.api.records import named_ends
from numerics.io.grids import GAP, Grid
from numerics.io.tabular import flattened
from numerics.io.typesetting import escaped
from numerics.reference.storage import INPUTS, VALUES, Fields, inputs_of

_TEXT_WIDTH, _LATEX_WIDTH = 120, 88

# The names that are set as formulas. A list's entries add a subscript.
SYMBOLS = {
    "alpha": r"\alpha",
    "beta": r"\beta",
    "kappa": r"\kappa",
    "hidden": "K",
    "energy": "e",
    "rademacher": "R",
    "capacity": r"\alpha_c",
    "constant": "C",
    "chi": r"\chi",
    "Omega": r"\Omega",
    "Delta": r"\Delta",
    "y": "y",
    "q0": "q_0",
    "q1": "q_1",
    "q_diagonal": r"q_\mathrm{diag}",
    "q_off_diagonal": r"q_\mathrm{off}",
    "q_w_hat": r"\hat q_w",
    "q_u_hat": r"\hat q_u",
    "chi_u_hat": r"\hat\chi_u",
    "q0_hat": r"\hat q_0",
    "beta_star": r"\beta^*",
    "b_star": "b^*",
}


@dataclass(frozen=True)
class Section:
    """Entries that differ in one input, which is the first column."""

    inputs: dict[str, str]
    note: str
    columns: dict[str, list[str]]

    def blocks(self, width: int) -> Iterator[dict[str, list[str]]]:
        """The columns in order, as many at a time as fit in `width` characters, each time with the first."""
        key, *names = self.columns
        sizes = {name: max(map(len, [name, *cells])) + GAP for name, cells in self.columns.items()}
        block = [key]
        for name in names:
            if len(block) > 1 and sum(sizes[part] for part in (*block, name)) > width + GAP:
                yield {part: self.columns[part] for part in block}
                block = [key]
            block.append(name)
        yield {part: self.columns[part] for part in block}


def _shared(entry: Fields) -> tuple[dict[str, str], str]:
    inputs = {name: str(entry[name]) for name in inputs_of(entry)[:-1]}
    if entry["quantity"] == "instability":
        inputs = {"line": "de Almeida-Thouless", **inputs}
    proof = "certified" if entry["certified"] else "not certified"
    return inputs, f"{entry['digits']} digits, {proof}: {entry['method']}."


def _row(entry: Fields) -> Fields:
    quantity = entry["quantity"]
    names = (INPUTS[quantity][-1], *VALUES[quantity], "error_estimate", "branch", "status")
    row = flattened({name: entry[name] for name in names if entry.get(name) is not None})
    if quantity == "teacher" and row.get("q0") == row["overlap"]:
        del row["q0"]
    # The columns of a list count from 1, but the paper's overlaps from 0.
    return {{"q_1": "q0", "q_2": "q1"}.get(name, name): cell for name, cell in row.items()}


def sections(entries: Sequence[Fields]) -> Iterator[Section]:
    for (_, inputs, note), group in groupby(entries, lambda entry: (entry["quantity"], *_shared(entry))):
        rows = list(map(_row, group))
        names = sorted(dict.fromkeys(name for row in rows for name in row), key="status".__eq__)
        columns = {name: [str(row.get(name, "")) for row in rows] for name in names}
        status = f" Status: {columns.pop('status')[0]}." if len(set(columns.get("status", ()))) == 1 else ""
        yield Section(inputs, note + status, columns)


def entry_rows(entry: Fields) -> list[tuple[str, str]]:
    """As a record has them."""
    rows: Fields = {}
    for name, value in named_ends(entry).items():
        if name not in ("format", "quantity") and value is not None:
            rows |= value if isinstance(value, dict) else {name: value}
    rows["certified"] = "yes" if entry["certified"] else "no"
    cells = ("  ".join(map(str, row)) if isinstance(row, list) else str(row) for row in rows.values())
    return list(zip(rows, cells, strict=True))


def block_text(block: dict[str, list[str]]) -> str:
    return repr(Grid.of(block))


def text(entries: Sequence[Fields]) -> str:
    parts = []
    for section in sections(entries):
        parts.append(", ".join(map(" ".join, section.inputs.items())) + f"\n{section.note}")
        parts += map(block_text, section.blocks(_TEXT_WIDTH))
    return "\n\n".join(part.strip("\n") for part in parts)


def html(entries: Sequence[Fields]) -> str:
    grids = (
        Grid.of(
            section.columns,
            f"{', '.join(map(' '.join, section.inputs.items()))}. {section.note}".removeprefix(". "),
        )
        for section in sections(entries)
    )
    return "".join(grid._repr_html_() for grid in grids)


def symbol(name: str) -> str | None:
    """The formula for a name, if it has one."""
    if name in SYMBOLS:
        return f"${SYMBOLS[name]}$"
    match = re.fullmatch(r"(y|Omega)_(\d)", name, re.ASCII)
    return match and f"${SYMBOLS[match[1]]}_{match[2]}$"


def _latex_name(name: str) -> str:
    return symbol(name) or escaped(name.replace("_", " "))


def latex_cell(cell: str, text: Callable[[str], str] = escaped) -> str:
    if match := re.fullmatch(r"(-?[\d.]+)(?:e([+-]?\d+))?", cell, re.ASCII):
        return f"${match[1]}" + (rf"\times10^{{{int(match[2])}}}$" if match[2] else "$")
    return r"$\infty$" if cell == "inf" else text(cell)


def latex(title: str, entries: Sequence[Fields]) -> str:
    lines = [
        r"\documentclass{article}",
        r"\usepackage[margin=2cm]{geometry}",
        r"\usepackage{longtable}",
        r"\setlength{\LTleft}{0pt}",
        r"\begin{document}",
        rf"\section*{{{escaped(title)}}}",
    ]
    for section in sections(entries):
        model = ", ".join(
            f"{symbol(name)} = {latex_cell(value)}" if symbol(name) else f"{name}: {escaped(value)}"
            for name, value in section.inputs.items()
        )
        for number, block in enumerate(section.blocks(_LATEX_WIDTH)):
            lines += ["", rf"\begin{{longtable}}{{{'l' * len(block)}}}"]
            head = r"\hline " + " & ".join(map(_latex_name, block)) + r"\rule{0pt}{2.6ex} \\ \hline"
            if not number:
                # Inside the table, the heading cannot be left alone at the foot of a page.
                words = rf"\parbox[b]{{0.97\textwidth}}{{\textbf{{{model}}}\par {escaped(section.note)}}}"
                lines += [
                    rf"\multicolumn{{{len(block)}}}{{l}}{{\rlap{{{words}}}}} \\[1ex]",
                    rf"{head} \endfirsthead",
                ]
            lines.append(rf"{head} \endhead")
            lines += [" & ".join(map(latex_cell, row)) + r" \\" for row in zip(*block.values(), strict=True)]
            lines += [r"\hline", r"\end{longtable}"]
    return "\n".join([*lines, r"\end{document}", ""])
