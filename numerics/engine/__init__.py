"""From SymPy expressions to digits: one lambdify gateway, quadrature, search and refinement."""
