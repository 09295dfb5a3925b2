"""Read CSV, TSV and workbook rows as people save them."""

import csv
import datetime as dt
import io
import re
import zipfile
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from doceval.core.errors import MAX_FILE_BYTES, MAX_RECORD_CHARS, InputError, LimitError
from doceval.core.files import lines_of, read_bytes
from doceval.core.jsontext import decode
from doceval.core.rules import fold_name
from doceval.core.units import Object

Rows = Iterator[tuple[int, list[Any]]]

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
TABLES = (".csv", ".tsv", ".tab", ".txt", *WORKBOOKS)
_DELIMITERS = ",;\t|"
_MOST_TITLE_ROWS = 100
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t ]*(?=[\r\n])', re.IGNORECASE)
# Cells that hold prose or a reply, where a leading brace is not a table.
_TEXT_COLUMNS = ("text", "response")


def read_csv(text: str, path: Path, id_column: str) -> Iterator[tuple[int, Object]]:
    return _records(_csv_rows(text, path, id_column), path, id_column)


def read_workbook(path: Path, id_column: str) -> Iterator[tuple[int, Object]]:
    return _records(_sheet_rows(path, id_column), path, id_column)


def _records(rows: Rows, path: Path, id_column: str) -> Iterator[tuple[int, Object]]:
    """Yield each row with its line. The header is the first row that has `id_column`."""
    header_line, header = _find_header(rows, id_column) or (0, [])
    if not header:
        raise InputError(f"{path}, line 1: no header row with a {id_column!r} column")
    names = [str(cell).strip() for cell in header]
    named = max(at for at, name in enumerate(names) if name) + 1
    folded = [fold_name(name) for name in names]
    twins = [(folded.index(name), at) for at, name in enumerate(folded) if name and folded.index(name) != at]
    unnamed = [at for at, name in enumerate(names) if not name]
    is_text = [id_column == "id" and name in _TEXT_COLUMNS for name in folded]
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
            # pandas and R write a row counter under a blank heading.
            if at < width and str(cells[at]).strip() not in ("", *((str(count), str(count + 1)) if at == 0 else ())):
                raise InputError(f"{where}: column {at + 1} has a value but no heading")
        for first, second in twins:
            if cells[first] != cells[second]:
                raise InputError(f"{where}: two columns are named {names[first]!r}, and their values differ")
        yield (
            line,
            {
                names[folded.index(folded[at])] if twins else name: cell if is_text[at] else _read_cell(cell, where)
                for at, (name, cell) in enumerate(zip(names, cells, strict=False))
                if name
            },
        )


def _find_header(rows: Iterable[tuple[int, list[Any]]], id_column: str) -> tuple[int, list[Any]] | None:
    for line, cells in islice(rows, _MOST_TITLE_ROWS):
        if id_column in (str(cell).strip().casefold() for cell in cells):
            return line, cells
    return None


def _read_cell(cell: Any, where: str) -> Any:
    """A cell may hold a list or a table as JSON."""
    if type(cell) is str and cell.lstrip()[:1] in ("[", "{"):
        try:
            return decode(cell)
        except LimitError as error:
            raise InputError(f"{where}: {error}") from None
        except ValueError as error:
            if re.match(r'\s*(?:\[\s*[{"]|\{\s*")', cell):
                raise InputError(f"{where}: a cell holds broken JSON ({getattr(error, 'msg', error)})") from None
    return cell


def _csv_rows(text: str, path: Path, id_column: str) -> Rows:
    csv.field_size_limit(MAX_RECORD_CHARS)

    def reader(delimiter: str, strict: bool) -> Any:
        lines = lines_of(text, stated.end() if stated else 0)
        return csv.reader(lines, delimiter=delimiter, strict=strict, skipinitialspace=True)

    # The delimiter is the one that shows the id column, so nothing is guessed.
    stated = _SEPARATOR_LINE.match(text)
    line = 1
    try:
        fitting = (mark for mark in _DELIMITERS if _find_header(enumerate(reader(mark, False)), id_column))
        rows = reader(stated[1] if stated else next(fitting, ","), True)
        for cells in rows:
            yield line, cells
            line = rows.line_num + 1
    except csv.Error as error:
        cause = "a quoted cell is never closed" if "end of data" in str(error) else f"broken CSV ({error})"
        raise InputError(f"{path}, line {line}: {cause}") from None


def _sheet_rows(path: Path, id_column: str) -> Rows:
    from python_calamine import CalamineError, CalamineWorkbook

    data = io.BytesIO(read_bytes(path))
    try:
        if (
            zipfile.is_zipfile(data)
            and sum(part.file_size for part in zipfile.ZipFile(data).infolist()) > MAX_FILE_BYTES
        ):
            raise InputError(f"{path}: the workbook unpacks to more than the limit of {MAX_FILE_BYTES >> 30} GB")
        data.seek(0)
        book = CalamineWorkbook.from_filelike(data)
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
            for name in book.sheet_names
        }
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(f"{path}: not a readable workbook ({error})") from None
    fitting = [name for name, rows in sheets.items() if _find_header(enumerate(rows), id_column)]
    if len(fitting) > 1:
        raise InputError(
            f"{path}: the sheets {fitting[0]!r} and {fitting[1]!r} both have a {id_column!r} column; keep one"
        )
    for line, cells in enumerate(sheets[fitting[0]] if fitting else [], 1):
        yield line, list(map(_sheet_value, cells))


def _sheet_value(cell: Any) -> Any:
    if isinstance(cell, dt.date | dt.time):
        return cell.isoformat()
    if isinstance(cell, float):
        # A spreadsheet shows 15 digits, and has no separate integers.
        return int(cell) if cell.is_integer() else float(f"{cell:.15g}")
    return str(cell) if isinstance(cell, dt.timedelta) else cell
