"""Run the simulations that the chapter on experiments plots, and store their records."""

import json
from pathlib import Path
from typing import Any

from numerics import simulate
from numerics.io import files

TARGET = Path(__file__).resolve().parents[2] / "notebooks" / "data" / "experiments.json"

# For each series, the number of instances at each dimension.
PLAN: list[tuple[dict[str, Any], dict[int, int]]] = [
    ({"alpha": 2.5}, {4: 4000, 6: 4000, 8: 4000, 12: 3000, 16: 2000, 24: 1500, 32: 500}),
    ({"alpha": 3}, {4: 4000, 6: 4000, 8: 4000, 12: 3000, 16: 2000, 20: 800, 23: 200}),
    ({"alpha": 4}, {4: 6000, 5: 5000, 6: 4000, 8: 4000, 10: 2000, 12: 800, 14: 150}),
    ({"alpha": 5}, {4: 4000, 5: 4000, 6: 3000, 7: 1500, 8: 700, 9: 200}),
    ({"alpha": 4, "method": "anneal"}, {14: 150, 25: 100, 50: 60, 100: 30}),
    ({"alpha": 2, "weights": "binary"}, {6: 8000, 8: 8000, 10: 8000, 13: 6000, 16: 3000, 20: 2000, 24: 500}),
    ({"alpha": 2, "weights": "binary", "method": "anneal"}, {24: 500, 40: 300, 80: 100}),
]

if __name__ == "__main__":
    lines = []
    for model, sizes in PLAN:
        for dimension, samples in sizes.items():
            # With the dimension for a seed, a series has independent points, and both methods meet the same instances.
            record = simulate(dimension=dimension, samples=samples, seed=dimension, **model)
            lines.append(json.dumps(record.to_dict()))
            print(lines[-1], flush=True)
    files.write(TARGET, "[\n" + ",\n".join(lines) + "\n]\n")
