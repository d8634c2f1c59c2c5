"""Annotation files as Praat and ELAN write them, and the promise of --exclude-speakers."""

import subprocess

import numpy as np
import pytest

from hsm.annotations.files import read_tiers
from hsm.annotations.textgrid import format_textgrid
from hsm.annotations.tier import Tier
from hsm.data.directory import DataDirectory
from hsm.errors import HsmError
from hsm.io.ctm import Segment, read_ctm
from tests.builders import bursts, write_folder, write_sound
from tests.conftest import require_program

LABEL = 'item [1]: "é" ! <exists> 5'
MAKE = f"""
Text writing preferences: "{{encoding}}"
Create TextGrid: -0.5, 6, "a a marks", "marks"
Insert boundary: 1, 1/16000
Insert boundary: 1, 2.5
Set interval text: 1, 1, "zero"
Set interval text: 1, 2, "{LABEL.replace('"', '""')}" + newline$ + "two"
Insert point: 3, 1.25, "H*"
{{save}}: "a.TextGrid"
"""


@pytest.mark.parametrize("encoding", ["UTF-8", "UTF-16", "try ISO Latin-1, then UTF-16"])
@pytest.mark.parametrize("form", ["text", "short text", "chronological text"])
def test_what_praat_saves_is_read(tmp_path, form, encoding):
    require_program("praat")
    script = tmp_path / "make.praat"
    script.write_text(MAKE.format(encoding=encoding, save=f"Save as {form} file"))
    subprocess.run(["praat", "--no-pref-files", "--run", script], check=True)
    first, second, marks = read_tiers(path := tmp_path / "a.TextGrid")
    assert first.segments == [
        Segment(-0.5, 6.25e-05, "zero"),
        Segment(6.25e-05, 2.5, f"{LABEL}\ntwo"),
        Segment(2.5, 6, ""),
    ]
    assert second.name == "a" and marks.points and marks.segments == [Segment(1.25, 1.25, "H*")]
    if form != "chronological text":  # which has no count of its entries
        path.write_bytes(path.read_bytes()[:-40])
        with pytest.raises(HsmError, match="truncated|TextGrid should"):
            read_tiers(path)


def eaf(links, **tiers):
    """`links` maps a URL to its offset; a tier lists (start, end) in ms, or None for no time."""
    media = "".join(
        f'<MEDIA_DESCRIPTOR MEDIA_URL="{url}" TIME_ORIGIN="{origin}"/>'
        for url, origin in links.items()
    )
    slots, body = [], ""
    for name, spans in tiers.items():
        body += f'<TIER TIER_ID="{name}">'
        for span in spans:
            n = len(slots)
            slots += [f'TIME_VALUE="{one}"' for one in span] if span else ["", ""]
            body += (
                f'<ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="a{n}" TIME_SLOT_REF1="t{n}" '
                f'TIME_SLOT_REF2="t{n + 1}"><ANNOTATION_VALUE>words {n}</ANNOTATION_VALUE>'
                "</ALIGNABLE_ANNOTATION></ANNOTATION>"
            )
        body += "</TIER>"
    order = "".join(f'<TIME_SLOT TIME_SLOT_ID="t{n}" {value}/>' for n, value in enumerate(slots))
    return (
        f"<ANNOTATION_DOCUMENT><HEADER>{media}</HEADER><TIME_ORDER>{order}</TIME_ORDER>{body}"
        "</ANNOTATION_DOCUMENT>"
    )


def ann(**links):
    """Ann talks from 2 to 3 s of the file's time."""
    return eaf({name.replace("_", "."): at for name, at in links.items()}, Ann=[(2000, 3000)])


def grid(*tiers):
    return format_textgrid([Tier(name, [Segment(*span, "x")]) for name, span in tiers], 6)


