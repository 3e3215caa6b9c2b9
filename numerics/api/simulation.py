"""Finite systems: the public function, which sets the experiments beside the theory."""

from __future__ import annotations

import math
import os
import statistics
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import mpmath

from numerics.api import bounds, perceptron, request
from numerics.api.records import GroundState, Record, outwards
from numerics.errors import InputError, NoSolution, Notice
from numerics.io import inputs
from numerics.io.definitions import Definition, Formula, Weights, define
from numerics.io.inputs import Real
from numerics.io.rounding import Mpf, rounded
from numerics.io.spectra import Spectrum, read_spectrum
from numerics.progress import progress

if TYPE_CHECKING:
    from numerics.experiments.costs import Array
    from numerics.experiments.searches import Experiment, Search
    from numerics.io.matrices import Data

DIGITS, ERROR_DIGITS = 6, 3
MOST_SAMPLES, MOST_DIMENSIONS, MOST_ROWS, MOST_ENTRIES = 10**6, 5000, 10**6, 10**7


@dataclass(frozen=True, repr=False, kw_only=True)
class Simulation(Record):
    """Means over `samples` instances, each with `m` rows of `dimension` entries.

    `energy` is per dimension, and `standard_error` is that of `energy`. `rademacher` is 1 − 2·errors/m, with its own
    `rademacher_standard_error`; both are None unless the cost counts errors against random labels. `digits` counts
    the digits of the means over these instances: the standard errors say how far those may be from the expectation.

    `search` names the algorithm. `exact` is True, and `status` is "exact", if every instance's minimum was
    established. Otherwise `status` is "bound": `energy` is a bound from above, and `rademacher` from below.
    """

    quantity = "simulation"

    alpha: Fraction
    dimension: int
    m: int
    kappa: Fraction
    weights: str
    cost: str
    activation: str | None = None
    labels: str | None = None
    spectrum: str
    samples: int
    seed: int
    method: str
    search: str
    energy: Mpf
    standard_error: Mpf
    rademacher: Mpf | None
    rademacher_standard_error: Mpf | None
    exact: bool
    status: Literal["exact", "bound"]


@dataclass(frozen=True, repr=False, kw_only=True)
class DataSimulation(Simulation):
    """A `Simulation` of one matrix, named `data`, with random labels: `rademacher` estimates eq. (2).

    The matrix has those `columns` and that `rank`, and was divided by `scale`, the root mean square of its entries.
    `spectrum_energy` and `spectrum_rademacher` are the replica predictions for randomly rotated data with its
    spectrum, and `iid_energy` and `iid_rademacher` those for independent entries. They hold as d → ∞ at this
    `alpha`, for the `ansatz` named, and are None where the solvers have no answer.

    `rademacher` is a mean over the sampled labels of what the search found. Less their sampling error it is
    `rademacher_lower`, which is below eq. (2) with probability 1 − `delta`. `rademacher_upper` is proved, by counting.

    With probability 1 − `delta` over independent samples and the drawn labels, no weights have a test error more than
    `generalization_bound` above their training error. That holds for any `method`.

    With a `target`, whose `classes` stand for −1 and +1, `training_error` is the least share of errors found. The
    `fitted_weights` attain it, and `test_error_bound` bounds their test error. Without one, these five are None.
    Every bound is rounded outwards, and is None, with a `Notice`, where nothing is proved.
    """

    data: str
    columns: tuple[str, ...] = ()
    rank: int
    scale: Mpf
    rademacher_lower: Mpf | None = None
    rademacher_upper: Mpf | None = None
    ansatz: str | None
    spectrum_energy: Mpf | None
    spectrum_rademacher: Mpf | None
    iid_energy: Mpf | None
    iid_rademacher: Mpf | None
    delta: Fraction
    generalization_bound: Mpf | None
    target: str | None = None
    classes: tuple[str, ...] | None = None
    training_error: Mpf | None = None
    test_error_bound: Mpf | None = None
    fitted_weights: tuple[float, ...] | None = None


