"""Seeded random points over the documented ranges, edges included. Usage: robustness.py [COUNT [SEED [WORKERS]]]

Each is solved twice: as a user would, and with more digits by another quadrature rule or the other engine.
The two share a search, so one point in five is also set against its neighbours, to notice a wrong branch.
A refusal, a hang, a traceback, a wrong digit or a broken law is printed, and makes the exit status 1.
"""

import math
import random
import signal
import sys
import time
import warnings
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from decimal import Decimal
from fractions import Fraction
from unittest import mock

import numerics

PATIENCE = 300  # seconds of processor time for one point


def spread(rng, low, high):
    """Uniform in the logarithm, and at an end one time in five."""
    return (
        rng.choice([low, high])
        if rng.random() < 0.2
        else math.exp(rng.uniform(math.log(low), math.log(high)))
    )


def margin(rng, low=-2, high=3):
    return rng.choice([0, 0, low, high, *(round(rng.uniform(low, high), 2) for _ in range(6))])


def above_capacity(rng, model, ansatz, closest, largest):
    """Mostly above, and as often near the capacity as far from it."""
    edge = Decimal(numerics.capacity(ansatz, **model, digits=20).to_dict()["capacity"])
    if rng.random() < 0.05 or edge * 2 > largest:
        return f"{min(float(edge) * rng.uniform(0.01, 0.9), largest):.4g}"
    if rng.random() < 0.5:
        return f"{edge * (1 + Decimal(spread(rng, 1.001 * closest, 1))):.18g}"
    return f"{spread(rng, 2 * float(edge), largest):.4g}"


def symmetric(rng):
    model = {"kappa": margin(rng)}
    alpha = above_capacity(rng, model, "rs", 1e-12, rng.choice([1e4, 1e12, 1e100]))
    return "ground_state", {**model, "ansatz": "rs", "alpha": alpha}, rng.choice([5, 15, 30, 60])


def one_step(rng):
    model = {"kappa": margin(rng)}
    alpha = above_capacity(rng, model, "1rsb", 1e-4, rng.choice([1e4, 1e4, 1e4, 1e12, 1e12, 1e100]))
    return "ground_state", {**model, "ansatz": "1rsb", "alpha": alpha}, rng.choice([3, 10, 15, 30])


def frozen(rng):
    model = {"kappa": margin(rng), "weights": "binary"}
    return (
        "ground_state",
        {**model, "alpha": above_capacity(rng, model, None, 1e-12, 1e12)},
        rng.choice([5, 15, 30]),
    )


def capacity(rng):
    return (
        "capacity",
        {"kappa": margin(rng), "weights": rng.choice(["spherical", "binary"])},
        rng.choice([5, 15, 30]),
    )


def teacher(rng):
    alpha = f"{spread(rng, *rng.choice([(1e-30, 1e12), (0.1, 10)])):.4g}"
    return (
        "teacher",
        {"alpha": alpha, "weights": rng.choice(["spherical", "binary"])},
        rng.choice([5, 15, 30]),
    )


def committee(rng):
    hidden = rng.choice([2, 3, "inf"])
    alpha = spread(rng, 0.01, 50) * (1 if hidden == "inf" else hidden)
    return "teacher", {"alpha": f"{alpha:.4g}", "hidden": hidden}, 6


def warm(rng, ansatz="rs"):
    state = {
        "alpha": f"{spread(rng, rng.choice([1e-6, 0.3]), 100):.4g}",
        "beta": f"{spread(rng, 0.01, 1000):.4g}",
    }
    model = {"kappa": margin(rng), "weights": rng.choice(["spherical", "binary"]), "ansatz": ansatz}
    return "finite_temperature", state | model, 12


def warm_one_step(rng):
    return warm(rng, "1rsb")


def spectrum(rng):
    width, size = rng.uniform(0.1, 1), rng.choice([2, 30, 300])
    return rng.choice(["orthogonal", [round(rng.lognormvariate(0, width), 4) for _ in range(size)]])


def correlated(rng):
    weights, ansatz = rng.choice([("spherical", "rs"), ("spherical", "1rsb"), ("binary", "frozen")])
    model = {"kappa": margin(rng), "weights": weights, "spectrum": spectrum(rng)}
    alpha = above_capacity(rng, model, ansatz, 1e-2 if ansatz == "1rsb" and model["kappa"] < 0 else 1e-3, 1e4)
    return "ground_state", {**model, "ansatz": ansatz, "alpha": alpha}, rng.choice([8, 15])


def many_steps(rng):
    steps, model = rng.choice([2, 2, 2, 3, 3, 4, 5, 8, 16]), {"kappa": margin(rng)}
    alpha = above_capacity(rng, model, "1rsb", 1e-3 if steps == 2 else 0.01, 1e8)
    return "ground_state", {**model, "ansatz": f"{steps}rsb", "alpha": alpha}, 10


