"""Move answers in and out of a run folder, and score them there."""

import logging
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

from doceval.api.reports import Reports
from doceval.core.comparison import Evaluation
from doceval.core.files import PathLike
from doceval.core.jsontext import encode
from doceval.core.language import speaking
from doceval.core.units import Object
from doceval.datasets.rows import RowKeys
from doceval.outputs.parsers import Parser, name_parser
from doceval.reports.csvfiles import write_tables
from doceval.reports.files import check_outputs, replacing, write_text
from doceval.reports.jsonfile import write_json
from doceval.reports.summary import summary_report
from doceval.runs.comparing import compare_results
from doceval.runs.evaluating import score_record
from doceval.runs.importing import export_rows, import_answers, open_results
from doceval.runs.placing import SourceCache
from doceval.runs.project import Inputs, load_project
from doceval.runs.sharedkeys import how_to_rescore, require_shared_keys
from doceval.stats.replies import reply_metrics

log = logging.getLogger("doceval")

_SUMMARIES = ("summary.json", "summary.md", "units.csv", "fields.csv")


def import_results(
    answers: Any, run_dir: PathLike, *, model: str | None = None, prompt_id: str | None = None
) -> dict[str, int]:
    """Add answers that were got elsewhere to a run folder, and count those `written` and `skipped`.

    `answers` are rows of `id` and `response`, a batch's output, or a folder that structeval 0.1.0 wrote.
    `model` and `prompt_id` are for the rows that have none.
    """
    counts = import_answers(answers, Path(run_dir), model, prompt_id)
    if counts["differ"]:
        log.warning(f"{counts['differ']:,} skipped rows differ from the saved answer; import them under another name")
    return {key: counts[key] for key in ("written", "skipped")}


def export_results(run_dir: PathLike, output: PathLike | None = None) -> list[Object]:
    """A run folder's answers, as the rows that `import_results` reads. They are also written to `output`, as JSONL."""
    rows = list(export_rows(open_results(folder := Path(run_dir))[0]))
    if output is not None:
        kept = (path for path in folder.iterdir() if path.name not in ("report.json", *_SUMMARIES))
        check_outputs([Path(output)], [str(path) for path in kept if path.suffix in (".sqlite", ".json")])
        with replacing(Path(output)) as file:
            file.writelines(encode(row) + b"\n" for row in rows)
    return rows


def evaluate(
    run_dir: PathLike,
    *,
    docs: PathLike | None = None,
    labels: Any = None,
    dataset: Any = None,
    schema: Any = None,
    date_order: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    ocr: bool = False,
    id_key: str | None = None,
    label_key: str | None = None,
    parser: Parser | str | None = None,
    target_precision: float | None = None,
    limit: int | None = None,
    language: str = "en",
    output: PathLike | None = None,
    with_sources: bool = False,
    fail_under: Any = None,
    allow_missing: bool = False,
) -> Evaluation:
    """Score the answers in a run folder, as `doceval evaluate` does. `output` is the folder for its reports."""
    home = None if output is None else Path(output)
    paths = None, home and home / "report.json", home and home / "report.html"
    reports = Reports(*paths, fail_under, allow_missing, with_sources, language)
    records, superseded = open_results(Path(run_dir))
    project = load_project(
        Inputs(
            docs,
            labels,
            dataset,
            schema,
            date_order,
            decimal,
            encoding,
            ocr,
            RowKeys(id_key, label_key),
            name_parser(parser),
            target_precision,
        ),
        limit=limit,
        need_documents=docs is not None,
    )
    reports.check(project, records[0].files, more=[home / name for name in _SUMMARIES] if home else [])
    if superseded:
        project.dataset.notes.append(
            f"{superseded:,} answers to earlier prompts or settings are kept in the folder, but not scored."
        )
    names = Counter(record.info.variant.name for record in records)
    results, variants, pooled = [], [], defaultdict[str, float](int)
    source_cache = SourceCache() if len(records) > 1 else None
    for record in records:
        variant = record.info.variant
        name = variant.name + f" ({variant.adapter})" * (names[variant.name] > 1)
        record.info = replace(record.info, name=name)
        result, totals = score_record(project, record, as_now=True, source_cache=source_cache)
        results.append(result)
        identity = {"name": name, "adapter": variant.adapter, "model": variant.model, "prompt_id": variant.prompt_id}
        variants.append(identity | (result.reply_metrics or {}) | {"accuracy_interval": result.accuracy_interval})
        for key, amount in totals.sums.items():
            pooled[key] += amount
    require_shared_keys(project, results, how_to_rescore(str(run_dir)))
    summary = reply_metrics(pooled) | {"variants": variants}
    comparison = compare_results(project, results) if len(results) > 1 else None
    reports.write(project, results, comparison, [run_dir])
    if home:
        write_json(home / "summary.json", summary)
        with speaking(language):
            write_tables(home, results)
            write_text(home / "summary.md", summary_report(summary, results, comparison))
    return Evaluation(results, comparison, str(run_dir), summary=summary)
