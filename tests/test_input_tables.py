"""Data directories, CTM files and config files, as users save and type them."""

import unicodedata

import numpy as np
import pytest

from hsm.data.directory import DataDirectory
from hsm.data.lexicon import read_lexicon
from hsm.errors import HsmError
from hsm.io.ctm import read_ctm
from hsm.io.tables import read_table
from hsm.settings.options import read_config
from tests.builders import bursts, write_folder, write_sound

UNTIDY = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "bom": lambda text: "\ufeff" + text,
    "tabs": lambda text: text.replace(" ", "\t"),
    "blank lines and padding": lambda text: "\n " + text.replace("\n", " \n\n  "),
    "no last newline": str.rstrip,
    "unsorted": lambda text: "".join(reversed(text.splitlines(keepends=True))),
    "decomposed": lambda text: unicodedata.normalize("NFD", text),
    "no-break spaces": lambda text: text.replace(" ", "\xa0"),
}


@pytest.fixture
def tables(tmp_path):
    return {
        "wav_scp": f"é {write_sound(tmp_path / 'é.wav')}\nr {write_sound(tmp_path / 'r.wav')}\n",
        "segments": "u1 é 0 0.5\nú2 é 0.5 -1\nu3 r 0 1.5\n",
        "utt2spk": "u1 1\nú2 13\nu3 1\n",
        "text": "u1 mbá wa\nú2 wa\nu3 mbá\n",
        "lexicon_txt": "mbá mb á\nwa w a\nwa u a\n",
    }


@pytest.mark.parametrize("untidy", UNTIDY.values(), ids=UNTIDY)
def test_untidy_files_give_the_clean_result(tmp_path, tables, untidy):
    tables["a_ctm"] = "é 1 0 0.5 á\né 1 0.5 0.25 b 0.9\n"
    clean = write_folder(tmp_path / "clean", **tables)
    messy = write_folder(tmp_path / "messy", **{key: untidy(one) for key, one in tables.items()})
    data = DataDirectory.load(clean, transcribed=True)
    assert data.lexicon["wa"] == [("u", "a"), ("w", "a")]
    assert [one.speaker for one in data.utterances.values()] == ["1", "1", "13"]
    assert DataDirectory.load(messy, transcribed=True) == data
    assert read_ctm(messy / "a.ctm") == read_ctm(clean / "a.ctm")
    data.save(tmp_path / "saved")
    assert DataDirectory.load(tmp_path / "saved", transcribed=True) == data


@pytest.mark.parametrize("typed", ['"{}/a b.wav"', "'{}/a b.wav'", "~/a b.wav"])
def test_paths_typed_as_for_a_shell(tmp_path, monkeypatch, typed):
    monkeypatch.setenv("HOME", str(tmp_path))
    path = write_sound(tmp_path / "a b.wav")
    write_folder(tmp_path, wav_scp=f"a {typed.format(tmp_path)}\n")
    assert DataDirectory.load(tmp_path).recordings == {"a": str(path)}


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("utt2spk", "u1 1\nú2 1\nu1 2\n", 'utt2spk:3: "u1" is already at'),
        ("utt2spk", "u1 1\nú2 1\nu3 1\nu4 1\n", 'utt2spk:4: "u4" is not in'),
        ("utt2spk", "u1 Ana Maria\nú2 1\nu3 1\n", "utt2spk:1: expected"),
        ("text", "u1 wa\nú2 wa\n", 'segments:3: "u3" is not in'),
        ("text", "u1 wa\nú2 wa\nu3 wa\n".encode("latin-1"), "text:2: not UTF-8"),
        ("text", b"\xef\xbb\xbfu1 wa\n\xfa2 wa\n", "text:2: not UTF-8"),
        ("text", "u1 wa\n".encode("utf-16"), "text:1: not UTF-8"),
        ("text", "u1 wa\n".encode("utf-16-le"), "text:1: not UTF-8"),
        ("segments", "u1 q 0 1\n", 'segments:1: recording "q" is not in wav.scp'),
        ("segments", "u1 r 0,5 1\n", 'segments:1: "0,5" is not a number'),
        ("segments", "u1 r 2 1\n", "segments:1: times must be"),
        ("segments", "", "lists no utterances"),
        ("wav_scp", "r gone.wav\n", 'wav.scp:1: no such file "gone.wav" (relative paths'),
        ("lexicon_txt", "wa\n", 'lexicon.txt:1: "wa" has no phones'),
    ],
)
def test_faults_are_named_with_file_and_line(tmp_path, tables, refusal, name, text, message):
    assert message in refusal("validate-data", write_folder(tmp_path, **tables | {name: text}))


