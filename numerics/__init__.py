"""Numbers from the derived equations. The names in `__all__` are public; the rest may change."""

from numerics.api import ground_state, saddle_point_equations
from numerics.errors import InputError, NoSolution
from numerics.records import GroundState

__all__ = ["GroundState", "InputError", "NoSolution", "ground_state", "saddle_point_equations"]
