import json
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=150, database=None)
settings.load_profile("seeded")

# A runner that ignores Ctrl-C would pass that on to the commands, which some tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

pytest_plugins = ["browsing"]

TESTS = Path(__file__).parent
BIN = Path(sys.executable).parent


class Folder:
    """A user's working folder, with the installed commands."""

    def __init__(self, path):
        self.path = path
        self.env = os.environ | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}

    def __truediv__(self, name):
        return self.path / name

    def write(self, name, content):
        """Bytes and text go in as they are, a list as JSON lines, and a dict as JSON."""
        if isinstance(content, list):
            content = "".join(json.dumps(row) + "\n" for row in content)
        elif isinstance(content, dict):
            content = json.dumps(content)
        (self / name).parent.mkdir(parents=True, exist_ok=True)
        (self / name).write_bytes(content if isinstance(content, bytes) else content.encode())

    def text(self, name):
        return (self / name).read_text("utf-8")

    def json(self, name):
        return json.loads(self.text(name))

    def start(self, command, **options):
        program, *arguments = command.split()
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"} | options
        return subprocess.Popen([BIN / program, *arguments], cwd=self.path, env=self.env, **options)

    def run(self, command, status=0, **options):
        """Returns all that the command printed."""
        process = self.start(command, **options)
        output = "".join(process.communicate(timeout=120))
        assert "Traceback" not in output, output
        assert process.returncode == status, output
        return output

    def score(self, labels="labels.jsonl", predictions="predictions.jsonl", flags="", status=0, report="r.json"):
        output = self.run(
            f"doceval score --labels {labels} --predictions {predictions} --json-out {report} {flags}", status
        )
        return output if status == 2 else self.json(report)

    def documents(self, count):
        """Each document holds its own number, which is also its label."""
        for number in range(count):
            self.write(f"docs/d{number:02}.txt", str(number))
        self.write("labels.jsonl", [{"filename": f"d{number:02}", "n": number} for number in range(count)])

    def copy_fixture(self, name):
        shutil.copytree(TESTS / "fixtures" / name, self.path, dirs_exist_ok=True)


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path)


def wait_for(condition):
    for _ in range(3000):
        if condition():
            return
        time.sleep(0.02)
    raise AssertionError("the condition never held")


def is_gone(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout.strip()
    return not state or state.startswith("Z")


def cases(name):
    return [json.loads(line) for line in (TESTS / "cases" / name).read_text("utf-8").splitlines()]


def chat(text, finish="stop", **message):
    choice = {"message": {"content": text, **message}, "finish_reason": finish}
    return {"choices": [choice], "usage": {"prompt_tokens": 1000, "completion_tokens": 100}}


class Service(ThreadingHTTPServer):
    """A model API on loopback. `respond` gets a request and returns a body, or a status, a body and headers."""

    request_queue_size = 64
    server_name_header = "mock"

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests = []
        self.respond = self.answer

    def answer(self, request):
        return chat(json.dumps({"n": int(request.prompt.split()[-1])}))

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


class Request:
    def __init__(self, handler):
        self.path, self.headers, self.port = handler.path, handler.headers, handler.client_address[1]
        self.body = json.loads(handler.rfile.read(int(handler.headers["Content-Length"])))
        self.prompt = self.body["messages"][-1]["content"]
        self.at = time.time()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        request = Request(self)
        self.server.requests.append(request)
        reply = self.server.respond(request)
        status, body, headers = reply if isinstance(reply, tuple) else (200, reply, {})
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Length": str(len(data)), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    def version_string(self):
        return self.server.server_name_header

    def log_message(self, *arguments):
        pass


@pytest.fixture
def service():
    with Service() as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


def pytest_make_parametrize_id(val):
    """A zip file's bytes hold the time, and parallel workers must agree on every test's name."""
    return "zip" if isinstance(val, bytes) and val.startswith(b"PK") else None
