"""`doceval run --extractor` and `run_eval`."""

import asyncio
import dataclasses
import os
import signal
import threading

import pydantic
import pytest
from conftest import is_gone, wait_for

import doceval
from doceval.harness import SUPPORTED_EXTENSIONS

RUN = "doceval run --docs docs --labels labels.jsonl --extractor mine:extract --json-out r.json --output r.md"
LOGGED = """
import os, re, subprocess, sys, time

def extract(data, path):
    n = int(data)
    with open("calls", "a") as calls:
        print(n, file=calls)
    %s
    return {"n": n}, 0.01
"""


def calls(folder):
    return list(map(int, folder.text("calls").split())) if (folder / "calls").exists() else []


def assert_includes(actual, expected):
    if isinstance(expected, dict):
        for key in expected.keys() - {"run_id", "duration_s"}:
            assert_includes(actual[key], expected[key])
    elif isinstance(expected, list):
        for item, wanted in zip(actual, expected, strict=True):
            assert_includes(item, wanted)
    else:
        assert actual == expected


@pytest.mark.parametrize("labels", ["labels", "labels.csv", "labels.jsonl"])
def test_the_fixture_gives_its_report(folder, labels):
    folder.copy_fixture("documents")
    output = folder.run(
        f"doceval run --docs docs --labels {labels} --extractor extractor:extract --json-out new/r.json"
    )
    report, expected = folder.json("new/r.json"), folder.json("expected/report.json")
    for document in expected["documents"] if labels.endswith(".csv") else ():
        document["metadata"] = {}
    assert_includes(report, expected)
    assert list(report)[: len(expected)] == list(expected)
    assert "  documents: 5 found\n\n[  1/5] order_001.txt ... 7/7 (100%)" in output
    assert (
        "Overall: 31/35 fields correct (88.6%)\nSuccessful: 5  Failed: 0\n\nFailure modes:\n  missed_field    : 1"
        in output
    )
    assert "Cost: $0.0020/doc avg  ($0.0100 total)" in output
    assert "## Hardest Documents" in folder.text(f"eval-report-{report['run_id']}.md")


@pytest.mark.parametrize("flags", ["", "--concurrency 4", "--workers 2"])
@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("raise ValueError", "ValueError"),
        ("sys.exit(0)", "SystemExit"),
        ("os._exit(3)", "exit status 3"),
        ("os.kill(os.getpid(), 9)", "signal 9"),
        ("time.sleep(600)", "timed out"),
        ("re.match('(a+)+b', 'a' * 99)", "timed out"),
        ("return [1]", "not a dict"),
        ("return {'n': n}, 'free'", "as its cost"),
    ],
)
def test_a_fault_fails_its_document_alone(folder, flags, fault, message):
    folder.documents(12)
    folder.write("mine.py", LOGGED % f"if n == 7: {fault}")
    folder.run(f"{RUN} {flags} {'--timeout 1.5' * (message == 'timed out')}", 1)
    report = folder.json("r.json")
    assert (report["fields_correct"], report["fields_total"], report["answered_accuracy"]) == (11, 12, 1)
    assert [error["filename"] for error in report["errors"]] == ["d07.txt"]
    assert message in report["errors"][0]["error"]
    assert "--concurrency" in flags or sorted(calls(folder)) == list(range(12))


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_run_resumes_and_leaves_no_process(folder, ending):
    folder.documents(6)
    hang = "open('pid', 'w').write(str(os.getpid())); time.sleep(600)"
    folder.write("mine.py", LOGGED % f"time.sleep(0.03)\n    if n == 3 and not os.path.exists('pid'): {hang}")
    process = folder.start(RUN)
    wait_for(lambda: (folder / "pid").exists() and folder.text("pid"))
    process.send_signal(ending)
    message = process.communicate()[1]
    wait_for(lambda: is_gone(folder.text("pid")))
    (saved,) = (folder / ".doceval").glob("2*")
    resume = f"{RUN} --run-dir .doceval/{saved.name}"
    assert ending == signal.SIGKILL or resume in message
    folder.run(resume)
    assert calls(folder) == [0, 1, 2, 3, 3, 4, 5]
    assert folder.json("r.json")["total_cost_usd"] == 0.06


def test_a_full_disk_prints_the_command_that_resumes(folder):
    resource = pytest.importorskip("resource")
    folder.documents(60)
    folder.write("mine.py", LOGGED % "time.sleep(0.012)")
    output = folder.run(RUN, 2, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000)))
    assert "saved answers were reused" in folder.run(output.partition("To resume:\n")[2].splitlines()[0])


