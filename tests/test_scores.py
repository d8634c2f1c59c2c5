"""hsm-score against scikit-learn, a worked example and the answer of the paper's own scripts."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import normalized_mutual_info_score

from hsm.io.ctm import Segment
from hsm.scoring.frames import pair_frames
from hsm.scoring.metrics import score
from tests.conftest import run


def score_labels(pairs):
    """Each pair is an utterance's reference and hypothesis, with one letter for each frame."""
    reference, hypothesis = (
        {
            str(key): [Segment(t / 100, (t + 1) / 100, label) for t, label in enumerate(labels)]
            for key, labels in enumerate(side)
        }
        for side in zip(*pairs, strict=True)
    )
    return score(pair_frames(reference, hypothesis))


frames = st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from("wxyz")), min_size=1)


@given(st.lists(frames, min_size=1, max_size=4))
def test_nmi_is_scikit_learns(utterances):
    expected = normalized_mutual_info_score(*zip(*sum(utterances, []), strict=True))
    found = score_labels([list(zip(*one, strict=True)) for one in utterances])
    assert found["nmi"] == pytest.approx(100 * expected, abs=0.0051)


def test_boundaries_match_once_within_two_frames():
    # The reference changes at 5 and 12. 3 takes 5; 6 finds it taken; 15 is three frames from 12.
    found = score_labels([("aaaaabbbbbbbcccccc", "xxxyyyzzzzzzzzzxxx")])
    assert (found["precision"], found["recall"], found["f_score"]) == (33.33, 50, 40)
    assert found["r_value"] == pytest.approx(100 * (1 - 0.5**0.5), abs=0.01)


def test_the_known_answer(corpora):
    folder = corpora / "targets/mboshi_dev"
    found = json.loads(run("hsm-score", folder / "limsi.ctm", folder / "kit.ctm").stdout)
    known = {"nmi": 53.71, "precision": 58.80, "recall": 71.26, "f_score": 64.43}
    assert {name: found[name] for name in known} == known
