"""Time doceval beside its peers, each in its own environment, and check our counts: run.py [ROW...].

Needs a POSIX system. Everything is kept under .bench/.
"""

import difflib
import json
import os
import platform
import resource
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

BENCH = Path(__file__).resolve().parent
HOME = BENCH.parent / ".bench"
PACKAGES = {
    "ours": ["--editable", f"{BENCH.parent}[mcp]"],
    "doceval": ["doceval[mcp]==0.5.1"],
    "omni": ["omni-extract-bench"],
    "inspect": ["inspect-ai", "openai"],
    "paperpin": ["paperpin[pdf]==0.2.1"],
}


class Measured(NamedTuple):
    seconds: float
    megabytes: float
    output: str = ""


@cache
def program(environment: str, name: str) -> Path:
    folder = HOME / f"venv-{platform.python_version()}-{environment}"
    if not (folder / "ready").exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([folder / "bin/pip", "install", "--quiet", *PACKAGES[environment]], check=True)
        (folder / "ready").touch()
    if environment == "ours":
        # pip compiles the peers as it installs them.
        subprocess.run([folder / "bin/python", "-m", "compileall", "-q", BENCH.parent / "src"], check=True)
    return folder / "bin" / name


def workload(kind: str, size: int) -> Path:
    folder = HOME / f"{kind}-{size}"
    if not (folder / "truth.json").exists():
        shutil.rmtree(folder, ignore_errors=True)
        subprocess.run([sys.executable, BENCH / "workloads.py", kind, str(size), folder], check=True)
    return folder


def measure(folder: Path, *commands: list[Any], env: dict[str, str] | None = None) -> Measured:
    """The wall time of the commands in turn, and the most memory that one process took."""
    for leftover in ("out", ".doceval"):
        shutil.rmtree(folder / leftover, ignore_errors=True)
    (folder / "out").mkdir()
    started, peak, output = time.perf_counter(), 0.0, ""
    for command in commands:
        process = subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True, env=os.environ | (env or {}))
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(f"failed: {command}")
        peak = max(peak, usage.ru_maxrss / (1 << 20 if sys.platform == "darwin" else 1 << 10))
    return Measured(time.perf_counter() - started, peak, output)


def best(*sides: Callable[[], Measured], rounds: int = 3) -> list[Measured]:
    """The sides take turns, so that a busy moment hurts them alike."""
    return [min(times) for times in zip(*([side() for side in sides] for _ in range(rounds)), strict=True)]


def check(folder: Path, found: int) -> None:
    (truth,) = json.loads((folder / "truth.json").read_text()).values()
    # Rows that were dropped and invented can agree on a cell by chance, and exact pairing must count it.
    chance = truth // 500 if folder.name.startswith(("nested", "table")) else 0
    if not truth <= found <= truth + chance:
        sys.exit(f"{folder.name}: we count {found}, but the right count is {truth}")


def reported(path: Path) -> int:
    with path.open(encoding="utf-8") as report:
        return next(int(line.split(":")[1].strip(" ,\n")) for line in report if '"fields_correct"' in line)


def show(work: str, ours: Measured, peer_name: str, peer: Measured, target: str) -> None:
    ours_cell, peer_cell = (
        f"{side.seconds:,.3f} s" + (f", {side.megabytes:,.0f} MB" if side.megabytes else "") for side in (ours, peer)
    )
    ratio = peer.seconds / ours.seconds
    print(
        f"| {work} | {ours_cell} | {peer_name}: {peer_cell} | {ratio:,.{1 if ratio > 1 else 2}f}x | {target} |",
        flush=True,
    )


def scoring(kind: str, size: int, peer: str, target: str) -> None:
    folder = workload(kind, size)

    def side(tool: str) -> Callable[[], Measured]:
        def run() -> Measured:
            measured = measure(folder, [program(tool, "python"), BENCH / "score_with.py", tool, folder])
            return measured._replace(seconds=json.loads(measured.output)["seconds"])

        return run

    ours, theirs = best(side("ours"), side(peer))
    check(folder, json.loads(ours.output)["fields_correct"])
    show(f"`doceval.score`, {kind} {size:,}", ours, peer, theirs, target)


def whole_run(environment: str) -> Measured:
    folder = workload("files", 20_000)
    flags = "--docs docs --labels labels.jsonl --extractor echo:extract"
    measured = measure(folder, [program(environment, "doceval"), "run", *flags.split()])
    check(folder, int(measured.output.partition("Overall: ")[2].partition("/")[0]))
    return measured