def _shown(value: Mpf, digits: int = DIGITS) -> Mpf:
    """A solver's value knows which way it was rounded, so it must not pass through a float."""
    exact = value if hasattr(value, "_mpf_") else mpmath.mp.make_mpf(mpmath.libmp.from_float(float(value)))
    return rounded(exact, digits)


def _bound(value: Fraction | None, above: bool = True) -> Mpf | None:
    return None if value is None else outwards((value, value), DIGITS)[above]


def _notice(message: str) -> None:
    warnings.warn(message, Notice, stacklevel=4)


def _measure(experiment: Experiment, search: Search, samples: int) -> tuple[dict[str, Any], Fraction]:
    """The fields of a `Simulation`, and the mean total cost before it is rounded."""
    ensemble, method = experiment.ensemble, "anneal" if search.name == "annealing" else "exact"
    totals, settled = zip(*progress(search.run(samples), "instances", samples), strict=True)
    if method == "exact" and not all(settled):
        _notice(
            f"the energy is only an upper bound: in {settled.count(False)} of {samples} instances "
            "the minimum over the ball was not found on the sphere"
        )
    totals = tuple(map(float, totals))
    mean, error = statistics.mean(totals), statistics.stdev(totals) / math.sqrt(samples)
    complexity = experiment.cost.counts_errors and ensemble.random_labels
    return {
        "dimension": ensemble.d,
        "m": ensemble.m,
        "samples": samples,
        "seed": ensemble.seed,
        "method": method,
        "search": search.name,
        "energy": _shown(mean / ensemble.d),
        "standard_error": _shown(error / ensemble.d, ERROR_DIGITS),
        "rademacher": _shown(1 - 2 * mean / ensemble.m) if complexity else None,
        "rademacher_standard_error": _shown(2 * error / ensemble.m, ERROR_DIGITS) if complexity else None,
        "exact": all(settled),
        "status": "exact" if all(settled) else "bound",
        "digits": DIGITS,
        "_known": dict.fromkeys(("standard_error", "rademacher_standard_error"), ERROR_DIGITS),
    }, Fraction(math.fsum(totals)) / samples


def _prediction(subject: str, alpha: Fraction, definition: Definition, **changes: Any) -> GroundState | None:
    model = {name: value for name, value in definition.inputs().items() if value is not None} | changes
    try:
        return perceptron.ground_state(alpha, digits=DIGITS + 3, **model)
    except (InputError, NoSolution) as error:
        _notice(f"no prediction for {subject}: {' '.join(str(error).split())}")
        return None


def _predictions(matrix: Array, rank: int, definition: Definition, signs_only: bool) -> dict[str, Any]:
    import numpy as np

    m, d = matrix.shape
    iid, spectral = _prediction("independent entries", Fraction(m, d), definition), None
    eigenvalues = np.linalg.svd(matrix, compute_uv=False)[:rank] ** 2
    eigenvalues = np.maximum(eigenvalues, np.finfo(float).tiny)  # the rank says that none is zero
    # On the sphere, data of a lower rank are the same problem in fewer dimensions, where their entries are larger.
    size, spherical = d if rank == min(m, d) else rank, definition.values is None
    if spherical and signs_only:  # only the span of the columns matters
        spectral = iid if size == d else _prediction("the spectrum", Fraction(m, size), definition)
    elif size == d or signs_only and rank == matrix.any(0).sum():  # a column of zeros changes no sign
        spectral = _prediction(
            "the spectrum", Fraction(m, size), definition, spectrum=eigenvalues, keep_small=True
        )
    elif spherical and definition.is_the_papers and definition.kappa > 0:
        margin = float(definition.kappa) * math.sqrt(size / d)
        spectral = _prediction(
            "the spectrum", Fraction(m, size), definition, spectrum=eigenvalues, keep_small=True, kappa=margin
        )
    else:
        _notice(
            f"no prediction for the spectrum: the data have rank {rank}, and the theory needs {min(m, d)}"
        )
    values: dict[str, Any] = {"rank": rank, "ansatz": None}
    for name, state, share in (("iid", iid, 1), ("spectrum", spectral, size / d)):
        values[f"{name}_energy"] = state and _shown(
            state.energy if share == 1 else float(state.energy) * share
        )
        values[f"{name}_rademacher"] = state and state.rademacher and _shown(state.rademacher)
        values["ansatz"] = state.ansatz if state else values["ansatz"]
    return values


