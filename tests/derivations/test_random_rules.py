"""On seeded random expressions, a rule answers rightly or refuses. The judge here is mpmath, and not our checks."""

import random

import mpmath
import pytest
import sympy as sp

from derivations import (
    GaussianAverage,
    GaussianMass,
    H,
    Line,
    Minimum,
    NotDerivable,
    ParisiMatrix,
    PriorAverage,
    rules,
)

# As a reader would make them: with no assumptions.
s, t, n, xi, eta, z, r, a, k = sp.symbols("s t n xi eta z r a k")
R, E, mp = sp.Rational, GaussianAverage, mpmath.MPContext()
mp.dps = 30


def seeds(count, more=4):
    return pytest.mark.parametrize(
        "seed",
        [*range(count), *(pytest.param(k, marks=pytest.mark.slow) for k in range(count, more * count))],
    )


def fraction(draw):
    return R(draw.choice([-1, 1]) * draw.randint(1, 9), draw.randint(2, 5))


def tree(draw, leaves, functions, depth):
    if depth == 0:
        return draw.choice(leaves) * fraction(draw) + fraction(draw) * draw.randint(0, 1)
    first, second = (tree(draw, leaves, functions, depth - draw.randint(1, depth)) for _ in range(2))
    return draw.choice(
        [first + second, first * second, draw.choice(functions)(first), draw.choice(functions)(first)]
    )


def value(expr, point, digits=30):
    """Each average by quadrature on short panels, which end at every linear kink."""
    numbers = mpmath.MPContext()
    numbers.dps = digits

    def at(node, point):
        if node.is_Symbol:
            return point[node]
        if isinstance(node, GaussianAverage):
            v, rest = node.variable, {p: sp.Float(x, digits) for p, x in point.items()}
            gaps = [c.lhs - c.rhs for c in node.atoms(sp.core.relational.Relational)]
            gaps += [f.args[0] for f in node.atoms(sp.Abs, sp.sign, sp.Heaviside)]
            gaps += [f.args[0] - f.args[1] for f in node.atoms(sp.Max, sp.Min)]
            cuts = [numbers.mpf((-g.subs(v, 0) / g.diff(v)).subs(rest)) for g in gaps if g.has(v)]
            edges = sorted({*range(-18, 19, 3), *(cut for cut in cuts if abs(cut) < 18)})
            return numbers.quad(
                lambda x: numbers.npdf(x) * at(node.integrand, {**point, v: x}),
                edges,
                method="gauss-legendre",
            )
        if isinstance(node, sp.Piecewise):
            return next(at(branch, point) for branch, holds in node.args if at(holds, point))
        if node.is_Atom:
            return bool(node) if node.is_Boolean else numbers.mpf(node.evalf(digits + 5))
        return MEANINGS[type(node).__name__](numbers, *(at(part, point) for part in node.args))

    return at(sp.S(expr), {symbol: numbers.convert(x) for symbol, x in point.items()})


MEANINGS = {
    "Add": lambda c, *x: c.fsum(x),
    "Mul": lambda c, *x: c.fprod(x),
    "Pow": lambda c, x, y: c.power(x, y),
    "H": lambda c, x: c.erfc(x / c.sqrt(2)) / 2,
    "GaussianMass": lambda c, x, y: c.ncdf(y) - c.ncdf(x),
    "TruncatedMoment": lambda c, p, u, v, x, y: c.quad(
        lambda t: c.npdf(t) * t**p * c.exp(u * t * t + v * t), [x, y]
    ),
    "Abs": lambda c, x: abs(x),
    "Max": lambda c, *x: max(x),
    "Min": lambda c, *x: min(x),
    "Heaviside": lambda c, x, _: (1 + c.sign(x)) / 2,
    "StrictLessThan": lambda c, x, y: x < y,
    "Equality": lambda c, x, y: x == y,
    "LessThan": lambda c, x, y: x <= y,
    "StrictGreaterThan": lambda c, x, y: x > y,
    "GreaterThan": lambda c, x, y: x >= y,
    **{
        name: lambda c, x, name=name: getattr(c, name)(x)
        for name in ["exp", "log", "sin", "cos", "tanh", "cosh", "sinh", "atan", "sign", "erf"]
    },
}


