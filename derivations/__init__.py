"""The replica calculation in exact SymPy. The names in `__all__` are public; the rest may change."""

from derivations import rules, symbols
from derivations.algebra.averages import GaussianAverage, LabelAverage, PriorAverage
from derivations.algebra.nodes import Minimum
from derivations.algebra.parisi import ParisiMatrix
from derivations.algebra.tails import GaussianMass, H
from derivations.checks.verdict import Verdict
from derivations.errors import NotDerivable
from derivations.paper.reader import Comparison, check_line
from derivations.printing.layout import show
from derivations.replica.saddle_point import Functional, ground_state_functional
from derivations.step import Line, Step

__all__ = [
    "Comparison",
    "Functional",
    "GaussianAverage",
    "GaussianMass",
    "H",
    "LabelAverage",
    "Line",
    "Minimum",
    "NotDerivable",
    "ParisiMatrix",
    "PriorAverage",
    "Step",
    "Verdict",
    "check_line",
    "ground_state_functional",
    "rules",
    "show",
    "symbols",
]
