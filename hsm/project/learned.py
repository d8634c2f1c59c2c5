"""What a model has learned, as tables."""

import re
from collections import Counter
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

from hsm.data.pool import split_name
from hsm.experiment.folder import Experiment
from hsm.io.ctm import read_ctm
from hsm.io.sheets import write_sheet
from hsm.model import Model
from hsm.settings.values import SHIPPED_PRIORS
from hsm.update.bayesian import UnitLoop
from hsm.update.embedded import Embedded
from hsm.update.source_prior import SourcePrior

type Table = list[dict[str, Any]]

_ITERATION = re.compile(
    r"iteration (\d+): ELBO (\S+) = log-evidence (\S+) - KL (\S+); (\d+) frames, (\d+) units"
)


@dataclass(frozen=True)
class Learned:
    """Each table is a list of rows, which `pandas.DataFrame` takes. An `embedding` is an array."""

    units: Table  # unit, name, count, mean_duration (seconds), hints, embedding
    phones: Table  # of the sources: language, phone, embedding
    languages: Table  # the sources and then "target": language, embedding
    elbo: Table  # iteration, elbo, log_evidence, kl, frames, units

    def save(self, folder: Path) -> None:
        """As a CSV file for each table that has rows, with a column for each dimension."""
        for name in (one.name for one in fields(self)):
            if rows := list(map(_flat, getattr(self, name))):
                write_sheet(
                    folder / f"{name}.csv", [list(rows[0]), *(list(one.values()) for one in rows)]
                )
            else:
                (folder / f"{name}.csv").unlink(missing_ok=True)


def learned_by(path: Path, prior_file: Path | None) -> Learned:
    """`path` is an experiment, or a model. A model alone gives the counts that it expects."""
    exp = Experiment(path) if path.is_dir() else None
    if exp:
        path = exp.prior if exp.prior.exists() and not exp.model.exists() else exp.model
    model = Model.load(path)
    is_prior = isinstance(model.parameters, SourcePrior)
    prior = model if is_prior else _prior_of(model, prior_file, Experiment(path.parent).prior)
    phones, languages = list[dict[str, Any]](), list[dict[str, Any]]()
    if prior and isinstance(sources := prior.parameters, SourcePrior):
        for name, embedding in zip(prior.topology.units[1:], sources.units.mean, strict=True):
            language, phone = split_name(name)
            phones.append({"language": language, "phone": phone, "embedding": embedding})
        for (name, _), embedding in zip(
            sources.language_phones, sources.languages.mean, strict=True
        ):
            languages.append({"language": name, "embedding": embedding})
    if not is_prior and isinstance(model.parameters, Embedded):
        languages.append({"language": "target", "embedding": model.parameters.languages.mean[0]})
    log = path.parent / ("prior/elbo.txt" if exp and is_prior else "elbo.txt")
    return Learned(
        [] if is_prior else _units(model, exp),
        phones,
        [one for one in languages if len(one["embedding"])],
        iterations_in(log),
    )


def iterations_in(log: Path) -> Table:
    """The ELBO is that of the model which the iteration began with."""
    names = {"iteration": int, "elbo": float, "log_evidence": float, "kl": float}
    names |= {"frames": int, "units": int}
    return [
        {name: kind(text) for (name, kind), text in zip(names.items(), found, strict=True)}
        for found in _ITERATION.findall(log.read_text(encoding="utf-8") if log.exists() else "")
    ]


def _prior_of(model: Model, named: Path | None, own: Path) -> Model | None:
    """That with the model's subspace."""
    if named:
        prior = Model.load(named)
        prior.parameters_as(SourcePrior, named)
        return prior
    if isinstance(ours := model.parameters, Embedded):
        for prior in map(Model.load, [*[own] * own.exists(), *map(Path, SHIPPED_PRIORS.values())]):
            # Fine-tuning moves the bases' means, but not the standardiser.
            theirs = prior.parameters
            if (
                isinstance(theirs, SourcePrior)
                and theirs.bases.mean.shape == ours.bases.mean.shape
                and np.array_equal(theirs.standardiser.centre, ours.standardiser.centre)
            ):
                return prior
    return None


def _units(model: Model, exp: Experiment | None) -> Table:
    topology, parameters = model.topology, model.parameters
    counts, seconds = Counter[str](), dict.fromkeys(model.inventory, 0.0)
    if exp and exp.utterance_units.exists():
        for line in read_ctm(exp.utterance_units).values():
            for start, end, label, _ in line:
                counts[label] += 1
                seconds[label] += end - start
    elif isinstance(loop := getattr(parameters, "loop", None), UnitLoop):
        stays = np.exp(np.diff(model.acoustic.log_transitions[:, ::-1])[:, 0])
        frames = np.add.reduceat(1 + stays, topology.first_state)
        for head, count, length in zip(model.heads, loop.sticks.counts(), frames, strict=True):
            counts[model.inventory[head]] += round(count)
            seconds[model.inventory[head]] += round(count) * length * model.front_end.frame_shift
    embeddings = {}
    if isinstance(parameters, Embedded) and len(parameters.units.mean) == len(topology.units) - 1:
        embeddings = dict(zip(topology.units[1:], parameters.units.mean, strict=True))
    return [
        {
            "unit": unit,
            "name": model.names.get(unit, unit),
            "count": counts[unit] if counts else None,
            "mean_duration": round(float(seconds[unit]) / counts[unit], 4)
            if counts[unit]
            else None,
            "hints": " ".join(model.hints.get(unit, [])),
            "embedding": embeddings.get(unit, np.zeros(0)),
        }
        for unit in model.inventory[1:]
        if counts[unit] or not counts or not exp
    ]


def _flat(row: dict[str, Any]) -> dict[str, Any]:
    values = enumerate(row.get("embedding", ()), 1)
    others = {name: one for name, one in row.items() if name != "embedding"}
    return others | {f"e{number}": round(float(one), 6) for number, one in values}