@pytest.mark.parametrize(
    "text",
    [
        ";;; a list\n;;;\ntam  T A M\ntam(2)  T E M\n#HASH  H A SH\n",
        "# a list\ntam T A M # a town, invented\ntam(1) T E M\n#HASH H A SH\n",
        "tam\t0.99\t0.12\t1.1\t0.97\tT A M\ntam\t1\t1e-2\t1\t1\tT E M\n#HASH\tH A SH\n",
        "tam 0.5 T A M\ntam 1 T E M\n#HASH 1.0 H A SH\n",
    ],
    ids=["cmudict-0.7b", "cmudict", "mfa", "lexiconp"],
)
def test_lexicons_as_they_are_published(tmp_path, text):
    assert read_lexicon(write_folder(tmp_path, lexicon=text) / "lexicon") == {
        "#HASH": [("H", "A", "SH")],
        "tam": [("T", "A", "M"), ("T", "E", "M")],
    }


def test_whole_numbers_can_be_phones(tmp_path):
    lexicon = read_lexicon(write_folder(tmp_path, lexicon="a 1 12\nb(2) 7\n") / "lexicon")
    assert lexicon == {"a": [("1", "12")], "b(2)": [("7",)]}


def test_a_ctms_channels_stay_apart(tmp_path):
    ctm = write_folder(tmp_path, ctm="call A 0 1 a\ncall B 0 1 b\nsolo B 0 1 c\n") / "ctm"
    labels = {key: [one.label for one in line] for key, line in read_ctm(ctm).items()}
    assert labels == {"call:A": ["a"], "call:B": ["b"], "solo": ["c"]}


def test_missing_words_are_counted_and_listed(tmp_path, tables, refusal):
    write_folder(tmp_path, **tables | {"text": "u1 wa\nú2 ko wa bi\nu3 ko zu\n"})
    line = refusal("validate-data", "--oov-list", tmp_path / "oov", tmp_path)
    assert f'text:2: "ko" is not in lexicon.txt (and 2 more words; see {tmp_path}/oov)' in line
    assert (tmp_path / "oov").read_text() == "bi\nko\nzu\n"


@pytest.mark.parametrize(("jobs", "made", "longest"), [(2, 2, 9), (3, 3, 6), (50, 7, 6)])
def test_jobs_are_balanced_by_duration(tmp_path, tool, capsys, jobs, made, longest):
    seconds = dict(zip("abcdefg", (1, 6, 1, 3, 2, 3, 2), strict=True))
    paths = {k: write_sound(tmp_path / f"{k}.wav", bursts(seconds=s)) for k, s in seconds.items()}
    write_folder(
        tmp_path,
        wav_scp="".join(f"{key} {path}\n" for key, path in paths.items()),
        frames="".join(f"{key} {100 * length}\n" for key, length in seconds.items()),
    )
    tool("split-data", tmp_path, jobs, tmp_path / "data")
    tool("split-feats", tmp_path / "wav.scp", tmp_path / "frames", jobs, tmp_path / "feats")
    assert capsys.readouterr().out.split() == [str(made)] * 2
    for pattern in ("data/*/utt2spk", "feats/*.scp"):
        shares = [list(read_table(path)) for path in tmp_path.glob(pattern)]
        assert sorted(np.concatenate(shares)) == list(seconds)
        assert max(sum(map(seconds.get, share)) for share in shares) == longest


def config_of(path, text):
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return {name: value for _, name, value in read_config(path)}


@pytest.mark.parametrize("untidy", UNTIDY.values(), ids=UNTIDY)
def test_untidy_config_files(tmp_path, untidy):
    text = untidy("# Mine\nunits=50 # few\n--mel-bins = 30\nchannel= # all\n")
    assert config_of(tmp_path / "a", text) == {"channel": "", "mel_bins": "30", "units": "50"}


def test_config_values_stay_text(tmp_path):
    text = "target=\"tape #2\" # it's old\r\nexp=$(echo x) `y`\nsources='a b'\n"
    assert config_of(tmp_path / "a", text) == {
        "target": "tape #2",
        "exp": "$(echo x) `y`",
        "sources": "a b",
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [("\nunits: 50\n", "a:2: expected name=value"), ("units=50\n".encode("utf-16"), "UTF-8")],
)
def test_unreadable_config_files(tmp_path, text, message):
    with pytest.raises(HsmError, match=message):
        config_of(tmp_path / "a", text)
