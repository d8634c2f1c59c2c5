"""From a folder of recordings to utterances, and back to ELAN and Praat."""

import json
import subprocess
from xml.etree import ElementTree

import numpy as np
import pympi
import pytest
from praatio import textgrid
from sklearn.metrics import homogeneity_score

from hsm.annotations.files import read_tiers
from hsm.data.directory import DataDirectory
from hsm.io.ctm import Segment, format_ctm, read_ctm
from hsm.recordings.pauses import find_speech
from tests.builders import bursts, random_model, write_folder, write_sound
from tests.conftest import require_program, run

RATE = 16_000
ODD = 'a "quoted" <b>& ŋ̀'


def talk(starts, seconds, hiss=1e-3):
    """A burst of 1.5 s at each start, over hiss."""
    samples = hiss * np.random.default_rng(0).standard_normal(seconds * RATE)
    for start in starts:
        samples[round(start * RATE) :][: len(bursts())] += bursts()
    return samples


def turns_of(folder):
    return [(u.start, u.end, u.speaker) for u in DataDirectory.load(folder).utterances.values()]


@pytest.fixture
def interview(tmp_path):
    """Ann asks, over the end of Bo's first answer; the ELAN file starts 0.5 s into the audio."""
    audio = write_sound(tmp_path / "my tapes/día 1/talk.wav", talk([1, 3, 6, 9], 12))
    eaf = pympi.Eaf()
    eaf.add_linked_file("file:///elsewhere/talk.wav", "./talk.wav", time_origin=500)
    eaf.add_linguistic_type("words", "Symbolic_Subdivision", timealignable=False)
    for name, spans in {"Bo": [(500, 3000), (8500, 10000)], "Ann": [(2500, 4000)]}.items():
        eaf.add_tier(f"tx@{name}", part=name)
        for span in spans:
            eaf.add_annotation(f"tx@{name}", *span, ODD if span[0] == 500 else "")
    eaf.add_tier("units", "words", parent="tx@Bo")
    for word in ("one", "two"):
        eaf.add_ref_annotation("units", "tx@Bo", 9000, word)
    eaf.to_file(audio.with_suffix(".eaf"))
    grid = textgrid.Textgrid()
    grid.addTier(textgrid.IntervalTier("who", [(1, 2, "Bo"), (3, 5, "Ann"), (6, 8, "Bo")], 0, 12))
    grid.addTier(textgrid.PointTier("tones", [(1.5, ODD)], 0, 12))
    grid.save(str(path := audio.with_suffix(".TextGrid")), "long_textgrid", True)
    path.write_text(path.read_text("utf-8"), "utf-16")
    return tmp_path / "my tapes"


@pytest.mark.parametrize("gain", [1, 0.03])
def test_cuts_fall_in_pauses_and_lose_no_speech(gain):
    starts = [2, 5, 20, 22.5]
    samples = gain * talk(starts, 30)
    duration, spans, _ = find_speech(np.array_split(samples, 7))
    assert duration == 30 and len(spans) == len(starts)
    for start, (first, last) in zip(starts, spans, strict=True):
        assert start - 0.5 < first <= start and start + 1.5 <= last < start + 2


def test_a_breath_joins_the_nearer_utterance():
    samples = talk([2, 7], 15)
    samples[round(5.6 * RATE) : round(5.8 * RATE)] *= 12
    (_, first_end), (second_start, _) = find_speech([samples]).spans
    assert first_end < 4 and 5 < second_start < 5.6


def test_unbroken_speech_is_cut_without_gaps():
    spans = np.array(find_speech([talk(np.arange(40) * 1.5, 60)]).spans)
    assert np.ptp(spans, axis=1).max() <= 10
    assert (spans[0, 0], spans[-1, 1]) == (0, 60) and (spans[1:, 0] == spans[:-1, 1]).all()


def test_finds_nested_recordings_and_lists_the_unusable(tmp_path, tool):
    folder = tmp_path / "in"
    for name in ["a b.wav", "a_b.wav", "a_b.flac", "x/a_b.WAV", "y/$it's.ogg", ".hidden/z.wav"]:
        write_sound(folder / name)
    write_sound(folder / "quiet.wav", np.zeros(RATE))
    write_folder(folder, broken_wav="not audio", notes_txt="ignored")
    (folder / "x/loop").symlink_to(folder)
    tool("import-data", "--speakers", "folder", folder, tmp_path / "data")
    data = DataDirectory.load(tmp_path / "data")
    assert {key: path.removeprefix(f"{folder}/") for key, path in data.recordings.items()} == {
        "a_b": "a_b.wav",
        "a_b.flac": "a_b.flac",
        "a_b-2": "a b.wav",
        "x/a_b": "x/a_b.WAV",
        "y/$it's": "y/$it's.ogg",
    }
    assert {one.speaker for one in data.utterances.values()} == {".", "x", "y"}
    assert (tmp_path / "data/skipped_files.txt").read_text().splitlines() == [
        "broken.wav is not audio, or is corrupt",
        "quiet.wav holds no speech",
    ]


