"""Put MathJax beside the book, so that the built site needs no network. It comes from npm."""

import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

PACKAGE = "mathjax@3.2.2"
FOLDER = Path(__file__).resolve().parents[1] / "_static" / "mathjax"


def fetch() -> None:
    npm = shutil.which("npm") or sys.exit("building the book needs npm, to fetch MathJax: install Node.js")
    with tempfile.TemporaryDirectory() as scratch:
        subprocess.run([npm, "pack", "--silent", PACKAGE], cwd=scratch, check=True, stdout=subprocess.DEVNULL)
        unpacked = Path(scratch) / "mathjax"
        unpacked.mkdir()
        with tarfile.open(next(Path(scratch).glob("*.tgz"))) as archive:
            for member in ("package/es5/tex-svg-full.js", "package/LICENSE"):
                content = archive.extractfile(member) or sys.exit(f"{PACKAGE} holds no {member}")
                (unpacked / Path(member).name).write_bytes(content.read())
        shutil.move(unpacked, FOLDER)


if __name__ == "__main__" and not FOLDER.exists():
    fetch()
