"""What each command calls and prints."""

from __future__ import annotations

import json
from argparse import Namespace
from typing import Any

import numerics
from numerics.records import Record


def _keywords(arguments: Namespace, *omitted: str) -> dict[str, Any]:
    """The options that were given. The others keep the Python function's defaults."""
    return {name: value for name, value in vars(arguments).items() if name not in ("run", "json", *omitted)}


def _print(record: Record, arguments: Namespace) -> None:
    print(json.dumps(record.to_dict(), indent=2) if "json" in arguments else record)


def energy(arguments: Namespace) -> None:
    _print(numerics.ground_state(**_keywords(arguments)), arguments)
