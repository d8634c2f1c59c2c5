"""The passes that the time goes into: beside peers, and at other shapes."""

import time
from itertools import islice
from pathlib import Path

import numpy as np
from hmmlearn.hmm import GMMHMM
from threadpoolctl import threadpool_limits

from benchmarks import kaldi
from benchmarks.timing import lengths_of, measure, print_heading, print_row, seconds_of_g
from benchmarks.workload import Workload
from hsm.features.archives import FeatureReader
from hsm.io.archive import write_archive
from hsm.model import Model

_NOWHERE = "ark:/dev/null"
_RUNS = 3  # the best counts, as for G
_HOUR = 360_000  # frames


def _best(*command: object) -> float:
    return min(measure(*command).seconds for _ in range(_RUNS))


def beside_peers(work: Workload) -> None:
    data, tenth, out = work.features("all"), work.features("tenth"), work.folder / "out"
    loop, monophones, feats = work.loop(), work.monophones(), f"scp:{data}/feats.scp"
    lengths = lengths_of(data)
    g, tenfold = seconds_of_g(lengths), sum(lengths) / sum(lengths_of(tenth))
    print(f"{sum(lengths)} frames; G is {1e6 * g / sum(lengths):.2f} µs a frame")
    print_heading("Pass", "CPU s", "G", "Peer", "Its G", "Times as fast")

    def row(name: str, ours: float, peer: str, theirs: float) -> None:
        print_row(
            name,
            f"{ours:.1f}",
            f"{ours / g:.2f}",
            peer,
            f"{theirs / g:.1f}",
            f"{theirs / ours:.1f}",
        )

    ours = _best("hsm-acc-stats", loop, feats, out)
    row(
        "`hsm-acc-stats`, phone loop",
        ours,
        "hmmlearn",
        _hmmlearn(Model.load(loop), feats) * sum(lengths),
    )

    folder, model = work.folder / "kaldi", Model.load(monophones)
    converted = kaldi.convert_model(model, folder)
    kaldi.compile_transcripts(model.topology, data, folder)
    transcripts = "--text", data / "text", "--lexicon", data / "lexicon.txt"
    ours = _best("hsm-acc-stats", *transcripts, monophones, feats, out)
    peer = "`gmm-align-compiled` and `gmm-acc-stats-ali`"
    row("`hsm-acc-stats`, transcripts", ours, peer, kaldi.training_pass(converted, data, folder))

    model = Model.load(loop)
    inputs = kaldi.convert_model(model, folder), kaldi.write_loop(model, folder / "loop.fst")
    theirs = _best(
        "gmm-decode-faster", "--acoustic-scale=1", *inputs, f"scp:{tenth}/feats.scp", _NOWHERE
    )
    row(
        "`hsm-decode`",
        _best("hsm-decode", loop, feats, out),
        "`gmm-decode-faster`",
        theirs * tenfold,
    )

    mfcc = "compute-mfcc-feats", "--snip-edges=false", "--dither=0", "--use-energy=false"
    theirs = _best(*mfcc, f"scp:{data}/wav.scp", _NOWHERE)
    row(
        "`hsm-compute-mfcc`",
        _best("hsm-compute-mfcc", data, _NOWHERE),
        "`compute-mfcc-feats`",
        theirs,
    )

    joined = np.concatenate([matrix for _, matrix in FeatureReader(f"scp:{tenth}/feats.scp")])
    with write_archive(f"ark:{work.folder}/hour.ark") as write:
        write("hour", np.resize(joined, (_HOUR, joined.shape[1])))
    print_heading("One utterance of an hour", "CPU s", "Peak MB")
    for tool in ("hsm-acc-stats", "hsm-decode"):
        cost = measure(tool, loop, f"ark:{work.folder}/hour.ark", out)
        print_row(f"`{tool}`", f"{cost.seconds:.1f}", f"{cost.peak / 1e6:.0f}")


@threadpool_limits.wrap(1)
def _hmmlearn(model: Model, feats: str) -> float:
    """CPU seconds a frame for one iteration of the loop's 300 speech states, on ten utterances."""
    rows, size, states = (
        model.acoustic.natural_parameters[-1200:].astype(np.float64),
        model.acoustic.dimension,
        300,
    )
    peer = GMMHMM(states, 4, n_iter=1, init_params="", params="mcw", implementation="scaling")
    peer.covars_ = (-0.5 / rows[:, size:-1]).reshape(states, 4, size)
    peer.means_ = rows[:, :size].reshape(states, 4, size) * peer.covars_
    peer.weights_, peer.startprob_ = np.full((states, 4), 0.25), np.tile([0.01, 0, 0], 100)
    peer.transmat_ = 0.75 * np.eye(states) + 0.25 * np.eye(states, k=1)
    peer.transmat_[2::3] = 0.75 * np.eye(states)[2::3] + 0.25 * peer.startprob_
    peer.n_features = size
    peer._check()
    utterances = [matrix for _, matrix in islice(FeatureReader(feats), 10)]
    frames, started = np.concatenate(utterances), time.process_time()
    peer._do_estep(frames, list(map(len, utterances)))  # `fit` would run k-means first
    return (time.process_time() - started) / len(frames)


def other_shapes(work: Workload) -> None:
    """Each against the matrix product of its own shape."""
    print_heading("Units", "Dimensions", "Its floor, µs a frame", "`hsm-acc-stats`", "`hsm-decode`")
    for units, dimension in ((100, 39), (30, 39), (256, 39), (100, 13), (100, 80)):
        data = work.features("all") if dimension == 39 else _cepstra(work, dimension)
        model, lengths = work.loop(units, data), lengths_of(data)
        floor = seconds_of_g(lengths, 2 * dimension + 1, 12 * units)
        arguments = model, f"scp:{data}/feats.scp", work.folder / "out"
        ratios = [
            measure(tool, *arguments).seconds / floor for tool in ("hsm-acc-stats", "hsm-decode")
        ]
        print_row(
            units, dimension, *(f"{one:.2f}" for one in (1e6 * floor / sum(lengths), *ratios))
        )


def _cepstra(work: Workload, count: int) -> Path:
    folder = work.folder / f"cepstra{count}/data"
    if not (folder / "utt2num_frames").exists():
        options = "--num-ceps", count, "--num-mel-bins", max(count, 23)
        out = f"ark,scp:{folder}/feats.ark,{folder}/feats.scp"
        lengths = "--utt2num-frames", folder / "utt2num_frames"
        measure("hsm-compute-mfcc", *options, *lengths, work.data("all"), out)
    return folder
