"""hsm-align and hsm-transcribe, from the user's files to their copies."""

import itertools
import json
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest
import soundfile
import torch

from hsm.alignment import aligner, anchors
from hsm.alignment.passages import Transcripts
from hsm.annotations.files import read_tiers
from hsm.annotations.textgrid import format_textgrid
from hsm.annotations.tier import Tier
from hsm.data.directory import DataDirectory
from hsm.drafting.drafter import as_drafted, error_rates
from hsm.drafting.search import best_letters, letter_model
from hsm.io.ctm import Segment, read_ctm
from hsm.recognition.ngrams import END, START, estimate
from tests.builders import bursts, write_folder, write_sound
from tests.conftest import require_program, run
from tests.projects import elan, joined, sheet, spoken


def test_edges_are_the_best_of_all_within_reach(monkeypatch):
    random = np.random.default_rng(0)
    logs, bonus = random.standard_normal((12, 3)), 3 * random.standard_normal(13)
    times, columns = np.array([0, 3, 4, 9, 12]), np.array([0, 2, 1, 0])
    opens = np.array([True, True, False, True])

    def score(inner):
        edges = [0, *inner, 12]
        stays = sum(
            logs[a:b, one].sum() for a, b, one in zip(edges, edges[1:], columns, strict=False)
        )
        return stays + bonus[list(inner)] @ opens[1:]

    options = itertools.combinations(range(1, 12), 3)
    best = max(
        (one for one in options if abs(one - times[1:-1]).max() <= aligner._REACH), key=score
    )
    totals = np.cumsum(np.pad(logs, ((1, 0), (0, 0))), axis=0)
    assert aligner._drawn_to_changes(times, columns, opens, totals, bonus).tolist() == [
        0,
        *best,
        12,
    ]


def test_a_long_transcript_is_matched_across_what_either_side_lacks():
    random = np.random.default_rng(0)
    phones = random.integers(0, 30, 9000)
    said = np.r_[np.arange(3000), np.full(2500, -1), np.arange(3000, 5000), np.arange(5400, 9000)]
    heard = np.where(
        (said < 0) | (random.random(len(said)) < 0.3),
        random.integers(0, 30, len(said)),
        phones[said],
    )
    scores = np.where(np.eye(30)[heard], 2.5, -1.9).astype(np.float32)
    found = anchors._match(scores, np.ones(len(said) + 1, bool), phones, np.arange(9001) % 5 == 0)
    expected = np.full(9000, -1)
    expected[said[said >= 0]] = np.flatnonzero(said >= 0)
    assert (np.where(expected < 0, found != -1, abs(found - expected) > 2)).sum() < 30


def test_the_search_finds_the_likeliest_string():
    sentences, names = [[2, 3, 1, 2], [2, 3], [3, 3, 1, 2, 3]], [END, "1", "2", "3"]
    ngrams = estimate(([names[one] for one in own] for own in sentences), names[1:], 10)

    def log10(ngram):
        if ngram in ngrams:
            return ngrams[ngram].probability
        return (ngrams[ngram[:-1]].backoff if ngram[:-1] in ngrams else 0) + log10(ngram[1:])

    def score(string, logs):
        words = (START, *(names[one] for one in string), END)
        prior = np.log(10) * sum(log10(words[:end]) for end in range(2, len(words) + 1))
        wanted = torch.tensor([string], dtype=torch.long), [len(logs)], [len(string)]
        heard = torch.nn.functional.ctc_loss(logs[:, None], *wanted, reduction="sum")
        return 0.75 * prior + 0.5 * len(string) - float(heard)

    strings = [one for size in range(5) for one in itertools.product((1, 2, 3), repeat=size)]
    torch.manual_seed(0)
    for _ in range(10):
        logs = (3 * torch.randn(4, 4)).log_softmax(dim=1)
        found = best_letters(logs.numpy(), letter_model(sentences, 4), 0.75, 0.5)
        assert tuple(found[found > 0]) == max(strings, key=lambda one: score(one, logs))


@pytest.fixture
def imported(tmp_path, tool):
    write_sound(tmp_path / "in/r.wav", np.tile(bursts(), 6))

    def passages(*options, **files):
        for name, text in files.items():
            (tmp_path / f"in/r.{name}").write_text(text, newline="")
        tool("import-transcripts", *options, *(tmp_path / one for one in ("in", "data", "l.csv")))
        found, data = Transcripts.load(tmp_path / "data"), DataDirectory.load(tmp_path / "data")
        spans = {key: (one.start, one.end) for key, one in data.utterances.items()}
        own = [
            (found.text_of(one.words), *map(spans.pop, one.utterances)) for one in found.passages
        ]
        return own + [(None, span) for span in spans.values()]

    return passages