def evaluation(folder: Path, first: str) -> Measured:
    second = "evaluate --dataset dataset.jsonl --fields fields.json --results out/run --output out/report"
    measured = measure(folder, *([program("ours", "structeval"), *command.split()] for command in (first, second)))
    check(folder, reported(folder / "out/report/report.json"))
    return measured


def files() -> None:
    answers = workload("answers", 20_000)
    ours, peer, imported = best(
        lambda: whole_run("ours"),
        lambda: whole_run("doceval"),
        lambda: evaluation(answers, "import-results --input answers.jsonl --output out/run"),
    )
    show("`doceval run`, files 20,000", ours, "doceval", peer, "2x")
    show("`import-results` + `evaluate`, answers 20,000", imported, "the run above", peer, "0.67x")


def overlap() -> None:
    folder = workload("overlap", 5000)
    flags = "scan-overlap --examples examples.jsonl --tests tests.jsonl --output out/found.json"
    (ours,) = best(lambda: measure(folder, [program("ours", "structeval"), *flags.split()]))
    check(folder, json.loads(ours.output)["findings"])
    examples, tests = (
        [json.loads(line)["text"].replace(" ", "") for line in (folder / name).read_text().splitlines()]
        for name in ("examples.jsonl", "tests.jsonl")
    )
    started = time.perf_counter()
    for example, test in zip(examples, reversed(tests), strict=False):
        difflib.SequenceMatcher(None, example, test, autojunk=False).ratio()
    every_pair = Measured((time.perf_counter() - started) * len(tests), 0)
    show("`scan-overlap`, overlap 5,000", ours, "difflib, scaled from 500 pairs", every_pair, "3,000x")


def calls() -> None:
    folder = workload("answers", 1000)
    service = subprocess.Popen([program("ours", "python"), BENCH / "service.py", folder], stdout=subprocess.PIPE)
    try:
        url = f"http://127.0.0.1:{int(service.stdout.readline())}/v1"
        (folder / "config.json").write_text(json.dumps({"base_url": url, "model": "m"}))
        shutil.copy(BENCH / "inspect_task.py", folder)
        run = "run --dataset dataset.jsonl --prompts prompts --fields fields.json --output out/run --adapter openai"
        flags = "eval inspect_task.py --model openai-api/local/m --max-connections 16 --display none --log-dir out"
        inspect = [program("inspect", "inspect"), *flags.split(), "-T", f"dataset={folder / 'dataset.jsonl'}"]
        ours, peer = best(
            lambda: evaluation(folder, f"{run} --adapter-config config.json"),
            lambda: measure(folder, inspect, env={"LOCAL_BASE_URL": url, "LOCAL_API_KEY": "none"}),
            rounds=2,
        )
    finally:
        service.terminate()
    show("`run` + `evaluate`, 1,000 calls of 50 ms", ours, "Inspect", peer, "none")


def start_up() -> None:
    HOME.mkdir(exist_ok=True)
    sides = (lambda name=name: measure(HOME, [program(name, "doceval"), "--help"]) for name in ("ours", "doceval"))
    ours, peer = best(*sides, rounds=10)
    show("`doceval --help`", ours, "doceval", peer, "1x")


def growth() -> None:
    def score(size: int) -> Measured:
        folder = workload("flat", size)
        flags = "score --labels labels.jsonl --predictions predictions.jsonl --json-out out/r.json"
        measured = measure(folder, [program("ours", "doceval"), *flags.split()])
        check(folder, reported(folder / "out/r.json"))
        return measured

    small, large = best(lambda: score(20_000), lambda: score(200_000), rounds=2)
    show(
        "`doceval score`, flat 200,000", large, "11 times ours at 20,000", Measured(11 * small.seconds, 0), "1x, 300 MB"
    )
    show(
        "`doceval score`, flat 1,000,000",
        score(1_000_000),
        "5 times ours at 200,000",
        Measured(5 * large.seconds, 0),
        "runs",
    )


def workers() -> None:
    folder = workload("files", 200)
    work = "sum(n * n for n in range(2_000_000))"
    (folder / "busy.py").write_text(
        f"import json\n\n\ndef extract(data, path):\n    {work}\n    return json.loads(data)\n"
    )
    flags = "run --docs docs --labels labels.jsonl --extractor busy:extract --quiet --output out/r.md --workers"
    sides = (lambda n=n: measure(folder, [program("ours", "doceval"), *flags.split(), n]) for n in "21")
    two, one = best(*sides, rounds=2)
    show("`--workers 2`, CPU-bound extractor", two, "one worker", one, "1.8x")


