"""Archives, models and stats that are truncated, altered or do not belong together."""

import pickle
import re
import struct
import tracemalloc
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from kaldiio import save_ark

from hsm.errors import HsmError
from hsm.features.archives import MAX_MAGNITUDE, FeatureReader
from hsm.frontends.base import Given
from hsm.inference.graphs import phone_loop
from hsm.inference.trellis import Trellis
from hsm.io.tensors import load_tensors, save_tensors
from hsm.model import Model
from hsm.stats import Stats, sum_stats_files
from tests.builders import random_features, random_model, save_features, stats_of, write_folder

MODEL = random_model(front_end=Given({"normalise": "speaker"}))
FEATURES = random_features()
ARCHIVE_OPTIONS = {"binary": {}, "text": {"text": True}} | {
    f"compressed{method}": {"compression_method": method} for method in (2, 3, 5)
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    MODEL.save(folder / "model")
    stats_of(MODEL, FEATURES, label="1/1").save(folder / "stats")
    for name, options in ARCHIVE_OPTIONS.items():
        save_ark(str(folder / name), FEATURES, **options)
    return folder


@pytest.fixture
def accumulate(folder, tmp_path, refusal):
    """The line with which hsm-acc-stats refuses some features."""

    def call(rspecifier, *options):
        line = refusal("acc-stats", *options, folder / "model", rspecifier, tmp_path / "out")
        assert not (tmp_path / "out").exists()
        return line

    return call


def test_a_failing_command_in_an_rspecifier(folder, accumulate):
    for output in ("true", f"cat {folder}/binary", f"head -c 30 {folder}/binary"):
        assert "status 7: oops" in accumulate(f"ark:{output}; echo oops >&2; exit 7 |")


def test_a_pickled_record_is_refused_unread(tmp_path, accumulate):
    class Trap:
        def __reduce__(self):
            return open, (str(tmp_path / "sprung"), "w")

    write_folder(tmp_path, a=b"key PKL" + pickle.dumps(Trap()), scp=f"key {tmp_path}/a:4\n")
    for rspecifier in (f"ark:{tmp_path}/a", f"scp:{tmp_path}/scp"):
        assert "key: is a pickled record" in accumulate(rspecifier)
    assert not (tmp_path / "sprung").exists()


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        (np.full((9, 3), np.nan, np.float32), "frame 0 holds NaN"),
        (np.full((9, 3), 1e300), "frame 0 holds NaN, infinity or a value beyond"),
        (np.zeros((9, 4), np.float32), "has dimension 4, where 3"),
        (np.zeros(3, np.float32), "is not a matrix"),
    ],
)
def test_bad_features_are_named_by_file_and_key(tmp_path, accumulate, matrix, message):
    save_features(tmp_path / "a.ark", FEATURES | {"bad": matrix})
    assert f"{tmp_path}/a.ark: bad: {message}" in accumulate(f"scp:{tmp_path}/a.scp")


def test_no_features_and_repeated_ones(folder, accumulate):
    assert "holds no features" in accumulate("ark:/dev/null")
    assert "utt0 appears twice" in accumulate(f"ark:cat {folder}/binary {folder}/text |")
    assert "is not a Kaldi specifier" in accumulate(folder / "binary")


def test_features_with_other_settings(folder, tmp_path, accumulate, tool):
    other = save_features(tmp_path / "a.ark", FEATURES, {"normalise": "utterance"})
    assert "made with normalise=utterance, where normalise=speaker" in accumulate(other)
    # Written again without settings, they are checked for dimension only.
    tool("acc-stats", folder / "model", save_features(tmp_path / "a.ark", FEATURES), tmp_path / "s")


def test_an_utterance_too_short_for_its_transcript_is_skipped(folder, tmp_path, tool, accumulate):
    write_folder(tmp_path, text="utt0 w\nutt1 w w\nutt2 w w w w w\n", lexicon="w b\n")
    options = "--text", tmp_path / "text", "--lexicon", tmp_path / "lexicon"
    assert "1 of 3 utterances are unusable" in accumulate(f"ark:{folder}/binary", *options)
    options += "--skipped", tmp_path / "skipped"
    tool("acc-stats", *options, folder / "model", f"ark:{folder}/binary", tmp_path / "stats")
    assert (tmp_path / "skipped").read_text() == "utt2 has 12 frames, and needs at least 15\n"
    assert Stats.load(tmp_path / "stats").frames == 20 + 31