@pytest.mark.parametrize("tier", ["tx", "wd"])
def test_dependent_tiers_give_the_words_of_their_parents_time(imported, tier):
    text = elan("r.wav", [(500, 2000, "ba na ko"), (2000, 3000, "li")])
    assert imported("--tier", tier, eaf=text) == [("ba na ko", (0.5, 2)), ("li", (2, 3))]


def test_a_draft_is_a_transcript_only_by_its_name(imported):
    text = elan("r.wav", [(0, 2000, "ba")], draft=[(3000, 5000, "ko")])
    assert imported("--tier", "[dt]*", eaf=text) == [("ba", (0, 2))]
    assert imported("--tier", "tx,draft", eaf=text) == [("ba", (0, 2)), ("ko", (3, 5))]
    assert imported("--tier", "tx", "--drafting", "true") == [("ba", (0, 2)), (None, (2, 9))]


def test_a_files_only_tier_is_its_transcript_unless_hsm_wrote_it(imported):
    words = Tier("words", [Segment(1, 2, "ba")])
    assert imported(TextGrid=format_textgrid([words], 9)) == [("ba", (1, 2))]
    copy = [Tier("mine", [Segment(0, 3, "ko")]), words, words._replace(name="word confidence")]
    assert imported(TextGrid=format_textgrid(copy, 9)) == [("ko", (0, 3))]


def test_an_excluded_speaker_is_cut_out_of_passages_and_drafts(imported):
    text = elan("r.wav", [(0, 4000, "ba na")], Bob=[(1000, 2000, "secret"), (6000, 7000, "too")])
    options = "--tier", "tx,Bob", "--exclude-speakers", "bob", "--drafting", "true"
    assert imported(*options, eaf=text) == [
        ("ba na", (0, 1), (2, 4)),
        (None, (4, 6)),
        (None, (7, 9)),
    ]


def test_a_text_file_and_what_is_ambiguous(imported, tmp_path, refusal):
    command = "import-transcripts", *(tmp_path / one for one in ("in", "data", "l.csv"))
    assert "found no transcript" in refusal(*command)
    (tmp_path / "in/r.eaf").write_text(elan("r.wav", [(0, 2000, "ba")]))
    assert 'the tiers "ref", "tx", "wd"; name its transcript' in refusal(*command)
    assert '"ref" and "tx" both give' in refusal(*command, "--tier", "*")
    assert imported(TXT="\ufeffBa, na!\r\n\r\n=ko\r\n") == [("Ba, na! =ko", (0, 9))]
    assert {"letter": "'=", "count": "1", "taken for": "no sound"} in sheet(tmp_path / "l.csv")


def test_a_word_list_has_its_edges_where_phoneticians_put_them(corpora, encoder, tmp_path):
    folder = corpora / "targets/voxangeles"
    tables = {
        name: (folder / name).read_text().splitlines(True)
        for name in ("wav.scp", "utt2spk", "text")
    }
    target = write_folder(
        tmp_path / "in", **{k.replace(".", "_"): "".join(v[::6]) for k, v in tables.items()}
    )
    run(
        "hsm-align",
        "--target",
        target,
        "--exp",
        tmp_path / "exp",
        "--lexicon",
        folder / "lexicon.txt",
        "--stop-stage",
        3,
    )
    reference, errors = read_ctm(folder / "phones.ctm"), []
    for key, found in read_ctm(tmp_path / "exp/phones.ctm").items():
        pairs = list(zip(spoken(found), spoken(reference[key]), strict=True))
        errors += [ours.start - theirs.start for ours, theirs in pairs]
    assert len(errors) > 700 and np.mean(np.abs(errors) < 0.0201) > 0.77


def test_one_word_aligns_and_is_too_little_to_draft_from(corpora, encoder, tmp_path):
    folder = corpora / "targets/voxangeles"
    write_sound(
        tmp_path / "in/w.wav", soundfile.read(next(folder.glob("audio/ace/ace_000_002.*")))[0]
    )
    (tmp_path / "in/w.lab").write_text("Sampoh!")
    said = run("hsm-transcribe", "--target", tmp_path / "in", "--exp", tmp_path / "exp").stderr
    assert "too little" in said
    (word,) = spoken(read_ctm(tmp_path / "exp/words.ctm")["w"])
    found, expected = (
        read_ctm(tmp_path / "exp/phones.ctm")["w"],
        read_ctm(folder / "phones.ctm")["ace_000_002"],
    )
    assert word.label == "Sampoh!" and [one.label for one in spoken(found)] == list("sampoh")
    assert (
        max(abs(a.start - b.start) for a, b in zip(spoken(found), spoken(expected), strict=True))
        < 0.06
    )


