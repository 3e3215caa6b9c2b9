"""The rules. Each rewrites an expression, and names the route that checks it."""
