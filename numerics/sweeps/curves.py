"""Sweep α, κ or β: every point on its own, so that a failure or an interruption costs no other."""

from __future__ import annotations

import inspect
import os
import time
import warnings
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import replace
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from numerics.api import perceptron, teaching
from numerics.api.records import Record
from numerics.api.request import Request, Sweepable
from numerics.errors import InputError, NoSolution, Notice, RefusedPoint
from numerics.io import files, inputs
from numerics.io.definitions import read_weights
from numerics.io.inputs import Real, shown
from numerics.io.spectra import read_spectrum
from numerics.io.tabular import csv_text
from numerics.progress import progress
from numerics.sweeps import resuming
from numerics.sweeps.ranges import grid, swept
from numerics.sweeps.results import FAILURES, Curve, Failure
from numerics.sweeps.saving import Output

if TYPE_CHECKING:
    from concurrent.futures import Executor

__all__ = ["Curve", "Failure", "Incomplete", "csv_text", "curve", "grid"]

CHECKPOINT_SECONDS = 3.0


class Incomplete(Notice):
    """A sweep returned fewer points than were asked for, or did not write the files that it was given."""


def curve(
    alpha: Real | Iterable[Real] | None = None,
    *,
    of: str = "energy",
    log: bool = False,
    out: str | os.PathLike[str] | None = None,
    force: bool = False,
    resume: bool = False,
    executor: Executor | None = None,
    **options: Any,
) -> Curve:
    """Solve along a range of `alpha`, `kappa` or `beta`, on all cores or on `executor`.

    Give one of the three as "START:STOP:COUNT" or as a list. `options` go to `ground_state`, or to `finite_temperature` if they
    hold `beta`. If `of` is "capacity" or "teacher", they go to the function of that name.
    `log` spaces the points, and draws the axis, logarithmically. `out` is a .csv or .json file,
    or a .png, .pdf or .svg plot with a .csv beside it. `force` replaces an older file once the sweep has
    finished, with most points solved. `resume` keeps the points that `out` holds, and solves the others.
    A failed point, a failed save or Ctrl-C gives a `Notice` warning, not an exception: see `failures`, `unsaved`
    and `interrupted` of the result.

    >>> [point.to_dict()["energy"] for point in curve("1:2:2", ansatz="rs")]
    ['0', '0']
    >>> curve(kappa="0:1:2", of="capacity", digits=4).to_numpy()["capacity"]
    array([2.    , 0.5196])
    """
    from numerics.sweeps import workers

    options = {"alpha": alpha, **options}
    options = {
        key: value for key, value in options.items() if value is not None or key not in ("alpha", "beta")
    }
    name = swept(options)
    points, function = grid(options[name], log, name), _function(of, options)
    del options[name]
    if executor is not None and not callable(getattr(executor, "submit", None)):
        raise InputError(f"executor must be a concurrent.futures.Executor; got {shown(executor)}")
    if resume and out is None:
        raise InputError("resume needs out, the file to continue")
    output = None if out is None else Output(out, force, resume, [options.get("spectrum")])
    # A file can change, and an iterator runs out.
    if "spectrum" in options:
        reading = {name: options[name] for name in ("spectrum", "keep_small") if name in options}
        options["spectrum"] = read_spectrum(**reading)
    if "weights" in options and function is not teaching.teacher:
        options["weights"] = read_weights(options["weights"])[0]
    task = partial(_solve, function, options, name)
    stored = {}
    if output and resume:
        request = _request(function, {**options, name: points[0]})
        held = {"alpha": inputs.exact("alpha", options["alpha"])} if "alpha" in options else {}
        stored = output.stored(resuming.Reader(request, points, task, name, held))
    sweep = _Sweep(Curve((), parameter=name, log=bool(log)), points, output, stored)
    missing = [point for point in points if point not in stored]
    if executor is None:
        outcomes = workers.on_all_cores(task, missing, sweep.checkpoint)
    else:
        outcomes = workers.on_executor(task, missing, sweep.checkpoint, executor)

    try:
        with closing(outcomes):
            for point, outcome in progress(outcomes, "curve", len(missing)):
                sweep.add(point, outcome)
        sweep.blame_options()
    except KeyboardInterrupt:
        sweep.interrupted = True
    finally:
        try:
            result = sweep.save()
        except KeyboardInterrupt:  # people press it twice
            result = sweep.save()
    if output and output.plot and output.data in result.files:
        result = _plotted(result, output.plot)
    solved = sum(point in sweep.records for point in points)
    if solved < len(points):
        cause = "interrupted" if result.interrupted else result.failures[0]
        warnings.warn(f"solved {solved} of {len(points)} points; {cause}", Incomplete, stacklevel=2)
    if result.unsaved:
        warnings.warn(result.unsaved, Incomplete, stacklevel=2)
    return result


def _function(of: str, options: dict[str, Any]) -> Callable[..., Record]:
    """The public function that solves a point, once it is known to take these options."""
    functions: dict[str, Callable[..., Record]] = {
        "energy": perceptron.finite_temperature if "beta" in options else perceptron.ground_state,
        "capacity": perceptron.capacity,
        "teacher": teaching.teacher,
    }
    function = functions[inputs.choice("of", of, functions)]
    taken = list(inspect.signature(function).parameters)
    if "alpha" in taken and "alpha" not in options:
        raise InputError(f"a curve of the {of} needs alpha; a curve of the capacity does without")
    for option in options:
        if option not in taken:
            raise InputError(
                f"{option} is not an option of {function.__name__}, which takes {', '.join(name for name in taken if name != 'alpha')}"
            )
    return function


