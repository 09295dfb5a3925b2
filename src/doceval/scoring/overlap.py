"""Find prompt examples that also appear among the test texts."""

import unicodedata
from bisect import bisect_right
from itertools import accumulate
from typing import Any

# A shorter example turns up inside other texts by chance.
_SHORTEST_CONTAINED = 8
_LEAST_SHARE_OF_TEST = 0.3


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


def leaks_by_prompt(
    findings: list[dict[str, Any]], prompts: dict[str, str], tests: dict[str, str]
) -> list[dict[str, Any]]:
    """One finding for each prompt and test, from those of the prompts' passages, whose ids are `prompt:number`.

    A whole test text inside a prompt is a leak too, wherever its passages end.
    """
    whole = [
        {"example_id": found["test_id"], "test_id": found["example_id"]} | {key: found[key] for key in list(found)[2:]}
        for found in find_overlap(tests, prompts, 1)
    ]
    best = {(found["example_id"], found["test_id"]): found for found in whole}
    for found in sorted(findings, key=lambda found: found["similarity"]):
        key = found["example_id"].rpartition(":")[0], found["test_id"]
        # A short line of instructions, such as a field's name, is in many texts by right.
        if found["similarity"] >= _LEAST_SHARE_OF_TEST and found["similarity"] > best.get(key, {}).get("similarity", 0):
            best[key] = found | {"example_id": key[0]}
    return [best[name, test] for name in prompts for test in tests if (name, test) in best]


def _squeeze(text: str) -> str:
    return "".join(unicodedata.normalize("NFKC", text).casefold().split())
