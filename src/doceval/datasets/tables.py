"""Read CSV, TSV and workbook rows as people save them."""

import csv
import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, islice, product
from pathlib import Path
from typing import Any

from doceval.core.errors import MAX_RECORD_CHARS, InputError, LimitError
from doceval.core.files import lines_of
from doceval.core.jsontext import DuplicateKeyError, decode
from doceval.core.rules import fold_name
from doceval.core.units import Object
from doceval.datasets.literals import STARTS_AS_DATA, python_literal

Rows = Iterator[tuple[int, list[Any]]]

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
TABLES = (".csv", ".tsv", ".tab", ".txt", *WORKBOOKS)
_DELIMITERS = ",;\t|"
_MOST_TITLE_ROWS = 100
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t ]*(?=[\r\n])', re.IGNORECASE)
_ROW_NUMBER = re.compile(r"0|[1-9]\d*")
# Exports write ="00123", so that a spreadsheet keeps the zeros.
_KEPT_AS_TEXT = re.compile(r'\A="([^"]*)"\Z')
# As the id's key, it numbers the rows from 1.
BY_POSITION = "#"

# Folded names of columns: those that may hold the id, the likeliest first; or those that hold prose or a reply, where
# a leading brace is not a table.
Names = tuple[str, ...]


def read_csv(text: str, path: Path, ids: Names, texts: Names) -> Iterator[tuple[int, Object]]:
    return _records(*_csv_rows(text, path, ids), path, texts)


def read_workbook(path: Path, ids: Names, texts: Names) -> Iterator[tuple[int, Object]]:
    from doceval.datasets.workbooks import sheet_rows

    def header_at(names: Names, grid: list[list[Any]]) -> int | None:
        found = _find_header(enumerate(grid), names)
        return found[0] if found else None

    for names in _in_turn(ids):
        rows = sheet_rows(path, ids[0], partial(header_at, names))
        if first := next(rows, None):
            return _records(chain([first], rows), names, path, texts)
    return _records(iter(()), ids, path, texts)


def _in_turn(ids: Names) -> tuple[Names, ...]:
    """A title may have a word such as "File", so the likeliest names are looked for first."""
    return ids[:1], ids[:2], ids


def _records(rows: Rows, ids: Names, path: Path, texts: Names) -> Iterator[tuple[int, Object]]:
    """Yield each row with its line. The header is the first row that has one of the `ids`."""
    top = list(islice(rows, 1))
    header_line, header = _find_header(rows := chain(top, rows), ids) or (0, [])
    if not header:
        found = f"; the first row has {', '.join(map(repr, top[0][1][:12]))}" if top and top[0][1] else ""
        problem = f"{path}, line 1: no header row with a {ids[0]!r} column"
        raise InputError(f"{problem}{found}. --id-key names another")
    names = [str(cell).strip() for cell in header]
    named = max(at for at, name in enumerate(names) if name) + 1
    folded = [fold_name(name) for name in names]
    twins = [(folded.index(name), at) for at, name in enumerate(folded) if name and folded.index(name) != at]
    unnamed = [at for at, name in enumerate(names) if not name]
    is_text = [name in texts for name in folded]
    filled = ((line, cells) for line, cells in rows if cells != header and any(str(cell).strip() for cell in cells))
    first_line = width = 0
    for count, (line, cells) in enumerate(filled):
        where = f"{path}, line {line}"
        if not count:
            first_line, width = line, len(cells)
        # An unquoted comma shifts the cells after it, so rows must agree on their width.
        if len(cells) != width or not named <= width <= len(names):
            at, size = (first_line, width) if len(cells) == len(names) else (line, len(cells))
            raise InputError(
                f"{path}, line {at}: the row has {size} cells, but the header on line {header_line} has {len(names)}"
            )
        for at in unnamed:
            # pandas and R write row numbers under a blank heading, which keep their gaps once rows are filtered.
            if at < width and (value := str(cells[at]).strip()) and not (at == 0 and _ROW_NUMBER.fullmatch(value)):
                raise InputError(f"{where}: column {at + 1} has a value but no heading")
        for first, second in twins:
            if cells[first] != cells[second]:
                raise InputError(f"{where}: two columns are named {names[first]!r}, and their values differ")
        yield (
            line,
            {
                names[folded.index(folded[at])] if twins else name: cell if is_text[at] else read_cell(cell, where)
                for at, (name, cell) in enumerate(zip(names, cells, strict=False))
                if name
            },
        )


def _find_header(rows: Iterable[tuple[int, list[Any]]], ids: Names) -> tuple[int, list[Any]] | None:
    for line, cells in islice(rows, _MOST_TITLE_ROWS):
        names = {str(cell).strip().casefold() for cell in cells} - {""}
        if len(names) > 1 if ids[0] == BY_POSITION else not names.isdisjoint(ids):
            return line, cells
    return None


def read_cell(cell: Any, where: str) -> Any:
    """A cell may hold a list or a table, as JSON or as Python writes it."""
    if type(cell) is not str or not cell.lstrip().startswith(("[", "{", "('")):
        return cell
    causes = []
    for read in (decode, python_literal):
        try:
            return read(cell)
        except (LimitError, DuplicateKeyError) as error:
            raise InputError(f"{where}: {error}") from None
        except ValueError as error:
            causes.append(getattr(error, "msg", error))
    if STARTS_AS_DATA.match(cell):
        raise InputError(f"{where}: a cell holds broken JSON ({causes[0]}), and is no plain Python literal either")
    return cell


def _csv_rows(text: str, path: Path, ids: Names) -> tuple[Rows, Names]:
    """Also returns the names by which the header is found."""
    csv.field_size_limit(MAX_RECORD_CHARS)
    stated, has_formulas = _SEPARATOR_LINE.match(text), '="' in text

    def rows(delimiter: str, strict: bool) -> Rows:
        lines, line = lines_of(text, stated.end() if stated else 0), 1
        reader = csv.reader(lines, delimiter=delimiter, strict=strict, skipinitialspace=True)
        try:
            for cells in reader:
                yield line, [_KEPT_AS_TEXT.sub(r"\1", cell) for cell in cells] if has_formulas else cells
                line = reader.line_num + 1
        except csv.Error as error:
            cause = "a quoted cell is never closed" if "end of data" in str(error) else f"broken CSV ({error})"
            raise InputError(f"{path}, line {line}: {cause}") from None

    # The delimiter is the one that shows the id column, so nothing is guessed.
    marks = stated[1] if stated else _DELIMITERS
    for names, mark in product(_in_turn(ids), marks):
        if _find_header(rows(mark, False), names):
            return rows(mark, True), names
    return rows(marks[0], False), ids