def _request(function: Callable[..., Record], options: dict[str, Any]) -> Sweepable:
    """What that function makes of these options, with its own defaults."""
    parameters = inspect.signature(function).parameters.values()
    options = {parameter.name: parameter.default for parameter in parameters} | options
    options.pop("alpha", None)
    if function is teaching.teacher:
        return teaching.Lesson.of(**options)
    quantity = (
        "capacity" if function is perceptron.capacity else "free_energy" if "beta" in options else "energy"
    )
    return Request.of(quantity, **options)


def _plotted(result: Curve, plot: Path) -> Curve:
    """Whatever goes wrong, the data are safe by now, and the caller is to get them."""
    try:
        files.write(plot, result._image(plot.suffix[1:].lower(), 200))
    except KeyboardInterrupt:
        result, reason = replace(result, interrupted=True), "interrupted"
    except Exception as error:
        reason = _reason(error)
    else:
        return replace(result, files=(plot, *result.files))
    return replace(result, unsaved=f"no plot was made ({reason}); the points are in {str(result.files[0])!r}")


def _reason(error: Exception) -> str:
    text = " ".join(str(error).split())
    if isinstance(error, InputError | NoSolution | ChildProcessError):
        return text
    return f"{type(error).__name__}: {text}".removesuffix(": ")


def _solve(
    function: Callable[..., Record], options: dict[str, Any], name: str, point: Fraction
) -> Record | Exception:
    """Runs in a worker. Errors travel as plain ones of our own, since not every exception unpickles."""
    try:
        return function(**options, **{name: point})
    except Exception as error:
        kind = next((kind for kind in (RefusedPoint, InputError) if isinstance(error, kind)), NoSolution)
        return kind(_reason(error))


def _is_about_options(error: Exception) -> bool:
    return isinstance(error, InputError) and not isinstance(error, RefusedPoint)


class _Sweep:
    """What is finished so far, and its copy on disk."""

    def __init__(
        self, empty: Curve, points: list[Fraction], output: Output | None, stored: dict[Fraction, Record]
    ) -> None:
        self.empty, self.points, self.output, self.records = empty, points, output, dict(stored)
        self.errors: dict[Fraction, Exception] = {}
        self.interrupted = False
        self.saved = len(stored)
        self.due = time.monotonic() + CHECKPOINT_SECONDS

    def add(self, point: Fraction, outcome: Record | Exception) -> None:
        if not isinstance(outcome, Exception):
            self.records[point] = outcome
        elif (
            # Options that fail at the least κ or β may still hold at a larger one, so those sweeps go on.
            self.empty.parameter == "alpha"
            and point == self.points[0]
            and not self.records
            and _is_about_options(outcome)
        ):
            raise outcome
        else:
            # Further on even an option may be the point's fault: an ansatz can hold only below capacity.
            self.errors[point] = outcome
        self.checkpoint()

    def blame_options(self) -> None:
        """Raise one error if every point was refused, and not each for a reason of its own."""
        errors = [self.errors[point] for point in sorted(self.errors)]
        if not self.records and all(isinstance(error, InputError) for error in errors):
            for error in errors:
                if _is_about_options(error) or (len(errors) > 1 and str(errors[0]) == str(errors[-1])):
                    raise error

    def result(self) -> Curve:
        failure = FAILURES[self.empty.parameter]
        return replace(
            self.empty,
            records=tuple(self.records[point] for point in sorted(self.records)),
            failures=tuple(failure(point, _reason(self.errors[point])) for point in sorted(self.errors)),
            interrupted=self.interrupted,
        )

    def save(self) -> Curve:
        """The last save. It writes even what a checkpoint has written, since that file may be gone."""
        result, output = self.result(), self.output
        if not output or not result:
            return result
        solved = sum(point in self.records for point in self.points)
        finished = solved + len(self.errors) == len(self.points) and solved > len(self.errors)
        place, fault = output.save(_text(result, output), finished)
        if not place:
            return replace(result, unsaved=f"{fault}; no other file could be written either")
        if place != output.temporary:
            output.tidy(place)
        if place == output.data:
            return replace(result, files=(place,))
        cause = fault or f"the sweep is unfinished, so the older {str(output.older)!r} stands"
        advice = "where --resume finds them" if place == output.aside else "a temporary file"
        return replace(result, files=(place,), unsaved=f"{cause}; the points are in {str(place)!r}, {advice}")

    def checkpoint(self) -> None:
        if self.output and (began := time.monotonic()) >= self.due:
            if (
                len(self.records) > self.saved
                and self.output.save(_text(self.result(), self.output), False)[0]
            ):
                self.saved = len(self.records)
            # Each save rewrites the file. Held to a twentieth of the time, the total stays linear.
            self.due = began + max(CHECKPOINT_SECONDS, 20 * (time.monotonic() - began))


def _text(result: Curve, output: Output) -> str:
    return result.to_json() if output.data.suffix.lower() == ".json" else result.to_csv()
