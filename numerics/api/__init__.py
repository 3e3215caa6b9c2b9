"""The public functions. Each checks its request before SymPy is imported, and returns a record."""
