"""Speed and memory, as ratios to plain scripts that are timed in the same run. Usage: run.py [CASE ...]"""

import os
import platform
import subprocess
import sys
import tempfile
import time
from functools import cache
from pathlib import Path

HERE = Path(__file__).parent
ENERGY = ["-m", "numerics", "energy", "--alpha", "4", "--ansatz", "1rsb", "--digits", "30"]


@cache
def process(*arguments, repeats=1):
    """(best seconds, peak MB, output) of a whole Python process. Nothing of ours is cached between runs."""
    runs = []
    for _ in range(repeats):
        with tempfile.TemporaryFile("w+") as output:
            start = time.perf_counter()
            child = subprocess.Popen([sys.executable, *arguments], stdout=output)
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


def whole_process():
    plain, _, digits = process(str(HERE / "baseline.py"), "30")
    for engine in ("arb", "mpmath"):
        seconds, memory, output = process(*ENERGY, "--engine", engine, repeats=3)
        assert digits.strip() in output
        measured = (
            f"{seconds:.2f} s against {plain:.0f} s: {plain / seconds:.0f} times faster; {memory:.0f} MB"
        )
        met = plain / seconds >= 20 and memory <= 300
        report(f"1RSB, α = 4, 30 digits, whole process, {engine}", measured, "20 times; 300 MB", met)


def binary_capacity():
    call = "numerics.capacity(weights='binary', digits=25)"
    script = f"import time, numerics.problems.binary; start = time.perf_counter(); {call}; print(time.perf_counter() - start)"
    seconds = min(float(process("-c", script + " " * repeat)[2]) for repeat in range(3))
    report(
        "Krauth–Mézard capacity, 25 digits, after import, derivation included",
        f"{seconds:.2f} s",
        "about 1 s",
        seconds < 1.5,
    )


def curve():
    sweep = ["-m", "numerics", "curve", "--log", "--ansatz", "1rsb", "--digits", "10", "--alpha"]
    short, middle, long = (process(*sweep, f"2.1:1000:{count}")[0] for count in (200, 400, 800))
    report("200 points at 1RSB, 10 digits, whole process", f"{short:.1f} s", "a few seconds", short < 6)
    growth = (long - middle) / (middle - short)
    report("time for points 401 to 800, over 201 to 400", f"{growth:.2f}", "2: linear", growth < 2.4)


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


CASES = {case.__name__: case for case in (whole_process, binary_capacity, curve, large_spectrum)}

if __name__ == "__main__":
    print(f"Python {platform.python_version()}, {platform.machine()}, {os.cpu_count()} cores\n")
    print("| work | measured | target | |\n|---|---|---|---|")
    for name in sys.argv[1:] or CASES:
        CASES[name]()
