"""What comes in and goes out: numbers, formulas, tables and files. Nothing here imports SymPy."""
