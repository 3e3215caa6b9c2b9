"""Speed and memory, as ratios to plain scripts that are timed in the same run. Usage: run.py [CASE ...]"""

import os
import platform
import re
import subprocess
import sys
import tempfile
import time
from functools import cache
from pathlib import Path
from statistics import median

from beside_release import check_out_release

HERE = Path(__file__).parent
ENERGY = ["-m", "numerics", "energy", "--alpha", "4", "--ansatz", "1rsb", "--digits", "30"]


@cache
def process(*arguments, repeats=1, checkout=None):
    """(best seconds, peak MB, output) of a whole Python process. Nothing of ours is cached between runs."""
    runs = []
    for _ in range(repeats):
        with tempfile.TemporaryFile("w+") as output:
            start = time.perf_counter()
            child = subprocess.Popen([sys.executable, *arguments], stdout=output, cwd=checkout)
            _, status, usage = os.wait4(child.pid, 0)
            seconds = time.perf_counter() - start
            if status:
                sys.exit(f"failed: {arguments}")
            output.seek(0)
            runs.append(
                (seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10), output.read())
            )
    return min(runs)


def report(work, measured, target, met):
    print(f"| {work} | {measured} | {target} | {'met' if met else 'MISSED'} |", flush=True)


def timed(setup, *calls):
    """The seconds that each call takes, one after the other in a process of their own."""
    lines = ["import time, numerics", setup]
    lines += [f"start = time.perf_counter(); {call}; print(time.perf_counter() - start)" for call in calls]
    return [float(line) for line in process("-c", "\n".join(lines))[2].split()]


def counted(setup, method, size, *calls):
    """For each call, the sum of `size` over the calls of a method, whose arguments are `given`. It repeats exactly."""
    lines = ["import numerics", setup, f"plain, sizes = {method}, []"]
    lines += [f"{method} = lambda *given, **named: (sizes.append({size}), plain(*given, **named))[1]"]
    lines += [f"sizes.clear(); {call}; print(sum(sizes))" for call in calls]
    return [int(line) for line in process("-c", "\n".join(lines))[2].split()]


def faster(work, seconds, plain, target, more=""):
    measured = f"{seconds:.2f} s against {plain:.1f} s: {plain / seconds:.0f} times faster{more}"
    report(work, measured, f"{target} times", plain / seconds >= target)


def one_step():
    plain, _, digits = process(str(HERE / "baseline.py"), "30")
    for engine, target in (("arb", 50), ("mpmath", 20)):
        seconds, memory, output = process(*ENERGY, "--engine", engine, repeats=3)
        assert digits.strip() in output and memory <= 300
        faster(
            f"1RSB, α = 4, 30 digits, whole process, {engine}", seconds, plain, target, f"; {memory:.0f} MB"
        )
    call = "numerics.ground_state({}, '1rsb', digits={})".format
    alphas = (5, 3, 6, 3.5, 10)
    faster(
        "the same at a new α, warm (median of 5)",
        median(timed(call(4, 30), *(call(a, 30) for a in alphas))),
        plain,
        300,
    )
    short, long = (median(timed(call(4, digits), *(call(a, digits) for a in alphas))) for digits in (50, 100))
    measured = f"{long:.2f} s against {short:.2f} s: {long / short:.1f} times slower"
    report("100 digits against 50, warm", measured, "at most 8 times", long <= 8 * short)


def binary_capacity():
    plain, _, digits = process(str(HERE / "plain_capacity.py"), "25")
    call = "numerics.capacity(weights='binary', digits=25, kappa={})".format
    assert digits.strip() in process("-c", f"import numerics; print({call(0)})")[2]
    (first,) = timed("import numerics.api.answer", call(0))
    report("Krauth–Mézard capacity, 25 digits, after import", f"{first:.2f} s", "about 1 s", first < 1.5)
    # A capacity that was asked for before is remembered, so each call asks for one more digit.
    calls = (call(0).replace("25", str(digits)) for digits in (25, 26, 27))
    faster("the same, warm", median(timed(call(1), *calls)), plain, 100)