def test_a_long_text_with_notes_and_a_stretch_left_out(mboshi, encoder, tmp_path):
    samples, spans = joined(mboshi[:50])
    write_sound(tmp_path / "in/story.wav", samples)
    kept = [n for n in range(50) if not 20 <= n < 28]
    notes = itertools.cycle([".", " [laughs]", "?", " (unclear)", " xxx", " 1990,"])
    (tmp_path / "in/story.txt").write_text(
        "\n".join(mboshi[n][1].capitalize() + next(notes) for n in kept)
    )
    run("hsm-align", "--target", tmp_path / "in", "--exp", tmp_path / "exp", "--nj", 1)

    found = spoken(read_ctm(tmp_path / "exp/words.ctm")["story"])
    found = [one for one in found if one.label not in ("[laughs]", "(unclear)", "xxx", "1990,")]
    expected = [(one.label, spans[n][0] + one.start) for n in kept for one in mboshi[n][2]]
    assert [as_drafted([one.label]) for one in found] == [
        as_drafted([word]) for word, _ in expected
    ]
    errors = np.abs([one.start - start for one, (_, start) in zip(found, expected, strict=True)])
    assert np.mean(errors < 0.1) > 0.85 and np.mean(errors < 0.5) > 0.98
    assert not [one for one in found if spans[20][0] + 0.5 < one.start < spans[27][1] - 0.5]


@pytest.fixture(scope="module")
def drafted(mboshi, encoder, tmp_path_factory):
    """Ann has transcribed the start, and swapped two sentences. Bob is excluded."""
    top = tmp_path_factory.mktemp("drafted")
    samples, spans = joined(mboshi[:90])
    write_sound(top / "in/r.wav", samples)
    turns = [
        (int(1000 * a), int(1000 * b), one[1]) for (a, b), one in zip(spans, mboshi, strict=False)
    ]
    turns[5], turns[9] = (*turns[5][:2], turns[9][2]), (*turns[9][:2], turns[5][2])
    (top / "in/r.eaf").write_text(original := elan("r.wav", turns[:70], Bob=turns[75:78]))
    options = "--tier", "tx", "--exclude-speakers", "Bob"
    done = run("hsm-transcribe", "--target", top / "in", "--exp", top / "exp", *options)
    assert (top / "in/r.eaf").read_text() == original
    return top / "exp", turns, done.stdout


def test_swapped_transcripts_fit_worst(drafted):
    exp, turns, _ = drafted
    assert {row["transcript"] for row in sheet(exp / "fit.csv")[:2]} == {turns[5][2], turns[9][2]}
    words = spoken(read_ctm(exp / "words.ctm")["r"])
    wrong = [one.confidence for one in words if turns[5][0] <= 1000 * one.start < turns[5][1]]
    assert np.mean(wrong) < np.percentile([one.confidence for one in words], 10)


def test_the_rest_is_drafted_as_well_as_was_said(drafted):
    exp, turns, said = drafted
    words = read_ctm(exp / "draft.ctm")["r"]
    assert all(turns[70][0] <= 1000 * one.start for one in words)
    assert not [one for one in words if turns[75][0] < 1000 * one.start < turns[77][1]]
    truth = as_drafted(" ".join(one[2] for one in turns[70:75] + turns[78:]).split())
    errors = error_rates([truth], [as_drafted([one.label for one in words])])["letter_errors"]
    expected = json.loads((exp / "alignment/drafter/errors.json").read_text())["letter_errors"]
    assert errors < 36 and abs(errors - expected) < 15 and f"rate of {expected:.0f}%" in said


def test_the_copies_keep_the_users_tiers_and_open_in_praat(drafted, tmp_path):
    exp = drafted[0]
    names = ["ref", "tx", "wd", "Bob", "words", "word confidence", "phones", "draft"]
    for path in (exp / "eaf/r.eaf", exp / "textgrid/r.TextGrid"):
        assert [tier.name for tier in read_tiers(path)] == names
    order = [
        name
        for name, _ in itertools.groupby(
            one.tag for one in ElementTree.parse(exp / "eaf/r.eaf").getroot()
        )
    ]
    assert order == ["HEADER", "TIME_ORDER", "TIER", "LINGUISTIC_TYPE", "CONSTRAINT"]
    require_program("praat")
    script = tmp_path / "read.praat"
    script.write_text(
        f'Read from file: "{exp}/textgrid/r.TextGrid"\nn$ = Get tier name: 8\nwriteInfo: n$'
    )
    assert (
        subprocess.check_output(["praat", "--no-pref-files", "--run", script]).strip() == b"draft"
    )