def test_an_interrupted_fresh_run_resumes_and_does_not_start_afresh(folder):
    folder.documents(3)
    folder.write("mine.py", LOGGED % "time.sleep(0.03)\n    while n == 1 and os.path.exists('hang'): time.sleep(0.02)")
    folder.run(f"{RUN} --run-dir kept")
    folder.write("hang", "")
    process = folder.start(f"{RUN} --fresh --run-dir kept")
    assert any("d00.txt" in line for line in process.stdout)
    wait_for(lambda: len(calls(folder)) == 5)
    process.send_signal(signal.SIGINT)
    resume = process.communicate()[1].partition("To resume:\n")[2].splitlines()[0]
    (folder / "hang").unlink()
    folder.run(resume)
    assert calls(folder) == [0, 1, 2, 0, 1, 1, 2]


def test_only_a_named_folder_is_reused_and_only_for_unchanged_documents(folder):
    folder.documents(2)
    folder.write("mine.py", LOGGED % "")
    folder.run(RUN)
    folder.run(f"{RUN} --run-dir kept")
    folder.write("docs/d01.txt", "9")
    folder.run(f"{RUN} --run-dir kept")
    assert calls(folder) == [0, 1, 0, 1, 9]


def test_max_cost_limit_and_repeats(folder):
    folder.documents(10)
    folder.write("mine.py", LOGGED % "")
    assert "--max-cost" in folder.run(f"{RUN} --max-cost 0.035", 1)
    assert (calls(folder), folder.json("r.json")["overall_accuracy"]) == ([0, 1, 2], 0.3)
    assert folder.run(f"{RUN} --limit 2 --repeats 3 --quiet").startswith("=" * 50)
    assert (calls(folder)[3:], folder.json("r.json")["fields_total"]) == ([0, 0, 0, 1, 1, 1], 6)


def test_an_unreadable_document_fails_alone(folder):
    folder.documents(3)
    (folder / "docs/d01.txt").unlink()
    (folder / "docs/d01.txt").symlink_to("gone")
    folder.write("mine.py", LOGGED % "")
    assert "d01.txt ... ERROR: docs/d01.txt: No such file" in folder.run(RUN, 1)
    assert (calls(folder), folder.json("r.json")["fields_total"]) == ([0, 2], 3)


def test_a_dataset_of_texts_goes_to_a_function(folder):
    folder.write("texts.jsonl", [{"id": "x", "text": "4", "reference": {"n": 4}}])
    folder.write("mine.py", LOGGED % "")
    assert "1/1 fields correct" in folder.run("doceval run --dataset texts.jsonl --extractor mine.py:extract")


@pytest.mark.parametrize(
    ("files", "flags", "message"),
    [
        ({}, "--docs nowhere", "nowhere: no such folder"),
        ({"labels.jsonl": ""}, "", "no labels found"),
        ({"labels.jsonl": [{"filename": "other", "n": 1}]}, "", "none of its 2 documents has a label"),
        ({"labels.jsonl": '{"filename": "d00"}\n{"filename": "d0'}, "", "labels.jsonl, line 2: the JSON is cut off"),
        ({"docs/old/d01.txt": "1"}, "", "both claim the label 'd01'"),
        ({"mine.py": "import absent"}, "", "cannot import the extractor mine:extract: ModuleNotFoundError"),
        ({"mine.py": "import os; os._exit(1)"}, "", "cannot import the extractor"),
        ({}, "--json-out labels.jsonl", "must not replace"),
        ({}, "--output docs/d01.txt", "must not replace"),
        ({}, "--output mine.py", "must not replace"),
        ({}, "--html-out labels.jsonl/r.html", "cannot write"),
        ({}, "--html-out r.md", "can't share"),
        ({}, "--fail-under nn=0.5", "did you mean 'n'"),
        ({}, "--fail-under 90", "a share such as"),
    ],
)
def test_bad_input_is_refused_before_any_call(folder, files, flags, message):
    folder.documents(2)
    for name, content in {"mine.py": LOGGED % "", **files}.items():
        folder.write(name, content)
    assert message in folder.run(f"{RUN} {flags}", 2)
    assert not calls(folder)


