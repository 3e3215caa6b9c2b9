"""A whole derivation, told in order: on screen, or as a LaTeX appendix."""
