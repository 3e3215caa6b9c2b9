"""One look for the book's plots and the exported figures, and the way a notebook shows one."""

import io
from typing import Any

# Okabe and Ito's palette, which stays distinct under colour blindness.
COLOURS = {
    "blue": "#0072B2",
    "red": "#D55E00",
    "green": "#009E73",
    "orange": "#E69F00",
    "purple": "#CC79A7",
    "sky": "#56B4E9",
}

_SETTINGS = {
    "axes.spines.right": False,
    "axes.spines.top": False,
    "figure.constrained_layout.use": True,
    "figure.dpi": 120,
    "figure.figsize": (4.8, 3.5),  # legible at the width of a phone
    "font.family": "STIXGeneral",
    "font.size": 12,
    "legend.fontsize": 10.5,
    "legend.frameon": False,
    "legend.handlelength": 2.6,
    "lines.linewidth": 1.7,
    "mathtext.fontset": "stix",
    "pdf.fonttype": 42,
}


def plot_style() -> Any:
    """The Matplotlib settings of the book's plots, for `rcParams.update` or `rc_context`."""
    from cycler import cycler

    return _SETTINGS | {"axes.prop_cycle": cycler(color=list(COLOURS.values()))}


def _fingerprint(figure: Any) -> str:
    """Each curve in a few digits, which a test can compare where it cannot compare pixels."""
    import numpy as np

    rows = []
    for axes in figure.axes:
        rows.append(
            f"{axes.get_ylabel()} ({axes.get_yscale()}) against {axes.get_xlabel()} ({axes.get_xscale()})"
        )
        curves = [(line.get_label(), line.get_xydata()) for line in axes.lines]
        for label, points in [*curves, *(("points", dots.get_offsets()) for dots in axes.collections)]:
            sizes = np.abs(np.ma.masked_invalid(points)).mean(axis=0) if len(points) else ()
            # The odd factor keeps round numbers away from ties.
            rows.append(
                f"  {label}: {len(points)} points, " + " ".join(f"{size * 1.0137:.3g}" for size in sizes)
            )
    return "\n".join(rows)


def show_plot(description: str) -> None:
    """Show Matplotlib's current figure in a notebook, with `description` as its alternative text."""
    import matplotlib.pyplot as plt
    from IPython.display import display

    figure, picture = plt.gcf(), io.BytesIO()
    figure.savefig(picture, format="png", dpi=200, metadata={"Software": None})
    plt.close(figure)
    shown = {"image/png": picture.getvalue(), "text/plain": f"{description}\n{_fingerprint(figure)}"}
    width = round(figure.get_figwidth() * figure.dpi)
    display(shown, raw=True, metadata={"image/png": {"alt": description, "width": width}})