def test_says_why_there_is_nothing_to_learn_from(tmp_path, refusal):
    folder, out = write_folder(tmp_path / "in", notes_txt="x"), tmp_path / "data"
    assert "holds no audio" in refusal("digest-inputs", folder)
    hum = 0.3 * np.sin(2 * np.pi * 60 * np.arange(20 * RATE) / RATE)
    hum[::20_000] = 1  # clicks
    for name, samples in {"zero": 0 * hum, "hiss": talk([], 20, 0.1), "hum": hum}.items():
        write_sound(folder / f"{name}.wav", samples)
    assert "found no speech" in refusal("import-data", folder, out)
    write_sound(folder / "word.wav", np.column_stack([bursts(), 0 * bursts()]))
    assert "too little speech" in refusal("import-data", "--min-speech", 20, folder, out)
    assert "no channel 2" in refusal("import-data", "--channel", 2, folder, out)
    assert not out.exists()


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["--tier", "tx@*"], [(1, 3, "Bo"), (3.5, 4.5, "Ann"), (9, 10.5, "Bo")]),
        (["--tier", "tx@*", "--exclude-speakers", "ann"], [(1, 3, "Bo"), (9, 10.5, "Bo")]),
        (["--tier", "who"], [(1, 2, "Bo"), (3, 5, "Ann"), (6, 8, "Bo")]),
        (["--tier", "tx@Ann", "--speakers", "folder"], [(3, 4.5, "día_1")]),
    ],
)
def test_tiers_give_utterances_and_speakers(interview, tmp_path, tool, options, expected):
    tool("import-data", *options, interview, tmp_path / "data")
    assert turns_of(tmp_path / "data") == expected


def test_a_speaker_is_left_out_of_pause_cuts_too(interview, tmp_path, tool):
    tool("import-data", "--exclude-speakers", "Ann", interview, tmp_path / "data")
    turns = turns_of(tmp_path / "data")
    assert len(turns) >= 3 and all(end <= 3 or start >= 5 for start, end, _ in turns)


def test_misspelt_names_are_refused(interview, tmp_path, refusal):
    assert '"tx@Bo"' in refusal("import-data", "--tier", "text", interview, tmp_path / "data")
    assert '"Anne"' in refusal(
        "import-data", "--exclude-speakers", "Anne", interview, tmp_path / "d"
    )


@pytest.fixture
def exported(interview, tmp_path, tool):
    before = {path: path.read_bytes() for path in interview.rglob("*.*")}
    tool("import-data", "--tier", "tx@Bo", interview, data := tmp_path / "data")
    random_model(hints={"a": ["ŋ", "n"]}).save(model := tmp_path / "final.mdl")
    segments = [Segment(0, 0.5, "sil", 0.8), Segment(0.5, 1, "a", 0.9), Segment(1, 1.5, "b", 0.5)]
    ctm = tmp_path / "utterances.ctm"
    ctm.write_text("".join(format_ctm(k, segments) for k in DataDirectory.load(data).utterances))
    tool("place-units", data, ctm, tmp_path / "units.ctm")
    tool("export-annotations", model, data, ctm, tmp_path / "textgrid", tmp_path / "eaf")
    assert before == {path: path.read_bytes() for path in interview.rglob("*.*")}
    return tmp_path


def test_units_lie_on_the_recordings_time_line(exported):
    line = read_ctm(exported / "units.ctm")["día_1/talk"]
    assert [one.label for one in line] == ["sil", "a", "b"] * 2  # the rest was not analysed
    assert [one.start for one in line] == [1, 1.5, 2, 9, 9.5, 10]
    assert line[-1].end == 10.5 and line[1].confidence == 0.9