def _searched(
    experiment: Experiment, read: Data, method: str | None, samples: int
) -> tuple[dict[str, Any], Fraction, tuple[float, Array] | None]:
    """As `_measure`, and with a target also the fewest errors found and their weights."""
    try:
        search = experiment.search(method or "exact", samples)
        measured = _measure(experiment, search, samples)
        return *measured, None if read.labels is None else experiment.train(search, read.labels)
    except (InputError, NoSolution):
        if method is not None:
            raise
    found = _searched(experiment, read, "anneal", samples)
    _notice("used method anneal, as the exact search is out of reach: rademacher is an estimate from below")
    return found


def _of_data(
    data: Any,
    target: Any,
    columns: Any,
    definition: Definition,
    named: Definition,
    delta: Fraction,
    method: str | None,
    samples: int,
    seed: int,
) -> Simulation:
    from numerics.experiments.instances import Ensemble
    from numerics.experiments.searches import Experiment
    from numerics.io.matrices import read_data

    read = read_data(data, target, columns)
    (m, d), largest = read.matrix.shape, abs(read.matrix).max()
    if d > MOST_DIMENSIONS:
        raise InputError(f"data must have at most {MOST_DIMENSIONS} columns, and one sample a row; got {d}")
    scale = largest * math.sqrt(((read.matrix / largest) ** 2).mean())
    matrix = read.matrix / scale
    experiment = Experiment.of(named, Ensemble(m, d, seed, data=matrix))
    cost, rank = experiment.cost, experiment.ensemble.rank
    if target is not None and not cost.counts_errors:
        raise InputError("target needs a count of errors: the step cost with no margin, or an activation")
    measured, errors, trained = _searched(experiment, read, method, samples)
    if not cost.signs_only and abs(scale - 1) > 1e-6:
        _notice(f"data: divided by {scale:.6g}, so that the entries have mean square 1")
    lower = upper = gap = None
    if cost.counts_errors:
        found = bounds.Found(1 - 2 * errors / m, samples, measured["exact"], rank, cost.signs_only)
        lower, upper, gap = bounds.bracket(read.matrix, named, found, delta)
    training: dict[str, Any] = {}
    if trained is not None:
        share = Fraction(trained[0]) / m
        training = {
            "target": read.target,
            "classes": tuple(read.classes or ()),
            "training_error": _shown(float(share)),
            "test_error_bound": _bound(gap and share + gap),
            "fitted_weights": tuple(trained[1].tolist()),
        }
    return DataSimulation(
        alpha=Fraction(m, d),
        **definition.inputs(),
        spectrum="data",
        **measured,
        data=Path(data).name if isinstance(data, str | os.PathLike) else "array",
        columns=tuple(read.columns),
        scale=_shown(scale),
        rademacher_lower=_bound(lower, above=False),
        rademacher_upper=_bound(upper),
        **_predictions(matrix, rank, named if named.is_the_papers else definition, cost.signs_only),
        delta=delta,
        generalization_bound=_bound(gap),
        **training,
    )