def test_documents_with_one_stem_pair_by_path_and_unpaired_ones_are_listed(folder):
    for name, number in {"a/x.txt": 1, "b/x.txt": 2, "b/x.md": 3, "lone.txt": 4, "._junk.txt": 5}.items():
        folder.write(f"docs/{name}", str(number))
    names = {"C:\\scans\\a\\x.txt": 1, "b/x.txt": 2, "b/x.md": 3, "gone": 0}
    folder.write("labels.jsonl", [{"filename": name, "n": number} for name, number in names.items()])
    folder.write("mine.py", LOGGED % "")
    folder.run(RUN)
    report = folder.json("r.json")
    assert (report["fields_correct"], [error["filename"] for error in report["errors"]]) == (3, ["lone.txt", "gone"])
    assert "`lone.txt`: No matching label file found" in folder.text("r.md")


def test_a_key_in_an_exception_is_in_no_file_and_no_output(folder):
    folder.documents(1)
    folder.write(
        "mine.py",
        "import os\nos.environ['MY_API_KEY'] = 'hunter' + '2-hunter2'\n"
        + LOGGED % "raise OSError(os.environ['MY_API_KEY'])",
    )
    assert "hunter2-hunter2" not in folder.run(f"{RUN} --html-out r.html", 1)
    assert not any(b"hunter2-hunter2" in path.read_bytes() for path in folder.path.rglob("*") if path.is_file())


def test_a_closed_pipe_and_an_ascii_console_lose_no_report(folder):
    folder.documents(3)
    folder.write("mine.py", LOGGED % "if n: raise ValueError('坏 \\ud83d')")
    folder.env["PYTHONIOENCODING"] = "ascii"
    assert "\\u574f" in folder.run(RUN, 1)
    (folder / "r.json").unlink()
    reader, writer = os.pipe()
    os.close(reader)
    assert folder.start(RUN, stdout=writer).communicate()[1] == ""
    assert folder.json("r.json")["failed"] == 2


def test_a_terminal_gets_a_progress_bar(folder):
    pty = pytest.importorskip("pty")
    folder.documents(3)
    folder.write("mine.py", LOGGED % "while n == 2 and not os.path.exists('go'): time.sleep(0.02)")
    screen, terminal = pty.openpty()
    folder.env |= {"TERM": "xterm", "COLUMNS": "120"}
    process, shown = folder.start(RUN, stdout=terminal, stderr=terminal), b""
    os.close(terminal)
    while b"100.0% right  $0.0200" not in shown or b"left" not in shown:
        shown += os.read(screen, 4096)
    folder.write("go", "")
    assert process.wait() == 0


class Number(pydantic.BaseModel):
    n: int


def test_run_eval_calls_back_logs_and_writes_nothing(folder, caplog, monkeypatch):
    folder.documents(2)
    folder.write("docs/d02.ini", "2")
    monkeypatch.chdir(folder.path)
    before, events = sorted(folder.path.rglob("*")), []

    def extract(data, path):
        events.append(path)
        return Number(n=1 // int(data)), None

    SUPPORTED_EXTENSIONS.add(".ini")
    try:
        result = doceval.run_eval(
            "docs", "labels.jsonl", extract, "mine", lambda *event: events.append((*event[:3], bool(event[3])))
        )
    finally:
        SUPPORTED_EXTENSIONS.remove(".ini")
    assert events[:3] == [(1, 2, "d00.txt", False), os.path.join("docs", "d00.txt"), (1, 2, "d00.txt", True)]
    assert [record.levelname for record in caplog.records] == ["WARNING", "ERROR"]
    assert (result.failed, result.total_cost_usd, result.by_field["n"].accuracy) == (1, None, 0.5)
    assert dataclasses.asdict(result)["documents"][1]["fields"][0].match
    assert "division" in doceval.generate_report(result)
    assert sorted(folder.path.rglob("*")) == before


def test_async_functions_run_together_even_inside_a_running_loop(folder):
    folder.documents(4)
    everyone = asyncio.Barrier(4)

    async def extract(data, path):
        await everyone.wait()
        return {"n": int(data)}

    async def notebook():
        return doceval.run_eval(folder / "docs", folder / "labels.jsonl", extract, concurrency=4, timeout=60)

    assert asyncio.run(notebook()).overall_accuracy == 1


def test_run_eval_gives_up_on_a_hung_call(folder):
    folder.documents(2)
    release = threading.Event()
    result = doceval.run_eval(
        folder / "docs", folder / "labels.jsonl", lambda data, _: {"n": 1} if int(data) else release.wait(), timeout=1
    )
    release.set()
    assert [document.error for document in result.documents] == ["timed out after 1 s", None]
