"""Averages over a Gaussian or a spectrum, in any arithmetic."""
