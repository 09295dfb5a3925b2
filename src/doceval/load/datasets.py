"""Build the cases of a run, from documents with labels or from a file of texts."""

import logging
import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from doceval.errors import InputError
from doceval.formats import SUPPORTED_EXTENSIONS, TEXT_EXTENSIONS
from doceval.jsontext import scrub
from doceval.load.names import identify, pair_names
from doceval.load.records import Records, read_rows, split_metadata, take, take_group, take_id
from doceval.load.text import is_stray, read_bytes, to_text
from doceval.model import Case, Record
from doceval.spool import Spool

log = logging.getLogger("doceval")

NO_LABEL = "No matching label file found"


@dataclass
class Dataset:
    """Cases are made on demand from a spool, so a dataset may be larger than memory."""

    ids: list[str]
    # As the labels spell them, for pairing with predictions and schemas.
    names: list[str]
    case: Callable[[int], Case]
    where: Callable[[int], str]
    # The files read, which no report may replace.
    files: list[str]
    # Each case's document, if the cases have files.
    paths: Sequence[str | None] = ()
    unpaired: list[dict[str, str]] = field(default_factory=list)
    is_texts: bool = False
    limit: int | None = None

    def __len__(self) -> int:
        return min(len(self.ids), self.limit or len(self.ids))

    def __iter__(self) -> Iterator[Case]:
        return map(self.case, range(len(self)))

    def unlabelled(self) -> Iterator[Case]:
        """The cases as an extractor needs them. Those with files come without their labels, which are slow to fetch."""
        if not self.paths:
            return iter(self)
        return (Case(self.ids[index], "", {}, {}, self.paths[index]) for index in range(len(self)))

    @property
    def labels(self) -> Iterable[Record]:
        """Every label, whatever the limit, so that a trial reads values as the whole run will."""
        return Repeatable(lambda: (self.case(index).label for index in range(len(self.ids))))


@dataclass
class Repeatable:
    start: Callable[[], Iterator[Record]]

    def __iter__(self) -> Iterator[Record]:
        return self.start()


def load_documents(docs: Path | None, labels: Path, *, need_documents: bool = True) -> Dataset:
    """Pair labels with documents. Unless `need_documents`, a label without its document is still a case."""
    if docs is not None and not docs.is_dir():
        raise InputError(f"{docs}: no such folder of documents")
    records = Records(labels, "labels")
    ids = identify(records.names, records.where)
    found = [] if docs is None else _find_documents(docs, records.files or [str(labels)])
    folder = os.path.join(docs or "", "")
    paths = [folder + name.replace("/", os.sep) for name in found]
    partners = pair_names(records.names, found, records.where, paths.__getitem__)
    order = [index for index, partner in enumerate(partners) if partner is not None or not need_documents]
    unpaired = []
    if need_documents:
        if not order:
            cause = f"none of its {len(found)} documents has a label in {labels}" if found else "no documents found"
            raise InputError(f"{docs}: {cause}")
        order.sort(key=ids.__getitem__)
        taken = set(partners)
        unpaired += [
            {"filename": scrub(os.path.basename(name)), "error": NO_LABEL}
            for index, name in enumerate(found)
            if index not in taken
        ]
        unpaired += [
            {"filename": scrub(ids[index]), "error": "No matching document file found"}
            for index, partner in enumerate(partners)
            if partner is None
        ]
    for item in unpaired:
        log.warning("%s: %s", item["filename"], item["error"])
    if unreadable := next((paths[at] for at in partners if at is not None and scrub(paths[at]) != paths[at]), None):
        raise InputError(f"{unreadable}: this path is not valid in the system's encoding; rename it")
    bases = [name.rpartition("/")[2] for name in found]
    repeated = {base for base, count in Counter(bases).items() if count > 1}
    ids = [scrub(ids[index]) for index in order]

    def case(position: int) -> Case:
        index = order[position]
        label, metadata = records.contents[index]
        if (partner := partners[index]) is None:
            name = records.names[index].replace("\\", "/")
            return Case(
                ids[position], scrub(name if "/" in ids[position] else name.rpartition("/")[2]), label, metadata
            )
        name = found[partner] if bases[partner] in repeated else bases[partner]
        return Case(ids[position], name, label, metadata, paths[partner])

    names = [records.names[index] for index in order]
    return Dataset(
        ids,
        names,
        case,
        lambda at: records.where(order[at]),
        [str(labels), *records.files, *paths],
        [None if (partner := partners[index]) is None else paths[partner] for index in order] if found else (),
        unpaired,
    )


