"""Time one MCP tool through the official client, from a `files` workload's folder: mcp_client.py SERVER TOOL SIZE."""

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
            "score_extraction": [{"expected": label, "actual": label}] * int(sys.argv[3]),
            "run_eval": [{"docs_dir": "docs", "labels_dir": "labels.jsonl", "extractor": "echo:extract"}],
        }
        started = time.perf_counter()
        for arguments in calls[sys.argv[2]]:
            assert not (await session.call_tool(sys.argv[2], arguments)).is_error
        print(time.perf_counter() - started)


asyncio.run(main())