def steps():
    seconds, memory, _ = process("-m", "numerics", "energy", "--alpha", "4", "--ansatz", "5rsb")
    report(
        "5RSB, α = 4, 15 digits, whole process",
        f"{seconds:.1f} s; {memory:.0f} MB",
        "about 10 s",
        seconds < 15,
    )
    setup = (
        "from derivations import Model; from numerics.engine.arithmetic import DOUBLE; "
        "from numerics.problems import many_steps; from numerics.problems.task import Setup, Task; "
        "tops = many_steps.ladder(Task(Setup(Model()), 'energy', 'full', 6), 100); "
        "at = dict(zip((2, 3, 4, 6, 8, 12, 16), tops))"
    )
    setup += "; from numerics.engine.recursion.level import Level"
    call = "at[{0}].problem.evaluate(at[{0}].root.coordinates, at[{0}].parameters, DOUBLE)".format
    nodes = counted(setup, "Level.at", "len(given[1])", *map(call, (4, 8, 16)))
    measured = "{}, {} and {} nodes".format(*nodes)
    report(
        "one evaluation at 4, 8 and 16 steps",
        measured,
        "at most 3 times for twice the steps",
        nodes[2] < 3 * nodes[1],
    )


def curve():
    call = "[numerics.ground_state(a, '1rsb', digits=10) for a in grid('2.1:1000:{}', log=True)]".format
    setup = "from numerics.engine.system import System; from numerics.sweeps.curves import grid"
    counts = counted(setup, "System.evaluate", "1", *map(call, (200, 400, 800)))
    measured = "{}, {} and {} evaluations".format(*counts)
    report("200, 400 and 800 points at 1RSB", measured, "linear", counts[2] < 4.4 * counts[0])


def beside_the_release():
    full = "-m numerics energy --alpha 4 --ansatz full --digits"
    sweep = "-m numerics curve --log --alpha"
    rows = (
        ("full RSB, α = 4, 6 digits", f"{full} 6", None, 1 / 2, 3),
        ("the same, 12 digits against the release's 6", f"{full} 12", f"{full} 6", 6, 3),
        ("50 points at full RSB, 6 digits", f"{sweep} 2.1:20:50 --ansatz full", None, 1 / 5, 1),
        ("200 points at 1RSB, 10 digits", f"{sweep} 2.1:1000:200 --ansatz 1rsb --digits 10", None, 1 / 2, 3),
    )
    with tempfile.TemporaryDirectory() as release:
        check_out_release(release)
        for work, request, earlier, target, repeats in rows:
            before = process(*(earlier or request).split(), repeats=repeats, checkout=release)[0]
            seconds, memory, _ = process(*request.split(), repeats=repeats)
            measured = (
                f"{seconds:.1f} s against {before:.1f} s: {seconds / before:.2f} of the time; {memory:.0f} MB"
            )
            report(work, measured, f"{target:g}; 400 MB", seconds <= target * before and memory <= 400)


def large_spectrum():
    script = (
        "import random, numerics; random.seed(1); values = [random.uniform(0.1, 3) for _ in range(10**4)]; "
        "numerics.ground_state(10, '1rsb', kappa=1, spectrum=values)"
    )
    seconds, memory, _ = process("-c", script)
    report(
        "1RSB with 10⁴ eigenvalues, whole process",
        f"{seconds:.1f} s; {memory:.0f} MB",
        "seconds",
        seconds < 15,
    )