def full(rng):
    model = {"kappa": margin(rng, -2)}
    return (
        "ground_state",
        {**model, "ansatz": "full", "alpha": above_capacity(rng, model, "1rsb", 0.001, 1e8)},
        5,
    )


def own_loss(rng, smooth=True):
    """A named cost, or one of the shapes that people use, with random numbers in it."""
    width, height = (round(rng.uniform(0.3, 2), 1) for _ in range(2))
    activations = [f"sign(z - {width - 1:.1f})", f"sign({width} - Abs(z))", f"sign(Abs(z - 0.2) - {width})"]
    if rng.random() < 0.25:
        return {"activation": rng.choice(activations), "labels": rng.choice(["random", "plus"])}
    costs = [
        *("hinge", "squared-hinge", "square", "Heaviside(kappa - z)", *["logistic"] * smooth),
        f"Min({height}, Max(0, kappa - z)/{width})",
        f"Min({height}, Max(0, kappa - z)**2)",
        f"Min({height}, (kappa - z)**2)",
        f"Max(0, Abs(kappa - z) - {width})",
        f"Piecewise((0, z > kappa), ((kappa - z)**2/2, z > kappa - {width}), ({width}*(kappa - z - {width}/2), True))",
    ]
    return {"cost": rng.choice(costs), "kappa": margin(rng, -1, 2)}


def own_weights(rng):
    return rng.choice(["binary", "ternary", "0,1", "-1,2", "-2,-1,1,2", "-1,-0.5,0,0.5,1"])


def own_sphere(rng):
    state = {"alpha": f"{spread(rng, *rng.choice([(0.01, 1e4), (1, 30)])):.4g}"}
    return "ground_state", own_loss(rng) | state | {"ansatz": rng.choice([None, None, "rs"])}, 12


def own_discrete(rng):
    state = {"alpha": f"{spread(rng, *rng.choice([(0.01, 1e4), (0.5, 10)])):.4g}"}
    return "ground_state", own_loss(rng, smooth=False) | state | {"weights": own_weights(rng)}, 12


def own_warm(rng):
    alpha, weights = spread(rng, 0.1, 100), rng.choice(["spherical", own_weights(rng)])
    state = {"alpha": f"{alpha:.4g}", "beta": f"{spread(rng, 0.01, 1000):.4g}"}
    return "finite_temperature", own_loss(rng) | state | {"weights": weights}, 12


def frozen_steps(rng):
    name, options, _ = frozen(rng)
    return name, options | {"ansatz": "2rsb"}, 8


def own_steps(rng):
    ansatz, alpha = rng.choice(["2rsb", "2rsb", "3rsb", "5rsb", "full"]), f"{spread(rng, 1, 1e4):.4g}"
    return (
        "ground_state",
        own_loss(rng, smooth=False) | {"alpha": alpha, "ansatz": ansatz},
        4 if ansatz == "full" else 8,
    )


def own_warm_one_step(rng):
    name, options, _ = warm(rng, "1rsb")
    return name, options | {"kappa": 0, "weights": "spherical"} | own_loss(rng, smooth=False), 8


def own_correlated(rng):
    state = {
        "alpha": f"{spread(rng, 1.05, 1e4):.4g}",
        "spectrum": spectrum(rng),
        "ansatz": rng.choice(["rs", "1rsb"]),
    }
    return "ground_state", own_loss(rng, smooth=False) | state, 8


def own_certified(rng):
    state = {"alpha": f"{spread(rng, 1, 1e4):.4g}", "ansatz": rng.choice(["rs", "1rsb"]), "certify": True}
    return "ground_state", own_loss(rng, smooth=False) | state, 8


SHARES = {
    **{symmetric: 400, one_step: 400, frozen: 300, capacity: 200, teacher: 300, warm: 230},
    **{correlated: 80, many_steps: 40, committee: 20, warm_one_step: 20, full: 10},
    **{own_sphere: 50, own_discrete: 25, own_warm: 25, frozen_steps: 5},
    **{own_steps: 10, own_warm_one_step: 10, own_correlated: 15, own_certified: 10},
}


def values(record):
    """Every real number that the record shows, by name."""
    shown = record.to_dict()
    parameters = shown.pop("order_parameters")
    flat = {name: text for name, text in shown.items() if hasattr(getattr(record, name, None), "_mpf_")}
    for name, entry in parameters.items():
        flat |= {f"{name}{k}": text for k, text in enumerate(entry if isinstance(entry, list) else [entry])}
    return {name: Decimal(text) for name, text in flat.items() if name != "error_estimate"}


