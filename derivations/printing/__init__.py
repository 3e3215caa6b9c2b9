"""Formulas as a physicist writes them."""
