"""The two ways a computation refuses."""


class InputError(ValueError):
    """An argument is malformed or outside the supported range."""


class NoSolution(ArithmeticError):
    """The digits asked for could not be reached."""
