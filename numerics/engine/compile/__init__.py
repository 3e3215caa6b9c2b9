"""From SymPy expressions to code that runs on every kind of number."""