def answered(rule, expr, *arguments):
    try:
        return rule(expr, *arguments)
    except NotDerivable as refusal:
        assert "\n" not in str(refusal)
        return None


def close(first, second, digits=10):
    return abs(first - second) <= 10**-digits * max(1, abs(second))


def most(cases, judge, share):
    """`judge` asserts that an answer is right, and says whether there was one. Refusing everything would not do."""
    assert sum(map(judge, cases)) >= share * len(cases)


SMOOTH = [
    sp.tanh,
    sp.cos,
    sp.atan,
    H,
    lambda x: sp.log(1 + x**2),
    lambda x: sp.exp(-(x**2)),
    lambda x: 1 / (2 + x**2),
]


def step_in(draw, variable):
    gap = variable * fraction(draw) + s * draw.randint(0, 1) + fraction(draw)
    cases = sp.Piecewise((variable, gap > 0), (s, True))
    return draw.choice([sp.Heaviside(gap), sp.sign(gap), abs(gap), sp.Max(0, gap), cases, sp.S.One])


@pytest.mark.slow
@seeds(3)
def test_take_limit(seed):
    draw = random.Random(seed)
    functions = [
        H,
        sp.exp,
        sp.tanh,
        lambda x: sp.log(H(x)),
        lambda x: sp.log(1 + x**2),
        lambda x: 1 / x,
        lambda x: sp.log(sp.cosh(x)),
    ]

    def judge(expr):
        if (limit := answered(rules.take_limit, expr, n)) is None:
            return False
        gaps = [abs(value(expr, {n: size}, 200) - value(limit, {})) for size in (10**20, 10**40)]
        assert gaps[1] < 1e-12 or gaps[1] < 0.6 * gaps[0], (expr, limit)
        return True

    trees = (tree(draw, [n, 1 / n, sp.sqrt(n)], functions, 2) / n ** draw.randint(0, 2) for _ in range(60))
    most(
        [
            expr
            for expr in trees
            if not any(f.args[0].has(sp.exp, sp.cosh, H) for f in expr.atoms(sp.exp, H, sp.tanh, sp.cosh))
        ],
        judge,
        0.5,
    )


@pytest.mark.slow
@seeds(3)
def test_replica_limit(seed):
    draw = random.Random(seed)

    def judge(expr):
        if (slope := answered(rules.replica_limit, expr)) is not None:
            assert close(value(slope, {s: 0.7}), value(expr, {s: 0.7, r: "1e-30"}, 70) * 10**30), expr
        return slope is not None

    trees = [tree(draw, [r, s, sp.sqrt(r)], SMOOTH, 2) for _ in range(20)]
    most([expr - draw.choice([1, 1, 1, 0]) * expr.subs(r, 0) for expr in trees], judge, 0.25)


@pytest.mark.slow
@seeds(2)
def test_integrate_gaussian(seed):
    draw = random.Random(seed)

    def judge(expr):
        if (closed := answered(rules.integrate_gaussian, expr, xi)) is not None:
            point = {s: draw.uniform(-2, 2)}
            assert not closed.has(xi) and close(value(closed, point), value(expr, point, 15)), expr
        return closed is not None

    exponentials = (sp.exp(fraction(draw) * xi / 2 - draw.randint(0, 2) * xi**2 / 3) for _ in range(8))
    most(
        [E(power * step_in(draw, xi) * tree(draw, [xi, s], [abs], 0) * xi, xi) for power in exponentials],
        judge,
        0.7,
    )


@pytest.mark.slow
@seeds(2)
def test_differentiate_under_an_average(seed):
    draw = random.Random(seed)

    def judge(expr):
        if (slope := answered(rules.differentiate, expr, s)) is not None:
            at, step = draw.uniform(-2, 2), 2.0**-20
            change = value(expr, {s: mp.mpf(at) + step}, 18) - value(expr, {s: mp.mpf(at) - step}, 18)
            assert close(value(slope, {s: at}, 15), change / (2 * step), 8), expr
        return slope is not None

    most([E(step_in(draw, xi) * sp.cos(xi + s * fraction(draw)), xi) for _ in range(5)], judge, 0.8)


