"""The audio that users bring."""

import struct
import tracemalloc
from fractions import Fraction

import av
import numpy as np
import pytest

from hsm.data.directory import DataDirectory
from hsm.errors import Unusable
from hsm.features.extract import extract
from hsm.features.mfcc import Mfcc, MfccStream
from hsm.io.audio import read_audio
from hsm.stats import Stats
from tests.builders import bursts, load_features, write_folder, write_sound

CLEAN = bursts()


def assert_is_the_clean_sound(path, tolerance, lead=0, gain=1):
    """A shift of one sample would give an error of 0.6."""
    found, expected = gain * read_audio(str(path), 16_000), np.pad(CLEAN, (lead, 0))
    assert 0 <= len(found) - len(expected) <= 1024  # AAC pads its last block
    assert np.linalg.norm(found[: len(expected)] - expected) < tolerance * np.linalg.norm(CLEAN)


@pytest.mark.parametrize(
    ("name", "rate", "options", "tolerance"),
    [
        *(("a.wav", rate, {}, 0.01) for rate in (8000, 11_025, 22_050, 44_100, 48_000, 96_000)),
        *(("a.wav", 16_000, {"subtype": kind}, 1e-3) for kind in ("PCM_24", "PCM_32", "FLOAT")),
        *(("a.wav", 16_000, {"subtype": kind}, 0.04) for kind in ("PCM_U8", "ULAW")),
        ("a.wav", 48_000, {"format": "WAVEX", "subtype": "PCM_24"}, 0.01),
        ("a.sph", 16_000, {"format": "NIST"}, 1e-3),
        ("a.flac", 44_100, {}, 0.01),
        ("really-flac.WAV", 16_000, {"format": "FLAC"}, 1e-3),
        ("a.ogg", 44_100, {}, 0.1),
        ("a.ogg", 48_000, {"subtype": "OPUS"}, 0.2),
        ("a.mp3", 44_100, {}, 0.1),
    ],
)
@pytest.mark.parametrize("gains", [[1], [1.5, 0.5]], ids=["mono", "stereo"])
def test_any_format_gives_the_same_sound(tmp_path, name, rate, options, tolerance, gains):
    path = write_sound(tmp_path / name, np.outer(bursts(rate), gains) / 1.5, rate, **options)
    assert_is_the_clean_sound(path, 1.5 * tolerance, gain=1.5)


def write_movie(path, codec, video, delay=0.0):
    with av.open(path, "w") as container:
        sound = container.add_stream(codec, 48_000, layout="stereo")
        if video:
            picture = container.add_stream("mpeg4", 10, width=16, height=16)
            for frame in [*(av.VideoFrame(16, 16, "yuv420p") for _ in range(20)), None]:
                container.mux(picture.encode(frame))
        samples = np.tile(bursts(48_000).astype(np.float32), (2, 1))
        frame = av.AudioFrame.from_ndarray(samples, "fltp", "stereo")
        frame.rate, frame.time_base, frame.pts = 48_000, Fraction(1, 48_000), int(48_000 * delay)
        container.mux(sound.encode(frame) + sound.encode(None))
    return path


@pytest.mark.parametrize(
    ("name", "codec", "video", "delay"),
    [
        ("a.m4a", "aac", False, 0),
        ("a.mp4", "aac", True, 0),
        ("a.mkv", "flac", True, 0),
        ("late.mkv", "flac", True, 0.5),
        ("late.mov", "pcm_s16le", True, 0.5),
    ],
)
def test_m4a_and_video(tmp_path, name, codec, video, delay):
    movie = write_movie(tmp_path / name, codec, video, delay)
    assert_is_the_clean_sound(movie, 0.15, lead=int(16_000 * delay))


def test_one_channel_can_be_chosen(tmp_path):
    path = str(write_sound(tmp_path / "a.wav", np.outer(CLEAN, [0, 1])))
    np.testing.assert_allclose(read_audio(path, 16_000, channel=2), CLEAN, atol=1e-4)
    with pytest.raises(Unusable, match="no channel 3"):
        read_audio(path, 16_000, channel=3)


@pytest.mark.parametrize("size", [0, 1000, 48_002, 10**7, 2**32 - 1])
def test_wrong_sizes_in_a_wav_header_lose_no_sample(tmp_path, size):
    path = write_sound(tmp_path / "a.wav")
    expected, data = read_audio(str(path), 16_000), bytearray(path.read_bytes())
    data[4:8] = data[40:44] = struct.pack("<I", size)
    path.write_bytes(data)
    for source in (str(path), f"cat {path} |"):
        np.testing.assert_array_equal(read_audio(source, 16_000), expected)


def test_tags_after_the_samples_are_not_sound(tmp_path):
    path = write_sound(tmp_path / "a.wav")
    path.write_bytes(path.read_bytes() + b"LIST" + struct.pack("<I", 104) + b"INFO" + bytes(100))
    assert len(read_audio(str(path), 16_000)) == len(CLEAN)