def test_the_elan_copy_keeps_tiers_offset_and_link(exported, interview):
    path = exported / "eaf/día 1/talk.eaf"
    eaf, original = pympi.Eaf(path), pympi.Eaf(interview / "día 1/talk.eaf")
    for name in original.tiers:
        assert eaf.tiers[name][:3] == original.tiers[name][:3]
    assert eaf.get_annotation_data_for_tier("units-2")[1] == (1000, 1500, "a")
    assert eaf.get_annotation_data_for_tier("IPA hints")[0][:3] == (1000, 1500, "ŋ n")
    assert eaf.get_annotation_data_for_tier("tones") == [(1000, 1001, ODD)]
    (media,) = eaf.media_descriptors
    assert (path.parent / media["RELATIVE_MEDIA_URL"]).samefile(interview / "día 1/talk.wav")
    root = ElementTree.parse(path).getroot()
    ids = [one.get("ANNOTATION_ID") for one in root.iterfind("TIER/ANNOTATION/*")]
    assert len(ids) == len(set(ids))
    order = ["HEADER", "TIME_ORDER", "TIER", "LINGUISTIC_TYPE", "CONSTRAINT"]
    assert [one.tag for one in root] == sorted((one.tag for one in root), key=order.index)


def test_praat_opens_the_textgrid(exported):
    require_program("praat")
    path = exported / "textgrid/día 1/talk.TextGrid"
    number = {tier.name: index for index, tier in enumerate(read_tiers(path), 1)}
    queries = {
        "Get end time": "12",
        f"Get label of interval: {number['units-2']}, 3": "a",
        f"Get label of interval: {number['units-2']}, 5": "",
        f"Get start time of interval: {number['units-2']}, 7": "9.5",
        f"Get label of interval: {number['tx@Bo']}, 2": ODD,
        f"Get start time of interval: {number['units']}, 3": "9.75",
        f"Get label of point: {number['tones']}, 1": ODD,
    }
    script = exported / "check.praat"
    lines = [f"answer$ = {query}\nappendInfoLine: answer$" for query in queries]
    script.write_text("\n".join([f'Read from file: "{path}"', *lines]), "utf-8")
    command = ["praat", "--no-pref-files", "--utf8", "--run", script]
    said = subprocess.run(command, capture_output=True, check=True).stdout.decode().splitlines()
    assert [line.removesuffix(" seconds") for line in said] == list(queries.values())


def test_edited_annotations_survive_another_export(exported):
    inputs = [exported / name for name in ("final.mdl", "data", "utterances.ctm")]
    command = ["steps/export.sh", *inputs, out := exported / "out"]
    run(*command)
    (out / "eaf/día 1/talk.eaf").write_text("a day's work")
    run(*command)
    assert (out / "eaf.edited.1/día 1/talk.eaf").read_text() == "a day's work"
    assert not (out / "textgrid.edited.1").exists() and read_tiers(out / "eaf/día 1/talk.eaf")


def test_every_format_scores_as_the_ctm(exported, tool, capsys):
    def scores(*arguments):
        tool("score", *arguments)
        return json.loads(capsys.readouterr().out)

    ctm, guess = exported / "units.ctm", exported / "guess.ctm"
    guess.write_text("día_1/talk 1 0 1.51 x\ndía_1/talk 1 1.51 1 y\ndía_1/talk 1 2.51 9.49 x\n")
    for out in (exported / "units.jsonl", f"ark,t:{exported}/units.txt"):
        tool("convert-ctm", exported / "final.mdl", ctm, out)
    record = json.loads((exported / "units.jsonl").read_text())
    assert record["file"] == "día_1/talk" and record["units"][99:151] == [-1, *[0] * 50, 1]
    expected = scores(ctm, guess)
    assert expected["frames"] == 300 and expected["recall"] == 25
    assert scores("--tier", "units-2", exported / "textgrid", guess) == expected
    for name in ("units.jsonl", "units.txt"):
        assert scores(exported / name, guess) | {"per": 0} == expected | {"per": 0}
    assert scores("--tier", "units-2", exported / "eaf", guess) == expected
    assert scores(guess, ctm)["unanalysed_frames"] == 900
    assert scores("--analysed-only", guess, ctm)["frames"] == 300
    (exported / "map").write_text("b a\nsil\n")
    mapped = scores("--phone-map", exported / "map", ctm, guess)
    assert (mapped["frames"], mapped["pnmi"], mapped["per"]) == (200, 100, 0)


def test_pnmi_and_phone_error_rate(tmp_path, tool, capsys):
    truth, guess = "aaabbbccaaab", "xxxyyxzzzxxy"  # x is a, y is b and z is c: a b a c a b
    folder = write_folder(tmp_path, ref=f"u {' '.join(truth)}", hyp=f"u {' '.join(guess)}")
    tool("score", folder / "ref", folder / "hyp")
    scores = json.loads(capsys.readouterr().out)
    assert scores["per"] == 20
    assert scores["pnmi"] == round(100 * homogeneity_score(list(truth), list(guess)), 2)
