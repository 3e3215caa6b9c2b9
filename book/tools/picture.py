"""Draw the picture of the README and the front page, from the tables."""

from pathlib import Path

import matplotlib.pyplot as plt

from numerics import plot_style, table

CURVES = (
    ("rs", "replica symmetry", "C2:"),
    ("1rsb", "one step: the paper", "C1--"),
    ("full", "full breaking", "C0-"),
)

if __name__ == "__main__":
    plt.rcParams.update(plot_style())
    figure, axes = plt.subplots(figsize=(4, 3))
    for ansatz, label, style in CURVES:
        columns = table(ansatz=ansatz).to_numpy()
        above = columns["alpha"] > 2
        axes.loglog(
            [1, 2, *columns["alpha"][above]], [1, 1, *columns["rademacher"][above]], style, label=label
        )
    axes.set(
        xlabel=r"samples per dimension $\alpha$", ylabel="complexity $R$", xlim=(1, 1e6), ylim=(1.5e-3, 1.3)
    )
    axes.legend(loc="lower left")
    figure.savefig(Path(__file__).resolve().parents[1] / "_static" / "complexity.png", dpi=150)
