"""The page of offers, from the table that the requests are checked against."""

from collections.abc import Collection

import interface

from numerics.api import offers
from numerics.api.offers import Offer, Row
from numerics.io.definitions import MARGINS

HEAD = """<!-- Written by book/tools/offered.py from numerics/api/offers.py: edit that, then run `make pages`. -->

# What is offered

The *paper's* loss is the step cost, however it is spelt, with spherical or binary weights and a margin from {} to {}. Any other
piecewise-quadratic cost or activation is *quadratic*, and a convex cost with no pieces is *smooth*.
A *tree* is the step cost on a [wide tree committee](notebooks/45_tree.ipynb). *Discrete* weights take finitely many values.

An α that exceeds the capacity by a share below the *sliver* is [refused](methods.md#near-the-capacity). A ✓ marks what `--certify` covers.
The methods list the corners that are slow or raise, for [spectra](methods.md#with-a-spectrum) and [own models](methods.md#own-models)."""

TITLES = {"energy": "Ground states", "free_energy": "Finite temperature", "capacity": "Capacities"}
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def _number(text: str) -> str:
    mantissa, _, exponent = f"{float(text):e}".partition("e")
    is_power = float(mantissa) == 1 and abs(int(exponent)) > 2
    return "10" + str(int(exponent)).translate(_RAISED) if is_power else f"{float(text):g}"


def _ansatzes(names: Collection[str]) -> str:
    listed = ", ".join(f"`{name}`" for name in names)
    for run in (offers.ONE + offers.TWO + offers.MORE, offers.TWO + offers.MORE, offers.MORE):
        listed = listed.replace(", ".join(f"`{name}`" for name in run), f"`{run[0]}` to `{run[-1]}`")
    return listed


def _model(row: Row) -> str:
    """What it asks of the weights, the data and the loss, where it does not take every kind."""
    parts = [
        " or ".join(kinds)
        for kinds, every in ((row.weights, 2), (row.data, 2), (row.losses, len(offers.ANY_LOSS)))
        if len(kinds) < every
    ]
    return ", ".join(parts).replace("paper", "paper's").replace("piecewise ", "") or "any"


def _cells(offer: Offer) -> dict[str, str]:
    margins = ", κ from {} to {}".format(*offer.margins).replace("-", "−") * (offer.margins != MARGINS)
    cells = {"model": _model(offer) + margins, "ansatz": _ansatzes(offer.ansatzes) + " ✓" * offer.certifiable}
    if offer.alpha:
        lowest, highest = offer.alpha
        cells["α"] = f"{_number(lowest) if lowest else 'up'} to {_number(highest)}"
    if offer.quantities == offers.ENERGY:
        cells["sliver"] = _number(offer.sliver)
    return cells | {"digits": str(offer.most_digits)}


def page() -> str:
    parts = [HEAD.format(*MARGINS).replace("from -", "from −")]
    for quantity, title in TITLES.items():
        rows = [_cells(offer) for offer in offers.OFFERS if quantity in offer.quantities]
        parts += [f"## {title}", interface.table(tuple(rows[0]), [tuple(row.values()) for row in rows])]
    refusals: list[tuple[str, ...]] = [
        (
            " or ".join(TITLES[name].lower() for name in row.quantities) * (len(row.quantities) < len(TITLES))
            or "any",
            _model(row),
            _ansatzes(row.ansatzes),
            interface.prose(row.reason),
        )
        for row in offers.REFUSALS
    ]
    parts += [
        "## The rest",
        "What no row above covers is refused, for the first of these reasons that applies.",
    ]
    return "\n\n".join([*parts, interface.table(("result", "model", "ansatz", "reason"), refusals)]) + "\n"
