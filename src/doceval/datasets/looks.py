"""What a sheet shows that calamine doesn't report: number formats, formulas with no value, and merges in ODS."""

import io
import re
from dataclasses import dataclass, field
from itertools import product
from xml.etree import ElementTree
from xml.parsers import expat
from zipfile import ZipFile

from doceval.datasets.numberformats import Format, number_format

# A row and a column, from 0.
Position = tuple[int, int]

_BUILT_IN = {"9": "0%", "10": "0.00%"}
_FORMULA = re.compile(rb"[<:]f[ >/]")
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:%s:1.0}"
_TABLE, _OFFICE = _ODS % "table", _ODS % "office"
_ODS_TYPE = "{urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0}value-type"
_ODS_CODE = re.compile(r"[A-Za-z-]*0\d[\d -]*|\d+(-\d+)+")


@dataclass
class Fault:
    """The error that a cell shows; empty for a formula that was never calculated."""

    value: str = ""


@dataclass
class Looks:
    # How a number is shown, or why the cell has no value.
    cells: dict[Position, Format | str | Fault] = field(default_factory=dict)
    merged: list[tuple[Position, Position]] = field(default_factory=list)


def read_looks(book: ZipFile | bytes, sheet: str) -> Looks:
    if isinstance(book, bytes):
        return _xls_looks(book, sheet)
    return _ods_looks(book, sheet) if "content.xml" in book.namelist() else _xlsx_looks(book, sheet)


def _xlsx_looks(archive: ZipFile, sheet: str) -> Looks:
    parts = {name.lower().replace("\\", "/"): name for name in archive.namelist()}

    def find(part: str, path: str) -> list[dict[str, str]]:
        nodes = ElementTree.fromstring(archive.read(parts[part])).findall(path) if part in parts else []
        return [{key.rpartition("}")[2]: value for key, value in node.items()} for node in nodes]

    link = {one["name"]: one["id"] for one in find("xl/workbook.xml", "{*}sheets/*")}[sheet]
    target = {one["Id"]: one["Target"].lower() for one in find("xl/_rels/workbook.xml.rels", "*")}[link]
    xml = archive.read(parts["xl/" + target.removeprefix("/").removeprefix("xl/")])
    codes = _BUILT_IN | {one["numFmtId"]: one["formatCode"] for one in find("xl/styles.xml", "{*}numFmts/*")}
    formats = {
        str(style): shown
        for style, one in enumerate(find("xl/styles.xml", "{*}cellXfs/*"))
        if (shown := number_format(codes.get(one.get("numFmtId", ""), "")))
    }
    # Libraries that can't calculate write 0 for each formula, and ask for a calculation on opening.
    is_stale = any(one.get("fullCalcOnLoad") in ("1", "true") for one in find("xl/workbook.xml", "{*}calcPr"))
    return _XlsxScan(formats, is_stale).read(xml) if formats or _FORMULA.search(xml) else Looks()


class _XlsxScan:
    def __init__(self, formats: dict[str, Format], is_stale: bool) -> None:
        self._formats, self._no_values = formats, ("", "0") if is_stale else ("",)
        self._parser = expat.ParserCreate()
        self._looks = Looks()
        self._row = self._column = -1
        self._cell: dict[str, str] = {}
        self._value: list[str] = []

    def read(self, xml: bytes) -> Looks:
        self._parser.StartElementHandler = self._start
        self._parser.Parse(xml, True)
        return self._looks

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        tag = tag.rpartition(":")[2]
        if tag == "c":
            self._cell, self._column = attributes, self._column + 1
            if letters := attributes.get("r", "").rstrip("0123456789"):
                self._column = -1
                for letter in letters:
                    self._column = (self._column + 1) * 26 + ord(letter) - ord("A")
            if shown := self._formats.get(attributes.get("s", "0")):
                self._looks.cells[self._row, self._column] = shown
        elif tag == "row":
            self._row, self._column = int(attributes.get("r", self._row + 2)) - 1, -1
        elif tag == "f" and self._cell:
            self._value, self._parser.EndElementHandler = [], self._end_in_formula
        elif tag == "v" and self._parser.EndElementHandler:
            self._parser.CharacterDataHandler = self._value.append
        elif tag == "extLst":
            self._cell = {}

    def _end_in_formula(self, tag: str) -> None:
        self._parser.CharacterDataHandler = None
        if tag.rpartition(":")[2] == "c":
            self._parser.EndElementHandler = None
            # A formula may well give an empty text.
            if "".join(self._value) in self._no_values and self._cell.get("t", "n") == "n":
                self._looks.cells[self._row, self._column] = Fault()


def _ods_looks(archive: ZipFile, sheet: str) -> Looks:
    """An ODS cell holds the text that it shows."""
    looks, name, row = Looks(), "", 0
    for event, node in ElementTree.iterparse(archive.open("content.xml"), ("start", "end")):
        if event == "start" and node.tag == f"{_TABLE}table":
            name, row = node.get(f"{_TABLE}name", ""), 0
        elif event == "end" and node.tag == f"{_TABLE}table-row":
            rows, column = range(row, row := row + _count(node, "rows-repeated")), 0
            for cell in node if name == sheet else ():
                columns = range(column, column := column + _count(cell, "columns-repeated"))
                if look := _ods_look(cell):
                    looks.cells |= dict.fromkeys(product(rows, columns), look)
                height, width = _count(cell, "rows-spanned"), _count(cell, "columns-spanned")
                if height * width > 1:
                    looks.merged.append(((rows[0], columns[0]), (rows[0] + height - 1, columns[0] + width - 1)))
            node.clear()
    return looks


def _count(node: ElementTree.Element, name: str) -> int:
    return int(node.get(f"{_TABLE}number-{name}", 1))


def _ods_look(cell: ElementTree.Element) -> Format | str | Fault | None:
    kind, paragraphs = cell.get(_ODS_TYPE) or cell.get(f"{_OFFICE}value-type"), cell.findall("{*}p")
    text = "".join(piece for paragraph in paragraphs for piece in paragraph.itertext())
    if kind == "error" or (cell.get(f"{_TABLE}formula") and not kind and not paragraphs):
        return Fault(text)
    if kind == "percentage":
        return number_format("0%")
    return text if kind == "float" and _ODS_CODE.fullmatch(text) else None


def _xls_looks(data: bytes, sheet: str) -> Looks:
    import xlrd  # type: ignore[import-untyped]

    try:
        book = xlrd.open_workbook(file_contents=data, formatting_info=True, on_demand=True, logfile=io.StringIO())
        cells = book.sheet_by_name(sheet)
    except (xlrd.XLRDError, xlrd.compdoc.CompDocError, AssertionError) as error:
        raise ValueError(error) from None
    formats = [number_format(book.format_map[style.format_key].format_str or "") for style in book.xf_list]
    positions = product(range(cells.nrows), range(cells.ncols))
    return Looks({at: shown for at in positions if (shown := formats[cells.cell_xf_index(*at)])})