@pytest.fixture
def folder(tmp_path):
    """Fills tmp_path/in: a name with text is that file, and one without is 6 s of sound."""

    def fill(*sounds, texts):
        for name in sounds:
            write_sound(tmp_path / "in" / name, np.tile(bursts(), 4), format="WAV")
        for name, text in texts.items():
            (path := tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        return tmp_path / "in", tmp_path / "data"

    return fill


def spans_of(data):
    found = {}
    for one in DataDirectory.load(data).utterances.values():
        found.setdefault(one.recording, []).append((one.start, one.end))
    return found


@pytest.mark.parametrize(
    ("sounds", "texts", "starts"),
    [
        (["r.wav", "cam.mp4"], {"r.eaf": ann(r_wav=0, cam_mp4=1000)}, {"r": 2, "cam": 3}),
        (["R.WAV"], {"r.eaf": ann(r_wav=500)}, {"R": 2.5}),
        (["R.WAV"], {"r.textgrid": grid(("Ann", (2, 3)))}, {"R": 2}),
        (["audio/r.wav"], {"elan/notes.eaf": ann(r_wav=500)}, {"audio/r": 2.5}),
        (["audio/r.flac"], {"elan/notes.eaf": ann(r_wav=500)}, {"audio/r": 2.5}),
        (["r.wav"], {"r.eaf": ann(take7_wav=1000)}, {"r": 3}),
        (["r.wav", "r.mp4"], {"r.eaf": ann(r_wav=0, r_mp4=1000)}, {"r": 2, "r.mp4": 3}),
        (["a b.wav"], {"x.eaf": eaf({"file:///C:/a%20b.wav": 0}, Ann=[(2000, 3000)])}, {"a_b": 2}),
        (
            ["wav/1/r.wav", "wav/2/r.wav"],
            {f"tg/{n}/r.TextGrid": grid(("Ann", (n, n + 1))) for n in (1, 2)},
            {"wav/1/r": 1, "wav/2/r": 2},
        ),
        (["r.wav"], {"r.eaf": eaf({}, Ann=[]), "r.TextGrid": grid(("Ann", (2, 3)))}, {"r": 2}),
        (
            ["r.wav"],
            {"r.TextGrid": grid(("Ann", (2, 2.5)), ("B", (2.5, 3))).replace('"B"', '"Ann"')},
            {"r": 2},
        ),
        (
            ["r.wav", "cam.mp4"],
            {"x.eaf": eaf({"r.wav": 0, "cam.mp4": 1000}), "r.TextGrid": grid(("Ann", (2, 3)))},
            {"r": 2, "cam": 3},
        ),
    ],
)
def test_an_excluded_speaker_is_left_out_of_every_recording(folder, tool, sounds, texts, starts):
    source, data = folder(*sounds, texts=texts)
    tool("import-data", "--exclude-speakers", "ann", source, data)
    assert spans_of(data) == {key: [(0, at), (at + 1, 6)] for key, at in starts.items()}


@pytest.mark.parametrize(
    ("sounds", "texts", "message"),
    [
        (["r.wav"], {"x.eaf": ann(gone_wav=0)}, "describes none of the recordings"),
        (["r.wav"], {"r.eaf": ann(r_wav=0), "far/x.eaf": "<ANNOT"}, "not a whole ELAN file"),
        (["r.wav"], {"r.eaf": ann(a_wav=0, b_mp4=700)}, "different offsets"),
        (["1/r.wav", "2/r.wav"], {"x.eaf": ann(r_wav=0)}, "may describe 1/r.wav or 2/r.wav"),
        (["r.wav", "new.mp4"], {"r.eaf": ann(r_wav=0, cam_mp4=0)}, "may now be new.mp4"),
    ],
)
def test_exclusion_fails_closed(folder, refusal, sounds, texts, message):
    source, data = folder(*sounds, texts=texts)
    said = refusal("import-data", "--exclude-speakers", "Ann", source, data)
    assert message in said and str(source / list(texts)[-1]) in said and not data.exists()


def test_excluded_time_has_no_line_and_pauses_are_silence(tmp_path, tool):
    sound = np.concatenate([bursts(), np.zeros(160_000), bursts()])
    source = write_folder(tmp_path / "in", r_eaf=eaf({}, Ann=[(4000, 5000)]))
    write_sound(source / "r.wav", sound)
    tool("import-data", "--exclude-speakers", "Ann", source, data := tmp_path / "data")
    write_folder(tmp_path, ctm="r-0000000 1 0 1 a\n")  # the second utterance was skipped
    tool("place-units", data, tmp_path / "ctm", tmp_path / "units")
    (_, first_end), (second_start, _) = spans_of(data)["r"]
    assert [
        (one.start, round(one.end, 2), one.label) for one in read_ctm(tmp_path / "units")["r"]
    ] == [
        (0, 1, "a"),
        (first_end, 4, "sil"),
        (5, second_start, "sil"),
    ]


def test_an_utterance_of_a_data_directory_that_overlaps_them_goes_too(tmp_path, tool):
    write_folder(
        tmp_path,
        wav_scp=f"r {write_sound(tmp_path / 'r.wav')}\n",
        segments="a r 0 0.6\nb r 0.5 1\nc r 1 -1\n",
        utt2spk="a Bo\nb Ann\nc Bo\n",
    )
    tool("import-data", "--exclude-speakers", "Ann", tmp_path, tmp_path / "data")
    assert list(DataDirectory.load(tmp_path / "data").utterances) == ["c"]
    assert (tmp_path / "data/skipped_files.txt").read_text().startswith("a overlaps")


def test_an_unaligned_annotation_is_no_utterance_but_is_kept_out(folder, tool):
    tiers = {"Ann": [(1000, 1500), None, (3000, 4000)], "Bo": [(4000, 5000)]}
    source, data = folder("r.wav", texts={"r.eaf": eaf({}, **tiers)})
    assert "1 annotation(s) that have no times" in tool(
        "import-data", "--tier", "Ann", source, data
    )
    assert spans_of(data) == {"r": [(1, 1.5), (3, 4)]}
    tool("import-data", "--exclude-speakers", "Ann", source, data)
    assert spans_of(data) == {"r": [(0, 1), (4, 6)]}


def test_overlapping_turns_keep_their_unshared_time(folder, tool):
    tiers = {"Bo": [(0, 4000)], "Ann": [(1000, 2000), (3500, 5000)], "gloss": [(0, 4000)]}
    source, data = folder("r.wav", texts={"r.eaf": eaf({}, **tiers)})
    said = tool("import-data", "--tier", "*", source, data)
    turns = [(u.start, u.end, u.speaker) for u in DataDirectory.load(data).utterances.values()]
    assert turns == [(0, 1, "Bo"), (2, 3.5, "Bo"), (4, 5, "Ann")]
    total = "1.5 s in which two people talk at once, which is all of 1 turn(s)"
    assert total in said and total in (data / "skipped_files.txt").read_text()


def test_a_tier_in_both_kinds_of_file_must_agree(folder, tool, refusal):
    same = grid(("Ann", (2, 3))).replace('"x"', '"words 0"')
    source, data = folder("r.wav", texts={"r.eaf": ann(), "r.TextGrid": same})
    tool("import-data", "--tier", "Ann", source, data)
    assert spans_of(data) == {"r": [(2, 3)]}
    folder(texts={"r.TextGrid": grid(("Ann", (1, 3)))})
    assert 'tier "Ann" differs' in refusal("import-data", "--tier", "Ann", source, data)


def test_times_before_zero_and_small_overlaps(folder, tool):
    text = '"ooTextFile" "TextGrid" -1 6 <exists> 1 "IntervalTier" "t" -1 6 2 -1 2.51 "a" 2.5 5 "b"'
    source, data = folder("r.wav", texts={"r.TextGrid": text})
    tool("import-data", "--tier", "t", source, data)
    assert spans_of(data) == {"r": [(0, 2.51), (2.51, 5)]}
