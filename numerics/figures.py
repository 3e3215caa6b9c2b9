"""The paper's three figures, redrawn from computed values."""

from __future__ import annotations

import io
import math
import os
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from numerics.api.teaching import teacher_thresholds
from numerics.errors import NoSolution
from numerics.io import files, inputs
from numerics.io.tabular import csv_text
from numerics.sweeps.curves import Incomplete, curve, grid
from numerics.sweeps.saving import PLOTS

DIGITS = 6
_ALPHA = r"samples per dimension $\alpha$"


@dataclass(frozen=True)
class Series:
    """One line of a figure. `kind` says whether it is computed or only a scaling law."""

    name: str
    points: list[tuple[str, str]]
    kind: str = "computed"

    def draw(self, axes: Any, style: str, label: str | None, per: int = 1, **settings: Any) -> None:
        shown = [(float(alpha) / per, float(value)) for alpha, value in self.points]
        axes.plot(*zip(*shown, strict=True), style, label=label, **settings)


def _computed(name: str, alphas: list[Any], key: str, **options: Any) -> Series:
    with warnings.catch_warnings(action="ignore", category=Incomplete):
        result = curve(alphas, digits=DIGITS, **options)
    if result.interrupted:
        raise KeyboardInterrupt
    if result.failures:
        raise NoSolution(f"the curve '{name}' lacks a point: {result.failures[0]}")
    return Series(name, [(row["alpha"], row[key]) for row in (record.to_dict() for record in result)])


def _alphas(low: str, high: str, points: int, *extra: str) -> list[Any]:
    """Evenly spaced in the logarithm, and rounded to what a plot can show."""
    return [*(f"{float(alpha):.3g}" for alpha in grid(f"{low}:{high}:{points}", log=True)), *extra]


def _beside(value: Any) -> tuple[str, str]:
    """Two points that bracket a jump."""
    return f"{float(value) * 0.9995:.5g}", f"{float(value) * 1.0005:.5g}"


def _slope(axes: Any, series: Series, power: float, text: str, colour: str, offset: float) -> None:
    """A guide to the eye, over the last decade and a half of a curve."""
    end, value = map(float, series.points[-1])
    axes.plot([end / 30, end], [offset * value * 30**power, offset * value], ":", color=colour, linewidth=1.2)
    above = offset > 1
    middle = (end / 5.5, offset * value * 5.5**power * (1.1 if above else 0.8))
    axes.annotate(
        text, middle, color=colour, ha="left" if above else "right", va="bottom" if above else "top"
    )