def searches():
    for weights, d, samples, against, target in (
        ("binary", 24, 2, "a matrix product", 10),
        ("spherical", 10, 5, "HiGHS", 10),
    ):
        plain, energy = map(
            float, process(str(HERE / "plain_search.py"), weights, str(d), str(samples))[2].split()
        )
        call = f"found = numerics.simulate(4, {d}, samples={samples}, weights={weights!r}).energy"
        seconds, _ = timed(
            "import numerics.experiments.searches", call, f"assert abs(found - {energy}) < 1e-5"
        )
        faster(
            f"{samples} exact {weights} ground states, α = 4, d = {d}, against {against}",
            seconds,
            plain,
            target,
        )


def own_data():
    from sklearn import datasets

    with tempfile.TemporaryDirectory() as folder:
        for name in ("wine", "breast_cancer", "digits"):
            getattr(datasets, f"load_{name}")(as_frame=True).frame.to_csv(path := Path(folder, f"{name}.csv"))
            seconds, _, output = process("-m", "numerics", "simulate", "--data", str(path))
            assert "rademacher_upper" in output and "spectrum_rademacher" in output
            report(f"simulate --data, {name}, whole process", f"{seconds:.0f} s", "1 min", seconds < 60)
        path = Path(folder, "large.csv")
        path.write_text(("0.123456789," * 999 + "1.5\n") * 1000)
        (seconds,) = timed("from numerics.io.matrices import read_data", f"read_data({str(path)!r})")
        report("reading 1000 rows of 1000 numbers", f"{seconds:.1f} s", "a few seconds", seconds < 6)


def checking():
    notes = HERE.parent / "derivations" / "notes"
    setup = f"from pathlib import Path; from derivations import check; notes = Path({str(notes)!r})"
    relations = sum(len(re.findall("% (?:equal|different)", path.read_text())) for path in notes.glob("*/*"))
    (seconds,) = timed(setup, "[check(path.read_text()) for path in notes.glob('*/*')]")
    each = seconds / relations
    report(f"check, {relations} relations, half with a slip", f"{each:.2f} s each", "about 1 s", each < 1.5)
    (seconds,) = timed(setup, "check((notes / 'appendix_b1.md').read_text())")
    report("check, Appendix B.1", f"{seconds:.0f} s", "about 1 min", seconds < 90)


def own_functional():
    setup = """
import sympy as sp
from derivations import Functional, GaussianAverage as E
from derivations.symbols import beta, q0, q1, x, xi0, xi1
weight = (2 * sp.cosh(beta * (sp.sqrt(q0) * xi0 + sp.sqrt(q1 - q0) * xi1))) ** x
f = -beta * (1 - 2 * q1 + (1 - x) * q1**2 + x * q0**2) / 4 - E(sp.log(E(weight, xi1)), xi0) / (beta * x)
"""
    (seconds,) = timed(setup, "numerics.solve(Functional(f, [q0, q1, x]), {'beta': 3})")
    report(
        "solve, 1RSB with nested averages, 15 digits, no start", f"{seconds:.1f} s", "seconds", seconds < 10
    )


def trees():
    for ansatz, digits in (("1rsb", "30"), ("full", "6")):
        request = ["-m", "numerics", "energy", "--alpha", "6", "--ansatz", ansatz, "--digits", digits]
        plain = process(*request)[0]
        ratios = [process(*request, "--tree", unit)[0] / plain for unit in ("relu", "erf", "square")]
        measured = ", ".join(f"{ratio:.1f}" for ratio in ratios) + " times the perceptron's time"
        report(
            f"relu, erf and square trees at α = 6, {ansatz}", measured, "at most 3 times", max(ratios) <= 3
        )


CASES = {
    case.__name__: case
    for case in (
        one_step,
        binary_capacity,
        steps,
        curve,
        beside_the_release,
        large_spectrum,
        searches,
        own_data,
        checking,
        own_functional,
        trees,
    )
}

if __name__ == "__main__":
    print(f"Python {platform.python_version()}, {platform.machine()}, {os.cpu_count()} cores\n")
    print("| work | measured | target | |\n|---|---|---|---|")
    for name in sys.argv[1:] or CASES:
        CASES[name]()
