"""Time one scorer on a workload, in that scorer's own environment: score_with.py TOOL FOLDER.

Every verdict is read, with its failure mode. The clock starts after the tool's own import and covers every
document once, so lazy imports and cold caches count.
"""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any


def count_right(verdicts: list[Any]) -> int:
    return sum(verdict.match and not verdict.failure_mode for verdict in verdicts)


def scorer(tool: str, schema: dict[str, Any]) -> Callable[[Any, Any], int]:
    if tool == "ours":
        from doceval import score

        return lambda label, output: count_right(score(label, output).fields)
    if tool == "doceval":
        from doceval.compare import compare_dicts

        return lambda label, output: count_right(compare_dicts(label, output))
    from omni_extract_bench.scorers.field_matching import score as omni

    return lambda label, output: bool(omni(output, label, schema))


def read(path: Path) -> list[dict[str, Any]]:
    rows = [json.loads(line) for line in path.read_text().splitlines()]
    return [{key: value for key, value in row.items() if key != "filename"} for row in rows]


folder = Path(sys.argv[2])
labels, outputs = read(folder / "labels.jsonl"), read(folder / "predictions.jsonl")
score_one = scorer(sys.argv[1], json.loads((folder / "schema.json").read_text()))
started = time.perf_counter()
correct = sum(map(score_one, labels, outputs))
print(json.dumps({"seconds": time.perf_counter() - started, "fields_correct": correct}))