def _first(drawing: Any, points: int) -> list[Series]:
    alphas = _alphas("0.1", "1e4", points, *_alphas("2", "12", max(2, points // 2)))
    rs, one_step, two_steps = (
        _computed(f"rademacher, {name}", alphas, "rademacher", ansatz=name) for name in ("rs", "1rsb", "2rsb")
    )
    student = _computed("gibbs_error", alphas, "gibbs_error", of="teacher")
    drawing.set_size_inches(7.6, 3.6)
    near, far = drawing.subplots(1, 2)
    for axes in (near, far):
        rs.draw(axes, "C2--", "Rademacher, RS")
        one_step.draw(axes, "C1-", "Rademacher, 1RSB")
        two_steps.draw(axes, "C0:", "Rademacher, 2RSB")
        student.draw(axes, "k-.", "teacher–student error")
        axes.set(xlabel=_ALPHA)
    near.set(xlim=(0, 12), ylim=(0, 1.04), ylabel="Rademacher complexity, or error")
    far.set(xscale="log", yscale="log", xlim=(0.1, 1e4))
    _slope(far, rs, 1 / 3, r"$\alpha^{-1/3}$", "C2", 1.5)
    _slope(far, one_step, 1 / 2, r"$\alpha^{-1/2}$", "C1", 1 / 1.5)
    _slope(far, student, 1, r"$\alpha^{-1}$", "black", 1.6)
    far.legend(loc="lower left")
    _gap(near.inset_axes((0.53, 0.24, 0.43, 0.27)), one_step, two_steps)
    return [rs, one_step, two_steps, student]


def _gap(axes: Any, one_step: Series, two_steps: Series) -> None:
    """With the power law divided out, the two curves part."""
    for series, style in ((one_step, "C1-"), (two_steps, "C0:")):
        scaled = [(alpha, str(float(value) * math.sqrt(float(alpha)))) for alpha, value in series.points]
        Series(series.name, scaled).draw(axes, style, None)
    axes.set(xscale="log", xlim=(10, 1e4), ylim=(1.85, 2.42), xticks=[10, 100, 1e3, 1e4])
    axes.set_ylabel(r"$\sqrt{\alpha}\,R$", fontsize=8, labelpad=1)
    axes.tick_params(labelsize=7, pad=1)
    axes.minorticks_off()


def _second(drawing: Any, points: int) -> list[Series]:
    frozen = _computed(
        "rademacher, frozen",
        _alphas("0.1", "1e4", points, *_alphas("0.833", "6", max(2, points // 2))),
        "rademacher",
        weights="binary",
    )
    jump = teacher_thresholds(weights="binary", digits=DIGITS).values["transition"]
    alphas = _alphas("0.1", "1.2", max(2, points // 2), "0.01", *_beside(jump), "12")
    student = _computed("gibbs_error", alphas, "gibbs_error", of="teacher", weights="binary")
    drawing.set_size_inches(7.6, 3.6)
    near, far = drawing.subplots(1, 2)
    for axes in (near, far):
        frozen.draw(axes, "C3-", "Rademacher, frozen 1RSB")
        student.draw(axes, "k-.", "teacher–student error")
        axes.set(xlabel=_ALPHA)
    near.set(xlim=(0, 6), ylim=(-0.02, 1.04), ylabel="Rademacher complexity, or error")
    far.set(xscale="log", yscale="log", xlim=(0.1, 1e4), ylim=(4e-3, 1.4))
    _slope(far, frozen, 1 / 2, r"$\alpha^{-1/2}$", "C3", 1.4)
    near.legend(loc="upper right")
    return [frozen, student]


def _third(drawing: Any, points: int) -> list[Series]:
    drawing.set_size_inches(6.2, 4.2)
    axes, drawn = drawing.subplots(), []
    for hidden, colour in ((2, "C2"), (3, "C1"), ("inf", "k")):
        per = 1 if hidden == "inf" else int(hidden)
        jump = teacher_thresholds(hidden=hidden, digits=DIGITS).values["specialisation"]
        alphas = _alphas(f"{per}/10", f"{50 * per}", points, *_beside(jump))
        drawn.append(
            _computed(f"gibbs_error, K = {hidden}", alphas, "gibbs_error", of="teacher", hidden=hidden)
        )
        drawn[-1].draw(
            axes,
            f"{colour}-.",
            "teacher–student error, " + (r"$K \to \infty$" if per == 1 else f"$K = {per}$"),
            per,
        )
    # Eq. (34) gives no constant; it is drawn with 1.
    edge = 3 * math.sqrt(math.log(3))
    law = [
        (alpha, f"{min(1, math.sqrt(edge / float(alpha))):.6g}") for alpha in ("0.3", f"{edge:.6g}", "150")
    ]
    drawn.append(Series("rademacher, K = 3", law, "scaling law with constant 1, not computed"))
    drawn[-1].draw(axes, "C0:", "Rademacher, $K = 3$: scaling law (34), not computed", 3, linewidth=2.2)
    axes.set(
        xscale="log",
        yscale="log",
        xlim=(0.1, 50),
        xlabel=r"$\alpha/K$",
        ylabel="Rademacher complexity, or error",
    )
    axes.legend(loc="lower left")
    return drawn


_FIGURES: dict[int, tuple[Callable[[Any, int], list[Series]], int]] = {
    1: (_first, 60),
    2: (_second, 60),
    3: (_third, 30),
}


def figure(
    number: int | str,
    out: str | os.PathLike[str] | None = None,
    *,
    points: int | str | None = None,
    force: bool = False,
) -> tuple[Path, Path]:
    """Draw figure 1, 2 or 3 of the paper to `out` (.png, .pdf or .svg), and its data to a .csv beside it.

    Returns the two paths. The errors are Gibbs misclassification rates, half of eqs. (32) and (36).
    """
    which = inputs.count("number", number, len(_FIGURES))
    draw, default = _FIGURES[which]
    count = inputs.count("points", default if points is None else points, 300, lowest=3)
    image = files.destination("out", f"figure{which}.png" if out is None else out, PLOTS, force)
    data = files.data_beside(image, force)

    from matplotlib import rc_context
    from matplotlib.figure import Figure

    from numerics.io.style import plot_style

    content = io.BytesIO()
    with rc_context(plot_style()):
        drawing = Figure(figsize=(6.2, 3.7))
        drawn = draw(drawing, count)
        drawing.savefig(content, format=image.suffix[1:].lower(), dpi=300)
    rows = [
        {"curve": s.name, "kind": s.kind, "alpha": alpha, "value": value}
        for s in drawn
        for alpha, value in s.points
    ]
    files.write(data, csv_text(rows))
    files.write(image, content.getvalue())
    return image, data
