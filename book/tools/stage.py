"""Copy the pages and the chapters into one folder, since Sphinx reads nothing outside its own."""

import shutil
from pathlib import Path

BOOK = Path(__file__).resolve().parents[1]
SOURCE = BOOK / "_build" / "source"

if __name__ == "__main__":
    shutil.rmtree(SOURCE.parent, ignore_errors=True)
    shutil.copytree(BOOK, SOURCE, ignore=shutil.ignore_patterns("_build", "__pycache__"))
    shutil.copytree(
        BOOK.parent / "notebooks", SOURCE / "notebooks", ignore=shutil.ignore_patterns("*.py", ".*")
    )