def small() -> None:
    folder = workload("files", 5)
    flags = "run --docs docs --labels labels.jsonl --extractor echo:extract --output out/r.md"
    sides = (
        lambda name=name: measure(folder, [program(name, "doceval"), *flags.split()]) for name in ("ours", "doceval")
    )
    ours, peer = best(*sides, rounds=10)
    show("`doceval run`, files 5", ours, "doceval", peer, "none")


def library() -> None:
    folder = workload("files", 20_000)
    code = (
        "import doceval, echo; result = doceval.run_eval('docs', 'labels.jsonl', echo.extract); "
        "print(sum(verdict.match for document in result.documents for verdict in document.fields))"
    )
    ours, peer = best(
        *(lambda name=name: measure(folder, [program(name, "python"), "-c", code]) for name in ("ours", "doceval"))
    )
    check(folder, int(ours.output))
    show("`run_eval`, files 20,000", ours, "doceval", peer, "2x")


def mcp() -> None:
    folder, client = workload("files", 2000), [program("ours", "python"), BENCH / "mcp_client.py"]
    ours, peer = (
        json.loads(measure(folder, [*client, program(name, "doceval-mcp")]).output) for name in ("ours", "doceval")
    )
    for tool, work in (("score_extraction", "200 calls"), ("run_eval", "files 2,000")):
        show(f"MCP `{tool}`, {work}", Measured(ours[tool], 0), "doceval", Measured(peer[tool], 0), "none")


def locate() -> None:
    """In CPU time, with start-up and the process that reads the PDFs."""
    HOME.mkdir(exist_ok=True)

    def side(tool: str) -> Measured:
        python = program(tool, "python")
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        measured = measure(HOME, [python, BENCH / "locate_with.py", tool, "25"])
        return measured._replace(seconds=sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)

    ours, peer = best(lambda: side("ours"), lambda: side("paperpin"), rounds=2)
    (pages, found), (_, peer_found) = json.loads(ours.output), json.loads(peer.output)
    work = f"`locate`, {pages} PDF pages ({pages / ours.seconds:,.0f} a CPU second), {found:,} values found"
    show(work, ours, f"paperpin, {peer_found:,} found", peer, "20x")


def without_peers() -> None:
    """Each is set against 10 times its own time at a tenth of the size."""
    data = "--docs docs --labels labels.jsonl"
    score = "score --labels labels.jsonl --predictions predictions.jsonl"
    resume = f"run {data} --extractor echo:extract --quiet --output kept/r.md --run-dir kept"
    commands = {
        "`check`": ("", f"check {data}"),
        "`score --html-out`": ("", f"{score} --html-out out/r.html"),
        "`compare --html-out`": (
            f"{score} --json-out kept/r.json",
            "compare kept/r.json kept/r.json --html-out out/r.html",
        ),
        "resuming a finished `run`": (resume, resume),
    }
    for work, (first, timed) in commands.items():
        times = []
        for folder in (workload("files", 2000), workload("files", 20_000)):
            for command in filter(None, (first, timed)):
                measured = measure(folder, [program("ours", "doceval"), *command.split()])
            times.append(measured)
        show(f"{work}, files 20,000", times[1], "10 times ours at 2,000", Measured(10 * times[0].seconds, 0), "none")


ROWS: dict[str, Callable[[], None]] = {
    "flat": lambda: scoring("flat", 20_000, "doceval", "2x"),
    "nested": lambda: scoring("nested", 500, "omni", "25x"),
    "table": lambda: scoring("table", 5000, "omni", "30x"),
    "files": files,
    "overlap": overlap,
    "calls": calls,
    "help": start_up,
    "workers": workers,
    "growth": growth,
    "small": small,
    "library": library,
    "mcp": mcp,
    "locate": locate,
    "others": without_peers,
}

if __name__ == "__main__":
    print(f"Python {platform.python_version()}, {platform.system()} {platform.machine()}, {os.cpu_count()} cores\n")
    print("| Work | Ours | Against | Ratio | Target |\n|---|---|---|---|---|", flush=True)
    for name in sys.argv[1:] or ROWS:
        ROWS[name]()
