"""Kaldi's monophone system beside ours: its WER, and the speed of training and of decoding.

Usage: bin/python-hsm -m benchmarks.recognition EXP TEST-TEXT FOLDER

EXP is a finished run of local/run_asr.sh, with its own language model. Kaldi gets the same
features, lexicon, language model, number of Gaussians and tuning.
"""

import sys
from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

from benchmarks import kaldi
from benchmarks.timing import measure, print_heading, print_row
from hsm.io.tables import read_table
from hsm.model import Model, Search
from hsm.recognition.tuning import tune
from hsm.scoring.words import Text, word_scores

_BEAMS = (4, 5, 6, 7, 8, 9, 10, 12)
_EXTRA_BEAM = 2  # in tuning Kaldi, whose search does not look ahead
_LEEWAY = 1.01  # of a system's WER at the widest beam

Decoder = Callable[[Search], tuple[Text, float]]  # the words, and the CPU seconds


def read_text(path: Path) -> dict[str, list[str]]:
    return {key: row.fields for key, row in read_table(path).items()}


def decode_with(command: list[object], out: Path, settings: Search) -> tuple[Text, float]:
    options = [f"--{name.replace('_', '-')}={value}" for name, value in asdict(settings).items()]
    seconds = measure(command[0], *options, *command[1:]).seconds
    return read_text(out), seconds


def kaldi_decoder(exp: Path, ours: Model, theirs: Path, graph: str, part: str) -> Decoder:
    fst, out = theirs.with_name(f"{graph}.fst"), theirs.with_name("hyp.txt")
    language = exp / "graph" / graph / "lexicon.txt", exp / f"graph/{graph}.arpa"
    words = ["", *kaldi.make_graph(ours.topology, *language, theirs, fst)]
    command = ["gmm-decode-faster", theirs, fst, f"scp:{exp}/data/{part}/feats.scp", f"ark,t:{out}"]

    def decode(settings: Search) -> tuple[Text, float]:
        numbers, seconds = decode_with(command, out, settings)
        return {key: [words[int(one)] for one in line] for key, line in numbers.items()}, seconds

    return decode


def compare_decoding(decoders: dict[str, tuple[Decoder, Search]], reference: Text) -> None:
    print_heading("Beam", *(f"{name}: {what}" for name in decoders for what in ("WER", "CPU s")))
    results: dict[str, list[tuple[float, float]]] = {name: [] for name in decoders}
    for beam in _BEAMS:
        for name, (decode, settings) in decoders.items():
            words, seconds = decode(replace(settings, beam=beam))
            results[name].append((word_scores(reference, words)["wer"], round(seconds, 2)))
        print_row(beam, *(cell for listed in results.values() for cell in listed[-1]))

    def quickest(name: str, wer: float) -> float:
        return min(
            (seconds for found, seconds in results[name] if found <= wer), default=float("nan")
        )

    goals = {name: _LEEWAY * listed[-1][0] for name, listed in results.items()}
    theirs = quickest("Kaldi", goals["Kaldi"])
    for name, goal in goals.items():
        ratio = theirs / quickest("hsm", goal)
        print(f"To within 1% of {name}'s best WER: {ratio:.1f} times as fast")


def main(exp: Path, text: Path, folder: Path) -> None:
    model, train = exp / "ml/final.mdl", exp / "data/train"
    ours = Model.load(model)
    theirs = kaldi.train_monophones(ours, train, folder)

    held_out, trial = (
        read_text(exp / "data/held_out/text"),
        kaldi_decoder(exp, ours, theirs, "train", "held_out"),
    )

    def widened(settings: Search) -> Search:
        return replace(settings, beam=settings.beam + _EXTRA_BEAM)

    def count_errors(settings: Search) -> int:
        scores = word_scores(held_out, trial(widened(settings))[0])
        return int(scores["substitutions"] + scores["deletions"] + scores["insertions"])

    tuned, errors = tune(count_errors)
    decode, reference = kaldi_decoder(exp, ours, theirs, "all", "test"), read_text(text)
    words = decode(widened(tuned))[0]
    (folder / "test.txt").write_text("".join(f"{key} {' '.join(words[key])}\n" for key in words))
    print(f"Kaldi, {widened(tuned)}, {errors} held-out errors:", word_scores(reference, words))

    transcripts = "--text", train / "text", "--lexicon", train / "lexicon.txt"
    seconds = measure(
        "hsm-acc-stats", *transcripts, model, f"scp:{train}/feats.scp", folder / "stats"
    ).seconds
    slower = kaldi.training_pass(theirs, train, folder)
    print(f"A training pass: {seconds:.1f} CPU s, and Kaldi's {slower:.1f}")

    out = folder / "ours.txt"
    command = ["hsm-recognise", model, exp / "graph/all", f"scp:{exp}/data/test/feats.scp", out]
    own = partial(decode_with, command, out), ours.decoding.search
    compare_decoding({"hsm": own, "Kaldi": (decode, tuned)}, reference)


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(*(Path(name).absolute() for name in sys.argv[1:]))
