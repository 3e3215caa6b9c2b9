"""Expressions that stay folded until a rule opens them: averages, traces, minima and Parisi matrices."""
