"""Many values of α: on all cores, saved as they come, and resumed."""
