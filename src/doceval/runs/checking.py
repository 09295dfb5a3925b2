"""Find what is wrong with a dataset before any money is spent on it."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from doceval.core.files import sha256
from doceval.core.jsontext import encode
from doceval.core.results import Finding, Findings
from doceval.core.rules import fold_name
from doceval.core.units import Case, Object
from doceval.core.verdict import FieldPath, show
from doceval.runs.placing import Placer, Placing, unread_part
from doceval.runs.project import Project
from doceval.runs.slips import Slips
from doceval.scoring.columns import Column, Columns, as_row, flatten, is_table
from doceval.scoring.matching import Matcher
from doceval.scoring.validation import validator
from doceval.sources.text import readable_bytes
from doceval.stats.absences import Absence, Absences
from doceval.values.readings import BOOLEAN, MOMENT, NOTHING, NUMBER, SCALARS, TEXT

_KINDS = {
    "number": NUMBER, "money": NUMBER, "percent": NUMBER, "boolean": BOOLEAN,
    "date": MOMENT, "datetime": MOMENT, "time": MOMENT,
}  # fmt: skip
# Faults in a label's shape. Its types are judged as the scorer reads them, so that "12.50" in a CSV is a number.
_TYPE_KEYWORDS = ("type", "anyOf", "oneOf", "format")


# A value of a label, with its path and its column.
Cell = tuple[FieldPath, Column, Any]


def check_project(project: Project) -> Findings:
    absences = Absences()
    findings = [*_findings(project, absences), *absences.findings()]
    found = Findings(len(project), findings, *absences.ranked())
    if corrections := project.corrections:
        found.findings += corrections.findings()
        found.notes = corrections.notes
        corrections.drop_settled(found)
    return found


def _findings(project: Project, absences: Absences) -> Iterator[Finding]:
    placing = Placing(project)
    for item in project.dataset.unpaired:
        yield Finding("unpaired", True, item["filename"], item["error"])
    for where, cause in project.dataset.contradictions:
        yield Finding("unpaired", True, where, cause)
    first_with_hash: dict[str, tuple[int, str]] = {}
    uses, first_use = Counter[str](), dict[str, str]()
    for index, case in enumerate(project):
        where, matcher = case.where, project.matcher(case.id)
        if (data := readable_bytes(case)) is not None:
            project.encodings.see(case, data)
            earlier, name = first_with_hash.setdefault(sha256(data), (index, case.filename))
            if earlier != index:
                differs = encode(project.dataset.cases[earlier].label) != encode(case.label)
                message = f"{case.filename} has the same content as {name}"
                yield Finding("duplicate", True, where, message + ", but a different label" * differs)
        cells = list(_cells(flatten(case.label), matcher.columns, ()))
        uses.update({column.name for _, column, _ in cells})
        placer = Placer(placing, case, data)
        if placer.source and (problem := unread_part(placer.source, project.inputs.ocr)):
            yield Finding("unreadable", False, case.filename, problem)
        _look_for(cells, case, placer, absences)
        for _, column, value in cells:
            first_use.setdefault(column.name, where)
            for kind, is_error, message in _check_value(matcher, column, value):
                yield Finding(kind, is_error, where, f"{column.name}: {message}")
        for message in _schema_faults(matcher, case):
            yield Finding("schema", True, where, message)
    for name, message in _misspelt(uses, project):
        yield Finding("field_name", True, first_use[name], message)
    place = project.dataset.where(0).partition(", line")[0]
    for note in project.dataset.notes:
        yield Finding("field_name", True, place, note)
    for note in project.rule_notes:
        yield Finding("field_name", False, "the schema", note)
    for note in project.encoding_notes:
        yield Finding("encoding", False, "the files", note)


def _cells(record: Object, columns: Columns, path: FieldPath) -> Iterator[Cell]:
    for key, value in record.items():
        if (column := columns[key]).ignored:
            continue
        if is_table(value):
            for at, item in enumerate(value):
                yield from _cells(as_row(item), column.rows, (*path, *column.path, at))
        else:
            yield path + column.path, column, value


def _look_for(cells: list[Cell], case: Case, placer: Placer, absences: Absences) -> None:
    slips = None
    for path, column, value in cells:
        if column.rule.any_of or not placer.source:
            continue
        items = [((*path, at), item) for at, item in enumerate(value)] if type(value) is list else [(path, value)]
        for its_path, item in items:
            if is_there := placer.has_value(column, item):
                absences.found[column.name] += 1
            elif is_there is False:
                slips, label = slips or Slips(placer.source.text), show(item)
                # One number or date is a digit away from many others on a page.
                is_text = type(item) is str and column.read(item).kind is TEXT
                signs = (slips.nearest(label), slips.has_words(label)) if is_text else ("", False)
                absences.add(Absence(case.filename, case.id, case.where, its_path, column.name, label, *signs))


def _check_value(matcher: Matcher, column: Column, value: Any) -> Iterator[tuple[str, bool, str]]:
    rule = column.rule
    if (
        type(value) is list
        and column.declared
        and not (rule.is_list or rule.any_of)
        and not matcher.is_empty(column, value)
    ):
        yield "schema", True, f"a list, where the schema has one {rule.type}"
    for item in value if type(value) is list else (value,):
        if type(item) not in SCALARS or (reading := matcher.read_item(column, item)) is NOTHING:
            continue
        if _KINDS.get(rule.type, reading.kind) is not reading.kind:
            yield "schema", True, f"{show(item)!r} is not a {rule.type}"
        if choices := matcher.open_choices(column, item, reading):
            option = "--decimal" if "." in choices else "--date-order"
            yield "ambiguous", True, f"{show(item)!r} has two readings; settle it with {option} or the schema"


def _schema_faults(matcher: Matcher, case: Case) -> Iterator[str]:
    schema = matcher.columns.schema
    if schema.json_schema is None:
        return
    for error in validator(schema).iter_errors(_nested(case.label)):
        keyword, value = error.schema_path[-1] if error.schema_path else "", error.instance
        is_blank = value is None or (type(value) is str and (not value.strip() or value in schema.missing_values))
        if not is_blank and not (keyword in _TYPE_KEYWORDS and type(value) is str):
            yield f"{'.'.join(map(str, error.instance_path)) or 'the label'}: {error.message[:200]}"


def _nested(label: dict[str, Any]) -> dict[str, Any]:
    """Undo a table's dotted columns."""
    nested: dict[str, Any] = {}
    for key, value in label.items():
        head, dot, rest = key.partition(".")
        if dot and head not in label:
            nested.setdefault(head, {})[rest] = value
        else:
            nested[key] = value
    return {key: value if key in label else _nested(value) for key, value in nested.items()}


def _misspelt(uses: Counter[str], project: Project) -> Iterator[tuple[str, str]]:
    """Names that are a slip away from one in the schema, or from a commoner one that other labels have instead."""
    from rapidfuzz.distance import OSA
    from rapidfuzz.process import extractOne

    declared = project.declared_columns()
    for name, count in uses.items():
        if fold_name(name) in declared:
            continue
        common = list(declared.values()) or [
            other for other, used in uses.items() if used > count and used + count <= len(project)
        ]
        close = extractOne(name, common, scorer=OSA.distance, processor=str.casefold, score_cutoff=1 + (len(name) > 8))
        # address1 and address2 are two fields.
        if close and [char for char in name if char.isdigit()] == [char for char in close[0] if char.isdigit()]:
            yield name, f"{name!r} (in {count} of the labels) looks like a misspelling of {close[0]!r}"
