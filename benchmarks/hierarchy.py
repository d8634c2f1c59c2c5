"""Does a subspace that adapts to the language beat a fixed one?

Usage: python-hsm -m benchmarks.hierarchy held-out WORK SOURCE...
       python-hsm -m benchmarks.hierarchy targets WORK SOURCE... -- TARGET REF [TARGET REF ...]

`held-out` leaves each source out in turn, and `targets` finds units with priors from all of them.
Every model reads the features of the shipped encoder. What is made is kept in WORK.
"""

import sys
from collections.abc import Callable, Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import mean, stdev
from typing import Any, Literal, NamedTuple
from unittest.mock import patch

import hsm.cli  # noqa: F401  # one thread, as in a job

# isort: split
import numpy as np
lazy import soxr

from benchmarks.timing import ROOT, measure, print_heading, print_row
from hsm.acoustic import unit_names
from hsm.corpora.recordings import RATE, read_recording, write_wav
from hsm.data.directory import DataDirectory
from hsm.data.pool import split_name
from hsm.data.split import spread_subset
from hsm.errors import Unusable
from hsm.features.archives import FeatureReader
from hsm.inference.decode import decode
from hsm.inference.estep import Accumulator
from hsm.inference.graphs import TranscriptCompiler, phone_loop
from hsm.io.ctm import read_ctm
from hsm.model import Decoding, Model
from hsm.scoring.frames import pair_frames
from hsm.scoring.metrics import score
from hsm.settings.table import default_of
from hsm.settings.values import SHIPPED_PRIORS
from hsm.stats import Stats
from hsm.update.base import Step
from hsm.update.merging import Merging
from hsm.update.mixtures import Mixtures
from hsm.update.monophones import Monophones
from hsm.update.optimise import ascend
from hsm.update.source_prior import SourcePrior, initial_prior
from hsm.update.target_subspace import initial_units

_SOURCE_MINUTES, _TEST_MINUTES, _UNITS, _SEEDS = 12, 4, 45, 5
_VOICES = 0.88, 1.0, 1.12  # speeds, which move the pitch and the formants too


class Variant(NamedTuple):
    title: str
    directions: int = 60
    languages: int = 6
    hierarchy: Literal["origin", "full"] = "full"
    voices: bool = False
    alpha_first: bool = False


SHMM, PAPERS = Variant("SHMM", languages=0), Variant("H-SHMM, as in the paper")
OURS = Variant("H-SHMM, origin only", hierarchy="origin")
OTHERS = [
    Variant("H-SHMM, α learned first", alpha_first=True),
    Variant("H-SHMM, three voices of each speaker", voices=True),
    Variant("SHMM, 15 directions", 15, 0),
    Variant("H-SHMM, 15 directions", 15),
]


def features_of(data: Path) -> dict[str, np.ndarray]:
    if not (data / "feats.scp").exists():
        prior = SHIPPED_PRIORS["encoder"]
        measure(ROOT / "steps/make_mfcc.sh", "--nj", 1, "--front-end-of", prior, data)
        measure(ROOT / "steps/make_feats.sh", "--nj", 1, "--network", prior, data)
    return dict(FeatureReader(f"scp:{data}/feats.scp"))


