"""Plant the slips that people make in a formula."""

import sympy as sp


def _candidates(expr):
    """Subexpressions that hold a value, deepest last: not the ranges, variables or matrices of a folded node."""
    yield expr
    arithmetic = isinstance(expr, sp.Add | sp.Mul | sp.Pow | sp.exp | sp.log)
    inside = expr.args if arithmetic else expr.args[:1]
    if type(expr).__name__ not in (
        "Tr",
        "TraceOf",
        "Haar",
        "Det",
        "QuadraticForm",
        "Indexed",
        "Piecewise",
        "I",
        "V",
    ):
        for argument in inside:
            yield from _candidates(argument)


def corruptions(expr, shift=1):
    """{kind: wrong expression}: the overall sign, a factor on one term, and an exponent if there is one."""
    last = max(sp.Add.make_args(expr), key=sp.default_sort_key)
    wrong = {"sign": -expr, "factor": expr + last / 4}
    powers = [node for node in _candidates(expr) if node.is_Pow and not node.base.is_number]
    if powers:
        power = max(powers, key=lambda node: (node.exp != -1, sp.default_sort_key(node)))
        wrong["exponent"] = expr.xreplace({power: power.base ** (power.exp + shift)})
    return wrong
