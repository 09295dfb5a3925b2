"""Changes that are easy to overlook, after which no saved answer may be reused."""

import pytest

import doceval

ROW = {"id": "a", "text": "1", "reference": {"n": 1}}


@pytest.fixture(autouse=True)
def here(folder, monkeypatch):
    monkeypatch.chdir(folder.path)


def reused(extractor=None, row=ROW, **options):
    return doceval.run(extractor, dataset=[row], run_dir="run", **options).counts["skipped"]


def defined(source):
    exec(source, names := {"__name__": "__main__"})
    return names["f"]


def test_a_column_that_fills_the_system_message_is_part_of_the_prompt():
    options = {"adapter": lambda request: "{}", "prompts": {"p": "--- system ---\n{{topic}}\n--- user ---\n{{text}}"}}
    assert [reused(row=ROW | {"topic": topic}, **options) for topic in ("tax", "fees", "tax")] == [0, 0, 1]


def test_a_keywords_default_is_part_of_the_function():
    assert [reused(defined(f"def f(data, path, *, n={n}): return {{'n': n}}")) for n in (1, 2, 1)] == [0, 0, 1]


def test_a_function_that_cannot_be_read_is_never_taken_for_unchanged():
    source = (
        "class A:\n"
        "  @property\n"
        "  def __class__(self): raise RuntimeError('not ready')\n"
        "lazy = A()\n"
        "def f(data, path): return lazy and {'n': %d}"
    )
    assert [reused(defined(source % n)) for n in (1, 2)] == [0, 0]
