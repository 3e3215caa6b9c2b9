"""The plot of a sweep: a panel for each headline value."""

from __future__ import annotations

import io
import math
from collections.abc import Sequence
from fractions import Fraction
from typing import TYPE_CHECKING

from numerics.api.records import Record
from numerics.io.files import legible
from numerics.io.tabular import flattened

if TYPE_CHECKING:
    from matplotlib.figure import Figure

LABELS = {
    "rademacher": "Rademacher complexity",
    "free_energy": "free energy",
    "energy": "energy",
    "entropy": "entropy",
    "overlap": "overlap",
    "gibbs_error": "Gibbs error",
    "bayes_error": "Bayes error",
}
MODEL = (
    "weights",
    "cost",
    "activation",
    "labels",
    "tree",
    "spectrum",
    "ansatz",
    "kappa",
    "beta",
    "hidden",
    "branch",
)


def figure(curve: Sequence[Record], failed: Sequence[Fraction], log: bool) -> Figure:
    from matplotlib.figure import Figure

    rows = [record.to_dict() for record in curve]
    solved = {Fraction(row["alpha"]): row for row in rows}
    # A failed point breaks the line, which would otherwise claim a value there.
    low, high = min(solved), max(solved)
    alphas = sorted([*solved, *(alpha for alpha in failed if low < alpha < high)])
    names = [name for name in LABELS if any(row.get(name) is not None for row in rows)]

    drawing = Figure(figsize=(6.2, 1.7 + 1.6 * len(names)))
    panels = drawing.subplots(len(names), sharex=True, squeeze=False)[:, 0]
    for panel, name in zip(panels, names, strict=True):
        cells = [flattened({name: solved.get(alpha, {}).get(name)}) for alpha in alphas]
        for column in dict.fromkeys(key for cell in cells for key in cell):
            values = [math.nan if cell.get(column) is None else float(cell[column]) for cell in cells]
            panel.plot(list(map(float, alphas)), values, marker="o", markersize=3 if len(rows) < 100 else 1)
        panel.set(ylabel=LABELS[name], xscale="log" if log else "linear")
    panels[-1].set_xlabel(r"samples per dimension $\alpha$")
    drawing.align_ylabels()

    model = {
        name: " / ".join(dict.fromkeys(row[name] for row in rows))
        for name in MODEL
        if all(isinstance(row.get(name), str) for row in rows)
    }
    title = ", ".join(f"{name} {value[:24]}" for name, value in model.items())
    panels[0].set_title(legible(title).replace("$", r"\$"), fontsize="small", wrap=True)
    return drawing


def image(curve: Sequence[Record], failed: Sequence[Fraction], log: bool, kind: str) -> bytes:
    """The plot as the content of a png, pdf or svg file."""
    from matplotlib import rc_context

    from numerics.io.style import plot_style

    content = io.BytesIO()
    with rc_context(plot_style()):
        figure(curve, failed, log).savefig(content, format=kind, dpi=200)
    return content.getvalue()
