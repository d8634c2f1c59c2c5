"""Every recording whole, and at its true time."""

import struct
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest
from scipy.signal import correlate

from hsm.io.audio import Audio, read_audio
from hsm.recordings.pauses import find_speech
from tests.builders import write_folder, write_sound
from tests.conftest import require_program, run

RATE = 16_000
NOISE = np.convolve(np.random.default_rng(0).normal(0, 0.03, 10 * RATE), np.ones(8), "same")
PICTURE = "-f", "lavfi", "-i", "color=s=32x32:r=25:d=10"


@pytest.fixture
def encode(tmp_path):
    require_program("ffmpeg")
    source = write_sound(tmp_path / "source.wav", NOISE)

    def call(name, *options):
        run("ffmpeg", "-nostdin", "-v", "error", "-i", source, *options, tmp_path / name)
        return tmp_path / name

    return call


def heard(path, channel=None):
    """When the noise's ninth second starts in the file's last part, and the remark on the file."""
    audio = Audio(str(path), RATE, channel)
    samples = np.concatenate(list(audio))
    tail = len(samples) - 4 * RATE
    start = tail + correlate(samples[tail:], NOISE[8 * RATE : 9 * RATE], "valid").argmax()
    return start / RATE, audio.remark


@pytest.mark.parametrize("suffix", ["mp3", "ogg", "opus", "flac", "wav"])
@pytest.mark.parametrize("second", [(), ("-ar", 48_000, "-ac", 2)], ids=["alike", "unlike"])
def test_files_joined_end_to_end(encode, suffix, second):
    first, other = encode(f"a.{suffix}"), encode(f"b.{suffix}", *second)
    first.write_bytes(first.read_bytes() + other.read_bytes())
    assert heard(first) == (pytest.approx(18, abs=0.001), "")


def test_an_mp3_of_variable_rate_without_a_length(encode):
    quiet_end = "-af", "volume=0:enable='between(t,1,8)'"
    path = encode("a.mp3", *quiet_end, "-ar", 44_100, "-q:a", 4, "-write_xing", 0)
    assert heard(path) == (pytest.approx(8, abs=0.03), "")


def test_a_streamed_flac(encode, tmp_path):
    command = f"ffmpeg -nostdin -v error -i {tmp_path}/source.wav -f flac - |"
    np.testing.assert_allclose(read_audio(command, RATE), NOISE, atol=1e-4)


@pytest.mark.parametrize("suffix", ["mp4", "mts", "webm", "mkv"])
def test_a_gap_in_a_films_sound_stays_a_gap(encode, suffix):
    start, remark = heard(encode(f"a.{suffix}", *PICTURE, "-af", "aselect='not(between(t,3,6))'"))
    assert start == pytest.approx(8, abs=0.035) and remark.startswith("lacks 2.9")


def test_sound_that_runs_slow_keeps_up_with_the_picture(encode):
    path = encode(
        "a.mkv", *PICTURE, "-af", "asetnsamples=160,asetpts=0.97*PTS", "-c:a", "pcm_s16le"
    )
    assert len(read_audio(str(path), RATE)) / RATE == pytest.approx(9.7, abs=0.03)


@pytest.mark.parametrize("suffix", ["mp3", "ogg", "flac"])
def test_a_damaged_stretch_shifts_nothing_and_is_listed(encode, suffix, tool, tmp_path):
    data = bytearray((path := encode(f"a.{suffix}")).read_bytes())
    data[len(data) // 3 : len(data) // 3 + 3000] = bytes(3000)
    path.write_bytes(data)
    assert heard(path)[0] == pytest.approx(8, abs=0.05)
    write_folder(tmp_path, wav_scp=f"r {path}\n")
    assert "r:sound lacks" in tool("compute-mfcc", tmp_path, f"ark:{tmp_path}/a.ark")


def test_channels_count_on_through_the_tracks(encode):
    silent = "-f", "lavfi", "-i", "anullsrc=cl=stereo:d=10"
    path = encode("a.mov", *silent, "-map", 1, "-map", 0, "-c:a", "pcm_s16le")
    assert heard(path, channel=3) == (8, "")
    assert "2 sound tracks" in heard(path)[1] and "--channel 3" in heard(path)[1]


@pytest.fixture
def in_memory():
    """A folder where reading a sparse file's holes does not fill the page cache."""
    with tempfile.TemporaryDirectory(dir="/dev/shm" if sys.platform == "linux" else None) as folder:
        yield Path(folder)


def test_a_wav_over_4_gib(in_memory):
    """Its header has the size modulo 2^32. The file is sparse, with the noise at its end."""
    path = write_sound(in_memory / "a.wav", np.zeros(8), subtype="DOUBLE")
    header = path.read_bytes()[:-64]
    with path.open("wb") as file:
        file.write(header[:-4] + struct.pack("<I", NOISE.nbytes))
        file.seek(len(header) + 2**32)
        file.write(NOISE.tobytes())
    count = 0
    for block in Audio(str(path), RATE):
        count += len(block)
    assert count == 2**29 + len(NOISE)
    np.testing.assert_allclose(block[-100:], NOISE[-100:], atol=1e-6)


@pytest.mark.parametrize("gains", [[1, -1], [0, 1, -1]])
def test_channels_in_opposite_phase_do_not_cancel(tmp_path, gains):
    found = read_audio(str(write_sound(tmp_path / "a.wav", np.outer(NOISE, gains))), RATE)
    np.testing.assert_allclose(found, NOISE * 2 / len(gains), atol=1e-4)


def test_a_clip_cut_tightly_is_speech():
    vowel = 0.3 * np.sign(np.sin(2 * np.pi * 140 * np.arange(4000) / RATE))
    assert find_speech([vowel]).spans == [(0, 0.25)]
    assert not find_speech([vowel / 1000]).spans


def test_a_rarer_suffix_is_read_or_named(encode, tmp_path, tool):
    folder = write_folder(tmp_path / "in", a_xyz="?", b_xyz="?", notes_txt="?")
    encode("in/clip.MOD", *PICTURE, "-af", "tremolo=1:1", "-f", "vob", "-c:a", "ac3")
    tool("import-data", folder, tmp_path / "data")
    assert "clip.MOD" in (tmp_path / "data/wav.scp").read_text()
    (line,) = (tmp_path / "data/skipped_files.txt").read_text().splitlines()
    assert line.startswith("a.xyz is ignored for its suffix (and 1 more)")
