"""Time each feature that has no peer, through each interface, from an `orders` folder. Prints seconds by row."""

import asyncio
import json
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.request import urlopen

from mcp import ClientSession, StdioServerParameters, stdio_client

BIN = Path(sys.executable).parent
DATA = "--docs docs --labels labels.csv"
GIVEN = "docs='docs', labels='labels.csv'"
RACE = "--adapter systems:reply --adapter-config models.json --race --fresh"
# Each feature as a command, and as a call.
FEATURES = {
    "Check labels": (f"check {DATA}", f"check({GIVEN}).findings"),
    "Run a function": (
        f"run {DATA} --extractor systems:extract --name ran",
        f"run('systems:extract', {GIVEN}).to_rows()",
    ),
    "Score predictions": (
        f"score {DATA} --predictions good.jsonl",
        "score_predictions('labels.csv', 'good.jsonl', docs_dir='docs').to_rows()",
    ),
    "Set a review threshold": (
        "score --labels labels.csv --predictions good.jsonl --target-precision 0.99",
        "score_predictions('labels.csv', 'good.jsonl', target_precision=0.99).confidence",
    ),
    "Compare two runs": (f"compare ran poor.jsonl {DATA}", f"compare_runs('ran', 'poor.jsonl', {GIVEN}).gaps"),
    "Compare, with the HTML report": (f"compare ran poor.jsonl {DATA} --html-out out/r.html", ""),
    "Race two models": (
        f"run {DATA} {RACE}",
        f"run(adapter='systems:reply', adapter_config='models.json', race=True, fresh=True, {GIVEN}).race",
    ),
    "List past runs": ("runs", "list_runs()"),
    "Export labels": ("export-labels --labels labels.csv --output out/l.jsonl", "export_labels('labels.csv')"),
    "Start a review": ("", "Review(['good.jsonl', 'poor.jsonl'], 'out/new.jsonl', docs='docs').next()"),
}
seconds: dict[str, float] = {}


def timed(row: str, work: Callable[[], Any]) -> Any:
    started = time.perf_counter()
    result = work()
    seconds[row] = time.perf_counter() - started
    return result


def commands_and_calls() -> None:
    for work, (command, call) in FEATURES.items():
        for through, words in (("command", [BIN / "doceval", *command.split()]), ("API", [sys.executable, "-c"])):
            if command if through == "command" else call:
                whole = words if through == "command" else [*words, f"import doceval; doceval.{call}"]
                done = timed(f"{work}|{through}", lambda whole=whole: subprocess.run(whole, capture_output=True))
                # Labels with something to look at may end `check` with 1.
                assert done.returncode in (0, 1) and b"Traceback" not in done.stderr, done.stderr


async def mcp_tools() -> None:
    given = {"docs_dir": "docs", "labels_dir": "labels.csv", "extractor": "systems:extract"}
    tools = {
        "Run a function": ("run_eval", given),
        "Compare two runs": ("compare_runs", {"reports": ["ran", "poor.jsonl"]}),
        "List past runs": ("list_runs", {}),
        "List wrong values": ("read_mistakes", {"run": "ran"}),
    }
    server = StdioServerParameters(command=str(BIN / "doceval-mcp"))
    async with stdio_client(server) as streams, ClientSession(*streams) as session:
        await session.initialize()
        for work, (tool, arguments) in tools.items():
            started = time.perf_counter()
            assert not (await session.call_tool(tool, arguments)).is_error
            seconds[f"{work}|MCP"] = time.perf_counter() - started


def served(arguments: str, visit: Callable[[Callable[..., Any]], None]) -> None:
    """`visit` gets a function that asks for a view as the page does, until it is ready."""
    server = subprocess.Popen(
        [BIN / "doceval", "view", *arguments.split()], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )

    def ask(view: str, choice: Any = None) -> Any:
        while True:
            with urlopen(f"{address}api/{view}", choice and json.dumps(choice).encode()) as response:
                if response.status == 200:
                    return json.load(response)

    try:
        address = server.stdout.readline().split()[1]
        visit(ask)
    finally:
        server.terminate()


def a_run(ask: Callable[..., Any]) -> None:
    run = next(row["run"] for row in ask("runs")["rows"] if row["name"] == "ran")
    timed("Open a run's summary|page", lambda: ask(f"run?run={run}"))
    row = timed("List wrong values|page", lambda: ask(f"values?run={run}"))["rows"][0]
    timed("Search wrong values|page", lambda: ask(f"values?run={run}&q=bolt"))
    place = f"run={run}&doc={row['doc']}&at=total"
    shown, _ = timed("See a value on its page|page", lambda: (ask(f"document?{place}"), ask(f"source?{place}")))
    choice = {"kind": "label", "version": shown["version"], "at": "total"}
    timed("Correct a label|page", lambda: ask(f"decide?{place}", choice))


def a_review(ask: Callable[..., Any]) -> None:
    task = ask("review?runs=1&runs=2")["task"]
    choices = {"document": task["doc"], "values": {one["field"]: 0 for one in task["fields"] if one["isAsked"]}}
    timed("Decide in a review|page", lambda: ask("decide?runs=1&runs=2", choices))


commands_and_calls()
asyncio.run(mcp_tools())
served("", a_run)
Path("labels.csv.review.jsonl").unlink()
served("good.jsonl poor.jsonl --docs docs --labels out/new.jsonl", a_review)
print(json.dumps(seconds))
