"""Find the documents in a folder, and the one that each label names."""

import os
from collections.abc import Sequence
from pathlib import Path

from doceval.core.folders import files_in, is_report
from doceval.datasets.names import Where, contradictions, pair_names, split_name


class Documents:
    """Any file may be a label's document. Without a label, only one of a known type is."""

    def __init__(self, folder: Path | None, label_files: Sequence[str], apart: Sequence[str]) -> None:
        self._root = os.path.join(folder or "", "")
        # Paths within the folder, with forward slashes.
        self.names: list[str] = []
        if folder is not None:
            own = {*label_files, *apart}
            bases = set(map(os.path.basename, own))
            found = sorted(files_in(folder, apart, skip_unreadable=True))
            self.names = [name for name in found if not is_report(self._root + name)]
            if suspects := [name for name in self.names if name.rpartition("/")[2] in bases]:
                own = set(map(os.path.realpath, own))
                left_out = {name for name in suspects if os.path.realpath(self._root + name) in own}
                self.names = [name for name in self.names if name not in left_out]
        self.known = [at for at, name in enumerate(self.names) if split_name(name)[2]]

    def path(self, index: int) -> str:
        return self._root + self.names[index].replace("/", os.sep)

    def pair(self, labels: Sequence[str], where: Where) -> tuple[list[int | None], dict[int, str]]:
        """Each label's document, and why a label doesn't get the document that has its stem."""
        partners = pair_names(labels, self.names, where, self.path, are_documents=True)
        lonely = [at for at, partner in enumerate(partners) if partner is None] if self.names else []
        if lonely:
            self._follow_links(labels, lonely, partners)
        return partners, contradictions(labels, self.names, partners)

    def _follow_links(self, labels: Sequence[str], lonely: list[int], partners: list[int | None]) -> None:
        """A label may name its document by way of a link to a folder that was listed under another name."""
        taken = set(partners)
        free = {_place(self.path(at)): at for at in range(len(self.names)) if at not in taken}
        for at in lonely:
            folder, stem, extension = split_name(labels[at])
            if folder and "\0" not in folder:
                place = _place(os.path.join(self._root, folder, stem))
                if place in free and extension in ("", split_name(self.names[free[place]])[2]):
                    partners[at] = free.pop(place)


def _place(path: str) -> tuple[str, str]:
    return os.path.realpath(os.path.dirname(path)), split_name(path)[1]
