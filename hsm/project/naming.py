"""An experiment's names: applying them, keeping every set of them, and offering them again."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from hsm.errors import HsmError
from hsm.experiment.folder import Experiment
from hsm.io.atomic import write_text
from hsm.io.ctm import SILENCE, Segment, read_ctm
from hsm.io.tables import read_rows
from hsm.model import Model
from hsm.names import format_names, read_names


def apply_names(exp: Experiment, path: Path) -> dict[str, str]:
    """They replace the earlier ones, which stay in EXP/names."""
    model = Model.load(exp.model)
    names = read_names(path, model)
    for text in map(format_names, (model.names, names)):
        kept = _kept_files(exp)
        if text != (kept[-1].read_text() if kept else ""):
            write_text(exp.names / f"{int(kept[-1].stem) + 1 if kept else 1}.txt", text)
    replace(model, names=names).save(exp.model)
    exp.offered_names.unlink(missing_ok=True)
    return names


def offer_names(exp: Experiment) -> dict[str, str]:
    """Each new unit gets the name that most of its speech had. A name that then has no unit goes
    to the free one that covers most of it."""
    if not (kept := _kept_files(exp)):
        raise HsmError(f"{exp.names}: holds no names")
    waiting = _names_in(exp.offered_names) if exp.offered_names.exists() else {}
    names = {name: name for name in _names_in(kept[-1]).values()} | waiting
    earlier, shared, lengths = (
        read_ctm(exp.earlier_units),
        Counter[tuple[str, str]](),
        Counter[str](),
    )
    for key, segments in read_ctm(exp.units).items():
        for unit, label, frames in _overlaps(segments, earlier.get(key, [])):
            lengths[unit] += frames
            if label in names and unit != SILENCE:
                shared[unit, names[label]] += frames
    offered = {unit: name for (unit, name), frames in shared.items() if 2 * frames > lengths[unit]}
    for (unit, name), _ in shared.most_common():
        if unit not in offered and name not in offered.values():
            offered[unit] = name
    write_text(exp.offered_names, format_names(offered))
    exp.earlier_units.unlink()
    return offered


def _kept_files(exp: Experiment) -> list[Path]:
    """The latest last."""
    numbered = (path for path in exp.names.glob("*.txt") if path.stem.isdecimal())
    return sorted(numbered, key=lambda path: int(path.stem))


def _names_in(path: Path) -> dict[str, str]:
    return {row.key: row.fields[0] for row in read_rows(path) if row.fields}


def _overlaps(ours: Sequence[Segment], theirs: Sequence[Segment]) -> Iterator[tuple[str, str, int]]:
    """Each pair of labels that share some frames, and how many."""
    here = there = 0
    while here < len(ours) and there < len(theirs):
        one, other = ours[here], theirs[there]
        if (frames := round(100 * (min(one.end, other.end) - max(one.start, other.start)))) > 0:
            yield one.label, other.label, frames
        here, there = here + (one.end <= other.end), there + (one.end > other.end)
