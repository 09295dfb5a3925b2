"""Files as people save them, through `doceval score` and `doceval check`."""

import datetime
import io
import json

import openpyxl
import pytest

import doceval

PREDICTIONS = [
    {"filename": "inv.2024.01", "vendor": "Müller & Söhne", "code": "00123", "day": "2024-12-25", "total": 1234.5},
    {"filename": "b", "vendor": "Café Noël", "code": "007", "day": "2024-04-03", "total": 1234},
]
CLEAN = "filename,vendor,code,day,total\ninv.2024.01,Müller & Söhne,00123,2024-12-25,1234.5\nb,Café Noël,007,2024-04-03,1234\n"
LINES = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in PREDICTIONS)
GERMAN = CLEAN.replace(",", ";").replace("1234.5", "1.234,50").replace("1234", "1.234")


def workbook(*sheets):
    book, data = openpyxl.Workbook(), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(data)
    return data.getvalue()


SHEET = [[None, *PREDICTIONS[0]]] + [
    [None, *(datetime.date.fromisoformat(value) if key == "day" else value for key, value in row.items())]
    for row in PREDICTIONS
]
FORMS = {
    "clean.csv": CLEAN,
    "bom.csv": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "mac.csv": CLEAN.replace("\n", "\r"),
    "windows.csv": CLEAN.encode("cp1252"),
    "unicode.txt": CLEAN.replace(",", "\t").encode("utf-16"),
    "tabs.tsv": CLEAN.replace(",", "\t"),
    "german.csv": GERMAN.replace("2024-12-25", "25.12.2024").replace("2024-04-03", "03.04.2024"),
    "american.csv": CLEAN.replace("2024-12-25", "12/25/2024").replace("2024-04-03", "4/3/2024"),
    "sep.csv": f"sep=;\n{GERMAN}",
    "titled.csv": f"Labels, spring\n\n{CLEAN},,,,\n\n",
    "columns.csv": CLEAN.replace(",", ",,").replace("\n", ",\n"),
    "headers.CSV": CLEAN.replace("filename,vendor", " FileName , VENDOR "),
    "paths.csv": CLEAN.replace("\nb,", "\nC:\\Scans\\ B.PDF ,"),
    "pandas.csv": "".join(f"{index},{line}\n" for index, line in zip(("", 0, 1), CLEAN.splitlines(), strict=True)),
    "book.xlsx": workbook([["Notes"]], [["Title"], [], *SHEET]),
    "powershell.jsonl": LINES.replace("\n", "\r\n\r\n").encode("utf-16"),
    "bom.ndjson": LINES.encode("utf-8-sig"),
}


@pytest.mark.parametrize("name", FORMS)
def test_each_form_reads_like_the_clean_one_as_labels_and_as_predictions(folder, name):
    folder.write("p.jsonl", PREDICTIONS)
    folder.write(name, FORMS[name])
    for pair in ((name, "p.jsonl"), ("p.jsonl", name)):
        result = doceval.score_predictions(*(folder / file for file in pair))
        assert (result.fields_correct, result.fields_total, result.errors) == (8, 8, [])


@pytest.mark.parametrize(
    ("value", "encoding"), [("€5", "utf-8"), ("−5 \x1b[0m {}<>|", "utf-8"), ("上海星河贸易有限公司", "gbk")]
)
def test_text_is_decoded_as_it_was_written(folder, value, encoding):
    folder.write("labels.csv", f"filename,v\na,{value}\n".encode(encoding))
    folder.write("p/a.json", {"v": value})
    for stray in ("._a.json", "~$a.json", ".DS_Store"):
        folder.write(f"p/{stray}", b"\x00\x05\x16")
    assert doceval.score_predictions(folder / "labels.csv", folder / "p").overall_accuracy == 1


def test_cells_hold_tables_and_metadata(folder):
    folder.write("labels.csv", 'filename,items,__meta__.kind\na,"[{""n"": 1}, {""n"": 2}]",scan\n')
    folder.write("predictions.jsonl", [{"filename": "a", "items": [{"n": 2}], "__meta__": {"cost_usd": 0.5}}])
    report = folder.score("labels.csv")
    assert (
        report["by_field"]["items[].n"]["total"],
        report["slices"]["kind"][0]["accuracy"],
        report["total_cost_usd"],
    ) == (2, 0.5, 0.5)


def test_a_cell_that_looks_like_a_list_still_matches_its_own_text(folder):
    folder.write("labels.csv", "filename,note,__meta__\na,[1],easy\n")
    folder.write("predictions.jsonl", [{"filename": "a", "note": "[1]"}])
    assert folder.score("labels.csv")["slices"]["meta"][0]["accuracy"] == 1


