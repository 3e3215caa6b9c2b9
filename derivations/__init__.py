"""The replica calculation in exact SymPy. The names in `__all__` are public; the rest may change."""

from derivations import rules, symbols
from derivations.checks import values as _values  # noqa: F401  (it teaches our nodes `evalf` and `lambdify`)
from derivations.checks.equality import equal
from derivations.checks.verdict import Verdict
from derivations.errors import NotDerivable
from derivations.formulation import formulate, ground_state_functional
from derivations.functional import Functional
from derivations.losses import STEP, Activation, Cost
from derivations.model import BINARY, Discrete, Independent, Model, Rotational, Sphere
from derivations.notation.folding import fold
from derivations.notation.layout import show
from derivations.objects.averages import Cascade, GaussianAverage, LabelAverage, PriorAverage
from derivations.objects.nodes import Haar, Minimum, Moreau
from derivations.objects.parisi import ParisiMatrix
from derivations.objects.ranges import Within
from derivations.objects.tails import GaussianMass, H
from derivations.paper.checking import check, check_line
from derivations.paper.reader import Comparison
from derivations.reading.findings import Finding, Review
from derivations.step import Line, Step
from derivations.units import Tree

__all__ = [
    "equal",
    "STEP",
    "Activation",
    "Cost",
    "BINARY",
    "Discrete",
    "Independent",
    "Model",
    "Rotational",
    "Sphere",
    "Cascade",
    "Haar",
    "Moreau",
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
    "Tree",
    "Within",
    "Finding",
    "Review",
    "check",
    "check_line",
    "fold",
    "formulate",
    "ground_state_functional",
    "rules",
    "show",
    "symbols",
]
