"""The page of offers, from the table that the requests are checked against."""

from collections.abc import Collection

import interface

from numerics.api import asymptote, offers, teaching
from numerics.api.offers import Offer, Row
from numerics.api.simulation import MOST_DIMENSIONS
from numerics.experiments.searches import MOST_SECONDS
from numerics.io import formulas
from numerics.io.definitions import BETAS, MARGINS
from numerics.io.matrices import MOST_NUMBERS
from numerics.io.reading import MOST_BYTES
from numerics.io.spectra import MOST_EIGENVALUES
from numerics.sweeps.ranges import MOST_POINTS

HEAD = """<!-- Written by book/tools/offered.py from numerics/api/offers.py: edit that, then run `make pages`. -->

# What is offered

The *paper's* loss is the step cost, however it is spelt, with spherical or binary weights and a margin from {} to {}. Any other
piecewise-quadratic cost or activation is *quadratic*, and a convex cost with no pieces is *smooth*.
A *tree* is the step cost on a [wide tree committee](../notebooks/45_tree.ipynb). *Discrete* weights take finitely many values.

An α that exceeds the capacity by a share below the *sliver* is [refused](methods.md#near-the-capacity). A ✓ marks what `--certify` covers.
The methods list the corners that are slow or raise, for [spectra](methods.md#with-a-spectrum) and [own models](methods.md#own-models).

If you name no ansatz, the sphere gets `1rsb`, or `rs` where that is stable, and discrete weights get `frozen`. At a finite
temperature the default is `rs`, as it is with a spectrum for any cost but the step. For discrete weights in a ground state,
`1rsb` means `frozen`, and `rs` is refused above the capacity. Their `2rsb` adds a step below the frozen one where that is
unstable.

`full` gives 6 digits unless you ask for more. For the paper's loss it reaches 12 from 1.05 times the capacity to α = 100, and
elsewhere as many as settle. The engines `arb` and `mpmath` give the same digits, but the second is several times slower."""

REACH = """Those ten minutes set the largest d that `simulate` reaches. These are for 20 data sets at α = 4.

| `--method` | model | `search` | largest d |
|---|---|---|---|
| `exact` | a finite set of weights, any cost | `enumeration` | binary 30, or 24 with the hinge; ternary 19 |
| | the sphere, step cost, κ = 0 | `cells` or `conflicts` | 17 (32 at α = 3; 6 at α = 8) |
| | the sphere, the four named convex costs | `convex` | above 1000 |
| `anneal` | any | `annealing` | 350 on the sphere; binary 700 |"""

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


def _other_limits() -> dict[str, str]:
    constants = asymptote._MOST_DIGITS
    return {
        "finite temperature": "β from {} to {}".format(*BETAS),
        "the capacity with two or more steps": "κ ≥ 0 or κ ≤ −0.05",
        "`constant`": f"i.i.d. data and no margin; {constants['spherical']} digits on the sphere, "
        f"and {constants['binary']} for binary weights",
        "`teacher`, perceptron": f"α from 10⁻³⁰ to 10¹²; {teaching._MOST_DIGITS} digits",
        "`teacher`, committee": f"2, 3 or infinitely many units; α from 10⁻⁶, "
        f"and α/K up to {teaching._MOST_PER_UNIT}; 8 digits, or 9 for infinitely many",
        "`--certify`": "engine `arb`. Beside the rows with a ✓, it covers the constants, "
        "and the perceptron's `teacher` off its perfect branch",
        "`derive`": "`rs` and `1rsb`, and `2rsb` for i.i.d. data",
        "`curve`": f"{MOST_POINTS} points",
        "a formula": f"{formulas.LONGEST} characters, {formulas.DEEPEST} levels of nesting, "
        f"whole and half powers up to {formulas.HIGHEST_POWER}, "
        "numbers from 10⁻⁶ to 10⁶, no `exp` inside an `exp`; for the theory, 9 pieces",
        "a spectrum": f"{MOST_EIGENVALUES} values, in {MOST_BYTES // 10**6} MB",
        "a data file": f"{MOST_NUMBERS} entries, in {MOST_DIMENSIONS} columns",
        "`simulate`": f"a run that would take over {MOST_SECONDS // 60} minutes is refused at once",
    }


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
    parts.append(interface.table(("result", "model", "ansatz", "reason"), refusals))
    return (
        "\n\n".join(
            [
                *parts,
                "## Other limits",
                interface.table(("for", "limit"), list(_other_limits().items())),
                REACH,
            ]
        )
        + "\n"
    )
