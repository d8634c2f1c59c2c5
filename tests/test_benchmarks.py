"""Today's benchmarks and their formats, against discophon, fastabx and lhotse themselves."""

import json
import shutil
import subprocess
from types import SimpleNamespace

import numpy as np
import pytest

from hsm.data.directory import DataDirectory
from hsm.errors import HsmError
from hsm.io.audio import read_audio
from hsm.io.ctm import Segment, format_ctm, read_ctm
from tests.builders import bursts, write_folder, write_sound
from tests.conftest import error_of, require_program, run
from tests.projects import joined

QUICK = "--config", "tests/tiny.conf", "--model", "hmm", "--max-units", 30, "--nj", 1


@pytest.fixture(scope="module")
def bench(corpora, mboshi, tmp_path_factory):
    """One long recording of Mboshi in lhotse's manifests, with a reference timed by recording."""
    import lhotse

    root = tmp_path_factory.mktemp("bench")
    samples, spans = joined(mboshi[:60])
    recording = lhotse.Recording.from_file(write_sound(root / "story.wav", samples))
    lhotse.RecordingSet([recording]).to_file(root / "data_recordings_dev.jsonl.gz")
    lhotse.SupervisionSet(
        [
            lhotse.SupervisionSegment(f"u{n:02}", "story", start, end - start, speaker=f"s{n % 2}")
            for n, (start, end) in enumerate(np.round(spans, 2).tolist())
        ]
    ).to_file(root / "data_supervisions_dev.jsonl.gz")
    truth = sorted(read_ctm(corpora / "targets/mboshi_dev/limsi.ctm").items())[:60]
    placed = [
        Segment(one.start + round(start, 2), one.end + round(start, 2), one.label)
        for (start, _), (_, line) in zip(spans, truth, strict=True)
        for one in line
    ]
    (root / "recording.ctm").write_text(format_ctm("story", placed))
    (root / "utterances.ctm").write_text(
        "".join(format_ctm(f"u{n:02}", one[1]) for n, one in enumerate(truth))
    )
    command = [
        "./run.sh",
        *QUICK,
        "--target",
        root / "data_recordings_dev.jsonl.gz",
        "--stop-stage",
        8,
    ]
    exp = tmp_path_factory.mktemp("runs") / "first"
    scores = json.loads(run(*command, "--exp", exp, "--ref", root / "recording.ctm").stdout)
    return SimpleNamespace(root=root, exp=exp, command=command, scores=scores)


def test_a_reference_by_recording_scores_as_one_by_utterance(bench):
    direct = json.loads(
        run("hsm-score", bench.root / "utterances.ctm", bench.exp / "units.ctm").stdout
    )
    assert bench.scores["nmi"] > 20 and direct == bench.scores


def test_a_reference_of_other_ids_is_refused_before_any_work(bench, tmp_path):
    (tmp_path / "ref.ctm").write_text("tale 1 0 1 a\n")
    line = error_of(*bench.command, "--exp", tmp_path / "exp", "--ref", tmp_path / "ref.ctm")
    assert '"tale" is neither an utterance nor a recording' in line
    assert not (tmp_path / "exp/data").exists()


def test_neighbours_share_features_and_stay_whole_without_each_other(bench, tmp_path):
    def start(name, *more):
        command = map(str, [*bench.command, "--exp", tmp_path / name, *more])
        return subprocess.Popen(list(command), stderr=subprocess.PIPE, text=True)

    said = [one.communicate()[1] for one in [start("a", "--seed", 1), start("b")]]
    assert sum("sharing the features" in one for one in said) == 1
    archives = [tmp_path / name / "data/target/mfcc/1/mfcc.ark" for name in "ab"]
    assert archives[0].samefile(archives[1])
    assert (
        "sharing" not in start("c", "--exclude-speakers", "s0", "--stop-stage", 4).communicate()[1]
    )
    for gone, kept in ("ab", "ba")["sharing" in said[0] :][:1]:
        shutil.rmtree(tmp_path / gone)
        run(*bench.command, "--exp", tmp_path / kept, "--stage", 5, "--seed", 0)
        assert (tmp_path / kept / "units.ctm").read_text() == (bench.exp / "units.ctm").read_text()


