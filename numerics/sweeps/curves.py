"""Sweep α: every point on its own, so that a failure or an interruption costs no other."""

from __future__ import annotations

import inspect
import json
import os
import time
import warnings
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from decimal import Context
from fractions import Fraction
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, overload

from numerics.api import perceptron, teaching
from numerics.api.records import Record, named_ends
from numerics.api.request import Request, Sweepable
from numerics.errors import InputError, NoSolution, Notice, RefusedPoint
from numerics.io import files, inputs
from numerics.io.definitions import read_weights
from numerics.io.inputs import Real, exact_text, shown
from numerics.io.spectra import read_spectrum
from numerics.io.tabular import csv_text
from numerics.progress import progress
from numerics.sweeps import resuming
from numerics.sweeps.saving import Output

if TYPE_CHECKING:
    from concurrent.futures import Executor

__all__ = ["Curve", "Failure", "Incomplete", "csv_text", "curve", "grid"]

MOST_POINTS = 100_000
CHECKPOINT_SECONDS = 3.0


class Incomplete(Notice):
    """A sweep returned fewer points than were asked for, or did not write the files that it was given."""


class Failure(NamedTuple):
    """A point of a curve that was not solved."""

    alpha: Fraction
    reason: str

    def __str__(self) -> str:
        return f"alpha = {exact_text(self.alpha)} failed: {self.reason}"


@dataclass(frozen=True, repr=False)
class Curve(Sequence[Record]):
    """The records of the points that were solved, by increasing α.

    `files` are those that were written. Where they are not what `out` asked for, `unsaved` says why, and where the
    points are.
    """

    records: tuple[Record, ...]
    failures: tuple[Failure, ...] = ()
    interrupted: bool = False
    files: tuple[Path, ...] = field(default=(), compare=False)
    unsaved: str | None = field(default=None, compare=False)

    @overload
    def __getitem__(self, index: int) -> Record: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Record]: ...
    def __getitem__(self, index: int | slice) -> Record | Sequence[Record]:
        return self.records[index]

    def __len__(self) -> int:
        return len(self.records)

    def __repr__(self) -> str:
        return f"<Curve: {len(self)} solved, {len(self.failures)} failed{', interrupted' * self.interrupted}>"

    def to_csv(self) -> str:
        """One row for each record, under a header."""
        rows = (named_ends(record.to_dict()) for record in self)
        return csv_text({"alpha": row["alpha"], **row} for row in rows)

    def to_json(self) -> str:
        """A list of the records' `to_dict()`."""
        return json.dumps([record.to_dict() for record in self], indent=2) + "\n"


def curve(
    alpha: str | Iterable[Real],
    *,
    of: str = "energy",
    log: bool = False,
    out: str | os.PathLike[str] | None = None,
    force: bool = False,
    resume: bool = False,
    executor: Executor | None = None,
    **options: Any,
) -> Curve:
    """Solve at each α of "START:STOP:COUNT", or of a list, on all cores or on `executor`.

    `options` go to `ground_state`, to `finite_temperature` if they hold `beta`, or to `teacher` if `of` is
    "teacher". `log` spaces the points, and draws the axis, logarithmically. `out` is a .csv or .json file,
    or a .png, .pdf or .svg plot with a .csv beside it. `force` replaces an older file once the sweep has
    finished, with most points solved. `resume` keeps the points that `out` holds, and solves the others.
    A failed point, a failed save or Ctrl-C gives a `Notice` warning, not an exception: see `failures`, `unsaved`
    and `interrupted` of the result.

    >>> [point.to_dict()["energy"] for point in curve("1:2:2", ansatz="rs")]
    ['0', '0']
    """
    from numerics.sweeps import workers

    points = grid(alpha, log)
    if options.get("beta") is None:
        options.pop("beta", None)
    function = _function(of, options)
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
    task = partial(_solve, function, options)
    stored = (
        output.stored(resuming.Reader(_request(function, options), points, task)) if output and resume else {}
    )
    sweep = _Sweep(points, output, stored)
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
        result = _plotted(result, output.plot, log)
    solved = sum(point in sweep.records for point in points)
    if solved < len(points):
        cause = "interrupted" if result.interrupted else result.failures[0]
        warnings.warn(f"solved {solved} of {len(points)} points; {cause}", Incomplete, stacklevel=2)
    if result.unsaved:
        warnings.warn(result.unsaved, Incomplete, stacklevel=2)
    return result


