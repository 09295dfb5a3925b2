"""Holds the manual true.

Each page's `sh` and `python` blocks run in order, and its `python` blocks share their names, as a notebook's cells do.
A block that is introduced by "`name`:" is saved as that file. Any other `text` block is what the block before it printed.
"""

import json
import pkgutil
import re
import shutil
import subprocess
import sys

import pytest
import yaml
from conftest import TESTS

ROOT = TESTS.parent
PAGES = sorted(page for pattern in ("*.md", "docs/**/*.md", "examples/*.md") for page in ROOT.glob(pattern))
BLOCK = re.compile(r"(?:`([\w/.]+\.\w+)`:\n\n)?^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
# A run's id or time, a folder's hash, and seconds.
VARYING = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d[-:][\d-]+|(?<=models-)\w+|\b\d+\.\d+s\b")
KERNEL = """
import contextlib, io, json, sys
names = {"__name__": "__main__"}
for line in sys.stdin:
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        exec(json.loads(line), names)
    print(json.dumps(printed.getvalue()), flush=True)
"""


def blocks(page):
    return BLOCK.findall(page.read_text("utf-8"))


def shell(folder, code):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
    return subprocess.run(["sh", "-ec", code], cwd=folder.path, env=folder.env, **options)


def shows(shown, printed):
    """An ellipsis stands for any lines or, within a line, for any part of it. Spacing doesn't count."""

    def lines(text):
        masked = VARYING.sub("#", text.replace("...", "…"))
        return [" ".join(line.split()) for line in masked.splitlines() if line.strip()]

    pattern = "".join(
        r"(?:.*\n)*" if line == "…" else ".*".join(map(re.escape, line.split("…"))) + "\n" for line in lines(shown)
    )
    return bool(re.fullmatch(pattern, "".join(line + "\n" for line in lines(printed))))


@pytest.fixture
def clone(folder):
    shutil.copytree(ROOT / "examples", folder / "examples")
    return folder


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if re.search("```(sh|python)\n", page.read_text("utf-8"))],
    ids=lambda page: str(page.relative_to(ROOT)),
)
def test_the_documented_commands_print_what_is_shown(clone, page):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", KERNEL], cwd=clone.path, env=clone.env, **pipes) as kernel:
        printed = ""
        for name, language, code in blocks(page):
            before, printed = printed, ""
            if name:
                clone.write(name, code)
            elif language == "sh":
                finished = shell(clone, code)
                printed = finished.stdout
                assert finished.returncode == 0, code + printed
            elif language == "python":
                print(json.dumps(code), file=kernel.stdin, flush=True)
                reply = kernel.stdout.readline()
                assert reply, code
                printed = json.loads(reply)
            elif language == "text":
                assert shows(code, before), f"The page shows:\n{code}\nThe block before it printed:\n{before}"


@pytest.mark.parametrize(
    ("shown", "is_true"),
    [
        ("one 91.5%\ntwo 0.25s\nSaved 2027-01-02T16-39-46", True),
        ("…\ntwo …\n...", True),
        ("one 91.6%\n…", False),
        ("one 91.5%", False),
        ("one …", False),
        ("…\ntwo …\none …\n…", False),
    ],
)
def test_shown_output_must_match_but_for_what_it_leaves_out(shown, is_true):
    assert shows(shown, "one   91.5%\n\ntwo 1.0s\nSaved 2030-11-12T01-02-03\n") == is_true


@pytest.mark.parametrize(("extractor", "failures"), [("extract", 0), ("extract_v1", 2)])
def test_the_workflow_posts_its_summary_whether_or_not_the_gates_hold(clone, extractor, failures):
    found = blocks(ROOT / "docs/guides/gate-a-pull-request.md")
    assert shell(clone, next(code for _, language, code in found if language == "sh")).returncode == 0
    # A checkout has the baseline, and no run folder.
    shutil.rmtree(clone / ".doceval")
    clone.env["GITHUB_STEP_SUMMARY"] = str(clone / "summary")
    workflow = yaml.safe_load(next(code for _, language, code in found if language == "yaml"))
    steps, statuses = workflow["jobs"]["accuracy"]["steps"], []
    for step in steps:
        is_due = not any(statuses) or step.get("if") == "${{ !cancelled() }}"
        if is_due and not step.get("run", "pip").startswith("pip"):
            statuses.append(shell(clone, step["run"].replace("rules:extract", f"rules:{extractor}")).returncode)
    assert statuses.count(1) == sum(statuses) == failures
    assert ("is worse than" if failures else "score the same") in clone.text("summary")
    assert (clone / steps[-1]["with"]["path"]).exists()


def test_the_names_in_the_glossary_exist():
    rows = re.findall(r"^\| \*\*.*\|(.*)\|$", (ROOT / "docs/glossary.md").read_text("utf-8"), re.MULTILINE)
    names = re.findall("`(.+?)`", "".join(rows))
    assert len(names) > 20
    for name in names:
        home, _, last = f"doceval.{name}".rpartition(".")
        owner = pkgutil.resolve_name(home)
        assert hasattr(owner, last) or last in getattr(owner, "__dataclass_fields__", ()), name


def test_links_lead_somewhere():
    for page in PAGES:
        for target, anchor in re.findall(r"\]\(([^):#]*)#?([^):]*)\)", page.read_text("utf-8")):
            path = page.parent / target if target else page
            assert path.exists(), (page, target)
            if anchor:
                text = re.sub("[?,'`]", "", path.read_text("utf-8").lower())
                assert f"# {anchor.replace('-', ' ')}\n" in text.replace("-", " "), (page, anchor)