def judged(rng, function, options, digits):
    if options.get("ansatz") == "full" or "hidden" in options:
        return function(**options, digits=digits + (2 if "hidden" in options else 1))
    if digits <= 5 and not options.get("certify") and rng.random() < 0.5:
        return function(**options, digits=digits + 4, engine="mpmath")
    with mock.patch("numerics.engine.quadrature.line._trapezoid", return_value=None):
        return function(**options, digits=digits + 4)


def broken_laws(options, record):
    """What a ground state breaks of the laws that tie it to its neighbours. A neighbour that is refused says nothing."""

    def energy(**changes):
        try:
            return numerics.ground_state(**options | changes | {"certify": False}, digits=digits).energy
        except numerics.InputError:
            return None

    digits, alpha, margin = min(record.digits, 10), record.alpha, record.kappa
    here, step = record.energy, Fraction(1, 100)
    noise = abs(here) * 10.0 ** (2 - digits)
    lower = {"1rsb": "rs", "2rsb": "1rsb"}.get(
        record.ansatz, "rs" if record.ansatz in ("rs", "frozen") else "2rsb"
    )
    if lower != record.ansatz and (fewer := energy(ansatz=lower)) is not None and fewer > here + noise:
        yield f"{lower} has the higher energy {fewer}"
    counts = record.cost == "step"  # a sample then costs from 0 to 1
    # Samples are only added if the data are independent. Every cost that is drawn is at least 0.
    more = energy(alpha=alpha * (1 + step)) if record.spectrum == "iid" else None
    if more is not None and (more < here - noise or (counts and more > here + noise + float(alpha * step))):
        yield f"1 % more samples give {more}"
    if not counts or record.activation:
        return
    # At most one sample a dimension sits on the margin, and the density of the others is below 2.
    wider = energy(kappa=margin + step)
    if wider is not None and not here - noise <= wider <= here + noise + 0.02 * float(alpha) + 0.2:
        yield f"a margin wider by 0.01 gives {wider}"
    doubled = energy(cost="2*Heaviside(kappa - z)") if record.spectrum == "iid" else None
    if doubled is not None and abs(doubled - 2 * here) > 2 * noise:
        yield f"twice the cost gives {doubled}"
    scalable = record.spectrum == "iid" and record.weights == "binary"
    scaled = energy(weights="-2,2", kappa=2 * margin) if scalable else None
    if scaled is not None and abs(scaled - here) > noise:
        yield f"twice the weights and the margin give {scaled}"


def hung(*_):
    raise TimeoutError(f"no answer in {PATIENCE} s")


def trial(seed):
    """(family, seconds, what went wrong or None)."""
    rng = random.Random(seed)
    warnings.simplefilter("ignore", numerics.Notice)
    (family,) = rng.choices(list(SHARES), list(SHARES.values()))
    signal.signal(signal.SIGVTALRM, hung)
    signal.setitimer(signal.ITIMER_VIRTUAL, PATIENCE)
    call, start = "choosing the point", time.process_time()
    try:
        name, options, digits = family(rng)
        call, function = f"{name}({options}, digits={digits})", getattr(numerics, name)
        start = time.process_time()
        shown = values(record := function(**options, digits=digits))
        seconds = time.process_time() - start
        better = values(judged(rng, function, options, digits))
        if name == "ground_state" and rng.random() < 0.2 and (laws := list(broken_laws(options, record))):
            return family.__name__, seconds, f"{record.energy}, but {'; '.join(laws)}, in {call}"
    except Exception as error:
        return family.__name__, time.process_time() - start, f"{error!r} in {call}"
    for key, value in shown.items():
        unit = (
            Decimal(1).scaleb(max(value.as_tuple().exponent, better[key].as_tuple().exponent)) if value else 0
        )
        if abs(value - better[key]) > unit:
            return family.__name__, seconds, f"{key} is {value} and then {better[key]} in {call}"
    return family.__name__, seconds, None


def main(count=2000, seed=0, workers=None):
    seeds = [f"{seed} {index}" for index in range(count)]
    points, failures, slowest = Counter(), Counter(), Counter()
    with ProcessPoolExecutor(workers) as pool:
        for index, (family, seconds, fault) in enumerate(pool.map(trial, seeds)):
            points[family] += 1
            failures[family] += bool(fault)
            slowest[family] = max(slowest[family], seconds)
            if fault:
                print(f"point {index}: {fault}", flush=True)
            if index % 100 == 99:
                print(f"{index + 1} points, {failures.total()} failed", file=sys.stderr, flush=True)
    print("| family | points | failed | slowest, s |\n|---|---|---|---|")
    for family, number in points.most_common():
        print(f"| {family} | {number} | {failures[family]} | {slowest[family]:.1f} |")
    return 1 if failures.total() else 0


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
