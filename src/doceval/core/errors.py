"""The errors that users see, and the limits past which input is refused."""

MAX_FILE_BYTES = 1 << 30
MAX_RECORD_CHARS = 32 << 20
MAX_DEPTH = 64
MAX_TABLE_ROWS = 100_000
MAX_CONTESTED_ROWS = 10_000
MAX_PAGES = 5_000
MAX_DOCUMENT_CHARS = 20_000_000
MAX_PIXELS = 150_000_000


class InputError(ValueError):
    """Bad input. The message names the file, the line where there is one, and the cause."""


class LimitError(InputError):
    """A value is past one of the stated limits."""


def describe(error: BaseException) -> str:
    """Word an exception so that one without a message still says something."""
    name = type(error).__name__
    return f"{name}: {error}" if str(error) else name


def missing_extra(feature: str, extra: str) -> InputError:
    """The command names the extra's own packages, so it works however doceval was installed."""
    import shlex
    import sys
    from importlib.metadata import requires

    needs = (line.partition(";") for line in requires("doceval-harness") or ())
    packages = [
        package.strip() for package, _, marker in needs if marker.replace('"', "'").strip() == f"extra == {extra!r}"
    ]
    command = shlex.join([sys.executable, "-m", "pip", "install", *(packages or [f".[{extra}]"])])
    return InputError(f"{feature} needs the [{extra}] extra. To add it, run: {command}")
