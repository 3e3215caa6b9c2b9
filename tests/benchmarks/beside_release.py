"""Each pinned request in a cold process, on the release and on this checkout. Usage: beside_release.py [PATTERN]

It prints the answers that differ and the requests that are over a fifth slower, and exits with 1 if there are any.
"""

import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "tests"))
from release import pinned  # noqa: E402

SLOWEST, TRIES = 1.2, 3


def answer(checkout, request, folder):
    with tempfile.TemporaryFile("w+") as out:
        process = subprocess.Popen(
            [sys.executable, "-m", "numerics", *pinned.arguments(request)],
            cwd=folder,
            env=os.environ | {"PYTHONPATH": str(checkout), "OPENBLAS_NUM_THREADS": "1"},
            stdout=out,
            stderr=subprocess.DEVNULL,
        )
        _, status, usage = os.wait4(process.pid, 0)
        out.seek(0)
        found = {"status": os.waitstatus_to_exitcode(status), "out": json.loads(out.read() or "null")}
    return found, usage.ru_utime + usage.ru_stime


def compare(release, request, folder):
    """(the differences, the ratio of the least processor times). A pair that looks slow is timed again."""
    times = []
    while len(times) < TRIES:
        (old, before), (new, after) = (answer(checkout, request, folder) for checkout in (release, ROOT))
        times.append((before, after))
        before, after = map(min, zip(*times, strict=True))
        if old["status"] and not new["status"] or old["status"] == 1:
            return [], None  # it was not solved, so there is no time to compare
        if after <= SLOWEST * before:
            break
    return pinned.differences(old, new), after / before


def check_out_release(release):
    subprocess.run(["git", "clone", "-q", "--no-checkout", ROOT, release], check=True)
    subprocess.run(["git", "-C", release, "checkout", "-q", pinned.RELEASE], check=True)
    for checkout in (release, ROOT):
        subprocess.run(
            [sys.executable, "-m", "compileall", "-q", "derivations", "numerics"],
            cwd=checkout,
            check=True,
        )


def main(pattern=""):
    requests, ratios, faults = [line for line in pinned.requests() if re.search(pattern, line)], [], 0
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(os.cpu_count()) as pool:
        release = Path(folder, "release")
        check_out_release(release)
        pinned.write_files(folder)
        results = pool.map(lambda request: compare(release, request, folder), requests)
        for request, (changes, ratio) in zip(requests, results, strict=True):
            ratios += [ratio] * bool(ratio)
            if changes := changes[:3] + [
                f"{ratio:.2f} times the time" for _ in range((ratio or 0) > SLOWEST)
            ]:
                faults += 1
                print(f"{request}: {'; '.join(changes)}", flush=True)
    print(
        f"{len(ratios)} requests timed: ratios from {min(ratios):.2f} to {max(ratios):.2f}, median {statistics.median(ratios):.2f}"
    )
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