def test_stats_that_do_not_belong_together(tmp_path, refusal, monkeypatch):
    monkeypatch.chdir(tmp_path)
    MODEL.save(tmp_path / "model")
    for name, model, key, label in [
        ("a", MODEL, "utt0", "1/2"),
        ("b", MODEL, "utt1", "2/2"),
        ("copy", MODEL, "utt0", ""),
        ("again", MODEL, "utt2", "2/2"),
        ("unsplit", MODEL, "utt2", "1/1"),
        ("later", replace(MODEL, iteration=4), "utt1", "2/2"),
    ]:
        stats_of(model, {key: FEATURES[key]}, label=label).save(tmp_path / name)
    for parts, message in {
        "a": "job 2 of 2 are missing",
        "a b copy": "copy: holds the same utterances as a",
        "a b again": "again: job 2/2 is given twice",
        "a b unsplit": "count utterances twice",
        "a later": r"later: comes from another model \(\w+, iteration 4\) than a",
        "later": "than the model",
        "model": "is an hsm-model file, not an hsm-stats file",
    }.items():
        assert re.search(message, refusal("update", "model", *parts.split(), "new"))
    assert "name the total first" in refusal("sum-stats", "a", "b")


def test_stats_files_are_summed_in_constant_memory(tmp_path):
    model = random_model(dimension=400)
    stats = stats_of(model, random_features(dimension=400))
    for job in range(100):
        replace(stats, jobs={str(job): f"{job + 1}/100"}).save(tmp_path / str(job))
    tracemalloc.start()
    total = sum_stats_files(tmp_path.iterdir())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    total.check_for(model.acoustic, model.fingerprint, 0, "total")
    np.testing.assert_array_equal(total.second_order, 100 * stats.second_order)
    assert peak < 10 * (tmp_path / "0").stat().st_size


@pytest.mark.parametrize("name", ARCHIVE_OPTIONS)
def test_an_archive_cut_anywhere_gives_whole_records_or_an_error(folder, tmp_path, name):
    data, whole = (folder / name).read_bytes(), dict(FeatureReader(f"ark:{folder / name}"))
    accepted = set()
    for size in range(0, len(data), 7 if name == "text" else 1):
        (tmp_path / "cut").write_bytes(data[:size])
        try:
            found = dict(FeatureReader(f"ark:{tmp_path}/cut"))
        except HsmError as error:
            assert f"{tmp_path}/cut" in str(error)
        else:
            accepted.add(size)
            assert all(np.array_equal(matrix, whole[key]) for key, matrix in found.items())
    assert len(accepted) < len(FEATURES)


@pytest.mark.parametrize("kind", [b"FM ", b"DM ", b"CM ", b"CM2 ", b"CM3 "])
@pytest.mark.parametrize("size", [(2**31 - 1, 2**31 - 1), (2**14, 2**14), (-3, -4), (0, 2**27)])
def test_a_huge_stated_size_allocates_nothing(tmp_path, kind, size):
    compressed = struct.pack("<ffii", 0, 1, *size)
    header = compressed if b"C" in kind else struct.pack("<BiBi", 4, size[0], 4, size[1])
    (tmp_path / "a").write_bytes(b"key \0B" + kind + header + bytes(200))
    tracemalloc.start()
    with pytest.raises(HsmError):
        list(FeatureReader(f"ark:{tmp_path}/a"))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2**25


def damaged(draw, original):
    """Some bytes overwritten, mostly near the start, where headers are; and perhaps cut short."""
    data = bytearray(original)
    places = st.integers(0, 40) | st.integers(0, len(data) - 1)
    for place, new in draw(st.lists(st.tuples(places, st.binary(max_size=4)), max_size=3)):
        data[place : place + len(new)] = new
    return bytes(data[: draw(st.none() | places)])


