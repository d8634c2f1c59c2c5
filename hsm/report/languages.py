"""Whether the parts of one language get like embeddings (Yusuf et al. 2021, section 5.4)."""

from collections.abc import Sequence
from itertools import combinations
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np

from hsm.errors import HsmError
from hsm.extras import needing
from hsm.io.atomic import atomic_write
from hsm.io.tables import read_rows
from hsm.model import Model
from hsm.update.source_prior import SourcePrior
from hsm.update.target_subspace import TargetSubspace

with needing("plot"):
    from matplotlib import colormaps
    from matplotlib.figure import Figure


class Part(NamedTuple):
    language: str
    alpha: np.ndarray
    speakers: frozenset[str]


def read_parts(exp: Path) -> tuple[list[Part], list[Part]]:
    """The sources' and the targets'."""

    def part(kind: str, name: str, alpha: np.ndarray) -> Part:
        speakers = frozenset(row.rest for row in read_rows(exp / "parts" / kind / name / "utt2spk"))
        return Part(name.rpartition(".")[0], alpha, speakers)

    prior = Model.load(path := exp / "prior/prior.mdl").parameters
    if not isinstance(prior, SourcePrior):
        raise HsmError(f"{path}: is not a prior")
    alphas = prior.languages.mean
    if alphas.shape[1] != 2:
        raise HsmError(f"{exp}: its language embeddings have {alphas.shape[1]} dimensions, not 2")
    names = [name for name, _ in prior.language_phones]
    sources = [part("sources", *pair) for pair in zip(names, alphas, strict=True)]
    targets = [
        part("targets", path.parent.name, target.languages.mean[0])
        for path in sorted(exp.glob("targets/*/final.mdl"))
        if isinstance(target := Model.load(path).parameters, TargetSubspace)
    ]
    return sources, targets


def clustering(sources: Sequence[Part], targets: Sequence[Part]) -> dict[str, dict[str, object]]:
    """Mean distances between parts, and how many parts have their own language as their nearest."""
    result: dict[str, dict[str, object]] = {}
    for name, parts in (("sources", sources), ("targets", targets)):
        if not parts:
            continue
        distances: dict[str, list[float]] = {}
        for one, other in combinations(parts, 2):
            kind = "shared speakers" if one.speakers & other.speakers else "other speakers"
            kind = f"same language, {kind}" if one.language == other.language else "other language"
            distances.setdefault(kind, []).append(_distance(one, other))
        own = sum(_nearest(one, [*sources, *targets]).language == one.language for one in parts)
        result[name] = {"parts": len(parts), "nearest is the same language": own} | {
            kind: {"pairs": len(listed), "distance": round(fmean(listed), 3)}
            for kind, listed in sorted(distances.items())
        }
    return result


def plot(sources: Sequence[Part], targets: Sequence[Part], path: Path) -> None:
    figure = Figure(figsize=(8, 5), layout="constrained")
    axes = figure.add_subplot(xlabel="α₁", ylabel="α₂")
    groups: dict[tuple[str, str], list[np.ndarray]] = {}
    for marker, parts in (("o", sources), ("X", targets)):
        for one in parts:
            groups.setdefault((one.language, marker), []).append(one.alpha)
    handles = []
    for index, ((_, marker), alphas) in enumerate(groups.items()):
        colour, centre = colormaps["tab20"]((2 * index + index // 10) % 20), np.mean(alphas, axis=0)
        for alpha in alphas:
            axes.plot(*zip(centre, alpha, strict=True), color=colour, linewidth=0.6)
        handles.append(axes.scatter(*np.transpose(alphas), color=colour, marker=marker))
    labels = [name + " (target)" * (marker == "X") for name, marker in groups]
    for text in figure.legend(handles, labels, loc="outside right upper").get_texts():
        text.set_parse_math(False)
    with atomic_write(path) as stream:
        figure.savefig(stream, format="png", dpi=110)


def _distance(one: Part, other: Part) -> float:
    return float(np.linalg.norm(one.alpha - other.alpha))


def _nearest(part: Part, parts: Sequence[Part]) -> Part:
    return min((one for one in parts if one is not part), key=lambda one: _distance(part, one))
