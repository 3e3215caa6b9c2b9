"""Read a derivation in LaTeX, and check each of its relations."""
