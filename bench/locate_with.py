"""Locate every label of the example invoices, in one tool's own environment: locate_with.py TOOL PASSES.

Each pass reads each PDF afresh. Prints the pages read and the values found.
"""

import json
import sys
from pathlib import Path
from typing import Any

INVOICES = Path(__file__).resolve().parent.parent / "examples/invoices"


def ours(path: Path, fields: dict[str, Any], tables: dict[str, list[dict[str, Any]]]) -> tuple[int, int]:
    from doceval import read_source

    source = read_source(path)
    found = sum(bool(source.locate(value, name)) for name, value in fields.items())
    for row in (row for rows in tables.values() for row in rows):
        found += sum(bool(source.locate(row[name], name, [row[key] for key in row if key != name])) for name in row)
    return len(source.pages), found


def paperpin(path: Path, fields: dict[str, Any], tables: dict[str, list[dict[str, Any]]]) -> tuple[int, int]:
    """What `paperpin.ground` runs, except that a sparse page is not sent to OCR."""
    from paperpin.api import _run
    from paperpin.intake.loader import load_document

    document = load_document(str(path))
    for page in document.pages:
        page.route = "textlayer"
    results = _run(document, fields | tables, {}, "auto", adapter_meta={"adapter": "byo"}, use_cache=False)
    return len(document.pages), sum(result.bbox is not None for result in results)


def printed(record: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in record.items() if type(value) in (str, int, float) and value != ""}


locate, counts = {"ours": ours, "paperpin": paperpin}[sys.argv[1]], []
for pdf in sorted(INVOICES.glob("docs/*.pdf")) * int(sys.argv[2]):
    label = json.loads((INVOICES / f"labels/{pdf.stem}.json").read_text(encoding="utf-8"))
    rows_of = {name: list(map(printed, rows)) for name, rows in label.items() if type(rows) is list}
    counts.append(locate(pdf, printed(label), rows_of))
print(json.dumps([sum(column) for column in zip(*counts, strict=True)]))
