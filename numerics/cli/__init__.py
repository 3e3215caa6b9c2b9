"""The `rademacher` command: each subcommand is a thin call of a public function."""

from __future__ import annotations

import atexit
import gc
import io
import sys
import warnings
from argparse import Namespace
from collections.abc import Sequence
from contextlib import redirect_stdout

from numerics.cli.parser import build_parser
from numerics.errors import InputError, NoSolution
from numerics.io.files import show, tell


def _parsed(argv: Sequence[str] | None) -> Namespace:
    # By itself argparse ignores a failure to print its help.
    try:
        with redirect_stdout(io.StringIO()) as help_text:
            return build_parser().parse_args(argv)
    except SystemExit:
        show(help_text.getvalue())
        raise


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.closed:
        sys.stdout.reconfigure(errors="backslashreplace")  # formulas hold letters that a console may lack
    if argv is None:
        # SymPy makes millions of objects and few cycles. Collecting them would take a fifth of a short run.
        gc.set_threshold(200_000)
        atexit.register(gc.freeze)
    try:
        arguments = _parsed(argv)
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: tell(f"rademacher: {message}")
            status = arguments.run(arguments)
        return status or 0
    except (InputError, NoSolution) as error:
        tell(f"rademacher: {' '.join(str(error).split())}")
        return 2 if isinstance(error, InputError) else 1
    except KeyboardInterrupt:
        tell("rademacher: interrupted")
        return 130
    except BrokenPipeError:
        return 141
