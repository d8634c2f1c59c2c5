"""The corpus library and the demo."""

import io
import subprocess
import tarfile
import zipfile

import numpy as np
import pytest
import soundfile

from hsm.corpora import espeak, origins
from hsm.corpora.prompts import Prompt, plain_words, write_source, write_whole
from hsm.corpora.pronunciation import from_espeak, from_spelling
from hsm.corpora.recordings import RATE, trimmed
from hsm.corpora.references import tile, write_reference
from hsm.data.directory import DataDirectory
from hsm.errors import HsmError
from hsm.io.ctm import Segment, read_ctm
from tests.conftest import require_program, run


def noise(seconds, seed=0):
    return np.random.default_rng(seed).uniform(-0.3, 0.3, round(seconds * RATE))


def sound(path, seconds=1, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, noise(seconds), RATE, **options)
    return path


def tar_of(files, compression):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode=f"w:{compression}") as tar:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    return packed.getvalue()


def deb_of(files):
    members = {"debian-binary": b"2.0\n", "control.tar": b"odd", "data.tar.xz": tar_of(files, "xz")}
    return b"!<arch>\n" + b"".join(
        f"{name:48}{len(body):<10}`\n".encode() + body + b"\n" * (len(body) % 2)
        for name, body in members.items()
    )


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    run("hsm-make-demo", "--scale", 0.05, folder)
    return folder


def test_demo_sources_are_transcribed_and_the_target_is_not(demo):
    sources = [DataDirectory.load(one, transcribed=True) for one in (demo / "sources").iterdir()]
    assert len(sources) == 5
    assert all(len({one.speaker for one in data.utterances.values()}) == 4 for data in sources)
    assert not (demo / "target/text").exists()


def test_demo_reference_covers_the_audio_and_its_pauses_are_quiet(demo):
    reference = read_ctm(demo / "target/phones.ctm")
    recordings = DataDirectory.load(demo / "target").recordings
    assert reference.keys() == recordings.keys()
    for key, segments in reference.items():
        audio, _ = soundfile.read(recordings[key])
        edges = [one.start for one in segments] + [len(audio) / RATE]
        assert [0, *(one.end for one in segments)] == pytest.approx(edges, abs=0.0051)
        level = {
            one.label: audio[int(one.start * RATE) : int(one.end * RATE)].std() for one in segments
        }
        assert 0 < 5 * level["sil"] < level["a"]


def test_demo_is_the_same_each_time(demo, tmp_path):
    run("hsm-make-demo", "--scale", 0.05, tmp_path)
    for path in [*demo.rglob("*.wav"), *demo.rglob("*.ctm"), *demo.rglob("*.txt")]:
        assert path.read_bytes() == (tmp_path / path.relative_to(demo)).read_bytes()


def test_espeak_gives_ipa_without_stress_and_refuses_foreign_words():
    assert from_espeak("sw", {"ŋ": "n"})("changa") == [("tʃ", "a", "n", "ɡ", "a")]
    assert from_espeak("el")("window") == []
    with pytest.raises(HsmError, match="no voice"):
        espeak.pronounce("a", "no-such-language")


def test_spelling_takes_the_longest_rule_and_refuses_unknown_letters():
    pronounce = from_spelling({"n": "n", "ny": "ɲ", "a": "a", "x": "k s", "h": ""})
    assert pronounce("nyanxah") == [("ɲ", "a", "n", "k", "s", "a")]
    assert pronounce("naq") == []


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("L’e\u0301té, «vite»-fait!", ["l'été", "vite", "fait"]),
        ("ALL CAPITALS", ["all", "capitals"]),
        *((text, []) for text in ("press 1", "(beep)", "the BBC said", "a + b", "፫", "")),
    ],
)
def test_plain_words(text, words):
    assert plain_words(text) == words


def test_trim_leaves_a_quarter_of_a_second_and_inner_pauses():
    hush = noise(1) / 1000
    whole = np.concatenate([hush, noise(1), hush, noise(1), hush])
    assert len(whole[trimmed(whole)]) == 3.5 * RATE
    assert len(np.zeros(RATE)[trimmed(np.zeros(RATE))]) == RATE


def test_tile_fills_gaps_joins_repeats_and_stops_at_the_end():
    labels = [Segment(0.1, 0.2, "a"), Segment(0.2, 0.304, "a"), Segment(0.4, 0.9, "b")]
    expected = [(0, 0.1, "sil"), (0.1, 0.3, "a"), (0.3, 0.4, "sil"), (0.4, 0.5, "b")]
    assert [one[:3] for one in tile(labels, 0.5)] == expected


def test_a_subset_is_shared_among_speakers_whatever_the_order(tmp_path):
    wav = sound(tmp_path / "a.wav")
    counts = {"ann": 20, "bo": 20, "cy": 1}
    prompts = [Prompt(str(n), who, wav, "mama") for who in counts for n in range(counts[who])]
    for name, order in (("one", prompts), ("other", prompts[::-1])):
        write_source(tmp_path / name, order, from_spelling(), minutes=7.5 / 60)
    kept = DataDirectory.load(tmp_path / "one", transcribed=True).utterances
    assert [one.speaker for one in kept.values()] == 3 * ["ann"] + 3 * ["bo"] + ["cy"]
    assert kept == DataDirectory.load(tmp_path / "other", transcribed=True).utterances


