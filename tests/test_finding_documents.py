"""Which file is a document, and which label, document and prediction belong together."""

import os

import pytest

import doceval


def paired(folder, labels):
    """The document of each label that has one."""
    rows = [{"filename": name, "v": name} for name in labels]
    result = doceval.score_predictions(rows, rows, docs_dir=folder / "docs")
    return {one.label["v"]: os.path.relpath(one.path, folder / "docs") for one in result.documents if one.path}


@pytest.mark.parametrize(
    ("label", "files", "expected"),
    [
        ("a.docx", "a.docx", "a.docx"),
        ("a.xyz", "a.xyz a.xyz.txt a.pdf", "a.xyz"),
        ("a", "a.xyz", "a.xyz"),
        ("a", "a a.bak a.pdf", "a.pdf"),
        ("README", "README", "README"),
        ("inv.2024.03", "inv.2024.03", "inv.2024.03"),
        ("inv.2024.03", "inv.2024.03.xyz", "inv.2024.03.xyz"),
        ("inv.2024", "inv.2024.03", None),
        ("C:\\Scans\\b.pdf", "b.pdf", "b.pdf"),
        ("C:\\Scans\\2024\\b.pdf", "2024/b.pdf 2023/b.pdf", "2024/b.pdf"),
        ("a.jpeg", "x/A.JPG", "x/A.JPG"),
        ("2024/march.pdf", "2023/march.pdf", None),
        ("march.pdf", "march.txt", None),
        ("a.xyz", "a.pdf a.abc", None),
        ("a.pdf", "a.xyz", None),
    ],
)
def test_a_label_gets_the_file_that_it_names(folder, label, files, expected):
    for name in files.split():
        folder.write(f"docs/{name}", name)
    assert paired(folder, [label]).get(label) == expected


def test_links_are_followed_and_loops_end(folder):
    for name in ("docs/2024/a.txt", "docs/2024/b.txt", "elsewhere/c.txt", "outside.txt"):
        folder.write(name, name)
    for link, target in {"linked": "../elsewhere", "latest": "2024", "loop": ".", "up": "..", "self": "self"}.items():
        (folder / "docs" / link).symlink_to(target)
    found = paired(folder, ["a", "latest/b.txt", "linked/c.txt", "outside"])
    assert found == {"a": "2024/a.txt", "latest/b.txt": "2024/b.txt", "linked/c.txt": "linked/c.txt"}


def test_check_gives_the_cause_of_a_contradiction(folder):
    folder.write("docs/2023/march.txt", "5")
    folder.write("l.csv", "filename,v\n2024/march.pdf,5\n")
    cause = "'2024/march.pdf' is not paired with '2023/march.txt', which has another folder and extension"
    assert cause in folder.run("doceval check --docs docs --labels l.csv", 2)
    folder.write("docs/a.txt", "6")
    folder.write("l.csv", "filename,v\n2024/march.pdf,5\na,6\n")
    assert f"l.csv, line 2: The label {cause}" in folder.run("doceval check --docs docs --labels l.csv", 1)


def test_labels_in_subfolders_pair_by_their_path(folder):
    for name in ("a", "old/a", "new/a"):
        folder.write(f"docs/{name}.txt", name)
        folder.write(f"labels/{name}.json", {"v": name})
    folder.write("labels/.ipynb_checkpoints/a.json", {"v": "stale"})
    result = doceval.score_predictions(folder / "labels", folder / "labels", docs_dir=folder / "docs")
    assert (result.fields_correct, result.fields_total) == (3, 3)
    assert all(one.path.endswith(f"docs/{one.label['v']}.txt") for one in result.documents)


def test_labels_rules_runs_and_reports_are_no_documents(folder):
    folder.write("docs/a.txt", "1")
    folder.write("docs/labels/a.json", {"n": 1})
    folder.write("docs/fields.json", {"fields": [{"name": "n"}]})
    folder.write("docs/runs/run.sqlite", "")
    folder.write("docs/runs/units.csv", "")
    given = "--labels docs/labels --schema docs/fields.json"
    reports = "--json-out docs/r.json --output docs/r.md --html-out docs/r.html"
    folder.run(f"doceval score {given} --predictions docs/labels {reports}")
    assert "0 to fix" in folder.run(f"doceval check --docs docs {given}")


@pytest.mark.parametrize(
    ("label", "prediction", "pairs"),
    [
        ("a.pdf", "a.json", True),
        ("a.pdf", "a.txt", True),
        ("a.xyz", "a", True),
        ("a", "a.xyz", True),
        ("docs/a.pdf", "out/a.json", True),
        ("C:\\Scans\\a.pdf", "/home/me/docs/a.pdf", True),
        ("2024/a.pdf", "2023/a.pdf", False),
        ("a.pdf", "a.png", False),
    ],
)
def test_a_prediction_pairs_unless_it_names_another_document(label, prediction, pairs):
    rows = {label: {"v": 1}}, {prediction: {"v": 1}}
    if pairs:
        assert doceval.score_predictions(*rows).overall_accuracy == 1
    else:
        with pytest.raises(doceval.InputError, match="no prediction has the name of a label"):
            doceval.score_predictions(*rows)


def test_a_subfolder_never_stands_in_for_a_missing_prediction(folder):
    for name in ("l/a", "l/b", "l/p/a", "l/p/old/a", "l/p/old/b"):
        folder.write(f"{name}.json", {"v": 1})
    result = doceval.score_predictions(folder / "l", folder / "l/p")
    assert (result.fields_correct, result.fields_total) == (1, 2)
    with pytest.raises(doceval.InputError, match="inside the predictions' folder"):
        doceval.score_predictions(folder / "l", folder.path)