@settings(max_examples=300)
@given(st.sampled_from(list(ARCHIVE_OPTIONS)), st.data())
def test_an_altered_archive_is_refused_or_gives_usable_features(folder, name, data):
    (folder / "altered").write_bytes(damaged(data.draw, (folder / name).read_bytes()))
    with suppress(HsmError):
        features = dict(FeatureReader(f"ark:{folder}/altered", MODEL.acoustic.dimension))
        stats = stats_of(MODEL, features)
        assert stats.occupancy.sum() == pytest.approx(stats.frames, rel=1e-3)


@settings(max_examples=200)
@given(st.sampled_from([("model", Model), ("stats", Stats)]), st.data())
def test_a_damaged_model_or_stats_file_is_never_misread(folder, kind, data):
    name, reader = kind
    (folder / "altered").write_bytes(damaged(data.draw, (folder / name).read_bytes()))
    try:
        reader.load(folder / "altered").save(folder / "again")
    except HsmError as error:
        assert str(error).startswith(f"{folder}/altered: ")
    else:
        assert (folder / "again").read_bytes() == (folder / name).read_bytes()


json_values = st.recursive(
    st.none() | st.integers() | st.just(10**400) | st.floats() | st.text("1/9a ", max_size=12),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("ab"), inner, max_size=2),
    max_leaves=3,
)


def forge(draw, source, kind, target):
    """Change one part of a file, and give it a right checksum."""
    header, tensors, *_ = load_tensors(source, kind)
    name = draw(st.sampled_from(sorted(header) + 3 * sorted(tensors)))
    if name in header:
        header[name] = draw(json_values)
    else:
        old = tensors.pop(name)
        changed = old.copy()
        values = st.integers(-(2**63), 2**63 - 1) | st.integers(-1, 9)
        if old.dtype.kind == "f":
            values = st.floats(width=32) | st.floats(-1e15, 1e15) | st.floats(-20, 20)
        changed.flat[draw(st.integers(0, old.size - 1))] = draw(values)
        shapes = [old[1:], old[:0], old[..., :1], old[None], old.T, old.sum()]
        with np.errstate(all="ignore"):
            types = [old.astype(dtype) for dtype in (bool, "i1", "u8", "f2", "f4")]
        new = draw(st.just(changed) | st.sampled_from([None, *shapes, *types]))
        tensors |= {} if new is None else {name: np.array(new)}
    save_tensors(target, kind, header, tensors)


@settings(max_examples=400)
@given(st.data(), st.sampled_from([1, MAX_MAGNITUDE / 5]))
def test_a_forged_model_is_refused_or_keeps_the_kernels_sound(folder, data, loudness):
    forge(data.draw, folder / "model", "model", folder / "forged")
    features = FEATURES["utt1"] * np.float32(loudness)
    with suppress(HsmError):
        model = Model.load(folder / "forged")
        stats = stats_of(model, {"key": features[:, : model.acoustic.dimension]})
        assert np.isfinite(stats.log_evidence)
        assert stats.occupancy.sum() == pytest.approx(len(features), rel=1e-3)
        (block,) = Trellis(phone_loop(model.acoustic), features, best_only=True).blocks()
        assert sorted(block.posteriors.frame) == list(range(len(features)))


@settings(max_examples=300)
@given(st.data())
def test_forged_stats_are_refused_or_fit_the_model(folder, data):
    forge(data.draw, folder / "stats", "stats", folder / "forged")
    good = Stats.load(folder / "stats")
    with suppress(HsmError):
        sum_stats_files([folder / "stats", folder / "forged"])
    with suppress(HsmError):
        stats = Stats.load(folder / "forged")
        stats.check_for(MODEL.acoustic, MODEL.fingerprint, 0, "forged")
        total = stats + good
        assert np.isfinite(total.first_order / total.occupancy[:, None] + total.log_evidence).all()
        assert stats.first_order.shape == good.first_order.shape
