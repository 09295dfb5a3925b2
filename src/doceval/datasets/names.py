"""Pair labels with documents, predictions or schemas by name."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import cache

from doceval.core.errors import InputError
from doceval.core.formats import SUPPORTED_EXTENSIONS, TEXT_EXTENSIONS

_SPELLINGS = {".jpeg": ".jpg", ".tiff": ".tif", ".htm": ".html"}
# What may be the extension of a type that we don't know.
_OTHER_EXTENSION = re.compile(r"(?<=[^/\\])\.(?=\d*[a-z])\w{1,10}$", re.IGNORECASE)

Where = Callable[[int], str]


def split_name(name: str) -> tuple[str, str, str]:
    """Return the folder, stem and extension. `inv.2024.03` has no extension."""
    if "." not in name and "/" not in name and "\\" not in name:
        return "", name.strip(), ""
    folder, _, base = name.replace("\\", "/").rpartition("/")
    stem, dot, extension = base.rpartition(".")
    suffix = dot + extension.strip().lower()
    if stem and suffix in SUPPORTED_EXTENSIONS:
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
    labels: Sequence[str], others: Sequence[str], where_label: Where, where_other: Where, *, are_documents: bool = False
) -> list[int | None]:
    """For each label, the index of the other name that has its stem and doesn't contradict it."""
    agree = _agree if are_documents else _output_test(labels, others)
    partners = _pair(labels, others, where_label, where_other, agree)
    # Among those left over, "a" also pairs with "a.xyz". A document's own extension is never dropped from a label.
    for cuts_labels in (False,) if are_documents else (False, True):
        lonely = [at for at, partner in enumerate(partners) if partner is None]
        free = sorted(set(range(len(others))).difference(partners)) if lonely else []
        whole, cut = (others, labels) if cuts_labels else (labels, others)
        bare = [at for at in (free if cuts_labels else lonely) if not (are_documents and split_name(whole[at])[2])]
        odd = [at for at in (lonely if cuts_labels else free) if not split_name(cut[at])[2]]
        sides = [(bare, [whole[at] for at in bare]), (odd, [_OTHER_EXTENSION.sub("", cut[at]) for at in odd])]
        (ours, our_names), (theirs, their_names) = sides[::-1] if cuts_labels else sides
        found = _pair(our_names, their_names, _among(ours, where_label), _among(theirs, where_other), agree)
        for at, partner in zip(ours, found, strict=True):
            partners[at] = None if partner is None else theirs[partner]
    return partners


def contradictions(labels: Sequence[str], others: Sequence[str], partners: Sequence[int | None]) -> dict[int, str]:
    """Why each label that has no partner didn't get the spare name with its stem."""
    causes = {}
    free = sorted(set(range(len(others))).difference(partners)) if None in partners else []
    spare = {_fold(split_name(others[at])[1]): others[at] for at in free}
    for at, label in enumerate(labels if spare else ()):
        if (
            partners[at] is None
            and (other := spare.get(_fold(split_name(label)[1])))
            and (parts := _clash(label, other))
        ):
            causes[at] = f"The label {label!r} is not paired with {other!r}, which has another {' and '.join(parts)}."
    return causes


def _among(indexes: list[int], where: Where) -> Where:
    return lambda at: where(indexes[at])


def _output_test(labels: Sequence[str], outputs: Sequence[str]) -> Callable[[str, str], bool]:
    """An output may be named as a text made from its document, and all of them may lie in a folder of their own."""
    is_flat = cache(lambda: all(len(set(map(_innermost, names))) == 1 for names in (labels, outputs)))

    @cache
    def copies() -> set[str]:
        """Subfolders that repeat names of the top level hold other outputs, such as last week's."""
        parts = list(map(split_name, outputs))
        top = {stem for folder, stem, _ in parts if not folder}
        return {folder for folder, stem, _ in parts if folder and stem in top}

    def agree(label: str, output: str) -> bool:
        if "/" in output and not split_name(label)[0] and split_name(output)[0] in copies():
            return False
        parts, extension = _clash(label, output), split_name(output)[2]
        if "extension" in parts and extension not in TEXT_EXTENSIONS and split_name(label)[2] != ".json":
            return False
        if "folder" not in parts or _innermost(label) == _innermost(output):
            return True
        are_siblings = _folders(label)[1:] == _folders(output)[1:]
        return is_flat() and (not are_siblings or (extension == ".json" and "extension" in parts))

    return agree


