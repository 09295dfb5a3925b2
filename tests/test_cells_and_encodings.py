"""Workbooks, cells, emails and encodings are read as people see them."""

import csv
import io
import zipfile

import openpyxl
import pytest

import doceval
from doceval.sources.text import document_text


def labels_of(path, **options):
    result = doceval.score_predictions(path, path, **options)
    return [document.label for document in result.documents]


def book(*rows):
    made = openpyxl.Workbook()
    for row in rows:
        made.active.append(row)
    return made


@pytest.mark.parametrize(
    ("number", "code", "shown"),
    [
        (2134, "00000", "02134"),
        (123456, "00000", "123456"),
        (12345678, r"000\-00\-0000", "012-34-5678"),
        (42, '"INV-"0000', "INV-0042"),
        (2125550100, r"[<=9999999]###\-####;\(###\)\ ###\-####", "(212) 555-0100"),
        (5550100, r"[<=9999999]###\-####;\(###\)\ ###\-####", "555-0100"),
        (0.07, "0%", "7%"),
        (1, "0%", "100%"),
        (-0.1255, "0.0%;[Red]-0.0%", "-12.55%"),
        (15, r"0\%", "15%"),
        (1234.567, "#,##0.00", 1234.567),
        (5, '"$"0.00', 5),
        (5, "General", 5),
        (5, "0", 5),
        (5, "@", 5),
        (1.5, "[h]:mm:ss", "36:00:00"),
        ("text", "00000", "text"),
    ],
)
def test_a_cell_is_read_as_its_format_shows_it(folder, number, code, shown):
    made = book(["Title"], [], [None, "filename", "v"], [None, "a", number])
    made.active["C4"].number_format = code
    made.save(folder / "l.xlsx")
    assert labels_of(folder / "l.xlsx") == [{"v": shown}]


def test_merged_cells_share_their_value_and_hidden_sheets_are_ignored(folder):
    made = book(["#REF!"], ["filename", "v"], ["a", "Acme"], ["b"])
    made.active.merge_cells("B3:B4")
    old = made.create_sheet("old")
    old.append(["filename", "v"])
    old.sheet_state = "hidden"
    made.save(folder / "l.xlsx")
    assert labels_of(folder / "l.xlsx") == [{"v": "Acme"}] * 2


@pytest.mark.parametrize(("cell", "cause"), [("#DIV/0!", "shows the error #DIV/0!"), ("=2*3", "is a formula with no")])
def test_a_cell_with_no_value_is_refused_by_name(folder, cell, cause):
    book(["filename", "v"], ["a", 1], ["b", cell]).save(folder / "l.xlsx")
    assert f"l.xlsx, line 3: the cell B3 of 'Sheet' {cause}" in folder.run("doceval check --labels l.xlsx", 2)


@pytest.mark.parametrize(("kind", "saved", "value"), [(b"n", b"6", 6), (b"str", b"", ""), (b"n", b"0", None)])
def test_a_formula_is_its_saved_value_unless_that_is_a_placeholder(folder, kind, saved, value):
    book(["filename", "v"], ["a", "=2*3"]).save(data := io.BytesIO())
    with zipfile.ZipFile(data) as source, zipfile.ZipFile(folder / "l.xlsx", "w") as target:
        for name in source.namelist():
            part = source.read(name).replace(b'<c r="B2">', b'<c r="B2" t="%s">' % kind)
            for empty in (b"<v />", b"<v/>", b"<v></v>"):
                part = part.replace(empty, b"<v>%s</v>" % saved)
            target.writestr(name, part)
    if value is None:
        assert "B2" in folder.run("doceval check --labels l.xlsx", 2)
    else:
        assert labels_of(folder / "l.xlsx") == [{"v": value}]


def test_an_ods_sheet_is_read_as_shown(folder):
    def text(value, more=""):
        return f'<table:table-cell office:value-type="string" {more}><text:p>{value}</text:p></table:table-cell>'

    def number(kind, value, shown):
        return f'<table:table-cell office:value-type="{kind}" office:value="{value}"><text:p>{shown}</text:p></table:table-cell>'

    rows = [
        text("filename") + text("v") + text("n"),
        text("a") + text("Acme", 'table:number-rows-spanned="2"') + number("float", 2134, "02134"),
        text("b") + "<table:covered-table-cell/>" + number("percentage", 0.15, "15%"),
        text("c") + '<table:table-cell office:value-type="date" office:date-value="2024-04-03T00:00:00"/>' + text("x"),
    ]
    spaces = " ".join(
        f'xmlns:{one}="urn:oasis:names:tc:opendocument:xmlns:{one}:1.0"' for one in ("office", "table", "text")
    )
    table = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    with zipfile.ZipFile(folder / "l.ods", "w") as target:
        target.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        target.writestr("META-INF/manifest.xml", "<manifest/>")
        target.writestr(
            "content.xml",
            f'<office:document-content {spaces}><office:body><office:spreadsheet><table:table table:name="S">{table}</table:table></office:spreadsheet></office:body></office:document-content>',
        )
    assert labels_of(folder / "l.ods") == [
        {"v": "Acme", "n": "02134"},
        {"v": "Acme", "n": "15%"},
        {"v": "2024-04-03", "n": "x"},
    ]