class Sources:
    def __init__(self, work: Path, folders: Sequence[str]) -> None:
        self._work, pooled = work, work / "sources"
        if not pooled.exists():
            measure("hsm-pool-data", *folders, pooled)
        self._data = DataDirectory.load(pooled, transcribed=True)
        self._features = features_of(pooled)
        if not (work / "mono/final.mdl").exists():
            measure(ROOT / "steps/train_monophones.sh", pooled, work / "mono")
        self._monophones = Model.load(work / "mono/final.mdl")
        self.languages: dict[str, list[str]] = {}
        for key in np.random.default_rng(0).permutation(sorted(self._features)).tolist():
            self.languages.setdefault(split_name(key)[0], []).append(key)

    def first(self, keys: list[str], minutes: float) -> list[str]:
        ends = np.cumsum([len(self._features[key]) for key in keys])
        return keys[: ends.searchsorted(minutes * 6000) + 1]

    def stats(self, model: Model, keys: list[str]) -> Stats:
        total, graphs = (
            Accumulator(model),
            TranscriptCompiler(model.acoustic, self._data.lexicon or {}),
        )
        for key in keys:
            with suppress(Unusable):
                words = self._data.utterances[key.partition("@")[0]].words or ()
                total.add(key, self._features[key], graphs.compile(words))
        return total.stats()

    def monophones(self, languages: Sequence[str]) -> Model:
        whole, own = self._monophones, self._monophones.parameters_as(Monophones, "monophones")
        units = enumerate(whole.topology.units)
        kept = whole.topology.select(
            [n for n, unit in units if split_name(unit)[0] in ("", *languages)]
        )
        mixtures = Mixtures(*(one[kept.gaussians] for one in vars(own.mixtures).values()))
        return Model(whole.acoustic.selected(kept), replace(own, mixtures=mixtures))

    def prior(self, variant: Variant, without: str = "") -> Model:
        path = self._work / "priors" / f"{'-'.join(map(str, variant[1:5]))}-{without}.mdl"
        if not path.exists():
            languages = [one for one in self.languages if one != without]
            start = self.monophones(languages)
            model = Model(
                *initial_prior(
                    start.acoustic,
                    start.parameters_as(Monophones, "monophones"),
                    unit_dimension=variant.directions,
                    language_dimension=variant.languages,
                    hierarchy=variant.hierarchy,
                    mapping="direct",
                    seed=0,
                )
            )
            keys = [*self._training(variant.voices, one) for one in languages]
            for _ in range(default_of("prior_iterations")):
                model = model.updated(self.stats(model, keys), Step(default_of("prior_steps")))
            model.save(path)
        return Model.load(path)

    def _training(self, voices: bool, language: str) -> list[str]:
        """With `voices`, the same utterances, but a third of them at each speed."""
        keys = self.first(self.languages[language], _SOURCE_MINUTES)
        if not voices:
            return keys
        names, folder = (
            [f"{key}@{n % 3}" for n, key in enumerate(keys)],
            self._work / "voices" / language,
        )
        if not (folder / "wav.scp").exists():
            data = DataDirectory({}, {})
            for number, (key, name) in enumerate(zip(keys, names, strict=True)):
                one, speed = self._data.utterances[key], _VOICES[number % 3]
                samples = read_recording(Path(self._data.recordings[one.recording]))
                samples = samples[
                    round(one.start * RATE) : round(one.end * RATE) if one.end else None
                ]
                wav = write_wav(
                    folder / f"{number}.wav", soxr.resample(samples, RATE * speed, RATE)
                )
                data.recordings[name] = wav
                data.utterances[name] = type(one)(name, f"{one.speaker}@{speed}")
            data.save(folder)
        if names[0] not in self._features:
            self._features |= features_of(folder)
        return [name for name in names if name in self._features]


def trained(model: Model, stats_of: Callable[[Model], Stats], iterations: int, alone: int) -> Model:
    """In the first iterations, `alone`, the units' embeddings are held and only α is learned."""

    def only_alpha(objective: Any, start: Any, _free: Any, *rest: Any) -> Any:
        return ascend(objective, start, ["languages"], *rest)

    for iteration in range(iterations):
        held = patch("hsm.update.embeddings.ascend", only_alpha)
        with held if iteration < alone else nullcontext():
            model = model.updated(stats_of(model), Step())
    return model


