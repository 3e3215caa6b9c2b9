"""The requests on which a release is held to its answers, and the files that they name."""

import shlex
from pathlib import Path

RELEASE = "169e0f7"
HERE = Path(__file__).parent
FILES = {"three.csv": "1\n2\n30\n", "narrow.csv": "1\n1.05\n1.1\n", "wide.csv": "0.001\n1\n2\n"}


def requests(stored_only=False):
    lines = (HERE / "requests.txt").read_text().splitlines()
    chosen = (line for line in lines if line and line[0] != "#" and (line[0] == "*" or not stored_only))
    return [line.removeprefix("* ") for line in chosen]


def arguments(request):
    return [*shlex.split(request), "--json"]


def write_files(folder):
    for name, text in FILES.items():
        Path(folder, name).write_text(text)