def test_long_numbers_in_a_file_keep_every_digit(folder):
    folder.write("labels.jsonl", '{"filename": "a", "x": 10000000000000000.01, "y": 1e999999999, "z": NaN}')
    folder.write("predictions.jsonl", '{"filename": "a", "x": 10000000000000000.02, "y": 2e999999999}')
    assert [field["match"] for field in folder.score()["documents"][0]["fields"]] == [False, False, True]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("l.csv", "filename,a,b\nx,1,2\ny,1\n", "line 3: the row has 2 cells"),
        ("l.csv", "filename,a,b\nx,1,234.50,\ny,1,\n", "line 2: the row has 4 cells"),
        ("l.csv", "filename,a,b\nx,1,234.50,\n", "line 2: the row has 4 cells"),
        ("l.csv", 'filename,a\nx,1\ny,"cut', "line 3: a quoted cell is never closed"),
        ("l.csv", "filename,a\nx,1\nx,1\n", "line 3: 'x' is repeated"),
        ("l.csv", "filename,a\nx,1\nx.pdf,2\n", "line 3: 'x.pdf' repeats 'x'"),
        ("l.csv", "filename,a,A\nx,1,2\n", "line 2: two columns are named"),
        ("l.csv", "filename,,a\nx,1,2\n", "line 2: column 2 has a value but no heading"),
        ("l.csv", "filename,a\n,1\n", "line 2: 'filename' is missing"),
        ("l.csv", "name,a\nx,1\n", "line 1: no header row with a 'filename' column"),
        ("l.jsonl", '\n{"filename": "x", "a": 1, "a": 2}', "line 2: the key 'a' has two different values"),
        ("l.jsonl", '{"filename": "x", "a": 1,}', "line 1: invalid JSON"),
        ("l.jsonl", '{"filename": "x", "a": ' + "[" * 100 + "]" * 100 + "}", "line 1: nested more than 64"),
        ("l.jsonl", '{"filename": "x", "a": ' + "[" * 100_000, "line 1: nested more than 64"),
        ("l.jsonl", json.dumps({"filename": "x", "a": [{}] * 100_001}), "line 1: a list has 100,001 rows"),
        ("l/x.json", '{\n"a": 1,\n"b": }', "line 3: invalid JSON"),
        ("l/x.json", '{\n"a": 1,\n"a": 2}', "line 3: the key 'a' has two different values"),
        ("l/x.json", "1", "line 1: expected a JSON object"),
        ("l.xlsx", b"not a workbook", "not a readable workbook"),
        ("l.xlsx", workbook(SHEET, SHEET), "both have a 'filename' column"),
    ],
    ids=lambda value: "bytes" if isinstance(value, bytes) else str(value)[:40],
)
def test_broken_files_name_the_line_and_the_cause(folder, name, content, message):
    folder.write(name, content)
    folder.write("predictions.jsonl", [{"filename": "x"}])
    output = folder.score(name.partition("/")[0], status=2)
    assert message in output
    assert output.startswith(f"Error: {name}")
    assert output.count("\n") == 1


def test_input_past_the_limits_is_refused_under_a_memory_cap(folder):
    resource = pytest.importorskip("resource")
    folder.write("predictions.jsonl", [{"filename": "x"}])
    with (folder / "huge.jsonl").open("wb") as file:
        file.truncate(2 << 30)
    folder.write("corner.xlsx", workbook([["filename"], {"XFD": "far"}, *[[]] * 100_000, ["x"]]))
    for name in ("huge.jsonl", "corner.xlsx"):
        command = f"doceval score --labels {name} --predictions predictions.jsonl"
        assert "limit" in folder.run(
            command, 2, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (1 << 30,) * 2)
        )


def test_a_table_too_contested_to_pair_fails_its_document_alone(folder):
    rows = [[{"same": 1, "n": n + shift} for n in range(10_001)] for shift in (0, 20_000)]
    for name, table in zip(("labels", "predictions"), rows, strict=True):
        folder.write(f"{name}.jsonl", [{"filename": "big", "t": table}, {"filename": "small", "a": 1}])
    report = folder.score(status=1)
    assert (report["fields_correct"], report["failed"]) == (1, 1)
    assert "no clear partner" in report["errors"][0]["error"]


def test_an_unproven_order_is_ambiguous_until_an_option_settles_it(folder):
    folder.write("labels.jsonl", [{"filename": "a", "d": "2024-04-03"}, {"filename": "b", "d": "2024-12-25"}])
    folder.write("predictions.jsonl", [{"filename": "a", "d": "03/04/2024"}, {"filename": "b", "d": "25/12/2024"}])
    assert "1 ambiguous" in folder.run("doceval score --labels labels.jsonl --predictions predictions.jsonl")
    assert folder.score(flags="--date-order dmy")["rules"] == ["date order: DMY"]
    assert folder.json("r.json")["overall_accuracy"] == 1
    assert folder.score(flags="--date-order MDY")["errors_by_cause"] == {"day_month_swapped": 1}


def test_each_document_may_have_its_own_schema(folder):
    for name, declared in (("a", "id"), ("b", "number")):
        folder.write(f"labels/{name}.json", {"v": "1.10"})
        folder.write(f"p/{name}.json", {"v": "1.1"})
        folder.write(f"schemas/{name}.json", {"fields": [{"name": "v", "type": declared}]})
    assert [doc["accuracy"] for doc in folder.score("labels", "p", "--schema schemas")["documents"]] == [0, 1]


def test_check_finds_each_kind_of_fault(folder):
    folder.copy_fixture("documents")
    assert "0 to fix, 0 to look at" in folder.run("doceval check --docs docs --labels labels.csv")
    folder.write("docs/copy.txt", folder.text("docs/order_001.txt"))
    folder.write("docs/lone.txt", "x")
    folder.write(
        "labels/copy.json",
        {"suplier": "Larkfield Paper", "order_date": "03/04/2025", "total": "lots", "contact": "Zed"},
    )
    folder.write("s.json", {"properties": {"supplier": {}, "total": {"type": "number"}}, "required": ["order_number"]})
    output = folder.run("doceval check --docs docs --labels labels --schema s.json", 1)
    for finding in (
        "lone.txt: No matching label",
        "same content as copy.txt",
        "'lots' is not a number",
        "required",
        "misspelling of 'supplier'",
        "two readings",
        "'Zed' is not in the text",
    ):
        assert finding in output
    assert "misspelling of 'supplier'" in folder.run("doceval check --labels labels", 1)