def held_out(sources: Sources, variant: Variant, language: str, minutes: int) -> float:
    """The log-likelihood of a new frame, once the phones have seen so many minutes."""
    prior, own = sources.prior(variant, language), sources.monophones([language])
    test = sources.first(sources.languages[language], _TEST_MINUTES)
    keys = sources.first(sources.languages[language][len(test) :], minutes)
    subspace, phones = prior.parameters_as(SourcePrior, "prior"), own.topology.units[1:]
    model = Model(*initial_units(prior.topology, subspace, phones, acoustic_scale=1, seed=None))
    # All start from one alignment, since a flat start can fail on two minutes.
    aligned, alone = sources.stats(own, keys), int(variant.alpha_first)
    model = trained(model, lambda _: aligned, 2 + alone, alone)
    stats = sources.stats(trained(model, partial(sources.stats, keys=keys), 3, 0), test)
    return stats.log_evidence / stats.frames


def compare_held_out(sources: Sources) -> None:
    print_heading("Nats a frame above the SHMM (languages that gain)", "2 minutes", "10 minutes")
    base = None
    for variant in (SHMM, PAPERS, OURS, *OTHERS):
        values = np.array(
            [[held_out(sources, variant, one, n) for one in sources.languages] for n in (2, 10)]
        )
        gains = values - (base := values if base is None else base)
        print_row(variant.title, *(f"{one.mean():+.2f} ({(one > 0).sum()})" for one in gains))


def discovered(prior: Model, features: dict[str, np.ndarray], minutes: float, seed: int) -> Model:
    """As the recipe does, but with a fixed number of units, on which NMI depends."""
    keys = spread_subset({key: len(one) for key, one in features.items()}, minutes * 6000)

    def stats_of(model: Model) -> Stats:
        total, loop = Accumulator(model), phone_loop(model.acoustic)
        for key in keys:
            total.add(key, features[key], loop)
        return total.stats()

    start = initial_units(
        prior.topology,
        prior.parameters_as(SourcePrior, "prior"),
        unit_names(default_of("max_units")),
        acoustic_scale=default_of("acoustic_scale"),
        seed=seed,
        learns_durations=True,
        merging=Merging([6, 8, 10], 0, _UNITS),
    )
    first_delta = start[0].dimension - 13
    model = Model(*start, decoding=Decoding(first_delta, first_delta))
    return trained(model, stats_of, default_of("iterations"), 0)


def compare_on_targets(sources: Sources, work: Path, pairs: Sequence[str]) -> None:
    print_heading("NMI / F", "Minutes", *(one.title for one in (SHMM, PAPERS, OURS)))
    for target, ctm in zip(map(Path, pairs[::2]), pairs[1::2], strict=True):
        if not (work / target.name).exists():
            measure("hsm-import-data", target, work / target.name)
        features, reference = features_of(work / target.name), read_ctm(ctm)
        whole = sum(map(len, features.values())) / 6000
        for minutes in (2, 10, whole):
            cells = []
            for prior in map(sources.prior, (SHMM, PAPERS, OURS)):
                scores = []
                for seed in range(_SEEDS):
                    model = discovered(prior, features, minutes, seed)
                    loop = phone_loop(model.acoustic)
                    units = {
                        key: decode(model, loop, features[key]).units.segments()
                        for key in reference
                    }
                    scores.append(score(pair_frames(reference, units)))
                columns = ([one[name] for one in scores] for name in ("nmi", "f_score"))
                cells.append(" / ".join(f"{mean(one):.1f} ± {stdev(one):.1f}" for one in columns))
            print_row(target.name, round(minutes), *cells)


if __name__ == "__main__":
    bytes(30_000_000)  # see hsm.cli.base
    match sys.argv[1:]:
        case ["held-out", work, *folders] if folders:
            compare_held_out(Sources(Path(work), folders))
        case ["targets", work, *rest] if "--" in rest:
            folders, pairs = rest[: rest.index("--")], rest[rest.index("--") + 1 :]
            compare_on_targets(Sources(Path(work), folders), Path(work), pairs)
        case _:
            sys.exit(__doc__)
