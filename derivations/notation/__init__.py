"""Formulas as LaTeX and as text, fitted to a page."""
