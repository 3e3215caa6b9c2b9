"""Numbers from the derived equations. The names in `__all__` are public; the rest may change."""

from numerics.api.asymptote import Constant, constant
from numerics.api.fields import field_maximum, frozen_slopes, matched_complexity
from numerics.api.injectivity import Injectivity, injectivity
from numerics.api.perceptron import (
    capacity,
    finite_temperature,
    ground_state,
    instability,
    saddle_point_equations,
)
from numerics.api.records import Capacity, GroundState, Instability, ThermalState
from numerics.api.simulation import DataSimulation, Simulation, simulate
from numerics.api.solving import SaddlePoint, solve
from numerics.api.stabilities import Stabilities, stabilities
from numerics.api.stability import replicon, step_gain
from numerics.api.symbolic import derive, read_cost, verify, write_up
from numerics.api.teaching import TeacherStudent, TeacherThresholds, teacher, teacher_thresholds
from numerics.errors import InputError, NoSolution, Notice
from numerics.figures import figure
from numerics.io.grids import show_table
from numerics.io.style import plot_style, show_plot
from numerics.reference.entries import Table
from numerics.reference.lookup import table
from numerics.sweeps.curves import Curve, curve
from numerics.version import VERSION as __version__  # noqa: F401

__all__ = [
    "field_maximum",
    "frozen_slopes",
    "matched_complexity",
    "replicon",
    "step_gain",
    "plot_style",
    "Capacity",
    "Constant",
    "Curve",
    "DataSimulation",
    "GroundState",
    "Injectivity",
    "InputError",
    "Instability",
    "NoSolution",
    "Notice",
    "SaddlePoint",
    "Simulation",
    "Stabilities",
    "Table",
    "TeacherStudent",
    "TeacherThresholds",
    "ThermalState",
    "capacity",
    "constant",
    "curve",
    "derive",
    "figure",
    "finite_temperature",
    "ground_state",
    "injectivity",
    "instability",
    "read_cost",
    "saddle_point_equations",
    "show_plot",
    "show_table",
    "simulate",
    "solve",
    "stabilities",
    "table",
    "teacher",
    "teacher_thresholds",
    "verify",
    "write_up",
]
