"""Second routes: every step is checked without the rule that made it, and without `numerics`."""
