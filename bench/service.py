"""A loopback chat service that answers in 50 ms with the saved answer for each text: service.py FOLDER...."""

import asyncio
import json
import socket
import sys
from pathlib import Path

from aiohttp import web

cases, saved = (
    [json.loads(line) for folder in sys.argv[1:] for line in Path(folder, name).read_text().splitlines()]
    for name in ("dataset.jsonl", "answers.jsonl")
)
answers = {case["text"]: answer["response"] for case, answer in zip(cases, saved, strict=True)}


async def complete(request: web.Request) -> web.Response:
    prompt = (await request.json())["messages"][-1]["content"]
    await asyncio.sleep(0.05)
    message = {"role": "assistant", "content": answers[prompt.strip().rpartition("\n")[2]]}
    return web.json_response({
        "id": "1", "object": "chat.completion", "created": 0, "model": "m",
        "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
        "usage": {"prompt_tokens": 300, "completion_tokens": 200, "total_tokens": 500},
    })  # fmt: skip


app = web.Application()
app.router.add_post("/v1/chat/completions", complete)
listener = socket.create_server(("127.0.0.1", 0))
web.run_app(app, sock=listener, print=lambda _: print(listener.getsockname()[1], flush=True))
