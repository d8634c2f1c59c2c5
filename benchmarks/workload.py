"""The data and the models that the speed benchmark times the tools on. Each is made once."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.timing import ROOT, measure
from hsm.data.directory import DataDirectory
from hsm.model import Model

STEPS = ROOT / "steps"


class Workload:
    def __init__(self, source: Path, folder: Path) -> None:
        self.folder = folder
        self._source = DataDirectory.load(source, transcribed=True)

    def data(self, size: str) -> Path:
        """A data directory: "one" utterance, a "tenth", "all", or all of it "tenfold"."""
        path, keys = self.folder / size / "data", list(self._source.utterances)
        chosen = {"one": keys[:1], "tenth": keys[::10]}.get(size, keys)
        data = DataDirectory({}, {}, self._source.lexicon)
        for copy in range(10 if size == "tenfold" else 1):
            for key in chosen:
                one = self._source.utterances[key]
                data.utterances[f"{copy}-{key}"] = replace(one, recording=f"{copy}-{one.recording}")
                data.recordings[f"{copy}-{one.recording}"] = self._source.recordings[one.recording]
        if not (path / "wav.scp").exists():
            data.save(path)
        return path

    def features(self, size: str) -> Path:
        """The same directory, with 13 cepstra and their deltas."""
        path = self.data(size)
        if not (path / "feats.scp").exists():
            measure(STEPS / "make_mfcc.sh", "--mel-bins", 40, path)
            measure(STEPS / "make_feats.sh", path)
        return path

    def loop(self, units: int = 100, data: Path | None = None) -> Path:
        """An HMM of so many units, none retired, trained on half an hour."""
        data = data or self.features("all")
        folder = data.parent / f"loop{units}"
        if not (folder / "live.mdl").exists():
            measure(
                "hsm-init-units", "--max-units", units, f"scp:{data}/feats.scp", folder / "0.mdl"
            )
            subset = "--iterations", 6, "--subset-iterations", 6, "--subset-minutes", 30
            measure(STEPS / "train.sh", *subset, data, folder)
            model = Model.load(folder / "final.mdl")
            weights = np.maximum(model.acoustic.log_unit_weights, -8)
            replace(model, acoustic=replace(model.acoustic, log_unit_weights=weights)).save(
                folder / "live.mdl"
            )
        return folder / "live.mdl"

    def monophones(self) -> Path:
        """Of 1,000 Gaussians, trained on the tenth."""
        folder = self.folder / "monophones"
        if not (folder / "final.mdl").exists():
            measure(STEPS / "train_ml.sh", "--iterations", 16, self.features("tenth"), folder)
        return folder / "final.mdl"