def test_unusable_files_are_skipped_and_listed_up_to_a_share(tmp_path, tool, refusal):
    good = write_sound(tmp_path / "good.wav")
    flac = write_sound(tmp_path / "whole.flac").read_bytes()
    write_folder(
        tmp_path,
        empty_wav=b"",
        header_wav=good.read_bytes()[:44],
        junk_wav=np.random.default_rng(0).bytes(5000),
        cut_flac=flac[:30],
    )
    write_sound(tmp_path / "short.wav", CLEAN[:200])
    write_sound(tmp_path / "nan.wav", CLEAN * np.nan, subtype="FLOAT")
    reasons = {
        "empty.wav": "is empty",
        "header.wav": "holds no samples",
        "junk.wav": "not audio",
        "cut.flac": "corrupt",
        "short.wav": "shorter than 50 ms",
        "nan.wav": "not numbers",
    }

    def arguments(good_count):
        lines = [f"{name} {tmp_path / name}\n" for name in reasons]
        lines += [f"good{index} {good}\n" for index in range(good_count)]
        return write_folder(tmp_path / "data", wav_scp="".join(lines)), f"ark:{tmp_path}/a.ark"

    assert "6 of 59 utterances are unusable" in refusal("compute-mfcc", *arguments(53))
    assert not (tmp_path / "a.ark").exists()
    *listed, summary = tool("compute-mfcc", *arguments(54)).splitlines()
    assert summary == "Computed 54 utterances, skipped 6"
    for line, name in zip(listed, sorted(reasons), strict=True):
        assert line.startswith(f"skipped {name}: ") and reasons[name] in line


@pytest.mark.parametrize("names", [["silent"], ["constant"], ["silent", "constant", "clipped"]])
def test_silence_constants_and_clipping_stay_finite(tmp_path, tool, names, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sounds = {"silent": 0 * CLEAN, "constant": 0 * CLEAN + 0.5, "clipped": np.sign(CLEAN)}
    write_folder(
        tmp_path,
        wav_scp="".join(f"{n} {write_sound(tmp_path / f'{n}.wav', sounds[n])}\n" for n in names),
        utt2spk="".join(f"{name} {name}\n" for name in names),
    )
    tool("compute-mfcc", ".", "ark:mfcc")
    tool("compute-cmvn", "--utt2spk", "utt2spk", "ark:mfcc", "ark:cmvn")
    tool("make-feats", "ark:cmvn", "ark:mfcc", "ark:feats")
    for features in ("ark:feats", "ark:mfcc"):
        tool("init-units", "--max-units", 5, features, "model")
        for _ in range(4):
            tool("acc-stats", "model", features, "stats")  # refuses features that are not finite
            stats = Stats.load(tmp_path / "stats")
            assert stats.occupancy.sum() == pytest.approx(150 * len(names), rel=1e-3)
            tool("update", "model", "stats", "model")


def test_segments_come_from_one_decoding_in_bounded_memory(tmp_path):
    path = write_sound(tmp_path / "long.wav", np.tile(CLEAN, 400))
    samples = read_audio(str(path), 16_000)
    spans = {"a": (0, 2), "b": (1.5, 40.25), "c": (590, -1), "d": (599, 600.2), "e": (599, 602)}
    write_folder(
        tmp_path,
        wav_scp=f"r echo >>{tmp_path}/decodings; cat {path} |\n",
        segments="".join(f"{key} r {start} {end}\n" for key, (start, end) in spans.items()),
    )
    tracemalloc.start()
    found = dict(extract(DataDirectory.load(tmp_path), lambda: MfccStream(Mfcc())))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < samples.nbytes / 3
    assert (tmp_path / "decodings").read_text() == "\n"
    assert "past the end" in str(found.pop("e"))
    assert sorted(found) == list("abcd")
    for key, features in found.items():
        start, end = (None if time < 0 else round(16_000 * time) for time in spans[key])
        np.testing.assert_allclose(features, Mfcc()(samples[start:end]), atol=2e-3)


def test_odd_paths_and_equal_file_names(tmp_path, tool):
    folders = ["two words", 'it\'s "x"', "$HOME `a` $(b)", "mbòshi", "a,b:12", "x[0:1]"]
    lines = [
        f"{index} {write_sound(tmp_path / name / 'same.wav', CLEAN[: 1600 * (index + 1)])}\n"
        for index, name in enumerate(folders)
    ]
    for name in folders:
        data = write_folder(tmp_path / name, wav_scp="".join(lines))
        tool("compute-mfcc", data, f"ark,scp:{data}/mfcc.ark,{data}/mfcc.scp")
        lengths = [len(one) for one in load_features(f"scp:{data}/mfcc.scp").values()]
        assert lengths == [10, 20, 30, 40, 50, 60]


@pytest.mark.parametrize("pipeline", ["", "| cat "])
def test_a_failing_command_in_wav_scp_is_an_error(tmp_path, refusal, pipeline):
    command = f"(cat {write_sound(tmp_path / 'a.wav')}; echo no key >&2; exit 3) {pipeline}|"
    write_folder(tmp_path, wav_scp=f"a {command}\n")
    assert "status 3: no key" in refusal("compute-mfcc", tmp_path, f"ark:{tmp_path}/a.ark")


def test_features_do_not_depend_on_the_job_or_the_order(tmp_path, tool):
    sounds = [write_sound(tmp_path / f"{rate}.wav", rate=rate) for rate in (8000, 44_100, 16_000)]
    results = []
    for order in (sounds, sounds[::-1], sounds[1:2]):
        write_folder(tmp_path, wav_scp="".join(f"{i} {path}\n" for i, path in enumerate(order)))
        tool("compute-mfcc", tmp_path, f"ark:{tmp_path}/a.ark")
        results.append(
            dict(zip(order, load_features(f"ark:{tmp_path}/a.ark").values(), strict=True))
        )
    for result in results[1:]:
        for path, features in result.items():
            np.testing.assert_array_equal(features, results[0][path])
