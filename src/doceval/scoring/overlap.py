"""Find prompt examples that also appear among the test texts."""

import unicodedata
from bisect import bisect_right
from itertools import accumulate
from typing import Any

# A shorter example turns up inside other texts by chance.
_SHORTEST_CONTAINED = 8


def find_overlap(examples: dict[str, str], tests: dict[str, str], threshold: float) -> list[dict[str, Any]]:
    from rapidfuzz.distance import Indel
    from rapidfuzz.process import extract

    test_ids, texts = list(tests), [_squeeze(text) for text in tests.values()]
    joined, starts = "\n".join(texts), [0, *accumulate(len(text) + 1 for text in texts)]
    findings = []
    for example_id, original in examples.items():
        example = _squeeze(original)
        if not example:
            continue
        # The library's cutoff rounds, so it is asked for a little more and checked here.
        near = extract(
            example, texts, scorer=Indel.normalized_similarity, score_cutoff=max(threshold - 1e-6, 0), limit=None
        )
        similar = {index for _, score, index in near if score >= threshold - 1e-12}
        containing = set()
        position = joined.find(example) if len(example) >= _SHORTEST_CONTAINED else -1
        while position >= 0:
            index = bisect_right(starts, position) - 1
            containing.add(index)
            position = joined.find(example, starts[index + 1])
        for index in sorted(similar | containing):
            finding = {
                "example_id": example_id,
                "test_id": test_ids[index],
                "exact": example == texts[index],
                "similarity": round(Indel.normalized_similarity(example, texts[index]), 6),
            }
            findings.append(finding | {"contained": True} if index in containing and not finding["exact"] else finding)
    return findings


def _squeeze(text: str) -> str:
    return "".join(unicodedata.normalize("NFKC", text).casefold().split())