def simulate(
    alpha: Real | None = None,
    dimension: int | str | None = None,
    *,
    samples: int | str = 20,
    seed: int | str = 0,
    method: str | None = None,
    weights: Weights = "spherical",
    kappa: Real = 0,
    cost: Formula = "step",
    activation: Formula = "sign",
    labels: str = "random",
    spectrum: Spectrum = "iid",
    keep_small: bool = False,
    data: Any = None,
    target: Any = None,
    columns: str | Iterable[str] | None = None,
    delta: Real | None = None,
) -> Simulation:
    """The ground-state energy of finite systems, with its standard error. The searches share no code with the theory.

    Each of `samples` instances has round(`alpha`·`dimension`) Gaussian rows; with a `spectrum`, it has that spectrum
    and random singular vectors. `seed` fixes the instances, whatever the method and the model. `weights`, `kappa`,
    `cost`, `activation`, `labels`, `spectrum` and `keep_small` are as for `ground_state`. On a jump of the cost a sample costs the
    mean of the two sides, so a zero field is half an error.

    `method` "exact" covers finite sets of weights with any cost, and on the sphere the step cost at `kappa` 0 and
    the four named convex costs. A convex run is only a bound, with a `Notice`, if a minimum over the ball lies inside
    it. `method` "anneal" takes any model and larger sizes, and always gives a bound. The default is "exact"; with
    `data`, it is "anneal", with a `Notice`, where "exact" is refused or fails.

    `data` is a CSV or .npy file, an array or a data frame, with one sample a row. It replaces `alpha`, `dimension`
    and `spectrum`; each instance then draws new labels, and the result is a `DataSimulation`. `columns` names the
    features: by default, all but an index and those headed id, label, target or class. Columns with no header are
    x1, x2 and so on. `target` is the name of the column of true labels, or the labels themselves, in two classes.
    `delta` is the probability that a bound may fail, 0.05 by default.

    Raises `InputError` for a bad argument, and at once for a run that would take over ten minutes. Raises
    `NoSolution` if an exact search turns out far harder than is typical of its size.

    >>> simulate(2, 12, weights="binary", samples=50, seed=1).to_dict()["energy"]
    '0.341667'
    """
    definition, read = define(weights, cost, activation, labels, kappa), read_spectrum(spectrum, keep_small)
    named = request.canonical(definition)
    method = None if method is None else inputs.choice("method", method, ("exact", "anneal"))
    count = inputs.count("samples", samples, MOST_SAMPLES, lowest=2)
    start = inputs.count("seed", seed, 2**53 - 1, lowest=0)  # that every reader of JSON keeps exact
    if data is not None:
        if alpha is not None or dimension is not None or read.eigenvalues:
            raise InputError("data sets alpha, dimension and spectrum; leave those out")
        if definition.labels != "random":
            raise InputError("labels must be random with data: nothing else is left to average over")
        risk = inputs.exact("delta", "0.05" if delta is None else delta, "1e-100", 1)
        return _of_data(data, target, columns, definition, named, risk, method, count, start)
    if alpha is None or dimension is None:
        raise InputError("alpha and dimension are required, unless data is given")
    for name, value in (("delta", delta), ("target", target), ("columns", columns)):
        if value is not None:
            raise InputError(f"{name} is offered only with data")
    ratio, d = inputs.positive("alpha", alpha, "1e6"), inputs.count("dimension", dimension, MOST_DIMENSIONS)
    m, most = round(ratio * d), min(MOST_ENTRIES // d, MOST_ROWS)
    if not 1 <= m <= most:
        raise InputError(f"alpha times dimension must give from 1 to {most} rows at this dimension; got {m}")

    from numerics.experiments.instances import Ensemble
    from numerics.experiments.searches import Experiment

    ensemble = Ensemble(m, d, start, definition.labels == "random", read.eigenvalues)
    experiment = Experiment.of(named, ensemble)
    measured, _ = _measure(experiment, experiment.search(method or "exact", count), count)
    return Simulation(alpha=ratio, **definition.inputs(), spectrum=read.name, **measured)
