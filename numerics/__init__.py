"""Numbers from the derived equations. The names in `__all__` are public; the rest may change."""

from numerics.api import ground_state, saddle_point_equations
from numerics.errors import InputError, NoSolution
from numerics.records import GroundState
from numerics.symbolic import derive, verify

__all__ = [
    "GroundState",
    "InputError",
    "NoSolution",
    "derive",
    "ground_state",
    "saddle_point_equations",
    "verify",
]