def _find_documents(folder: Path, label_files: list[str]) -> list[str]:
    """Paths within the folder, with forward slashes."""
    labels = set(map(os.path.abspath, label_files))
    label_names = set(map(os.path.basename, labels))
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not is_stray(name) and name not in (".doceval", ".git")]
        prefix = "" if parent == str(folder) else f"{Path(parent).relative_to(folder).as_posix()}/"
        found += [
            prefix + name
            for name in names
            if name[name.rfind(".") :].lower() in SUPPORTED_EXTENSIONS
            and not is_stray(name)
            and not (name in label_names and os.path.abspath(os.path.join(parent, name)) in labels)
        ]
    return sorted(found)


def load_texts(path: Path, *, need_labels: bool = True) -> Dataset:
    """Read rows of `id`, `text` and `reference`. In a table, any other column is a field of the reference."""
    lines: dict[str, int] = {}
    cases: Spool[tuple[Record, Record, str]] = Spool()
    for line, row in read_rows(path, "id"):
        where = f"{path}, line {line}"
        case_id, text = take_id(row, "id", where), take(row, "text")
        if lines.setdefault(case_id, line) != line:
            raise InputError(f"{where}: the id {case_id!r} is repeated; it is also on line {lines[case_id]}")
        if type(text) is not str:
            raise InputError(f"{where}: 'text' is missing, or is not text")
        row, metadata = split_metadata(row, where)
        label, inner = split_metadata(take_group(row, "reference", where), where)
        label = label or (row if path.suffix.lower() not in (".jsonl", ".ndjson", ".json") else {})
        if need_labels and not label:
            raise InputError(f"{where}: 'reference' is missing or empty")
        cases.append((label, metadata | inner, text))
    if not lines:
        raise InputError(f"{path}: no records found")
    ids = list(lines)

    def case(index: int) -> Case:
        label, metadata, text = cases[index]
        return Case(ids[index], ids[index], label, metadata, None, text)

    return Dataset(ids, ids, case, lambda index: f"{path}, line {lines[ids[index]]}", [str(path)], is_texts=True)


def source_bytes(case: Case) -> bytes:
    return read_bytes(case.path) if case.path else (case.text or "").encode()


def is_text(case: Case) -> bool:
    return case.text is not None or (case.path or "").lower().endswith(TEXT_EXTENSIONS)


def source_text(case: Case) -> str | None:
    """What a reader of the document sees, if it is text."""
    if case.path is None or not is_text(case):
        return case.text
    try:
        return document_text(read_bytes(case.path), case.path)
    except InputError:
        return None


def document_text(data: bytes, path: str) -> str:
    if not path.lower().endswith(".eml"):
        return to_text(data, path)
    # An email's body is usually base64 or quoted-printable.
    import email
    import email.policy

    message = email.message_from_bytes(data, policy=email.policy.default)
    try:
        bodies = [
            part.get_content()
            for part in message.walk()
            if part.get_content_maintype() == "text" and part.get_param("charset")
        ]
    except LookupError as error:
        raise InputError(f"{path}: {error}") from None
    if not bodies:
        return to_text(data, path)
    return scrub("\n".join([*(f"{name}: {value}" for name, value in message.items()), "", *bodies]))
