"""Time doceval at three sizes, beside its peers where it has any, and check its counts: run.py [ROW...].

Needs a POSIX system.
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
from functools import partial

from measuring import BENCH, HOME, Measured, best, cell, check, measure, program, reported, show, workload

PEERS = {"doceval": "doceval 0.5.1", "omni": "omni-extract-bench"}
FILES = 5, 2000, 20_000
# Our side or the peer's, at one size.
Side = Callable[[int], Measured]


def row(
    work: str, through: str, sizes: tuple[int, ...], unit: str, *sides: Side, peer: str = "", target: str = ""
) -> None:
    """Quick rows are noisier, and so get more rounds."""
    found = [
        best(*(partial(side, size) for side in sides), rounds=rounds)
        for size, rounds in zip(sizes, (5, 3, 2), strict=True)
    ]
    cells = [cell(*one) for one in found]
    cells[-1] += f", {found[-1][0].megabytes:,.0f} MB" * bool(found[-1][0].megabytes)
    show(work, through, f"{' / '.join(f'{size:,}' for size in sizes)} {unit}", cells, peer, target)


def command(environment: str, name: str, flags: str) -> list[object]:
    return [program(environment, name), *flags.split()]


def scoring(kind: str, sizes: tuple[int, ...], unit: str, peer: str, target: str) -> None:
    def side(tool: str, size: int) -> Measured:
        measured = measure(
            folder := workload(kind, size), [program(tool, "python"), BENCH / "score_with.py", tool, folder]
        )
        found = json.loads(measured.output)
        if tool == "ours":
            check(folder, found["fields_correct"])
        return measured._replace(seconds=found["seconds"])

    sides = partial(side, "ours"), partial(side, peer)
    row(f"`score`, {kind}", "API", sizes, unit, *sides, peer=PEERS[peer], target=target)


def whole_run(tool: str, size: int) -> Measured:
    flags = "run --docs docs --labels labels.jsonl --extractor echo:extract --output out/r.md"
    measured = measure(folder := workload("files", size), command(tool, "doceval", flags))
    check(folder, int(measured.output.partition("Overall: ")[2].partition("/")[0]))
    return measured


def run_eval(tool: str, size: int) -> Measured:
    code = (
        "import doceval, echo; result = doceval.run_eval('docs', 'labels.jsonl', echo.extract); "
        "print(sum(verdict.match for document in result.documents for verdict in document.fields))"
    )
    measured = measure(folder := workload("files", size), [program(tool, "python"), "-c", code])
    check(folder, int(measured.output))
    return measured


def over_mcp(name: str, tool: str, size: int) -> Measured:
    folder = workload("files", size if name == "run_eval" else 5)
    client = [program("ours", "python"), BENCH / "mcp_client.py", program(tool, "doceval-mcp"), name, str(size)]
    return Measured(float(measure(folder, client).output), 0)


def against_doceval(work: str, through: str, side: Callable[[str, int], Measured], sizes=FILES, unit="files") -> None:
    row(work, through, sizes, unit, partial(side, "ours"), partial(side, "doceval"), peer=PEERS["doceval"], target="2x")


def mcp() -> None:
    against_doceval("`run_eval`", "MCP", partial(over_mcp, "run_eval"))
    against_doceval("`score_extraction`", "MCP", partial(over_mcp, "score_extraction"), (2, 200, 2000), "calls")


def evaluation(first: str, size: int) -> Measured:
    second = "evaluate --dataset dataset.jsonl --fields fields.json --results out/run --output out/report --language en"
    folder = workload("answers", size)
    measured = measure(folder, *(command("ours", "structeval", flags) for flags in (first, second)))
    check(folder, reported(folder / "out/report/report.json"))
    return measured


def evaluate() -> None:
    sides = partial(evaluation, "import-results --input answers.jsonl --output out/run"), partial(whole_run, "doceval")
    row(
        "`import-results`, `evaluate`",
        "command",
        FILES,
        "answers",
        *sides,
        peer="doceval 0.5.1's `run`",
        target="0.67x",
    )


def calls() -> None:
    service = subprocess.Popen(
        [program("ours", "python"), BENCH / "service.py", *(workload("answers", size) for size in (10, 100, 1000))],
        stdout=subprocess.PIPE,
    )
    url = f"http://127.0.0.1:{int(service.stdout.readline())}/v1"

    def ours(size: int) -> Measured:
        (workload("answers", size) / "config.json").write_text(json.dumps({"base_url": url, "model": "m"}))
        run = "run --dataset dataset.jsonl --prompts prompts --fields fields.json --output out/run --adapter openai"
        return evaluation(f"{run} --adapter-config config.json --language en", size)

    def inspect(size: int) -> Measured:
        shutil.copy(BENCH / "inspect_task.py", folder := workload("answers", size))
        flags = "eval inspect_task.py --model openai-api/local/m --max-connections 16 --display none --log-dir out"
        words = [*command("inspect", "inspect", flags), "-T", f"dataset={folder / 'dataset.jsonl'}"]
        return measure(folder, words, env={"LOCAL_BASE_URL": url, "LOCAL_API_KEY": "none"})

    try:
        row(
            "`run`, `evaluate` on an API",
            "command",
            (10, 100, 1000),
            "calls",
            ours,
            inspect,
            peer="Inspect",
            target="2x",
        )
    finally:
        service.terminate()


def overlap() -> None:
    def ours(size: int) -> Measured:
        flags = "scan-overlap --examples examples.jsonl --tests tests.jsonl --output out/found.json"
        measured = measure(folder := workload("overlap", size), command("ours", "structeval", flags))
        check(folder, json.loads(measured.output)["findings"])
        return measured

    def every_pair(size: int) -> Measured:
        """Scaled up from one pair for each example."""
        examples, tests = (
            [json.loads(line)["text"].replace(" ", "") for line in (workload("overlap", size) / name).open()]
            for name in ("examples.jsonl", "tests.jsonl")
        )
        started = time.perf_counter()
        for example, test in zip(examples, reversed(tests), strict=False):
            difflib.SequenceMatcher(None, example, test, autojunk=False).ratio()
        return Measured((time.perf_counter() - started) * len(tests), 0)

    row("`scan-overlap`", "command", (50, 500, 5000), "texts", ours, every_pair, peer="difflib", target="3,000x")


def locate() -> None:
    def side(tool: str, pages: int) -> Measured:
        """In CPU time, with start-up and the process that reads the PDFs."""
        python = program(tool, "python")
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        measured = measure(HOME, [python, BENCH / "locate_with.py", tool, str(pages // 20)])
        return measured._replace(seconds=sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)

    sides = partial(side, "ours"), partial(side, "paperpin")
    row("`locate`", "API", (20, 60, 600), "PDF pages", *sides, peer="paperpin", target="20x")


def start_up() -> None:
    sides = (partial(measure, HOME, command(tool, "doceval", "--help")) for tool in ("ours", "doceval"))
    show("`--help`", "command", "", [cell(*best(*sides, rounds=10)), "", ""], PEERS["doceval"], "1x")


def workers() -> None:
    def side(count: int, size: int) -> Measured:
        work = "sum(n * n for n in range(1_000_000))"
        code = f"import json\n\ndef extract(data, path):\n    {work}\n    return json.loads(data)\n"
        ((folder := workload("files", size)) / "busy.py").write_text(code)
        flags = f"run --docs docs --labels labels.jsonl --extractor busy:extract --output out/r.md --workers {count}"
        return measure(folder, command("ours", "doceval", flags))

    sides = partial(side, 2), partial(side, 1)
    row("`run --workers 2`", "command", (5, 20, 200), "slow calls", *sides, peer="one worker", target="1.8x")


def growth() -> None:
    def score(size: int) -> Measured:
        flags = "score --labels labels.jsonl --predictions predictions.jsonl --json-out out/r.json"
        measured = measure(folder := workload("flat", size), command("ours", "doceval", flags))
        check(folder, reported(folder / "out/r.json"))
        return measured

    row("`score --json-out`", "command", (200, 20_000, 200_000), "rows", score, target="300 MB")


def features() -> None:
    sizes, python = (20, 1000, 10_000), program("ours", "python")
    found = [json.loads(measure(workload("orders", size), [python, BENCH / "features.py"]).output) for size in sizes]
    order = list(dict.fromkeys(name.partition("|")[0] for name in found[0]))
    for name in sorted(found[0], key=lambda name: order.index(name.partition("|")[0])):
        cells = [cell(Measured(times[name], 0)) for times in found]
        show(*name.split("|"), "20 / 1,000 / 10,000 orders", cells)


ROWS: dict[str, Callable[[], None]] = {
    "flat": partial(scoring, "flat", (200, 2000, 20_000), "records", "doceval", "2x"),
    "nested": partial(scoring, "nested", (5, 50, 500), "records", "omni", "25x"),
    "table": partial(scoring, "table", (50, 500, 5000), "rows", "omni", "30x"),
    "run": partial(against_doceval, "`run`", "command", whole_run),
    "library": partial(against_doceval, "`run_eval`", "API", run_eval),
    "mcp": mcp,
    "evaluate": evaluate,
    "calls": calls,
    "overlap": overlap,
    "locate": locate,
    "help": start_up,
    "workers": workers,
    "growth": growth,
    "features": features,
}

if __name__ == "__main__":
    HOME.mkdir(exist_ok=True)
    print(f"Python {platform.python_version()}, {platform.system()} {platform.machine()}, {os.cpu_count()} cores\n")
    show("Work", "Through", "Sizes", ["Small", "Usual", "Ten times that"], "Against", "Target")
    print("|---" * 8 + "|", flush=True)
    for name in sys.argv[1:] or ROWS:
        ROWS[name]()