def grid(alpha: str | Iterable[Real], log: bool = False) -> list[Fraction]:
    """The distinct values of α, in increasing order. Inside a logarithmic range they have 12 digits."""
    form = f"alpha must be START:STOP:COUNT, such as 1:10:19, or in Python a list; got {shown(alpha)}"
    if not isinstance(alpha, str):
        try:
            values = list(islice(alpha, MOST_POINTS + 1))
        except TypeError:
            raise InputError(form) from None
        if not 0 < len(values) <= MOST_POINTS:
            raise InputError(f"alpha must have from 1 to {MOST_POINTS} values")
        return sorted({inputs.exact("alpha", value) for value in values})

    if alpha.count(":") != 2:
        raise InputError(form)
    first, last, number = alpha.split(":")
    low, high = sorted(
        inputs.positive(f"{name} with log", end, "1e100") if log else inputs.exact(name, end, 0, "1e100")
        for name, end in (("alpha's START", first), ("alpha's STOP", last))
    )
    steps = inputs.count("alpha's COUNT", number, MOST_POINTS) - 1
    if (steps == 0) != (low == high):
        raise InputError(f"alpha's COUNT must be 1 if START equals STOP, and only then; got {shown(alpha)}")
    if not steps:
        return [low]
    if not log:
        return [low + (high - low) * step / steps for step in range(steps + 1)]
    wide, short = Context(prec=30), Context(prec=12)
    start, stop = (wide.ln(wide.divide(end.numerator, end.denominator)) for end in (low, high))
    stride = wide.divide(wide.subtract(stop, start), steps)
    points = [low, *(Fraction(short.exp(wide.fma(step, stride, start))) for step in range(1, steps)), high]
    if points != sorted(set(points)):
        raise InputError("alpha's points are too close to tell apart in 12 digits; leave out log")
    return points


def _function(of: str, options: dict[str, Any]) -> Callable[..., Record]:
    """The public function that solves a point, once it is known to take these options."""
    function: Callable[..., Record] = (
        perceptron.finite_temperature if "beta" in options else perceptron.ground_state
    )
    if inputs.choice("of", of, ("energy", "teacher")) == "teacher":
        function = teaching.teacher
    taken = list(inspect.signature(function).parameters)[1:]
    for option in options:
        if option not in taken:
            raise InputError(
                f"{option} is not an option of {function.__name__}, which takes {', '.join(taken)}"
            )
    return function


def _request(function: Callable[..., Record], options: dict[str, Any]) -> Sweepable:
    """What that function makes of these options, with its own defaults."""
    _, *parameters = inspect.signature(function).parameters.values()
    options = {parameter.name: parameter.default for parameter in parameters} | options
    if function is teaching.teacher:
        return teaching.Lesson.of(**options)
    return Request.of("free_energy" if "beta" in options else "energy", **options)


def _plotted(result: Curve, plot: Path, log: bool) -> Curve:
    """Whatever goes wrong, the data are safe by now, and the caller is to get them."""
    try:
        from numerics.sweeps.plot import image

        files.write(
            plot, image(result, [failure.alpha for failure in result.failures], log, plot.suffix[1:].lower())
        )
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


def _solve(function: Callable[..., Record], options: dict[str, Any], alpha: Fraction) -> Record | Exception:
    """Runs in a worker. Errors travel as plain ones of our own, since not every exception unpickles."""
    try:
        return function(alpha, **options)
    except Exception as error:
        kind = next((kind for kind in (RefusedPoint, InputError) if isinstance(error, kind)), NoSolution)
        return kind(_reason(error))


def _is_about_options(error: Exception) -> bool:
    return isinstance(error, InputError) and not isinstance(error, RefusedPoint)


class _Sweep:
    """What is finished so far, and its copy on disk."""

    def __init__(self, points: list[Fraction], output: Output | None, stored: dict[Fraction, Record]) -> None:
        self.points, self.output, self.records = points, output, dict(stored)
        self.errors: dict[Fraction, Exception] = {}
        self.interrupted = False
        self.saved = len(stored)
        self.due = time.monotonic() + CHECKPOINT_SECONDS

    def add(self, point: Fraction, outcome: Record | Exception) -> None:
        if not isinstance(outcome, Exception):
            self.records[point] = outcome
        elif point == self.points[0] and not self.records and _is_about_options(outcome):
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
        return Curve(
            tuple(self.records[point] for point in sorted(self.records)),
            tuple(Failure(point, _reason(self.errors[point])) for point in sorted(self.errors)),
            self.interrupted,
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
