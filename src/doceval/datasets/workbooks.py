"""Read a workbook's cells as its sheet shows them."""

import datetime as dt
import io
import zipfile
from collections.abc import Callable, Iterator
from itertools import product
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError
from xml.parsers.expat import ExpatError

from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetVisibleEnum

from doceval.core.errors import MAX_FILE_BYTES, InputError
from doceval.core.files import read_bytes
from doceval.datasets.looks import Fault, Looks, read_looks

Grid = list[list[Any]]


def sheet_rows(path: Path, id_column: str, find_header: Callable[[Grid], int | None]) -> Iterator[tuple[int, Any]]:
    """The numbered rows, from the header on, of the one visible sheet that has a header."""
    data = read_bytes(path)
    try:
        archive = zipfile.ZipFile(io.BytesIO(data)) if data.startswith(b"PK") else None
        if archive and sum(part.file_size for part in archive.infolist()) > MAX_FILE_BYTES:
            raise InputError(f"{path}: the workbook unpacks to more than the limit of {MAX_FILE_BYTES >> 30} GB")
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        is_ods = archive is not None and "content.xml" in archive.namelist()
        fitting = []
        for name in (one.name for one in book.sheets_metadata if one.visible == SheetVisibleEnum.Visible):
            sheet = book.get_sheet_by_name(name, load_merged_cells=not is_ods)
            grid: Grid = sheet.to_python(skip_empty_area=False, preserve_errors=True)
            if (header := find_header(grid)) is not None:
                fitting.append((name, grid, header, [] if is_ods else sheet.merged_cell_ranges))
        if len(fitting) > 1:
            raise InputError(
                f"{path}: the sheets {fitting[0][0]!r} and {fitting[1][0]!r} both have a {id_column!r} column; keep one"
            )
        if not fitting:
            return
        name, grid, header, merged = fitting[0]
        looks = read_looks(archive or data, name)
    except InputError:
        raise
    except (CalamineError, zipfile.BadZipFile, ParseError, ExpatError, LookupError, ValueError) as error:
        raise InputError(f"{path}: not a readable workbook ({error})") from None
    looks.merged += merged
    _show(grid, looks)
    for line, cells in enumerate(grid[header:], header + 1):
        for column, cell in enumerate(cells):
            if isinstance(cell, CellError | Fault):
                place = f"{path}, line {line}: the cell {_letters(column)}{line} of {name!r}"
                fault = f"shows the error {cell.value}; correct or clear it" if cell.value else _NOT_CALCULATED
                raise InputError(f"{place} {fault}")
        yield line, cells


_NOT_CALCULATED = "is a formula with no saved value; recalculate the workbook in a spreadsheet program and save it"


def _show(grid: Grid, looks: Looks) -> None:
    for cells in grid:
        cells[:] = [cell if type(cell) is str else _value(cell) for cell in cells]
    for (row, column), look in looks.cells.items():
        if isinstance(look, Fault):
            # A cell with no value may lie outside the area that has values.
            grid += [[""] * len(grid[0]) for _ in range(row + 1 - len(grid))]
            grid[row] += [""] * (column + 1 - len(grid[row]))
            grid[row][column] = look
        elif row < len(grid) and column < len(grid[row]) and type(grid[row][column]) in (int, float):
            grid[row][column] = look if isinstance(look, str) else look(grid[row][column])
    for (top, left), (bottom, right) in looks.merged:
        for row, column in product(range(top, min(bottom + 1, len(grid))), range(left, min(right + 1, len(grid[0])))):
            grid[row][column] = grid[top][left]


def _value(cell: Any) -> Any:
    if isinstance(cell, float):
        # A spreadsheet shows 15 digits, and has no separate integers.
        return int(cell) if cell.is_integer() else float(f"{cell:.15g}")
    if isinstance(cell, dt.date | dt.time):
        # A spreadsheet doesn't tell a day from its midnight.
        return cell.isoformat().removesuffix("T00:00:00")
    if isinstance(cell, dt.timedelta):
        minutes, seconds = divmod(round(abs(cell.total_seconds())), 60)
        return f"{'-' * (cell.days < 0)}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return cell


def _letters(column: int) -> str:
    return (_letters(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)
