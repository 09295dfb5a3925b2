"""What keeps an interval, a p-value, a race or a suspect label from claiming too much."""

import numpy as np
import pytest

import doceval
from doceval.stats.evidence import dropped, queue_key
from doceval.stats.gaps import adjusted_p_values, p_value
from doceval.stats.sampling import reviewed_accuracy


def test_a_document_that_outweighs_the_rest_widens_the_interval():
    def lower_end(sizes):
        labels = {f"d{n}": {f"f{at}": 1 for at in range(size)} for n, size in enumerate(sizes)}
        return doceval.score_predictions(labels, labels).accuracy_interval[0]

    assert lower_end([91] + [1] * 9) < lower_end([50] * 2) < lower_end([10] * 10)


def test_a_weaker_gap_is_never_real_when_a_stronger_one_is_not():
    """Each of three fields moved alike, in documents of its own."""
    changes = list(np.kron(np.eye(3), np.linspace(-1, 1, 40) + 0.21))
    assert max(map(p_value, changes)) < 0.05 < min(adjusted_p_values(changes))


def test_a_race_of_more_variants_needs_more_evidence_to_drop_one():
    credits, weights = {0: [1] * 8, 1: [0] * 8}, np.ones(10_000)
    assert [dropped(credits, weights, variants) for variants in (2, 12)] == [{1: (0, True)}, {}]


def test_a_review_allows_for_much_disputed_documents_coming_first():
    """The run is wrong throughout the few large documents, and right in the many small ones."""
    sizes = np.array([10] * 100 + [1] * 900)
    keys = np.array([queue_key(f"d{n}", size) for n, size in enumerate(sizes)])
    disputed, audited = sizes[np.argsort(keys)], np.arange(0, 200, 4)
    lost = np.where(disputed > 1, disputed, 0)[:200]
    estimate, low, high = reviewed_accuracy(disputed, 0 * disputed, np.sort(keys), lost, audited, 0 * audited)
    assert low < 900 / 1900 < high and estimate == pytest.approx(900 / 1900, abs=0.08)


@pytest.mark.parametrize(("output", "suspects"), [("Cedar Garage", 0), ("Cedar Garage Works", 1)])
def test_a_label_cut_short_by_a_run_is_no_suspect(output, suspects):
    texts = [{"id": "a", "text": "Cedar Garage Works", "reference": {"shop": "Cedar Garage and Tyre Depot"}}]
    assert doceval.score_predictions(None, {"a": {"shop": output}}, dataset=texts).suspect_label_count == suspects
