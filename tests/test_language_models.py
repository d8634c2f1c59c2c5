"""Kneser-Ney estimates, and ARPA files as users bring them."""

import gzip
import itertools
import unicodedata

import numpy as np
import pytest

from hsm.errors import HsmError
from hsm.recognition.arpa import format_arpa, read_arpa
from hsm.recognition.ngrams import END, START, estimate

ARPA = """A comment may come first.

\\data\\
ngram 1=4
ngram 2=2

\\1-grams:
-99\t<s>\t-0.3
-0.6\t</s>
-0.4\tmbé\t-0.2
-0.5\tno

\\2-grams:
-0.1\t<s> mbé
-0.2\tmbé </s>

\\end\\
"""


def probability(model, history, word):
    if (*history, word) in model:
        return 10 ** model[*history, word].probability
    backoff = model[history].backoff if history in model else 0
    return 10**backoff * probability(model, history[1:], word)


@pytest.mark.parametrize("order", [1, 2, 3, 4])
def test_every_history_has_a_distribution(order, tmp_path):
    random = np.random.default_rng(order)
    sentences = [random.choice(list("abc"), random.integers(0, 6)).tolist() for _ in range(12)]
    (tmp_path / "lm").write_text(format_arpa(estimate(sentences, "abcd", order)))
    model = read_arpa(tmp_path / "lm")
    assert max(map(len, model)) == order
    for history in itertools.product([START, *"abcd"], repeat=order - 1):
        shares = [probability(model, history, word) for word in [*"abcd", END]]
        assert min(shares) > 0 and sum(shares) == pytest.approx(1, abs=1e-5)


def test_a_bigram_worked_by_hand():
    model = estimate([["a", "b"], ["a"], ["b"]], "ab", 2)
    # a follows 1 word, and b and </s> 2 each: the discount is 1/6, spread over the 3 of them.
    assert probability(model, (), "a") == pytest.approx((1 - 1 / 6) / 5 + 1 / 6 * 3 / 5 / 3)
    # 3 bigrams come once and 2 twice: the discount is 3/8. <s> has 2 followers in 3 sentences.
    expected = (2 - 3 / 8) / 3 + 3 / 8 * 2 / 3 * probability(model, (), "a")
    assert probability(model, (START,), "a") == pytest.approx(expected)


@pytest.mark.parametrize(
    "saved",
    [
        ARPA.replace("\n", "\r\n"),
        "\ufeff" + ARPA.partition("\n\n")[2],
        unicodedata.normalize("NFD", ARPA),
        ARPA.replace("\t", "  ").replace("ngram 1=4", "ngram  1=     4").rstrip(),
        ARPA.replace("-99", "-inf"),
    ],
)
def test_the_way_it_was_saved_has_no_effect(saved, tmp_path):
    (tmp_path / "clean").write_text(ARPA)
    (tmp_path / "lm.gz").write_bytes(gzip.compress(saved.encode()))
    assert read_arpa(tmp_path / "lm.gz") == read_arpa(tmp_path / "clean")
    assert read_arpa(tmp_path / "clean")["mbé",] == (-0.4, -0.2)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("\\data\\", "", "lm: has no line"),
        ("ngram 2=2", "ngram 3=2", "lm:5: expected `ngram 2=COUNT`"),
        ("ngram 2=2", "ngram 2=3", "lm:13: 2 n-grams follow"),
        ("ngram 2=2", "ngram 2=99999999", "over the limit"),
        ("\\2-grams:", "\\3-grams:", "lm:13: expected"),
        ("-0.5\tno", "-0,5\tno", 'lm:11: "-0,5" is not a number'),
        ("-0.5\tno", "0.5\tno", "lm:11: 0.5 is above 0"),
        ("-0.5\tno", "-0.5\tmbé", 'lm:11: "mbé" is listed twice'),
        ("<s> mbé", "mbé", "lm:14: expected a log probability"),
        ("<s> mbé", "<s> yes", 'lm:14: "yes" is not among'),
        ("\\end\\", "", "truncated"),
        ("</s>", "end", "has no unigram </s>"),
    ],
)
def test_a_malformed_file_is_refused_at_its_place(old, new, message, tmp_path):
    (tmp_path / "lm").write_text(ARPA.replace(old, new))
    with pytest.raises(HsmError) as refused:
        read_arpa(tmp_path / "lm")
    assert message in str(refused.value)


def test_an_arpa_word_in_two_forms_or_with_a_no_break_space(tmp_path):
    lines = ["-1 <s>", "-1 </s>", "-1 \u00e9", "-1 e\u0301", "-2 a\xa0b -0.5"]
    path = tmp_path / "lm"
    path.write_text("\n".join(["\\data\\", "ngram 1=5", "\\1-grams:", *lines, "\\end\\"]))
    model = read_arpa(path)
    assert 10 ** model["\u00e9",].probability == pytest.approx(0.2)
    assert model["a\xa0b",] == (-2, -0.5)
