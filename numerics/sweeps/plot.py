"""The plot of a sweep: a panel for each headline value."""

from __future__ import annotations

import io
import math
from collections.abc import Sequence
from fractions import Fraction
from typing import TYPE_CHECKING, Any

from numerics.api.records import Record, named_ends
from numerics.io.files import legible
from numerics.io.tabular import flattened

if TYPE_CHECKING:
    from matplotlib.figure import Figure

LABELS = {
    "rademacher": "Rademacher complexity",
    "free_energy": "free energy",
    "energy": "energy",
    "entropy": "entropy",
    "capacity": "capacity",
    "overlap": "overlap",
    "gibbs_error": "Gibbs error",
    "bayes_error": "Bayes error",
}
MODEL = (
    "alpha",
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


_AXES = {
    "alpha": r"samples per dimension $\alpha$",
    "kappa": r"margin $\kappa$",
    "beta": r"inverse temperature $\beta$",
}


def headlines(curve: Sequence[Record]) -> list[str]:
    """Those of the `LABELS` that every record has, or failing that, any."""
    every, some = (
        [n for n in LABELS if test(vars(r).get(n) is not None for r in curve)] for test in (all, any)
    )
    return every or some


def draw(
    axes: Any,
    curve: Sequence[Record],
    failed: Sequence[Fraction],
    log: bool,
    parameter: str,
    name: str,
    **style: Any,
) -> None:
    solved = {getattr(record, parameter): flattened(named_ends(record.to_dict())) for record in curve}
    # A failed point breaks the line, which would otherwise claim a value there.
    low, high = min(solved), max(solved)
    points = sorted([*solved, *(point for point in failed if low < point < high)])
    cells = (solved.get(point, {}).get(name) for point in points)
    values = [math.nan if cell is None else float(Fraction(cell)) for cell in cells]
    axes.plot(
        list(map(float, points)),
        values,
        **{"marker": "o", "markersize": 3 if len(curve) < 100 else 1} | style,
    )
    axes.set(xlabel=_AXES[parameter], ylabel=LABELS.get(name, name), **({"xscale": "log"} if log else {}))


def figure(
    curve: Sequence[Record], failed: Sequence[Fraction], log: bool, parameter: str = "alpha"
) -> Figure:
    from matplotlib.figure import Figure

    rows, names = [record.to_dict() for record in curve], headlines(curve)
    drawing = Figure(figsize=(6.2, 1.7 + 1.6 * len(names)))
    panels = drawing.subplots(len(names), sharex=True, squeeze=False)[:, 0]
    for panel, name in zip(panels, names, strict=True):
        draw(panel, curve, failed, log, parameter, name)
        panel.label_outer()
    drawing.align_ylabels()

    model = {
        name: " / ".join(dict.fromkeys(row[name] for row in rows))
        for name in MODEL
        if name != parameter and all(isinstance(row.get(name), str) for row in rows)
    }
    title = ", ".join(f"{name} {value[:24]}" for name, value in model.items())
    panels[0].set_title(legible(title).replace("$", r"\$"), fontsize="small", wrap=True)
    return drawing


def image(
    curve: Sequence[Record], failed: Sequence[Fraction], log: bool, parameter: str, kind: str, dpi: int
) -> bytes:
    """The plot as the content of a png, pdf or svg file."""
    from matplotlib import rc_context

    from numerics.io.style import plot_style

    content = io.BytesIO()
    with rc_context(plot_style()):
        figure(curve, failed, log, parameter).savefig(content, format=kind, dpi=dpi)
    return content.getvalue()
