"""Pair labels with documents, predictions or schemas by name."""

import unicodedata
from collections.abc import Callable, Sequence

from doceval.core.errors import InputError
from doceval.core.formats import SUPPORTED_EXTENSIONS

# Not extracted unless the user adds them, but not part of a name either.
_OTHER_EXTENSIONS = {".docx", ".doc", ".xlsx", ".xls", ".pptx", ".gif", ".bmp", ".heic", ".rtf"}

Where = Callable[[int], str]


def split_name(name: str) -> tuple[str, str, str]:
    """Return the folder, stem and extension. `inv.2024.03` has no extension."""
    if "." not in name and "/" not in name and "\\" not in name:
        return "", name.strip(), ""
    folder, _, base = name.replace("\\", "/").rpartition("/")
    stem, dot, extension = base.rpartition(".")
    suffix = dot + extension.strip().lower()
    if stem and (suffix in SUPPORTED_EXTENSIONS or suffix in _OTHER_EXTENSIONS):
        return folder, stem.strip(), suffix
    return folder, base.strip(), ""


def _fold(text: str) -> str:
    # macOS stores accents decomposed.
    folded = (text if text.isascii() else unicodedata.normalize("NFC", text)).casefold()
    return text if folded == text else folded


def _by_stem(names: Sequence[str]) -> tuple[dict[str, int], dict[str, list[int]]]:
    """The first name with each stem, and all the names of each stem that several have."""
    first: dict[str, int] = {}
    shared: dict[str, list[int]] = {}
    for index, name in enumerate(names):
        stem = _fold(split_name(name)[1])
        if first.setdefault(stem, index) != index:
            shared.setdefault(stem, [first[stem]]).append(index)
    return first, shared


def identify(names: Sequence[str], where: Where) -> list[str]:
    """An id for each name: its stem, or all of it where stems clash. A repeated name is refused."""
    ids = [split_name(name)[1] for name in names]
    for group in _by_stem(names)[1].values():
        seen: dict[str, int] = {}
        for index in group:
            ids[index] = names[index].replace("\\", "/")
            if (earlier := seen.setdefault(ids[index], index)) != index:
                raise InputError(f"{where(index)}: {names[index]!r} is repeated; it is also at {where(earlier)}")
        # "a" and "a.pdf" may be one document twice; "a.png" and "a.pdf" are two.
        parts = {
            (_fold(folder), extension): index for index in group for folder, _, extension in [split_name(names[index])]
        }
        for (folder, extension), index in parts.items():
            if extension and (earlier := parts.get((folder, ""), -1)) >= 0:
                raise InputError(f"{where(index)}: {names[index]!r} repeats {names[earlier]!r} at {where(earlier)}")
    return ids


def pair_names(
    labels: Sequence[str], others: Sequence[str], where_label: Where, where_other: Where
) -> list[int | None]:
    """For each label, the index of the other name with its stem. Folders and extensions decide only a clash."""
    first, shared = _by_stem(others)
    label_first, shared_labels = _by_stem(labels)
    partners: list[int | None] = [None] * len(labels)
    for stem, index in label_first.items():
        if stem not in shared and stem not in shared_labels:
            partners[index] = first.get(stem)
        elif stem in first:
            group = shared_labels.get(stem, [index])
            for label, other in _untangle(
                labels, others, group, shared.get(stem, [first[stem]]), where_label, where_other
            ):
                partners[label] = other
    return partners


def _untangle(
    labels: Sequence[str],
    others: Sequence[str],
    group: list[int],
    rivals: list[int],
    where_label: Where,
    where_other: Where,
) -> list[tuple[int, int]]:
    # Thousands of folders may each hold an invoice.pdf, so rivals are looked up by their innermost folder.
    by_folder: dict[str, list[int]] = {}
    for other in rivals:
        by_folder.setdefault(_innermost(others[other]), []).append(other)
    claims: dict[int, tuple[tuple[int, ...], int]] = {}
    for label in group:
        folder = _innermost(labels[label])
        nearby = by_folder.get(folder, []) + by_folder.get("", []) if folder else rivals
        fits = sorted(((fit, other) for other in nearby if (fit := _fit(labels[label], others[other]))), reverse=True)
        if len(fits) > 1 and fits[0][0] == fits[1][0]:
            raise InputError(
                f"{where_label(label)}: {where_other(fits[1][1])} and {where_other(fits[0][1])} both claim the label "
                f"{labels[label]!r}; rename one, or give the label's filename its folder and extension"
            )
        for fit, other in fits[:1]:
            held, holder = claims.get(other, ((), label))
            if held == fit:
                raise InputError(f"{where_label(label)} and {where_label(holder)} both label {where_other(other)}")
            claims[other] = max((held, holder), (fit, label))
    return [(label, other) for other, (_, label) in claims.items()]


def _folders(name: str) -> list[str]:
    return [part for part in _fold(split_name(name)[0]).split("/")[::-1] if part not in ("", ".")]


def _innermost(name: str) -> str:
    return next(iter(_folders(name)), "")


def _fit(label: str, other: str) -> tuple[int, ...]:
    """How closely two names with one stem agree; empty if their folders or extensions contradict each other."""
    (_, stem, extension), (_, other_stem, other_extension) = split_name(label), split_name(other)
    folders = list(zip(_folders(label), _folders(other), strict=False))
    if (extension and other_extension and extension != other_extension) or any(one != two for one, two in folders):
        return ()
    is_whole_path = bool(extension) and _folders(label) == _folders(other)
    return len(folders), is_whole_path, stem == other_stem
