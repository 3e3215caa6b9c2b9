"""The stationary points of a functional that a reader brings."""
