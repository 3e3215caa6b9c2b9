"""Teacher and student. A perceptron or a committee learns a teacher of its own kind."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from numerics.api import request
from numerics.api.records import Record
from numerics.errors import InputError
from numerics.io import inputs
from numerics.io.definitions import COMMITTEE_BRANCHES, COMMITTEE_DIGITS
from numerics.io.inputs import DEFAULT_DIGITS, ENGINES, Real
from numerics.io.rounding import Mpf, rounded

_MOST_DIGITS, _USUAL_FOR_COMMITTEES = 50, 8
BRANCHES = {"spherical": ("imperfect",), "binary": ("imperfect", "perfect")}
_MOST_PER_UNIT = 50  # of α/K, for a committee


@dataclass(frozen=True, repr=False)
class TeacherStudent(Record):
    """A Bayes-optimal student. For a committee, `overlap` is that of a student unit with its own teacher unit.

    `gibbs_error` is the error of one sample from the posterior, and `bayes_error` that of their majority vote.
    Both are misclassification rates, as in eq. (4): `gibbs_error` is half of eq. (32).
    """

    quantity, _main = "teacher", "overlap"

    alpha: Fraction
    weights: str
    hidden: int | str
    overlap: Mpf
    gibbs_error: Mpf
    bayes_error: Mpf
    order_parameters: dict[str, Mpf]
    branch: str


@dataclass(frozen=True, repr=False)
class TeacherThresholds(Record):
    """The constants of a learning curve, by name."""

    quantity = "teacher_thresholds"

    weights: str
    hidden: int | str
    values: dict[str, Mpf]


def hidden_units(hidden: Real | None) -> int | str:
    if inputs.shown(hidden).strip("'").lower() in ("inf", "+inf", "oo", "infinity"):
        return "inf"
    try:
        return 1 if hidden is None else inputs.count("hidden", hidden, 3)
    except InputError:
        raise InputError(f"hidden must be one of 1, 2, 3, inf; got {inputs.shown(hidden)}") from None


@dataclass(frozen=True)
class Lesson:
    """The options of `teacher` but α, read and checked. `branch` is None for the one that dominates."""

    weights: str
    hidden: int | str
    branch: str | None
    digits: int
    engine: str
    certify: bool
    kind, label = TeacherStudent, "branch"

    @classmethod
    def of(
        cls,
        weights: str,
        hidden: Real | None,
        digits: int | str | None,
        engine: str,
        branch: str | None = None,
        certify: bool = False,
    ) -> Lesson:
        weights, units = inputs.choice("weights", weights, BRANCHES), hidden_units(hidden)
        if units == 1:
            allowed, model, most, usual = (
                BRANCHES[weights],
                f" for {weights} weights",
                _MOST_DIGITS,
                DEFAULT_DIGITS,
            )
        else:
            allowed, model, most, usual = (
                COMMITTEE_BRANCHES,
                " for a committee",
                COMMITTEE_DIGITS[units],
                _USUAL_FOR_COMMITTEES,
            )
            inputs.choice("weights", weights, ("spherical",), model)
        branch = None if branch is None else inputs.choice("branch", branch, allowed, model)
        engine = inputs.choice("engine", engine, ENGINES)
        uncovered = "branch perfect, whose overlap is 1 by definition" if branch == "perfect" else None
        certify = request.certifying(certify, engine, uncovered if units == 1 else "a committee")
        digits = inputs.count(
            "digits", usual if digits is None else digits, most, f" for hidden {units}" * (units != 1)
        )
        return cls(weights, units, branch, digits, engine, certify)

    @property
    def fixed(self) -> dict[str, Any]:
        return {"weights": self.weights, "hidden": self.hidden, "digits": self.digits}

    @property
    def choices(self) -> tuple[str, ...]:
        return (
            (self.branch,)
            if self.branch
            else BRANCHES[self.weights]
            if self.hidden == 1
            else COMMITTEE_BRANCHES
        )

    def checked(self, alpha: Real) -> Fraction:
        if self.hidden == 1:
            return request.in_range(alpha, "1e-30", "1e12")
        return request.in_range(
            alpha, "1e-6", str(_MOST_PER_UNIT * (1 if self.hidden == "inf" else int(self.hidden)))
        )


def teacher(
    alpha: Real,
    *,
    weights: str = "spherical",
    hidden: Real | None = None,
    branch: str | None = None,
    digits: int | str | None = None,
    engine: str = ENGINES[0],
    certify: bool = False,
) -> TeacherStudent:
    """The overlap with the teacher, and the Gibbs and Bayes errors, of a Bayes-optimal student.

    For the perceptron `alpha` runs from 1e-30 to 1e12, and `digits` up to 50 (default 15). With "binary" `weights`
    the `branch` is "imperfect" or "perfect"; by default, the one that dominates.
    `hidden` = 2, 3 or "inf" is a committee, with α/K up to 50, 8 digits by default, and the branches "unspecialised"
    and "specialised". For "inf", `alpha` means α/K. `certify` adds rigorous enclosures, for the perceptron.
    Raises `InputError` for a bad argument or a branch that does not exist, and `NoSolution` if the digits cannot be
    reached.

    >>> teacher(1).to_dict()["overlap"]
    '0.486263637016116'
    """
    lesson = Lesson.of(weights, hidden, digits, engine, branch, certify)
    ratio = lesson.checked(alpha)
    if lesson.hidden == 1:
        from numerics.problems import teacher as perceptron

        found, solution = perceptron.solve(lesson.weights, ratio, lesson.branch, lesson.digits, lesson.engine)
    else:
        from numerics.problems import committee

        found, solution = committee.solve(ratio, lesson.hidden, lesson.branch, lesson.digits)
    record = TeacherStudent._of(solution, **lesson.fixed, alpha=ratio, branch=found)
    if not lesson.certify:
        return record
    from numerics.proof import certificates

    return record._certified(certificates.student(lesson.weights, ratio, lesson.branch, lesson.digits))


def teacher_thresholds(
    *,
    weights: str = "spherical",
    hidden: Real | None = None,
    digits: int | str | None = None,
    engine: str = ENGINES[0],
) -> TeacherThresholds:
    """The constants of a learning curve, in `values`. The arguments are those of `teacher`.

    On the sphere, `gibbs_asymptote` and `bayes_asymptote` are the limits of α × error. For binary weights the perfect
    branch dominates above `transition`, and the imperfect one ends at `spinodal`. A committee has
    `specialisation`, and `spinodal` if there is one.

    >>> teacher_thresholds(digits=6).to_dict()["values"]
    {'gibbs_asymptote': '0.624658', 'bayes_asymptote': '0.441700'}
    """
    lesson = Lesson.of(weights, hidden, digits, engine)
    if lesson.hidden == 1:
        from numerics.problems import teacher as perceptron

        values = perceptron.thresholds(lesson.weights, lesson.digits, lesson.engine)
    else:
        from numerics.problems import committee

        values = committee.thresholds(lesson.hidden, lesson.digits)
    return TeacherThresholds(
        **lesson.fixed, values={name: rounded(value, lesson.digits) for name, value in values.items()}
    )
