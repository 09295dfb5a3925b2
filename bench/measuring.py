"""Install each tool in its own environment, make inputs, and time commands. Everything is kept under .bench/."""

import json
import os
import platform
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
        maker = [BENCH / "orders.py"] if kind == "orders" else [BENCH / "workloads.py", kind]
        subprocess.run([sys.executable, *maker, str(size), folder], check=True)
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


def show(work: str, through: str, sizes: str, cells: list[str], peer: str = "", target: str = "") -> None:
    print(f"| {work} | {through} | {sizes} | {' | '.join(cells)} | {peer} | {target} |", flush=True)


def cell(ours: Measured, peer: Measured | None = None) -> str:
    """Our time and, in brackets, how many times as fast as the peer that is."""
    time_taken = f"{ours.seconds * 1000:.0f} ms" if ours.seconds < 0.995 else f"{ours.seconds:.1f} s"
    ratio = peer and peer.seconds / ours.seconds
    return time_taken + (f" ({ratio:,.{0 if ratio > 100 else 1 if ratio > 1 else 2}f}x)" if ratio else "")
