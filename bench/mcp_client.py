"""Time an MCP server's tools through the official client, from a `files` workload's folder: mcp_client.py SERVER."""

import asyncio
import json
import sys
import time
from pathlib import Path

from mcp import ClientSession, StdioServerParameters, stdio_client


async def main() -> None:
    label = json.loads(Path("labels.jsonl").read_text().partition("\n")[0])
    async with stdio_client(StdioServerParameters(command=sys.argv[1])) as streams, ClientSession(*streams) as session:
        await session.initialize()
        calls = {
            "score_extraction": [{"expected": label, "actual": label}] * 200,
            "run_eval": [{"docs_dir": "docs", "labels_dir": "labels.jsonl", "extractor": "echo:extract"}],
        }
        seconds = {}
        for tool, arguments in calls.items():
            started = time.perf_counter()
            for one in arguments:
                assert not (await session.call_tool(tool, one)).is_error
            seconds[tool] = time.perf_counter() - started
    print(json.dumps(seconds))


asyncio.run(main())
