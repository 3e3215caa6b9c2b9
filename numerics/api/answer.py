"""From a checked request to its record: the model, the task, the solver and, if it is wanted, the proof."""

from __future__ import annotations

from dataclasses import replace
from fractions import Fraction
from functools import lru_cache
from typing import Any

from numerics.api.models import model_of, refusing
from numerics.api.request import Request
from numerics.engine.quadrature.spectrum import Eigenvalues
from numerics.problems.solve import solve
from numerics.problems.task import Setup, Task

_shape_of = lru_cache(maxsize=4)(
    Eigenvalues.shape_of
)  # the points of a curve share it, and what is cached under it


def setup_of(request: Request) -> Setup:
    eigenvalues = request.spectrum.eigenvalues
    return Setup(
        model_of(request.named, not eigenvalues),
        _shape_of(eigenvalues) if eigenvalues else None,
        request.engine,
    )


def answer(request: Request, alpha: Fraction) -> Any:
    with refusing(request.definition):
        setup, quantity, beta = setup_of(request), request.quantity, request.beta or Fraction(0)
        task = Task(setup, quantity, request.ansatz, request.digits, alpha, beta, request.offer.sliver)  # type: ignore[arg-type]
        if request.certify:
            from numerics.proof import certificates

            task = replace(task, digits=certificates.first_digits(task.digits, alpha or Fraction(1)))
        ansatz, solution, status = solve(task)
    counted = setup.model.loss.counts_errors and not setup.margin and request.definition.labels == "random"
    if quantity != "energy" or not counted:
        solution = replace(solution, observables=solution.observables | {"rademacher": None})
    known = {"alpha": alpha, "ansatz": request.ansatz or ansatz, "solution": ansatz, "status": status}
    record = request.kind._of(solution, **request.fixed, **known)
    if not request.certify:
        return record
    return record._certified(
        certificates.of_task(replace(task, ansatz=record.ansatz), solution, request.digits)
    )
