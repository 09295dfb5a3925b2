import asyncio
import json
import subprocess
from pathlib import Path

from conftest import BIN, wait_for
from mcp import ClientSession, StdioServerParameters, stdio_client

EXTRACTOR = "import os\nprint('noise')\n\ndef extract(data, path):\n    os.write(1, b'more noise')\n    return {'n': int(data) + %d}\n"


def test_the_tools_over_stdio(folder):
    folder.documents(300)

    async def use_tools():
        server = StdioServerParameters(command=str(BIN / "doceval-mcp"), cwd=folder.path)
        with (folder / "log").open("w") as log:
            async with stdio_client(server, log) as streams, ClientSession(*streams) as session:
                assert (await session.initialize()).server_info.name == "doceval"

                async def call(tool, **arguments):
                    reply = await session.call_tool(tool, arguments)
                    assert len(reply.content[0].text) < 120_000
                    return reply.content[0].text if reply.is_error else json.loads(reply.content[0].text)

                scored = await call("score_extraction", expected={"a": "$5", "b": 1}, actual={"a": 5})
                assert (scored["accuracy"], scored["fields"][1]["failure_mode"]) == (0.5, "missed_field")
                wide = await call("score_extraction", expected={f"k{n}": n for n in range(5000)}, actual={})
                assert (wide["fields_total"], wide["truncated"]) == (5000, True)
                runs = []
                for shift in (0, 1):
                    folder.write("mine.py", EXTRACTOR % shift)
                    runs.append(
                        await call("run_eval", docs_dir="docs", labels_dir="labels.jsonl", extractor="mine:extract")
                    )
                assert [run["result"]["overall_accuracy"] for run in runs] == [1, 0]
                assert runs[1]["truncated"]
                assert "## Summary" in runs[1]["report_markdown"]
                assert len(json.loads(Path(runs[1]["report_path"]).read_text())["documents"]) == 300
                assert (await call("compare_runs", reports=[run["report_path"] for run in runs]))["regression"]
                newest = (await call("list_runs"))["runs"][0]
                assert (newest["documents"], newest["accuracy"]) == (300, 0)
                found = await call("read_mistakes", run=newest["id"], field="n", search="d12", start=1)
                assert (found["total"], len(found["mistakes"])) == (11, 10)
                first = found["mistakes"][0]
                assert (first["label"], first["output"], first["label_place"]["context"]) == ("120", "121", "120")
                assert first["note"] == "The output is not in the document."
                assert "no such folder" in await call(
                    "run_eval", docs_dir="x", labels_dir="y", extractor="mine:extract"
                )

    asyncio.run(use_tools())


def test_a_run_sends_progress_and_stops_when_cancelled(folder):
    folder.documents(200)
    folder.write(
        "mine.py", "import time\n\ndef extract(data, path):\n    time.sleep(0.05)\n    return {'n': int(data)}\n"
    )

    async def cancel_midway():
        server = StdioServerParameters(command=str(BIN / "doceval-mcp"), cwd=folder.path)
        async with stdio_client(server, subprocess.DEVNULL) as streams, ClientSession(*streams) as session:
            await session.initialize()
            notices = asyncio.Queue()

            async def notice(done, total, message):
                notices.put_nowait(total)

            arguments = {"docs_dir": "docs", "labels_dir": "labels.jsonl", "extractor": "mine:extract"}
            call = asyncio.create_task(session.call_tool("run_eval", arguments, progress_callback=notice))
            assert await notices.get() == 200
            call.cancel()
            await asyncio.to_thread(wait_for, lambda: list(folder.path.glob(".doceval/*/report.html")))

    asyncio.run(cancel_midway())
    (run,) = json.loads(folder.run("doceval runs --json"))
    assert 0 < run["accuracy"] < 1
