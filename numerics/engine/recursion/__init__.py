"""Parisi's recursion for any number of steps, and its limit."""
