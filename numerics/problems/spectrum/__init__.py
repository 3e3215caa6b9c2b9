"""Rotationally invariant data. A saddle point is found for orthogonal data, and followed as the spectrum spreads."""
