"""The symbol table. Names are the paper's, in ASCII; the book's chapter on notation lists them."""

import sympy as sp

# Sizes. The replica number r and block size x start as integers and are then continued.
d, m, r, x = sp.symbols("d m r x", positive=True)

alpha, beta = sp.symbols("alpha beta", positive=True)
kappa = sp.Symbol("kappa", real=True)

# Indices of sites, samples and replicas.
i, j, mu, nu, a, b = sp.symbols("i j mu nu a b", integer=True)

# A weight, a label, a field, a mean field, a unit Gaussian and an entry of the data.
w, y, z, h, u, X = sp.symbols("w y z h u X", real=True)

Q = sp.Symbol("Q", positive=True)
Q_hat = sp.Symbol("Q_hat", real=True)
eigenvalue = sp.Symbol("lambda", nonnegative=True)  # of XᵀX
Lambda_x, Lambda_y = sp.symbols("Lambda_x Lambda_y", real=True)
chi, Omega = sp.symbols("chi Omega", positive=True)
delta, delta_hat = sp.symbols(
    "delta delta_hat", positive=True
)  # small splittings of an overlap and its conjugate

# A generic cost V(y|z), its Boltzmann factor I(y|z) of eq. (39), and a cost v(yz) of the stability alone.
V = sp.Function("V", real=True)
v = sp.Function("v", real=True)
constraint = sp.Function("I", positive=True)
hidden_unit = sp.Function("g", real=True)


def overlap(level: int) -> sp.Symbol:
    return sp.Symbol(f"q{level}", positive=True)


def conjugate_overlap(level: int) -> sp.Symbol:
    return sp.Symbol(f"q{level}_hat", real=True)


def noise(level: int) -> sp.Symbol:
    """The unit Gaussian shared by the replicas of a block at this level."""
    return sp.Symbol(f"xi{level}", real=True)


def block_sizes(steps: int) -> tuple[sp.Symbol, ...]:
    """The Parisi parameters of an ansatz, outermost first."""
    if steps == 1:
        return (x,)
    return tuple(sp.Symbol(f"x{level}", positive=True) for level in range(1, steps + 1))


def scaled_sizes(steps: int, letter: str = "y") -> tuple[sp.Symbol, ...]:
    """What is left of the Parisi parameters at zero temperature: y = βx, or Ω = y/χ."""
    return tuple(sp.Symbol(f"{letter}{level}", positive=True) for level in range(1, steps + 1))


def replica_indices(steps: int) -> tuple[sp.Symbol, ...]:
    """The address of a replica: its block at each level, then its place in the last one."""
    if steps == 1:
        return (b, a)
    return (*(sp.Symbol(f"b{level}", integer=True) for level in range(1, steps + 1)), a)


def indexed(symbol: sp.Symbol, *indices: sp.Expr) -> sp.Expr:
    """One member of the family named by `symbol`; the symbol itself if there is no index."""
    return sp.IndexedBase(symbol)[indices] if indices else symbol


q0, q1 = overlap(0), overlap(1)
q0_hat, q1_hat = conjugate_overlap(0), conjugate_overlap(1)
xi0, xi1 = noise(0), noise(1)
