"""Runs each page's `sh` and `python` blocks in order. A block introduced by "`name`:" is saved as that file."""

import re
import shutil
import subprocess
import sys

import pytest
from conftest import TESTS

ROOT = TESTS.parent
PAGES = sorted(page for pattern in ("*.md", "docs/*.md", "examples/*.md") for page in ROOT.glob(pattern))
BLOCK = re.compile(r"(?:`([\w/]+\.\w+)`:\n\n)?^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if re.search("```(sh|python)\n", page.read_text("utf-8"))],
    ids=lambda page: str(page.relative_to(ROOT)),
)
def test_the_documented_commands_run(folder, page):
    shutil.copytree(ROOT / "examples", folder / "examples")
    for name, language, code in BLOCK.findall(page.read_text("utf-8")):
        if name:
            folder.write(name, code)
        elif language in ("sh", "python"):
            command = ["sh", "-ec", code] if language == "sh" else [sys.executable, "-c", code]
            finished = subprocess.run(command, cwd=folder.path, env=folder.env, capture_output=True, text=True)
            assert finished.returncode == 0, code + finished.stdout + finished.stderr


def test_links_lead_somewhere():
    for page in PAGES:
        for target, anchor in re.findall(r"\]\(([^):#]+)#?([^)]*)\)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), (page, target)
            if anchor:
                text = re.sub("[?,']", "", (page.parent / target).read_text("utf-8").lower())
                assert f"# {anchor.replace('-', ' ')}\n" in text, (page, anchor)