def write_cell(folder, cell):
    with (folder / "l.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["filename", "v"], ["a", cell]])
    return folder / "l.csv"


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("['red', \"it's\"]", ["red", "it's"]),
        ("['red' 'blue'\n 'green']", ["red", "blue", "green"]),
        (
            "[{'name': 'tea', 'note': None, 'n': nan, 'ok': True}]",
            [{"name": "tea", "note": None, "n": None, "ok": True}],
        ),
        ("[('a', 1)]", [["a", 1]]),
        ("('a', 'b')", ["a", "b"]),
        ("[np.int64(2), Decimal('1.50'), datetime.date(2024, 3, 4)]", [2, "1.50", "2024-03-04"]),
        *((text, text) for text in ("[draft]", "[...]", "['tis the season]", "{name}", "(5)", "[1] Smith", "[1], [2]")),
    ],
)
def test_a_cell_may_hold_what_python_writes(folder, cell, value):
    assert labels_of(write_cell(folder, cell)) == [{"v": value}]


@pytest.mark.parametrize("cell", ["['a', 'b'", "['a', ...]", "[{'a': open('x')}]", '{"a": 1, "a": 2}'])
def test_a_broken_list_in_a_cell_is_refused(folder, cell):
    with pytest.raises(doceval.InputError, match="line 2"):
        labels_of(write_cell(folder, cell))


@pytest.mark.parametrize(
    "part",
    [
        b"\nTotal f\xc3\xbcr: 5",
        b"Content-Type: text/plain\nContent-Transfer-Encoding: base64\n\nVG90YWwgZsO8cjogNQ==",
        b"Content-Type: text/plain; charset=us-ascii\n\nTotal f\xc3\xbcr: 5",
        b"Content-Type: text/plain; charset=unknown-8bit\n\nTotal f\xc3\xbcr: 5",
        b"Content-Type: text/plain; charset=iso-8859-1\n\nTotal f\xfcr: 5",
    ],
)
def test_an_email_keeps_every_body(part):
    mixed = b"Content-Type: multipart/mixed; boundary=B\n\n--B\n%s\n--B\nContent-Type: text/plain; charset=utf-8\n\nFooter\n--B--"
    for content in (part, mixed % part):
        assert "Total für: 5" in document_text(b"Subject: Invoice\n" + content, "a.eml")


def test_an_email_with_no_mime_headers_has_its_subject_decoded():
    content = "From: Zoë <z@example.com>\nSubject: =?utf-8?b?5Y+R56Wo?=\n\nTotal für: 5".encode()
    assert document_text(content, "a.eml") == "From: Zoë <z@example.com>\nSubject: 发票\n\nTotal für: 5"


def test_a_stated_encoding_overrules_detection_and_spares_utf8(folder):
    folder.write("l.csv", "filename,v\na,œ€\n".encode("iso-8859-15"))
    folder.write("p.csv", "filename,v\na,œ€\n")
    assert folder.score("l.csv", "p.csv")["overall_accuracy"] == 0
    report = folder.score("l.csv", "p.csv", "--encoding iso8859_15")
    assert report["overall_accuracy"] == 1
    assert report["notes"] == ["l.csv was read as iso-8859-15.", "p.csv was read as utf-8."]


@pytest.mark.parametrize("name", ["klingon", "base64", ""])
def test_an_unknown_encoding_is_refused(name):
    with pytest.raises(doceval.InputError, match="unknown encoding"):
        doceval.check({"a": {"v": 1}}, encoding=name)


def test_detected_encodings_are_summarised(folder):
    name = "上海星河贸易有限公司"
    for stem in "abc":
        folder.write(f"docs/{stem}.txt", f"{name}{stem}".encode("gbk"))
    folder.write("l.csv", f"filename,v\na,{name}\nb,\nc,\n".encode("gbk"))
    found = doceval.check(folder / "l.csv", docs=folder / "docs").findings
    assert [one.is_error for one in found] == [False, False]
    assert "l.csv was read as gb" in found[0].message
    assert "a.txt and 2 more were read as gb" in found[1].message


@pytest.mark.parametrize(
    ("schema", "idle"),
    [
        ({"fields": [{"name": "vendor_name", "similarity": 0.8}, {"name": "other"}]}, "'vendor_name'"),
        ({"fields": [{"name": "items[].n", "type": "number"}, {"name": "items[].m", "type": "number"}]}, "'items[].m'"),
        ({"fields": [{"name": "vendor", "aliases": ["V"], "similarity": 0.8}, {"name": "x", "ignore": True}]}, None),
        ({"properties": {"day": {"type": "number"}, "w": {"x-doceval": {"type": "id"}}}}, "'w'"),
    ],
)
def test_a_rule_that_no_label_meets_is_noted(schema, idle):
    found = doceval.check({"a": {"v": "x", "items": [{"n": 1}]}}, schema=schema).findings
    expected = [f"No label has the field {idle}, so the schema's rule for it has no effect."] if idle else []
    assert [one.message for one in found if one.message.startswith("No label")] == expected


def test_a_stated_encoding_reaches_the_prompt_and_check(folder, service):
    folder.write("docs/a.txt", "œ€ 1".encode("iso-8859-15"))
    folder.write("l.csv", "filename,n\na,1\n")
    folder.write("c.json", {"model": "m", "base_url": service.url})
    folder.write("prompts/p.txt", "{{text}}")
    given = "--docs docs --labels l.csv --encoding iso-8859-15"
    folder.run(f"doceval run {given} --adapter openai --adapter-config c.json --prompts prompts")
    assert "œ€ 1" in service.requests[0].prompt
    assert "a.txt was read as iso-8859-15." in folder.run(f"doceval check {given}")