def _pair(
    labels: Sequence[str], others: Sequence[str], where_label: Where, where_other: Where, agree: Callable[..., object]
) -> list[int | None]:
    first, shared = _by_stem(others)
    label_first, shared_labels = _by_stem(labels)
    partners: list[int | None] = [None] * len(labels)
    for stem, index in label_first.items():
        if stem not in first:
            continue
        if stem in shared or stem in shared_labels:
            group, rivals = shared_labels.get(stem, [index]), shared.get(stem, [first[stem]])
            for label, other in _untangle(labels, others, group, rivals, where_label, where_other, agree):
                partners[label] = other
        elif labels[index] == others[first[stem]] or agree(labels[index], others[first[stem]]):
            partners[index] = first[stem]
    return partners


def _untangle(
    labels: Sequence[str],
    others: Sequence[str],
    group: list[int],
    rivals: list[int],
    where_label: Where,
    where_other: Where,
    agree: Callable[..., object],
) -> list[tuple[int, int]]:
    # Thousands of folders may each hold an invoice.pdf, so rivals are looked up by their innermost folder.
    by_folder: dict[str, list[int]] = {}
    for other in rivals:
        by_folder.setdefault(_innermost(others[other]), []).append(other)
    claims: dict[int, tuple[tuple[int, ...], int]] = {}
    # Labels with longer paths choose first, which leaves "a.pdf" for "a" when "old/a" has taken "old/a.pdf".
    for label in sorted(group, key=lambda at: -len(_folders(labels[at]))):
        folder = _innermost(labels[label])
        nearby = by_folder.get(folder, []) + by_folder.get("", []) if folder else rivals
        nearby = [other for other in nearby if agree(labels[label], others[other])]
        fits = sorted(((fit, other) for other in nearby if (fit := _fit(labels[label], others[other]))), reverse=True)
        fits = [(fit, other) for fit, other in fits if other not in claims or claims[other][0][0] <= fit[0]]
        if len(fits) > 1 and fits[0][0] == fits[1][0]:
            raise InputError(
                f"{where_label(label)}: {where_other(fits[1][1])} and {where_other(fits[0][1])} both claim the label "
                f"{labels[label]!r}; rename one, or give the label's filename its folder and extension"
            )
        for fit, other in fits[:1]:
            fit = (*fit, _folders(labels[label]) == _folders(others[other]))
            held, holder = claims.get(other, ((), label))
            if held == fit:
                raise InputError(f"{where_label(label)} and {where_label(holder)} both label {where_other(other)}")
            claims[other] = max((held, holder), (fit, label))
    return [(label, other) for other, (_, label) in claims.items()]


def _folders(name: str) -> list[str]:
    return [part for part in _fold(split_name(name)[0]).split("/")[::-1] if part not in ("", ".", "..")]


def _innermost(name: str) -> str:
    return next(iter(_folders(name)), "")


def _clash(label: str, other: str) -> list[str]:
    """The parts that both names have, and that differ. Folders are compared from the innermost."""
    (folder, _, extension), (other_folder, _, other_extension) = split_name(label), split_name(other)
    parts = []
    if folder and other_folder and any(one != two for one, two in zip(_folders(label), _folders(other), strict=False)):
        parts.append("folder")
    if len({_SPELLINGS.get(one, one) for one in (extension, other_extension) if one}) > 1:
        parts.append("extension")
    return parts


def _agree(label: str, other: str) -> bool:
    return not _clash(label, other)


def _fit(label: str, other: str) -> tuple[int, ...]:
    """How closely two names with one stem agree; empty if they contradict each other."""
    if _clash(label, other):
        return ()
    (_, stem, extension), (_, other_stem, other_extension) = split_name(label), split_name(other)
    folders, other_folders = _folders(label), _folders(other)
    # Of "a.xyz" and "a.xyz.txt", the label "a.xyz" means the first; of "a" and "a.pdf", "a" means the second.
    is_whole_name = extension == other_extension and bool(extension or "." in stem)
    depth = min(len(folders), len(other_folders))
    return depth, is_whole_name and folders == other_folders, is_whole_name, stem == other_stem, bool(other_extension)