def test_scores_are_discophons_and_fastabx_reads_the_export(bench, tool, tmp_path):
    from discophon.abx import continuous_abx
    from discophon.data import read_gold_annotations, read_submitted_units
    from discophon.evaluate import phoneme_discovery

    tool("export-benchmark", "--ref", bench.root / "recording.ctm", bench.exp, tmp_path)
    files = tmp_path / "gold.txt", tmp_path / "units.jsonl"
    ours = json.loads(run("hsm-score", *files).stdout)
    gold, units = read_gold_annotations(files[0]), read_submitted_units(files[1])
    size = len({*phones for phones in gold.values()})
    assert ours["nmi"] == bench.scores["nmi"] and ours["units"] < size
    for kind, names in {
        "many-to-one": "pnmi per mapped_f_score mapped_r_value",
        "one-to-one": "pnmi one_to_one_per one_to_one_f_score one_to_one_r_value",
    }.items():
        theirs = phoneme_discovery(
            units, gold, kind=kind, n_units=size, n_phonemes=size - 1, step_units=10
        )
        assert [ours[name] / 100 for name in names.split()] == pytest.approx(
            list(theirs.values()), abs=6e-5
        )
    errors = continuous_abx(tmp_path / "triphone.item", tmp_path / "features", frequency=100)
    assert errors["within_speaker"] < 0.4


def test_the_bitrate_of_four_equal_units_ten_times_a_second(tmp_path):
    labels = np.repeat([0, 1, 2, 3] * 5, 10).tolist()
    write_folder(
        tmp_path, ref_ctm="a 1 0 2 x\n", units_jsonl=json.dumps({"file": "a", "units": labels})
    )
    files = tmp_path / "ref.ctm", tmp_path / "units.jsonl"
    assert json.loads(run("hsm-score", *files).stdout)["bitrate"] == 20
    assert "2.01 times as long" in error_of("hsm-score", "--frame-rate", 50, *files)
    run("hsm-score", "--frame-rate", 50, "--any-length", *files)


def test_times_that_are_all_halved_are_refused(bench, tmp_path, refusal):
    lines = read_ctm(bench.exp / "units.ctm")
    halved = (
        format_ctm(key, [Segment(a / 2, b / 2, c) for a, b, c, _ in line])
        for key, line in lines.items()
    )
    (tmp_path / "ctm").write_text("".join(halved))
    assert "--frame-shift" in refusal("score", bench.root / "utterances.ctm", tmp_path / "ctm")


def test_cuts_keep_their_times_and_channels(tmp_path):
    import lhotse

    require_program("ffmpeg")
    samples = np.column_stack([bursts(seconds=3), bursts(seconds=3)[::-1]])
    recording = lhotse.Recording.from_file(write_sound(tmp_path / "a call.wav", samples))
    said = lhotse.SupervisionSegment("hello", recording.id, 0.25, 0.5, channel=1, speaker="Ann B")
    cut = lhotse.MonoCut("cut", 1.0, 1.5, 1, [said], recording=recording)
    lhotse.CutSet([cut]).to_file(path := tmp_path / "cuts.jsonl.gz")
    data = DataDirectory.load(path)
    one = data.utterances["hello"]
    assert (one.speaker, one.start, one.end) == ("Ann_B", 1.25, 1.75)
    ours = read_audio(data.recordings[one.recording], 16_000)[20_000:28_000]
    np.testing.assert_allclose(ours, cut.load_audio()[0, 4000:12_000], atol=1e-4)

    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(HsmError, match="not a whole lhotse manifest"):
        DataDirectory.load(path)
    lhotse.CutSet([cut.perturb_speed(1.1)]).to_file(path)
    with pytest.raises(HsmError, match="save_audios"):
        DataDirectory.load(path)
