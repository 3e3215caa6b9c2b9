"""Plots. Presentation only: every number in them comes from `numerics.problems`."""