def test_unfit_prompts_are_dropped_and_counted(tmp_path):
    wav, junk = sound(tmp_path / "a.wav"), tmp_path / "junk.wav"
    junk.write_text("junk")
    listed = [(wav, "mama"), (wav, "ma 2"), (wav, "maq"), (wav, "mama " * 9), (junk, "mama")]
    prompts = [Prompt(str(n), "s", *one) for n, one in enumerate(listed)]
    pronounce = from_spelling({"m": "m", "a": "a"})
    summary = write_source(tmp_path / "out", prompts, pronounce)
    assert (tmp_path / "out/text").read_text() == "s_0 mama\n"
    assert all(reason in summary for reason in ("digits", "unknown", "short", "unreadable"))
    with pytest.raises(HsmError, match="no utterance is usable"):
        write_source(tmp_path / "none", prompts[1:], pronounce)


def test_missing_audio_is_named_unless_a_few_gaps_are_expected(tmp_path):
    wav = sound(tmp_path / "a.wav")
    prompts = [Prompt(str(n), "s", wav if n else tmp_path / "gone.wav", "mama") for n in range(21)]
    for listed, gaps in ((prompts, False), (prompts[:10], True)):
        with pytest.raises(HsmError, match="gone.wav: is missing"):
            write_source(tmp_path / "out", listed, from_spelling(), gaps=gaps)
    assert not (tmp_path / "out").exists()
    assert "1 with missing" in write_source(tmp_path / "out", prompts, from_spelling(), gaps=True)


def test_two_recordings_cannot_share_an_id(tmp_path):
    prompts = [Prompt("x", "s", sound(tmp_path / name), "") for name in ("a.wav", "b.wav")]
    with pytest.raises(HsmError, match='"s_x" is also'):
        write_whole(tmp_path / "out", prompts)


def test_a_repository_is_cloned_at_its_branch(tmp_path):
    require_program("git")
    home = tmp_path / "home"
    home.mkdir()
    (home / "text").write_text("hello")
    git = ["git", "-C", home, "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for step in ("init", "commit --allow-empty -m a", "switch -c full", "add text", "commit -m b"):
        subprocess.run([*git, *step.split()], check=True, capture_output=True)
    subprocess.run([*git, "switch", "-"], check=True, capture_output=True)
    with pytest.raises(HsmError, match="cannot download.*--from"):
        origins.Repository(home.as_uri(), "absent").download(tmp_path / "cache")
    copy = origins.Repository(home.as_uri(), "full").download(tmp_path / "cache")
    assert (copy / "text").read_text() == "hello"


@pytest.mark.parametrize("name", ["c.tar.bz2", "c.zip", "c.deb"])
def test_an_archive_is_downloaded_once_and_a_cut_one_never_used(name, tmp_path):
    files = {"c/text": noise(1).tobytes()}
    zipped = io.BytesIO()
    with zipfile.ZipFile(zipped, "w") as writer:
        writer.writestr("text", files["c/text"])
    packed = {"c.tar.bz2": tar_of(files, "bz2"), "c.zip": zipped.getvalue(), "c.deb": deb_of(files)}
    home, cache = tmp_path / name, tmp_path / "cache"
    archive = origins.Archive(home.as_uri())
    with pytest.raises(HsmError, match="cannot download"):
        archive.download(cache)
    home.write_bytes(packed[name][:-20_000])
    with pytest.raises(HsmError, match="cut short"):
        archive.download(cache)
    assert not list(cache.iterdir())
    home.write_bytes(packed[name])
    copy = archive.download(cache)
    assert (copy / "text").read_bytes() == files["c/text"]
    home.unlink()
    assert archive.download(cache) == copy


def test_a_reference_follows_the_ids_the_trimming_and_what_is_dropped(tmp_path):
    soundfile.write(tmp_path / "1.wav", np.concatenate([np.zeros(RATE), noise(1)]), RATE)
    prompts = [
        Prompt("1", "ann", tmp_path / "1.wav", "mama"),
        Prompt("2", "ann", tmp_path / "1.wav", "4 mama"),
    ]
    timed = dict.fromkeys("12", [Segment(0, 1, "sil"), Segment(1, 2, "m")])
    assert "(2; all are in" in write_source(tmp_path / "out", prompts, from_spelling())
    assert (tmp_path / "out/dropped.txt").read_text().startswith("2 with digits")
    write_reference(tmp_path / "out/phones.ctm", timed)
    assert read_ctm(tmp_path / "out/phones.ctm") == {
        "ann_1": [Segment(0, 0.25, "sil"), Segment(0.25, 1.25, "m")]
    }

    write_whole(tmp_path / "whole", prompts)
    write_reference(tmp_path / "whole/phones.ctm", timed)
    assert read_ctm(tmp_path / "whole/phones.ctm") == {f"ann_{key}": timed[key] for key in timed}
