"""A real Dask scheduler and two worker processes, on loopback."""

import sys
import time

import pytest
from conftest import Folder, wait_for

import doceval

EXTRACTOR = """
import os, time
from helper import read

def extract(data, path):
    n = read(path)
    if n == 5:
        os._exit(1)
    if n == 9 and os.environ.get("MARKER") and not os.path.exists(os.environ["MARKER"]):
        open(os.environ["MARKER"], "w").write(str(os.getppid()))
        time.sleep(600)
    return {"n": n + n % 4}, 0.01
"""


@pytest.fixture
def cluster(tmp_path_factory):
    """Yields the cluster's folder, its address, and the function that starts its workers."""
    home = Folder(tmp_path_factory.mktemp("cluster"))
    home.env["MARKER"] = str(home / "marker")
    local = "--host 127.0.0.1 --no-dashboard --dashboard-address 127.0.0.1:0 --scheduler-file scheduler.json"
    with (home / "log").open("w") as log:
        processes = [home.start(f"dask scheduler --port 0 {local}", stdout=log, stderr=log)]

        def start_workers():
            for _ in range(2):
                processes.append(home.start(f"dask worker --nthreads 1 --no-nanny {local}", stdout=log, stderr=log))
            return {process.pid: process for process in processes}

        try:
            wait_for(lambda: (home / "scheduler.json").exists() and home.text("scheduler.json").endswith("}"))
            yield home, home.json("scheduler.json")["address"], start_workers
        finally:
            for process in processes:
                process.kill()
                process.wait()


def figures(report):
    documents = [(document["filename"], document["fields"], document["error"]) for document in report["documents"]]
    return documents, report["by_field"], report["errors"], report["total_cost_usd"]


def test_a_cluster_gives_the_local_report_even_when_a_worker_is_killed(folder, cluster):
    home, address, start_workers = cluster
    folder.documents(30)
    folder.write("mine.py", EXTRACTOR)
    folder.write("helper.py", "def read(path):\n    return int(open(path).read())\n")
    command = "doceval run --docs docs --labels labels.jsonl --extractor mine:extract --json-out"
    folder.run(f"{command} local.json", 1)
    run = folder.start(f"{command} remote.json --scheduler {address} --run-dir run")
    wait_for(lambda: "Receive client" in home.text("log"))
    # With the client's code gone, the workers must do as on another machine: use the code and documents sent.
    (folder / "helper.py").unlink()
    processes = start_workers()
    wait_for(lambda: (home / "marker").exists() and home.text("marker"))
    processes[int(home.text("marker"))].kill()
    output = "".join(run.communicate(timeout=120))
    assert run.returncode == 1, output
    assert figures(folder.json("remote.json")) == figures(folder.json("local.json"))
    assert "cannot import the extractor" in folder.run(f"{command} x.json --scheduler {address}", 2)

    folder.write("model.py", "import sys\nprint('{\"n\": %s}' % sys.stdin.read())")
    folder.write("prompt.txt", "{{text}}")
    folder.write("c.json", {"command": [sys.executable, "model.py"]})
    flags = f"--adapter command --adapter-config c.json --prompts prompt.txt --scheduler {address}"
    assert "30/30 fields" in folder.run(f"doceval run --docs docs --labels labels.jsonl {flags}")


def test_a_run_resumes_on_a_cluster_and_stops_once_it_has_no_workers(folder, cluster, monkeypatch):
    _, address, start_workers = cluster
    _, *workers = start_workers().values()
    folder.documents(30)
    folder.write("mine.py", "def extract(data, path):\n    return {'n': int(data)}\n")
    monkeypatch.chdir(folder.path)
    options = {"docs": "docs", "labels": "labels.jsonl", "run_dir": "run"}
    doceval.run("mine:extract", limit=2, **options)

    def kill_workers(event):
        if getattr(event, "was_called", False):
            monkeypatch.setattr("doceval.extractors.cluster._CONNECT_SECONDS", 1)
            # Other answers finish meanwhile, and are lost with their workers before they are fetched.
            time.sleep(0.5)
            for worker in workers:
                worker.kill()

    stopped = doceval.run("mine:extract", scheduler=address, progress=kill_workers, **options)
    assert (stopped.stop_reason, stopped.counts["skipped"]) == ("the cluster has had no workers for 1 s", 2)
