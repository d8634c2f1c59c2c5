"""An experiment's units in the files that the packages discophon and fastabx read."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import groupby
from pathlib import Path

import numpy as np
lazy import torch

from hsm.errors import HsmError, Unusable
from hsm.features.shift import at_usual_shift
from hsm.inference.decode import unit_posteriors
from hsm.inference.graphs import phone_loop
from hsm.inference.reader import ModelReader
from hsm.io.atomic import atomic_write, write_text
from hsm.io.ctm import FRAMES_PER_SECOND, SILENCE, read_ctm
from hsm.project.project import Project
from hsm.scoring.alignments import GOLD_COLUMNS, Alignment
from hsm.scoring.frames import UNLABELLED, frame_labels
from hsm.scoring.matching import matched

_GOLD_SILENCE = "SIL"
_ITEM_COLUMNS = *GOLD_COLUMNS, "prev-phone", "next-phone", "speaker"

type Runs = list[tuple[int, int, str]]  # in frames


def export_benchmark(project: Project, reference: Alignment | None, out: Path) -> dict[str, int]:
    """Returns the numbers that those packages ask for."""
    if not project.found:
        raise HsmError(f"{project.exp.root}: holds no units; make them with hsm-run")
    model, lines, gold = project.model, read_ctm(project.exp.units), dict[str, Runs]()
    if reference is not None:
        reference, lines = matched(reference, lines, project.exp.target)
        gold = {
            key: runs
            for key in sorted(reference)
            if key in lines and (runs := _runs(reference, key))
        }
        if not gold:
            raise HsmError(f"the reference has none of the ids of {project.exp.units}")
    labels = {}
    for key in gold or sorted(lines):
        own = frame_labels(lines[key], model.numbers, f'{project.exp.units}: "{key}"').clip(min=0)
        # As in scoring, time that has no unit is silence, but for the last few frames.
        missing = max(gold[key][-1][1] - len(own), 0) if gold else 0
        own = np.pad(own, (0, missing), "edge" if len(own) and missing <= 3 else "constant")
        labels[key] = own[: gold[key][-1][1]] if gold else own
    records = (json.dumps({"file": key, "units": own.tolist()}) for key, own in labels.items())
    write_text(out / "units.jsonl", "".join(f"{line}\n" for line in records))
    for key, matrix in _posteriorgrams(project, {key: len(own) for key, own in labels.items()}):
        if ".." in key.split("/") or key.startswith("/"):
            raise HsmError(f'the id "{key}" cannot be the name of a file')
        with atomic_write(out / "features" / f"{key}.pt") as stream:
            torch.save(torch.from_numpy(matrix), stream)
    if gold:
        _write_gold(project, gold, out)
    phones = {run[2] for runs in gold.values() for run in runs} - {_GOLD_SILENCE}
    return {"n_units": len(model.inventory), "n_phonemes": len(phones), "files": len(labels)}


def _runs(reference: Alignment, key: str) -> Runs:
    """From time 0 and without gaps, as DiscoPhon needs; what has no label is silence."""
    numbers: dict[str, int] = {}
    frames = frame_labels(reference[key], numbers, f'the reference of "{key}"').tolist()
    names = {
        number: "_".join(phone.split()) for phone, number in numbers.items() if phone != SILENCE
    }
    names[UNLABELLED], runs, start = _GOLD_SILENCE, [], 0
    for phone, run in groupby(names.get(one, _GOLD_SILENCE) for one in frames):
        runs.append((start, start := start + len(list(run)), phone))
    return runs


def _write_gold(project: Project, gold: Mapping[str, Runs], out: Path) -> None:
    def line(key: str, start: int, end: int, *rest: str) -> str:
        times = (f"{frame / FRAMES_PER_SECOND:.2f}" for frame in (start, end))
        # Their reader takes these files for CSV.
        cells = (
            '"' + one.replace('"', '""') + '"' if '"' in one else one
            for one in (key, *times, *rest)
        )
        return " ".join(cells) + "\n"

    turns: dict[str, list[tuple[float, str]]] = {}
    for key, (name, start) in project.target.origins.items():
        turns.setdefault(name, []).append((start, project.target.data.utterances[key].speaker))
    phones, triphones = [], []
    for key, runs in gold.items():
        starts, speakers = zip(*sorted(turns.get(key, [(0.0, key)])), strict=True)
        for before, (start, end, phone), after in zip(runs, runs[1:], runs[2:], strict=False):
            if _GOLD_SILENCE not in (before[2], phone, after[2]):
                turn = max(int(np.searchsorted(starts, start / FRAMES_PER_SECOND, "right")) - 1, 0)
                context = phone, before[2], after[2], speakers[turn]
                phones.append(line(key, start, end, *context))
                triphones.append(line(key, before[0], after[1], *context))
    every = [line(key, *run) for key, runs in gold.items() for run in runs]
    write_text(out / "gold.txt", " ".join(GOLD_COLUMNS) + "\n" + "".join(every))
    for name, items in ("phoneme", phones), ("triphone", triphones):
        write_text(out / f"{name}.item", " ".join(_ITEM_COLUMNS) + "\n" + "".join(items))


def _posteriorgrams(
    project: Project, lengths: Mapping[str, int]
) -> Iterator[tuple[str, np.ndarray]]:
    """With a row for each 10 ms of each id. Only those that are not complete are kept in memory."""
    model, origins = project.model, project.target.origins
    loop, columns = phone_loop(model.acoustic), model.heads[model.topology.state_unit]

    def silent(name: str) -> np.ndarray:
        return np.eye(1, len(model.inventory), dtype=np.float32).repeat(lengths[name], axis=0)

    waiting = {name: set[str]() for name in lengths}
    for key, (name, _) in origins.items():
        waiting.get(name, set()).add(key)
    begun: dict[str, np.ndarray] = {}
    for key, features in ModelReader(f"scp:{project.target.folder}/feats.scp", model):
        name, start = origins[key]
        if name in lengths:
            if name not in begun:
                begun[name] = silent(name)
            with suppress(Unusable):
                part = unit_posteriors(columns, loop, features, units=len(model.inventory))
                part = at_usual_shift(part, model.front_end.frame_shift)
                place = begun[name][round(start * FRAMES_PER_SECOND) :][: len(part)]
                place[:] = part[: len(place)]
            waiting[name].discard(key)
            if not waiting[name]:
                del waiting[name]
                yield name, begun.pop(name)
    yield from ((name, begun[name] if name in begun else silent(name)) for name in waiting)
