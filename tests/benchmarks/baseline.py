"""The plain script that speed is measured against: SymPy diff, lambdify, mpmath.quad, mpmath.findroot.

1RSB ground state at alpha = 4, kappa = 0. It is handed a start good to three digits.
Usage: baseline.py DIGITS
"""

import sys

import mpmath as mp
import sympy as sp

mp.mp.dps = int(sys.argv[1]) + 3
chi, omega, q0 = params = sp.symbols("chi omega q0", positive=True)
z = sp.Symbol("z", real=True)
alpha, delta = 4, 1 - q0
a, s, g, sd = 1 + omega * delta / chi, sp.sqrt(2 * chi), -sp.sqrt(q0) * z, sp.sqrt(delta)


def cdf(x):
    return sp.erfc(-x / sp.sqrt(2)) / 2


middle = (
    sp.exp(-omega * g**2 / (2 * chi * a))
    / sp.sqrt(a)
    * (cdf((s - g / a) * sp.sqrt(a) / sd) - cdf(-g / sp.sqrt(a) / sd))
)
inner = cdf(-g / sd) + sp.exp(-omega) * cdf((g - s) / sd) + middle
energy = -(sp.log(a) / (2 * omega) + q0 / (2 * chi * a) + alpha / omega * sp.log(inner))


def averaged(expr):
    f = sp.lambdify((z, *params), expr * sp.exp(-(z**2) / 2) / sp.sqrt(2 * sp.pi), "mpmath", cse=True)
    return lambda *p: mp.quad(lambda t: f(t, *p), [-16, -4, -2, 0, 2, 4, 16])


root = mp.findroot([averaged(energy.diff(p)) for p in params], (0.162, 4.48, 0.776))
print(mp.nstr(averaged(energy)(*root), int(sys.argv[1])))
