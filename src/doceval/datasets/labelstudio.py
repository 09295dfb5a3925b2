"""Read a task of Label Studio's JSON export as a label, or as a prediction."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from doceval.core.errors import InputError
from doceval.core.units import Object
from doceval.datasets.names import split_name

_UPLOAD_PREFIX = re.compile(r"^[0-9a-f]{8}-(?![0-9a-f]{4}-[0-9a-f]{4}-)")
_ANSWERS = ("text", "choices", "number", "datetime", "rating", "taxonomy")


def is_task(row: Object) -> bool:
    return type(row.get("data")) is dict and any(
        type(works := row.get(key)) is list and all(type(one) is dict and "result" in one for one in works)
        for key in ("annotations", "predictions")
    )


def task_file(task: Object) -> str | None:
    """The name of its document, without the prefix that an upload gains."""
    for link in task["data"].values():
        if type(link) is str and "\n" not in link and ("/" in link or " " not in link):
            _, stem, extension = split_name(unquote(link.rpartition("?d=")[2].partition("?")[0]))
            if extension:
                return (_UPLOAD_PREFIX.sub("", stem) if "upload/" in link else stem) + extension
    return None


def task_fields(task: Object, key: str, where: str) -> Object | None:
    """From the work marked as ground truth, or else the latest. None for a task that was skipped or not reached."""
    try:
        works = [one for one in task.get(key) or () if not one.get("was_cancelled")]
        if not works:
            return None
        work = max(reversed(works), key=lambda one: (bool(one.get("ground_truth")), one.get("updated_at") or ""))
        fields = defaultdict[str, list[Any]](list)
        for name, values in _answers(work["result"], where):
            fields[name] += values
    except (LookupError, TypeError, AttributeError):
        raise InputError(f"{where}: not a task as Label Studio exports it, with its {key!r} in full") from None
    return {name: values[0] if len(values) == 1 else values for name, values in fields.items()}


def _answers(results: list[Object], where: str) -> Iterator[tuple[str, list[Any]]]:
    """A region's label names the field that its text fills. Any other answer is named by its control."""
    regions = defaultdict(list)
    for at, result in enumerate(results):
        if "value" in result:
            regions[result.get("id", at)].append(result)
    for region in regions.values():
        names = [name for one in region for key in one["value"] if key.endswith("labels") for name in one["value"][key]]
        # A transcription corrects the text that was selected.
        region.sort(key=lambda one: one.get("type") != "textarea")
        answers = [
            (str(one["from_name"]), value if type(value := one["value"][key]) is list else [value])
            for one in region
            for key in _ANSWERS
            if key in one["value"]
        ]
        if names and not answers:
            raise InputError(f"{where}: the region {names[0]!r} has no text, so there is no value to score")
        yield from ((str(name), answers[0][1]) for name in names) if names else answers
