"""Numbers from the derived equations. The names in `__all__` are public; the rest may change."""

from numerics.api import capacity, finite_temperature, ground_state, instability, saddle_point_equations
from numerics.errors import InputError, NoSolution
from numerics.records import Capacity, GroundState, Instability, ThermalState
from numerics.symbolic import derive, verify

__all__ = [
    "GroundState",
    "InputError",
    "NoSolution",
    "Capacity", "Instability", "ThermalState", "capacity", "derive", "finite_temperature", "instability",
    "ground_state",
    "saddle_point_equations",
    "verify",
]
