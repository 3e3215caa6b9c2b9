"""One look for the book's plots and the exported figures."""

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
    "figure.figsize": (6.2, 3.7),
    "font.family": "STIXGeneral",
    "font.size": 12,
    "legend.fontsize": 10.5,
    "legend.frameon": False,
    "lines.linewidth": 1.7,
    "mathtext.fontset": "stix",
    "pdf.fonttype": 42,
}


def plot_style() -> Any:
    """The Matplotlib settings of the book's plots, for `rcParams.update` or `rc_context`."""
    from cycler import cycler

    return _SETTINGS | {"axes.prop_cycle": cycler(color=list(COLOURS.values()))}