@pytest.mark.slow
@seeds(2)
@pytest.mark.parametrize("name", ["stein", "linearity"])
def test_rules_that_keep_an_average(name, seed):
    draw = random.Random(seed)

    def judge(expr):
        if (after := answered(getattr(rules, name), expr, *[xi] * (name == "stein"))) is not None:
            assert close(value(after, {s: -0.6}, 12), value(expr, {s: -0.6}, 12), 8), expr
        return after is not None

    factors = [draw.choice([1, 1, 1, step_in(draw, xi), sp.atan(1 / xi)]) for _ in range(4)]
    most(
        [E(s * xi * factor * sp.cos(tree(draw, [xi / 3], SMOOTH, 1)), xi) for factor in factors], judge, 0.25
    )


@pytest.mark.slow
@seeds(2)
@pytest.mark.parametrize("rule", [rules.expand_logarithms, rules.separate_logarithms], ids=repr)
def test_logarithms_whatever_the_signs(rule, seed):
    draw = random.Random(seed)

    def judge(product):
        after = rule(sp.log(product))
        points = [{s: draw.uniform(-3, 3), t: draw.uniform(-3, 3)} for _ in range(12)]
        real = [point for point in points if value(product, point) > 0]
        assert all(close(value(after, point), value(sp.log(product), point)) for point in real), (
            product,
            after,
        )
        return bool(real)

    def factor():
        return draw.choice([s, t, s - t, 1 - s, 1 + t**2, sp.exp(s)]) ** draw.choice([1, 2, -1, 3, -2])

    products = (fraction(draw) * factor() * factor() * factor() for _ in range(15))
    most([product for product in products if sp.log(product).func == sp.log and product.is_Mul], judge, 0.6)


@pytest.mark.slow
@seeds(2)
def test_solving_and_extremising(seed):
    draw = random.Random(seed)

    def linear(expr):
        if (root := answered(rules.solve_linear, expr, t)) is not None:
            assert close(value(expr, {s: 0.3, t: value(root, {s: 0.3})}), 0), expr
        return root is not None

    def stationary(expr):
        if (found := answered(rules.extremise, expr, t)) is not None:
            slope = sp.lambdify(t, expr.diff(t), "mpmath")
            cells = [(side * 1.02**k, side * 1.02 ** (k + 1)) for side in (-1, 1) for k in range(-500, 500)]
            real = [ends for ends in cells if not mpmath.im(slope(ends[0]))]
            (ends,) = [ends for ends in real if slope(ends[0]) * slope(ends[1]) <= 0 and slope(ends[0])]
            root = mpmath.findroot(slope, ends, solver="anderson")
            assert close(value(found, {}), value(expr, {t: root})), expr
        return found is not None

    most(
        [
            tree(draw, [s], SMOOTH, 1) * (t + fraction(draw)) + tree(draw, [s, s, t], SMOOTH, 1)
            for _ in range(10)
        ],
        linear,
        0.4,
    )
    bends = [t**2, sp.exp(t), sp.sqrt(t), sp.log(t), sp.sin(t), 1 / t, t**3, t**2]
    most([fraction(draw) * bend + fraction(draw) * t for bend in bends], stationary, 0.25)


@pytest.mark.slow
@seeds(2)
def test_minima_and_pieces(seed):
    draw = random.Random(seed)

    def judge(cost):
        places = [draw.uniform(-4, 4) for _ in range(5)]
        if (pieces := answered(rules.by_pieces, cost, z)) is not None:
            assert all(close(value(pieces, {z: x}), value(cost, {z: x})) for x in places), cost
        objective = cost + (z - t) ** 2 * draw.choice([R(1, 4), 1, 3])
        if (least := answered(rules.minimise_by_cases, Minimum(objective, z))) is not None:
            function = sp.lambdify((z, t), objective, "math")
            for x in places[:2]:
                lowest = min(function(k / 400 + 1e-4, x) for k in range(-12000, 12000))
                assert -1e-9 < lowest - value(least, {t: x}) < 0.1, objective
        return least is not None

    most([(step_in(draw, z) + fraction(draw) * step_in(draw, z)).subs(s, 1) for _ in range(4)], judge, 0.5)


