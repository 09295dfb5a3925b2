"""The child process that runs a user's function. Messages are JSON, one to a line."""

import os
import queue
import sys
import threading
from typing import BinaryIO

import msgspec

from doceval.core.errors import InputError
from doceval.core.units import Task
from doceval.core.usercode import import_named
from doceval.extractors.base import in_thread, kill_tree
from doceval.extractors.fingerprints import fingerprint
from doceval.extractors.functions import FunctionExtractor
from doceval.extractors.secrets import Redactor


def main() -> None:
    spec, concurrency, timeout = sys.argv[1], int(sys.argv[2]), float(sys.argv[3])
    del sys.argv[1:]
    # The pipes move aside, so that nothing the user's code reads or prints can touch them.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    lock = threading.Lock()

    def send(message: object) -> None:
        with lock:
            replies.write(msgspec.json.encode(message) + b"\n")
            replies.flush()

    try:
        function = import_named(spec, "extractor")
    except InputError as error:
        send(Redactor().error(str(error)))
        return
    # A lone call stays on the main thread, and the parent times it.
    extractor = FunctionExtractor(function, timeout=timeout if timeout and concurrency > 1 else None)
    batches: queue.SimpleQueue[list[Task]] = queue.SimpleQueue()
    in_thread(_listen, requests, batches)
    send({"fingerprint": fingerprint(function)})
    while batch := batches.get():
        for task in batch:
            if concurrency == 1:
                send(extractor.call(task))
            else:
                in_thread(lambda task: send(extractor.call(task)), task)


def _listen(requests: BinaryIO, batches: queue.SimpleQueue[list[Task]]) -> None:
    for line in requests:
        batch = msgspec.json.decode(line, type=list[Task]) if line.endswith(b"\n") else []
        batches.put(batch)
        if not batch:
            return
    # The parent died, so nobody would save what is still running.
    kill_tree(os.getpid())


if __name__ == "__main__":
    main()
