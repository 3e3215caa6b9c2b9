"""The one way a derivation refuses."""


class NotDerivable(ValueError):
    """A rule does not apply to the expression it was given."""