@pytest.mark.slow
@seeds(2)
def test_parisi_matrices_in_plain_matrix_expressions(seed):
    draw = random.Random(seed)
    size, block = sp.symbols("n k", integer=True)
    A, B, one = sp.MatrixSymbol("A", size, size), sp.MatrixSymbol("B", size, size), sp.Identity(size)
    ansatz = {
        M: ParisiMatrix.from_entries([size, block], [fraction(draw) / 20, s / 7, 2 + t]) for M in (A, B)
    }
    numbers = {size: 6, block: draw.choice([2, 3]), s: fraction(draw), t: R(1, 3)}
    explicit = {M: ansatz[M].subs(numbers).as_explicit() for M in ansatz}
    for shape in (
        lambda A, B, one: A * A,
        lambda A, B, one: one - 2 * A * B,
        lambda A, B, one: (A + one) ** -1 * B + A.T,
    ):
        matrix = shape(explicit[A], explicit[B], sp.eye(6))
        for node, rule, exact in (
            (sp.Trace, rules.trace, matrix.trace()),
            (sp.Determinant, rules.determinant, matrix.det()),
        ):
            assert rule(rules.impose_ansatz(node(shape(A, B, one)), ansatz)).subs(numbers) == exact


@pytest.mark.slow
@seeds(3)
def test_evalf_and_lambdify(seed):
    draw = random.Random(seed)
    for _ in range(2):
        integrand = tree(draw, [xi / 2, s], SMOOTH, 2) * step_in(draw, xi) + sp.cos(xi)
        expected = value(E(integrand, xi), {s: R(-3, 4).evalf(30)}, 22)
        assert close(mp.mpf(E(integrand, xi).subs(s, R(-3, 4)).evalf(20)), expected, 18), integrand
        for module in ("math", "numpy", "mpmath"):
            assert close(sp.lambdify(s, E(integrand, xi), module)(-0.75), expected, 11), integrand


@pytest.mark.slow
@seeds(6)
def test_evalf_finds_a_narrow_peak(seed):
    draw = random.Random(seed)
    centre, stiffness = R(draw.randint(-300, 300), 10), 10 ** draw.randint(1, 12)
    exponent = draw.choice([sp.expand, sp.factor])(-stiffness * (xi - centre) ** 2)
    exact = sp.exp(-stiffness * centre**2 / (1 + 2 * stiffness)) / sp.sqrt(1 + 2 * stiffness)
    # Beside a smooth term of its own size, the peak draws no attention to itself.
    found = E(sp.exp(exponent) + exact * sp.cos(xi), xi).evalf(20)
    assert abs(found / (exact * (1 + sp.exp(-R(1, 2)))).evalf(30) - 1) < 1e-18


@seeds(4)
def test_a_gaussian_mass_keeps_its_digits_in_either_tail(seed):
    draw = random.Random(seed)
    lower = draw.uniform(-36, 35)
    upper = lower + draw.choice([0.1, 1, 20])
    with mpmath.workdps(400):
        exact = mpmath.ncdf(upper) - mpmath.ncdf(lower)
    assert abs(GaussianMass(R(lower), R(upper)).evalf(25) / sp.Float(exact, 40) - 1) < 1e-23
    for module in ("math", "scipy", "mpmath"):
        assert abs(sp.lambdify((s, t), GaussianMass(s, t), module)(lower, upper) / exact - 1) < 1e-11


@pytest.mark.slow
@seeds(2)
def test_the_chain_from_a_power_to_a_power(seed):
    """Replicate, decouple and factorise, in a reader's own names. Each step is checked by writing it out."""
    draw, W = random.Random(seed), sp.IndexedBase("sigma")
    square = abs(fraction(draw)) / 30 * sp.Sum(W[a], (a, 1, r)) ** 2
    line = Line(
        "Z", PriorAverage(sp.exp(square + s * sp.Sum(W[a] ** draw.randint(1, 2), (a, 1, r))), W[a], (a, 1, r))
    )
    end = (
        line.then(rules.hubbard_stratonovich, eta)
        .then(rules.reorder, eta, W)
        .then(rules.exponent_to_product)
        .then(rules.factorise, a)
        .then(rules.discrete_prior, [-1, 0.5, 1])
    )
    assert all(step.check() for step in end.steps) and end.expr.free_symbols == {r, s}
    spins = [-1, R(1, 2), 1]
    inside = line.expr.integrand.subs({r: 2, s: R(1, 3)}).doit()
    total = sum(inside.subs({W[1]: first, W[2]: second}) for first in spins for second in spins)
    assert close(value(end.expr, {r: 2, s: mp.mpf(1) / 3}, 15), value(total, {}))
